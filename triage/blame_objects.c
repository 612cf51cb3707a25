// Doubts about how the program uses the library's objects: after errors, twice, or of another kind.
#include "prog/lifetime.h"
#include "prog/names.h"
#include "prog/refine.h"
#include "triage/blame.h"

#include <string.h>

// After a run that was observed: whether an earlier call put a negative number in this argument.
static bool holds_error(const struct lab *lab, const struct site *site)
{
    if (site->call == lab->call->index || site->path.depth != 1 || !site_is_data(lab, site) ||
        !site->type->target->is_signed || !site_is_named(site, "*error *err status"))
        return false;
    const struct shared_event *wrote =
        lab_event(lab, EVENT_WROTE, lab->base.stmts[site->call], site->object);
    return wrote && (int64_t)wire_extend(wrote->value, site->type->target->size * 8, true) < 0;
}

bool blame_error(struct lab *lab, struct judgement *judgement)
{
    int64_t result = 0;
    const struct stmt *failed = lab_find_error(lab, &result);
    if (failed)
        return blame_conclude(judgement, VERDICT_MISUSE,
                              "The program carries on after %s returned %lld.",
                              failed->function->name, (long long)result);
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (holds_error(lab, site))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program carries on after an error in %s.",
                                  blame_name_site(lab, site));
        const struct shared_event *given =
            site->path.depth == 1 && site->source != NO_OBJECT
                ? lab_event(lab, EVENT_ARGUMENT, lab->base.stmts[site->call], site->path.steps[0])
                : NULL;
        if (given && site->type->kind == TYPE_POINTER && !given->value)
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program passes on the NULL of a failed call, as %s.",
                                  blame_name_site(lab, site));
    }
    return false;
}

// The integer that a call of the latest trial returned, if it did.
static bool find_result(const struct lab *lab, const struct stmt *call, int64_t *result)
{
    const struct shared_event *event = lab_event(lab, EVENT_RESULT, call, NO_OBJECT);
    *result = event ? (int64_t)event->value : 0;
    return event && type_is_integer(call->type);
}

// Whether other arguments make a call return 0, and the program then runs to its end.
static bool is_cured_by_zero(struct lab *lab, const struct stmt *call)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        for (int attempt = 0; site->call == call->index && site->path.depth == 1 && attempt < TRIES;
             attempt++) {
            int64_t result;
            lab_begin(lab);
            if (blame_replace(lab, site, attempt) && lab_refine(lab) &&
                lab_run(lab, RUN_OBSERVE)->outcome == OUTCOME_DONE &&
                find_result(lab, lab->mirror[call->index], &result) && result == 0)
                return true;
        }
    }
    return false;
}

// Whether a plain call of the producer stores its object and returns 0.
static bool stores_with_zero(struct lab *lab, const struct producer *producer, int attempt)
{
    lab->generator.tame = attempt < TRIES / 2;
    generate_program(&lab->generator, producer->function);
    bool made = refine(&lab->generator);
    lab->generator.tame = false;
    struct stmt *call = prog_target(&lab->trial);
    int64_t result;
    if (!made || call->function != producer->function ||
        lab_run(lab, RUN_OBSERVE)->outcome != OUTCOME_DONE || !find_result(lab, call, &result))
        return false;
    const struct shared_event *wrote =
        lab_event(lab, EVENT_WROTE, call, stmt_object(call->operands[producer->step])->index);
    return result == 0 && wrote && wrote->value;
}

// Arguments with which a constructor works may be hard to find, but its siblings share its codes.
static bool is_zero_success(struct lab *lab, const struct sort *sort, const struct type *code)
{
    for (uint32_t i = 0; sort && i < sort->producer_count; i++) {
        const struct producer *producer = &sort->producers[i];
        if (producer->step == STEP_RESULT || producer->function->result->canon != code->canon)
            continue;
        for (int attempt = 0; attempt < TRIES; attempt++)
            if (stores_with_zero(lab, producer, attempt))
                return true;
    }
    return false;
}

// A constructor that returns a code may store a half-made object though it fails.
bool blame_half_made(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        lifetime_until(&lab->base, lab->learner->rules, lab->call->index);
        const struct stmt *object =
            site->source != NO_OBJECT ? lab->base.stmts[site->source] : NULL;
        const struct stmt *maker = object && site->is_handle ? object->life.maker : NULL;
        if (!maker || maker == object || site->call == maker->index)
            continue;
        int64_t result;
        lab_begin(lab);
        lab_run(lab, RUN_OBSERVE);
        if (!find_result(lab, maker, &result) || result == 0)
            continue;
        // The result may be a count, so this takes the fault of an object that lacks a part.
        if (lab->fault.kind == FAULT_NULL &&
            is_zero_success(lab, rules_sort(lab->learner->rules, site->type), maker->type))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program uses what %s stored though it returned %lld, and "
                                  "such constructors succeed with 0.",
                                  maker->function->name, (long long)result);
        if (is_cured_by_zero(lab, maker))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program uses what %s stored though it returned %lld, and "
                                  "works when that is 0.",
                                  maker->function->name, (long long)result);
    }
    return false;
}

