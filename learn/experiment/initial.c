#include "learn/experiment/catalogue.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "base/hash.h"
#include "learn/experiment/results.h"
#include "learn/harvest.h"
#include "prog/generate/invent.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/value.h"

#include <limits.h>
#include <string.h>

enum {
    MOST_INITIALISERS = 12,
    MOST_NESTING = 3,
    TRIES = 12,
};

bool initial_is_struct(const struct experiment *experiment, const struct site *site)
{
    const struct stmt *object = site_loaded_object(experiment, site);
    return object && site->path.depth == 1 && !site->is_handle &&
           object->type->kind == TYPE_STRUCT && site->type->target->canon == object->type->canon;
}

// Gives the site a zeroed struct that no other call has seen, and returns that.
static struct stmt *set_blank(struct experiment *experiment, const struct site *site)
{
    struct stmt *call = experiment->mirror[site->call];
    uint32_t at = call->index;
    struct stmt *object = prog_insert_load(&experiment->trial, &at, site->type->target);
    call->operands[site->path.steps[0]] =
        prog_insert_address(&experiment->trial, &at,
                            api_pointer_to(experiment->trial.api, object->type, false), object);
    return object;
}

// Loads each pointer in the part of a struct that `path` leads to, so that a run's events speak of
// them.
static void load_pointers(struct prog *prog, struct stmt *object, const struct type *type,
                          struct rule_path path, uint32_t *at)
{
    if (type->kind == TYPE_POINTER) {
        struct value *value = &prog_insert_load(prog, at, type)->value;
        value_set_reference(value, VALUE_READ, object);
        value->place.steps = arena_copy(&prog->arena, path.steps, path.depth * sizeof *path.steps);
        value->place.step_count = path.depth;
    }
    uint32_t count = type_is_record(type) && path.depth < MOST_NESTING ? type->members->count : 0;
    for (uint32_t i = 0; i < count; i++)
        load_pointers(prog, object, type->members->items[i].type, rule_path_to(path, i), at);
}

// Whether some word of the struct, as far as the event shows it, points into the struct.
static bool points_to_itself(const struct shared_event *wrote, uint64_t address, uint32_t size)
{
    for (uint32_t offset = 0; offset + sizeof address <= wrote->size; offset += sizeof address) {
        uint64_t word = 0;
        memcpy(&word, wrote->bytes + offset, sizeof word);
        if (word - address < size)
            return true;
    }
    return false;
}

static bool sets_pointer(const struct shared_event *wrote, const struct type *record)
{
    for (uint32_t i = 0; i < record->members->count; i++) {
        const struct member *field = &record->members->items[i];
        uint64_t word = 0;
        if (field->type->kind == TYPE_POINTER && field->offset + sizeof word <= wrote->size)
            memcpy(&word, wrote->bytes + field->offset, sizeof word);
        if (word)
            return true;
    }
    return false;
}

// One that goes on from what the struct holds, as an append does, trips over rubbish.
static bool takes_rubbish(struct experiment *experiment, const struct site *site)
{
    char *rubbish = arena_alloc(&experiment->base.arena, site->type->target->size + 1);
    memset(rubbish, 0xa5, site->type->target->size - 1);
    experiment_begin(experiment);
    return experiment_set_text(experiment, site, rubbish) &&
           experiment_run(experiment, RUN_OBSERVE)->outcome == OUTCOME_DONE &&
           experiment->run->allocated < 1 << 20;
}

// To clear a struct that is zeroed already changes nothing in it.
static bool find_clearing(struct experiment *experiment, const struct site *site)
{
    if (site->path.steps[0] || !name_means(experiment->call->function->name, MEANING_INIT) ||
        !takes_rubbish(experiment, site))
        return false;
    const struct stmt *rubbish = stmt_object(experiment->trial_call->operands[0]);
    struct lesson lesson = experiment_observation(experiment, site, RULE_INIT);
    return experiment_event(experiment, EVENT_WROTE, experiment->trial_call, rubbish->index) &&
           teach(experiment->learner, &lesson, "it clears a struct full of rubbish");
}

