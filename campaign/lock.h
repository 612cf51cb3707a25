// Keeps a campaign's harness from being replaced while it is in use. A verb shares the campaign
// with others for as long as it runs, and a build needs it alone.
#ifndef CAMPAIGN_LOCK_H
#define CAMPAIGN_LOCK_H

#include "base/error.h"

// Waits for any build to end, and shares the campaign until this process ends or locks it anew.
void lock_share(const char *dir);
// False, with the campaign shared, if another callfuzz or an afl-fuzz is using it.
bool lock_alone(const char *dir, struct error *error);
// False if an afl-fuzz is at work on it, or its harness is running.
bool lock_check_idle(const char *dir, struct error *error);
// False if an afl-fuzz is at work in this one folder of out/.
bool lock_check_instance(const char *instance, struct error *error);
// For a loop around `lock_alone` that began at `start`: pauses, unless it is time to give up.
bool lock_pause(double start);
// That loop, for any of these that may fail.
bool lock_await(bool (*attempt)(const char *, struct error *), const char *dir,
                struct error *error);

// Keeps other verbs from fuzzing or learning in `dir`, until this process ends or releases it.
bool lock_output(const char *dir, struct error *error);
void lock_release_output(void);

#endif
