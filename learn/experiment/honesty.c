#include "learn/experiment/catalogue.h"

#include "learn/experiment/numbers.h"
#include "prog/rules/hints.h"

enum {
    AMPLE = 48,
};

static enum reading try_setting(struct gauge gauge, uint32_t i, uint64_t setting, uint32_t count)
{
    gauge.settings[i] = setting;
    return extent_try(&gauge, count);
}

static uint32_t need_with(struct gauge gauge, uint32_t i, uint64_t setting)
{
    gauge.settings[i] = setting;
    return extent_need(&gauge);
}

bool honesty_is_option(const struct gauge *gauge, uint32_t i)
{
    const struct site *number = gauge->numbers[i];
    uint64_t on = gauge->settings[i];
    // A caller expects the size to follow a pixel's format.
    if (!site_is_number(number) || !on || site_is_named(number, MEANING_LAYOUT) ||
        site_is_named(number, MEANING_AMOUNT) || try_setting(*gauge, i, 0, 0) != READ_OVERRUNS)
        return false;
    uint32_t off = need_with(*gauge, i, 0);
    if (off == NEED_UNKNOWN || try_setting(*gauge, i, on, off) != READ_OVERRUNS)
        return false;
    // Any other value that is not 0 asks for just as much, or any with the same flags in it.
    uint32_t more = need_with(*gauge, i, on);
    uint64_t other = numbers_named_flags(gauge->experiment, number) ? on : 1 + (on == 1);
    return more != NEED_UNKNOWN && try_setting(*gauge, i, on | AMPLE, more) == READ_FITS &&
           try_setting(*gauge, i, on | AMPLE, more - 1) == READ_OVERRUNS &&
           try_setting(*gauge, i, other, more) == READ_FITS &&
           try_setting(*gauge, i, other, more - 1) == READ_OVERRUNS;
}

static uint32_t overrun_count(const struct experiment *experiment)
{
    const struct stmt *array = experiment->base.stmts[experiment->fault.object];
    return experiment->fault.object_size / MAX_OF(stmt_unit_type(array)->size, 1);
}

static bool is_beside(const struct site *number, const struct site *array)
{
    return number->call == array->call && number->type->kind == TYPE_INT;
}

bool honesty_is_by_option(struct experiment *experiment, const struct site *array)
{
    if (!site_is_data(experiment, array))
        return false;
    uint32_t own = overrun_count(experiment);
    FOR_SITES (number, experiment) {
        struct gauge gauge = {
            experiment,       array, CONTENT_OWN, .numbers = {number}, .settings = {number->bits},
            .number_count = 1};
        if (is_beside(number, array) && site_is_number(number) && number->bits &&
            try_setting(gauge, 0, 0, own) == READ_FITS && honesty_is_option(&gauge, 0))
            return true;
    }
    return false;
}

static bool is_off_by_one(struct gauge gauge, uint32_t own)
{
    return try_setting(gauge, 0, own, own + 1) == READ_FITS &&
           try_setting(gauge, 0, own + 1, own + 1) == READ_FITS &&
           // It is a length, and the array has no fixed size that is merely one more.
           try_setting(gauge, 0, own + AMPLE, own + 1) == READ_OVERRUNS &&
           (own == 0 || try_setting(gauge, 0, own - 1, own - 1) == READ_FITS);
}

bool honesty_is_off_by_one(struct experiment *experiment, const struct site *array)
{
    if (!site_is_data(experiment, array))
        return false;
    uint32_t own = overrun_count(experiment);
    FOR_SITES (number, experiment) {
        bool is_true = number->kind == VALUE_LENGTH
                           ? number->object == array->object
                           : site_is_number(number) && number->bits == own &&
                                 hints_may_be_size(number->name, number->type);
        if (is_true && is_beside(number, array) &&
            is_off_by_one((struct gauge){experiment, array, CONTENT_OWN, .numbers = {number},
                                         .number_count = 1},
                          own))
            return true;
    }
    return false;
}
