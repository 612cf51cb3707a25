#include "learn/experiment/catalogue.h"

#include "prog/value.h"

// Runs the base with a reader that has nothing to give.
static const struct shared_run *run_dry(struct experiment *experiment, const struct site *site,
                                        enum callback_behaviour behaviour)
{
    struct slot slot;
    experiment_begin(experiment);
    if (!experiment_find_slot(experiment, site, &slot))
        return runner_refusal();
    struct value *reader = slot_value(&slot);
    reader->behaviour = behaviour;
    reader->place.stmt->count = 0;
    value_set_zero(&reader->place.stmt->value);
    return experiment_run(experiment, 0);
}

static bool hangs(const struct shared_run *run)
{
    return run->outcome == OUTCOME_FAULT && run->fault.kind == FAULT_TIMEOUT;
}

// A hang that needs some of the data is the library's.
bool readers_find_end(struct experiment *experiment)
{
    FOR_SITES (site, experiment) {
        struct lesson lesson = experiment_lesson(experiment, site, RULE_DRAINS);
        if (site->kind != VALUE_CALLBACK || site->value->behaviour != CALLBACK_READ ||
            rule_fit(&lesson.rule) || !hangs(run_dry(experiment, site, CALLBACK_READ)))
            continue;
        uint32_t outcome = run_dry(experiment, site, CALLBACK_DRAIN)->outcome;
        if (outcome != OUTCOME_FAULT && outcome != OUTCOME_REFUSED)
            return teach(experiment->learner, &lesson, "told that 0 bytes are left, %s",
                         experiment_symptom(experiment));
    }
    return false;
}

void readers_try_setter(struct experiment *experiment, const struct function *setter,
                        uint32_t argument)
{
    experiment_begin(experiment);
    struct generator generator = experiment->generator;
    generator.tame = true;
    generator.at = experiment->trial_call->index;
    const struct usage *usages = rules_of(experiment->rules, experiment->call->function)->usages;
    if (generate_call_on(&generator, setter, experiment->trial_call->operands[argument],
                         usages[argument].sort) &&
        hangs(experiment_run(experiment, 0)))
        experiment_follow_fault(experiment, readers_find_end);
}
