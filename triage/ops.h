// What triage asks of each kind of input: programs, and the inputs of drivers. An input is loaded,
// and is then "in hand" for the other operations. A failure sets the error.
#ifndef TRIAGE_OPS_H
#define TRIAGE_OPS_H

#include "triage/archive.h"

// A faulting program, or a driver's input, on its way to triage.
struct saved_fault {
    const char *path;
    bool is_named;       // By the user, so nothing that is remembered of it can clear it.
    bool is_explainable; // The learner kept it, and it is of no interest if it breaks a rule.
    bool was_explained;  // It did break one, when it was last examined.
    bool awaits_pilot;   // Rules that are yet to be learned may explain it.
    bool is_hang;        // As far as is known before it is replayed.
    bool is_dear;        // It is that, or runs out of memory.
    bool is_hurried;     // It is put off, unless it is a crash with a new cause or costs nothing.
    bool must_be_quick;  // And then too, if it is slow.
};

enum triage_status {
    TRIAGE_PENDING, // It needs another step.
    TRIAGE_FOUND,
    TRIAGE_NO_FAULT,
    TRIAGE_EXPLAINED,
    TRIAGE_PUT_OFF,
    TRIAGE_SLOW,   // Put off only until the quick new causes are through.
    TRIAGE_UNFIT,  // It cannot be examined, and the error says why. Others still can.
    TRIAGE_FAILED, // Through no fault of the program's.
};

// The inputs that fault alike. Only the first few of them are judged.
struct group {
    struct finding *finding; // The gravest so far.
    unsigned looks;
};

struct seen_fault {
    uint32_t kind;
    const char *function; // The API's. It lasts as long as the triage.
    uint64_t group;       // The key of its group.
};

enum fault_news {
    NEWS_NONE,  // It comes down to a finding without being judged.
    NEWS_MINOR, // It is to be judged, but that can wait.
    NEWS_MAJOR,
};

enum recheck_result {
    RECHECK_FAILED,
    RECHECK_SKIPPED,
    RECHECK_UNTRIED, // It counts as before, and the error says why.
    RECHECK_GONE,
    RECHECK_SAME,
    RECHECK_CHANGED, // It faults, and is to be judged again.
    RECHECK_OTHER,   // Likewise, but this fault may stand before the real one.
};

struct triage_ops {
    // These two give TRIAGE_PENDING for the next step to follow. Unless `patient`, a slow input
    // counts as a hang.
    enum triage_status (*load)(void *state, const struct saved_fault *saved,
                               const struct buffer *bytes, struct error *error);
    enum triage_status (*replay)(void *state, bool patient, struct seen_fault *seen,
                                 struct error *error);
    // `*finding` comes as the one that the input came down to before, or NULL, and is set with
    // NEWS_NONE. `is_spent` if the group has had all its looks.
    enum fault_news (*recognise)(void *state, const struct group *group, bool is_spent,
                                 struct finding **finding);
    // Shrinks it, and gives all that a finding of it would say, with an id. `is_stored` if it is a
    // finding's own input.
    bool (*judge)(void *state, bool is_stored, struct finding *draft, struct error *error);
    // Writes it and its reproducer into the draft's folder. A reproducer that does not show a bug
    // changes the verdict.
    bool (*write)(void *state, struct finding *draft, struct error *error);
    // Loads and replays a finding's own input, on the library as it is now.
    enum recheck_result (*recheck)(void *state, const struct finding *finding, struct error *error);
    void (*close)(void *state);

    // These may be NULL. One comes before a list of faults is taken, and the other after it.
    void (*refresh)(void *state);
    bool (*finish)(void *state, struct finding *finding, struct error *error);

    bool prefers_data; // Of two equal verdicts, one that data alone decides is the better.
};

#endif
