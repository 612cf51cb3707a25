// A library may only be blamed for leaving the caller's memory if it was told where that ends: by a
// terminator, by a length that it is seen to heed, or by a rule that no fault taught.
#include "triage/judge/inquiry.h"

#include "learn/experiment/catalogue.h"
#include "learn/experiment/extent.h"
#include "prog/generate/buffers.h"
#include "prog/rules/hints.h"
#include "prog/value.h"

#include <stdlib.h>

enum {
    LITTLE = 32, // Bytes.
    MUCH_MORE = 64,
};

static const uint32_t other_counts[] = {1, 2, 3, 4, 8, 24, 64, 256};

static bool leave_open(struct inquiry *inquiry, const char *why)
{
    inquiry->grounds.gap = why;
    return true;
}

static uint32_t count_of(const struct gauge *gauge)
{
    return gauge->experiment->fault.object_size / MAX_OF(extent_unit(gauge), 1);
}

// An integer that is the array's length in this program. A person may write it as a plain number.
static bool is_length_of(const struct experiment *experiment, const struct site *number,
                         const struct site *array)
{
    const struct stmt *object = experiment->base.stmts[array->object];
    if (number->kind == VALUE_LENGTH || number->kind == VALUE_SIZE)
        return number->object == array->object;
    if (number->call != array->call || !site_is_number(number))
        return false;
    if (object->operand_count)
        return object->operand_count == 1 && number->value == &object->operands[0]->value;
    return number->bits == stmt_length(object) && lengths_is_plausible(number, array) &&
           (experiment_rule(experiment, number, RULE_EQUAL) ||
            hints_may_be_size(number->name, number->type));
}

// Runs with an array of `count` elements, and its lengths at `length`.
static enum reading try_sizes(struct gauge *gauge, uint32_t count, uint32_t length)
{
    for (uint32_t i = 0; i < gauge->number_count; i++)
        gauge->settings[i] =
            (uint64_t)length * (gauge->numbers[i]->kind == VALUE_SIZE ? extent_unit(gauge) : 1);
    return extent_try(gauge, count);
}

// Whether the integers are the array's length. The learner may know, or they may stand where a
// length does and make a difference. Otherwise the array must, at some size, be overrun just when
// they overstate it.
static bool is_heeded(struct gauge gauge)
{
    const struct site *array = gauge.array, *first = gauge.numbers[0];
    int distance = first->call == array->call && first->path.depth == 1 && array->path.depth == 1
                       ? (int)first->path.steps[0] - (int)array->path.steps[0]
                       : 0;
    const struct rule *rule = experiment_rule(gauge.experiment, first, RULE_EQUAL);
    if (((distance != 1 && !hints_may_be_size(first->name, first->type)) ||
         site_is_named(first, MEANING_PLACE)) &&
        !(rule && rule->source == SOURCE_USER))
        return false;
    bool is_confirmed = lengths_are_confirmed(gauge.experiment, array);
    if (!is_confirmed && rule && rule->function &&
        !rule_same_path(&rule->operands[0].path, &array->place))
        return false;
    // A reader that goes on to a terminator heeds none.
    if (!gauge.experiment->fault.is_write && try_sizes(&gauge, 4 * MUCH_MORE, 0) == READ_OVERRUNS &&
        array->type->const_target)
        return false;
    gauge.content = CONTENT_OWN;
    if (is_confirmed || (abs(distance) == 1 && count_of(&gauge) &&
                         try_sizes(&gauge, count_of(&gauge), 0) == READ_FITS))
        return true;
    for (gauge.content = 0; gauge.content < CONTENTS; gauge.content++)
        for (size_t i = 0; i < COUNT_OF(other_counts); i++)
            if (try_sizes(&gauge, other_counts[i], other_counts[i]) == READ_FITS &&
                try_sizes(&gauge, other_counts[i], other_counts[i] + MUCH_MORE) == READ_OVERRUNS)
                return true;
    return false;
}

