// What became of the program's objects before the fault, as a run with events shows it.
#include "triage/judge/inquiry.h"

#include "learn/experiment/results.h"
#include "prog/generate/lifetime.h"

// Whether the call put a negative number in an argument that is there for its status.
static bool wrote_error(const struct experiment *experiment, const struct stmt *call)
{
    FOR_SITES (site, experiment) {
        if (site->call != call->index || site->path.depth != 1 || !site_is_data(experiment, site) ||
            !site->type->target->is_signed || !site_is_named(site, MEANING_STATUS))
            continue;
        const struct shared_event *wrote =
            experiment_event(experiment, EVENT_WROTE, call, site->object);
        if (wrote && (int64_t)wire_extend(wrote->value, site->type->target->size * 8, true) < 0)
            return true;
    }
    return false;
}

// Whether a later call is given its result, or something that it was to make or set up.
static bool is_relied_on(struct experiment *experiment, const struct stmt *call)
{
    lifetime_until(&experiment->base, experiment->rules, call->index + 1);
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *object = experiment->base.stmts[i];
        bool is_product = object == call || (i < call->index && object->life.maker == call);
        for (uint32_t j = call->index + 1; is_product && j <= experiment->call->index; j++)
            if (stmt_takes(experiment->base.stmts[j], object))
                return true;
    }
    return rules_of(experiment->rules, call->function)->opens;
}

static bool is_release(const struct rules *rules, const struct function *function)
{
    return rules_of(rules, function)->kinds & RULE_BIT(RULE_RELEASE) ||
           (function->param_count <= 1 &&
            name_means(function->name, function->param_count ? MEANING_RELEASE : MEANING_SHUTDOWN));
}

// A maker that returns a code may store a half-made object though it fails.
static void doubt_code(struct inquiry *inquiry, const struct stmt *call)
{
    struct experiment *experiment = inquiry->experiment;
    const struct shared_event *result = results_event(experiment->run, call);
    if (!result || !type_is_integer(call->type) || result->value < 2 ||
        usage_has(&rules_of(experiment->rules, call->function)->result, RULE_SUCCESS))
        return;
    lifetime_until(&experiment->base, experiment->rules, call->index + 1);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct life *life = &stmt_object(call->operands[i])->life;
        if (life->maker == call && life->sort)
            inquiry_doubt(inquiry, "But %s returned %lld, which may mean that it failed.",
                          call->function->name, (long long)result->value);
    }
}

// A rule may have kept a call that has nothing to do with the fault.
static bool is_needed(struct inquiry *inquiry, const struct stmt *call)
{
    struct experiment *experiment = inquiry->experiment;
    experiment_begin(experiment);
    prog_remove(&experiment->trial, experiment->mirror[call->index]);
    bool is_needed = inquiry_try(inquiry) != EFFECT_SAME || is_relied_on(experiment, call);
    inquiry_observe(inquiry);
    return is_needed;
}

static bool ask_failure(struct inquiry *inquiry, const struct stmt *call)
{
    struct experiment *experiment = inquiry->experiment;
    if (!results_call_failed(experiment->rules, experiment->run, call) &&
        !wrote_error(experiment, call)) {
        doubt_code(inquiry, call);
        return false;
    }
    if (!is_needed(inquiry, call))
        return false;
    bool cleans_up = is_release(experiment->rules, experiment->call->function);
    if (is_relied_on(experiment, call) && !cleans_up)
        return inquiry_breach(inquiry, NULL, "The program carries on after %s has failed.",
                              call->function->name) &&
               inquiry_blame_call(inquiry, call->function);
    // An error often leaves an object fit for nothing but its release.
    if (!cleans_up || is_relied_on(experiment, call))
        inquiry_doubt(inquiry, "But the program carries on after %s has failed.",
                      call->function->name);
    return false;
}

// The next call that is given the object that `call` works on, or for none, the next of all.
static const struct stmt *next_user(const struct experiment *experiment, const struct stmt *call)
{
    for (uint32_t i = call->index + 1; i <= experiment->call->index; i++) {
        const struct stmt *later = experiment->base.stmts[i];
        if (later->kind == STMT_CALL &&
            (!call->operand_count || stmt_takes(later, stmt_object(call->operands[0]))))
            return later;
    }
    return NULL;
}

