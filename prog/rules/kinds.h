// What the table of rule kinds, in kinds.def, can say of a kind.
#ifndef PROG_RULES_KINDS_H
#define PROG_RULES_KINDS_H

#include <stdbool.h>
#include <stdint.h>

enum rule_kind {
#define RULE_KIND(name, ...) name,
#include "prog/rules/kinds.def"
    RULE_KINDS,
};

// What stands in parentheses after the word, or else what sort of line the word starts.
enum rule_syntax {
    TAKES_NOTHING,
    TAKES_PLACE,
    TAKES_RANGE,
    TAKES_FACTORS,
    TAKES_TYPE,
    TAKES_MEMBER,
    TAKES_FUNCTION,
    TAKES_INITIALISER,
    TAKES_COMPARISON,
    LINE_CONTEXT,
    LINE_ALIAS,
    LINE_ASSERT,
    LINE_LIST,
};

// The places that a kind suits. fit.c has the test and the description of each.
enum rule_fit {
    FOR_ANYTHING,
    FOR_INPUT,
    FOR_PART,
    FOR_CONSTANT,
    FOR_INTEGER,
    FOR_POINTER,
    FOR_BYTES,
    FOR_FILE,
    FOR_DATA,
    FOR_DATA_OR_RESULT,
    FOR_ARRAY,
    FOR_TABLE,
    FOR_CURSOR,
    FOR_CALLBACK,
    FOR_READER,
    FOR_HANDLE,
    FOR_HANDLE_OR_TYPE,
    FOR_TYPE,
    FOR_FIELD,
    FOR_PRODUCT,
    FOR_STATUS,
    FOR_RESULT,
};

// Of two rules about one place that share a topic, the stronger sets the weaker aside.
enum rule_topic {
    TOPIC_NULLNESS = 1 << 0,
    TOPIC_CONTENT = 1 << 1,
    TOPIC_ROOM = 1 << 2,
    TOPIC_STATE = 1 << 3,
    TOPIC_OWNERSHIP = 1 << 4,
    TOPIC_FAMILY = 1 << 5,
    TOPIC_RESULT = 1 << 6,
    TOPIC_TRIP = 1 << 7,
    TOPIC_ALL = -1,
};

enum rule_trait {
    TRAIT_MEASURES = 1 << 0,        // Its place holds the length of its operand.
    TRAIT_SIZES = 1 << 1,           // It can tie an integer to an array.
    TRAIT_BOUNDS = 1 << 2,          // It limits a number, to no less than its first operand.
    TRAIT_FORBIDS_ZERO = 1 << 3,    // A struct that is left blank may break it.
    TRAIT_FIXES_TEXT = 1 << 4,      // The string at its place must not be mutated.
    TRAIT_FILE = 1 << 5,            // Its place is a path, a stream or a descriptor.
    TRAIT_FOREIGN = 1 << 6,         // Its pointer comes from a call or a file, not from an array.
    TRAIT_CONSUMES = 1 << 7,        // The caller gives the object up, so it must own it.
    TRAIT_STORES = 1 << 8,          // The object is stored in its operand.
    TRAIT_FREEZES = 1 << 9,         // The library goes on pointing into the object.
    TRAIT_ONCE = 1 << 10,           // The call cannot be made again with the same arguments.
    TRAIT_REFUSABLE = 1 << 11,      // The library could check it cheaply, and many do.
    TRAIT_STAYS_HABIT = 1 << 12,    // A guess at it that is set aside has FORCE_HABIT.
    TRAIT_OUTLASTS_PROBE = 1 << 13, // A guess at it stands, though no probe has borne it out.
    TRAIT_UNRECORDED = 1 << 14,     // A recorded test cannot show that it is wrong.
};

struct rule_traits {
    const char *word; // After the '$', or at the start of a line.
    const char *json; // Its `kind` there.
    enum rule_syntax syntax;
    enum rule_fit fit;
    int topics;
    int flags; // Of `enum rule_trait`.
};

extern const struct rule_traits rule_traits[RULE_KINDS];

// A kind in a set of kinds, and a kind of list among the lists.
#define RULE_BIT(kind) (UINT64_C(1) << (kind))
#define RULE_LIST(kind) ((kind)-RULE_INCLUDE)
_Static_assert(RULE_KINDS < 64, "a set of kinds is one word");

// The set of the kinds that have a trait. It folds to a constant, as refinement asks very often.
__attribute__((always_inline)) static inline uint64_t rule_kinds_with(enum rule_trait trait)
{
    uint64_t kinds = 0;
#define RULE_KIND(name, word, json, syntax, fit, topics, flags)                                    \
    kinds |= (uint64_t)(bool)(trait & (flags)) << (name);
#include "prog/rules/kinds.def"
    return kinds;
}

static inline bool rule_kind_is_line(enum rule_kind kind)
{
    return rule_traits[kind].syntax >= LINE_CONTEXT;
}

#endif
