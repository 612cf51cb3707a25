#include "triage/suspects.h"

#include <string.h>

// Whether other bytes of the same length, in one buffer or file, make the fault go away.
static bool is_by_data(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->base.count; i++) {
        const struct stmt *array = lab->base.stmts[i];
        if (!stmt_is_array(array) || !array->value.bytes || array->value.domain == DOMAIN_FIXED)
            continue;
        for (const char *filler = "a1 \377"; *filler; filler++) {
            lab_begin(lab);
            memset(lab->mirror[i]->value.bytes, *filler, array->value.count);
            lab_run(lab, 0);
            if (lab_finished(lab))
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

void suspects_question(struct lab *lab, struct judgement *judgement)
{
    // Misuse comes before hardening, as the graver doubt.
    static bool (*const suspects[])(struct lab *, struct judgement *) = {
        blame_varargs,        blame_noreturn,     blame_sort,           blame_terminator,
        blame_buffer,         blame_other_length, blame_foreign_end,    blame_foreign_free,
        blame_empty_table,    blame_error,        blame_half_made,      blame_alias,
        blame_stranger,       blame_theft,        blame_direction,      blame_teardown,
        blame_second_release, blame_handover,     blame_forgery,        blame_hidden_tail,
        blame_intrusion,      blame_view,         blame_unset_method,   blame_family,
        blame_cursor,         blame_callback,     blame_ignorance,      blame_selector,
        blame_punning,        blame_mixture,      blame_unset_contents, blame_null,
        blame_integer,        blame_float,        blame_encoding,       blame_mode,
        blame_kind,           blame_emptiness,    blame_size_in_data,   blame_cleared_field,
        blame_unset_field,    blame_index,        blame_reversed,       blame_no_stream,
        blame_tampering,      blame_zero_length,  blame_ragged_words,   blame_divisor,
        blame_empty_object,   blame_gutted,       blame_second_setup,   blame_shutdown,
        blame_internal,
    };
    *judgement = (struct judgement){0};
    if (lab->fault.kind == FAULT_EXPECTED) {
        blame_conclude(judgement, VERDICT_BUG,
                       "Legal calls make %s give a result that an assert forbids.",
                       lab->call->function->name);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        lab_allow(lab, 2);
        if (suspects[i](lab, judgement))
            return;
    }
    judgement->by_data = is_by_data(lab);
    // No caller can be asked to foresee what its input's bytes decide.
    if (!judgement->by_data && (blame_haste(lab, judgement) || blame_precondition(lab, judgement)))
        return;
    unsigned calls = count_calls(&lab->base);
    if (judgement->by_data)
        blame_conclude(
            judgement, VERDICT_BUG,
            "Data alone does it: the call%s legal, and work%s with other bytes of the same length.",
            calls > 1 ? "s are" : " is", calls > 1 ? "" : "s");
    else if (calls > 1)
        blame_conclude(judgement, VERDICT_BUG,
                       "These %u calls keep every known rule, and need no NULL or extreme value.",
                       calls);
    else
        blame_conclude(judgement, VERDICT_BUG,
                       "The call keeps every known rule, and needs no NULL or extreme value.");
}
