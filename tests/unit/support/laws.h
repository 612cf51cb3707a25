// What must hold of every program that is generated, mutated or shrunk, whatever the library and
// the rules.
#ifndef TESTS_SUPPORT_LAWS_H
#define TESTS_SUPPORT_LAWS_H

#include "base/rng.h"
#include "prog/rules/rules.h"

struct laws {
    const struct rules *rules;
    uint64_t seed;
    // Told of each law that is broken, with the programs that show it.
    void (*broken)(const struct laws *laws, const char *law, const char *evidence);

    uint32_t tried, refined, candidates; // Programs, those that could be refined, and shrunk ones.
    uint64_t digest;                     // Of every program that was made.
};

// Makes `count` programs, most of them from earlier ones, and checks each.
void laws_check(struct laws *laws, uint32_t count);

// Appends the line of a random rule that the parser accepts. It may contradict any other.
void laws_random_rule(struct api *api, struct rng *rng, struct buffer *out);

#endif
