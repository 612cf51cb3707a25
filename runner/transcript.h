// Puts a run into words: each call with its arguments and result, and how it ended.
#ifndef RUNNER_TRANSCRIPT_H
#define RUNNER_TRANSCRIPT_H

#include "runner/runner.h"

// Runs a program with its events recorded. A wrong read, a leak or an uninitialised value shows
// only in further runs, which would repeat the library's output, so `silent` does those. `rules`
// may be NULL. The result is NULL if a harness is gone.
const struct shared_run *transcript_run(struct runner *runner, struct runner *silent,
                                        const struct prog *prog, const struct rules *rules,
                                        struct error *error);
// `run` has events. Appends whole lines.
void transcript_print(const struct prog *prog, const struct shared_run *run, struct buffer *out);
// Appends a number, or whether a pointer is null.
void transcript_print_scalar(const struct type *type, const uint8_t *bytes, struct buffer *out);

#endif
