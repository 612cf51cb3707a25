// The faulting call is given the object of each maker in turn. A function that works on most of
// them is meant for all, and its fault on one is a finding. Since an object of the wrong variant
// often gets by unnoticed, names also have a say in which makers are the right ones.
#include "learn/experiment/catalogue.h"

#include "api/names.h"
#include "prog/generate/lifetime.h"

enum {
    MOST_MAKERS = 48,
    MOST_OWN = 12,
    TRIES = 4,
};

enum fate {
    UNTRIED,
    WORKS,
    FAULTS,
    REFUSED, // By an assertion.
};

struct maker {
    struct producer producer;
    unsigned likeness; // Of its name to that of the faulting function.
    enum fate fate;
    bool is_alike; // It faults just as the base does.
};

// Copies, as sorts move whenever a rule comes.
struct survey {
    struct maker makers[MOST_MAKERS];
    uint32_t count;
    unsigned least, most; // Of their likenesses.
};

// Whether the cheapest way to an object of sort `child` starts from one of sort `parent`.
static bool comes_from(const struct rules *rules, const struct sort *child,
                       const struct sort *parent)
{
    for (uint32_t i = 0; child && i < child->producer_count; i++) {
        const struct function *maker = child->producers[i].function;
        if (rules_of(rules, maker)->cost == child->cost && rules_takes_sort(rules, maker, parent))
            return true;
    }
    return false;
}

// What is asked of a child is its parent again, in a later state, and no other variant.
static bool makes_from_nothing(const struct rules *rules, const struct function *maker,
                               const struct sort *sort)
{
    if (rules_takes_sort(rules, maker, sort) ||
        (maker->param_count == 1 &&
         comes_from(rules, rules_of(rules, maker)->usages[0].sort, sort)))
        return false;
    return !name_means(maker->name, MEANING_GETTER);
}

static unsigned likeness_of(const struct experiment *experiment, const struct function *maker)
{
    return name_overlap(experiment->call->function->name, maker->name);
}

// Takes the makers that are named most like the function, and as many others as there is room for.
static void list_makers(const struct experiment *experiment, const struct sort *sort,
                        struct survey *survey)
{
    for (uint32_t i = 0; i < sort->producer_count; i++) {
        struct maker maker = {.producer = sort->producers[i]};
        if (!makes_from_nothing(experiment->rules, maker.producer.function, sort))
            continue;
        maker.likeness = likeness_of(experiment, maker.producer.function);
        survey->least = survey->count ? MIN_OF(survey->least, maker.likeness) : maker.likeness;
        survey->most = MAX_OF(survey->most, maker.likeness);
        uint32_t at = survey->count < MOST_MAKERS ? survey->count++ : i % MOST_MAKERS;
        for (unsigned left = MOST_MAKERS; left && survey->makers[at].likeness > maker.likeness;
             left--)
            at = (at + 1) % MOST_MAKERS;
        survey->makers[at] = maker;
    }
}

// One object that works speaks for its maker, whatever became of the others.
static void try_maker(struct experiment *experiment, const struct site *site, struct maker *maker,
                      unsigned samples)
{
    for (int tries = 0; tries < TRIES && samples && maker->fate != WORKS; tries++) {
        experiment_begin(experiment);
        experiment->generator.tame = tries == 0;
        bool is_set = experiment_set_product(experiment, site, maker->producer);
        experiment->generator.tame = false;
        if (!is_set)
            continue;
        const struct shared_fault *fault = &experiment_run(experiment, 0)->fault;
        if (experiment_finished(experiment))
            maker->fate = WORKS;
        else if (experiment_faulted(experiment) &&
                 fault->statement == experiment->trial_call->index)
            maker->fate = fault_kind_has(fault->kind, FAULT_IS_DELIBERATE) ? REFUSED : FAULTS;
        else
            continue;
        maker->is_alike = experiment_faulted_alike(experiment);
        samples--;
    }
}

// Where the library asserts the variant, all that it lets by are right. Elsewhere names must agree.
static bool is_own(const struct experiment *experiment, const struct survey *survey,
                   const struct maker *maker)
{
    const char *name = maker->producer.function->name;
    if (maker->fate == REFUSED || maker->is_alike ||
        (maker->fate == UNTRIED && !name_means(name, MEANING_PRODUCER) &&
         !name_means(name, MEANING_INPUT_USER)))
        return false;
    if (fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE))
        return maker->fate != FAULTS;
    return maker->likeness > survey->least &&
           (maker->likeness == survey->most || maker->fate != FAULTS);
}

