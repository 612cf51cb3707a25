// What `build` does, for verbs that build on the way.
#ifndef CLI_BUILD_H
#define CLI_BUILD_H

#include "cli/cli.h"
#include "gen/recipe.h"

// Whether any option that says what to build was given, -o aside.
bool build_is_requested(const struct options *options);
// Builds a campaign again if it has moved with its project, or if a header, a library or callfuzz
// has changed, and says so on standard error. False if that leaves the harness with another library
// than the present one. Either way, nothing else replaces the harness while this process runs.
bool build_refresh(const char *dir, struct error *error);
// The same for `options->dir`, which is also built if the options ask for another build than its
// last.
bool build_if_stale(struct options *options, struct error *error);

// The feedback that a build with these options would have. False if it would fail before that.
bool build_foresee(struct options *options, struct feedback *feedback, struct error *error);

#endif
