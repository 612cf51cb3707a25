// What the judge's questions share: trials of the faulting program, and ways to note the answers.
#ifndef TRIAGE_JUDGE_INQUIRY_H
#define TRIAGE_JUDGE_INQUIRY_H

#include "api/manual.h"
#include "learn/experiment/experiment.h"
#include "triage/grounds.h"

enum {
    TRIES = 6,
    ORDINARY = 4096, // No integer up to this is odd for its size alone.
};

struct inquiry {
    struct experiment *experiment;
    struct arena *arena;
    struct grounds grounds;
    // A mistake of the caller's that counts unless some value turns out to decide the fault.
    struct grounds suspicion;
    bool is_by_state; // The proof is only that the call works on other objects.
    uint32_t edges;   // That the last call covered until it faulted; 0 until that is needed.
};

// What a change did to the last call.
enum effect {
    EFFECT_UNTOLD, // The program did not get there.
    EFFECT_SAME,   // It faulted as before.
    EFFECT_OTHER,  // It faulted in another way.
    EFFECT_IDLE,   // It failed, or returned long before the place of the fault.
    EFFECT_WORKS,
};

struct tally {
    unsigned works, idles, faults;
};

// Runs the trial, with events.
enum effect inquiry_try(struct inquiry *inquiry);
// The same once the trial keeps the rules.
enum effect inquiry_try_refined(struct inquiry *inquiry);
// Makes the latest trial, which faulted, the base. All sites are then new.
void inquiry_adopt_trial(struct inquiry *inquiry);
// Runs the base with another integer.
enum effect inquiry_try_number(struct inquiry *inquiry, const struct site *site, uint64_t bits);
void tally_add(struct tally *tally, enum effect effect);
// Whether faults are the exception.
bool tally_is_clean(struct tally tally);

// Runs the base with events, for `experiment_event`.
void inquiry_observe(struct inquiry *inquiry);
// Gives the site a new value in the trial, a plain one in the first attempts.
bool inquiry_replace(struct inquiry *inquiry, const struct site *site, int attempt);
// The sort of an argument that the library makes or sets up; else NULL.
const struct sort *inquiry_sort(const struct inquiry *inquiry, const struct site *site);
// "argument 1 (size) of f".
const char *inquiry_name(struct inquiry *inquiry, const struct site *site);

// Each of these notes a sentence in the grounds, and gives true. The first two put the blame on a
// site's argument, or without a site on the last call.
#define SENTENCE __attribute__((format(printf, 3, 4)))
bool inquiry_breach(struct inquiry *inquiry, const struct site *site, const char *format,
                    ...) SENTENCE;
bool inquiry_oddity(struct inquiry *inquiry, const struct site *site, const char *format,
                    ...) SENTENCE;
// A condition that the documentation sets for the site, if there is one, becomes a doubt.
bool inquiry_prove(struct inquiry *inquiry, const struct site *site, const char *format,
                   ...) SENTENCE;
#undef SENTENCE
// Only the first doubt is kept.
void inquiry_doubt(struct inquiry *inquiry, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Quotes as a doubt what the documentation says in this way, if it does.
void inquiry_consult(struct inquiry *inquiry, const struct function *function, int argument,
                     enum saying saying);

// Puts the blame on a function, whichever call then faults.
bool inquiry_blame_call(struct inquiry *inquiry, const struct function *function);

// The questions, by file. Each gives true once the grounds are settled.

// origins.c: does it need something that the program made up in the library's place?
bool origins_ask(struct inquiry *inquiry);
// For a call that works with nothing: is that for want of a value that cannot be made up?
bool origins_ask_ignorance(struct inquiry *inquiry);
// Whether the program passes or uses the length of one of its objects.
bool origins_is_measured(const struct experiment *experiment, uint32_t object);
// tables.c: does it rest on a field that may be private, or on rows that the program made up?
bool tables_ask(struct inquiry *inquiry);
// directions.c: is an object for reading given to a writer, or the reverse? That is a doubt, unless
// the fault stays once it is put right.
bool directions_ask(struct inquiry *inquiry);
// bodies.c: does a callback free, or otherwise act on, what is calling it?
bool bodies_ask(struct inquiry *inquiry);
// Once there is a proof, doubts one that could as well show a function in the wrong callback.
void bodies_object(struct inquiry *inquiry);
// oddities.c: does it need NULL, or a number that is far from ordinary?
bool oddities_ask(struct inquiry *inquiry);
// history.c: had a call failed, or was an object released or given away before?
bool history_ask(struct inquiry *inquiry);
// sizes.c: if the caller's memory is overrun, was the library told where it ends?
bool sizes_ask(struct inquiry *inquiry);
// inputs.c: does it work with other bytes; with fewer repeats?
bool inputs_ask_bytes(struct inquiry *inquiry);
bool inputs_ask_repeats(struct inquiry *inquiry);
// Once there is a proof, doubts one that needs an empty array.
void inputs_object(struct inquiry *inquiry);
// customs.c: is the last call one that C++ lets trust its caller? Any such call is a doubt.
bool customs_ask(struct inquiry *inquiry);
void customs_object(struct inquiry *inquiry);
// Does an object outlive one that it was given by reference?
bool customs_ask_lenders(struct inquiry *inquiry);
// assertions.c: does the function assert a condition that its caller was to keep?
bool assertions_ask(struct inquiry *inquiry);
// Is the abort one that many functions end in?
bool assertions_ask_habit(struct inquiry *inquiry);
// choices.c: does it work with another number, and does anything vouch for this one?
bool choices_ask(struct inquiry *inquiry);
// Why the site's value is one that the library must cope with, as a clause; else NULL.
const char *choices_vouch(struct inquiry *inquiry, const struct site *site);
// states.c: does the call work on other objects, or after one more call?
bool states_ask(struct inquiry *inquiry);
// Of the functions that take the site's object, those whose call just before the site's cures the
// fault.
struct cures {
    const struct function *best; // The most like the last call in name; NULL if there is none.
    unsigned count;
    bool has_step, has_bare; // One is named as a step of the caller's; one takes only the object.
};
struct cures states_find_cures(struct inquiry *inquiry, const struct site *site, bool only_openers);
// How the last call fares on the library's objects at large, each distinct outcome counting once.
struct tally states_survey(struct inquiry *inquiry);
// Whether an object is of another variant than the one that a call is meant for.
bool states_ask_variant(struct inquiry *inquiry, bool in_last_call);

// These are for faults that were sought, and each passes over those of another kind.

// care.c: does the program work without its failure, and does the library check for others?
bool care_ask(struct inquiry *inquiry);
// leaks.c: has the caller overwritten the pointer, or left out a step in releasing it?
bool leaks_ask(struct inquiry *inquiry);
// fills.c: was the memory the caller's to fill, or the value not for it to read?
bool fills_ask(struct inquiry *inquiry);
// trips.c: who says that the one function undoes the other?
bool trips_ask(struct inquiry *inquiry);

// objections.c: once there is a proof, raises what speaks against it as a doubt.
void objections_raise(struct inquiry *inquiry);

#endif
