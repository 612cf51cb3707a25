#include "campaign/why/search.h"

#include "base/plain.h"

bool search_visit(struct search *search, const void *thing)
{
    bool is_new = !table_get(&search->visited, (uintptr_t)thing);
    table_put(&search->visited, (uintptr_t)thing, search);
    return is_new;
}

struct obstacle *search_obstacle(struct search *search, enum obstacle_kind kind,
                                 const struct function *function, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *reason = plain_text(search->arena, arena_format_list(search->arena, format, args));
    va_end(args);
    struct obstacle obstacle = {.kind = kind, .function = function, .reason = reason};
    return arena_copy(search->arena, &obstacle, sizeof obstacle);
}

const char *search_spell(struct search *search, const struct rule *rule)
{
    struct buffer line = {0};
    rule_print(rule, &line);
    return plain_text(search->arena, buffer_finish(&line, search->arena));
}

struct obstacle *search_advise_against(struct search *search, struct obstacle *obstacle,
                                       const struct rule *rule)
{
    if (rule->source == SOURCE_USER) {
        obstacle->advice =
            arena_format(search->arena, "Take '%s' out of user.rules, or correct it.",
                         search_spell(search, rule));
        return obstacle;
    }
    struct rule any = {
        .kind = RULE_ANY, .function = rule->function, .record = rule->record, .path = rule->path};
    if (rule->kind == RULE_CONTEXT) {
        any = *rule;
        any.variant = CONTEXT_PREFER;
    }
    obstacle->advice =
        arena_format(search->arena, "If the rule '%s' (%s%s%s) is wrong, set it aside.",
                     search_spell(search, rule), rule_origin(rule), rule->evidence ? ": " : "",
                     plain_text(search->arena, rule->evidence ? rule->evidence : ""));
    // A list of functions has no place for a line to be about.
    obstacle->line = rule->function || rule->record ? search_spell(search, &any) : NULL;
    return obstacle;
}

bool search_works(struct search *search, const struct function *function)
{
    struct inquiry *inquiry = search->inquiry;
    return inquiry_is_reached(inquiry, function) ||
           inquiry_study(inquiry, function)->best.report.end == CALL_WORKED;
}

const struct rule *search_find_rule(const struct subject *subject, uint32_t argument,
                                    uint64_t kinds)
{
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (RULE_BIT(rule->kind) & kinds && rule->path.depth == 1 &&
            rule->path.steps[0] == argument)
            return rule;
    }
    return NULL;
}
