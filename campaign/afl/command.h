// The tuned afl-fuzz commands for a campaign.
#ifndef CAMPAIGN_AFL_COMMAND_H
#define CAMPAIGN_AFL_COMMAND_H

#include "base/process.h"
#include "gen/recipe.h"

// What the user has asked of afl-fuzz.
struct afl_settings {
    struct words flags;      // Of --afl.
    const char *jobs, *seed; // Whole numbers, or NULL.
    bool no_sandbox, fork;
};

// The instances of afl-fuzz that one `fuzz` runs.
struct team {
    struct words names; // Of their folders in out/. The first is the same whatever -j is.
    bool has_main;      // The first runs with -M.
};

// False when -j makes no sense, or --afl has a flag that only callfuzz may give.
bool afl_command_team(struct arena *arena, const struct afl_settings *settings, struct team *team,
                      struct error *error);

// Whether --afl says how many programs to run.
bool afl_command_counts_runs(const struct afl_settings *settings);

struct job {
    const struct team *team;
    const char *dir; // Absolute.
    struct feedback feedback;
    uint64_t seconds; // 0 for no limit.
};

// One for each of the team. The user's AFL_* variables and --afl flags replace the defaults. An
// instance that has inputs is resumed.
struct command *afl_commands(struct arena *arena, const struct afl_settings *settings,
                             const struct job *job);

// A command as one line for a POSIX shell.
const char *afl_command_text(struct arena *arena, const struct command *command);

#endif
