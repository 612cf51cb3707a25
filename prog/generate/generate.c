// Values and calls are in one file because each may need the other.
#include "prog/generate/generate.h"

#include "prog/body.h"
#include "prog/generate/buffers.h"
#include "prog/generate/entering.h"
#include "prog/generate/invent.h"
#include "prog/generate/lifetime.h"
#include "prog/generate/tables.h"
#include "prog/rules/callback.h"
#include "prog/technique.h"
#include "prog/value.h"

enum {
    // Past these, only what cannot be done without is added.
    EASY_CALLS = 2,
    EASY_STATEMENTS = 120,
    // And past these, nothing.
    MOST_CALLS = 7,
    MOST_NESTING = 4,
    MOST_STATEMENTS = 400,
    MOST_ELEMENTS = 8,
    RECALL_PERCENT = 65,
    CAPTURED_BYTES = 4096,
};

static bool chance(const struct generator *generator, uint32_t percent)
{
    return !generator->tame && rng_percent(generator->rng, percent);
}

static bool is_easy(const struct generator *generator)
{
    return generator->calls < EASY_CALLS && generator->prog->count < EASY_STATEMENTS;
}

static bool must_own(const struct usage *usage)
{
    return usage_has(usage, RULE_RELEASE) || usage_has(usage, RULE_TAKEN_BY) ||
           usage_has(usage, RULE_MOVED);
}

bool generate_can_refer(const struct type *type, const struct stmt *object)
{
    const struct type *held = object->type;
    if (type->kind == TYPE_POINTER)
        return held->kind == TYPE_POINTER || type_is_record(held);
    if (type_is_record(type) && held->kind == TYPE_POINTER)
        return held->target->canon == type->canon;
    return type_accepts(type, held) && stmt_unit_size(object) == held->size;
}

void generate_refer(struct value *value, struct stmt *object)
{
    static uint32_t first_element[1];
    bool by_address = value->type->kind == TYPE_POINTER && type_is_record(object->type);
    value_set_reference(value, by_address ? VALUE_ADDRESS : VALUE_READ, object);
    if (type_is_record(value->type) && object->type->kind == TYPE_POINTER)
        value->place = (struct place){object, first_element, 1};
}

static bool is_usable(const struct stmt *object, const struct type *type, const struct usage *usage)
{
    const struct life *life = &object->life;
    bool writes = type->kind == TYPE_POINTER && !type->const_target;
    return !life->dead && !(life->is_const && writes) && !(life->borrowed && must_own(usage));
}

// What makes an object serve as another sort, which is one of its bases; or NULL.
static const struct function *find_upcast(const struct generator *generator,
                                          const struct stmt *object, const struct sort *base)
{
    const struct type *type = object->life.sort ? object->life.sort->type : NULL;
    for (uint32_t i = 0; type && object->type->kind == TYPE_POINTER && i < type->upcast_count;
         i++) {
        const struct subject *upcast = rules_of(generator->rules, type->upcasts[i]);
        if (upcast->result.sort == base && upcast->weight)
            return type->upcasts[i];
    }
    return NULL;
}

// A live object of a sort, most likely a recent one or a relative of the call's first handle.
static struct stmt *pick_object(struct generator *generator, const struct sort *sort,
                                const struct type *type, const struct usage *usage)
{
    struct prog *prog = generator->prog;
    lifetime_until(prog, generator->rules, generator->at);
    const struct stmt *family = generator->kin ? lifetime_family(generator->kin) : NULL;
    struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < generator->at; i++) {
        struct stmt *object = prog->stmts[i];
        if ((object->life.sort != sort && !find_upcast(generator, object, sort)) ||
            !is_usable(object, type, usage) || lifetime_is_foreign(object, generator->kin))
            continue;
        bool related = family && lifetime_family(object) == family;
        if (related && usage && usage->kinds & rule_kinds_with(TRAIT_STORES))
            continue;
        // The same object twice in one call is seldom meant, but a producer may well want it.
        if (object == generator->kin && !generator->calls && !chance(generator, 3))
            continue;
        if (rng_takes(generator->rng, &total, (i + 8) * (related ? 8 : 1)))
            picked = object;
    }
    if (!picked || picked->life.sort == sort)
        return picked;
    return prog_insert_call(prog, &generator->at, find_upcast(generator, picked, sort), &picked);
}