bool initial_find_initialiser(struct experiment *experiment, const struct site *site)
{
    const struct function *function = experiment->call->function;
    const struct type *record = site->type->target->canon;
    if (site->type->const_target)
        return false;
    experiment_begin(experiment);
    struct stmt *object = set_blank(experiment, site);
    const struct stmt *call = experiment->mirror[site->call];
    experiment_run(experiment, RUN_OBSERVE | RUN_HOLDERS);
    const struct shared_event *wrote =
        experiment_event(experiment, EVENT_WROTE, call, object->index);
    const struct shared_event *given =
        experiment_event(experiment, EVENT_ARGUMENT, call, site->path.steps[0]);
    if (experiment->run->outcome != OUTCOME_DONE || !given)
        return false;
    if (!wrote)
        return find_clearing(experiment, site);
    // Any function with a result to give writes to a struct. One that sets it up also leaves a
    // pointer there, or says so in its name.
    bool is_kept = experiment_event(experiment, EVENT_KEPT, call, site->path.steps[0]);
    bool is_pinned = is_kept || points_to_itself(wrote, given->value, record->size);
    bool is_named = name_means(function->name, MEANING_INITIALISER);
    if (!is_pinned && !is_named && !(sets_pointer(wrote, record) && site->path.steps[0] == 0))
        return false;
    if (!is_named && !is_pinned && !takes_rubbish(experiment, site))
        return false;
    struct lesson lesson = experiment_observation(experiment, site, RULE_INIT);
    bool learned = teach(experiment->learner, &lesson, "it sets up a zeroed struct");
    lesson.rule = (struct rule){.kind = RULE_PINNED, .record = record};
    if (is_pinned)
        teach(experiment->learner, &lesson, "%s stores its address", function->name);
    return learned;
}

// How the call fares after one initialiser, or none.
struct tally {
    struct producer initialiser;
    unsigned runs, faults;
    bool has_kept;    // In one of those, the struct had the fields that the program gives it.
    bool is_namesake; // No other is named more like the function, and some are less so.
    uint32_t edges;
    uint64_t result; // When it covered the most.
};

// Takes every earlier call on its struct out of the trial, and gives the struct; else NULL.
static struct stmt *strip_struct(struct prog *trial, struct stmt *call, uint32_t argument)
{
    struct stmt *object = stmt_object(call->operands[argument]);
    for (uint32_t i = call->index; i-- > 0;)
        if (trial->stmts[i]->kind == STMT_CALL && stmt_takes(trial->stmts[i], object))
            prog_remove(trial, trial->stmts[i]);
    return prog_target(trial) == call ? object : NULL;
}

// Inserts a call of the initialiser, one that has worked if there is any. It sets up `kept`, with
// the fields that the program gives that, or if that is NULL a struct of its own. It is refined
// apart, because the call that follows must be tried whatever is believed of it.
static const struct stmt *insert_initialiser(struct experiment *experiment,
                                             const struct producer *initialiser, bool tame,
                                             struct stmt *call, uint32_t argument,
                                             struct stmt *kept)
{
    struct prog setup = {.api = experiment->trial.api};
    struct generator generator = {
        .prog = &setup, .rules = experiment->rules, .rng = &experiment->learner->rng};
    struct stmt *first =
        pool_recall(&experiment->learner->pool, harvest_key_of_call(initialiser->function),
                    generator.rng, &setup, &generator.at);
    generator.tame = tame;
    first = first ? first : generate_call(&generator, initialiser->function, 0, NULL);
    first->flags = STMT_TRACKED;
    struct stmt *own = refine(&generator) ? stmt_object(first->operands[initialiser->step]) : NULL;
    bool made = own && own->kind == STMT_LOAD && type_is_record(own->type);
    uint32_t at = kept ? kept->index + 1 : call->index;
    for (uint32_t i = 0; made && i < setup.count; i++) {
        if (kept && setup.stmts[i] == own && own->type->canon == kept->type->canon)
            own->link = kept;
        else
            prog_insert_copy(&experiment->trial, &at, setup.stmts[i]);
    }
    if (made) {
        first->link->flags = 0;
        call->operands[argument] = first->link->operands[initialiser->step];
    }
    const struct stmt *inserted = made ? first->link : NULL;
    prog_free(&setup);
    return inserted;
}

// A struct that the caller fills in may have to say which version of it that is.
static void stamp_version(struct experiment *experiment, struct stmt *object)
{
    const struct usage *usages = rules_of_record(experiment->rules, object->type)->usages;
    for (uint32_t i = 0; i < object->type->members->count; i++)
        if (type_step(object->type, i)->kind == TYPE_INT &&
            name_means(usages[i].name, MEANING_VERSION_FIELD))
            invent_from_family(&experiment->learner->rng, experiment->trial.api,
                               value_item(&object->value, &experiment->trial.arena, i), &usages[i]);
}

