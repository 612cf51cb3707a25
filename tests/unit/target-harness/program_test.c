// What the interpreter makes of each statement and value, when it stops, and what it observes.
#include "base/hash.h"
#include "tests/unit/support/group.h"
#include "tests/unit/support/test.h"

#include <string.h>

#define NODE "<0> load int = 5; <1> call node_new (<0>);"
#define TEXT "<0> load char[] = \"abc\"; <1> load char* = &<0>;"
#define FREED_NODE NODE "<2> call node_free (<1>);"

static const struct {
    const char *text;
    int64_t result;
} results[] = {
    // Integers are converted by value.
    {"<0> load signed char = -3; call echo (<0>)", -3},
    {"<0> load unsigned char = 253; call echo (<0>)", 253},
    {"<0> load long = 0x100000007; call echo_int (<0>)", 7},
    {"<0> load int = -1; <1> load unsigned short = <0>; call echo (<1>)", 65535},
    {"<0> load struct bits = {low: -2, high: 100, wide: -5000000000}; call sum_bits (<0>)",
     -4999999902},
    {"<0> load struct bits = {low: -2, high: 100}; <1> load long = <0>[low]; call echo (<1>)", -2},
    {"<0> load struct bits = {low: 1, wide: 1}; <1> load int = 255; update <0>[high] = <1>;"
     "call sum_bits (<0>)",
     129},
    // Lengths, sizes and indexes.
    {TEXT "<2> load size_t = len(<0>); call sum_bytes (<1>, <2>)", 'a' + 'b' + 'c'},
    {TEXT "<2> load size_t = sizeof(<0>); call echo (<2>)", 4},
    {"<0> load int[3] = {1, 2, 4}; <1> load int* = &<0>; <2> load size_t = len(<0>);"
     "call sum_ints (<1>, <2>)",
     7},
    {"<0> load char[300] = {}; <1> load signed char = len(<0>); call echo (<1>)", 127},
    {TEXT "<2> load int = 7 below len(<0>); call echo (<2>)", 1},
    {"<0> load int = 3; <1> load int = 5; <2> load int[2 * <0> * <1>] = {};"
     "<3> load long = sizeof(<2>); call echo (<3>)",
     120},
    {"<0> load int = 2; <1> load char[<0>] = {1, 2, 4, 8}; <2> load char* = &<1>;"
     "call sum_bytes (<2>, <0>)",
     3},
    {"<0> load char[2000000] = {}; <1> load char* = &<0>; <2> load size_t = len(<0>);"
     "call fill_bytes (<1>, <2>); call sum_bytes (<1>, <2>)",
     2000000 * 'x'},
    // Paths.
    {NODE "<2> load int = <1>[value]; call echo (<2>)", 5},
    {NODE "<2> load int = 9; update <1>[value] = <2>; call node_value (<1>)", 9},
    {NODE "<2> load struct node = {value: 3}; update <1>[next] = &<2>;"
          "<4> load int = <1>[next.value]; call echo (<4>)",
     3},
    {"<0> load struct node* = null; <1> load struct node** = &<0>; call node_make (<1>);"
     "call node_value (<0>)",
     7},
    {"<0> call counter_address (); <1> load int = 1; update <0>[0] = <1>;"
     "<3> load enum deed = COUNT; call act (<3>)",
     1},
    // The library may free what came from malloc.
    {"<0> load malloc char[4] = {}; <1> load char* = &<0>; call release (<1>);"
     "<3> load int = 1; call echo (<3>)",
     1},
    // Files.
    {TEXT "<2> file read <0>; call read_path (<2>)", 3000 + 'a' + 'b' + 'c'},
    {TEXT "<2> file read <0> as stream; call read_stream (<2>)", 'a'},
    {TEXT "<2> file read <0> as descriptor; call read_fd (<2>)", 3000 + 'a' + 'b' + 'c'},
    {TEXT "<2> file read <0> as descriptor; call write_fd (<2>)", 7},
    {"<0> file write; call read_path (<0>)", 0},
    // The harness's own descriptors look closed.
    {"<0> load int = 200; call write_fd (<0>)", -1},
    // Callbacks, also more of them than there are stubs.
    {"<0> load asker = callback; call ask (<0>)", 5},
    {"load asker = callback noreturn; load asker = callback noreturn;"
     "load asker = callback noreturn; load asker = callback noreturn;"
     "load asker = callback noreturn; <0> load asker = callback; call ask (<0>)",
     5},
    {"<0> load int = -1; <1> load unsigned long = -1; assert ne(<0>, <1>); assert lt(<0>, <1>);"
     "assert ge(<1>, <0>); assert eq(<0>, <0>); call echo (<0>)",
     -1},
};