static uint32_t producer_weight(const struct generator *generator, const struct sort *sort,
                                const struct producer *producer, const struct type *type,
                                const struct usage *usage)
{
    const struct subject *subject = rules_of(generator->rules, producer->function);
    bool is_result = producer->step == STEP_RESULT;
    const struct type *made = is_result ? producer->function->result
                                        : producer->function->params[producer->step].type->target;
    uint64_t kinds =
        is_result ? subject->result.kinds : subject->usages[producer->step].pointee_kinds;
    bool is_const = made->const_target || kinds & RULE_BIT(RULE_STATIC);
    if ((is_const && type->kind == TYPE_POINTER && !type->const_target) ||
        ((is_const || kinds & RULE_BIT(RULE_BORROWED)) && must_own(usage)) ||
        subject->cost >= NO_WAY)
        return 0;
    uint32_t extra = subject->cost - MIN_OF(subject->cost, sort->cost);
    // A struct may have many links, most of them null, and they must not crowd out the functions.
    uint32_t weight =
        producer->function->macro == MACRO_FIELD ? (subject->weight + 3) / 4 : subject->weight;
    if (generator->tame || !is_easy(generator))
        return weight << (extra < 16 ? 16 - extra : 0);
    return weight * (extra < 16 ? 4 : 1);
}

const struct producer *generate_pick_producer(struct generator *generator, const struct sort *sort,
                                              const struct type *type, const struct usage *usage)
{
    const struct producer *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < sort->producer_count && total < UINT32_MAX / 2; i++)
        if (rng_takes(generator->rng, &total,
                      producer_weight(generator, sort, &sort->producers[i], type, usage)))
            picked = &sort->producers[i];
    return picked;
}

struct stmt *generate_product(struct generator *generator, const struct producer *producer)
{
    struct stmt *slot = NULL;
    struct stmt *address = NULL;
    if (producer->step != STEP_RESULT) {
        const struct type *type = producer->function->params[producer->step].type;
        slot = prog_insert_load(generator->prog, &generator->at, type->target);
        address = prog_insert_address(generator->prog, &generator->at, type, slot);
    }
    generator->calls++;
    struct stmt *call = generate_call(generator, producer->function, producer->step, address);
    generator->calls--;
    return slot ? slot : call;
}

// What the callback in hand is given; or if only a callback gets the sort, a program that fires
// one.
static struct stmt *find_lent(struct generator *generator, const struct sort *sort)
{
    struct stmt *object = entering_take(generator, sort);
    if (!object && generator->pool && entering_is_only_source(generator->rules, sort))
        object = pool_recall(generator->pool, pool_key_of_sort(sort), generator->rng,
                             generator->prog, &generator->at);
    if (!generator->kin)
        generator->kin = object;
    return object;
}

// An existing object, or a new one from a producer. NULL when the caller is to make its own, or
// go without.
static struct stmt *find_object(struct generator *generator, const struct sort *sort,
                                const struct type *type, const struct usage *usage)
{
    struct stmt *object = generator->no_reuse ? NULL : pick_object(generator, sort, type, usage);
    bool may_borrow = !object && !must_own(usage) && !usage_has(usage, RULE_INIT);
    struct stmt *lent = may_borrow ? find_lent(generator, sort) : NULL;
    if (lent)
        return lent;
    if (usage_has(usage, RULE_OPTIONAL) && !usage_has(usage, RULE_NON_NULL) &&
        !chance(generator, object ? 30 : 10))
        return NULL;
    bool may_call = generator->calls < MOST_CALLS && generator->prog->count < MOST_STATEMENTS;
    // A program seldom fills in a struct's buffers as the library's own maker would.
    bool likes_init =
        (sort->initialiser_count || (sort->producer_count && type_holds_pointers(sort->type))) &&
        !usage_has(usage, RULE_INIT);
    bool wants_new =
        object ? is_easy(generator) && !generator->keeps_objects &&
                     chance(generator, generator->kin ? 10 : 25)
               : sort->is_opaque || (is_easy(generator) && chance(generator, likes_init ? 90 : 25));
    // An object that has proved itself comes with its own relatives, so only as a call's first.
    bool recalls = wants_new && !usage_has(usage, RULE_INIT) && generator->pool &&
                   !generator->kin && !must_own(usage) &&
                   generator->prog->count < EASY_STATEMENTS && rng_percent(generator->rng, 65);
    struct stmt *recalled = recalls ? pool_recall(generator->pool, pool_key_of_sort(sort),
                                                  generator->rng, generator->prog, &generator->at)
                                    : NULL;
    if (recalled)
        return generator->kin = recalled;
    const struct producer *producer =
        may_call && wants_new ? generate_pick_producer(generator, sort, type, usage) : NULL;
    if (producer)
        object = generate_product(generator, producer);
    else if (!sort->is_opaque && wants_new)
        object = NULL;
    if (!generator->kin)
        generator->kin = object;
    return object;
}

