// A program with its types: what is generated, mutated, refined and printed.
//
// Statements refer to each other by address, so inserting or removing one disturbs no other.
// Everything lives in the program's arena. protocol/wire.h says what each kind and flag means.
#ifndef PROG_PROG_H
#define PROG_PROG_H

#include "api/api.h"
#include "protocol/wire.h"

enum {
    // Of all groups in a program. They are sparse in a file and dense in memory, so LIMIT_VALUES
    // alone would not bound them.
    LIMIT_ITEMS = 16 * LIMIT_VALUES,
};

// A statement's object, or something reached from it. What a step means depends on the type that
// it starts from: a field, an element, or for a pointer an element of what it points to.
struct place {
    struct stmt *stmt;
    uint32_t *steps;
    uint32_t step_count;
};

struct value {
    uint8_t kind;
    uint8_t domain;
    uint8_t behaviour; // Callbacks.
    uint8_t bit_width; // 0 unless a bit-field.
    uint32_t count;    // Of `items`, or of `bytes` without a string's terminator.
    const struct type *type;
    uint64_t bits, low, high; // Integers, sign-extended.
    uint8_t *bytes;
    uint32_t capacity; // Strings.
    // Groups: one for each field, or the leading elements. A union has at most one that is not
    // zero.
    struct value *items;
    struct place place; // Addresses, reads, lengths, sizes, DOMAIN_INDEX, and some callbacks.
};

// What prog/generate/lifetime.c knows of a statement's object at some point in the program.
struct life {
    const struct sort *sort;       // What kind of handle it is, if any.
    struct stmt *maker;            // The call that returned, filled in or initialised it.
    struct stmt *opener;           // The latest call that set it up after that.
    struct stmt *family;           // Towards the one that stands for all that it has met.
    struct stmt *parent;           // The handle that its maker was given first.
    struct stmt *holder;           // The latest handle to take a reference to it.
    struct stmt *last_use;         // The latest call that could change it.
    bool dead, borrowed, is_const; // A borrowed one must not be released or given away.
    bool frozen;                   // Something else points into it, so it must stay as it is.
    bool independent;              // Releasing it leaves its parent whole.
    bool is_view;                  // It ends when its family is changed.
    bool is_busy;                  // It is calling back, or was lent to the callback.
    bool checked;                  // An assert has shown that its maker succeeded.
};

struct stmt {
    uint8_t kind, flags, variant;
    bool fresh;      // Generated since the program was last refined.
    bool keep;       // A rule needs this call, though it may share nothing with the others.
    bool is_phrased; // It is a text whose language the mutator knows.
    uint8_t chill;   // Mutations pick its values half as often for each step of this.
    uint32_t index;
    // Of its object: `T[]` for a load with STMT_ARRAY, and NULL for one that has none.
    const struct type *type;
    // Of an array that is not a string, or of a loop's rounds. For an argument, its parameter. For
    // a call whose variant is a failure, the step that fails.
    uint32_t count;
    uint32_t element; // Of an argument with STMT_ELEMENT.
    struct value value;
    const struct function *function;
    struct stmt **operands;
    uint32_t operand_count;
    uint32_t extra_count; // A call's variable arguments, which follow its operands.
    struct place place;   // Updates.

    struct life life;
    struct stmt *link; // For any one pass to use as it likes.
};

struct prog {
    struct api *api;
    struct arena arena;
    struct stmt **stmts;
    uint32_t count, capacity;
    const struct stmt *touched; // The first load that a mutation has picked, or NULL.
};

// A program starts as `{.api = api}`.
void prog_clear(struct prog *prog);
void prog_free(struct prog *prog);
// Replaces `to`.
void prog_copy(struct prog *to, const struct prog *from);

// Inserts an empty statement at `*at`, and moves `*at` past it.
struct stmt *prog_insert(struct prog *prog, uint32_t *at, enum stmt_kind kind,
                         uint32_t operand_count);
// These insert likewise. A load's value starts as zero.
struct stmt *prog_insert_with(struct prog *prog, uint32_t *at, enum stmt_kind kind,
                              struct stmt *const *operands, uint32_t count);
struct stmt *prog_insert_call(struct prog *prog, uint32_t *at, const struct function *function,
                              struct stmt *const *arguments);
