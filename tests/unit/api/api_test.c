// `api.json`: saved and loaded without loss, and refused when it is damaged or too new.
#include "base/file.h"
#include "base/rng.h"
#include "prog/prog.h"
#include "tests/unit/support/forms.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[] = "/tmp/callfuzz-api-XXXXXX";
static struct api *toy;
static struct buffer saved;
static struct error error;

static int set_up(void **state)
{
    (void)state;
    close(mkstemp(path));
    toy = toy_api();
    return api_save(toy, path, NULL) && file_read(path, SIZE_MAX, &saved, NULL) ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    api_free(toy);
    buffer_free(&saved);
    return unlink(path);
}

// Loads the toy's model with `size` bytes at `at` replaced.
static struct api *load_edited(const char *at, size_t size, const char *replacement)
{
    const char *text = buffer_text(&saved);
    char *edited = memory_format("%.*s%s%s", (int)(at - text), text, replacement, at + size);
    assert_true(file_write(path, edited, strlen(edited), NULL));
    free(edited);
    return api_load(path, &error);
}

static void a_model_comes_back_the_same(void **state)
{
    (void)state;
    struct api *api = load_edited(buffer_text(&saved), 0, "");
    assert_non_null(api);
    assert_int_equal(api->type_count, toy->type_count);
    for (uint32_t i = 0; i < api->type_count; i++) {
        assert_string_equal(api->types[i]->canon->name, toy->types[i]->canon->name);
        assert_int_equal(api->types[i]->size, toy->types[i]->size);
        assert_int_equal(api->types[i]->shape, toy->types[i]->shape);
    }
    assert_int_equal(api->function_count, toy->function_count);
    for (uint32_t i = 0; i < api->function_count; i++)
        assert_int_equal(api->functions[i]->shape, toy->functions[i]->shape);
    const char *greeting = "";
    for (uint32_t i = 0; i < api->constant_count; i++)
        if (strcmp(api->constants[i].name, "TOY_GREETING") == 0)
            greeting = api->constants[i].text;
    assert_string_equal(greeting, "h\351llo");

    struct buffer again = {0};
    assert_true(api_save(api, path, NULL) && file_read(path, SIZE_MAX, &again, NULL));
    assert_string_equal(buffer_text(&again), buffer_text(&saved));
    buffer_free(&again);
    api_free(api);
}

static void damage_is_named(void **state)
{
    (void)state;
    // After the first string, the second is replaced by the third.
    static const char *const cases[][4] = {
        {"", "\"version\": 1", "\"version\": 2", "format version 2, from a newer callfuzz"},
        {"", "\"version\": 1", "\"version\": \"1\"", "damaged at \"version\""},
        {"", "\"version\": 1,", "\"version\": 1", ":3:15: '}' expected"},
        {"", "\"pointer_size\": 8", "\"pointer_size\": 6", "damaged at \"pointer_size\""},
        {"", "\"params\"", "\"other\"", "damaged at \"params\""},
        {"", "\"toy_widen\"", "\"toy_add\"", "damaged at \"toy_add\""},
        {"\"params\"", "\"int\"", "\"void\"", "damaged at \"void\""},
        {"\"params\"", "\"int\"", "\"absent\"", "damaged at \"absent\""},
        {"\"types\"", "\"size\": 4", "\"size\": \"4\"", "damaged at \"size\""},
        {"\"types\"", "\"kind\": \"int\"", "\"kind\": \"new\"", "damaged at \"new\""},
        {"\"types\"", "\"long long\"", "\"int**\"", "damaged at \"int**\""},
        {"\"name\": \"y\"", "\"offset\": 4", "\"offset\": 5", "damaged at \"struct toy_point\""},
        {"\"name\": \"x\"", "\"int\"", "\"toy_point\"", "damaged at \"struct toy_point\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *after = strstr(buffer_text(&saved), cases[i][0]);
        const char *at = after ? strstr(after, cases[i][1]) : NULL;
        assert_non_null(at);
        assert_null(load_edited(at, strlen(cases[i][1]), cases[i][2]));
        if (!strstr(error.text, cases[i][3]) || !strstr(error.text, path))
            fail_msg("no \"%s\" in: %s", cases[i][3], error.text);
    }
}

static void any_changed_number_is_refused_or_harmless(void **state)
{
    (void)state;
    static const char *const numbers[] = {"0", "1", "3", "9", "64", "-1", "4294967295"};
    struct rng rng = {1};
    unsigned usable = 0;
    for (unsigned round = 0; round < 100; round++) {
        const char *at = buffer_text(&saved) + rng_below(&rng, (uint32_t)saved.size);
        at += strcspn(at, "0123456789");
        struct prog prog = {.api = load_edited(at, strspn(at, "0123456789"),
                                               numbers[rng_below(&rng, COUNT_OF(numbers))])};
        if (prog.api && prog_load(&prog, EVERYTHING_PATH, NULL)) {
            forms_assert_lossless(&prog);
            usable++;
        }
        api_free(prog.api);
        prog_free(&prog);
    }
    assert_in_range(usable, 5, 95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_comes_back_the_same),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(any_changed_number_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
