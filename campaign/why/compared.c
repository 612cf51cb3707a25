#include "campaign/why/compared.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_SENTENCES = 3, // Of each kind.
    MOST_LISTED = 8,
    SMALL = 4096, // A number below this is not shown in hexadecimal.
};

int64_t compared_number(const struct comparison *comparison, unsigned side)
{
    return (int64_t)wire_extend(comparison->words[side][0], 8U * comparison->sizes[side],
                                comparison->sizes[side] >= sizeof(int));
}

// Two addresses, as of a cursor and its end, tell nothing.
static bool is_telling(const struct comparison *comparison)
{
    if (comparison->kind == COMPARED_BYTES)
        return comparison->sizes[0] <= COMPARISON_BYTES && comparison->sizes[1] <= COMPARISON_BYTES;
    if (comparison->kind > COMPARED_BYTES || !comparison->sizes[0] ||
        comparison->sizes[0] > sizeof(uint64_t) || comparison->sizes[1] != comparison->sizes[0])
        return false;
    for (unsigned side = 0; side < 2 && comparison->kind != COMPARED_CONSTANT; side++)
        if (comparison->words[side][0] >> 40 && !(comparison->words[side][0] >> 48))
            return false;
    return true;
}

static bool holds(const struct value *value, const struct comparison *comparison, unsigned side)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (holds(&value->items[i], comparison, side))
            return true;
    if (comparison->kind != COMPARED_BYTES &&
        (value->kind == VALUE_INT || value->kind == VALUE_ZERO))
        return (int64_t)value->bits == compared_number(comparison, side);
    return (value->kind == VALUE_STRING || value->kind == VALUE_BYTES) && value->bytes &&
           memmem(value->bytes, value->count, comparison->bytes[side], comparison->sizes[side]);
}

// How many loads hold one side. `*last` is the last of them.
static uint32_t count_holders(const struct prog *prog, const struct comparison *comparison,
                              unsigned side, uint32_t *last)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        if (prog->stmts[i]->kind == STMT_LOAD && holds(&prog->stmts[i]->value, comparison, side)) {
            *last = i;
            count++;
        }
    }
    return count;
}

static struct comparison swap_sides(const struct comparison *from)
{
    struct comparison to = {.kind = from->kind, .sizes = {from->sizes[1], from->sizes[0]}};
    memcpy(to.bytes[0], from->bytes[1], COMPARISON_BYTES);
    memcpy(to.bytes[1], from->bytes[0], COMPARISON_BYTES);
    return to;
}

struct compared compared_in(struct inquiry *inquiry, const struct attempt *attempt)
{
    struct compared compared = {0};
    if (attempt->has_timed_out || !inquiry_load(inquiry, attempt) ||
        !inquiry_run(inquiry, RUN_COMPARE))
        return compared;
    const struct comparisons *log = runner_comparisons(inquiry->runner);
    uint32_t count = log->count; // Read once, as the library can write to it.
    for (uint32_t i = MIN_OF(count, COMPARISONS); i-- > 0;) {
        struct comparison item = log->items[i];
        if (!is_telling(&item))
            continue;
        uint32_t holder = 0;
        // Most of what the program has no part in is the library's housekeeping.
        if (item.kind != COMPARED_CONSTANT && !count_holders(&inquiry->prog, &item, 1, &holder)) {
            if (item.kind != COMPARED_WITH_CONSTANT &&
                count_holders(&inquiry->prog, &item, 0, &holder))
                item = swap_sides(&item);
            else if (compared.count >= MOST_SENTENCES)
                continue;
        }
        ARENA_PUSH(inquiry->arena, compared.items, compared.count, item);
    }
    return compared;
}

// The only constant of the header that has this value, or NULL.
static const char *name_number(const struct api *api, int64_t number)
{
    const char *name = NULL;
    for (uint32_t i = 0; i < api->constant_count; i++) {
        if (api->constants[i].text || api->constants[i].value != number)
            continue;
        if (name)
            return NULL;
        name = api->constants[i].name;
    }
    return name;
}

static void print_side(const struct api *api, const struct comparison *comparison, unsigned side,
                       struct buffer *out)
{
    uint8_t size = comparison->sizes[side];
    if (comparison->kind == COMPARED_BYTES) {
        buffer_quote(out, comparison->bytes[side], size);
        return;
    }
    int64_t number = compared_number(comparison, side);
    bool is_small = number > -SMALL && number < SMALL, is_text = true;
    if (is_small)
        buffer_format(out, "%" PRId64, number);
    else
        buffer_format(out, "%#" PRIx64, wire_extend((uint64_t)number, 8U * size, false));
    for (unsigned i = 0; i < size; i++)
        is_text &= isprint(comparison->bytes[side][i]) != 0;
    // A single bit is too likely to be some flag by chance.
    const char *name =
        is_small || __builtin_popcountll((uint64_t)number) == 1 ? NULL : name_number(api, number);
    if (name) {
        buffer_format(out, " (%s)", name);
    } else if (is_text) {
        buffer_format(out, " (");
        buffer_quote(out, comparison->bytes[side], size);
        buffer_format(out, ")");
    }
}

static bool have_same_subject(const struct comparison *a, const struct comparison *b)
{
    if (a->kind != b->kind || a->kind == COMPARED_CONSTANT)
        return a->kind == b->kind;
    if (a->kind != COMPARED_BYTES)
        return compared_number(a, 1) == compared_number(b, 1);
    return a->sizes[1] == b->sizes[1] && memcmp(a->bytes[1], b->bytes[1], a->sizes[1]) == 0;
}

// One value, and all that it was compared with from `first` on.
static const char *describe_group(struct inquiry *inquiry, struct compared compared, uint32_t first,
                                  bool *is_told)
{
    const struct api *api = inquiry->campaign->api;
    const struct comparison *head = &compared.items[first];
    struct buffer out = {0};
    if (head->kind == COMPARED_CONSTANT) {
        buffer_format(&out, "The constants that it compared with, from the last back, were ");
    } else {
        buffer_format(&out, "It compared ");
        print_side(api, head, 1, &out);
        uint32_t holder = 0;
        if (count_holders(&inquiry->prog, head, 1, &holder) == 1)
            buffer_format(&out, ", which <%u> holds,", holder);
        buffer_format(&out, " with ");
    }
    uint32_t count = 0;
    for (uint32_t i = first; i < compared.count; i++) {
        if (!have_same_subject(head, &compared.items[i]))
            continue;
        is_told[i] = true;
        if (count++ >= MOST_LISTED)
            continue;
        buffer_format(&out, "%s", count > 1 ? ", " : "");
        print_side(api, &compared.items[i], 0, &out);
    }
    if (count > MOST_LISTED)
        buffer_format(&out, " and %u more", count - MOST_LISTED);
    buffer_format(&out, ".");
    return buffer_finish(&out, inquiry->arena);
}

void compared_describe(struct inquiry *inquiry, struct compared compared, struct words *sentences)
{
    bool *is_told = arena_alloc(inquiry->arena, compared.count + 1);
    uint32_t told[COMPARED_BYTES + 1] = {0};
    for (uint32_t i = 0; i < compared.count; i++)
        if (!is_told[i] && told[compared.items[i].kind]++ < MOST_SENTENCES)
            words_add(inquiry->arena, sentences, describe_group(inquiry, compared, i, is_told));
}
