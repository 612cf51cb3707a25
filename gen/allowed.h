// Reads the file of what a campaign's sandbox allows.
#ifndef GEN_ALLOWED_H
#define GEN_ALLOWED_H

#include "base/error.h"
#include "base/words.h"
#include "protocol/allowed.h"

bool allowed_is_name(const char *name); // Of a variable.
// Appends its lines, of which there are none if it is missing.
bool allowed_read(struct arena *arena, const char *dir, struct words *lines, struct error *error);
// `dir` may be NULL.
struct words allowed_variables(struct arena *arena, const char *dir);

#endif
