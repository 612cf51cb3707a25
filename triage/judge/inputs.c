// No caller can be asked to foresee what its input's bytes decide, or which round of a call that
// works will be the last. So these differences need nothing to vouch for them.
#include "triage/judge/inquiry.h"

#include "learn/experiment/results.h"
#include "prog/value.h"

#include <string.h>

enum {
    MOST_EDITS = 24, // Of single elements, in one array.
    LONGER = 8,      // For an array that is empty.
};

static bool is_input(const struct stmt *stmt)
{
    return stmt_is_array(stmt) && type_is_plain_data(stmt->type) &&
           !type_is_record(stmt->type->target) && stmt->value.domain != DOMAIN_FIXED;
}

// Starts a trial, and gives its copy of the array's `count` elements, spelt out.
static uint8_t *open_array(struct experiment *experiment, const struct stmt *array, uint32_t count)
{
    experiment_begin(experiment);
    struct stmt *copy = experiment->mirror[array->index];
    size_t size = (size_t)count * array->type->target->size;
    uint8_t *bytes = arena_alloc(&experiment->trial.arena, size + 1);
    if (array->value.bytes)
        memcpy(bytes, array->value.bytes, MIN_OF(size, array->value.count));
    if (array->value.kind == VALUE_STRING)
        copy->value.capacity = MAX_OF(copy->value.capacity, count + 1);
    else
        copy->value.kind = VALUE_BYTES;
    if (!array->operand_count && array->value.kind != VALUE_STRING)
        copy->count = count;
    copy->value.count = (uint32_t)size;
    return copy->value.bytes = bytes;
}

// Wide elements are kept small, as they may be sizes or indexes.
static enum effect try_filler(struct inquiry *inquiry, const struct stmt *array, uint32_t count,
                              uint8_t filler)
{
    uint8_t *bytes = open_array(inquiry->experiment, array, count);
    uint32_t unit = array->type->target->size;
    memset(bytes, 0, (size_t)count * unit);
    for (uint32_t i = 0; i < count; i++)
        bytes[(size_t)i * unit] = filler;
    return inquiry_try(inquiry);
}

static uint32_t length_of(const struct stmt *array)
{
    return array->operand_count ? value_length(&array->value) : stmt_length(array);
}

static bool is_overrun(const struct experiment *experiment, const struct stmt *array)
{
    return experiment->fault.kind == FAULT_OVERRUN && experiment->fault.object == array->index;
}

// Tries other contents, and less of them. A reader that turns down all other input still takes this
// one with a byte changed.
static bool has_cure(struct inquiry *inquiry, const struct stmt *array)
{
    uint32_t count = length_of(array), unit = array->type->target->size;
    // Much more room would also cure a call that wants a key of some size, and no string.
    uint32_t longer = is_overrun(inquiry->experiment, array) ? 1 : LONGER;
    for (const char *filler = unit > 1 ? "\2\1a" : "a1 \377"; *filler; filler++)
        if ((count || !array->operand_count) &&
            try_filler(inquiry, array, count ? count : longer, (uint8_t)*filler) >= EFFECT_IDLE)
            return true;
    // Less of what is blank is only another length.
    if (count > 1 && array->value.kind != VALUE_ZERO && !array->operand_count &&
        !is_overrun(inquiry->experiment, array) &&
        !fault_kind_has(inquiry->experiment->fault.kind, FAULT_IS_DELIBERATE)) {
        open_array(inquiry->experiment, array, count / 2);
        if (inquiry_try(inquiry) == EFFECT_WORKS)
            return true;
    }
    uint32_t edits = MIN_OF(count, MOST_EDITS);
    for (uint32_t i = 0; i < edits; i++) {
        uint8_t *bytes = open_array(inquiry->experiment, array, count);
        uint8_t *byte = &bytes[(count - 1 - (uint64_t)i * count / edits) * unit];
        *byte = *byte == 1 ? 2 : 1;
        if (inquiry_try(inquiry) >= EFFECT_IDLE)
            return true;
    }
    return false;
}

