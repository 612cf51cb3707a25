// Captures a value, and what its pointers lead to. Memory does not say where an object ends, so an
// object gets the least size that is sure, and keeps what lay after it for the replay to draw on.
#include "learn/record/capture/capture.h"

#include "learn/record/capture/measures.h"
#include "learn/record/capture/unpack.h"
#include "prog/generate/buffers.h"
#include "prog/slot.h"
#include "prog/value.h"

#include <string.h>

enum {
    DEEPEST = 5,
    LEAST_WINDOW = 512,
    LARGEST_WINDOW = 256 << 10,
    MOST_ROWS = 1024,
    LARGEST_STACK = 8 << 20,
    MOST_LISTED = 64,
    MOST_CHANGES = 16,
    MOST_OBJECTS = 2048, // Of one call.
    WORD = 8,
};

static const struct usage no_usage = {.name = ""};

static const struct type *element_of(const struct capture *capture, const struct type *pointer,
                                     const struct usage *usage)
{
    const struct type *cast = usage->cast ? usage->cast : pointer;
    return buffers_element(capture->trace->prog.api, cast->target->size ? cast : pointer);
}

static void take_part(struct capture *capture, struct object *object)
{
    ARENA_PUSH(&capture->scratch, capture->objects, capture->object_count, object);
}

static struct object *new_object(struct capture *capture, uint64_t address, size_t size)
{
    struct arena *arena = &capture->trace->prog.arena;
    struct object *object = arena_alloc(arena, sizeof *object);
    object->address = address;
    object->seen = arena_alloc(arena, size);
    object->size = (uint32_t)remote_read(capture->remote, address, object->seen, size);
    capture->captured += size;
    return object;
}

static void capture_data(struct capture *capture, struct object *object, const struct type *element,
                         uint64_t count, bool is_array)
{
    struct trace *trace = capture->trace;
    object->stmt = capture_load(capture, &(struct value){.type = element});
    if (is_array)
        unpack_array(&trace->prog, object->stmt, (uint32_t)count, object->seen, object->size);
    else if (object->size >= element->size)
        unpack(&object->stmt->value, &trace->prog.arena, (struct datum){element, object->seen, 0});
    struct note *note = trace_note(trace, object->stmt);
    note->memory = arena_copy(&trace->prog.arena, object->seen, object->size);
    note->memory_size = object->size;
}

// The length of the string that a pointer is to be taken for, or SIZE_MAX.
static size_t string_length(const struct capture *capture, struct datum pointer,
                            struct sought sought)
{
    const struct type *target = pointer.type->target;
    if (!type_is_char(target) && !usage_has(sought.usage, RULE_STRING))
        return SIZE_MAX;
    size_t length = remote_string_length(capture->remote, datum_bits(pointer), LIMIT_FILE_SIZE / 2);
    if (!sought.is_counted)
        return length + 1 >= sought.count ? length : SIZE_MAX;
    // A guessed length that is short of the terminator may be no length.
    return length == sought.count ||
                   (sought.is_guess && length > sought.count && pointer.type->const_target)
               ? length
               : SIZE_MAX;
}

// In elements, with the terminator. Characters that are passed as bytes may have two or four.
static uint64_t wide_length(const struct capture *capture, uint64_t address,
                            const struct type *element)
{
    uint64_t unit = element->size > 1 ? element->size : sizeof(uint16_t), size = 0, character = 1;
    for (; character && size < LARGEST_WINDOW; size += unit) {
        character = 0;
        remote_read(capture->remote, address + size, &character, MIN_OF(unit, sizeof character));
    }
    return size / MAX_OF(element->size, 1);
}