static void programs_give_their_results(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        int64_t result = rig_result(&rig, results[i].text);
        if (result != results[i].result)
            fail_msg("%lld from: %s", (long long)result, results[i].text);
    }
}

static const struct {
    const char *text;
    enum outcome outcome;
    uint32_t statement;
} stops[] = {
    {"<0> load char* = null; assert non_null(<0>)", OUTCOME_ASSERT, 1},
    {NODE "assert lt(<0>, <0>)", OUTCOME_ASSERT, 2},
    {NODE "assert fatal ne(<0>, <0>)", OUTCOME_FAULT, 2},

    {FREED_NODE "call node_value (<1>)", OUTCOME_FREED, 3},
    {FREED_NODE "load int = <1>[value]", OUTCOME_FREED, 3},
    {FREED_NODE "update <1>[value] = <0>", OUTCOME_FREED, 3},
    {FREED_NODE "<3> load struct node = {next: <1>}; <4> load struct node = {next: &<3>};"
                "<5> load struct node* = &<4>; call node_value (<5>)",
     OUTCOME_FREED, 6},
    {FREED_NODE "<3> load struct tight = {node: <1>}; <4> load struct tight* = &<3>;"
                "call tight_value (<4>)",
     OUTCOME_FREED, 5},
    // A pointer that the library stored in the program's object.
    {NODE "<2> load struct node = {}; <3> load struct node* = &<2>; call node_link (<3>, <1>);"
          "call node_free (<1>); call node_value (<3>)",
     OUTCOME_FREED, 6},
    {"<0> load malloc char[4] = {}; <1> load char* = &<0>[2]; <2> load char* = &<0>;"
     "call release (<2>); call remember (<1>)",
     OUTCOME_FREED, 4},
    {"<0> file write as stream; call close_stream (<0>); call read_stream (<0>)", OUTCOME_FREED, 2},
    // The second file gets the number that the first had.
    {"<0> file write as descriptor; call close_fd (<0>); file write as descriptor;"
     "call read_fd (<0>)",
     OUTCOME_FREED, 3},
    {"<0> file write as descriptor; <1> load struct node = {fd: <0>};"
     "<2> load struct node* = &<1>; call close_fd (<0>); call node_value (<2>)",
     OUTCOME_FREED, 4},

    {NODE "load int = <1>[next.value]", OUTCOME_NO_VALUE, 2},
    {NODE "load int = <1>[1.value]", OUTCOME_NO_VALUE, 2},
    {"<0> load long = 0x123456780; <1> call forge (<0>); load int = <1>[value]", OUTCOME_NO_VALUE,
     2},
    {"<0> load long = -8; <1> call forge (<0>); update <1>[value] = <0>", OUTCOME_NO_VALUE, 2},
    {"<0> call library_name (); <1> load char = 1; update <0>[0] = <1>", OUTCOME_NO_VALUE, 2},
    {"<0> load char[] = \"\"; load int = 1 below len(<0>)", OUTCOME_NO_VALUE, 1},
    {"<0> load int = -1; load char[<0>] = {}", OUTCOME_NO_VALUE, 1},
    {"<0> load long = 0x100000000; load char[<0> * <0>] = {}", OUTCOME_NO_VALUE, 1},

    {"<0> load asker = callback noreturn; call ask (<0>)", OUTCOME_ESCAPE, 1},
    {"<0> load handler = callback; call complain (<0>)", OUTCOME_ESCAPE, 1},
    {"<0> load handler = callback; call complain_late (<0>)", OUTCOME_FAULT, 1},
    {"<0> load struct catcher = {}; <1> load struct catcher* = &<0>; call catcher_abort (<1>)",
     OUTCOME_ESCAPE, 2},
    {"<0> load struct catcher = {}; <1> load struct catcher* = &<0>; call catcher_assert (<1>)",
     OUTCOME_FAULT, 2},
    {"call set_stale_jump (); <1> load enum deed = JUMP_STALE; call act (<1>)", OUTCOME_ESCAPE, 2},
};

