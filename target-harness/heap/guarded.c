#include "target-harness/heap/guarded.h"

#include "base/memory.h"
#include "target-harness/interpreter/grant.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GUARD = 64 << 10,
    GAP_BYTE = 0xa5,
    GAP_CHECKED = 256,

    // Work is counted in units: one for a block, and more for the pages that it may touch.
    UNIT_BYTES = 32 << 10,
    MOST_UNITS_UNCOPIED = 1024,
    UNITS_PER_MS = 32,
    // A live block takes two of the kernel's 65,530 mappings, and one outside the window four.
    WINDOW_UNITS = 24 << 10,
    // The first few blocks of each size are guarded in every window.
    SIZE_SLOTS = 1021,
    FIRST_OF_SIZE = 2,
};

static struct {
    uint64_t units, guarded_units;
    uint8_t of_size[SIZE_SLOTS];
} counts;

void guarded_reset(void)
{
    memset(&counts, 0, sizeof counts);
}

static void allow_time(uint64_t units)
{
    uint64_t before = counts.guarded_units / UNITS_PER_MS;
    counts.guarded_units += units;
    grant_add_time((uint32_t)(counts.guarded_units / UNITS_PER_MS - before));
}

bool guarded_is_due(size_t size, size_t copied)
{
    uint64_t window = counts.units / WINDOW_UNITS;
    uint64_t units = 1 + MIN_OF(size / UNIT_BYTES, MOST_UNITS_UNCOPIED) + 4 * copied / UNIT_BYTES;
    uint8_t *of_size = &counts.of_size[size % SIZE_SLOTS];
    bool is_rare = copied < UNIT_BYTES && *of_size < FIRST_OF_SIZE;
    *of_size += is_rare;
    counts.units += units;
    run.record->exact.windows = (uint32_t)window + 1;
    if (window != run.exact.window && !is_rare)
        return false;
    allow_time(units);
    return true;
}

static enum layout choose_layout(size_t size, size_t align)
{
    if (size % align != 0 && align <= (size_t)getpagesize()) {
        run.record->exact.classes |= exact_class(size);
        if (run.exact.classes & exact_class(size))
            return run.exact.layout;
    }
    return run.exact.layout == LAYOUT_FRONT ? LAYOUT_FRONT : LAYOUT_ALIGNED;
}

// Where a block starts, given an aligned end of its open pages with room enough before that.
static char *start_for(enum layout layout, char *end, size_t size, size_t align)
{
    switch (layout) {
    case LAYOUT_FRONT:
        return align_down(end - size, MAX_OF(align, (size_t)getpagesize()));
    case LAYOUT_STRICT:
    case LAYOUT_TIGHT:
        return end - size;
    case LAYOUT_LOOSE:
        return end - size - align;
    case LAYOUT_WATCHED:
        return end - size + size % align;
    default:
        return align_down(end - size, align);
    }
}

static size_t checked_gap(const struct block *block)
{
    return block->layout == LAYOUT_WATCHED ? 0 : MIN_OF(block->capacity - block->size, GAP_CHECKED);
}

char *guarded_place(struct block *block, size_t size, size_t align, const char *from,
                    const char *limit)
{
    size_t page = (size_t)getpagesize();
    enum layout layout = choose_layout(size, align);
    char *end = align_up(from + GUARD + size + 2 * align, MAX_OF(align, page));
    char *start = start_for(layout, end, size, align), *first = align_down(start, page);
    if (end + page + GUARD > limit ||
        (first < end && !run_protect(first, end, PROT_READ | PROT_WRITE)))
        return NULL;
    end += layout == LAYOUT_WATCHED ? page : 0;
    *block = (struct block){.start = start,
                            .size = (uint32_t)size,
                            .capacity = (uint32_t)(end - start),
                            .layout = (uint8_t)layout,
                            .align_log = (uint8_t)__builtin_ctzll(align)};
    memset(start + size, GAP_BYTE, checked_gap(block));
    return end + GUARD;
}

void guarded_release(const struct block *block)
{
    char *first = align_down(block->start, (size_t)getpagesize());
    if (block->capacity > 0)
        run_release(first, (size_t)(block->start + block->capacity - first));
}

const char *guarded_find_damage(const struct block *block)
{
    const char *gap = block->start + block->size;
    for (size_t at = 0; at < checked_gap(block); at++)
        if ((uint8_t)gap[at] != GAP_BYTE)
            return gap + at;
    return NULL;
}
