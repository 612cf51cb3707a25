// Every value is the library's, or plain data, or made up in a place where the library expects
// something of its own. A fault that needs one of the last kind is the caller's.
#include "triage/judge/inquiry.h"

#include "learn/experiment/catalogue.h"
#include "prog/body.h"
#include "prog/generate/lifetime.h"
#include "prog/stream.h"
#include "prog/value.h"
#include "runner/fault.h"
#include "triage/judge/blame.h"
#include "triage/judge/tables.h"

bool origins_is_measured(const struct experiment *experiment, uint32_t object)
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
    return !origins_is_measured(experiment, site->object) &&
           !lengths_are_confirmed(experiment, site) && !(cast && cast->source != SOURCE_FAULT) &&
           !(room && room->operands[room->operand_count - 1].kind != OPERAND_NUMBER) &&
           !experiment_rule(experiment, site, RULE_STRING) &&
           !experiment_rule(experiment, site, RULE_WIDE_STRING);
}

// Whether the library gives out such structs to be changed, and has no way to set up the caller's.
static bool is_handed_out(const struct sort *sort)
{
    for (uint32_t i = 0; sort && !sort->initialiser_count && i < sort->producer_count; i++)
        if (!sort->producers[i].function->result->const_target)
            return true;
    return false;
}

static void doubt_record(struct inquiry *inquiry, const struct site *site)
{
    const struct stmt *object = site_loaded_object(inquiry->experiment, site);
    const struct type *type = object ? stmt_unit_type(object) : NULL;
    if (!type || object->value.kind == VALUE_READ || !type_is_record(type) ||
        !type_holds_pointers(type) ||
        (experiment_rule(inquiry->experiment, site, RULE_TERMINATED) && !tables_spell_row(object)))
        return;
    if (site->type->target->kind == TYPE_VOID)
        inquiry_doubt(inquiry, "But nothing says that %s may point to a %s.",
                      inquiry_name(inquiry, site), type->name);
    else if (is_handed_out(rules_sort(inquiry->experiment->rules, type)))
        inquiry_doubt(
            inquiry, "But the program makes up %s, and the library has makers of its own for that.",
            inquiry_name(inquiry, site));
}

// A pointer to bytes, under a name of its own, that a constructor gives out.
static bool is_disguised_handle(const struct api *api, const struct type *type)
{
    if (!type->alias_of || type->is_system || type->kind != TYPE_POINTER || type->const_target ||
        !type_is_byte(type->target))
        return false;
    for (uint32_t i = 0; i < api->function_count; i++)
        if (api->functions[i]->result == type &&
            name_means(api->functions[i]->name, MEANING_CONSTRUCTOR))
            return true;
    return false;
}

// Whether the library takes the integer for an address.
static bool is_address(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    const struct shared_fault *fault = &experiment->fault;
    if (!site_is_number(site) || site->type->size != sizeof(void *) || !site->bits ||
        !fault_kind_has(fault->kind, FAULT_IS_BARE_SIGNAL) ||
        fault->address - site->bits > ORDINARY)
        return false;
    inquiry_try_number(inquiry, site, site->bits + LIMIT_OBJECT_SIZE);
    return experiment_faulted(experiment) &&
           experiment->run->fault.address == fault->address + LIMIT_OBJECT_SIZE;
}

