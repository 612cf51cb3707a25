#include "campaign/why/obstacle.h"

#include "api/lexicon.h"
#include "base/plain.h"
#include "campaign/why/contradiction.h"
#include "campaign/why/deed.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    MOST_MAKERS = 8, // That are studied for one sort of handle.
};

const char *const obstacle_names[OBSTACLE_KINDS] = {
    "none", "skipped", "excluded", "contradiction", "no_maker",  "handle", "earlier_call",
    "rule", "value",   "state",    "refusal",       "no_return", "time",
};

// The search for one chain.
struct search {
    struct inquiry *inquiry;
    struct arena *arena;
    struct table visited; // Functions and sorts, by address.
};

static struct obstacle *explain(struct search *search, const struct function *function);

// False if it has been visited before.
static bool visit(struct search *search, const void *thing)
{
    bool is_new = !table_get(&search->visited, (uintptr_t)thing);
    table_put(&search->visited, (uintptr_t)thing, search);
    return is_new;
}

__attribute__((format(printf, 4, 5))) static struct obstacle *
new_obstacle(struct search *search, enum obstacle_kind kind, const struct function *function,
             const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *reason = plain_text(search->arena, arena_format_list(search->arena, format, args));
    va_end(args);
    struct obstacle obstacle = {.kind = kind, .function = function, .reason = reason};
    return arena_copy(search->arena, &obstacle, sizeof obstacle);
}

static const char *spell(struct search *search, const struct rule *rule)
{
    struct buffer line = {0};
    rule_print(rule, &line);
    return plain_text(search->arena, buffer_finish(&line, search->arena));
}

// Rules from one source all apply, so no line can set a user's rule aside.
static struct obstacle *advise_against(struct search *search, struct obstacle *obstacle,
                                       const struct rule *rule)
{
    if (rule->source == SOURCE_USER) {
        obstacle->advice = arena_format(
            search->arena, "Take '%s' out of user.rules, or correct it.", spell(search, rule));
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
                     spell(search, rule), rule_origin(rule), rule->evidence ? ": " : "",
                     plain_text(search->arena, rule->evidence ? rule->evidence : ""));
    obstacle->line =
        rule_kind_is_line(any.kind) && any.kind != RULE_CONTEXT ? NULL : spell(search, &any);
    return obstacle;
}

