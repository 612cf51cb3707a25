// A working neighbour shows what the fault needs, and not that the caller may do it. These are the
// signs that it may not, which leave a fault unconfirmed.
#include "triage/judge/inquiry.h"

#include "learn/experiment/catalogue.h"
#include "prog/generate/lifetime.h"

#include <string.h>

enum {
    MOST_WITNESSES = 64, // Other functions that are tried on an object.
    LEAST_VICTIMS = 2,
    SOME = 32,
};

static void check_objects(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    FOR_SITES (site, experiment) {
        if (!inquiry_sort(inquiry, site) || site->kind == VALUE_ZERO)
            continue;
        inquiry_consult(inquiry, experiment_function(experiment, site), (int)site->path.steps[0],
                        SAYS_DEMAND);
        for (const struct site *other = experiment->sites; other < site; other++)
            if (other->call == site->call && other->path.depth == 1 &&
                stmt_whole(site_argument(experiment, other)) ==
                    stmt_whole(site_argument(experiment, site)) &&
                !(site->type->const_target && other->type->const_target))
                inquiry_doubt(inquiry, "But %s is given one object twice.",
                              experiment_function(experiment, site)->name);
    }
}

// Each copy of a struct holds the same pointers, and no rule says whether a call takes those over.
static void check_copies(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct prog *base = &experiment->base;
    for (uint32_t i = 0; i < base->count; i++) {
        const struct stmt *object = base->stmts[i], *first = NULL;
        bool is_value = object->kind == STMT_CALL && type_is_record(object->type) &&
                        type_holds_pointers(object->type);
        for (uint32_t j = i + 1; is_value && j < base->count; j++) {
            const struct stmt *call = base->stmts[j];
            for (uint32_t k = 0; call->kind == STMT_CALL && k < call->operand_count; k++) {
                if (call->operands[k] == object && first)
                    inquiry_doubt(inquiry,
                                  "But %s is given a %s by value, which the program then uses "
                                  "again, and may have taken it over.",
                                  first->function->name, object->type->name);
                first = call->operands[k] == object ? call : first;
            }
        }
    }
}

// Text, samples or bytes, with their end: what the library must take as it comes.
static bool is_plain_input(const struct experiment *experiment, const struct stmt *array)
{
    const struct type *unit = array->type->target;
    return array->value.kind == VALUE_STRING || (origins_is_measured(experiment, array->index) &&
                                                 (unit->size == 1 || unit->kind != TYPE_INT));
}

// In a struct that the caller builds, one array may index another, or have to be as long.
static void check_assembly(struct inquiry *inquiry, const struct site *site)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct stmt *whole = site_argument(experiment, site);
    if (site->path.depth != 1 || whole->kind != STMT_LOAD || !type_is_record(whole->type))
        return;
    for (uint32_t i = 0; site->is_initialised && i < site->call; i++)
        if (stmt_takes(experiment->base.stmts[i], whole))
            return;
    unsigned arrays = 0, plain = 0;
    FOR_LAST_SITES (part, experiment) {
        const struct stmt *array = site_loaded_object(experiment, part);
        if (part->path.steps[0] == site->path.steps[0] && array && stmt_is_array(array)) {
            arrays++;
            plain += is_plain_input(experiment, array);
        }
    }
    if (arrays > 1 && plain < arrays)
        inquiry_doubt(inquiry,
                      "But the program builds %s by hand, and its arrays may have to agree.",
                      inquiry_name(inquiry, site));
}

// The program's allocations with each plain 0 of the call at `number`; 0 if it faults.
static uint64_t allocated_with(struct experiment *experiment, uint32_t call, uint64_t number)
{
    experiment_begin(experiment);
    bool has_zero = false;
    FOR_SITES (site, experiment)
        if (site->call == call && site->path.depth == 1 && site_is_number(site) && !site->bits)
            has_zero |= experiment_set_int(experiment, site, number);
    return has_zero && experiment_run(experiment, 0) && experiment_finished(experiment)
               ? experiment->run->allocated
               : 0;
}

