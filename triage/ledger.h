// Which finding each faulting program came down to, so that triage handles only what is new.
#ifndef TRIAGE_LEDGER_H
#define TRIAGE_LEDGER_H

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

// A zeroed ledger is empty.
struct ledger {
    struct arena arena;
    struct table by_hash;
    struct ledger_entry **entries;
    size_t count;
};

// The ledger only saves work, so one that is missing or damaged is empty.
void ledger_load(struct ledger *ledger, const char *path);
bool ledger_save(const struct ledger *ledger, const char *path, struct error *error);
void ledger_free(struct ledger *ledger);

// A finding's id; "" for a program that came to none; NULL for one that is new.
const char *ledger_find(const struct ledger *ledger, uint64_t hash);
void ledger_note(struct ledger *ledger, uint64_t hash, const char *id);
// Makes new again the programs of one finding, or with "" those of none.
void ledger_forget(struct ledger *ledger, const char *id);

#endif
