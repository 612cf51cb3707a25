// What a call's result says of whether it worked.
#ifndef LEARN_EXPERIMENT_RESULTS_H
#define LEARN_EXPERIMENT_RESULTS_H

#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "protocol/shared.h"

// The first such event of a call, or NULL.
const struct shared_event *results_find_event(const struct shared_run *run, enum event_kind kind,
                                              const struct stmt *call, uint32_t subject);
// The first result of a call in an observed run; NULL if it did not return.
const struct shared_event *results_event(const struct shared_run *run, const struct stmt *call);

// Whether a call of an observed run is known to have failed: by its $success rules, by the name or
// the sign of its result, by errno, by a NULL for a new handle, or by the library's convention for
// calls that make or set up objects. False where nothing tells.
bool results_call_failed(const struct rules *rules, const struct shared_run *run,
                         const struct stmt *call);

// Whether the result is an enumerator whose name says that the call worked, or that it failed.
bool results_name_success(const struct type *type, int64_t result);
bool results_name_failure(const struct type *type, int64_t result);

// The enumerator or the library's status code that an integer result is, or "".
const char *results_name(struct api *api, const struct type *type, int64_t result);

// For a call that has returned an integer: whether it has failed, or else whether that is a status
// which is not one of success.
bool results_is_refusal(const struct rules *rules, const struct shared_run *run,
                        const struct stmt *call);
// Whether a null result is an answer: no error, nothing left, or a setting that was never made.
bool results_may_be_null(const struct rules *rules, const struct function *function);

// The sort of an argument without which a call does not count; else NULL.
const struct sort *results_needed_handle(const struct rules *rules, const struct function *function,
                                         uint32_t argument);

// What became of a call in an observed run, from the least that it can do.
enum call_end {
    CALL_NOT_MADE,    // The program ended before it.
    CALL_NULL_HANDLE, // It was given NULL for an object that it works on.
    CALL_NO_RETURN,
    CALL_ERROR,   // It gave an error code, or false for a status.
    CALL_NOTHING, // It made or found no object, where it is meant to give one.
    CALL_WORKED,
};

struct call_report {
    enum call_end end;
    // The argument that was a null handle, or through which the error or the nothing came. Else
    // STEP_RESULT.
    uint32_t argument;
    int64_t code; // For CALL_ERROR.
};

// An answer is no refusal: a predicate may say no, a getter 0, and a comparison anything. A
// function that is meant not to return works by leaving. It changes the lifetimes in `prog`.
struct call_report results_report(const struct rules *rules, struct prog *prog,
                                  const struct shared_run *run, struct stmt *call);
// Whether the call had real handles and did not turn its arguments down. This is what "reached"
// means.
bool results_call_worked(const struct rules *rules, struct prog *prog, const struct shared_run *run,
                         struct stmt *call);

#endif