static bool is_demanded(const struct rules *rules, const struct function *maker)
{
    const struct rule_group *naming = rules_naming(rules, maker);
    for (uint32_t i = 0; i < naming->count; i++)
        if (naming->items[i]->kind == RULE_RET_FROM)
            return true;
    return false;
}

// Whether few makers are the function's own, the culprit is not, and most of the others fault. If
// all those named like it fault too, it wants more than a variant.
static bool shows_variant(const struct experiment *experiment, const struct survey *survey,
                          const struct function *culprit)
{
    unsigned own = 0, faulting = 0;
    bool is_proven = false, has_alike = false, has_namesake = false;
    for (const struct maker *maker = survey->makers; maker < survey->makers + survey->count;
         maker++) {
        const struct function *function = maker->producer.function;
        if (!is_own(experiment, survey, maker)) {
            faulting += maker->fate >= FAULTS;
            has_alike |= maker->is_alike;
        } else if (function == culprit) {
            return false;
        } else {
            own++;
            has_namesake |= maker->likeness == survey->most;
            // A new object may be too empty for this call, though others know it for a variant.
            is_proven |= maker->fate == WORKS ||
                         (maker->fate == FAULTS && is_demanded(experiment->rules, function));
        }
    }
    // A fault that no plain object of another variant shows may be that of a parsed one of its own.
    return is_proven && has_namesake && has_alike && own <= MOST_OWN &&
           2 * faulting >= survey->count;
}

// Whether a plain value for some other pointer cures the fault, which is then not the variant's.
static bool blames_other_argument(struct experiment *experiment, const struct site *site)
{
    bool is_cured = false;
    experiment->generator.no_reuse = experiment->generator.tame = true;
    FOR_LAST_SITES (other, experiment) {
        if (is_cured || other == site || other->path.depth > 1 || other->type->kind != TYPE_POINTER)
            continue;
        experiment_begin(experiment);
        is_cured = experiment_set_new(experiment, other) &&
                   experiment_run(experiment, 0)->outcome == OUTCOME_DONE;
    }
    experiment->generator.no_reuse = experiment->generator.tame = false;
    return is_cured;
}

static bool find_variant(struct experiment *experiment, const struct site *site)
{
    uint32_t argument = site->path.steps[0];
    const struct sort *sort =
        rules_of(experiment->rules, experiment->call->function)->usages[argument].sort;
    lifetime_until(&experiment->base, experiment->rules, site->call);
    const struct stmt *culprit = site_argument(experiment, site)->life.maker;
    if (!sort || !culprit || experiment_rule(experiment, site, RULE_RET_FROM))
        return false;
    struct survey survey = {0};
    list_makers(experiment, sort, &survey);
    // A function is named for its first argument.
    bool is_named_otherwise = !argument && likeness_of(experiment, culprit->function) < survey.most;
    if (survey.count < 2 ||
        !(is_named_otherwise || fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE)) ||
        blames_other_argument(experiment, site))
        return false;
    for (struct maker *maker = survey.makers; maker < survey.makers + survey.count; maker++)
        try_maker(experiment, site, maker, survey.count <= MOST_OWN ? TRIES : 1);
    if (experiment_is_late(experiment) || !shows_variant(experiment, &survey, culprit->function))
        return false;
    bool learned = false;
    for (const struct maker *maker = survey.makers; maker < survey.makers + survey.count; maker++) {
        struct lesson lesson = experiment_lesson(experiment, site, RULE_RET_FROM);
        lesson.rule.other = maker->producer.function;
        learned |= is_own(experiment, &survey, maker) &&
                   teach(experiment->learner, &lesson, "given what %s or most others make, %s",
                         culprit->function->name, experiment_symptom(experiment));
    }
    return learned;
}

bool variants_find(struct experiment *experiment)
{
    FOR_LAST_SITES (site, experiment)
        if (site->is_handle && site->path.depth == 1 && site->kind != VALUE_ZERO &&
            find_variant(experiment, site))
            return true;
    return false;
}
