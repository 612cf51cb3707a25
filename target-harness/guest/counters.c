// Coverage and comparisons from libFuzzer's instrumentation. Its counters have a fixed place, so
// they are moved to the map after each call. The linker sends the library's calls of the hooks
// below to us, by --wrap.
#include "target-harness/coverage/backend.h"

#include "base/memory.h"
#include "protocol/guest.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/compare.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/run.h"

extern uint8_t __start___sancov_cntrs[] __attribute__((weak)),
    __stop___sancov_cntrs[] __attribute__((weak));

static uint8_t *destination;
static bool is_in_call;

static size_t count_edges(void)
{
    return (size_t)(__stop___sancov_cntrs - __start___sancov_cntrs);
}

void backend_start(void)
{
    coverage_plan((uint32_t)count_edges());
}

void backend_hand_over(char **argv)
{
    (void)argv;
}

void backend_prepare(void)
{
    arch_fill(__start___sancov_cntrs, 0, count_edges());
}

void backend_begin_call(uint32_t function, bool tracked)
{
    destination = coverage.context_size ? coverage_counts(function, tracked) : NULL;
    is_in_call = true;
}

static void move_counts(size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        if (destination && __start___sancov_cntrs[i])
            destination[i % coverage.context_size] += __start___sancov_cntrs[i];
        __start___sancov_cntrs[i] = 0;
    }
}

void backend_end_call(void)
{
    size_t count = is_in_call ? count_edges() : 0, i = 0;
    for (uint64_t words[4]; i + sizeof words <= count; i += sizeof words) {
        __builtin_memcpy(words, __start___sancov_cntrs + i, sizeof words);
        if (words[0] | words[1] | words[2] | words[3])
            move_counts(i, i + sizeof words);
    }
    move_counts(i, count);
    is_in_call = false;
}

void guest_show_counts(const uint8_t *map, size_t size)
{
    for (size_t i = 0; i < MIN_OF(size, count_edges()); i++)
        __start___sancov_cntrs[i] |= map[i];
}

// Only a runner ever drives this harness.
void backend_take_turn(void)
{
}

bool backend_has_fuzzer(void)
{
    return false;
}

bool backend_logs_comparisons(void)
{
    return false;
}

void backend_fork(void)
{
}

bool backend_has_inputs(void)
{
    return false;
}

const uint8_t *backend_next_input(size_t *size)
{
    *size = 0;
    return NULL;
}

#define WRAP_NUMBERS(name, kind, type)                                                             \
    HOOK void __wrap___sanitizer_cov_trace_##name(type left, type right);                          \
    void __wrap___sanitizer_cov_trace_##name(type left, type right)                                \
    {                                                                                              \
        compare_note_numbers(CALLER, kind, sizeof left, left, right);                              \
    }

WRAP_NUMBERS(cmp1, COMPARED_NUMBERS, uint8_t)
WRAP_NUMBERS(cmp2, COMPARED_NUMBERS, uint16_t)
WRAP_NUMBERS(cmp4, COMPARED_NUMBERS, uint32_t)
WRAP_NUMBERS(cmp8, COMPARED_NUMBERS, uint64_t)
WRAP_NUMBERS(const_cmp1, COMPARED_WITH_CONSTANT, uint8_t)
WRAP_NUMBERS(const_cmp2, COMPARED_WITH_CONSTANT, uint16_t)
WRAP_NUMBERS(const_cmp4, COMPARED_WITH_CONSTANT, uint32_t)
WRAP_NUMBERS(const_cmp8, COMPARED_WITH_CONSTANT, uint64_t)

// `cases` has their number, their width in bits, and then each.
HOOK void __wrap___sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases);
void __wrap___sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases)
{
    for (uint64_t i = 0; run.comparisons && i < cases[0]; i++)
        compare_note_numbers((const char *)CALLER + i, COMPARED_WITH_CONSTANT,
                             (uint8_t)MAX_OF(cases[1] / 8, 1), cases[2 + i], value);
}

// The sanitizer's own versions beat those of compare.c.
#define WRAP_TEXTS(name)                                                                           \
    HOOK int __real_##name(const char *left, const char *right),                                   \
        __wrap_##name(const char *left, const char *right);                                        \
    int __wrap_##name(const char *left, const char *right)                                         \
    {                                                                                              \
        compare_note(CALLER, left, right, SIZE_MAX, true);                                         \
        return __real_##name(left, right);                                                         \
    }
#define WRAP_SIZED(name, is_text)                                                                  \
    HOOK int __real_##name(const void *left, const void *right, size_t size),                      \
        __wrap_##name(const void *left, const void *right, size_t size);                           \
    int __wrap_##name(const void *left, const void *right, size_t size)                            \
    {                                                                                              \
        compare_note(CALLER, left, right, size, is_text);                                          \
        return __real_##name(left, right, size);                                                   \
    }

WRAP_TEXTS(strcmp)
WRAP_TEXTS(strcasecmp)
WRAP_SIZED(strncmp, true)
WRAP_SIZED(strncasecmp, true)
WRAP_SIZED(memcmp, false)
WRAP_SIZED(bcmp, false)
