// What every kind of harness does before the library's first constructor runs.
#ifndef SANDBOX_STARTUP_H
#define SANDBOX_STARTUP_H

#include "sandbox/sandbox.h"

// What the library may use. It can be added to until it is entered.
extern struct sandbox startup_sandbox;

// Reads what the campaign allows, makes the scratch folder and moves into it, cleans the
// environment of all but that and the NULL-ended `variables`, and plans the sandbox. On failure
// `why` is set.
bool startup_prepare(char **argv, const char *const *variables, char *why, size_t size);
// A path as it is from the folder in which the harness was started. The next call replaces it.
const char *startup_absolute(const char *path);
bool startup_is_set(const char *variable); // To 1.

// Threads do not survive a fork, so a library that starts one as it loads must be loaded in each
// worker. Only loading it tells. This gives false in a child that is to try, and then to call
// startup_check_threads and serve. It gives true here if that found threads; else this process ends
// as the child does.
bool startup_stand_by(void);
// Whether the library has started threads that still run. The child of startup_stand_by ends
// instead of saying so.
bool startup_check_threads(void);

// From now on this process ends with its parent, which has this id.
void startup_die_with(int parent);

#endif
