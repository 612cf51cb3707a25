#include "triage/suspects.h"

#include "learn/extent.h"
#include "learn/fault.h"
#include "learn/lengths.h"
#include "learn/origins.h"
#include "prog/buffers.h"
#include "prog/lifetime.h"

#include "prog/names.h"
#include "prog/refine.h"
#include "prog/value.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    TRIES = 6,
    ORDINARY = 4096, // No integer up to this is doubted for its size alone.
};

bool suspects_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(judgement->reason, sizeof judgement->reason, format, args);
    va_end(args);
    judgement->verdict = verdict;
    return true;
}

// "argument 1 (size) of f".
static const char *name_site(struct lab *lab, const struct site *site)
{
    const struct function *function = lab_function(lab, site);
    const char *name = site->name ? site->name : "";
    return arena_format(&lab->base.arena, "%sargument %u%s%s%s of %s",
                        site->path.depth > 1 ? "a part of " : "", site->path.steps[0],
                        *name ? " (" : "", name, *name ? ")" : "", function->name);
}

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
    return site->kind == VALUE_CALLBACK;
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
    return site->path.depth == 1
               ? !type_is_callback(site->type)
               : site->place.steps[site->place.depth - 1] != STEP_EACH && !site->is_initialised;
}

static bool replace_by_anything(struct lab *lab, const struct site *site, int attempt)
{
    lab->generator.tame = attempt < 2;
    bool replaced = attempt < TRIES && lab_set_new(lab, site);
    lab->generator.tame = false;
    return replaced;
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

static bool is_odd_integer(const struct site *site)
{
    if (site->kind == VALUE_INT && site->type->kind == TYPE_ENUM)
        return !is_enumerator(site);
    return site_is_number(site) && (site_number(site) < 0 || site_number(site) > ORDINARY);
}

static bool replace_by_ordinary(struct lab *lab, const struct site *site, int attempt)
{
    static const uint64_t numbers[] = {1, 0, 2, 3, 8, 16, 100, 1000, ORDINARY};
    if (site->type->kind == TYPE_ENUM)
        return replace_by_anything(lab, site, attempt);
    return attempt < (int)COUNT_OF(numbers) && lab_set_int(lab, site, numbers[attempt]);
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
        } else if (!needed && (effect == EFFECT_CURE || is_stand_in(&lab->sites[i]))) {
            needed = &lab->sites[i];
        }
    }
    return needed;
}

static bool blame_varargs(struct lab *lab, struct judgement *judgement)
{
    return fault_may_lack_arguments(&lab->base, lab->learner->rules) &&
           suspects_conclude(
               judgement, VERDICT_MISUSE,
               "A variadic function was given only zeros for its variable arguments.");
}

static bool blame_callback(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_stand_in, replace_by_null);
    if (!site)
        return false;
    // One that is required, and never called, can have broken no contract.
    lab_begin(lab);
    lab_run(lab, RUN_OBSERVE);
    bool was_called = false;
    for (uint32_t i = 0; i < lab->run->event_count; i++)
        was_called |= lab->run->events[i].kind == EVENT_CALLBACK;
    return was_called &&
           suspects_conclude(
               judgement, VERDICT_MISUSE,
               "It needs the callback in %s, which does nothing and may so break its contract.",
               name_site(lab, site));
}

static bool blame_null(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_null_argument, replace_by_anything);
    return site && suspects_conclude(judgement, VERDICT_HARDENING,
                                     "It happens only with NULL for %s.", name_site(lab, site));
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

static bool blame_integer(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_odd_integer, replace_by_ordinary);
    if (!site || (site->type->kind != TYPE_ENUM && !has_faulting_neighbours(lab, site)))
        return false;
    if (is_costly(lab) && site_number(site) > 0)
        return suspects_conclude(judgement, VERDICT_MISUSE,
                                 "The caller asked for this much time or memory, with %s.",
                                 name_site(lab, site));
    return suspects_conclude(judgement, VERDICT_HARDENING,
                             "It needs %s for %s, which the library could refuse.",
                             site->type->kind == TYPE_ENUM ? "a value that is not of the enum"
                             : site_number(site) < 0       ? "a negative number"
                                                           : "a very large number",
                             name_site(lab, site));
}

static bool is_float(const struct site *site)
{
    return site->type->kind == TYPE_FLOAT && site->kind == VALUE_BYTES && site->is_extreme;
}

static bool blame_float(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_needed(lab, is_float, replace_by_anything);
    return site && suspects_conclude(judgement, VERDICT_HARDENING,
                                     "It needs a NaN, an infinity or a vast number for %s.",
                                     name_site(lab, site));
}

