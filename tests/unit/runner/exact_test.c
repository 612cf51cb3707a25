// What triage needs to know of a fault: the exact heap, sanitizers' reports, the names of frames,
// and whether a reproducer fails alike. Each is tried on several builds of one library.
#include "base/file.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/test.h"
#include "triage/likeness.h"
#include "triage/reproduce.h"

#include <signal.h>
#include <string.h>

#define SOURCE "tests/fixtures/harness/subtle.c"

static const struct build {
    enum rig_kind kind;
    const char *flags;
} plain = {RIG_SHARED, "-O2 -g"}, archive = {RIG_STATIC, "-O2 -gdwarf-4"},
  no_lines = {RIG_SHARED, "-O2 -Wl,--strip-debug"}, stripped = {RIG_SHARED, "-O2 -s"},
  asan = {RIG_ASAN, "-O1 -g"}, ubsan = {RIG_SHARED, "-O1 -g -fsanitize=undefined"},
  fatal_ubsan = {RIG_STATIC, "-O1 -g -fsanitize=undefined -fno-sanitize-recover=all"}, *build;

static struct rig rig;
static struct symbols *symbols;

static const struct shared_run *run_text(const char *text, unsigned flags)
{
    rig_pack(&rig, text);
    return rig_run_binary(&rig, flags, strstr(text, "spin") ? 20 : RIG_TIMEOUT_MS);
}

static const struct shared_run *call(const char *function, int first, int second, unsigned flags)
{
    return run_text(arena_format(&rig.arena,
                                 "<0> load int = %d\n<1> load int = %d\n<2> call %s (<0>, <1>)",
                                 first, second, function),
                    flags);
}

static struct shared_fault fault_of(const char *function, int first, int second)
{
    const struct shared_run *run = call(function, first, second, RUN_EXACT);
    if (run->outcome != OUTCOME_FAULT)
        fail_msg("%s(%d, %d) has outcome %u", function, first, second, run->outcome);
    return run->fault;
}

static struct shared_fault overrun(const char *storage, int count)
{
    return run_text(arena_format(&rig.arena,
                                 "<0> load %s char[] = \"abcdef\"\n<1> load char* = &<0>\n"
                                 "<2> load int = %d\n<3> call last_of (<1>, <2>)",
                                 storage, count),
                    RUN_EXACT)
        ->fault;
}

static const struct frame *place_of(const struct shared_fault *fault)
{
    struct stack stack = symbols_resolve(symbols, fault, &rig.arena);
    const struct frame *place = likeness_place(&stack);
    assert_non_null(place);
    return place;
}

static void expect(const char *function, int size, int offset, enum fault_kind kind,
                   const char *place, const char *message)
{
    struct shared_fault fault = fault_of(function, size, offset);
    assert_string_equal(fault.message, message);
    assert_int_equal(fault.kind, kind);
    assert_int_equal(fault.object, NO_STATEMENT);
    assert_string_equal(place_of(&fault)->function, place);
}

static void heap_errors_fault_at_their_instruction(void **state)
{
    (void)state;
    expect("read_at", 32, 32, FAULT_HEAP_OVERFLOW, "peek",
           "read at offset 32 of a block of 32 bytes");
    expect("read_at", 13, 13, FAULT_HEAP_OVERFLOW, "peek",
           "read at offset 13 of a block of 13 bytes");
    expect("read_at", 0, 0, FAULT_HEAP_OVERFLOW, "peek", "read at offset 0 of a block of 0 bytes");
    expect("read_at", 8, -9000, FAULT_HEAP_OVERFLOW, "peek",
           "read at offset -9000 of a block of 8 bytes");
    expect("write_at", 13, 13, FAULT_HEAP_OVERFLOW, "poke",
           "write at offset 13 of a block of 13 bytes");
    expect("write_at", 5000, 9000, FAULT_HEAP_OVERFLOW, "poke",
           "write at offset 9000 of a block of 5000 bytes");
    expect("read_freed", 24, 3, FAULT_USE_AFTER_FREE, "peek",
           "read at offset 3 of a freed block of 24 bytes");
    expect("free_twice", 24, 0, FAULT_DOUBLE_FREE, "free_twice",
           "free at offset 0 of a freed block of 24 bytes");
}

static void only_that_run_is_exact(void **state)
{
    (void)state;
    assert_int_equal(call("write_at", 13, 12, RUN_EXACT)->outcome, OUTCOME_DONE);
    assert_int_equal(call("read_at", 32, 32, RUN_EXACT)->outcome, OUTCOME_FAULT);
    assert_int_equal(call("read_at", 32, 32, 0)->outcome, OUTCOME_DONE);
    assert_int_equal(call("read_freed", 32, 0, 0)->outcome, OUTCOME_DONE);
}

