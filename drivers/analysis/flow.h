// Where the values in a test source go. Each variable, constant and intermediate result is a node,
// and what is demanded of a node is passed back to those that it comes from. Order is ignored, so a
// constant gets the demands of every use that it may have.
#ifndef DRIVERS_ANALYSIS_FLOW_H
#define DRIVERS_ANALYSIS_FLOW_H

#include "base/table.h"
#include "drivers/suite.h"

enum demand {
    DEMAND_USED = 1 << 0, // It reaches the library.
    // Of numbers.
    DEMAND_FIXED_NUMBER = 1 << 1,
    DEMAND_AT_MOST = 1 << 2, // From 0 to what the test has.
    DEMAND_FEW = 1 << 3,     // It counts the rounds of a loop.
    DEMAND_MODEST = 1 << 4,  // It is the size of an allocation.
    DEMAND_ENUM = 1 << 5,    // It is converted to one.
    // Of strings and arrays.
    DEMAND_FIXED_TEXT = 1 << 6,
    DEMAND_LONG = 1 << 7,  // No shorter than the test has it.
    DEMAND_SHORT = 1 << 8, // No longer.
    DEMAND_NOT_EMPTY = 1 << 9,

    DEMANDS_OF_NUMBERS =
        DEMAND_FIXED_NUMBER | DEMAND_AT_MOST | DEMAND_FEW | DEMAND_MODEST | DEMAND_ENUM,
    DEMANDS_OF_TEXT = DEMAND_FIXED_TEXT | DEMAND_LONG | DEMAND_SHORT | DEMAND_NOT_EMPTY,
    DEMAND_FIXED = DEMAND_FIXED_NUMBER | DEMAND_FIXED_TEXT,
};

// How demands pass from a result to what it is made of.
enum passage {
    PASS_ALL,
    PASS_OPERAND, // Of arithmetic, whose result may grow as it shrinks.
    PASS_COUNT,   // It is the result's size.
    PASS_TEXT,    // Through code that cannot be seen.
    PASS_USE,
};

// A constant that is passed as the length of an array, or as an index into it.
struct tie {
    struct node *array; // NULL unless its size is that of one site.
    int64_t count;      // Of its elements, if its type says; else 0.
    bool is_index;
};

struct node {
    struct source_site *site; // If it is a constant that can be replaced,
    const char *excuse;       // or else what kind of constant it is, if it is one.
    struct tie *tie;
    // Of a variable.
    struct node *initial;
    bool is_assigned;
    bool is_named_constant; // Its uses are its site.
    bool keeps_size;        // It is an array, and is not just used as a pointer.
    unsigned demands;       // In the test in hand.
};

// Without `to`, `demands` are made of `from` outright.
struct edge {
    struct node *from, *to;
    enum passage passage;
    unsigned demands;
};

// Two parameters that are passed on as an array and its length or index.
struct pair {
    unsigned array, integer;
    bool is_index;
};

// A function; or a class, which stands for what runs without being called by name.
struct routine {
    struct edge *edges;
    struct node **constants;
    struct routine **calls;
    struct pair *pairs;
    size_t edge_count, constant_count, call_count, pair_count;
    struct node *result;
    bool calls_library;
    bool is_reached; // In the test in hand.
};

// A constant of one test, with all that is demanded of it.
struct root_definition {
    struct source_site *site;
    unsigned demands;
    const struct source_site *array; // That it is tied to, or NULL.
    int64_t array_count;
    bool is_tied, is_index;
};

// What one test runs.
struct slice {
    struct root_definition *items; // The unused are there too, as they may be expected values.
    size_t count;
    bool calls_library;
    const char *excuses; // The kinds of constant that reach the library and cannot be replaced.
};

struct node *flow_node(struct arena *arena);

// For the test that runs these routines.
struct slice flow_solve(struct arena *arena, struct routine **entries, size_t count);

#endif
