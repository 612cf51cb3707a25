// Doubts about structs that the caller allocates and the library sets up. Their fields are in the
// header, so nothing but an experiment tells which are the caller's to write.
#include "api/lexicon.h"
#include "learn/experiment/catalogue.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"
#include "triage/doubts/doubt.h"

static bool is_teardown(const struct function *function)
{
    return function->param_count == 1 && name_means(function->name, MEANING_TEARDOWN);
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
    return sort->initialiser_count && name_means(sort->name, MEANING_STATE);
}

// The site's struct as it is just before the call, if the library sets up such structs; else NULL.
static const struct stmt *struct_at(struct experiment *experiment, const struct site *site)
{
    if (!initial_is_struct(experiment, site))
        return NULL;
    lifetime_until(&experiment->base, experiment->learner->rules, site->call);
    const struct stmt *object = experiment->base.stmts[site->object];
    const struct sort *sort = object->life.sort;
    return sort && is_managed(sort) && (type_holds_pointers(object->type) || is_state(sort))
               ? object
               : NULL;
}

// A setter can pass for an initialiser, so where some are named as such, only those count.
static bool initialises(const struct experiment *experiment, const struct site *site)
{
    const struct function *function = experiment_function(experiment, site);
    const struct usage *usage =
        &rules_of(experiment->learner->rules, function)->usages[site->path.steps[0]];
    if (!usage->sort || !usage_has(usage, RULE_INIT))
        return false;
    bool has_named = false;
    for (uint32_t i = 0; i < usage->sort->initialiser_count; i++)
        has_named |= name_means(usage->sort->initialisers[i].function->name, MEANING_INITIALISER);
    return !has_named || name_means(function->name, MEANING_INITIALISER);
}

// The site at which the same struct is next given to a call, or NULL.
static const struct site *next_use(const struct experiment *experiment, const struct site *site)
{
    const struct site *next = NULL;
    for (uint32_t i = 0; i < experiment->site_count && experiment->sites[i].call > site->call; i++)
        if (experiment->sites[i].object == site->object &&
            initial_is_struct(experiment, &experiment->sites[i]))
            next = &experiment->sites[i];
    return next;
}

static bool is_ever_initialised(const struct experiment *experiment, uint32_t object)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->object == object && initial_is_struct(experiment, site) &&
            initialises(experiment, site))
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

static bool needs_made_up_fields(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    struct value *record = &experiment->mirror[site->object]->value;
    for (uint32_t i = 0; record->kind == VALUE_GROUP && i < record->count; i++)
        if (!is_payload(record, &record->items[i]))
            value_set_zero(&record->items[i]);
    return experiment_run(experiment, 0)->outcome != OUTCOME_REFUSED &&
           !experiment_faulted_alike(experiment);
}

bool doubt_forgery(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        const struct stmt *object = struct_at(experiment, site);
        if (object && !value_is_blank(&object->value) &&
            !is_ever_initialised(experiment, site->object) &&
            needs_made_up_fields(experiment, site))
            return doubt_conclude(
                judgement, VERDICT_MISUSE,
                "The program makes up the fields of %s, which the library manages.",
                doubt_name_site(experiment, site));
    }
    return false;
}

// No $release is learned for memory that the library maps by itself. Any other call on the object
// may have taken a reference to it.
bool doubt_second_release(struct experiment *experiment, struct judgement *judgement)
{
    const struct function *function = experiment->call->function;
    const struct stmt *object =
        is_teardown(function) ? stmt_origin(experiment->call->operands[0]) : NULL;
    bool is_released = false;
    for (uint32_t i = 0; object && object->kind == STMT_CALL && i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->source != object->index || site->call == experiment->call->index)
            continue;
        if (experiment_function(experiment, site) != function)
            return false;
        is_released = true;
    }
    return is_released &&
           doubt_conclude(judgement, VERDICT_MISUSE, "The program gives one object to %s twice.",
                          function->name);
}

// Such a function may free what a handle holds and leave the handle, fit only to be closed.
bool doubt_gutted(struct experiment *experiment, struct judgement *judgement)
{
    const char *user = experiment->call->function->name;
    if (is_teardown(experiment->call->function) || name_means(user, MEANING_CLOSE))
        return false;
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        const struct function *function = experiment_function(experiment, site);
        if (site->is_handle && site->source != NO_OBJECT && is_teardown(function) &&
            calls_share_object(experiment->base.stmts[site->call], experiment->call))
            return doubt_conclude(judgement, VERDICT_HARDENING,
                                  "It needs %s to be given an object after %s has emptied it.",
                                  user, function->name);
    }
    return false;
}

// No $release is learned for a function that was only seen with structs that held nothing.
bool doubt_teardown(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        const struct function *function = experiment_function(experiment, site);
        if (!is_teardown(function) || !struct_at(experiment, site))
            continue;
        const struct site *next = next_use(experiment, site);
        if (next && !initialises(experiment, next))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program uses a struct after %s, as %s.", function->name,
                                  doubt_name_site(experiment, next));
    }
    return false;
}

// A call that could write to a struct and does not may have taken over what the struct points to.
bool doubt_handover(struct experiment *experiment, struct judgement *judgement)
{
    if (experiment->fault.kind != FAULT_USE_AFTER_FREE &&
        experiment->fault.kind != FAULT_DOUBLE_FREE)
        return false;
    experiment_begin(experiment);
    experiment_run(experiment, RUN_OBSERVE);
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        const struct stmt *object = struct_at(experiment, site);
        if (!object || !object->life.last_use || site->path.steps[0] == 0 ||
            site->type->const_target ||
            experiment_event(experiment, EVENT_WROTE, experiment->mirror[site->call], site->object))
            continue;
        const struct site *next = next_use(experiment, site);
        if (next && !initialises(experiment, next))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program hands over what %s holds, and then uses it again.",
                                  doubt_name_site(experiment, site));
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
bool doubt_hidden_tail(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT ||
            !type_is_record(site->type->target))
            continue;
        const struct rule *room = experiment_rule(experiment, site, RULE_ARRAY_LEN);
        if (room && room->source == SOURCE_FAULT &&
            room->operands[room->operand_count - 1].kind == OPERAND_NUMBER &&
            is_lent_to_callbacks(experiment->learner->api, site->type->target))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program makes up %s, which the library lends to callbacks "
                                  "and reads past the end of.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}