static void very_many_blocks_stay_intact(void **state)
{
    (void)state;
    static const int steps[] = {1, 100}; // Many blocks fill a window, or much copying does.
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const struct shared_run *run = call("churn", 15000, steps[i], RUN_EXACT | RUN_OBSERVE);
        assert_int_equal(run->outcome, OUTCOME_DONE);
        assert_int_equal(rig_event(run, EVENT_RESULT, 2)->value, 1);
    }
    assert_int_equal(fault_of("churn_and_write", 5000, 1).signal, SIGSEGV);
}

static void an_overrun_of_an_object_names_it(void **state)
{
    (void)state;
    static const char *const storages[] = {"", "malloc"};
    for (size_t i = 0; i < COUNT_OF(storages); i++) {
        struct shared_fault fault = overrun(storages[i], 20);
        assert_int_equal(fault.kind, FAULT_OVERRUN);
        assert_int_equal(fault.object, 0);
        assert_int_equal(fault.object_size, 7);
        assert_int_equal(fault.object_offset, 19);
    }
}

static void asan_speaks_for_itself(void **state)
{
    (void)state;
    expect("read_at", 13, 14, FAULT_HEAP_OVERFLOW, "peek",
           "heap-buffer-overflow: read of size 1, at offset 14 of a block of 13 bytes");
    expect("write_at", 13, -1, FAULT_HEAP_OVERFLOW, "poke",
           "heap-buffer-overflow: write of size 1, at offset -1 of a block of 13 bytes");
    expect("read_freed", 24, 3, FAULT_USE_AFTER_FREE, "peek",
           "heap-use-after-free: read of size 1, at offset 3 of a freed block of 24 bytes");
    expect("free_twice", 24, 0, FAULT_DOUBLE_FREE, "free_twice",
           "double-free, at offset 0 of a freed block of 24 bytes");
}

static uint32_t line_of(const char *function)
{
    struct buffer text = {0};
    assert_true(file_read(SOURCE, 1 << 20, &text, NULL));
    const char *mark =
        strstr(buffer_text(&text), arena_format(&rig.arena, "line of %s\n", function));
    assert_non_null(mark);
    uint32_t line = 1;
    for (const char *c = buffer_text(&text); c < mark; c++)
        line += *c == '\n';
    buffer_free(&text);
    return line;
}

static void ubsan_speaks_for_itself(void **state)
{
    (void)state;
    // The sanitizer itself reports a place only once.
    for (int i = 0; i < 2; i++)
        expect("add", INT32_MAX, 1, FAULT_SANITIZER, "add",
               arena_format(
                   &rig.arena,
                   "signed-integer-overflow: Signed integer overflow: 2147483647 + 1 cannot be "
                   "represented in type 'int', at subtle.c:%u",
                   line_of("add")));
    assert_int_equal(call("add", 1, 1, 0)->outcome, OUTCOME_DONE);
}

static void expect_frames(struct shared_fault fault, const char *inner, const char *outer)
{
    struct stack stack = symbols_resolve(symbols, &fault, &rig.arena);
    const char *names[] = {inner, outer};
    assert_int_equal(stack.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct frame *frame = &stack.frames[i];
        bool has_lines = build != &no_lines && build != &stripped;
        assert_string_equal(frame->function, names[i]);
        assert_string_equal(file_name(frame->file), has_lines ? "subtle.c" : "");
        assert_int_equal(frame->line, has_lines ? line_of(names[i]) : 0);
        assert_string_equal(frame->module, rig.kind == RIG_STATIC ? "harness" : "libsubtle.so");
        assert_true(frame->in_library);
    }
}

static void frames_have_what_names_there_are(void **state)
{
    (void)state;
    expect_frames(fault_of("write_at", 16, 16), build == &stripped ? "" : "poke", "write_at");
    if (build != &no_lines && build != &stripped)
        expect_frames(fault_of("read_at", 16, 16), "peek", "read_at");
}

static void odd_modules_have_no_names(void **state)
{
    (void)state;
    struct shared_fault fault = {
        .frame_count = 4,
        .frames = {{8, 1, "lib\033[2J.so"},
                   {8, 1, ""},
                   {8, 1, "../api.json"},
                   {UINT64_MAX, 1, "harness"}},
    };
    struct stack stack = symbols_resolve(symbols, &fault, &rig.arena);
    assert_int_equal(stack.count, 4);
    assert_string_equal(stack.frames[0].module, "lib?[2J.so");
    for (uint32_t i = 0; i < stack.count; i++)
        assert_string_equal(stack.frames[i].function, "");
}

static void check(struct shared_fault fault, const char *body, bool reproduced, const char *outcome)
{
    const char *path = arena_format(&rig.arena, "%s/repro.c", rig.folder);
    struct recipe recipe = {0};
    struct error error = {""};
    assert_int_equal(
        recipe_load(&recipe, arena_format(&rig.arena, "%s/build.json", rig.campaign), &error),
        RECIPE_LOADED);
    const char *text =
        arena_format(&rig.arena, "#include <stdlib.h>\n#include %s\nint main(void)\n{\n%s\n}\n",
                     recipe.includes.items[0], body);
    assert_true(file_write(path, text, strlen(text), &error));
    struct reproduction result;
    struct reproducer reproducer = {rig.campaign, rig.runtime, &recipe, .symbols = symbols};
    if (!reproduce_check(&reproducer, path, &fault, &result, &error))
        fail_msg("%s: %s", body, error.text);
    if (result.reproduced != reproduced || !strstr(result.outcome, outcome))
        fail_msg("%s: %sreproduced: %s", body, result.reproduced ? "" : "not ", result.outcome);
    reproduce_free(&reproducer);
    recipe_free(&recipe);
}

