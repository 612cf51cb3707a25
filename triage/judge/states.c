// When no value is to blame, the state of the objects is. A call that works on most of what the
// library makes should work on this too. One that works on few demands something of its caller:
// a variant of the type, or an earlier call.
#include "triage/judge/inquiry.h"

#include "api/names.h"
#include "base/hash.h"
#include "learn/vouch.h"
#include "prog/generate/lifetime.h"
#include "triage/judge/blame.h"

#include <string.h>

enum {
    LEAST_ALIKE = 3,
    SURVEYED = 48,        // Objects.
    MOST_CANDIDATES = 96, // For a missing call, on each object.
};

// Gives the site what the producer makes, and the trial's call of that.
static bool set_product(struct experiment *experiment, const struct site *site,
                        const struct producer *producer, bool tame)
{
    struct stmt *call = experiment->mirror[site->call];
    struct generator generator = experiment->generator;
    generator.at = call->index;
    generator.tame = tame;
    generator.no_reuse = true;
    if (!rules_of(experiment->rules, producer->function)->weight)
        return false;
    struct stmt *product = generate_product(&generator, producer);
    call->operands[site->path.steps[0]] = product;
    return type_accepts(site->type, product->type);
}

// The first object is new, and the others go with it. False if the call has none.
static bool replace_objects(struct inquiry *inquiry, uint32_t draw)
{
    struct experiment *experiment = inquiry->experiment;
    bool is_first = true, replaced = true;
    FOR_LAST_SITES (site, experiment) {
        const struct sort *sort = inquiry_sort(inquiry, site);
        if (!sort || site->kind == VALUE_ZERO)
            continue;
        experiment->generator.no_reuse = is_first;
        if (is_first && sort->producer_count && draw % 2) {
            uint32_t which = (uint64_t)draw * MAX_OF(sort->producer_count, SURVEYED) / SURVEYED;
            which = sort->producer_count > SURVEYED / 2 ? which : draw / 2;
            replaced &=
                set_product(experiment, site, &sort->producers[which % sort->producer_count],
                            draw < SURVEYED / 2);
        } else {
            replaced &= inquiry_replace(inquiry, site, (int)draw);
        }
        experiment->generator.no_reuse = false;
        is_first = false;
    }
    return replaced && !is_first;
}

// States are told apart by the calls that lead to them.
struct survey {
    struct tally tally;
    struct table seen;
};

static void survey_trial(struct inquiry *inquiry, struct survey *survey)
{
    const struct prog *trial = &inquiry->experiment->trial;
    enum effect effect = inquiry_try_refined(inquiry);
    uint64_t state = effect;
    for (uint32_t i = 0; i < trial->count; i++)
        if (trial->stmts[i]->kind == STMT_CALL)
            state = hash_number(trial->stmts[i]->function->hash, state);
    if (!table_get(&survey->seen, state))
        tally_add(&survey->tally, effect);
    table_put(&survey->seen, state, survey);
}

// A large number that a maker accepts may pack several choices, of which the last is in its low
// byte. Where no maker has been got to work, the program's own is the only way to other objects.
static void survey_settings(struct inquiry *inquiry, struct survey *survey)
{
    struct experiment *experiment = inquiry->experiment;
    FOR_SITES (site, experiment) {
        bool is_packed =
            site->call != experiment->call->index && site_is_number(site) && site->bits > ORDINARY;
        for (uint64_t low = 1; is_packed && low <= TRIES; low++) {
            experiment_begin(experiment);
            if (experiment_set_int(experiment, site, (site->bits & ~UINT64_C(0xff)) | low))
                tally_add(&survey->tally, inquiry_try_refined(inquiry));
        }
    }
}

struct tally states_survey(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    struct survey survey = {0};
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        if (!stmt_traits[experiment->base.stmts[i]->kind].has_effects)
            continue;
        experiment_begin(experiment);
        prog_remove(&experiment->trial, experiment->mirror[i]);
        survey_trial(inquiry, &survey);
    }
    survey_settings(inquiry, &survey);
    for (uint32_t draw = 0; draw < SURVEYED; draw++) {
        experiment_begin(experiment);
        if (replace_objects(inquiry, draw))
            survey_trial(inquiry, &survey);
    }
    table_free(&survey.seen);
    return survey.tally;
}

// The producer whose name has most in common with the user's, if that is more than its maker's or
// its sort's has, and few producers are so; else NULL.
static const struct producer *find_namesake(const struct sort *sort, const char *user,
                                            const char *maker)
{
    unsigned least = MAX_OF(name_overlap(user, maker), name_overlap(user, sort->name)),
             best = least;
    const struct producer *namesake = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < sort->producer_count; i++) {
        const struct function *other = sort->producers[i].function;
        unsigned overlap = strcmp(other->name, user) == 0 ? 0 : name_overlap(user, other->name);
        count += overlap > least;
        namesake = overlap > best ? &sort->producers[i] : namesake;
        best = MAX_OF(best, overlap);
    }
    return count * 2 <= sort->producer_count ? namesake : NULL;
}

