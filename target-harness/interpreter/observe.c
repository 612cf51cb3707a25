// What a call did is the difference between two looks: at the contents of the program's objects, at
// the blocks that its pointers lead to, and at every word that points to what an argument does.
#include "target-harness/interpreter/observe.h"

#include "base/hash.h"
#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/interpreter/cells.h"
#include "target-harness/snapshot.h"

enum {
    MOST_SEARCHED = 256 << 10, // Of one block, or of one part of the library's data.
    MOST_HOLDERS = 4096,
    MOST_CONTENT = 64 << 10, // Of one value.
    STATIC_CONTENT = 512,    // Of memory whose end is not known.
};

// Each statement before the call.
static struct {
    uint64_t hash;
    uint64_t shown_in;        // The serial of the latest program in which a call has followed it.
    const void *live_pointer; // What it held, if that led into a live block.
} before[LIMIT_STATEMENTS];

// What the arguments point into.
static struct lent {
    struct span span;
    uint32_t argument;
    const void *last_holder;
} lent[LIMIT_ARGUMENTS];
static size_t lent_count;
static struct span lent_hull;

// The words that pointed there before the call.
static struct holder {
    const char *word;
    const struct lent *lent;
} holders[MOST_HOLDERS];
static size_t holder_count;

static void describe_pointer(struct shared_event *event, const char *pointer)
{
    struct target target = objects_locate(pointer);
    size_t size = sizeof event->bytes;
    event->origin = target.origin;
    event->other = target.statement;
    if (target.start) {
        event->offset = (uint32_t)(pointer - target.start);
        event->extent = target.size;
        size = MIN_OF(size, target.size - MIN_OF(event->offset, target.size));
    } else if (modules_find(pointer)) {
        event->origin = ORIGIN_STATIC;
    }
    if (target.origin != ORIGIN_NULL && target.origin != ORIGIN_FREED)
        event->size = (uint32_t)(size - arch_copy(event->bytes, pointer, size));
}

static void add_content(struct shared_event *event, const char *data, size_t size)
{
    struct shared_run *record = run.record;
    uint32_t used = MIN_OF(record->content_size, SCRUTINY_CONTENTS);
    size = MIN_OF(MIN_OF(size, MOST_CONTENT), SCRUTINY_CONTENTS - used);
    event->content = used;
    event->content_size = (uint32_t)(size - arch_copy(record->contents + used, data, size));
    record->content_size = used + event->content_size;
}

static struct shared_event *describe(enum event_kind kind, uint32_t subject, const char *data,
                                     uint32_t size, uint8_t class)
{
    struct shared_event *event = run_event(kind, subject);
    if (!event)
        return NULL;
    if (class != CALLFUZZ_OTHER)
        event->value = (uint64_t)cells_number(data, size, class);
    if (class == CALLFUZZ_POINTER) {
        describe_pointer(event, pointer_at(data));
    } else {
        event->size = MIN_OF(size, sizeof event->bytes);
        arch_copy(event->bytes, data, event->size);
    }
    if (!run.scrutiny.stack_fill || kind == EVENT_ARGUMENT)
        return event;
    if (class != CALLFUZZ_POINTER)
        add_content(event, data, size);
    else if (event->size)
        add_content(event, pointer_at(data),
                    event->extent ? event->extent - event->offset : STATIC_CONTENT);
    return event;
}

static uint64_t hash_object(uint32_t statement)
{
    return hash_bytes(objects[statement].data, objects[statement].size, 0);
}

static const void *live_pointer_in(const struct wire *wire, uint32_t statement)
{
    const struct wire_stmt *stmt = &wire->stmts[statement];
    if (stmt->class != CALLFUZZ_POINTER || wire_is_array(stmt))
        return NULL;
    const void *pointer = pointer_at(objects[statement].data);
    const struct block *block = heap_find(pointer);
    return block && !block->freed ? pointer : NULL;
}

static void note_lent(uint32_t argument, const void *pointer)
{
    struct target target = objects_locate(pointer);
    if (!target.start)
        return;
    struct span span = {target.start, MAX_OF(target.size, 1)};
    char *low = lent_count ? MIN_OF(lent_hull.start, span.start) : span.start;
    char *high =
        MAX_OF(lent_count ? lent_hull.start + lent_hull.size : low, span.start + span.size);
    lent_hull = (struct span){low, (size_t)(high - low)};
    lent[lent_count++] = (struct lent){span, argument, NULL};
}

// `place` describes the memory that `word` lies in.
typedef void holder_visitor(const char *word, struct lent *what, const struct target *place);

