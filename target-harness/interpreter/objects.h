// The memory of a program's statements. An object whose address is taken ends against a guard page.
#ifndef HARNESS_INTERPRETER_OBJECTS_H
#define HARNESS_INTERPRETER_OBJECTS_H

#include "target-harness/heap/heap.h"

struct object {
    char *data; // Until its statement runs, an earlier program's.
    uint32_t size;
    uint32_t length; // In elements, without a string's terminator.
    size_t position; // Of the callbacks that have it as their stream.
    // The file statement whose descriptor it holds a copy of, or NO_STATEMENT.
    uint32_t file;
    uint32_t generation; // Of that descriptor, in the file statement's own object.
    bool on_heap;
    bool has_pointers; // It is not known to hold numbers alone.
};

extern struct object objects[LIMIT_STATEMENTS];

enum storage {
    STORAGE_PLAIN, // The library never sees it.
    STORAGE_GUARDED,
    STORAGE_HEAP,
};

void objects_prepare(void);
// Gives the running statement its object, zeroed. It ends the program if that would be too much.
struct object *objects_create(size_t size, size_t align, enum storage storage);
// More guarded memory for the running statement, which its object will point to.
char *objects_create_text(const char *text);
void objects_release(void);

// What an address lies in.
struct target {
    enum origin origin;
    uint32_t statement; // The object's, or the one that allocated the block, or NO_STATEMENT.
    char *start;        // NULL unless it is an object or a block.
    uint32_t size;
    bool is_object;
};

// An address up to the end of a guard counts as the object's. ORIGIN_UNKNOWN stands for all that
// is neither an object nor a block.
struct target objects_locate(const void *address);
// Whether a statement that has run has an object, and the library has not freed it.
bool objects_exists(const struct wire *wire, uint32_t statement);

static inline const void *pointer_at(const void *at)
{
    const void *pointer;
    __builtin_memcpy(&pointer, at, sizeof pointer);
    return pointer;
}

#endif
