#include "learn/experiment/catalogue.h"

#include "api/lexicon.h"
#include "learn/experiment/results.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/rules/callback.h"
#include "prog/value.h"
#include "runner/fault.h"

enum {
    TRIES = 6,
    ROOMY_BYTES = 64 << 10,
};

// How well the program does under a rule: 0 if it still faults or never gets to its call, else one
// more than the most edges that the call covers.
static uint32_t merit_of(struct experiment *experiment, struct rule rule)
{
    struct rules *rules = experiment->rules;
    rule.source = SOURCE_FAULT;
    if (experiment_is_late(experiment) || rule_fit(&rule) || rules_overrule(rules, &rule))
        return 0;
    const struct rule *added = rules_add(rules, &rule);
    rules_index(rules);
    uint32_t merit = 0;
    unsigned faults = 0;
    unsigned cures = 0;
    experiment_begin(experiment);
    // A rule that the program keeps already explains nothing. Any other gets spare tries, as many a
    // trial stops at an assert before it says anything.
    for (int tries = refine_check(&experiment->trial, rules, NULL) ? 0 : 5 * TRIES;
         tries > 0 && faults + cures < TRIES && faults < 2 + cures; tries--) {
        experiment_begin(experiment);
        if (!experiment_refine(experiment) ||
            prog_target(&experiment->trial)->function != experiment->call->function)
            continue;
        experiment_run(experiment, 0);
        faults += experiment_faulted(experiment);
        cures += experiment_finished(experiment);
        if (experiment_finished(experiment))
            merit = MAX_OF(merit, experiment_edges(experiment) + 1);
    }
    rules_remove(rules, added);
    rules_index(rules);
    return cures > faults ? merit : 0;
}

struct contest {
    struct experiment *experiment;
    struct lesson best;
    uint32_t merit;
};

static void enter(struct contest *contest, const struct lesson *lesson)
{
    uint32_t merit = merit_of(contest->experiment, lesson->rule);
    if (merit > contest->merit) {
        contest->best = *lesson;
        contest->merit = merit;
    }
}

static bool teach_winner(struct contest *contest, const char *without)
{
    return contest->merit && teach(contest->experiment->learner, &contest->best, "%s, %s", without,
                                   experiment_symptom(contest->experiment));
}

// Whether the fault comes with any bytes at this site, and so is not the data's doing.
static bool faults_on_any_bytes(struct experiment *experiment, const struct site *site)
{
    struct gauge gauge = {.experiment = experiment, .array = site};
    gauge.filled = 256 / extent_unit(&gauge) + 1;
    // A buffer that is too short is no handle, though a large struct in its place would cure it.
    bool is_overrun = experiment->fault.kind == FAULT_OVERRUN;
    unsigned faults = 0;
    for (gauge.content = 0; gauge.content < CONTENT_OWN; gauge.content++) {
        extent_try(&gauge, (is_overrun ? ROOMY_BYTES : 512) / extent_unit(&gauge) + 1);
        faults += experiment_faulted(experiment) &&
                  !(is_overrun && experiment->run->fault.kind == FAULT_OVERRUN);
    }
    // Zeros may pass for null pointers, which are often checked for.
    return faults >= CONTENT_OWN - 1;
}

static void enter_casts(struct contest *contest, const struct site *site)
{
    struct experiment *experiment = contest->experiment;
    struct api *api = experiment->learner->api;
    struct lesson lesson = experiment_lesson(experiment, site, RULE_CAST);
    for (uint32_t i = 0, count = experiment->rules->type_count; i < count; i++) {
        const struct sort *sort = experiment->rules->sorts[i];
        // A struct without pointers is only bytes again.
        if (!sort || sort->type->is_system ||
            (sort->is_opaque ? !sort->producer_count : !type_holds_pointers(sort->type)))
            continue;
        lesson.rule.cast =
            type_is_record(sort->type) ? api_pointer_to(api, sort->type, false) : sort->type;
        enter(contest, &lesson);
    }
}

static void enter_producers(struct contest *contest, const struct site *site)
{
    struct experiment *experiment = contest->experiment;
    const struct api *api = experiment->learner->api;
    struct lesson lesson = experiment_lesson(experiment, site, RULE_RET_FROM);
    for (uint32_t i = 0; i < api->function_count && !contest->merit; i++) {
        const struct type *result = api->functions[i]->result;
        lesson.rule.other = api->functions[i];
        if (result->canon == site->type->canon && lesson.rule.other != lesson.rule.function &&
            (!result->const_target || site->type->const_target))
            enter(contest, &lesson);
    }
}