// How many of several contents overrun an array of the size that it has.
static unsigned count_overruns(struct lab *lab, const struct site *site)
{
    const struct stmt *object = lab->base.stmts[site->object];
    bool is_string = object->value.kind == VALUE_STRING;
    struct gauge gauge = {.lab = lab, .array = site, .filled = is_string ? object->value.count : 0};
    unsigned overruns = 0;
    for (gauge.content = 0; gauge.content < CONTENT_OWN && (gauge.filled || !is_string);
         gauge.content++)
        overruns +=
            extent_try(&gauge, lab->fault.object_size / extent_unit(&gauge)) == READ_OVERRUNS;
    return overruns;
}

static bool is_measured(const struct lab *lab, uint32_t object)
{
    for (uint32_t i = 0; i < lab->site_count; i++)
        if (lab->sites[i].object == object && lab->sites[i].kind != VALUE_ADDRESS)
            return true;
    return stmt_is_array(lab->base.stmts[object]) && lab->base.stmts[object]->operand_count;
}

// Whether the size that is needed grows with some integer other than the array's own length.
static bool follows_other_integer(struct lab *lab, const struct site *array)
{
    struct gauge gauge = {.lab = lab, .array = array};
    for (uint32_t i = 0; i < lab->site_count && gauge.number_count + 1 < MOST_SETTINGS; i++) {
        gauge.numbers[gauge.number_count] = &lab->sites[i];
        gauge.settings[gauge.number_count] = lab->fault.object_size / extent_unit(&gauge);
        gauge.number_count +=
            lab->sites[i].object == array->object && lab->sites[i].kind == VALUE_LENGTH;
    }
    uint32_t usual = extent_need(&gauge);
    uint32_t varied = gauge.number_count++;
    for (uint32_t i = 0; usual != NEED_UNKNOWN && i < lab->site_count; i++) {
        if (!site_is_number(&lab->sites[i]))
            continue;
        gauge.numbers[varied] = &lab->sites[i];
        gauge.settings[varied] = lab->sites[i].bits + 40;
        uint32_t larger =
            extent_try(&gauge, usual) == READ_OVERRUNS ? extent_need(&gauge) : NEED_UNKNOWN;
        gauge.settings[varied] += 20;
        if (larger != NEED_UNKNOWN && extent_try(&gauge, larger) == READ_OVERRUNS)
            return true;
    }
    return false;
}

// A library may only be blamed for leaving a buffer if it was told where that ends.
static bool blame_buffer(struct lab *lab, struct judgement *judgement)
{
    if (lab->fault.kind == FAULT_BAD_FREE && lab->fault.object != NO_STATEMENT)
        return suspects_conclude(judgement, VERDICT_MISUSE,
                                 "The library was given memory to free that it did not allocate.");
    for (uint32_t i = 0; lab->fault.kind == FAULT_OVERRUN && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->kind != VALUE_ADDRESS || site->object != lab->fault.object)
            continue;
        const struct stmt *object = lab->base.stmts[site->object];
        if (site_is_data(lab, site) && follows_other_integer(lab, site))
            return suspects_conclude(judgement, VERDICT_MISUSE,
                                     "The size that %s must have is set by another integer.",
                                     name_site(lab, site));
        const struct rule *room = lab_rule(lab, site, RULE_ARRAY_LEN);
        bool is_text = site_is_data(lab, site) && object->value.kind == VALUE_STRING &&
                       (lab_rule(lab, site, RULE_STRING) ||
                        (type_is_char(site->type->target) && !lab->fault.is_write));
        if (lengths_are_confirmed(lab, site) || (room && room->source != SOURCE_FAULT) ||
            (is_measured(lab, site->object) && !lab->fault.is_write && !room) ||
            (is_text && count_overruns(lab, site) < CONTENT_OWN - 1))
            return false;
        return suspects_conclude(judgement, VERDICT_MISUSE,
                                 "Nothing tells the library how small %s is.",
                                 name_site(lab, site));
    }
    return false;
}

static bool blame_error(struct lab *lab, struct judgement *judgement)
{
    int64_t result = 0;
    const struct stmt *failed = lab_find_error(lab, &result);
    if (failed)
        return suspects_conclude(judgement, VERDICT_MISUSE,
                                 "The program carries on after %s returned %lld.",
                                 failed->function->name, (long long)result);
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        const struct shared_event *given =
            site->path.depth == 1 && site->source != NO_OBJECT
                ? lab_event(lab, EVENT_ARGUMENT, lab->base.stmts[site->call], site->path.steps[0])
                : NULL;
        if (given && site->type->kind == TYPE_POINTER && !given->value)
            return suspects_conclude(judgement, VERDICT_MISUSE,
                                     "The program passes on the NULL of a failed call, as %s.",
                                     name_site(lab, site));
    }
    return false;
}

