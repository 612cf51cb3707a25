// What is known of a fault, and the verdict that follows. Programs and drivers gather their grounds
// in their own ways, and are weighed alike: `bug` must be earned, and so must `misuse`.
#ifndef TRIAGE_GROUNDS_H
#define TRIAGE_GROUNDS_H

#include "triage/finding.h"

// Each text is a sentence, or NULL. The first that is there decides.
struct grounds {
    const char *breach; // The caller did wrong.
    const char *oddity; // It takes a value that nothing vouches for, and the library could refuse.
    const char *doubt;  // Something speaks against the proof.
    const char *proof;  // How little it differs from calls that work, and what vouches for that.

    const char *gap; // Why there is no proof, if more is known than that nothing near works.

    const char *blame; // As in judge/blame.h, if that and not the place of the fault is its cause.
    const char *rule;  // The line of the rule that is broken.
    bool by_data;      // The difference is in input bytes alone.
};

// Sets the finding's verdict, reason, blame, rule and `by_data`. `kind` is the fault's.
void grounds_weigh(const struct grounds *grounds, uint32_t kind, struct arena *arena,
                   struct finding *finding);
// For a finding whose reproducer was built and run, and did not fail alike.
void grounds_note_unreproduced(struct finding *finding);

#endif
