// Compiles the rewritten tests and the files that support them.
#ifndef DRIVERS_BUILD_COMPILE_H
#define DRIVERS_BUILD_COMPILE_H

#include "drivers/analysis/project.h"
#include "drivers/build/driver_build.h"

// Fills gen/. A site or a test that does not compile is given up, and the others go on.
bool compile_suite(struct driver_build *build, struct test_project *project, struct error *error);
// Gives the campaign this callfuzz's runtime and mutator.
bool compile_copy_runtime(struct driver_build *build, struct error *error);
// Compiles the tests as gen/ has them, and the other sources from their `text`.
bool compile_again(struct driver_build *build, struct error *error);
// Writes `build.sh`, which builds the same sources for another fuzzer.
bool compile_write_script(struct driver_build *build, struct error *error);

#endif
