#include "learn/vouch.h"

#include "base/file.h"
#include "learn/learner.h"
#include "prog/generate/lifetime.h"
#include "prog/slot.h"

#include <string.h>

enum {
    MOST_STATEMENTS = 1 << 18, // Of all the tests that are held in memory.
};

void vouch_free(struct vouch *vouch)
{
    for (uint32_t i = 0; i < vouch->all.count; i++)
        prog_free(&vouch->all.items[i]->prog);
    table_free(&vouch->by_function);
    arena_free(&vouch->arena);
    *vouch = (struct vouch){0};
}

static void file_test(struct vouch *vouch, struct recorded_test *test)
{
    ARENA_PUSH(&vouch->arena, vouch->all.items, vouch->all.count, test);
    for (uint32_t i = 0; i < test->prog.count; i++) {
        const struct stmt *call = test->prog.stmts[i];
        if (call->kind != STMT_CALL)
            continue;
        struct recorded_tests *callers =
            table_obtain(&vouch->by_function, call->function->hash, &vouch->arena, sizeof *callers);
        if (!callers->count || callers->items[callers->count - 1] != test)
            ARENA_PUSH(&vouch->arena, callers->items, callers->count, test);
    }
}

static void load(struct vouch *vouch, struct api *api, const char *dir)
{
    struct file_list seeds = {0};
    file_list(file_join(&vouch->arena, dir, "seeds"), &vouch->arena, &seeds);
    for (size_t i = 0, statements = 0; i < seeds.count && statements < MOST_STATEMENTS; i++) {
        if (strncmp(file_name(seeds.paths[i]), VOUCH_SEED_PREFIX, strlen(VOUCH_SEED_PREFIX)) != 0)
            continue;
        struct recorded_test *test = arena_alloc(&vouch->arena, sizeof *test);
        *test = (struct recorded_test){{.api = api}, seeds.paths[i]};
        if (prog_load(&test->prog, test->path, NULL))
            file_test(vouch, test);
        else
            prog_free(&test->prog);
        statements += test->prog.count;
    }
    vouch->is_loaded = true;
}

struct recorded_tests vouch_tests(struct learner *learner, const struct function *function)
{
    struct vouch *vouch = &learner->vouch;
    if (!vouch->is_loaded)
        load(vouch, learner->api, learner->dir);
    const struct recorded_tests *tests =
        function ? table_get(&vouch->by_function, function->hash) : &vouch->all;
    return tests ? *tests : (struct recorded_tests){0};
}

// Goes through the values that tests pass at one path.
struct passing {
    struct learner *learner;
    const struct function *function;
    const struct rule_path *path;
    uint32_t test, stmt;
};

// NULL after the last.
static const struct value *next_value(struct passing *at)
{
    const struct rules *rules = at->learner->rules;
    struct recorded_tests tests = vouch_tests(at->learner, at->function);
    for (; at->test < tests.count; at->test++, at->stmt = 0) {
        struct prog *prog = &tests.items[at->test]->prog;
        while (at->stmt < prog->count) {
            struct stmt *call = prog->stmts[at->stmt++];
            struct slot slot;
            if (call->kind != STMT_CALL || call->function != at->function)
                continue;
            lifetime_until(prog, rules, call->index);
            if (slot_find(prog, rules, call, at->path, &slot) && slot_value(&slot))
                return slot_value(&slot);
        }
    }
    return NULL;
}

static bool read_number(const struct value *value, uint64_t *bits)
{
    *bits = value->kind == VALUE_LENGTH ? stmt_length(value->place.stmt) : value->bits;
    return type_is_integer(value->type) &&
           (value->kind == VALUE_INT || value->kind == VALUE_ZERO || value->kind == VALUE_LENGTH);
}

bool vouch_for_number(struct learner *learner, const struct function *function,
                      const struct rule_path *path, uint64_t bits)
{
    struct passing passing = {learner, function, .path = path};
    uint64_t passed = 0;
    for (const struct value *value; (value = next_value(&passing));)
        if (read_number(value, &passed) && passed == bits)
            return true;
    return false;
}

bool vouch_for_null(struct learner *learner, const struct function *function,
                    const struct rule_path *path)
{
    struct passing passing = {learner, function, .path = path};
    for (const struct value *value; (value = next_value(&passing));)
        if (value->type->kind == TYPE_POINTER && value->kind == VALUE_ZERO)
            return true;
    return false;
}

void vouch_widen(struct learner *learner, const struct function *function,
                 const struct rule_path *path, __int128 *low, __int128 *high)
{
    struct passing passing = {learner, function, .path = path};
    uint64_t bits = 0;
    for (const struct value *value; (value = next_value(&passing));) {
        if (!read_number(value, &bits))
            continue;
        __int128 number = value->type->is_signed ? (__int128)(int64_t)bits : (__int128)bits;
        *low = MIN_OF(*low, number);
        *high = MAX_OF(*high, number);
    }
}

static bool follows(const struct prog *prog, const struct stmt *call, const struct function *first)
{
    for (uint32_t i = 0; i < call->index; i++) {
        const struct stmt *earlier = prog->stmts[i];
        if (earlier->kind == STMT_CALL && earlier->function == first &&
            (stmt_takes(call, earlier) || calls_share_object(earlier, call)))
            return true;
    }
    return false;
}

bool vouch_for_order(struct learner *learner, const struct function *first,
                     const struct function *second)
{
    struct recorded_tests tests = vouch_tests(learner, second);
    for (uint32_t i = 0; i < tests.count; i++) {
        const struct prog *prog = &tests.items[i]->prog;
        for (uint32_t j = 0; j < prog->count; j++)
            if (prog->stmts[j]->kind == STMT_CALL && prog->stmts[j]->function == second &&
                follows(prog, prog->stmts[j], first))
                return true;
    }
    return false;
}