// What the library frees, it either releases there and then or has taken over.
static void teach_disposal(struct experiment *experiment, const struct site *site)
{
    struct lesson lesson = experiment_lesson(experiment, site, RULE_RELEASE);
    for (uint32_t i = 0; site->call != experiment->call->index && i < experiment->site_count; i++) {
        const struct site *keeper = &experiment->sites[i];
        if (keeper->call == site->call && keeper->is_handle && lesson.rule.kind == RULE_RELEASE) {
            lesson.rule.kind = RULE_TAKEN_BY;
            lesson_add_site(&lesson, OPERAND_VALUE, keeper);
        }
    }
    if (site->path.depth == 1)
        teach(experiment->learner, &lesson, "%s", experiment_symptom(experiment));
}

static bool find_source_of(struct experiment *experiment, const struct site *site)
{
    struct contest contest = {.experiment = experiment};
    bool is_freed = experiment->fault.kind == FAULT_BAD_FREE;
    if (is_freed && experiment->fault.object == site->object) {
        struct lesson lesson = experiment_lesson(experiment, site, RULE_MALLOC);
        enter(&contest, &lesson);
    }
    if (!contest.merit) {
        if (!site_is_data(experiment, site) ||
            (site->call != experiment->call->index && !is_freed) ||
            lengths_are_confirmed(experiment, site) ||
            experiment_rule(experiment, site, RULE_WIDE_STRING) ||
            !faults_on_any_bytes(experiment, site))
            return false;
        // Only if the fault goes with this pointer is it worth trying every type.
        experiment_begin(experiment);
        if (!experiment_set_null(experiment, site) ||
            (experiment_run(experiment, 0) && experiment_faulted_alike(experiment) &&
             experiment->fault.kind != FAULT_NULL))
            return false;
        bool is_read = experiment_touches_guard(experiment, site);
        if (site->type->target->kind == TYPE_VOID && is_read && !is_freed)
            enter_casts(&contest, site);
        // One that is not read from its start may have a header before it, as an allocator's has.
        if (site->call == experiment->call->index &&
            (is_freed || (is_read ? site->type->target->kind == TYPE_VOID
                                  : experiment->call->operand_count == 1)))
            enter_producers(&contest, site);
        // A type that does worse than NULL has only been turned down.
        struct lesson null = experiment_lesson(experiment, site, RULE_NULL);
        if (contest.merit && !is_freed && merit_of(experiment, null.rule) > 2 * contest.merit)
            contest.best = null;
    }
    if (contest.merit && contest.best.rule.kind != RULE_MALLOC) {
        teach_forget(experiment->learner, experiment_rule(experiment, site, RULE_CAST));
        teach_forget(experiment->learner, experiment_rule(experiment, site, RULE_ARRAY_LEN));
    }
    if (!teach_winner(&contest, "given bytes of the caller's"))
        return false;
    if (is_freed)
        teach_disposal(experiment, site);
    return true;
}

bool origins_find_source(struct experiment *experiment)
{
    FOR_SITES (site, experiment)
        if (site->kind == VALUE_ADDRESS && site->object != NO_OBJECT &&
            find_source_of(experiment, site))
            return true;
    return false;
}

// A struct that the library sets up may do as well zeroed, but its fields are not ours to invent.
static bool find_invented_state(struct experiment *experiment, const struct site *site)
{
    const struct sort *sort = rules_sort(experiment->rules, site->type);
    const struct stmt *object = site_loaded_object(experiment, site);
    lifetime_until(&experiment->base, experiment->rules, site->call);
    if (!sort || !sort->initialiser_count || object->life.maker || value_is_blank(&object->value) ||
        name_means(site->type->target->name, MEANING_SETTINGS) ||
        experiment_rule(experiment, site, RULE_INIT))
        return false;
    // The fields that the rules already speak of are the caller's, and may be what matters.
    const struct usage *fields = rules_of_record(experiment->rules, object->type)->usages;
    for (uint32_t i = 0; i < object->type->members->count; i++)
        if (fields[i].is_exact)
            return false;
    struct contest contest = {.experiment = experiment};
    struct lesson lesson = experiment_lesson(experiment, site, RULE_NEED_INIT);
    enter(&contest, &lesson);
    return teach_winner(&contest, "given one that the caller filled in");
}