static void programs_stop_where_they_must(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        const struct shared_run *run = rig_run(&rig, stops[i].text);
        if (run->outcome != stops[i].outcome || run->statement != stops[i].statement)
            fail_msg("outcome %u at %u from: %s", run->outcome, run->statement, stops[i].text);
    }
}

static void arrays_end_against_a_guard(void **state)
{
    (void)state;
    static const unsigned sizes[] = {0, 1, 13, 4096, 4097, 70000, 1500000};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        unsigned size = sizes[i / 2];
        const struct shared_run *run = rig_run(
            &rig, arena_format(&rig.arena,
                               "<0> load int = %u; <1> load char[<0>] = {}; <2> load char* = &<1>;"
                               "<3> load int = %u; call %s (<2>, <3>)",
                               size, size + 1, i % 2 ? "fill_bytes" : "sum_bytes"));
        assert_int_equal(run->fault.kind, FAULT_OVERRUN);
        assert_int_equal(run->fault.statement, 4);
        assert_int_equal(run->fault.object, 1);
        assert_int_equal(run->fault.object_size, size);
        assert_int_equal(run->fault.object_offset, size);
        assert_int_equal(run->fault.is_write, i % 2);
    }
}

static void faults_name_the_object(void **state)
{
    (void)state;
    const struct shared_run *run = rig_run(&rig, TEXT "call release (<1>)");
    assert_int_equal(run->fault.kind, FAULT_BAD_FREE);
    assert_int_equal(run->fault.object, 0);
    run = rig_run(&rig, "<0> load int = 5; <1> load malloc char[4] = {}; <2> load char* = &<1>;"
                        "call fill_bytes (<2>, <0>); call echo (<0>)");
    assert_int_equal(run->fault.kind, FAULT_OVERRUN);
    assert_int_equal(run->fault.statement, 3);
    assert_int_equal(run->fault.object, 1);
}

static const struct shared_event *event(const struct shared_run *run, enum event_kind kind,
                                        uint32_t call)
{
    const struct shared_event *found = rig_event(run, kind, call);
    assert_non_null(found);
    return found;
}

static void events_describe_pointers(void **state)
{
    (void)state;
    const struct shared_run *run = rig_run(
        &rig, NODE "<2> load char[4] = \"abc\"; <3> load char* = &<2>[1]; <4> call remember (<3>);"
                   "<5> call library_name (); <6> load long = 4096; <7> call forge (<6>)");
    assert_int_equal(event(run, EVENT_ARGUMENT, 1)->value, 5);
    assert_int_equal(event(run, EVENT_RESULT, 1)->origin, ORIGIN_HEAP);
    assert_int_equal(event(run, EVENT_RESULT, 1)->other, 1);
    assert_int_equal(event(run, EVENT_RESULT, 1)->extent, 24);
    const struct shared_event *text = event(run, EVENT_ARGUMENT, 4);
    assert_int_equal(text->origin, ORIGIN_OBJECT);
    assert_int_equal(text->other, 2);
    assert_int_equal(text->offset, 1);
    assert_int_equal(text->extent, 4);
    assert_int_equal(text->size, 3);
    assert_string_equal((const char *)text->bytes, "bc");
    assert_int_equal(event(run, EVENT_RESULT, 4)->size, 0);
    assert_int_equal(event(run, EVENT_RESULT, 5)->origin, ORIGIN_STATIC);
    assert_string_equal((const char *)event(run, EVENT_RESULT, 5)->bytes, "rough");
    assert_int_equal(event(run, EVENT_RESULT, 7)->origin, ORIGIN_UNKNOWN);
    assert_int_equal(event(run, EVENT_RESULT, 7)->size, 0);
    assert_int_equal(rig_run_binary(&rig, 0, RIG_TIMEOUT_MS)->event_count, 0);
}

