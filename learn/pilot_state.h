// What the pilot has done for each function, and `pilot.json`, which keeps it between runs.
#ifndef LEARN_PILOT_STATE_H
#define LEARN_PILOT_STATE_H

#include "api/api.h"

// Each round goes over all functions, since it builds on what the one before found about others.
enum pilot_round {
    ROUND_GLANCE, // One plain call, to find initialisers before their users are tried.
    ROUND_REACH,  // Find a working program, and probe its arguments.
    ROUND_RETRY,  // The same for those that lacked a handle or a rule the first time.
    ROUND_RELATE, // Ownership and relations; then the seed is made.
    PILOT_ROUNDS,
};

struct pilot_state {
    uint8_t *rounds; // How many are done, by function id.
    double seconds;  // Spent so far.
};

// A missing or damaged file means that nothing is done. A function whose signature has changed
// starts again.
bool pilot_state_load(struct pilot_state *state, const struct api *api, const char *path,
                      struct error *error);
bool pilot_state_save(const struct pilot_state *state, const struct api *api, const char *path,
                      struct error *error);

#endif
