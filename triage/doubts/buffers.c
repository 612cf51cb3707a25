// Doubts about the memory that the program makes up: its size, its type and its encoding.
#include "prog/generate/buffers.h"
#include "api/lexicon.h"
#include "api/names.h"
#include "learn/experiment/catalogue.h"
#include "learn/experiment/extent.h"
#include "prog/generate/lifetime.h"
#include "prog/rules/hints.h"
#include "prog/value.h"
#include "triage/doubts/doubt.h"

#include <string.h>

// How many of several contents overrun an array of the size that it has.
static unsigned count_overruns(struct experiment *experiment, const struct site *site)
{
    const struct stmt *object = experiment->base.stmts[site->object];
    bool is_string = object->value.kind == VALUE_STRING;
    struct gauge gauge = {
        .experiment = experiment, .array = site, .filled = is_string ? object->value.count : 0};
    unsigned overruns = 0;
    for (gauge.content = 0; gauge.content < CONTENT_OWN && (gauge.filled || !is_string);
         gauge.content++)
        overruns += extent_try(&gauge, experiment->fault.object_size / extent_unit(&gauge)) ==
                    READ_OVERRUNS;
    return overruns;
}

static bool is_measured(const struct experiment *experiment, uint32_t object)
{
    for (uint32_t i = 0; i < experiment->site_count; i++)
        if (experiment->sites[i].object == object && experiment->sites[i].kind != VALUE_ADDRESS)
            return true;
    return stmt_is_array(experiment->base.stmts[object]) &&
           experiment->base.stmts[object]->operand_count;
}

// A person may write a length as a plain number.
static bool is_length_of(const struct experiment *experiment, const struct site *number,
                         const struct site *array)
{
    const struct rule *rule =
        number->call == array->call ? experiment_rule(experiment, number, RULE_EQUAL) : NULL;
    return (number->object == array->object && number->kind == VALUE_LENGTH) ||
           (rule && rule->function && rule_same_path(&rule->operands[0].path, &array->place));
}

// Whether the size that is needed grows with some integer other than the array's own length.
static bool follows_other_integer(struct experiment *experiment, const struct site *array)
{
    struct gauge gauge = {.experiment = experiment, .array = array};
    for (uint32_t i = 0; i < experiment->site_count && gauge.number_count + 1 < MOST_SETTINGS;
         i++) {
        gauge.numbers[gauge.number_count] = &experiment->sites[i];
        gauge.settings[gauge.number_count] = experiment->fault.object_size / extent_unit(&gauge);
        gauge.number_count += is_length_of(experiment, &experiment->sites[i], array);
    }
    uint32_t usual = extent_need(&gauge);
    uint32_t varied = gauge.number_count++;
    for (uint32_t i = 0; usual != NEED_UNKNOWN && i < experiment->site_count; i++) {
        if (!site_is_number(&experiment->sites[i]) ||
            is_length_of(experiment, &experiment->sites[i], array))
            continue;
        gauge.numbers[varied] = &experiment->sites[i];
        gauge.settings[varied] = experiment->sites[i].bits + 40;
        uint32_t larger =
            extent_try(&gauge, usual) == READ_OVERRUNS ? extent_need(&gauge) : NEED_UNKNOWN;
        gauge.settings[varied] += 20;
        if (larger != NEED_UNKNOWN && extent_try(&gauge, larger) == READ_OVERRUNS)
            return true;
    }
    return false;
}

// Whatever the rules have come to say, a length that is named after the array must not exceed it.
static bool is_overstated(const struct experiment *experiment, const struct site *array)
{
    for (const struct site *other = experiment->sites;
         other < experiment->sites + experiment->site_count; other++) {
        if (other->call == array->call && other->path.depth == 1 && array->name &&
            site_is_named(other, MEANING_LENGTH) && name_overlap(other->name, array->name) &&
            site_size(experiment, other) > experiment->fault.object_size)
            return true;
    }
    return false;
}

