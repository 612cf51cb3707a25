// Reading a text as tokens, and writing new ones from what is known to follow what.
#include "afl-mutator/text/compose.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <string.h>

enum {
    TRIES = 2000,
};

static struct arena arena;
static struct language *language;

static struct word word_of(const char *text)
{
    return (struct word){(const uint8_t *)text, (uint32_t)strlen(text)};
}

static void teach(const char *text)
{
    struct lexeme lexemes[MOST_LEXEMES];
    struct cursor cursor = {0};
    uint32_t count = language_read(language, word_of(text), lexemes);
    for (uint32_t i = 0; i < count; i++) {
        language_note_step(language, &cursor, lexemes[i].token, true);
        language_advance(language, &cursor, lexemes[i].token);
    }
    language_note_end(language, &cursor);
    language_note_text(language, word_of(text), true);
}

static int open_language(void **state)
{
    (void)state;
    language = arena_alloc(&arena, sizeof *language);
    language_open(language, &arena);
    static const char *const words[] = {"make", "put", "into", "<="};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        language_add_token(language, word_of(words[i]));
    for (uint16_t i = 0; i < language->token_count; i++) {
        language->tokens[i].is_reserved = true;
        if (*language->tokens[i].text.bytes == ';')
            language->separator = i;
    }
    teach("make a ( b ) ; put 1 into a");
    teach("make c ( d ) ; put 2 into c ; put 3 into c");
    return 0;
}

static int close_language(void **state)
{
    (void)state;
    language_close(language);
    arena_free(&arena);
    return 0;
}

static void a_text_is_read_as_the_longest_tokens(void **state)
{
    (void)state;
    struct lexeme lexemes[MOST_LEXEMES];
    assert_int_equal(language_read(language, word_of("PUT 1.5<='a b' maker \"open"), lexemes), 7);
    assert_true(language->tokens[lexemes[0].token].is_keyword);
    assert_int_equal(lexemes[1].token, TOKEN_NUMBER);
    assert_int_equal(lexemes[2].end - lexemes[2].start, 2);
    assert_int_equal(lexemes[3].token, TOKEN_SINGLE_QUOTED);
    assert_int_equal(lexemes[4].token, TOKEN_NAME);
}

static unsigned count_matches(const char *text, const char *pattern)
{
    struct rules *rules = shop_rules("");
    struct rng rng = {1};
    struct buffer out = {0};
    unsigned matches = 0;
    for (int i = 0; i < TRIES; i++) {
        compose(language, rules->api, &rng,
                (struct source_text){word_of(text), .viable = UINT32_MAX}, &out);
        matches += story_matches(buffer_text(&out), pattern);
    }
    buffer_free(&out);
    rules_free(rules);
    return matches;
}

#define SENTENCE "(make [^ ]+ \\( [^ ]+ \\)|put [^ ]+ into [^ ]+)"

static void most_new_texts_keep_to_the_language(void **state)
{
    (void)state;
    assert_true(count_matches("make e ( f ) ; put 4 into e", "^" SENTENCE "( ; " SENTENCE ")*$") >
                TRIES / 2);
}

static void a_name_is_used_in_the_role_that_it_was_defined_for(void **state)
{
    (void)state;
    unsigned right = count_matches("make e ( f )", "^make e \\( f \\) ; put [^ ]+ into e");
    unsigned wrong = count_matches("make e ( f )", "^make e \\( f \\) ; put [^ ]+ into f");
    assert_true(right > 4 * wrong && right > TRIES / 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_is_read_as_the_longest_tokens),
        cmocka_unit_test(most_new_texts_keep_to_the_language),
        cmocka_unit_test(a_name_is_used_in_the_role_that_it_was_defined_for),
    };
    return cmocka_run_group_tests(tests, open_language, close_language);
}
