// Each call of the trace is the end of one program. The harness's guard pages show how large the
// arrays of unknown size must be.
#include "learn/record/filter.h"

#include "base/clock.h"
#include "base/hash.h"
#include "learn/record/capture/unpack.h"
#include "learn/record/evidence.h"
#include "learn/trial.h"
#include "prog/binary.h"
#include "prog/value.h"

#include <string.h>
#include <unistd.h>

// A place in the test is given up after this long, and so many programs, without a gain.
#define IDLE_SECONDS 0.03

enum {
    IDLE_PROGRAMS = 3,
    REPLAY_MS = 2000,
    MOST_GROWTHS = 400,
    SHORTEST_SECRET = 6, // A shorter value of the environment is more likely there by chance.
};

struct place_record {
    double wasted;
    unsigned misses;
};

struct filter {
    struct learner *learner;
    struct filter_sink sink;
    struct filter_counts counts;
    struct arena arena;
    struct cutter cutter;
    struct cut cut;
    struct evidence evidence;
    struct table seen, places, covered, related;
    struct buffer bytes;
};

// The least of the call's integers that is enough may well be the size; else it doubles.
static uint64_t next_count(const struct stmt *call, uint64_t least)
{
    uint64_t best = 2 * least;
    bool is_told = false;
    for (uint32_t i = 0; call->kind == STMT_CALL && i < call->operand_count; i++) {
        const struct value *value = &call->operands[i]->value;
        if (value->kind == VALUE_INT && value->bits >= least &&
            value->bits <= LIMIT_FILE_SIZE / 16 && (!is_told || value->bits < best)) {
            best = value->bits;
            is_told = true;
        }
    }
    return best;
}

static void fix_lengths(struct value *value, const struct stmt *array)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        fix_lengths(&value->items[i], array);
    if (value->kind == VALUE_LENGTH && value->place.stmt == array)
        value_set_int(value, stmt_length(array));
    else if (value->kind == VALUE_SIZE && value->place.stmt == array)
        value_set_int(value, stmt_count(array) * stmt_unit_size(array));
}

// Makes the overrun object larger, with what lay after it in the test.
static bool grow(struct cut *cut, const struct shared_fault *fault)
{
    struct prog *prog = &cut->prog;
    struct stmt *load = fault->kind == FAULT_OVERRUN && fault->object < prog->count &&
                                fault->object_offset >= 0 && fault->statement < prog->count
                            ? prog->stmts[fault->object]
                            : NULL;
    const struct note *note = load && load->kind == STMT_LOAD ? cut->notes[load->index] : NULL;
    if (!note || (!note->memory && !stmt_is_array(load)))
        return false;
    uint64_t unit = stmt_unit_size(load);
    uint64_t count =
        next_count(prog->stmts[fault->statement], (uint64_t)fault->object_offset / unit + 1);
    if (count * unit > LIMIT_OBJECT_SIZE)
        return false;
    // The test passed a number, which was no length after all.
    for (uint32_t i = load->index + 1; i < prog->count; i++)
        fix_lengths(&prog->stmts[i]->value, load);
    if (note->memory)
        unpack_array(prog, load, (uint32_t)count, note->memory, note->memory_size);
    else
        load->count = (uint32_t)count;
    return true;
}

// A test may pass a variable's value on, or have a copy in its memory, and a seed may end up in a
// finding that is sent to others.
static void mask_environment(struct value *value)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        mask_environment(&value->items[i]);
    if (value->kind != VALUE_BYTES && value->kind != VALUE_STRING)
        return;
    for (char **variable = environ; *variable && value->count >= SHORTEST_SECRET; variable++) {
        const char *secret = strchrnul(*variable, '=');
        size_t size = strlen(secret += *secret != 0);
        for (uint8_t *at = value->bytes;
             size >= SHORTEST_SECRET &&
             (at = memmem(at, (size_t)(value->bytes + value->count - at), secret, size));
             at += size)
            memset(at, 'x', size);
    }
}