// As when a length counts frames, and the object was made for two channels.
static bool counts_groups(struct experiment *experiment)
{
    for (const struct site *site = experiment->sites;
         site < experiment->sites + experiment->site_count; site++) {
        if (!site_is_number(site) || site_number(site) < 2 ||
            !site_is_named(site, MEANING_CHANNELS))
            continue;
        experiment_begin(experiment);
        if (experiment_set_int(experiment, site, 1) &&
            experiment_run(experiment, 0)->outcome == OUTCOME_DONE)
            return true;
    }
    return false;
}

// A field of another argument may follow the size of a buffer without being its bound. The buffer
// is too small for its format if no bytes in it will do, and a larger one is not overrun.
static bool has_fixed_size(struct experiment *experiment, const struct site *site)
{
    for (uint32_t i = 0; i < experiment->site_count; i++)
        if (lengths_is_plausible(&experiment->sites[i], site))
            return false;
    struct gauge gauge = {.experiment = experiment, .array = site};
    return site_is_data(experiment, site) && site->path.depth == 1 &&
           experiment->base.stmts[site->object]->value.kind != VALUE_STRING &&
           !experiment_rule(experiment, site, RULE_ARRAY_LEN) &&
           count_overruns(experiment, site) == CONTENT_OWN &&
           extent_try(&gauge, experiment->fault.object_size + 128) == READ_FITS;
}

// Among several arrays, one that no integer follows and that is overrun whatever it holds has a
// size of its own, like a key. An integer elsewhere had that value by chance.
static bool is_one_of_several(struct experiment *experiment, const struct site *site)
{
    const struct function *function = experiment_function(experiment, site);
    uint32_t next = site->path.steps[0] + 1;
    bool has_other = false, has_end = false;
    for (const struct site *other = experiment->sites;
         other < experiment->sites + experiment->site_count; other++) {
        has_other |= other->call == site->call && other->path.depth == 1 &&
                     other->object != site->object && site_is_data(experiment, other);
        has_end |= other->kind == VALUE_END && other->object == site->object;
    }
    const struct type *after = next < function->param_count ? function->params[next].type : NULL;
    after = after && after->kind == TYPE_POINTER && !type_is_byte(after->target) ? after->target
                                                                                 : after;
    bool is_followed =
        after && type_is_integer(after) && hints_may_be_size(function->params[next].name, after);
    return has_other && !has_end && !is_followed && site->path.depth == 1 &&
           site_is_data(experiment, site) && count_overruns(experiment, site) == CONTENT_OWN;
}

// Whether an update gave the overrun array to a struct, which no call was given afterwards.
static bool is_slipped_in(const struct experiment *experiment)
{
    const struct stmt *array = experiment->base.stmts[experiment->fault.object];
    bool is_stored = false;
    for (uint32_t i = array->index + 1; i < experiment->base.count; i++) {
        const struct stmt *stmt = experiment->base.stmts[i];
        is_stored |= stmt->kind == STMT_UPDATE && stmt_object(stmt->operands[0]) == array;
    }
    return is_stored && array->value.kind != VALUE_STRING;
}

