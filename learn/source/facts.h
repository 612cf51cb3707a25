// What a function's code shows of its parameters, and of the fields that it reads.
#ifndef LEARN_SOURCE_FACTS_H
#define LEARN_SOURCE_FACTS_H

#include "learn/source/chains.h"

enum fact_kind {
    FACT_LENGTH, // `subject` counts the array `other`, in units of `unit` bytes.
    FACT_INDEX,  // Likewise, it picks an element.
    FACT_ALLOC_SIZE,
    FACT_LOOP_COUNT,
    FACT_READ_FILE,
    FACT_WRITE_FILE,
    FACT_OUTPUT,
    FACT_COMPARED, // Two integers are tested for which is larger.
    FACT_STORED,   // `subject` is put in the field `other`.
};

// How far an integer may go that is the size of an allocation, or the count of a loop.
enum {
    FACT_LARGEST_ALLOCATION = 1 << 16,
    FACT_MOST_ROUNDS = 1 << 12,
};

// Whether it relates an integer to an array.
static inline bool fact_is_pair(enum fact_kind kind)
{
    return kind == FACT_LENGTH || kind == FACT_INDEX;
}

// Whether it is a result of the analysis. The others only lead to those.
static inline bool fact_is_attribute(enum fact_kind kind)
{
    return kind != FACT_COMPARED && kind != FACT_STORED;
}

struct fact {
    enum fact_kind kind;
    struct root subject, other;
    uint64_t unit;
    bool is_weak; // It could as well be of another array, or no length at all.
    const char *file;
    unsigned line;
};

struct facts {
    struct fact *items;
    size_t count;
};

// What becomes of the memory behind a pointer.
enum access {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_UNKNOWN = 4, // The pointer goes where it cannot be followed.
    ACCESS_RETURNED = 8,
};

enum {
    MOST_PARAMS = 16, // Of which accesses are known.
};

struct summary {
    struct facts facts; // Each is about a parameter.
    uint8_t accesses[MOST_PARAMS];
    bool has_access[MOST_PARAMS];
    bool has_facts;
    bool is_product; // As for fread, arguments 1 and 2 multiply to the size of argument 0.
};

// Adds one, unless as good a one is there.
void facts_add(struct arena *arena, struct facts *facts, const struct fact *fact);
// With an `other` of no kind, any will do. NULL if there is none.
const struct fact *facts_find(const struct facts *facts, enum fact_kind kind, struct root subject,
                              struct root other);

#endif