static void a_reproducer_must_fail_in_the_same_function(void **state)
{
    (void)state;
    struct shared_fault fault = fault_of("write_at", 13, 13);
    check(fault, "write_at(13, 13);", true, "went past a heap block");
    check(fault, "read_at(16, 16);", false, "went past a heap block");
}

static void an_overrun_shows_on_a_block(void **state)
{
    (void)state;
    check(overrun("", 8), "last_of(calloc(1, 7), 8);", true, "at the end of that buffer");
}

static void a_reproducer_must_fail_in_the_same_way(void **state)
{
    (void)state;
    struct shared_fault fault = fault_of("read_freed", 16, 0);
    check(fault, "read_freed(16, 0);", true, "peek used freed memory");
    check(fault, "read_at(16, 16);", false, "peek went past a heap block");
    check(fault, "read_at(16, 0);", false, "it ended without a fault");
    check(fault, "read_at(16);", false, "repro.c:5:11: error: too few arguments");
    check(fault, "void nowhere(void); nowhere();", false, "undefined reference to `nowhere'");
    check(fault_of("spin", 1, 0), "spin(1, 0);", true, "spin did not return");
    fault = fault_of("read_at", 1 << 30, 0);
    check(fault, "read_at(1 << 30, 0);", true, "read_at asked for 1073741824 bytes");
    check(fault, "read_at(1 << 29, 0);", false, "read_at asked for 536870912 bytes");
}

static void a_reproducer_writes_only_in_its_scratch_folder(void **state)
{
    (void)state;
    const char *canary = arena_format(&rig.arena, "%s/canary", rig.folder);
    check(
        fault_of("free_twice", 1, 0),
        arena_format(&rig.arena, "if (!touch(\"%s\") && touch(\"own\")) free_twice(1, 0);", canary),
        true, "freed a block twice");
    assert_false(file_exists(canary));
}

static void a_reproducer_shows_undefined_behaviour(void **state)
{
    (void)state;
    check(fault_of("add", INT32_MAX, 1), "add(2147483647, 1);", true, "signed-integer-overflow");
}

static int open_rig(void **state)
{
    (void)state;
    rig_open_fixture(&rig, build->kind, "subtle", build->flags);
    symbols = symbols_open(rig.campaign);
    return 0;
}

static int close_rig(void **state)
{
    (void)state;
    symbols_close(symbols);
    rig_close(&rig);
    return 0;
}

#define RUN_ON(chosen, tests)                                                                      \
    (build = &(chosen), cmocka_run_group_tests_name(#chosen, tests, open_rig, close_rig))

int main(void)
{
    const struct CMUnitTest in_plain[] = {
        cmocka_unit_test(heap_errors_fault_at_their_instruction),
        cmocka_unit_test(only_that_run_is_exact),
        cmocka_unit_test(very_many_blocks_stay_intact),
        cmocka_unit_test(an_overrun_of_an_object_names_it),
        cmocka_unit_test(frames_have_what_names_there_are),
        cmocka_unit_test(odd_modules_have_no_names),
        cmocka_unit_test(a_reproducer_must_fail_in_the_same_function),
        cmocka_unit_test(a_reproducer_must_fail_in_the_same_way),
        cmocka_unit_test(an_overrun_shows_on_a_block),
        cmocka_unit_test(a_reproducer_writes_only_in_its_scratch_folder),
    };
    const struct CMUnitTest in_others[] = {
        cmocka_unit_test(frames_have_what_names_there_are),
        cmocka_unit_test(a_reproducer_must_fail_in_the_same_function),
    };
    const struct CMUnitTest in_asan[] = {
        cmocka_unit_test(asan_speaks_for_itself),
        cmocka_unit_test(an_overrun_of_an_object_names_it),
        cmocka_unit_test(frames_have_what_names_there_are),
        cmocka_unit_test(an_overrun_shows_on_a_block),
    };
    const struct CMUnitTest in_ubsan[] = {
        cmocka_unit_test(ubsan_speaks_for_itself),
        cmocka_unit_test(a_reproducer_shows_undefined_behaviour),
    };
    int failed = RUN_ON(plain, in_plain);
    failed += RUN_ON(archive, in_others);
    failed += RUN_ON(no_lines, in_others);
    failed += RUN_ON(stripped, in_others);
    failed += RUN_ON(asan, in_asan);
    failed += RUN_ON(ubsan, in_ubsan);
    failed += RUN_ON(fatal_ubsan, in_ubsan);
    return failed;
}