// A library may only be blamed for leaving a buffer if it was told where that ends.
bool doubt_buffer(struct experiment *experiment, struct judgement *judgement)
{
    if (experiment->fault.kind == FAULT_BAD_FREE && experiment->fault.object != NO_STATEMENT)
        return doubt_conclude(judgement, VERDICT_MISUSE,
                              "The library was given memory to free that it did not allocate.");
    for (uint32_t i = 0; experiment->fault.kind == FAULT_OVERRUN && i < experiment->site_count;
         i++) {
        const struct site *site = &experiment->sites[i];
        if (!site_leads_to(experiment, site, experiment->fault.object))
            continue;
        const struct stmt *object = experiment->base.stmts[site->object];
        if (sizers_are_trusted(experiment))
            return false;
        if (site_is_data(experiment, site) &&
            (is_overstated(experiment, site) || follows_other_integer(experiment, site) ||
             counts_groups(experiment)))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The size that %s must have is set by another integer.",
                                  doubt_name_site(experiment, site));
        const struct rule *room = experiment_rule(experiment, site, RULE_ARRAY_LEN);
        bool is_text = site_is_data(experiment, site) && object->value.kind == VALUE_STRING &&
                       (experiment_rule(experiment, site, RULE_STRING) ||
                        (type_is_char(site->type->target) && !experiment->fault.is_write));
        bool is_told =
            lengths_are_confirmed(experiment, site) || (room && room->source != SOURCE_FAULT) ||
            (is_measured(experiment, site->object) && !experiment->fault.is_write && !room);
        if ((is_told && !has_fixed_size(experiment, site) &&
             !is_one_of_several(experiment, site)) ||
            (is_text && count_overruns(experiment, site) < CONTENT_OWN - 1))
            return false;
        return doubt_conclude(judgement, VERDICT_MISUSE,
                              "Nothing tells the library how small %s is.",
                              doubt_name_site(experiment, site));
    }
    return experiment->fault.kind == FAULT_OVERRUN && is_slipped_in(experiment) &&
           doubt_conclude(judgement, VERDICT_MISUSE,
                          "The program puts another array in a struct that the "
                          "library has kept.");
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

bool doubt_encoding(struct experiment *experiment, struct judgement *judgement)
{
    const struct stmt *object = experiment->fault.kind == FAULT_OVERRUN
                                    ? experiment->base.stmts[experiment->fault.object]
                                    : NULL;
    return object && object->value.kind == VALUE_STRING && ends_within_character(&object->value) &&
           doubt_conclude(judgement, VERDICT_HARDENING,
                          "It needs a string that ends in the middle of a UTF-8 character.");
}

static bool is_homemade(const struct experiment *experiment, const struct site *site)
{
    const struct stmt *object = site_loaded_object(experiment, site);
    if (!object || site->path.depth > 1 || experiment_rule(experiment, site, RULE_INIT) ||
        experiment_rule(experiment, site, RULE_INIT_WITH) || is_measured(experiment, site->object))
        return false;
    return type_holds_pointers(object->type) ||
           (site->type->target->kind == TYPE_VOID && !experiment_rule(experiment, site, RULE_CAST));
}

// Whether the library reads through the site before the fault, as it would not a mere cookie.
static bool is_read(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    const struct stmt *guard = experiment_set_guard(experiment, site);
    experiment_run(experiment, 0);
    return guard && (experiment_overran(experiment, guard) ? !experiment->run->fault.is_write
                                                           : !experiment_faulted_alike(experiment));
}

// Where no struct or pointer of our making will do, we do not know what the function wants.
bool doubt_ignorance(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0;
         i < experiment->site_count && experiment->sites[i].call == experiment->call->index; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->kind == VALUE_ADDRESS && site->object != NO_OBJECT && !site->is_initialised &&
            !is_measured(experiment, site->object) &&
            !experiment_rule(experiment, site, RULE_STRING) && origins_never_works(experiment))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "No way was found to make up %s so that the call works.",
                                  doubt_name_site(experiment, site));
    }
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        unsigned faults = 0;
        unsigned runs = 0;
        for (int attempt = 0; is_homemade(experiment, site) && attempt < TRIES; attempt++) {
            experiment_begin(experiment);
            experiment->generator.no_reuse = true;
            bool made = doubt_replace(experiment, site, attempt) && experiment_refine(experiment);
            experiment->generator.no_reuse = false;
            if (made)
                experiment_run(experiment, 0);
            faults += made && experiment_faulted(experiment);
            runs += made && (experiment_faulted(experiment) || experiment_finished(experiment));
        }
        if (runs && faults * 3 >= runs * 2 && is_read(experiment, site))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The function faults on whatever the program makes up for %s.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}

