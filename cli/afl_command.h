// The tuned afl-fuzz command for a campaign.
#ifndef CLI_AFL_COMMAND_H
#define CLI_AFL_COMMAND_H

#include "base/process.h"
#include "cli/cli.h"
#include "gen/recipe.h"

// The name of the folder in out/ that afl-fuzz will use. NULL when --afl has a flag that only
// callfuzz may give.
const char *afl_command_instance(const struct options *options, struct error *error);

// The user's AFL_* variables and --afl flags replace the defaults. `dir` is absolute, and `seconds`
// is 0 for no limit. An instance that has inputs is resumed.
struct command afl_command(struct options *options, const char *dir, struct feedback feedback,
                           const char *instance, uint64_t seconds);

// A command as one line for a POSIX shell.
const char *afl_command_text(struct arena *arena, const struct command *command);

#endif
