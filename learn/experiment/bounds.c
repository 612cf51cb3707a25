#include "learn/experiment/catalogue.h"

#include "learn/experiment/numbers.h"
#include "learn/experiment/results.h"
#include "prog/value.h"

enum {
    // A value that only costs time or memory is held to this, or to less if that is still dear.
    AFFORDABLE = 1 << 22,
    AFFORDABLE_BYTES = 32 << 20,
    LEAST_DEAR = 16,
    FAIR_SHARE = 256, // What is left to each of two integers that are dear together.
};

static bool try_number(struct experiment *experiment, const struct site *site, __int128 number)
{
    experiment_begin(experiment);
    if (!experiment_set_int(experiment, site, (uint64_t)number))
        return false;
    experiment_run(experiment, 0);
    return true;
}

static bool is_fine(struct experiment *experiment, const struct site *site, __int128 number)
{
    return try_number(experiment, site, number) && experiment_finished(experiment);
}

// Another argument may be at fault too, which is for the next round.
static bool is_cured(struct experiment *experiment, const struct site *site, __int128 number)
{
    return try_number(experiment, site, number) &&
           (experiment_finished(experiment) ||
            (experiment_faulted(experiment) && !experiment_faulted_alike(experiment) &&
             experiment->run->fault.statement == experiment->trial_call->index));
}

static bool is_suspect(const struct site *site)
{
    return site_is_number(site) || (site->kind == VALUE_READ && site->type->kind == TYPE_INT);
}

bool bounds_find_divisor(struct experiment *experiment)
{
    FOR_SITES (site, experiment) {
        if (!is_suspect(site) || site->bits || !is_cured(experiment, site, 1) ||
            !is_cured(experiment, site, 7) || !is_cured(experiment, site, 100) ||
            !try_number(experiment, site, 0) || !experiment_faulted_alike(experiment))
            continue;
        struct lesson lesson = experiment_lesson(experiment, site, RULE_NON_ZERO);
        if (teach(experiment->learner, &lesson, "with 0, %s", experiment_symptom(experiment)))
            return true;
    }
    return false;
}

static bool is_cheap(struct experiment *experiment, const struct site *site, __int128 number)
{
    bool is_done = is_fine(experiment, site, number);
    // A busy machine slows the processor too, and a range must not rest on one such run.
    if (experiment_faulted(experiment) && experiment->run->fault.kind == FAULT_TIMEOUT)
        is_done = is_fine(experiment, site, number);
    uint64_t needed = (uint64_t)needs_at_most(experiment->learner->needs, &experiment->trial).mib
                      << 20;
    return is_done && experiment->run->allocated <= AFFORDABLE_BYTES + needed;
}

// The first value that faults, going from `good` towards `bad`.
static __int128 find_edge(struct experiment *experiment, const struct site *site, __int128 good,
                          __int128 bad)
{
    // Far from the start, whether a stray access faults is luck. So near values go first.
    for (__int128 step = bad > good ? 1 : -1; (bad - good) / step > 1; step *= 2) {
        if (is_fine(experiment, site, good + step))
            good += step;
        else
            bad = good + step;
    }
    while (bad - good > 1 || good - bad > 1) {
        __int128 middle = good + (bad - good) / 2;
        if (is_fine(experiment, site, middle))
            good = middle;
        else
            bad = middle;
    }
    return bad;
}

// Whether most values beyond one that faults do so too.
static bool faults_beyond(struct experiment *experiment, const struct site *site, __int128 bad)
{
    __int128 end = numbers_far_end(site, bad);
    const __int128 others[] = {bad + (bad < 0 ? -1 : 1), bad + bad / 2 + (bad < 0 ? -3 : 3), end,
                               end / 2 + bad / 2, end / 64 * 63};
    unsigned faults = 0;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        faults += try_number(experiment, site, others[i]) && experiment_faulted(experiment);
    return faults >= 2;
}

// Whether the values that fault are those with one bit set, and not all from there on.
static bool is_flag(struct experiment *experiment, const struct site *site, __int128 bit)
{
    struct value type = {.type = site->type};
    return bit > 1 && !(bit & (bit - 1)) && 4 * bit <= value_max(&type) &&
           is_fine(experiment, site, 2 * bit) && is_fine(experiment, site, 4 * bit) &&
           !is_fine(experiment, site, 3 * bit);
}

