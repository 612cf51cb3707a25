// Makes up rules blindly, and keeps those that the parser finds well typed.
#include "prog/prog.h"
#include "tests/unit/support/laws.h"

static const struct function *any_function(const struct api *api, struct rng *rng)
{
    return api->functions[rng_below(rng, api->function_count)];
}

static struct rule_path any_path(const struct rule *rule, struct rng *rng)
{
    struct rule_path path = {0};
    if (rule->function) {
        uint32_t step = rng_below(rng, rule->function->param_count + 1);
        path = rule_path_of(step < rule->function->param_count ? step : STEP_RESULT);
    }
    while (path.depth < 4 && rng_percent(rng, path.depth ? 40 : 85)) {
        const struct type *type = rule_type_at(rule, &path);
        uint32_t step = rng_percent(rng, 85) ? STEP_EACH : rng_below(rng, 2);
        struct rule_path longer =
            rule_path_to(path, type_is_record(type) ? rng_below(rng, type->members->count) : step);
        if (!rule_type_at(rule, &longer))
            break;
        path = longer;
    }
    return path;
}

static void add_operand(struct rule *rule, struct rng *rng, enum operand_kind kind, int64_t number)
{
    struct rule_operand operand = {.kind = kind, .number = kind == OPERAND_NUMBER ? number : 0};
    while (kind != OPERAND_NUMBER && !operand.path.depth)
        operand.path = any_path(rule, rng);
    rule->operands[rule->operand_count++] = operand;
}

// False if the rule cannot even be printed.
static bool add_details(struct api *api, struct rng *rng, struct rule *rule)
{
    const struct type *type = rule_type_at(rule, &rule->path);
    switch (rule_traits[rule->kind].syntax) {
    case TAKES_NOTHING:
        if (rule->kind == RULE_CONSTANT && type->kind == TYPE_POINTER)
            rule->text = "r\"b // %";
        else if (rule->kind == RULE_CONSTANT)
            add_operand(rule, rng, OPERAND_NUMBER, rng_scaled(rng, 7));
        break;
    case TAKES_RANGE:
        add_operand(rule, rng, OPERAND_NUMBER, rng_percent(rng, 70) ? 0 : rng_below(rng, 5) - 2L);
        add_operand(rule, rng, rng_below(rng, 3), rng_scaled(rng, 12));
        break;
    case TAKES_FACTORS:
        if (rng_percent(rng, 40)) {
            rule->other = any_function(api, rng);
            add_operand(rule, rng, OPERAND_NUMBER, 1 + rng_below(rng, 3));
            return rule->other->result->kind == TYPE_INT && rule->other != rule->function;
        }
        do
            add_operand(rule, rng, rng_below(rng, 3), 1 + rng_scaled(rng, 4));
        while (rule->operand_count < 3 && rng_percent(rng, 30));
        break;
    case TAKES_PLACE:
        add_operand(rule, rng, OPERAND_VALUE, 0);
        break;
    case TAKES_TYPE:
        rule->cast = api->types[rng_below(rng, api->type_count)];
        break;
    case TAKES_MEMBER:
        rule->variant = type->kind == TYPE_UNION ? rng_below(rng, type->members->count) : 0;
        return type->kind == TYPE_UNION && type->members->count;
    case TAKES_INITIALISER:
        add_operand(rule, rng, OPERAND_NUMBER, 0);
        rule->other = any_function(api, rng);
        break;
    case TAKES_FUNCTION:
        rule->other = any_function(api, rng);
        break;
    case TAKES_COMPARISON:
    case LINE_ASSERT:
        rule->variant = TEST_EQ + rng_below(rng, TEST_SAME - TEST_EQ);
        add_operand(rule, rng, OPERAND_NUMBER, rng_below(rng, 2));
        break;
    case LINE_CONTEXT:
        rule->other = any_function(api, rng);
        rule->variant = rng_below(rng, CONTEXT_NEVER + 1);
        rule->path.depth = rng_percent(rng, 70);
        break;
    case LINE_ALIAS:
        rule->text = type_is_integer(type) ? "number" : "pointer";
        break;
    default:
        break;
    }
    return true;
}

static bool invent_rule(struct api *api, struct rng *rng, struct rule *rule)
{
    if (rule_kind_is_line(rule->kind) || rng_percent(rng, 80)) {
        rule->function = any_function(api, rng);
    } else {
        rule->record = api->types[rng_below(rng, api->type_count)]->canon;
        if (!type_is_record(rule->record) || !rule->record->members->count)
            return false;
    }
    rule->path = any_path(rule, rng);
    return add_details(api, rng, rule);
}

static bool parses(struct api *api, struct buffer *line)
{
    struct arena arena = {0};
    struct rule *rules = NULL;
    uint32_t count = 0;
    struct scanner scanner;
    scan_start(&scanner, api, "", buffer_text(line), line->size, NULL);
    rule_parse(&scanner, &arena, &rules, &count);
    arena_free(&arena);
    return scan_finish(&scanner);
}

void laws_random_rule(struct api *api, struct rng *rng, struct buffer *out)
{
    struct buffer line = {0};
    enum rule_kind kind = RULE_ANY;
    // A kind gets many tries, or those that suit few places would be rare.
    for (unsigned tries = 0; !line.size; tries++) {
        kind = tries % 32 ? kind : rng_below(rng, RULE_INCLUDE);
        struct rule rule = {.kind = kind};
        if (invent_rule(api, rng, &rule))
            rule_print(&rule, &line);
        line.size = line.size && parses(api, &line) ? line.size : 0;
    }
    buffer_format(out, "%s\n", buffer_text(&line));
    buffer_free(&line);
}
