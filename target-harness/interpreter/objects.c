// Guarded objects lie at the end of slots, which come in a few sizes at fixed addresses. A slot is
// mapped when first used and kept, so that an ordinary program makes no system call for it.
#include "target-harness/interpreter/objects.h"

#include "base/memory.h"
#include "target-harness/arch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SLOTS_PLACE UINT64_C(0x210000000000)

enum {
    MOST_BYTES = 64 << 20, // In all the objects of a program.
    MOST_SLOTS = 2 * LIMIT_STATEMENTS,
    GUARD = 128 << 10,
    PLAIN_KEPT = 1 << 20,
    GRAIN = 16,
};

static struct shelf {
    size_t room;   // The most that a slot holds.
    size_t slots;  // Enough for MOST_BYTES.
    size_t kept;   // How many stay mapped between programs.
    size_t stride; // A slot is a gap, the room and the guard.
    char *start;
    size_t used, mapped;
    struct slot {
        uint32_t statement, size;
        char *data;
    } held[MOST_SLOTS];
} shelves[4];

struct object objects[LIMIT_STATEMENTS];
static char *plain;
static size_t plain_used, total_size;

void objects_prepare(void)
{
    const size_t rooms[] = {(size_t)getpagesize(), 64 << 10, 1 << 20, LIMIT_OBJECT_SIZE};
    const size_t kept[] = {MOST_SLOTS, 64, 4, 0};
    uintptr_t place = SLOTS_PLACE;
    for (size_t i = 0; i < COUNT_OF(shelves); i++) {
        struct shelf *shelf = &shelves[i];
        shelf->room = rooms[i];
        shelf->kept = kept[i];
        shelf->slots = i == 0 ? MOST_SLOTS : MIN_OF(MOST_BYTES / rooms[i - 1], MOST_SLOTS);
        shelf->stride = GUARD + shelf->room + GUARD;
        shelf->start = run_reserve(place, shelf->slots * shelf->stride, PROT_NONE);
        place += shelf->slots * shelf->stride;
    }
    plain = run_reserve(0, MOST_BYTES + LIMIT_STATEMENTS * GRAIN, PROT_READ | PROT_WRITE);
}

static char *take_slot(size_t size, size_t align)
{
    struct shelf *shelf = shelves;
    while (size > shelf->room)
        shelf++;
    if (shelf->used == shelf->slots)
        run_end(OUTCOME_NO_VALUE);
    char *room = shelf->start + shelf->used * shelf->stride + GUARD;
    char *data = (char *)((uintptr_t)(room + shelf->room - size) & ~(align - 1));
    if (shelf->used < shelf->mapped)
        memset(data, 0, size); // A write before an earlier object could have left something.
    else if (mprotect(room, shelf->room, PROT_READ | PROT_WRITE) == 0)
        shelf->mapped++;
    else
        run_end(OUTCOME_NO_VALUE);
    shelf->held[shelf->used++] = (struct slot){run.statement, (uint32_t)size, data};
    return data;
}

static char *take_block(size_t size, size_t align)
{
    char *data = aligned_alloc(align, size);
    struct block *block = data ? heap_find(data) : NULL;
    if (!block)
        run_end(OUTCOME_NO_VALUE);
    block->object = run.statement;
    arch_fill(data, 0, size);
    return data;
}

static char *take_plain(size_t size)
{
    char *data = plain + plain_used;
    plain_used += (size + GRAIN - 1) & ~(size_t)(GRAIN - 1);
    return data;
}

struct object *objects_create(size_t size, size_t align, enum storage storage)
{
    if (size > LIMIT_OBJECT_SIZE || total_size + size > MOST_BYTES)
        run_end(OUTCOME_NO_VALUE);
    total_size += size;
    struct object *object = &objects[run.statement];
    *object = (struct object){.size = (uint32_t)size,
                              .length = 1,
                              .file = NO_STATEMENT,
                              .on_heap = storage == STORAGE_HEAP,
                              .has_pointers = align >= sizeof(void *)};
    if (storage == STORAGE_PLAIN)
        object->data = take_plain(size);
    else
        object->data = object->on_heap ? take_block(size, align) : take_slot(size, align);
    return object;
}

char *objects_create_text(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(take_slot(size, 1), text, size);
}

static void release_shelf(struct shelf *shelf)
{
    for (size_t i = 0; i < MIN_OF(shelf->used, shelf->kept); i++)
        arch_fill(shelf->held[i].data, 0, shelf->held[i].size);
    if (shelf->mapped > shelf->kept) {
        run_release(shelf->start + shelf->kept * shelf->stride,
                    (shelf->mapped - shelf->kept) * shelf->stride);
        shelf->mapped = shelf->kept;
    }
    shelf->used = 0;
}

void objects_release(void)
{
    for (size_t i = 0; i < COUNT_OF(shelves); i++)
        release_shelf(&shelves[i]);
    memset(plain, 0, MIN_OF(plain_used, PLAIN_KEPT));
    if (plain_used > PLAIN_KEPT)
        madvise(plain + PLAIN_KEPT, plain_used - PLAIN_KEPT, MADV_DONTNEED);
    plain_used = total_size = 0;
}

static const struct slot *slot_at(const void *address)
{
    for (const struct shelf *shelf = shelves; shelf < shelves + COUNT_OF(shelves); shelf++) {
        size_t offset = (uintptr_t)address - (uintptr_t)shelf->start;
        if (offset < shelf->used * shelf->stride) {
            const struct slot *slot = &shelf->held[offset / shelf->stride];
            return (const char *)address >= slot->data ? slot : NULL;
        }
    }
    return NULL;
}

struct target objects_locate(const void *address)
{
    if (!address)
        return (struct target){.origin = ORIGIN_NULL, .statement = NO_STATEMENT};
    const struct slot *slot = slot_at(address);
    if (slot)
        return (struct target){ORIGIN_OBJECT, slot->statement, slot->data, slot->size, true};
    const struct block *block = heap_find(address);
    if (!block)
        return (struct target){.origin = ORIGIN_UNKNOWN, .statement = NO_STATEMENT};
    struct target target = {ORIGIN_HEAP, block->statement, block->start, block->size, false};
    if (block->object != NO_STATEMENT)
        target = (struct target){ORIGIN_OBJECT, block->object, block->start, block->size, true};
    else if (block->statement == NO_STATEMENT)
        target.origin = ORIGIN_STATIC;
    if (block->freed)
        target.origin = ORIGIN_FREED;
    return target;
}

bool objects_exists(const struct wire *wire, uint32_t statement)
{
    const struct object *object = &objects[statement];
    return wire->stmts[statement].size > 0 &&
           (!object->on_heap || objects_locate(object->data).origin == ORIGIN_OBJECT);
}
