// A byte that is compared as an int is still one byte in the program. So numbers are cut to the
// fewest bytes that hold both operands, and are then sought in either byte order.
#include "afl-mutator/mutations/clues.h"

#include <string.h>

enum {
    MOST_SEARCHED = 4096, // Bytes of one value.
    MOST_PLACES = 64,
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

uint32_t clue_count(const struct clue *clue, const struct value *value)
{
    uint32_t offset;
    bool is_reversed;
    if (value->domain == DOMAIN_FIXED)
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

static bool holds(const struct value *value, const struct clue *clue)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (holds(&value->items[i], clue))
            return true;
    return clue_count(clue, value) > 0 || clue_is_length(clue, value);
}

static bool is_matched(const struct prog *prog, const struct clue *clue)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_LOAD && holds(&prog->stmts[i]->value, clue))
            return true;
    return false;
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
    return clue;
}

static void add(struct clues *clues, const struct comparison *comparison, const struct prog *prog)
{
    struct clue sides[] = {read_clue(comparison, 0), read_clue(comparison, 1)};
    uint32_t before = clues->matched_count;
    for (size_t i = 0; comparison->kind != COMPARED_CONSTANT && i < COUNT_OF(sides); i++)
        if (sides[i].wanted_size && is_matched(prog, &sides[i]))
            clues->matched[clues->matched_count++] = sides[i];
    if (clues->matched_count > before)
        return;
    for (size_t i = 0; i < (comparison->kind == COMPARED_CONSTANT ? 1U : 2U); i++) {
        if (comparison->kind == COMPARED_NUMBERS && sides[i].wanted_size < sizeof(void *))
            clues->stray[clues->stray_count++] = sides[i];
        else if (comparison->kind != COMPARED_NUMBERS && sides[i].wanted_size)
            clues->loose[clues->loose_count++] = sides[i];
    }
}

void clues_gather(struct clues *clues, const struct comparisons *log, const struct prog *prog,
                  struct rng *rng)
{
    clues->matched_count = clues->loose_count = clues->stray_count = 0;
    for (uint32_t i = 0, count = log ? MIN_OF(log->count, COMPARISONS) : 0; i < count; i++)
        add(clues, &log->items[i], prog);
    clues->next = (uint32_t)rng_next(rng);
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