static const struct shared_run *replay(struct filter *filter)
{
    const struct shared_run *run = NULL;
    int growths = 0;
    do {
        for (uint32_t i = 0; i < filter->cut.prog.count; i++)
            mask_environment(&filter->cut.prog.stmts[i]->value);
        if (!prog_validate(&filter->cut.prog, NULL) ||
            !binary_encode(&filter->cut.prog, &filter->bytes, NULL))
            return NULL;
        run = learner_run(filter->learner, &filter->cut.prog, RUN_TRACED, REPLAY_MS);
    } while (run->outcome == OUTCOME_FAULT && growths++ < MOST_GROWTHS &&
             grow(&filter->cut, &run->fault));
    return run;
}

// Marks what the tracked call has covered. Its loop counts do not matter.
static bool adds_coverage(struct filter *filter, const struct function *function, bool is_plain,
                          bool marks)
{
    uint32_t count = 0;
    const uint8_t *counts = learner_edges(filter->learner, function, &count);
    uint64_t key = function->hash + is_plain;
    bool adds = !table_get(&filter->covered, key);
    if (adds && marks)
        table_put(&filter->covered, key, arena_alloc(&filter->arena, count / 8 + 1));
    uint8_t *known = table_get(&filter->covered, key);
    for (uint32_t i = 0; known && i < count; i++) {
        adds |= counts[i] && !(known[i / 8] >> i % 8 & 1);
        known[i / 8] |= (marks && counts[i]) << i % 8;
    }
    return adds;
}

static uint64_t coverage_of(struct filter *filter, const struct shared_run *run,
                            const struct function *function)
{
    uint32_t count = 0;
    const uint8_t *counts = learner_edges(filter->learner, function, &count);
    return run ? hash_bytes(counts, count, run->outcome) : 0;
}

// Most calls that could have changed a handle did not, as far as the last call can tell.
static void shorten(struct filter *filter, struct stmt *target, bool is_plain, uint64_t coverage)
{
    struct cut whole = filter->cut;
    filter->cut = (struct cut){.prog = {.api = whole.prog.api}};
    bool is_same = false;
    for (unsigned extent = 0; !is_same && extent < whole.extent; extent++)
        is_same = cut_program(&filter->cutter, target, is_plain, extent, &filter->cut) &&
                  filter->cut.prog.count < whole.prog.count &&
                  coverage_of(filter, replay(filter), target->function) == coverage;
    prog_free(is_same ? &whole.prog : &filter->cut.prog);
    filter->cut = is_same ? filter->cut : whole;
}

// What a buffer held before a call wrote to it is mostly left over from something else.
static void blank_outputs(struct filter *filter, const struct function *function, uint64_t coverage)
{
    struct prog *prog = &filter->cut.prog;
    struct prog trial = {.api = prog->api};
    bool has_any = false;
    prog_copy(&trial, prog);
    for (uint32_t i = 0; i < trial.count; i++) {
        struct value *value = &trial.stmts[i]->value;
        if (filter->cut.notes[i] && filter->cut.notes[i]->is_written &&
            (value->kind == VALUE_BYTES || value->kind == VALUE_INT)) {
            value_set_zero(value);
            has_any = true;
        }
    }
    bool is_same =
        has_any && coverage_of(filter, learner_run(filter->learner, &trial, RUN_TRACED, REPLAY_MS),
                               function) == coverage;
    for (uint32_t i = 0; is_same && i < trial.count; i++)
        if (trial.stmts[i]->value.kind == VALUE_ZERO)
            value_set_zero(&prog->stmts[i]->value);
    prog_free(&trial);
}

// For a program that has just replayed cleanly.
static enum fate weigh(struct filter *filter, const struct shared_run *run, struct stmt *target,
                       bool is_plain)
{
    if (!adds_coverage(filter, target->function, is_plain, false))
        return FATE_REDUNDANT;
    uint64_t coverage = coverage_of(filter, run, target->function);
    shorten(filter, target, is_plain, coverage);
    blank_outputs(filter, target->function, coverage);
    if (learner_run(filter->learner, &filter->cut.prog, RUN_TRACED, LEARNER_TIMEOUT_MS)->outcome ==
        OUTCOME_FAULT)
        return FATE_SLOW;
    adds_coverage(filter, target->function, is_plain, true);
    return FATE_KEPT;
}