// Whether the last call faults whatever else it is given.
static bool faults_on_any_arguments(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == lab->call->index; i++) {
        const struct site *site = &lab->sites[i];
        for (int attempt = 0; site->path.depth == 1 && !site->is_handle && attempt < TRIES;
             attempt++) {
            lab_begin(lab);
            if (blame_replace(lab, site, attempt) && lab_refine(lab) &&
                lab_run(lab, 0)->outcome == OUTCOME_DONE)
                return false;
        }
    }
    return true;
}

// An enum's values are all tried, since a few random ones can miss the one that works.
static bool works_in_another_mode(struct lab *lab, const struct site *site)
{
    const struct type *type = site->type->canon;
    uint32_t named = type->kind == TYPE_ENUM ? type->members->count : 0;
    for (uint32_t i = 0; i < named + TRIES; i++) {
        lab_begin(lab);
        bool is_set = i < named ? lab_set_int(lab, site, (uint64_t)type->members->items[i].value)
                                : blame_replace(lab, site, (int)(i - named));
        if (is_set && lab_run(lab, 0)->outcome == OUTCOME_DONE)
            return true;
    }
    return false;
}

// An object that is opened in one mode may not take the calls of another.
bool blame_mode(struct lab *lab, struct judgement *judgement)
{
    static const char words[] = "*mode direction access";
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->call == lab->call->index || !type_is_integer(site->type) ||
            !(site_is_named(site, words) || name_has(site->type->name, words)))
            continue;
        if (works_in_another_mode(lab, site) && faults_on_any_arguments(lab))
            return blame_conclude(
                judgement, VERDICT_HARDENING,
                "%s never works in the mode that %s sets, and the library could refuse it.",
                lab->call->function->name, blame_name_site(lab, site));
    }
    return false;
}

// How many calls before `end` were given the object, other than as the one that they work on.
static unsigned count_handovers(const struct prog *prog, const struct stmt *object, uint32_t end)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < end; i++) {
        const struct stmt *call = prog->stmts[i];
        for (uint32_t j = 0; call->kind == STMT_CALL && j < call->operand_count; j++)
            count += stmt_object(call->operands[j]) == object &&
                     (j > 0 || call->type->kind == TYPE_POINTER);
    }
    return count;
}

// A handle that a call may keep or free, as it would not the one that it works on.
static bool is_handed_over(const struct site *site)
{
    return site->source != NO_OBJECT && type_is_data_pointer(site->type) &&
           !site->type->const_target && (site->path.depth > 1 || site->path.steps[0] > 0);
}

bool blame_alias(struct lab *lab, struct judgement *judgement)
{
    bool is_freed = lab->fault.kind == FAULT_USE_AFTER_FREE || lab->fault.kind == FAULT_DOUBLE_FREE;
    if (!is_freed && lab->fault.kind != FAULT_TIMEOUT && lab->fault.kind != FAULT_STACK)
        return false;
    for (uint32_t i = 0; i < lab->site_count; i++)
        for (uint32_t j = 0; is_handed_over(&lab->sites[i]) && j < i; j++)
            if (is_handed_over(&lab->sites[j]) && lab->sites[j].source == lab->sites[i].source)
                return blame_conclude(judgement, VERDICT_MISUSE,
                                      "The program hands one object over twice, as %s.",
                                      blame_name_site(lab, &lab->sites[j]));
    lab_begin(lab);
    lab_run(lab, RUN_OBSERVE);
    for (uint32_t i = 0; i < lab->run->event_count; i++) {
        const struct shared_event *event = &lab->run->events[i];
        if (event->kind == EVENT_FREED && event->subject < lab->trial.count &&
            event->call < lab->call->index &&
            count_handovers(&lab->trial, lab->trial.stmts[event->subject], event->call) > 1)
            return blame_conclude(
                judgement, VERDICT_MISUSE,
                "The program gave one object to two holders, and one of them freed it.");
    }
    return false;
}

// An object that was made for one direction, and is used for the other.
bool blame_direction(struct lab *lab, struct judgement *judgement)
{
    static const char *const opposites[][2] = {
        {"read reader", "write writer"},
        {"encode encoder enc", "decode decoder dec"},
        {"compress compressor", "decompress uncompress decompressor"},
        {"encrypt", "decrypt"},
    };
    lifetime_until(&lab->base, lab->learner->rules, lab->call->index);
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        const struct stmt *maker =
            site->source != NO_OBJECT ? lab->base.stmts[site->source]->life.maker : NULL;
        const char *user = lab_function(lab, site)->name;
        for (size_t j = 0; maker && j < 2 * COUNT_OF(opposites); j++) {
            const char *made_for = opposites[j / 2][j % 2];
            if (name_has(maker->function->name, made_for) && !name_has(user, made_for) &&
                name_has(user, opposites[j / 2][1 - j % 2]))
                return blame_conclude(
                    judgement, VERDICT_MISUSE,
                    "%s is given an object from %s, which is for the other direction.", user,
                    maker->function->name);
        }
    }
    return false;
}

