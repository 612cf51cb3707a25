#include "prog/generate/tables.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/buffers.h"
#include "prog/generate/invent.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#include <string.h>

enum {
    MOST_DEPTH = 3, // Of macros in each other's arguments.
    ROOMY_STATEMENTS = 200,
    TAME_ROWS = 3,
    FIELD_PERCENT = 75,
    AKIN_FAVOUR = 12,
    SHORTEST_KIND = 3, // Letters.
};

static bool mostly(const struct generator *generator, uint32_t percent)
{
    return generator->tame || rng_percent(generator->rng, percent);
}

static bool is_initialiser(const struct api *api, uint32_t index)
{
    return function_is_initialiser(api->functions[index]);
}

// 0 unless it is a macro of that form for that struct.
static uint32_t weight_of(const struct rules *rules, const struct function *macro,
                          enum macro_form form, const struct type *record)
{
    if (macro->macro != form ||
        (form == MACRO_VALUE ? macro->result : macro->params[0].type->target)->canon !=
            record->canon)
        return 0;
    // Most functions would see nothing of a table after that one.
    bool is_last = !macro->param_count && name_means(macro->name, MEANING_LAST_ROW);
    return is_last ? 0 : rules_of(rules, macro)->weight;
}

// A function such as x_getbool mostly works only on the rows of a macro such as X_BOOL.
static uint32_t kinship(const struct function *macro, const char *function)
{
    const char *word = macro->name;
    size_t length = name_next_word(&word); // The library's prefix.
    for (word += length; (length = name_next_word(&word)); word += length)
        for (const char *at = function; length >= SHORTEST_KIND && *at; at++)
            if (strncasecmp(at, word, length) == 0)
                return AKIN_FAVOUR;
    return 1;
}

// The stand-in for a callback may well break its contract, so rows that take one are rarer. Those
// that take a table are the way to nested ones, and few.
static uint32_t favour_of(const struct generator *generator, const struct function *macro)
{
    const struct subject *subject = rules_of(generator->rules, macro);
    for (uint32_t i = 0; i < macro->param_count; i++)
        if (type_is_callback(macro->params[i].type))
            return 1;
    return subject->kinds & RULE_BIT(RULE_TERMINATED) && !generator->macros ? 16 : 4;
}

static const struct function *pick_macro(struct generator *generator, enum macro_form form,
                                         const struct type *record)
{
    struct api *api = generator->prog->api;
    const struct selection *macros = api_select(api, api->function_count, is_initialiser);
    const struct function *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < macros->count; i++) {
        const struct function *macro = api->functions[macros->items[i]];
        uint32_t weight = weight_of(generator->rules, macro, form, record);
        weight *= weight && generator->goal ? kinship(macro, generator->goal->name) : 1;
        if (weight && rng_takes(generator->rng, &total, weight * favour_of(generator, macro)))
            picked = macro;
    }
    return picked;
}

bool tables_have_macros(const struct rules *rules, const struct type *record)
{
    struct api *api = rules->api;
    const struct selection *macros = api_select(api, api->function_count, is_initialiser);
    for (uint32_t i = 0; i < macros->count; i++)
        if (weight_of(rules, api->functions[macros->items[i]], MACRO_VALUE, record))
            return true;
    return false;
}

bool tables_is_other_kind(const struct rules *rules, const struct function *macro,
                          const struct function *function)
{
    struct api *api = rules->api;
    const struct selection *macros = api_select(api, api->function_count, is_initialiser);
    for (uint32_t i = 0; kinship(macro, function->name) == 1 && i < macros->count; i++) {
        const struct function *other = api->functions[macros->items[i]];
        if (weight_of(rules, other, MACRO_VALUE, macro->result) &&
            kinship(other, function->name) > 1)
            return true;
    }
    return false;
}

static bool is_text(const struct type *type)
{
    return type->kind == TYPE_POINTER && type_is_char(type->target);
}

// Whether it makes a row whose first argument is its name.
static bool takes_name(const struct function *macro)
{
    return macro->macro == MACRO_VALUE && macro->param_count && is_text(macro->params[0].type);
}

// A plain word, which a path or a text can name too.
static struct stmt *insert_name(struct generator *generator, const struct type *pointer)
{
    struct prog *prog = generator->prog;
    const char name[] = {(char)('a' + rng_below(generator->rng, 26)),
                         (char)('a' + rng_below(generator->rng, 26))};
    struct stmt *string =
        prog_insert_string(prog, &generator->at, pointer->target, name, sizeof name, false);
    return prog_insert_address(prog, &generator->at, pointer, string);
}

