// An ordinary number that the fault needs is either one that the library must cope with, or lies
// outside a domain that only its documentation knows.
#include "triage/judge/inquiry.h"

#include "learn/experiment/numbers.h"
#include "learn/experiment/results.h"
#include "learn/vouch.h"
#include "prog/value.h"

enum {
    MOST_ALTERNATIVES = 16,
};

const char *choices_vouch(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    bool is_null = site->type->kind == TYPE_POINTER && site->kind == VALUE_ZERO;
    const char *promise =
        site->path.depth == 1
            ? manual_find(inquiry->arena, experiment_function(experiment, site),
                          (int)site->path.steps[0], is_null ? SAYS_NULL_OK : SAYS_TOLERANCE)
            : NULL;
    if (promise)
        return arena_format(inquiry->arena, "the documentation says: \"%s\"", promise);
    const struct function *function = experiment_function(experiment, site);
    const struct param *param = site->path.depth == 1 && site->path.steps[0] < function->param_count
                                    ? &function->params[site->path.steps[0]]
                                    : NULL;
    if (param && param->has_default &&
        (is_null || (type_is_integer(site->type) && site->bits == (uint64_t)param->default_value)))
        return "that is its default";
    if (is_null ? vouch_for_null(experiment->learner, function, &site->path)
                : type_is_integer(site->type) &&
                      vouch_for_number(experiment->learner, function, &site->path, site->bits))
        return "a recorded test passes that too";
    if (!type_is_integer(site->type) || type_is_sentinel(site->type, (int64_t)site->bits))
        return NULL;
    if (numbers_is_named(experiment, site, site->bits))
        return "the header names that value";
    if (site->bits && experiment->fault.kind == FAULT_HEAP_OVERFLOW &&
        site_is_factor(experiment, site))
        return "that is only how much input there is";
    return site_number(site) >= 0 && numbers_slips_check(experiment, site)
               ? "the library's own check lets that value by"
               : NULL;
}

// How the other values that the header names fare. Flags are tried bit by bit.
static struct tally try_named(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    struct tally tally = {0};
    uint64_t flags = numbers_named_flags(experiment, site);
    for (uint64_t left = flags; left; left &= left - 1) {
        uint64_t bit = left & -left;
        tally_add(&tally,
                  inquiry_try_number(inquiry, site, site->bits & bit ? site->bits ^ bit : bit));
    }
    if (site->type->kind == TYPE_BOOL) {
        tally_add(&tally, inquiry_try_number(inquiry, site, !site->bits));
        return tally;
    }
    const struct members *names = site->type->kind == TYPE_ENUM ? site->type->canon->members : NULL;
    uint32_t count = flags   ? 0
                     : names ? MIN_OF(names->count, MOST_ALTERNATIVES)
                             : MOST_ALTERNATIVES;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bits = names ? (uint64_t)names->items[i * names->count / count].value
                              : site->bits + i - MOST_ALTERNATIVES / 2;
        if (numbers_is_named(experiment, site, bits))
            tally_add(&tally, inquiry_try_number(inquiry, site, bits));
    }
    return tally;
}

// A mode that an earlier call sets makes a variant of its object, which the last call may not take.
static bool ask_mode(struct inquiry *inquiry, const struct site *site, struct tally others)
{
    struct experiment *experiment = inquiry->experiment;
    const char *name = inquiry_name(inquiry, site);
    if (!others.works)
        return false;
    bool is_last = site->call == experiment->call->index;
    // In a struct it may be the tag of a union, and an assertion may say which choices are meant.
    if (is_last &&
        (site->path.depth > 1 || fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE) ||
         !tally_is_clean(others)))
        inquiry_doubt(inquiry, "But that choice may have to agree with the other arguments.");
    if (is_last)
        return inquiry_prove(inquiry, site,
                             "The call works with another choice for %s, and this "
                             "one is as legal.",
                             name);
    if (others.works + others.idles > others.faults + 1)
        return false;
    if (fault_kind_has(experiment->fault.kind, FAULT_IS_DELIBERATE))
        return inquiry_oddity(inquiry, site,
                              "%s stops on purpose in some of the modes that %s sets.",
                              experiment->call->function->name, name);
    inquiry_doubt(inquiry, "But %s may not be meant for that mode.",
                  experiment->call->function->name);
    return inquiry_prove(inquiry, site, "It needs a legal choice for %s, and works with another.",
                         name);
}

