// Every value is the library's, or plain data, or made up in a place where the library expects
// something of its own. A fault that needs one of the last kind is the caller's.
#include "triage/judge/inquiry.h"

#include "learn/experiment/catalogue.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"
#include "runner/fault.h"

static bool is_measured(const struct experiment *experiment, uint32_t object)
{
    FOR_SITES (site, experiment)
        if (site->object == object && site->kind != VALUE_ADDRESS)
            return true;
    return stmt_is_array(experiment->base.stmts[object]) &&
           experiment->base.stmts[object]->operand_count;
}

// Whether the library looks behind the pointer before the fault, as it would not for a cookie.
static bool is_read(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    const struct stmt *guard = experiment_set_guard(experiment, site);
    experiment_run(experiment, 0);
    return guard && (experiment_overran(experiment, guard)
                         ? !experiment->run->fault.is_write
                         : experiment_faulted(experiment) && !experiment_faulted_alike(experiment));
}

// A `void *` to memory of the program's, of which nothing gives the type or the size.
static bool is_untyped(const struct experiment *experiment, const struct site *site)
{
    if (!site_loaded_object(experiment, site) || site->type->target->kind != TYPE_VOID)
        return false;
    const struct rule *cast = experiment_rule(experiment, site, RULE_CAST);
    const struct rule *room = experiment_rule(experiment, site, RULE_ARRAY_LEN);
    return !is_measured(experiment, site->object) && !lengths_are_confirmed(experiment, site) &&
           !(cast && cast->source != SOURCE_FAULT) &&
           !(room && room->operands[room->operand_count - 1].kind != OPERAND_NUMBER) &&
           !experiment_rule(experiment, site, RULE_STRING) &&
           !experiment_rule(experiment, site, RULE_WIDE_STRING);
}

// A struct with pointers that the library hands out to be changed, and has no way to set up.
static bool is_record_of_library(const struct sort *sort, const struct type *type)
{
    bool is_made = false;
    for (uint32_t i = 0; i < sort->producer_count; i++)
        is_made |= !sort->producers[i].function->result->const_target;
    return is_made && !sort->initialiser_count && type_is_record(type) && type_holds_pointers(type);
}

static bool ask_pointer(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    if (site->is_handle && site_loaded_object(experiment, site) &&
        site->type->target->kind != TYPE_POINTER && !site->is_initialised &&
        !experiment_rule(experiment, site, RULE_INIT) &&
        experiment->base.stmts[site->object]->value.kind != VALUE_READ)
        return inquiry_breach(inquiry, site, "The handle in %s is only the program's own bytes.",
                              inquiry_name(inquiry, site));
    const struct stmt *object = site_loaded_object(experiment, site);
    const struct sort *sort = object ? rules_sort(experiment->rules, stmt_unit_type(object)) : NULL;
    if (sort && object->value.kind != VALUE_READ &&
        is_record_of_library(sort, stmt_unit_type(object)))
        inquiry_doubt(inquiry, "But nothing says that %s may point to a %s.",
                      inquiry_name(inquiry, site), object->type->name);
    return is_untyped(experiment, site) && is_read(experiment, site) &&
           inquiry_breach(
               inquiry, site,
               "The library reads what %s points to, and nothing says what that must be.",
               inquiry_name(inquiry, site));
}

// What one call gave, and another is given.
static bool ask_result(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    if (site->source == NO_OBJECT || site->path.depth != 1 || site->type->kind != TYPE_POINTER)
        return false;
    lifetime_until(&experiment->base, experiment->rules, site->call);
    const struct sort *given = experiment->base.stmts[site->source]->life.sort;
    const struct sort *wanted = inquiry_sort(inquiry, site);
    if (wanted && given != wanted && !experiment_rule(experiment, site, RULE_RET_FROM) &&
        (given || experiment->base.stmts[site->source]->type->canon != site->type->canon))
        return inquiry_breach(inquiry, site, "The handle in %s is a %s, and must be a %s.",
                              inquiry_name(inquiry, site), given ? given->name : "plain pointer",
                              wanted->name);
    return false;
}

// Input, and a buffer with its length, are the caller's to set in any struct.
static bool is_payload(const struct experiment *experiment, const struct site *site)
{
    if (site->kind == VALUE_ADDRESS)
        return site->type->const_target || site->object == NO_OBJECT ||
               is_measured(experiment, site->object);
    return site->kind != VALUE_INT && site->kind != VALUE_BYTES;
}

static bool is_managed(const struct sort *sort)
{
    for (uint32_t i = 0; sort && i < sort->user_count; i++)
        if (sort->users[i]->param_count == 1 && name_means(sort->users[i]->name, MEANING_TEARDOWN))
            return true;
    return sort && sort->initialiser_count;
}

static bool blame_struct(struct inquiry *inquiry, const struct stmt *object, const char *field)
{
    inquiry_breach(inquiry, NULL,
                   "It needs the program to set %s by hand, in a %s that the library "
                   "manages.",
                   field, object->type->name);
    const char *name = rules_sort(inquiry->experiment->rules, object->type)->name;
    inquiry->grounds.blame = arena_format(inquiry->arena, "%s fields", name);
    return true;
}

// The site of a field, if the program's calls have one for it.
static const struct site *site_of(const struct experiment *experiment, const struct value *value)
{
    FOR_SITES (site, experiment)
        if (site->value == value)
            return site;
    return NULL;
}

// A setting is one that the header names, or that the library checks.
static bool is_callers(struct inquiry *inquiry, const struct value *field)
{
    const struct site *site = site_of(inquiry->experiment, field);
    return value_is_blank(field) ||
           (site && field->kind != VALUE_GROUP &&
            (is_payload(inquiry->experiment, site) || choices_vouch(inquiry, site)));
}

