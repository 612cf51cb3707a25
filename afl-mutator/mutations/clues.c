// A byte that is compared as an int is still one byte in the program. So numbers are cut to the
// fewest bytes that hold both operands, and are then sought in either byte order.
#include "afl-mutator/mutations/clues.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SEARCHED = 4096, // Bytes of one value.
    MOST_PLACES = 64,
    MOST_TRIES = 12, // For one clue in a turn.
    LAST_CLUES = 6,  // These are the likeliest to have turned the call down.
    SITE_PATIENCE = 48,
    STRAY_WEAR = 10, // Percent.
};

uint64_t clue_number(const uint8_t *bytes, uint8_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, MIN_OF(size, sizeof bits));
    return bits;
}

static bool fits(uint64_t bits, uint8_t size, uint8_t fewer)
{
    return wire_extend(bits, 8 * fewer, false) == bits ||
           wire_extend(bits, 8 * fewer, true) == wire_extend(bits, 8 * size, true);
}

static uint8_t fewest_bytes(const struct clue *clue, uint8_t size)
{
    uint64_t seen = clue_number(clue->seen, size), wanted = clue_number(clue->wanted, size);
    uint8_t fewer = 1;
    while (fewer < size && !(fits(seen, size, fewer) && fits(wanted, size, fewer)))
        fewer *= 2;
    return fewer;
}

static bool is_at(const struct clue *clue, const uint8_t *bytes, bool is_reversed)
{
    for (uint32_t i = 0; i < clue->seen_size; i++)
        if (bytes[i] != clue->seen[is_reversed ? clue->seen_size - 1U - i : i])
            return false;
    return true;
}

// Counts places, and stops at number `which`. An empty string is seen where a string ends.
static uint32_t search(const struct clue *clue, const struct value *value, uint32_t which,
                       uint32_t *offset, bool *is_reversed)
{
    uint32_t count = 0, size = MIN_OF(value->count, MOST_SEARCHED);
    bool has_order = clue->is_number && clue->seen_size > 1;
    for (*offset = clue->seen_size ? 0 : value->count; *offset + clue->seen_size <= size;
         ++*offset) {
        *is_reversed = !is_at(clue, value->bytes + *offset, false);
        if ((!*is_reversed || (has_order && is_at(clue, value->bytes + *offset, true))) &&
            count++ == which)
            break;
    }
    return count;
}

uint32_t clue_count_blanks(const struct clue *clue, const struct type *type)
{
    uint32_t count = type->kind == TYPE_INT && type->size >= clue->wanted_size;
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->members->count; i++)
        count += clue_count_blanks(clue, type->members->items[i].type);
    return count;
}

static bool is_enumerator(const struct clue *clue, const struct type *type)
{
    for (uint32_t i = 0; clue->is_number && type->kind == TYPE_ENUM && i < type->members->count;
         i++)
        if ((uint64_t)type->members->items[i].value == clue_number(clue->wanted, clue->wanted_size))
            return true;
    return false;
}

uint32_t clue_count(const struct clue *clue, const struct value *value)
{
    uint32_t offset;
    bool is_reversed;
    if (value->domain == DOMAIN_FIXED && !is_enumerator(clue, value->type))
        return 0;
    if (value->kind == VALUE_STRING || (value->kind == VALUE_BYTES && clue->seen_size))
        return value->bytes ? search(clue, value, MOST_PLACES, &offset, &is_reversed) : 0;
    if (!clue->is_number)
        return 0;
    uint64_t seen = clue_number(clue->seen, clue->seen_size);
    if (value->kind == VALUE_ZERO)
        return seen == 0 ? clue_count_blanks(clue, value->type) : 0;
    return value->kind == VALUE_INT &&
           (value->bits == seen || value->bits == wire_extend(seen, 8 * clue->seen_size, true));
}

bool clue_is_length(const struct clue *clue, const struct value *value)
{
    uint64_t wanted = clue_number(clue->wanted, clue->wanted_size);
    return clue->is_number &&
           (value->kind == VALUE_STRING || value->kind == VALUE_BYTES ||
            value->kind == VALUE_ZERO) &&
           value->type->kind == TYPE_ARRAY && value->domain != DOMAIN_FIXED &&
           type_is_byte(value->type->target) &&
           clue_number(clue->seen, clue->seen_size) == value->count && wanted > value->count + 1 &&
           wanted <= MOST_SEARCHED;
}

uint32_t clue_place(const struct clue *clue, const struct value *value, uint32_t which,
                    bool *is_reversed)
{
    uint32_t offset;
    search(clue, value, which, &offset, is_reversed);
    return offset;
}

static uint32_t places_in(const struct value *value, const struct clue *clue)
{
    uint32_t places = clue_count(clue, value) + clue_is_length(clue, value);
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        places += places_in(&value->items[i], clue);
    return places;
}

static uint32_t count_places(const struct prog *prog, const struct clue *clue)
{
    uint32_t places = 0;
    for (uint32_t i = 0; i < prog->count && places < MOST_TRIES; i++)
        if (prog->stmts[i]->kind == STMT_LOAD)
            places += places_in(&prog->stmts[i]->value, clue);
    return MIN_OF(places, MOST_TRIES);
}

