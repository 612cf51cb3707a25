// Answers the recorders of all the test's threads, one message at a time.
#ifndef LEARN_RECORD_LISTENER_H
#define LEARN_RECORD_LISTENER_H

#include "learn/record/trace.h"

#include <sys/types.h>

// Serves the listening socket until the process `test` has ended, and leaves that to be waited for.
// False if the system would not let the test's memory be read.
bool listener_serve(struct trace *trace, int socket, pid_t test, struct error *error);

#endif
