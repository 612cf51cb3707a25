#include "campaign/why/obstacle.h"

#include "campaign/why/contradiction.h"
#include "campaign/why/deed.h"
#include "campaign/why/search.h"

enum {
    SELDOM = 4, // Failures for each call that works.
};

const char *const obstacle_names[OBSTACLE_KINDS] = {
    "none", "skipped", "excluded", "contradiction", "no_maker",  "handle", "earlier_call",
    "rule", "value",   "state",    "refusal",       "no_return", "time",
};

static struct obstacle *explain_contradiction(struct search *search,
                                              const struct function *function)
{
    const struct rule_group *core = contradiction_find(search->inquiry, function);
    if (!core)
        return search_obstacle(search, OBSTACLE_CONTRADICTION, function,
                               "no program can be made, as its rules contradict each other or "
                               "cannot be met; there was no time to find which");
    if (!core->count)
        return search_obstacle(search, OBSTACLE_CONTRADICTION, function,
                               "no program can be made, as the rules of the calls that it needs "
                               "cannot be met");
    struct words lines = {0};
    const struct rule *strongest = core->items[0];
    const struct function *needed = NULL;
    for (uint32_t i = 0; i < core->count; i++) {
        const struct rule *rule = core->items[i];
        words_add(search->arena, &lines,
                  arena_format(search->arena, "'%s'", search_spell(search, rule)));
        strongest = rule->source >= strongest->source ? rule : strongest;
        if (rule->other && rule->other != function && !search_works(search, rule->other))
            needed = rule->other;
    }
    struct obstacle *obstacle = search_obstacle(
        search, OBSTACLE_CONTRADICTION, function, "no program can be made, as %s: %s",
        core->count > 1 ? "its rules contradict each other" : "one of its rules cannot be met",
        words_join(search->arena, &lines, " and "));
    obstacle->next = needed ? explain(search, needed) : NULL;
    return search_advise_against(search, obstacle, strongest);
}

static struct obstacle *explain_earlier_call(struct search *search, const struct function *function,
                                             const struct attempt *best)
{
    if (!best->deed)
        return search_obstacle(search, OBSTACLE_TIME, function, "no trial could be run");
    if (best->report.end == CALL_NULL_HANDLE)
        return search_obstacle(search, OBSTACLE_HANDLE, function,
                               "every trial gave it a NULL handle for %s, which does not count",
                               deed_name_argument(search->arena, function, best->report.argument));
    if (!best->culprit)
        return search_obstacle(search, OBSTACLE_EARLIER_CALL, function,
                               "no trial got as far as the call; most %s", best->deed);
    struct obstacle *next =
        search_works(search, best->culprit) ? NULL : explain(search, best->culprit);
    struct obstacle *obstacle =
        search_obstacle(search, OBSTACLE_EARLIER_CALL, function,
                        "no trial got as far as the call; in most, %s failed first%s%s",
                        best->culprit->name, next ? "" : ", and ", next ? "" : best->deed);
    obstacle->next = next;
    obstacle->advice = "Add a seed in which the earlier calls succeed.";
    return obstacle;
}

static struct obstacle *explain_delay(struct search *search, const struct function *function,
                                      const struct study *study)
{
    const char *reason = "no queued call of it returns yet, though a trial works";
    uint32_t failures = 0;
    const struct tally *commonest = inquiry_commonest_failure(study, &failures);
    if (!search->inquiry->runner)
        reason = "fuzzing has not started";
    else if (study->seen && commonest && failures > SELDOM * study->working_trials)
        reason = arena_format(search->arena,
                              "it works so seldom that no queued call does yet; most calls %s",
                              commonest->deed);
    else if (obstacle_is_avoided(search->inquiry->rules, function))
        reason = "keeps faulting, and is avoided, though a trial works";
    else if (study->has_returned)
        reason =
            "its queued calls break a rule or pass a NULL handle, or are turned down, though a "
            "trial works";
    struct obstacle *obstacle = search_obstacle(search, OBSTACLE_TIME, function, "%s", reason);
    obstacle->advice = "Fuzz for longer, or have it chosen more often.";
    obstacle->line = search_spell(search, &(struct rule){.kind = RULE_KEY, .text = function->name});
    return obstacle;
}

struct obstacle *explain(struct search *search, const struct function *function)
{
    struct inquiry *inquiry = search->inquiry;
    const struct subject *subject = rules_of(inquiry->rules, function);
    bool is_first = !search->visited.count;
    if (!search_visit(search, function))
        return NULL;
    if (!subject->weight || (is_first && !inquiry->studies[function->id].is_target))
        return explain_listing(search, function);
    bool is_reached = inquiry_is_reached(inquiry, function);
    const struct study *study = inquiry_study(inquiry, function);
    const struct attempt *best = &study->best;
    bool has_worked = best->report.end == CALL_WORKED;
    struct obstacle *obstacle = is_reached || !has_worked || study->remedy.setup
                                    ? explain_remedy(search, function, study)
                                    : NULL;
    if (obstacle)
        return obstacle;
    if (is_reached)
        return search_obstacle(search, OBSTACLE_NONE, function, "no rule is seen to hold it back");
    // A cast or a field may give a handle that no function does, so a trial has the last word.
    bool is_circular = false;
    if (best->report.end < CALL_NO_RETURN || !inquiry->runner)
        obstacle = explain_handles(search, function, true, &is_circular);
    if (best->report.end < CALL_NO_RETURN && best->program.size && !obstacle && !is_circular)
        obstacle = explain_handles(search, function, false, &is_circular);
    if (obstacle || is_circular)
        return obstacle;
    if (has_worked)
        return explain_delay(search, function, study);
    if (!best->program.size && study->trials)
        return explain_contradiction(search, function);
    return best->report.end < CALL_NO_RETURN ? explain_earlier_call(search, function, best)
                                             : explain_failure(search, function, study);
}

struct obstacle *obstacle_find(struct inquiry *inquiry, const struct function *function)
{
    struct search search = {inquiry, inquiry->arena, {0}};
    struct obstacle *obstacle = explain(&search, function);
    table_free(&search.visited);
    return obstacle;
}

struct obstacle *obstacle_root(struct obstacle *obstacle)
{
    while (obstacle->next)
        obstacle = obstacle->next;
    return obstacle;
}
