// Rules about integers. To check one, the present value is enough. To mend one is to give the value
// a domain or a derivation under which no edit of the payload can break it.
#include "prog/text/number.h"
#include "prog/refine/refiner.h"
#include "prog/value.h"

#include <string.h>

enum {
    MOST_LISTED = 16,     // The largest factor for an array whose elements are each spelt out.
    MOST_DERIVATIONS = 5, // Of one length from another. Each may triple the work of following them.
};

// The least and most that a value can be.
struct span {
    __int128 low, high;
};

static __int128 widen(const struct value *value, uint64_t bits)
{
    return value->type->is_signed ? (__int128)(int64_t)bits : (__int128)bits;
}

static struct span span_of_type(const struct value *value)
{
    return (struct span){widen(value, value_min(value)), widen(value, value_max(value))};
}

static bool span_of(const struct refiner *refiner, const struct slot *slot, struct span *span);

static bool is_derived_deeper(const struct stmt *array, unsigned depth)
{
    for (uint32_t i = 0; stmt_is_array(array) && i < array->operand_count; i++) {
        struct slot factor = slot_of_object(array->operands[i]);
        const struct value *value = slot_value(&factor);
        if (value && value->place.stmt &&
            (!depth || is_derived_deeper(value->place.stmt, depth - 1)))
            return true;
    }
    return false;
}

// The fewest elements in an array whose length is derived from integers.
static __int128 least_derived(const struct refiner *refiner, const struct stmt *array)
{
    if (is_derived_deeper(array, MOST_DERIVATIONS))
        return 0;
    __int128 least = array->count;
    for (uint32_t i = 0; i < array->operand_count; i++) {
        struct slot factor = slot_of_object(array->operands[i]);
        struct span span = {0};
        if (!span_of(refiner, &factor, &span) || span.low < 0)
            return 0;
        least = MIN_OF(least * span.low, LIMIT_OBJECT_SIZE);
    }
    return least;
}

// The elements in an object, without a string's terminator; when mending, under any payload.
static struct span span_of_length(const struct refiner *refiner, const struct stmt *object)
{
    if (stmt_is_array(object) && object->operand_count)
        return (struct span){least_derived(refiner, object), LIMIT_OBJECT_SIZE};
    const struct value *string = &object->value;
    if (string->kind != VALUE_STRING)
        return (struct span){stmt_count(object), stmt_count(object)};
    if (refiner->generator && string->domain != DOMAIN_FIXED)
        return (struct span){0, string->capacity};
    return (struct span){string->count, string->count};
}

// False when the program does not say.
static bool span_of(const struct refiner *refiner, const struct slot *slot, struct span *span)
{
    const struct value *value = slot_value(slot);
    if (!value)
        return false;
    *span = (struct span){widen(value, value->bits), widen(value, value->bits)};
    if (value_traits[value->kind].measures) {
        const struct stmt *object = value->place.stmt;
        *span = span_of_length(refiner, object);
        __int128 unit = value->kind == VALUE_SIZE ? (__int128)stmt_unit_size(object) : 1;
        bool terminator = value->kind == VALUE_SIZE && object->value.kind == VALUE_STRING;
        *span = (struct span){span->low * unit + terminator, span->high * unit + terminator};
    } else if (value->domain == DOMAIN_INDEX) {
        *span = (struct span){0, span_of_length(refiner, value->place.stmt).high - 1};
    } else if (refiner->generator && value->domain == DOMAIN_RANGE) {
        *span = (struct span){widen(value, value->low), widen(value, value->high)};
    } else if (refiner->generator && value->kind == VALUE_INT && value->domain != DOMAIN_FIXED) {
        *span = span_of_type(value);
    }
    return true;
}

// Keeps what it can of the slot's number.
static struct value same_number(const struct slot *slot)
{
    const struct value *old = slot_value(slot);
    struct value value = slot_blank(slot);
    value_set_int(&value, old && old->kind == VALUE_INT ? old->bits : 1);
    return value;
}

