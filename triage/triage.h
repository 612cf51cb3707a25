// From faulting programs to findings: replay, group, shrink, judge, publish.
#ifndef TRIAGE_TRIAGE_H
#define TRIAGE_TRIAGE_H

#include "triage/archive.h"
#include "triage/doubts/doubt.h"
#include "triage/reproduce.h"
#include "triage/stored.h"

struct triage {
    struct learner *learner;
    struct archive *archive;
    struct recipe recipe;
    struct symbols *symbols;
    struct reproducer reproducer;
    struct earlier_apis earlier;
    struct table by_cause; // Findings, by cause and broken rule.
    struct table judged;   // The causes that have had a look.
    struct table groups;   // What has been spent on each kind of program.
    struct table faults;   // The latest of each finding's own program, by finding.
    struct prog prog;      // In hand.
    bool has_objects;      // The learner's pool has been filled.
};

// The triage must be closed whatever the outcome.
bool triage_open(struct triage *triage, struct archive *archive, struct learner *learner,
                 const char *runtime, struct error *error);
void triage_close(struct triage *triage);

// Examines the program with these bytes. `*finding` comes as the one that it came down to before,
// or NULL, and is set with TRIAGE_FOUND.
enum triage_status triage_program(struct triage *triage, const struct suspect *suspect,
                                  const struct buffer *bytes, struct finding **finding,
                                  struct error *error);

// No verdict but a bug's rests on its reproducer, so the others are built last, by this call. It
// does nothing for a finding whose reproducer has been tried.
bool triage_try_reproducer(struct triage *triage, struct finding *finding, struct error *error);

// These are for the program in hand, which has just given `fault`.

// Shrinks and judges it. False if the harness was lost, which leaves no verdict.
bool triage_judge(struct triage *triage, struct shared_fault *fault, struct judgement *judgement,
                  struct error *error);
// Makes it the program of a finding like `draft`, and gives that finding; NULL on failure.
struct finding *triage_publish(struct triage *triage, struct finding draft,
                               const struct shared_fault *fault, const struct judgement *judgement,
                               struct error *error);
// Notes that it is the finding's own. Later faults with its cause come down to that finding, which
// so keeps its id when lines move.
void triage_note_fault(struct triage *triage, struct finding *finding,
                       const struct shared_fault *fault);

#endif
