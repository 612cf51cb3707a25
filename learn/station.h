// One harness process of our own, and the talk with it. The runner has one or two.
#ifndef LEARN_STATION_H
#define LEARN_STATION_H

#include "learn/runner.h"

struct station;

// `launcher` is a program to start the harness with, or NULL.
struct station *station_start(const char *launcher, const char *harness, bool show_output,
                              struct error *error);
void station_stop(struct station *station);

struct order {
    const uint8_t *program;
    size_t size;
    unsigned flags; // See `enum runner_flag`.
    uint32_t timeout_ms;
    const struct needs *needs;
    struct exact_plan exact;
};

// As runner_run.
const struct shared_run *station_run(struct station *station, const struct order *order,
                                     struct error *error);
// The latest order again, on another station.
struct order station_last_order(const struct station *station);

struct runner_map station_map(const struct station *station);
const struct shared_outputs *station_outputs(const struct station *station);
const struct comparisons *station_comparisons(const struct station *station);
bool station_has_sanitizer(const struct station *station);

#endif
