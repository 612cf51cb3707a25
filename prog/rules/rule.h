// One rule: something that a function demands of its caller, or does to its arguments.
// docs/reference/rules.md gives the syntax and meaning of each.
#ifndef PROG_RULES_RULE_H
#define PROG_RULES_RULE_H

#include "prog/rules/kinds.h"
#include "prog/text/scan.h"

// From weakest to strongest.
enum rule_source {
    SOURCE_HEADER,
    SOURCE_FAULT, // Learned by running programs.
    SOURCE_USER,
    RULE_SOURCES,
};

// What a learned rule was learned from. All are equally strong, and an experiment may drop any.
enum rule_basis {
    BASIS_FAULT,
    BASIS_SOURCE, // The library's source code.
    BASIS_TEST,   // A recorded test.
    RULE_BASES,
};

// From most to least. Set by rules_index.
enum rule_force {
    FORCE_FULL,
    FORCE_HABIT, // A guess set aside, or $loose: new calls follow it, and mutations may depart.
    FORCE_NONE,  // A stronger rule says otherwise.
};

enum context_mode {
    CONTEXT_ALWAYS,
    CONTEXT_PREFER,
    CONTEXT_NEVER,
};

enum {
    RULE_DEPTH = 8,
    RULE_OPERANDS = 4,
    STEP_RESULT = 0x7fffffff, // As a first step: the function's result.
    STEP_EACH = 0x7ffffffe,   // Through a pointer or into an array: every element.
};

// The first step is an argument, or a field for a rule about a type. The rest are as in a
// program's places. With no step it is the whole call, or the whole type.
struct rule_path {
    uint32_t depth;
    uint32_t steps[RULE_DEPTH];
};

enum operand_kind {
    OPERAND_NUMBER,
    OPERAND_VALUE,  // What is at `path`.
    OPERAND_LENGTH, // The elements that it points to.
};

struct rule_operand {
    enum operand_kind kind;
    int64_t number;
    struct rule_path path;
};

struct rule {
    enum rule_kind kind;
    enum rule_source source;
    enum rule_basis basis;
    enum rule_force force;
    bool is_guess;      // From a name or a position in the header, which may mislead.
    bool is_documented; // A guess from the documentation or from custom, which needs no experiment.
    bool is_certain;    // The types of C++ state it, so nothing else is learned of its topics.

    const struct function *function; // What it is about: this, or else
    const struct type *record;       // this, or for a list of functions neither.
    struct rule_path path;

    struct rule_operand operands[RULE_OPERANDS];
    uint32_t operand_count;
    const struct function *other; // A producer, an initialiser, or a context.
    const struct type *cast;
    const char *text; // A constant string, an alias's name, or a glob.
    uint32_t variant; // A context's mode, an `enum assert_test`, or a union's member.

    const char *evidence; // Why it is believed.
    const char *witness;  // The file, in the campaign folder, of the program that taught it.
};

extern const char *const rule_source_names[RULE_SOURCES];
extern const char *const rule_basis_names[RULE_BASES];

static inline bool rule_has(const struct rule *rule, enum rule_trait trait)
{
    return rule_traits[rule->kind].flags & trait;
}

// Whether it gives the room of an argument, or of the rows that one points to.
static inline bool rule_sizes_argument(const struct rule *rule)
{
    return rule->kind == RULE_ARRAY_LEN && rule->function && rule->path.steps[0] != STEP_RESULT &&
           (rule->path.depth == 1 || (rule->path.depth == 2 && rule->path.steps[1] == STEP_EACH));
}

// The word for where a rule came from: its source, or if it was learned, its basis.
const char *rule_origin(const struct rule *rule);

// The type at a path of the rule's function or type; NULL if there is none.
const struct type *rule_type_at(const struct rule *rule, const struct rule_path *path);
// NULL when a rule suits the type of its place; else what it is for, such as "an integer".
const char *rule_fit(const struct rule *rule);
// How `function` can give a value for `type`: STEP_RESULT, or else an argument. False if it cannot.
bool rule_find_product(const struct function *function, const struct type *type, uint32_t *step);
bool rule_same_path(const struct rule_path *a, const struct rule_path *b);
uint64_t rule_hash_path(const struct rule_path *path, uint64_t seed);
bool rule_same_place(const struct rule *a, const struct rule *b);
// For sorting: functions in the header's order, then types, then lists; each by its first step.
int rule_compare_places(const struct rule *a, const struct rule *b);
// Whether they say the same, whatever their sources.
bool rule_equal(const struct rule *a, const struct rule *b);
// The path of one argument or field, and a path one step longer.
struct rule_path rule_path_of(uint32_t step);
struct rule_path rule_path_to(struct rule_path path, uint32_t step);

// Appends the rule's line, without evidence or a line end.
void rule_print(const struct rule *rule, struct buffer *out);

enum rule_parse_status {
    PARSE_OK,
    PARSE_WRONG,
    PARSE_STALE, // It names a function that the library does not have.
};

// Parses one line, which may hold several rules, and appends them to `*rules` in the arena.
enum rule_parse_status rule_parse(struct scanner *scanner, struct arena *arena, struct rule **rules,
                                  uint32_t *count);

#endif
