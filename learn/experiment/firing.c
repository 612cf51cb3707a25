#include "learn/experiment/firing.h"

#include "learn/experiment/results.h"
#include "prog/body.h"
#include "prog/generate/entering.h"
#include "prog/generate/invent.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/value.h"
#include "runner/fault.h"

#include <ctype.h>
#include <string.h>

// Given beside the callback, and then mentioned in later text. It has one letter, as the number
// beside it may be its length or its arity.
#define NAME "f"

enum {
    REGISTRATIONS = 6,  // That are tried, for one to build on.
    TRIGGERS = 80,      // That are tried on that one.
    MOST_ROUNDS = 16,   // Of both, for one function.
    MOST_OFFERS = 4,    // Sorts that are sought in one load.
    PHRASE_TRIES = 8,   // To draw a word that has a blank in it.
    RUNNER_WEIGHT = 32, // Of a function that is named for running something.
    WORKED = 1 << 20,   // Above any number of edges.
};

// Enters a callback of the trial's loads from `first` up to `end`, during `call`. If the sort
// arrives there, keeps the program for it.
static bool keep_if_given(struct experiment *experiment, uint32_t first, uint32_t end,
                          struct stmt *call, const struct sort *sort)
{
    struct generator generator = experiment->generator;
    struct learner *learner = experiment->learner;
    struct slot callback;
    generator.tame = true;
    if (body_find(generator.prog) || !entering_pick(&generator, first, end, sort, &callback))
        return false;
    entering_open(&generator, &callback, call);
    struct stmt *handle = entering_take(&generator, sort);
    // Programs that have the calling object have no need of a callback to get one of its sort.
    lifetime_until(generator.prog, generator.rules, generator.prog->count);
    if (!handle || body_is_calling_sort(generator.prog, sort) ||
        experiment_run_other(experiment, generator.prog, 0)->outcome != OUTCOME_DONE)
        return false;
    pool_keep_whole(&learner->pool, pool_key_of_sort(sort), &learner->rng, generator.prog, handle);
    return true;
}

// The string or bytes that an argument points to, if they are free to be any text.
static struct stmt *text_of(const struct rules *rules, struct stmt *call, uint32_t argument)
{
    struct slot slot = slot_of_argument(rules, call, argument);
    struct stmt *array = slot.type->kind == TYPE_POINTER ? slot_pointee(&slot) : NULL;
    bool is_text = array && stmt_is_array(array) && !array->operand_count &&
                   array->value.domain != DOMAIN_FIXED && type_is_byte(array->type->target) &&
                   slot.type->const_target && slot.type->target->kind != TYPE_VOID;
    return is_text ? array : NULL;
}

static void set_text(struct prog *prog, struct stmt *array, const char *text)
{
    value_set_string(&array->value, &prog->arena, text, strlen(text), false);
}

static bool handles_sort(const struct rules *rules, const struct function *function,
                         const struct sort *sort)
{
    return rules_takes_sort(rules, function, sort) ||
           rules_of(rules, function)->result.sort == sort;
}

static const struct function *pick_registrar(struct experiment *experiment, const struct sort *sort)
{
    const struct api *api = experiment->learner->api;
    const struct function *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        if (entering_takes_callback_for(experiment->rules, function, sort) &&
            !handles_sort(experiment->rules, function, sort) &&
            rng_takes(experiment->generator.rng, &total,
                      rules_of(experiment->rules, function)->weight))
            picked = function;
    }
    return picked;
}

// Makes a trial that hands over a callback for the sort. Callbacks may exclude each other.
static bool make_registration(struct experiment *experiment, const struct function *registrar,
                              const struct sort *sort)
{
    struct generator generator = experiment->generator;
    generator.tame = rng_percent(generator.rng, 60);
    generate_program(&generator, registrar);
    struct stmt *call = prog_target(generator.prog);
    struct slot callback;
    if (!entering_pick(&generator, 0, call->index, sort, &callback))
        return false;
    bool is_alone = rng_percent(generator.rng, 60), is_named = rng_percent(generator.rng, 80);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *operand = call->operands[i], *text = text_of(generator.rules, call, i);
        if (text && is_named)
            set_text(generator.prog, text, NAME);
        else if (is_alone && operand->value.kind == VALUE_CALLBACK && operand != callback.user)
            value_set_zero(&operand->value);
    }
    return refine(&generator) && prog_target(generator.prog) == call &&
           entering_pick(&generator, 0, call->index, sort, &callback);
}

