// Doubts about the order of calls, and about whose objects they are given.
#include "api/lexicon.h"
#include "prog/generate/lifetime.h"
#include "triage/doubts/doubt.h"

#include <string.h>

// It has no input but its objects, and is named as acting on what they hold by then.
static bool only_prepares(const struct rules *rules, const struct stmt *call)
{
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (!rules_of(rules, call->function)->usages[i].sort)
            return false;
    return call->operand_count && name_means(call->function->name, MEANING_UPDATE);
}

static bool is_given_data(const struct experiment *experiment, uint32_t call)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->call == call && (site->kind == VALUE_LENGTH || site->kind == VALUE_SIZE))
            return true;
    }
    return false;
}

static bool works_after(struct experiment *experiment, const struct stmt *early,
                        const struct stmt *late)
{
    experiment_begin(experiment);
    struct prog *trial = &experiment->trial;
    struct stmt *moved = experiment->mirror[early->index];
    for (uint32_t i = early->index + 1; i <= late->index; i++) {
        if (stmt_refers_to(trial->stmts[i], moved))
            return false;
        trial->stmts[i - 1] = trial->stmts[i];
        trial->stmts[i - 1]->index = i - 1;
    }
    trial->stmts[moved->index = late->index] = moved;
    experiment_run(experiment, 0);
    return experiment_finished(experiment);
}

// Many a true bug needs some order too, so this doubts only a call that had nothing to work on yet.
bool doubt_haste(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *early = experiment->base.stmts[i];
        if (early->kind != STMT_CALL || !only_prepares(experiment->learner->rules, early))
            continue;
        for (uint32_t j = i + 1; j < experiment->call->index; j++)
            if (is_given_data(experiment, j) &&
                calls_share_object(early, experiment->base.stmts[j]) &&
                works_after(experiment, early, experiment->base.stmts[j]))
                return doubt_conclude(judgement, VERDICT_MISUSE,
                                      "%s is called before %s has given it anything to work on.",
                                      early->function->name,
                                      experiment->base.stmts[j]->function->name);
    }
    return false;
}

static unsigned count_shared_settings(const struct function *a, const struct function *b)
{
    unsigned count = 0;
    for (const struct param *one = a->params; one < a->params + a->param_count; one++)
        for (const struct param *other = b->params; other < b->params + b->param_count; other++)
            count += *one->name && one->type == other->type && strcmp(one->name, other->name) == 0;
    return count;
}

// As its result, or through an argument.
static bool makes_type(const struct function *function, const struct type *handle)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (function->params[i].type->kind == TYPE_POINTER &&
            function->params[i].type->target->canon == handle->canon)
            return true;
    return function->result->canon == handle->canon;
}

// An initialiser that asks again for the constructor's settings is meant for the caller's memory.
bool doubt_second_setup(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i <= experiment->call->index; i++) {
        const struct stmt *call = experiment->base.stmts[i];
        if (call->kind != STMT_CALL || !call->operand_count ||
            !name_means(call->function->name, MEANING_INIT))
            continue;
        for (uint32_t j = 0; j < i; j++) {
            const struct stmt *maker = experiment->base.stmts[j];
            if (maker->kind == STMT_CALL &&
                name_means(maker->function->name, MEANING_CONSTRUCTOR) &&
                makes_type(maker->function, call->operands[0]->type) &&
                count_shared_settings(maker->function, call->function) > 1 &&
                stmt_object(call->operands[0])->type->kind == TYPE_POINTER)
                return doubt_conclude(judgement, VERDICT_HARDENING,
                                      "It needs %s to set up an object that %s has set up already.",
                                      call->function->name, maker->function->name);
        }
    }
    return false;
}

// Some libraries start up again by themselves, so this is no misuse for certain.
bool doubt_shutdown(struct experiment *experiment, struct judgement *judgement)
{
    const struct function *ender = NULL;
    for (uint32_t i = 0; i <= experiment->call->index; i++) {
        const struct stmt *call = experiment->base.stmts[i];
        if (call->kind != STMT_CALL)
            continue;
        if (name_means(call->function->name, MEANING_STARTUP))
            ender = NULL;
        else if (call != experiment->call && !call->function->param_count &&
                 name_means(call->function->name, MEANING_SHUTDOWN))
            ender = call->function;
    }
    return ender && doubt_conclude(judgement, VERDICT_HARDENING,
                                   "It needs %s to be called after %s has shut the library down.",
                                   experiment->call->function->name, ender->name);
}

// The argument that was made for another handle than the call's first, of that one's sort.
static const struct stmt *find_foreign_part(struct stmt *call)
{
    const struct stmt *owner = stmt_object(call->operands[0]);
    for (uint32_t i = 1; owner->life.sort && i < call->operand_count; i++) {
        const struct life *life = &stmt_object(call->operands[i])->life;
        if (life->sort && life->sort != owner->life.sort && life->parent && life->parent != owner &&
            life->parent->life.sort == owner->life.sort)
            return stmt_object(call->operands[i]);
    }
    return NULL;
}

bool doubt_mixture(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i <= experiment->call->index; i++) {
        struct stmt *call = experiment->base.stmts[i];
        if (call->kind != STMT_CALL || call->operand_count < 2)
            continue;
        lifetime_until(&experiment->base, experiment->learner->rules, i);
        const struct stmt *part = find_foreign_part(call);
        // What a function is meant to carry from one handle to another, it is named for.
        if (part && part->life.maker && !name_means(call->function->name, MEANING_TRANSFER))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "%s is given an object that %s made for another handle.",
                                  call->function->name, part->life.maker->function->name);
    }
    return false;
}
