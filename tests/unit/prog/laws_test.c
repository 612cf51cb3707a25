// Checks the laws of tests/unit/support/laws.h on thousands of seeded programs.
#include "base/file.h"
#include "tests/unit/support/laws.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <stdio.h>

enum {
    APIS = 3,
};

static struct api *apis[APIS];

static int read_headers(void **state)
{
    (void)state;
    struct buffer odd = {0};
    bool read = file_read("tests/fixtures/gen/odd.h", 1 << 20, &odd, NULL);
    apis[0] = shop_api();
    apis[1] = toy_api();
    apis[2] = header_api(buffer_text(&odd));
    buffer_free(&odd);
    return read ? 0 : -1;
}

static void report(const struct laws *laws, const char *law, const char *evidence)
{
    fprintf(stderr, "%s", evidence);
    fail_msg("with seed %llu, it is not true that %s", (unsigned long long)laws->seed, law);
}

static struct laws check(const struct rules *rules, uint64_t seed, uint32_t count)
{
    struct laws laws = {.rules = rules, .seed = seed, .broken = report};
    laws_check(&laws, count);
    return laws;
}

static struct rules *random_rules(struct api *api, uint64_t seed, uint32_t count)
{
    struct rng rng = {seed};
    struct buffer text = {0};
    for (uint32_t i = 0; i < count; i++)
        laws_random_rule(api, &rng, &text);
    struct rules *rules = rules_new(api);
    assert_true(rules_parse(rules, "random", buffer_text(&text), text.size, SOURCE_USER, NULL));
    buffer_free(&text);
    return rules;
}

static void laws_hold_under_hints(void **state)
{
    (void)state;
    for (size_t i = 0; i < APIS; i++) {
        struct rules *rules = rules_new(apis[i]);
        struct laws laws = check(rules, i, 5000);
        assert_in_range(laws.refined, laws.tried * 99 / 100, laws.tried);
        assert_true(laws.candidates > 100);
        rules_free(rules);
    }
}

static void laws_hold_under_random_rules(void **state)
{
    (void)state;
    uint32_t tried = 0;
    uint32_t refined = 0;
    for (uint64_t seed = 0; seed < 75; seed++) {
        struct api *api = apis[seed % APIS];
        struct rules *rules = random_rules(api, seed, api->function_count);
        struct laws laws = check(rules, seed, 300);
        tried += laws.tried;
        refined += laws.refined;
        rules_free(rules);
    }
    // Some of the rules contradict each other.
    assert_in_range(refined, tried * 9 / 10, tried);
}

static void equal_seeds_agree(void **state)
{
    (void)state;
    struct rules *rules = random_rules(apis[0], 1, 40);
    uint64_t digest = check(rules, 7, 500).digest;
    assert_int_not_equal(check(rules, 8, 500).digest, digest);
    assert_int_equal(check(rules, 7, 500).digest, digest);
    rules_free(rules);
}

static void random_rules_print_and_parse_back(void **state)
{
    (void)state;
    for (size_t i = 0; i < APIS; i++) {
        struct rules *rules = random_rules(apis[i], i, 1000);
        struct buffer text = {0};
        for (uint32_t j = 0; j < rules->count; j++) {
            rule_print(rules->items[j], &text);
            buffer_format(&text, "\n");
        }
        // A rule that came back as another would be added, where an equal one is not.
        uint32_t count = rules->count;
        struct error error = {""};
        rules_parse(rules, "again", buffer_text(&text), text.size, SOURCE_HEADER, &error);
        assert_string_equal(buffer_text(&rules->warnings), "");
        assert_int_equal(rules->count, count);
        buffer_free(&text);
        rules_free(rules);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(laws_hold_under_hints),
        cmocka_unit_test(laws_hold_under_random_rules),
        cmocka_unit_test(equal_seeds_agree),
        cmocka_unit_test(random_rules_print_and_parse_back),
    };
    return cmocka_run_group_tests(tests, read_headers, NULL);
}
