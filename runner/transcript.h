// Puts a run into words: each call with its arguments and result, and how it ended.
#ifndef RUNNER_TRANSCRIPT_H
#define RUNNER_TRANSCRIPT_H

#include "base/buffer.h"
#include "prog/prog.h"
#include "protocol/shared.h"

// `run` has events. Appends whole lines.
void transcript_print(const struct prog *prog, const struct shared_run *run, struct buffer *out);

#endif
