// Doubts about single values: NULL, extreme numbers, and callbacks that do nothing.
#include "api/lexicon.h"
#include "prog/value.h"
#include "runner/fault.h"
#include "triage/doubts/doubt.h"

// Of a change on the fault, from the least telling up.
enum effect {
    EFFECT_UNKNOWN, // The program did not get as far as its last call.
    EFFECT_CURE,
    EFFECT_NONE,
};

// Runs the trial. If it keeps the rules and faults alike, it becomes the base, and sites are new.
static enum effect try_effect(struct experiment *experiment)
{
    if (!experiment_refine(experiment))
        return EFFECT_UNKNOWN;
    experiment_run(experiment, 0);
    if (experiment_faulted_alike(experiment)) {
        experiment_adopt_fault(experiment, &experiment->trial, experiment->run);
        return EFFECT_NONE;
    }
    bool got_there = experiment_finished(experiment) ||
                     (experiment_faulted(experiment) &&
                      fault_call(&experiment->run->fault, &experiment->trial) ==
                          prog_target(&experiment->trial));
    return got_there ? EFFECT_CURE : EFFECT_UNKNOWN;
}

static bool is_stand_in(const struct site *site)
{
    return site->kind == VALUE_CALLBACK && !site->is_dutiful;
}

static bool replace_by_null(struct experiment *experiment, const struct site *site, int attempt)
{
    return attempt == 0 && !experiment_rule(experiment, site, RULE_NON_NULL) &&
           experiment_set_null(experiment, site);
}

// NULL where something was to be given, and not room for a result or a field left to the library.
static bool is_null_argument(const struct site *site)
{
    if (site->type->kind != TYPE_POINTER || site->kind != VALUE_ZERO)
        return false;
    if (site->path.depth == 1)
        return !type_is_callback(site->type);
    bool is_room = site->place.steps[site->place.depth - 1] == STEP_EACH && !site->is_element;
    return !is_room && !site->is_initialised;
}

static bool is_enumerator(const struct site *site)
{
    bool is_known = false;
    uint64_t all = 0;
    for (uint32_t i = 0; i < site->type->members->count; i++) {
        is_known |= (uint64_t)site->type->members->items[i].value == site->bits;
        all |= (uint64_t)site->type->members->items[i].value;
    }
    // Flags may be joined, but only where the enumerators do not simply count.
    return is_known || (!(site->bits & ~all) &&
                        site->type->members->count <= (uint32_t)__builtin_popcountll(all) + 1);
}

// Among the kinds of a thing, one that says that there is none.
static bool is_placeholder(const struct site *site)
{
    for (uint32_t i = 0;
         name_means(site->type->name, MEANING_KIND) && i < site->type->members->count; i++)
        if ((uint64_t)site->type->members->items[i].value == site->bits)
            return name_means(site->type->members->items[i].name, MEANING_PLACEHOLDER);
    return false;
}

static bool is_odd_integer(const struct site *site)
{
    if (site->kind == VALUE_INT && site->type->kind == TYPE_ENUM)
        return !is_enumerator(site) || is_placeholder(site);
    return site_is_number(site) && (site_number(site) < 0 || site_number(site) > ORDINARY);
}

static bool replace_by_ordinary(struct experiment *experiment, const struct site *site, int attempt)
{
    static const uint64_t numbers[] = {1, 0, 2, 3, 8, 16, 100, 1000, ORDINARY};
    if (site->type->kind == TYPE_ENUM)
        return doubt_replace(experiment, site, attempt);
    return attempt < (int)COUNT_OF(numbers) &&
           experiment_set_int(experiment, site, numbers[attempt]);
}

// No size or offset is this large, though a check that overflows may let it pass.
static bool is_vast(const struct site *site)
{
    return site_is_number(site) && site_number(site) > INT64_MAX;
}

// It is what an object of the last call is copied from, so without it that object is hollow.
static bool is_template(const struct experiment *experiment, const struct site *site)
{
    bool is_used = false;
    for (uint32_t i = 0;
         i < experiment->site_count && experiment->sites[i].call == experiment->call->index; i++)
        is_used |= experiment->sites[i].source == site->call;
    return is_used && site->type->canon == experiment_function(experiment, site)->result->canon;
}

// Such a value is to blame unless the fault is seen without it.
static bool is_prime_suspect(const struct experiment *experiment, const struct site *site)
{
    bool is_null = site->kind == VALUE_ZERO && (site->path.depth == 1 || site->is_element) &&
                   experiment->fault.kind == FAULT_NULL;
    return is_vast(site) ||
           (site->call == experiment->call->index && (site->is_handle || is_null)) ||
           (is_null && is_template(experiment, site));
}

