// A finding: all the faults that have one cause. Each has a folder, `findings/ID`, which holds
// finding.json, program.txt, program (the binary form), repro.c and report.md. One of a
// driver has `input` in place of the program, and may have repro.cc.
#ifndef TRIAGE_FINDING_H
#define TRIAGE_FINDING_H

#include "base/error.h"
#include "base/words.h"
#include "triage/symbols.h"

#include <jansson.h>

// From the gravest down.
enum verdict {
    VERDICT_BUG,         // Legal calls break the library.
    VERDICT_UNCONFIRMED, // Nothing shows that the caller is wrong, and too little that it is right.
    VERDICT_HARDENING,   // A NULL or an out-of-domain value that the library could refuse.
    VERDICT_MISUSE,
    VERDICTS,
};

extern const char *const verdict_names[VERDICTS];

// VERDICTS if there is none of this name.
enum verdict verdict_named(const char *name);

// The reproduction of a finding whose reproducer has not been tried.
#define FINDING_UNBUILT "it was not built"

struct finding {
    const char *id;
    const char *folder; // Absolute.
    enum verdict verdict;
    const char *kind;        // As fault_kind_name gives it.
    const char *function;    // The API call that faulted,
    struct words functions;  // and every one seen to hit the same cause.
    const char *test;        // That of the driver; NULL for a program.
    uint32_t test_hash;      // Of that test's text when the fault was last seen; 0 if unknown.
    uint32_t test_line;      // Where the test then began.
    const char *source_name; // The reproducer's, unless that is repro.c.
    const char *reason;      // The evidence for the verdict.
    const char *blame;       // What the caller did, if that and not the place is the cause; or "".
    struct words manual;     // "f: what its documentation says", for each function that it calls.
    bool is_outdated;        // An earlier release gave the verdict.
    const char *symptom;     // "f read byte 7 of <0>, which has 7".
    struct stack stack;
    const char *rule;         // The line of the rule that the program breaks, or "".
    bool by_data;             // The bytes of a buffer or a file alone decide it.
    bool failed_allocation;   // It takes an allocation that fails.
    bool reproduced;          // By repro.c.
    const char *reproduction; // How that failed, or what it did instead.
    bool gone;                // It no longer happens with the library as it is now.
    const char *unchecked;    // Why it could not be tried on that library, or NULL.
    uint32_t denials;         // Of files and variables, in the run that faulted.
    uint32_t inputs;          // How many faulting programs came down to it.
};

// A saved fault that has no verdict, and may be a bug.
struct unexamined {
    const char *path;
    const char *reason; // Why it cannot be examined; NULL if triage has not come to it.
};

struct unexamined_list {
    struct unexamined *items;
    uint32_t count;
};

struct findings {
    struct arena arena;
    struct finding **items; // Live before gone, then the surest and the gravest first.
    uint32_t count;
};

// Reads every finding of the campaign in `dir`, into a zeroed `findings`.
bool findings_load(struct findings *findings, const char *dir, struct error *error);
void findings_free(struct findings *findings);

const char *finding_source_name(const struct finding *finding);
bool finding_is_unbuilt(const struct finding *finding);
// Whether it is no crash. Its stack is then that of an allocation.
bool finding_is_silent(const struct finding *finding);
// What finding.json holds, and what `triage --json` prints for it.
json_t *finding_to_json(const struct finding *finding);
json_t *unexamined_to_json(const struct unexamined *fault);
bool finding_save(const struct finding *finding, struct error *error);

#endif