// Shrinking leaves an object as small as it can be made, which may be too small to be legal.
static void check_dimensions(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct function *function = experiment->base.stmts[i]->function;
        uint64_t small = function ? allocated_with(experiment, i, SOME) : 0;
        if (small && allocated_with(experiment, i, UINT64_C(2) * SOME) >= small + SOME)
            inquiry_doubt(inquiry,
                          "But it needs %s to be given a size of 0, which may not be allowed.",
                          function->name);
    }
}

static void check_readiness(struct inquiry *inquiry, bool only_openers)
{
    FOR_LAST_SITES (site, inquiry->experiment) {
        const struct function *missing =
            inquiry->grounds.doubt ? NULL : states_find_cures(inquiry, site, only_openers).best;
        if (missing)
            inquiry_doubt(inquiry, "But it works once %s has come first.", missing->name);
    }
}

// Makes a trial with a call of `other` on the site's object in place of the last, and gives that
// call if it faults.
static struct stmt *faults_instead(struct inquiry *inquiry, const struct site *site,
                                   const struct function *other)
{
    struct experiment *experiment = inquiry->experiment;
    experiment_begin(experiment);
    struct stmt *object = experiment->trial_call->operands[site->path.steps[0]];
    struct generator generator = experiment->generator;
    generator.at = experiment->trial.count = experiment->call->index;
    generator.tame = generator.keeps_objects = true;
    struct stmt *call = generate_call_on(&generator, other, object, inquiry_sort(inquiry, site));
    if (!call)
        return NULL;
    call->flags = STMT_TRACKED;
    bool faults = experiment_refine(experiment) &&
                  experiment_run(experiment, 0)->outcome == OUTCOME_FAULT &&
                  experiment->run->fault.statement == call->index;
    return faults ? call : NULL;
}

// Whether the trial's call gets through once the object has not been through `spoiler`, or if that
// made it, with another object.
static bool works_unspoilt(struct inquiry *inquiry, const struct site *site, struct stmt *call,
                           const struct stmt *spoiler)
{
    struct experiment *experiment = inquiry->experiment;
    struct stmt *object = experiment->mirror[site_argument(experiment, site)->index];
    if (object != experiment->mirror[spoiler->index]) {
        prog_remove(&experiment->trial, experiment->mirror[spoiler->index]);
        return prog_target(&experiment->trial) == call &&
               experiment_run(experiment, 0)->outcome == OUTCOME_DONE;
    }
    uint32_t argument = 0;
    while (argument < call->operand_count && stmt_object(call->operands[argument]) != object)
        argument++;
    struct generator generator = experiment->generator;
    generator.no_reuse = true;
    for (int attempt = 0; argument < call->operand_count && attempt < TRIES / 2; attempt++) {
        struct slot slot = slot_of_argument(experiment->rules, call, argument);
        if (generate_slot(&generator, &slot, RULE_NON_NULL) && experiment_refine(experiment) &&
            experiment_run(experiment, 0)->outcome == OUTCOME_DONE)
            return true;
        if (prog_target(&experiment->trial) != call)
            break;
    }
    return false;
}

// The last call that made or was given the object. If several functions fault after it, then more
// likely it was misused, or makes another kind of object, than that they all are broken.
static void check_spoiler(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    const struct sort *sort = site->kind == VALUE_ZERO ? NULL : inquiry_sort(inquiry, site);
    const struct stmt *spoiler = NULL, *object = site_argument(experiment, site);
    for (uint32_t i = 0; sort && i < experiment->call->index; i++) {
        const struct stmt *stmt = experiment->base.stmts[i];
        if (stmt->kind == STMT_CALL && (stmt == object || stmt_takes(stmt, object)))
            spoiler = stmt;
    }
    uint32_t count = spoiler ? MIN_OF(sort->user_count, MOST_WITNESSES) : 0, victims = 0;
    for (uint32_t i = 0; i < count && victims < LEAST_VICTIMS; i++) {
        const struct function *other = sort->users[(uint64_t)i * sort->user_count / count];
        struct stmt *call =
            other == experiment->call->function ? NULL : faults_instead(inquiry, site, other);
        victims += call && works_unspoilt(inquiry, site, call, spoiler);
    }
    if (victims < LEAST_VICTIMS)
        return;
    inquiry_doubt(inquiry,
                  "But other functions fault after that call of %s too, so its object may not be "
                  "meant for them.",
                  spoiler->function->name);
    inquiry_blame_call(inquiry, spoiler->function);
}