bool origins_find_initialiser(struct experiment *experiment)
{
    FOR_LAST_SITES (site, experiment)
        if (initial_is_struct(experiment, site) &&
            (initial_find_need(experiment, site) || find_invented_state(experiment, site)))
            return true;
    return false;
}

// Whether the call that was to make an object failed: it says so, or it left the object as it was.
static bool has_failed(const struct experiment *experiment, const struct stmt *object,
                       int64_t result)
{
    const struct stmt *maker = object->life.maker;
    if (results_name_success(maker->type, result))
        return false;
    if (result < 0 || results_call_failed(experiment->rules, experiment->run, maker))
        return true;
    // With 0, a pointer that stays NULL may be an empty result, or one that a later call stores.
    if (result == 0 && object->type->kind == TYPE_POINTER)
        return false;
    return maker != object && !experiment_event(experiment, EVENT_WROTE, maker, object->index);
}

// The call that was to make or open an object, if it returned a status and failed.
static const struct stmt *find_failed(const struct experiment *experiment,
                                      const struct stmt *object)
{
    const struct stmt *maker = object->life.maker, *opener = object->life.opener;
    const struct shared_event *made =
        maker && type_is_integer(maker->type) ? results_event(experiment->run, maker) : NULL;
    if (made && has_failed(experiment, object, (int64_t)made->value))
        return maker;
    return opener && results_call_failed(experiment->rules, experiment->run, opener) ? opener
                                                                                     : NULL;
}

// Whether the function ever writes to an argument and gives 0. If not, its 1 may well be its
// success, whatever the library's other functions mean by that.
static bool works_with_zero(struct experiment *experiment, const struct function *maker)
{
    struct prog prog = {.api = experiment->learner->api};
    struct generator generator = {
        .prog = &prog, .rules = experiment->rules, .rng = &experiment->learner->rng};
    bool writes = false;
    for (int tries = 0; tries < 4 * TRIES && !writes && !experiment_is_late(experiment); tries++) {
        generate_program(&generator, maker);
        if (!refine(&generator))
            continue;
        const struct stmt *call = prog_target(&prog);
        const struct shared_run *run = experiment_run_other(experiment, &prog, RUN_OBSERVE);
        const struct shared_event *result = results_event(run, call);
        if (call->function != maker || !result || result->value)
            continue;
        for (uint32_t i = 0; i < run->event_count; i++)
            writes |= run->events[i].kind == EVENT_WROTE && run->events[i].call == call->index;
    }
    prog_free(&prog);
    return writes;
}

bool origins_find_failure(struct experiment *experiment)
{
    experiment_begin(experiment);
    experiment_run(experiment, RUN_OBSERVE);
    lifetime_until(&experiment->trial, experiment->rules, experiment->call->index);
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *call = find_failed(experiment, experiment->trial.stmts[i]);
        if (!call)
            continue;
        int64_t result = (int64_t)results_event(experiment->run, call)->value;
        bool has_written = experiment_event(experiment, EVENT_WROTE, call, i);
        struct lesson lesson = {
            {.kind = RULE_SUCCESS, .function = call->function, .path = rule_path_of(STEP_RESULT)},
            &experiment->base,
            true};
        // Where one code above 1 is an error, there are others.
        bool is_zero_good = results_name_success(call->type, 0) || result > 1;
        lesson.rule.variant = result < 0 ? TEST_GE : is_zero_good ? TEST_EQ : TEST_NE;
        lesson_add_number(&lesson, is_zero_good ? 0 : MAX_OF(result, 0));
        if (!teach_find(experiment->learner, &lesson.rule, RULE_SUCCESS))
            return (result != 1 || !has_written || works_with_zero(experiment, call->function)) &&
                   teach(experiment->learner, &lesson, "after it failed with %lld, %s",
                         (long long)result, experiment_symptom(experiment));
    }
    return false;
}

