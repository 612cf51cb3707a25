// Doubts about the memory that the program makes up: its size, its type and its encoding.
#include "learn/extent.h"
#include "learn/lengths.h"
#include "learn/origins.h"
#include "learn/sizers.h"
#include "prog/buffers.h"
#include "prog/hints.h"
#include "prog/lifetime.h"
#include "prog/names.h"
#include "prog/value.h"
#include "triage/blame.h"

#include <string.h>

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

// A person may write a length as a plain number.
static bool is_length_of(const struct lab *lab, const struct site *number, const struct site *array)
{
    const struct rule *rule =
        number->call == array->call ? lab_rule(lab, number, RULE_EQUAL) : NULL;
    return (number->object == array->object && number->kind == VALUE_LENGTH) ||
           (rule && rule->function && rule_same_path(&rule->operands[0].path, &array->place));
}

// Whether the size that is needed grows with some integer other than the array's own length.
static bool follows_other_integer(struct lab *lab, const struct site *array)
{
    struct gauge gauge = {.lab = lab, .array = array};
    for (uint32_t i = 0; i < lab->site_count && gauge.number_count + 1 < MOST_SETTINGS; i++) {
        gauge.numbers[gauge.number_count] = &lab->sites[i];
        gauge.settings[gauge.number_count] = lab->fault.object_size / extent_unit(&gauge);
        gauge.number_count += is_length_of(lab, &lab->sites[i], array);
    }
    uint32_t usual = extent_need(&gauge);
    uint32_t varied = gauge.number_count++;
    for (uint32_t i = 0; usual != NEED_UNKNOWN && i < lab->site_count; i++) {
        if (!site_is_number(&lab->sites[i]) || is_length_of(lab, &lab->sites[i], array))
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

// Whatever the rules have come to say, a length that is named after the array must not exceed it.
static bool is_overstated(const struct lab *lab, const struct site *array)
{
    for (const struct site *other = lab->sites; other < lab->sites + lab->site_count; other++) {
        if (other->call == array->call && other->path.depth == 1 && array->name &&
            site_is_named(other, "*size *len *length") && name_overlap(other->name, array->name) &&
            site_size(lab, other) > lab->fault.object_size)
            return true;
    }
    return false;
}

// As when a length counts frames, and the object was made for two channels.
static bool counts_groups(struct lab *lab)
{
    for (const struct site *site = lab->sites; site < lab->sites + lab->site_count; site++) {
        if (!site_is_number(site) || site_number(site) < 2 ||
            !site_is_named(site, "*channels channel components planes bpp"))
            continue;
        lab_begin(lab);
        if (lab_set_int(lab, site, 1) && lab_run(lab, 0)->outcome == OUTCOME_DONE)
            return true;
    }
    return false;
}

// A field of another argument may follow the size of a buffer without being its bound. The buffer
// is too small for its format if no bytes in it will do, and a larger one is not overrun.
static bool has_fixed_size(struct lab *lab, const struct site *site)
{
    for (uint32_t i = 0; i < lab->site_count; i++)
        if (lengths_is_plausible(&lab->sites[i], site))
            return false;
    struct gauge gauge = {.lab = lab, .array = site};
    return site_is_data(lab, site) && site->path.depth == 1 &&
           lab->base.stmts[site->object]->value.kind != VALUE_STRING &&
           !lab_rule(lab, site, RULE_ARRAY_LEN) && count_overruns(lab, site) == CONTENT_OWN &&
           extent_try(&gauge, lab->fault.object_size + 128) == READ_FITS;
}

// Among several arrays, one that no integer follows and that is overrun whatever it holds has a
// size of its own, like a key. An integer elsewhere had that value by chance.
static bool is_one_of_several(struct lab *lab, const struct site *site)
{
    const struct function *function = lab_function(lab, site);
    uint32_t next = site->path.steps[0] + 1;
    bool has_other = false, has_end = false;
    for (const struct site *other = lab->sites; other < lab->sites + lab->site_count; other++) {
        has_other |= other->call == site->call && other->path.depth == 1 &&
                     other->object != site->object && site_is_data(lab, other);
        has_end |= other->kind == VALUE_END && other->object == site->object;
    }
    const struct type *after = next < function->param_count ? function->params[next].type : NULL;
    after = after && after->kind == TYPE_POINTER && !type_is_byte(after->target) ? after->target
                                                                                 : after;
    bool is_followed =
        after && type_is_integer(after) && hints_may_be_size(function->params[next].name, after);
    return has_other && !has_end && !is_followed && site->path.depth == 1 &&
           site_is_data(lab, site) && count_overruns(lab, site) == CONTENT_OWN;
}

// Whether an update gave the overrun array to a struct, which no call was given afterwards.
static bool is_slipped_in(const struct lab *lab)
{
    const struct stmt *array = lab->base.stmts[lab->fault.object];
    bool is_stored = false;
    for (uint32_t i = array->index + 1; i < lab->base.count; i++) {
        const struct stmt *stmt = lab->base.stmts[i];
        is_stored |= stmt->kind == STMT_UPDATE && stmt_object(stmt->operands[0]) == array;
    }
    return is_stored && array->value.kind != VALUE_STRING;
}

// A library may only be blamed for leaving a buffer if it was told where that ends.
bool blame_buffer(struct lab *lab, struct judgement *judgement)
{
    if (lab->fault.kind == FAULT_BAD_FREE && lab->fault.object != NO_STATEMENT)
        return blame_conclude(judgement, VERDICT_MISUSE,
                              "The library was given memory to free that it did not allocate.");
    for (uint32_t i = 0; lab->fault.kind == FAULT_OVERRUN && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (!site_leads_to(lab, site, lab->fault.object))
            continue;
        const struct stmt *object = lab->base.stmts[site->object];
        if (sizers_are_trusted(lab))
            return false;
        if (site_is_data(lab, site) &&
            (is_overstated(lab, site) || follows_other_integer(lab, site) || counts_groups(lab)))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The size that %s must have is set by another integer.",
                                  blame_name_site(lab, site));
        const struct rule *room = lab_rule(lab, site, RULE_ARRAY_LEN);
        bool is_text = site_is_data(lab, site) && object->value.kind == VALUE_STRING &&
                       (lab_rule(lab, site, RULE_STRING) ||
                        (type_is_char(site->type->target) && !lab->fault.is_write));
        bool is_told = lengths_are_confirmed(lab, site) || (room && room->source != SOURCE_FAULT) ||
                       (is_measured(lab, site->object) && !lab->fault.is_write && !room);
        if ((is_told && !has_fixed_size(lab, site) && !is_one_of_several(lab, site)) ||
            (is_text && count_overruns(lab, site) < CONTENT_OWN - 1))
            return false;
        return blame_conclude(judgement, VERDICT_MISUSE,
                              "Nothing tells the library how small %s is.",
                              blame_name_site(lab, site));
    }
    return lab->fault.kind == FAULT_OVERRUN && is_slipped_in(lab) &&
           blame_conclude(judgement, VERDICT_MISUSE,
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

bool blame_encoding(struct lab *lab, struct judgement *judgement)
{
    const struct stmt *object =
        lab->fault.kind == FAULT_OVERRUN ? lab->base.stmts[lab->fault.object] : NULL;
    return object && object->value.kind == VALUE_STRING && ends_within_character(&object->value) &&
           blame_conclude(judgement, VERDICT_HARDENING,
                          "It needs a string that ends in the middle of a UTF-8 character.");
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
bool blame_ignorance(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == lab->call->index; i++) {
        const struct site *site = &lab->sites[i];
        if (site->kind == VALUE_ADDRESS && site->object != NO_OBJECT && !site->is_initialised &&
            !is_measured(lab, site->object) && !lab_rule(lab, site, RULE_STRING) &&
            origins_never_works(lab))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "No way was found to make up %s so that the call works.",
                                  blame_name_site(lab, site));
    }
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        unsigned faults = 0;
        unsigned runs = 0;
        for (int attempt = 0; is_homemade(lab, site) && attempt < TRIES; attempt++) {
            lab_begin(lab);
            lab->generator.no_reuse = true;
            bool made = blame_replace(lab, site, attempt) && lab_refine(lab);
            lab->generator.no_reuse = false;
            if (made)
                lab_run(lab, 0);
            faults += made && lab_faulted(lab);
            runs += made && (lab_faulted(lab) || lab_finished(lab));
        }
        if (runs && faults * 3 >= runs * 2 && is_read(lab, site))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The function faults on whatever the program makes up for %s.",
                                  blame_name_site(lab, site));
    }
    return false;
}