static const struct rule *find_list(const struct rules *rules, enum rule_kind kind,
                                    enum rule_source source, const struct function *function)
{
    if (rules_of(rules, function)->listings[RULE_LIST(kind)] == 0)
        return NULL;
    for (uint32_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        if (rule->kind == kind && rule->source == source &&
            fnmatch(rule->text, function->name, 0) == 0)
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
    struct obstacle *obstacle = new_obstacle(search, OBSTACLE_EXCLUDED, function, "%s", reason);
    obstacle->advice = "To have it fuzzed, name it in a rule.";
    obstacle->line = spell(search, &(struct rule){.kind = cure, .text = function->name});
    return obstacle;
}

static struct obstacle *explain_field(struct search *search, const struct function *reader)
{
    const struct type *holder = reader->params[0].type->target->canon;
    struct obstacle *obstacle =
        new_obstacle(search, OBSTACLE_EXCLUDED, reader,
                     "it reads the field %s of %s, which is taken to be private",
                     function_field(reader)->name, holder->name);
    obstacle->advice = "If applications read that field, say so.";
    obstacle->line = spell(
        search,
        &(struct rule){.kind = RULE_HANDLE, .record = holder, .path = rule_path_of(reader->field)});
    return obstacle;
}

// For a function that is no target.
static struct obstacle *explain_listing(struct search *search, const struct function *function)
{
    const struct rules *rules = search->inquiry->rules;
    const struct subject *subject = rules_of(rules, function);
    if (function_field(function) && subject->is_withheld)
        return explain_field(search, function);
    if (subject->weight && function_only_supplies(function))
        return new_obstacle(search, OBSTACLE_EXCLUDED, function,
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
            return advise_against(search,
                                  new_obstacle(search, OBSTACLE_EXCLUDED, function,
                                               "excluded by the rule '%s'", spell(search, rule)),
                                  rule);
    }
    if (function->macro)
        return new_obstacle(search, OBSTACLE_EXCLUDED, function,
                            "a macro that is not included, or that would get round your rules");
    return left_out(search, function, "excluded, as no func_include rule names it", RULE_INCLUDE);
}

static bool works(struct inquiry *inquiry, const struct function *function)
{
    return inquiry_is_reached(inquiry, function) ||
           inquiry_study(inquiry, function)->best.report.end == CALL_WORKED;
}

// The calls by which an argument of this sort can be had, if it takes one at all.
static const struct producer *makers_of(const struct sort *sort, uint32_t *count)
{
    *count = sort->is_opaque    ? sort->producer_count
             : sort->needs_init ? sort->initialiser_count
                                : 0;
    return sort->is_opaque ? sort->producers : sort->initialisers;
}

static int compare_makers(const void *a, const void *b, void *rules)
{
    const struct function *left = *(const struct function *const *)a;
    const struct function *right = *(const struct function *const *)b;
    int64_t difference = (int64_t)rules_of(rules, left)->cost - rules_of(rules, right)->cost;
    return difference ? (int)difference : (int)left->id - (int)right->id;
}

// The cheapest makers of a sort; or none if any is reached, or with `trusts_trials` works at all.
static uint32_t list_failing_makers(struct search *search, const struct sort *sort,
                                    bool trusts_trials, const struct function ***list)
{
    uint32_t count = 0;
    const struct producer *makers = makers_of(sort, &count);
    *list = arena_alloc(search->arena, (count + 1) * sizeof(struct function *));
    for (uint32_t i = 0; i < count; i++)
        if (inquiry_is_reached(search->inquiry, (*list)[i] = makers[i].function))
            return 0;
    qsort_r(*list, count, sizeof(struct function *), compare_makers, search->inquiry->rules);
    count = MIN_OF(count, MOST_MAKERS);
    for (uint32_t i = 0; i < count; i++)
        if ((trusts_trials || !search->inquiry->studies[(*list)[i]->id].is_target) &&
            works(search->inquiry, (*list)[i]))
            return 0;
    return count;
}

static struct obstacle *blame_maker(struct search *search, const struct function *function,
                                    const struct sort *sort, struct obstacle *next)
{
    const char *maker = next->function->name;
    bool is_tried = next->kind >= OBSTACLE_RULE;
    const char *fate = next->kind == OBSTACLE_EXCLUDED ? ", which gives one, may not be called"
                       : is_tried && next->kind != OBSTACLE_TIME
                           ? " failed first"
                           : ", which gives one, is not reached either";
    struct obstacle *obstacle =
        new_obstacle(search, OBSTACLE_HANDLE, function, "%s a handle of type %s, as %s%s",
                     is_tried ? "no trial got" : "no way to get", sort->name, maker, fate);
    obstacle->handle = plain_text(search->arena, sort->name);
    obstacle->next = next;
    return obstacle;
}

// A function that would give one, if it might be called.
static const struct function *find_barred_maker(const struct rules *rules, const struct sort *sort)
{
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *function = rules->api->functions[i];
        bool gives = rules_sort(rules, function->result) == sort;
        for (uint32_t j = 0; j < function->param_count; j++) {
            const struct type *type = function->params[j].type;
            gives |= type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER &&
                     !type->const_target && rules_sort(rules, type->target) == sort;
        }
        if (gives && !rules_of(rules, function)->weight)
            return function;
    }
    return NULL;
}

// Where else the header shows one, as the end of a sentence.
static const char *find_other_source(struct search *search, const struct sort *sort)
{
    const struct rules *rules = search->inquiry->rules;
    for (uint32_t i = 0; i < rules->type_count; i++) {
        const struct type *type = rules->api->types[i];
        bool is_callback = type->kind == TYPE_FUNCTION;
        bool is_holder = type_is_record(type) && type == type->canon && type != sort->type->canon;
        for (uint32_t j = 0; (is_callback || is_holder) && j < type->members->count; j++) {
            const struct member *member = &type->members->items[j];
            if (rules_sort(rules, member->type) != sort)
                continue;
            return is_callback ? "; the library passes one to callbacks"
                               : arena_format(search->arena, "; the field %s of %s holds one",
                                              member->name, type->name);
        }
    }
    return "";
}

