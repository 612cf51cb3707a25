// All the rules of a campaign, and what they come to for each function and type.
#ifndef PROG_RULES_RULES_H
#define PROG_RULES_RULES_H

#include "prog/rules/rule.h"

// One way to get a handle: a function's result, or what it stores through an argument.
struct producer {
    const struct function *function;
    uint32_t step; // An argument, or STEP_RESULT.
};

// A kind of object that calls hand to each other: a struct, a named `void*`, or an alias.
struct sort {
    const char *name;
    const struct type *type; // The struct, or the handle itself.
    bool is_opaque;          // Only the library makes one.
    bool is_pinned;          // It must not be copied.
    uint32_t cost;           // Roughly, the statements that it takes to get one.
    struct producer *producers;
    uint32_t producer_count;
    struct producer *initialisers; // Of a struct that the caller makes.
    uint32_t initialiser_count;
    bool needs_init;
    const struct function **users;
    uint32_t user_count;

    // For the index's own use.
    uint32_t producer_room, initialiser_room, user_room;
    int32_t init_rules; // How many rules name an initialiser for it.
    bool is_idle;       // A named `void*` that nothing produces.
    bool is_queued;
};

// What the rules say of one argument, result or field itself.
struct usage {
    const char *name;
    const char *owner; // The name of its function or struct; may be NULL.
    const struct sort *sort;
    const struct type *cast;
    const struct sort *pointee_sort; // That of an integer handle which it points to.
    uint64_t kinds;                  // A bit for each kind of rule about it that has full force.
    uint64_t pointee_kinds;          // The same for what it points to.
    bool is_measured;                // Something else gives its length,
    bool is_exact;                   // and that is no guess, so it needs no terminator.
};

// A length: `count`, times the result of `function` unless that is NULL.
struct extent {
    const struct function *function;
    uint32_t count;
};

// What the rules ask of an argument's array, and of the rows that its elements point to.
struct room_demand {
    struct extent extents[2];
    bool is_by_call, is_by_integers;
};

// The rules about one function or one struct.
struct subject {
    const struct rule **rules; // Those with any force, in the order in which they are applied.
    uint32_t rule_count;
    struct usage *usages; // By argument or field.
    uint64_t kinds;       // A bit for each kind in `rules`.
    // By index in `rules`: it is a $len whose number is settled by something other than its array,
    // which must then be long enough: by another array, a constant or a range.
    const bool *is_settled;
    // Functions only:
    struct usage result;
    uint32_t weight; // How often to call it; 0 for never.
    uint32_t cost;
    bool is_target;   // Whether its calls may be tracked.
    bool opens;       // It sets up the object in its first argument, and returns a status.
    bool is_withheld; // It has no weight only because it is private, so a program may keep it.
    // By argument; NULL unless some rule takes a length from a call.
    const struct room_demand *rooms;

    // For the index's own use.
    bool has_users_rule;
    int32_t listings[RULE_LIST(RULE_KINDS)]; // How often each kind of list names it.
    struct link *links;
    uint32_t link_count;
};

// Rules of any force, in the order in which they were added. It follows later changes.
struct rule_group {
    struct rule **items;
    uint32_t count;
    uint32_t room;
};

struct rule_change {
    const struct rule *rule;
    int sign; // 1 if it was added, -1 if it was removed.
};

enum {
    LIMIT_RULES_SIZE = 256 << 20, // Of a file.
    FEW_CHANGES = 16,             // After more, the index is made anew.
    USUAL_WEIGHT = 16,
    NO_WAY = 1 << 20, // The cost of what cannot be had.
};

struct rules {
    struct api *api;
    struct arena arena;
    struct rule **items;
    uint32_t count;
    uint32_t room;
    struct table groups;
    struct rule_change changes[FEW_CHANGES]; // The first since rules_index.
    uint32_t change_count;
    struct buffer warnings; // Lines for the user.
    struct buffer unread;   // Lines of learned.rules that do not suit this library; they are kept.

    // Made by rules_index.
    struct arena index;
    struct subject *functions;       // By id.
    struct subject *records;         // By the id of the canonical type.
    const struct sort **sorts;       // By type id.
    uint32_t type_count;             // Of the types that existed then.
    const struct function **targets; // Each as often as its weight asks.
    uint32_t target_count;
    const struct function **sizers; // Those that are named as giving a size.
    uint32_t sizer_count;
    uint32_t target_room;
    bool has_views;       // Some rule is, or was, a $view.
    struct table aliases; // Their sorts, by name.
    size_t outdated;      // Roughly, how many entries of the index have been replaced.
};

