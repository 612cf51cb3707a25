#include "learn/experiment/numbers.h"

#include "prog/value.h"

enum {
    LEAST_WRAPPING = 1 << 12, // Less wraps no size, even one of 16 bits.
    SOME = 32,
};

struct naming numbers_naming(struct experiment *experiment, const struct site *site, uint64_t bits)
{
    struct rule place = {.function = experiment_function(experiment, site), .path = site->place};
    const char *owner = place.function->name;
    const struct type *parent = --place.path.depth ? rule_type_at(&place, &place.path) : NULL;
    if (parent && type_is_record(parent))
        owner = parent->name;
    return family_name(experiment->learner->api, owner, site->name ? site->name : "", site->type,
                       (int64_t)bits);
}

uint64_t numbers_named_flags(struct experiment *experiment, const struct site *site)
{
    return numbers_naming(experiment, site, 0).flags;
}

bool numbers_is_named(struct experiment *experiment, const struct site *site, uint64_t bits)
{
    return numbers_naming(experiment, site, bits).has_value;
}

static bool run_with(struct experiment *experiment, const struct site *site, uint64_t bits,
                     unsigned flags)
{
    experiment_begin(experiment);
    if (!experiment_set_int(experiment, site, bits))
        return false;
    experiment->mirror[site->call]->flags = STMT_TRACKED;
    return experiment_run(experiment, flags)->outcome != OUTCOME_REFUSED;
}

// Runs the base with another value, and gives a hash of the edges that the site's call covered, or
// 0 if the last call did not finish.
static uint64_t route_with(struct experiment *experiment, const struct site *site, uint64_t bits)
{
    // A maker that refuses its argument ends the program at the assert after it.
    if (!run_with(experiment, site, bits, RUN_TRACED) ||
        !(experiment_finished(experiment) || experiment->run->outcome == OUTCOME_ASSERT))
        return 0;
    return learner_route(experiment->learner, experiment_function(experiment, site));
}

__int128 numbers_far_end(const struct site *site, __int128 number)
{
    struct value type = {.type = site->type};
    return number < 0 ? (__int128)(int64_t)value_min(&type) : (__int128)value_max(&type);
}

// The one route that values far beyond `bad` all take, or 0. That a stray access does not fault is
// luck, which does not last for all of them.
static uint64_t route_of_refusal(struct experiment *experiment, const struct site *site,
                                 __int128 bad)
{
    __int128 end = numbers_far_end(site, bad);
    uint64_t route = route_with(experiment, site, (uint64_t)end);
    return route && route_with(experiment, site, (uint64_t)(end / 2)) == route &&
                   route_with(experiment, site, (uint64_t)(end / 3)) == route
               ? route
               : 0;
}

static bool is_accepted(struct experiment *experiment, const struct site *site, __int128 number,
                        uint64_t refusal)
{
    uint64_t route = number ? route_with(experiment, site, (uint64_t)number) : 0;
    return route && route != refusal && experiment_finished(experiment);
}

static bool refuses_others(struct experiment *experiment, const struct site *site, __int128 bad)
{
    int outward = bad < 0 ? -1 : 1;
    uint64_t refusal = route_of_refusal(experiment, site, bad);
    if (!refusal)
        return false;
    // No check can know how large the caller's array is, so there only an off-by-one counts.
    if (experiment->fault.kind == FAULT_OVERRUN)
        return route_with(experiment, site, (uint64_t)(bad + outward)) == refusal &&
               is_accepted(experiment, site, bad - outward, refusal);
    return is_accepted(experiment, site, bad - outward, refusal) ||
           (bad > 2 && is_accepted(experiment, site, 1, refusal));
}

bool numbers_sizes_block(struct experiment *experiment, const struct site *site)
{
    uint64_t before = 0;
    for (uint64_t number = SOME; number <= UINT64_C(3) * SOME; number += SOME) {
        if (!run_with(experiment, site, number, 0) || experiment_faulted(experiment) ||
            (number > SOME && experiment->run->allocated < before + SOME))
            return false;
        before = experiment->run->allocated;
    }
    return true;
}

static bool wraps_size(struct experiment *experiment, const struct site *site, __int128 bad)
{
    return bad >= LEAST_WRAPPING && fault_kind_has(experiment->fault.kind, FAULT_IS_STRAY_ACCESS) &&
           numbers_sizes_block(experiment, site) && run_with(experiment, site, (uint64_t)bad, 0) &&
           experiment_faulted(experiment) && experiment->run->allocated < bad;
}

bool numbers_slips_check(struct experiment *experiment, const struct site *site)
{
    if (!site_is_number(site) || !experiment->fault.kind ||
        fault_kind_has(experiment->fault.kind, FAULT_IS_COST))
        return false;
    return refuses_others(experiment, site, site_number(site)) ||
           wraps_size(experiment, site, site_number(site));
}
