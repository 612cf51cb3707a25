#include "learn/experiment/reach.h"

#include "base/hash.h"
#include "learn/experiment/results.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/refine/shrink.h"

enum {
    // A score counts edges, and these above any number of edges.
    SCORE_RETURNED = 1 << 17,
    SCORE_HANDLES = 1 << 18,
    SCORE_MADE = 1 << 19,
    TAME_RUNS = 4,
};

// What the results of a function were when it made its object, and when it did not.
struct record {
    int64_t made_low, made_high, failed_low, failed_high;
    bool has_made, has_failed;
    bool is_of_maker; // And not of an opener.
};

static void note_result(struct record *record, bool made, int64_t result)
{
    bool *has = made ? &record->has_made : &record->has_failed;
    int64_t *low = made ? &record->made_low : &record->failed_low;
    int64_t *high = made ? &record->made_high : &record->failed_high;
    *low = *has ? MIN_OF(*low, result) : result;
    *high = *has ? MAX_OF(*high, result) : result;
    *has = true;
}

static void teach_success(struct experiment *experiment, const struct function *function,
                          const struct record *record)
{
    struct lesson lesson = {
        .rule = {.kind = RULE_SUCCESS, .function = function, .path = rule_path_of(STEP_RESULT)}};
    // A library may hand out an object along with an error, so 0 is then taken at its word.
    // What an opener returns may be a count or an id.
    bool has_codes = record->made_low == 0 && record->made_high > 0 &&
                     (record->has_failed ? record->failed_low >= 0 : record->is_of_maker);
    if (!record->has_made || !(record->has_failed || has_codes) ||
        teach_find(experiment->learner, &lesson.rule, RULE_SUCCESS))
        return;

    bool is_one_value =
        record->made_low == record->made_high &&
        (record->made_low < record->failed_low || record->made_low > record->failed_high);
    // A call that fails may still write to its struct, and so look as if it had made something.
    bool is_named = results_name_success(function->result, 0);
    // An opener that has only ever returned one number may yet return a greater.
    is_one_value &= record->is_of_maker || record->failed_high > record->made_high;
    if (is_one_value || has_codes || is_named) {
        lesson.rule.variant = TEST_EQ;
        lesson_add_number(&lesson, is_one_value && !is_named ? record->made_low : 0);
    } else if (record->failed_high < MIN_OF(record->made_low, 1)) {
        lesson.rule.variant = TEST_GE;
        lesson_add_number(&lesson, record->failed_high == 0);
    } else {
        return;
    }
    teach(experiment->learner, &lesson, "other results came with failures");
}

// Whether the call is meant to make an object, and in `*made` whether it did.
static bool is_maker(struct experiment *experiment, struct stmt *call, bool *made, bool *is_first)
{
    // Setting up a struct for the second time may change nothing in it.
    lifetime_until(&experiment->trial, experiment->rules, call->index);
    const struct usage *usages = rules_of(experiment->rules, call->function)->usages;
    *is_first = true;
    for (uint32_t i = 0; i < call->operand_count; i++)
        *is_first &=
            !usage_has(&usages[i], RULE_INIT) || !stmt_object(call->operands[i])->life.last_use;
    lifetime_until(&experiment->trial, experiment->rules, call->index + 1);
    const struct shared_event *result = results_event(experiment->run, call);
    bool meant = call->type->kind == TYPE_POINTER;
    *made = meant && result && result->value;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct stmt *object = stmt_object(call->operands[i]);
        if (object->life.maker != call || !object->life.sort)
            continue;
        const struct shared_event *wrote =
            experiment_event(experiment, EVENT_WROTE, call, object->index);
        meant = true;
        // A failed initialiser may have written too, but then seldom says 0 or more.
        *made |=
            wrote && (object->type->kind == TYPE_POINTER ? wrote->value != 0
                                                         : result && (int64_t)result->value >= 0);
    }
    if (result)
        *made &= !results_name_failure(call->type, (int64_t)result->value) &&
                 (result->value || !type_is_truth(call->type));
    return meant;
}

// An opener leaves nothing to look at, so only what is known to be an error counts as one. Given
// no object, it can only have taken an error path.
static bool note_opening(struct experiment *experiment, struct record *record,
                         const struct stmt *call, bool has_handles)
{
    const struct shared_event *event = results_event(experiment->run, call);
    bool failed = results_call_failed(experiment->rules, experiment->run, call);
    int64_t result = event ? (int64_t)event->value : 0;
    if (event && (failed || has_handles || result))
        note_result(record, has_handles && !failed, result);
    return event && has_handles && !failed;
}