// Most rows have no flags, and the others a few that the header names.
static void choose_flags(struct generator *generator, struct stmt *call)
{
    const struct usage *usages = rules_of(generator->rules, call->function)->usages;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct value *flags = &call->operands[i]->value;
        if (flags->kind != VALUE_INT || !name_means(usages[i].name, MEANING_BIT_SET))
            continue;
        uint64_t bits = 0;
        while (rng_percent(generator->rng, 50) &&
               invent_from_family(generator->rng, generator->prog->api, flags, &usages[i]))
            bits |= flags->bits;
        value_set_int(flags, bits);
    }
}

struct stmt *tables_insert_macro(struct generator *generator, const struct type *record,
                                 uint32_t percent)
{
    const struct function *macro =
        generator->macros < MOST_DEPTH ? pick_macro(generator, MACRO_VALUE, record) : NULL;
    if (!macro || !mostly(generator, percent))
        return NULL;
    generator->macros++;
    struct stmt *name = takes_name(macro) && mostly(generator, 90)
                            ? insert_name(generator, macro->params[0].type)
                            : NULL;
    struct stmt *call = generate_call(generator, macro, 0, name);
    generator->macros--;
    choose_flags(generator, call);
    return call;
}

bool tables_name_row(struct generator *generator, struct value *value, const struct usage *usage)
{
    if (!is_text(value->type) || !value->type->const_target || generator->macros || !usage ||
        !usage->owner || usage->is_measured)
        return false;
    const struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < generator->at; i++) {
        const struct stmt *row = generator->prog->stmts[i];
        if (row->kind == STMT_CALL && takes_name(row->function) &&
            stmt_object(row->operands[0])->value.kind == VALUE_STRING &&
            rng_takes(generator->rng, &total, kinship(row->function, usage->owner)))
            picked = row;
    }
    bool is_namesake = picked && name_overlap(picked->function->params[0].name, usage->name);
    if (!picked || !rng_percent(generator->rng, is_namesake ? 85 : 25))
        return false;
    // The same string, and no copy, so that the two stay alike when it is mutated.
    value_set_reference(value, VALUE_ADDRESS, stmt_object(picked->operands[0]));
    return true;
}

void tables_insert_defaults(struct generator *generator, struct stmt *object)
{
    const struct function *macro = pick_macro(generator, MACRO_DEFAULTS, object->type);
    if (!macro || !mostly(generator, 70))
        return;
    value_set_zero(&object->value);
    struct stmt *address =
        prog_insert_address(generator->prog, &generator->at, macro->params[0].type, object);
    prog_insert_call(generator->prog, &generator->at, macro, &address);
}

// Which field marks the end is not known, but it is mostly the first.
static void fill_row(struct generator *generator, struct value *row)
{
    const struct usage *usages = rules_of_record(generator->rules, row->type)->usages;
    value_set_group(row, &generator->prog->arena, 0);
    for (uint32_t i = 0; i < row->count; i++) {
        struct usage usage = usages[i];
        usage.kinds |= i == 0 ? RULE_BIT(RULE_NON_NULL) : 0;
        if (i == 0 || mostly(generator, FIELD_PERCENT))
            generate_value(generator, &row->items[i], &usage);
    }
}

struct stmt *tables_insert_rows(struct generator *generator, const struct type *element,
                                uint32_t count)
{
    static const struct usage needed = {.name = "", .kinds = RULE_BIT(RULE_NON_NULL)};
    struct prog *prog = generator->prog;
    const struct sort *sort = rules_sort(generator->rules, element);
    bool is_made_up = element->kind == TYPE_STRUCT && sort && !sort->is_opaque &&
                      !tables_have_macros(generator->rules, element);
    struct value rows = {.type = api_array_of(prog->api, element, 0)};
    value_set_group(&rows, &prog->arena, count);
    generator->nesting += 2;
    for (uint32_t i = 0; i < count; i++) {
        if (is_made_up)
            fill_row(generator, &rows.items[i]);
        else
            generate_value(generator, &rows.items[i], &needed);
    }
    generator->nesting -= 2;
    struct stmt *array = prog_insert_array(prog, &generator->at, element, count);
    array->value = rows;
    return array;
}

static uint32_t choose_rows(const struct generator *generator)
{
    if (generator->macros >= MOST_DEPTH || generator->prog->count > ROOMY_STATEMENTS)
        return 0;
    if (generator->macros || generator->nesting > 2)
        return 1 + rng_below(generator->rng, 2);
    return generator->tame ? TAME_ROWS : 1 + rng_below(generator->rng, 2 * TAME_ROWS);
}

struct stmt *tables_insert(struct generator *generator, const struct type *element)
{
    struct stmt *array = tables_insert_rows(generator, element, choose_rows(generator));
    array->count++;
    return array;
}
