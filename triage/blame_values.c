// Doubts about single values: NULL, extreme numbers, and callbacks that do nothing.
#include "learn/fault.h"
#include "prog/names.h"
#include "prog/value.h"
#include "triage/blame.h"

// Of a change on the fault, from the least telling up.
enum effect {
    EFFECT_UNKNOWN, // The program did not get as far as its last call.
    EFFECT_CURE,
    EFFECT_NONE,
};

// Runs the trial. If it keeps the rules and faults alike, it becomes the base, and sites are new.
static enum effect try_effect(struct lab *lab)
{
    if (!lab_refine(lab))
        return EFFECT_UNKNOWN;
    lab_run(lab, 0);
    if (lab_faulted_alike(lab)) {
        lab_adopt_trial(lab);
        return EFFECT_NONE;
    }
    bool got_there =
        lab_finished(lab) ||
        (lab_faulted(lab) && fault_call(&lab->run->fault, &lab->trial) == prog_target(&lab->trial));
    return got_there ? EFFECT_CURE : EFFECT_UNKNOWN;
}

static bool is_stand_in(const struct site *site)
{
    return site->kind == VALUE_CALLBACK && !site->is_dutiful;
}

static bool replace_by_null(struct lab *lab, const struct site *site, int attempt)
{
    return attempt == 0 && !lab_rule(lab, site, RULE_NON_NULL) && lab_set_null(lab, site);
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
    for (uint32_t i = 0; name_has(site->type->name, "type kind") && i < site->type->members->count;
         i++)
        if ((uint64_t)site->type->members->items[i].value == site->bits)
            return name_has(site->type->members->items[i].name, "none invalid unknown");
    return false;
}

static bool is_odd_integer(const struct site *site)
{
    if (site->kind == VALUE_INT && site->type->kind == TYPE_ENUM)
        return !is_enumerator(site) || is_placeholder(site);
    return site_is_number(site) && (site_number(site) < 0 || site_number(site) > ORDINARY);
}

static bool replace_by_ordinary(struct lab *lab, const struct site *site, int attempt)
{
    static const uint64_t numbers[] = {1, 0, 2, 3, 8, 16, 100, 1000, ORDINARY};
    if (site->type->kind == TYPE_ENUM)
        return blame_replace(lab, site, attempt);
    return attempt < (int)COUNT_OF(numbers) && lab_set_int(lab, site, numbers[attempt]);
}

// No size or offset is this large, though a check that overflows may let it pass.
static bool is_vast(const struct site *site)
{
    return site_is_number(site) && site_number(site) > INT64_MAX;
}

// It is what an object of the last call is copied from, so without it that object is hollow.
static bool is_template(const struct lab *lab, const struct site *site)
{
    bool is_used = false;
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == lab->call->index; i++)
        is_used |= lab->sites[i].source == site->call;
    return is_used && site->type->canon == lab_function(lab, site)->result->canon;
}

// Such a value is to blame unless the fault is seen without it.
static bool is_prime_suspect(const struct lab *lab, const struct site *site)
{
    bool is_null = site->kind == VALUE_ZERO && (site->path.depth == 1 || site->is_element) &&
                   lab->fault.kind == FAULT_NULL;
    return is_vast(site) || (site->call == lab->call->index && (site->is_handle || is_null)) ||
           (is_null && is_template(lab, site));
}

// Tries to do without each doubtful value. Gives the first that the fault needs, or NULL.
static const struct site *find_needed(struct lab *lab, bool (*is_doubtful)(const struct site *),
                                      bool (*replace)(struct lab *, const struct site *,
                                                      int attempt))
{
    const struct site *needed = NULL;
    unsigned replaced = 0;
    for (uint32_t i = 0; i < lab->site_count && replaced < 4 * TRIES; i++) {
        if (!is_doubtful(&lab->sites[i]))
            continue;
        enum effect effect = EFFECT_UNKNOWN;
        for (int attempt = 0; effect != EFFECT_NONE && attempt < 2 * TRIES; attempt++) {
            lab_begin(lab);
            enum effect latest =
                replace(lab, &lab->sites[i], attempt) ? try_effect(lab) : EFFECT_UNKNOWN;
            effect = MAX_OF(effect, latest);
        }
        if (effect == EFFECT_NONE) { // The sites are those of a new base.
            needed = NULL;
            replaced++;
            i = UINT32_MAX;
        } else if (!needed && (effect == EFFECT_CURE || is_stand_in(&lab->sites[i]) ||
                               is_prime_suspect(lab, &lab->sites[i]))) {
            needed = &lab->sites[i];
        }
    }
    return needed;
}

