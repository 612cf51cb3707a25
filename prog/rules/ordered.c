#include "prog/rules/ordered.h"

#include <string.h>

void *ordered_grow(struct arena *arena, void *items, uint32_t count, uint32_t *room, size_t size)
{
    if (count < *room)
        return items;
    *room = MAX_OF(2 * count, 2);
    void *larger = arena_alloc(arena, *room * size);
    return count ? memcpy(larger, items, count * size) : larger;
}

static uint32_t id_at(const char *items, uint32_t index, size_t size)
{
    return (*(const struct function *const *)(items + index * size))->id;
}

// How many entries have a lower id.
static uint32_t rank_of(const char *items, uint32_t count, size_t size, uint32_t id)
{
    // When the index is made anew, every entry goes at the end.
    uint32_t low = count && id_at(items, count - 1, size) < id ? count : 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (id_at(items, middle, size) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t ordered_open(void *items, uint32_t count, size_t size, const struct function *function)
{
    uint32_t place = rank_of(items, count, size, function->id + 1);
    char *gap = (char *)items + place * size;
    memmove(gap + size, gap, (count - place) * size);
    return place;
}

uint32_t ordered_remove(void *items, uint32_t count, size_t size, const struct function *function)
{
    uint32_t first = rank_of(items, count, size, function->id);
    uint32_t end = rank_of(items, count, size, function->id + 1);
    if (first < end)
        memmove((char *)items + first * size, (char *)items + end * size, (count - end) * size);
    return count - (end - first);
}
