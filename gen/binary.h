// What a shared library, an archive or an object file defines and needs.
#ifndef GEN_BINARY_H
#define GEN_BINARY_H

#include "base/error.h"
#include "base/table.h"
#include "base/words.h"

#include <gelf.h>

// Runtimes that its code calls.
enum binary_use {
    USES_AFL = 1 << 0,
    USES_ASAN = 1 << 1,
    USES_UBSAN = 1 << 2,
    USES_UBSAN_CXX = 1 << 3,
    USES_CXX = 1 << 4,
    USES_LLVM_CXX = 1 << 5,
    USES_PROFILE = 1 << 6,
    USES_GCOV = 1 << 7,
    USES_CMPLOG = 1 << 8,
    USES_MSAN = 1 << 9,
    USES_TSAN = 1 << 10,
    USES_EXCEPTIONS = 1 << 11,
};

struct binary {
    const char *path;
    const char *machine; // For people: "x86-64". NULL for an archive with no members.
    unsigned uses;
    struct table functions; // Those that a program can link with.
    struct table variables; // Likewise.
    const char *example;    // One of them, or NULL.
    struct words imports;   // What it needs from other files, unless it is shared.
    struct words members;   // The files that a thin archive refers to.

    bool is_shared;
    const char *soname; // May be NULL.
    struct words needed;
    const char *run_path; // May be NULL.
};

// Whether the file starts as ELF or as an archive does.
bool binary_is_one(const char *path);
// Strings go into `arena`. The binary must be freed whatever the outcome.
bool binary_read(struct arena *arena, const char *path, struct binary *binary, struct error *error);
// The shared libraries that a program names, in order.
struct words binary_needs(struct arena *arena, const char *path);
bool binary_defines(const struct binary *binary, const char *symbol);
bool binary_find_section(Elf *elf, const char *name, GElf_Shdr *header);
void binary_free(struct binary *binary);

#endif
