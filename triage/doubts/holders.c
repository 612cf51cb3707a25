// Doubts about objects that hold other objects: who has an item, and who may take it out.
#include "api/lexicon.h"
#include "prog/generate/lifetime.h"
#include "triage/doubts/doubt.h"

static bool is_removal(const struct stmt *call)
{
    return name_means(call->function->name, MEANING_REMOVAL);
}

static bool involves(struct stmt *call, const struct stmt *object)
{
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (stmt_object(call->operands[i]) == object)
            return true;
    return call == object;
}

// The handle that a call works on, or NULL.
static struct stmt *holder_of(const struct stmt *call)
{
    struct stmt *first =
        call->kind == STMT_CALL && call->operand_count ? stmt_object(call->operands[0]) : NULL;
    return first && first->life.sort ? first : NULL;
}

// The last call before `end` in which the item came from a holder, or met one that could take it
// in; else NULL.
static struct stmt *last_meeting(const struct prog *prog, const struct stmt *item, uint32_t end)
{
    for (uint32_t i = end; i-- > 0;) {
        struct stmt *call = prog->stmts[i];
        const struct stmt *holder = holder_of(call);
        if (holder && holder != item && involves(call, item) &&
            (call == item || !call->function->params[0].type->const_target))
            return call;
    }
    return NULL;
}

bool doubt_stranger(struct experiment *experiment, struct judgement *judgement)
{
    const struct stmt *call = experiment->call;
    if (call->operand_count < 2 || !is_removal(call))
        return false;
    lifetime_until(&experiment->base, experiment->learner->rules, call->index);
    const struct stmt *holder = holder_of(call);
    const struct stmt *item = stmt_object(call->operands[1]);
    if (!holder || item->life.sort != holder->life.sort)
        return false;
    const struct stmt *meeting = last_meeting(&experiment->base, item, call->index);
    // Only a replacement, which comes after the item that it replaces, goes in by such a call.
    bool has_left = meeting && is_removal(meeting) &&
                    (meeting == item || stmt_object(meeting->operands[1]) == item);
    // The same item may have been taken out under another name.
    for (uint32_t i = meeting ? meeting->index + 1 : call->index; i < call->index; i++)
        has_left |=
            holder_of(experiment->base.stmts[i]) == holder && is_removal(experiment->base.stmts[i]);
    return (!meeting || holder_of(meeting) != holder || has_left) &&
           doubt_conclude(judgement, VERDICT_MISUSE,
                          "%s is asked for an item that its first argument does not hold.",
                          call->function->name);
}

bool doubt_theft(struct experiment *experiment, struct judgement *judgement)
{
    if (experiment->fault.kind != FAULT_USE_AFTER_FREE &&
        experiment->fault.kind != FAULT_DOUBLE_FREE)
        return false;
    lifetime_until(&experiment->base, experiment->learner->rules, experiment->call->index);
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->source == NO_OBJECT || site->path.depth != 1 || site->path.steps[0] == 0 ||
            !site->is_handle || site->type->const_target || site->call == experiment->call->index)
            continue;
        const struct life *item = &experiment->base.stmts[site->source]->life;
        const struct stmt *taker = holder_of(experiment->base.stmts[site->call]);
        if (taker && item->borrowed && item->parent && item->parent->life.sort == item->sort &&
            item->parent != taker && !is_removal(item->maker))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The result of %s still has its holder, and is given away as %s.",
                                  item->maker->function->name, doubt_name_site(experiment, site));
    }
    return false;
}
