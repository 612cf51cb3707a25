// Doubts about how the program uses the library's objects: after errors, twice, or of another kind.
#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "triage/doubts/doubt.h"

#include <string.h>

// After a run that was observed: whether an earlier call put a negative number in this argument.
static bool holds_error(const struct experiment *experiment, const struct site *site)
{
    if (site->call == experiment->call->index || site->path.depth != 1 ||
        !site_is_data(experiment, site) || !site->type->target->is_signed ||
        !site_is_named(site, MEANING_STATUS))
        return false;
    const struct shared_event *wrote =
        experiment_event(experiment, EVENT_WROTE, experiment->base.stmts[site->call], site->object);
    return wrote && (int64_t)wire_extend(wrote->value, site->type->target->size * 8, true) < 0;
}

bool doubt_error(struct experiment *experiment, struct judgement *judgement)
{
    int64_t result = 0;
    const struct stmt *failed = experiment_find_error(experiment, &result);
    if (failed)
        return doubt_conclude(judgement, VERDICT_MISUSE,
                              "The program carries on after %s returned %lld.",
                              failed->function->name, (long long)result);
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (holds_error(experiment, site))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program carries on after an error in %s.",
                                  doubt_name_site(experiment, site));
        const struct shared_event *given =
            site->path.depth == 1 && site->source != NO_OBJECT
                ? experiment_event(experiment, EVENT_ARGUMENT, experiment->base.stmts[site->call],
                                   site->path.steps[0])
                : NULL;
        if (given && site->type->kind == TYPE_POINTER && !given->value)
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program passes on the NULL of a failed call, as %s.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}

// The integer that a call of the latest trial returned, if it did.
static bool find_result(const struct experiment *experiment, const struct stmt *call,
                        int64_t *result)
{
    const struct shared_event *event = experiment_event(experiment, EVENT_RESULT, call, NO_OBJECT);
    *result = event ? (int64_t)event->value : 0;
    return event && type_is_integer(call->type);
}

// Whether other arguments make a call return 0, and the program then runs to its end.
static bool is_cured_by_zero(struct experiment *experiment, const struct stmt *call)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        for (int attempt = 0; site->call == call->index && site->path.depth == 1 && attempt < TRIES;
             attempt++) {
            int64_t result;
            experiment_begin(experiment);
            if (doubt_replace(experiment, site, attempt) && experiment_refine(experiment) &&
                experiment_run(experiment, RUN_OBSERVE)->outcome == OUTCOME_DONE &&
                find_result(experiment, experiment->mirror[call->index], &result) && result == 0)
                return true;
        }
    }
    return false;
}

// Whether a plain call of the producer stores its object and returns 0.
static bool stores_with_zero(struct experiment *experiment, const struct producer *producer,
                             int attempt)
{
    experiment->generator.tame = attempt < TRIES / 2;
    generate_program(&experiment->generator, producer->function);
    bool made = refine(&experiment->generator);
    experiment->generator.tame = false;
    struct stmt *call = prog_target(&experiment->trial);
    int64_t result;
    if (!made || call->function != producer->function ||
        experiment_run(experiment, RUN_OBSERVE)->outcome != OUTCOME_DONE ||
        !find_result(experiment, call, &result))
        return false;
    const struct shared_event *wrote = experiment_event(
        experiment, EVENT_WROTE, call, stmt_object(call->operands[producer->step])->index);
    return result == 0 && wrote && wrote->value;
}

// Arguments with which a constructor works may be hard to find, but its siblings share its codes.
static bool is_zero_success(struct experiment *experiment, const struct sort *sort,
                            const struct type *code)
{
    for (uint32_t i = 0; sort && i < sort->producer_count; i++) {
        const struct producer *producer = &sort->producers[i];
        if (producer->step == STEP_RESULT || producer->function->result->canon != code->canon)
            continue;
        for (int attempt = 0; attempt < TRIES; attempt++)
            if (stores_with_zero(experiment, producer, attempt))
                return true;
    }
    return false;
}

