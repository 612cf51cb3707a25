// The choice of turns, and the weights of mutations.
#include "afl-mutator/mutations/mutate.h"
#include "afl-mutator/schedule.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <string.h>

enum {
    DRAWS = 2000,
};

static struct entry *add(struct schedule *schedule, const struct function *function,
                         enum novelty novelty)
{
    struct word program = {(const uint8_t *)&schedule->count, sizeof schedule->count};
    return schedule_add(schedule,
                        (struct entry){program, .function = function, .novelty = novelty});
}

// Only draws of `style` count, unless that is STYLES.
static unsigned count_draws(struct schedule *schedule, const struct entry *entry, enum style style)
{
    struct rng rng = {1};
    unsigned count = 0;
    for (int i = 0; i < DRAWS; i++) {
        enum style drawn;
        count +=
            schedule_pick(schedule, &rng, &drawn) == entry && (style == STYLES || drawn == style);
    }
    return count;
}

static void turns_go_to_what_is_new_and_has_had_little_time(void **state)
{
    (void)state;
    struct schedule schedule = {0};
    const struct function function = {.hash = 1};
    struct entry *dull = add(&schedule, &function, NOVELTY_NONE);
    struct entry *tired = add(&schedule, &function, NOVELTY_EDGE);
    struct entry *fresh = add(&schedule, &function, NOVELTY_EDGE);
    assert_ptr_equal(schedule_find(&schedule, tired->program), tired);
    assert_in_range(count_draws(&schedule, dull, STYLES), 1, DRAWS / 50);
    for (enum style style = 0; style < STYLES; style++)
        schedule_charge(&schedule, tired, style, 0.05, 0);
    assert_true(count_draws(&schedule, fresh, STYLES) > 5 * count_draws(&schedule, tired, STYLES));
    schedule_close(&schedule, fresh, STYLE_SWEEP);
    assert_int_equal(count_draws(&schedule, fresh, STYLE_SWEEP), 0);
    schedule_open(&schedule, &function, STYLE_SWEEP);
    assert_true(count_draws(&schedule, fresh, STYLE_SWEEP) > 0);
    schedule_free(&schedule);
}

static void a_shelved_entry_gets_no_turn_of_a_style_that_opens_later(void **state)
{
    (void)state;
    struct schedule schedule = {0};
    const struct function function = {.hash = 1};
    const struct entry *plain = add(&schedule, &function, NOVELTY_EDGE);
    schedule_shelve(&schedule, add(&schedule, &function, NOVELTY_EDGE));
    schedule_open(&schedule, &function, STYLE_TEXT);
    assert_int_equal(count_draws(&schedule, plain, STYLES), DRAWS);
    schedule_free(&schedule);
}

static void a_new_entry_inherits_the_luck_of_its_function(void **state)
{
    (void)state;
    struct schedule schedule = {0};
    const struct function rich = {.hash = 1}, poor = {.hash = 2};
    for (int i = 0; i < 20; i++) {
        schedule_charge(&schedule, add(&schedule, &rich, NOVELTY_EDGE), STYLE_VALUES, 0.01, 2);
        schedule_charge(&schedule, add(&schedule, &poor, NOVELTY_EDGE), STYLE_VALUES, 0.01, 0);
    }
    const struct entry *lucky = add(&schedule, &rich, NOVELTY_EDGE);
    const struct entry *unlucky = add(&schedule, &poor, NOVELTY_EDGE);
    assert_true(count_draws(&schedule, lucky, STYLE_VALUES) >
                5 * count_draws(&schedule, unlucky, STYLE_VALUES));
    schedule_free(&schedule);
}

static struct prog *no_partner(void *context)
{
    return context;
}

static bool has_applied(const struct mutator *mutator, const char *name)
{
    return mutator->lineage.count == 1 && strcmp(mutator->lineage.names[0], name) == 0;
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
        while (!mutate_generate(&mutator, NULL) || !mutate_finish(&mutator))
            continue;
        mutate(&mutator);
        counts[i / 8192] += has_applied(&mutator, "insert");
        if (has_applied(&mutator, "insert"))
            mutate_credit(&mutator, &mutator.lineage);
    }
    assert_true(counts[1] > 2 * counts[0]);
    prog_free(&prog);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_go_to_what_is_new_and_has_had_little_time),
        cmocka_unit_test(a_shelved_entry_gets_no_turn_of_a_style_that_opens_later),
        cmocka_unit_test(a_new_entry_inherits_the_luck_of_its_function),
        cmocka_unit_test(a_mutation_that_pays_is_chosen_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