// What a `void*` must point to may depend on another argument, which no one rule can say.
bool blame_selector(struct lab *lab, struct judgement *judgement)
{
    bool has_selector = false;
    for (uint32_t i = 0; i < lab->call->operand_count; i++)
        has_selector |= type_is_integer(lab->call->operands[i]->type);
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == lab->call->index; i++) {
        const struct site *site = &lab->sites[i];
        const struct rule *cast = lab_rule(lab, site, RULE_CAST);
        bool is_guessed = cast && cast->source == SOURCE_FAULT && !type_is_byte(cast->cast->target);
        if ((has_selector || is_guessed) && site->type->kind == TYPE_POINTER &&
            site->type->target->kind == TYPE_VOID && !type_void_handle(site->type) &&
            site->kind != VALUE_ZERO &&
            (site->object == NO_OBJECT || !is_measured(lab, site->object)) && is_read(lab, site))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "Nothing says what type the void* in %s must point to.",
                                  blame_name_site(lab, site));
    }
    return false;
}

bool blame_emptiness(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; lab->fault.kind == FAULT_ABORT && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (!site_is_data(lab, site) || !is_measured(lab, site->object) ||
            stmt_count(lab->base.stmts[site->object]) >
                (lab->base.stmts[site->object]->value.kind == VALUE_STRING))
            continue;
        if (extent_try(&(struct gauge){.lab = lab, .array = site}, 16) == READ_FITS)
            return blame_conclude(judgement, VERDICT_HARDENING,
                                  "The library asserts that %s is not empty.",
                                  blame_name_site(lab, site));
    }
    return false;
}

