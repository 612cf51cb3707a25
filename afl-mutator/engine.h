// The mutator's whole state, and its work between AFL++'s hooks: loading a parent, making a child,
// and seeing to the faults that the harness has held back.
#ifndef MUTATOR_ENGINE_H
#define MUTATOR_ENGINE_H

#include "afl-mutator/mutate.h"
#include "learn/learner.h"
#include "prog/shrink.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct engine {
    struct api *api;
    struct learner *learner;
    struct rng rng;
    struct mutator mutator;

    struct shared *shared; // With the harness that afl-fuzz drives.
    int shared_fd;
    uint64_t faults_seen;
    struct buffer *fatal; // Programs that are to be sent again, and allowed to kill.
    size_t fatal_count;

    struct prog parent, child, partner, scratch;
    struct buffer parent_bytes; // As AFL++ gave them.
    uint64_t parent_version;    // Of the rules that it was refined by.
    bool has_parent;
    struct bytes partner_bytes;
    struct buffer out;
    struct shrinker shrinker;
};

// `dir` is the campaign folder.
struct engine *engine_open(const char *dir, uint64_t seed, struct error *error);
void engine_close(struct engine *engine);

// The next program to run, of at most `limit` bytes, which lasts until the next call.
struct bytes engine_next(struct engine *engine, struct bytes parent, struct bytes partner,
                         size_t limit);
// Learns what it can from a program that has joined the queue.
void engine_welcome(struct engine *engine, const char *path);

#endif