// Of numbers, bytes, or structs of those.
static struct object *capture_plain(struct capture *capture, struct datum pointer,
                                    struct sought sought)
{
    const struct type *element = element_of(capture, pointer.type, sought.usage);
    size_t length = type_is_byte(element) ? string_length(capture, pointer, sought) : SIZE_MAX;
    uint64_t count = length != SIZE_MAX  ? length + 1
                     : sought.is_counted ? sought.count
                                         : MAX_OF(sought.count, 1);
    bool is_wide = !sought.is_counted && usage_has(sought.usage, RULE_WIDE_STRING);
    count = is_wide ? wide_length(capture, datum_bits(pointer), element) : count;
    count = MIN_OF(count, LIMIT_OBJECT_SIZE / element->size);
    size_t window = MAX_OF(capture->largest * MAX_OF(element->size, WORD), LEAST_WINDOW);
    bool is_sure = (sought.is_counted && !sought.is_guess) ||
                   (length != SIZE_MAX && pointer.type->const_target);
    size_t size = MAX_OF(count * element->size, is_sure ? 0 : MIN_OF(window, LARGEST_WINDOW));
    struct object *object =
        new_object(capture, datum_bits(pointer), MIN_OF(size, LIMIT_FILE_SIZE / 2));
    capture_data(capture, object, element, count,
                 sought.is_counted || count > 1 || type_is_byte(element));
    // The rules want a terminator that no edit can reach.
    if (is_wide)
        unpack_array(&capture->trace->prog, object->stmt, (uint32_t)count + WORD / element->size,
                     object->seen, MIN_OF(object->size, count * element->size));
    if (length != SIZE_MAX)
        value_set_string(&object->stmt->value, &capture->trace->prog.arena, object->seen,
                         MIN_OF(length, object->size), usage_has(sought.usage, RULE_FORMAT));
    return object;
}

// Rows lie evenly apart.
static uint32_t count_rows(const struct remote *remote, uint64_t address)
{
    uint64_t rows[MOST_ROWS];
    uint32_t known = (uint32_t)(remote_read(remote, address, rows, sizeof rows) / WORD), count = 1;
    while (count < known && rows[count] - rows[count - 1] == rows[1] - rows[0] &&
           rows[1] - rows[0] - 1 < LARGEST_WINDOW && remote_is_readable(remote, rows[count]))
        count++;
    return count > 2 ? count : 1;
}

// How many pointers an array has, where nothing says. One that is only read goes on while its
// elements make sense, and has its terminator if that comes next.
static uint32_t count_pointers(const struct capture *capture, struct datum pointer,
                               struct sought sought)
{
    struct process *process = capture->process;
    const struct type *element = pointer.type->target;
    uint64_t address = datum_bits(pointer), word = 0;
    bool is_text = type_is_data_pointer(element) && type_is_char(element->target);
    bool is_read =
        pointer.type->const_target || sought.count > 1 || usage_takes_pointee(sought.usage);
    // A single variable for a result is mostly on the stack, and a list of strings elsewhere.
    is_read |= is_text && address - capture->message->frame.stack > LARGEST_STACK;
    uint32_t count = 0;
    if (type_holds_rows(element) && !is_text)
        return count_rows(&process->remote, address);
    while (
        is_read && count < MOST_LISTED &&
        (word = remote_word(&process->remote, address + (uint64_t)count * WORD)) &&
        (is_text ? remote_is_readable(&process->remote, word) : products_at(process, word) != NULL))
        count++;
    if (sought.usage->pointee_kinds & RULE_BIT(RULE_RELEASE) && sought.count <= 1)
        return 1;
    return MAX_OF(count + (is_text && !word && (count > 1 || pointer.type->const_target)), 1);
}

// A variable for a struct that the call is to give mostly holds junk, as does one for its count.
static bool holds_junk(const struct capture *capture, struct datum pointer, struct sought sought)
{
    const struct type *element = pointer.type->target;
    struct process *process = capture->process;
    return sought.is_argument && !pointer.type->const_target && element->kind == TYPE_POINTER &&
           type_is_record(element->target) && !usage_takes_pointee(sought.usage) &&
           (!sought.is_counted || sought.is_guess) &&
           !products_at(process, remote_word(&process->remote, datum_bits(pointer)));
}

