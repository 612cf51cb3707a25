// The heap of a build with AddressSanitizer, which allocates and finds the errors. Its hooks tell
// us of every block, so that those a program leaves can be freed, and its reports become faults.
#include "target-harness/heap/heap.h"

#include "base/memory.h"
#include "protocol/fault_kind.h"
#include "target-harness/fault.h"
#include "target-harness/heap/leaks.h"
#include "target-harness/snapshot.h"

#include <string.h>
#include <sys/mman.h>

// The sanitizer's interface, whose headers only its own compiler has.
void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_memalign(size_t align, size_t size);
void *__interceptor_realloc(void *start, size_t size);
void __interceptor_free(void *start);
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));
int __sanitizer_get_ownership(const volatile void *start);
void __sanitizer_set_death_callback(void (*callback)(void));
const char *__asan_locate_address(const void *address, char *name, size_t name_size, void **start,
                                  size_t *size);
const char *__asan_get_report_description(void);
void *__asan_get_report_address(void);
int __asan_get_report_access_type(void);
size_t __asan_get_report_access_size(void);
HOOK const char *__asan_default_options(void);
HOOK void __asan_on_error(void);

enum {
    GRAIN = 16,
    MOST_BLOCKS = 16 << 20,
    BUCKET_BITS = 16,
    LARGE = 64 << 10,
    PAGE = 4096,
    PAGE_BITS = 20,
    REDZONE = 4096, // The widest that the sanitizer puts beside a block.
};

const unsigned heap_slowdown = 3;

// There is one block for each address, in a hash table with chains. Later blocks come first in a
// chain, so they can be taken off in reverse.
static struct block *blocks;
static uint32_t buckets[1 << BUCKET_BITS];
static uint32_t block_count, marked_count;
static bool has_freed;
// The sanitizer's search is slow to fail, so it is asked only about a page that has had a small
// block. They are kept by their hashes.
static bool used_pages[1 << PAGE_BITS];
static uint32_t large[256], large_count,
    marked_large; // By index. Those that do not fit count as small.

