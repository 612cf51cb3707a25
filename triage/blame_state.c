// Doubts about what earlier calls have left in the program's own objects.
#include "prog/lifetime.h"
#include "prog/names.h"
#include "triage/blame.h"

#include <string.h>
#include <strings.h>

static unsigned count_shared_words(const char *a, const char *b)
{
    unsigned count = 0;
    for (size_t length; (length = name_next_word(&a)) && length == name_next_word(&b) &&
                        strncasecmp(a, b, length) == 0;
         a += length, b += length)
        count++;
    return count;
}

// One that is named to set up such a struct, and more like `user` than `maker` is.
static const struct function *closer_initialiser(const struct sort *sort,
                                                 const struct function *user,
                                                 const struct function *maker)
{
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *other = sort->users[i];
        if (other != user && name_has(other->name, "init initialize initialise") &&
            count_shared_words(other->name, user->name) >
                count_shared_words(maker->name, user->name))
            return other;
    }
    return NULL;
}

bool blame_family(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT || site->path.depth != 1)
            continue;
        const struct function *user = lab_function(lab, site);
        lifetime_until(&lab->base, lab->learner->rules, site->call);
        const struct life *life = &lab->base.stmts[site->object]->life;
        const struct function *closer =
            life->sort && life->maker && !lab_rule(lab, site, RULE_INIT)
                ? closer_initialiser(life->sort, user, life->maker->function)
                : NULL;
        if (closer)
            return blame_conclude(
                judgement, VERDICT_MISUSE,
                "%s is given a struct that %s set up, but is named to go with %s.", user->name,
                life->maker->function->name, closer->name);
    }
    return false;
}

static bool wrote_integer(const struct lab *lab, uint32_t call)
{
    for (uint32_t i = 0; i < lab->run->event_count; i++) {
        const struct shared_event *event = &lab->run->events[i];
        if (event->kind == EVENT_WROTE && event->call == call && event->subject < lab->base.count &&
            type_is_integer(lab->base.stmts[event->subject]->type))
            return true;
    }
    return false;
}

// What a length of the overrun array may be at most.
static uint64_t room_of(const struct lab *lab, const struct value *length)
{
    uint64_t unit = length->kind == VALUE_SIZE ? 1 : length->place.stmt->type->target->size;
    return lab->fault.object_size / MAX_OF(unit, 1);
}

// A call that changes the caller's pointer or its length leaves it to the caller to match the
// other.
bool blame_cursor(struct lab *lab, struct judgement *judgement)
{
    if (lab->fault.kind != FAULT_OVERRUN)
        return false;
    lab_begin(lab);
    lab_run(lab, RUN_OBSERVE);
    for (uint32_t i = 0; i < lab->run->event_count; i++) {
        const struct shared_event *event = &lab->run->events[i];
        if (event->kind != EVENT_WROTE || event->subject >= lab->base.count ||
            event->call >= lab->call->index)
            continue;
        const struct value *value = &lab->base.stmts[event->subject]->value;
        if ((value->kind == VALUE_LENGTH || value->kind == VALUE_SIZE) &&
            value->place.stmt->index == lab->fault.object && event->value > room_of(lab, value))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "%s has changed the length, so it is no longer the buffer's.",
                                  lab->base.stmts[event->call]->function->name);
        if (value->kind == VALUE_ADDRESS && value->place.stmt->index == lab->fault.object &&
            !wrote_integer(lab, event->call))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "%s has moved the pointer on, so its length is no longer true.",
                                  lab->base.stmts[event->call]->function->name);
    }
    return false;
}
