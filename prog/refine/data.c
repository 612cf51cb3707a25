// Rules about a pointer and what it points to: null, strings, files, casts.
#include "prog/format.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refiner.h"
#include "prog/value.h"

#include <string.h>

enum {
    WIDEST_CHAR = 4,
    OUTPUT_ROOM = 256, // Bytes, where nothing says how many.
};

// The bytes that a slot points to, as far as the program spells them out.
static struct value bytes_of(const struct slot *slot)
{
    const struct stmt *object = slot_pointee(slot);
    bool has_bytes = object && stmt_is_array(object) &&
                     (object->value.kind == VALUE_BYTES || object->value.kind == VALUE_STRING);
    return has_bytes ? object->value : (struct value){0};
}

static bool is_terminated(const struct stmt *object)
{
    return object->kind == STMT_LOAD &&
           (object->value.kind == VALUE_STRING ||
            (stmt_is_array(object) && value_length(&object->value) < object->count));
}

static bool set_string(struct refiner *refiner, struct slot *slot, const void *text, size_t size,
                       bool fixed)
{
    struct prog *prog = refiner->prog;
    uint32_t at = slot->user->index;
    const struct type *element =
        type_is_byte(slot->type->target) ? slot->type->target : api_type(prog->api, "char");
    struct stmt *string = prog_insert_string(prog, &at, element, text, size, fixed);
    return slot_refer(refiner->prog, slot, VALUE_ADDRESS, string);
}

struct stmt *refine_new_array(struct refiner *refiner, struct slot *slot, uint32_t count)
{
    struct prog *prog = refiner->prog;
    struct stmt *old = slot_pointee(slot);
    const struct type *pointer = slot->usage && slot->usage->cast ? slot->usage->cast : slot->type;
    const struct type *element = buffers_element(prog->api, pointer);
    if (!element->size)
        return NULL;
    uint32_t at = slot->user->index;
    struct stmt *array = prog_insert_array(prog, &at, element, count);
    struct value bytes = bytes_of(slot);
    if (bytes.bytes && type_is_plain_data(element) && element->kind != TYPE_ARRAY) {
        value_set_bytes(&array->value, &prog->arena, bytes.bytes, bytes.count);
    } else if (old && old->kind == STMT_LOAD && old->type == array->type &&
               old->value.kind != VALUE_ROWS) {
        value_copy(&array->value, &prog->arena, &old->value);
    } else if (old && old->kind == STMT_LOAD && old->type == element &&
               stmt_unit_size(old) == element->size) {
        value_copy(value_item(&array->value, &prog->arena, 0), &prog->arena, &old->value);
    }
    array->count = MAX_OF(count, value_length(&array->value) + (old && is_terminated(old)));
    array->flags |= old && old->kind == STMT_LOAD ? old->flags & STMT_HEAP : 0;
    bool fits = (uint64_t)array->count * element->size <= LIMIT_OBJECT_SIZE;
    return fits && slot_refer(refiner->prog, slot, VALUE_ADDRESS, array) ? array : NULL;
}

bool refine_terminator(struct refiner *refiner, struct slot *slot)
{
    const struct stmt *object = slot_pointee(slot);
    if (!object || object->value.kind == VALUE_STRING)
        return true;
    bool is_sized = stmt_is_array(object) && object->operand_count;
    bool has_room = usage_has(slot->usage, RULE_ARRAY_LEN);
    // A call that was told the array's whole size may have filled it.
    bool may_be_full =
        refiner->generator && object->life.last_use && !(slot->usage && slot->usage->is_measured);
    if (is_sized ? has_room : is_terminated(object) && (has_room || !may_be_full))
        return true;
    struct value bytes = bytes_of(slot);
    if (!refiner->generator && !is_sized && bytes.bytes && memchr(bytes.bytes, 0, bytes.count))
        return true;
    if (!refiner_mends(refiner, "a string has no terminator"))
        return false;
    if (has_room)
        return refine_new_array(refiner, slot, stmt_count(object) + 1);
    return set_string(refiner, slot, bytes.bytes, bytes.count, false);
}

