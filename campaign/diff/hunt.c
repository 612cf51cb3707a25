// The queue has one program for each path, and its values are often zeros, which most changes to a
// formula leave alone. So each function is also tried with other values.
#include "campaign/diff/hunt.h"

#include "afl-mutator/mutations/mutate.h"
#include "base/clock.h"
#include "base/hash.h"
#include "learn/oracles/ending.h"
#include "prog/refine/refine.h"
#include "prog/refine/shrink.h"
#include "prog/text/text.h"
#include "triage/programs/verdict.h"

#define SHRINK_SECONDS 2.0
// For other values: the time for one function, and for all.
#define VARY_SECONDS 0.5
#define ALL_VARY_SECONDS 40.0

enum {
    QUESTIONINGS = 3, // Of each program, since a change of state shows only when it is asked about.
    VARIATIONS = 8192, // For one function.
    MOST_HANGS = 2,    // After which a function is left alone.
    WALK = 32,         // Variations that build on each other.
};

static bool is_left_out(const struct hunt *hunt, const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct function *function = prog->stmts[i]->function;
        if (!function)
            continue;
        if (words_contain(hunt->missing, function->name) ||
            hunt->trails[function->id].hangs >= MOST_HANGS)
            return true;
        for (uint32_t j = 0; j < function->callee_count; j++)
            if (words_contain(hunt->missing, function->callees[j]))
                return true;
    }
    return false;
}

static bool differs_at_end(struct hunt *hunt, const struct prog *prog, bool by_fault)
{
    struct difference difference = builds_compare(&hunt->builds, prog, true);
    return difference.aspect && (difference.aspect == ASPECT_END) == by_fault &&
           prog->stmts[difference.statement] == prog_target(prog);
}

// True if the program ran to its end, and alike. Else it may have been cut short.
static bool consider(struct hunt *hunt, struct prog *prog)
{
    if (is_left_out(hunt, prog))
        return false;
    struct difference difference = builds_compare(&hunt->builds, prog, false);
    hunt->compared += hunt->builds.runs[1]->outcome != OUTCOME_REFUSED;
    if (!difference.aspect)
        return hunt->builds.runs[0]->outcome == OUTCOME_DONE;
    struct stmt *call = prog->stmts[difference.statement];
    struct trail *trail = &hunt->trails[call->function->id];
    bool by_fault = difference.aspect == ASPECT_END;
    for (int i = 0; i < 2; i++)
        trail->hangs += hunt->builds.runs[i]->outcome == OUTCOME_FAULT &&
                        hunt->builds.runs[i]->fault.kind == FAULT_TIMEOUT;
    prog_end_at(prog, call->index, call);
    // A fault may yet turn out to be the program's own.
    bool is_better = !trail->best.count ||
                     (by_fault == trail->only_faults ? prog->count < trail->best.count : !by_fault);
    if (is_better && differs_at_end(hunt, prog, by_fault)) {
        prog_copy(&trail->best, prog);
        trail->only_faults = by_fault;
    }
    return false;
}

static struct generator generator_for(struct hunt *hunt, struct prog *prog)
{
    return (struct generator){
        .prog = prog, .rules = hunt->learner->rules, .rng = &hunt->learner->rng};
}

static void question(struct hunt *hunt, const struct prog *prog, struct prog *scratch)
{
    struct generator generator = generator_for(hunt, scratch);
    prog_copy(scratch, prog);
    if (ending_ask(&generator))
        consider(hunt, scratch);
}

static void replay(struct hunt *hunt, const struct file_list *inputs)
{
    struct learner *learner = hunt->learner;
    struct prog prog = {.api = learner->api}, scratch = {0};
    struct table seen = {0};
    struct buffer bytes = {0};
    for (size_t i = 0; i < inputs->count && !hunt->builds.failed; i++) {
        bool is_read = file_read(inputs->paths[i], LIMIT_TEXT_SIZE, &bytes, NULL);
        uint64_t hash = hash_bytes(bytes.data, bytes.size, 0);
        // Builds need not allocate alike, so a failure would not be the same one in both.
        if (!is_read || table_get(&seen, hash) ||
            !prog_read(&prog, "", bytes.data, bytes.size, NULL) || !prog_target(&prog) ||
            prog_find_failure(&prog) || !refine_check(&prog, learner->rules, NULL))
            continue;
        table_put(&seen, hash, &seen);
        struct trail *trail = &hunt->trails[prog_target(&prog)->function->id];
        struct word kept = {arena_copy(&learner->arena, bytes.data, bytes.size),
                            (uint32_t)bytes.size};
        ARENA_PUSH(&learner->arena, trail->programs, trail->program_count, kept);
        for (int round = 0; round < QUESTIONINGS; round++)
            question(hunt, &prog, &scratch);
        consider(hunt, &prog);
    }
    prog_free(&prog);
    prog_free(&scratch);
    table_free(&seen);
    buffer_free(&bytes);
}

