// The length of turns, the choice of guests, and the weights of mutations.
#include "afl-mutator/mutations/mutate.h"
#include "afl-mutator/schedule.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <string.h>

// Two contexts of two edges each, after one mark.
static enum novelty weigh(struct schedule *schedule, unsigned entry, uint8_t count)
{
    uint8_t counts[5] = {1};
    counts[entry] = count;
    return schedule_weigh(schedule, (struct runner_map){counts, sizeof counts, 1, 2, 2});
}

static void an_edge_is_new_only_once_whatever_its_context(void **state)
{
    (void)state;
    struct schedule schedule = {0};
    assert_int_equal(weigh(&schedule, 1, 1), NOVELTY_EDGE);
    assert_int_equal(weigh(&schedule, 3, 1), NOVELTY_NONE);
    assert_int_equal(weigh(&schedule, 3, 9), NOVELTY_COUNT);
    assert_int_equal(weigh(&schedule, 1, 12), NOVELTY_NONE);
    assert_int_equal(weigh(&schedule, 4, 12), NOVELTY_EDGE);
    schedule_free(&schedule);
}

static struct turn turn_of(struct schedule *schedule, const char *name)
{
    schedule->current = schedule_find(schedule, name);
    return schedule_turn(schedule);
}

static void turns_follow_novelty_speed_and_finds(void **state)
{
    (void)state;
    struct schedule schedule = {0};
    schedule_add(&schedule, "queue/new", NOVELTY_EDGE, 1e-5);
    schedule_add(&schedule, "queue/dull", NOVELTY_NONE, 1e-5);
    schedule_add(&schedule, "queue/slow", NOVELTY_EDGE, 1e-3);
    uint32_t dull = turn_of(&schedule, "dull").length, slow = turn_of(&schedule, "slow").length;
    struct turn first = turn_of(&schedule, "new");
    assert_true(first.length > 4 * dull && first.length > 10 * slow && !first.is_deep);
    schedule_credit(&schedule, schedule_add(&schedule, "child", NOVELTY_EDGE, 1e-5), true);
    struct turn second = turn_of(&schedule, "new");
    assert_true(second.length > first.length && second.is_deep);
    assert_false(turn_of(&schedule, "new").is_deep);
    assert_true(turn_of(&schedule, "child").is_deep);

    assert_int_equal(schedule_repay(&schedule, 0), 0);
    assert_true(schedule_repay(&schedule, 0.05) > 10 * first.length);
    struct rng rng = {1};
    unsigned dull_guests = 0;
    for (int i = 0; i < 1000; i++)
        dull_guests += schedule_invite(&schedule, &rng)->novelty == NOVELTY_NONE;
    assert_in_range(dull_guests, 1, 100);
    schedule_free(&schedule);
}

static struct prog *no_partner(void *context)
{
    return context;
}

static bool has_applied(const struct mutator *mutator, const char *name)
{
    return mutator->applied_count == 1 && strcmp(mutator->applied[0], name) == 0;
}

static void a_mutation_that_pays_is_chosen_more(void **state)
{
    (void)state;
    struct rules *rules = shop_rules("");
    struct prog prog = {.api = rules->api};
    struct mutator mutator = {.generator = {.prog = &prog, .rules = rules, .rng = &(struct rng){1}},
                              .partner = no_partner};
    unsigned counts[2] = {0};
    for (unsigned i = 0; i < 2 * 8192; i++) {
        while (!mutate_generate(&mutator, NULL))
            continue;
        mutate(&mutator);
        counts[i / 8192] += has_applied(&mutator, "insert");
        if (has_applied(&mutator, "insert"))
            assert_false(mutate_credit(&mutator));
    }
    assert_true(counts[1] > 2 * counts[0]);
    prog_free(&prog);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edge_is_new_only_once_whatever_its_context),
        cmocka_unit_test(turns_follow_novelty_speed_and_finds),
        cmocka_unit_test(a_mutation_that_pays_is_chosen_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
