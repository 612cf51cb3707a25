#include "learn/experiment/catalogue.h"

#include "base/hash.h"
#include "learn/examine.h"
#include "learn/experiment/infer.h"
#include "learn/experiment/numbers.h"
#include "learn/experiment/results.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#define EXAMINE_SECONDS 0.1

enum {
    ROOT_OF_WRAP = 1 << 16, // Two of these multiply to 0 in 32 bits.
};

// Runs the trial, and learns from it if it faults.
static void provoke(struct experiment *experiment)
{
    experiment_run(experiment, 0);
    infer_from_trial(experiment);
}

static void probe_null(struct experiment *experiment, const struct site *site)
{
    const struct rule *known = experiment_rule(experiment, site, RULE_NON_NULL);
    experiment_begin(experiment);
    if (site->kind != VALUE_ZERO &&
        !(known && (known->source != SOURCE_HEADER || known->is_certain)) &&
        experiment_set_null(experiment, site))
        provoke(experiment);
}

// Whether the trial's call has made an object of this sort, and a new one.
static bool has_made(struct experiment *experiment, const struct sort *sort)
{
    struct stmt *call = experiment->trial_call;
    if (results_call_failed(experiment->rules, experiment->run, call))
        return false;
    lifetime_until(&experiment->trial, experiment->rules, call->index + 1);
    for (uint32_t i = 0; i <= call->index; i++) {
        const struct stmt *object = experiment->trial.stmts[i];
        if (object->life.maker != call || object->life.sort != sort)
            continue;
        const struct shared_event *event = object == call
                                               ? results_event(experiment->run, call)
                                               : experiment_event(experiment, EVENT_WROTE, call, i);
        return event && event->origin == ORIGIN_HEAP;
    }
    return false;
}

// A maker that takes its own sort may do without. One that takes nothing else, or is not named as a
// maker, more likely adds to a list, and is of most use with one.
static void probe_parent(struct experiment *experiment, const struct site *site)
{
    const struct function *function = experiment->call->function;
    if (!site->is_handle || site->path.depth != 1 || function->param_count < 2 ||
        !name_means(function->name, MEANING_INITIALISER))
        return;
    experiment_begin(experiment);
    if (!experiment_set_null(experiment, site) ||
        experiment_run(experiment, RUN_OBSERVE)->outcome != OUTCOME_DONE)
        return;
    const struct rule *known = experiment_rule(experiment, site, RULE_OPTIONAL);
    struct lesson lesson = experiment_observation(experiment, site, RULE_OPTIONAL);
    if (has_made(experiment,
                 rules_of(experiment->rules, function)->usages[site->path.steps[0]].sort)) {
        teach(experiment->learner, &lesson, "given NULL, the call makes one of these all the same");
    } else if (known && known->is_guess && site->kind != VALUE_ZERO) {
        lesson.rule.kind = RULE_ANY;
        teach(experiment->learner, &lesson,
              "the header suggests $optional, and with NULL it makes nothing");
    }
}

// A `void*` that is read or written, and that any bytes will do for, is bytes.
static void probe_bytes(struct experiment *experiment, const struct site *site)
{
    struct gauge gauge = {.experiment = experiment, .array = site, .content = CONTENT_NOISE};
    if (site->type->target->kind != TYPE_VOID || experiment_rule(experiment, site, RULE_CAST) ||
        experiment_rule(experiment, site, RULE_RET_FROM))
        return;
    enum reading reading = extent_try(&gauge, 512);
    if (reading == READ_SPOILT && infer_from_trial(experiment))
        return;
    bool is_touched = experiment_touches_guard(experiment, site);
    const struct rule *room = experiment_rule(experiment, site, RULE_ARRAY_LEN);
    if (reading != READ_SPOILT &&
        (is_touched || lengths_are_confirmed(experiment, site) || (room && !room->is_guess))) {
        struct lesson lesson = experiment_lesson(experiment, site, RULE_CAST);
        lesson.rule.cast = api_pointer_to(
            experiment->learner->api, buffers_element(experiment->learner->api, site->type), false);
        teach(experiment->learner, &lesson, "it is accessed, and any bytes will do");
    }
}

static void probe_array(struct experiment *experiment, const struct site *site)
{
    const struct stmt *object = experiment->base.stmts[site->object];
    if (!lengths_relate(experiment, site) && !terminators_find(experiment, site))
        lengths_refute_guess(experiment, site);
    if (!lengths_are_confirmed(experiment, site) &&
        !experiment_rule(experiment, site, RULE_ARRAY_LEN) && stmt_is_array(object)) {
        // The least that a caller might pass: one element, or the empty string.
        struct gauge gauge = {.experiment = experiment, .array = site, .content = CONTENT_ZEROS};
        if (extent_try(&gauge, 1) == READ_OVERRUNS)
            infer_from_trial(experiment);
    }
    if (!site_is_data(experiment, site))
        return;
    probe_bytes(experiment, site);
    experiment_begin(experiment);
    if (object->value.kind == VALUE_STRING &&
        experiment_set_text(experiment, site, "%s%s%s%s%s%s%s%s%n%n%n%n"))
        provoke(experiment);
}