static struct obstacle *lacks_maker(struct search *search, const struct function *function,
                                    uint32_t argument, const struct sort *sort)
{
    struct obstacle *obstacle =
        new_obstacle(search, OBSTACLE_NO_MAKER, function,
                     "no way to get a handle of type %s, as %s%s", sort->name,
                     sort->producer_count ? "what gives one needs a handle that cannot be had"
                                          : "no function that may be called gives one",
                     find_other_source(search, sort));
    obstacle->handle = plain_text(search->arena, sort->name);
    obstacle->advice = "Build with the header that declares its maker, or with a header of your "
                       "own in which an inline function makes one.";
    struct rule rule = {.kind = RULE_NULL, .function = function, .path = rule_path_of(argument)};
    const struct study *study = inquiry_study(search->inquiry, function);
    if (type_is_record(sort->type) && sort->type->size) {
        obstacle->advice = "If a caller may fill that struct in, say that it is not opaque.";
        obstacle->line =
            spell(search, &(struct rule){.kind = RULE_ANY, .record = sort->type->canon});
    } else if (argument > 0 && study->best.program.size && !study->best.has_faulted &&
               rules_of(search->inquiry->rules, function)->usages[0].sort) {
        obstacle->advice = arena_format(search->arena, "%s If the argument is optional, say so.",
                                        obstacle->advice);
        obstacle->line = spell(search, &rule);
    }
    return obstacle;
}

// The maker that gets furthest is the best answer, unless its own handle has no maker.
static struct obstacle *explain_makers(struct search *search, const struct function **makers,
                                       uint32_t count)
{
    struct obstacle *dead_end = NULL;
    static const enum call_end passes[] = {CALL_WORKED, CALL_NO_RETURN, CALL_NOT_MADE};
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++) {
        for (uint32_t i = 0; i < count; i++) {
            const struct study *study = inquiry_study(search->inquiry, makers[i]);
            struct obstacle *next =
                study->best.report.end >= passes[pass] ? explain(search, makers[i]) : NULL;
            if (next && obstacle_root(next)->kind != OBSTACLE_NO_MAKER)
                return next;
            dead_end = dead_end ? dead_end : next;
        }
    }
    return dead_end;
}

static const struct rule *find_rule(const struct subject *subject, uint32_t argument,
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

// NULL unless a rule makes it wait for a parent that only it could make.
static struct obstacle *explain_parent(struct search *search, const struct function *function)
{
    const struct rules *rules = search->inquiry->rules;
    const struct subject *subject = rules_of(rules, function);
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = subject->usages[i].sort;
        const struct rule *rule = find_rule(subject, i, RULE_BIT(RULE_NON_NULL));
        const struct function **makers = NULL;
        if (rule && sort && sort->is_opaque && !results_needed_handle(rules, function, i) &&
            list_failing_makers(search, sort, true, &makers))
            return advise_against(
                search,
                new_obstacle(search, OBSTACLE_RULE, function,
                             "the rule '%s' makes it need a handle of the type that it is to give",
                             spell(search, rule)),
                rule);
    }
    return NULL;
}

// NULL if each of its handles can be had. `*is_circular` if it needs one that is already sought.
static struct obstacle *explain_handles(struct search *search, const struct function *function,
                                        bool trusts_trials, bool *is_circular)
{
    const struct rules *rules = search->inquiry->rules;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = results_needed_handle(rules, function, i);
        if (!sort || usage_has(&rules_of(rules, function)->usages[i], RULE_INIT))
            continue;
        const struct function **makers = NULL;
        uint32_t count = list_failing_makers(search, sort, trusts_trials, &makers);
        if (!count && !(sort->is_opaque && !sort->producer_count))
            continue;
        if (!visit(search, sort)) {
            *is_circular = true;
            return NULL;
        }
        struct obstacle *next = explain_makers(search, makers, count);
        const struct function *barred = next ? NULL : find_barred_maker(rules, sort);
        next = barred ? explain_listing(search, barred) : next;
        if (next)
            return blame_maker(search, function, sort, next);
        return lacks_maker(search, function, i, sort);
    }
    return explain_parent(search, function);
}