// The site through which a call gets the array, the latest first; else NULL.
static const struct site *site_of(const struct experiment *experiment, const struct stmt *array)
{
    FOR_SITES (site, experiment) {
        const struct stmt *file =
            site->source == NO_OBJECT ? NULL : experiment->base.stmts[site->source];
        if ((site->kind == VALUE_ADDRESS && site->object == array->index) ||
            (site->kind == VALUE_CALLBACK && site->value->place.stmt == array) ||
            (file && file->kind == STMT_FILE && file->operand_count && file->operands[0] == array))
            return site;
    }
    return NULL;
}

static bool is_wide(const struct stmt *array)
{
    return array->type->target->kind == TYPE_INT && array->type->target->size >= sizeof(int);
}

// Zero, a negative number or a large one, in an array of wide integers.
static bool holds_odd_number(const struct stmt *array)
{
    size_t unit = array->type->target->size;
    for (uint32_t i = 0; i < length_of(array); i++) {
        uint64_t bits = 0;
        if (array->value.bytes && (i + 1) * unit <= array->value.count)
            memcpy(&bits, array->value.bytes + i * unit, unit);
        if (!bits || bits > ORDINARY)
            return true;
    }
    return false;
}

// Wide integers are as likely a list of settings as input, and surely so when a maker takes them.
static bool ask_settings(struct inquiry *inquiry, const struct stmt *array, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    bool is_makers =
        rules_of(experiment->rules, experiment_function(experiment, site))->result.sort;
    bool is_odd = holds_odd_number(array);
    if (is_makers && is_odd)
        return inquiry_oddity(inquiry, site,
                              "It needs a zero, a negative or a very large number in %s, which the "
                              "library could refuse.",
                              inquiry_name(inquiry, site));
    if (is_makers || (is_odd && !fault_kind_has(experiment->fault.kind, FAULT_HAS_BOUNDS)))
        inquiry_doubt(inquiry, "But those numbers may be settings, and have a domain.");
    return false;
}

// What a call of the latest trial returned, if that is an integer; else 0.
static int64_t result_of(const struct experiment *experiment, uint32_t call)
{
    const struct stmt *stmt = experiment->mirror[call];
    const struct shared_event *result = results_event(experiment->run, stmt);
    return result && type_is_integer(stmt->type) ? (int64_t)result->value : 0;
}

// How many of four unrelated contents fault. If `alike`, only as the base does. An access just past
// a block is a bug of its own, and says nothing of the base.
static unsigned count_faults(struct inquiry *inquiry, const struct stmt *array, uint32_t count,
                             bool alike)
{
    unsigned faults = 0;
    for (const char *filler = "a1(\377"; *filler; filler++) {
        enum effect effect = try_filler(inquiry, array, MAX_OF(count, 1), (uint8_t)*filler);
        faults += effect == EFFECT_SAME ||
                  (!alike && effect == EFFECT_OTHER &&
                   !fault_kind_has(inquiry->experiment->run->fault.kind, FAULT_HAS_BOUNDS));
    }
    return faults;
}

static bool is_length_told(const struct experiment *experiment, const struct stmt *array)
{
    FOR_SITES (site, experiment)
        if (site->object == array->index && site_is_named(site, MEANING_PLACE))
            return false;
    return origins_is_measured(experiment, array->index);
}

// An earlier call may have turned the bytes down, with a code that nothing names. One that is more
// than their number counts none of them. The latest trial is the one that works.
static void doubt_result(struct inquiry *inquiry, const struct stmt *array, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    int64_t working = result_of(experiment, site->call);
    inquiry_observe(inquiry);
    int64_t own = result_of(experiment, site->call);
    bool is_code = own > MAX_OF(length_of(array), 1) && own < ORDINARY &&
                   experiment->base.stmts[site->call]->type->is_signed;
    if (site->call != experiment->call->index && own != working && (!own || is_code))
        inquiry_doubt(inquiry,
                      "But with these bytes %s returns %lld, which may mean that it failed.",
                      experiment_function(experiment, site)->name, (long long)own);
}

