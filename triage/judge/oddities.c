// Each odd value is replaced by plain ones. If the fault stays, the plainer program is judged in
// its place; if it goes, the fault needs that value, and something must vouch for it.
#include "triage/judge/inquiry.h"

#include "learn/experiment/numbers.h"

enum {
    MOST_REPLACED = 24,
};

// NULL where something was to be given, and not room for a result or a field left to the library.
// It may also select a way of working, so it is odd only if a NULL is followed or asserted against.
static bool is_odd_null(const struct experiment *experiment, const struct site *site)
{
    const struct shared_fault *fault = &experiment->fault;
    if (site->type->kind != TYPE_POINTER || site->kind != VALUE_ZERO ||
        (fault->kind != FAULT_NULL && !fault_kind_has(fault->kind, FAULT_IS_DELIBERATE)))
        return false;
    const struct rule *optional = experiment_rule(experiment, site, RULE_OPTIONAL);
    if (optional && !optional->is_guess)
        return false;
    bool is_room = site->place.steps[site->place.depth - 1] == STEP_EACH && !site->is_element;
    return site->path.depth == 1 || (!is_room && !site->is_initialised);
}

// What is odd about the site's value; else NULL.
static const char *oddity_of(struct experiment *experiment, const struct site *site)
{
    if (is_odd_null(experiment, site))
        return "NULL";
    if (site->is_extreme)
        return "a NaN, an infinity or a vast number";
    bool is_enum =
        site->type->kind == TYPE_ENUM && (site->kind == VALUE_INT || site->kind == VALUE_ZERO);
    if (is_enum)
        return numbers_is_named(experiment, site, site->bits) &&
                       !type_is_sentinel(site->type, (int64_t)site->bits)
                   ? NULL
                   : "a value that is not of the enum";
    const struct shared_fault *fault = &experiment->fault;
    bool is_of_nothing =
        fault->kind == FAULT_DIVIDE || (fault->kind == FAULT_HEAP_OVERFLOW && !fault->object_size);
    if (site_is_number(site) && !site->bits)
        return is_of_nothing && !numbers_named_flags(experiment, site) ? "0" : NULL;
    if (!site_is_number(site) || (site_number(site) >= 0 && site_number(site) <= ORDINARY) ||
        numbers_is_named(experiment, site, site->bits))
        return NULL;
    return site_number(site) < 0 ? "a negative number" : "a very large number";
}

static bool replace(struct inquiry *inquiry, const struct site *site, int attempt)
{
    static const uint64_t numbers[] = {1, 0, 2, 3, 8, 16, 100, 1000, ORDINARY};
    if (!site_is_number(site))
        return inquiry_replace(inquiry, site, attempt);
    return attempt < (int)COUNT_OF(numbers) && numbers[attempt] != site->bits &&
           experiment_set_int(inquiry->experiment, site, numbers[attempt]);
}

// EFFECT_SAME if the program does without the value, and has become the base.
static enum effect do_without(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    enum effect best = EFFECT_UNTOLD;
    for (int attempt = 0; attempt < 2 * TRIES; attempt++) {
        experiment_begin(experiment);
        enum effect effect =
            replace(inquiry, site, attempt) ? inquiry_try_refined(inquiry) : EFFECT_UNTOLD;
        if (effect == EFFECT_SAME) {
            inquiry_adopt_trial(inquiry);
            return effect;
        }
        best = MAX_OF(best, effect);
    }
    return best;
}

// One value that faults among neighbours that do not is a hole in the domain, not its edge.
static bool is_hole(struct inquiry *inquiry, const struct site *site)
{
    __int128 number = site_number(site);
    const __int128 others[] = {number + 1, number - 1, number - number / 8, number * 2};
    struct tally tally = {0};
    for (size_t i = 0; site_is_number(site) && number > 0 && i < COUNT_OF(others); i++)
        tally_add(&tally, inquiry_try_number(inquiry, site, (uint64_t)others[i]));
    return !tally.faults && tally.works + tally.idles > 2;
}

static bool conclude(struct inquiry *inquiry, const struct site *site, const char *oddity,
                     bool always_faults)
{
    const char *name = inquiry_name(inquiry, site);
    if (fault_kind_has(inquiry->experiment->fault.kind, FAULT_IS_OUR_LIMIT) &&
        site_is_number(site) && site_number(site) > 0)
        return inquiry_breach(inquiry, site,
                              "The caller asked for this much time or memory, with %s.", name);
    const char *voucher = choices_vouch(inquiry, site);
    if (voucher && always_faults)
        inquiry_doubt(inquiry, "But the call faults with other values too.");
    // Whatever vouches for a size does not vouch for the buffer that came with it.
    if (voucher)
        return inquiry->experiment->fault.kind != FAULT_OVERRUN &&
               inquiry_prove(inquiry, site, "It needs %s for %s, and %s.", oddity, name, voucher);
    return inquiry_oddity(inquiry, site, "It needs %s for %s, which the library could refuse.",
                          oddity, name);
}

// Where no other value gets the program as far as its fault, the library has checked this one. That
// is no excuse for the NULL that is then followed, or for a size that only overflow lets pass.
static bool is_needed(struct inquiry *inquiry, const struct site *site, enum effect effect)
{
    if (site->type->kind == TYPE_POINTER)
        return effect != EFFECT_UNTOLD || site->call == inquiry->experiment->call->index ||
               site->type->canon == experiment_function(inquiry->experiment, site)->result->canon;
    return (effect != EFFECT_UNTOLD || (site_is_number(site) && site_number(site) > INT64_MAX)) &&
           !is_hole(inquiry, site);
}

bool oddities_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct site *needed = NULL;
    bool always_faults = false;
    for (uint32_t i = 0, replaced = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (!oddity_of(experiment, site))
            continue;
        enum effect effect = replaced < MOST_REPLACED ? do_without(inquiry, site) : EFFECT_UNTOLD;
        if (effect == EFFECT_SAME) { // The sites are those of a new base.
            needed = NULL;
            replaced++;
            i = UINT32_MAX;
        } else if (is_needed(inquiry, site, effect) &&
                   (!needed || choices_vouch(inquiry, needed))) {
            needed = site;
            always_faults = effect == EFFECT_OTHER;
        }
    }
    return needed && conclude(inquiry, needed, oddity_of(experiment, needed), always_faults);
}