// Makes the best of a few registrations the base. False if none gets through.
static bool adopt_registration(struct experiment *experiment, const struct function *registrar,
                               const struct sort *sort)
{
    struct prog *trial = &experiment->trial;
    uint32_t best = 0;
    for (int tries = 0; tries < REGISTRATIONS; tries++) {
        if (!make_registration(experiment, registrar, sort) ||
            experiment_run(experiment, RUN_OBSERVE)->outcome != OUTCOME_DONE)
            continue;
        struct stmt *call = prog_target(trial);
        uint32_t score =
            results_call_worked(experiment->rules, trial, experiment->run, call) ? WORKED : 1;
        score += experiment_edges(experiment);
        if (score > best)
            experiment_adopt(experiment, trial, call->index, NULL);
        best = MAX_OF(best, score);
    }
    return best > 0;
}

// Text that mentions the name, mostly as a call, and often after a word that starts a phrase of
// the library's own.
static const char *invent_mention(struct generator *generator)
{
    static const char *const forms[] = {NAME "(1)", NAME "(1)",   NAME "(1)",     NAME "()",
                                        NAME,       NAME "(1,1)", "(" NAME " 1)", NAME " 1"};
    struct rng *rng = generator->rng;
    struct word word = invent_word(rng, generator->prog->api);
    for (int tries = rng_percent(rng, 75) ? 0 : PHRASE_TRIES;
         tries < PHRASE_TRIES && !memchr(word.bytes, ' ', word.size); tries++)
        word = invent_word(rng, generator->prog->api);
    bool has_keyword = rng_percent(rng, 75);
    int length = 0;
    while (has_keyword && (uint32_t)length < word.size && isalpha(word.bytes[length]))
        length++;
    return arena_format(&generator->prog->arena, "%.*s%s%s%s", length, (const char *)word.bytes,
                        length ? " " : "", forms[rng_below(rng, COUNT_OF(forms))],
                        rng_percent(rng, 20) ? ";" : "");
}

static uint32_t trigger_weight(const struct rules *rules, const struct function *function)
{
    const struct subject *subject = rules_of(rules, function);
    if (subject->weight < USUAL_WEIGHT)
        return 0;
    if (name_means(function->name, MEANING_RUNNER))
        return RUNNER_WEIGHT;
    return name_means(function->name, MEANING_INPUT_USER) ? RUNNER_WEIGHT / 4 : 1;
}

// A function that takes one of the trial's objects. With no object, the callback is global.
static const struct function *pick_trigger(struct generator *generator)
{
    struct prog *prog = generator->prog;
    const struct function *picked = NULL;
    uint32_t total = 0;
    lifetime_until(prog, generator->rules, prog->count);
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct sort *sort = prog->stmts[i]->life.dead ? NULL : prog->stmts[i]->life.sort;
        for (uint32_t j = 0; sort && j < sort->user_count; j++)
            if (rng_takes(generator->rng, &total, trigger_weight(generator->rules, sort->users[j])))
                picked = sort->users[j];
    }
    return picked && rng_percent(generator->rng, 95) ? picked : generate_target(generator);
}

// Appends a call that may fire the callback, and tracks it.
static struct stmt *append_trigger(struct experiment *experiment)
{
    struct generator generator = experiment->generator;
    const struct function *function = pick_trigger(&generator);
    if (!function)
        return NULL;
    prog_target(generator.prog)->flags = 0;
    generator.at = generator.prog->count;
    generator.keeps_objects = true;
    generator.tame = rng_percent(generator.rng, 60);
    struct stmt *call = generate_call(&generator, function, 0, NULL);
    call->flags = STMT_TRACKED;
    bool mentions = rng_percent(generator.rng, 80);
    for (uint32_t i = 0; mentions && i < call->operand_count; i++) {
        struct stmt *text = text_of(generator.rules, call, i);
        if (text && text->index > experiment->trial_call->index)
            set_text(generator.prog, text, invent_mention(&generator));
    }
    return call;
}

// The call that is given a callback may well be the one that makes it, so that comes first.
static bool try_triggers(struct experiment *experiment, const struct sort *sort)
{
    for (int tries = 0; tries < TRIGGERS && !experiment_is_late(experiment); tries++) {
        experiment_begin(experiment);
        struct stmt *call = tries ? append_trigger(experiment) : experiment->trial_call;
        while (call && tries && rng_percent(experiment->generator.rng, 20))
            call = append_trigger(experiment);
        if (call && refine(&experiment->generator) && prog_target(&experiment->trial) == call &&
            keep_if_given(experiment, 0, call->index, call, sort))
            return true;
    }
    return false;
}

