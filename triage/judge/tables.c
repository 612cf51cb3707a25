// What a program takes from fields, or puts in tables, has no function's contract behind it.
#include "triage/judge/tables.h"

#include "prog/generate/tables.h"
#include "prog/value.h"

#include <string.h>

// Whether there is a way to such a handle other than through a field.
static bool has_true_producer(const struct sort *sort)
{
    for (uint32_t i = 0; sort && i < sort->producer_count; i++)
        if (sort->producers[i].function->macro != MACRO_FIELD)
            return true;
    return false;
}

// Whether another field says how many elements this one has, as `n_items` does of `items`.
static bool is_counted(const struct type *holder, const struct member *field)
{
    for (uint32_t i = 0; i < holder->members->count; i++) {
        const struct member *other = &holder->members->items[i];
        if (other->type->kind == TYPE_INT && strcasestr(other->name, field->name))
            return true;
    }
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
    else if (rule->source != SOURCE_USER && is_counted(holder, function_field(reader)))
        inquiry_doubt(inquiry, "But the field %s of a %s is an array, and may be empty.",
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

bool tables_spell_row(const struct stmt *object)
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
    if (experiment_rule(experiment, site, RULE_TERMINATED) && object &&
        type_is_record(stmt_unit_type(object)) &&
        fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE))
        inquiry_doubt(inquiry, "But the library may be refusing the table in %s.",
                      inquiry_name(inquiry, site));
    if (!object || !type_is_record(stmt_unit_type(object)) || !tables_spell_row(object))
        return;
    if (tables_have_macros(experiment->rules, stmt_unit_type(object)))
        inquiry_doubt(inquiry,
                      "But the program fills in %s by hand, and the header has macros for that.",
                      inquiry_name(inquiry, site));
    else if (experiment_rule(experiment, site, RULE_TERMINATED) && has_plain_number(&object->value))
        inquiry_doubt(inquiry, "But the program makes up the numbers in the table in %s.",
                      inquiry_name(inquiry, site));
}

static bool is_in_row(const struct experiment *experiment, const struct site *site)
{
    if (experiment_function(experiment, site)->macro == MACRO_VALUE)
        return true;
    FOR_SITES (table, experiment) {
        struct rule_path start = site->path;
        start.depth = table->path.depth;
        if (table->call == site->call && site->path.depth > start.depth + 1 &&
            rule_same_path(&start, &table->path) &&
            experiment_rule(experiment, table, RULE_TERMINATED))
            return true;
    }
    return false;
}

// NULL unless it points to a string of the program's.
static const struct value *text_at(const struct experiment *experiment, const struct site *site)
{
    const struct stmt *object = site_loaded_object(experiment, site);
    return object && object->value.kind == VALUE_STRING ? &object->value : NULL;
}

// The site in a row that has the same string, or NULL.
static const struct site *find_row(const struct experiment *experiment, const struct site *site)
{
    const struct value *key = text_at(experiment, site);
    FOR_SITES (other, experiment) {
        const struct value *name = key ? text_at(experiment, other) : NULL;
        if (name && name->count == key->count && is_in_row(experiment, other) &&
            (!key->count || memcmp(name->bytes, key->bytes, key->count) == 0))
            return other;
    }
    return NULL;
}

// An application spells out its tables in its source, so they are not its input.
void tables_doubt_proof(struct inquiry *inquiry, const struct site *site)
{
    const struct experiment *experiment = inquiry->experiment;
    bool is_by_name = site && find_row(experiment, site);
    FOR_LAST_SITES (key, experiment) {
        const struct site *row = find_row(experiment, key);
        is_by_name |= row && (!site || tables_is_other_kind(experiment->rules,
                                                            experiment_function(experiment, row),
                                                            experiment->call->function));
    }
    if (site && is_in_row(experiment, site))
        inquiry_doubt(inquiry, "But that is a part of the program's own table, and no input.");
    else if (is_by_name)
        inquiry_doubt(inquiry,
                      "But the call is given the name of a row in the program's own table, which "
                      "may be of the wrong kind for it.");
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
