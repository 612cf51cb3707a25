// Nothing leads to the block, and that is the library's fault unless the caller had a duty to do
// something about it first.
#include "learn/experiment/results.h"
#include "learn/oracles/ending.h"
#include "prog/generate/lifetime.h"
#include "prog/generate/release.h"
#include "triage/judge/inquiry.h"

enum {
    MOST_USERS = 256,
};

static const struct stmt *allocator_of(const struct experiment *experiment)
{
    uint32_t index = MIN_OF(experiment->fault.allocator, experiment->call->index);
    const struct stmt *stmt = experiment->base.stmts[index];
    return stmt->kind == STMT_CALL ? stmt : experiment->call;
}

static bool is_cured(struct experiment *experiment)
{
    return experiment_run(experiment, 0)->outcome == OUTCOME_DONE;
}

// The library may keep a pointer in a form that no search can see.
static bool ask_later_release(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    unsigned run_flags = experiment->learner->run_flags;
    experiment->learner->run_flags = 0;
    inquiry_observe(inquiry);
    experiment->learner->run_flags = run_flags;
    ending_release(&experiment->trial, experiment->rules, experiment->run);
    return experiment->trial.count > experiment->base.count && is_cured(experiment) &&
           inquiry_breach(inquiry, NULL,
                          "The memory is freed once the program releases its objects.");
}

// Likewise in a variable of its own, which a function with no arguments then clears.
static bool ask_later_cleanup(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct api *api = experiment->base.api;
    for (uint32_t i = 0, tried = 0; i < api->function_count && tried < MOST_USERS; i++) {
        const struct function *function = api->functions[i];
        if (function->param_count || !name_means(function->name, MEANING_WINDUP) ||
            !rules_of(experiment->rules, function)->weight)
            continue;
        tried++;
        experiment_begin(experiment);
        uint32_t at = experiment->trial.count;
        prog_insert_call(&experiment->trial, &at, function, NULL);
        if (is_cured(experiment))
            return inquiry_breach(inquiry, NULL, "The memory is freed by %s.", function->name) &&
                   inquiry_blame_call(inquiry, function);
    }
    return false;
}

// The program's own pointer or struct, if the last call has written to it.
static const struct stmt *find_overwritten(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    inquiry_observe(inquiry);
    for (uint32_t i = 0; i < experiment->call->operand_count; i++) {
        const struct stmt *object = stmt_object(experiment->call->operands[i]);
        if (object != experiment->call->operands[i] && type_holds_pointers(object->type) &&
            experiment_event(experiment, EVENT_WROTE, experiment->call, object->index))
            return object;
    }
    return NULL;
}

static bool ask_overwriting(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct function *loser = experiment->call->function;
    const struct function *maker = allocator_of(experiment)->function;
    const struct stmt *object = find_overwritten(inquiry);
    if (name_means(loser->name, MEANING_SETTER) || name_means(loser->name, MEANING_REMOVER))
        return false;
    bool starts_anew = name_means(loser->name, MEANING_OPENER) ||
                       name_means(loser->name, MEANING_DEFAULTS) ||
                       rules_of(experiment->rules, loser)->kinds & RULE_BIT(RULE_INIT);
    if (starts_anew || (object && (loser == maker || !type_is_record(object->type)))) {
        inquiry_breach(inquiry, NULL,
                       "%s overwrites what %s has made, which the program has not released.",
                       loser->name, maker->name);
        inquiry->grounds.blame = "overwritten any"; // One mistake, whichever calls it is made with.
        return true;
    }
    if (object)
        inquiry_doubt(inquiry, "But %s may only be meant to fill a struct that is empty.",
                      loser->name);
    return false;
}

// Inserts a call that takes nothing but the object, before the last call or after it.
static bool try_step(struct experiment *experiment, const struct stmt *object,
                     const struct function *step, int place)
{
    experiment_begin(experiment);
    struct prog *trial = &experiment->trial;
    struct stmt *call = experiment->trial_call;
    release_insert(trial, experiment->rules, call->index + (place > 0),
                   experiment->mirror[object->index], (struct releaser){.function = step});
    if (place == 0)
        prog_remove(trial, call);
    return is_cured(experiment);
}

// Whether the function may hand the caller a part to keep, or free one.
static bool may_be_step(const struct rules *rules, const struct function *function)
{
    const struct type *result = function->result;
    return function->param_count == 1 &&
           (name_means(function->name, MEANING_REMOVER) ||
            rules_of(rules, function)->kinds & RULE_BIT(RULE_RELEASE) ||
            (rules_of(rules, function)->result.sort && !result->const_target));
}

