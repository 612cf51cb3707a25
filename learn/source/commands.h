// Reads a compile_commands.json.
#ifndef LEARN_SOURCE_COMMANDS_H
#define LEARN_SOURCE_COMMANDS_H

#include "base/error.h"
#include "base/words.h"

struct compilation {
    const char *folder, *file; // Both absolute.
    struct words flags;        // Only those that decide what the source means, with whole paths.
};

struct compilations {
    struct compilation *items;
    size_t count;
};

// `path` is the file or its folder. Gives each C or C++ file once, with its first command.
bool commands_read(struct arena *arena, const char *path, struct compilations *list,
                   struct error *error);

#endif
