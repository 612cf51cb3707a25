#include "campaign/why/inquiry.h"

#include "base/clock.h"
#include "campaign/why/deed.h"
#include "learn/edges.h"
#include "prog/binary.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"

#include <string.h>

enum {
    FEW_PROGRAMS = 4,
    FEW_TRIALS = 16,
    MANY_PROGRAMS = 400,
    MANY_TRIALS = 240,
    OPENER_WEIGHT = 8,
    TIMEOUT_MS = 100, // Besides what its functions are known to need.
};

static struct study *study_of(struct inquiry *inquiry, const struct function *function)
{
    return &inquiry->studies[function->id];
}

static void add_once(struct arena *arena, struct file_list *list, const char *path)
{
    if (!list->count || list->paths[list->count - 1] != path)
        ARENA_PUSH(arena, list->paths, list->count, path);
}

static void index_programs(struct inquiry *inquiry, const struct file_list *programs, bool is_queue)
{
    struct prog *prog = &inquiry->prog;
    for (size_t i = 0; i < programs->count && inquiry_has_time(inquiry); i++) {
        if (!prog_load(prog, programs->paths[i], NULL))
            continue;
        for (uint32_t j = 0; j < prog->count; j++) {
            if (prog->stmts[j]->kind != STMT_CALL)
                continue;
            struct study *study = study_of(inquiry, prog->stmts[j]->function);
            add_once(inquiry->arena, &study->calling, programs->paths[i]);
            if (is_queue && stmt_is_tracked(prog->stmts[j]))
                add_once(inquiry->arena, &study->tracking, programs->paths[i]);
        }
    }
}

// A function that only supplies arguments may fail too, and a trial of it has to track it.
static void let_all_be_tracked(struct rules *rules)
{
    for (uint32_t i = 0; i < rules->api->function_count; i++)
        rules->functions[i].is_target = rules->functions[i].weight;
}

void inquiry_index_rules(struct rules *rules)
{
    rules_index(rules);
    let_all_be_tracked(rules);
}

bool inquiry_open(struct inquiry *inquiry, struct campaign *campaign, const struct file_list *queue,
                  const bool *reached, bool runs, double seconds, struct error *error)
{
    struct api *api = campaign->api;
    *inquiry = (struct inquiry){
        .campaign = campaign,
        .arena = &campaign->arena,
        .studies = arena_alloc(&campaign->arena, (api->function_count + 1) * sizeof(struct study)),
        .prog = {.api = api},
        .rules = rules_load(api, campaign->dir, error),
    };
    if (!inquiry->rules ||
        (runs && !(inquiry->runner = runner_start(campaign->harness, false, error))))
        return false;
    inquiry->deadline = clock_now() + seconds;
    for (uint32_t i = 0; i < api->function_count; i++)
        inquiry->studies[i] = (struct study){.is_target = inquiry->rules->functions[i].is_target,
                                             .is_reached = reached && reached[i],
                                             .knows_reach = reached};
    let_all_be_tracked(inquiry->rules);
    struct file_list seeds = {0};
    file_list(campaign->seeds, inquiry->arena, &seeds);
    if (runs) {
        index_programs(inquiry, &seeds, false);
        index_programs(inquiry, queue, true);
    }
    return true;
}

bool inquiry_close(struct inquiry *inquiry, struct error *error)
{
    runner_stop(inquiry->runner);
    rules_free(inquiry->rules);
    prog_free(&inquiry->prog);
    table_free(&inquiry->fillers);
    return !inquiry->failed || error_set(error, "%s", inquiry->failure.text);
}

bool inquiry_has_time(const struct inquiry *inquiry)
{
    return !inquiry->failed && clock_now() < inquiry->deadline;
}

struct rules *inquiry_copy_rules(const struct inquiry *inquiry)
{
    const struct rules *rules = inquiry->rules;
    struct rules *copy = rules_new_empty(rules->api);
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i]->force == FORCE_FULL)
            rules_add(copy, rules->items[i]);
    return copy;
}

struct generator inquiry_generator(struct inquiry *inquiry)
{
    return (struct generator){
        .prog = &inquiry->prog, .rules = inquiry->rules, .rng = &inquiry->rng};
}

struct stmt *inquiry_load(struct inquiry *inquiry, const struct attempt *attempt)
{
    const struct buffer *bytes = &attempt->program;
    return bytes->size && binary_decode(&inquiry->prog, bytes->data, bytes->size, NULL)
               ? prog_target(&inquiry->prog)
               : NULL;
}

// Cuts `inquiry->prog` off after a call, and tracks only that.
static void end_with(struct inquiry *inquiry, struct stmt *call)
{
    struct prog *prog = &inquiry->prog;
    prog->count = call->index + 1;
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_CALL)
            prog->stmts[i]->flags &= (uint8_t)~STMT_TRACKED;
    call->flags |= STMT_TRACKED;
}

