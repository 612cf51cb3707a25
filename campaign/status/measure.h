// What a set of programs does in the library, found by running each in a private harness.
#ifndef CAMPAIGN_STATUS_MEASURE_H
#define CAMPAIGN_STATUS_MEASURE_H

#include "base/file.h"
#include "base/table.h"
#include "campaign/campaign.h"
#include "runner/runner.h"

struct measurement {
    bool *reached;  // By function: a tracked call worked, in a program that keeps the rules.
    bool *returned; // The same, but also if it turned its arguments down.
    uint32_t reached_count, returned_count;
    uint32_t function_total; // Declared and defined, skipped or not.
    struct runner_map map;   // Its shape only.
    uint32_t entries;        // Of the map, in use.
    uint32_t edges;          // Of the library, in whatever context.
    uint32_t edge_total;     // 0 when unknown: the back end hashes edges into the map.
    uint32_t *edges_after;   // By program: `edges` once it and those before it had run.
    bool has_all_functions, has_all_edges; // False where time ran out, so there may be more.
};

// In `replays` these note how far each call got, so that none is run twice only to count
// functions. A zeroed table will do. Files that are not programs of this API count for nothing.

// Takes about `seconds` at most, and counts functions before edges. The result lasts as long as the
// campaign. `replays` is NULL outside a run of `fuzz`; within one, when a program faults that
// afl-fuzz has never run, it is kept for triage.
bool measure_programs(struct campaign *campaign, const struct file_list *programs, double seconds,
                      struct table *replays, struct measurement *measured, struct error *error);
// Only adds to `reached`, which is by function. Gives how many of the programs it had time for.
size_t measure_reach(const struct campaign *campaign, const struct file_list *programs,
                     double seconds, struct table *replays, bool *reached);

uint32_t measure_function_total(const struct api *api);

// "12 of 345", or "12" when the total is unknown.
const char *measure_edges_text(const struct measurement *measured, struct arena *arena);

#endif
