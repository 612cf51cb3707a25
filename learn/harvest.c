#include "learn/harvest.h"

#include "base/file.h"
#include "learn/experiment/firing.h"
#include "learn/experiment/results.h"
#include "prog/body.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"

// Whether the call left something other than null in a statement's object.
static bool was_given_value(const struct shared_run *run, const struct stmt *call,
                            const struct stmt *object)
{
    const struct shared_event *event =
        results_find_event(run, object == call ? EVENT_RESULT : EVENT_WROTE, call, object->index);
    return event && (object->type->kind != TYPE_POINTER || event->value != 0);
}

static void keep_object(struct learner *learner, struct prog *prog, const struct shared_run *run,
                        struct stmt *call, struct stmt *object)
{
    const struct life *life = &object->life;
    bool is_real = life->maker && (life->maker != call || was_given_value(run, call, object));
    // What was made in a callback would draw all its users into that.
    if (life->sort && is_real && !life->dead && !life->is_const && !body_find(prog))
        pool_keep(&learner->pool, pool_key_of_sort(life->sort), &learner->rng, prog, object,
                  call->index + 1);
}

uint64_t harvest_key_of_call(const struct function *function)
{
    return pool_key_of_argument(function, LIMIT_ARGUMENTS);
}

void harvest_arguments(struct learner *learner, struct prog *prog, const struct shared_run *run)
{
    struct stmt *call = prog_target(prog);
    if (!call || run->outcome != OUTCOME_DONE || !refine_check(prog, learner->rules, NULL))
        return;
    const struct subject *subject = rules_of(learner->rules, call->function);
    // An error from any other call may well be the path that was new.
    if ((subject->opens || subject->kinds & RULE_BIT(RULE_INIT) ||
         rules_is_depended_on(learner->rules, call->function)) &&
        results_call_failed(learner->rules, run, call))
        return;
    lifetime_until(prog, learner->rules, call->index);
    pool_keep_call(&learner->pool, &learner->rng, prog, call);
    lifetime_step(prog, learner->rules, call);
    if (subject->kinds & RULE_BIT(RULE_INIT))
        pool_keep(&learner->pool, harvest_key_of_call(call->function), &learner->rng, prog, call,
                  call->index + 1);
    keep_object(learner, prog, run, call, call);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *argument = call->operands[i];
        struct stmt *object = stmt_object(argument);
        if (object->life.maker)
            keep_object(learner, prog, run, call, object);
        else if (argument->kind != STMT_CALL && argument->value.kind != VALUE_LENGTH)
            pool_keep(&learner->pool, pool_key_of_argument(call->function, i), &learner->rng, prog,
                      argument, argument->index + 1);
    }
}

void harvest_seeds(struct learner *learner)
{
    struct arena arena = {0};
    struct file_list seeds = {0};
    struct prog prog = {.api = learner->api};
    file_list(arena_format(&arena, "%s/seeds", learner->dir), &arena, &seeds);
    for (size_t i = 0; i < seeds.count; i++) {
        // Only what makes an object can be of use to other functions.
        const struct stmt *call =
            prog_load(&prog, seeds.paths[i], NULL) ? prog_target(&prog) : NULL;
        if (call && rules_is_depended_on(learner->rules, call->function))
            harvest_arguments(learner, &prog,
                              learner_run(learner, &prog, RUN_OBSERVE, LEARNER_TIMEOUT_MS));
        if (call)
            firing_harvest(learner, &prog);
    }
    prog_free(&prog);
    arena_free(&arena);
}
