// What `cov` has counted, and coverage.json, in which it leaves that for the report. The profile
// alone would not do, as it means nothing without the very build that it came from.
#ifndef CAMPAIGN_COV_COUNTS_H
#define CAMPAIGN_COV_COUNTS_H

#include "base/error.h"
#include "base/memory.h"

#include <jansson.h>
#include <stdint.h>

#define COUNTS_FILE "coverage.json"

enum {
    COUNTS_SHORT_LIST = 15, // The functions that are shown unless all are asked for.
};

struct cov_count {
    uint32_t covered, total;
};

// A function, a file, or all the code.
struct cov_part {
    const char *function; // NULL for more than that.
    const char *file;     // Likewise.
    struct cov_count lines, branches;
};

struct cov_parts {
    struct cov_part *items;
    size_t count;
};

struct cov_counts {
    int64_t time; // Of counting, in seconds since 1970.
    struct cov_part all;
    struct cov_parts files;
    struct cov_parts functions; // The least covered first.
};

// False if the numbers cannot be a part and its whole.
bool cov_count_set(struct cov_count *count, long long covered, long long total);
// "62.5%", or "-" if there is nothing to cover.
const char *cov_count_share(struct cov_count count, struct arena *arena);
bool cov_part_is_covered(const struct cov_part *part);
// By the share of lines, then of branches. Among equals the longest comes first.
void cov_parts_sort(struct cov_parts *parts);

// All but the time.
json_t *cov_counts_to_json(const struct cov_counts *counts);
bool cov_counts_save(const struct cov_counts *counts, const char *path, struct error *error);
bool cov_counts_load(struct cov_counts *counts, const char *path, struct arena *arena,
                     struct error *error);

#endif
