#include "learn/experiment/measure.h"

#include "base/clock.h"
#include "base/hash.h"
#include "prog/generate/generate.h"
#include "prog/refine/refine.h"
#include "runner/fault.h"

// Samples that find nothing, as of a hang, may take this share of the time.
#define WASTE_SHARE 0.015

enum {
    LEAST_MIB = 8,
    BRIEF_MS = 300,
    MOST_ENDLESS = 2, // After so many plain calls that never returned, the rest get a brief wait.
    PLAIN_TRIES = 3,
    SMALL_NUMBER = 64,
    MOST_SAMPLES = 12,
    AGREEMENT_PERCENT = 25,
};

// What this process has found out about a function.
struct measurement {
    bool has_plain;
    bool is_promising; // The latest sample was the first to be slow and yet return.
    uint32_t samples;
    uint32_t patience_ms;    // For the next, beyond BRIEF_MS. It grows while they do not return.
    uint32_t sample_ms;      // Of its latest slow call,
    uint64_t sample_program; // and the hash of that program.
};

static struct measurement *measurement_of(struct learner *learner, const struct function *function)
{
    return table_obtain(&learner->measurements, function->hash, &learner->arena,
                        sizeof(struct measurement));
}

static struct need need_of(const struct learner *learner, const struct function *function)
{
    return needs_find(learner->needs, function->hash);
}

static void record(struct learner *learner, const struct function *function, struct cost cost,
                   enum need_basis basis)
{
    learner->failed |= !needs_record(learner->needs, learner->dir, function->name,
                                     (struct need){function->hash, cost, basis}, &learner->failure);
    if (learner->other_needs)
        needs_copy(learner->other_needs, learner->needs);
}

// The call in which a run met a limit, or NULL.
static const struct stmt *stopped_call(const struct shared_run *run, const struct prog *prog)
{
    return learner_ran_out(run) ? fault_call(&run->fault, prog) : NULL;
}

// A need on record is replaced only if it has become too small, as after a change to the library.
static void take_plain_cost(struct learner *learner, const struct function *function,
                            struct cost cost)
{
    struct measurement *measurement = measurement_of(learner, function);
    struct cost known = need_of(learner, function).cost;
    if (!measurement->has_plain && (cost.ms >= MAX_OF(NEED_LEAST_MS, 2 * known.ms) ||
                                    cost.mib >= MAX_OF(LEAST_MIB, 2 * known.mib)))
        record(learner, function, cost, NEED_PLAIN);
    measurement->has_plain = true;
}

// Takes the costs of the calls that returned. Gives the call that met a limit, or NULL.
static const struct stmt *run_plain(struct learner *learner, const struct prog *plain, uint32_t ms)
{
    const struct shared_run *run = learner_run(learner, plain, RUN_MEASURE, ms);
    for (uint32_t i = 0, calls = 0; i < plain->count && calls < run->cost_count; i++)
        if (plain->stmts[i]->kind == STMT_CALL)
            take_plain_cost(learner, plain->stmts[i]->function, run->costs[calls++]);
    return stopped_call(run, plain);
}

// Each round gets past one more slow call, such as the one that makes another's handle. False if
// one of them never returns.
static bool measure_program(struct learner *learner, const struct prog *plain)
{
    const struct stmt *slow = run_plain(learner, plain, LEARNER_PROBE_MS);
    // One that has returned before is slow here for what this program has done to its objects.
    while (slow && need_of(learner, slow->function).basis != NEED_ENDLESS &&
           !measurement_of(learner, slow->function)->has_plain) {
        bool is_patient = learner->endless_calls < MOST_ENDLESS;
        const struct stmt *next = run_plain(learner, plain, is_patient ? NEED_MOST_MS : BRIEF_MS);
        if (next && next->index <= slow->index) {
            learner->endless_calls++;
            if (is_patient && !measurement_of(learner, next->function)->has_plain)
                record(learner, next->function, (struct cost){0}, NEED_ENDLESS);
            return false;
        }
        slow = next;
    }
    return !slow;
}