bool blame_varargs(struct lab *lab, struct judgement *judgement)
{
    return fault_may_lack_arguments(&lab->base, lab->learner->rules) &&
           blame_conclude(judgement, VERDICT_MISUSE,
                          "A variadic function was given guesses for its variable arguments.");
}

static bool is_vouched_for(const struct lab *lab, const struct value *callback)
{
    bool is_dutiful = false;
    for (uint32_t i = 0; i < lab->site_count; i++) {
        if (lab->sites[i].value == callback && !lab->sites[i].is_dutiful)
            return false;
        is_dutiful |= lab->sites[i].value == callback;
    }
    return is_dutiful;
}

// One that has behaved as in the event, or with no event, any. A large struct has more values than
// sites, so this goes by the values.
static bool holds_stand_in(const struct lab *lab, const struct value *value,
                           const struct shared_event *event)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (holds_stand_in(lab, &value->items[i], event))
            return true;
    return value->kind == VALUE_CALLBACK && (!event || event->value == value->behaviour) &&
           !is_vouched_for(lab, value);
}

// One that is never called can have broken no contract.
static bool may_call_stand_in(struct lab *lab)
{
    lab_begin(lab);
    const struct shared_run *run = lab_run(lab, RUN_OBSERVE);
    bool is_unseen = run->outcome == OUTCOME_REFUSED || run->event_count == SHARED_EVENTS;
    for (uint32_t i = 0; is_unseen && i < lab->base.count; i++)
        if (holds_stand_in(lab, &lab->base.stmts[i]->value, NULL))
            return true;
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        if (event->kind == EVENT_CALLBACK && event->subject < lab->base.count &&
            holds_stand_in(lab, &lab->base.stmts[event->subject]->value, event))
            return true;
    }
    return false;
}

bool blame_callback(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_stand_in, replace_by_null);
    return may_call_stand_in(lab) &&
           blame_conclude(
               judgement, VERDICT_MISUSE,
               "It needs the callback in %s, which is a stand-in and may break its contract.",
               site ? blame_name_site(lab, site) : "one of the program's objects");
}

bool blame_null(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_null_argument, blame_replace);
    return site && blame_conclude(judgement, VERDICT_HARDENING, "It happens only with NULL for %s.",
                                  blame_name_site(lab, site));
}

// Most callbacks are optional, but not one that is the object's way to read or write.
bool blame_no_stream(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; lab->fault.kind == FAULT_NULL && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->kind != VALUE_ZERO || site->path.depth != 1 || !type_is_callback(site->type) ||
            !site_is_named(site, "read write input output"))
            continue;
        lab_begin(lab);
        if (!lab_set_new(lab, site))
            continue;
        lab_run(lab, 0);
        if (lab->run->outcome != OUTCOME_REFUSED && !lab_faulted_alike(lab))
            return blame_conclude(judgement, VERDICT_HARDENING, "It happens only with NULL for %s.",
                                  blame_name_site(lab, site));
    }
    return false;
}

static bool is_costly(const struct lab *lab)
{
    return lab->fault.kind == FAULT_TIMEOUT || lab->fault.kind == FAULT_MEMORY;
}

