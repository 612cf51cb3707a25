#include "learn/experiment/experiment.h"

#include "base/clock.h"
#include "learn/edges.h"
#include "learn/experiment/results.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/value.h"
#include "runner/fault.h"

#include <string.h>

// What a metered experiment counts for a run that ends by itself, and for one that has to be
// stopped.
#define RUN_SECONDS 0.001
#define STOPPED_RUN_SECONDS 0.025
#define SEARCHED_BLOCK_SECONDS 2e-6 // Of a run that seeks leaks or uninitialised memory.
// And for each millisecond that its calls are known to need: so little that a slow library still
// gets its experiments.
#define NEEDED_MS_SECONDS 0.00025

void experiment_open(struct experiment *experiment, struct learner *learner, double seconds)
{
    *experiment = (struct experiment){
        .learner = learner, .rules = learner->rules, .deadline = clock_now() + seconds};
    experiment->base.api = experiment->trial.api = experiment->last_faulting.api = learner->api;
    experiment->generator = (struct generator){.prog = &experiment->trial,
                                               .rules = learner->rules,
                                               .rng = &learner->rng,
                                               .pool = &learner->pool};
}

void experiment_close(struct experiment *experiment)
{
    prog_free(&experiment->base);
    prog_free(&experiment->trial);
    prog_free(&experiment->last_faulting);
}

double experiment_now(const struct experiment *experiment)
{
    return experiment->meter ? *experiment->meter : clock_now();
}

bool experiment_is_late(const struct experiment *experiment)
{
    return experiment->learner->failed || experiment_now(experiment) > experiment->deadline;
}

void experiment_adopt(struct experiment *experiment, const struct prog *prog, uint32_t last,
                      const struct shared_fault *fault)
{
    struct shared_fault adopted = fault ? *fault : (struct shared_fault){0};
    if (prog != &experiment->base)
        prog_copy(&experiment->base, prog);
    experiment->fault = adopted;
    experiment->base.count = MAX_OF(last, adopted.statement) + 1;
    experiment->call = experiment->base.stmts[last];
    experiment->sites = NULL;
    experiment->site_count = experiment->last_site_count = 0;
    for (uint32_t i = last + 1; i-- > 0;) {
        struct stmt *stmt = experiment->base.stmts[i];
        if (stmt->kind == STMT_CALL) {
            stmt->flags = stmt == experiment->call ? STMT_TRACKED : 0;
            site_collect(experiment, stmt);
        }
    }
}

bool experiment_adopt_fault(struct experiment *experiment, const struct prog *prog,
                            const struct shared_run *run)
{
    const struct stmt *call = run->outcome == OUTCOME_FAULT ? fault_call(&run->fault, prog) : NULL;
    if (call)
        experiment_adopt(experiment, prog, call->index, &run->fault);
    return call;
}

bool experiment_follow_fault(const struct experiment *experiment,
                             bool (*explain)(struct experiment *))
{
    struct experiment inner;
    experiment_open(&inner, experiment->learner, 0);
    inner.meter = experiment->meter;
    inner.deadline = experiment->deadline;
    bool learned =
        experiment_adopt_fault(&inner, &experiment->trial, experiment->run) && explain(&inner);
    experiment_close(&inner);
    return learned;
}

void experiment_allow(struct experiment *experiment, double seconds)
{
    experiment->deadline = experiment_now(experiment) + seconds;
}

void experiment_begin(struct experiment *experiment)
{
    prog_copy(&experiment->trial, &experiment->base);
    experiment->mirror = arena_copy(&experiment->trial.arena, experiment->trial.stmts,
                                    experiment->trial.count * sizeof(struct stmt *));
    experiment->trial_call = experiment->mirror[experiment->call->index];
}

bool experiment_find_slot(struct experiment *experiment, const struct site *site, struct slot *slot)
{
    struct stmt *call = experiment->mirror[site->call];
    lifetime_until(&experiment->trial, experiment->rules, call->index);
    return slot_find(&experiment->trial, experiment->rules, call, &site->path, slot);
}

bool experiment_set_int(struct experiment *experiment, const struct site *site, uint64_t bits)
{
    struct slot slot;
    if (!experiment_find_slot(experiment, site, &slot))
        return false;
    struct value value = slot_blank(&slot);
    value_set_int(&value, bits);
    return slot_set(&experiment->trial, &slot, &value) && value.bits == bits;
}

bool experiment_set_null(struct experiment *experiment, const struct site *site)
{
    struct slot slot;
    if (!experiment_find_slot(experiment, site, &slot))
        return false;
    struct value null = slot_blank(&slot);
    return slot_set(&experiment->trial, &slot, &null);
}

