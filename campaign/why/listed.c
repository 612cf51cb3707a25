// The obstacles of functions that the rules keep from being called or tracked.
#include "campaign/why/search.h"

#include "api/names.h"

static const struct rule *find_list(const struct rules *rules, enum rule_kind kind,
                                    enum rule_source source, const struct function *function)
{
    if (rules_of(rules, function)->listings[RULE_LIST(kind)] == 0)
        return NULL;
    for (uint32_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        if (rule->kind == kind && rule->source == source &&
            name_matches(rule->text, function->name))
            return rule;
    }
    return NULL;
}

bool obstacle_is_avoided(const struct rules *rules, const struct function *function)
{
    return rules_of(rules, function)->weight == 1 &&
           find_list(rules, RULE_AVOID, SOURCE_FAULT, function);
}

static struct obstacle *left_out(struct search *search, const struct function *function,
                                 const char *reason, enum rule_kind cure)
{
    struct obstacle *obstacle = search_obstacle(search, OBSTACLE_EXCLUDED, function, "%s", reason);
    obstacle->advice = "To have it fuzzed, name it in a rule.";
    obstacle->line = search_spell(search, &(struct rule){.kind = cure, .text = function->name});
    return obstacle;
}

static struct obstacle *explain_field(struct search *search, const struct function *reader)
{
    const struct type *holder = reader->params[0].type->target->canon;
    struct obstacle *obstacle =
        search_obstacle(search, OBSTACLE_EXCLUDED, reader,
                        "it reads the field %s of %s, which is taken to be private",
                        function_field(reader)->name, holder->name);
    obstacle->advice = "If applications read that field, say so.";
    obstacle->line = search_spell(
        search,
        &(struct rule){.kind = RULE_HANDLE, .record = holder, .path = rule_path_of(reader->field)});
    return obstacle;
}

struct obstacle *explain_listing(struct search *search, const struct function *function)
{
    const struct rules *rules = search->inquiry->rules;
    const struct subject *subject = rules_of(rules, function);
    if (function_field(function) && subject->is_withheld)
        return explain_field(search, function);
    if (subject->weight && function_only_serves(function))
        return search_obstacle(search, OBSTACLE_EXCLUDED, function,
                               "not tracked, as it runs no code and only supplies an argument");
    if (subject->weight)
        return left_out(search, function, "not tracked, as no func_target rule names it",
                        RULE_TARGET);
    // Unlike the other lists, func_key shuts out no function that it does not name.
    if (subject->is_withheld)
        return left_out(search, function,
                        "private, and no func_include or func_target rule names it", RULE_KEY);
    for (int source = 0; source < RULE_SOURCES; source++) {
        const struct rule *rule = find_list(rules, RULE_EXCLUDE, source, function);
        if (rule)
            return search_advise_against(search,
                                         search_obstacle(search, OBSTACLE_EXCLUDED, function,
                                                         "excluded by the rule '%s'",
                                                         search_spell(search, rule)),
                                         rule);
    }
    if (function->macro)
        return search_obstacle(search, OBSTACLE_EXCLUDED, function,
                               "a macro that is not included, or that would get round your rules");
    return left_out(search, function, "excluded, as no func_include rule names it", RULE_INCLUDE);
}