bool refine_wide_string(struct refiner *refiner, struct slot *slot)
{
    const struct stmt *object = slot_pointee(slot);
    if (!object)
        return true;
    uint32_t unit = (uint32_t)stmt_unit_size(object);
    uint32_t used = stmt_is_array(object) ? value_length(&object->value) * unit : unit;
    uint32_t needed =
        unit > 1 ? used + unit : (used + 2 * WIDEST_CHAR - 1) / WIDEST_CHAR * WIDEST_CHAR;
    if (object->value.kind != VALUE_STRING && stmt_count(object) * unit >= needed)
        return true;
    return refiner_mends(refiner, "a wide string has no terminator") &&
           refine_new_array(refiner, slot, needed / unit);
}

bool refine_fixed_string(struct refiner *refiner, const char *text, struct slot *slot)
{
    struct value bytes = bytes_of(slot);
    size_t size = strlen(text);
    bool holds =
        bytes.kind == VALUE_STRING && bytes.count == size && memcmp(bytes.bytes, text, size) == 0;
    if (holds && (bytes.domain == DOMAIN_FIXED || !refiner->generator))
        return true;
    return refiner_mends(refiner, "a string is not the one required") &&
           set_string(refiner, slot, text, size, true);
}

// A conversion needs its argument.
bool refine_format(struct refiner *refiner, struct slot *slot)
{
    struct value bytes = bytes_of(slot);
    const struct stmt *call = slot->operand && slot->user->kind == STMT_CALL ? slot->user : NULL;
    bool holds = bytes.kind == VALUE_STRING && format_is_matched(bytes.bytes, bytes.count, call);
    if (slot_is_null(slot) || (holds && (bytes.domain == DOMAIN_FIXED || !refiner->generator)))
        return true;
    if (!refiner_mends(refiner, "a format string may hold conversions"))
        return false;
    uint8_t *text = arena_copy(&refiner->prog->arena, bytes.bytes, bytes.count);
    for (uint32_t i = 0; i < bytes.count; i++)
        text[i] = text[i] == '%' ? '_' : text[i];
    return set_string(refiner, slot, text, bytes.count, true);
}

// Whether a string is fixed because some call has it as a format or a constant.
static bool is_fixed_by_rule(const struct refiner *refiner, const struct stmt *string)
{
    for (uint32_t i = 0; i < refiner->prog->count; i++) {
        const struct stmt *call = refiner->prog->stmts[i];
        for (uint32_t j = 0; call->kind == STMT_CALL && j < call->operand_count; j++) {
            const struct usage *usage = &rules_of(refiner->rules, call->function)->usages[j];
            if (stmt_object(call->operands[j]) == string &&
                usage->kinds & rule_kinds_with(TRAIT_FIXES_TEXT))
                return true;
        }
    }
    return false;
}

// The path of a file that an earlier call may have written; else NULL.
static struct stmt *find_written(const struct prog *prog, const struct stmt *user)
{
    for (uint32_t i = user->index; i-- > 0;) {
        const struct stmt *call = prog->stmts[i];
        for (uint32_t j = 0; call->kind == STMT_CALL && j < call->operand_count; j++) {
            struct stmt *file = stmt_origin(call->operands[j]);
            if (file->kind == STMT_FILE && file->variant == FILE_PATH)
                return file;
        }
    }
    return NULL;
}

static enum file_form form_asked(enum rule_kind kind, const struct type *type)
{
    if (kind == RULE_FOLDER || kind == RULE_SOCKET)
        return kind == RULE_FOLDER ? FILE_FOLDER : FILE_SOCKET;
    if (type_is_integer(type))
        return FILE_DESCRIPTOR;
    return type_is_stream(type) ? FILE_STREAM : FILE_PATH;
}

static bool is_file_asked(const struct refiner *refiner, const struct stmt *file,
                          enum file_form form)
{
    enum rule_kind kind = refiner->rule->kind;
    if (kind == RULE_DESCRIPTOR)
        return wire_form_is_descriptor(file->variant);
    // A path serves both ways, but a stream or a descriptor is opened for one.
    bool any_way = wire_form_is_path(form) || form == FILE_SOCKET || !refiner->generator;
    return file->variant == form &&
           (any_way || (file->flags == STMT_WRITE) == (kind == RULE_WRITE_FILE));
}