static uint32_t score_trial(struct experiment *experiment, struct record *record, bool *is_sound)
{
    struct stmt *call = prog_target(&experiment->trial);
    const struct shared_event *result = results_event(experiment->run, call);
    bool made = false;
    bool is_first = false;
    bool meant = is_maker(experiment, call, &made, &is_first);
    bool has_handles = !refine_passes_null_handle(&experiment->trial, experiment->rules, call);
    record->is_of_maker |= meant;
    if (meant && is_first && result && type_is_integer(call->type))
        note_result(record, made, (int64_t)result->value);
    else if (!meant && rules_of(experiment->rules, call->function)->opens)
        made = note_opening(experiment, record, call, has_handles);
    *is_sound = has_handles && (made || !meant);
    // A probe learns more from arguments that are there.
    uint32_t substance = 0;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct value *value = &stmt_origin(call->operands[i])->value;
        substance += call->operands[i]->kind != STMT_LOAD ||
                     (value->kind == VALUE_INT ? value->bits != 0 : value->kind != VALUE_ZERO);
    }
    return 1 + MIN_OF(experiment_edges(experiment) + 2 * substance, SCORE_RETURNED - 2) +
           (result ? SCORE_RETURNED : 0) + (has_handles ? SCORE_HANDLES : 0) +
           (made ? SCORE_MADE : 0);
}

static bool make_trial(const struct reach *reach, struct experiment *experiment,
                       const struct function *function, unsigned run)
{
    struct generator *generator = &experiment->generator;
    struct stmt *call = NULL;
    if (reach->score && run >= TAME_RUNS &&
        rng_percent(generator->rng, reach->is_sound ? 75 : 40)) {
        prog_copy(&experiment->trial, &reach->best);
        call = prog_target(&experiment->trial);
    }
    if (call && call->operand_count) {
        uint32_t argument = rng_below(generator->rng, call->operand_count);
        struct slot slot = slot_of_argument(generator->rules, call, argument);
        call->fresh = true;
        if (!function->params[argument].is_va_list)
            generate_slot(generator, &slot, RULE_NON_NULL);
    } else {
        generator->tame = run < TAME_RUNS && !reach->score;
        generate_program(generator, function);
        generator->tame = false;
    }
    return refine(generator) && prog_target(&experiment->trial)->function == function;
}

// The rules may have changed since the best program was found.
static void revise(struct reach *reach, struct experiment *experiment, struct record *record)
{
    prog_copy(&experiment->trial, &reach->best);
    bool refined = reach->score && refine(&experiment->generator);
    if (refined)
        experiment_run(experiment, RUN_OBSERVE);
    reach->score = refined && experiment_finished(experiment)
                       ? score_trial(experiment, record, &reach->is_sound)
                       : 0;
    reach->is_sound &= reach->score > 0;
    prog_copy(&reach->best, &experiment->trial);
}

// With the rules kept the call may never fail, so a required constant is spoilt.
static void provoke_failure(const struct reach *reach, struct experiment *experiment,
                            struct record *record)
{
    if (!reach->score)
        return;
    experiment_adopt(experiment, &reach->best, prog_target(&reach->best)->index, NULL);
    FOR_LAST_SITES (site, experiment) {
        bool is_sound = false;
        experiment_begin(experiment);
        if (experiment_rule(experiment, site, RULE_CONSTANT) &&
            (site->type->kind == TYPE_POINTER ? experiment_set_text(experiment, site, "")
                                              : experiment_set_int(experiment, site, 0)) &&
            experiment_run(experiment, RUN_OBSERVE)->outcome == OUTCOME_DONE)
            score_trial(experiment, record, &is_sound);
    }
}

void reach_climb(struct reach *reach, struct experiment *experiment,
                 const struct function *function, unsigned runs)
{
    struct record record = {0};
    uint64_t version = UINT64_MAX;
    for (unsigned run = 0; run <= runs && !experiment_is_late(experiment); run++) {
        if (version != experiment->learner->version)
            revise(reach, experiment, &record);
        version = experiment->learner->version;
        if (run == runs || !make_trial(reach, experiment, function, run))
            continue;
        experiment_run(experiment, RUN_OBSERVE);
        reach->has_worked = reach->has_worked ||
                            results_call_worked(experiment->rules, &experiment->trial,
                                                experiment->run, prog_target(&experiment->trial));
        bool is_sound = false;
        uint32_t score =
            experiment_finished(experiment) ? score_trial(experiment, &record, &is_sound) : 0;
        if (experiment_faulted(experiment)) {
            reach->on_fault(reach->context, &experiment->trial, &experiment->run->fault);
        } else if (score > reach->score) {
            reach->score = score;
            reach->is_sound = is_sound;
            prog_copy(&reach->best, &experiment->trial);
        }
    }
    if (record.has_made && !record.has_failed)
        provoke_failure(reach, experiment, &record);
    teach_success(experiment, function, &record);
}

static uint64_t coverage_of(struct learner *learner, const struct prog *prog,
                            const struct function *function)
{
    uint32_t outcome = learner_run(learner, prog, 0, LEARNER_PROBE_MS)->outcome;
    uint32_t count = 0;
    const uint8_t *counts = learner_edges(learner, function, &count);
    return hash_bytes(counts, count, outcome);
}

void reach_shrink(struct reach *reach, struct experiment *experiment)
{
    struct shrinker shrinker = {0};
    const struct function *function = prog_target(&reach->best)->function;
    uint64_t coverage = coverage_of(experiment->learner, &reach->best, function);
    shrink_start(&shrinker, &reach->best, experiment->rules, false);
    while (!experiment_is_late(experiment) && shrink_next(&shrinker))
        shrink_judge(&shrinker,
                     coverage_of(experiment->learner, &shrinker.candidate, function) == coverage);
    prog_copy(&reach->best, &shrinker.best);
    shrink_free(&shrinker);
}