static void events_tell_what_a_call_did_with_memory(void **state)
{
    (void)state;
    const struct shared_run *run = rig_run(
        &rig, NODE "<2> load struct node* = null; <3> load struct node** = &<2>;"
                   "<4> call node_make (<3>); <5> call node_link (<1>, <2>);"
                   "<6> call node_value (<2>); <7> call node_free (<2>);"
                   "<8> load char[] = \"a\"; <9> load char* = &<8>; <10> call remember (<9>)");
    assert_int_equal(event(run, EVENT_WROTE, 4)->subject, 2);
    assert_int_equal(event(run, EVENT_WROTE, 4)->origin, ORIGIN_HEAP);
    assert_null(rig_event(run, EVENT_WROTE, 5));
    assert_int_equal(event(run, EVENT_KEPT, 5)->subject, 1);
    assert_int_equal(event(run, EVENT_KEPT, 5)->origin, ORIGIN_HEAP);
    assert_int_equal(event(run, EVENT_KEPT, 5)->other, 1);
    assert_null(rig_event(run, EVENT_KEPT, 6));
    assert_null(rig_event(run, EVENT_FREED, 6));
    assert_int_equal(event(run, EVENT_FREED, 7)->subject, 2);
    assert_int_equal(event(run, EVENT_KEPT, 10)->origin, ORIGIN_STATIC);
}

static void events_tell_of_files_and_callbacks(void **state)
{
    (void)state;
    const struct shared_run *run =
        rig_run(&rig, TEXT "<2> call read_path (<1>); <3> call write_path (<1>);"
                           "<4> load int = 77; <5> call read_fd (<4>);"
                           "<6> load asker = callback; <7> load asker = callback; call ask (<7>)");
    assert_int_equal(event(run, EVENT_PATH, 2)->size, 3);
    assert_memory_equal(event(run, EVENT_PATH, 2)->bytes, "abc", 3);
    assert_int_equal(event(run, EVENT_PATH, 2)->value, 0);
    assert_int_equal(event(run, EVENT_PATH, 3)->value, 1);
    assert_int_equal(event(run, EVENT_DESCRIPTOR, 5)->value, 77);
    assert_int_equal(event(run, EVENT_CALLBACK, 8)->subject, 7);
}

static size_t count_marks(uint32_t from, uint32_t to)
{
    size_t count = 0;
    for (uint32_t i = from; i < to; i++)
        count += runner_map(rig.runner).counts[i] != 0;
    return count;
}

static uint32_t first_edge_hit(void)
{
    struct runner_map map = runner_map(rig.runner);
    uint32_t i = map.first_edge;
    while (i < map.size && !map.counts[i])
        i++;
    return i;
}

static void coverage_is_per_function_and_optional(void **state)
{
    (void)state;
    struct runner_map map = runner_map(rig.runner);
    assert_in_range(map.size, map.first_edge + 2 * map.edges, SHARED_MAP_SIZE);
    rig_run(&rig, NODE);
    assert_int_equal(count_marks(MARK_INPUT, map.size), 2);

    // Both functions run node_new's code.
    rig_run(&rig, "<0> load int = 5; call node_new ? (<0>)");
    assert_int_equal(map.counts[MARK_FUNCTIONS + api_function(rig.api, "node_new")->id], 1);
    uint32_t direct = first_edge_hit();
    assert_true(direct < map.size);
    rig_run(&rig, "<0> load struct node* = null; <1> load struct node** = &<0>;"
                  "call node_make ? (<1>)");
    assert_int_equal(map.counts[direct], 0);
    assert_int_not_equal(first_edge_hit(), direct);
    // Under a tracer, node_make's own edges may come first.
    size_t context = api_function(rig.api, "node_make")->id % map.contexts;
    assert_int_equal((first_edge_hit() - map.first_edge) / map.edges, context);
    if (rig.kind < RIG_QEMU)
        assert_int_equal((first_edge_hit() - direct + map.contexts * map.edges) % map.edges, 0);

    // A call that faults keeps its edges, but has not returned.
    rig_run(&rig, rig_deed(&rig, "READ_NULL"));
    assert_int_equal(count_marks(MARK_INPUT, map.first_edge), 2);
    assert_true(count_marks(map.first_edge, map.size) > 0);
}