static enum fate judge(struct filter *filter, const struct shared_run *run, struct stmt *target,
                       bool is_plain)
{
    if (!run || run->outcome == OUTCOME_REFUSED)
        return FATE_TOO_LARGE;
    if (run->outcome == OUTCOME_FAULT)
        return FATE_FAULTS;
    bool is_left_as_in_test = outcome_info[run->outcome].leaves_call &&
                              !trace_note(filter->cutter.trace, target)->has_returned &&
                              run->statement == prog_target(&filter->cut.prog)->index;
    if (run->outcome == OUTCOME_DONE || is_left_as_in_test)
        return weigh(filter, run, target, is_plain);
    return run->outcome == OUTCOME_ASSERT ? FATE_FAILS : FATE_ENDS;
}

static void keep(struct filter *filter, bool is_plain)
{
    struct prog *prog = &filter->cut.prog;
    const struct function *function = prog_target(prog)->function;
    filter->sink.keep(filter->sink.context, prog);
    if (!is_plain)
        return;
    trial_by_test(filter->learner, prog);
    if (!table_get(&filter->related, function->hash))
        evidence_relate(&filter->evidence, prog);
    table_put(&filter->related, function->hash, filter);
}

static enum fate try_program(struct filter *filter, struct stmt *target, bool is_plain)
{
    struct prog *prog = &filter->cut.prog;
    if (!cut_program(&filter->cutter, target, is_plain, CUT_WHOLE, &filter->cut)) {
        filter->cut.has_flow = false;
        filter->counts.cut++;
        return FATE_TOO_LARGE;
    }
    if (prog_validate(prog, NULL) && binary_encode(prog, &filter->bytes, NULL)) {
        uint64_t hash = hash_bytes(filter->bytes.data, filter->bytes.size, 0);
        if (table_get(&filter->seen, hash))
            return FATE_REPEATED;
        table_put(&filter->seen, hash, filter);
    }
    bool has_flow = filter->cut.has_flow;
    const struct shared_run *run = replay(filter);
    enum fate fate = judge(filter, run, target, is_plain);
    filter->cut.has_flow = has_flow;
    bool is_clean = fate == FATE_KEPT || fate == FATE_REDUNDANT || fate == FATE_SLOW;
    filter->counts.cut++;
    filter->counts.clean += is_clean;
    filter->counts.kept += fate == FATE_KEPT;
    if (!is_clean)
        filter->sink.reject(filter->sink.context, prog, run);
    else if (is_plain)
        evidence_measure(&filter->evidence, &filter->cut);
    if (fate == FATE_KEPT)
        keep(filter, is_plain);
    return fate;
}

static enum fate try_call(struct filter *filter, struct stmt *call)
{
    const struct note *note = trace_note(filter->cutter.trace, call);
    struct place_record *record =
        table_obtain(&filter->places, note->place, &filter->arena, sizeof *record);
    if (!rules_of(filter->learner->rules, call->function)->is_target)
        return FATE_UNTRACKED;
    if (note->is_folded)
        return FATE_REPEATED;
    if (record->misses >= IDLE_PROGRAMS && record->wasted > IDLE_SECONDS)
        return FATE_GIVEN_UP;
    double start = clock_now();
    enum fate fate = try_program(filter, call, true);
    if (filter->cut.has_flow && try_program(filter, call, false) == FATE_KEPT)
        fate = FATE_KEPT;
    bool gains = fate == FATE_KEPT;
    record->wasted = gains ? 0 : record->wasted + clock_now() - start;
    record->misses = gains ? 0 : record->misses + 1;
    return fate;
}

struct filter_counts filter_trace(struct learner *learner, struct trace *trace,
                                  struct filter_sink sink)
{
    struct filter filter = {learner, sink, .cutter = {.trace = trace},
                            .cut = {.prog = {.api = learner->api}},
                            .evidence = {.learner = learner}};
    learner->basis = BASIS_TEST;
    trace_fold(trace);
    for (uint32_t i = 0; i < trace->call_count && !learner->failed; i++)
        trace->fates[trace->calls[i]->function->id].calls[try_call(&filter, trace->calls[i])]++;
    evidence_conclude(&filter.evidence);
    learner->basis = BASIS_FAULT;
    prog_free(&filter.cut.prog);
    arena_free(&filter.cutter.scratch);
    table_free(&filter.seen);
    table_free(&filter.places);
    table_free(&filter.covered);
    table_free(&filter.related);
    buffer_free(&filter.bytes);
    arena_free(&filter.arena);
    return filter.counts;
}
