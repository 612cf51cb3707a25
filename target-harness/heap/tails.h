// Lets through the accesses that trap at the end of a block in an exact run, yet are no errors.
#ifndef HARNESS_HEAP_TAILS_H
#define HARNESS_HEAP_TAILS_H

#include <signal.h>
#include <stdbool.h>

// For the handler of faults to call first. True if the program is to go on.
bool tails_handle(int signal, siginfo_t *info, void *context);

#endif