static void try_after(struct experiment *experiment, const struct site *site, struct tally *tally,
                      bool may_keep)
{
    experiment_begin(experiment);
    struct stmt *call = experiment->mirror[site->call];
    uint32_t argument = site->path.steps[0];
    bool keeps = tally->initialiser.function && may_keep;
    struct stmt *kept = keeps ? strip_struct(&experiment->trial, call, argument) : NULL;
    if (keeps && !kept) {
        experiment_begin(experiment);
        call = experiment->mirror[site->call];
    }
    const struct stmt *first = NULL;
    if (!tally->initialiser.function)
        stamp_version(experiment, set_blank(experiment, site));
    else if (!(first = insert_initialiser(experiment, &tally->initialiser, !tally->runs, call,
                                          argument, kept)))
        return;
    experiment_run(experiment, RUN_OBSERVE);
    if (first && results_call_failed(experiment->rules, experiment->run, first))
        return;
    if (!experiment_finished(experiment) &&
        !(experiment_faulted(experiment) && experiment->run->fault.statement == call->index))
        return;
    tally->runs++;
    tally->has_kept |= kept != NULL;
    tally->faults += experiment_faulted(experiment);
    const struct shared_event *result = results_event(experiment->run, call);
    if (experiment_finished(experiment) && experiment_edges(experiment) >= tally->edges) {
        tally->edges = experiment_edges(experiment);
        tally->result = result && type_is_integer(call->type) ? result->value : 0;
    }
}

// Whether it gets the answer that a zeroed struct does, and that is not 0.
static bool is_turned_down(const struct tally *tally, const struct tally *blank)
{
    return tally->runs > tally->faults && blank->result && tally->result == blank->result;
}

static bool does_better(const struct tally *tally, const struct tally *best,
                        const struct tally *blank)
{
    if (tally->runs <= 2 * tally->faults)
        return false;
    bool is_refused = is_turned_down(tally, blank);
    return is_refused == is_turned_down(best, blank) ? tally->edges >= best->edges : !is_refused;
}

static bool does_as_well(const struct tally *tally, const struct tally *best)
{
    return tally->runs > 2 * tally->faults &&
           (tally->edges * 10 >= best->edges * 7 ||
            (tally->result == best->result && tally->edges * 3 >= best->edges));
}

// What was put down to a null field before was the missing initialiser.
static void forget_fields(struct experiment *experiment, const struct site *site)
{
    const struct rule_group *own =
        rules_about(experiment->rules, experiment_function(experiment, site), NULL);
    for (uint32_t i = experiment_rule(experiment, site, RULE_INIT_WITH) ? 0 : own->count;
         i-- > 0;) {
        const struct rule *rule = own->items[i];
        if (rule->kind == RULE_NON_NULL && rule->path.depth > 2 &&
            rule->path.steps[0] == site->path.steps[0])
            teach_forget(experiment->learner, rule);
    }
}

static bool teach_need(struct experiment *experiment, const struct site *site,
                       const struct tally *tally, const struct tally *best,
                       const struct tally *blank)
{
    bool blank_faults = blank->faults;
    bool is_refused = is_turned_down(tally, blank) && !is_turned_down(best, blank);
    struct lesson lesson = experiment_lesson(experiment, site, RULE_INIT_WITH);
    lesson.rule.other = tally->initialiser.function;
    lesson_add_number(&lesson, tally->initialiser.step);
    if (!blank_faults)
        lesson.witness = NULL;
    // One program that goes badly says less than one that went well.
    uint64_t pair =
        hash_number(lesson.rule.other->hash, lesson.rule.function->hash + site->path.steps[0]);
    if (tally->is_namesake ? !(is_refused && tally->has_kept)
                           : !is_refused && does_as_well(tally, best)) {
        if (tally->runs && tally->result != blank->result && !tally->faults &&
            tally->edges >= best->edges / 2)
            table_put(&experiment->learner->suited, pair, experiment->learner);
        forget_fields(experiment, site);
        return teach(experiment->learner, &lesson, "on a zeroed struct it %s",
                     blank_faults ? "faults" : "gives up at once");
    }
    // An initialiser that was thought to suit has turned out to be of another family.
    const struct subject *subject = rules_of(experiment->rules, lesson.rule.function);
    bool is_unfit = 2 * tally->faults > tally->runs ||
                    (tally->has_kept && (is_refused || tally->edges * 3 < best->edges));
    is_unfit &= !table_get(&experiment->learner->suited, pair);
    for (uint32_t i = 0; is_unfit && i < subject->rule_count; i++) {
        if (rule_equal(subject->rules[i], &lesson.rule)) {
            teach_forget(experiment->learner, subject->rules[i]);
            return true;
        }
    }
    return false;
}