static void expect_refusal(const char *reason)
{
    const struct shared_run *run = rig_run_binary(&rig, RUN_OBSERVE, RIG_TIMEOUT_MS);
    assert_int_equal(run->outcome, OUTCOME_REFUSED);
    assert_non_null(strstr(run->fault.message, reason));
    assert_int_equal(run->event_count, 0);
    assert_int_equal(count_marks(MARK_INPUT, runner_map(rig.runner).size), 1);
}

static void programs_for_another_library_are_refused(void **state)
{
    (void)state;
    struct function *function = (struct function *)api_function(rig.api, "node_value");
    struct type *type = (struct type *)api_type(rig.api, "struct bits");
    const char *text = NODE "call node_value (<1>); load struct bits = {}";
    function->hash ^= 1;
    rig_pack(&rig, text);
    function->hash ^= 1;
    expect_refusal("no such function");
    function->shape ^= 2;
    rig_pack(&rig, text);
    function->shape ^= 2;
    expect_refusal("another signature");
    type->shape ^= 2;
    rig_pack(&rig, text);
    type->shape ^= 2;
    expect_refusal("another layout");

    rig_pack(&rig, text);
    rig.binary.data[WIRE_HEADER_SIZE] ^= 1;
    expect_refusal("damaged");
    rig.binary.size = 0;
    expect_refusal("not a binary program");
}

// Changes a few bytes of the skeleton, and mends its hash.
static void tamper(uint64_t seed)
{
    uint8_t *skeleton = rig.binary.data + WIRE_HEADER_SIZE;
    uint32_t size;
    memcpy(&size, rig.binary.data + WIRE_MAGIC_SIZE + 1, sizeof size);
    for (uint64_t i = 0; i <= seed % 2; i++) {
        uint64_t random = hash_number(i, seed);
        skeleton[(random >> 16) % size] ^= random & 256 ? (uint8_t)random : 1 << random % 8;
    }
    uint64_t hash = hash_bytes(skeleton, size, 0);
    memcpy(skeleton - sizeof hash, &hash, sizeof hash);
}

static void no_skeleton_faults_in_the_harness(void **state)
{
    (void)state;
    unsigned ran = 0;
    for (uint64_t seed = 0; seed < 6000; seed++) {
        size_t i = seed / 2 % (COUNT_OF(results) + COUNT_OF(stops));
        const char *text =
            i < COUNT_OF(results) ? results[i].text : stops[i - COUNT_OF(results)].text;
        if (strstr(text, "deed") || strstr(text, "2000000"))
            continue;
        rig_pack(&rig, text);
        tamper(seed);
        const struct shared_run *run = rig_run_binary(&rig, RUN_OBSERVE, 100);
        ran += run->outcome != OUTCOME_REFUSED;
        if (run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_EXPECTED &&
            run->fault.kind != FAULT_ROUND_TRIP && !rig_event(run, EVENT_ARGUMENT, run->statement))
            fail_msg("fault %u outside a call, with seed %u", run->fault.kind, (unsigned)seed);
        assert_int_not_equal(run->fault.kind, FAULT_LOST);
    }
    assert_true(ran > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_give_their_results),
        cmocka_unit_test(programs_stop_where_they_must),
        cmocka_unit_test(arrays_end_against_a_guard),
        cmocka_unit_test(faults_name_the_object),
        cmocka_unit_test(events_describe_pointers),
        cmocka_unit_test(events_tell_what_a_call_did_with_memory),
        cmocka_unit_test(events_tell_of_files_and_callbacks),
        cmocka_unit_test(coverage_is_per_function_and_optional),
        cmocka_unit_test(programs_for_another_library_are_refused),
        cmocka_unit_test(no_skeleton_faults_in_the_harness),
    };
    return RUN_GROUP("plain", tests, RIG_SHARED) + RUN_GROUP("asan", tests, RIG_ASAN) +
           RUN_GROUP("native", tests, RIG_NATIVE) + RUN_GROUP("qemu", tests, RIG_QEMU) +
           RUN_GROUP("aarch64", tests, RIG_ARM);
}