static void probe_number(struct experiment *experiment, const struct site *site)
{
    struct value type = {.type = site->type};
    const uint64_t numbers[] = {0, value_max(&type), value_min(&type) + site->type->is_signed,
                                1U << 20, 300};
    const struct rule *length = experiment_rule(experiment, site, RULE_EQUAL);
    if ((length && !length->is_guess) || experiment_rule(experiment, site, RULE_CONSTANT) ||
        experiment_rule(experiment, site, RULE_SIZE) || site->is_handle ||
        files_watch_descriptor(experiment, site))
        return;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        experiment_begin(experiment);
        if (!experiment_set_int(experiment, site, numbers[i]))
            continue;
        // Other arguments must be in order, but a guess about this one is what is being tested.
        if (!length && !experiment_refine(experiment))
            continue;
        provoke(experiment);
    }
}

// Runs the trial, and hands on a stray access like any that fuzzing finds. True if there is one.
static bool report_stray(struct experiment *experiment)
{
    const struct shared_run *run = experiment_run(experiment, 0);
    if (!experiment_faulted(experiment) || !fault_kind_has(run->fault.kind, FAULT_IS_STRAY_ACCESS))
        return false;
    struct experiment inner;
    experiment_open(&inner, experiment->learner, EXAMINE_SECONDS);
    if (experiment_adopt_fault(&inner, &experiment->trial, run)) {
        bounds_loosen(&inner);
        examine_fault(inner.learner, &inner.base, &inner.fault, EXAMINE_SECONDS);
    }
    experiment_close(&inner);
    return true;
}

static void wrap_alone(struct experiment *experiment, const struct site *site)
{
    struct value type = {.type = site->type};
    uint64_t ones = value_max(&type) << site->type->is_signed | 1;
    // These wrap when they are multiplied by 4, 2 or 3, or added to, in their own width or in 32
    // bits.
    const uint64_t numbers[] = {ones / 4 + 2,     ones / 2 + 2,       ones / 3 + 2,
                                value_max(&type), UINT32_MAX / 4 + 2, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(numbers) - (site->type->size > 4 ? 0 : 2); i++) {
        experiment_begin(experiment);
        if (experiment_set_int(experiment, site, numbers[i]) && report_stray(experiment))
            return;
    }
}

static bool is_new_to_wrap(struct experiment *experiment, const struct site *site)
{
    struct learner *learner = experiment->learner;
    uint64_t key =
        rule_hash_path(&site->place, hash_number(experiment_function(experiment, site)->hash,
                                                 experiment->call->function->hash));
    const struct rule *range = experiment_rule(experiment, site, RULE_RANGE);
    // Without a range, fuzzing gets to those values by itself.
    if (!site_is_number(site) || site->type->size < 4 || !range || !rules_can_loosen(range) ||
        table_get(&learner->wrapped, key))
        return false;
    table_put(&learner->wrapped, key, learner);
    return true;
}

void probe_wrapping(struct experiment *experiment)
{
    const struct site *previous = NULL;
    FOR_SITES (site, experiment) {
        if (!is_new_to_wrap(experiment, site) || !numbers_sizes_block(experiment, site))
            continue;
        wrap_alone(experiment, site);
        experiment_begin(experiment);
        if (previous && experiment_set_int(experiment, previous, ROOT_OF_WRAP) &&
            experiment_set_int(experiment, site, ROOT_OF_WRAP))
            report_stray(experiment);
        previous = site;
    }
}

void probe_arguments(struct experiment *experiment)
{
    watch_base(experiment);
    FOR_LAST_SITES (site, experiment) {
        if (site->type->kind != TYPE_POINTER)
            continue;
        probe_null(experiment, site);
        probe_parent(experiment, site);
    }
    FOR_LAST_SITES (site, experiment) {
        if (site->type->kind != TYPE_POINTER || site->kind == VALUE_ZERO ||
            experiment_rule(experiment, site, RULE_CONSTANT) || files_watch_path(experiment, site))
            continue;
        if (site_loaded_object(experiment, site) && !sentinels_find(experiment, site) &&
            !experiment_rule(experiment, site, RULE_TERMINATED))
            probe_array(experiment, site);
    }
    FOR_LAST_SITES (site, experiment)
        if (site->type->kind == TYPE_INT)
            probe_number(experiment, site);
    probe_wrapping(experiment);
    // The integers may have shown only now that a pointer is accessed.
    FOR_LAST_SITES (site, experiment)
        if (site_is_data(experiment, site) && experiment_rule(experiment, site, RULE_ARRAY_LEN))
            probe_bytes(experiment, site);
}

bool probe_drop_guesses(struct learner *learner, const struct function *function)
{
    uint64_t version = learner->version;
    const struct rule_group *own = rules_about(learner->rules, function, NULL);
    for (uint32_t i = 0; i < own->count; i++) {
        const struct rule *guess = own->items[i];
        // A length needs evidence against it, which probe_array has looked for. Nothing can speak
        // against a selector or an end, or for the release of an integer.
        if (!guess->is_guess || guess->is_documented || guess->force != FORCE_FULL ||
            rule_has(guess, TRAIT_OUTLASTS_PROBE) ||
            (guess->kind == RULE_RELEASE && type_is_integer(rule_type_at(guess, &guess->path))))
            continue;
        struct lesson lesson = {
            .rule = {.kind = RULE_ANY, .function = function, .path = guess->path}};
        teach(learner, &lesson, "the header suggests $%s, which experiments did not bear out",
              rule_traits[guess->kind].word);
    }
    return learner->version != version;
}