// These may be hard to call, or be let down by another argument, so they have the benefit of doubt.
static void mark_namesakes(struct tally *tallies, uint32_t count, const struct function *function)
{
    unsigned least = UINT_MAX, most = 0;
    for (uint32_t i = 0; i < count; i++) {
        unsigned overlap = name_overlap(function->name, tallies[i].initialiser.function->name);
        least = MIN_OF(least, overlap);
        most = MAX_OF(most, overlap);
    }
    for (uint32_t i = 0; least < most && i < count; i++)
        tallies[i].is_namesake =
            name_overlap(function->name, tallies[i].initialiser.function->name) == most;
}

bool initial_find_need(struct experiment *experiment, const struct site *site)
{
    const struct sort *sort = rules_sort(experiment->rules, site->type);
    struct tally tallies[1 + MOST_INITIALISERS] = {0};
    uint32_t count = 1;
    for (uint32_t i = 0; sort && i < sort->initialiser_count && count <= MOST_INITIALISERS; i++)
        tallies[count++].initialiser = sort->initialisers[i];
    if (count == 1 || experiment_rule(experiment, site, RULE_INIT))
        return false;
    mark_namesakes(tallies + 1, count - 1, experiment_function(experiment, site));
    for (uint32_t i = count; i-- > 0;) {
        for (int tries = 0; tries < TRIES && tallies[i].runs < 3; tries++)
            try_after(experiment, site, &tallies[i],
                      tries && !tallies[i].has_kept && tries < TRIES / 2);
    }
    const struct tally *blank = &tallies[0], *best = blank;
    for (uint32_t i = count; i-- > 0;)
        best = does_better(&tallies[i], best, blank) ? &tallies[i] : best;
    // A call that does its work on a zeroed struct needs nothing, unless it then fails outright.
    bool gives_up =
        blank->result != best->result && (int64_t)blank->result < 0 && blank->edges < best->edges;
    if (best == blank || experiment_is_late(experiment) ||
        (!blank->faults && !gives_up && blank->edges * 3 > best->edges))
        return false;
    bool learned = false;
    for (uint32_t i = 1; i < count; i++)
        learned |= teach_need(experiment, site, &tallies[i], best, blank);
    return learned;
}

void initial_review(struct experiment *experiment)
{
    FOR_LAST_SITES (site, experiment) {
        const struct rule *rule = experiment_rule(experiment, site, RULE_INIT_WITH);
        if (rule && rule->source == SOURCE_FAULT && initial_is_struct(experiment, site))
            initial_find_need(experiment, site);
    }
}

// Runs the trial, and says whether its call frees what the struct holds, and allocates nothing, as
// one that grows a buffer would.
static bool frees_contents(struct experiment *experiment, const struct site *site)
{
    struct stmt *call = experiment->mirror[site->call];
    uint32_t first = call->index;
    uint32_t end = first;
    struct stmt *object = stmt_object(call->operands[site->path.steps[0]]);
    load_pointers(&experiment->trial, object, object->type, (struct rule_path){0}, &end);
    experiment_run(experiment, RUN_OBSERVE);
    bool frees = false;
    for (uint32_t i = first; i < end; i++)
        frees |= experiment_event(experiment, EVENT_FREED, call, i) != NULL;
    uint64_t allocated = experiment->run->allocated;
    if (!frees || experiment->run->outcome != OUTCOME_DONE)
        return false;
    experiment->trial.count = call->index;
    bool allocates = experiment_run(experiment, 0)->allocated != allocated;
    experiment->trial.count++;
    return !allocates;
}

bool initial_find_release(struct experiment *experiment, const struct site *site)
{
    const struct sort *sort = rules_sort(experiment->rules, site->type);
    if (!sort || experiment_rule(experiment, site, RULE_INIT) || site->type->const_target)
        return false;
    experiment_begin(experiment);
    bool frees = frees_contents(experiment, site);
    // One that takes a zeroed struct too may not have been seen with any other.
    for (uint32_t i = 0; !frees && i < MIN_OF(sort->initialiser_count, MOST_INITIALISERS); i++) {
        experiment_begin(experiment);
        frees = insert_initialiser(experiment, &sort->initialisers[i], true,
                                   experiment->mirror[site->call], site->path.steps[0], NULL) &&
                frees_contents(experiment, site);
    }
    struct lesson lesson = experiment_observation(experiment, site, RULE_RELEASE);
    return frees && teach(experiment->learner, &lesson, "the call freed what the struct holds");
}
