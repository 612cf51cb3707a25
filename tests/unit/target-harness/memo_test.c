// A slow call is replayed when, and only when, that gives what making it would.
#include "runner/needs.h"
#include "tests/unit/support/group.h"
#include "tests/unit/support/test.h"

enum {
    SMALL = 100,
    LARGE = 12 << 20,
};

static void declare_slow(const char *name)
{
    needs_put(runner_needs(rig.runner),
              (struct need){api_function(rig.api, name)->hash, {.ms = 100}, NEED_PLAIN});
}

// The store is <50>, and the count of calls <3>.
static const char *opening(const char *before, char key, int size, const char *after)
{
    declare_slow("store_open");
    return arena_format(&rig.arena,
                        "%s\n<0> load char[] = \"%c\"\n<1> load char* = &<0>\n<2> load int = %d\n"
                        "<3> load int = 7\n<4> load int* = &<3>\n"
                        "<50> call store_open ? (<1>, <2>, <4>)\n%s",
                        before, key, size, after);
}

static int64_t stamp(const char *before, char key, int size)
{
    return rig_result(&rig, opening(before, key, size, "call store_stamp (<50>)"));
}

static int64_t at_last_byte(const char *function, const char *before, char key, int size)
{
    return rig_result(&rig,
                      opening(before, key, size,
                              arena_format(&rig.arena, "<51> load int = %d\ncall %s (<50>, <51>)",
                                           size - 1, function)));
}

static void an_equal_call_is_replayed(void **state)
{
    (void)state;
    int64_t first = stamp("", 'a', SMALL);
    assert_int_equal(stamp("", 'a', SMALL), first);
    assert_int_equal(stamp("<9> load int = 5", 'a', SMALL), first);
}

static void a_replay_has_every_effect(void **state)
{
    (void)state;
    const char *text = opening("", 'b', SMALL, "");
    rig_run(&rig, text);
    struct runner_map map = runner_map(rig.runner);
    const uint8_t *counts = arena_copy(&rig.arena, map.counts, map.size);
    const struct shared_run *run = rig_run(&rig, text);
    assert_memory_equal(runner_map(rig.runner).counts, counts, map.size);
    assert_int_equal(rig_event(run, EVENT_WROTE, 5)->value, 8);

    // The first call's change to a variable shows in the second.
    text = opening("", 'b', SMALL,
                   "<51> call store_open (<1>, <2>, <4>)\n<52> load int = 0\n"
                   "call store_take (<51>, <52>)");
    assert_int_equal(rig_result(&rig, text), 'c');
    assert_int_equal(rig_result(&rig, text), 'c');
}

static void other_bytes_or_other_calls_before_it_make_it_run(void **state)
{
    (void)state;
    assert_int_equal(at_last_byte("store_take", "", 'd', SMALL), 'd');
    assert_int_equal(at_last_byte("store_take", "", 'e', SMALL), 'e');
    assert_int_equal(
        at_last_byte("store_take", "<9> load int = 2\ncall store_set_salt (<9>)", 'd', SMALL), 'f');
    assert_int_equal(
        at_last_byte("store_take", "<9> load int = 3\ncall store_set_salt (<9>)", 'd', SMALL), 'g');
}

static void no_program_changes_a_large_record(void **state)
{
    (void)state;
    int64_t first = stamp("", 'h', LARGE);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(at_last_byte("store_take", "", 'h', LARGE), 'h');
        assert_int_equal(at_last_byte("store_renew", "", 'h', LARGE), 0);
    }
    assert_int_equal(stamp("", 'h', LARGE), first);
}

static void a_call_that_keeps_a_descriptor_is_always_made(void **state)
{
    (void)state;
    static const char text[] = "<0> call store_open_file ()\ncall store_stamp (<0>)";
    declare_slow("store_open_file");
    int64_t first = rig_result(&rig, text);
    assert_int_not_equal(rig_result(&rig, text), first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_equal_call_is_replayed),
        cmocka_unit_test(a_replay_has_every_effect),
        cmocka_unit_test(other_bytes_or_other_calls_before_it_make_it_run),
        cmocka_unit_test(no_program_changes_a_large_record),
        cmocka_unit_test(a_call_that_keeps_a_descriptor_is_always_made),
    };
    group_use_fixture("slow", "-O1");
    return RUN_GROUP("plain", tests, RIG_SHARED) + RUN_GROUP("native", tests, RIG_NATIVE) +
           RUN_GROUP("qemu", tests, RIG_QEMU) + RUN_GROUP("aarch64", tests, RIG_ARM);
}
