// The operations of triage for programs.
#ifndef TRIAGE_PROGRAMS_PROGRAM_TRIAGE_H
#define TRIAGE_PROGRAMS_PROGRAM_TRIAGE_H

#include "triage/programs/stored.h"
#include "triage/reproduce.h"
#include "triage/triage.h"

struct program_triage {
    struct archive *archive;
    struct learner *learner;
    struct recipe recipe;
    struct symbols *symbols;
    struct reproducer reproducer;
    struct earlier_apis earlier;
    struct table ids;    // Of findings, by cause or by blame.
    struct table judged; // The causes that have had a look.
    struct table faults; // The latest of each finding's own program, by its id.
    bool has_objects;    // The learner's pool has been filled.

    // In hand:
    struct prog prog;
    enum fit fit;
    struct buffer original; // If it is a finding's own, what that has stored.
    bool is_named;          // By the user.
    bool is_hang;           // It was saved as one.
    uint64_t breach;        // A hash of what a broken rule blames.
    struct replay replay;
    uint64_t cause;
};

// Sets the operations of an open triage. `runtime` is the folder of objects for reproducers.
bool program_triage_open(struct triage *triage, struct api *api, const char *runtime,
                         struct error *error);

// The `recheck` operation. A finding is gone only if its program comes to the call that faulted,
// and does not fault. It is judged again if its fault, its rule or its program has changed.
enum recheck_result program_triage_recheck(void *state, const struct finding *finding,
                                           struct error *error);
// Notes that the program in hand is the finding's own. Later faults with its cause come down to
// that finding, which so keeps its id when lines move.
void program_triage_note_fault(struct program_triage *triage, const struct finding *finding);

#endif
