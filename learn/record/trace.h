// All that the tests have done, as one program that is far too long to run, with notes that say how
// to cut it.
#ifndef LEARN_RECORD_TRACE_H
#define LEARN_RECORD_TRACE_H

#include "learn/record/fates.h"
#include "prog/prog.h"
#include "prog/rules/rules.h"

struct loop {
    struct stmt **calls;
    uint32_t count, rounds;
};

struct note {
    // Of any object:
    struct stmt **changers; // The calls and updates that may have changed it, in order.
    struct stmt *maker;     // The call that stored a handle in it, or first wrote to it.
    uint32_t changer_count;
    uint32_t mark, horizon; // For learn/record/cut.c.
    bool is_handle, is_written;

    // Of a load:
    struct value *plain;   // Where its value comes from a call: the same as a constant.
    const uint8_t *memory; // Where its size is a guess: what was there, and after it.
    uint32_t memory_size;

    // Of a call:
    uint32_t process;  // Updates have one too.
    uint32_t ancestor; // What that was forked from, or else the same.
    uint64_t place;    // A hash of where in the test it is.
    uint64_t likeness; // Equal for calls that a loop could stand for; 0 if none could.
    uint64_t result;   // An integer's or a pointer's.
    struct loop *loop; // The one whose body it is in.
    bool has_returned;
    bool is_folded; // It is a later round of a loop.
};

struct trace {
    struct prog prog;
    const struct rules *rules;
    struct note **notes; // By the index of the statement.
    uint32_t note_count;
    struct stmt **calls;
    uint32_t call_count;
    struct fate_counts *fates; // By function.
    uint64_t captured;         // Bytes.
    bool is_full;
};

void trace_free(struct trace *trace);
struct note *trace_note(struct trace *trace, const struct stmt *stmt);
void trace_add_changer(struct trace *trace, const struct stmt *object, struct stmt *changer);
// The calls of all functions that had this fate.
uint64_t trace_count_fate(const struct trace *trace, enum fate fate);
// Drops the statements from this index on.
void trace_truncate(struct trace *trace, uint32_t count);

// Finds the runs of calls that repeat, and makes loops of them.
void trace_fold(struct trace *trace);

#endif
