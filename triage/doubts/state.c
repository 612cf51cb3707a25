// Doubts about what earlier calls have left in the program's own objects.
#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/lifetime.h"
#include "triage/doubts/doubt.h"

#include <string.h>

// One that is named to set up such a struct, and more like `user` than `maker` is.
static const struct function *closer_initialiser(const struct sort *sort,
                                                 const struct function *user,
                                                 const struct function *maker)
{
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *other = sort->users[i];
        if (other != user && name_means(other->name, MEANING_INIT) &&
            name_shared_first_words(other->name, user->name) >
                name_shared_first_words(maker->name, user->name))
            return other;
    }
    return NULL;
}

bool doubt_family(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT || site->path.depth != 1)
            continue;
        const struct function *user = experiment_function(experiment, site);
        lifetime_until(&experiment->base, experiment->learner->rules, site->call);
        const struct life *life = &experiment->base.stmts[site->object]->life;
        const struct function *closer =
            life->sort && life->maker && !experiment_rule(experiment, site, RULE_INIT)
                ? closer_initialiser(life->sort, user, life->maker->function)
                : NULL;
        if (closer)
            return doubt_conclude(
                judgement, VERDICT_MISUSE,
                "%s is given a struct that %s set up, but is named to go with %s.", user->name,
                life->maker->function->name, closer->name);
    }
    return false;
}

static bool wrote_integer(const struct experiment *experiment, uint32_t call)
{
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind == EVENT_WROTE && event->call == call &&
            event->subject < experiment->base.count &&
            type_is_integer(experiment->base.stmts[event->subject]->type))
            return true;
    }
    return false;
}

// What a length of the overrun array may be at most.
static uint64_t room_of(const struct experiment *experiment, const struct value *length)
{
    uint64_t unit = length->kind == VALUE_SIZE ? 1 : length->place.stmt->type->target->size;
    return experiment->fault.object_size / MAX_OF(unit, 1);
}

// A call that changes the caller's pointer or its length leaves it to the caller to match the
// other.
bool doubt_cursor(struct experiment *experiment, struct judgement *judgement)
{
    if (experiment->fault.kind != FAULT_OVERRUN)
        return false;
    experiment_begin(experiment);
    experiment_run(experiment, RUN_OBSERVE);
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind != EVENT_WROTE || event->subject >= experiment->base.count ||
            event->call >= experiment->call->index)
            continue;
        const struct value *value = &experiment->base.stmts[event->subject]->value;
        if ((value->kind == VALUE_LENGTH || value->kind == VALUE_SIZE) &&
            value->place.stmt->index == experiment->fault.object &&
            event->value > room_of(experiment, value))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "%s has changed the length, so it is no longer the buffer's.",
                                  experiment->base.stmts[event->call]->function->name);
        if (value->kind == VALUE_ADDRESS && value->place.stmt->index == experiment->fault.object &&
            !wrote_integer(experiment, event->call))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "%s has moved the pointer on, so its length is no longer true.",
                                  experiment->base.stmts[event->call]->function->name);
    }
    return false;
}
