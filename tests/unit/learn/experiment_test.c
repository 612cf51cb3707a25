// The two clocks of an experiment.
#include "learn/experiment/experiment.h"
#include "prog/text/text.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/test.h"

#include <string.h>
#include <unistd.h>

#define ALLOWANCE_SECONDS 0.0605

enum {
    PAUSE_MICROSECONDS = 100000, // Longer than the allowance.
};

static struct rig rig;
static struct learner *learner;

// How many experiments with one call of `function` are allowed, after a pause.
static unsigned count_runs(const char *function, double *meter)
{
    const char *text = arena_format(&rig.arena, "<0> load int = 1; call %s ? (<0>, <0>)", function);
    struct prog prog = {.api = rig.api};
    struct error error;
    assert_true(text_parse(&prog, "test", text, strlen(text), &error));
    struct experiment experiment;
    experiment_open(&experiment, learner, 0);
    experiment.meter = meter;
    experiment_allow(&experiment, ALLOWANCE_SECONDS);
    usleep(PAUSE_MICROSECONDS);
    unsigned runs = 0;
    for (; !experiment_is_late(&experiment); runs++)
        experiment_run_other(&experiment, &prog, 0);
    experiment_close(&experiment);
    prog_free(&prog);
    return runs;
}

static void a_pause_uses_up_the_wall_clock(void **state)
{
    (void)state;
    assert_int_equal(count_runs("add", NULL), 0);
}

static void a_meter_counts_only_runs(void **state)
{
    (void)state;
    assert_int_equal(count_runs("add", &(double){0}), 61);
}

static void a_hang_costs_the_meter_more(void **state)
{
    (void)state;
    assert_int_equal(count_runs("spin", &(double){0}), 3);
}

static int open_rig(void **state)
{
    (void)state;
    struct error error;
    rig_open_fixture(&rig, RIG_SHARED, "subtle", "");
    learner = learner_open(rig.api, rig.campaign, 0, &error);
    return !learner;
}

static int close_rig(void **state)
{
    (void)state;
    learner_close(learner);
    rig_close(&rig);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pause_uses_up_the_wall_clock),
        cmocka_unit_test(a_meter_counts_only_runs),
        cmocka_unit_test(a_hang_costs_the_meter_more),
    };
    return cmocka_run_group_tests(tests, open_rig, close_rig);
}