static struct obstacle *explain_contradiction(struct search *search,
                                              const struct function *function)
{
    struct rule_group core = contradiction_find(search->inquiry, function);
    if (!core.count)
        return new_obstacle(search, OBSTACLE_CONTRADICTION, function,
                            "no program can be made, as the rules of the calls that it needs "
                            "cannot be met");
    struct words lines = {0};
    const struct rule *strongest = core.items[0];
    const struct function *needed = NULL;
    for (uint32_t i = 0; i < core.count; i++) {
        const struct rule *rule = core.items[i];
        words_add(search->arena, &lines, arena_format(search->arena, "'%s'", spell(search, rule)));
        strongest = rule->source >= strongest->source ? rule : strongest;
        if (rule->other && rule->other != function && !works(search->inquiry, rule->other))
            needed = rule->other;
    }
    struct obstacle *obstacle = new_obstacle(
        search, OBSTACLE_CONTRADICTION, function, "no program can be made, as %s: %s",
        core.count > 1 ? "its rules contradict each other" : "one of its rules cannot be met",
        words_join(search->arena, &lines, " and "));
    obstacle->next = needed ? explain(search, needed) : NULL;
    return advise_against(search, obstacle, strongest);
}

static struct obstacle *explain_earlier_call(struct search *search, const struct function *function,
                                             const struct attempt *best)
{
    if (!best->deed)
        return new_obstacle(search, OBSTACLE_TIME, function, "no trial could be run");
    if (best->report.end == CALL_NULL_HANDLE)
        return new_obstacle(search, OBSTACLE_HANDLE, function,
                            "every trial gave it a NULL handle for %s, which does not count",
                            deed_name_argument(search->arena, function, best->report.argument));
    if (!best->culprit)
        return new_obstacle(search, OBSTACLE_EARLIER_CALL, function,
                            "no trial got as far as the call; most %s", best->deed);
    struct obstacle *next =
        works(search->inquiry, best->culprit) ? NULL : explain(search, best->culprit);
    struct obstacle *obstacle =
        new_obstacle(search, OBSTACLE_EARLIER_CALL, function,
                     "no trial got as far as the call; in most, %s failed first%s%s",
                     best->culprit->name, next ? "" : ", and ", next ? "" : best->deed);
    obstacle->next = next;
    obstacle->advice = "Add a seed in which the earlier calls succeed.";
    return obstacle;
}

static bool sets_up(const struct rules *rules, const struct function *function)
{
    return rules_of(rules, function)->opens || name_means(function->name, MEANING_INPUT_USER);
}

// A function that puts one of this one's objects in its working state, if no such call works.
static const struct function *find_failing_setup(struct search *search,
                                                 const struct function *function)
{
    const struct rules *rules = search->inquiry->rules;
    const struct function *found = NULL;
    for (uint32_t i = 0; i < function->param_count && !found; i++) {
        const struct sort *sort = rules_of(rules, function)->usages[i].sort;
        for (uint32_t j = 0; sort && j < sort->user_count; j++) {
            const struct function *user = sort->users[j];
            // A header mostly has such calls in the order in which they are made.
            if (!sets_up(rules, user) || (sets_up(rules, function) && user->id >= function->id))
                continue;
            if (works(search->inquiry, user))
                found = NULL;
            else if (!found)
                found = user;
        }
    }
    return found;
}

static const char *describe_failure(struct search *search, const struct function *function,
                                    const struct attempt *best)
{
    if (best->report.end == CALL_NOTHING)
        return arena_format(search->arena, "it makes or finds nothing: it %s", best->deed);
    if (best->report.end == CALL_ERROR)
        return arena_format(search->arena, "it turns its arguments down: it %s", best->deed);
    return arena_format(search->arena, "%snever returned; in a trial, it %s",
                        obstacle_is_avoided(search->inquiry->rules, function)
                            ? "keeps faulting, and is avoided; it "
                            : "",
                        best->deed);
}

// A guess that a string is a path, where no call has looked for one; else NULL.
static const struct rule *find_idle_path(const struct subject *subject,
                                         const struct function *function, const struct study *study)
{
    for (uint32_t i = 0; i < function->param_count && !study->has_sought_path; i++) {
        const struct rule *rule = find_rule(subject, i, rule_kinds_with(TRAIT_FILE));
        const struct type *type = function->params[i].type;
        if (rule && (rule->is_guess || rule->source == SOURCE_USER) && type->kind == TYPE_POINTER &&
            type_is_byte(type->target))
            return rule;
    }
    return NULL;
}