static bool ends_within_character(const struct value *string)
{
    uint32_t trailing = 0;
    while (trailing < MIN_OF(string->count, 3) &&
           (string->bytes[string->count - 1 - trailing] & 0xc0) == 0x80)
        trailing++;
    uint8_t lead = trailing < string->count ? string->bytes[string->count - 1 - trailing] : 0;
    return lead >= 0xc0 && trailing < 1U + (lead >= 0xe0) + (lead >= 0xf0);
}

static bool blame_encoding(struct lab *lab, struct judgement *judgement)
{
    const struct stmt *object =
        lab->fault.kind == FAULT_OVERRUN ? lab->base.stmts[lab->fault.object] : NULL;
    return object && object->value.kind == VALUE_STRING && ends_within_character(&object->value) &&
           suspects_conclude(judgement, VERDICT_HARDENING,
                             "It needs a string that ends in the middle of a UTF-8 character.");
}

// Whether the last call faults whatever else it is given.
static bool faults_on_any_arguments(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == lab->call->index; i++) {
        const struct site *site = &lab->sites[i];
        for (int attempt = 0; site->path.depth == 1 && !site->is_handle && attempt < TRIES;
             attempt++) {
            lab_begin(lab);
            if (replace_by_anything(lab, site, attempt) && lab_refine(lab) &&
                lab_run(lab, 0)->outcome == OUTCOME_DONE)
                return false;
        }
    }
    return true;
}

// An object that is opened in one mode may not take the calls of another.
static bool blame_mode(struct lab *lab, struct judgement *judgement)
{
    static const char words[] = "*mode direction access";
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->call == lab->call->index || !type_is_integer(site->type) ||
            !(name_has(site->name ? site->name : "", words) || name_has(site->type->name, words)))
            continue;
        bool is_cured = false;
        for (int attempt = 0; !is_cured && attempt < 2 * TRIES; attempt++) {
            lab_begin(lab);
            is_cured =
                replace_by_anything(lab, site, attempt) && lab_run(lab, 0)->outcome == OUTCOME_DONE;
        }
        if (is_cured && faults_on_any_arguments(lab))
            return suspects_conclude(
                judgement, VERDICT_HARDENING,
                "%s never works in the mode that %s sets, and the library could refuse it.",
                lab->call->function->name, name_site(lab, site));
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

static bool blame_alias(struct lab *lab, struct judgement *judgement)
{
    if (lab->fault.kind != FAULT_USE_AFTER_FREE && lab->fault.kind != FAULT_DOUBLE_FREE)
        return false;
    lab_begin(lab);
    lab_run(lab, RUN_OBSERVE);
    for (uint32_t i = 0; i < lab->run->event_count; i++) {
        const struct shared_event *event = &lab->run->events[i];
        if (event->kind == EVENT_FREED && event->subject < lab->trial.count &&
            event->call < lab->call->index &&
            count_handovers(&lab->trial, lab->trial.stmts[event->subject], event->call) > 1)
            return suspects_conclude(
                judgement, VERDICT_MISUSE,
                "The program gave one object to two holders, and one of them freed it.");
    }
    return false;
}

static bool is_homemade(const struct lab *lab, const struct site *site)
{
    const struct stmt *object = site->kind == VALUE_ADDRESS && site->object != NO_OBJECT
                                    ? lab->base.stmts[site->object]
                                    : NULL;
    if (!object || site->path.depth > 1 || object->kind != STMT_LOAD ||
        lab_rule(lab, site, RULE_INIT) || lab_rule(lab, site, RULE_INIT_WITH) ||
        is_measured(lab, site->object))
        return false;
    return type_holds_pointers(object->type) ||
           (site->type->target->kind == TYPE_VOID && !lab_rule(lab, site, RULE_CAST));
}

// Whether the library reads through the site before the fault, as it would not a mere cookie.
static bool is_read(struct lab *lab, const struct site *site)
{
    lab_begin(lab);
    const struct stmt *guard = lab_set_guard(lab, site);
    lab_run(lab, 0);
    return guard && (lab_overran(lab, guard) ? !lab->run->fault.is_write : !lab_faulted_alike(lab));
}

