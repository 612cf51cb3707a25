// A bundle is one executable with two lives. As libFuzzer starts it, it is the host: it mutates and
// judges. The host starts it again as its harness, where programs run, confined and reset as ever.
// These are what the harness's side offers to the host's.
#ifndef PROTOCOL_GUEST_H
#define PROTOCOL_GUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Only a bundle defines this, so it also tells the harness that it is in one.
__attribute__((weak)) bool guest_is_host(int argc, char **argv);
// The harness's `main`.
int guest_serve(void);
// Call it in the host before any harness is started. `folder` is one that those may write to.
void guest_prepare_host(const char *folder);

// Shows libFuzzer what a program has covered in the harness.
void guest_show_counts(const uint8_t *map, size_t size);
// Runs a program where the sanitizer and libFuzzer report its fault in their own words. If it has
// one, the reason is printed, libFuzzer saves its input and the process ends.
void guest_crash(const uint8_t *program, size_t size, const char *folder, const char *reason);

#endif
