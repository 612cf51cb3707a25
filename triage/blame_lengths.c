// Doubts about lengths that are true, but at the edge of what a function takes.
#include "learn/extent.h"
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

// A write of a terminator goes a byte too far. One that takes 0 for "all" heeds no room at all.
bool blame_zero_length(struct lab *lab, struct judgement *judgement)
{
    if (lab->fault.kind != FAULT_OVERRUN || !lab->fault.is_write || lab->fault.object_size)
        return false;
    for (uint32_t i = 0; i < lab->site_count && lab->sites[i].call == lab->call->index; i++) {
        const struct site *array = &lab->sites[i];
        const struct site *length = site_is_data(lab, array) && array->object == lab->fault.object
                                        ? length_of(lab, array)
                                        : NULL;
        struct gauge gauge = {.lab = lab, .array = array, .numbers = {length}, .number_count = 1};
        if (!length || extent_try(&gauge, 2) != READ_OVERRUNS)
            continue;
        gauge.settings[0] = 1;
        if (extent_try(&gauge, 1) == READ_FITS)
            return blame_conclude(judgement, VERDICT_HARDENING,
                                  "The library takes 0 for a default length in %s.",
                                  blame_name_site(lab, length));
    }
    return false;
}

// An argument that is an array of machine words, as of a long number's digits.
static bool is_words(const struct lab *lab, const struct site *site)
{
    return site->call == lab->call->index && site->path.depth == 1 && site_is_data(lab, site) &&
           stmt_is_array(lab->base.stmts[site->object]) && site->type->target->kind == TYPE_INT &&
           site->type->target->size == sizeof(uint64_t) && length_of(lab, site);
}

// Keeps its words but for a last one of zero, and adds ones up to `count`.
static void fill_up(struct prog *trial, struct stmt *array, uint32_t count)
{
    uint64_t *words = arena_alloc(&trial->arena, count * sizeof *words);
    if (array->value.kind == VALUE_BYTES && array->value.count)
        memcpy(words, array->value.bytes, MIN_OF(array->value.count, count * sizeof *words));
    for (uint32_t i = stmt_count(array); i < count; i++)
        words[i] = 1;
    words[count - 1] += !words[count - 1];
    value_set_bytes(&array->value, &trial->arena, words, count * sizeof *words);
    array->count = count;
    array->operand_count = 0;
}

bool blame_ragged_words(struct lab *lab, struct judgement *judgement)
{
    const struct site *first = NULL;
    uint32_t count = 1;
    for (const struct site *site = lab->sites; site < lab->sites + lab->site_count; site++) {
        if (!is_words(lab, site))
            continue;
        first = first ? first : site;
        count = MAX_OF(count, stmt_count(lab->base.stmts[site->object]));
    }
    if (!first)
        return false;
    lab_begin(lab);
    for (const struct site *site = first; site < lab->sites + lab->site_count; site++)
        if (is_words(lab, site))
            fill_up(&lab->trial, lab->mirror[site->object], count);
    lab_run(lab, 0);
    return lab_finished(lab) &&
           blame_conclude(judgement, VERDICT_HARDENING,
                          "It needs an array of words that is empty, ends in zero, or is shorter "
                          "than another, such as %s.",
                          blame_name_site(lab, first));
}
