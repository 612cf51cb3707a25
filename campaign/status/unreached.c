#include "campaign/status/unreached.h"

#include "base/clock.h"
#include "base/plain.h"
#include "campaign/afl/instance.h"
#include "learn/experiment/results.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "runner/fault.h"

#include <fnmatch.h>

#define FILL_SECONDS 2.0

enum {
    TRIALS = 16,
    TIMEOUT_MS = 100,
};

// How far a trial got, from the least.
enum progress {
    NOT_MADE,
    ENDED_BEFORE,
    NULL_HANDLE,
    ENDED_IN_CALL,
    REFUSED,
    RETURNED,
};

struct trial {
    enum progress progress;
    uint32_t outcome, fault_kind;
    const struct function *culprit; // The last that was called, if it ended before its own.
};

struct inquiry {
    struct arena *arena;
    struct rules *rules;
    struct runner *runner; // NULL before fuzzing, when the rules are still to be learned.
    double deadline;       // For trials; 0 for none.
    struct prog prog;
    struct buffer bytes;
};

static const struct rule *find_list(const struct rules *rules, enum rule_kind kind,
                                    enum rule_source source, const struct function *function)
{
    if (rules_of(rules, function)->listings[RULE_LIST(kind)] == 0)
        return NULL;
    for (uint32_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        if (rule->kind == kind && rule->source == source &&
            fnmatch(rule->text, function->name, 0) == 0)
            return rule;
    }
    return NULL;
}

static const char *list_reason(struct inquiry *inquiry, const struct function *function)
{
    const struct subject *subject = rules_of(inquiry->rules, function);
    if (subject->weight)
        return subject->is_target ? NULL : "not tracked, as no func_target rule names it";
    if (subject->is_withheld)
        return "private, and no func_include or func_target rule names it";
    for (int source = 0; source < RULE_SOURCES; source++) {
        const struct rule *rule = find_list(inquiry->rules, RULE_EXCLUDE, source, function);
        if (rule)
            return arena_format(inquiry->arena, "excluded by the rule 'func_exclude %s'",
                                rule->text);
    }
    return "excluded, as no func_include rule names it";
}

static const char *handle_reason(struct inquiry *inquiry, const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct usage *usage = &rules_of(inquiry->rules, function)->usages[i];
        if (usage->sort && usage->sort->is_opaque && usage->sort->cost >= NO_WAY)
            return arena_format(
                inquiry->arena, "no way to get a handle of type %s, as %s", usage->sort->name,
                usage->sort->producer_count ? "what gives one needs a handle that cannot be had"
                                            : "no function that may be called gives one");
    }
    return NULL;
}

// The tracked call of a new program that keeps the rules, or NULL.
static struct stmt *make_trial(struct inquiry *inquiry, const struct function *function,
                               struct rng *rng, bool tame)
{
    struct prog *prog = &inquiry->prog;
    struct generator generator = {.prog = prog, .rules = inquiry->rules, .rng = rng, .tame = tame};
    generate_program(&generator, function);
    if (!refine(&generator) || !binary_encode(prog, &inquiry->bytes, NULL) ||
        !refine_check(prog, inquiry->rules, NULL))
        return NULL;
    for (uint32_t i = 0; i < prog->count; i++)
        if (stmt_is_tracked(prog->stmts[i]) && prog->stmts[i]->function == function)
            return prog->stmts[i];
    return NULL;
}

static struct trial judge_trial(struct inquiry *inquiry, struct stmt *call,
                                const struct shared_run *run)
{
    struct trial trial = {
        .outcome = run->outcome,
        .fault_kind = run->outcome == OUTCOME_FAULT ? run->fault.kind : FAULT_NONE,
    };
    uint32_t end = run->outcome == OUTCOME_DONE ? inquiry->prog.count : run->statement;
    enum call_end call_end = results_report(inquiry->rules, &inquiry->prog, run, call).end;
    if (end < call->index) {
        trial.progress = ENDED_BEFORE;
        for (uint32_t i = 0; i <= end; i++)
            if (inquiry->prog.stmts[i]->kind == STMT_CALL)
                trial.culprit = inquiry->prog.stmts[i]->function;
    } else if (call_end == CALL_NULL_HANDLE) {
        trial.progress = NULL_HANDLE;
    } else {
        trial.progress = call_end == CALL_WORKED ? RETURNED
                         : end == call->index    ? ENDED_IN_CALL
                                                 : REFUSED;
    }
    return trial;
}

static bool has_time(const struct inquiry *inquiry)
{
    return inquiry->deadline == 0 || clock_now() < inquiry->deadline;
}

// Leaves the trial that got furthest in `best`. With no runner, a program that is made returns.
static bool try_function(struct inquiry *inquiry, const struct function *function,
                         struct trial *best, struct error *error)
{
    struct rng rng = {function->hash};
    *best = (struct trial){0};
    for (int i = 0; i < TRIALS && best->progress != RETURNED && has_time(inquiry); i++) {
        struct stmt *call = make_trial(inquiry, function, &rng, i % 2 == 0);
        if (call && !inquiry->runner)
            best->progress = RETURNED;
        if (!call || !inquiry->runner)
            continue;
        const struct shared_run *run = runner_run(inquiry->runner,
                                                  (struct run_request){.bytes = &inquiry->bytes,
                                                                       .flags = RUN_OBSERVE,
                                                                       .timeout_ms = TIMEOUT_MS},
                                                  error);
        if (!run)
            return false;
        if (run->outcome == OUTCOME_REFUSED)
            continue;
        struct trial trial = judge_trial(inquiry, call, run);
        if (trial.progress > best->progress)
            *best = trial;
        if (trial.fault_kind == FAULT_TIMEOUT)
            break; // More of these would keep the user waiting.
    }
    return true;
}

