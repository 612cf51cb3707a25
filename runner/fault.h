// Describing faults, and keeping them on disk.
#ifndef RUNNER_FAULT_H
#define RUNNER_FAULT_H

#include "base/buffer.h"
#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "protocol/shared.h"

// FAULT_KINDS if there is none of this name.
enum fault_kind fault_kind_named(const char *name);
// Appends what happened, as a phrase: "read address 0x8".
void fault_describe(const struct shared_fault *fault, struct buffer *out);
// What its aspect is of a call: "its result".
const char *fault_aspect(const struct shared_fault *fault);

// Whether it took a failure or a check of ours. No rule is learned from such a fault.
static inline bool fault_is_sought(const struct shared_fault *fault)
{
    return fault->failure || fault_kind_has(fault->kind, FAULT_IS_SILENT);
}

// The call that faulted; NULL if the record names none of this program's.
struct stmt *fault_call(const struct shared_fault *fault, const struct prog *prog);
// The program is rewritten to end with the round of a loop in which it faulted, spelt out, so that
// the fault is a call's like any other. False, and nothing changes, unless it was in a loop.
bool fault_leave_loop(struct prog *prog, struct shared_fault *fault);
// The offset of its innermost frame in the library; 0 if there is none, or it differs from run to
// run.
uint64_t fault_place(const struct shared_fault *fault);
// Equal for faults of one kind at one place in the library, under one API function.
uint64_t fault_signature(const struct shared_fault *fault, const struct prog *prog);

// A called function whose variable arguments no format accounts for, so they are guesses; or NULL.
const struct function *fault_find_guesser(const struct prog *prog, const struct rules *rules);

// The label of a fault from before the pilot's end, which nothing has been concluded about.
#define FAULT_LABEL_EARLY "early"
// And of one whose program breaks a rule.
#define FAULT_LABEL_EXPLAINED "explained"
// And how that of one starts which no rule explains.
#define FAULT_LABEL_CRASH "unexplained"

// Writes a faulting program into `dir`/faults, unless one with its signature and `label` is there.
bool fault_save(const char *dir, const struct shared_fault *fault, const struct prog *prog,
                const char *label, struct error *error);

#endif