// Whether the library stays within a longer array, when an integer is as it was.
static bool is_heeded(struct lab *lab, const struct site *number, const struct site *array)
{
    if (number->object != array->object || lab->fault.object != array->object)
        return true;
    uint32_t count = lab->fault.object_size;
    struct gauge gauge = {
        .lab = lab, .array = array, .numbers = {number}, .settings = {count}, .number_count = 1};
    return extent_try(&gauge, count + 64) != READ_OVERRUNS;
}

static bool may_have_length(struct lab *lab, const struct site *array)
{
    for (uint32_t i = 0; i < lab->site_count; i++)
        if (lab->sites[i].call == array->call && lengths_could_be_one(&lab->sites[i]) &&
            (hints_may_be_size(lab->sites[i].name, lab->sites[i].type) ||
             is_heeded(lab, &lab->sites[i], array)))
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
static bool lacks_terminator(struct lab *lab, const struct site *site)
{
    if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT ||
        !type_is_char(site->type->target) || may_have_length(lab, site))
        return false;
    const struct stmt *object = lab->base.stmts[site->object];
    if (object->value.kind == VALUE_STRING)
        return false;
    if (lab->fault.kind == FAULT_OVERRUN && !lab->fault.is_write &&
        site->object == lab->fault.object)
        return true;
    // Though this run did not read past it, no maintainer would accept the reproducer.
    return site->type->const_target && site->path.depth == 1 && stmt_is_array(object) &&
           !lab_rule(lab, site, RULE_ARRAY_LEN) && !holds_terminator(object);
}

