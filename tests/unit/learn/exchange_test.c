// Rules on their way between learners: in one campaign folder, and between two by way of out/.
#include "base/file.h"
#include "base/process.h"
#include "learn/teach.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define ONE "func take_int[$0] = 1"
#define TWO "func take_text[$0] = $non_null"

static struct arena arena;
static const char *root;
static struct learner *learners[8];
static size_t learner_count;

static const char *at(const char *name)
{
    return arena_format(&arena, "%s/%s", root, name);
}

static void put(const char *name, const char *text)
{
    const char *path = at(name);
    assert_true(
        file_make_folder(arena_format(&arena, "%.*s", (int)(file_name(path) - path), path), NULL));
    assert_true(file_write(path, text, strlen(text), NULL));
}

// Empty when the file is missing.
static const char *get(const char *name)
{
    struct buffer text = {0};
    file_read(at(name), LIMIT_RULES_SIZE, &text, NULL);
    const char *copy = arena_format(&arena, "%s", buffer_text(&text));
    buffer_free(&text);
    return copy;
}

// A learner without a harness, for the instance `name` of the campaign `dir`.
static struct learner *join(const char *dir, const char *name)
{
    struct learner *learner = learners[learner_count++] = memory_alloc(sizeof *learner);
    learner->api = learner->pool.scratch.api = shop_api();
    learner->dir = (char *)at(dir);
    learner->instance = arena_format(&arena, "%s/out/%s", learner->dir, name);
    assert_true(file_make_folder(learner->instance, NULL));
    learner->rules = rules_load(learner->api, learner->dir, NULL);
    rule_history_add_rules(&learner->saved, learner->rules);
    return learner;
}

static const struct rule *find(const struct learner *learner, const char *line)
{
    const struct rule *found = NULL;
    struct buffer text = {0};
    for (uint32_t i = 0; i < learner->rules->count; i++) {
        const struct rule *rule = learner->rules->items[i];
        text.size = 0;
        rule_print(rule, &text);
        if (rule->source == SOURCE_FAULT && strcmp(buffer_text(&text), line) == 0)
            found = rule;
    }
    buffer_free(&text);
    return found;
}

static void save(struct learner *learner)
{
    teach_save(learner);
    assert_string_equal(learner->failure.text, "");
}

static void learn(struct learner *learner, const char *line)
{
    assert_true(rules_parse(learner->rules, "", line, strlen(line), SOURCE_FAULT, NULL));
    learner->version++;
}

static void drop(struct learner *learner, const char *line)
{
    assert_non_null(find(learner, line));
    teach_forget(learner, find(learner, line));
}

static void carry(const char *from, const char *to)
{
    put(arena_format(&arena, "%s/callfuzz_rules", to),
        get(arena_format(&arena, "%s/callfuzz_rules", from)));
}

static int set_up(void **state)
{
    (void)state;
    root = mkdtemp(arena_format(&arena, "/tmp/callfuzz-test-XXXXXX"));
    return root ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    while (learner_count > 0)
        learner_close(learners[--learner_count]);
    file_empty_folder(root);
    rmdir(root);
    arena_free(&arena);
    return 0;
}

static void a_rule_comes_into_force_for_the_others(void **state)
{
    (void)state;
    struct learner *a = join("work", "a"), *b = join("work", "b");
    save(b);
    uint64_t version = b->version;
    learn(a, ONE " // fault: it was seen");
    save(a);
    save(b);
    assert_string_equal(find(b, ONE)->evidence, "it was seen");
    assert_int_equal(b->version, version + 1);
    save(a);
    save(b);
    assert_int_equal(b->version, version + 1);
}

static void a_dropped_rule_is_not_revived_but_can_be_learned_again(void **state)
{
    (void)state;
    put("work/learned.rules", ONE "\n");
    struct learner *a = join("work", "a"), *b = join("work", "b");
    save(b);
    drop(a, ONE);
    save(a);
    learn(b, TWO);
    save(b);
    assert_null(find(b, ONE));
    assert_null(strstr(get("work/learned.rules"), ONE));
    learn(b, ONE);
    save(b);
    save(a);
    assert_non_null(find(a, ONE));
    assert_non_null(find(a, TWO));
}