static bool is_guessed_opaque(const struct rules *rules, const struct type *type)
{
    const struct subject *record = type->size ? rules_of_record(rules, type) : NULL;
    for (uint32_t i = 0; record && i < record->rule_count; i++)
        if (record->rules[i]->kind == RULE_OPAQUE)
            return record->rules[i]->is_guess;
    return false;
}

// A table has entries that each start with a name, and then one that is all zeros. Gives their
// number with that one, or 1 if this is no table.
static uint32_t count_entries(struct capture *capture, const struct type *entry, uint64_t address)
{
    const struct remote *remote = capture->remote;
    const struct type *first =
        entry->kind == TYPE_STRUCT && entry->members->count ? entry->members->items[0].type : NULL;
    if (!first || !type_is_data_pointer(first) || !type_is_char(first->target))
        return 1;
    uint32_t count = 0;
    for (; count < MOST_ROWS && remote_is_readable(remote, remote_word(remote, address)); count++)
        address += entry->size;
    uint8_t *last = arena_alloc(&capture->scratch, entry->size);
    bool is_ended = remote_read(remote, address, last, entry->size) == entry->size && !*last &&
                    memcmp(last, last + 1, entry->size - 1) == 0;
    // One struct may lie before zeros by chance.
    return is_ended && (count > 1 || is_guessed_opaque(capture->trace->rules, entry)) ? count + 1
                                                                                      : 1;
}

// Of pointers, or structs that hold some.
static struct object *capture_linked(struct capture *capture, struct datum pointer,
                                     struct sought sought)
{
    struct prog *prog = &capture->trace->prog;
    const struct type *element = element_of(capture, pointer.type, sought.usage);
    bool is_junk = holds_junk(capture, pointer, sought);
    sought = is_junk ? (struct sought){sought.usage, .is_argument = true} : sought;
    uint32_t known = sought.is_counted ? (uint32_t)MIN_OF(sought.count, MOST_ROWS) : 1;
    if (!sought.is_counted && pointer.type->target->kind == TYPE_POINTER)
        known = count_pointers(capture, pointer, sought);
    else if (!sought.is_counted)
        known = count_entries(capture, element, datum_bits(pointer));
    struct object *object = new_object(capture, datum_bits(pointer), (size_t)known * element->size);
    known = object->size / element->size;
    bool is_array = sought.is_counted || known > 1 || sought.count > 1;
    struct value value = {.type = is_array ? api_array_of(prog->api, element, 0) : element};
    if (is_array)
        value_set_group(&value, &prog->arena, known);
    for (size_t i = 0; !is_junk && i < known; i++)
        capture_value(capture, is_array ? &value.items[i] : &value,
                      (struct datum){element, object->seen + i * element->size,
                                     object->address + i * element->size},
                      (struct sought){0});
    object->stmt = capture_load(capture, &value);
    object->stmt->flags = is_array ? STMT_ARRAY : 0;
    object->stmt->count = is_array ? (uint32_t)MAX_OF(known, MIN_OF(sought.count, MOST_ROWS)) : 0;
    return object;
}

static void add_update(struct capture *capture, struct stmt *object, uint32_t field,
                       const struct value *value)
{
    struct prog *prog = &capture->trace->prog;
    struct stmt *source = capture_load(capture, value);
    uint32_t at = prog->count;
    struct stmt *update = prog_insert(prog, &at, STMT_UPDATE, 1);
    update->operands[0] = source;
    update->place = (struct place){object, arena_copy(&prog->arena, &field, sizeof field), 1};
    capture->has_updates = true;
}