static bool is_settled(const struct trail *trail)
{
    return trail->best.count && !trail->only_faults;
}

// Each step starts from the last program that ran to its end.
static void walk(struct hunt *hunt, struct word start, double deadline)
{
    struct prog parent = {.api = hunt->learner->api}, child = {0};
    struct mutator mutator = {generator_for(hunt, &child), .focus = FOCUS_ARGUMENTS};
    bool is_read = prog_read(&parent, "", start.bytes, start.size, NULL);
    for (int step = 0; is_read && step < WALK && clock_now() < deadline; step++) {
        prog_copy(&child, &parent);
        if (refine(&mutator.generator) && mutate(&mutator) && mutate_finish(&mutator) &&
            consider(hunt, &child))
            prog_copy(&parent, &child);
    }
    if (is_read)
        question(hunt, &parent, &child);
    prog_free(&parent);
    prog_free(&child);
}

static void vary(struct hunt *hunt, const struct trail *trail, double seconds)
{
    double deadline = clock_now() + seconds;
    for (int made = 0; trail->program_count && made < VARIATIONS && !is_settled(trail) &&
                       !hunt->builds.failed && clock_now() < deadline;
         made += WALK)
        walk(hunt, trail->programs[rng_below(&hunt->learner->rng, trail->program_count)], deadline);
}

static void shrink(struct hunt *hunt, struct trail *trail)
{
    struct shrinker shrinker = {0};
    double deadline = clock_now() + SHRINK_SECONDS;
    shrink_start(&shrinker, &trail->best, hunt->learner->rules, true);
    while (clock_now() < deadline && shrink_next(&shrinker))
        shrink_judge(&shrinker, differs_at_end(hunt, &shrinker.candidate, trail->only_faults));
    prog_copy(&trail->best, &shrinker.best);
    shrink_free(&shrinker);
}

// What a build does with a caller's mistake is chance.
static bool is_misuse(struct hunt *hunt, const struct prog *prog)
{
    struct learner *learner = hunt->learner;
    builds_compare(&hunt->builds, prog, false);
    int side = hunt->builds.runs[1]->outcome == OUTCOME_FAULT;
    if (hunt->builds.runs[side]->outcome != OUTCOME_FAULT)
        return false;
    struct shared_fault fault = hunt->builds.runs[side]->fault;
    struct runner *own = learner->runner;
    struct prog copy = {0};
    prog_copy(&copy, prog);
    learner->runner = hunt->builds.runners[side];
    bool is_blamed = verdict_reach(learner, &copy, &fault, false, &learner->arena).breach;
    learner->runner = own;
    prog_free(&copy);
    return is_blamed;
}

void hunt_run(struct hunt *hunt, const struct file_list *inputs)
{
    uint32_t count = hunt->learner->api->function_count;
    hunt->trails = arena_alloc(&hunt->learner->arena, count * sizeof *hunt->trails);
    replay(hunt, inputs);
    double end = clock_now() + ALL_VARY_SECONDS;
    for (uint32_t i = 0; i < count; i++)
        vary(hunt, &hunt->trails[i], MIN_OF(VARY_SECONDS, (end - clock_now()) / (count - i)));
    for (struct trail *trail = hunt->trails; trail < hunt->trails + count; trail++) {
        if (trail->best.count)
            shrink(hunt, trail);
        if (trail->only_faults && is_misuse(hunt, &trail->best))
            trail->best.count = 0;
    }
}

void hunt_close(struct hunt *hunt)
{
    for (uint32_t i = 0; hunt->trails && i < hunt->learner->api->function_count; i++)
        prog_free(&hunt->trails[i].best);
    builds_close(&hunt->builds);
}
