// Prose can be misread, so these are guesses: an experiment or a recorded test may set one aside.
#include "prog/rules/documented.h"

#include <string.h>

static bool is_covered(const struct rules *rules, const struct rule *rule)
{
    const struct rule_group *own = rules_about(rules, rule->function, rule->record);
    for (uint32_t i = 0; i < own->count; i++) {
        const struct rule *known = own->items[i];
        bool measures_same = rule->kind == RULE_EQUAL && known->kind == RULE_EQUAL &&
                             rule_same_path(&known->operands[0].path, &rule->operands[0].path);
        if (measures_same || (rule_same_place(known, rule) &&
                              rule_traits[known->kind].topics & rule_traits[rule->kind].topics))
            return true;
    }
    return false;
}

// One that does not suit its place, or names a function that was skipped, is passed over.
static void add_term(struct rules *rules, struct arena *arena, const struct stated_rule *term)
{
    struct scanner scanner;
    struct error error;
    scan_start(&scanner, rules->api, "api.json", term->rule, strlen(term->rule), &error);
    scanner.by_line = true;
    struct rule *rule = NULL;
    uint32_t count = 0;
    if (rule_parse(&scanner, arena, &rule, &count) == PARSE_OK && count == 1 && rule->function &&
        !is_covered(rules, rule)) {
        rule->source = SOURCE_HEADER;
        rule->is_guess = rule->is_documented = true;
        rule->evidence = arena_format(arena, "the documentation says \"%s\"", term->quote);
        rules_add(rules, rule);
    }
    scan_finish(&scanner);
}

void documented_add(struct rules *rules)
{
    struct arena arena = {0};
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *function = rules->api->functions[i];
        for (uint32_t j = 0; j < function->term_count; j++)
            add_term(rules, &arena, &function->terms[j]);
        arena_clear(&arena);
    }
    arena_free(&arena);
}
