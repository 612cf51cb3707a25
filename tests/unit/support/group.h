// Groups of tests that share one rig.
#ifndef TESTS_SUPPORT_GROUP_H
#define TESTS_SUPPORT_GROUP_H

#include "tests/unit/support/rig.h"
#include "tests/unit/support/test.h"

extern struct rig rig;

// For later groups, in place of rough.c.
void group_use_fixture(const char *name, const char *flags);

#define RUN_GROUP(name, tests, kind) group_run(name, tests, COUNT_OF(tests), kind)
// Opens the rig for the tests, and closes it after them. Gives how many failed.
int group_run(const char *name, const struct CMUnitTest *tests, size_t count, enum rig_kind kind);

#endif
