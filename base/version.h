// Format versions, which docs/reference/formats.md lists, and the refusal of a newer one.
#ifndef BASE_VERSION_H
#define BASE_VERSION_H

#include "base/error.h"

// A file of lines starts with one of these, and its version.
#define HISTORY_HEADING "callfuzz rule history "
#define TRIAGE_LEDGER_HEADING "callfuzz triage ledger "
#define SEED_LEDGER_HEADING "callfuzz seed ledger "
#define OUTCOMES_HEADING "callfuzz outcomes "

enum {
    HISTORY_VERSION = 1,
    TRIAGE_LEDGER_VERSION = 1,
    SEED_LEDGER_VERSION = 1,
    OUTCOMES_VERSION = 1,
    PILOT_VERSION = 1,
    NEEDS_VERSION = 1,
    ATTRIBUTES_VERSION = 1,
    FINDING_VERSION = 2,
    DRIVERS_VERSION = 1,
    COVERAGE_VERSION = 1,
    PROJECT_VERSION = 1,
};

// False, with a message that names the file, if `found` is newer than `known`.
bool version_check(const char *path, long long found, int known, struct error *error);
// The number after `heading` at the start of a text; 0 if it starts otherwise.
long long version_after(const char *heading, const char *text);

#endif
