#include "learn/experiment/catalogue.h"

#include "learn/experiment/extent.h"
#include "learn/experiment/infer.h"
#include "prog/generate/buffers.h"
#include "prog/value.h"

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
    if (site->kind != VALUE_ZERO && !(known && known->source != SOURCE_HEADER) &&
        experiment_set_null(experiment, site))
        provoke(experiment);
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
    if (!lengths_relate(experiment, site) && !lengths_find_terminator(experiment, site))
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
        experiment_rule(experiment, site, RULE_SIZE) || watch_descriptor(experiment, site))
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

void probe_arguments(struct experiment *experiment)
{
    watch_base(experiment);
    FOR_LAST_SITES (site, experiment)
        if (site->type->kind == TYPE_POINTER)
            probe_null(experiment, site);
    FOR_LAST_SITES (site, experiment) {
        if (site->type->kind != TYPE_POINTER || site->kind == VALUE_ZERO ||
            experiment_rule(experiment, site, RULE_CONSTANT) || watch_path(experiment, site))
            continue;
        if (site_loaded_object(experiment, site))
            probe_array(experiment, site);
    }
    FOR_LAST_SITES (site, experiment)
        if (site->type->kind == TYPE_INT)
            probe_number(experiment, site);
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
        // against a selector or an end.
        if (!guess->is_guess || guess->force != FORCE_FULL || rule_has(guess, TRAIT_OUTLASTS_PROBE))
            continue;
        struct lesson lesson = {
            .rule = {.kind = RULE_ANY, .function = function, .path = guess->path}};
        teach(learner, &lesson, "the header suggests $%s, which experiments did not bear out",
              rule_traits[guess->kind].word);
    }
    return learner->version != version;
}