bool origins_find_loan(struct experiment *experiment)
{
    struct contest contest = {.experiment = experiment};
    FOR_SITES (site, experiment) {
        const struct stmt *source =
            site->source != NO_OBJECT ? experiment->base.stmts[site->source] : NULL;
        if (!source || source->kind != STMT_CALL ||
            !(experiment_rule(experiment, site, RULE_RELEASE) ||
              experiment_rule(experiment, site, RULE_TAKEN_BY)))
            continue;
        struct lesson lesson = {{.kind = RULE_BORROWED,
                                 .function = source->function,
                                 .path = rule_path_of(STEP_RESULT)},
                                &experiment->base,
                                true};
        lifetime_until(&experiment->base, experiment->rules, source->index + 1);
        // Only an argument of the call can be the lender.
        if (source->life.parent && fault_kind_has(experiment->fault.kind, FAULT_IS_OF_LIFETIME))
            enter(&contest, &lesson);
    }
    if (contest.merit)
        teach_forget(experiment->learner,
                     teach_find(experiment->learner, &contest.best.rule, RULE_OWNED));
    return teach_winner(&contest, "after the caller disposed of it");
}

// Whether the call faults on unrelated handles as a rule, and not just on these two.
static bool faults_on_strangers(struct experiment *experiment, const struct site *site)
{
    unsigned faults = 0;
    experiment->generator.no_reuse = true;
    for (int tries = 0; tries < TRIES; tries++) {
        experiment_begin(experiment);
        if (experiment_set_new(experiment, site) && experiment_refine(experiment))
            faults += experiment_run(experiment, 0)->outcome == OUTCOME_FAULT;
    }
    experiment->generator.no_reuse = false;
    return faults >= 2;
}

// Whether the call is given a handle that it may write to, and leaves a pointer to it behind.
static bool is_stored(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    experiment_run(experiment, RUN_OBSERVE | RUN_HOLDERS);
    return !site->type->const_target &&
           experiment_event(experiment, EVENT_KEPT, experiment->mirror[site->call],
                            site->path.steps[0]);
}

static bool find_kinship_of(struct experiment *experiment, const struct site *first,
                            const struct site *second)
{
    struct stmt *call = experiment->base.stmts[first->call];
    lifetime_until(&experiment->base, experiment->rules, call->index);
    bool related = lifetime_family(call->operands[first->path.steps[0]]) ==
                   lifetime_family(call->operands[second->path.steps[0]]);
    struct contest contest = {.experiment = experiment};
    struct lesson lesson = experiment_lesson(experiment, second, RULE_APART);
    lesson_add_site(&lesson, OPERAND_VALUE, first);
    // Where one is made from the other, of another type, they are meant to go together.
    if (related && first->type->canon == second->type->canon &&
        !experiment_rule(experiment, second, RULE_PART_OF))
        enter(&contest, &lesson);
    lesson.rule.kind = RULE_TAKEN_BY;
    if (!contest.merit && first->type->canon != second->type->canon &&
        is_stored(experiment, second))
        enter(&contest, &lesson);
    if (teach_winner(&contest, "given one that the library held already"))
        return true;
    lesson.rule.kind = RULE_PART_OF;
    if (!experiment_rule(experiment, second, RULE_APART) &&
        !experiment_rule(experiment, second, RULE_TAKEN_BY))
        enter(&contest, &lesson);
    return contest.merit &&
           (call == experiment->call ? faults_on_strangers(experiment, second)
                                     : experiment->fault.kind != FAULT_USE_AFTER_FREE) &&
           teach_winner(&contest, "given one that is not");
}

bool origins_find_kinship(struct experiment *experiment)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *first = &experiment->sites[i];
        for (uint32_t j = i + 1;
             j < experiment->site_count && experiment->sites[j].call == first->call; j++) {
            const struct site *second = &experiment->sites[j];
            if (first->is_handle && second->is_handle && first->path.depth == 1 &&
                second->path.depth == 1 && first->source != NO_OBJECT &&
                second->source != NO_OBJECT && find_kinship_of(experiment, first, second))
                return true;
        }
    }
    return false;
}

bool origins_never_works(struct experiment *experiment)
{
    struct generator generator = experiment->generator;
    generator.pool = NULL;
    unsigned faults = 0;
    for (int tries = 0; tries < 3 * TRIES; tries++) {
        generator.tame = tries < TRIES;
        generate_program(&generator, experiment->call->function);
        if (!refine(&generator))
            continue;
        const struct stmt *call = prog_target(&experiment->trial);
        bool passes_null = false;
        for (uint32_t i = 0; i < call->operand_count; i++)
            passes_null |=
                call->operands[i]->kind == STMT_LOAD && call->operands[i]->value.kind == VALUE_ZERO;
        faults += experiment_run(experiment, 0)->outcome == OUTCOME_FAULT;
        if (experiment_finished(experiment) && generator.tame && !passes_null)
            return false;
    }
    return faults >= TRIES;
}

