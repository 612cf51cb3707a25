// Doubts about structs that the caller allocates and the library sets up. Their fields are in the
// header, so nothing but an experiment tells which are the caller's to write.
#include "learn/initial.h"
#include "prog/lifetime.h"
#include "prog/names.h"
#include "prog/value.h"
#include "triage/blame.h"

static bool is_teardown(const struct function *function)
{
    return function->param_count == 1 &&
           name_has(function->name, "*free delete *destroy dispose fini deinit cleanup");
}

// One that calls fill in as a result has no initialiser, but may have a function that empties it.
static bool is_managed(const struct sort *sort)
{
    for (uint32_t i = 0; i < sort->user_count; i++)
        if (is_teardown(sort->users[i]))
            return true;
    return sort->initialiser_count;
}

// Plain numbers may be state too, as of a hash, and not settings for the caller to choose.
static bool is_state(const struct sort *sort)
{
    return sort->initialiser_count && name_has(sort->name, "state ctx context");
}

// The site's struct as it is just before the call, if the library sets up such structs; else NULL.
static const struct stmt *struct_at(struct lab *lab, const struct site *site)
{
    if (!initial_is_struct(lab, site))
        return NULL;
    lifetime_until(&lab->base, lab->learner->rules, site->call);
    const struct stmt *object = lab->base.stmts[site->object];
    const struct sort *sort = object->life.sort;
    return sort && is_managed(sort) && (type_holds_pointers(object->type) || is_state(sort))
               ? object
               : NULL;
}

// A setter can pass for an initialiser, so where some are named as such, only those count.
static bool initialises(const struct lab *lab, const struct site *site)
{
    const struct function *function = lab_function(lab, site);
    const struct usage *usage =
        &rules_of(lab->learner->rules, function)->usages[site->path.steps[0]];
    if (!usage->sort || !usage_has(usage, RULE_INIT))
        return false;
    bool has_named = false;
    for (uint32_t i = 0; i < usage->sort->initialiser_count; i++)
        has_named |= name_has(usage->sort->initialisers[i].function->name, INITIAL_WORDS);
    return !has_named || name_has(function->name, INITIAL_WORDS);
}

// The site at which the same struct is next given to a call, or NULL.
static const struct site *next_use(const struct lab *lab, const struct site *site)
{
    const struct site *next = NULL;
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call > site->call; i++)
        if (lab->sites[i].object == site->object && initial_is_struct(lab, &lab->sites[i]))
            next = &lab->sites[i];
    return next;
}

static bool is_ever_initialised(const struct lab *lab, uint32_t object)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->object == object && initial_is_struct(lab, site) && initialises(lab, site))
            return true;
    }
    return false;
}

// Input, and a buffer with its length, are the caller's to set in any struct.
static bool is_payload(const struct value *record, const struct value *field)
{
    if (field->kind == VALUE_LENGTH || field->kind == VALUE_SIZE)
        return true;
    if (field->kind != VALUE_ADDRESS)
        return false;
    bool is_measured = false;
    for (uint32_t i = 0; i < record->count; i++)
        is_measured |= record->items[i].kind != VALUE_ADDRESS &&
                       record->items[i].place.stmt == field->place.stmt;
    return is_measured || field->type->const_target;
}

static bool needs_made_up_fields(struct lab *lab, const struct site *site)
{
    lab_begin(lab);
    struct value *record = &lab->mirror[site->object]->value;
    for (uint32_t i = 0; record->kind == VALUE_GROUP && i < record->count; i++)
        if (!is_payload(record, &record->items[i]))
            value_set_zero(&record->items[i]);
    return lab_run(lab, 0)->outcome != OUTCOME_REFUSED && !lab_faulted_alike(lab);
}

bool blame_forgery(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        const struct stmt *object = struct_at(lab, site);
        if (object && !value_is_blank(&object->value) && !is_ever_initialised(lab, site->object) &&
            needs_made_up_fields(lab, site))
            return blame_conclude(
                judgement, VERDICT_MISUSE,
                "The program makes up the fields of %s, which the library manages.",
                blame_name_site(lab, site));
    }
    return false;
}