// If a little more will not do, the call may have a size that it demands, as for a key or a block.
static bool works_with_little_more(struct gauge gauge)
{
    gauge.content = CONTENT_OWN;
    for (uint32_t count = count_of(&gauge) + 1; count <= count_of(&gauge) + 2; count++)
        if (try_sizes(&gauge, count, count) == READ_FITS)
            return true;
    return false;
}

// Whether it needs just one element more than its length says, however long that is.
static bool reads_one_more(struct gauge gauge)
{
    return try_sizes(&gauge, MUCH_MORE, MUCH_MORE) == READ_OVERRUNS &&
           try_sizes(&gauge, MUCH_MORE + 1, MUCH_MORE) == READ_FITS;
}

// Another integer with which the room that is needed grows, and grows again; else NULL.
static const struct site *find_factor(struct gauge gauge)
{
    struct experiment *experiment = gauge.experiment;
    gauge.content = CONTENT_OWN;
    try_sizes(&gauge, count_of(&gauge), count_of(&gauge));
    uint32_t usual = extent_need(&gauge), varied = gauge.number_count++;
    FOR_SITES (site, experiment) {
        if (usual == NEED_UNKNOWN || !site_is_number(site) ||
            is_length_of(experiment, site, gauge.array) || !lengths_could_be_one(site))
            continue;
        gauge.numbers[varied] = site;
        gauge.settings[varied] = site->bits + 1;
        uint32_t more =
            extent_try(&gauge, usual) == READ_OVERRUNS ? extent_need(&gauge) : NEED_UNKNOWN;
        gauge.settings[varied] += 3;
        if (more != NEED_UNKNOWN && extent_try(&gauge, more) == READ_OVERRUNS)
            return site;
    }
    return NULL;
}

// Another size that is more than the array holds, and within which the library stays; else NULL.
static const struct site *find_overstatement(struct gauge gauge)
{
    struct experiment *experiment = gauge.experiment;
    FOR_SITES (site, experiment) {
        if (experiment->fault.is_write || site->call != gauge.array->call ||
            (!site_is_number(site) && gauge.number_count) ||
            site_size(experiment, site) <= count_of(&gauge) ||
            !hints_may_be_size(site->name, site->type))
            continue;
        experiment_begin(experiment);
        if (experiment_set_int(experiment, site, count_of(&gauge)) &&
            experiment_run(experiment, 0)->outcome == OUTCOME_DONE)
            return site;
    }
    return NULL;
}

// Whether it has a terminator, and the call reads such an array up to that.
static bool is_string(struct experiment *experiment, const struct site *array)
{
    const struct stmt *object = experiment->base.stmts[array->object];
    const struct value *value = &object->value;
    if (experiment->fault.is_write || !stmt_is_array(object) || !type_is_byte(object->type->target))
        return false;
    if (value->kind != VALUE_STRING && value_length(value) >= stmt_count(object))
        return false;
    struct gauge gauge = {.experiment = experiment, .array = array, .filled = MUCH_MORE};
    return (value->kind == VALUE_STRING && type_is_char(array->type->target)) ||
           experiment_rule(experiment, array, RULE_STRING) ||
           (extent_try(&gauge, MUCH_MORE) == READ_OVERRUNS &&
            extent_try(&gauge, MUCH_MORE + 1) == READ_FITS) ||
           (value->kind == VALUE_STRING && array->type->const_target && !value->count);
}

static bool has_end(const struct experiment *experiment, uint32_t object)
{
    FOR_SITES (site, experiment)
        if (site->kind == VALUE_END && site->object == object)
            return true;
    return false;
}

// Whether an earlier call has raised the caller's length, or moved its pointer and left the length.
static bool is_outdated(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    bool moved = false, resized = false, has_grown = false;
    inquiry_observe(inquiry);
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind != EVENT_WROTE || event->subject >= experiment->base.count)
            continue;
        const struct value *value = &experiment->base.stmts[event->subject]->value;
        if (!value->place.stmt || value->place.stmt->index != experiment->fault.object)
            continue;
        moved |= value->kind == VALUE_ADDRESS;
        resized |= value->kind != VALUE_ADDRESS;
        has_grown |= value->kind != VALUE_ADDRESS && event->value > experiment->fault.object_size;
    }
    return has_grown || (moved && !resized);
}