static struct clue read_clue(const struct comparison *comparison, unsigned wanted)
{
    struct clue clue = {.is_number = comparison->kind != COMPARED_BYTES,
                        .seen_size = MIN_OF(comparison->sizes[!wanted], COMPARISON_BYTES),
                        .wanted_size = MIN_OF(comparison->sizes[wanted], COMPARISON_BYTES)};
    memcpy(clue.seen, comparison->bytes[!wanted], sizeof clue.seen);
    memcpy(clue.wanted, comparison->bytes[wanted], sizeof clue.wanted);
    if (clue.is_number)
        clue.seen_size = clue.wanted_size = fewest_bytes(&clue, MIN_OF(clue.seen_size, 8));
    clue.site = comparison->site % CLUE_KINDS;
    clue.pair = hash_bytes(comparison->bytes[wanted],
                           MIN_OF(comparison->sizes[wanted], COMPARISON_BYTES), comparison->site) %
                CLUE_KINDS;
    return clue;
}

static uint32_t wear_of(const struct clues *clues, const struct clue *clue)
{
    return clues->pair_uses[clue->pair] + clues->site_uses[clue->site] / SITE_PATIENCE;
}

static void wear(struct clues *clues, const struct clue *clue)
{
    clues->pair_uses[clue->pair] += clues->pair_uses[clue->pair] < UINT8_MAX;
    clues->site_uses[clue->site] += clues->site_uses[clue->site] < UINT16_MAX;
}

// A comparison that many programs have tried has mostly been solved, or cannot be. So it is taken
// less often, and later. `age` counts back from the program's last.
static bool is_due(const struct clues *clues, struct clue *clue, uint32_t age, struct rng *rng)
{
    uint32_t worn = wear_of(clues, clue);
    worn = age < LAST_CLUES ? (uint32_t)ilogb(1 + worn) : worn;
    clue->rank = worn * COMPARISONS + age;
    return clue->wanted_size && (age < LAST_CLUES || !rng_below(rng, 1 + worn / 4));
}

static void add(struct clues *clues, const struct comparison *comparison, const struct prog *prog,
                uint32_t age, struct rng *rng)
{
    bool has_constant =
        comparison->kind == COMPARED_CONSTANT || comparison->kind == COMPARED_WITH_CONSTANT;
    struct clue sides[2];
    uint32_t count = 0, before = clues->matched_count;
    for (unsigned side = 0; side < (has_constant ? 1U : 2U); side++) {
        sides[count] = read_clue(comparison, side);
        count += is_due(clues, &sides[count], age, rng);
    }
    for (uint32_t i = 0; comparison->kind != COMPARED_CONSTANT && i < count; i++) {
        sides[i].places = (uint8_t)count_places(prog, &sides[i]);
        clues->places += sides[i].places ? sides[i].places + 1 : 0;
        if (sides[i].places)
            clues->matched[clues->matched_count++] = sides[i];
    }
    for (uint32_t i = 0; clues->matched_count == before && i < count; i++) {
        bool is_loose = comparison->kind == COMPARED_BYTES ||
                        comparison->kind == COMPARED_CONSTANT ||
                        (has_constant && sides[i].wanted_size >= sizeof(uint16_t));
        if (is_loose)
            clues->loose[clues->loose_count++] = sides[i];
        else if (sides[i].wanted_size < sizeof(void *))
            clues->stray[clues->stray_count++] = sides[i];
        // Otherwise it would be sought in every program, at some cost.
        if (is_loose ? age >= LAST_CLUES : rng_percent(rng, STRAY_WEAR))
            wear(clues, &sides[i]);
    }
}

static int compare_ranks(const void *a, const void *b)
{
    uint32_t left = ((const struct clue *)a)->rank, right = ((const struct clue *)b)->rank;
    return (left > right) - (left < right);
}

void clues_gather(struct clues *clues, const struct comparisons *log, const struct prog *prog,
                  struct rng *rng)
{
    clues->matched_count = clues->loose_count = clues->stray_count = clues->places = 0;
    clues->next = clues->tries = 0;
    uint32_t count = log ? log->count : 0;
    for (uint32_t i = MIN_OF(count, COMPARISONS), age = 0; i-- > 0; age++) {
        struct comparison comparison = log->items[i];
        add(clues, &comparison, prog, age, rng);
    }
    qsort(clues->matched, clues->matched_count, sizeof *clues->matched, compare_ranks);
}

const struct clue *clues_next_matched(struct clues *clues)
{
    if (clues->tries++ > clues->matched[clues->next].places) {
        clues->next = (clues->next + 1) % clues->matched_count;
        clues->tries = 1;
    }
    if (clues->tries == 1)
        wear(clues, &clues->matched[clues->next]);
    return &clues->matched[clues->next];
}

const struct clue *clues_pick_unheld(const struct clues *clues, struct rng *rng)
{
    uint32_t count = clues->loose_count + clues->stray_count;
    if (!count)
        return NULL;
    uint32_t which = rng_below(rng, count);
    return which < clues->loose_count ? &clues->loose[which]
                                      : &clues->stray[which - clues->loose_count];
}
