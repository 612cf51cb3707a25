// Doubts about lengths and ends: those at the edge of what a function takes, and those that the
// rules have tied to the wrong array.
#include "learn/experiment/extent.h"
#include "prog/rules/hints.h"
#include "prog/value.h"
#include "triage/doubts/doubt.h"

#include <string.h>

// The length in the last call that follows this array; else NULL.
static const struct site *length_of(const struct experiment *experiment, const struct site *array)
{
    for (uint32_t i = 0; i < experiment->site_count && experiment->sites[i].call == array->call;
         i++)
        if (experiment->sites[i].kind == VALUE_LENGTH &&
            experiment->sites[i].object == array->object)
            return &experiment->sites[i];
    return NULL;
}

static bool is_size(const struct site *site)
{
    return site->path.depth == 1 && (site_is_number(site) || site->kind == VALUE_LENGTH) &&
           hints_may_be_size(site->name, site->type);
}

// The last call's argument that is overrun; else NULL.
static const struct site *overrun_array(const struct experiment *experiment)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_OVERRUN && i < experiment->site_count;
         i++) {
        const struct site *site = &experiment->sites[i];
        if (site->call == experiment->call->index && site_is_data(experiment, site) &&
            site->object == experiment->fault.object)
            return site;
    }
    return NULL;
}

// A write of a terminator goes a byte too far. One that takes 0 for "all" heeds no room at all.
bool doubt_zero_length(struct experiment *experiment, struct judgement *judgement)
{
    const struct site *array = experiment->fault.is_write ? overrun_array(experiment) : NULL;
    for (uint32_t i = 0;
         array && i < experiment->site_count && experiment->sites[i].call == array->call; i++) {
        const struct site *length = &experiment->sites[i];
        struct gauge gauge = {
            .experiment = experiment, .array = array, .numbers = {length}, .number_count = 1};
        if ((length != length_of(experiment, array) && !is_size(length)) ||
            site_size(experiment, length) || extent_try(&gauge, 2) != READ_OVERRUNS)
            continue;
        gauge.settings[0] = 1;
        if (extent_try(&gauge, 1) == READ_FITS)
            return doubt_conclude(judgement, VERDICT_HARDENING,
                                  "The library takes 0 for a default length in %s.",
                                  doubt_name_site(experiment, length));
    }
    return false;
}

// As in `decode(src, dst, size, capacity)`: the first size after the first array is that array's.
static const struct site *size_by_position(const struct experiment *experiment,
                                           const struct site *array)
{
    uint32_t arrays = 0, sizes = 0, rank = 0;
    const struct site *found[LIMIT_ARGUMENTS];
    for (uint32_t i = 0; i < experiment->site_count && experiment->sites[i].call == array->call;
         i++) {
        const struct site *site = &experiment->sites[i];
        rank = site == array ? arrays : rank;
        arrays += site->path.depth == 1 && site_is_data(experiment, site);
        if (is_size(site))
            found[sizes++] = site;
    }
    return array->path.depth == 1 && arrays > 1 && sizes == arrays ? found[rank] : NULL;
}

// Where a call has a size for each array, the rules may have paired them wrongly.
bool doubt_other_length(struct experiment *experiment, struct judgement *judgement)
{
    const struct site *array = overrun_array(experiment);
    const struct site *size = array ? size_by_position(experiment, array) : NULL;
    if (!size || !site_is_number(size) || experiment_rule(experiment, size, RULE_EQUAL))
        return false;
    uint32_t count =
        experiment->fault.object_size / stmt_unit_size(experiment->base.stmts[array->object]);
    experiment_begin(experiment);
    return size->bits > count && experiment_set_int(experiment, size, count) &&
           experiment_run(experiment, 0)->outcome == OUTCOME_DONE &&
           doubt_conclude(judgement, VERDICT_MISUSE, "The array is shorter than %s says.",
                          doubt_name_site(experiment, size));
}

static bool is_pointer_named(const struct site *site, enum meaning meaning)
{
    return site->kind == VALUE_ADDRESS && site_is_named(site, meaning);
}

