// Reads the table of `llvm-cov report -show-functions`. Its JSON has no lines for a function.
#ifndef CAMPAIGN_COV_FUNCTIONS_H
#define CAMPAIGN_COV_FUNCTIONS_H

#include "campaign/cov/counts.h"

// Changes `table`. The least covered come first.
struct cov_parts cov_functions_read(char *table, struct arena *arena);

#endif
