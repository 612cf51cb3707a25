// Threads that run freely may still be at work when a call returns, and about to fault.
#ifndef HARNESS_SYSTEM_FREE_THREADS_H
#define HARNESS_SYSTEM_FREE_THREADS_H

// Gives them their chance: a moment while fuzzing, and else until all are asleep.
void free_threads_await(void);

#endif
