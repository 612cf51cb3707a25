// The one source of randomness: SplitMix64, so that a seed always gives the same numbers.
#ifndef BASE_RNG_H
#define BASE_RNG_H

#include <stdbool.h>
#include <stdint.h>

struct rng {
    uint64_t state; // Any value is a seed.
};

static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

// 0 when `bound` is.
static inline uint32_t rng_below(struct rng *rng, uint32_t bound)
{
    return (uint32_t)(((rng_next(rng) >> 32) * bound) >> 32);
}

static inline bool rng_percent(struct rng *rng, uint32_t percent)
{
    return rng_below(rng, 100) < percent;
}

// Below 2^bits, with each order of magnitude as likely as the next.
static inline uint32_t rng_scaled(struct rng *rng, unsigned bits)
{
    return rng_below(rng, UINT32_C(2) << rng_below(rng, bits));
}

// For choosing among candidates in one pass: true if this one should replace the choice so far.
// `*total` starts at 0.
static inline bool rng_takes(struct rng *rng, uint32_t *total, uint32_t weight)
{
    *total += weight;
    return weight > 0 && (weight == *total || rng_below(rng, *total) < weight);
}

#endif