static struct obstacle *explain_failure(struct search *search, const struct function *function,
                                        const struct study *study)
{
    const struct attempt *best = &study->best;
    const char *failure = describe_failure(search, function, best);
    const struct function *setup = find_failing_setup(search, function);
    struct obstacle *next = setup ? explain(search, setup) : NULL;
    if (next) {
        struct obstacle *obstacle =
            new_obstacle(search, OBSTACLE_STATE, function,
                         "%s, probably because no call of %s has worked", failure, setup->name);
        obstacle->next = next;
        return obstacle;
    }
    bool returns = best->report.end != CALL_NO_RETURN;
    const struct rule *path =
        returns ? find_idle_path(rules_of(search->inquiry->rules, function), function, study)
                : NULL;
    if (path)
        return advise_against(
            search,
            new_obstacle(search, OBSTACLE_RULE, function,
                         "%s; the rule '%s' gives it a file's name, but it looks for no file",
                         failure, spell(search, path)),
            path);
    struct obstacle *obstacle = new_obstacle(
        search, returns ? OBSTACLE_REFUSAL : OBSTACLE_NO_RETURN, function, "%s", failure);
    obstacle->advice = returns ? "Give it an input that it accepts: a sample with --data, a "
                                 "recorded test, or a seed."
                       : best->has_faulted ? "See 'callfuzz triage', and state what it needs in "
                                             "user.rules."
                                           : NULL;
    return obstacle;
}

// NULL if no change is known to help.
static struct obstacle *explain_remedy(struct search *search, const struct function *function,
                                       const struct study *study)
{
    const struct remedy *remedy = &study->remedy;
    const char *gain = study->is_reached ? "runs code that the queue does not" : "works";
    const char *argument =
        remedy->value ? deed_name_argument(search->arena, function, remedy->argument) : NULL;
    const char *change = argument
                             ? arena_format(search->arena, "when %s is %s", argument, remedy->value)
                             : "with another value";
    if (remedy->broken)
        return advise_against(search,
                              new_obstacle(search, OBSTACLE_RULE, function,
                                           "it %s %s, which the rule '%s' forbids", gain, change,
                                           spell(search, remedy->broken)),
                              remedy->broken);
    if (!remedy->setup && !argument)
        return NULL;
    const char *failure =
        study->is_reached ? "" : arena_format(search->arena, "; else it %s", remedy->otherwise);
    struct obstacle *obstacle =
        argument
            ? new_obstacle(search, OBSTACLE_VALUE, function, "it %s %s%s", gain, change, failure)
            : new_obstacle(search, OBSTACLE_STATE, function, "it %s after a call of %s%s", gain,
                           remedy->setup->name, failure);
    obstacle->advice = "Fuzz for longer, or add the program as a seed.";
    if (study->is_reached)
        return obstacle;
    struct rule context = {.kind = RULE_CONTEXT, .function = function, .other = remedy->setup};
    context.path = remedy->argument == STEP_RESULT ? context.path : rule_path_of(remedy->argument);
    obstacle->advice = "Add the program as a seed, or make every call so.";
    obstacle->line = argument ? arena_format(search->arena, "func %s[$%u] = %s", function->name,
                                             remedy->argument, remedy->value)
                              : spell(search, &context);
    return obstacle;
}

static struct obstacle *explain_delay(struct search *search, const struct function *function,
                                      const struct study *study)
{
    const char *reason = "no queued call of it returns yet, though a trial works";
    if (!search->inquiry->runner)
        reason = "fuzzing has not started";
    else if (obstacle_is_avoided(search->inquiry->rules, function))
        reason = "keeps faulting, and is avoided, though a trial works";
    else if (study->has_returned)
        reason =
            "its queued calls break a rule or pass a NULL handle, or are turned down, though a "
            "trial works";
    struct obstacle *obstacle = new_obstacle(search, OBSTACLE_TIME, function, "%s", reason);
    obstacle->advice = "Fuzz for longer, or have it chosen more often.";
    obstacle->line = spell(search, &(struct rule){.kind = RULE_KEY, .text = function->name});
    return obstacle;
}

// NULL if that would lead back to where the search has been.
static struct obstacle *explain(struct search *search, const struct function *function)
{
    struct inquiry *inquiry = search->inquiry;
    const struct subject *subject = rules_of(inquiry->rules, function);
    bool is_first = !search->visited.count;
    if (!visit(search, function))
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
        return new_obstacle(search, OBSTACLE_NONE, function, "no rule is seen to hold it back");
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
