#include "afl-mutator/dye.h"

#include "afl-mutator/intake.h"
#include "afl-mutator/mutations/mutations.h"
#include "prog/binary.h"

#include <ctype.h>
#include <string.h>

#define DYE_SECONDS 0.002

enum {
    SHORTEST = 6,
    LONGEST_DYED = 1024,
    FEWEST_PARTS = 8,
};

static uint32_t weigh(const struct value *value, const struct stmt *load)
{
    return value == &load->value && pick_is_text(load) && !load->is_phrased &&
                   value->count >= SHORTEST
               ? MIN_OF(value->count, 256)
               : 0;
}

// Text keeps its marks, and its other characters keep their class.
static uint8_t other_byte(struct rng *rng, uint8_t byte, bool is_text)
{
    if (!is_text)
        return (uint8_t)(byte + 1 + rng_below(rng, 255));
    if (isdigit(byte))
        return (uint8_t)('0' + rng_below(rng, 10));
    return isalpha(byte) ? (uint8_t)((isupper(byte) ? 'A' : 'a') + rng_below(rng, 26)) : byte;
}

static void add_parent(struct engine *engine, const struct entry *entry)
{
    binary_encode(&engine->parent, &engine->encoded, NULL);
    lot_add(&engine->lot, &engine->encoded, entry->context);
}

static bool is_same_path(const struct sight *one, const struct sight *other)
{
    return one->outcome == other->outcome && one->tracked.path == other->tracked.path;
}

struct dye dye_parent(struct engine *engine, const struct entry *entry)
{
    struct prog *parent = &engine->parent;
    struct slot slot;
    bool is_found = pick_value(&engine->mutator.generator, parent, weigh, &slot);
    parent->touched = NULL;
    if (!is_found)
        return (struct dye){0};
    uint8_t *bytes = slot.value->bytes;
    uint32_t size = MIN_OF(slot.value->count, LONGEST_DYED);
    struct dye dye = {slot.user, arena_copy(&parent->arena, bytes, slot.value->count)};
    uint8_t dyed[LONGEST_DYED];
    for (uint32_t i = 0; i < size; i++)
        dyed[i] = other_byte(&engine->rng, bytes[i], slot.value->kind == VALUE_STRING);
    double fitting = FEWEST_PARTS + DYE_SECONDS / entry->seconds;
    uint32_t parts = MIN_OF((uint32_t)MIN_OF(fitting, BATCH_PROGRAMS - 1), size);
    engine->lot.count = 0;
    for (uint32_t i = 0; i < parts; i++) {
        uint32_t start = i * size / parts;
        memcpy(bytes + start, dyed + start, (i + 1) * size / parts - start);
        add_parent(engine, entry);
        memcpy(bytes, dye.undyed, size);
    }
    add_parent(engine, entry);
    struct sight sights[BATCH_PROGRAMS];
    intake_probes(engine, entry, "dye", clock_now() + DYE_SECONDS + 2 * parts * entry->seconds,
                  sights);
    for (uint32_t i = 0; i < parts; i++) {
        uint32_t start = i * size / parts;
        if (sights[i].outcome != OUTCOME_REFUSED && is_same_path(&sights[i], &sights[parts]))
            memcpy(bytes + start, dyed + start, (i + 1) * size / parts - start);
    }
    return dye;
}

void dye_wash(const struct dye *dye, struct prog *child)
{
    if (!dye->load || dye->load->index >= child->count)
        return;
    const struct value *dyed = &dye->load->value;
    struct value *value = &child->stmts[dye->load->index]->value;
    for (uint32_t i = 0;
         value->kind == dyed->kind && value->count == dyed->count && i < dyed->count; i++)
        if (value->bytes[i] == dyed->bytes[i])
            value->bytes[i] = dye->undyed[i];
}
