// The static analysis of UTopia, III-B: sums up each function from its own code and the summaries
// of those that it calls.
#ifndef LEARN_SOURCE_ANALYSIS_H
#define LEARN_SOURCE_ANALYSIS_H

#include "learn/source/facts.h"

// A zeroed one is empty, and awaits its bitcode.
struct analysis {
    struct arena arena;
    struct bitcode bitcode;
    struct table summaries; // By the address of a function that has a body.
    struct table foreign;   // By the hash of a name: other libraries', and the C library's.
    struct table by_field;  // The facts whose subject is a field, by its id.
};

// Goes through every function, since any may show what a field is for.
void analysis_run(struct analysis *analysis);

// summaries.c
void analysis_free(struct analysis *analysis);
// The summary for a function that no file defines, to be read or added to.
struct summary *analysis_foreign(struct analysis *analysis, const char *name);
// That of any function. Within a cycle of calls it may be incomplete.
struct summary *analysis_summary(struct analysis *analysis, LLVMValueRef function);
const struct facts *analysis_of_field(const struct analysis *analysis, struct root field);

// One function that is being summed up, and the instruction in hand.
struct reading {
    struct analysis *analysis;
    struct summary *summary;
    LLVMBasicBlockRef block;
    const char *file;
    unsigned line;
};

// Notes a fact at the reading's line, if its roots are of use together.
void analysis_note(struct reading *reading, struct fact fact);

// analysis.c: notes it of each root that the integer grows with.
void analysis_note_causes(struct reading *reading, enum fact_kind kind, LLVMValueRef integer);

// arrays.c
// A pointer's element is accessed. Unless `is_sure`, its address may only be passed on.
void arrays_note_access(struct reading *reading, LLVMValueRef pointer, bool is_sure);
// A callee takes `integer` as `like` says, of the array at `pointer`.
void arrays_note_pair(struct reading *reading, LLVMValueRef pointer, LLVMValueRef integer,
                      const struct fact *like);
// One pointer is compared with another, or passed with it, and either may be the array's end.
void arrays_note_end(struct reading *reading, LLVMValueRef a, LLVMValueRef b, bool is_weak);
// Notes what says how often the loop of this variable goes round.
void arrays_note_loop(struct reading *reading, LLVMValueRef variable);

// accesses.c: the `enum access` of a parameter, through all that it is passed to.
unsigned accesses_of(struct analysis *analysis, LLVMValueRef function, unsigned param);

#endif
