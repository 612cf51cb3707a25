// Equal programs take equal paths, so the state after a call depends only on the calls so far and
// on the memory that they were given. A hash of those is its key. Objects that no call has yet been
// able to reach are left out, since they are what the mutator varies.
//
// A call is recorded only if memory is all that the program has changed. Each worker has its own
// records, so a fresh process makes every call, and so does an exact run.
#include "target-harness/interpreter/memo.h"

#include "base/hash.h"
#include "base/memory.h"
#include "sandbox/handlers.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/interpreter/grant.h"
#include "target-harness/interpreter/symbols.h"
#include "target-harness/snapshot.h"
#include "target-harness/system/dispatch.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/world.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LASTING_SIZE = 1 << 30,
    PASSING_SIZE = 128 << 20, // These records follow the others, and all go when it is full.
    STORE_SIZE = LASTING_SIZE + PASSING_SIZE,
    EAGER_SIZE = 32 << 20,       // Beyond this, a call is recorded only when it is met again.
    SIZE_PER_MEETING = 64 << 20, // And more often if that is dear, since most are soon met no more.
    STORE_DESCRIPTOR = 210,      // Above those that programs usually get.
    PAGE = 64 << 10,             // A multiple of any page size.
    ENTRIES = 4096,
    SAVED_PER_MS = 128 << 10,
    REPLAY_NS = 10000, // Besides the time for its bytes.
    REPLAYED_PER_NS = 6,
};

static struct entry {
    uint64_t key;
    uint32_t meetings;
    bool is_recorded;
    int64_t spent_ns;   // On making the call, since it was first met again.
    uint32_t statement; // In the program that it was recorded in.
    size_t offset;      // In the store.
} entries[ENTRIES];

// A file in memory, so that a large heap can be mapped from it in place of being copied.
static struct {
    int fd;
    char *bytes;          // NULL until the first record.
    size_t used, passing; // Of each part.
    bool is_full;         // The second is.
} store = {.fd = -1};

static const struct wire *wire;
static uint32_t end; // No statement from here on is replayed.
// Which calls are tracked changes only the map, so that has a record and a key of its own.
static uint64_t key, map_key;
static int64_t began; // When the call in hand did, if it is being timed; else 0.
static bool is_reached[LIMIT_STATEMENTS];

void memo_prepare(void)
{
    int fd = memfd_create("callfuzz-memo", 0);
    signal(SIGXFSZ, SIG_IGN);
    if (fd >= 0 && ftruncate(fd, STORE_SIZE) == 0)
        store.fd = fcntl(fd, F_DUPFD_CLOEXEC, STORE_DESCRIPTOR);
    close(fd);
    if (store.fd >= 0)
        resources_opened(store.fd, FD_HIDDEN);
}

// Whether a statement has effects that a key would not cover.
static bool is_beyond_key(const struct wire_stmt *stmt)
{
    for (uint32_t i = 0; stmt->kind == STMT_LOAD && i < stmt->value_count; i++)
        if (stmt->values[i].kind == VALUE_CALLBACK)
            return true;
    for (uint32_t i = 0; stmt_traits[stmt->kind].has_place && i < stmt->place.step_count; i++)
        if (stmt->place.steps[i].deref)
            return true;
    return stmt->kind == STMT_FILE || stmt->kind == STMT_REPEAT || stmt->failing;
}

// Only between programs, as the heap may be mapped from one of them.
static void drop_passing_records(void)
{
    for (struct entry *entry = entries; entry < entries + ENTRIES; entry++)
        if (entry->offset >= LASTING_SIZE)
            *entry = (struct entry){0};
    store.passing = 0;
    store.is_full = false;
}

void memo_begin_program(const struct wire *program)
{
    wire = program;
    key = end = 0;
    map_key = coverage.tracked != NULL;
    if (!(grant_knows_needs() || run.is_costly) || store.fd < 0 || run.exact.layout ||
        run.is_scrutinised || run.scrutiny.lists_chances || run.cannot_reset || !heap_used().start)
        return;
    if (store.is_full)
        drop_passing_records();
    for (uint32_t i = 0; i < wire->stmt_count && !is_beyond_key(&wire->stmts[i]); i++) {
        const struct wire_stmt *stmt = &wire->stmts[i];
        is_reached[i] =
            stmt->kind != STMT_ASSERT && (stmt->kind != STMT_LOAD || stmt->flags & STMT_HEAP);
        if (stmt->kind == STMT_CALL && (grant_is_slow(symbols_function(stmt->symbol)) ||
                                        (run.is_costly && !(stmt->flags & STMT_TRACKED))))
            end = i + 1;
    }
}