// One value that faults among neighbours that do not is a hole in the domain, not its edge.
static bool has_faulting_neighbours(struct lab *lab, const struct site *site)
{
    __int128 number = site_number(site);
    const __int128 others[] = {number + 1, number - 1, number - number / 8, number + number / 8 - 2,
                               number * 2};
    unsigned faults = 0;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        lab_begin(lab);
        faults += lab_set_int(lab, site, (uint64_t)others[i]) &&
                  lab_run(lab, 0)->outcome == OUTCOME_FAULT;
    }
    return faults >= 2;
}

bool blame_integer(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_odd_integer, replace_by_ordinary);
    if (!site || (site->type->kind != TYPE_ENUM && !has_faulting_neighbours(lab, site) &&
                  (site->call == lab->call->index || !is_vast(site))))
        return false;
    if (is_costly(lab) && site_number(site) > 0)
        return blame_conclude(judgement, VERDICT_MISUSE,
                              "The caller asked for this much time or memory, with %s.",
                              blame_name_site(lab, site));
    return blame_conclude(
        judgement, VERDICT_HARDENING, "It needs %s for %s, which the library could refuse.",
        site->type->kind == TYPE_ENUM ? is_placeholder(site) ? "an enumerator that stands for none"
                                                             : "a value that is not of the enum"
        : site_number(site) < 0       ? "a negative number"
                                      : "a very large number",
        blame_name_site(lab, site));
}

static bool is_number_named(const struct site *site, const char *words)
{
    return site_is_number(site) && site_is_named(site, words);
}

// A number that names something in the library has a domain that may be small, or empty.
bool blame_index(struct lab *lab, struct judgement *judgement)
{
    bool is_by_pointer = lab->fault.kind == FAULT_NULL || lab->fault.kind == FAULT_SEGV;
    for (uint32_t i = 0; is_by_pointer && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->call != lab->call->index || site->path.depth != 1 || !site->bits ||
            !is_number_named(site, "id index idx num slot"))
            continue;
        lab_begin(lab);
        if (lab_set_int(lab, site, 0) && lab_run(lab, 0)->outcome == OUTCOME_DONE &&
            has_faulting_neighbours(lab, site))
            return blame_conclude(judgement, VERDICT_HARDENING,
                                  "It needs a number for %s that names nothing.",
                                  blame_name_site(lab, site));
    }
    return false;
}

bool blame_reversed(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i + 1 < lab->site_count; i++) {
        const struct site *low = &lab->sites[i], *high = low + 1;
        if (low->call != high->call || !is_number_named(low, "min low lo start begin first from") ||
            !is_number_named(high, "max high hi end stop last to") ||
            site_number(low) <= site_number(high))
            continue;
        lab_begin(lab);
        if (lab_set_int(lab, low, high->bits) && lab_set_int(lab, high, low->bits) &&
            try_effect(lab) == EFFECT_CURE)
            return blame_conclude(judgement, VERDICT_HARDENING,
                                  "It needs a range that ends before it starts, at %s.",
                                  blame_name_site(lab, low));
    }
    return false;
}

static bool is_float(const struct site *site)
{
    return site->type->kind == TYPE_FLOAT && site->kind == VALUE_BYTES && site->is_extreme;
}

bool blame_float(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_float, blame_replace);
    return site && blame_conclude(judgement, VERDICT_HARDENING,
                                  "It needs a NaN, an infinity or a vast number for %s.",
                                  blame_name_site(lab, site));
}

bool blame_size_in_data(struct lab *lab, struct judgement *judgement)
{
    return lab->fault.kind == FAULT_MEMORY &&
           blame_conclude(judgement, VERDICT_HARDENING,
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

bool blame_empty_table(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; lab->fault.kind == FAULT_NULL && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        // A call may fill the table in, but one that registers it only links it to others.
        bool is_filled = (site->is_initialised || lab_rule(lab, site, RULE_INIT)) &&
                         !name_has(lab_function(lab, site)->name, "register install");
        if (site->kind == VALUE_ADDRESS && site->object != NO_OBJECT && !is_filled &&
            is_empty_table(lab->base.stmts[site->object]))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The program gives a table with no methods in it as %s.",
                                  blame_name_site(lab, site));
    }
    return false;
}
