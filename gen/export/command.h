// The command that builds an exported file against the user's own library.
#ifndef GEN_EXPORT_COMMAND_H
#define GEN_EXPORT_COMMAND_H

#include "gen/export/export.h"

// Set the first two. The rest is zeroed.
struct build_command {
    struct arena *arena;
    const char *output; // The program that it makes, in the current folder.
    struct words argv;
    struct words linked_folders; // Those that the loader can reach only by a link beside `output`.
};

void export_command(struct build_command *command, const struct export_request *request,
                    bool is_driver);
// Adds libraries and link flags, so that the program also finds them when it runs.
// `dir` is the campaign, or NULL. Gives the runtimes that they use.
unsigned export_command_link(struct build_command *command, const struct words *libraries,
                             const struct words *flags, const char *dir);
// One line for a shell, which may stand in a `//` comment.
const char *export_command_line(const struct build_command *command);

#endif
