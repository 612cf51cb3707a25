// Output that nobody reads. Each write of it would be a dispatched system call, and a library that
// prints a lot would spend its time on those, so it is dropped before it gets that far.
#ifndef HARNESS_SYSTEM_SILENCE_H
#define HARNESS_SYSTEM_SILENCE_H

#include <stdbool.h>

// Call the first before any constructor, and the second in the worker.
void silence_start(void);
void silence_set_up_streams(void);
// Whether this standard descriptor is the null device.
bool silence_covers(int fd);
// Whether what the running program writes there need not be written.
bool silence_drops(int fd);

#endif
