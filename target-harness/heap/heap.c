// A bump allocator at a fixed address, so that a program sees the same pointers in every run.
//
// Each block lies between a header and a canary, and is described in a table apart, which an
// overflow cannot reach. A reset zeroes all that was used. A freed block is poisoned and left
// alone; only when a program has used much memory does it get again the blocks that lived and died
// within one call, to which no statement can hold a pointer.
//
// An exact run has its blocks above all that stays mapped, most with pages of their own from
// guarded.c. Addresses still only grow, so one table serves.
#include "target-harness/heap/heap.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/fault.h"
#include "target-harness/heap/guarded.h"
#include "target-harness/heap/leaks.h"
#include "target-harness/interpreter/grant.h"
#include "target-harness/snapshot.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HEAP_PLACE UINT64_C(0x200000000000)
#define HEAP_SIZE (UINT64_C(8) << 30)
#define CANARY UINT64_C(0xa5f1c3e9b7d58fab)
// As a pointer, this lies far from any mapping.
#define POISON UINT64_C(0x00003dddddddddd0)

enum {
    WORD = 8,
    GRAIN = 16,
    PAGE = 64 << 10,  // A multiple of any page size.
    LARGE = 1 << 20,  // Pages of such a block are given back, since few may have been touched.
    KEPT = 8 << 20,   // What stays mapped between programs.
    CHURN = 4 << 20,  // How much a program uses before blocks are reused.
    STRAY = 16 << 10, // How far above the top a reset cleans.
    FILLED = 4 << 10,
    POISONED = 16 << 10,
    POISON_CHECKED = 256,
    POISON_REACH = 16 << 20,
    MOST_BLOCKS = 16 << 20,
    BINS = 4 * 32,
};

const unsigned heap_slowdown = 1;

static char *base, *mark, *mapped_end;
static struct block *blocks;
static uint32_t marked_count;

// This is part of the snapshot.
static struct {
    char *top;
    uint32_t count;
    bool has_freed;
    struct {
        uint32_t first, last;
    } bins[BINS]; // Queues of reusable blocks.
} heap;

static bool is_exact;  // The program has allocated in an exact run.
static bool is_mapped; // Its heap is a private mapping of a record.

static bool is_among_guards(const char *address)
{
    return is_exact && address >= mark + KEPT && address < mapped_end;
}

static uint64_t load_word(const char *address)
{
    uint64_t word;
    __builtin_memcpy(&word, address, WORD);
    return word;
}

static void store_word(char *address, uint64_t word)
{
    __builtin_memcpy(address, &word, WORD);
}

void heap_start(void)
{
    if (base)
        return;
    base = heap.top = mapped_end = run_reserve(HEAP_PLACE, HEAP_SIZE, PROT_NONE);
    blocks = run_reserve(0, MOST_BLOCKS * sizeof *blocks, PROT_READ | PROT_WRITE);
}

// Only what is in use is accessible, so that a runaway write soon faults.
static bool map_up_to(const char *end)
{
    if (end <= mapped_end)
        return true;
    char *next = align_up(end, is_exact ? PAGE : LARGE);
    if (next > base + HEAP_SIZE || !run_protect(mapped_end, next, PROT_READ | PROT_WRITE))
        return false;
    mapped_end = next;
    return true;
}

static bool map_over(const char *start, const char *end, int fd, size_t offset)
{
    return arch_syscall(SYS_mmap, (long)start, end - start, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd,
                        (long)offset) == (long)start;
}

static void advise(const char *start, const char *end, int advice)
{
    arch_syscall(SYS_madvise, (long)start, end - start, advice, 0, 0, 0);
}

// They then read as zero.
static void drop_pages(const char *start, const char *end)
{
    if (is_mapped)
        run.retire |= !map_over(start, end, -1, 0);
    else
        advise(start, end, MADV_DONTNEED);
}

static void clear_large(char *start, char *end)
{
    char *first = align_up(start, PAGE), *last = align_up(end - PAGE + 1, PAGE);
    if (first >= last) {
        memset(start, 0, (size_t)(end - start));
        return;
    }
    memset(start, 0, (size_t)(first - start));
    drop_pages(first, last);
    memset(last, 0, (size_t)(end - last));
}

