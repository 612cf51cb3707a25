#include "campaign/fuzz/summary.h"

#include "base/warning.h"
#include "campaign/afl/instance.h"
#include "campaign/kind.h"
#include "campaign/status/unreached.h"
#include "protocol/backlog.h"

#include <inttypes.h>
#include <stdio.h>

#define MEASURE_SECONDS 3.0

enum {
    // A library whose calls take a tenth of a second gets this far in the shortest run.
    LEAST_DONE = 5,
};

static uint64_t count_runs(const struct effort *effort)
{
    uint64_t runs = 0;
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        runs += effort->outcomes[outcome];
    return runs;
}

static enum outcome commonest_ending(const struct effort *effort)
{
    enum outcome commonest = OUTCOME_FAULT;
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        if (outcome_info[outcome].cause && effort->outcomes[outcome] > effort->outcomes[commonest])
            commonest = outcome;
    return commonest;
}

static void print_reach(const struct measurement *measured, size_t queued, struct arena *arena)
{
    printf("Reached %s%u of %u functions and %s%s edges, with a queue of %zu.\n",
           measured->has_all_functions ? "" : "at least ", measured->reached_count,
           measured->function_total, measured->has_all_edges ? "" : "at least ",
           measure_edges_text(measured, arena), queued);
    if (!measured->has_all_edges)
        printf("There was no time to replay it all; `callfuzz status` does.\n");
}

static bool print_programs(struct campaign *campaign, const char *instance,
                           const struct totals *totals, struct table *replays,
                           struct measurement *measured, struct error *error)
{
    size_t queued = totals->queue.count;
    if (!measure_programs(campaign, &totals->queue, MEASURE_SECONDS, replays, measured, error) ||
        (queued && measured->has_all_functions &&
         !unreached_fill_queue(campaign, instance, &totals->queue, measured, &queued, error)))
        return false;
    print_reach(measured, queued, &campaign->arena);
    printf("Ran %" PRIu64 " programs in all (%.0f a second), at %.2f%% stability.\n",
           totals->executions, totals->executions_per_second, totals->stability);
    return true;
}

static size_t count_waiting(const char *instance, struct arena *arena)
{
    struct file_list queue = {0};
    instance_queue(instance, arena, &queue);
    size_t waiting = 0;
    for (size_t i = 0; i < queue.count; i++)
        waiting += backlog_is_new(queue.paths[i]);
    return waiting;
}

bool summary_print(struct campaign *campaign, const struct words *instances, struct table *replays,
                   struct summary *summary, struct error *error)
{
    *summary = (struct summary){0};
    for (size_t i = 0; i < instances->count; i++) {
        effort_add(&summary->effort, instances->items[i]);
        if (!instance_repair(instances->items[i], error))
            return false;
    }
    struct totals totals = instance_totals(campaign->out, &campaign->arena);
    summary->executions = totals.executions;
    summary->queued = totals.queue.count;
    size_t waiting = count_waiting(instances->items[0], &campaign->arena);
    if (!campaign->kind->has_api)
        printf("Ran %" PRIu64 " inputs in all (%.0f a second), with a queue of %zu.\n",
               totals.executions, totals.executions_per_second, totals.queue.count);
    else if (!print_programs(campaign, instances->items[0], &totals, replays, &summary->measured,
                             error))
        return false;
    if (waiting)
        printf(
            "afl-fuzz had no time to take in %zu of the queue; the next run starts with those.\n",
            waiting);
    return true;
}

// Whether a function takes anything to vary, as against handles alone.
static bool takes_data(const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type->canon;
        if (!type_is_data_pointer(type) || !type_is_record(type->target) ||
            type->target->canon->size > 0)
            return true;
    }
    return false;
}

// That a library can be opened and closed says nothing, if all that would use it blocks. A call
// that is turned down has still been fuzzed.
static bool ran_nothing(const struct api *api, const struct summary *summary)
{
    bool ran_any = false, has_data = false, ran_data = false;
    for (uint32_t i = 0; i < api->function_count; i++) {
        bool ran = summary->measured.returned[i], is_fed = takes_data(api->functions[i]);
        ran_any |= ran;
        has_data |= is_fed;
        ran_data |= ran && is_fed;
    }
    if (summary->effort.outcomes[OUTCOME_BLOCKED] && has_data)
        return !ran_data;
    return !ran_any && summary->measured.has_all_functions;
}

bool summary_check(const struct campaign *campaign, const struct summary *summary, bool is_counted,
                   struct error *error)
{
    const struct effort *effort = &summary->effort;
    uint64_t runs = count_runs(effort), done = effort->outcomes[OUTCOME_DONE];
    enum outcome ending = commonest_ending(effort);
    bool is_brief = !is_counted && (effort->made == 0 || done < LEAST_DONE);
    bool is_barren = campaign->kind->has_api && ran_nothing(campaign->api, summary);
    if ((is_barren && runs > done) || (is_brief && runs - done > done))
        return error_set(error,
                         "nothing was really fuzzed: %" PRIu64 " of this run's %" PRIu64
                         " programs %s; %s. 'callfuzz status' gives each function's reason",
                         effort->outcomes[ending], runs, outcome_info[ending].cause,
                         outcome_info[ending].remedy);
    if (is_brief)
        return error_set(error,
                         "nothing was really fuzzed: this run ended after %" PRIu64
                         " new %ss; let it run for longer",
                         effort->made, campaign->kind->input);
    if (is_barren)
        return error_set(error, "nothing was really fuzzed: no call was given the handles that it "
                                "needs; 'callfuzz status' gives each function's reason");
    if (effort->outcomes[ending] > runs / 2 && ending != OUTCOME_REFUSED && !is_counted)
        warning_print("most programs %s; %s", outcome_info[ending].cause,
                      outcome_info[ending].remedy);
    return true;
}