// Whether the fault also needs one particular value of another argument. It is then no limit on
// this one's domain, and a range would hide it.
static bool needs_partner(struct experiment *experiment, const struct site *site)
{
    FOR_SITES (other, experiment) {
        if (other != site && other->call == site->call && site_is_number(other) &&
            other->bits > 1 && is_fine(experiment, other, site_number(other) - 1) &&
            is_fine(experiment, other, site_number(other) + 1))
            return true;
    }
    return false;
}

struct range {
    __int128 low, end;
};

// An index into something of the library's own faults only once it is far out, so only a small
// part of what does not fault is trusted. An assertion is exact.
static __int128 trusted(const struct experiment *experiment, __int128 edge)
{
    if (fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE) || edge <= 256)
        return edge;
    return experiment->fault.kind == FAULT_OVERRUN ? MIN_OF(edge, 4096) : 256;
}

// Whether the cost is also down to another large integer.
static bool shares_cost(struct experiment *experiment, const struct site *site)
{
    FOR_SITES (other, experiment) {
        if (other == site || !site_is_number(other) || other->bits < FAIR_SHARE)
            continue;
        experiment_begin(experiment);
        if (experiment_set_int(experiment, site, FAIR_SHARE - 1) &&
            experiment_set_int(experiment, other, FAIR_SHARE / 4) &&
            experiment_run(experiment, 0)->outcome == OUTCOME_DONE)
            return true;
    }
    return false;
}

static bool find_limits(struct experiment *experiment, const struct site *site, __int128 good,
                        struct range *range)
{
    __int128 bad = site->kind == VALUE_READ ? INT32_MAX : site_number(site);
    *range = (struct range){0, AFFORDABLE};
    if (fault_kind_has(experiment->fault.kind, FAULT_IS_COST)) {
        // Going up, only the last try is a dear one.
        for (range->end = 2;
             range->end < AFFORDABLE && is_cheap(experiment, site, range->end * 2 - 1);)
            range->end *= 2;
        // A vast width must not leave the height no room.
        if (range->end < FAIR_SHARE && shares_cost(experiment, site))
            range->end = FAIR_SHARE;
        if (site->type->is_signed && is_cheap(experiment, site, -1) &&
            is_cheap(experiment, site, -range->end))
            range->low = -range->end;
        // What is slow even for a small number is slow for another reason.
        return (bad >= range->end || bad < range->low) &&
               (range->end >= LEAST_DEAR || experiment->fault.kind != FAULT_TIMEOUT);
    }
    if (!faults_beyond(experiment, site, bad) || needs_partner(experiment, site))
        return false;
    struct value type = {.type = site->type};
    __int128 most = MIN_OF(value_max(&type), INT64_MAX - 1);
    __int128 high = bad > good ? bad : most;
    range->end = bad > good || !is_fine(experiment, site, most)
                     ? trusted(experiment, find_edge(experiment, site, good, high))
                     : most + 1;
    range->low = good;
    // That a stray access just before the start does not fault means nothing.
    if (site->type->is_signed && experiment->fault.kind == FAULT_ABORT &&
        is_fine(experiment, site, good - 1))
        range->low = find_edge(experiment, site, good, (int64_t)value_min(&type)) + 1;
    return range->end - range->low >= 2 && range->end <= INT64_MAX &&
           !is_flag(experiment, site, range->end);
}

// Widens a range to the values that the header names or a test passes. False if that brings the
// faulting one in.
static bool admit_known(struct experiment *experiment, const struct site *site, struct range *range)
{
    struct naming naming = numbers_naming(experiment, site, site->bits);
    struct value type = {.type = site->type};
    __int128 low = range->low, high = range->end - 1;
    if (naming.low != naming.high) {
        low = MIN_OF(low, MAX_OF(naming.low, (int64_t)value_min(&type)));
        high = MAX_OF(high, naming.high);
    }
    vouch_widen(experiment->learner, experiment_function(experiment, site), &site->place, &low,
                &high);
    bool is_wider = low < range->low || high >= range->end;
    *range = (struct range){low, MIN_OF(high + 1, INT64_MAX)};
    return !is_wider || site->kind == VALUE_READ || site_number(site) < low ||
           site_number(site) > high;
}