const struct shared_run *inquiry_run(struct inquiry *inquiry, unsigned flags)
{
    struct run_request request = {.prog = &inquiry->prog, .flags = flags, TIMEOUT_MS};
    const struct shared_run *run =
        inquiry->failed ? NULL : runner_run(inquiry->runner, request, &inquiry->failure);
    inquiry->failed = !run;
    return run && run->outcome != OUTCOME_REFUSED ? run : NULL;
}

// The call at which a program ended, or whose product was found wanting.
static struct stmt *find_culprit(struct inquiry *inquiry, const struct shared_run *run)
{
    struct prog *prog = &inquiry->prog;
    struct stmt *last = run->statement < prog->count ? prog->stmts[run->statement] : NULL;
    if (!last || last->kind != STMT_ASSERT)
        return last && last->kind == STMT_CALL && last != prog_target(prog) ? last : NULL;
    lifetime_until(prog, inquiry->rules, last->index);
    struct stmt *tested = stmt_origin(last->operands[0]);
    return tested->kind == STMT_CALL ? tested : tested->life.maker;
}

static void count_edges(struct inquiry *inquiry, struct study *study, struct attempt *attempt)
{
    struct runner_map map = runner_map(inquiry->runner);
    for (uint32_t i = map.first_edge; (i = edges_next(map.counts, map.size, i)) < map.size; i++) {
        attempt->edges++;
        attempt->new_edges += !study->seen[i];
        study->seen[i] = 1;
    }
}

struct attempt inquiry_attempt(struct inquiry *inquiry, struct stmt *call)
{
    struct study *study = study_of(inquiry, call->function);
    end_with(inquiry, call);
    if (!inquiry->runner)
        return (struct attempt){.report.end = CALL_WORKED};
    const struct shared_run *run = inquiry_run(inquiry, RUN_OBSERVE);
    if (!run)
        return (struct attempt){0};
    struct attempt attempt = {
        .report = results_report(inquiry->rules, &inquiry->prog, run, call),
        .has_faulted = run->outcome == OUTCOME_FAULT,
        .has_timed_out = run->outcome == OUTCOME_FAULT && run->fault.kind == FAULT_TIMEOUT,
    };
    const struct shared_event *result = results_event(run, call);
    if (result &&
        (type_is_integer(call->type) || (call->type->kind == TYPE_POINTER && !result->value)))
        attempt.error_number = result->other;
    for (uint32_t i = 0; i <= call->index; i++)
        attempt.calls += inquiry->prog.stmts[i]->kind == STMT_CALL;
    struct stmt *culprit = attempt.report.end == CALL_NOT_MADE ? find_culprit(inquiry, run) : NULL;
    attempt.culprit = culprit ? culprit->function : NULL;
    attempt.deed = deed_describe(inquiry->arena, inquiry->rules, &inquiry->prog, run,
                                 culprit ? culprit : call);
    for (uint32_t i = 0; i < run->event_count; i++)
        study->has_sought_path |=
            run->events[i].kind == EVENT_PATH && run->events[i].call == call->index;
    if (study->seen && attempt.report.end > CALL_NO_RETURN)
        count_edges(inquiry, study, &attempt);
    return attempt;
}

void inquiry_keep(struct inquiry *inquiry, struct attempt attempt, struct attempt *kept)
{
    struct buffer bytes = {0};
    if (binary_encode(&inquiry->prog, &bytes, NULL)) {
        attempt.program.data = arena_copy(inquiry->arena, bytes.data, bytes.size);
        attempt.program.size = bytes.size;
        *kept = attempt;
    }
    buffer_free(&bytes);
}

bool inquiry_may_doubt(const struct rule *rule)
{
    if (!rule || rule->kind == RULE_ANY)
        return false;
    if (rule->kind == RULE_RANGE)
        return rule->operands[1].kind == OPERAND_NUMBER;
    return rule->kind == RULE_CONSTANT || rule->kind == RULE_NULL || rule->kind == RULE_NON_ZERO ||
           rule_has(rule, TRAIT_FOREIGN);
}

// How many attempts have now failed as this one did. `adds` counts it too.
static uint32_t tally(struct inquiry *inquiry, struct study *study, const struct attempt *attempt,
                      bool adds)
{
    if (!attempt->deed || attempt->report.end == CALL_WORKED)
        return 0;
    for (uint32_t i = 0; i < study->failure_count; i++) {
        struct tally *known = &study->failures[i];
        if (known->culprit == attempt->culprit && strcmp(known->deed, attempt->deed) == 0)
            return known->count += adds;
    }
    ARENA_PUSH(inquiry->arena, study->failures, study->failure_count,
               ((struct tally){attempt->culprit, attempt->deed, attempt->report.end, 1}));
    return 1;
}

