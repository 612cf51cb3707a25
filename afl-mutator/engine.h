// The mutator's whole state, and its work between AFL++'s hooks: from a parent to the next program.
#ifndef AFL_MUTATOR_ENGINE_H
#define AFL_MUTATOR_ENGINE_H

#include "afl-mutator/audit.h"
#include "afl-mutator/fairness.h"
#include "afl-mutator/learning.h"
#include "afl-mutator/mutations/clues.h"
#include "afl-mutator/mutations/mutate.h"
#include "afl-mutator/search.h"
#include "protocol/backlog.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct engine {
    struct api *api;
    struct learning learning;
    struct rng rng;
    struct mutator mutator;
    struct samples samples;
    struct schedule schedule;
    struct fairness fairness;
    struct audit audit;
    struct turn turn;   // What is left of it.
    bool has_guests;    // More turns follow this one, for other parents than AFL++'s.
    struct bytes guest; // The parent in place of that, if any.

    struct search search;
    struct burst burst; // What is left of it. Its programs take the place of the turn's.
    struct buffer burst_parent, burst_partner;

    struct backlog backlog;
    struct file_list unseen; // Entries that afl-fuzz started with, and that are yet to be welcomed.
    double welcome_seconds;  // Spent on those while it started.
    double next_welcome;

    struct prog parent, child, partner;
    struct buffer parent_bytes; // As AFL++ gave them.
    uint64_t parent_version;    // Of the rules that it was refined by.
    bool has_parent, has_clues;
    bool sent_child;    // The latest program was `child`.
    struct clues clues; // The parent's.
    struct bytes partner_bytes;
    struct buffer out;
};

// `dir` is the campaign folder, and `out` this instance's, or NULL outside afl-fuzz.
struct engine *engine_open(const char *dir, const char *out, uint64_t seed, struct error *error);
void engine_close(struct engine *engine);

// The next program to run, of at most `limit` bytes, which lasts until the next call.
struct bytes engine_next(struct engine *engine, struct bytes parent, struct bytes partner,
                         size_t limit);

#endif