static size_t spread(uintptr_t number, unsigned bits)
{
    return number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static uint32_t *bucket_of(const volatile void *start)
{
    return &buckets[spread((uintptr_t)start, BUCKET_BITS)];
}

static struct block *block_at(const volatile void *start)
{
    uint32_t number = *bucket_of(start);
    while (number && blocks[number - 1].start != start)
        number = blocks[number - 1].next;
    return number ? &blocks[number - 1] : NULL;
}

static void note_place(const struct block *block)
{
    if (block->size >= LARGE && large_count < COUNT_OF(large)) {
        large[large_count++] = (uint32_t)(block - blocks);
        return;
    }
    uintptr_t start = (uintptr_t)block->start;
    for (uintptr_t page = start / PAGE; page <= (start + block->size) / PAGE; page++)
        used_pages[spread(page, PAGE_BITS)] = true;
}

static void on_malloc(const volatile void *start, size_t size)
{
    heap_lock();
    struct block *block = block_at(start);
    if (!block && block_count < MOST_BLOCKS) {
        block = &blocks[block_count++];
        *block = (struct block){.start = (char *)start, .next = *bucket_of(start)};
        *bucket_of(start) = block_count;
    }
    if (block) {
        block->size = (uint32_t)size;
        block->statement = run_is_active() ? run.statement : NO_STATEMENT;
        block->object = NO_STATEMENT;
        block->freed = false;
        run.memory += block->size;
        note_place(block);
    }
    run.retire |= !block;
    heap_unlock();
    if (block && run.is_scrutinised && run_is_active())
        leaks_note_block(block);
}

static void on_free(const volatile void *start)
{
    heap_lock();
    struct block *block = block_at(start);
    // A block from before the program cannot be brought back.
    run.retire |= run_is_active() && (!block || block->statement == NO_STATEMENT);
    if (block && !block->freed) {
        block->freed = has_freed = true;
        block->freer = run_function_number();
        run.memory -= block->size;
    }
    heap_unlock();
}

static void on_death(void)
{
    if (!run_is_active() || run.is_bare)
        return;
    if (run.fault.kind == FAULT_NONE)
        fault_note(FAULT_SANITIZER, NULL, "the sanitizer stopped the process");
    run.retire = true;
    run_end(OUTCOME_FAULT);
}

void heap_start(void)
{
    blocks = run_reserve(0, MOST_BLOCKS * sizeof *blocks, PROT_READ | PROT_WRITE);
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    __sanitizer_set_death_callback(on_death);
}

void *heap_allocate(size_t size, size_t align, bool zeroed)
{
    if (zeroed)
        return __interceptor_calloc(1, size);
    return align > GRAIN ? __interceptor_memalign(align, size) : __interceptor_malloc(size);
}

// The sanitizer would read a header before the pointer, and perhaps meet a guard page.
static void check_owned(void *start)
{
    if (run_is_active() && !run.is_bare && !block_at(start) && !__sanitizer_get_ownership(start))
        fault_raise(FAULT_BAD_FREE, start, NULL);
}

void *heap_resize(void *start, size_t size)
{
    check_owned(start);
    return __interceptor_realloc(start, size);
}

void heap_free(void *start)
{
    check_owned(start);
    __interceptor_free(start);
}

static struct block *search_all(const void *address)
{
    for (uint32_t i = block_count; i-- > 0;)
        if ((uintptr_t)address - (uintptr_t)blocks[i].start <= blocks[i].size)
            return &blocks[i];
    return NULL;
}

struct block *heap_find(const void *address)
{
    struct block *block = block_at(address);
    for (uint32_t i = large_count; !block && i-- > 0;)
        if ((uintptr_t)address - (uintptr_t)blocks[large[i]].start <= blocks[large[i]].size)
            block = &blocks[large[i]];
    if (block || !used_pages[spread((uintptr_t)address / PAGE, PAGE_BITS)])
        return block;
    // After a fault the sanitizer may hold the lock that its search takes.
    if (run.fault.kind != FAULT_NONE)
        return search_all(address);
    void *start = NULL;
    if (strcmp(__asan_locate_address(address, NULL, 0, &start, NULL), "heap") != 0)
        return NULL;
    block = block_at(start);
    return block && (uintptr_t)address - (uintptr_t)start <= block->size ? block : NULL;
}

const struct block *heap_find_near(const void *address)
{
    const struct block *nearest = NULL;
    size_t least = REDZONE;
    for (uint32_t i = block_count; i-- > 0;) {
        if (heap_distance(&blocks[i], address) < least) {
            nearest = &blocks[i];
            least = heap_distance(nearest, address);
        }
    }
    return nearest;
}

const struct block *heap_blocks(size_t *count)
{
    *count = block_count;
    return blocks;
}

bool heap_has_freed(void)
{
    return has_freed;
}

void heap_check(void)
{
}

enum fault_kind heap_explain(const void *address)
{
    (void)address;
    return FAULT_NONE;
}

struct span heap_used(void)
{
    return (struct span){0};
}

void heap_load(int fd, size_t offset)
{
    (void)fd, (void)offset;
}

void heap_mark(void)
{
    uint32_t count = block_count;
    memset(buckets, 0, sizeof buckets);
    block_count = large_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct block block = blocks[i];
        if (!block.freed) {
            on_malloc(block.start, block.size);
            snapshot_add(block.start, block.size, DATA_OTHER);
        }
    }
    marked_count = block_count;
    marked_large = large_count;
    has_freed = false;
}

void heap_rewind(void)
{
    for (; block_count > marked_count; block_count--) {
        const struct block *block = &blocks[block_count - 1];
        if (!block->freed)
            __interceptor_free(block->start);
        *bucket_of(block->start) = block->next;
    }
    large_count = marked_large;
    has_freed = false;
}

// The sandbox allows neither the symbolizer nor the leak check, and freeing what a program left
// must not look like an error.
const char *__asan_default_options(void)
{
    return "detect_leaks=0:symbolize=0:alloc_dealloc_mismatch=0:detect_stack_use_after_return=0:"
           "detect_odr_violation=0:quarantine_size_mb=32:malloc_context_size=0";
}

// The sanitizer goes on to print its report and call on_death, unless nobody would read it.
void __asan_on_error(void)
{
    if (!run_is_active() || run.is_bare)
        return;
    const char *name = __asan_get_report_description();
    run.retire = true;
    run.timeout_ms = 0;
    fault_note(fault_kind_from_asan(name), __asan_get_report_address(), name);
    run.fault.is_write = (uint32_t)__asan_get_report_access_type();
    size_t size = __asan_get_report_access_size();
    if (size)
        fault_add_message(": %s of size %zu", run.fault.is_write ? "write" : "read", size);
    fault_unwind();
    if (run.silent)
        run_end(OUTCOME_FAULT);
}
