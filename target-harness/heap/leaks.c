// Any word that points into a block keeps it, so a leak may be missed. A disguised pointer is
// left to the judge.
#include "target-harness/heap/leaks.h"

#include "base/memory.h"
#include "target-harness/fault.h"
#include "target-harness/interpreter/objects.h"
#include "target-harness/snapshot.h"

#include <sys/mman.h>

#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1) // A library may keep a tag in the rest.

enum {
    MOST_BLOCKS = 1 << 20, // A program with more is not checked.
};

// For each block, by its place in the heap's table.
static struct note {
    uint32_t number;
    uint32_t next;  // In the list of those to be searched, as an index plus 1.
    uint16_t loser; // The statement that lost it, or NO_STATEMENT.
    bool is_reached;
} * notes;

static struct {
    const struct block *blocks;
    size_t count;
    struct span hull; // Of the blocks that may be lost.
    uint32_t pending;
} search;

void leaks_note_block(const struct block *block)
{
    size_t count, index = (size_t)(block - heap_blocks(&count));
    run.record->allocations = ++run.allocations;
    if (run.allocations == run.scrutiny.traced) {
        fault_note(FAULT_NONE, (const void *)(uintptr_t)block->size, NULL);
        fault_unwind();
        run.record->traced = run.fault;
    }
    if (!run.scrutiny.leaks)
        return;
    notes = notes ? notes : run_reserve(0, MOST_BLOCKS * sizeof *notes, PROT_READ | PROT_WRITE);
    run.hides_pointers |= index >= MOST_BLOCKS;
    if (index < MOST_BLOCKS)
        notes[index] = (struct note){run.allocations, .loser = NO_STATEMENT};
}

static bool may_be_lost(const struct block *block)
{
    return !block->freed && block->statement != NO_STATEMENT && block->object == NO_STATEMENT;
}

static void reach(const void *pointer, const struct block *holder)
{
    const struct block *block = span_holds(search.hull, pointer) ? heap_find(pointer) : NULL;
    struct note *note = block ? &notes[block - search.blocks] : NULL;
    if (!block || block == holder || !may_be_lost(block) || note->is_reached)
        return;
    note->is_reached = true;
    note->next = search.pending;
    search.pending = (uint32_t)(block - search.blocks) + 1;
}

// A step of 1 finds the pointers of packed structs too.
static void search_memory(struct span span, size_t step, const struct block *holder)
{
    for (size_t at = -(uintptr_t)span.start % step; at + sizeof(void *) <= span.size; at += step)
        reach((const void *)((uintptr_t)pointer_at(span.start + at) & ADDRESS_BITS), holder);
}

static void search_pending(size_t step)
{
    while (search.pending) {
        const struct block *block = &search.blocks[search.pending - 1];
        search.pending = notes[search.pending - 1].next;
        search_memory((struct span){block->start, block->size}, step, block);
    }
}

// False if no block may be lost.
static bool begin_search(void)
{
    char *low = NULL, *high = NULL;
    search.blocks = heap_blocks(&search.count);
    for (size_t i = 0; i < search.count; i++) {
        const struct block *block = &search.blocks[i];
        if (!may_be_lost(block))
            continue;
        notes[i].is_reached = false;
        low = low ? MIN_OF(low, block->start) : block->start;
        high = MAX_OF(high, block->start + block->size + 1);
    }
    search.hull = (struct span){low, (size_t)(high - low)};
    return low;
}

static bool is_held(const struct wire *wire, uint32_t statement)
{
    const struct scrutiny *scrutiny = &run.scrutiny;
    for (uint32_t i = 0; i < MIN_OF(scrutiny->release_count, SCRUTINY_RELEASES); i++)
        if (scrutiny->releases[i].object == statement &&
            scrutiny->releases[i].call <= run.statement)
            return false;
    return objects_exists(wire, statement);
}

// Says whether any block is not reached.
static bool mark(const struct wire *wire, struct span stack, size_t step)
{
    size_t count;
    const struct snapshot_part *parts = snapshot_parts(&count);
    if (!begin_search())
        return false;
    search_memory(stack, step, NULL);
    for (size_t i = 0; i < count; i++)
        search_memory(parts[i].span, parts[i].owner == DATA_LIBRARY ? step : sizeof(void *), NULL);
    for (uint32_t i = 0; i <= run.statement; i++)
        if (is_held(wire, i))
            search_memory((struct span){objects[i].data, objects[i].size}, step, NULL);
    search_pending(step);
    for (size_t i = 0; i < search.count; i++)
        if (may_be_lost(&search.blocks[i]) && !notes[i].is_reached)
            return true;
    return false;
}

static bool can_tell(void)
{
    // A process that retires may have memory that no snapshot knows of. A reproducer's always does,
    // since it changes its folder.
    return notes && !run.hides_pointers && !run.has_mapped && __libc_single_threaded &&
           (!run.retire || run.scrutiny.leaks == LEAKS_AT_EXIT);
}

void leaks_look(const struct wire *wire, struct span stack)
{
    if (!can_tell())
        return;
    if (mark(wire, stack, sizeof(void *)))
        mark(wire, stack, 1);
    for (size_t i = 0; i < search.count; i++)
        if (may_be_lost(&search.blocks[i]) &&
            (notes[i].is_reached || notes[i].loser == NO_STATEMENT))
            notes[i].loser = notes[i].is_reached ? NO_STATEMENT : (uint16_t)run.statement;
}

// What a loop or an update loses, the program has dropped itself.
static bool is_leak(const struct wire *wire, size_t i)
{
    return may_be_lost(&search.blocks[i]) && notes[i].loser != NO_STATEMENT &&
           search.blocks[i].statement >= run.scrutiny.first_allocator &&
           wire->stmts[notes[i].loser].kind == STMT_CALL;
}

// The first to be lost, then one that no other lost block leads to, then the oldest.
static uint64_t rank_of(const struct note *note)
{
    return (uint64_t)note->loser << 33 | (uint64_t)note->is_reached << 32 | note->number;
}

void leaks_report(const struct wire *wire)
{
    if (!can_tell() || !begin_search())
        return;
    uint64_t bytes = 0;
    for (size_t i = 0; i < search.count; i++) {
        const struct block *block = &search.blocks[i];
        if (is_leak(wire, i))
            search_memory((struct span){block->start, block->size}, sizeof(void *), block);
    }
    search.pending = 0;
    const struct note *first = NULL;
    for (size_t i = 0; i < search.count; i++) {
        bytes += is_leak(wire, i) ? MAX_OF(search.blocks[i].size, 1) : 0;
        if (is_leak(wire, i) && (!first || rank_of(&notes[i]) < rank_of(first)))
            first = &notes[i];
    }
    if (!first)
        return;
    fault_note(FAULT_LEAK, (const void *)bytes, NULL);
    run.fault.statement = first->loser;
    run.fault.allocation = first->number;
    run.fault.allocator = search.blocks[first - notes].statement;
    run_end(OUTCOME_FAULT);
}