// Points a site of any pointer type at a new array of bytes, by way of a cast.
struct stmt *experiment_set_guard(struct experiment *experiment, const struct site *site)
{
    struct prog *trial = &experiment->trial;
    struct slot slot;
    if (!experiment_find_slot(experiment, site, &slot))
        return NULL;
    uint32_t at = slot.user->index;
    const struct type *byte = api_type(trial->api, "char");
    struct stmt *array = prog_insert_array(trial, &at, byte, 0);
    struct stmt *address =
        prog_insert_address(trial, &at, api_pointer_to(trial->api, byte, false), array);
    return slot_refer(trial, &slot, VALUE_READ, address) ? array : NULL;
}

bool experiment_set_text(struct experiment *experiment, const struct site *site, const char *text)
{
    struct stmt *array = experiment_set_guard(experiment, site);
    if (array)
        value_set_string(&array->value, &experiment->trial.arena, text, strlen(text), false);
    return array;
}

struct stmt *experiment_set_file(struct experiment *experiment, const struct site *site,
                                 enum file_form form)
{
    struct slot slot;
    if (!experiment_find_slot(experiment, site, &slot))
        return NULL;
    uint32_t at = slot.user->index;
    struct stmt *file = prog_insert_file(&experiment->trial, &at, form, NULL);
    return slot_refer(&experiment->trial, &slot, VALUE_READ, file) ? file : NULL;
}

bool experiment_set_new(struct experiment *experiment, const struct site *site)
{
    struct slot slot;
    return experiment_find_slot(experiment, site, &slot) &&
           generate_slot(&experiment->generator, &slot, RULE_NON_NULL) && !slot_is_null(&slot);
}

bool experiment_set_product(struct experiment *experiment, const struct site *site,
                            struct producer producer)
{
    struct prog setup = {.api = experiment->trial.api};
    struct generator generator = experiment->generator;
    generator.prog = &setup;
    generator.at = 0;
    generator.kin = NULL;
    struct stmt *product = generate_product(&generator, &producer);
    struct stmt *call = setup.stmts[setup.count - 1];
    call->flags = STMT_TRACKED;
    // It is refined apart, because the site is to have it whatever is believed of that.
    struct slot slot;
    bool made = refine(&generator) && prog_target(&setup) == call && prog_has(&setup, product) &&
                experiment_find_slot(experiment, site, &slot) &&
                generate_can_refer(slot.type, product);
    if (made) {
        uint32_t at = slot.user->index;
        call->flags = 0;
        for (uint32_t i = 0; i < setup.count; i++)
            prog_insert_copy(&experiment->trial, &at, setup.stmts[i]);
        if (product->type->kind == TYPE_POINTER)
            prog_insert_assert(&experiment->trial, &at, TEST_NON_NULL, product->link, NULL);
        struct value value = slot_blank(&slot);
        generate_refer(&value, product->link);
        made = slot_set(&experiment->trial, &slot, &value);
    }
    prog_free(&setup);
    return made;
}

bool experiment_refine(struct experiment *experiment)
{
    for (uint32_t i = 0; i < experiment->trial.count; i++)
        experiment->trial.stmts[i]->keep = true;
    return refine(&experiment->generator);
}

const struct shared_run *experiment_run_other(struct experiment *experiment,
                                              const struct prog *prog, unsigned flags)
{
    double start = clock_now();
    const struct shared_run *run = learner_run(experiment->learner, prog, flags, LEARNER_PROBE_MS);
    if (experiment->spare_seconds > 0 && needs_at_least(experiment->learner->needs, prog).ms > 0) {
        double seconds = clock_now() - start;
        experiment->deadline += seconds;
        experiment->spare_seconds -= seconds;
    }
    bool was_stopped = run->outcome == OUTCOME_BLOCKED || run->fault.kind == FAULT_TIMEOUT;
    if (experiment->meter)
        *experiment->meter +=
            (was_stopped ? STOPPED_RUN_SECONDS : RUN_SECONDS) +
            SEARCHED_BLOCK_SECONDS * run->allocations +
            NEEDED_MS_SECONDS * needs_at_least(experiment->learner->needs, prog).ms;
    return run;
}

const struct shared_run *experiment_run(struct experiment *experiment, unsigned flags)
{
    if (experiment_is_late(experiment) || !prog_validate(&experiment->trial, NULL))
        return experiment->run = runner_refusal();
    experiment->run = experiment_run_other(experiment, &experiment->trial, flags);
    if (experiment_faulted(experiment))
        prog_copy(&experiment->last_faulting, &experiment->trial);
    return experiment->run;
}

