#include "learn/experiment/catalogue.h"

#include "base/hash.h"
#include "learn/experiment/results.h"
#include "prog/generate/lifetime.h"
#include "prog/generate/sizing.h"
#include "prog/technique.h"

#include <string.h>

enum {
    LEAST_TELLING = 3, // Too many functions give less.
    LEAST_ROOM = 16,
    MOST_ROOM = 4096,
};

static uint64_t key_of(const struct function *function, uint32_t argument)
{
    return hash_bytes(&argument, sizeof argument, function->hash);
}

// The trial ends with the call that asks, so the array is not touched.
static bool gives(struct experiment *experiment, const struct site *array,
                  const struct function *function, uint32_t need)
{
    experiment_begin(experiment);
    struct stmt *call = experiment->mirror[array->call];
    lifetime_until(&experiment->trial, experiment->rules, call->index);
    struct stmt *sizer = sizing_insert_call(&experiment->trial, experiment->rules, function, call,
                                            experiment->mirror[array->object]);
    if (!sizer)
        return false;
    experiment->trial.count = sizer->index + 1;
    sizer->flags = STMT_TRACKED;
    experiment_run(experiment, RUN_OBSERVE);
    const struct shared_event *result = results_event(experiment->run, sizer);
    return result && result->value == need;
}

static const struct rule *find_rule(const struct experiment *experiment, const struct site *site,
                                    enum rule_source source)
{
    const struct subject *subject =
        rules_of(experiment->rules, experiment_function(experiment, site));
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == RULE_ARRAY_LEN && rule->other && rule->source == source &&
            rule->path.steps[0] == site->path.steps[0])
            return rule;
    }
    return NULL;
}

bool sizers_find(struct experiment *experiment, const struct site *array, uint32_t need)
{
    const struct rules *rules = experiment->rules;
    struct lesson lesson = experiment_lesson(experiment, array, RULE_ARRAY_LEN);
    lesson_add_number(&lesson, 1);
    if (need < LEAST_TELLING || !technique_is_on(TECHNIQUE_SIZES) ||
        table_get(&experiment->learner->unsized,
                  key_of(experiment_function(experiment, array), array->path.steps[0])))
        return false;
    // Rows come from one block, whose size must be known before their number can vary.
    if (type_holds_rows(array->type->target) && !find_rule(experiment, array, SOURCE_FAULT))
        return false;
    for (uint32_t i = 0; i < rules->sizer_count; i++) {
        const struct function *function = lesson.rule.other = rules->sizers[i];
        if (!rule_fit(&lesson.rule) && gives(experiment, array, function, need))
            return teach(experiment->learner, &lesson,
                         "it needs %u elements, which is what %s gives", need, function->name);
    }
    return false;
}

// A bound that is worked out from an input's length must hold whatever the input's bytes.
static bool is_broken_bound(struct experiment *experiment)
{
    const struct stmt *array = experiment->base.stmts[experiment->fault.object];
    const struct stmt *sizer =
        stmt_is_array(array) && array->operand_count == 1 ? array->operands[0] : NULL;
    for (uint32_t i = 0; sizer && sizer->kind == STMT_CALL && i < sizer->operand_count; i++) {
        const struct value *length = &stmt_origin(sizer->operands[i])->value;
        const struct stmt *input = value_traits[length->kind].measures ? length->place.stmt : NULL;
        for (const char *filler = "a1\377"; input && input->value.bytes && *filler; filler++) {
            experiment_begin(experiment);
            memset(experiment->mirror[input->index]->value.bytes, *filler, input->value.count);
            experiment_run(experiment, 0);
            if (experiment_finished(experiment))
                return true;
        }
    }
    return false;
}

bool sizers_are_trusted(struct experiment *experiment)
{
    FOR_SITES (site, experiment)
        if (site_leads_to(experiment, site, experiment->fault.object) &&
            (find_rule(experiment, site, SOURCE_USER) ||
             (find_rule(experiment, site, SOURCE_FAULT) && is_broken_bound(experiment))))
            return true;
    return false;
}

bool sizers_refute(struct experiment *experiment)
{
    FOR_SITES (site, experiment) {
        if (site->path.depth != 1 || !site_leads_to(experiment, site, experiment->fault.object) ||
            !find_rule(experiment, site, SOURCE_FAULT) ||
            !experiment->base.stmts[experiment->fault.object]->operand_count)
            continue;
        for (const struct rule *rule; (rule = find_rule(experiment, site, SOURCE_FAULT));)
            teach_forget(experiment->learner, rule);
        table_put(&experiment->learner->unsized,
                  key_of(experiment_function(experiment, site), site->path.steps[0]),
                  experiment->learner);
        struct lesson lesson = experiment_lesson(experiment, site, RULE_ARRAY_LEN);
        lesson_add_number(&lesson,
                          site->object == experiment->fault.object
                              ? MIN_OF(LEAST_ROOM + 2 * experiment->fault.object_size, MOST_ROOM)
                              : LEAST_ROOM);
        if (!experiment_rule(experiment, site, RULE_ARRAY_LEN))
            teach(experiment->learner, &lesson, "it needs more than any call says");
        return true;
    }
    return false;
}
