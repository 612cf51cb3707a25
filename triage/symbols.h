// Names and lines for the frames of a fault, where the binaries have them.
#ifndef TRIAGE_SYMBOLS_H
#define TRIAGE_SYMBOLS_H

#include "base/memory.h"
#include "protocol/shared.h"

struct frame {
    const char *function; // "" when unknown.
    const char *file;     // Likewise.
    uint32_t line;        // 0 when unknown.
    const char *module;
    uint64_t offset;
    // For code with no name: the size of the stretch around it that one row of the unwind table
    // covers. It tells functions apart, and stays when other code moves them.
    uint64_t stretch;
    bool in_library;
};

struct stack {
    struct frame *frames; // Innermost first. An inlined function has a frame of its own.
    uint32_t count;
};

struct source_file {
    const char *path;
    bool is_newer; // Than the binary that was compiled from it.
};

struct symbols;

// For the harness and the libraries of the campaign in `dir`. What cannot be read has no names.
struct symbols *symbols_open(const char *dir);
void symbols_close(struct symbols *symbols);
// The stack lives in the arena, and its strings until the symbols are closed.
struct stack symbols_resolve(struct symbols *symbols, const struct shared_fault *fault,
                             struct arena *arena);
// Where a frame's file was when it was compiled. False unless the binary, as it is now, has that
// very file and line at the frame's address.
bool symbols_find_source(struct symbols *symbols, const struct frame *frame,
                         struct source_file *file);
// A C++ function is known by its qualified name, without its types.
const char *symbols_demangle(struct arena *arena, const char *symbol);

#endif
