// The command that builds an exported file against the user's own library.
#ifndef GEN_EXPORT_COMMAND_H
#define GEN_EXPORT_COMMAND_H

#include "gen/export.h"

// Its words, the compiler first. The program goes to `output`.
struct words export_command(struct arena *arena, const struct export_request *request,
                            const char *output, bool is_driver);
// The same on one line of printable ASCII, as a shell reads it.
const char *export_command_line(struct arena *arena, const struct words *command);

#endif
