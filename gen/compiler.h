// Running the compiler that makes the harness, untouched by the user's AFL++ settings.
#ifndef GEN_COMPILER_H
#define GEN_COMPILER_H

#include "base/process.h"

struct compiler {
    const char *path;
    const char *target;           // Such as x86_64-linux-gnu.
    struct words library_folders; // Where it finds the system's libraries.
};

// Finds `name`, or afl-clang-fast when that is NULL, and checks that it runs.
bool compiler_open(struct arena *arena, const char *name, struct compiler *compiler,
                   struct error *error);
// A command that has the compiler and its environment, and awaits arguments.
struct command compiler_command(struct arena *arena, const struct compiler *compiler);
// What it prints for one flag, without the last line end. NULL on failure.
char *compiler_ask(struct arena *arena, const struct compiler *compiler, const char *flag,
                   struct error *error);
// The start of a tool's messages, short enough to quote in an error.
const char *compiler_excerpt(struct arena *arena, const char *messages);

#endif