// What a `void*` must point to may depend on another argument, which no one rule can say.
bool doubt_selector(struct experiment *experiment, struct judgement *judgement)
{
    bool has_selector = false;
    for (uint32_t i = 0; i < experiment->call->operand_count; i++)
        has_selector |= type_is_integer(experiment->call->operands[i]->type);
    for (uint32_t i = 0;
         i < experiment->site_count && experiment->sites[i].call == experiment->call->index; i++) {
        const struct site *site = &experiment->sites[i];
        const struct rule *cast = experiment_rule(experiment, site, RULE_CAST);
        bool is_guessed = cast && cast->source == SOURCE_FAULT && !type_is_byte(cast->cast->target);
        if ((has_selector || is_guessed) && site->type->kind == TYPE_POINTER &&
            site->type->target->kind == TYPE_VOID && !type_void_handle(site->type) &&
            site->kind != VALUE_ZERO &&
            (site->object == NO_OBJECT || !is_measured(experiment, site->object)) &&
            is_read(experiment, site))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "Nothing says what type the void* in %s must point to.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}

bool doubt_emptiness(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_ABORT && i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (!site_is_data(experiment, site) || !is_measured(experiment, site->object) ||
            stmt_count(experiment->base.stmts[site->object]) >
                (experiment->base.stmts[site->object]->value.kind == VALUE_STRING))
            continue;
        if (extent_try(&(struct gauge){.experiment = experiment, .array = site}, 16) == READ_FITS)
            return doubt_conclude(judgement, VERDICT_HARDENING,
                                  "The library asserts that %s is not empty.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}

// Whether the library stays within a longer array, when an integer is as it was.
static bool is_heeded(struct experiment *experiment, const struct site *number,
                      const struct site *array)
{
    if (number->object != array->object || experiment->fault.object != array->object)
        return true;
    uint32_t count = experiment->fault.object_size;
    struct gauge gauge = {.experiment = experiment,
                          .array = array,
                          .numbers = {number},
                          .settings = {count},
                          .number_count = 1};
    return extent_try(&gauge, count + 64) != READ_OVERRUNS;
}

static bool may_have_length(struct experiment *experiment, const struct site *array)
{
    for (uint32_t i = 0; i < experiment->site_count; i++)
        if (experiment->sites[i].call == array->call &&
            lengths_could_be_one(&experiment->sites[i]) &&
            (hints_may_be_size(experiment->sites[i].name, experiment->sites[i].type) ||
             is_heeded(experiment, &experiment->sites[i], array)))
            return true;
    return false;
}

// Elements that an array does not spell out are zero.
static bool holds_terminator(const struct stmt *array)
{
    const struct value *value = &array->value;
    return !stmt_is_array(array) || value->kind == VALUE_STRING ||
           value_length(value) < stmt_count(array) ||
           (value->kind == VALUE_BYTES && value->count && memchr(value->bytes, 0, value->count));
}

// An array of characters that only its terminator could bound, and that has none.
static bool lacks_terminator(struct experiment *experiment, const struct site *site)
{
    if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT ||
        !type_is_char(site->type->target) || may_have_length(experiment, site))
        return false;
    const struct stmt *object = experiment->base.stmts[site->object];
    if (object->value.kind == VALUE_STRING)
        return false;
    if (experiment->fault.kind == FAULT_OVERRUN && !experiment->fault.is_write &&
        site->object == experiment->fault.object)
        return true;
    // Though this run did not read past it, no maintainer would accept the reproducer.
    return site->type->const_target && site->path.depth == 1 && stmt_is_array(object) &&
           !experiment_rule(experiment, site, RULE_ARRAY_LEN) && !holds_terminator(object);
}

// A call may hand back the caller's own array, which is no string for having been through it.
static bool is_returned_array(const struct experiment *experiment, const struct site *site)
{
    if (experiment->fault.kind != FAULT_OVERRUN || experiment->fault.is_write ||
        site->source == NO_OBJECT || site->type->kind != TYPE_POINTER ||
        !type_is_char(site->type->target) ||
        holds_terminator(experiment->base.stmts[experiment->fault.object]))
        return false;
    for (uint32_t i = 0; i < experiment->site_count; i++)
        if (experiment->sites[i].call == site->source &&
            site_leads_to(experiment, &experiment->sites[i], experiment->fault.object))
            return true;
    return false;
}

// A call that gives characters, and a size through an argument, promises no terminator.
static bool is_counted_result(const struct experiment *experiment, const struct site *site)
{
    if (experiment->fault.kind != FAULT_HEAP_OVERFLOW || experiment->fault.is_write ||
        site->call != experiment->call->index || site->source == NO_OBJECT ||
        site->type->kind != TYPE_POINTER || !type_is_char(site->type->target) ||
        experiment->base.stmts[site->source]->kind != STMT_CALL)
        return false;
    const struct function *giver = experiment->base.stmts[site->source]->function;
    for (const struct param *out = giver->params; out < giver->params + giver->param_count; out++)
        if (out->type->kind == TYPE_POINTER && type_is_integer(out->type->target) &&
            name_means(out->name, MEANING_LENGTH))
            return true;
    return false;
}

// Flags can pass for a length in experiments, and then leave a string without its terminator.
bool doubt_terminator(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++)
        if (lacks_terminator(experiment, &experiment->sites[i]) ||
            is_returned_array(experiment, &experiment->sites[i]) ||
            is_counted_result(experiment, &experiment->sites[i]))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "There is no terminator in %s, and no length for it.",
                                  doubt_name_site(experiment, &experiment->sites[i]));
    return false;
}

// An allocator with a header frees an address that lies before the buffer, and so in no object.
bool doubt_foreign_free(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_BAD_FREE && i < experiment->site_count;
         i++) {
        const struct site *site = &experiment->sites[i];
        if (!site_is_data(experiment, site) || site->type->const_target)
            continue;
        experiment_begin(experiment);
        if (experiment_set_null(experiment, site) &&
            experiment_run(experiment, 0)->outcome == OUTCOME_DONE)
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The library frees %s, which it did not allocate.",
                                  doubt_name_site(experiment, site));
    }
    return false;
}

