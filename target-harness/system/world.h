// The clock, the process id and the randomness that a library sees. They are the same in every
// program, so that equal programs take equal paths.
#ifndef HARNESS_SYSTEM_WORLD_H
#define HARNESS_SYSTEM_WORLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    WORLD_PID = 5000000, // Above any real one.
};

// How far the program has moved it on.
struct world {
    int64_t elapsed; // In nanoseconds.
    uint64_t draws;
    unsigned sleeps;
    unsigned ticks; // Sleeps of other threads, during one that will end.
};

extern struct world world;

void world_reset(void);
// Reads the clock, which makes it move on a little.
struct timespec world_now(void);
// When a wait ends that is given as a duration, or else as a reading of the clock.
int64_t world_deadline(struct timespec time, bool is_moment);
// Lets time pass without waiting.
void world_pass_time(int64_t deadline);
// A program that keeps sleeping ends as blocked.
void world_count_sleep(void);
// Whether it has slept so often that a lack of time means the same.
bool world_seems_blocked(void);
// False if the buffer is not writable.
bool world_random(void *buffer, size_t size);

#endif
