// Programs that run many at a time must each give what they would alone.
#include "afl-mutator/screen.h"
#include "tests/unit/support/group.h"

#include <stdlib.h>

static struct learner learner;
static struct screen *screen;
static struct lot lot;
static struct sight sights[BATCH_PROGRAMS];

static int open_screen(void **state)
{
    (void)state;
    learner = (struct learner){.runner = rig.runner};
    screen = screen_open(&learner);
    lot = (struct lot){0};
    return 0;
}

static int close_screen(void **state)
{
    (void)state;
    free(screen);
    buffer_free(&lot.bytes);
    return 0;
}

static void add(const char *text)
{
    rig_pack(&rig, text);
    lot_add(&lot, &rig.binary, 0);
}

// Gives how often a batch ended at a fault.
static unsigned run_lot(void)
{
    unsigned faults = 0;
    for (uint32_t next = 0; next < lot.count;) {
        next = screen_run(screen, &lot, next, RIG_TIMEOUT_MS, 0, sights);
        faults += sights[next - 1].outcome == OUTCOME_FAULT;
    }
    assert_false(learner.failed);
    return faults;
}

static void each_program_has_its_own_result_and_a_fault_loses_none(void **state)
{
    (void)state;
    add("<0> load long = 0; call echo ? (<0>)");
    add("<0> load long = -4; call echo ? (<0>)");
    add("<0> load struct node* = null; call node_value ? (<0>)");
    add("<0> load long = 1; call echo ? (<0>)");
    lot_add(&lot, &(struct buffer){(uint8_t *)"junk", 4, 4}, 0);
    add("<0> load long = 9; call echo ? (<0>)");
    assert_int_equal(run_lot(), 1);
    assert_int_equal(screen->fault.kind, FAULT_NULL);
    const enum result_class results[] = {RESULT_USUAL, RESULT_NEGATIVE, RESULT_NONE,
                                         RESULT_ONE,   RESULT_NONE,     RESULT_MORE};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        assert_int_equal(sights[i].result, results[i]);
    assert_int_equal(sights[4].outcome, OUTCOME_REFUSED);
    assert_int_equal(sights[0].tracked.trace, sights[5].tracked.trace);
    assert_int_not_equal(sights[0].tracked.path, sights[2].tracked.path);
}

static struct sight sum(int size)
{
    rig_pack(&rig, arena_format(&rig.arena,
                                "<0> load char[%d] = {}; <1> load const char* = &<0>\n"
                                "<2> load size_t = len(<0>); call sum_bytes ? (<1>, <2>)",
                                size));
    return screen_alone(screen, &rig.binary, 0, RIG_TIMEOUT_MS);
}

static void an_edge_is_new_once_and_then_only_a_higher_count_is(void **state)
{
    (void)state;
    assert_true(sum(64).tracked.new_edges > 0);
    frontier_advance(&screen->frontier, screen->tracked_map, screen->map_size, 0, true);
    assert_int_equal(sum(64).tracked.new_edges + sum(64).tracked.new_counts, 0);
    assert_int_equal(sum(64).tracked.new_here, 0);
    struct glimpse elsewhere = screen_alone(screen, &rig.binary, 1, RIG_TIMEOUT_MS).tracked;
    assert_true(elsewhere.new_here == elsewhere.edges && !elsewhere.new_edges);
    assert_int_equal(sum(48).tracked.new_counts, 0);
    assert_true(sum(200).tracked.new_counts > 0);
}

static void an_edge_is_news_again_at_a_far_lower_cost(void **state)
{
    (void)state;
    uint32_t edges = sum(64).tracked.edges;
    frontier_price(&screen->frontier, screen->tracked_map, screen->map_size, frontier_cost(60));
    frontier_advance(&screen->frontier, screen->tracked_map, screen->map_size, 0, true);
    assert_int_equal(sum(64).tracked.cheaper, edges);
    frontier_price(&screen->frontier, screen->tracked_map, screen->map_size, frontier_cost(0));
    frontier_price(&screen->frontier, screen->tracked_map, screen->map_size, frontier_cost(60));
    assert_int_equal(sum(64).tracked.cheaper, 0);
}

static void an_edge_of_an_untracked_call_stays_new_to_a_tracked_one(void **state)
{
    (void)state;
    rig_pack(&rig, "<0> load int = 3; call node_new (<0>); call echo_int ? (<0>)");
    assert_true(screen_alone(screen, &rig.binary, 0, RIG_TIMEOUT_MS).others.new_edges > 0);
    frontier_note(&screen->frontier, screen->others_map, screen->map_size);
    assert_int_equal(screen_alone(screen, &rig.binary, 0, RIG_TIMEOUT_MS).others.new_edges, 0);
    rig_pack(&rig, "<0> load int = 3; call node_new ? (<0>)");
    assert_true(screen_alone(screen, &rig.binary, 0, RIG_TIMEOUT_MS).tracked.new_edges > 0);
}

// A call that is replayed covers nothing.
static void a_costly_start_is_replayed_whole_and_only_in_a_costly_lot(void **state)
{
    (void)state;
    for (int i = 0; i < 8; i++)
        add("<0> load char[] = \"k\"; <1> load char* = &<0>; <2> load int = 100; <3> load int = 7\n"
            "<4> load int* = &<3>; <5> call store_open (<1>, <2>, <4>); <6> load int = 8\n"
            "assert eq(<3>, <6>); <8> call store_take ? (<5>, <6>); <9> load int = 107\n"
            "assert eq(<8>, <9>)");
    lot.is_costly = true;
    run_lot();
    assert_true(sights[0].others.edges > 0 && sights[7].others.edges == 0);
    for (int i = 0; i < 8; i++)
        assert_int_equal(sights[i].outcome, OUTCOME_DONE);
    assert_true(screen_alone(screen, &rig.binary, 0, RIG_TIMEOUT_MS).others.edges > 0);
}

#define SCREEN_TEST(name) cmocka_unit_test_setup_teardown(name, open_screen, close_screen)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(each_program_has_its_own_result_and_a_fault_loses_none),
        SCREEN_TEST(an_edge_is_new_once_and_then_only_a_higher_count_is),
        SCREEN_TEST(an_edge_is_news_again_at_a_far_lower_cost),
        SCREEN_TEST(an_edge_of_an_untracked_call_stays_new_to_a_tracked_one),
    };
    const struct CMUnitTest slow_tests[] = {
        SCREEN_TEST(a_costly_start_is_replayed_whole_and_only_in_a_costly_lot),
    };
    int failed = RUN_GROUP("native", tests, RIG_SHARED) + RUN_GROUP("forking", tests, RIG_FORKING) +
                 RUN_GROUP("native", tests, RIG_NATIVE) + RUN_GROUP("qemu", tests, RIG_QEMU);
    group_use_fixture("slow", "-O1");
    return failed + RUN_GROUP("slow", slow_tests, RIG_SHARED);
}
