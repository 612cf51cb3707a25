#include "triage/doubts/doubts.h"

#include <string.h>

// Whether other bytes of the same length, in one buffer or file, make the fault go away.
static bool is_by_data(struct experiment *experiment)
{
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct stmt *array = experiment->base.stmts[i];
        if (!stmt_is_array(array) || !array->value.bytes || array->value.domain == DOMAIN_FIXED)
            continue;
        for (const char *filler = "a1 \377"; *filler; filler++) {
            experiment_begin(experiment);
            memset(experiment->mirror[i]->value.bytes, *filler, array->value.count);
            experiment_run(experiment, 0);
            if (experiment_finished(experiment))
                return true;
        }
    }
    return false;
}

static unsigned count_calls(const struct prog *prog)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < prog->count; i++)
        count += prog->stmts[i]->kind == STMT_CALL;
    return count;
}

void doubts_question(struct experiment *experiment, struct judgement *judgement)
{
    // Misuse comes before hardening, as the graver doubt.
    static bool (*const suspects[])(struct experiment *, struct judgement *) = {
        doubt_varargs,        doubt_noreturn,     doubt_sort,           doubt_terminator,
        doubt_buffer,         doubt_other_length, doubt_foreign_end,    doubt_foreign_free,
        doubt_empty_table,    doubt_error,        doubt_half_made,      doubt_alias,
        doubt_stranger,       doubt_theft,        doubt_direction,      doubt_teardown,
        doubt_second_release, doubt_handover,     doubt_forgery,        doubt_hidden_tail,
        doubt_intrusion,      doubt_view,         doubt_unset_method,   doubt_family,
        doubt_cursor,         doubt_callback,     doubt_ignorance,      doubt_selector,
        doubt_punning,        doubt_mixture,      doubt_unset_contents, doubt_null,
        doubt_integer,        doubt_float,        doubt_encoding,       doubt_mode,
        doubt_kind,           doubt_emptiness,    doubt_size_in_data,   doubt_cleared_field,
        doubt_unset_field,    doubt_index,        doubt_reversed,       doubt_no_stream,
        doubt_tampering,      doubt_zero_length,  doubt_ragged_words,   doubt_divisor,
        doubt_empty_object,   doubt_gutted,       doubt_second_setup,   doubt_shutdown,
        doubt_internal,
    };
    *judgement = (struct judgement){0};
    if (experiment->fault.kind == FAULT_EXPECTED) {
        doubt_conclude(judgement, VERDICT_BUG,
                       "Legal calls make %s give a result that an assert forbids.",
                       experiment->call->function->name);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        experiment_allow(experiment, 2);
        if (suspects[i](experiment, judgement))
            return;
    }
    judgement->by_data = is_by_data(experiment);
    // No caller can be asked to foresee what its input's bytes decide.
    if (!judgement->by_data &&
        (doubt_haste(experiment, judgement) || doubt_precondition(experiment, judgement)))
        return;
    unsigned calls = count_calls(&experiment->base);
    if (judgement->by_data)
        doubt_conclude(
            judgement, VERDICT_BUG,
            "Data alone does it: the call%s legal, and work%s with other bytes of the same length.",
            calls > 1 ? "s are" : " is", calls > 1 ? "" : "s");
    else if (calls > 1)
        doubt_conclude(judgement, VERDICT_BUG,
                       "These %u calls keep every known rule, and need no NULL or extreme value.",
                       calls);
    else
        doubt_conclude(judgement, VERDICT_BUG,
                       "The call keeps every known rule, and needs no NULL or extreme value.");
}
