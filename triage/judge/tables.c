// What a program takes from fields, or puts in tables, has no function's contract behind it.
#include "triage/judge/inquiry.h"

#include "prog/generate/tables.h"
#include "prog/value.h"

// Whether there is a way to such a handle other than through a field.
static bool has_true_producer(const struct sort *sort)
{
    for (uint32_t i = 0; sort && i < sort->producer_count; i++)
        if (sort->producers[i].function->macro != MACRO_FIELD)
            return true;
    return false;
}

// A field is meant to be read if the user says so, or if nothing else leads to what it holds.
static void doubt_reader(struct inquiry *inquiry, const struct function *reader)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct type *holder = reader->params[0].type->target;
    struct rule like = {.record = holder->canon, .path = rule_path_of(reader->field)};
    const struct rule *rule = teach_find(experiment->learner, &like, RULE_HANDLE);
    if (!rule || (rule->source != SOURCE_USER &&
                  has_true_producer(rules_sort(experiment->rules, reader->result))))
        inquiry_doubt(inquiry, "But nothing says that applications may use the field %s of a %s.",
                      function_field(reader)->name, holder->name);
}

// Numbers in a row mostly say what its other fields are, or how it goes with its neighbours.
static bool has_plain_number(const struct value *value)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (has_plain_number(&value->items[i]))
            return true;
    return value->type->kind == TYPE_INT && value->kind == VALUE_INT && value->bits;
}

static bool spells_row(const struct stmt *object)
{
    const struct value *value = &object->value;
    for (uint32_t i = 0; stmt_is_array(object) && value->kind == VALUE_GROUP && i < value->count;
         i++)
        if (value->items[i].kind == VALUE_GROUP && !value_is_blank(&value->items[i]))
            return true;
    return !stmt_is_array(object) && value->kind == VALUE_GROUP && !value_is_blank(value);
}

static void doubt_rows(struct inquiry *inquiry, const struct site *site)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct stmt *object = site_loaded_object(experiment, site);
    if (!object || !type_is_record(stmt_unit_type(object)) || !spells_row(object))
        return;
    if (tables_have_macros(experiment->rules, stmt_unit_type(object)))
        inquiry_doubt(inquiry,
                      "But the program fills in %s by hand, and the header has macros for that.",
                      inquiry_name(inquiry, site));
    else if (experiment_rule(experiment, site, RULE_TERMINATED) && has_plain_number(&object->value))
        inquiry_doubt(inquiry, "But the program makes up the numbers in the table in %s.",
                      inquiry_name(inquiry, site));
}

bool tables_ask(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct function *last = experiment->call->function;
    if (function_field(last) || function_is_initialiser(last))
        return inquiry_breach(inquiry, NULL,
                              "The fault is in %s, which runs none of the library's code.",
                              last->name);
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct function *function = experiment->base.stmts[i]->function;
        if (function && function->macro == MACRO_FIELD)
            doubt_reader(inquiry, function);
    }
    FOR_SITES (site, experiment)
        doubt_rows(inquiry, site);
    return false;
}