// Where no struct or pointer of our making will do, we do not know what the function wants.
static bool blame_ignorance(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == lab->call->index; i++) {
        const struct site *site = &lab->sites[i];
        if (site->kind == VALUE_ADDRESS && site->object != NO_OBJECT && !site->is_initialised &&
            !is_measured(lab, site->object) && !lab_rule(lab, site, RULE_STRING) &&
            origins_never_works(lab))
            return suspects_conclude(judgement, VERDICT_MISUSE,
                                     "No way was found to make up %s so that the call works.",
                                     name_site(lab, site));
    }
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        unsigned faults = 0;
        unsigned runs = 0;
        for (int attempt = 0; is_homemade(lab, site) && attempt < TRIES; attempt++) {
            lab_begin(lab);
            lab->generator.no_reuse = true;
            bool made = replace_by_anything(lab, site, attempt) && lab_refine(lab);
            lab->generator.no_reuse = false;
            if (made)
                lab_run(lab, 0);
            faults += made && lab_faulted(lab);
            runs += made && (lab_faulted(lab) || lab_finished(lab));
        }
        if (runs && faults * 3 >= runs * 2 && is_read(lab, site))
            return suspects_conclude(judgement, VERDICT_MISUSE,
                                     "The function faults on whatever the program makes up for %s.",
                                     name_site(lab, site));
    }
    return false;
}

// What a `void*` must point to may depend on another argument, which no one rule can say.
static bool blame_selector(struct lab *lab, struct judgement *judgement)
{
    bool has_selector = false;
    for (uint32_t i = 0; i < lab->call->operand_count; i++)
        has_selector |= type_is_integer(lab->call->operands[i]->type);
    for (uint32_t i = 0;
         has_selector && i < lab->site_count && lab->sites[i].call == lab->call->index; i++) {
        const struct site *site = &lab->sites[i];
        if (site->type->kind == TYPE_POINTER && site->type->target->kind == TYPE_VOID &&
            !type_void_handle(site->type) && site->kind != VALUE_ZERO &&
            (site->object == NO_OBJECT || !is_measured(lab, site->object)) && is_read(lab, site))
            return suspects_conclude(judgement, VERDICT_MISUSE,
                                     "Nothing says what type the void* in %s must point to.",
                                     name_site(lab, site));
    }
    return false;
}

// An object that was made for one direction, and is used for the other.
static bool blame_direction(struct lab *lab, struct judgement *judgement)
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
                return suspects_conclude(
                    judgement, VERDICT_MISUSE,
                    "%s is given an object from %s, which is for the other direction.", user,
                    maker->function->name);
        }
    }
    return false;
}

static bool blame_size_in_data(struct lab *lab, struct judgement *judgement)
{
    return lab->fault.kind == FAULT_MEMORY &&
           suspects_conclude(judgement, VERDICT_HARDENING,
                             "The library allocates as much as its input says, with no limit.");
}

// Whether other bytes of the same length, in one buffer or file, make the fault go away.
static bool is_by_data(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->base.count; i++) {
        const struct stmt *array = lab->base.stmts[i];
        if (!stmt_is_array(array) || !array->value.bytes || array->value.domain == DOMAIN_FIXED)
            continue;
        for (const char *filler = "a1 \377"; *filler; filler++) {
            lab_begin(lab);
            memset(lab->mirror[i]->value.bytes, *filler, array->value.count);
            lab_run(lab, 0);
            if (lab_finished(lab))
                return true;
        }
    }
    return false;
}

static unsigned count_calls(const struct prog *prog)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < prog->count; i++)
        count += prog->stmts[i]->kind == STMT_CALL;
    return count;
}

void suspects_question(struct lab *lab, struct judgement *judgement)
{
    // Misuse comes before hardening, as the graver doubt.
    static bool (*const suspects[])(struct lab *, struct judgement *) = {
        blame_varargs,  blame_buffer,    blame_error,    blame_alias,        blame_direction,
        blame_callback, blame_ignorance, blame_selector, blame_null,         blame_integer,
        blame_float,    blame_encoding,  blame_mode,     blame_size_in_data,
    };
    *judgement = (struct judgement){0};
    if (lab->fault.kind == FAULT_EXPECTED) {
        suspects_conclude(judgement, VERDICT_BUG,
                          "Legal calls make %s give a result that an assert forbids.",
                          lab->call->function->name);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        lab_allow(lab, 2);
        if (suspects[i](lab, judgement))
            return;
    }
    judgement->by_data = is_by_data(lab);
    unsigned calls = count_calls(&lab->base);
    if (judgement->by_data)
        suspects_conclude(
            judgement, VERDICT_BUG,
            "Data alone does it: the call%s legal, and work%s with other bytes of the same length.",
            calls > 1 ? "s are" : " is", calls > 1 ? "" : "s");
    else if (calls > 1)
        suspects_conclude(
            judgement, VERDICT_BUG,
            "These %u calls keep every known rule, and need no NULL or extreme value.", calls);
    else
        suspects_conclude(
            judgement, VERDICT_BUG,
            "The call keeps every known rule, and the values next to its arguments work.");
}