// A constructor that returns a code may store a half-made object though it fails.
bool doubt_half_made(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        lifetime_until(&experiment->base, experiment->learner->rules, experiment->call->index);
        const struct stmt *object =
            site->source != NO_OBJECT ? experiment->base.stmts[site->source] : NULL;
        const struct stmt *maker = object && site->is_handle ? object->life.maker : NULL;
        if (!maker || maker == object || site->call == maker->index)
            continue;
        int64_t result;
        experiment_begin(experiment);
        experiment_run(experiment, RUN_OBSERVE);
        if (!find_result(experiment, maker, &result) || result == 0)
            continue;
        // The result may be a count, so this takes the fault of an object that lacks a part.
        if (experiment->fault.kind == FAULT_NULL &&
            is_zero_success(experiment, rules_sort(experiment->learner->rules, site->type),
                            maker->type))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program uses what %s stored though it returned %lld, and "
                                  "such constructors succeed with 0.",
                                  maker->function->name, (long long)result);
        if (is_cured_by_zero(experiment, maker))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program uses what %s stored though it returned %lld, and "
                                  "works when that is 0.",
                                  maker->function->name, (long long)result);
    }
    return false;
}

// Whether the last call faults whatever else it is given.
static bool faults_on_any_arguments(struct experiment *experiment)
{
    for (uint32_t i = 0;
         i < experiment->site_count && experiment->sites[i].call == experiment->call->index; i++) {
        const struct site *site = &experiment->sites[i];
        for (int attempt = 0; site->path.depth == 1 && !site->is_handle && attempt < TRIES;
             attempt++) {
            experiment_begin(experiment);
            if (doubt_replace(experiment, site, attempt) && experiment_refine(experiment) &&
                experiment_run(experiment, 0)->outcome == OUTCOME_DONE)
                return false;
        }
    }
    return true;
}

// An enum's values are all tried, since a few random ones can miss the one that works.
static bool works_in_another_mode(struct experiment *experiment, const struct site *site)
{
    const struct type *type = site->type->canon;
    uint32_t named = type->kind == TYPE_ENUM ? type->members->count : 0;
    for (uint32_t i = 0; i < named + TRIES; i++) {
        experiment_begin(experiment);
        bool is_set = i < named ? experiment_set_int(experiment, site,
                                                     (uint64_t)type->members->items[i].value)
                                : doubt_replace(experiment, site, (int)(i - named));
        if (is_set && experiment_run(experiment, 0)->outcome == OUTCOME_DONE)
            return true;
    }
    return false;
}

// An object that is opened in one mode may not take the calls of another.
bool doubt_mode(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->call == experiment->call->index || !type_is_integer(site->type) ||
            !(site_is_named(site, MEANING_MODE_OR_DIRECTION) ||
              name_means(site->type->name, MEANING_MODE_OR_DIRECTION)))
            continue;
        if (works_in_another_mode(experiment, site) && faults_on_any_arguments(experiment))
            return doubt_conclude(
                judgement, VERDICT_HARDENING,
                "%s never works in the mode that %s sets, and the library could refuse it.",
                experiment->call->function->name, doubt_name_site(experiment, site));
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

bool doubt_alias(struct experiment *experiment, struct judgement *judgement)
{
    bool is_freed = experiment->fault.kind == FAULT_USE_AFTER_FREE ||
                    experiment->fault.kind == FAULT_DOUBLE_FREE;
    if (!is_freed && experiment->fault.kind != FAULT_TIMEOUT &&
        experiment->fault.kind != FAULT_STACK)
        return false;
    for (uint32_t i = 0; i < experiment->site_count; i++)
        for (uint32_t j = 0; is_handed_over(&experiment->sites[i]) && j < i; j++)
            if (is_handed_over(&experiment->sites[j]) &&
                experiment->sites[j].source == experiment->sites[i].source)
                return doubt_conclude(judgement, VERDICT_MISUSE,
                                      "The program hands one object over twice, as %s.",
                                      doubt_name_site(experiment, &experiment->sites[j]));
    experiment_begin(experiment);
    experiment_run(experiment, RUN_OBSERVE);
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind == EVENT_FREED && event->subject < experiment->trial.count &&
            event->call < experiment->call->index &&
            count_handovers(&experiment->trial, experiment->trial.stmts[event->subject],
                            event->call) > 1)
            return doubt_conclude(
                judgement, VERDICT_MISUSE,
                "The program gave one object to two holders, and one of them freed it.");
    }
    return false;
}

