// An index that was patched after each change must be the one that all the rules would give at
// once.
#include "tests/unit/support/laws.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <inttypes.h>
#include <string.h>

enum {
    APIS = 8,
    SEEDS = 3 * APIS,
};

// Each handle is made from the one before, and the last can be copied.
#define CHAIN_HEADER                                                                               \
    "struct a; struct b; struct c; struct d; struct s { int *p; int n; }; typedef void *cookie;\n" \
    "struct a *a_new(void); struct b *b_of(struct a *a); int c_open(struct c **c, struct b *b);\n" \
    "struct c *c_copy(struct c *c); struct b *b_from(struct d *d, struct s *s);\n"                 \
    "int s_init(struct s *s); int s_use(struct s *s, cookie k); int k_get(cookie *k, int n);\n"

static struct api *chain_api(void)
{
    static struct api *api;
    return api ? api : (api = header_api(CHAIN_HEADER));
}

static void describe_producers(const struct producer *list, uint32_t count, struct buffer *out)
{
    for (uint32_t i = 0; i < count; i++)
        buffer_format(out, " %s/%u", list[i].function->name, list[i].step);
    buffer_format(out, ";");
}

static void describe_usage(const struct usage *usage, struct buffer *out)
{
    buffer_format(out, "  %s: %" PRIx64 " %" PRIx64 " %d%d %s", usage->name, usage->kinds,
                  usage->pointee_kinds, usage->is_measured, usage->is_exact,
                  usage->cast ? usage->cast->name : "");
    const struct sort *sort = usage->sort;
    if (sort) {
        buffer_format(out, " %s %s %d%d%d costs %u;", sort->name, sort->type->name, sort->is_opaque,
                      sort->is_pinned, sort->needs_init, sort->cost);
        describe_producers(sort->producers, sort->producer_count, out);
        describe_producers(sort->initialisers, sort->initialiser_count, out);
        for (uint32_t i = 0; i < sort->user_count; i++)
            buffer_format(out, " %s", sort->users[i]->name);
    }
    buffer_format(out, "\n");
}

static void describe_subject(const struct subject *subject, uint32_t usages, struct buffer *out)
{
    buffer_format(out, " %" PRIx64 " weighs %u, costs %u\n", subject->kinds, subject->weight,
                  subject->weight ? subject->cost : 0);
    for (uint32_t i = 0; i < subject->rule_count; i++)
        rules_print_learned(subject->rules[i], out);
    for (uint32_t i = 0; i < usages; i++)
        describe_usage(&subject->usages[i], out);
}

static struct buffer describe(const struct rules *rules)
{
    const struct api *api = rules->api;
    struct buffer out = {0};
    for (uint32_t i = 0; i < api->function_count; i++) {
        buffer_format(&out, "%s", api->functions[i]->name);
        describe_subject(&rules->functions[i], api->functions[i]->param_count, &out);
        describe_usage(&rules->functions[i].result, &out);
    }
    for (uint32_t i = 0; i < api->header_type_count; i++)
        if (type_is_record(api->types[i]) && api->types[i] == api->types[i]->canon)
            describe_subject(&rules->records[i], api->types[i]->members->count, &out);
    for (uint32_t i = 0; i < rules->count; i++)
        buffer_format(&out, "%d", rules->items[i]->force);
    for (uint32_t i = 0; i < rules->target_count; i++)
        buffer_format(&out, " %u", rules->targets[i]->id);
    return out;
}

static void assert_as_if_new(const struct rules *rules)
{
    struct rules *fresh = rules_new_empty(rules->api);
    for (uint32_t i = 0; i < rules->count; i++)
        rules_add(fresh, rules->items[i]);
    rules_index(fresh);
    struct buffer patched = describe(rules), wanted = describe(fresh);
    assert_string_equal(buffer_text(&patched), buffer_text(&wanted));
    buffer_free(&patched);
    buffer_free(&wanted);
    rules_free(fresh);
}

static void change_at_random(struct rules *rules, struct rng *rng)
{
    struct api *api = rules->api;
    const struct rule *victim = rules->items[rng_below(rng, rules->count)];
    if (victim->source == SOURCE_FAULT && rng_percent(rng, 50)) {
        rules_remove(rules, victim);
        return;
    }
    struct buffer line = {0};
    if (rng_percent(rng, 5))
        buffer_format(&line, "func_avoid %s",
                      api->functions[rng_below(rng, api->function_count)]->name);
    else
        laws_random_rule(api, rng, &line);
    assert_true(rules_read(rules, "", buffer_text(&line), line.size,
                           rng_percent(rng, 3) ? SOURCE_USER : SOURCE_FAULT, NULL));
    buffer_free(&line);
}

static void a_patched_index_equals_a_new_one(void **state)
{
    (void)state;
    struct api *chain = chain_api(), *toy = toy_api();
    struct api *apis[APIS] = {shop_api(), toy, chain, chain, chain, chain, chain, chain};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct rng rng = {seed};
        struct rules *rules = rules_new(apis[seed % APIS]);
        for (int step = 0; step < 150; step++) {
            do
                change_at_random(rules, &rng);
            while (rng_percent(&rng, 30));
            rules_index(rules);
            assert_as_if_new(rules);
        }
        rules_free(rules);
    }
    api_free(toy);
}

static void learn(struct rules *rules, const char *line)
{
    assert_true(rules_parse(rules, "", line, strlen(line), SOURCE_FAULT, NULL));
}

static void a_handle_that_only_its_copier_makes_cannot_be_had(void **state)
{
    (void)state;
    struct rules *rules = rules_new(chain_api());
    const struct type *handle = api_type(rules->api, "struct c");
    learn(rules, "func c_copy[$0] = $non_null");
    uint32_t cost = rules_sort(rules, handle)->cost;
    assert_in_range(cost, 1, 100);
    learn(rules, "func c_open[$0][&] = $non_null");
    assert_int_equal(rules_sort(rules, handle)->cost, NO_WAY);
    rules_remove(rules, rules->items[rules->count - 1]);
    rules_index(rules);
    assert_int_equal(rules_sort(rules, handle)->cost, cost);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patched_index_equals_a_new_one),
        cmocka_unit_test(a_handle_that_only_its_copier_makes_cannot_be_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