static void search_memory(const struct target *place, holder_visitor *visit)
{
    const char *end = place->start + MIN_OF(place->size, MOST_SEARCHED);
    const char *word = place->start + (-(uintptr_t)place->start % sizeof(void *));
    for (; word + sizeof(void *) <= end; word += sizeof(void *)) {
        const void *pointer = pointer_at(word);
        if (!span_holds(lent_hull, pointer))
            continue;
        for (struct lent *what = lent; what < lent + lent_count; what++)
            if (span_holds(what->span, pointer) && !span_holds(what->span, word))
                visit(word, what, place);
    }
}

static void search_holders(holder_visitor *visit)
{
    if (lent_count == 0 || !run.seeks_holders)
        return;
    size_t count;
    const struct block *blocks = heap_blocks(&count);
    for (const struct block *block = blocks; block < blocks + count; block++) {
        enum origin origin = block->statement == NO_STATEMENT ? ORIGIN_STATIC : ORIGIN_HEAP;
        if (!block->freed && block->object == NO_STATEMENT)
            search_memory(
                &(struct target){origin, block->statement, block->start, block->size, false},
                visit);
    }
    const struct snapshot_part *parts = snapshot_parts(&count);
    for (const struct snapshot_part *part = parts; part < parts + count; part++)
        if (part->owner == DATA_LIBRARY)
            search_memory(&(struct target){ORIGIN_STATIC, NO_STATEMENT, part->span.start,
                                           (uint32_t)part->span.size, false},
                          visit);
}

static void remember_holder(const char *word, struct lent *what, const struct target *place)
{
    (void)place;
    if (holder_count < MOST_HOLDERS)
        holders[holder_count++] = (struct holder){word, what};
}

static void report_new_holder(const char *word, struct lent *what, const struct target *place)
{
    // With too many old holders to remember, a new one cannot be told.
    if (what->last_holder == place->start || holder_count == MOST_HOLDERS)
        return;
    for (size_t i = 0; i < holder_count; i++)
        if (holders[i].word == word && holders[i].lent == what)
            return;
    const struct block *block = heap_find(what->span.start);
    struct shared_event *event =
        block && block->freed ? NULL : run_event(EVENT_KEPT, what->argument);
    what->last_holder = place->start;
    if (event) {
        event->origin = place->origin;
        event->other = place->statement;
        event->value = (uintptr_t)word;
        event->offset = (uint32_t)(word - place->start);
        event->extent = place->size;
    }
}

void observe_before(const struct wire *wire, void *const *arguments)
{
    for (uint32_t i = 0; i < run.statement; i++) {
        bool present = objects_exists(wire, i);
        before[i].hash = present && wire->stmts[i].addressed ? hash_object(i) : 0;
        before[i].live_pointer = present ? live_pointer_in(wire, i) : NULL;
    }
    lent_count = holder_count = 0;
    for (uint32_t i = 0; i < run.function->cf_param_count; i++) {
        struct callfuzz_operand param = run.function->cf_params[i];
        describe(EVENT_ARGUMENT, i, arguments[i], param.cf_size, param.cf_class);
        if (param.cf_class == CALLFUZZ_POINTER)
            note_lent(i, pointer_at(arguments[i]));
    }
    search_holders(remember_holder);
}

void observe_after(const struct wire *wire, int error)
{
    for (uint32_t i = 0; i < run.statement; i++) {
        const void *pointer = before[i].live_pointer;
        if (pointer && objects_locate(pointer).origin == ORIGIN_FREED)
            describe(EVENT_FREED, i, (const char *)&pointer, sizeof pointer, CALLFUZZ_POINTER);
    }
    struct callfuzz_operand result = run.function->cf_result;
    struct shared_event *event = describe(EVENT_RESULT, run.statement, objects[run.statement].data,
                                          result.cf_size, result.cf_class);
    if (event && (wire_is_integer(result.cf_class) ||
                  (result.cf_class == CALLFUZZ_POINTER && !event->value)))
        event->other = (uint16_t)error;
    if (event) {
        event->output = run.output;
        event->has_thrown = callfuzz_extras.cf_has_caught;
    }
    for (uint32_t i = 0; i < run.statement; i++) {
        const struct wire_stmt *stmt = &wire->stmts[i];
        // Under one fill a call may write just what is there, so a comparer needs that too.
        bool is_new = run.scrutiny.stack_fill && before[i].shown_in != run.serial;
        before[i].shown_in = run.serial;
        if (stmt->addressed && objects_exists(wire, i) &&
            (is_new || hash_object(i) != before[i].hash))
            describe(EVENT_WROTE, i, objects[i].data, objects[i].size,
                     wire_is_array(stmt) ? CALLFUZZ_OTHER : stmt->class);
    }
    search_holders(report_new_holder);
}
