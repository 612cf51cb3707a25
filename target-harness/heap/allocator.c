// The C library's allocation functions, replaced for the whole process, with a limit on what a
// program may hold.
#include "base/memory.h"
#include "target-harness/failures.h"
#include "target-harness/fault.h"
#include "target-harness/heap/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool heap_is_locked;

enum {
    MOST_FILLED = 4 << 20,
};

// For the latest block, from `from` on.
static void *fill(char *start, size_t from, size_t size)
{
    const struct scrutiny *scrutiny = &run.scrutiny;
    bool is_zeroed = run.allocations <= scrutiny->last_zeroed;
    if (start && scrutiny->stack_fill && run_is_active() && from < size)
        memset(start + from, run_fill_byte(is_zeroed ? FILL_ZERO : FILL_HIGH),
               MIN_OF(size - from, MOST_FILLED));
    return start;
}

static void *allocate(size_t size, size_t align, bool zeroed)
{
    fault_check_memory(size);
    run.handler_returned = false;
    void *start = failures_is_due(FAILURE_ALLOCATION) ? NULL : heap_allocate(size, align, zeroed);
    if (!start)
        errno = ENOMEM;
    return zeroed ? start : fill(start, 0, size);
}

static size_t multiply(size_t count, size_t size)
{
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

static bool is_alignment(size_t align)
{
    return align != 0 && (align & (align - 1)) == 0 && align <= MEMORY_LIMIT;
}

HOOK void *malloc(size_t size)
{
    return allocate(size, 1, false);
}

HOOK void *calloc(size_t count, size_t size)
{
    return allocate(multiply(count, size), 1, true);
}

HOOK void free(void *start)
{
    if (start)
        heap_free(start);
}

HOOK void *realloc(void *start, size_t size)
{
    if (!start)
        return allocate(size, 1, false);
    if (size == 0) {
        heap_free(start);
        return NULL;
    }
    const struct block *block = run_is_active() ? heap_find(start) : NULL;
    size_t kept = block ? MIN_OF(block->size, size) : 0;
    fault_check_memory(size - kept);
    if (failures_is_due(FAILURE_ALLOCATION))
        return NULL;
    return fill(heap_resize(start, size), block ? kept : size, size);
}

HOOK void *reallocarray(void *start, size_t count, size_t size)
{
    return realloc(start, multiply(count, size));
}

HOOK void *memalign(size_t align, size_t size)
{
    size_t power = 1;
    while (power < align && power < MEMORY_LIMIT)
        power *= 2;
    if (power >= align)
        return allocate(size, power, false);
    errno = EINVAL;
    return NULL;
}

HOOK void *aligned_alloc(size_t align, size_t size) SAME_AS(memalign);

HOOK int posix_memalign(void **start, size_t align, size_t size)
{
    if (!is_alignment(align) || align < sizeof(void *))
        return EINVAL;
    void *block = allocate(size, align, false);
    if (block)
        *start = block;
    return block ? 0 : ENOMEM;
}

HOOK void *valloc(size_t size)
{
    return allocate(size, (size_t)getpagesize(), false);
}

HOOK void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize();
    return allocate(multiply(size / page + (size % page != 0), page), page, false);
}

HOOK size_t malloc_usable_size(void *start)
{
    const struct block *block = heap_find(start);
    return block && !block->freed ? block->size : 0;
}