static void reach_from(const struct wire_stmt *stmt)
{
    for (uint32_t i = 0; i < stmt->operand_count + stmt->extra_count; i++)
        is_reached[stmt->operands[i]] = true;
    if (stmt_traits[stmt->kind].has_place)
        is_reached[stmt->place.stmt] = true;
    for (uint32_t i = 0; stmt->kind == STMT_LOAD && i < stmt->value_count; i++) {
        uint8_t kind = stmt->values[i].kind;
        if (value_traits[kind].refers && !value_traits[kind].measures)
            is_reached[stmt->values[i].place.stmt] = true;
    }
}

// Whether the library may read and write a statement's object.
static bool is_exposed(uint32_t statement)
{
    return is_reached[statement] &&
           (wire->stmts[statement].addressed || objects[statement].on_heap);
}

static bool is_tracked(void)
{
    return wire->stmts[run.statement].flags & STMT_TRACKED;
}

static void add_to_key(const struct object *object)
{
    key = hash_bytes(object->data, object->size, key);
}

static void advance_key(void)
{
    const struct wire_stmt *call = &wire->stmts[run.statement];
    for (uint32_t i = run.statement + 1; i-- > 0;)
        if (is_reached[i])
            reach_from(&wire->stmts[i]);
    key = hash_number(run.function->cf_hash, key);
    for (uint32_t i = 0; i < call->operand_count + call->extra_count; i++)
        add_to_key(&objects[call->operands[i]]);
    for (uint32_t i = 0; i < run.statement; i++) {
        if (is_exposed(i)) {
            key = hash_number((uintptr_t)objects[i].data, key);
            add_to_key(&objects[i]);
        }
    }
    map_key = hash_number(key ^ is_tracked(), ~map_key);
}

enum direction {
    MEASURE,
    SAVE,
    LOAD,
};

struct transfer {
    enum direction direction;
    size_t offset; // In the store.
};

static void move(struct transfer *transfer, void *start, size_t size)
{
    if (transfer->direction == SAVE)
        arch_copy(store.bytes + transfer->offset, start, size);
    else if (transfer->direction == LOAD)
        arch_copy(start, store.bytes + transfer->offset, size);
    transfer->offset += size;
}

// Blocks name statements, whose numbers differ from program to program.
static void load_blocks(struct transfer *transfer, uint32_t recorded_statement)
{
    size_t count;
    struct block *blocks = (struct block *)heap_blocks(&count);
    for (struct block *block = blocks; block < blocks + count; block++) {
        struct block old = *block;
        move(transfer, block, sizeof *block);
        bool is_new = block->statement == recorded_statement;
        block->statement = is_new ? (uint16_t)run.statement : old.statement;
        block->object = is_new ? NO_STATEMENT : old.object;
    }
}

// The snapshot's parts say how large the heap is, so they come before it.
static size_t move_state(enum direction direction, const struct entry *entry,
                         const struct object *result)
{
    struct transfer transfer = {direction, entry->offset};
    move(&transfer, &run.memory, sizeof run.memory);
    move(&transfer, &run.allocated, sizeof run.allocated);
    move(&transfer, &world, sizeof world);
    move(&transfer, result->data, result->size);
    for (uint32_t i = 0; i < run.statement; i++)
        if (is_exposed(i))
            move(&transfer, objects[i].data, objects[i].size);
    size_t count;
    const struct snapshot_part *parts = snapshot_parts(&count);
    for (size_t i = 0; i < count; i++)
        move(&transfer, parts[i].span.start, parts[i].span.size);

    const struct block *blocks = heap_blocks(&count);
    if (direction == LOAD)
        load_blocks(&transfer, entry->statement);
    else
        move(&transfer, (void *)blocks, count * sizeof *blocks);
    struct span heap = heap_used();
    transfer.offset = (size_t)align_up((char *)transfer.offset, PAGE);
    if (direction == LOAD)
        heap_load(store.fd, transfer.offset);
    else
        move(&transfer, heap.start, heap.size);
    return transfer.offset;
}

static size_t move_map(enum direction direction, const struct entry *entry,
                       const struct object *result)
{
    (void)result;
    struct transfer transfer = {direction, entry->offset};
    move(&transfer, &run.result, sizeof run.result);
    if (coverage.tracked)
        move(&transfer, coverage.tracked, coverage.batch_map_size);
    else
        move(&transfer, coverage.map, coverage.size);
    return transfer.offset;
}