static unsigned count_arrays(const struct experiment *experiment, uint32_t call)
{
    unsigned count = 0;
    FOR_SITES (site, experiment) {
        const struct stmt *object =
            site->call == call ? site_loaded_object(experiment, site) : NULL;
        count += object && stmt_is_array(object);
    }
    return count;
}

// For an array whose lengths are true, and whose contents do not matter.
static bool ask_other_sizes(struct inquiry *inquiry, struct gauge gauge)
{
    const struct site *array = gauge.array;
    const char *name = inquiry_name(inquiry, array);

    // A forgotten check goes a little too far, where a length that means something else goes any
    // way.
    gauge.content = CONTENT_OWN;
    uint32_t count = count_of(&gauge), slack = MAX_OF(LITTLE / MAX_OF(extent_unit(&gauge), 1), 1);
    if (!inquiry->experiment->fault.is_write && array->type->const_target && reads_one_more(gauge))
        return inquiry_prove(inquiry, NULL,
                             "The length of %s is true, and the library reads one element more.",
                             name);
    if (try_sizes(&gauge, count + slack, count) != READ_FITS || !works_with_little_more(gauge)) {
        inquiry->grounds.gap =
            arena_format(inquiry->arena,
                         "The library goes past %s whatever its bytes are, so its length may "
                         "not be all that it needs.",
                         name);
        return true;
    }
    if (count_arrays(inquiry->experiment, array->call) > 2)
        inquiry_doubt(inquiry,
                      "But the call takes several arrays, and that length may be another's.");
    return inquiry_prove(inquiry, NULL,
                         "The length of %s is true, and the call works with other true lengths.",
                         name);
}

// An integer just after another array is that one's length, though it may fit this one too.
static bool follows_other_array(const struct gauge *gauge)
{
    const struct site *number = gauge->numbers[0];
    FOR_SITES (site, gauge->experiment)
        if (site->call == number->call && site->path.depth == 1 && number->path.depth == 1 &&
            site->path.steps[0] + 1 == number->path.steps[0] && site != gauge->array &&
            site_loaded_object(gauge->experiment, site) && type_is_byte(site->type->target) &&
            site->path.steps[0] < gauge->array->path.steps[0])
            return true;
    return false;
}

