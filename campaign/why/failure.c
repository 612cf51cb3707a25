// The obstacles of a function whose calls are made, and fail or stay shallow.
#include "api/lexicon.h"
#include "campaign/why/deed.h"
#include "campaign/why/search.h"

#include <errno.h>

// Whether it is given text, bytes or a file, besides handles and numbers.
static bool takes_input(const struct rules *rules, const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct usage *usage = &rules_of(rules, function)->usages[i];
        const struct type *type = function->params[i].type;
        bool is_handle = usage->sort && (i == 0 || usage->sort->is_opaque);
        if (type_is_stream(type) || usage->kinds & rule_kinds_with(TRAIT_FILE) ||
            (!is_handle && type_is_data_pointer(type) &&
             (type->const_target || (usage->sort && type_holds_pointers(type->target)))) ||
            (!is_handle && type_is_record(type)))
            return true;
    }
    return false;
}

static bool loads(const struct rules *rules, const struct function *function)
{
    (void)rules;
    return name_means(function->name, MEANING_INPUT_USER);
}

static bool opens(const struct rules *rules, const struct function *function)
{
    return rules_of(rules, function)->opens;
}

// The first function that sets an object up in some way, unless one that does so works. A header
// mostly has such calls in the order in which they are made.
static const struct function *
find_failing(struct search *search, const struct function *function, const struct sort *sort,
             bool (*sets_up)(const struct rules *rules, const struct function *function))
{
    const struct rules *rules = search->inquiry->rules;
    const struct function *first = NULL;
    bool is_alike = sets_up(rules, function);
    // With an input of its own, it is another way to do the same.
    if (is_alike && takes_input(rules, function))
        return NULL;
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        if (!sets_up(rules, user) || (is_alike && user->id >= function->id))
            continue;
        if (search_works(search, user))
            return NULL;
        first = first ? first : user;
    }
    return first;
}

// Whether it makes or opens an object of this sort out of some input.
static bool fills(const struct rules *rules, const struct function *function,
                  const struct sort *sort)
{
    const struct subject *subject = rules_of(rules, function);
    bool is_source = false;
    for (uint32_t i = 0; i < sort->producer_count; i++)
        is_source |= sort->producers[i].function == function &&
                     (!function->param_count || !results_needed_handle(rules, function, 0) ||
                      loads(rules, function));
    for (uint32_t i = 0; i < function->param_count; i++)
        is_source |=
            subject->usages[i].sort == sort && (usage_has(&subject->usages[i], RULE_INIT) ||
                                                name_means(function->name, MEANING_OPENER));
    return is_source && subject->weight && takes_input(rules, function);
}

struct fillers {
    const struct function **items;
    uint32_t count;
    bool is_listed;
};

static const struct fillers *list_fillers(struct inquiry *inquiry, const struct sort *sort)
{
    const struct api *api = inquiry->rules->api;
    struct fillers *fillers =
        table_obtain(&inquiry->fillers, (uintptr_t)sort, inquiry->arena, sizeof *fillers);
    for (uint32_t i = 0; !fillers->is_listed && i < api->function_count; i++)
        if (fills(inquiry->rules, api->functions[i], sort))
            ARENA_PUSH(inquiry->arena, fillers->items, fillers->count, api->functions[i]);
    fillers->is_listed = true;
    return fillers;
}

// The first such function, unless one works. What the other makers give is empty.
static const struct function *find_failing_reader(struct search *search, const struct sort *sort)
{
    const struct fillers *fillers = list_fillers(search->inquiry, sort);
    for (uint32_t i = 0; i < fillers->count; i++)
        if (search_works(search, fillers->items[i]))
            return NULL;
    return fillers->count ? fillers->items[0] : NULL;
}

// A setter that cannot be called, for want of the handle that it is to store; else NULL.
static const struct function *find_idle_setter(struct search *search, const struct sort *sort)
{
    const struct rules *rules = search->inquiry->rules;
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        const struct sort *stored = user->param_count == 2 && name_means(user->name, MEANING_SETTER)
                                        ? results_needed_handle(rules, user, 1)
                                        : NULL;
        if (stored && stored != sort && stored->is_opaque && !search_works(search, user))
            return user;
    }
    return NULL;
}

// Whether nearly all calls that were made have failed in one way.
static bool fails_alike(const struct study *study)
{
    uint32_t total = 0;
    const struct tally *commonest = inquiry_commonest_failure(study, &total);
    return commonest && 4 * commonest->count >= 3 * total;
}