// Tries to do without each doubtful value. Gives the first that the fault needs, or NULL.
static const struct site *
find_needed(struct experiment *experiment, bool (*is_doubtful)(const struct site *),
            bool (*replace)(struct experiment *, const struct site *, int attempt))
{
    const struct site *needed = NULL;
    unsigned replaced = 0;
    for (uint32_t i = 0; i < experiment->site_count && replaced < 4 * TRIES; i++) {
        if (!is_doubtful(&experiment->sites[i]))
            continue;
        enum effect effect = EFFECT_UNKNOWN;
        for (int attempt = 0; effect != EFFECT_NONE && attempt < 2 * TRIES; attempt++) {
            experiment_begin(experiment);
            enum effect latest = replace(experiment, &experiment->sites[i], attempt)
                                     ? try_effect(experiment)
                                     : EFFECT_UNKNOWN;
            effect = MAX_OF(effect, latest);
        }
        if (effect == EFFECT_NONE) { // The sites are those of a new base.
            needed = NULL;
            replaced++;
            i = UINT32_MAX;
        } else if (!needed && (effect == EFFECT_CURE || is_stand_in(&experiment->sites[i]) ||
                               is_prime_suspect(experiment, &experiment->sites[i]))) {
            needed = &experiment->sites[i];
        }
    }
    return needed;
}

bool doubt_varargs(struct experiment *experiment, struct judgement *judgement)
{
    return fault_may_lack_arguments(&experiment->base, experiment->learner->rules) &&
           doubt_conclude(judgement, VERDICT_MISUSE,
                          "A variadic function was given guesses for its variable arguments.");
}

static bool is_vouched_for(const struct experiment *experiment, const struct value *callback)
{
    bool is_dutiful = false;
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        if (experiment->sites[i].value == callback && !experiment->sites[i].is_dutiful)
            return false;
        is_dutiful |= experiment->sites[i].value == callback;
    }
    return is_dutiful;
}

// One that has behaved as in the event, or with no event, any. A large struct has more values than
// sites, so this goes by the values.
static bool holds_stand_in(const struct experiment *experiment, const struct value *value,
                           const struct shared_event *event)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (holds_stand_in(experiment, &value->items[i], event))
            return true;
    return value->kind == VALUE_CALLBACK && (!event || event->value == value->behaviour) &&
           !is_vouched_for(experiment, value);
}

// One that is never called can have broken no contract.
static bool may_call_stand_in(struct experiment *experiment)
{
    experiment_begin(experiment);
    const struct shared_run *run = experiment_run(experiment, RUN_OBSERVE);
    bool is_unseen = run->outcome == OUTCOME_REFUSED || run->event_count == SHARED_EVENTS;
    for (uint32_t i = 0; is_unseen && i < experiment->base.count; i++)
        if (holds_stand_in(experiment, &experiment->base.stmts[i]->value, NULL))
            return true;
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        if (event->kind == EVENT_CALLBACK && event->subject < experiment->base.count &&
            holds_stand_in(experiment, &experiment->base.stmts[event->subject]->value, event))
            return true;
    }
    return false;
}

bool doubt_callback(struct experiment *experiment, struct judgement *judgement)
{
    const struct site *site = find_needed(experiment, is_stand_in, replace_by_null);
    return may_call_stand_in(experiment) &&
           doubt_conclude(
               judgement, VERDICT_MISUSE,
               "It needs the callback in %s, which is a stand-in and may break its contract.",
               site ? doubt_name_site(experiment, site) : "one of the program's objects");
}

bool doubt_null(struct experiment *experiment, struct judgement *judgement)
{
    const struct site *site = find_needed(experiment, is_null_argument, doubt_replace);
    return site && doubt_conclude(judgement, VERDICT_HARDENING, "It happens only with NULL for %s.",
                                  doubt_name_site(experiment, site));
}

// Most callbacks are optional, but not one that is the object's way to read or write.
bool doubt_no_stream(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_NULL && i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->kind != VALUE_ZERO || site->path.depth != 1 || !type_is_callback(site->type) ||
            !site_is_named(site, MEANING_INPUT_OR_OUTPUT))
            continue;
        experiment_begin(experiment);
        if (!experiment_set_new(experiment, site))
            continue;
        experiment_run(experiment, 0);
        if (experiment->run->outcome != OUTCOME_REFUSED && !experiment_faulted_alike(experiment))
            return doubt_conclude(judgement, VERDICT_HARDENING, "It happens only with NULL for %s.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}

static bool is_costly(const struct experiment *experiment)
{
    return experiment->fault.kind == FAULT_TIMEOUT || experiment->fault.kind == FAULT_MEMORY;
}

// One value that faults among neighbours that do not is a hole in the domain, not its edge.
static bool has_faulting_neighbours(struct experiment *experiment, const struct site *site)
{
    __int128 number = site_number(site);
    const __int128 others[] = {number + 1, number - 1, number - number / 8, number + number / 8 - 2,
                               number * 2};
    unsigned faults = 0;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        experiment_begin(experiment);
        faults += experiment_set_int(experiment, site, (uint64_t)others[i]) &&
                  experiment_run(experiment, 0)->outcome == OUTCOME_FAULT;
    }
    return faults >= 2;
}