static void generate_fields(struct generator *generator, struct value *value)
{
    static const uint32_t densities[] = {0, 30, 100, 100};
    const struct usage *usages = rules_of_record(generator->rules, value->type)->usages;
    value_set_group(value, &generator->prog->arena, 0);
    if (value->type->kind == TYPE_UNION) {
        uint32_t member = rng_below(generator->rng, value->count);
        if (member < value->count)
            generate_value(generator, &value->items[member], &usages[member]);
        return;
    }
    // Zero is the usual way to say "the default", so many structs get little else.
    uint32_t density = PICK(generator->rng, densities);
    for (uint32_t i = 0; i < value->count; i++)
        if (usages[i].is_measured || chance(generator, density))
            generate_value(generator, &value->items[i], &usages[i]);
}

static void generate_elements(struct generator *generator, struct value *array, uint32_t count)
{
    // A null in the midst of an array is seldom allowed.
    static const struct usage element = {.name = "", .kinds = RULE_BIT(RULE_NON_NULL)};
    value_set_group(array, &generator->prog->arena, count);
    for (uint32_t i = 0; i < count; i++)
        generate_value(generator, &array->items[i], &element);
}

static void generate_inline_array(struct generator *generator, struct value *value)
{
    const struct type *type = value->type;
    uint32_t most = type->count ? type->count : MOST_ELEMENTS;
    // A flexible array has room only at the end of a whole object.
    if (!type->target->size || (!type->count && generator->nesting > 2))
        return;
    if (type_is_plain_data(type))
        buffers_fill(generator->prog, generator->rng, value,
                     most - (most > 1 && type_is_char(type->target)));
    else
        generate_elements(generator, value, MIN_OF(most, MOST_ELEMENTS));
}

// A load comes after what its value needs, so the value is made first.
static struct stmt *insert_generated(struct generator *generator, const struct type *type,
                                     const struct usage *usage)
{
    struct value value = {.type = type};
    generate_value(generator, &value, usage);
    return prog_insert_value(generator->prog, &generator->at, &value);
}

static struct stmt *insert_struct(struct generator *generator, const struct type *type,
                                  const struct usage *usage)
{
    bool is_blank_enough = usage_has(usage, RULE_INIT);
    struct stmt *object =
        is_blank_enough || generator->may_forge ? NULL : tables_insert_macro(generator, type, 80);
    if (object)
        return object;
    struct value value = {.type = type};
    unsigned nesting = generator->nesting++;
    generate_fields(generator, &value);
    generator->nesting = nesting;
    object = prog_insert_value(generator->prog, &generator->at, &value);
    object->fresh = true; // So that it follows its type's habits, as a new call does.
    if (!is_blank_enough)
        tables_insert_defaults(generator, object);
    return object;
}

static struct stmt *insert_array(struct generator *generator, const struct type *element,
                                 bool terminated)
{
    struct prog *prog = generator->prog;
    uint32_t count = generator->tame ? 2 : 1 + rng_scaled(generator->rng, 2);
    struct value value = {.type = api_array_of(prog->api, element, 0)};
    generator->nesting += 2;
    generate_elements(generator, &value, count);
    generator->nesting -= 2;
    struct stmt *array = prog_insert_array(prog, &generator->at, element, count + terminated);
    array->value = value;
    array->fresh = true;
    return array;
}

// What a pointer to a pointer or to a handle leads to: room for a result, a handle, or an array.
static struct stmt *insert_pointers(struct generator *generator, const struct type *pointer,
                                    const struct usage *usage)
{
    bool measured = usage && usage->is_measured;
    if (measured || pointer->const_target)
        return insert_array(generator, pointer->target, !measured);
    if (usage_takes_pointee(usage))
        return insert_generated(
            generator, pointer->target,
            &(struct usage){.name = "",
                            .sort = rules_pointee_sort(generator->rules, usage, pointer->target),
                            .kinds = usage->pointee_kinds});
    if (pointer->target->kind == TYPE_POINTER && chance(generator, 15))
        return insert_array(generator, pointer->target, true);
    return prog_insert_load(generator->prog, &generator->at, pointer->target);
}

