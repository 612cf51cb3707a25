#include "target-harness/coverage/coverage.h"

#include "base/memory.h"
#include "protocol/thunk.h"
#include "target-harness/arch.h"

struct coverage coverage;

static uint32_t count_functions(void)
{
    return MAX_OF(callfuzz_library.cf_function_count, 1);
}

static uint32_t count_marks(void)
{
    return MARK_FUNCTIONS + MIN_OF(count_functions(), FUNCTION_MARKS);
}

uint32_t coverage_room(void)
{
    return SHARED_MAP_SIZE - SHARED_MAP_SLACK - count_marks();
}

void coverage_plan(uint32_t edges)
{
    coverage.edges = edges;
    coverage.first_edge = count_marks();
    coverage.context_size = MIN_OF(edges, coverage_room());
    coverage.contexts =
        edges ? MIN_OF(count_functions(), coverage_room() / coverage.context_size) : 1;
    coverage.size =
        edges ? coverage.first_edge + coverage.contexts * coverage.context_size : SHARED_MAP_SIZE;
    coverage.batch_map_size =
        edges ? (coverage.context_size + BATCH_LINE - 1) / BATCH_LINE * BATCH_LINE
              : SHARED_MAP_SIZE;
}

void coverage_describe(struct shared *shared)
{
    shared->map_size = coverage.size;
    shared->contexts = coverage.contexts;
    shared->first_edge = coverage.first_edge;
    shared->batch_map_size = coverage.batch_map_size;
}

void coverage_clear(void)
{
    arch_fill(coverage.map, 0, coverage.size);
    coverage_mark(MARK_RUNTIME);
    coverage_mark(MARK_INPUT);
}

void coverage_flatten(void)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint32_t i = 0;
    for (uint64_t word; i + sizeof word <= coverage.size; i += sizeof word) {
        __builtin_memcpy(&word, coverage.map + i, sizeof word);
        if (!(word & ~ones))
            continue;
        word = (((word & 0x7f * ones) + 0x7f * ones) | word) >> 7 & ones;
        __builtin_memcpy(coverage.map + i, &word, sizeof word);
    }
    for (; i < coverage.size; i++)
        coverage.map[i] = coverage.map[i] != 0;
}