bool refine_file(struct refiner *refiner, struct slot *slot)
{
    const struct stmt *source = slot_source(slot);
    enum file_form form = form_asked(refiner->rule->kind, slot->type);
    if (source && source->kind == STMT_FILE && is_file_asked(refiner, source, form))
        return true;
    // Any name is a legal path, and a fixed one is meant as it is.
    bool is_meant =
        bytes_of(slot).domain == DOMAIN_FIXED &&
        (usage_has(slot->usage, RULE_CONSTANT) || !is_fixed_by_rule(refiner, slot_pointee(slot)));
    if (!wire_form_is_descriptor(form) &&
        (slot_is_null(slot) || slot->object || !refiner->generator || is_meant))
        return true;
    if (!refiner_mends(refiner, form == FILE_SOCKET ? "a descriptor is not a socket's"
                                                    : "a descriptor is not a file's"))
        return false;
    struct prog *prog = refiner->prog;
    uint32_t at = slot->user->index;
    struct stmt *written = form == FILE_PATH && refiner->rule->kind == RULE_READ_FILE
                               ? find_written(prog, slot->user)
                               : NULL;
    if (written && rng_percent(refiner->generator->rng, 50))
        return slot_refer(prog, slot, VALUE_READ, written);
    struct stmt *contents = NULL;
    // Most libraries make their own files in a folder, and few read whatever they find there.
    if (form == FILE_FOLDER ? rng_percent(refiner->generator->rng, 30)
                            : refiner->rule->kind != RULE_WRITE_FILE)
        contents = buffers_insert_contents(prog, &at, refiner->generator->rng);
    return slot_refer(refiner->prog, slot, VALUE_READ, prog_insert_file(prog, &at, form, contents));
}

bool refine_cast(struct refiner *refiner, struct slot *slot)
{
    const struct type *wanted = refiner->rule->cast->target;
    const struct stmt *object = slot_pointee(slot);
    const struct stmt *source = slot_source(slot);
    bool holds = slot_is_null(slot) || slot->object;
    if (object) {
        const struct type *type = stmt_unit_type(object);
        holds =
            type->canon == wanted->canon || (type_is_byte(type) && type_is_byte_or_void(wanted));
    } else if (source && !holds) {
        const struct sort *sort = rules_sort(refiner->rules, refiner->rule->cast);
        holds = sort ? source->life.sort == sort : type_accepts(refiner->rule->cast, source->type);
    }
    if (holds)
        return true;
    struct usage usage = slot_usage(slot);
    usage.cast = refiner->rule->cast;
    usage.sort = rules_sort(refiner->rules, refiner->rule->cast);
    slot->usage = &usage;
    bool mended = refiner_replace(refiner, slot, RULE_NON_NULL, "a pointer is to the wrong type");
    slot->usage = NULL;
    return mended;
}

// For a field that a call may have changed: whether the program has since set another, such as the
// tag of a union.
static bool has_new_sibling(const struct refiner *refiner, const struct slot *slot)
{
    uint32_t field = 0;
    for (uint32_t i = slot->object->life.last_use->index; i < refiner->reader->index; i++)
        if (refiner->prog->stmts[i]->kind == STMT_UPDATE &&
            update_object(refiner->prog->stmts[i], &field) == slot->object)
            return true;
    return false;
}

// What the program itself last put in such a field, or NULL.
static struct value *last_spelt(const struct refiner *refiner, const struct slot *slot)
{
    uint32_t field = 0;
    for (uint32_t i = refiner->reader->index; i-- > slot->object->index;) {
        struct stmt *update = refiner->prog->stmts[i];
        if (update->kind == STMT_UPDATE && update_object(update, &field) == slot->object &&
            field == slot->field)
            return slot_value(&(struct slot){.user = update, .operand = &update->operands[0]});
    }
    struct value *whole = &slot->object->value;
    return whole->kind == VALUE_GROUP ? &whole->items[slot->field] : NULL;
}

static bool suits_member(const struct value *value, uint32_t member)
{
    return !value || value_is_blank(value) || value->kind != VALUE_GROUP ||
           !value_is_blank(&value->items[member]);
}

bool refine_member(struct refiner *refiner, struct slot *slot)
{
    static const char why[] = "the wrong member of a union is set";
    if (slot->object && has_new_sibling(refiner, slot) &&
        (refiner->generator || !suits_member(last_spelt(refiner, slot), refiner->rule->variant))) {
        struct value blank = slot_blank(slot);
        refiner->restart = true;
        return refiner_mends(refiner, why) && slot_set(refiner->prog, slot, &blank);
    }
    struct value *value = slot_value(slot);
    if (suits_member(value, refiner->rule->variant))
        return true;
    if (!refiner_mends(refiner, why))
        return false;
    value_set_zero(value);
    return !slot_step(refiner->prog, refiner->rules, refiner->reader, slot,
                      refiner->rule->variant) ||
           refiner_replace(refiner, slot, RULE_NON_NULL, refiner->breach.why);
}