static void clear(char *start, size_t size)
{
    if (size >= LARGE)
        clear_large(start, start + size);
    else
        memset(start, 0, size);
}

// Four bins to each power of two. A bin's blocks have at least its size.
static unsigned bin_of(size_t size)
{
    unsigned power = 63 - (unsigned)__builtin_clzll(size);
    return power * 4 + (size >> (power - 2) & 3);
}

static size_t round_to_bin(size_t size)
{
    size = MAX_OF(size, GRAIN);
    size_t step = (size_t)1 << (61 - __builtin_clzll(size));
    return (size + step - 1) & ~(step - 1);
}

static struct block *reuse(size_t capacity)
{
    uint32_t *first = &heap.bins[bin_of(capacity)].first;
    if (!*first)
        return NULL;
    struct block *block = &blocks[*first - 1];
    *first = block->next;
    clear(block->start, block->capacity);
    return block;
}

static void offer_for_reuse(struct block *block)
{
    uint32_t number = (uint32_t)(block - blocks) + 1;
    __typeof__(&heap.bins[0]) bin = &heap.bins[bin_of(block->capacity)];
    block->next = 0;
    *(bin->first ? &blocks[bin->last - 1].next : &bin->first) = number;
    bin->last = number;
}

static struct block *bump(size_t capacity, size_t align)
{
    char *start = align_up(heap.top + WORD, MAX_OF(align, GRAIN));
    capacity = (size_t)(align_up(start + MAX_OF(capacity, 1), GRAIN) - start);
    if (heap.count == MOST_BLOCKS || !map_up_to(start + capacity + WORD))
        return NULL;
    heap.top = start + capacity + WORD;
    blocks[heap.count] = (struct block){.start = start, .capacity = (uint32_t)capacity};
    return &blocks[heap.count++];
}

// NULL when the kernel has no more mappings, or guards have taken most of the addresses.
static struct block *bump_guarded(size_t size, size_t align)
{
    struct block block;
    char *end = guarded_place(&block, size, MAX_OF(align, GRAIN), mapped_end, base + HEAP_SIZE / 2);
    if (!end)
        return NULL;
    heap.top = mapped_end = end;
    blocks[heap.count] = block;
    return &blocks[heap.count++];
}

static void set_size(struct block *block, size_t size)
{
    run.memory += (int64_t)size - block->size;
    block->size = (uint32_t)size;
    if (!block->layout)
        store_word(block->start + size, CANARY);
}

// Counts an allocation, and says whether it is to be guarded.
static bool is_to_guard(size_t size, size_t copied)
{
    if (!run.exact.layout || !run_is_active())
        return false;
    heap_lock();
    if (!is_exact) {
        is_exact = true;
        heap.top = mapped_end;
        guarded_reset();
    }
    bool is_due = guarded_is_due(size, copied);
    heap_unlock();
    return is_due;
}

static struct block *allocate(size_t size, size_t capacity, size_t align, bool guarded)
{
    if (size > INT32_MAX || align > INT32_MAX)
        return NULL;
    heap_start();
    heap_lock();
    struct block *block = guarded && heap.count < MOST_BLOCKS ? bump_guarded(size, align) : NULL;
    if (!block && mark && heap.top - mark > CHURN && align <= GRAIN) {
        capacity = round_to_bin(capacity);
        block = reuse(capacity);
    }
    block = block ? block : bump(capacity, align);
    if (block) {
        block->statement = run_is_active() ? run.statement : NO_STATEMENT;
        block->object = NO_STATEMENT;
        block->freed = false;
        block->size = 0;
        set_size(block, size);
        if (!block->layout)
            store_word(block->start - WORD, CANARY ^ (uint64_t)(block - blocks));
    }
    heap_unlock();
    if (!block && run_is_active())
        run_end(OUTCOME_NO_VALUE);
    if (run.is_scrutinised && run_is_active())
        leaks_note_block(block);
    return block;
}