static bool ask_array(struct inquiry *inquiry, const struct site *array)
{
    struct experiment *experiment = inquiry->experiment;
    const char *name = inquiry_name(inquiry, array);
    struct gauge gauge = {.experiment = experiment, .array = array};
    FOR_SITES (site, experiment)
        if (gauge.number_count + 1 < MOST_SETTINGS && is_length_of(experiment, site, array))
            gauge.numbers[gauge.number_count++] = site;
    const struct rule *room = experiment_rule(experiment, array, RULE_ARRAY_LEN);
    bool is_stated = sizers_are_trusted(experiment) || has_end(experiment, array->object) ||
                     (room && room->source != SOURCE_FAULT && !room->is_guess);
    bool is_text = is_string(experiment, array);
    bool is_measured = gauge.number_count && is_heeded(gauge);
    const struct site *factor = is_stated ? NULL : find_factor(gauge);
    factor = factor || is_stated ? factor : find_overstatement(gauge);
    bool follows_rule = room && room->operands[room->operand_count - 1].kind != OPERAND_NUMBER;
    if (factor && !follows_rule)
        return inquiry_breach(inquiry, array, "The size that %s must have is set by %s.", name,
                              inquiry_name(inquiry, factor));
    if (experiment_is_late(experiment))
        return leave_open(inquiry,
                          "The experiments on the size of the array did not come to an end.");
    if (!is_stated && !is_text && !is_measured && !follows_rule)
        return inquiry_breach(inquiry, array, "Nothing tells the library how small %s is.", name);
    if (is_measured && !count_of(&gauge) && experiment->fault.is_write &&
        try_sizes(&gauge, 1, 0) == READ_OVERRUNS && try_sizes(&gauge, 1, 1) == READ_FITS)
        return inquiry_oddity(inquiry, array, "The library takes 0 for a default length of %s.",
                              name);
    if (is_outdated(inquiry))
        return inquiry_breach(inquiry, array, "An earlier call has left the length of %s untrue.",
                              name);
    // A field of another argument may follow the size of a buffer without being its bound.
    bool is_remote =
        is_measured && gauge.numbers[0]->call == array->call &&
        (!lengths_is_plausible(gauge.numbers[0], array) || follows_other_array(&gauge));
    if (!is_stated && !is_text && (!is_measured || room || is_remote))
        inquiry_doubt(inquiry, "But only experiments say how large %s must be.", name);
    inquiry_consult(inquiry, experiment_function(experiment, array), (int)array->path.steps[0],
                    SAYS_DEMAND);
    for (uint32_t i = 0; i < gauge.number_count; i++)
        inquiry_consult(inquiry, experiment_function(experiment, gauge.numbers[i]),
                        (int)gauge.numbers[i]->path.steps[0], SAYS_DEMAND);
    if (inputs_ask_bytes(inquiry))
        return true;
    if (is_stated && !has_end(experiment, array->object))
        return inquiry_prove(inquiry, NULL, "The size of %s is the one that is asked for.", name);
    if (is_measured)
        return ask_other_sizes(inquiry, gauge);
    return !follows_rule && inquiry_breach(inquiry, array,
                                           "The library reads past the end of %s "
                                           "whatever it holds, so it takes it for no string.",
                                           name);
}

// Whether the site's value came from a call, and points into the memory that is overrun.
static bool is_given_memory(const struct experiment *experiment, const struct site *site)
{
    const struct shared_fault *fault = &experiment->run->fault;
    const struct shared_event *given =
        site->path.depth == 1 && site->source != NO_OBJECT
            ? experiment_event(experiment, EVENT_ARGUMENT, experiment->call, site->path.steps[0])
            : NULL;
    return given && (given->origin == ORIGIN_HEAP || given->origin == ORIGIN_OBJECT) &&
           given->value - given->offset == fault->address - (uint64_t)fault->object_offset;
}

// What a call gave may be no string, no array, or a smaller object than the next one expects.
static bool ask_given_memory(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    inquiry_observe(inquiry);
    FOR_LAST_SITES (site, experiment) {
        if (!is_given_memory(experiment, site))
            continue;
        if (!site->is_handle)
            return inquiry_breach(inquiry, site, "Nothing tells the library how small %s is.",
                                  inquiry_name(inquiry, site));
        if (experiment->fault.object_size < MUCH_MORE)
            inquiry_doubt(inquiry,
                          "But the object in %s is smaller than the call expects, so it "
                          "may be of another kind.",
                          inquiry_name(inquiry, site));
    }
    return false;
}

bool sizes_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    if (fault_kind_has(experiment->fault.kind, FAULT_HAS_BOUNDS) && ask_given_memory(inquiry))
        return true;
    if (experiment->fault.kind != FAULT_OVERRUN)
        return false;
    // The last call that is given it decides.
    FOR_SITES (site, experiment)
        if (site->object == experiment->fault.object && site_loaded_object(experiment, site))
            return ask_array(inquiry, site);
    // A large struct or array has more pointers than sites.
    const struct stmt *object = experiment->fault.object < experiment->base.count
                                    ? experiment->base.stmts[experiment->fault.object]
                                    : NULL;
    if (object && object->value.kind == VALUE_STRING && !experiment->fault.is_write)
        return leave_open(inquiry,
                          "The library reads past the end of one of the program's strings.");
    return inquiry_breach(
        inquiry, NULL,
        "The library goes past memory of the program's whose size it was not given.");
}
