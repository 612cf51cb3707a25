// build.json, and telling whether a build is stale.
#include "base/file.h"
#include "gen/request.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[] = "/tmp/callfuzz-recipe-XXXXXX";

static void put(const char *text)
{
    assert_true(file_write(path, text, strlen(text), NULL));
}

static void a_recipe_survives_its_file(void **state)
{
    (void)state;
    struct recipe saved = {.backend = "afl", .compiler = "/bin/cc", .request.init = "/a b/init.c"};
    WORDS_ADD(&saved.arena, &saved.request.headers, "/caf\xe9.h", "/caf\xc3\xa9.h");
    WORDS_ADD(&saved.arena, &saved.link_flags, "-lm");
    assert_true(recipe_save(&saved, path, NULL));

    struct recipe loaded = {0};
    assert_int_equal(recipe_load(&loaded, path, NULL), RECIPE_LOADED);
    assert_string_equal(loaded.request.headers.items[0], "/caf\xe9.h");
    assert_string_equal(loaded.link_flags.items[0], "-lm");
    assert_null(loaded.request.compiler);
    assert_true(recipe_answers(&loaded, &saved.request));
    words_add(&saved.arena, &saved.request.skip, "f*");
    assert_false(recipe_answers(&loaded, &saved.request));
    recipe_free(&saved);
    recipe_free(&loaded);
}

static void a_changed_input_is_named(void **state)
{
    (void)state;
    put("one");
    struct recipe recipe = {0};
    recipe_add_inputs(&recipe, &(struct words){(const char *[]){"GNUmakefile", path}, 2});
    assert_null(recipe_changed_input(&recipe));
    put("other");
    assert_string_equal(recipe_changed_input(&recipe), path);
    recipe_free(&recipe);
}

static void assert_refused(const char *text, enum recipe_status status, const char *message)
{
    put(text);
    struct recipe recipe = {0};
    struct error error;
    assert_int_equal(recipe_load(&recipe, path, &error), status);
    assert_non_null(strstr(error.text, message));
    recipe_free(&recipe);
}

static void other_files_are_refused(void **state)
{
    (void)state;
    assert_refused("", RECIPE_UNREADABLE, "damaged");
    assert_refused("{\"version\": 99}", RECIPE_UNREADABLE, "damaged");
    assert_refused("{\"format\": \"callfuzz build\", \"version\": 1}", RECIPE_UNREADABLE,
                   "damaged");
    assert_refused("{\"format\": \"callfuzz build\", \"version\": 99}", RECIPE_TOO_NEW,
                   "version 99");
    assert_true(recipe_save(&(struct recipe){.backend = "unknown", .compiler = "cc"}, path, NULL));
    struct recipe loaded = {0};
    assert_int_equal(recipe_load(&loaded, path, NULL), RECIPE_UNREADABLE);
    recipe_free(&loaded);
}

static void paths_in_flags_follow_a_move(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/a/old/work/x", "/b/new/run/x"},
        {"-I/a/old", "-I/b/new"},
        {"-Wl,-rpath,/a/old/lib:/a/old", "-Wl,-rpath,/b/new/lib:/b/new"},
        {"-DDATA=\"/a/old/data\"", "-DDATA=\"/b/new/data\""},
        {"/a/older/x", "/a/older/x"},
        {"/usr/a/old/x", "/usr/a/old/x"},
    };
    struct arena arena = {0};
    struct move move = {0};
    WORDS_ADD(&arena, &move.old, "/a/old/work", "/a/old");
    WORDS_ADD(&arena, &move.new, "/b/new/run", "/b/new");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(move_word(&arena, &move, cases[i][0]), cases[i][1]);
    arena_free(&arena);
}

static void paths_become_absolute_and_names_stay(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct request request = {0};
    WORDS_ADD(&arena, &request.headers, "gen/request.h", "sys/types.h");
    WORDS_ADD(&arena, &request.libraries, "./libx.so", "gen");
    WORDS_ADD(&arena, &request.flags, "-I", "gen", "-Lbase", "-l", "gen", "-Dgen");
    request_make_absolute(&arena, &request);
    char *here = getcwd(NULL, 0);
    assert_string_equal(words_join(&arena, &request.headers, " "),
                        arena_format(&arena, "%s/gen/request.h sys/types.h", here));
    assert_string_equal(words_join(&arena, &request.libraries, " "),
                        arena_format(&arena, "%s/libx.so gen", here));
    assert_string_equal(words_join(&arena, &request.flags, " "),
                        arena_format(&arena, "-I%s/gen -L%s/base -lgen -Dgen", here, here));
    free(here);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recipe_survives_its_file),
        cmocka_unit_test(a_changed_input_is_named),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(paths_in_flags_follow_a_move),
        cmocka_unit_test(paths_become_absolute_and_names_stay),
    };
    close(mkstemp(path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