// The test has given a struct again. False if it is another that lies in the same place.
static bool capture_changes(struct capture *capture, struct object *object)
{
    const struct rules *rules = capture->trace->rules;
    const struct type *type = object->stmt->type;
    uint32_t count = type->members->count;
    uint8_t *now = arena_alloc(&capture->scratch, type->size);
    remote_read(capture->remote, object->address, now, type->size);
    struct datum *fields = arena_alloc(&capture->scratch, count * sizeof *fields);
    bool *changed = arena_alloc(&capture->scratch, count * sizeof *changed);
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = datum_part(&capture->scratch, (struct datum){type, now, object->address}, i);
        struct datum old = datum_part(&capture->scratch, (struct datum){type, object->seen, 0}, i);
        changed[i] = memcmp(fields[i].bytes, old.bytes, old.type->size) != 0;
        const struct sort *sort =
            old.type->kind == TYPE_POINTER ? rules_sort(rules, old.type) : NULL;
        if (changed[i] && sort && sort->is_opaque && !sort->producer_count)
            return false;
    }
    struct value values = {.type = type};
    value_set_group(&values, &capture->trace->prog.arena, 0);
    capture_list(capture, rules_of_record(rules, type), fields, values.items, changed, count);
    for (uint32_t i = 0; i < count; i++)
        if (changed[i])
            add_update(capture, object->stmt, i, &values.items[i]);
    memcpy(object->seen, now, type->size);
    return true;
}

static bool is_same_struct(const struct object *known, const struct type *element,
                           struct sought sought)
{
    return known && !known->is_released && element->kind == TYPE_STRUCT &&
           known->stmt->type->canon == element->canon && known->size >= element->size &&
           !usage_has(sought.usage, RULE_INIT) && sought.count <= 1;
}

// Whether a buffer still holds what a call wrote in it.
static bool is_as_written(const struct object *known, const struct object *now)
{
    const struct type *ours = stmt_unit_type(known->stmt), *theirs = stmt_unit_type(now->stmt);
    size_t size = MIN_OF(known->written, now->size);
    return size && ours->canon == theirs->canon && memcmp(known->seen, now->seen, size) == 0;
}

static struct object *capture_object(struct capture *capture, struct datum pointer,
                                     struct sought sought)
{
    const struct type *element = element_of(capture, pointer.type, sought.usage);
    struct object *known = process_object(capture->process, datum_bits(pointer));
    // A struct of numbers that is changed over and over is only a variable.
    bool is_worn = known && !type_holds_pointers(element) &&
                   trace_note(capture->trace, known->stmt)->changer_count > MOST_CHANGES;
    if (!is_worn && is_same_struct(known, element, sought) && capture_changes(capture, known)) {
        take_part(capture, known);
        return known;
    }
    bool is_linked = type_holds_pointers(element);
    struct object *object = (is_linked ? capture_linked : capture_plain)(capture, pointer, sought);
    bool flows = known && !is_linked && !usage_has(sought.usage, RULE_OUTPUT) && !known->twin &&
                 is_as_written(known, object);
    take_part(capture, flows ? known : object);
    const struct note *note = flows ? trace_note(capture->trace, known->stmt) : NULL;
    if (note && note->memory && stmt_count(known->stmt) < stmt_count(object->stmt))
        unpack_array(&capture->trace->prog, known->stmt, stmt_count(object->stmt), note->memory,
                     note->memory_size);
    // Only an argument has a load of its own, which can say both. A row is the buffer itself.
    if (flows && !sought.is_argument && !sought.is_counted)
        return known;
    if (flows)
        known->twin = object;
    return object;
}

// A struct in the test's stack or statics is the test's own, whatever the header suggests.
static bool is_made_by_test(const struct capture *capture, struct datum pointer)
{
    uint64_t address = datum_bits(pointer);
    return is_guessed_opaque(capture->trace->rules, pointer.type->target) &&
           (address - capture->message->frame.stack < LARGEST_STACK ||
            remote_share_mapping(capture->remote, address, capture->message->frame.caller));
}