static bool confine(struct refiner *refiner, struct slot *slot, struct span wanted, const char *why)
{
    struct span span = {0};
    if (span_of(refiner, slot, &span) ? span.low >= wanted.low && span.high <= wanted.high
                                      : !refiner->generator)
        return true;
    struct value value = same_number(slot);
    struct span room = span_of_type(&value);
    // Another rule may have set the present range, so what both allow is kept.
    const struct value *old = slot_value(slot);
    if (old && old->domain == DOMAIN_RANGE && span.low <= wanted.high && span.high >= wanted.low)
        room = (struct span){MAX_OF(span.low, room.low), MIN_OF(span.high, room.high)};
    wanted = (struct span){MAX_OF(wanted.low, room.low), MIN_OF(wanted.high, room.high)};
    if (!refiner_mends(refiner, why) || wanted.low > wanted.high)
        return false;
    value.bits = value_fold(value.bits, (uint64_t)wanted.low, (uint64_t)wanted.high);
    value.domain = DOMAIN_FIXED;
    if (wanted.low < wanted.high && value.type->kind != TYPE_ENUM) {
        value.domain = DOMAIN_RANGE;
        value.low = (uint64_t)wanted.low;
        value.high = (uint64_t)wanted.high;
    }
    return slot_set(refiner->prog, slot, &value);
}

static bool fix_at(struct refiner *refiner, struct slot *slot, uint64_t bits, const char *why)
{
    struct value value = slot_blank(slot);
    value_set_int(&value, bits);
    __int128 number = widen(&value, value.bits);
    return confine(refiner, slot, (struct span){number, number}, why);
}

static bool refine_float(struct refiner *refiner, const struct rule *rule, struct slot *slot)
{
    struct number_format format = number_format_of(slot->type);
    const struct value *old = slot_value(slot);
    uint8_t bytes[sizeof(long double)];
    if (!format.size)
        return true;
    number_store_float(format, rule->operands[0].number, bytes);
    if (old && old->count == format.size && memcmp(old->bytes, bytes, format.size) == 0 &&
        (old->domain == DOMAIN_FIXED || !refiner->generator))
        return true;
    struct value value = slot_blank(slot);
    value_set_bytes(&value, &refiner->prog->arena, bytes, format.size);
    value.domain = DOMAIN_FIXED;
    return refiner_mends(refiner, "a number is not the one required") &&
           slot_set(refiner->prog, slot, &value);
}

bool refine_non_zero(struct refiner *refiner, struct slot *slot)
{
    struct span span = {0};
    const struct value *old = slot_value(slot);
    if (span_of(refiner, slot, &span)
            ? span.low > 0 || span.high < 0 || old->domain == DOMAIN_NON_ZERO
            : !refiner->generator)
        return true;
    if (!refiner_mends(refiner, "a number is 0"))
        return false;
    if (old && old->kind == VALUE_LENGTH) { // It is the array that must change.
        struct stmt *array = old->place.stmt;
        if (!stmt_is_array(array) || array->operand_count)
            return false;
        array->count = MAX_OF(stmt_count(array), 1);
        if (array->value.kind == VALUE_STRING)
            value_set_bytes(&array->value, &refiner->prog->arena, array->value.bytes,
                            array->value.count);
        return true;
    }
    if (old && old->domain == DOMAIN_RANGE && span.high > 0)
        return confine(refiner, slot, (struct span){1, span.high}, refiner->breach.why);
    struct value value = same_number(slot);
    value_set_int(&value, value.bits ? value.bits : 1);
    value.domain = DOMAIN_NON_ZERO;
    return slot_set(refiner->prog, slot, &value);
}

// Gives a pointer whose length is unknown an array of its own.
static bool make_measurable(struct refiner *refiner, struct slot *pointer)
{
    struct usage usage = slot_usage(pointer);
    usage.is_measured = true;
    struct slot slot = *pointer;
    slot.usage = &usage;
    return refiner_replace(refiner, &slot, RULE_NON_NULL, "a buffer's length is unknown");
}

