// A table of any length is overrun, and fits with one element more. That rules out a fixed size,
// and a length in another argument.
#include "learn/experiment/catalogue.h"

#include "prog/generate/tables.h"
#include "prog/value.h"

enum {
    TRIES = 8,
    // Both are even, as a list may be of keys and values.
    FEW_ROWS = 2,
    MANY_ROWS = 6,
};

static bool may_be_table(const struct experiment *experiment, const struct site *site)
{
    struct rule rule = experiment_lesson(experiment, site, RULE_TERMINATED).rule;
    const struct rule *known = experiment_rule(experiment, site, RULE_TERMINATED);
    if (rule_fit(&rule) || (known && known->source != SOURCE_HEADER) ||
        lengths_are_confirmed(experiment, site))
        return false;
    const struct type *element = site->type->target;
    return element->kind == TYPE_POINTER || !site->is_handle ||
           tables_have_macros(experiment->rules, element);
}

// Takes away whatever sentinel the trial has been given to keep a rule.
static void cut_to(struct stmt *array, uint32_t rows)
{
    array->count = rows;
    array->value.count = MIN_OF(array->value.count, rows);
}

// A loop up to a large count may also stop at a null, and the count is then what it needs.
static void shrink_counts(struct experiment *experiment, const struct site *array)
{
    FOR_SITES (number, experiment)
        if (lengths_is_plausible(number, array) && number->type->kind == TYPE_INT &&
            number->path.depth <= array->path.depth &&
            (number->bits > 1 || !site_is_number(number)))
            experiment_set_int(experiment, number, 1);
}

// Whether the trial reads past the end of the array, when that has just so many rows.
static bool is_read_past(struct experiment *experiment, struct stmt *array, uint32_t rows)
{
    cut_to(array, rows);
    experiment_run(experiment, 0);
    return experiment_overran(experiment, array) && !experiment->run->fault.is_write &&
           value_length(&array->value) == rows;
}

// Runs a trial with so many rows at the site, and gives their array if it is read past its end.
static struct stmt *overrun_rows(struct experiment *experiment, const struct site *site,
                                 uint32_t rows, bool tame)
{
    struct prog *trial = &experiment->trial;
    struct generator *generator = &experiment->generator;
    struct slot slot;
    experiment->run = runner_refusal();
    experiment_begin(experiment);
    shrink_counts(experiment, site);
    if (!experiment_find_slot(experiment, site, &slot))
        return NULL;
    generator->at = slot.user->index;
    generator->tame = tame;
    generator->kin = NULL;
    struct stmt *array = tables_insert_rows(generator, site->type->target, rows);
    generator->tame = false;
    generator->kin = NULL;
    if (!slot_refer(trial, &slot, VALUE_ADDRESS, array) || !experiment_refine(experiment) ||
        !prog_has(trial, array))
        return NULL;
    return is_read_past(experiment, array, rows) ? array : NULL;
}

// Whether the trial does without a fault once its array ends with what `macro` gives, or for NULL
// with zeros.
static bool is_cured(struct experiment *experiment, struct stmt *array, uint32_t rows,
                     const struct function *macro)
{
    struct prog *trial = &experiment->trial;
    cut_to(array, rows);
    array->count++;
    uint32_t at = array->index;
    if (macro)
        value_set_reference(value_item(&array->value, &trial->arena, rows), VALUE_READ,
                            prog_insert_call(trial, &at, macro, NULL));
    experiment_run(experiment, 0);
    return experiment_finished(experiment);
}

static bool may_end(const struct experiment *experiment, const struct function *macro,
                    const struct site *site)
{
    return macro->macro == MACRO_VALUE && !macro->param_count &&
           macro->result->canon == site->type->target->canon &&
           rules_of(experiment->rules, macro)->weight;
}

// Looks for what ends so many rows. `*macro` is then that, or NULL for zeros. Gives their array.
static struct stmt *find_end(struct experiment *experiment, const struct site *site, uint32_t rows,
                             const struct function **macro)
{
    const struct api *api = experiment->learner->api;
    for (int tries = 0; tries < TRIES && !experiment_is_late(experiment); tries++) {
        struct stmt *array = overrun_rows(experiment, site, rows, tries % 2 == 0);
        // Most pointers are to one thing, which soon shows. Only a fault may be the rows' own.
        if (!array && !experiment_faulted(experiment) && tries > 0)
            return NULL;
        *macro = NULL;
        if (array && is_cured(experiment, array, rows, NULL))
            return array;
        for (uint32_t i = 0; array && i < api->function_count; i++)
            if (may_end(experiment, *macro = api->functions[i], site) &&
                is_cured(experiment, array, rows, *macro))
                return array;
    }
    return NULL;
}

// Rows that work are repeated, as many new ones would likely have one that the library refuses.
static bool ends_when_repeated(struct experiment *experiment, struct stmt *array,
                               const struct function *macro)
{
    value_item(&array->value, &experiment->trial.arena, MANY_ROWS - 1);
    for (uint32_t i = FEW_ROWS; i < MANY_ROWS; i++)
        value_copy(&array->value.items[i], &experiment->trial.arena,
                   &array->value.items[i % FEW_ROWS]);
    return is_read_past(experiment, array, MANY_ROWS) &&
           is_cured(experiment, array, MANY_ROWS, macro);
}

// A table in a field is one wherever its struct is, as in the rows of another table.
static void move_to_field(struct rule *rule)
{
    struct rule_path parent = rule->path;
    const struct type *record = --parent.depth ? rule_type_at(rule, &parent) : NULL;
    if (record && type_is_record(record)) {
        rule->function = NULL;
        rule->record = record->canon;
        rule->path = rule_path_of(rule->path.steps[parent.depth]);
    }
}

bool sentinels_find(struct experiment *experiment, const struct site *site)
{
    const struct function *few = NULL, *many = NULL;
    struct stmt *array =
        may_be_table(experiment, site) ? find_end(experiment, site, FEW_ROWS, &few) : NULL;
    if (!array || !(ends_when_repeated(experiment, array, few) ||
                    (find_end(experiment, site, MANY_ROWS, &many) && many == few)))
        return false;
    struct lesson lesson = experiment_lesson(experiment, site, RULE_TERMINATED);
    lesson.witness = &experiment->last_faulting;
    lesson.rule.other = few;
    move_to_field(&lesson.rule);
    if (!teach(experiment->learner, &lesson, "it is read to its end however long, unless %s",
               few ? "that macro makes the last element" : "the last element is zero"))
        return false;
    lengths_forget(experiment, site);
    return true;
}

bool sentinels_probe(struct experiment *experiment)
{
    bool learned = false;
    FOR_LAST_SITES (site, experiment)
        learned |= !site->is_element && sentinels_find(experiment, site);
    return learned;
}