bool experiment_judge_shrunk(struct experiment *experiment, struct shrinker *shrinker,
                             uint64_t signature, struct shared_fault *fault)
{
    const struct shared_run *run = experiment_run_other(experiment, &shrinker->candidate, 0);
    bool same = run->outcome == OUTCOME_FAULT &&
                fault_signature(&run->fault, &shrinker->candidate) == signature;
    if (same)
        *fault = run->fault;
    shrink_judge(shrinker, same);
    return same;
}

bool experiment_touches_guard(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    const struct stmt *guard = experiment_set_guard(experiment, site);
    experiment_run(experiment, 0);
    return guard && experiment_overran(experiment, guard);
}

bool experiment_faulted(const struct experiment *experiment)
{
    return experiment->run->outcome == OUTCOME_FAULT;
}

bool experiment_faulted_alike(const struct experiment *experiment)
{
    return experiment_faulted(experiment) &&
           fault_signature(&experiment->run->fault, &experiment->trial) ==
               fault_signature(&experiment->fault, &experiment->base);
}

bool experiment_made_call(const struct shared_run *run, const struct stmt *call)
{
    bool ended_inside = outcome_info[run->outcome].leaves_call;
    if (run->outcome == OUTCOME_DONE || run->outcome == OUTCOME_REFUSED || !call)
        return run->outcome == OUTCOME_DONE;
    return run->outcome != OUTCOME_FAULT && run->statement + ended_inside > call->index;
}

bool experiment_finished(const struct experiment *experiment)
{
    return experiment_made_call(experiment->run, prog_target(&experiment->trial));
}

bool experiment_overran(const struct experiment *experiment, const struct stmt *object)
{
    return experiment_faulted(experiment) && experiment->run->fault.kind == FAULT_OVERRUN &&
           experiment->run->fault.object == object->index;
}

uint32_t experiment_edges(const struct experiment *experiment)
{
    const struct stmt *call = prog_target(&experiment->trial);
    if (experiment->run->outcome == OUTCOME_REFUSED || !call)
        return 0;
    uint32_t count = 0;
    const uint8_t *counts = learner_edges(experiment->learner, call->function, &count);
    return edges_covered(counts, count);
}

const struct shared_event *experiment_event(const struct experiment *experiment,
                                            enum event_kind kind, const struct stmt *call,
                                            uint32_t subject)
{
    return results_find_event(experiment->run, kind, call, subject);
}

const struct stmt *experiment_find_error(struct experiment *experiment, int64_t *result)
{
    experiment_begin(experiment);
    experiment_run(experiment, RUN_OBSERVE);
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *call = experiment->base.stmts[i];
        if (call->kind == STMT_CALL &&
            results_call_failed(experiment->rules, experiment->run, call)) {
            *result = (int64_t)results_event(experiment->run, call)->value;
            return call;
        }
    }
    return NULL;
}

const struct function *experiment_function(const struct experiment *experiment,
                                           const struct site *site)
{
    return experiment->base.stmts[site->call]->function;
}

struct lesson experiment_lesson(const struct experiment *experiment, const struct site *site,
                                enum rule_kind kind)
{
    const struct prog *witness =
        experiment->fault.kind ? &experiment->base : &experiment->last_faulting;
    return (struct lesson){
        .rule = {.kind = kind,
                 .function = experiment_function(experiment, site),
                 .path = site->place},
        .witness = witness->count ? witness : NULL,
        .faults = true,
    };
}

struct lesson experiment_observation(const struct experiment *experiment, const struct site *site,
                                     enum rule_kind kind)
{
    return (struct lesson){experiment_lesson(experiment, site, kind).rule, &experiment->trial,
                           false};
}

void lesson_add_number(struct lesson *lesson, int64_t number)
{
    lesson->rule.operands[lesson->rule.operand_count++] = (struct rule_operand){.number = number};
}

void lesson_add_site(struct lesson *lesson, enum operand_kind kind, const struct site *site)
{
    lesson->rule.operands[lesson->rule.operand_count++] =
        (struct rule_operand){kind, 0, site->place};
}

const struct rule *experiment_rule(const struct experiment *experiment, const struct site *site,
                                   enum rule_kind kind)
{
    struct rule like = {.function = experiment_function(experiment, site), .path = site->place};
    const struct rule *rule = teach_find(experiment->learner, &like, kind);
    if (rule || like.path.depth < 2)
        return rule;
    uint32_t field = like.path.steps[--like.path.depth];
    const struct type *parent = rule_type_at(&like, &like.path);
    like = (struct rule){.record = parent->canon, .path = rule_path_of(field)};
    return type_is_record(parent) ? teach_find(experiment->learner, &like, kind) : NULL;
}

const char *experiment_symptom(struct experiment *experiment)
{
    struct buffer text = {0};
    buffer_format(&text, "%s ", experiment->call->function->name);
    fault_describe(&experiment->fault, &text);
    return buffer_finish(&text, &experiment->base.arena);
}
