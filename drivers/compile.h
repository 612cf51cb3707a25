// Compiles the rewritten tests and the files that support them.
#ifndef DRIVERS_COMPILE_H
#define DRIVERS_COMPILE_H

#include "drivers/project.h"
#include "drivers/workshop.h"

// Fills gen/. A site or a test that does not compile is given up, and the others go on.
bool compile_suite(struct workshop *workshop, struct project *project, struct error *error);
// Gives the campaign this callfuzz's runtime and mutator.
bool compile_copy_runtime(struct workshop *workshop, struct error *error);
// Compiles the tests as gen/ has them, and the other sources from their `text`.
bool compile_again(struct workshop *workshop, struct error *error);
// Writes `build.sh`, which builds the same sources for another fuzzer.
bool compile_write_script(struct workshop *workshop, struct error *error);

#endif
