// On a full disk afl-fuzz, the compiler and a project's build fail in many ways, which mostly look
// like something else.
#ifndef CAMPAIGN_DISK_H
#define CAMPAIGN_DISK_H

#include "base/error.h"

// Whether the disk that holds `dir` has next to no room left.
bool disk_is_full(const char *dir);
// Whether a failure quotes the system's words for a full disk. What failed has often freed some
// room since.
bool disk_is_named_in(const struct error *error);

#endif
