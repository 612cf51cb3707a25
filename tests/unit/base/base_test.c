// Buffers, arenas, tables, errors, suggestions and files.
#include "base/file.h"
#include "base/nearest.h"
#include "base/table.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void quoted_bytes_are_a_c_literal(void **state)
{
    (void)state;
    static const char bytes[] = "a\n\"\\\0007?\?/\377";
    struct buffer buffer = {0};
    buffer_format(&buffer, "%d ", 12);
    buffer_quote(&buffer, bytes, sizeof bytes - 1);
    assert_string_equal(buffer_text(&buffer), "12 \"a\\n\\\"\\\\\\0007?\\?/\\377\"");
    buffer_free(&buffer);
}

static void an_arena_grows_arrays_and_zeroes_what_it_reuses(void **state)
{
    (void)state;
    struct arena arena = {0};
    size_t *numbers = NULL;
    size_t count = 0;
    while (count < 20000)
        ARENA_PUSH(&arena, numbers, count, count + 1);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(numbers[i], i + 1);
    arena_clear(&arena);
    static const char zeros[256];
    assert_memory_equal(arena_alloc(&arena, sizeof zeros), zeros, sizeof zeros);
    arena_free(&arena);
}

static void a_table_keeps_the_latest_value_of_each_key(void **state)
{
    (void)state;
    static char values[1000];
    struct table table = {0};
    assert_null(table_get(&table, 0));
    table_put(&table, 0, &table);
    for (uint64_t i = 0; i < sizeof values; i++)
        table_put(&table, i << 20, &values[i]);
    for (uint64_t i = 0; i < sizeof values; i++)
        assert_ptr_equal(table_get(&table, i << 20), &values[i]);
    assert_int_equal(table.count, sizeof values);
    assert_null(table_get(&table, 1));
    table_free(&table);
}

static void an_error_may_quote_itself(void **state)
{
    (void)state;
    struct error error = {"inner"};
    error_format(&error, "outer: %s", error.text);
    assert_string_equal(error.text, "outer: inner");
}

static void only_a_close_name_is_suggested(void **state)
{
    (void)state;
    struct nearest nearest = {.word = "inflat_init"};
    nearest_offer(&nearest, "close");
    assert_string_equal(nearest_hint(&nearest), "");
    nearest_offer(&nearest, "Inflate_Init");
    nearest_offer(&nearest, "inflate_init2");
    assert_string_equal(nearest_hint(&nearest), "; did you mean Inflate_Init?");
}

static void files_are_written_listed_and_read(void **state)
{
    (void)state;
    char root[] = "/tmp/callfuzz-base-XXXXXX";
    assert_non_null(mkdtemp(root));
    struct arena arena = {0};
    struct error error;
    const char *folder = arena_format(&arena, "%s/a/b", root);
    const char *path = arena_format(&arena, "%s/file", folder);
    assert_false(file_write(path, "old", 3, &error));
    assert_string_equal(error.text,
                        arena_format(&arena, "cannot write %s: No such file or directory", path));
    assert_true(file_make_folder(folder, NULL) && file_make_folder(folder, NULL));
    assert_true(file_write(path, "older", 5, NULL) && file_write(path, "new", 3, NULL));
    assert_false(file_make_folder(path, NULL));

    struct file_list list = {0};
    file_list(folder, &arena, &list);
    assert_int_equal(list.count, 1);
    assert_string_equal(file_name(list.paths[0]), "file");

    struct buffer contents = {0};
    assert_true(file_read(path, 3, &contents, NULL));
    assert_string_equal(buffer_text(&contents), "new");
    assert_false(file_read(path, 2, &contents, NULL));
    assert_false(file_read("/dev/zero", 100000, &contents, NULL));
    assert_false(file_read(folder, 3, &contents, NULL));

    assert_false(unlink(path) || rmdir(folder) || rmdir(arena_format(&arena, "%s/a", root)) ||
                 rmdir(root));
    buffer_free(&contents);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quoted_bytes_are_a_c_literal),
        cmocka_unit_test(an_arena_grows_arrays_and_zeroes_what_it_reuses),
        cmocka_unit_test(a_table_keeps_the_latest_value_of_each_key),
        cmocka_unit_test(an_error_may_quote_itself),
        cmocka_unit_test(only_a_close_name_is_suggested),
        cmocka_unit_test(files_are_written_listed_and_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
