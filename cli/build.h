// What `build` does, for verbs that build on the way.
#ifndef CLI_BUILD_H
#define CLI_BUILD_H

#include "cli/cli.h"
#include "gen/recipe.h"

// Whether any option that says what to build was given, -o aside.
bool build_is_requested(const struct options *options);
// Builds `options->dir`, unless it was built from the same request and no header, library or
// runtime file has changed since. With no request in `options`, the one that the folder was last
// built from is used. Says on standard error what it built.
bool build_if_stale(struct options *options, struct error *error);

// The feedback that a build with these options would have. False if it would fail before that.
bool build_foresee(struct options *options, struct feedback *feedback, struct error *error);

#endif
