#include "learn/infer.h"

#include "learn/bounds.h"
#include "learn/constants.h"
#include "learn/fault.h"
#include "learn/lengths.h"
#include "learn/origins.h"
#include "learn/sizers.h"
#include "learn/watch.h"
#include "prog/names.h"
#include "prog/shrink.h"

#include <string.h>

enum {
    // Only integers from here up are suspected of costing time or memory.
    DEAR = 64,
    PAGE = 4096,
};

void infer_isolate(struct lab *lab)
{
    struct shrinker shrinker = {0};
    uint64_t signature = fault_signature(&lab->fault, &lab->base);
    struct shared_fault fault = lab->fault;
    // Half the time is kept for the experiments proper.
    double deadline = (lab_now(lab) + lab->deadline) / 2;
    shrink_start(&shrinker, &lab->base, lab->learner->rules, false);
    while (lab_now(lab) < deadline && shrink_next(&shrinker) && shrinker.phase == 0) {
        const struct shared_run *run = lab_run_other(lab, &shrinker.candidate, 0);
        bool same = run->outcome == OUTCOME_FAULT &&
                    fault_signature(&run->fault, &shrinker.candidate) == signature;
        if (same)
            fault = run->fault;
        shrink_judge(&shrinker, same);
    }
    lab_adopt(lab, &shrinker.best, fault_call(&fault, &shrinker.best)->index, &fault);
    shrink_free(&shrinker);
}

// The paper's experiment: with a guard page in place of NULL, the same instruction faults there.
static bool is_dereferenced(struct lab *lab, const struct site *site)
{
    lab_begin(lab);
    if (lab->fault.kind == FAULT_NULL && !type_is_callback(site->type)) {
        const struct stmt *guard = lab_set_guard(lab, site);
        const struct shared_run *run = lab_run(lab, 0);
        // In an earlier call, that instruction would fault on any pointer that it follows.
        if (!guard || !lab_overran(lab, guard) ||
            run->fault.statement != lab->mirror[lab->fault.statement]->index)
            return false;
        // Some functions of libc take another route for a pointer at the end of a page.
        struct shared_fault moved = run->fault;
        moved.kind = FAULT_NULL;
        return run->fault.pc == lab->fault.pc ||
               fault_signature(&moved, &lab->trial) == fault_signature(&lab->fault, &lab->base);
    }
    // For a call through NULL, or an assertion, any real value must cure it.
    if (lab->fault.kind == FAULT_NULL && lab->fault.pc >= PAGE)
        return false;
    unsigned cures = 0;
    for (int tries = 0; tries < 4; tries++) {
        lab_begin(lab);
        lab->generator.tame = tries % 2;
        bool is_set = lab_set_new(lab, site);
        lab->generator.tame = false;
        if (!is_set)
            return false;
        lab_run(lab, 0);
        if (lab_faulted_alike(lab))
            return false;
        // A new fault counts only if the call got further, as when its next argument is wrong too.
        cures +=
            lab_finished(lab) ||
            ((site->call == lab->call->index || type_is_callback(site->type)) && lab_faulted(lab) &&
             lab->run->fault.statement == lab->mirror[lab->call->index]->index);
    }
    return cures > 1;
}

static bool find_null(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->type->kind != TYPE_POINTER || site->kind != VALUE_ZERO ||
            !is_dereferenced(lab, site))
            continue;
        // The null that ends an array was reached because something else is wrong.
        bool is_terminator = site->place.steps[site->place.depth - 1] == STEP_EACH &&
                             site->path.steps[site->path.depth - 1] > 0;
        // Nor is an initialiser to blame for the fields that it was to fill in.
        bool is_unset = site->place.depth > 1 && site->is_initialised;
        struct lesson lesson = lab_lesson(lab, site, RULE_NON_NULL);
        if (!((is_terminator || is_unset) && site->call != lab->call->index) &&
            teach(lab->learner, &lesson, "with NULL, %s", lab_symptom(lab)))
            return true;
    }
    return false;
}

// Where nothing says that a string is a format, its being used as one is the library's bug.
static bool find_format(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        const struct value *text =
            site_is_data(lab, site) ? &lab->base.stmts[site->object]->value : NULL;
        if (!text || text->kind != VALUE_STRING || !memchr(text->bytes, '%', text->count) ||
            !(function_takes_more(lab_function(lab, site)) ||
              name_has(site->name, "*fmt *format") ||
              name_has(lab_function(lab, site)->name, "*printf *scanf format")))
            continue;
        char *plain =
            arena_format(&lab->base.arena, "%.*s", (int)text->count, (const char *)text->bytes);
        for (char *mark = plain; (mark = strchr(mark, '%'));)
            *mark = '_';
        lab_begin(lab);
        if (!lab_set_text(lab, site, plain))
            continue;
        lab_run(lab, 0);
        struct lesson lesson = lab_lesson(lab, site, RULE_FORMAT);
        if (lab_finished(lab) &&
            teach(lab->learner, &lesson, "with a conversion in it, %s", lab_symptom(lab)))
            return true;
    }
    return false;
}