bool refine_malloc(struct refiner *refiner, struct slot *slot)
{
    struct stmt *object = slot_pointee(slot);
    if (!object || (object->kind == STMT_LOAD && object->flags & STMT_HEAP))
        return true;
    if (!refiner_mends(refiner, "the library will free what malloc did not give") ||
        object->kind != STMT_LOAD)
        return false;
    object->flags |= STMT_HEAP;
    return refiner->restart = true;
}

bool refine_non_null(struct refiner *refiner, struct slot *slot)
{
    if (slot->object ? !refiner->generator : !slot_is_null(slot))
        return true;
    return refiner_replace(refiner, slot, RULE_NON_NULL, "a required pointer is null") &&
           !slot_is_null(slot);
}

bool refine_null(struct refiner *refiner, struct slot *slot)
{
    struct value null = slot_blank(slot);
    return slot->object || slot_is_null(slot) ||
           (refiner_mends(refiner, "a pointer is not null") &&
            slot_set(refiner->prog, slot, &null));
}

bool refine_noreturn(struct refiner *refiner, struct slot *slot)
{
    const struct value *old = slot_value(slot);
    if (!old || old->kind != VALUE_CALLBACK || old->behaviour == CALLBACK_ESCAPE)
        return true;
    struct value value = slot_blank(slot);
    value_set_callback(&value, CALLBACK_ESCAPE);
    return refiner_mends(refiner, "a callback returns, and must not") &&
           slot_set(refiner->prog, slot, &value);
}

static bool is_used_before(const struct prog *prog, const struct stmt *object,
                           const struct stmt *user)
{
    for (uint32_t i = object->index + 1; i < user->index; i++)
        if (stmt_takes(prog->stmts[i], object))
            return true;
    return false;
}

// No program can break this rule. What an output holds is not worth mutating, so it starts blank,
// unless another rule or call has a use for its contents.
bool refine_output(struct refiner *refiner, struct slot *slot)
{
    const uint64_t contents = rule_kinds_with(TRAIT_FIXES_TEXT);
    struct stmt *object = slot_pointee(slot);
    const struct usage *usage = slot->usage;
    if (!refiner->generator || !slot->operand || !object || object->kind != STMT_LOAD ||
        !type_is_plain_data(object->type) || usage->kinds & contents || usage->pointee_kinds ||
        object->value.place.stmt || is_used_before(refiner->prog, object, refiner->reader))
        return true;
    bool lacks_room = stmt_is_array(object) && type_is_byte(object->type->target) &&
                      !object->operand_count && !usage->is_measured &&
                      !usage_has(usage, RULE_ARRAY_LEN) && stmt_count(object) < OUTPUT_ROOM;
    if (object->value.kind == VALUE_ZERO && !lacks_room)
        return true;
    if (stmt_is_array(object) && !object->operand_count)
        object->count = lacks_room ? OUTPUT_ROOM : stmt_count(object);
    value_set_zero(&object->value);
    return refiner->changed = true;
}

bool refine_bound(struct refiner *refiner, struct slot *slot)
{
    struct slot *array = &refiner->operands[0];
    const char *why = "a pointer is not into its array";
    if (slot_is_null(array))
        return refine_null(refiner, slot);
    struct stmt *object = slot_pointee(array);
    if (!object || !stmt_is_array(object) || object->index >= slot->user->index) {
        // What a call has given, or has moved on, is taken on trust.
        if (!refiner->generator && (!object || array->object))
            return true;
        if (!refiner_mends(refiner, why) || !(object = refine_new_array(refiner, array, 1)))
            return false;
    }
    const struct value *value = slot_value(slot);
    bool is_end = value && value->kind == VALUE_END && value->place.stmt == object;
    if (is_end || (refiner->rule->kind == RULE_WITHIN && slot_pointee(slot) == object))
        return true;
    if (!refiner_mends(refiner, why))
        return false;
    bool takes_end = refiner->rule->kind == RULE_END_OF || rng_percent(refiner->generator->rng, 50);
    return slot_refer(refiner->prog, slot, takes_end ? VALUE_END : VALUE_ADDRESS, object);
}
