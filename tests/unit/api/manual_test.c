// From a header's comments to the sentences that say something, and to the rules that they state.
#include "api/manual.h"
#include "prog/rules/rules.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <string.h>

static struct arena arena;

static void assert_text(const char *found, const char *expected)
{
    assert_string_equal(found ? found : "(none)", expected ? expected : "(none)");
}

static void assert_quote(const struct api *api, const char *name, const char *expected)
{
    assert_text(manual_quote(&arena, api_function(api, name)), expected);
}

static void comments_go_to_their_declarations(void **state)
{
    (void)state;
    struct api *api = header_api("/* Copyright nobody. */\n"
                                 "void bare(void);\n\n"
                                 "/** @brief Fills \\p out, e.g. with\n"
                                 " * <b>zeros</b>.\n"
                                 " * @code\n * fill(0);\n * @endcode\n"
                                 " * @param[out] out Where to.\n"
                                 " * @return #OK\n"
                                 " * @see bare */\n"
                                 "#if 1\n"
                                 "int fill(char *);\n"
                                 "int after_fill(void);\n"
                                 "#endif\n\n"
                                 "// Two lines\n// of text.\n"
                                 "void first(void); // Quick.\n"
                                 "void second(void);\n\n"
                                 "void beside(int a, /* The one. */\n"
                                 "            int b /* The other. */);\n\n"
                                 "/** @copydoc fill */\n"
                                 "int refill(char *out);\n\n"
                                 "/**\n * Wraps.\n * @text: gets |text| \xc3\xa9\n */\n"
                                 "#define wrap(text) fill(text)\n");
    assert_quote(api, "bare", NULL);
    assert_quote(api, "fill", "Fills `out`, e.g. with zeros. Returns OK. out: Where to.");
    assert_quote(api, "after_fill", NULL);
    assert_quote(api, "first", "Two lines of text. Quick.");
    assert_quote(api, "second", "Two lines of text.");
    assert_quote(api, "beside", "a: The one. b: The other.");
    assert_quote(api, "refill", "Fills `out`, e.g. with zeros. Returns OK. out: Where to.");
    assert_quote(api, "wrap", "Wraps. text: gets `text` \xc3\xa9.");
    api_free(api);

    api =
        header_api("/* Caf\xe9\xc2\xa0\x1b[0m.\r * Old. */\rvoid old(void);\r\rvoid bare(void);\r");
    assert_quote(api, "old", "Caf\\xe9 \\x1b[0m. Old.");
    assert_quote(api, "bare", NULL);
    api_free(api);

    api = header_api("void one(void);\n/* Does one. */\n\nvoid two(void);\n/* Does two. */\n\n"
                     "void three(void);\n");
    assert_quote(api, "one", "Does one.");
    assert_quote(api, "two", "Does two.");
    assert_quote(api, "three", NULL);
    api_free(api);
}

static struct api *api_with(const char *comment, const char *result)
{
    return header_api(arena_format(&arena,
                                   "#define ROOM 16\nstruct box;\nvoid start(struct box *box);\n\n"
                                   "/** %s */\n%s f(struct box *box, char *dest, struct box *lid, "
                                   "const char *text, struct box **more, int level);\n",
                                   comment, result));
}