// Whether a function is there to hand an object something of the caller's: a stream or a callback.
static bool supplies(const struct function *function)
{
    for (uint32_t i = 1; i < function->param_count; i++)
        if (type_is_stream(function->params[i].type) || type_is_callback(function->params[i].type))
            return true;
    return false;
}

// Whether it hands over a callback that reads or writes, as the victim by its name does.
static bool supplies_data(const struct rules *rules, const struct function *function,
                          const struct function *victim)
{
    for (uint32_t i = 1; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        enum callback_behaviour asked =
            type_is_callback(type) ? callback_asked(type, &rules_of(rules, function)->usages[i])
                                   : CALLBACK_ZERO;
        if ((wire_callback_reads(asked) && name_means(victim->name, MEANING_INPUT_USER)) ||
            (asked == CALLBACK_WRITE && name_means(victim->name, MEANING_OUTPUT_USER)))
            return true;
    }
    return false;
}

static bool is_named_for_setup(const struct function *function)
{
    return name_means(function->name, MEANING_PREPARATION);
}

static bool may_set_up(const struct api *api, uint32_t index)
{
    return is_named_for_setup(api->functions[index]) || supplies(api->functions[index]);
}

// Almost any fault can be cured by some earlier call. So either that call supplies what was found
// to be NULL, or its name says that it sets things up, and the function never works without it.
static bool find_setup(struct experiment *experiment, bool never_works, bool only_data)
{
    struct api *api = experiment->learner->api;
    struct contest contest = {.experiment = experiment};
    const struct selection *candidates = api_select(api, api->function_count, may_set_up);
    for (uint32_t i = 0; i < candidates->count; i++) {
        const struct function *other = api->functions[candidates->items[i]];
        struct lesson lesson = {
            {.kind = RULE_CONTEXT, .function = experiment->call->function, .other = other},
            &experiment->base,
            true};
        const struct usage *ours = rules_of(experiment->rules, lesson.rule.function)->usages;
        const struct sort *theirs =
            other->param_count ? rules_of(experiment->rules, other)->usages[0].sort : NULL;
        for (uint32_t j = experiment->call->operand_count; theirs && j-- > 0;)
            if (ours[j].sort == theirs)
                lesson.rule.path = rule_path_of(j);
        if (other == experiment->call->function || (theirs && !lesson.rule.path.depth) ||
            (only_data && !supplies_data(experiment->rules, other, experiment->call->function)))
            continue;
        if (only_data && theirs)
            readers_try_setter(experiment, other, lesson.rule.path.steps[0]);
        // A library that is not set up may yet get through the calls that do little.
        bool is_null = experiment->fault.kind == FAULT_NULL;
        if ((theirs && is_null && supplies(other)) ||
            ((never_works || (is_null && !other->param_count)) && is_named_for_setup(other)))
            enter(&contest, &lesson);
    }
    return teach_winner(&contest, "without it");
}

bool origins_find_opening(struct experiment *experiment)
{
    struct contest contest = {.experiment = experiment};
    const struct function *victim = experiment->call->function;
    FOR_LAST_SITES (site, experiment) {
        lifetime_until(&experiment->base, experiment->rules, site->call);
        const struct life *life = &site_argument(experiment, site)->life;
        if (!site->is_handle || site->path.depth != 1 || !life->maker || !life->sort ||
            life->opener)
            continue;
        // Trying a rule makes the index anew.
        uint32_t count = life->sort->user_count;
        const struct function **users = arena_copy(&experiment->base.arena, life->sort->users,
                                                   count * sizeof(struct function *));
        struct lesson lesson = experiment_lesson(experiment, site, RULE_CONTEXT);
        for (uint32_t i = 0; i < count; i++) {
            lesson.rule.other = users[i];
            if (users[i] != victim && rules_of(experiment->rules, users[i])->opens)
                enter(&contest, &lesson);
        }
    }
    return contest.merit && origins_never_works(experiment) && teach_winner(&contest, "without it");
}

// Random data gets no further than none, so coverage cannot tell a real source from an idle one.
bool origins_find_setup(struct experiment *experiment)
{
    // A call that undoes the harm of a guess is not one that every program needs.
    if (fault_find_guesser(&experiment->base, experiment->rules))
        return false;
    bool never_works = origins_never_works(experiment);
    return find_setup(experiment, never_works, true) || find_setup(experiment, never_works, false);
}