static bool is_reusable_data(const struct stmt *stmt, const struct type *pointer, bool measured)
{
    bool wants_text = pointer->const_target && type_is_char(pointer->target) && !measured;
    if (stmt->kind == STMT_CALL)
        return wants_text && stmt->type->canon == pointer->canon && !stmt->life.dead;
    // Nothing is shared with a writer that could overwrite a terminator.
    if (wants_text)
        return stmt->kind == STMT_LOAD && stmt->type == pointer &&
               stmt->value.kind == VALUE_ADDRESS &&
               stmt->value.place.stmt->value.kind == VALUE_STRING && !stmt->life.family;
    return measured && stmt_is_array(stmt) && stmt->value.kind != VALUE_STRING &&
           !stmt->operand_count && !stmt->life.family && type_is_byte(stmt->type->target) &&
           type_is_byte_or_void(pointer->target) && !type_is_char(stmt->type->target) &&
           !type_is_char(pointer->target);
}

// The same key for a get as for a put, or one call's output as the next one's input.
static bool reuse_data(struct generator *generator, struct value *value, const struct usage *usage)
{
    struct stmt *picked = NULL;
    uint32_t total = 0;
    lifetime_until(generator->prog, generator->rules, generator->at);
    for (uint32_t i = 0; i < generator->at; i++) {
        struct stmt *stmt = generator->prog->stmts[i];
        if (is_reusable_data(stmt, value->type, usage && usage->is_measured) &&
            rng_takes(generator->rng, &total, 1))
            picked = stmt;
    }
    // Within one call, two buffers that overlap are the caller's mistake.
    bool after_call = false;
    for (uint32_t i = picked ? picked->index : generator->at; i < generator->at; i++)
        after_call |= generator->prog->stmts[i]->kind == STMT_CALL;
    if (after_call)
        value_set_reference(value, stmt_is_array(picked) ? VALUE_ADDRESS : VALUE_READ, picked);
    return after_call;
}

static struct stmt *insert_pointee(struct generator *generator, const struct type *pointer,
                                   const struct usage *usage)
{
    const struct type *target = pointer->target;
    bool many = usage && (usage->is_measured || usage_has(usage, RULE_ARRAY_LEN));
    bool is_bytes = type_is_byte_or_void(target);
    if (is_bytes || (many && target->kind != TYPE_ARRAY && type_is_plain_data(target)))
        return buffers_insert(generator->prog, &generator->at, generator->rng, pointer, usage,
                              generator->tame);
    if (!target->size || target->size > LIMIT_OBJECT_SIZE / (2 * MOST_ELEMENTS))
        return NULL;
    if (target->kind == TYPE_POINTER || (usage && usage->pointee_sort))
        return insert_pointers(generator, pointer, usage);
    if (many || target->kind == TYPE_ARRAY)
        return insert_array(generator, target, false);
    return type_is_record(target) ? insert_struct(generator, target, usage)
                                  : insert_generated(generator, target, NULL);
}

static const struct sort *sort_for(const struct generator *generator, const struct type *type,
                                   const struct usage *usage)
{
    const struct sort *sort =
        usage && usage->sort ? usage->sort : rules_sort(generator->rules, type);
    return sort && (sort->producer_count || type_is_record(sort->type)) ? sort : NULL;
}

// `type` is the value's own, or what a `void*` stands for.
static void generate_data_pointer(struct generator *generator, struct value *value,
                                  const struct type *type, const struct usage *usage)
{
    const struct sort *sort = sort_for(generator, type, usage);
    bool many = usage && usage->is_measured && !(sort && sort->is_opaque);
    bool forges = sort && generator->may_forge && type_is_record(type->target) &&
                  type->target->size && chance(generator, 50);
    struct stmt *object =
        sort && !many && !forges ? find_object(generator, sort, type, usage) : NULL;
    if (object && generate_can_refer(value->type, object)) {
        generate_refer(value, object);
        return;
    }
    if ((sort && sort->is_opaque && !forges) || tables_name_row(generator, value, usage) ||
        (!sort && type == value->type && chance(generator, 20) &&
         reuse_data(generator, value, usage)))
        return;
    object = insert_pointee(generator, type, usage);
    if (object)
        value_set_reference(value, VALUE_ADDRESS, object);
    if (sort && !generator->kin)
        generator->kin = object;
}

// A `void*` of which nothing is known is mostly the caller's own business, and may well be NULL.
static bool is_cookie(const struct generator *generator, const struct type *type,
                      const struct usage *usage)
{
    return type->target->kind == TYPE_VOID && usage && !usage->kinds && !usage->is_measured &&
           !sort_for(generator, type, usage);
}

