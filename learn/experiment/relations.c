#include "learn/experiment/catalogue.h"

#include "learn/edges.h"
#include "prog/generate/lifetime.h"

enum {
    MOST_RELATIONS = 8, // For one function; beyond that a preference says little.
    CANDIDATES = 24,
};

static uint32_t count_relations(const struct subject *subject)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < subject->rule_count; i++)
        count += subject->rules[i]->kind == RULE_CONTEXT;
    return count;
}

void relations_confirm(struct learner *learner, struct prog *prog, struct stmt *earlier)
{
    struct stmt *target = prog_target(prog);
    if (!target || earlier->index >= target->index)
        return;
    const struct subject *subject = rules_of(learner->rules, target->function);
    if (count_relations(subject) >= MOST_RELATIONS)
        return;
    lifetime_until(prog, learner->rules, target->index);
    struct lesson lesson = {{.kind = RULE_CONTEXT,
                             .function = target->function,
                             .other = earlier->function,
                             .variant = CONTEXT_PREFER},
                            NULL,
                            false};
    bool takes_objects = false;
    for (uint32_t j = 0; j < earlier->operand_count; j++) {
        const struct stmt *object = stmt_object(earlier->operands[j]);
        takes_objects |= object->life.sort != NULL;
        for (uint32_t i = 0; i < target->operand_count; i++)
            if (subject->usages[i].sort && stmt_object(target->operands[i]) == object &&
                object->life.maker != earlier)
                lesson.rule.path = rule_path_of(i);
    }
    // A call on some other object matters through a chain that a rule about two cannot say.
    if (lesson.rule.path.depth || (!takes_objects && !earlier->life.maker))
        teach(learner, &lesson, "without it, the call covers other code");
}

static bool adds_edges(struct experiment *experiment, uint8_t *known)
{
    uint32_t count = 0;
    const uint8_t *counts = learner_edges(experiment->learner, experiment->call->function, &count);
    bool adds = false;
    for (uint32_t i = 0; (i = edges_next(counts, count, i)) < count; i++) {
        adds |= !known[i];
        known[i] |= counts[i];
    }
    return adds;
}

void relations_probe(struct experiment *experiment, void (*found)(void *context, struct prog *prog),
                     void *context)
{
    uint32_t count = 0;
    learner_edges(experiment->learner, experiment->call->function, &count);
    uint8_t *known = arena_alloc(&experiment->base.arena, count);
    experiment_begin(experiment);
    experiment_run(experiment, 0);
    adds_edges(experiment, known);
    for (int tries = 0; tries < CANDIDATES && !experiment_is_late(experiment); tries++) {
        experiment_begin(experiment);
        struct stmt *earlier = generate_related(&experiment->generator, experiment->trial_call);
        if (!earlier || !experiment_refine(experiment) || !prog_has(&experiment->trial, earlier))
            continue;
        experiment_run(experiment, 0);
        if (experiment_faulted(experiment)) {
            found(context, &experiment->trial);
        } else if (experiment_finished(experiment) && adds_edges(experiment, known)) {
            relations_confirm(experiment->learner, &experiment->trial, earlier);
            found(context, &experiment->trial);
        }
    }
}