// A call may hand back the caller's own array, which is no string for having been through it.
static bool is_returned_array(const struct lab *lab, const struct site *site)
{
    if (lab->fault.kind != FAULT_OVERRUN || lab->fault.is_write || site->source == NO_OBJECT ||
        site->type->kind != TYPE_POINTER || !type_is_char(site->type->target) ||
        holds_terminator(lab->base.stmts[lab->fault.object]))
        return false;
    for (uint32_t i = 0; i < lab->site_count; i++)
        if (lab->sites[i].call == site->source &&
            site_leads_to(lab, &lab->sites[i], lab->fault.object))
            return true;
    return false;
}

// A call that gives characters, and a size through an argument, promises no terminator.
static bool is_counted_result(const struct lab *lab, const struct site *site)
{
    if (lab->fault.kind != FAULT_HEAP_OVERFLOW || lab->fault.is_write ||
        site->call != lab->call->index || site->source == NO_OBJECT ||
        site->type->kind != TYPE_POINTER || !type_is_char(site->type->target) ||
        lab->base.stmts[site->source]->kind != STMT_CALL)
        return false;
    const struct function *giver = lab->base.stmts[site->source]->function;
    for (const struct param *out = giver->params; out < giver->params + giver->param_count; out++)
        if (out->type->kind == TYPE_POINTER && type_is_integer(out->type->target) &&
            name_has(out->name, "*size *len *length"))
            return true;
    return false;
}

// Flags can pass for a length in experiments, and then leave a string without its terminator.
bool blame_terminator(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; i < lab->site_count; i++)
        if (lacks_terminator(lab, &lab->sites[i]) || is_returned_array(lab, &lab->sites[i]) ||
            is_counted_result(lab, &lab->sites[i]))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "There is no terminator in %s, and no length for it.",
                                  blame_name_site(lab, &lab->sites[i]));
    return false;
}

// An allocator with a header frees an address that lies before the buffer, and so in no object.
bool blame_foreign_free(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; lab->fault.kind == FAULT_BAD_FREE && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (!site_is_data(lab, site) || site->type->const_target)
            continue;
        lab_begin(lab);
        if (lab_set_null(lab, site) && lab_run(lab, 0)->outcome == OUTCOME_DONE)
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The library frees %s, which it did not allocate.",
                                  blame_name_site(lab, site));
    }
    return false;
}

static bool is_untold_void(const struct lab *lab, const struct site *site)
{
    const struct rule *room = lab_rule(lab, site, RULE_ARRAY_LEN);
    return site_is_data(lab, site) && site->type->target->kind == TYPE_VOID &&
           lab->base.stmts[site->object]->value.count > sizeof(void *) &&
           !is_measured(lab, site->object) && !lengths_are_confirmed(lab, site) &&
           !lab_rule(lab, site, RULE_STRING) && !lab_rule(lab, site, RULE_WIDE_STRING) &&
           !(room && room->operands[room->operand_count - 1].kind != OPERAND_NUMBER);
}

// A `void*` with no length may be a struct that starts with a tag and goes on with pointers.
bool blame_punning(struct lab *lab, struct judgement *judgement)
{
    bool is_by_pointer = lab->fault.kind == FAULT_NULL || lab->fault.kind == FAULT_SEGV;
    for (uint32_t i = 0; is_by_pointer && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (!is_untold_void(lab, site))
            continue;
        lab_begin(lab);
        value_set_zero(&lab->mirror[site->object]->value);
        lab->mirror[site->object]->count = stmt_count(lab->base.stmts[site->object]);
        lab_run(lab, 0);
        if (lab_finished(lab))
            return blame_conclude(
                judgement, VERDICT_MISUSE,
                "It needs the bytes in %s, which has no length and may be a struct with pointers.",
                blame_name_site(lab, site));
    }
    return false;
}
