// Running tools, and the lists of words that they are run with.
#include "base/process.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>

static struct arena arena;
static struct process_result result;

static void run_script(const char *script, const struct words *environment)
{
    struct command command = {.environment = *environment};
    WORDS_ADD(&arena, &command.argv, "sh", "-c", script, "sh", "a $b; 'c'");
    assert_true(process_run(&command, &result, NULL));
}

static void arguments_arrive_whole_and_outputs_apart(void **state)
{
    (void)state;
    run_script("cat; echo \"$1\"; echo oops >&2; exit 3", &(struct words){0});
    assert_string_equal(buffer_text(&result.output), "a $b; 'c'\n");
    assert_string_equal(buffer_text(&result.messages), "oops\n");
    assert_int_equal(result.status, 3);
    run_script("kill -9 $$", &(struct words){0});
    assert_int_equal(result.status, 137);
}

static void long_outputs_do_not_block(void **state)
{
    (void)state;
    run_script("head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero", &(struct words){0});
    assert_int_equal(result.messages.size, 300000);
    assert_int_equal(result.output.size, 200000);
}

static void the_environment_can_be_changed(void **state)
{
    (void)state;
    setenv("GONE_A", "1", 1);
    setenv("SET", "2", 1);
    setenv("SETTLED", "3", 1);
    run_script("echo $GONE_A,$GONE_B,$SET,$SETTLED",
               &(struct words){(const char *[]){"GONE_*", "GONE_B=4", "SET=5"}, 3});
    assert_string_equal(buffer_text(&result.output), ",4,5,3\n");
}

static void a_missing_tool_is_named(void **state)
{
    (void)state;
    struct command command = {0};
    words_add(&arena, &command.argv, "no-such-tool");
    struct error error;
    assert_false(process_run(&command, &result, &error));
    assert_non_null(strstr(error.text, "cannot run no-such-tool"));
    assert_null(process_find(&arena, "no-such-tool"));
    assert_null(process_find(&arena, "/bin"));
    assert_non_null(strstr(process_find(&arena, "sh"), "/sh"));
}

static void words_split_as_a_shells_do(void **state)
{
    (void)state;
    struct words words = {0};
    assert_true(words_split(&arena, &words, " -I/a\\ b  'c \\d' \"e'f\"g '' $h\n"));
    assert_string_equal(words_join(&arena, &words, "|"), "-I/a b|c \\d|e'fg||$h");
    assert_false(words_split(&arena, &words, "'open"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_arrive_whole_and_outputs_apart),
        cmocka_unit_test(long_outputs_do_not_block),
        cmocka_unit_test(the_environment_can_be_changed),
        cmocka_unit_test(a_missing_tool_is_named),
        cmocka_unit_test(words_split_as_a_shells_do),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    process_result_free(&result);
    arena_free(&arena);
    return failures;
}