bool doubt_integer(struct experiment *experiment, struct judgement *judgement)
{
    const struct site *site = find_needed(experiment, is_odd_integer, replace_by_ordinary);
    if (!site || (site->type->kind != TYPE_ENUM && !has_faulting_neighbours(experiment, site) &&
                  (site->call == experiment->call->index || !is_vast(site))))
        return false;
    if (is_costly(experiment) && site_number(site) > 0)
        return doubt_conclude(judgement, VERDICT_MISUSE,
                              "The caller asked for this much time or memory, with %s.",
                              doubt_name_site(experiment, site));
    return doubt_conclude(
        judgement, VERDICT_HARDENING, "It needs %s for %s, which the library could refuse.",
        site->type->kind == TYPE_ENUM ? is_placeholder(site) ? "an enumerator that stands for none"
                                                             : "a value that is not of the enum"
        : site_number(site) < 0       ? "a negative number"
                                      : "a very large number",
        doubt_name_site(experiment, site));
}

static bool is_number_named(const struct site *site, enum meaning meaning)
{
    return site_is_number(site) && site_is_named(site, meaning);
}

// A number that names something in the library has a domain that may be small, or empty.
bool doubt_index(struct experiment *experiment, struct judgement *judgement)
{
    bool is_by_pointer =
        experiment->fault.kind == FAULT_NULL || experiment->fault.kind == FAULT_SEGV;
    for (uint32_t i = 0; is_by_pointer && i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->call != experiment->call->index || site->path.depth != 1 || !site->bits ||
            !is_number_named(site, MEANING_INDEX))
            continue;
        experiment_begin(experiment);
        if (experiment_set_int(experiment, site, 0) &&
            experiment_run(experiment, 0)->outcome == OUTCOME_DONE &&
            has_faulting_neighbours(experiment, site))
            return doubt_conclude(judgement, VERDICT_HARDENING,
                                  "It needs a number for %s that names nothing.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}

bool doubt_reversed(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i + 1 < experiment->site_count; i++) {
        const struct site *low = &experiment->sites[i], *high = low + 1;
        if (low->call != high->call || !is_number_named(low, MEANING_LOWER_BOUND) ||
            !is_number_named(high, MEANING_UPPER_BOUND) || site_number(low) <= site_number(high))
            continue;
        experiment_begin(experiment);
        if (experiment_set_int(experiment, low, high->bits) &&
            experiment_set_int(experiment, high, low->bits) &&
            try_effect(experiment) == EFFECT_CURE)
            return doubt_conclude(judgement, VERDICT_HARDENING,
                                  "It needs a range that ends before it starts, at %s.",
                                  doubt_name_site(experiment, low));
    }
    return false;
}

static bool is_float(const struct site *site)
{
    return site->type->kind == TYPE_FLOAT && site->kind == VALUE_BYTES && site->is_extreme;
}

bool doubt_float(struct experiment *experiment, struct judgement *judgement)
{
    const struct site *site = find_needed(experiment, is_float, doubt_replace);
    return site && doubt_conclude(judgement, VERDICT_HARDENING,
                                  "It needs a NaN, an infinity or a vast number for %s.",
                                  doubt_name_site(experiment, site));
}

bool doubt_size_in_data(struct experiment *experiment, struct judgement *judgement)
{
    return experiment->fault.kind == FAULT_MEMORY &&
           doubt_conclude(judgement, VERDICT_HARDENING,
                          "The library allocates as much as its input says, with no limit.");
}

// A struct of several methods, of which the program set none.
static bool is_empty_table(const struct stmt *object)
{
    if (object->kind != STMT_LOAD || object->type->kind != TYPE_STRUCT ||
        !value_is_blank(&object->value))
        return false;
    unsigned methods = 0;
    for (uint32_t i = 0; i < object->type->members->count; i++)
        methods += type_is_callback(object->type->members->items[i].type);
    return methods > 3;
}

bool doubt_empty_table(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_NULL && i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        // A call may fill the table in, but one that registers it only links it to others.
        bool is_filled =
            (site->is_initialised || experiment_rule(experiment, site, RULE_INIT)) &&
            !name_means(experiment_function(experiment, site)->name, MEANING_REGISTRATION);
        if (site->kind == VALUE_ADDRESS && site->object != NO_OBJECT && !is_filled &&
            is_empty_table(experiment->base.stmts[site->object]))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The program gives a table with no methods in it as %s.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}