// Whether the rules have a pointer come from a call or a file, which no array may stand in for.
static bool must_be_foreign(const struct slot *pointer)
{
    const struct usage *usage = pointer->usage;
    return usage && (usage->kinds & rule_kinds_with(TRAIT_FOREIGN) ||
                     (usage->sort && usage->sort->is_opaque));
}

// For a pointer that is null, or an array inside a struct: how many elements it has.
static bool fixed_length(const struct slot *sequence, uint32_t *count)
{
    *count = sequence->type->kind == TYPE_ARRAY ? slot_elements(sequence) : 0;
    return sequence->type->kind == TYPE_ARRAY || slot_is_null(sequence);
}

bool refine_length(struct refiner *refiner, struct slot *slot)
{
    struct slot *sequence = &refiner->operands[0];
    static const char why[] = "a length is not its buffer's";
    bool in_bytes = refiner->rule->kind == RULE_SIZE;
    uint32_t count = 0;
    if (fixed_length(sequence, &count)) {
        uint64_t length = (uint64_t)count * (in_bytes ? sequence->type->target->size : 1);
        if (!refiner->generator)
            return confine(refiner, slot, (struct span){0, length}, why);
        return fix_at(refiner, slot, length, why);
    }
    struct stmt *object = slot_pointee(sequence);
    if (!object && must_be_foreign(sequence)) // Only 0 is sure to be no lie.
        return !refiner->generator || !slot_value(slot) || fix_at(refiner, slot, 0, why);
    if (!object) // A call's buffer and a call's count may well agree.
        return (!slot_value(slot) && (!refiner->generator || (slot->object && sequence->object))) ||
               make_measurable(refiner, sequence);
    const struct value *old = slot_value(slot);
    enum value_kind kind = in_bytes ? VALUE_SIZE : VALUE_LENGTH;
    if (old && old->kind == kind && old->place.stmt == object)
        return true;
    if (!refiner->generator) {
        __int128 most = span_of_length(refiner, object).high + (object->value.kind == VALUE_STRING);
        return confine(refiner, slot,
                       (struct span){0, most * (in_bytes ? stmt_unit_size(object) : 1)}, why);
    }
    return refiner_mends(refiner, why) && slot_refer(refiner->prog, slot, kind, object);
}

static bool refine_index(struct refiner *refiner, int64_t low, struct slot *slot,
                         struct slot *sequence)
{
    static const char why[] = "an index is past its array";
    uint32_t count = 0;
    if (fixed_length(sequence, &count))
        return confine(refiner, slot, (struct span){low, MAX_OF(low, (int64_t)count - 1)}, why);
    struct stmt *object = slot_pointee(sequence);
    if (!object && refiner->generator && must_be_foreign(sequence))
        return fix_at(refiner, slot, (uint64_t)low, why);
    if (!object)
        return !refiner->generator || make_measurable(refiner, sequence);
    const struct value *old = slot_value(slot);
    if (low == 0 && old && old->domain == DOMAIN_INDEX && old->place.stmt == object)
        return true;
    if (low != 0 || !refiner->generator)
        return confine(refiner, slot, (struct span){low, span_of_length(refiner, object).low - 1},
                       why);
    struct value value = same_number(slot);
    value.domain = DOMAIN_INDEX;
    value.place.stmt = object;
    return refiner_mends(refiner, why) && slot_set(refiner->prog, slot, &value);
}

// Takes a number out of the payload, so that something else can rely on it.
static bool freeze(struct refiner *refiner, struct slot *slot, struct span *span)
{
    if (!span_of(refiner, slot, span))
        return false;
    const struct value *value = slot_value(slot);
    return value->kind != VALUE_INT || span->low == span->high ||
           (fix_at(refiner, slot, value->bits, "a bound may change") &&
            span_of(refiner, slot, span));
}