static void saving_at_once_loses_nothing(void **state)
{
    (void)state;
    enum {
        WRITERS = 4,
        EACH = 20
    };
    pid_t writers[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        struct learner *learner = join("work", arena_format(&arena, "%d", i));
        if ((writers[i] = fork()) != 0)
            continue;
        for (int j = 0; j < EACH; j++) {
            learn(learner, arena_format(&arena, "func take_int[$0] = %d", i * EACH + j));
            teach_save(learner);
        }
        _exit(learner->failed);
    }
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(process_wait(writers[i]), 0);
    const struct learner *reader = join("work", "reader");
    for (int i = 0; i < WRITERS * EACH; i++)
        assert_non_null(find(reader, arena_format(&arena, "func take_int[$0] = %d", i)));
}

static void a_drop_travels_and_an_old_copy_does_not_undo_it(void **state)
{
    (void)state;
    struct learner *here = join("here", "a"), *there = join("there", "b");
    learn(here, ONE);
    save(here);
    carry("here/out/a", "there/out/a");
    save(there);
    drop(there, ONE);
    save(there);
    carry("here/out/a", "there/out/a");
    save(there);
    assert_null(find(there, ONE));
    carry("there/out/b", "here/out/b");
    save(here);
    assert_null(find(here, ONE));
}

static void a_line_that_a_person_deletes_is_dropped(void **state)
{
    (void)state;
    struct learner *a = join("work", "a");
    learn(a, ONE "\n" TWO);
    save(a);
    put("work/learned.rules", TWO "\n");
    save(a);
    assert_null(find(a, ONE));
    assert_non_null(find(a, TWO));
}

static void rules_that_this_learner_has_no_use_for_are_kept(void **state)
{
    (void)state;
    put("work/user.rules", ONE "\n");
    put("work/out/far/callfuzz_rules", "callfuzz rule history 1\n1 " ONE "\n1 func gone[$0] = 1\n");
    struct learner *a = join("work", "a");
    save(a);
    learn(a, TWO);
    save(a);
    assert_non_null(strstr(get("work/out/a/callfuzz_rules"), "\n1 " ONE "\n"));
    assert_non_null(strstr(get("work/out/a/callfuzz_rules"), "\n1 func gone[$0] = 1\n"));
}

static void a_witness_follows_its_rule_even_when_it_comes_late(void **state)
{
    (void)state;
    put("work/out/far/callfuzz_rules",
        "callfuzz rule history 1\n1 " ONE " // fault: seen [witnesses/fault-1]\n");
    struct learner *a = join("work", "a");
    save(a);
    save(a);
    put("work/out/far/callfuzz_witnesses/fault-1", "program");
    save(a);
    assert_string_equal(get("work/witnesses/fault-1"), "program");
    assert_string_equal(get("work/out/a/callfuzz_witnesses/fault-1"), "program");
}

static void a_copy_that_is_cut_short_gives_its_whole_lines_and_a_newer_is_refused(void **state)
{
    (void)state;
    put("work/out/far/callfuzz_rules", "callfuzz rule history 1\njunk\n1 " TWO "\n1 " ONE);
    struct learner *a = join("work", "a");
    save(a);
    assert_non_null(find(a, TWO));
    assert_null(find(a, ONE));
    put("work/out/far/callfuzz_rules", "callfuzz rule history 2\n");
    teach_save(a);
    assert_non_null(strstr(a->failure.text, "far/callfuzz_rules has format version 2"));
}

static void a_write_without_room_leaves_the_old_rules_whole(void **state)
{
    (void)state;
    struct learner *a = join("work", "a");
    learn(a, ONE);
    save(a);
    const char *before = get("work/learned.rules");
    pid_t writer = fork();
    if (writer == 0) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){50, 50});
        learn(a, TWO);
        teach_save(a);
        _exit(a->failed && strstr(a->failure.text, "cannot write") ? 0 : 1);
    }
    assert_int_equal(process_wait(writer), 0);
    assert_string_equal(get("work/learned.rules"), before);
    assert_false(file_exists(at(arena_format(&arena, "work/.partial-%d", (int)writer))));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_rule_comes_into_force_for_the_others),
        TEST(a_dropped_rule_is_not_revived_but_can_be_learned_again),
        TEST(saving_at_once_loses_nothing),
        TEST(a_drop_travels_and_an_old_copy_does_not_undo_it),
        TEST(a_line_that_a_person_deletes_is_dropped),
        TEST(rules_that_this_learner_has_no_use_for_are_kept),
        TEST(a_witness_follows_its_rule_even_when_it_comes_late),
        TEST(a_copy_that_is_cut_short_gives_its_whole_lines_and_a_newer_is_refused),
        TEST(a_write_without_room_leaves_the_old_rules_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
