// A short run of each reader's fuzz target, from a fixed seed. bench/readers.sh makes a long one.
#include "base/memory.h"
#include "tests/unit/support/mangle.h"
#include "tests/unit/support/readers.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>

enum {

    ROUNDS = 500,
    MOST_CHANGES = 3,
};

// In a block of its exact size, so that a read past the end shows.
static bool accepts(const struct reader *reader, const struct buffer *input)
{
    uint8_t *exact = memory_alloc(input->size);
    memcpy(exact, input->data, input->size);
    bool accepted = reader->read(exact, input->size);
    free(exact);
    return accepted;
}

static void survives_damage(void **state)
{
    const struct reader *reader = *state;
    struct samples samples = {0};
    reader_samples(reader, &samples);
    for (size_t i = 0; i < samples.count; i++)
        assert_true(accepts(reader, &samples.items[i]));

    struct rng rng = {1};
    struct buffer input = {0};
    unsigned accepted = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        const struct buffer *sample = &samples.items[rng_below(&rng, (uint32_t)samples.count)];
        input.size = 0;
        buffer_append(&input, sample->data, sample->size);
        for (unsigned i = 0; i <= round % MOST_CHANGES; i++)
            mangle(&input, &samples.items[rng_below(&rng, (uint32_t)samples.count)], &rng);
        accepted += accepts(reader, &input);
    }
    // Damage that never got past the syntax would test little.
    assert_true(accepted >= ROUNDS / 50);
    buffer_free(&input);
    for (size_t i = 0; i < samples.count; i++)
        buffer_free(&samples.items[i]);
}

int main(void)
{
    size_t count = 0;
    while (readers[count].name)
        count++;
    struct CMUnitTest *tests = memory_alloc(count * sizeof *tests);
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){.name = readers[i].name,
                                       .test_func = survives_damage,
                                       .initial_state = (void *)&readers[i]};
    int failures = _cmocka_run_group_tests("readers", tests, count, NULL, NULL);
    free(tests);
    return failures;
}