// With no rules and no index.
struct rules *rules_new_empty(struct api *api);
// The header's hints, indexed.
struct rules *rules_new(struct api *api);
void rules_free(struct rules *rules);

// Adds a copy, unless an equal rule from as strong a source is there; gives whichever it is.
// Changes count from the next rules_index.
struct rule *rules_add(struct rules *rules, const struct rule *rule);
void rules_remove(struct rules *rules, const struct rule *rule);
// Settles which rules have force, and works out sorts, usages and weights. Pointers into the
// previous index are dead afterwards. After a few changes to learned rules, it visits only what
// they bear on.
void rules_index(struct rules *rules);

// Those about a function, or if that is NULL, about a canonical struct or union.
const struct rule_group *rules_about(const struct rules *rules, const struct function *function,
                                     const struct type *record);
// Those that have this function as their `other`.
const struct rule_group *rules_naming(const struct rules *rules, const struct function *other);
// An equal rule from a source at least as strong, or NULL.
struct rule *rules_find(const struct rules *rules, const struct rule *like);

// Whether a rule would add nothing: as strong a source says the same, or a stronger otherwise.
bool rules_overrule(const struct rules *rules, const struct rule *rule);
// Whether a $loose at its place would leave it as a habit.
bool rules_can_loosen(const struct rule *rule);

// The header's hints, `dir`/learned.rules and `dir`/user.rules. A missing file has no rules.
struct rules *rules_load(struct api *api, const char *dir, struct error *error);
// Adds the rules in a file's text. A mistake is an error only from SOURCE_USER.
bool rules_read(struct rules *rules, const char *name, const char *text, size_t size,
                enum rule_source source, struct error *error);
// The same, and indexes.
bool rules_parse(struct rules *rules, const char *name, const char *text, size_t size,
                 enum rule_source source, struct error *error);
// False if the text is a learned.rules of a newer callfuzz.
bool rules_check_version(const char *name, const char *text, size_t size, struct error *error);
// Appends a rule's line of learned.rules, with its evidence and its line end.
void rules_print_learned(const struct rule *rule, struct buffer *out);
// Where the comment of such a line starts, or `end`.
const char *rules_find_comment(const char *line, const char *end);
// The size of as many whole lines as fit in `limit` bytes.
size_t rules_size_within(const struct buffer *lines, size_t limit);
// Writes `dir`/learned.rules, with as many rules as a file may hold.
bool rules_save(const struct rules *rules, const char *dir, struct error *error);

static inline const struct subject *rules_of(const struct rules *rules,
                                             const struct function *function)
{
    return &rules->functions[function->id];
}

// Whether it may make or initialise an object that others need.
bool rules_is_depended_on(const struct rules *rules, const struct function *function);
// Whether one of its arguments is of this sort.
bool rules_takes_sort(const struct rules *rules, const struct function *function,
                      const struct sort *sort);
// What a $success rule or an assert compares the function's result with.
struct value rules_bound(const struct rules *rules, const struct function *function,
                         const struct rule *rule);
// Whether a result keeps the function's $success rules.
bool rules_call_succeeded(const struct rules *rules, const struct function *function,
                          int64_t result);
// Whether one function can stand in the other's place, with the same arguments.
bool rules_are_alike(const struct rules *rules, const struct function *function,
                     const struct function *other);
// NULL unless it is a struct or union.
const struct subject *rules_of_record(const struct rules *rules, const struct type *type);
// Whether a value of this type would break a rule about some struct in it by being all zeros.
bool rules_forbid_zero(const struct rules *rules, const struct type *type);
// The sort of a struct, a pointer to one, or a handle; else NULL.
const struct sort *rules_sort(const struct rules *rules, const struct type *type);
// The sort of the handle that a pointer leads to; else NULL. `usage` is the pointer's, or NULL.
const struct sort *rules_pointee_sort(const struct rules *rules, const struct usage *usage,
                                      const struct type *pointee);

static inline bool usage_has(const struct usage *usage, enum rule_kind kind)
{
    return usage && usage->kinds & RULE_BIT(kind);
}

// Whether the call releases this argument, or the handle that it points to.
static inline bool usage_releases(const struct usage *usage)
{
    return (usage->kinds | usage->pointee_kinds) & RULE_BIT(RULE_RELEASE);
}

// Whether a pointer to a pointer brings something in, and is not merely for a result.
static inline bool usage_takes_pointee(const struct usage *usage)
{
    return usage && usage->pointee_kinds & (RULE_BIT(RULE_RELEASE) | RULE_BIT(RULE_NON_NULL));
}

#endif
