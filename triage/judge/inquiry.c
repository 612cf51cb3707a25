#include "triage/judge/inquiry.h"

#include "learn/edges.h"
#include "learn/experiment/results.h"
#include "runner/fault.h"
#include "triage/judge/blame.h"
#include "triage/judge/tables.h"

#include <stdarg.h>

static uint32_t measure_base(struct experiment *experiment)
{
    uint32_t count = 0;
    experiment_run_other(experiment, &experiment->base, RUN_TRACED);
    const uint8_t *counts = learner_edges(experiment->learner, experiment->call->function, &count);
    return 1 + edges_covered(counts, count);
}

void inquiry_adopt_trial(struct inquiry *inquiry)
{
    experiment_adopt_fault(inquiry->experiment, &inquiry->experiment->trial,
                           inquiry->experiment->run);
    inquiry->edges = 0;
}

enum effect inquiry_try(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    inquiry->edges = inquiry->edges ? inquiry->edges : measure_base(experiment);
    const struct stmt *call = prog_target(&experiment->trial);
    if (!call || !stmt_is_tracked(call) || call->function != experiment->call->function)
        return EFFECT_UNTOLD;
    const struct shared_run *run = experiment_run(experiment, RUN_OBSERVE);
    if (experiment_faulted(experiment) && fault_call(&run->fault, &experiment->trial) == call)
        return experiment_faulted_alike(experiment) ? EFFECT_SAME : EFFECT_OTHER;
    if (!experiment_finished(experiment))
        return EFFECT_UNTOLD;
    bool has_failed =
        !results_event(run, call) || results_call_failed(experiment->rules, run, call);
    return !has_failed && 2 * experiment_edges(experiment) + 1 >= inquiry->edges ? EFFECT_WORKS
                                                                                 : EFFECT_IDLE;
}

enum effect inquiry_try_refined(struct inquiry *inquiry)
{
    return experiment_refine(inquiry->experiment) ? inquiry_try(inquiry) : EFFECT_UNTOLD;
}

enum effect inquiry_try_number(struct inquiry *inquiry, const struct site *site, uint64_t bits)
{
    experiment_begin(inquiry->experiment);
    return bits != site->bits && experiment_set_int(inquiry->experiment, site, bits)
               ? inquiry_try(inquiry)
               : EFFECT_UNTOLD;
}

void tally_add(struct tally *tally, enum effect effect)
{
    tally->works += effect == EFFECT_WORKS;
    tally->idles += effect == EFFECT_IDLE;
    tally->faults += effect == EFFECT_SAME || effect == EFFECT_OTHER;
}

bool tally_is_clean(struct tally tally)
{
    return tally.faults <= tally.works || 3 * tally.faults <= tally.works + tally.idles;
}

void inquiry_observe(struct inquiry *inquiry)
{
    experiment_begin(inquiry->experiment);
    experiment_run(inquiry->experiment, RUN_OBSERVE);
}

bool inquiry_replace(struct inquiry *inquiry, const struct site *site, int attempt)
{
    struct experiment *experiment = inquiry->experiment;
    experiment->generator.tame = attempt < 2;
    bool replaced = experiment_set_new(experiment, site);
    experiment->generator.tame = false;
    return replaced;
}

const struct sort *inquiry_sort(const struct inquiry *inquiry, const struct site *site)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct subject *subject =
        rules_of(experiment->rules, experiment_function(experiment, site));
    const struct sort *sort = subject->usages[site->path.steps[0]].sort;
    return site->path.depth == 1 && sort && (sort->is_opaque || sort->initialiser_count) ? sort
                                                                                         : NULL;
}

const char *inquiry_name(struct inquiry *inquiry, const struct site *site)
{
    const char *name = site->name ? site->name : "";
    return arena_format(inquiry->arena, "%sargument %u%s%s%s of %s",
                        site->path.depth > 1 ? "a part of " : "", site->path.steps[0],
                        *name ? " (" : "", name, *name ? ")" : "",
                        experiment_function(inquiry->experiment, site)->name);
}

static const char *blame_of(struct inquiry *inquiry, const struct site *site)
{
    const struct experiment *experiment = inquiry->experiment;
    return site ? blame_argument(inquiry->arena, experiment_function(experiment, site),
                                 site->path.steps[0])
                : blame_call(inquiry->arena, experiment->call->function);
}

bool inquiry_blame_call(struct inquiry *inquiry, const struct function *function)
{
    inquiry->grounds.blame = blame_call(inquiry->arena, function);
    return true;
}

#define NOTE(field, format)                                                                        \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        inquiry->grounds.field = arena_format_list(inquiry->arena, format, args);                  \
        va_end(args);                                                                              \
    } while (0)

bool inquiry_breach(struct inquiry *inquiry, const struct site *site, const char *format, ...)
{
    NOTE(breach, format);
    inquiry->grounds.blame = blame_of(inquiry, site);
    return true;
}

bool inquiry_oddity(struct inquiry *inquiry, const struct site *site, const char *format, ...)
{
    NOTE(oddity, format);
    inquiry->grounds.blame = blame_of(inquiry, site);
    return true;
}

bool inquiry_prove(struct inquiry *inquiry, const struct site *site, const char *format, ...)
{
    NOTE(proof, format);
    if (site)
        inquiry_consult(inquiry, experiment_function(inquiry->experiment, site),
                        (int)site->path.steps[0], SAYS_DEMAND);
    tables_doubt_proof(inquiry, site);
    return true;
}

void inquiry_doubt(struct inquiry *inquiry, const char *format, ...)
{
    if (!inquiry->grounds.doubt)
        NOTE(doubt, format);
}

void inquiry_consult(struct inquiry *inquiry, const struct function *function, int argument,
                     enum saying saying)
{
    const char *sentence = manual_find(inquiry->arena, function, argument, saying);
    if (sentence)
        inquiry_doubt(inquiry, "But the documentation of %s sets a condition: \"%s\"",
                      function->name, sentence);
}
