// Keeps the notes, and folds repeated calls.
#include "learn/record/trace.h"

#include <stdlib.h>

enum {
    LONGEST_BODY = 6,
    LEAST_ROUNDS = 3,
};

void trace_free(struct trace *trace)
{
    prog_free(&trace->prog);
}

struct note *trace_note(struct trace *trace, const struct stmt *stmt)
{
    struct arena *arena = &trace->prog.arena;
    while (trace->note_count <= stmt->index)
        ARENA_PUSH(arena, trace->notes, trace->note_count, NULL);
    if (!trace->notes[stmt->index])
        trace->notes[stmt->index] = arena_alloc(arena, sizeof(struct note));
    return trace->notes[stmt->index];
}

void trace_add_changer(struct trace *trace, const struct stmt *object, struct stmt *changer)
{
    struct note *note = trace_note(trace, object);
    if (!note->changer_count || note->changers[note->changer_count - 1] != changer)
        ARENA_PUSH(&trace->prog.arena, note->changers, note->changer_count, changer);
}

uint64_t trace_count_fate(const struct trace *trace, enum fate fate)
{
    uint64_t calls = 0;
    for (uint32_t i = 0; i < trace->prog.api->function_count; i++)
        calls += trace->fates[i].calls[fate];
    return calls;
}

void trace_truncate(struct trace *trace, uint32_t count)
{
    for (uint32_t i = count; i < trace->note_count; i++)
        trace->notes[i] = NULL;
    trace->prog.count = count;
}

static bool are_alike(struct trace *trace, const struct stmt *a, const struct stmt *b)
{
    const struct note *left = trace_note(trace, a), *right = trace_note(trace, b);
    return left->likeness && left->likeness == right->likeness && left->process == right->process;
}

// Gives how many calls the loop that starts at the first takes up, or 0.
static uint32_t fold_at(struct trace *trace, struct stmt **calls, uint32_t count, uint32_t period)
{
    uint32_t end = period;
    while (end < count && are_alike(trace, calls[end], calls[end - period]))
        end++;
    uint32_t rounds = end / period;
    if (rounds < LEAST_ROUNDS)
        return 0;
    struct arena *arena = &trace->prog.arena;
    struct loop loop = {arena_copy(arena, calls, period * sizeof(struct stmt *)), period,
                        rounds - 1};
    struct loop *kept = arena_copy(arena, &loop, sizeof loop);
    for (uint32_t i = 0; i < rounds * period; i++) {
        trace_note(trace, calls[i])->loop = i < period ? kept : NULL;
        trace_note(trace, calls[i])->is_folded = i >= period;
    }
    return rounds * period;
}

static int compare_calls(const void *a, const void *b, void *trace)
{
    const struct stmt *left = *(struct stmt *const *)a, *right = *(struct stmt *const *)b;
    uint32_t ours = trace_note(trace, left)->process, theirs = trace_note(trace, right)->process;
    if (ours != theirs)
        return ours < theirs ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

void trace_fold(struct trace *trace)
{
    if (trace->call_count)
        qsort_r(trace->calls, trace->call_count, sizeof(struct stmt *), compare_calls, trace);
    for (uint32_t i = 0; i < trace->call_count;) {
        uint32_t taken = 0;
        for (uint32_t period = 1; !taken && period <= LONGEST_BODY; period++)
            taken = fold_at(trace, trace->calls + i, trace->call_count - i, period);
        i += MAX_OF(taken, 1);
    }
}