static bool can_refuse(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    return experiment_set_int(experiment, site, value_max(&(struct value){.type = site->type})) &&
           results_call_failed(experiment->rules, experiment_run(experiment, RUN_OBSERVE),
                               experiment->mirror[site->call]);
}

// Whether an earlier call took the number, and the library then went astray with it. A small number
// asks for no time, so one that makes a later call hang has got past a check.
static bool is_left_behind(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    if (site->call == experiment->call->index)
        return false;
    if (experiment->fault.kind == FAULT_TIMEOUT)
        return inquiry_try_number(inquiry, site, ORDINARY) == EFFECT_WORKS &&
               can_refuse(experiment, site);
    if (!site->bits || experiment->fault.kind != FAULT_HEAP_OVERFLOW)
        return false;
    inquiry_doubt(inquiry, "But nothing else vouches for that number.");
    return true;
}

static bool ask_plain(struct inquiry *inquiry, const struct site *site)
{
    const char *name = inquiry_name(inquiry, site);
    uint64_t number = site->bits;
    enum effect below = number ? inquiry_try_number(inquiry, site, number - 1) : EFFECT_UNTOLD;
    enum effect above = inquiry_try_number(inquiry, site, number + 1);
    struct tally others = {0};
    tally_add(&others, below);
    tally_add(&others, above);
    const uint64_t further[] = {1, 2, 8, 64};
    for (size_t i = 0; i < COUNT_OF(further); i++)
        tally_add(&others, inquiry_try_number(inquiry, site, further[i]));
    if (!others.works)
        return false;
    if (number > 1 && below >= EFFECT_IDLE && above >= EFFECT_IDLE)
        return inquiry_prove(inquiry, site,
                             "It needs %llu for %s, and the numbers around that work.",
                             (unsigned long long)number, name);
    const char *voucher = choices_vouch(inquiry, site);
    if (voucher)
        return inquiry_prove(inquiry, site, "It needs %llu for %s, and %s.",
                             (unsigned long long)number, name, voucher);
    if (is_left_behind(inquiry, site))
        return inquiry_prove(inquiry, site, "It needs %llu for %s, and that call accepts it.",
                             (unsigned long long)number, name);
    return inquiry_oddity(inquiry, site,
                          "It needs a number such as %llu for %s, which nothing "
                          "vouches for and the library could refuse.",
                          (unsigned long long)number, name);
}

bool choices_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    struct grounds before = inquiry->grounds, proved = {0};
    bool has_plain = false;
    FOR_SITES (site, experiment) {
        if (!type_is_integer(site->type) || (site->kind != VALUE_INT && site->kind != VALUE_ZERO))
            continue;
        bool is_named =
            site->type->kind != TYPE_INT || numbers_is_named(experiment, site, site->bits);
        if (!(is_named ? ask_mode(inquiry, site, try_named(inquiry, site))
                       : ask_plain(inquiry, site)))
            continue;
        // Every number that it needs must be legal.
        if (!inquiry->grounds.proof)
            return true;
        // Two numbers that must each be just so may break a relation between them.
        bool is_plain = !is_named && !choices_vouch(inquiry, site);
        if (is_plain && has_plain)
            inquiry_doubt(inquiry, "But it needs another number too, and the two may be at odds.");
        has_plain |= is_plain;
        proved = proved.proof && !inquiry->grounds.doubt ? proved : inquiry->grounds;
        inquiry->grounds = before;
    }
    if (proved.proof)
        inquiry->grounds = proved;
    return proved.proof;
}