bool refine_range(struct refiner *refiner, struct slot *slot)
{
    struct slot *bound = &refiner->operands[1];
    const struct rule_operand *end = &refiner->rule->operands[1];
    int64_t low = refiner->rule->operands[0].number;
    if (end->kind == OPERAND_LENGTH)
        return refine_index(refiner, low, slot, bound);
    struct span limit = {end->number, end->number};
    if (end->kind == OPERAND_VALUE && !freeze(refiner, bound, &limit))
        return !refiner->generator ||
               refiner_replace(refiner, bound, RULE_ANY, "a bound is unknown");
    // A size is as large as its array, which no domain can change.
    const struct value *old = slot_value(slot);
    struct span span = {0};
    if (old && old->kind == VALUE_SIZE && usage_has(slot->usage, RULE_SIZE) &&
        span_of(refiner, slot, &span)) {
        refiner->breach.why = "a size is out of range";
        return span.high < limit.low && span.low >= low;
    }
    return confine(refiner, slot, (struct span){low, limit.low - 1}, "a number is out of range");
}

bool refine_constant(struct refiner *refiner, struct slot *slot)
{
    const struct rule *rule = refiner->rule;
    if (slot->type->kind == TYPE_POINTER)
        return refine_fixed_string(refiner, rule->text, slot);
    if (slot->type->kind == TYPE_FLOAT)
        return refine_float(refiner, rule, slot);
    return fix_at(refiner, slot, (uint64_t)rule->operands[0].number,
                  "a number is not the one required");
}

// What an array must have room for: a constant times some integers.
struct product {
    __int128 constant;
    struct slot factors[LIMIT_FACTORS];
    uint32_t count;
};

// A factor that is another array's length becomes an integer of its own.
static bool gather_product(struct refiner *refiner, struct product *product)
{
    const struct rule *rule = refiner->rule;
    *product = (struct product){.constant = 1};
    for (uint32_t i = 0; i < rule->operand_count; i++) {
        const struct rule_operand *operand = &rule->operands[i];
        if (operand->kind == OPERAND_VALUE) {
            product->factors[product->count++] = refiner->operands[i];
        } else if (operand->kind == OPERAND_NUMBER) {
            product->constant *= operand->number;
        } else {
            const struct stmt *object = slot_pointee(&refiner->operands[i]);
            product->constant *= object ? span_of_length(refiner, object).high
                                        : slot_elements(&refiner->operands[i]);
        }
        if (product->constant > LIMIT_OBJECT_SIZE)
            return false;
    }
    return true;
}

// Whether the array's length is derived from the very statements that the factors are.
static bool is_derived(const struct stmt *array, const struct product *product)
{
    if (!stmt_is_array(array) || !product->count || array->operand_count != product->count)
        return false;
    for (uint32_t i = 0; i < product->count; i++)
        if (array->operands[i] != slot_source(&product->factors[i]))
            return false;
    return array->count >= product->constant;
}

static bool has_room(const struct refiner *refiner, const struct stmt *object,
                     const struct product *product)
{
    __int128 needed = product->constant;
    for (uint32_t i = 0; i < product->count; i++) {
        const struct value *factor = slot_value(&product->factors[i]);
        struct span span;
        if (!span_of(refiner, &product->factors[i], &span) || span.low < 0)
            return false;
        if (product->count == 1 && needed == 1 && factor->kind == VALUE_LENGTH &&
            factor->place.stmt == object)
            return true;
        needed = MIN_OF(needed * span.high, (__int128)LIMIT_OBJECT_SIZE + 1);
    }
    return needed <= span_of_length(refiner, object).low + (object->value.kind == VALUE_STRING);
}

// The part of a span from 0 to `most`, or its least value if a rule has put it all above that.
static struct span narrowed(struct span span, __int128 most)
{
    __int128 low = MAX_OF(span.low, 0);
    return (struct span){low, MAX_OF(low, MIN_OF(span.high, most))};
}