const struct tally *inquiry_commonest_failure(const struct study *study, uint32_t *total)
{
    const struct tally *commonest = NULL;
    *total = 0;
    for (uint32_t i = 0; i < study->failure_count; i++) {
        const struct tally *failure = &study->failures[i];
        if (failure->end < CALL_NO_RETURN)
            continue;
        *total += failure->count;
        commonest = commonest && commonest->count >= failure->count ? commonest : failure;
    }
    return commonest;
}

// An earlier call that fails says more than a null handle, and each refusal is like the next.
static int rank(const struct attempt *attempt)
{
    static const int ranks[] = {
        [CALL_NULL_HANDLE] = 0, [CALL_NOT_MADE] = 1, [CALL_NO_RETURN] = 2,
        [CALL_ERROR] = 3,       [CALL_NOTHING] = 3,  [CALL_WORKED] = 4,
    };
    return ranks[attempt->report.end];
}

// Of those that get as far, the best runs the most code, or else fails in the commonest way. But
// the first to work shows best what that takes if it has few calls.
static bool is_better(struct inquiry *inquiry, struct study *study, const struct attempt *attempt)
{
    const struct attempt *best = &study->best;
    if (rank(attempt) != rank(best))
        return rank(attempt) > rank(best);
    if (attempt->report.end == CALL_WORKED && !study->is_reached)
        return attempt->calls < best->calls;
    if (attempt->edges != best->edges)
        return attempt->edges > best->edges;
    return tally(inquiry, study, attempt, false) > tally(inquiry, study, best, false);
}

static void consider(struct inquiry *inquiry, struct study *study, struct attempt attempt)
{
    tally(inquiry, study, &attempt, true);
    if (!study->best.program.size || is_better(inquiry, study, &attempt))
        inquiry_keep(inquiry, attempt, &study->best);
}

// Loads a program, and gives its last call of the function, tracked if there is such a one.
static struct stmt *load_call(struct inquiry *inquiry, const char *path,
                              const struct function *function)
{
    struct prog *prog = &inquiry->prog;
    struct stmt *found = NULL;
    for (uint32_t i = 0, count = prog_load(prog, path, NULL) ? prog->count : 0; i < count; i++) {
        struct stmt *stmt = prog->stmts[i];
        if (stmt->kind == STMT_CALL && stmt->function == function &&
            (!found || stmt_is_tracked(stmt) || !stmt_is_tracked(found)))
            found = stmt;
    }
    return found;
}

static bool works_in(struct inquiry *inquiry, const char *path, const struct function *function)
{
    struct prog *prog = &inquiry->prog;
    const struct shared_run *run =
        prog_load(prog, path, NULL) ? inquiry_run(inquiry, RUN_OBSERVE) : NULL;
    for (uint32_t i = 0; run && i < prog->count; i++) {
        struct stmt *call = prog->stmts[i];
        if (stmt_is_tracked(call) && call->function == function &&
            results_call_worked(inquiry->rules, prog, run, call))
            return refine_check(prog, inquiry->rules, NULL);
    }
    return false;
}

bool inquiry_is_reached(struct inquiry *inquiry, const struct function *function)
{
    struct study *study = study_of(inquiry, function);
    for (size_t i = study->tracking.count;
         i-- > 0 && !study->knows_reach && !study->is_reached && inquiry_has_time(inquiry);)
        study->is_reached = works_in(inquiry, study->tracking.paths[i], function);
    study->knows_reach = true;
    return study->is_reached;
}

// Goes back from the newest, in steps that spread `most` over them all.
static void try_programs(struct inquiry *inquiry, const struct function *function, size_t most,
                         double until)
{
    struct study *study = study_of(inquiry, function);
    const struct file_list *list = study->tracking.count ? &study->tracking : &study->calling;
    size_t count = MIN_OF(list->count, most);
    for (size_t i = 0; i < count && clock_now() < until && inquiry_has_time(inquiry); i++) {
        struct stmt *call =
            load_call(inquiry, list->paths[list->count - 1 - i * list->count / count], function);
        if (!call)
            continue;
        struct attempt attempt = inquiry_attempt(inquiry, call);
        struct breach breach;
        study->has_returned |= study->tracking.count && attempt.report.end != CALL_NOT_MADE;
        if (refine_check(&inquiry->prog, inquiry->rules, &breach))
            consider(inquiry, study, attempt);
        else if (attempt.report.end == CALL_WORKED && !study->is_reached &&
                 inquiry_may_doubt(breach.rule))
            study->remedy = (struct remedy){.broken = breach.rule};
        if (attempt.has_timed_out)
            break;
    }
}

