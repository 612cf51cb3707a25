// The ways in which a caller can be to blame that no rule can put into words. Each is an experiment
// on the experiment's base, and gives true once it has set the judgement.
#ifndef TRIAGE_DOUBTS_DOUBT_H
#define TRIAGE_DOUBTS_DOUBT_H

#include "learn/experiment/experiment.h"
#include "triage/finding.h"

struct judgement {
    enum verdict verdict;
    char reason[512];
    char rule[512]; // The line of the rule that is broken, or "".
    bool by_data;
    bool is_learned_range; // That rule is a learned $range with numbers.
};

enum {
    TRIES = 6,
    ORDINARY = 4096, // No integer up to this is doubted for its size alone.
};

// Sets the verdict and the reason, and gives true.
bool doubt_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// "argument 1 (size) of f".
const char *doubt_name_site(struct experiment *experiment, const struct site *site);
// Gives the site a new value in the trial, a plain one in the first attempts. False after TRIES.
bool doubt_replace(struct experiment *experiment, const struct site *site, int attempt);

// doubt_values.c
bool doubt_varargs(struct experiment *experiment, struct judgement *judgement);
bool doubt_callback(struct experiment *experiment, struct judgement *judgement);
bool doubt_empty_table(struct experiment *experiment, struct judgement *judgement);
bool doubt_null(struct experiment *experiment, struct judgement *judgement);
bool doubt_no_stream(struct experiment *experiment, struct judgement *judgement);
bool doubt_integer(struct experiment *experiment, struct judgement *judgement);
bool doubt_index(struct experiment *experiment, struct judgement *judgement);
bool doubt_reversed(struct experiment *experiment, struct judgement *judgement);
bool doubt_float(struct experiment *experiment, struct judgement *judgement);
bool doubt_size_in_data(struct experiment *experiment, struct judgement *judgement);

// doubt_buffers.c
bool doubt_buffer(struct experiment *experiment, struct judgement *judgement);
bool doubt_terminator(struct experiment *experiment, struct judgement *judgement);
bool doubt_foreign_free(struct experiment *experiment, struct judgement *judgement);
bool doubt_encoding(struct experiment *experiment, struct judgement *judgement);
bool doubt_ignorance(struct experiment *experiment, struct judgement *judgement);
bool doubt_punning(struct experiment *experiment, struct judgement *judgement);
bool doubt_selector(struct experiment *experiment, struct judgement *judgement);
bool doubt_emptiness(struct experiment *experiment, struct judgement *judgement);

// doubt_structs.c
bool doubt_forgery(struct experiment *experiment, struct judgement *judgement);
bool doubt_hidden_tail(struct experiment *experiment, struct judgement *judgement);
bool doubt_teardown(struct experiment *experiment, struct judgement *judgement);
bool doubt_second_release(struct experiment *experiment, struct judgement *judgement);
bool doubt_gutted(struct experiment *experiment, struct judgement *judgement);
bool doubt_handover(struct experiment *experiment, struct judgement *judgement);

// doubt_fields.c
bool doubt_unset_field(struct experiment *experiment, struct judgement *judgement);
bool doubt_unset_method(struct experiment *experiment, struct judgement *judgement);
bool doubt_cleared_field(struct experiment *experiment, struct judgement *judgement);
bool doubt_intrusion(struct experiment *experiment, struct judgement *judgement);
bool doubt_tampering(struct experiment *experiment, struct judgement *judgement);
bool doubt_view(struct experiment *experiment, struct judgement *judgement);

// doubt_contents.c
bool doubt_divisor(struct experiment *experiment, struct judgement *judgement);
bool doubt_empty_object(struct experiment *experiment, struct judgement *judgement);
bool doubt_unset_contents(struct experiment *experiment, struct judgement *judgement);

// doubt_lengths.c
bool doubt_zero_length(struct experiment *experiment, struct judgement *judgement);
bool doubt_other_length(struct experiment *experiment, struct judgement *judgement);
bool doubt_foreign_end(struct experiment *experiment, struct judgement *judgement);
bool doubt_ragged_words(struct experiment *experiment, struct judgement *judgement);

// doubt_contract.c
bool doubt_noreturn(struct experiment *experiment, struct judgement *judgement);
bool doubt_internal(struct experiment *experiment, struct judgement *judgement);
bool doubt_precondition(struct experiment *experiment, struct judgement *judgement);

// doubt_state.c
bool doubt_family(struct experiment *experiment, struct judgement *judgement);
bool doubt_cursor(struct experiment *experiment, struct judgement *judgement);

// doubt_order.c
bool doubt_haste(struct experiment *experiment, struct judgement *judgement);
bool doubt_second_setup(struct experiment *experiment, struct judgement *judgement);
bool doubt_shutdown(struct experiment *experiment, struct judgement *judgement);
bool doubt_mixture(struct experiment *experiment, struct judgement *judgement);

// doubt_holders.c
bool doubt_stranger(struct experiment *experiment, struct judgement *judgement);
bool doubt_theft(struct experiment *experiment, struct judgement *judgement);

// doubt_objects.c
bool doubt_error(struct experiment *experiment, struct judgement *judgement);
bool doubt_half_made(struct experiment *experiment, struct judgement *judgement);
bool doubt_mode(struct experiment *experiment, struct judgement *judgement);
bool doubt_alias(struct experiment *experiment, struct judgement *judgement);
bool doubt_direction(struct experiment *experiment, struct judgement *judgement);
bool doubt_sort(struct experiment *experiment, struct judgement *judgement);
bool doubt_kind(struct experiment *experiment, struct judgement *judgement);

#endif
