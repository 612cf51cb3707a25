// Time for budgets. Nothing that decides what a program is may read it.
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

// Seconds from some fixed moment.
static inline double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// When work that began at `start` and has just ended may go on, if it is to rest `factor` times as
// long as it took.
static inline double clock_after_rest(double start, double factor)
{
    double now = clock_now();
    return now + (now - start) * factor;
}

#endif