static uint32_t weigh_donor(struct inquiry *inquiry, const struct function *donor)
{
    const struct study *study = study_of(inquiry, donor);
    bool is_of_use = study->best.report.end == CALL_WORKED ||
                     (study->calling.count && (study->is_reached || !study->knows_reach));
    return !is_of_use ? 0 : rules_of(inquiry->rules, donor)->opens ? OPENER_WEIGHT : 1;
}

// One that makes or takes one of the function's handles, and may work; else NULL.
static const struct function *pick_donor(struct inquiry *inquiry, const struct function *function)
{
    const struct function *donor = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = rules_of(inquiry->rules, function)->usages[i].sort;
        for (uint32_t j = 0; sort && j < sort->producer_count + sort->user_count; j++) {
            const struct function *other = j < sort->producer_count
                                               ? sort->producers[j].function
                                               : sort->users[j - sort->producer_count];
            if (other != function && rng_takes(&inquiry->rng, &total, weigh_donor(inquiry, other)))
                donor = other;
        }
    }
    return donor;
}

// Loads a program that has objects for the function, with no call tracked.
static bool load_donor(struct inquiry *inquiry, const struct function *function)
{
    const struct function *donor = pick_donor(inquiry, function);
    if (!donor)
        return false;
    const struct study *study = study_of(inquiry, donor);
    struct stmt *call = NULL;
    if (study->best.report.end == CALL_WORKED)
        call = inquiry_load(inquiry, &study->best);
    else
        call = load_call(
            inquiry, study->calling.paths[rng_below(&inquiry->rng, (uint32_t)study->calling.count)],
            donor);
    if (call) {
        end_with(inquiry, call);
        call->flags &= (uint8_t)~STMT_TRACKED;
    }
    return call;
}

// The making of a parent may be all that keeps a trial from its call.
static void drop_optional_handles(struct inquiry *inquiry, struct stmt *call)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct slot slot = slot_of_argument(inquiry->rules, call, i);
        struct value null = slot_blank(&slot);
        if (slot.usage->sort && slot.usage->sort->is_opaque && slot.type->kind == TYPE_POINTER &&
            !results_needed_handle(inquiry->rules, call->function, i))
            slot_set(&inquiry->prog, &slot, &null);
    }
}

// The tracked call of a new program that keeps the rules, or NULL.
static struct stmt *make_trial(struct inquiry *inquiry, const struct function *function,
                               uint32_t number)
{
    struct prog *prog = &inquiry->prog;
    struct generator generator = inquiry_generator(inquiry);
    generator.tame = number < FEW_TRIALS && number % 2 == 0;
    if (number % 4 >= 2 && load_donor(inquiry, function)) {
        generator.at = prog->count;
        generator.keeps_objects = true;
        generate_call(&generator, function, 0, NULL)->flags = STMT_TRACKED;
    } else {
        generate_program(&generator, function);
    }
    if (number % 8 < 6)
        drop_optional_handles(inquiry, prog_target(prog));
    if (!refine(&generator) || !refine_check(prog, inquiry->rules, NULL))
        return NULL;
    struct stmt *call = prog_target(prog);
    return call->function == function ? call : NULL;
}

static void try_trial(struct inquiry *inquiry, const struct function *function)
{
    struct study *study = study_of(inquiry, function);
    struct stmt *call = make_trial(inquiry, function, study->trials++);
    if (!call)
        return;
    struct attempt attempt = inquiry_attempt(inquiry, call);
    study->working_trials += attempt.report.end == CALL_WORKED;
    consider(inquiry, study, attempt);
}

struct study *inquiry_study(struct inquiry *inquiry, const struct function *function)
{
    struct study *study = study_of(inquiry, function);
    if (study->is_done || !rules_of(inquiry->rules, function)->weight)
        return study;
    study->is_done = true;
    inquiry->rng = (struct rng){function->hash};
    try_programs(inquiry, function, FEW_PROGRAMS, inquiry->deadline);
    // More time-outs would keep the user waiting.
    while (study->trials < FEW_TRIALS && !study->working_trials && !study->best.has_timed_out &&
           inquiry_has_time(inquiry))
        try_trial(inquiry, function);
    return study;
}

struct study *inquiry_study_closely(struct inquiry *inquiry, const struct function *function,
                                    double seconds)
{
    struct study *study = inquiry_study(inquiry, function);
    if (!rules_of(inquiry->rules, function)->weight)
        return study;
    study->seen = arena_alloc(inquiry->arena, runner_map(inquiry->runner).size + 1);
    double start = clock_now();
    struct stmt *call = inquiry_load(inquiry, &study->best);
    if (call && study->best.report.end > CALL_NO_RETURN)
        study->best.edges = inquiry_attempt(inquiry, call).edges;
    try_programs(inquiry, function, MANY_PROGRAMS, start + seconds / 2);
    while (study->trials < MANY_TRIALS && clock_now() < start + seconds &&
           inquiry_has_time(inquiry))
        try_trial(inquiry, function);
    return study;
}
