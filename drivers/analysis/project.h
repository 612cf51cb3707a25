// The files of compile_commands.json: the library's are analysed, and the others may support tests.
#ifndef DRIVERS_ANALYSIS_PROJECT_H
#define DRIVERS_ANALYSIS_PROJECT_H

#include "drivers/suite.h"
#include "gen/libraries.h"
#include "gen/recipe.h"
#include "learn/source/analysis.h"

// A zeroed one is empty, and awaits these three.
struct test_project {
    struct suite *suite;
    const struct recipe *recipe;
    const struct libraries *libraries;
    struct analysis analysis;
    struct compilations files;
    struct table definers; // Of files outside the library, by the hash of a symbol.
};

// Adds the named sources to the suite, and analyses the library.
bool project_open(struct test_project *project, const char *commands, const struct words *sources,
                  struct error *error);
// Adds the files that define what this object needs, unless the suite has them.
bool project_add_support(struct test_project *project, const char *object, struct error *error);
void project_free(struct test_project *project);

#endif