static void redirect(struct stmt **reference, void *context)
{
    struct stmt *old = context;
    if (*reference == old)
        *reference = old->link;
}

// Whether the program works once the namesake makes the object, for this call and all after it.
static bool works_with(struct inquiry *inquiry, const struct site *site,
                       const struct producer *namesake)
{
    struct experiment *experiment = inquiry->experiment;
    struct tally tally = {0};
    for (int attempt = 0; attempt < TRIES; attempt++) {
        experiment_begin(experiment);
        struct stmt *call = experiment->mirror[site->call];
        struct stmt *old = call->operands[site->path.steps[0]];
        if (!set_product(experiment, site, namesake, attempt < 2))
            return false;
        old->link = call->operands[site->path.steps[0]];
        for (uint32_t i = call->index + 1; i < experiment->trial.count; i++)
            stmt_visit(experiment->trial.stmts[i], redirect, old);
        tally_add(&tally, inquiry_try_refined(inquiry));
    }
    return tally.works + tally.idles && !tally.faults;
}

bool states_ask_variant(struct inquiry *inquiry, bool in_last_call)
{
    struct experiment *experiment = inquiry->experiment;
    FOR_SITES (site, experiment) {
        const struct sort *sort = inquiry_sort(inquiry, site);
        if (!sort || site->source == NO_OBJECT ||
            (site->call == experiment->call->index) != in_last_call)
            continue;
        lifetime_until(&experiment->base, experiment->rules, site->call);
        const struct stmt *maker = experiment->base.stmts[site->source]->life.maker;
        const char *user = experiment_function(experiment, site)->name;
        const struct producer *namesake =
            maker ? find_namesake(sort, user, maker->function->name) : NULL;
        // A replacement also loses what earlier calls did to the object.
        bool is_untouched = true;
        for (uint32_t i = maker ? maker->index + 1 : site->call; i < site->call; i++)
            is_untouched &=
                !stmt_takes(experiment->base.stmts[i], experiment->base.stmts[site->source]);
        if (namesake && is_untouched && works_with(inquiry, site, namesake))
            return inquiry_oddity(inquiry, site,
                                  "%s works on what %s makes, and could refuse an object from %s.",
                                  user, namesake->function->name, maker->function->name);
    }
    return false;
}

// Whether one call of `other` on the site's object, just before the site's call, sets things right.
static bool is_missing(struct inquiry *inquiry, const struct site *site, const struct sort *sort,
                       const struct function *other)
{
    struct experiment *experiment = inquiry->experiment;
    for (int attempt = 0; attempt < 2; attempt++) {
        experiment_begin(experiment);
        struct stmt *call = experiment->mirror[site->call];
        struct generator generator = experiment->generator;
        generator.at = call->index;
        generator.tame = !attempt;
        generator.keeps_objects = true;
        if (generate_call_on(&generator, other, call->operands[site->path.steps[0]], sort) &&
            inquiry_try_refined(inquiry) == EFFECT_WORKS)
            return true;
    }
    return false;
}

struct cures states_find_cures(struct inquiry *inquiry, const struct site *site, bool only_openers)
{
    struct experiment *experiment = inquiry->experiment;
    const struct function *last = experiment->call->function;
    const struct sort *sort = inquiry_sort(inquiry, site);
    struct cures cures = {0};
    uint32_t count =
        sort && site->kind != VALUE_ZERO ? MIN_OF(sort->user_count, MOST_CANDIDATES) : 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct function *other = sort->users[(uint64_t)i * sort->user_count / count];
        const struct subject *subject = rules_of(experiment->rules, other);
        if (other == last || !subject->weight || subject->kinds & RULE_BIT(RULE_RELEASE) ||
            (only_openers && !subject->opens) || !is_missing(inquiry, site, sort, other))
            continue;
        if (!cures.best ||
            name_overlap(last->name, other->name) > name_overlap(last->name, cures.best->name))
            cures.best = other;
        cures.count++;
        cures.has_step |= name_means(other->name, MEANING_STEP);
        cures.has_bare |= other->param_count == 1;
    }
    return cures;
}

// A step that the caller owes is one call, or supplies something. If any of several will do, even
// one that is given nothing, then it is a step that each function takes for itself.
static bool is_librarys_step(const struct experiment *experiment, struct cures cures)
{
    return cures.count >= LEAST_ALIKE && cures.has_bare && !cures.has_step &&
           !fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE);
}

