// Puts a run into words: each call with its arguments and result, and how it ended.
#ifndef RUNNER_TRANSCRIPT_H
#define RUNNER_TRANSCRIPT_H

#include "runner/runner.h"

// Runs a binary program with its events recorded. A wrong read may fault only on the exact heap,
// whose several runs would repeat the library's output, so `silent` does those. NULL if a harness
// is gone.
const struct shared_run *transcript_run(struct runner *runner, struct runner *silent,
                                        const struct buffer *program, struct error *error);
// `run` has events. Appends whole lines.
void transcript_print(const struct prog *prog, const struct shared_run *run, struct buffer *out);

#endif
