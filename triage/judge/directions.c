// One type often serves both to read and to write, with a maker for each. The library then trusts
// its caller to keep to the direction that it chose, and no declaration says so.
#include "triage/judge/inquiry.h"

#include "api/names.h"
#include "prog/generate/lifetime.h"

// 1 or -1, or 0 for a name that has no direction or both.
static int direction_of(const struct function *function)
{
    return name_means(function->name, MEANING_OUTWARD) - name_means(function->name, MEANING_INWARD);
}

static const struct function *find_twin_among(const struct producer *makers, uint32_t count,
                                              const struct function *maker)
{
    unsigned words = name_overlap(maker->name, maker->name);
    for (uint32_t i = 0; i < count; i++) {
        const struct function *other = makers[i].function;
        if (direction_of(other) == -direction_of(maker) &&
            name_overlap(other->name, other->name) == words &&
            name_overlap(maker->name, other->name) + 1 == words)
            return other;
    }
    return NULL;
}

// The maker of the same sort whose name differs only in its direction; else NULL.
static const struct function *find_twin(const struct sort *sort, const struct function *maker)
{
    const struct function *twin = find_twin_among(sort->producers, sort->producer_count, maker);
    return twin ? twin : find_twin_among(sort->initialisers, sort->initialiser_count, maker);
}

// Whether a later call is given the object, and goes in its maker's direction.
static bool is_used_as_made(const struct experiment *experiment, const struct stmt *object,
                            const struct stmt *maker)
{
    for (uint32_t i = maker->index + 1; i <= experiment->call->index; i++) {
        const struct stmt *call = experiment->base.stmts[i];
        if (stmt_takes(call, object) &&
            direction_of(call->function) == direction_of(maker->function))
            return true;
    }
    return false;
}

static bool faults_with(struct inquiry *inquiry, const struct stmt *maker,
                        const struct function *twin)
{
    struct experiment *experiment = inquiry->experiment;
    if (!rules_are_alike(experiment->rules, maker->function, twin))
        return false;
    experiment_begin(experiment);
    experiment->mirror[maker->index]->function = twin;
    return inquiry_try(inquiry) == EFFECT_SAME;
}

static void check_direction(struct inquiry *inquiry, const struct site *site)
{
    struct experiment *experiment = inquiry->experiment;
    const struct sort *sort = site->kind == VALUE_ZERO ? NULL : inquiry_sort(inquiry, site);
    if (!sort)
        return;
    lifetime_until(&experiment->base, experiment->rules, site->call);
    const struct stmt *object = site_argument(experiment, site), *maker = object->life.maker;
    int direction = maker ? direction_of(maker->function) : 0;
    if (!direction || direction_of(experiment_function(experiment, site)) != -direction)
        return;
    const struct function *twin = find_twin(sort, maker->function);
    // What turns one such object into another gives it no direction.
    if (!twin || (twin == experiment_function(experiment, site) &&
                  rules_of(experiment->rules, twin)->result.sort == sort))
        return;
    if (!is_used_as_made(experiment, object, maker) && faults_with(inquiry, maker, twin))
        inquiry_adopt_trial(inquiry);
    else
        inquiry_doubt(inquiry, "But %s is given an object from %s, and may need one from %s.",
                      experiment_function(experiment, site)->name, maker->function->name,
                      twin->name);
}

bool directions_ask(struct inquiry *inquiry)
{
    for (uint32_t i = 0; i < inquiry->experiment->site_count; i++)
        check_direction(inquiry, &inquiry->experiment->sites[i]);
    return false;
}
