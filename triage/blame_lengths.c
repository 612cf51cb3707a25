// Doubts about lengths and ends: those at the edge of what a function takes, and those that the
// rules have tied to the wrong array.
#include "learn/extent.h"
#include "prog/hints.h"
#include "prog/value.h"
#include "triage/blame.h"

#include <string.h>

// The length in the last call that follows this array; else NULL.
static const struct site *length_of(const struct lab *lab, const struct site *array)
{
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == array->call; i++)
        if (lab->sites[i].kind == VALUE_LENGTH && lab->sites[i].object == array->object)
            return &lab->sites[i];
    return NULL;
}

static bool is_size(const struct site *site)
{
    return site->path.depth == 1 && (site_is_number(site) || site->kind == VALUE_LENGTH) &&
           hints_may_be_size(site->name, site->type);
}

// The last call's argument that is overrun; else NULL.
static const struct site *overrun_array(const struct lab *lab)
{
    for (uint32_t i = 0; lab->fault.kind == FAULT_OVERRUN && i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->call == lab->call->index && site_is_data(lab, site) &&
            site->object == lab->fault.object)
            return site;
    }
    return NULL;
}

// A write of a terminator goes a byte too far. One that takes 0 for "all" heeds no room at all.
bool blame_zero_length(struct lab *lab, struct judgement *judgement)
{
    const struct site *array = lab->fault.is_write ? overrun_array(lab) : NULL;
    for (uint32_t i = 0; array && i < lab->site_count && lab->sites[i].call == array->call; i++) {
        const struct site *length = &lab->sites[i];
        struct gauge gauge = {.lab = lab, .array = array, .numbers = {length}, .number_count = 1};
        if ((length != length_of(lab, array) && !is_size(length)) || site_size(lab, length) ||
            extent_try(&gauge, 2) != READ_OVERRUNS)
            continue;
        gauge.settings[0] = 1;
        if (extent_try(&gauge, 1) == READ_FITS)
            return blame_conclude(judgement, VERDICT_HARDENING,
                                  "The library takes 0 for a default length in %s.",
                                  blame_name_site(lab, length));
    }
    return false;
}

// As in `decode(src, dst, size, capacity)`: the first size after the first array is that array's.
static const struct site *size_by_position(const struct lab *lab, const struct site *array)
{
    uint32_t arrays = 0, sizes = 0, rank = 0;
    const struct site *found[LIMIT_ARGUMENTS];
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == array->call; i++) {
        const struct site *site = &lab->sites[i];
        rank = site == array ? arrays : rank;
        arrays += site->path.depth == 1 && site_is_data(lab, site);
        if (is_size(site))
            found[sizes++] = site;
    }
    return array->path.depth == 1 && arrays > 1 && sizes == arrays ? found[rank] : NULL;
}

// Where a call has a size for each array, the rules may have paired them wrongly.
bool blame_other_length(struct lab *lab, struct judgement *judgement)
{
    const struct site *array = overrun_array(lab);
    const struct site *size = array ? size_by_position(lab, array) : NULL;
    if (!size || !site_is_number(size) || lab_rule(lab, size, RULE_EQUAL))
        return false;
    uint32_t count = lab->fault.object_size / stmt_unit_size(lab->base.stmts[array->object]);
    lab_begin(lab);
    return size->bits > count && lab_set_int(lab, size, count) &&
           lab_run(lab, 0)->outcome == OUTCOME_DONE &&
           blame_conclude(judgement, VERDICT_MISUSE, "The array is shorter than %s says.",
                          blame_name_site(lab, size));
}

static bool is_pointer_named(const struct site *site, const char *words)
{
    return site->kind == VALUE_ADDRESS && site_is_named(site, words);
}

bool blame_foreign_end(struct lab *lab, struct judgement *judgement)
{
    for (uint32_t i = 0; lab->fault.kind == FAULT_OVERRUN && i + 1 < lab->site_count; i++) {
        const struct site *start = &lab->sites[i];
        const struct site *end = start + 1;
        if (start->call == end->call && start->type == end->type && start->object != end->object &&
            is_pointer_named(start, "start begin") && is_pointer_named(end, "end") &&
            (start->object == lab->fault.object || end->object == lab->fault.object))
            return blame_conclude(judgement, VERDICT_MISUSE,
                                  "The start and the end in %s are of different arrays.",
                                  blame_name_site(lab, start));
    }
    return false;
}

// An argument that is an array of machine words, as of a long number's digits.
static bool is_words(const struct lab *lab, const struct site *site)
{
    return site->call == lab->call->index && site->path.depth == 1 && site_is_data(lab, site) &&
           stmt_is_array(lab->base.stmts[site->object]) && site->type->target->kind == TYPE_INT &&
           site->type->target->size == sizeof(uint64_t);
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
static const struct site *find_ragged_array(struct lab *lab)
{
    const struct site *first = NULL;
    uint32_t count = 1;
    for (const struct site *site = lab->sites; site < lab->sites + lab->site_count; site++) {
        if (!is_words(lab, site) || !length_of(lab, site))
            continue;
        first = first ? first : site;
        count = MAX_OF(count, stmt_count(lab->base.stmts[site->object]));
    }
    if (!first)
        return NULL;
    lab_begin(lab);
    for (const struct site *site = first; site < lab->sites + lab->site_count; site++)
        if (is_words(lab, site) && length_of(lab, site))
            fill_up(&lab->trial, lab->mirror[site->object], count);
    lab_run(lab, 0);
    return lab_finished(lab) ? first : NULL;
}

// A word that is passed by itself is a digit, and no size.
static bool counts_words(const struct site *site, const struct site *words)
{
    return site->call == words->call && is_size(site) && site->type != words->type->target;
}

// The same for a call with several arrays whose sizes are plain numbers, which no rule may follow.
static const struct site *find_ragged_size(struct lab *lab)
{
    const struct site *end = lab->sites + lab->site_count;
    const struct site *words = NULL, *least = NULL;
    unsigned arrays = 0;
    for (const struct site *site = lab->sites; site < end; site++)
        if (is_words(lab, site) && !arrays++)
            words = site;
    uint64_t most = 0;
    for (const struct site *site = lab->sites; arrays > 1 && site < end; site++) {
        if (!counts_words(site, words))
            continue;
        most = MAX_OF(most, site_size(lab, site));
        least = !least || site_size(lab, site) < site_size(lab, least) ? site : least;
    }
    if (!least || most > ORDINARY || (site_size(lab, least) && site_size(lab, least) == most))
        return NULL;
    uint64_t count = MAX_OF(most, 2);
    lab_begin(lab);
    for (const struct site *site = lab->sites; site < end; site++) {
        if (counts_words(site, words))
            lab_set_int(lab, site, count);
        else if (is_words(lab, site)) // A result may be as long as all operands together.
            fill_up(&lab->trial, lab->mirror[site->object],
                    MAX_OF(count * arrays, stmt_count(lab->base.stmts[site->object])));
    }
    lab_run(lab, 0);
    return lab_finished(lab) ? least : NULL;
}

bool blame_ragged_words(struct lab *lab, struct judgement *judgement)
{
    const struct site *site = find_ragged_array(lab);
    site = site ? site : find_ragged_size(lab);
    return site &&
           blame_conclude(judgement, VERDICT_HARDENING,
                          "It needs an array of words that is empty, ends in zero, or is shorter "
                          "than another, as by %s.",
                          blame_name_site(lab, site));
}