void *heap_allocate(size_t size, size_t align, bool zeroed)
{
    struct block *block = allocate(size, size, align, is_to_guard(size, 0));
    if (!block)
        return NULL;
    // Huge pages make filling several times faster, and touching here and there far slower.
    if (size >= KEPT && grant_expects_filling())
        advise(MAX_OF(align_up(block->start, PAGE), mark + KEPT),
               align_down(block->start + size, PAGE), MADV_HUGEPAGE);
    // A stray write far above the top outlasts its program, and must not mislead a later one.
    if (zeroed && !block->layout)
        clear(block->start, size);
    else if (!zeroed)
        memset(block->start, FRESH_BYTE, MIN_OF(size, FILLED));
    return block->start;
}

// The last block that starts at or before an address, or else the first.
static struct block *search(const char *at)
{
    struct block *block = blocks;
    for (uint32_t left = heap.count; left > 1; left -= left / 2)
        block += block[left / 2].start <= at ? left / 2 : 0;
    return block;
}

struct block *heap_find(const void *address)
{
    const char *at = address;
    if (heap.count == 0 || at < blocks[0].start || at >= heap.top)
        return NULL;
    // Among guards, a header may not be readable.
    uint64_t index = is_exact ? UINT64_MAX : load_word(at - WORD) ^ CANARY;
    if (index < heap.count && blocks[index].start == at)
        return &blocks[index];
    struct block *block = search(at);
    return at <= block->start + block->size ? block : NULL;
}

const struct block *heap_find_near(const void *address)
{
    if (!is_among_guards(address))
        return heap_find(address);
    const struct block *block = search(address), *next = block + 1;
    return next < blocks + heap.count &&
                   heap_distance(next, address) < heap_distance(block, address)
               ? next
               : block;
}

static _Noreturn void report_damage(enum fault_kind kind, const char *address)
{
    run.retire |= !is_among_guards(address);
    fault_raise(kind, address, "a write that was noticed afterwards");
}

static void check_bounds(const struct block *block)
{
    const char *end = block->start + block->size;
    const char *damage = block->layout              ? guarded_find_damage(block)
                         : load_word(end) != CANARY ? end
                                                    : NULL;
    if (damage)
        report_damage(FAULT_HEAP_OVERFLOW, damage);
}

static void check_header(const struct block *block)
{
    if (!block->layout && load_word(block->start - WORD) != (CANARY ^ (uint64_t)(block - blocks)))
        report_damage(FAULT_HEAP_OVERFLOW, block->start - 1);
}

static void check_poison(const struct block *block)
{
    size_t size = MIN_OF(block->size, POISON_CHECKED);
    for (size_t at = 0; at < size; at += WORD)
        if (load_word(block->start + at) != POISON)
            report_damage(FAULT_USE_AFTER_FREE, block->start + at);
}

static bool is_poison(const void *address)
{
    return (uintptr_t)address - (POISON - POISON_REACH) < 2 * POISON_REACH;
}

static struct block *live_block(void *start)
{
    struct block *block = heap_find(start);
    if (is_poison(start))
        fault_raise(FAULT_USE_AFTER_FREE, start, "freed a pointer that was read from freed memory");
    if (!block || block->start != start)
        fault_raise(FAULT_BAD_FREE, start, NULL);
    if (block->freed)
        fault_raise(FAULT_DOUBLE_FREE, start, NULL);
    check_bounds(block);
    check_header(block);
    return block;
}

static void poison(const struct block *block)
{
    if (block->capacity >= LARGE)
        clear_large(block->start, block->start + block->capacity);
    size_t size = MIN_OF(block->size, POISONED);
    for (size_t at = 0; at < size; at += WORD)
        store_word(block->start + at, POISON);
}

void heap_free(void *start)
{
    struct block *block = live_block(start);
    if (block->layout)
        guarded_release(block);
    else
        poison(block);
    heap_lock();
    run.memory -= block->size;
    block->freed = heap.has_freed = true;
    block->freer = run_function_number();
    if (run_is_active() && block->statement == run.statement && !block->layout)
        offer_for_reuse(block);
    heap_unlock();
}

