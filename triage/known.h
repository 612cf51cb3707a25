// A file of findings that the user knows of: one id to a line, with comments after `#`.
#ifndef TRIAGE_KNOWN_H
#define TRIAGE_KNOWN_H

#include "base/error.h"
#include "base/words.h"

bool known_read(struct arena *arena, const char *path, struct words *ids, struct error *error);

#endif
