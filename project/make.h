// Builds a project with its own build system, as far as it has changed.
#ifndef PROJECT_MAKE_H
#define PROJECT_MAKE_H

#include "project/step.h"

// Sets `project->system` if it has none. `made` gets the libraries that were installed, and for the
// sanitised variant also the headers and their flags.
bool make_variant(struct project *project, enum variant variant, struct request *made,
                  struct error *error);
// Builds the coverage variant with the next build system that works, which becomes the project's.
// False if there is none.
bool make_with_next(struct project *project);

#endif