static void generate_callback(struct generator *generator, struct value *value,
                              enum callback_behaviour behaviour)
{
    struct prog *prog = generator->prog;
    struct stmt *object = NULL;
    if (!technique_is_on(TECHNIQUE_CALLBACKS)) {
        behaviour = CALLBACK_ZERO;
    } else if (behaviour == CALLBACK_READ || wire_callback_shares(behaviour)) {
        object = buffers_insert_contents(prog, &generator->at, generator->rng);
    } else if (behaviour == CALLBACK_WRITE) {
        object = prog_insert_array(prog, &generator->at, api_type(prog->api, "unsigned char"),
                                   CAPTURED_BYTES);
    } else if (type_is_integer(value->type->target->target) && chance(generator, 35)) {
        object = prog_insert_load(prog, &generator->at, api_type(prog->api, "int"));
        value_set_int(&object->value, rng_percent(generator->rng, 70) ? 1 : UINT64_MAX);
        behaviour = CALLBACK_RETURN;
    }
    value_set_callback(value, behaviour);
    value->place.stmt = object;
}

static void generate_pointer(struct generator *generator, struct value *value,
                             const struct usage *usage)
{
    bool is_field = generator->nesting > 1;
    bool needed = usage_has(usage, RULE_NON_NULL) ||
                  (generator->keeps_objects && !is_field && usage && usage->sort);
    if (usage_has(usage, RULE_NULL) || generator->nesting > MOST_NESTING + 2U * needed ||
        generator->prog->count > MOST_STATEMENTS)
        return;
    if (type_is_callback(value->type)) {
        enum callback_behaviour asked = callback_asked(value->type, usage);
        if (needed || !(is_field ? rng_percent(generator->rng, 80) : chance(generator, 30)))
            generate_callback(generator, value, chance(generator, 5) ? CALLBACK_ZERO : asked);
    } else if (!needed &&
               (chance(generator, is_field && !(usage && usage->is_measured) ? 40 : 3) ||
                (is_cookie(generator, value->type, usage) && rng_percent(generator->rng, 40)))) {
        return;
    } else if (usage_has(usage, RULE_TERMINATED)) {
        value_set_reference(value, VALUE_ADDRESS, tables_insert(generator, value->type->target));
    } else if (type_is_stream(value->type)) {
        struct stmt *contents =
            buffers_insert_contents(generator->prog, &generator->at, generator->rng);
        value_set_reference(
            value, VALUE_READ,
            prog_insert_file(generator->prog, &generator->at, FILE_STREAM, contents));
    } else {
        bool is_cast = usage && usage->cast;
        generate_data_pointer(generator, value, is_cast ? usage->cast : value->type, usage);
        if (is_cast)
            slot_cast_address(generator->prog, &generator->at, value);
    }
}

// An earlier result of the same typedef, such as an id or an offset that the library gave.
static struct stmt *pick_result(struct generator *generator, const struct type *type)
{
    struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < generator->at; i++) {
        struct stmt *stmt = generator->prog->stmts[i];
        if (stmt->kind == STMT_CALL && stmt->type == type &&
            !body_interrupts(generator->prog, stmt) && rng_takes(generator->rng, &total, 1))
            picked = stmt;
    }
    return picked;
}

static void generate_integer(struct generator *generator, struct value *value,
                             const struct usage *usage)
{
    struct stmt *source = NULL;
    if (usage && usage->sort)
        source = find_object(generator, usage->sort, value->type, usage);
    else if (chance(generator, value->type->alias_of && !value->type->is_system ? 15 : 3))
        source = pick_result(generator, value->type);
    if (source && type_is_integer(source->type))
        value_set_reference(value, VALUE_READ, source);
    else if (!chance(generator, 50) ||
             !invent_from_family(generator->rng, generator->prog->api, value, usage))
        invent_integer(generator->rng, generator->prog->api, value, generator->tame);
}

static void generate_record(struct generator *generator, struct value *value,
                            const struct usage *usage)
{
    const struct sort *sort = rules_sort(generator->rules, value->type);
    bool is_argument = generator->nesting == 1;
    bool is_handle = is_argument && sort && sort->is_opaque;
    struct stmt *object =
        is_handle ? NULL : tables_insert_macro(generator, value->type, is_argument ? 70 : 100);
    if (!object && sort && (sort->is_opaque || (is_argument && !sort->is_pinned)))
        object = find_object(generator, sort, value->type, usage);
    if (object && generate_can_refer(value->type, object)) {
        generate_refer(value, object);
        return;
    }
    // What is passed by value has no room for a flexible array.
    generator->nesting += is_argument;
    generate_fields(generator, value);
    generator->nesting -= is_argument;
}

