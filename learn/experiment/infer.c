#include "learn/experiment/infer.h"

#include "api/lexicon.h"
#include "learn/experiment/catalogue.h"
#include "learn/experiment/firing.h"
#include "prog/body.h"
#include "prog/refine/shrink.h"
#include "runner/fault.h"

#include <string.h>

enum {
    // Only integers from here up are suspected of costing time or memory.
    DEAR = 64,
    PAGE = 4096,
};

void infer_isolate(struct experiment *experiment)
{
    struct shrinker shrinker = {0};
    uint64_t signature = fault_signature(&experiment->fault, &experiment->base);
    struct shared_fault fault = experiment->fault;
    // Half the time is kept for the experiments proper.
    double deadline = (experiment_now(experiment) + experiment->deadline) / 2;
    shrink_start(&shrinker, &experiment->base, experiment->rules, false);
    while (experiment_now(experiment) < deadline && shrink_next(&shrinker) && shrinker.phase == 0)
        experiment_judge_shrunk(experiment, &shrinker, signature, &fault);
    experiment_adopt(experiment, &shrinker.best, fault_call(&fault, &shrinker.best)->index, &fault);
    shrink_free(&shrinker);
}

// The paper's experiment: with a guard page in place of NULL, the same instruction faults there.
static bool is_dereferenced(struct experiment *experiment, const struct site *site)
{
    if (experiment->fault.kind == FAULT_NULL && !type_is_callback(site->type)) {
        bool is_touched = experiment_touches_guard(experiment, site);
        const struct shared_run *run = experiment->run;
        // In an earlier call, that instruction would fault on any pointer that it follows.
        if (!is_touched ||
            run->fault.statement != experiment->mirror[experiment->fault.statement]->index)
            return false;
        // Some functions of libc take another route for a pointer at the end of a page.
        struct shared_fault moved = run->fault;
        moved.kind = FAULT_NULL;
        return run->fault.pc == experiment->fault.pc ||
               fault_signature(&moved, &experiment->trial) ==
                   fault_signature(&experiment->fault, &experiment->base);
    }
    // For a call through NULL, or an assertion, any real value must cure it.
    if (experiment->fault.kind == FAULT_NULL && experiment->fault.pc >= PAGE)
        return false;
    unsigned cures = 0;
    for (int tries = 0; tries < 4; tries++) {
        experiment_begin(experiment);
        experiment->generator.tame = tries % 2;
        bool is_set = experiment_set_new(experiment, site);
        experiment->generator.tame = false;
        if (!is_set)
            return false;
        experiment_run(experiment, 0);
        if (experiment_faulted_alike(experiment))
            return false;
        // A new fault counts only if the call got further, as when its next argument is wrong too.
        cures += experiment_finished(experiment) ||
                 ((site->call == experiment->call->index || type_is_callback(site->type)) &&
                  experiment_faulted(experiment) &&
                  experiment->run->fault.statement == experiment->trial_call->index);
    }
    return cures > 1;
}

static bool can_be_made(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    return experiment_set_new(experiment, site);
}

// A field that no program can fill must not be demanded, as that would bar the whole call. It may
// be a list, which is left alone if its count is 0.
static bool find_count_of(struct experiment *experiment, const struct site *field)
{
    FOR_SITES (site, experiment) {
        if (site->call != field->call || site->path.depth != field->path.depth ||
            site->path.steps[0] != field->path.steps[0] || !site_is_number(site) || !site->bits)
            continue;
        experiment_begin(experiment);
        if (!experiment_set_int(experiment, site, 0))
            continue;
        experiment_run(experiment, 0);
        struct lesson lesson = experiment_lesson(experiment, site, RULE_CONSTANT);
        lesson_add_number(&lesson, 0);
        if (experiment_finished(experiment) &&
            teach(experiment->learner, &lesson, "otherwise it needs %s, which nothing makes",
                  field->name))
            return true;
    }
    return false;
}