static void measure_function(struct learner *learner, const struct function *function)
{
    struct measurement *measurement = measurement_of(learner, function);
    struct prog plain = {.api = learner->api};
    // A stream of its own, so that a chance time-out changes no other program.
    struct rng rng = {function->hash};
    struct generator generator = {
        .prog = &plain, .rules = learner->rules, .rng = &rng, .tame = true};
    for (int tries = 0; tries < PLAIN_TRIES && !measurement->has_plain; tries++) {
        generate_program(&generator, function);
        if (refine(&generator) && !measure_program(learner, &plain))
            break;
    }
    measurement->has_plain = true;
    prog_free(&plain);
}

bool measure_is_due(struct learner *learner, const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_CALL &&
            !measurement_of(learner, prog->stmts[i]->function)->has_plain)
            return true;
    return false;
}

bool measure_plain_calls(struct learner *learner, const struct prog *prog)
{
    struct cost before = needs_at_most(learner->needs, prog);
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_CALL)
            measure_function(learner, prog->stmts[i]->function);
    struct cost after = needs_at_most(learner->needs, prog);
    return after.ms > before.ms || after.mib > before.mib;
}

static void make_numbers_small(struct value *value)
{
    if (value->kind == VALUE_INT && value->domain == DOMAIN_ANY && value->bits >= SMALL_NUMBER)
        value->bits = 1;
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        make_numbers_small(&value->items[i]);
}

// What a call costs with small numbers. False if it takes longer than `ms`.
static bool sample(struct learner *learner, const struct prog *prog, const struct stmt *call,
                   uint32_t ms, struct cost *cost)
{
    struct prog cheap = {.api = learner->api};
    prog_copy(&cheap, prog);
    cheap.count = call->index + 1;
    uint32_t calls = 0;
    for (uint32_t i = 0; i < cheap.count; i++) {
        calls += cheap.stmts[i]->kind == STMT_CALL;
        if (cheap.stmts[i]->kind == STMT_LOAD)
            make_numbers_small(&cheap.stmts[i]->value);
    }
    const struct shared_run *run = learner_run(learner, &cheap, RUN_MEASURE, ms);
    prog_free(&cheap);
    *cost = run->cost_count == calls ? run->costs[calls - 1] : (struct cost){0};
    return run->fault.kind != FAULT_TIMEOUT;
}

static bool agree(uint32_t one, uint32_t other)
{
    return MAX_OF(one, other) * 100 <= MIN_OF(one, other) * (100 + AGREEMENT_PERCENT);
}

bool measure_slow_call(struct learner *learner, const struct prog *prog,
                       const struct shared_fault *fault)
{
    const struct stmt *call = fault_call(fault, prog);
    if (!call || fault->kind != FAULT_TIMEOUT)
        return false;
    struct measurement *measurement = measurement_of(learner, call->function);
    struct need known = need_of(learner, call->function);
    uint32_t ms = MIN_OF(BRIEF_MS + measurement->patience_ms, NEED_MOST_MS);
    double start = clock_now();
    double spare = WASTE_SHARE * (start - learner->opened) - learner->wasted_seconds;
    // A second sample is worth more, as it may settle the matter.
    if (known.basis == NEED_SEEN || measurement->samples == MOST_SAMPLES ||
        (spare < (ms - BRIEF_MS) / 1000.0 && !measurement->is_promising))
        return false;
    struct cost cost;
    if (!sample(learner, prog, call, ms, &cost))
        measurement->patience_ms += ms;
    const struct buffer *sampled = runner_program(learner->runner);
    uint64_t program = hash_bytes(sampled->data, sampled->size, 0);
    bool is_slow = cost.ms >= LEARNER_PROBE_MS + NEED_LENIENCY * known.cost.ms;
    if (is_slow && program != measurement->sample_program &&
        agree(cost.ms, measurement->sample_ms)) {
        cost.mib = MAX_OF(cost.mib, known.cost.mib);
        record(learner, call->function, cost, NEED_SEEN);
        return true;
    }
    learner->wasted_seconds += clock_now() - start;
    measurement->is_promising = is_slow && !measurement->sample_ms;
    measurement->samples += cost.ms > 0 || ms == NEED_MOST_MS;
    if (is_slow) {
        measurement->sample_ms = cost.ms;
        measurement->sample_program = program;
    }
    return false;
}
