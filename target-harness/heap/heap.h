// The heap behind malloc, which knows every block and can drop all that a program left. heap.c is
// our own allocator; heap_asan.c keeps the same books on AddressSanitizer's.
#ifndef HARNESS_HEAP_HEAP_H
#define HARNESS_HEAP_HEAP_H

#include "target-harness/arch.h"
#include "target-harness/modules.h"
#include "target-harness/run.h"

#include <sys/single_threaded.h>
#include <sys/syscall.h>

enum {
    HEAP_COPIED = 1 << 20, // A recorded heap is mapped if it is larger.
};

struct block {
    char *start;
    uint32_t size;
    uint32_t capacity;
    uint32_t next;      // In a list of the allocator's, as an index plus 1.
    uint16_t statement; // During which it was allocated; NO_STATEMENT before any program.
    uint16_t object;    // The load statement whose object it is, or NO_STATEMENT.
    uint16_t freer;     // The id, plus 1, of the API function that freed it; else 0.
    bool freed;
    uint8_t layout;    // An `enum layout`.
    uint8_t align_log; // Of the alignment that a guarded one should have.
};

static inline char *align_down(const char *address, size_t align)
{
    return (char *)((uintptr_t)address & ~(align - 1));
}

static inline char *align_up(const char *address, size_t align)
{
    return (char *)(((uintptr_t)address + align - 1) & ~(align - 1));
}

extern bool heap_is_locked;

static inline void heap_lock(void)
{
    while (!__libc_single_threaded && __atomic_test_and_set(&heap_is_locked, __ATOMIC_ACQUIRE))
        arch_syscall(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
}

static inline void heap_unlock(void)
{
    __atomic_clear(&heap_is_locked, __ATOMIC_RELEASE);
}

// How far an address lies outside a block.
static inline size_t heap_distance(const struct block *block, const char *address)
{
    if (address < block->start)
        return (size_t)(block->start - address);
    return (size_t)(address - block->start) > block->size
               ? (size_t)(address - block->start) - block->size
               : 0;
}

// How much longer programs take with this heap.
extern const unsigned heap_slowdown;

// Call it before any constructor.
void heap_start(void);

// These give NULL only outside a program. A pointer that is no live block is a fault.
void *heap_allocate(size_t size, size_t align, bool zeroed);
void *heap_resize(void *start, size_t size);
void heap_free(void *start);

// The block, live or freed, that an address lies in or just after.
struct block *heap_find(const void *address);
// The block that a faulting address belongs to, also from among the guards around it.
const struct block *heap_find_near(const void *address);
const struct block *heap_blocks(size_t *count);
// Whether the program has freed anything.
bool heap_has_freed(void);

// Raises a fault if something wrote outside a block or into a freed one.
void heap_check(void);
// What a bad access says of the heap: FAULT_NONE, FAULT_USE_AFTER_FREE or FAULT_HEAP_OVERFLOW.
enum fault_kind heap_explain(const void *address);

// The memory of the program's blocks. It starts at NULL if this heap cannot be recorded.
struct span heap_used(void);
// Fills that from a file, once the snapshot's parts have been given the state that goes with it.
void heap_load(int fd, size_t offset);

// Adds the blocks that exist now to the snapshot. heap_rewind drops all later ones, and must be
// followed by snapshot_restore.
void heap_mark(void);
void heap_rewind(void);

#endif
