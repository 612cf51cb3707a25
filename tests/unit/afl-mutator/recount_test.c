// Finding afl-fuzz's count of executions among the words of its state.
#include "afl-mutator/recount.h"
#include "tests/unit/support/test.h"

static void the_one_word_that_rises_by_one_is_the_count(void **state)
{
    (void)state;
    uint64_t words[RECOUNT_WORDS] = {0};
    struct recount recount = {.state = words};
    unsigned given = 0;
    for (; recount_seek(&recount); given++) {
        words[3] += 2;
        words[9] += given % 4 != 3; // As a process id might.
        words[20]++;
    }
    recount_add(&recount, 1000);
    assert_int_equal(words[20], given + 1000);
    assert_int_equal(words[3], 2 * given);
}

static void nothing_is_written_if_two_words_do(void **state)
{
    (void)state;
    uint64_t words[RECOUNT_WORDS] = {0};
    struct recount recount = {.state = words};
    unsigned given = 0;
    for (; recount_seek(&recount); given++)
        words[5] = ++words[6];
    recount_add(&recount, 1000);
    assert_true(words[5] == given && words[6] == given);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_one_word_that_rises_by_one_is_the_count),
        cmocka_unit_test(nothing_is_written_if_two_words_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