void generate_value(struct generator *generator, struct value *value, const struct usage *usage)
{
    const struct type *type = value->type;
    value_set_zero(value);
    if (generator->nesting >= LIMIT_NESTING / 2 || (value->bit_width && !type_is_integer(type)))
        return;
    generator->nesting++;
    if (type_is_integer(type))
        generate_integer(generator, value, usage);
    else if (type->kind == TYPE_POINTER)
        generate_pointer(generator, value, usage);
    else if (type_is_record(type))
        generate_record(generator, value, usage);
    else if (type->kind == TYPE_ARRAY)
        generate_inline_array(generator, value);
    else
        invent_float(generator->rng, &generator->prog->arena, value, generator->tame);
    generator->nesting--;
}

bool generate_slot(struct generator *generator, struct slot *slot, enum rule_kind also)
{
    struct usage usage = slot_usage(slot);
    usage.kinds |= RULE_BIT(also);
    struct value value = slot_blank(slot);
    generator->at = slot->user->index;
    generator->kin = NULL;
    for (uint32_t i = 0; slot->user->kind == STMT_CALL && i < slot->user->operand_count; i++)
        if (!generator->kin && &slot->user->operands[i] != slot->operand &&
            rules_of(generator->rules, slot->user->function)->usages[i].sort)
            generator->kin = stmt_object(slot->user->operands[i]);
    generator->nesting = slot->user->kind == STMT_CALL ? 0 : 2;
    generator->goal = slot->user->function;
    generate_value(generator, &value, &usage);
    generator->goal = NULL;
    generator->nesting = 0;
    generator->kin = NULL;
    return slot_set(generator->prog, slot, &value);
}

static struct stmt *generate_argument(struct generator *generator, const struct param *param,
                                      const struct usage *usage)
{
    struct value value = {.type = param->type};
    bool is_as_default =
        param->has_default && !usage->kinds && !usage->is_measured && !chance(generator, 60);
    if (is_as_default && type_is_integer(param->type))
        value_set_int(&value, (uint64_t)param->default_value);
    else if (!is_as_default && !param->is_va_list)
        generate_value(generator, &value, usage);
    if (value.kind == VALUE_READ && !value.place.step_count &&
        type_accepts(param->type, value.place.stmt->type))
        return value.place.stmt;
    return prog_insert_value(generator->prog, &generator->at, &value);
}

struct stmt *generate_call(struct generator *generator, const struct function *function,
                           uint32_t given, struct stmt *operand)
{
    const struct usage *usages = rules_of(generator->rules, function)->usages;
    struct generator outer = *generator;
    generator->nesting = 0;
    generator->goal = outer.goal ? outer.goal : function;
    if (operand && usages[given].sort)
        generator->kin = stmt_object(operand);
    else if (!generator->calls)
        generator->kin = NULL;
    struct stmt *operands[LIMIT_ARGUMENTS];
    bool recalls = generator->pool && chance(generator, RECALL_PERCENT) &&
                   pool_recall_call(generator->pool, function, generator->rng, generator->prog,
                                    &generator->at, operands);
    for (uint32_t i = 0; i < function->param_count; i++) {
        // A handle was often null where it was of no use, but here it may be.
        if (operand && i == given)
            operands[i] = operand;
        else if (!recalls || !operands[i] || (usages[i].sort && usages[i].sort->is_opaque))
            operands[i] = generate_argument(generator, &function->params[i], &usages[i]);
    }
    struct stmt *call = prog_insert_call(generator->prog, &generator->at, function, operands);
    call->fresh = true;
    generator->nesting = outer.nesting;
    generator->kin = outer.kin;
    generator->goal = outer.goal;
    return call;
}

struct stmt *generate_call_on(struct generator *generator, const struct function *function,
                              struct stmt *operand, const struct sort *sort)
{
    const struct usage *usages = rules_of(generator->rules, function)->usages;
    uint32_t given = 0;
    uint32_t total = 0;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        bool fits = usages[i].sort == sort && (sort || type->canon == operand->type->canon);
        if (fits && type_accepts(type, operand->type) && !type_mixes_handles(type, operand->type) &&
            rng_takes(generator->rng, &total, total ? 1 : 4))
            given = i;
    }
    return total ? generate_call(generator, function, given, operand) : NULL;
}