static void consult_on_order(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = 0; i <= experiment->call->index; i++)
        if (experiment->base.stmts[i]->kind == STMT_CALL)
            inquiry_consult(inquiry, experiment->base.stmts[i]->function, MANUAL_WHOLE_CALL,
                            SAYS_ORDER);
    inquiry_consult(inquiry, experiment->call->function, MANUAL_WHOLE_CALL, SAYS_DEMAND);
}

// A number that makes a difference may point into the state, as an index does.
static bool takes_telling_number(struct inquiry *inquiry)
{
    FOR_LAST_SITES (site, inquiry->experiment) {
        if (!site_is_number(site) || site->path.depth > 1 || choices_vouch(inquiry, site))
            continue;
        for (uint64_t step = 1; step < ORDINARY; step *= 16)
            if (inquiry_try_number(inquiry, site, site->bits + step) != EFFECT_SAME)
                return true;
        if (site->bits && inquiry_try_number(inquiry, site, 0) >= EFFECT_IDLE)
            return true;
    }
    return false;
}

// What must hold of any proof from the objects' state.
static void rest_on_state(struct inquiry *inquiry)
{
    consult_on_order(inquiry);
    inquiry->is_by_state = true;
    if (takes_telling_number(inquiry))
        inquiry_doubt(inquiry, "But a number that it is given may have to suit that state.");
}

// `is_always` if no state was seen in which the call works without it.
static bool ask_missing_call(struct inquiry *inquiry, bool is_always)
{
    struct experiment *experiment = inquiry->experiment;
    const struct function *last = experiment->call->function;
    if (fault_kind_has(experiment->fault.kind, FAULT_IS_OF_LIFETIME))
        return false;
    FOR_SITES (site, experiment) {
        struct cures cures = states_find_cures(inquiry, site, false);
        const struct function *missing = cures.best;
        if (!missing)
            continue;
        if (is_librarys_step(experiment, cures)) {
            rest_on_state(inquiry);
            return inquiry_prove(inquiry, NULL,
                                 "Each of %u other functions, such as %s, gets the object ready by "
                                 "itself, and %s works after it.",
                                 cures.count, missing->name, last->name);
        }
        inquiry_breach(inquiry, NULL,
                       "%s seldom works unless %s comes first, and that cures this "
                       "fault.",
                       last->name, missing->name);
        inquiry->grounds.blame = blame_omission(inquiry->arena, missing);
        struct lesson lesson = experiment_lesson(experiment, site, RULE_CONTEXT);
        lesson.rule.other = missing;
        if (is_always && site->call == experiment->call->index)
            teach(experiment->learner, &lesson, "without it, %s", experiment_symptom(experiment));
        return true;
    }
    return false;
}

// Whether recorded tests make each call after the one before it.
static bool is_order_vouched(const struct experiment *experiment)
{
    const struct function *before = NULL;
    bool is_vouched = false;
    for (uint32_t i = 0; i <= experiment->call->index; i++) {
        const struct function *function = experiment->base.stmts[i]->function;
        if (function && before &&
            !(is_vouched = vouch_for_order(experiment->learner, before, function)))
            return false;
        before = function ? function : before;
    }
    return is_vouched;
}

static bool prove(struct inquiry *inquiry, struct tally survey)
{
    rest_on_state(inquiry);
    return inquiry_prove(inquiry, NULL,
                         "The objects are the library's own, and the same call gets "
                         "through in %u of %u other states.",
                         survey.works + survey.idles, survey.works + survey.idles + survey.faults);
}

bool states_ask(struct inquiry *inquiry)
{
    // The tests may also make a call that this program lacks, and a NULL is what that would leave.
    if (inquiry->experiment->fault.kind != FAULT_NULL && is_order_vouched(inquiry->experiment)) {
        consult_on_order(inquiry);
        return inquiry_prove(inquiry, NULL,
                             "The objects are the library's own, and recorded tests make each of "
                             "these calls after the one before it.");
    }
    struct tally survey = states_survey(inquiry);
    unsigned clean = survey.works + survey.idles;
    bool is_rare = survey.works && clean >= 3 * survey.faults;
    if ((!is_rare && states_ask_variant(inquiry, true)) ||
        (survey.works <= survey.faults && ask_missing_call(inquiry, !survey.works)))
        return true;
    // A call need not succeed to show that it leaves no pointer dangling.
    bool is_of_lifetime = fault_kind_has(inquiry->experiment->fault.kind, FAULT_IS_OF_LIFETIME);
    if ((survey.works || (is_of_lifetime && survey.idles > TRIES / 2)) && tally_is_clean(survey))
        return prove(inquiry, survey);
    if (survey.works)
        return inquiry_oddity(inquiry, NULL,
                              "%s works on few of the library's objects, %u of %u, "
                              "and could refuse the others.",
                              inquiry->experiment->call->function->name, survey.works,
                              clean + survey.faults);
    return false;
}