// Whether the call works without one of the earlier ones, and so had all that it needs.
static bool was_ready(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct function *function = experiment->base.stmts[i]->function;
        if (!function || rules_of(experiment->rules, function)->kinds & RULE_BIT(RULE_INIT))
            continue;
        experiment_begin(experiment);
        prog_remove(&experiment->trial, experiment->mirror[i]);
        if (inquiry_try(inquiry) == EFFECT_WORKS &&
            experiment->trial.count + 1 == experiment->base.count)
            return true;
    }
    return false;
}

// A call may free what an object holds before it looks at what is to replace that.
static void check_parts(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    lifetime_until(&experiment->base, experiment->rules, experiment->call->index);
    FOR_LAST_SITES (site, experiment) {
        const struct life *life = &site_argument(experiment, site)->life;
        if (life->borrowed && life->parent && stmt_takes(experiment->call, life->parent) &&
            experiment->fault.freer == experiment->call->function->id + 1)
            inquiry_doubt(
                inquiry,
                "But %s is a part of another argument, which the call may be meant to replace.",
                inquiry_name(inquiry, site));
    }
}

// That a call works on other objects is the weakest of proofs.
static void check_state(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct shared_fault *fault = &experiment->fault;
    FOR_LAST_SITES (site, experiment) {
        check_spoiler(inquiry, site);
        if (fault->kind == FAULT_NULL && initial_is_struct(experiment, site))
            inquiry_doubt(inquiry, "But %s is the caller's struct, and may lack a field.",
                          inquiry_name(inquiry, site));
    }
    // With no assertion's text, it is how the library answers a wrong call.
    if (fault->kind == FAULT_ABORT && !*fault->message)
        inquiry_doubt(inquiry, "But the library aborts on purpose.");
    // Its classes have states that only the documentation names, such as "empty" and "moved from".
    if (experiment->base.api->is_cxx && strcmp(fault->message, TERMINATE_MESSAGE) != 0 &&
        !fault_kind_has(fault->kind, FAULT_HAS_BOUNDS))
        inquiry_doubt(inquiry, "But the state of the object may be the caller's to check.");
    if ((fault->kind == FAULT_NULL || fault->kind == FAULT_ABORT) && !was_ready(inquiry))
        check_readiness(inquiry, false);
}

void objections_raise(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct shared_fault *fault = &experiment->fault;
    check_objects(inquiry);
    if (fault_kind_has(fault->kind, FAULT_IS_OF_LIFETIME))
        check_copies(inquiry);
    FOR_LAST_SITES (site, experiment)
        check_assembly(inquiry, site);
    if (inquiry->grounds.by_data)
        check_dimensions(inquiry);
    bodies_object(inquiry);
    inputs_object(inquiry);
    if (inquiry->is_by_state && !fault_kind_has(fault->kind, FAULT_IS_OF_LIFETIME))
        check_state(inquiry);
    else if (fault->kind == FAULT_NULL)
        check_readiness(inquiry, true);
    else if (inquiry->is_by_state)
        check_parts(inquiry);
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct function *function = experiment->base.stmts[i]->function;
        if (function && function->deprecated)
            inquiry_doubt(inquiry, "But %s is deprecated, perhaps as unsafe.", function->name);
    }
}