static const char *describe_end(struct arena *arena, const struct trial *trial)
{
    if (trial->outcome == OUTCOME_FAULT)
        return arena_format(arena, "it faulted (%s)", fault_kind_name(trial->fault_kind));
    return outcome_info[trial->outcome].phrase;
}

static const char *trial_reason(struct inquiry *inquiry, const struct trial *trial,
                                bool has_returned)
{
    struct arena *arena = inquiry->arena;
    switch (trial->progress) {
    case NOT_MADE:
        return "no program can be made, as its rules contradict each other or cannot be met";
    case ENDED_BEFORE:
        if (trial->culprit)
            return arena_format(arena, "no trial got as far as the call; in one, %s failed first",
                                trial->culprit->name);
        return arena_format(arena, "no trial got as far as the call; in one, %s",
                            describe_end(arena, trial));
    case NULL_HANDLE:
        return "every trial gave it a NULL handle, which does not count";
    case ENDED_IN_CALL:
        return arena_format(arena, "never returned; in a trial, %s", describe_end(arena, trial));
    case REFUSED:
        return "it turned down the arguments of every trial";
    default:
        if (!inquiry->runner)
            return "fuzzing has not started";
        return has_returned ? "its queued calls break a rule or pass a NULL handle, or are turned "
                              "down, though a trial works"
                            : "no queued call of it returns yet, though a trial does";
    }
}

static const char *find_reason(struct inquiry *inquiry, const struct function *function,
                               bool has_returned, bool is_avoided, struct error *error)
{
    const char *reason = list_reason(inquiry, function);
    if (reason)
        return reason;
    struct trial trial;
    if (!try_function(inquiry, function, &trial, error))
        return NULL;
    // A cast or a field may give a handle that no function does, so a trial has the last word.
    if (trial.progress < ENDED_IN_CALL || !inquiry->runner)
        reason = handle_reason(inquiry, function);
    if (reason)
        return reason;
    if (is_avoided && trial.progress != NOT_MADE)
        return "keeps faulting, and is avoided";
    return trial_reason(inquiry, &trial, has_returned);
}

static void inquiry_close(struct inquiry *inquiry)
{
    if (inquiry->runner)
        runner_stop(inquiry->runner);
    rules_free(inquiry->rules);
    prog_free(&inquiry->prog);
    buffer_free(&inquiry->bytes);
}

bool unreached_fill_queue(struct campaign *campaign, const char *instance,
                          struct measurement *measured, size_t *added, struct error *error)
{
    struct api *api = campaign->api;
    struct inquiry inquiry = {.arena = &campaign->arena, .prog = {.api = api}};
    inquiry.rules = rules_load(api, campaign->dir, error);
    inquiry.runner = inquiry.rules ? runner_start(campaign->harness, false, error) : NULL;
    inquiry.deadline = clock_now() + FILL_SECONDS;
    bool done = inquiry.runner;
    for (uint32_t i = 0; done && i < api->function_count && has_time(&inquiry); i++) {
        const struct function *function = api->functions[i];
        struct trial trial = {0};
        if (measured->reached[i] || function->macro || list_reason(&inquiry, function))
            continue;
        done = try_function(&inquiry, function, &trial, error);
        if (!done || trial.progress != RETURNED || trial.outcome == OUTCOME_FAULT)
            continue;
        done = instance_enqueue(instance, &inquiry.bytes, error);
        measured->reached[i] = true;
        measured->reached_count++;
        ++*added;
    }
    inquiry_close(&inquiry);
    return done;
}

bool unreached_find(struct campaign *campaign, size_t queued, const struct measurement *measured,
                    struct unreached *unreached, struct error *error)
{
    struct api *api = campaign->api;
    struct inquiry inquiry = {.arena = &campaign->arena, .prog = {.api = api}};
    unreached->reasons = arena_alloc(inquiry.arena, (api->function_count + 1) * sizeof(char *));
    unreached->avoided = arena_alloc(inquiry.arena, api->function_count + 1);
    inquiry.rules = rules_load(api, campaign->dir, error);
    if (inquiry.rules && queued)
        inquiry.runner = runner_start(campaign->harness, false, error);
    bool done = inquiry.rules && (inquiry.runner || !queued);
    for (uint32_t i = 0; done && i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        unreached->avoided[i] = rules_of(inquiry.rules, function)->weight == 1 &&
                                find_list(inquiry.rules, RULE_AVOID, SOURCE_FAULT, function);
        if (measured->reached[i])
            continue;
        const char *reason =
            find_reason(&inquiry, function, measured->returned[i], unreached->avoided[i], error);
        done = reason != NULL;
        unreached->reasons[i] = done ? plain_text(inquiry.arena, reason) : NULL;
    }
    inquiry_close(&inquiry);
    return done;
}