struct stmt *prog_insert_load(struct prog *prog, uint32_t *at, const struct type *type);
struct stmt *prog_insert_value(struct prog *prog, uint32_t *at, const struct value *value);
struct stmt *prog_insert_array(struct prog *prog, uint32_t *at, const struct type *element,
                               uint32_t count);
struct stmt *prog_insert_string(struct prog *prog, uint32_t *at, const struct type *element,
                                const void *bytes, size_t size, bool fixed);
struct stmt *prog_insert_address(struct prog *prog, uint32_t *at, const struct type *pointer,
                                 struct stmt *object);
struct stmt *prog_insert_file(struct prog *prog, uint32_t *at, enum file_form form,
                              struct stmt *contents); // NULL contents: a file to write.
struct stmt *prog_insert_assert(struct prog *prog, uint32_t *at, enum assert_test test,
                                struct stmt *left, struct stmt *right);
// Replaces the variable arguments of a call.
void prog_set_extras(struct prog *prog, struct stmt *call, struct stmt *const *extras,
                     uint32_t count);
// Inserts a copy of a statement, of this program or another. Each reference becomes its `link`,
// and the original's `link` becomes the copy.
struct stmt *prog_insert_copy(struct prog *prog, uint32_t *at, struct stmt *original);
// Removes a statement and all that depend on it.
void prog_remove(struct prog *prog, const struct stmt *stmt);
// Removes the statements whose `link` is NULL. No other may refer to them.
void prog_keep_linked(struct prog *prog);
// Tracks one call alone, or for NULL none.
void prog_track_only(struct prog *prog, const struct stmt *call);
// Drops what comes after statement `last`, and tracks one call alone.
void prog_end_at(struct prog *prog, uint32_t last, const struct stmt *call);
// Whether a statement that the program once had is still in it.
static inline bool prog_has(const struct prog *prog, const struct stmt *stmt)
{
    return stmt->index < prog->count && prog->stmts[stmt->index] == stmt;
}

// The last tracked call, else the last call, else NULL.
struct stmt *prog_target(const struct prog *prog);

// Calls `visit` with the address of each reference that a statement holds.
void stmt_visit(struct stmt *stmt, void (*visit)(struct stmt **reference, void *context),
                void *context);
bool stmt_refers_to(struct stmt *stmt, const struct stmt *other);

static inline bool stmt_is_array(const struct stmt *stmt)
{
    return stmt->kind == STMT_LOAD && stmt->flags & STMT_ARRAY;
}

static inline bool stmt_is_tracked(const struct stmt *stmt)
{
    return stmt->kind == STMT_CALL && stmt->flags & STMT_TRACKED;
}

static inline bool stmt_has_failure(const struct stmt *stmt)
{
    return stmt->kind == STMT_CALL && stmt->variant != FAILURE_NONE;
}

static inline bool stmt_ends_trip(const struct stmt *stmt)
{
    return stmt->kind == STMT_ASSERT && wire_test_ends_trip(stmt->variant);
}

// The latest call before a statement, or NULL.
struct stmt *prog_call_before(const struct prog *prog, const struct stmt *stmt);
// The call before the first test of a round trip, which is to undo the call before it; or NULL.
struct stmt *prog_find_undoer(const struct prog *prog);
// The first call that has a failure, or NULL.
struct stmt *prog_find_failure(const struct prog *prog);
void prog_drop_failures(struct prog *prog);

// The elements in a statement's object, with a string's terminator and before any factors.
uint32_t stmt_count(const struct stmt *stmt);
// The same without the terminator: what `len` gives for an object of fixed size.
uint32_t stmt_length(const struct stmt *stmt);
// Its type, or that of one element of an array.
const struct type *stmt_unit_type(const struct stmt *stmt);
// The bytes in it, or in one element of an array; a flexible array member counts.
uint64_t stmt_unit_size(const struct stmt *stmt);

// NULL when a step does not exist.
const struct type *place_type(const struct place *place);

// The one checker of types, references and limits. Whatever passes can be printed, and can be
// encoded unless it is too large as a whole.
bool prog_validate(const struct prog *prog, struct error *error);
bool stmt_validate(const struct prog *prog, struct stmt *stmt, struct error *error);

// Reads a program in either form, from a file, or from bytes that messages call `name`.
bool prog_load(struct prog *prog, const char *path, struct error *error);
bool prog_read(struct prog *prog, const char *name, const uint8_t *data, size_t size,
               struct error *error);

#endif