// An object that was made for one direction, and is used for the other.
bool doubt_direction(struct experiment *experiment, struct judgement *judgement)
{
    static const enum meaning opposites[][2] = {
        {MEANING_READER, MEANING_WRITER},
        {MEANING_ENCODER, MEANING_DECODER},
        {MEANING_COMPRESSOR, MEANING_DECOMPRESSOR},
        {MEANING_ENCRYPTER, MEANING_DECRYPTER},
    };
    lifetime_until(&experiment->base, experiment->learner->rules, experiment->call->index);
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        const struct stmt *maker =
            site->source != NO_OBJECT ? experiment->base.stmts[site->source]->life.maker : NULL;
        const char *user = experiment_function(experiment, site)->name;
        for (size_t j = 0; maker && j < 2 * COUNT_OF(opposites); j++) {
            enum meaning made_for = opposites[j / 2][j % 2];
            if (name_means(maker->function->name, made_for) && !name_means(user, made_for) &&
                name_means(user, opposites[j / 2][1 - j % 2]))
                return doubt_conclude(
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
static const struct function *find_sibling(struct experiment *experiment, const struct stmt *handle)
{
    const struct sort *sort = handle->life.sort;
    for (uint32_t i = 0;
         handle->kind == STMT_CALL && !handle->operand_count && i < sort->producer_count; i++) {
        const struct function *other = sort->producers[i].function;
        if (other->param_count || other->macro || other == handle->function ||
            other->result != handle->type)
            continue;
        const char *user = experiment->call->function->name;
        if (experiment->fault.kind != FAULT_ABORT && !has_many_kinds(sort) &&
            name_overlap(user, other->name) <= name_overlap(user, handle->function->name))
            continue;
        experiment_begin(experiment);
        experiment->mirror[handle->index]->function = other;
        experiment_run(experiment, 0);
        if (experiment_finished(experiment))
            return other;
    }
    return NULL;
}

// One type may have several kinds, and a function that is named for one may take no other.
bool doubt_kind(struct experiment *experiment, struct judgement *judgement)
{
    const char *user = experiment->call->function->name;
    struct stmt *handle =
        experiment->call->operand_count ? stmt_origin(experiment->call->operands[0]) : NULL;
    lifetime_until(&experiment->base, experiment->learner->rules, experiment->call->index);
    if (!handle || !handle->life.maker || !handle->life.sort)
        return false;
    // If it takes a call on the object to bring the fault about, the kind alone is not to blame.
    for (uint32_t i = handle->life.maker->index + 1; i < experiment->call->index; i++)
        if (experiment->base.stmts[i]->kind == STMT_CALL &&
            stmt_refers_to(experiment->base.stmts[i], handle))
            return false;
    const char *maker = handle->life.maker->function->name;
    unsigned shared =
        MAX_OF(name_overlap(user, maker), name_overlap(user, handle->life.sort->name));
    const struct function *namesake = find_namesake(handle->life.sort, user, shared);
    namesake = namesake ? namesake : find_twin(handle->life.sort, user, maker);
    const struct function *sibling = find_sibling(experiment, handle);
    if (!sibling && !(namesake && faults_on_any_arguments(experiment)))
        return false;
    const char *meant = (sibling ? sibling : namesake)->name;
    return doubt_conclude(judgement, VERDICT_HARDENING,
                          "%s seems meant for what %s makes, and could refuse an object from %s.",
                          user, meant, maker);
}

// One typedef may stand for several kinds of handle, which `alias` rules keep apart.
bool doubt_sort(struct experiment *experiment, struct judgement *judgement)
{
    lifetime_until(&experiment->base, experiment->learner->rules, experiment->call->index);
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->is_handle && site_is_data(experiment, site))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The handle in %s is only the program's own bytes.",
                                  doubt_name_site(experiment, site));
        if (site->source == NO_OBJECT)
            continue;
        const struct stmt *source = experiment->base.stmts[site->source];
        const struct sort *given = source->life.sort;
        if (site->is_handle && !given && source->type->kind == TYPE_POINTER &&
            source->type->target->kind == TYPE_VOID &&
            !experiment_rule(experiment, site, RULE_RET_FROM))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The handle in %s is a plain void *, which may be anything.",
                                  doubt_name_site(experiment, site));
        if (!type_void_handle(site->type))
            continue;
        const struct rules *rules = experiment->learner->rules;
        const struct sort *wanted = site->path.depth == 1
                                        ? rules_of(rules, experiment_function(experiment, site))
                                              ->usages[site->path.steps[0]]
                                              .sort
                                        : rules_sort(rules, site->type);
        if (given && wanted && given != wanted)
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The handle in %s is a %s, and must be a %s.",
                                  doubt_name_site(experiment, site), given->name, wanted->name);
    }
    return false;
}
