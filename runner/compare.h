// Finds the first thing that a program's calls did differently in two runs with fills. Padding,
// unions and addresses are left out, though not whether a pointer is null.
#ifndef RUNNER_COMPARE_H
#define RUNNER_COMPARE_H

#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "protocol/shared.h"

struct comparer {
    const struct prog *prog; // If NULL, only output counts, and how the runs end.
    // If set, the only structs that are followed are those which are just for the caller to read.
    // The library may well leave a field of its own objects for later.
    const struct rules *rules;
    bool counts_hangs; // Else a run that timed out is not compared.
    uint32_t first;    // Of earlier calls, it only counts whether they return.
};

struct difference {
    enum aspect aspect; // ASPECT_NONE if there is none.
    uint32_t statement; // The call.
    uint32_t object;    // The statement whose value differs, or NO_STATEMENT.
    uint32_t offset, size;
    const struct type *type; // Of those bytes.
    struct word sides[2];    // The bytes, or a whole text, in each of the runs.
};

// Calls that a loop repeats are not compared, nor runs of which one ran out of memory.
struct difference compare_runs(const struct comparer *comparer, const struct shared_run *one,
                               const struct shared_run *other);
// A fault of some kind, with all that the difference says.
struct shared_fault compare_as_fault(const struct difference *difference, enum fault_kind kind);

#endif