static bool ask_releasing(struct inquiry *inquiry, const struct stmt *object)
{
    struct experiment *experiment = inquiry->experiment;
    const struct function *loser = experiment->call->function;
    lifetime_until(&experiment->base, experiment->rules, experiment->call->index);
    const struct sort *sort = object->life.sort;
    for (uint32_t i = 0; sort && i < MIN_OF(sort->user_count, MOST_USERS); i++) {
        const struct function *step = sort->users[i];
        if (!may_be_step(experiment->rules, step))
            continue;
        bool releases = name_means(step->name, MEANING_RELEASE);
        if (releases && step != loser && try_step(experiment, object, step, 0))
            return inquiry_breach(inquiry, NULL,
                                  "The object is released with %s, where %s frees all of it.",
                                  loser->name, step->name);
        if (!inquiry->grounds.doubt && ((step != loser && try_step(experiment, object, step, -1)) ||
                                        (releases && try_step(experiment, object, step, 1))))
            inquiry_doubt(inquiry, "But nothing is lost if %s is called too.", step->name);
    }
    inquiry_observe(inquiry);
    if (results_call_failed(experiment->rules, experiment->run, experiment->call))
        inquiry_doubt(inquiry, "But %s says that it has failed.", loser->name);
    return false;
}

static bool has_param(const struct function *function, enum type_kind kind)
{
    for (uint32_t i = 0; function && i < function->param_count; i++)
        if (function->params[i].type->kind == kind)
            return true;
    return false;
}

// A release should free all that was put in its object, if that was put there in the plain way.
static void doubt_release(struct inquiry *inquiry, const struct stmt *object)
{
    struct experiment *experiment = inquiry->experiment;
    const struct stmt *allocator = allocator_of(experiment);
    const struct function *loser = experiment->call->function;
    lifetime_until(&experiment->base, experiment->rules, experiment->call->index);
    const struct stmt *maker = object->life.maker;
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *stmt = experiment->base.stmts[i];
        if (stmt->kind == STMT_CALL && stmt != maker && stmt->function != allocator->function &&
            stmt_takes(stmt, object))
            inquiry_doubt(inquiry, "But it takes %s too, which may change who is to free that.",
                          stmt->function->name);
    }
    if (has_param(loser, TYPE_INT) || has_param(loser, TYPE_BOOL))
        inquiry_doubt(inquiry, "But %s may have been told to leave it.", loser->name);
    if (maker && maker != allocator &&
        (has_param(maker->function, TYPE_ENUM) ||
         release_find_other(experiment->rules, object->life.sort, loser)))
        inquiry_doubt(inquiry, "But %s may not be meant for the kind of object that %s has made.",
                      allocator->function->name, maker->function->name);
}

static bool ask_caller(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct stmt *call = experiment->call, *released = release_object(experiment->rules, call);
    if (!released && call->operand_count && name_means(call->function->name, MEANING_RELEASE))
        released = stmt_object(call->operands[0]);
    const struct stmt *allocator = allocator_of(experiment);
    bool has_failure = experiment->fault.failure;
    if (released ? ask_releasing(inquiry, released)
                 : !has_failure && allocator != call && ask_overwriting(inquiry))
        return true;
    // Between two calls there is room for a duty of the caller's. Only a setter is sure to be meant
    // to replace what it has put there.
    if (has_failure || allocator == call)
        return false;
    if (allocator->function == call->function) {
        if (!name_means(call->function->name, MEANING_SETTER))
            inquiry_doubt(inquiry, "But %s may not be meant to be called twice on one object.",
                          call->function->name);
    } else if (released)
        doubt_release(inquiry, released);
    else
        inquiry_doubt(inquiry, "But %s may not be meant to follow %s.", call->function->name,
                      allocator->function->name);
    return false;
}

bool leaks_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    if (experiment->fault.kind != FAULT_LEAK)
        return false;
    if (ask_later_release(inquiry) || ask_later_cleanup(inquiry) || ask_caller(inquiry) ||
        inquiry->grounds.proof)
        return true;
    return inquiry_prove(inquiry, NULL,
                         "After %s, nothing leads to memory that %s allocated, and more is lost "
                         "when the calls are repeated.",
                         experiment->call->function->name,
                         allocator_of(experiment) == experiment->call
                             ? "it"
                             : allocator_of(experiment)->function->name);
}