static void capture_pointer(struct capture *capture, struct value *value, struct datum pointer,
                            struct sought sought)
{
    struct trace *trace = capture->trace;
    uint64_t address = datum_bits(pointer);
    const struct sort *sort =
        sought.usage->sort ? sought.usage->sort : rules_sort(trace->rules, pointer.type);
    value_set_zero(value);
    if (!address || products_find(capture, value, address, sought.usage) ||
        !remote_is_readable(capture->remote, address))
        return;
    // Junk on the stack often points at the environment, whose secrets must not get into a seed.
    if (!sought.is_argument && remote_is_environment(capture->remote, address))
        return;
    uint64_t size = sought.count * MAX_OF(pointer.type->target->size, 1);
    if (size > 1 && sought.is_counted && !remote_is_readable(capture->remote, address + size - 1))
        sought = (struct sought){sought.usage, .is_argument = sought.is_argument};
    bool is_cookie = sort && type_void_handle(sort->type) && !sort->producer_count;
    if (sort && sort->is_opaque && !is_cookie && !is_made_by_test(capture, pointer)) {
        capture->is_stray |= sought.is_argument;
        return;
    }
    if (capture->depth == DEEPEST || capture->object_count >= MOST_OBJECTS ||
        !element_of(capture, pointer.type, sought.usage)->size)
        return;
    capture->depth++;
    struct object *object = capture_object(capture, pointer, sought);
    capture->depth--;
    if (usage_has(sought.usage, RULE_MALLOC) && object->stmt->index >= capture->first)
        object->stmt->flags |= STMT_HEAP;
    uint32_t at = trace->prog.count;
    value_set_reference(value, VALUE_ADDRESS, object->stmt);
    slot_cast_address(&trace->prog, &at, value);
}

static void capture_struct(struct capture *capture, struct value *value, struct datum datum)
{
    const struct trace *trace = capture->trace;
    uint32_t count = datum.type->members->count;
    struct datum *fields = arena_alloc(&capture->scratch, count * sizeof *fields);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = datum_part(&capture->scratch, datum, i);
    value_set_group(value, &capture->trace->prog.arena, 0);
    capture_list(capture, rules_of_record(trace->rules, datum.type), fields, value->items, NULL,
                 count);
}

void capture_value(struct capture *capture, struct value *value, struct datum datum,
                   struct sought sought)
{
    struct arena *arena = &capture->trace->prog.arena;
    const struct type *type = datum.type;
    sought.usage = sought.usage ? sought.usage : &no_usage;
    if (files_capture(capture, value, datum, sought.usage))
        return;
    if (type_is_callback(type)) {
        relays_capture(capture, value, datum, sought.usage);
    } else if (type->kind == TYPE_POINTER) {
        capture_pointer(capture, value, datum, sought);
    } else if (type->kind == TYPE_STRUCT && type_holds_pointers(type)) {
        capture_struct(capture, value, datum);
    } else if (type->kind == TYPE_ARRAY && type_holds_pointers(type) &&
               type->count <= LIMIT_VALUES) {
        value_set_group(value, arena, type->count);
        for (uint32_t i = 0; i < type->count; i++)
            capture_value(capture, &value->items[i], datum_part(arena, datum, i),
                          (struct sought){0});
    } else {
        unpack(value, arena, datum);
    }
}

void capture_list(struct capture *capture, const struct subject *subject, const struct datum *data,
                  struct value *values, bool *wanted, uint32_t count)
{
    struct list list = {capture, subject, data};
    for (int i = 0; wanted && i < (int)count; i++) {
        int array = NO_ITEM;
        if (measures_find(subject, i, &array))
            wanted[i] = wanted[array] = wanted[i] || wanted[array];
    }
    // Lengths come second, since they refer to their arrays.
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < (int)count; i++) {
            int array = NO_ITEM;
            const struct rule *measure = measures_find(subject, i, &array);
            if ((measure != NULL) != pass || (wanted && !wanted[i]) || !data[i].type->size)
                continue;
            capture_value(capture, &values[i], data[i], measures_seek(&list, i));
            if (measure)
                measures_bind(&values[i], &values[array], measure);
        }
    }
}
