// Checks that a harness is fit to be fuzzed. They try a sample of the programs, when there are too
// many to run in a few seconds.
#ifndef CAMPAIGN_BUILD_SELF_TEST_H
#define CAMPAIGN_BUILD_SELF_TEST_H

#include "base/file.h"

// Checks that the harness starts, and that at least one program records an edge of the library.
bool self_test_coverage(const char *harness, const struct file_list *programs, struct error *error);
// Checks that no program faults under the tracer that ends well without it.
bool self_test_tracer(const char *harness, const struct file_list *programs, struct error *error);

#endif