static bool narrow(struct experiment *experiment, const struct site *site, struct range range)
{
    const struct rule *old = experiment_rule(experiment, site, RULE_RANGE);
    if (old && old->operands[1].kind != OPERAND_NUMBER)
        return false;
    if (old) {
        range.low = MAX_OF(range.low, old->operands[0].number);
        range.end = MIN_OF(range.end, old->operands[1].number);
    }
    if (!admit_known(experiment, site, &range))
        return false;
    struct lesson lesson = experiment_lesson(experiment, site, RULE_RANGE);
    lesson_add_number(&lesson, (int64_t)range.low);
    lesson_add_number(&lesson, (int64_t)range.end);
    if (experiment_is_late(experiment) || range.low >= range.end ||
        (old && rule_equal(old, &lesson.rule)))
        return false;
    teach_forget(experiment->learner, old);
    return teach(experiment->learner, &lesson, "outside this, %s", experiment_symptom(experiment));
}

static bool is_refused(struct experiment *experiment, const struct site *site, __int128 number)
{
    experiment_begin(experiment);
    return experiment_set_int(experiment, site, (uint64_t)number) &&
           results_call_failed(experiment->rules, experiment_run(experiment, RUN_OBSERVE),
                               experiment->mirror[site->call]);
}

// Values that the call turns down are not its domain, though they alone do not fault.
static bool has_use(struct experiment *experiment, const struct site *site, struct range range)
{
    return fault_kind_has(experiment->fault.kind, FAULT_IS_COST) ||
           !is_refused(experiment, site, range.low) || !is_refused(experiment, site, 1) ||
           !is_refused(experiment, site, range.end - 1);
}

bool bounds_find_range(struct experiment *experiment, uint64_t least)
{
    // A call that turned a value down did right; it is going on after it that is wrong.
    int64_t error = 0;
    const struct stmt *refuser = fault_kind_has(experiment->fault.kind, FAULT_IS_COST)
                                     ? NULL
                                     : experiment_find_error(experiment, &error);
    FOR_SITES (site, experiment) {
        // A library that overruns a block of its own on much input has set that input no limit.
        if (experiment->fault.kind == FAULT_HEAP_OVERFLOW && site_is_factor(experiment, site))
            continue;
        if (!is_suspect(site) || (refuser && site->call == refuser->index) ||
            (site->kind != VALUE_READ && site->bits < least))
            continue;
        // 0 often makes a call do nothing, which would cure any fault.
        struct range range;
        if (is_cured(experiment, site, 1) && !numbers_named_flags(experiment, site) &&
            !numbers_slips_check(experiment, site) &&
            find_limits(experiment, site, is_fine(experiment, site, 0) ? 0 : 1, &range) &&
            has_use(experiment, site, range) && narrow(experiment, site, range))
            return true;
    }
    return false;
}

void bounds_loosen(struct experiment *experiment)
{
    FOR_SITES (site, experiment) {
        if (!site_is_number(site) || experiment_rule(experiment, site, RULE_LOOSE))
            continue;
        const struct rule *range = experiment_rule(experiment, site, RULE_RANGE);
        bool is_barred = range && rules_can_loosen(range) &&
                         (site_number(site) < range->operands[0].number ||
                          site_number(site) >= range->operands[1].number);
        // One that is learned later, for the cost of large values, must not bar this one either.
        bool will_be_barred = site_number(site) >= AFFORDABLE &&
                              fault_kind_has(experiment->fault.kind, FAULT_IS_STRAY_ACCESS);
        struct lesson lesson = experiment_lesson(experiment, site, RULE_LOOSE);
        if (is_barred && numbers_is_named(experiment, site, site->bits))
            teach_forget(experiment->learner, range);
        else if ((is_barred || will_be_barred) && numbers_slips_check(experiment, site))
            teach(experiment->learner, &lesson, "the library lets a value by with which %s",
                  experiment_symptom(experiment));
    }
}