// No $release is learned for memory that the library maps itself, or for an object that was only
// seen empty. So a name may raise a doubt.
static void doubt_release(struct inquiry *inquiry, const struct stmt *call)
{
    const struct rules *rules = inquiry->experiment->rules;
    const struct stmt *next =
        is_release(rules, call->function) ? next_user(inquiry->experiment, call) : NULL;
    if (!next || name_means(next->function->name, MEANING_INITIALISER) ||
        (next->function != call->function && is_release(rules, next->function) &&
         !fault_kind_has(inquiry->experiment->fault.kind, FAULT_IS_OF_LIFETIME)))
        return;

    inquiry_doubt(inquiry, "But %s comes after %s, which may have ended what it works on.",
                  next->function->name, call->function->name);
}

static bool ask_argument(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    const struct shared_event *given =
        site->path.depth == 1 && site->source != NO_OBJECT && site->type->kind == TYPE_POINTER
            ? experiment_event(experiment, EVENT_ARGUMENT, experiment->base.stmts[site->call],
                               site->path.steps[0])
            : NULL;
    if (!given ||
        (given->origin != ORIGIN_NULL && (given->origin != ORIGIN_UNKNOWN || given->size)))
        return false;
    const struct stmt *source = experiment->base.stmts[site->source];
    inquiry_breach(inquiry, site, "The program passes on a call's result, which %s, as %s.",
                   given->value ? "points nowhere" : "is NULL", inquiry_name(inquiry, site));
    return source->kind != STMT_CALL || inquiry_blame_call(inquiry, source->function);
}

// A call may keep or free an object that it is given besides the one that it works on.
static bool is_handed_over(const struct experiment *experiment, const struct site *site)
{
    const struct function *function = experiment_function(experiment, site);
    uint32_t i = site->path.steps[0];
    // A reference of C++ is only lent.
    bool is_lent = function->code && i < function->param_count && function->params[i].nonnull;
    return site->path.depth == 1 && i > 0 && type_is_data_pointer(site->type) &&
           !site->type->const_target && !is_lent;
}

// Whether the object has another holder: it is the call's own first argument, it is lent by another
// object, or another call is handed it too.
static bool is_shared(struct experiment *experiment, const struct site *site)
{
    struct stmt *call = experiment->base.stmts[site->call];
    lifetime_until(&experiment->base, experiment->rules, site->call);
    const struct stmt *object = site_argument(experiment, site),
                      *first = stmt_object(call->operands[0]);
    if (!object->life.sort || experiment_rule(experiment, site, RULE_PART_OF))
        return false;
    if (object == first ||
        (object->life.parent && object->life.parent->life.sort == object->life.sort &&
         (object->life.parent != first || object->life.maker == object)))
        return true;
    FOR_SITES (other, experiment)
        if (other != site && other->path.depth == 1 && site_argument(experiment, other) == object &&
            other->call >= site->call &&
            object->life.maker != experiment->base.stmts[other->call] &&
            (is_handed_over(experiment, other) ||
             fault_kind_has(experiment->fault.kind, FAULT_IS_OF_LIFETIME)))
            return true;
    return false;
}

static bool ask_sharing(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    const struct stmt *source =
        site->source == NO_OBJECT ? NULL : experiment->base.stmts[site->source];
    if (is_handed_over(experiment, site) && site->is_handle && source &&
        source->function == experiment_function(experiment, site))
        inquiry_doubt(inquiry,
                      "But %s is given back its own result, which it may have taken out already.",
                      source->function->name);
    if (!is_handed_over(experiment, site) || !is_shared(experiment, site))
        return false;
    struct tally tally = {0};
    experiment->generator.no_reuse = true;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        experiment_begin(experiment);
        if (inquiry_replace(inquiry, site, attempt))
            tally_add(&tally, inquiry_try_refined(inquiry));
    }
    experiment->generator.no_reuse = false;
    return tally.works + tally.idles > tally.faults &&
           inquiry_breach(
               inquiry, site,
               "The object in %s has another holder, and one of its own cures the fault.",
               inquiry_name(inquiry, site));
}

bool history_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    inquiry_observe(inquiry);
    FOR_SITES (site, experiment)
        if (ask_argument(inquiry, site))
            return true;
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *call = experiment->base.stmts[i];
        if (call->kind != STMT_CALL)
            continue;
        if (ask_failure(inquiry, call))
            return true;
        doubt_release(inquiry, call);
    }
    FOR_SITES (site, experiment)
        if (ask_sharing(inquiry, site))
            return true;
    return false;
}
