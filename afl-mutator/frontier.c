#include "afl-mutator/frontier.h"

#include "learn/edges.h"

#include <math.h>
#include <string.h>

typedef uint8_t counts __attribute__((vector_size(16), may_alias));
typedef uint64_t words __attribute__((vector_size(16), may_alias));

#define CHEAP_SECONDS 100e-6 // Nothing is gained below this.

enum {
    FAR_CHEAPER = 2,
    PARTS = BATCH_LINE / sizeof(counts),
};

static bool is_zero(counts part)
{
    return !(((words)part)[0] | ((words)part)[1]);
}

// They must add up to less than 256.
static uint32_t add_up(counts part)
{
    return (((words)part)[0] + ((words)part)[1]) * UINT64_C(0x0101010101010101) >> 56;
}

static void count_news(struct glimpse *glimpse, const uint8_t *limits, const uint8_t *line)
{
    for (uint32_t i = 0; i < BATCH_LINE; i++) {
        glimpse->new_edges += line[i] && !limits[i];
        glimpse->new_counts += line[i] > limits[i] && limits[i];
    }
}

// Gives a bit for each edge that ran, as bit_of places it.
static uint64_t read_line(struct glimpse *glimpse, const uint8_t *limits, uint8_t *line,
                          uint32_t place)
{
    counts above = {0}, hits = {0}, bits = {0};
    words sums = {0};
    for (uint32_t i = 0; i < PARTS; i++) {
        counts part = ((counts *)line)[i], hit = (counts)(part != 0);
        above |= (counts)(part > ((const counts *)limits)[i]);
        hits -= hit;
        sums = sums + sums + sums + (words)part;
        bits = bits + bits - hit;
    }
    if (!is_zero(above))
        count_news(glimpse, limits, line);
    glimpse->edges += add_up(hits);
    uint64_t ran = ((words)bits)[0] | ((words)bits)[1] << PARTS;
    uint64_t mixed = (glimpse->path + place + ran) * UINT64_C(0x9e3779b97f4a7c15);
    glimpse->path = mixed ^ mixed >> 29;
    glimpse->trace = (glimpse->trace ^ glimpse->path) + sums[0] + 5 * sums[1];
    memset(line, 0, BATCH_LINE);
    return ran;
}

static uint64_t bit_of(uint32_t edge)
{
    uint32_t part = edge / sizeof(counts) % PARTS, half = edge / 8 % 2;
    return UINT64_C(1) << (8 * (edge % 8) + PARTS * half + PARTS - 1 - part);
}

static uint32_t count_cheaper(const counts *line, const counts *costs, uint8_t cost)
{
    counts cheaper = {0};
    for (uint32_t i = 0; i < PARTS; i++)
        cheaper -= (counts)((line[i] != 0) & (costs[i] >= (uint8_t)(cost + FAR_CHEAPER)));
    return add_up(cheaper);
}

// What a map is held against. The last three are only for that of tracked calls.
struct standard {
    const uint8_t *limits;
    const uint64_t *ran_here;
    const uint8_t *costs;
    uint8_t cost;
};

static struct glimpse read_map(struct standard standard, uint8_t *map, uint32_t size)
{
    struct glimpse glimpse = {0};
    for (uint32_t at = 0; at + BATCH_LINE <= size; at += BATCH_LINE) {
        const counts *parts = (const counts *)(map + at);
        if (is_zero(parts[0] | parts[1] | parts[2] | parts[3]))
            continue;
        if (standard.costs)
            glimpse.cheaper +=
                count_cheaper(parts, (const counts *)(standard.costs + at), standard.cost);
        uint64_t ran = read_line(&glimpse, standard.limits + at, map + at, at);
        uint64_t news = standard.ran_here ? ran & ~standard.ran_here[at / BATCH_LINE] : 0;
        if (news)
            glimpse.new_here += (uint32_t)__builtin_popcountll(news);
    }
    return glimpse;
}

static uint32_t first_line_of(uint32_t context, uint32_t size)
{
    uint32_t lines = size / BATCH_LINE;
    return context % (FRONTIER_LINES / lines) * lines;
}

uint8_t frontier_cost(double seconds)
{
    return (uint8_t)ilogb(1 + seconds / CHEAP_SECONDS);
}

struct glimpse frontier_read(const struct frontier *frontier, uint8_t *map, uint32_t size,
                             uint32_t context, uint8_t cost)
{
    const uint64_t *ran_here = frontier->contexts + first_line_of(context, size);
    return read_map((struct standard){frontier->ceilings, ran_here, frontier->costs, cost}, map,
                    size);
}

struct glimpse frontier_read_others(const struct frontier *frontier, uint8_t *map, uint32_t size)
{
    return read_map((struct standard){.limits = frontier->known}, map, size);
}

void frontier_price(struct frontier *frontier, const uint8_t *map, uint32_t size, uint8_t cost)
{
    for (uint32_t i = 0; (i = edges_next(map, size, i)) < size; i++)
        if (!frontier->ceilings[i] || cost < frontier->costs[i])
            frontier->costs[i] = cost;
}

static uint8_t ceiling_of(uint8_t count)
{
    return count < 4 ? count : count < 32 ? UINT32_MAX >> __builtin_clz(count) : count | 127;
}

void frontier_advance(struct frontier *frontier, const uint8_t *map, uint32_t size,
                      uint32_t context, bool has_counts)
{
    uint64_t *ran_here = frontier->contexts + first_line_of(context, size);
    for (uint32_t i = 0; (i = edges_next(map, size, i)) < size; i++) {
        ran_here[i / BATCH_LINE] |= bit_of(i);
        uint8_t ceiling = has_counts ? ceiling_of(map[i]) : 1;
        frontier->ceilings[i] = ceiling > frontier->ceilings[i] ? ceiling : frontier->ceilings[i];
        frontier->known[i] = UINT8_MAX;
    }
}

void frontier_note(struct frontier *frontier, const uint8_t *map, uint32_t size)
{
    for (uint32_t i = 0; (i = edges_next(map, size, i)) < size; i++)
        frontier->known[i] = UINT8_MAX;
}