// A small block always moves, which shows a stale pointer to it. A larger one gets room to grow,
// or growing it by small steps would take quadratic time.
void *heap_resize(void *start, size_t size)
{
    struct block *block = live_block(start);
    size_t old_size = block->size;
    bool guarded = is_to_guard(size, MIN_OF(size, old_size));
    if (!guarded && !block->layout && size > FILLED && size <= block->capacity &&
        block->object == NO_STATEMENT) {
        heap_lock();
        store_word(block->start + old_size, 0);
        set_size(block, size);
        heap_unlock();
        return start;
    }
    const struct block *moved = allocate(size, size > FILLED ? size + size / 2 : size, 1, guarded);
    if (!moved)
        return NULL;
    memset(moved->start, FRESH_BYTE, MIN_OF(size, FILLED));
    memcpy(moved->start, start, MIN_OF(size, old_size));
    heap_free(start);
    return moved->start;
}

const struct block *heap_blocks(size_t *count)
{
    *count = heap.count;
    return blocks;
}

bool heap_has_freed(void)
{
    return heap.has_freed;
}

// While other threads run, a block could be seen half freed. Each is still checked as it is freed.
void heap_check(void)
{
    if (!__libc_single_threaded)
        return;
    for (const struct block *block = blocks + marked_count; block < blocks + heap.count; block++) {
        if (block->freed && block->layout)
            continue;
        check_header(block);
        if (block->freed)
            check_poison(block);
        else
            check_bounds(block);
    }
}

enum fault_kind heap_explain(const void *address)
{
    if (is_poison(address))
        return FAULT_USE_AFTER_FREE;
    if (is_among_guards(address))
        return heap_find_near(address)->freed ? FAULT_USE_AFTER_FREE : FAULT_HEAP_OVERFLOW;
    bool is_above = (const char *)address >= mapped_end && (const char *)address < base + HEAP_SIZE;
    return is_above ? FAULT_HEAP_OVERFLOW : FAULT_NONE;
}

struct span heap_used(void)
{
    return (struct span){mark, (size_t)(heap.top - mark)};
}

void heap_load(int fd, size_t offset)
{
    long size = heap.top - mark;
    bool is_loaded = map_up_to(heap.top);
    is_mapped |= size > HEAP_COPIED;
    if (is_loaded && size > HEAP_COPIED)
        is_loaded = map_over(mark, align_up(heap.top, PAGE), fd, offset);
    else if (is_loaded)
        is_loaded = arch_syscall(SYS_pread64, fd, (long)mark, size, (long)offset, 0, 0) == size;
    run.retire |= !is_loaded;
    if (!is_loaded)
        run_end(OUTCOME_NO_VALUE);
}

void heap_mark(void)
{
    snapshot_add(base, (size_t)(heap.top - base), DATA_OTHER);
    snapshot_add(blocks, heap.count * sizeof *blocks, DATA_OTHER);
    snapshot_add(&heap, sizeof heap, DATA_OTHER);
    // Rounding hides how much this way of starting the harness happened to allocate.
    mark = heap.top = align_up(heap.top + 1, LARGE);
    marked_count = heap.count;
    heap.has_freed = false;
    if (!map_up_to(mark + KEPT))
        run_fail("out of memory");
}

void heap_rewind(void)
{
    if (is_mapped)
        drop_pages(mark, mark + KEPT);
    char *from = mark,
         *end = MIN_OF((is_exact || is_mapped ? mark : heap.top) + STRAY, mark + KEPT);
    is_exact = is_mapped = false;
    for (uint32_t i = marked_count; end - from > LARGE && i < heap.count; i++) {
        if (blocks[i].capacity >= LARGE && blocks[i].start < end) {
            memset(from, 0, (size_t)(blocks[i].start - from));
            from = MIN_OF(blocks[i].start + blocks[i].capacity, end);
            clear_large(blocks[i].start, from);
        }
    }
    memset(from, 0, (size_t)(end - from));
    if (mapped_end > mark + KEPT) {
        run_release(mark + KEPT, (size_t)(mapped_end - (mark + KEPT)));
        mapped_end = mark + KEPT;
    }
    char *table_kept = align_up((char *)(blocks + marked_count) + LARGE, PAGE);
    if ((char *)(blocks + heap.count) > table_kept)
        drop_pages(table_kept, align_up((char *)(blocks + heap.count), PAGE));
}