static const struct entry *find_record(uint64_t wanted)
{
    const struct entry *entry = &entries[wanted % ENTRIES];
    bool is_usable = entry->is_recorded && (entry->offset < LASTING_SIZE || run.is_costly);
    return entry->key == wanted && is_usable ? entry : NULL;
}

bool memo_replay(const struct object *result)
{
    began = 0;
    if (run.statement >= end || run.loop != NO_STATEMENT)
        return false;
    advance_key();
    const struct entry *state = find_record(key), *map = find_record(map_key);
    if (!state && run.is_costly && !is_tracked() && entries[key % ENTRIES].key == key)
        began = run_nanoseconds(CLOCK_MONOTONIC);
    if (!state || (is_tracked() && (!map || run.comparisons)))
        return false;
    move_state(LOAD, state, result);
    if (is_tracked())
        move_map(LOAD, map, result);
    return true;
}

// Between records it is read-only, so that a stray write cannot reach later programs.
static bool open_store(void)
{
    if (store.bytes)
        return run_protect(store.bytes, store.bytes + STORE_SIZE, PROT_READ | PROT_WRITE);
    long start =
        arch_syscall(SYS_mmap, 0, STORE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, store.fd, 0);
    store.bytes = start < 0 ? NULL : (char *)start;
    return store.bytes;
}

static size_t measure(struct entry *entry, __typeof__(move_state) *mover,
                      const struct object *result)
{
    return (size_t)align_up((char *)mover(MEASURE, entry, result), PAGE) - entry->offset;
}

// Gives the bytes that it took, or 0.
static size_t save(struct entry *entry, __typeof__(move_state) *mover, const struct object *result,
                   size_t size)
{
    if (!open_store())
        return 0;
    grant_add_time((uint32_t)(size / SAVED_PER_MS));
    // What follows the heap's top must read as zero, whatever an earlier record left there.
    size_t saved = mover(SAVE, entry, result);
    arch_fill(store.bytes + saved, 0, entry->offset + size - saved);
    run_protect(store.bytes, store.bytes + STORE_SIZE, PROT_READ);
    entry->is_recorded = true;
    return size;
}

// This part only fills, as the calls that come first are those that most programs start with.
static void record_lasting(uint64_t wanted, __typeof__(move_state) *mover,
                           const struct object *result)
{
    struct entry *entry = &entries[wanted % ENTRIES];
    if (entry->is_recorded && entry->offset < LASTING_SIZE)
        return;
    uint32_t earlier = entry->key == wanted ? entry->meetings : 0;
    *entry = (struct entry){wanted, earlier + 1, .statement = run.statement, .offset = store.used};
    size_t size = measure(entry, mover, result), next = store.used + size;
    bool is_wanted = next <= EAGER_SIZE || mover == move_map || earlier > size / SIZE_PER_MEETING;
    if (is_wanted && next <= LASTING_SIZE)
        store.used += save(entry, mover, result, size);
}

// A call is recorded once making it again has cost as much as that will.
static void record_passing(const struct object *result)
{
    struct entry *entry = &entries[key % ENTRIES];
    if (!began) {
        if (!entry->is_recorded || entry->offset >= LASTING_SIZE)
            *entry = (struct entry){.key = key};
        return;
    }
    int64_t ns = run_nanoseconds(CLOCK_MONOTONIC) - began;
    if (ns < 2 * REPLAY_NS)
        return;
    entry->statement = run.statement;
    entry->offset = LASTING_SIZE + store.passing;
    size_t size = measure(entry, move_state, result);
    entry->spent_ns += ns - REPLAY_NS - (int64_t)MIN_OF(size, 2 * HEAP_COPIED) / REPLAYED_PER_NS;
    if (entry->spent_ns < (int64_t)size || size > PASSING_SIZE / 2)
        return;
    store.is_full |= store.passing + size > PASSING_SIZE;
    if (!store.is_full)
        store.passing += save(entry, move_state, result, size);
}

void memo_record(const struct object *result, bool is_slow)
{
    if (run.statement >= end || run.loop != NO_STATEMENT || run.retire || !__libc_single_threaded ||
        !dispatch_saw_all() || resources_are_held() || handlers_have_changed())
        return;
    if (is_slow)
        record_lasting(key, move_state, result);
    else if (run.is_costly && !is_tracked())
        record_passing(result);
    if (is_slow && is_tracked() && find_record(key))
        record_lasting(map_key, move_map, result);
}