static bool find_null(struct experiment *experiment)
{
    FOR_SITES (site, experiment) {
        if (site->type->kind != TYPE_POINTER || site->kind != VALUE_ZERO ||
            !is_dereferenced(experiment, site))
            continue;
        if (site->path.depth > 2 && site->is_handle && !can_be_made(experiment, site))
            return find_count_of(experiment, site);
        // The null that ends an array was reached because something else is wrong.
        bool is_terminator = site->place.steps[site->place.depth - 1] == STEP_EACH &&
                             site->path.steps[site->path.depth - 1] > 0;
        // Nor is an initialiser to blame for the fields that it was to fill in.
        bool is_unset = site->place.depth > 1 && site->is_initialised;
        struct lesson lesson = experiment_lesson(experiment, site, RULE_NON_NULL);
        if (!((is_terminator || is_unset) && site->call != experiment->call->index) &&
            teach(experiment->learner, &lesson, "with NULL, %s", experiment_symptom(experiment)))
            return true;
    }
    return false;
}

// The ban on that NULL has been loosened. Any other rule that cured the fault would be a false one.
static bool has_tolerated_null(struct experiment *experiment)
{
    FOR_SITES (site, experiment)
        if (site->type->kind == TYPE_POINTER && site->kind == VALUE_ZERO &&
            experiment_rule(experiment, site, RULE_LOOSE) && is_dereferenced(experiment, site))
            return true;
    return false;
}

// Where nothing says that a string is a format, its being used as one is the library's bug.
static bool find_format(struct experiment *experiment)
{
    FOR_SITES (site, experiment) {
        const struct value *text =
            site_is_data(experiment, site) ? &experiment->base.stmts[site->object]->value : NULL;
        if (!text || text->kind != VALUE_STRING || !memchr(text->bytes, '%', text->count) ||
            !(function_takes_more(experiment_function(experiment, site)) ||
              name_means(site->name, MEANING_FORMAT) ||
              name_means(experiment_function(experiment, site)->name, MEANING_FORMAT_USER)))
            continue;
        char *plain = arena_format(&experiment->base.arena, "%.*s", (int)text->count,
                                   (const char *)text->bytes);
        for (char *mark = plain; (mark = strchr(mark, '%'));)
            *mark = '_';
        experiment_begin(experiment);
        if (!experiment_set_text(experiment, site, plain))
            continue;
        experiment_run(experiment, 0);
        struct lesson lesson = experiment_lesson(experiment, site, RULE_FORMAT);
        if (experiment_finished(experiment) &&
            teach(experiment->learner, &lesson, "with a conversion in it, %s",
                  experiment_symptom(experiment)))
            return true;
    }
    return false;
}

static bool for_overrun_sites(struct experiment *experiment,
                              bool (*explain)(struct experiment *, const struct site *))
{
    FOR_SITES (site, experiment)
        if (site->kind == VALUE_ADDRESS && site->object == experiment->fault.object &&
            explain(experiment, site))
            return true;
    return false;
}

// A large index leaps over its array's guard page, and lands anywhere.
static bool find_far_index(struct experiment *experiment)
{
    bool has_large = false;
    FOR_SITES (site, experiment)
        has_large |=
            site->type->kind == TYPE_INT && (site->bits >= DEAR || site->kind == VALUE_READ);
    for (uint32_t i = 0; has_large && i < experiment->site_count; i++)
        if (lengths_relate(experiment, &experiment->sites[i]))
            return true;
    return false;
}

static bool infer_overrun(struct experiment *experiment)
{
    if (for_overrun_sites(experiment, terminators_find_in_field))
        return true;
    if (sizers_are_trusted(experiment) || for_overrun_sites(experiment, honesty_is_off_by_one))
        return false;
    if (sizers_refute(experiment) || for_overrun_sites(experiment, lengths_relate))
        return true;
    if (for_overrun_sites(experiment, honesty_is_by_option))
        return false;
    return find_format(experiment) ||
           (experiment->fault.object_offset >= PAGE / 2 &&
            (find_far_index(experiment) || bounds_find_range(experiment, DEAR))) ||
           for_overrun_sites(experiment, lengths_require) || origins_find_source(experiment) ||
           find_far_index(experiment) || bounds_find_range(experiment, DEAR);
}

