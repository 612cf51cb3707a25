// A clock that a busy machine does not run down: it stops while a process waits for a core.
#ifndef BASE_LOAD_H
#define BASE_LOAD_H

#include <sys/types.h>

// In seconds, from no particular start.
double load_free_time(pid_t process);

#endif
