#include "learn/experiment/catalogue.h"

#include "prog/generate/buffers.h"

enum {
    OVERSTATED = 64, // By which a length goes past its text.
};

// A reader that goes on to a terminator needs a little more than there is, however much that is.
bool terminators_find(struct experiment *experiment, const struct site *array)
{
    if (!lengths_can_measure(experiment, array) || !site_is_data(experiment, array) ||
        experiment_rule(experiment, array, RULE_STRING))
        return false;
    static const enum content contents[] = {CONTENT_LETTERS, CONTENT_SPACES, CONTENT_DIGITS};
    struct gauge gauge = {.experiment = experiment, .array = array, .filled = 12};
    // A length may be only an upper bound on a wide string, and half a character is then no excuse.
    bool is_bounded = lengths_are_confirmed(experiment, array);
    if (is_bounded)
        lengths_fix(&gauge, 100);
    // A scanner stops at the first character that it does not want, so try several.
    for (size_t i = 0;
         i < COUNT_OF(contents) && (i == 0 || extent_try(&gauge, 12) != READ_OVERRUNS); i++)
        gauge.content = contents[i];
    if (extent_try(&gauge, 12) != READ_OVERRUNS)
        return false;
    uint32_t shorter = extent_try(&gauge, 13) == READ_FITS ? 13 : extent_need(&gauge);
    gauge.filled = 40;
    if (shorter > 16 || (is_bounded && shorter == 13) ||
        extent_try(&gauge, shorter + 28) != READ_FITS ||
        extent_try(&gauge, shorter + 27) != READ_OVERRUNS)
        return false;
    struct lesson lesson =
        experiment_lesson(experiment, array,
                          shorter > 13 || extent_unit(&gauge) > 1 ? RULE_WIDE_STRING : RULE_STRING);
    lesson.witness = &experiment->last_faulting;
    lengths_forget_guesses(experiment, array, "the array is read up to a terminator");
    return teach(experiment->learner, &lesson, "it is read up to a terminator");
}

// The route that the call takes with the text terminated and its lengths at `length`, or 0.
static uint64_t route_of_string(struct gauge gauge, uint64_t length)
{
    struct experiment *experiment = gauge.experiment;
    lengths_fix(&gauge, length);
    gauge.run_flags = RUN_TRACED;
    return extent_try(&gauge, gauge.filled + 1) == READ_FITS
               ? learner_route(experiment->learner, experiment->call->function)
               : 0;
}

bool terminators_find_in_field(struct experiment *experiment, const struct site *array)
{
    if (array->path.depth < 2 || experiment->fault.is_write || !type_is_char(array->type->target) ||
        !lengths_can_measure(experiment, array) || !site_is_data(experiment, array))
        return false;
    uint32_t own = experiment->fault.object_size;
    struct gauge gauge = {experiment, array, CONTENT_OWN, .filled = own};
    struct gauge empty = {experiment, array, .content = CONTENT_ZEROS};
    uint64_t route = route_of_string(gauge, own);
    if (!route || route_of_string(gauge, 0) != route ||
        route_of_string(gauge, own + OVERSTATED) != route || !route_of_string(empty, OVERSTATED))
        return false;
    struct lesson lesson = experiment_lesson(experiment, array, RULE_STRING);
    return teach(experiment->learner, &lesson,
                 "it is read up to a terminator, whatever its length");
}