bool doubt_foreign_end(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_OVERRUN && i + 1 < experiment->site_count;
         i++) {
        const struct site *start = &experiment->sites[i];
        const struct site *end = start + 1;
        if (start->call == end->call && start->type == end->type && start->object != end->object &&
            is_pointer_named(start, MEANING_START) && is_pointer_named(end, MEANING_END) &&
            (start->object == experiment->fault.object || end->object == experiment->fault.object))
            return doubt_conclude(judgement, VERDICT_MISUSE,
                                  "The start and the end in %s are of different arrays.",
                                  doubt_name_site(experiment, start));
    }
    return false;
}

// An argument that is an array of machine words, as of a long number's digits.
static bool is_words(const struct experiment *experiment, const struct site *site)
{
    return site->call == experiment->call->index && site->path.depth == 1 &&
           site_is_data(experiment, site) && stmt_is_array(experiment->base.stmts[site->object]) &&
           site->type->target->kind == TYPE_INT && site->type->target->size == sizeof(uint64_t);
}

// Keeps its words but for a last one of zero, and adds ones up to `count`.
static void fill_up(struct prog *trial, struct stmt *array, uint32_t count)
{
    uint64_t *words = arena_alloc(&trial->arena, count * sizeof *words);
    if (array->value.kind == VALUE_BYTES && array->value.count)
        memcpy(words, array->value.bytes, MIN_OF(array->value.count, count * sizeof *words));
    for (uint32_t i = array->operand_count ? 0 : stmt_count(array); i < count; i++)
        words[i] = 1;
    words[count - 1] += !words[count - 1];
    value_set_bytes(&array->value, &trial->arena, words, count * sizeof *words);
    array->count = count;
    array->operand_count = 0;
}

// The first of the arrays that have a length, if the call works once they are even; else NULL.
static const struct site *find_ragged_array(struct experiment *experiment)
{
    const struct site *first = NULL;
    uint32_t count = 1;
    for (const struct site *site = experiment->sites;
         site < experiment->sites + experiment->site_count; site++) {
        if (!is_words(experiment, site) || !length_of(experiment, site))
            continue;
        first = first ? first : site;
        count = MAX_OF(count, stmt_count(experiment->base.stmts[site->object]));
    }
    if (!first)
        return NULL;
    experiment_begin(experiment);
    for (const struct site *site = first; site < experiment->sites + experiment->site_count; site++)
        if (is_words(experiment, site) && length_of(experiment, site))
            fill_up(&experiment->trial, experiment->mirror[site->object], count);
    experiment_run(experiment, 0);
    return experiment_finished(experiment) ? first : NULL;
}

// A word that is passed by itself is a digit, and no size.
static bool counts_words(const struct site *site, const struct site *words)
{
    return site->call == words->call && is_size(site) && site->type != words->type->target;
}

// The same for a call with several arrays whose sizes are plain numbers, which no rule may follow.
static const struct site *find_ragged_size(struct experiment *experiment)
{
    const struct site *end = experiment->sites + experiment->site_count;
    const struct site *words = NULL, *least = NULL;
    unsigned arrays = 0;
    for (const struct site *site = experiment->sites; site < end; site++)
        if (is_words(experiment, site) && !arrays++)
            words = site;
    uint64_t most = 0;
    for (const struct site *site = experiment->sites; arrays > 1 && site < end; site++) {
        if (!counts_words(site, words))
            continue;
        most = MAX_OF(most, site_size(experiment, site));
        least = !least || site_size(experiment, site) < site_size(experiment, least) ? site : least;
    }
    if (!least || most > ORDINARY ||
        (site_size(experiment, least) && site_size(experiment, least) == most))
        return NULL;
    uint64_t count = MAX_OF(most, 2);
    experiment_begin(experiment);
    for (const struct site *site = experiment->sites; site < end; site++) {
        if (counts_words(site, words))
            experiment_set_int(experiment, site, count);
        else if (is_words(experiment, site)) // A result may be as long as all operands together.
            fill_up(&experiment->trial, experiment->mirror[site->object],
                    MAX_OF(count * arrays, stmt_count(experiment->base.stmts[site->object])));
    }
    experiment_run(experiment, 0);
    return experiment_finished(experiment) ? least : NULL;
}

bool doubt_ragged_words(struct experiment *experiment, struct judgement *judgement)
{
    const struct site *site = find_ragged_array(experiment);
    site = site ? site : find_ragged_size(experiment);
    return site &&
           doubt_conclude(judgement, VERDICT_HARDENING,
                          "It needs an array of words that is empty, ends in zero, or is shorter "
                          "than another, as by %s.",
                          doubt_name_site(experiment, site));
}