static bool ask_pointer(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    if (is_address(inquiry, site))
        return inquiry_breach(inquiry, site, "The library takes %s for an address.",
                              inquiry_name(inquiry, site));
    if ((site->is_handle || is_disguised_handle(experiment->learner->api, site->type)) &&
        site_loaded_object(experiment, site) && site->type->target->kind != TYPE_POINTER &&
        !site->is_initialised && !experiment_rule(experiment, site, RULE_INIT) &&
        experiment->base.stmts[site->object]->value.kind != VALUE_READ)
        return inquiry_breach(inquiry, site, "The handle in %s is only the program's own bytes.",
                              inquiry_name(inquiry, site));
    doubt_record(inquiry, site);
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
    if (given && !wanted && site->type->target->kind == TYPE_VOID && !site->type->const_target)
        inquiry_doubt(inquiry, "But nothing says that %s may be a %s.", inquiry_name(inquiry, site),
                      given->name);
    if (wanted && given != wanted && !experiment_rule(experiment, site, RULE_RET_FROM) &&
        (given || type_void_handle(site->type) ||
         experiment->base.stmts[site->source]->type->canon != site->type->canon))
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
               origins_is_measured(experiment, site->object);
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
    inquiry->grounds.blame = blame_type(inquiry->arena, object->type);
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

// Whether the update overwrites a pointer that the program did not put there.
static bool replaces_librarys(struct experiment *experiment, const struct stmt *update,
                              const struct stmt *object, uint32_t field)
{
    if (update->operands[0]->type->kind != TYPE_POINTER ||
        (object->value.kind == VALUE_GROUP && !value_is_blank(&object->value.items[field])))
        return false;
    experiment_begin(experiment);
    struct stmt *copy = experiment->mirror[update->index];
    uint32_t at = experiment->trial.count = copy->index;
    struct stmt *old = prog_insert_load(&experiment->trial, &at, place_type(&copy->place));
    old->value.kind = VALUE_READ;
    old->value.place = copy->place;
    prog_insert_assert(&experiment->trial, &at, TEST_NON_NULL, old, NULL);
    for (uint32_t i = 0; i < update->index; i++) {
        uint32_t other = 0;
        const struct stmt *stmt = experiment->base.stmts[i];
        if (stmt->kind == STMT_UPDATE && update_object(stmt, &other) == object && other == field)
            return false;
    }
    return experiment_run(experiment, 0)->outcome == OUTCOME_DONE;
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
    return (is_cleared || !site || !is_callers(inquiry, value) ||
            (!type_is_callback(value->type) &&
             replaces_librarys(experiment, update, object, field))) &&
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

// One that is only told things, and at most answers with a number.
static bool is_listener(const struct type *callback)
{
    const struct type *function = callback->target->canon;
    for (uint32_t i = 0; i < function->members->count; i++) {
        const struct type *type = function->members->items[i].type;
        if (type->kind == TYPE_POINTER && !type->const_target && type->target->kind != TYPE_VOID &&
            !type_is_record(type->target))
            return false;
    }
    return function->target->kind == TYPE_VOID || type_is_integer(function->target);
}

// A position or a size is true only of the array that is read, and only if nothing is written.
static bool is_astray(const struct experiment *experiment, const struct value *callback)
{
    if (!wire_callback_steers(callback->behaviour))
        return false;
    for (uint32_t i = 0; i < experiment->run->event_count; i++)
        if (experiment->run->events[i].kind == EVENT_CALLBACK &&
            experiment->run->events[i].value == CALLBACK_WRITE)
            return true;
    return !stream_has(&experiment->base, callback->place.stmt, wire_callback_reads);
}

// One that behaved as in the event; else NULL. A large struct has more values than sites, so this
// goes by the values.
static const struct value *stand_in_within(const struct experiment *experiment,
                                           const struct value *value,
                                           const struct shared_event *event)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++) {
        const struct value *found = stand_in_within(experiment, &value->items[i], event);
        if (found)
            return found;
    }
    if (value->kind != VALUE_CALLBACK || event->value != value->behaviour)
        return NULL;
    const struct site *site = site_of(experiment, value);
    return site && site->is_dutiful && !is_astray(experiment, value) ? NULL : value;
}

// While its body runs, a callback has not yet answered the library.
static bool is_still_running(const struct experiment *experiment, const struct shared_event *event)
{
    const struct stmt *enter = body_find(&experiment->base);
    return enter && !experiment->fault.is_after_body && event->call == body_call(enter)->index &&
           event->subject == body_callback(enter)->index;
}

// A callback that ran and knows nothing of its contract, at best one that is no mere listener; else
// NULL. `*holder` is its statement.
static const struct value *find_stand_in(struct inquiry *inquiry, const struct stmt **holder)
{
    struct experiment *experiment = inquiry->experiment;
    const struct value *worst = NULL;
    inquiry_observe(inquiry);
    for (uint32_t i = 0; i < experiment->run->event_count && (!worst || is_listener(worst->type));
         i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind != EVENT_CALLBACK || event->subject >= experiment->base.count ||
            is_still_running(experiment, event))
            continue;
        const struct stmt *stmt = experiment->base.stmts[event->subject];
        const struct value *found = stand_in_within(experiment, &stmt->value, event);
        worst = found ? found : worst;
        *holder = found ? stmt : *holder;
    }
    return worst;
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
            inquiry_adopt_trial(inquiry);
    }
}

static void suspect_callbacks(struct inquiry *inquiry)
{
    drop_stand_ins(inquiry);
    const struct stmt *holder = NULL;
    const struct value *callback = find_stand_in(inquiry, &holder);
    if (!callback)
        return;
    const struct site *site = site_of(inquiry->experiment, callback);
    const char *name = site ? inquiry_name(inquiry, site) : holder->type->name;
    inquiry_breach(inquiry, site,
                   "The callback in %s runs, and is a stand-in that may break its contract.", name);
    inquiry->suspicion = inquiry->grounds;
    inquiry->grounds = (struct grounds){0};
    if (!is_listener(callback->type) || wire_callback_steers(callback->behaviour) ||
        fault_kind_has(inquiry->experiment->fault.kind, FAULT_IS_COST | FAULT_IS_DELIBERATE))
        inquiry_doubt(inquiry, "But the callback in %s is a stand-in.", name);
}

bool origins_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct function *guessed = fault_find_guesser(&experiment->base, experiment->rules);
    if (guessed)
        return inquiry_breach(inquiry, NULL, "%s was given guesses for its variable arguments.",
                              guessed->name) &&
               inquiry_blame_call(inquiry, guessed);
    suspect_callbacks(inquiry);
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
             type_is_record(stmt_unit_type(object))))
            return origins_never_works(experiment) &&
                   inquiry_breach(inquiry, site,
                                  "The program makes up %s, and no way was found to do that so "
                                  "that the call works.",
                                  inquiry_name(inquiry, site));
    }
    return false;
}