static void sentences_are_about_their_arguments(void **state)
{
    (void)state;
    static const struct {
        const char *comment;
        enum saying saying;
        const char *arguments; // Those of which it is said; "*" is the whole call.
    } cases[] = {
        {"`level` must be a multiple of 8.", SAYS_DEMAND, "*5"},
        {"@param level From 1 to 9.", SAYS_DEMAND, "*5"},
        {"The destination buffer has to hold twice the length of text.", SAYS_DEMAND, "*1"},
        {"The behaviour is undefined if text is empty.", SAYS_DEMAND, "*3"},
        {"The text does not have to be terminated.", SAYS_DEMAND, ""},
        {"box must not be NULL, and dest must be aligned.", SAYS_DEMAND, "*1"},
        {"@param dest Must be freed by the caller.", SAYS_DEMAND, ""},
        {"@param dest The caller must *not* free it.", SAYS_DEMAND, ""},
        {"Passing NULL as box is undefined behaviour.", SAYS_DEMAND, ""},
        {"Returns -1 if text is not a valid level.", SAYS_TOLERANCE, "*3"},
        {"It must be called after start().", SAYS_ORDER, "*"},
        {"If it fails, start must be called.", SAYS_ORDER, "*"},
        {"It can be used after a while.", SAYS_ORDER, ""},
        {"Reads box, and returns -1 if level is out of range.", SAYS_TOLERANCE, "*5"},
        {"@return NULL in case of a boundary violation", SAYS_TOLERANCE, "*5"},
        {"If level is out of range, the result returned is undefined.", SAYS_TOLERANCE, ""},
        {"@param lid The lid, or NULL.", SAYS_NULL_OK, "*2"},
        {"@param lid Used if text is NULL.", SAYS_NULL_OK, "*3"},
        {"@param lid May not be NULL.", SAYS_NULL_OK, ""},
        {"Sets it. Internal API.", SAYS_PRIVATE, "*"},
        {"Do not call this function directly.", SAYS_PRIVATE, "*"},
        {"Internal state is reset. Returns the private key.", SAYS_PRIVATE, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct api *api = api_with(cases[i].comment, "int");
        const char *found = "";
        for (int j = MANUAL_WHOLE_CALL; j < 6; j++)
            if (manual_find(&arena, api_function(api, "f"), j, cases[i].saying))
                found = arena_format(&arena, "%s%c", found, j < 0 ? '*' : '0' + j);
        if (strcmp(found, cases[i].arguments) != 0)
            fail_msg("\"%s\" is said of \"%s\"", cases[i].comment, found);
        api_free(api);
    }
}

static void plain_statements_give_rules(void **state)
{
    (void)state;
    static const struct {
        const char *comment, *result, *rule;
    } cases[] = {
        {"@param lid The lid, must not be NULL.", "int", "func f[$2] = $non_null"},
        {"lid must not be NULL unless level is 0.", "int", ""},
        {"dest must be at least ROOM bytes.", "int", "func f[$1] = $arr_len(16)"},
        {"dest must hold at least 3 * level bytes.", "int", "func f[$1] = $len_factors(3, $5)"},
        {"dest must hold at least level + 1 bytes.", "int", ""},
        {"level must be between 1 and ROOM.", "int", "func f[$5] = $range(1, 17)"},
        {"@param level Effort (0..9).", "int", "func f[$5] = $range(0, 10)"},
        {"@param level From 0 to 9. -1 chooses.", "int", ""},
        {"level must be between 1 and 9. Fails if level is out of range.", "int", ""},
        {"@param text A NUL-terminated name.", "int", "func f[$3] = $string"},
        {"@param text A name, not NUL-terminated.", "int", ""},
        {"@return 0 on success", "int", "func f[$ret] = $success(== 0)"},
        {"Returns a count, or a negative value on error.", "int", "func f[$ret] = $success(>= 0)"},
        {"Returns > 0 on success.", "int", ""},
        {"It must be called after start().", "int", "ctx f[$0] <- start ?"},
        {"The result must not be freed.", "char *", "func f[$ret] = $borrowed"},
        {"Takes ownership of lid.", "int", "func f[$2] = $taken_by($0)"},
        {"It does not take ownership of lid.", "int", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct api *api = api_with(cases[i].comment, cases[i].result);
        struct rules *rules = rules_new(api);
        struct buffer found = {0};
        for (uint32_t j = 0; j < rules->count; j++)
            if (rules->items[j]->is_documented)
                rule_print(rules->items[j], &found);
        if (strcmp(buffer_text(&found), cases[i].rule) != 0)
            fail_msg("\"%s\" gives \"%s\"", cases[i].comment, buffer_text(&found));
        buffer_free(&found);
        rules_free(rules);
        api_free(api);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_go_to_their_declarations),
        cmocka_unit_test(sentences_are_about_their_arguments),
        cmocka_unit_test(plain_statements_give_rules),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