// No $release is learned for memory that the library maps by itself. Any other call on the object
// may have taken a reference to it.
bool blame_second_release(struct lab *lab, struct judgement *judgement)
{
    const struct function *function = lab->call->function;
    const struct stmt *object = is_teardown(function) ? stmt_origin(lab->call->operands[0]) : NULL;
    bool is_released = false;
    for (uint32_t i = 0; object && object->kind == STMT_CALL && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->source != object->index || site->call == lab->call->index)
            continue;
        if (lab_function(lab, site) != function)
            return false;
        is_released = true;
    }
    return is_released &&
           blame_conclude(judgement, VERDICT_MISUSE, "The program gives one object to %s twice.",
                          function->name);
}

// Such a function may free what a handle holds and leave the handle, fit only to be closed.
bool blame_gutted(struct lab *lab, struct judgement *judgement)
{
    const char *user = lab->call->function->name;
    if (is_teardown(lab->call->function) || name_has(user, "close"))
        return false;
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        const struct function *function = lab_function(lab, site);
        if (site->is_handle && site->source != NO_OBJECT && is_teardown(function) &&
            calls_share_object(lab->base.stmts[site->call], lab->call))
            return blame_conclude(judgement, VERDICT_HARDENING,
                                  "It needs %s to be given an object after %s has emptied it.",
                                  user, function->name);
    }
    return false;
}

// No $release is learned for a function that was only seen with structs that held nothing.
bool blame_teardown(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        const struct function *function = lab_function(lab, site);
        if (!is_teardown(function) || !struct_at(lab, site))
            continue;
        const struct site *next = next_use(lab, site);
        if (next && !initialises(lab, next))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program uses a struct after %s, as %s.", function->name,
                                  blame_name_site(lab, next));
    }
    return false;
}

// A call that could write to a struct and does not may have taken over what the struct points to.
bool blame_handover(struct lab *lab, struct judgement *judgement)
{
    if (lab->fault.kind != FAULT_USE_AFTER_FREE && lab->fault.kind != FAULT_DOUBLE_FREE)
        return false;
    lab_begin(lab);
    lab_run(lab, RUN_OBSERVE);
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        const struct stmt *object = struct_at(lab, site);
        if (!object || !object->life.last_use || site->path.steps[0] == 0 ||
            site->type->const_target ||
            lab_event(lab, EVENT_WROTE, lab->mirror[site->call], site->object))
            continue;
        const struct site *next = next_use(lab, site);
        if (next && !initialises(lab, next))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program hands over what %s holds, and then uses it again.",
                                  blame_name_site(lab, site));
    }
    return false;
}

static bool is_lent_to_callbacks(const struct api *api, const struct type *record)
{
    for (uint32_t i = 0; i < api->type_count; i++) {
        const struct type *type = api->types[i];
        const struct members *params = type_is_callback(type) ? type->target->canon->members : NULL;
        for (uint32_t j = 0; params && j < params->count; j++)
            if (params->items[j].type->kind == TYPE_POINTER &&
                params->items[j].type->target->canon == record->canon)
                return true;
    }
    return false;
}

// A struct that the library lends to callbacks may be the head of a larger one. The learner sees
// the accesses past its end, and takes it for an array.
bool blame_hidden_tail(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT ||
            !type_is_record(site->type->target))
            continue;
        const struct rule *room = lab_rule(lab, site, RULE_ARRAY_LEN);
        if (room && room->source == SOURCE_FAULT &&
            room->operands[room->operand_count - 1].kind == OPERAND_NUMBER &&
            is_lent_to_callbacks(lab->learner->api, site->type->target))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program makes up %s, which the library lends to callbacks "
                                  "and reads past the end of.",
                                  blame_name_site(lab, site));
    }
    return false;
}