// A function that would put one of this one's objects in its working state, and never works.
static const struct function *find_failing_setup(struct search *search,
                                                 const struct function *function)
{
    const struct function *found = NULL;
    for (uint32_t i = 0; i < function->param_count && !found; i++) {
        const struct sort *sort = results_needed_handle(search->inquiry->rules, function, i);
        if (sort && fills(search->inquiry->rules, function, sort))
            continue;
        found = sort && !takes_input(search->inquiry->rules, function)
                    ? find_failing_reader(search, sort)
                    : NULL;
        found = sort && !found ? find_failing(search, function, sort, opens) : found;
        // A struct that the caller may fill in need not be read from anywhere.
        if (!found && sort && (sort->is_opaque || sort->needs_init))
            found = find_failing(search, function, sort, loads);
        found = sort && !found && !i ? find_idle_setter(search, sort) : found;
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
        const struct rule *rule = search_find_rule(subject, i, rule_kinds_with(TRAIT_FILE));
        const struct type *type = function->params[i].type;
        if (rule && (rule->is_guess || rule->source == SOURCE_USER) && type->kind == TYPE_POINTER &&
            type_is_byte(type->target))
            return rule;
    }
    return NULL;
}

static struct obstacle *explain_refusal(struct search *search, const struct function *function,
                                        const struct study *study, const char *failure)
{
    const struct rules *rules = search->inquiry->rules;
    const struct rule *path = find_idle_path(rules_of(rules, function), function, study);
    if (path)
        return search_advise_against(
            search,
            search_obstacle(search, OBSTACLE_RULE, function,
                            "%s; the rule '%s' gives it a file's name, but it looks for no file",
                            failure, search_spell(search, path)),
            path);
    bool is_of_state = function->param_count && results_needed_handle(rules, function, 0) &&
                       !takes_input(rules, function) && !loads(rules, function);
    struct obstacle *obstacle = search_obstacle(
        search, is_of_state ? OBSTACLE_STATE : OBSTACLE_REFUSAL, function, "%s%s", failure,
        is_of_state ? ", probably because no program has put its object in the state that it needs"
                    : "");
    obstacle->advice =
        is_of_state
            ? "Add a seed, or record a test, that makes the calls which lead up to it."
            : "Give it an input that it accepts: a sample with --data, a recorded test, or a seed.";
    return obstacle;
}

struct obstacle *explain_failure(struct search *search, const struct function *function,
                                 const struct study *study)
{
    const struct attempt *best = &study->best;
    const char *failure = describe_failure(search, function, best);
    if (best->error_number == EPERM) {
        struct obstacle *denied = search_obstacle(
            search, OBSTACLE_REFUSAL, function,
            "%s, probably because the sandbox refuses what it asks of the system", failure);
        denied->advice =
            "If it needs the network, another program or a file's owner, leave it out with --skip.";
        return denied;
    }
    struct obstacle *of_type = explain_made_up(search, function, failure);
    of_type = of_type ? of_type : explain_opaque(search, function, failure);
    if (of_type)
        return of_type;
    const struct function *setup =
        fails_alike(study) || !takes_input(search->inquiry->rules, function)
            ? find_failing_setup(search, function)
            : NULL;
    struct obstacle *next = setup ? explain(search, setup) : NULL;
    if (!next && best->report.end != CALL_NO_RETURN)
        return explain_refusal(search, function, study, failure);
    struct obstacle *obstacle =
        next
            ? search_obstacle(search, OBSTACLE_STATE, function,
                              "%s, probably because no call of %s has worked", failure, setup->name)
            : search_obstacle(search, OBSTACLE_NO_RETURN, function, "%s", failure);
    obstacle->next = next;
    if (best->has_faulted)
        obstacle->advice = "See 'callfuzz triage', and state what it needs in user.rules.";
    return obstacle;
}

struct obstacle *explain_remedy(struct search *search, const struct function *function,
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
        return search_advise_against(search,
                                     search_obstacle(search, OBSTACLE_RULE, function,
                                                     "it %s %s, which the rule '%s' forbids", gain,
                                                     change, search_spell(search, remedy->broken)),
                                     remedy->broken);
    if (!remedy->setup && !argument)
        return NULL;
    const char *failure =
        study->is_reached ? "" : arena_format(search->arena, "; else it %s", remedy->otherwise);
    struct obstacle *obstacle =
        argument
            ? search_obstacle(search, OBSTACLE_VALUE, function, "it %s %s%s", gain, change, failure)
            : search_obstacle(search, OBSTACLE_STATE, function, "it %s after a call of %s%s", gain,
                              remedy->setup->name, failure);
    obstacle->advice = "Fuzz for longer, or add the program as a seed.";
    if (study->is_reached)
        return obstacle;
    struct rule context = {.kind = RULE_CONTEXT, .function = function, .other = remedy->setup};
    context.path = remedy->argument == STEP_RESULT ? context.path : rule_path_of(remedy->argument);
    obstacle->advice = "Add the program as a seed, or make every call so.";
    obstacle->line = argument ? arena_format(search->arena, "func %s[$%u] = %s", function->name,
                                             remedy->argument, remedy->value)
                              : search_spell(search, &context);
    return obstacle;
}