// A producer that few others match in how much of its name it shares with `user`; else NULL.
static const struct function *find_namesake(const struct sort *sort, const char *user,
                                            unsigned beyond)
{
    const struct function *namesake = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < sort->producer_count; i++) {
        const struct function *producer = sort->producers[i].function;
        if (name_overlap(user, producer->name) > beyond && strcmp(producer->name, user) != 0) {
            namesake = producer;
            count++;
        }
    }
    return count * 2 < sort->producer_count ? namesake : NULL;
}

// The producer whose name is the maker's, but for a first word that is the user's; else NULL.
static const struct function *find_twin(const struct sort *sort, const char *user,
                                        const char *maker)
{
    size_t theirs = name_next_word(&user), ours = name_next_word(&maker);
    for (uint32_t i = 0; i < sort->producer_count; i++) {
        const char *name = sort->producers[i].function->name;
        if (name_next_word(&name) == theirs && strncmp(name, user, theirs) == 0 &&
            strcmp(name, maker) != 0 && strcmp(name + theirs, maker + ours) == 0)
            return sort->producers[i].function;
    }
    return NULL;
}

// An opaque type with this many is a family, and few functions take every member.
static bool has_many_kinds(const struct sort *sort)
{
    unsigned kinds = 0;
    for (uint32_t i = 0; i < sort->producer_count; i++)
        kinds += !sort->producers[i].function->param_count && !sort->producers[i].function->macro;
    return sort->is_opaque && kinds >= 3;
}

// Constructors that take nothing differ only in the kind that they make. Gives another such, on
// whose object the call works; else NULL. Among few kinds, an assertion or the names must agree.
static const struct function *find_sibling(struct lab *lab, const struct stmt *handle)
{
    const struct sort *sort = handle->life.sort;
    for (uint32_t i = 0;
         handle->kind == STMT_CALL && !handle->operand_count && i < sort->producer_count; i++) {
        const struct function *other = sort->producers[i].function;
        if (other->param_count || other->macro || other == handle->function ||
            other->result != handle->type)
            continue;
        const char *user = lab->call->function->name;
        if (lab->fault.kind != FAULT_ABORT && !has_many_kinds(sort) &&
            name_overlap(user, other->name) <= name_overlap(user, handle->function->name))
            continue;
        lab_begin(lab);
        lab->mirror[handle->index]->function = other;
        lab_run(lab, 0);
        if (lab_finished(lab))
            return other;
    }
    return NULL;
}

// One type may have several kinds, and a function that is named for one may take no other.
bool blame_kind(struct lab *lab, struct judgement *judgement)
{
    const char *user = lab->call->function->name;
    struct stmt *handle = lab->call->operand_count ? stmt_origin(lab->call->operands[0]) : NULL;
    lifetime_until(&lab->base, lab->learner->rules, lab->call->index);
    if (!handle || !handle->life.maker || !handle->life.sort)
        return false;
    // If it takes a call on the object to bring the fault about, the kind alone is not to blame.
    for (uint32_t i = handle->life.maker->index + 1; i < lab->call->index; i++)
        if (lab->base.stmts[i]->kind == STMT_CALL && stmt_refers_to(lab->base.stmts[i], handle))
            return false;
    const char *maker = handle->life.maker->function->name;
    unsigned shared =
        MAX_OF(name_overlap(user, maker), name_overlap(user, handle->life.sort->name));
    const struct function *namesake = find_namesake(handle->life.sort, user, shared);
    namesake = namesake ? namesake : find_twin(handle->life.sort, user, maker);
    const struct function *sibling = find_sibling(lab, handle);
    if (!sibling && !(namesake && faults_on_any_arguments(lab)))
        return false;
    const char *meant = (sibling ? sibling : namesake)->name;
    return blame_conclude(judgement, VERDICT_HARDENING,
                          "%s seems meant for what %s makes, and could refuse an object from %s.",
                          user, meant, maker);
}

// One typedef may stand for several kinds of handle, which `alias` rules keep apart.
bool blame_sort(struct lab *lab, struct judgement *judgement)
{
    lifetime_until(&lab->base, lab->learner->rules, lab->call->index);
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->is_handle && site_is_data(lab, site))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The handle in %s is only the program's own bytes.",
                                  blame_name_site(lab, site));
        if (site->source == NO_OBJECT)
            continue;
        const struct stmt *source = lab->base.stmts[site->source];
        const struct sort *given = source->life.sort;
        if (site->is_handle && !given && source->type->kind == TYPE_POINTER &&
            source->type->target->kind == TYPE_VOID && !lab_rule(lab, site, RULE_RET_FROM))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The handle in %s is a plain void *, which may be anything.",
                                  blame_name_site(lab, site));
        if (!type_void_handle(site->type))
            continue;
        const struct rules *rules = lab->learner->rules;
        const struct sort *wanted =
            site->path.depth == 1
                ? rules_of(rules, lab_function(lab, site))->usages[site->path.steps[0]].sort
                : rules_sort(rules, site->type);
        if (given && wanted && given != wanted)
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The handle in %s is a %s, and must be a %s.",
                                  blame_name_site(lab, site), given->name, wanted->name);
    }
    return false;
}
