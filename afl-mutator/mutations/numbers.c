// Mutations of integers and floats (Hopper, 3.3.2). What a rule has fixed is left alone.
#include "afl-mutator/mutations/mutations.h"
#include "api/family.h"
#include "api/names.h"
#include "prog/generate/invent.h"
#include "prog/value.h"

#include <string.h>
#include <strings.h>

static uint64_t changed_bits(struct generator *generator, const struct value *value,
                             const struct usage *usage)
{
    struct rng *rng = generator->rng;
    struct value fresh = {.type = value->type, .bit_width = value->bit_width, .bits = value->bits};
    if (rng_percent(rng, 35) && family_draw_sibling(generator->prog->api, rng, &fresh.bits))
        return fresh.bits;
    if (rng_percent(rng, 30) && invent_from_family(rng, generator->prog->api, &fresh, usage))
        return rng_percent(rng, 20) ? value->bits ^ fresh.bits : fresh.bits;
    unsigned width = value_width(value);
    uint32_t dice = rng_below(rng, 100);
    if (dice < 30)
        return value->bits +
               (rng_percent(rng, 50) ? 1 + rng_scaled(rng, 4) : ~(uint64_t)rng_scaled(rng, 4));
    if (dice < 48) // Flags and fields mostly sit in the low bits.
        return value->bits ^
               UINT64_C(1) << rng_below(rng, rng_percent(rng, 70) ? MIN_OF(width, 10) : width);
    if (dice < 52)
        return value->bits ^ (rng_next(rng) & 0xff) << (8 * rng_below(rng, (width + 7) / 8));
    if (dice < 60)
        return invent_boundary(rng, width);
    invent_integer(rng, generator->prog->api, &fresh, false);
    return dice < 65 ? value->bits | fresh.bits : fresh.bits;
}

static void change_integer(struct generator *generator, struct value *value,
                           const struct usage *usage)
{
    if (value->type->kind == TYPE_ENUM && value->type->members->count) {
        invent_integer(generator->rng, generator->prog->api, value, false);
        return;
    }
    struct value old = *value;
    value_set_int(value, changed_bits(generator, value, usage));
    // Refinement would restore a domain that a rule still asks for, but keeping it is cheaper.
    if (old.domain == DOMAIN_RANGE && rng_percent(generator->rng, 97)) {
        old.bits = value_fold(value->bits, old.low, old.high);
        *value = old;
    }
}

static uint32_t weigh_integer(const struct value *value, const struct stmt *load)
{
    if (!type_is_integer(value->type))
        return 0;
    if (value->kind == VALUE_INT &&
        (value->domain != DOMAIN_FIXED || value->type->kind == TYPE_ENUM))
        return value == &load->value ? 32 : 12;
    // A length that was only a habit may be something else.
    return value->kind == VALUE_LENGTH || value->kind == VALUE_READ;
}

bool mutate_integer(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_integer, &slot) ||
        (slot.value->kind != VALUE_INT && rng_percent(generator->rng, 80)))
        return false;
    change_integer(generator, slot.value,
                   slot.usage ? slot.usage : pick_taker(generator, slot.user).usage);
    return true;
}

// The last word of the name under which a call is given it, or "".
static const char *role_of(struct generator *generator, const struct stmt *load)
{
    const struct usage *usage = pick_taker(generator, load).usage;
    return usage && usage->name ? name_last_word(usage->name) : "";
}

static uint32_t weigh_lone_integer(const struct value *value, const struct stmt *load)
{
    return value == &load->value && value->kind == VALUE_INT && value->type->kind == TYPE_INT &&
           value->domain != DOMAIN_FIXED;
}

// Equal integers with like names may have to stay equal, as the widths of a picture and a codec do.
bool mutate_twins(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct slot slot;
    if (!pick_value(generator, prog, weigh_lone_integer, &slot))
        return false;
    const char *role = role_of(generator, slot.user);
    uint64_t old = slot.value->bits,
             bits = 1 + rng_below(generator->rng, rng_percent(generator->rng, 60) ? 40 : 160);
    bool has_twin = false;
    for (uint32_t i = 0; *role && i < prog->count; i++) {
        struct stmt *twin = prog->stmts[i];
        if (twin == slot.user || twin->kind != STMT_LOAD ||
            !weigh_lone_integer(&twin->value, twin) || twin->value.bits != old ||
            strcasecmp(role, role_of(generator, twin)) != 0)
            continue;
        value_set_int(&twin->value, bits);
        has_twin = true;
    }
    if (has_twin)
        value_set_int(slot.value, bits);
    return has_twin;
}

static void change_float(struct generator *generator, struct value *value)
{
    if (value->count < value->type->size || rng_percent(generator->rng, 85))
        invent_float(generator->rng, &generator->prog->arena, value, false);
    else
        value->bytes[rng_below(generator->rng, MIN_OF(value->count, 8))] ^=
            (uint8_t)(1U << rng_below(generator->rng, 8));
}

static uint32_t weigh_float(const struct value *value, const struct stmt *load)
{
    (void)load;
    return value->kind == VALUE_BYTES && value->type->kind != TYPE_ARRAY &&
           value->domain != DOMAIN_FIXED;
}

bool mutate_float(struct mutator *mutator)
{
    struct slot slot;
    if (!pick_value(&mutator->generator, mutator->generator.prog, weigh_float, &slot))
        return false;
    change_float(&mutator->generator, slot.value);
    return true;
}

static uint32_t weigh_numbers(const struct value *value, const struct stmt *load)
{
    (void)load;
    return value->kind == VALUE_BYTES && value->type->kind == TYPE_ARRAY &&
           value->domain != DOMAIN_FIXED && value->type->target->size > 1 &&
           value->count >= value->type->target->size;
}

// One number in an array of them.
bool mutate_element(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_numbers, &slot))
        return false;
    struct value element = {.type = slot.type->target};
    size_t size = element.type->size;
    uint8_t *bytes =
        slot.value->bytes + size * rng_below(generator->rng, slot.value->count / (uint32_t)size);
    if (element.type->kind == TYPE_INT) {
        memcpy(&element.bits, bytes, size);
        value_set_int(&element, element.bits);
        change_integer(generator, &element, NULL);
        memcpy(bytes, &element.bits, size);
    } else {
        value_set_bytes(&element, &generator->prog->arena, bytes, size);
        change_float(generator, &element);
        memcpy(bytes, element.bytes, element.count);
    }
    return true;
}