static bool for_overrun_sites(struct lab *lab, bool (*explain)(struct lab *, const struct site *))
{
    for (uint32_t i = 0; i < lab->site_count; i++)
        if (lab->sites[i].kind == VALUE_ADDRESS && lab->sites[i].object == lab->fault.object &&
            explain(lab, &lab->sites[i]))
            return true;
    return false;
}

// A large index leaps over its array's guard page, and lands anywhere.
static bool find_far_index(struct lab *lab)
{
    bool has_large = false;
    for (uint32_t i = 0; i < lab->site_count; i++)
        has_large |= lab->sites[i].type->kind == TYPE_INT &&
                     (lab->sites[i].bits >= DEAR || lab->sites[i].kind == VALUE_READ);
    for (uint32_t i = 0; has_large && i < lab->site_count; i++)
        if (lengths_relate(lab, &lab->sites[i]))
            return true;
    return false;
}

static bool infer_overrun(struct lab *lab)
{
    if (sizers_are_trusted(lab))
        return false;
    return sizers_refute(lab) || for_overrun_sites(lab, lengths_relate) || find_format(lab) ||
           (lab->fault.object_offset >= PAGE / 2 &&
            (find_far_index(lab) || bounds_find_range(lab, DEAR))) ||
           for_overrun_sites(lab, lengths_require) || origins_find_source(lab) ||
           find_far_index(lab) || bounds_find_range(lab, DEAR);
}

static bool infer_order(struct lab *lab)
{
    return origins_find_failure(lab) || origins_find_loan(lab) || origins_find_kinship(lab) ||
           origins_find_setup(lab);
}

// A program that only just misses its limit, as any may on a busy machine, seems cured by whatever
// is tried next.
static bool is_clearly_slow(struct lab *lab)
{
    return !lab_is_late(lab) &&
           learner_run_for(lab->learner, &lab->base, 0, LEARNER_TIMEOUT_MS)->outcome ==
               OUTCOME_FAULT;
}

bool infer(struct lab *lab)
{
    uint32_t kind = lab->fault.kind;
    if (kind == FAULT_EXPECTED || kind == FAULT_LOST ||
        (kind == FAULT_TIMEOUT && !is_clearly_slow(lab)))
        return false;
    if (kind == FAULT_TIMEOUT || kind == FAULT_MEMORY || kind == FAULT_STACK)
        return origins_find_kinship(lab) || bounds_find_range(lab, DEAR) ||
               origins_find_initialiser(lab) || (kind == FAULT_TIMEOUT && bounds_find_divisor(lab));
    if (watch_base(lab) || origins_find_initialiser(lab))
        return true;
    switch (kind) {
    case FAULT_NULL:
        return origins_find_failure(lab) || find_null(lab) || find_format(lab) ||
               origins_find_source(lab) || bounds_find_range(lab, 2) || infer_order(lab);
    case FAULT_OVERRUN:
        return infer_overrun(lab);
    case FAULT_DIVIDE:
        return bounds_find_divisor(lab);
    case FAULT_BAD_FREE:
        return origins_find_source(lab) || infer_order(lab);
    case FAULT_DOUBLE_FREE:
    case FAULT_USE_AFTER_FREE:
        return infer_order(lab);
    case FAULT_ABORT:
    case FAULT_TRAP:
        return find_null(lab) || find_format(lab) || constants_find(lab) ||
               bounds_find_divisor(lab) || bounds_find_range(lab, 2) || origins_find_source(lab) ||
               infer_order(lab);
    default:
        // A field far into a large struct is far from address 0 too.
        return (kind == FAULT_SEGV && lab->fault.address < LIMIT_OBJECT_SIZE && find_null(lab)) ||
               find_format(lab) || find_far_index(lab) || bounds_find_range(lab, 2) ||
               origins_find_source(lab) || infer_order(lab);
    }
}

bool infer_from_trial(const struct lab *lab)
{
    const struct stmt *call = lab_faulted(lab) ? fault_call(&lab->run->fault, &lab->trial) : NULL;
    if (!call)
        return false;
    struct lab inner;
    lab_open(&inner, lab->learner, 0);
    inner.meter = lab->meter;
    inner.deadline = lab->deadline;
    lab_adopt(&inner, &lab->trial, call->index, &lab->run->fault);
    bool learned = infer(&inner);
    lab_close(&inner);
    return learned;
}
