// The ways in which a caller can be to blame that no rule can put into words. Each is an experiment
// on the lab's base, and gives true once it has set the judgement.
#ifndef TRIAGE_BLAME_H
#define TRIAGE_BLAME_H

#include "learn/lab.h"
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
bool blame_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// "argument 1 (size) of f".
const char *blame_name_site(struct lab *lab, const struct site *site);
// Gives the site a new value in the trial, a plain one in the first attempts. False after TRIES.
bool blame_replace(struct lab *lab, const struct site *site, int attempt);

// blame_values.c
bool blame_varargs(struct lab *lab, struct judgement *judgement);
bool blame_callback(struct lab *lab, struct judgement *judgement);
bool blame_empty_table(struct lab *lab, struct judgement *judgement);
bool blame_null(struct lab *lab, struct judgement *judgement);
bool blame_no_stream(struct lab *lab, struct judgement *judgement);
bool blame_integer(struct lab *lab, struct judgement *judgement);
bool blame_index(struct lab *lab, struct judgement *judgement);
bool blame_reversed(struct lab *lab, struct judgement *judgement);
bool blame_float(struct lab *lab, struct judgement *judgement);
bool blame_size_in_data(struct lab *lab, struct judgement *judgement);

// blame_buffers.c
bool blame_buffer(struct lab *lab, struct judgement *judgement);
bool blame_terminator(struct lab *lab, struct judgement *judgement);
bool blame_foreign_free(struct lab *lab, struct judgement *judgement);
bool blame_encoding(struct lab *lab, struct judgement *judgement);
bool blame_ignorance(struct lab *lab, struct judgement *judgement);
bool blame_punning(struct lab *lab, struct judgement *judgement);
bool blame_selector(struct lab *lab, struct judgement *judgement);
bool blame_emptiness(struct lab *lab, struct judgement *judgement);

// blame_structs.c
bool blame_forgery(struct lab *lab, struct judgement *judgement);
bool blame_hidden_tail(struct lab *lab, struct judgement *judgement);
bool blame_teardown(struct lab *lab, struct judgement *judgement);
bool blame_second_release(struct lab *lab, struct judgement *judgement);
bool blame_gutted(struct lab *lab, struct judgement *judgement);
bool blame_handover(struct lab *lab, struct judgement *judgement);

// blame_fields.c
bool blame_unset_field(struct lab *lab, struct judgement *judgement);
bool blame_unset_method(struct lab *lab, struct judgement *judgement);
bool blame_cleared_field(struct lab *lab, struct judgement *judgement);
bool blame_intrusion(struct lab *lab, struct judgement *judgement);
bool blame_tampering(struct lab *lab, struct judgement *judgement);
bool blame_view(struct lab *lab, struct judgement *judgement);

// blame_contents.c
bool blame_divisor(struct lab *lab, struct judgement *judgement);
bool blame_empty_object(struct lab *lab, struct judgement *judgement);
bool blame_unset_contents(struct lab *lab, struct judgement *judgement);

// blame_lengths.c
bool blame_zero_length(struct lab *lab, struct judgement *judgement);
bool blame_other_length(struct lab *lab, struct judgement *judgement);
bool blame_foreign_end(struct lab *lab, struct judgement *judgement);
bool blame_ragged_words(struct lab *lab, struct judgement *judgement);

// blame_contract.c
bool blame_noreturn(struct lab *lab, struct judgement *judgement);
bool blame_internal(struct lab *lab, struct judgement *judgement);
bool blame_precondition(struct lab *lab, struct judgement *judgement);

// blame_state.c
bool blame_family(struct lab *lab, struct judgement *judgement);
bool blame_cursor(struct lab *lab, struct judgement *judgement);

// blame_order.c
bool blame_haste(struct lab *lab, struct judgement *judgement);
bool blame_second_setup(struct lab *lab, struct judgement *judgement);
bool blame_shutdown(struct lab *lab, struct judgement *judgement);
bool blame_mixture(struct lab *lab, struct judgement *judgement);

// blame_holders.c
bool blame_stranger(struct lab *lab, struct judgement *judgement);
bool blame_theft(struct lab *lab, struct judgement *judgement);

// blame_objects.c
bool blame_error(struct lab *lab, struct judgement *judgement);
bool blame_half_made(struct lab *lab, struct judgement *judgement);
bool blame_mode(struct lab *lab, struct judgement *judgement);
bool blame_alias(struct lab *lab, struct judgement *judgement);
bool blame_direction(struct lab *lab, struct judgement *judgement);
bool blame_sort(struct lab *lab, struct judgement *judgement);
bool blame_kind(struct lab *lab, struct judgement *judgement);

#endif
