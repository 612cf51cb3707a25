// What each faulting program came down to, so that triage handles only what is new.
#ifndef TRIAGE_LEDGER_H
#define TRIAGE_LEDGER_H

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

enum standing {
    STANDING_NEW,
    STANDING_FOUND,     // The text is its finding's id.
    STANDING_HARMLESS,  // It did not fault.
    STANDING_EXPLAINED, // It breaks a rule.
    STANDING_STALE,     // It was examined, and is to be again.
    STANDING_UNFIT,     // It could not be examined. The text says why.
};

struct ledger_entry {
    uint64_t hash;
    enum standing standing;
    const char *text;
};

// A zeroed ledger is empty.
struct ledger {
    struct arena arena;
    struct table by_hash;
    struct ledger_entry **entries;
    size_t count;
};

// A ledger that is missing or damaged is empty, so that every program is examined again.
void ledger_load(struct ledger *ledger, const char *path);
bool ledger_save(const struct ledger *ledger, const char *path, struct error *error);
void ledger_free(struct ledger *ledger);

struct ledger_entry ledger_find(const struct ledger *ledger, uint64_t hash);
// Keeps the first line of the text.
void ledger_note(struct ledger *ledger, uint64_t hash, enum standing standing, const char *text);
// Makes stale every entry with this standing and text.
void ledger_outdate(struct ledger *ledger, enum standing standing, const char *text);

#endif