// A bug is an exception. What nearly any short input brings on, the library's first test would have
// shown, so it is more likely that this program lacks something which that test has. But a test
// seldom shows an access just past a block.
static void doubt_usual(struct inquiry *inquiry, const struct stmt *array)
{
    const struct experiment *experiment = inquiry->experiment;
    uint32_t count = length_of(array);
    bool can_shrink = array->value.kind == VALUE_STRING || is_length_told(experiment, array);
    if (experiment->fault.kind == FAULT_ABORT && !*experiment->fault.message &&
        count_faults(inquiry, array, count, true) >= 2)
        inquiry_doubt(inquiry,
                      "But much other input stops it too, so that may be how it reports an error.");
    if ((can_shrink || count <= LONGER) &&
        !fault_kind_has(experiment->fault.kind, FAULT_HAS_BOUNDS) &&
        count_faults(inquiry, array, MIN_OF(count, LONGER), false) >= 3)
        inquiry_doubt(inquiry, "But nearly any short input faults too, so the call may need a "
                               "set-up, or input that can be trusted.");
}

static void doubt_bytes(struct inquiry *inquiry, const struct stmt *array, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    doubt_result(inquiry, array, site);
    if (is_overrun(experiment, array) && experiment->fault.is_write)
        inquiry_doubt(inquiry, "But the library works on it in place, and may need room to spare.");
    // Without its length, the library could not check an offset in it if it tried.
    if (experiment->fault.kind == FAULT_SEGV && site->kind == VALUE_ADDRESS &&
        array->value.kind != VALUE_STRING && !is_length_told(experiment, array))
        inquiry_doubt(inquiry, "But the library is not told its length, and may have to trust it.");
    doubt_usual(inquiry, array);
}

static bool conclude(struct inquiry *inquiry, const struct stmt *array, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    const char *name = inquiry_name(inquiry, site);
    doubt_bytes(inquiry, array, site);
    if (!length_of(array) && fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE))
        return inquiry_oddity(inquiry, site, "The library asserts that %s is not empty.", name);
    if (is_wide(array) && ask_settings(inquiry, array, site))
        return true;
    if (site->call != experiment->call->index) {
        // The bytes may only have chosen a kind of object that the call is not meant for.
        if (assertions_ask(inquiry))
            return true;
        if (!tally_is_clean(states_survey(inquiry)) || !length_of(array))
            return false;
    }
    inquiry->grounds.by_data = true;
    return inquiry_prove(inquiry, site,
                         "Data alone does it: with other %s in %s, the same calls work.",
                         array->type->target->size > 1 ? "numbers" : "bytes", name);
}

bool inputs_ask_bytes(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = experiment->base.count; i-- > 0;) {
        const struct stmt *array = experiment->base.stmts[i];
        const struct site *site = is_input(array) ? site_of(experiment, array) : NULL;
        if (site &&
            (length_of(array) || array->value.kind == VALUE_STRING ||
             !is_overrun(experiment, array)) &&
            has_cure(inquiry, array) && conclude(inquiry, array, site))
            return true;
    }
    return false;
}

// A call that reads its input must cope with none. What the library keeps, or builds an object of,
// may well have to be more than nothing.
void inputs_object(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct stmt *array = experiment->base.stmts[i];
        bool is_empty = is_input(array) && array->value.kind != VALUE_STRING &&
                        !array->operand_count && !length_of(array);
        const struct site *site = is_empty ? site_of(experiment, array) : NULL;
        if (site && site->kind == VALUE_ADDRESS &&
            (site->call != experiment->call->index || site->path.depth > 1) &&
            try_filler(inquiry, array, 1, 0) != EFFECT_SAME &&
            try_filler(inquiry, array, LONGER, 'a') != EFFECT_SAME)
            inquiry_doubt(inquiry, "But it needs %s to be empty, which may not be allowed.",
                          inquiry_name(inquiry, site));
    }
}

bool inputs_ask_repeats(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *loop = experiment->base.stmts[i];
        if (loop->kind != STMT_REPEAT)
            continue;
        experiment_begin(experiment);
        prog_remove(&experiment->trial, experiment->mirror[i]);
        if (inquiry_try(inquiry) != EFFECT_WORKS)
            continue;
        if (fault_kind_has(experiment->fault.kind, FAULT_IS_COST))
            return inquiry_oddity(inquiry, NULL,
                                  "It needs an object that %u rounds of calls have "
                                  "made large or deep.",
                                  loop->count);
        return inquiry_prove(inquiry, NULL,
                             "The same calls work when they are not repeated so often.");
    }
    return false;
}