// Keeps factors small enough that their array stays cheap.
static bool bound_factors(struct refiner *refiner, struct product *product, bool listed)
{
    static const int most[LIMIT_FACTORS + 1] = {0, 8192, 128, 32};
    for (uint32_t i = 0; i < product->count; i++) {
        struct slot *factor = &product->factors[i];
        const struct value *value = slot_value(factor);
        struct span span = {0, listed ? MOST_LISTED : most[product->count]};
        struct span now = {0};
        if (!listed && (!value || value->kind != VALUE_INT))
            continue;
        if (span_of(refiner, factor, &now) && now.high >= 0)
            span = narrowed(now, span.high);
        span.low += span.low == 0 && span.high > 0 && usage_has(factor->usage, RULE_NON_ZERO);
        bool is_length = value && value->kind == VALUE_LENGTH;
        if ((!is_length && !confine(refiner, factor, span, "a factor is out of range")) ||
            (listed && !freeze(refiner, factor, &now)))
            return false;
        product->constant *= listed ? now.high : 1;
    }
    product->count = listed ? 0 : product->count;
    return product->constant <= LIMIT_OBJECT_SIZE;
}

// For an array whose length is derived, and which must also have `least` elements: keeps its
// integers on the side of that which they are on. Above it, the array stays. Below, one of `least`
// elements will do for both rules.
static bool settle_factors(struct refiner *refiner, const struct stmt *array, __int128 least)
{
    struct refiner checker = {.prog = refiner->prog, .rules = refiner->rules};
    bool is_enough = least_derived(&checker, array) >= least;
    __int128 enough = (least + array->count - 1) / MAX_OF(array->count, 1);
    for (uint32_t i = 0; i < array->operand_count; i++) {
        struct slot factor = slot_of_object(array->operands[i]);
        struct span span = {0};
        if (!span_of(refiner, &factor, &span) || slot_value(&factor)->kind != VALUE_INT)
            continue;
        __int128 now = widen(slot_value(&factor), slot_value(&factor)->bits);
        span = is_enough ? (struct span){MAX_OF(span.low, MIN_OF(now, enough)), span.high}
                         : narrowed(span, now);
        if (!confine(refiner, &factor, span, "an array is too short"))
            return false;
    }
    return true;
}

bool refine_room(struct refiner *refiner, struct slot *slot)
{
    struct product product;
    const struct stmt *object = slot_pointee(slot);
    if (slot_is_null(slot) ||
        (!object && (slot->object || !refiner->generator || must_be_foreign(slot))))
        return true;
    refiner->breach.why = "an array is too short";
    if (!gather_product(refiner, &product))
        return false;
    if (!refiner->generator)
        return is_derived(object, &product) || has_room(refiner, object, &product);
    // Elements that must each be given a value have to be counted in advance.
    const struct type *element = slot->type->target;
    bool listed = element->kind == TYPE_POINTER || rules_forbid_zero(refiner->rules, element);
    if (!bound_factors(refiner, &product, listed))
        return false;
    if (object && stmt_is_array(object) && object->operand_count && !product.count &&
        !has_room(refiner, object, &product) && !settle_factors(refiner, object, product.constant))
        return false;
    if (object && (is_derived(object, &product) || has_room(refiner, object, &product)))
        return true;
    refiner->changed = true;
    struct stmt *array = refine_new_array(refiner, slot, (uint32_t)product.constant);
    if (!array || !product.count)
        return array;
    array->count = (uint32_t)product.constant;
    array->operands = arena_alloc(&refiner->prog->arena, product.count * sizeof(struct stmt *));
    for (uint32_t i = 0; i < product.count; i++) {
        struct stmt *factor = slot_as_stmt(refiner->prog, &product.factors[i], array);
        if (!factor) {
            array->count = MAX_OF(array->count, value_length(&array->value));
            return false;
        }
        array->operands[array->operand_count++] = factor;
    }
    return true;
}
