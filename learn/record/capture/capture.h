// Turns the calls of one process into statements of the trace. A value that an earlier call made
// becomes a reference to it, and any other a `load`.
#ifndef LEARN_RECORD_CAPTURE_CAPTURE_H
#define LEARN_RECORD_CAPTURE_CAPTURE_H

#include "learn/record/capture/abi.h"
#include "learn/record/trace.h"

enum {
    RECENT = 16,
};

// Memory of the test's that a call was given.
struct object {
    struct stmt *stmt;
    uint64_t address;
    uint8_t *seen;    // What it held after its last call.
    uint32_t size;    // Of that, which may be more than the statement has.
    uint32_t written; // How much of it calls have written.
    bool is_released; // So whatever lies there next is another.
    uint64_t place;   // Of the first that did.
    // Where this call takes what an earlier one wrote: the load that says so, and the same as a
    // constant.
    struct stmt *flow;
    struct object *twin;
};

// A value that a call gave.
struct product {
    struct stmt *stmt; // NULL if the call was left out.
    uint64_t bits;
    uint64_t contents;            // A hash of its first bytes, after the last call that had it.
    const struct product *holder; // One whose release may free this too.
    bool is_handle, is_released;
};

// A callback whose results and data are being gathered.
struct binding {
    const struct type *function;
    struct stmt *supply; // An integer, or an array of bytes.
    uint32_t capacity;
    bool was_called;
};

struct process {
    struct trace *trace;
    struct remote remote;
    uint32_t number;
    const struct process *parent; // The one that it was forked from, whose objects it has; or NULL.
    struct table products;        // By pointer, or by a hash of an integer and its sort.
    struct table objects;         // By address: those that a call has written to, or may have kept.
    struct table streams;         // Their `file` statements.
    struct table budgets;         // By the place of a call.
    struct binding bindings[TAP_RELAYS];
    // Rings of the latest integers that calls gave, and of the latest structs that can be read.
    struct product numbers[RECENT], structs[RECENT];
    uint32_t number_count, struct_count;
};

// One call, from its entry to its return.
struct capture {
    struct process *process;
    struct trace *trace; // These two are the process's.
    const struct remote *remote;
    const struct tap_message *message;
    const struct function *function;
    const struct subject *subject; // The rules of that.
    struct arena scratch;
    struct stmt *call;       // NULL until its arguments are in, and if it is left out.
    uint32_t first;          // The index of its first statement.
    uint64_t largest;        // Its largest integer that could be a count.
    uint64_t captured;       // Bytes.
    struct object **objects; // All that it was given, at any depth.
    uint32_t object_count;
    struct product **handles; // Likewise, by argument; NULL for others.
    unsigned depth;
    bool is_stray, has_updates;
};

// What the rules and the call say of the memory behind a pointer.
struct sought {
    const struct usage *usage; // Never NULL.
    bool is_argument;
    bool is_counted, is_guess;
    uint64_t count; // Of elements.
};

// process.c
void process_free(struct process *process);
// What is known at an address, or NULL. A child gets a copy of its parent's.
struct object *process_object(struct process *process, uint64_t address);
struct stmt *capture_load(struct capture *capture, const struct value *value);
// An array of bytes, which are zero if `bytes` is NULL.
struct stmt *capture_bytes(struct capture *capture, const void *bytes, size_t size);

// capture.c
void capture_enter(struct capture *capture);
// outcome.c
void capture_leave(struct capture *capture);
void capture_abandon(struct capture *capture); // It never returned.

// values.c: fills in `value`, which has its type.
void capture_value(struct capture *capture, struct value *value, struct datum datum,
                   struct sought sought);
// Captures some of the arguments of a call or the fields of a struct. `wanted` may be NULL for all;
// if not, it is widened so that a buffer and its length stay together.
void capture_list(struct capture *capture, const struct subject *subject, const struct datum *data,
                  struct value *values, bool *wanted, uint32_t count);

// products.c
// Sets `value` to a reference, if some call gave this pointer or it is in a struct that one did.
bool products_find(struct capture *capture, struct value *value, uint64_t address,
                   const struct usage *usage);
// The statement that gave an integer, or NULL.
struct stmt *products_find_number(struct capture *capture, uint64_t bits,
                                  const struct usage *usage);
// Notes that `stmt` holds this result or output of the call.
void products_add(struct capture *capture, struct stmt *stmt, struct datum datum,
                  const struct usage *usage);
// Notes what the call may have done to the handles that it was given.
void products_note_use(struct capture *capture);
void products_add_struct(struct process *process, struct stmt *stmt, uint64_t address);
struct product *products_at(struct process *process, uint64_t address);

// files.c
// Sets `value` to a file, if the rules or the type say that it is one.
bool files_capture(struct capture *capture, struct value *value, struct datum datum,
                   const struct usage *usage);

// relays.c
void relays_capture(struct capture *capture, struct value *value, struct datum datum,
                    const struct usage *usage);
// Takes what a callback has just supplied.
void relays_take(struct process *process, const struct tap_message *message);
// Puts the test's own callbacks back where the library has left relays in its memory.
void relays_restore(const struct capture *capture, uint64_t address, uint8_t *bytes, size_t size);

// extras.c: adds the variable arguments that the call's format names.
void extras_capture(struct capture *capture, struct abi *abi, const struct datum *data,
                    struct stmt **extras, uint32_t *count);

#endif