static bool is_untold_void(const struct experiment *experiment, const struct site *site)
{
    const struct rule *room = experiment_rule(experiment, site, RULE_ARRAY_LEN);
    return site_is_data(experiment, site) && site->type->target->kind == TYPE_VOID &&
           experiment->base.stmts[site->object]->value.count > sizeof(void *) &&
           !is_measured(experiment, site->object) && !lengths_are_confirmed(experiment, site) &&
           !experiment_rule(experiment, site, RULE_STRING) &&
           !experiment_rule(experiment, site, RULE_WIDE_STRING) &&
           !(room && room->operands[room->operand_count - 1].kind != OPERAND_NUMBER);
}

// A `void*` with no length may be a struct that starts with a tag and goes on with pointers.
bool doubt_punning(struct experiment *experiment, struct judgement *judgement)
{
    bool is_by_pointer =
        experiment->fault.kind == FAULT_NULL || experiment->fault.kind == FAULT_SEGV;
    for (uint32_t i = 0; is_by_pointer && i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (!is_untold_void(experiment, site))
            continue;
        experiment_begin(experiment);
        value_set_zero(&experiment->mirror[site->object]->value);
        experiment->mirror[site->object]->count = stmt_count(experiment->base.stmts[site->object]);
        experiment_run(experiment, 0);
        if (experiment_finished(experiment))
            return doubt_conclude(
                judgement, VERDICT_MISUSE,
                "It needs the bytes in %s, which has no length and may be a struct with pointers.",
                doubt_name_site(experiment, site));
    }
    return false;
}
