// What a set of programs does in the library, found by running each in a private harness.
#ifndef CAMPAIGN_SURVEY_H
#define CAMPAIGN_SURVEY_H

#include "base/file.h"
#include "base/table.h"
#include "campaign/campaign.h"
#include "runner/runner.h"

struct survey {
    bool *reached;  // By function: it returned from a tracked call that keeps the rules.
    bool *returned; // The same, but also with a rule broken or a NULL handle.
    uint32_t reached_count;
    uint32_t function_total; // Declared and defined, skipped or not.
    struct runner_map map;   // Its shape only.
    uint32_t entries;        // Of the map, in use.
    uint32_t edges;          // Of the library, in whatever context.
    uint32_t edge_total;     // 0 when unknown: a tracer hashes edges into the map.
    uint32_t *edges_after;   // By program: `edges` once it and those before it had run.
    bool has_all_functions, has_all_edges; // False where time ran out, so there may be more.
};

// Files that cannot be read or are not programs of this API count for nothing. The result lasts as
// long as the campaign.
bool survey_programs(struct campaign *campaign, const struct file_list *programs,
                     struct survey *survey, struct error *error);
// These two are in a hurry. In `replays` they note how far each program got, so that none is run
// twice only to count functions. A zeroed table will do.

// Takes about `seconds` at most, and counts functions before edges. When a program faults that
// afl-fuzz has never run, it is kept for triage.
bool survey_briefly(struct campaign *campaign, const struct file_list *programs, double seconds,
                    struct table *replays, struct survey *survey, struct error *error);
// Only adds to `reached`, which is by function. Gives how many of the programs it had time for.
size_t survey_reach(const struct campaign *campaign, const struct file_list *programs,
                    double seconds, struct table *replays, bool *reached);

uint32_t survey_function_total(const struct api *api);

// "12 of 345", or "12" when the total is unknown.
const char *survey_edges_text(const struct survey *survey, struct arena *arena);

// These two try a sample of the programs, when there are too many to run in a few seconds.

// Checks that the harness starts, and that at least one program records an edge of the library.
bool survey_check_coverage(const char *harness, const struct file_list *programs,
                           struct error *error);

// Checks that no program faults under the tracer that ends well without it.
bool survey_check_tracer(const char *harness, const struct file_list *programs,
                         struct error *error);

#endif