static bool ask_fields(struct inquiry *inquiry, const struct stmt *object)
{
    struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = 0; i < object->value.count; i++) {
        if (is_callers(inquiry, &object->value.items[i]))
            continue;
        experiment_begin(experiment);
        value_set_zero(&experiment->mirror[object->index]->value.items[i]);
        if (inquiry_try(inquiry) > EFFECT_SAME)
            return blame_struct(inquiry, object, object->type->members->items[i].name);
    }
    return false;
}

// The fault needs every update, as the program is shrunk.
static bool ask_update(struct inquiry *inquiry, const struct stmt *update)
{
    struct experiment *experiment = inquiry->experiment;
    uint32_t field = 0;
    const struct stmt *object = update_object(update, &field);
    if (!object || object->type->kind != TYPE_STRUCT ||
        !is_managed(rules_sort(experiment->rules, object->type)))
        return false;
    const struct value *value = &stmt_origin(update->operands[0])->value;
    const struct site *site = site_of(experiment, value);
    bool is_cleared = value->kind == VALUE_ZERO && value->type->kind == TYPE_POINTER;
    return (is_cleared || !site || !is_callers(inquiry, value)) &&
           blame_struct(inquiry, object, object->type->members->items[field].name);
}

static bool ask_statement(struct inquiry *inquiry, const struct stmt *stmt)
{
    if (stmt->kind == STMT_UPDATE)
        return ask_update(inquiry, stmt);
    if (stmt->kind != STMT_LOAD)
        return false;
    const struct place *place = &stmt->value.place;
    if (stmt->value.kind == VALUE_READ && place->step_count && place->stmt->kind == STMT_CALL &&
        place->stmt->type->kind == TYPE_POINTER && place->step_count == 1)
        inquiry_doubt(inquiry,
                      "But the program reads an element of what %s gave, which may have "
                      "none.",
                      place->stmt->function->name);
    return stmt->type->kind == TYPE_STRUCT && stmt->value.kind == VALUE_GROUP &&
           is_managed(rules_sort(inquiry->experiment->rules, stmt->type)) &&
           ask_fields(inquiry, stmt);
}

// One that behaved as in the event. A large struct has more values than sites, so this goes by the
// values.
static bool holds_stand_in(const struct experiment *experiment, const struct value *value,
                           const struct shared_event *event)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (holds_stand_in(experiment, &value->items[i], event))
            return true;
    const struct site *site = value->kind == VALUE_CALLBACK ? site_of(experiment, value) : NULL;
    return value->kind == VALUE_CALLBACK && event->value == value->behaviour &&
           !(site && site->is_dutiful);
}

// The statement that holds a callback which ran, and knows nothing of its contract; else NULL.
static const struct stmt *find_stand_in(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    inquiry_observe(inquiry);
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind == EVENT_CALLBACK && event->subject < experiment->base.count &&
            holds_stand_in(experiment, &experiment->base.stmts[event->subject]->value, event))
            return experiment->base.stmts[event->subject];
    }
    return NULL;
}

// Drops each stand-in that the fault does without.
static void drop_stand_ins(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->kind != VALUE_CALLBACK || site->is_dutiful ||
            experiment_rule(experiment, site, RULE_NON_NULL))
            continue;
        experiment_begin(experiment);
        if (experiment_set_null(experiment, site) && inquiry_try(inquiry) == EFFECT_SAME)
            experiment_adopt_fault(experiment, &experiment->trial, experiment->run);
    }
}

static bool ask_callbacks(struct inquiry *inquiry)
{
    drop_stand_ins(inquiry);
    const struct stmt *holder = find_stand_in(inquiry);
    if (!holder)
        return false;
    const struct site *site = site_of(inquiry->experiment, &holder->value);
    return inquiry_breach(inquiry, site,
                          "It needs the callback in %s, which is a stand-in and may break its "
                          "contract.",
                          site ? inquiry_name(inquiry, site) : holder->type->name);
}

bool origins_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct function *guessed = fault_find_guesser(&experiment->base, experiment->rules);
    if (guessed) {
        inquiry_breach(inquiry, NULL, "%s was given guesses for its variable arguments.",
                       guessed->name);
        inquiry->grounds.blame = arena_format(inquiry->arena, "%s call", guessed->name);
        return true;
    }
    if (ask_callbacks(inquiry))
        return true;
    FOR_SITES (site, experiment) {
        if (experiment->fault.kind == FAULT_BAD_FREE && site->object == experiment->fault.object)
            return inquiry_breach(inquiry, site, "The library frees %s, which it did not allocate.",
                                  inquiry_name(inquiry, site));
        if (ask_pointer(inquiry, site) || ask_result(inquiry, site))
            return true;
    }
    for (uint32_t i = 0; i < experiment->base.count; i++)
        if (ask_statement(inquiry, experiment->base.stmts[i]))
            return true;
    return false;
}

bool origins_ask_ignorance(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    FOR_LAST_SITES (site, experiment) {
        const struct stmt *object = site_loaded_object(experiment, site);
        if (object && site->path.depth == 1 && !site->is_initialised &&
            (type_holds_pointers(object->type) || site->type->target->kind == TYPE_VOID ||
             type_is_record(stmt_unit_type(object)) || experiment->fault.kind == FAULT_BAD_FREE))
            return inquiry_breach(inquiry, site,
                                  "The program makes up %s, and no way was found to do that so "
                                  "that the call works.",
                                  inquiry_name(inquiry, site));
    }
    return false;
}