static bool infer_order(struct experiment *experiment)
{
    return origins_find_failure(experiment) || origins_find_loan(experiment) ||
           origins_find_kinship(experiment) || origins_find_setup(experiment);
}

// A program that only just misses its limit, as any may on a busy machine, seems cured by whatever
// is tried next.
static bool is_clearly_slow(struct experiment *experiment)
{
    return !experiment_is_late(experiment) &&
           learner_run(experiment->learner, &experiment->base, 0, LEARNER_TIMEOUT_MS)->outcome ==
               OUTCOME_FAULT;
}

bool infer(struct experiment *experiment)
{
    firing_shed_body(experiment);
    uint32_t kind = experiment->fault.kind;
    // What a function does to an object that is calling back says nothing of its other calls.
    if (fault_kind_has(kind, FAULT_TEACHES_NOTHING) || experiment->fault.failure ||
        body_find_reentry(&experiment->base, experiment->rules) ||
        (kind == FAULT_TIMEOUT && !is_clearly_slow(experiment)))
        return false;
    if (fault_kind_has(kind, FAULT_IS_COST))
        return (kind == FAULT_TIMEOUT && readers_find_end(experiment)) ||
               origins_find_kinship(experiment) || bounds_find_range(experiment, DEAR) ||
               origins_find_initialiser(experiment) ||
               (kind == FAULT_TIMEOUT && bounds_find_divisor(experiment));
    bounds_loosen(experiment);
    if (has_tolerated_null(experiment))
        return false;
    if (kind == FAULT_OVERRUN && !experiment->fault.is_write &&
        for_overrun_sites(experiment, sentinels_find))
        return true;
    if (watch_base(experiment) || origins_find_initialiser(experiment) ||
        handles_find_head(experiment) || origins_find_opening(experiment) ||
        variants_find(experiment))
        return true;
    switch (kind) {
    case FAULT_NULL:
        return origins_find_failure(experiment) || find_null(experiment) ||
               find_format(experiment) || origins_find_source(experiment) ||
               bounds_find_range(experiment, 2) || infer_order(experiment);
    case FAULT_OVERRUN:
        return infer_overrun(experiment);
    case FAULT_DIVIDE:
        return bounds_find_divisor(experiment);
    case FAULT_BAD_FREE:
        return origins_find_source(experiment) || infer_order(experiment);
    case FAULT_DOUBLE_FREE:
    case FAULT_USE_AFTER_FREE:
        return infer_order(experiment);
    case FAULT_ABORT:
    case FAULT_TRAP:
        return rows_find_refused(experiment) || origins_find_failure(experiment) ||
               find_null(experiment) || find_format(experiment) || constants_find(experiment) ||
               bounds_find_divisor(experiment) || bounds_find_range(experiment, 2) ||
               origins_find_source(experiment) || infer_order(experiment);
    default:
        // A field far into a large struct is far from address 0 too.
        return (kind == FAULT_SEGV && experiment->fault.address < LIMIT_OBJECT_SIZE &&
                find_null(experiment)) ||
               find_format(experiment) || find_far_index(experiment) ||
               bounds_find_range(experiment, 2) || origins_find_source(experiment) ||
               infer_order(experiment);
    }
}

static bool drop_room(struct experiment *experiment, const struct site *array)
{
    const struct rule *room = experiment_rule(experiment, array, RULE_ARRAY_LEN);
    if (room && room->source == SOURCE_FAULT && honesty_is_off_by_one(experiment, array))
        teach_forget(experiment->learner, room);
    return false;
}

void infer_review(struct experiment *experiment)
{
    bounds_loosen(experiment);
    if (experiment->fault.kind == FAULT_OVERRUN)
        for_overrun_sites(experiment, drop_room);
}

bool infer_from_trial(const struct experiment *experiment)
{
    return experiment_follow_fault(experiment, infer);
}
