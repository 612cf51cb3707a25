// What the seeds from recorded tests vouch for, and that other seeds vouch for nothing.
#include "base/file.h"
#include "learn/learner.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct learner learner;
static char folder[] = "/tmp/callfuzz-vouch-XXXXXX";

static const struct function *named(const char *name)
{
    return api_function(learner.api, name);
}

static bool put_seed(const char *name, const char *text)
{
    const char *seeds = file_join(&learner.arena, folder, "seeds");
    return file_make_folder(seeds, NULL) &&
           file_write(file_join(&learner.arena, seeds, name), text, strlen(text), NULL);
}

static int set_up(void **state)
{
    (void)state;
    learner = (struct learner){.api = shop_api(), .dir = mkdtemp(folder), .rules = shop_rules("")};
    return !(learner.dir &&
             put_seed("test-numbers", "<0> load int = -7\n<1> load int = 900\n"
                                      "<2> call take_ints (<0>, <1>)\n"
                                      "<3> load void* = null\n<4> call take_any ? (<3>)\n") &&
             put_seed("test-order", "<0> call shop_new ()\n<1> call shop_lock (<0>)\n"
                                    "<2> call shop_sell ? (<0>)\n") &&
             put_seed("pilot-take_int-0", "<0> load int = 5\n<1> call take_int ? (<0>)\n"));
}

static int tear_down(void **state)
{
    (void)state;
    file_empty_folder(folder);
    vouch_free(&learner.vouch);
    rules_free(learner.rules);
    arena_free(&learner.arena);
    return rmdir(folder);
}

static void a_value_counts_only_at_its_own_place(void **state)
{
    (void)state;
    struct rule_path first = rule_path_of(0), second = rule_path_of(1);
    assert_true(vouch_for_number(&learner, named("take_ints"), &first, (uint64_t)-7));
    assert_true(vouch_for_number(&learner, named("take_ints"), &second, 900));
    assert_false(vouch_for_number(&learner, named("take_ints"), &first, 900));
    assert_false(vouch_for_number(&learner, named("take_int"), &first, 5));
    assert_true(vouch_for_null(&learner, named("take_any"), &first));
    assert_false(vouch_for_null(&learner, named("shop_sell"), &first));
    __int128 low = 0, high = 3;
    vouch_widen(&learner, named("take_ints"), &first, &low, &high);
    assert_true(low == -7 && high == 3);
}

static void an_order_counts_only_one_way(void **state)
{
    (void)state;
    assert_true(vouch_for_order(&learner, named("shop_new"), named("shop_sell")));
    assert_true(vouch_for_order(&learner, named("shop_lock"), named("shop_sell")));
    assert_false(vouch_for_order(&learner, named("shop_sell"), named("shop_lock")));
    assert_false(vouch_for_order(&learner, named("take_ints"), named("take_any")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_counts_only_at_its_own_place),
        cmocka_unit_test(an_order_counts_only_one_way),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