static bool is_lacking(const struct learner *learner, const struct sort *sort)
{
    return sort->is_opaque && !pool_has(&learner->pool, pool_key_of_sort(sort));
}

static bool is_only_lent(const struct learner *learner, const struct sort *sort)
{
    return entering_is_only_source(learner->rules, sort) && !is_lacking(learner, sort);
}

// Seeks programs for as long as the function takes a sort that is wanted.
static void seek(struct experiment *experiment, const struct function *function,
                 bool (*is_wanted)(const struct learner *, const struct sort *))
{
    const struct usage *usages = rules_of(experiment->rules, function)->usages;
    for (int round = 0; round < MOST_ROUNDS && !experiment_is_late(experiment); round++) {
        const struct sort *sort = NULL;
        for (uint32_t i = function->param_count; i-- > 0;)
            if (usages[i].sort && is_wanted(experiment->learner, usages[i].sort))
                sort = usages[i].sort;
        const struct function *registrar = sort ? pick_registrar(experiment, sort) : NULL;
        if (!registrar)
            return;
        // The callback may be given other handles too.
        if (adopt_registration(experiment, registrar, sort) && try_triggers(experiment, sort))
            firing_harvest(experiment->learner, &experiment->trial);
    }
}

void firing_seek(struct experiment *experiment, const struct function *function)
{
    seek(experiment, function, is_lacking);
}

void firing_seek_others(struct experiment *experiment, const struct function *function)
{
    seek(experiment, function, is_only_lent);
}

// The sorts that callbacks in a value are given, and that no call can give or has yet given.
struct offers {
    const struct sort *items[MOST_OFFERS];
    size_t count;
};

static void find_offers(const struct learner *learner, const struct value *value,
                        struct offers *offers)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        find_offers(learner, &value->items[i], offers);
    const struct type *signature = value->kind == VALUE_CALLBACK ? value->type->target : NULL;
    for (uint32_t i = 0; signature && i < signature->members->count; i++) {
        const struct sort *sort = entering_sort_of(learner->rules, signature, i);
        if (sort && offers->count < MOST_OFFERS &&
            (is_lacking(learner, sort) || entering_is_only_source(learner->rules, sort)))
            offers->items[offers->count++] = sort;
    }
}

// The first call during which a callback of that load runs; NULL if there is none.
static const struct stmt *find_firing(struct learner *learner, const struct prog *prog,
                                      const struct stmt *load)
{
    const struct shared_run *run = learner_run(learner, prog, RUN_OBSERVE, LEARNER_TIMEOUT_MS);
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        if (event->kind == EVENT_CALLBACK && event->subject == load->index &&
            event->call > load->index && event->call < prog->count &&
            prog->stmts[event->call]->kind == STMT_CALL)
            return prog->stmts[event->call];
    }
    return NULL;
}

void firing_harvest(struct learner *learner, const struct prog *prog)
{
    struct experiment experiment;
    experiment_open(&experiment, learner, 0);
    for (uint32_t i = 0; i < prog->count; i++) {
        struct offers offers = {0};
        find_offers(learner, &prog->stmts[i]->value, &offers);
        const struct stmt *call = offers.count ? find_firing(learner, prog, prog->stmts[i]) : NULL;
        for (size_t j = 0; call && j < offers.count; j++) {
            prog_copy(&experiment.trial, prog);
            experiment.trial.count = call->index + 1;
            keep_if_given(&experiment, i, i + 1, experiment.trial.stmts[call->index],
                          offers.items[j]);
        }
    }
    experiment_close(&experiment);
}

// The signature of a fault, whichever call it is laid to.
static uint64_t place_of(struct shared_fault fault, const struct prog *prog)
{
    fault.statement = NO_STATEMENT;
    return fault_signature(&fault, prog);
}

void firing_shed_body(struct experiment *experiment)
{
    const struct stmt *enter = body_find(&experiment->base);
    if (!enter || !experiment->fault.is_after_body)
        return;
    experiment_begin(experiment);
    experiment->trial.count = enter->index;
    const struct shared_run *run = experiment_run(experiment, 0);
    if (experiment_faulted(experiment) &&
        place_of(run->fault, &experiment->trial) == place_of(experiment->fault, &experiment->base))
        experiment_adopt_fault(experiment, &experiment->trial, run);
}
