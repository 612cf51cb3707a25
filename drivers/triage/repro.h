// A finding's reproducer: its test, with the failing constants written in.
#ifndef DRIVERS_TRIAGE_REPRO_H
#define DRIVERS_TRIAGE_REPRO_H

#include "drivers/build/driver_build.h"
#include "drivers/triage/variant.h"

// "repro.cc" or "repro.c".
const char *repro_name(const struct suite *suite, const struct variant *variant);
// Appends the whole file, which starts with the command that builds it and `summary`.
bool repro_write(struct driver_build *build, const struct variant *variant, const char *summary,
                 struct buffer *out, struct error *error);
// Makes in `folder` a harness in which the test has those constants, and no hooks.
bool repro_build(struct driver_build *build, const struct variant *variant, const char *folder,
                 struct error *error);

#endif
