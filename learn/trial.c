#include "learn/trial.h"

#include "base/hash.h"
#include "base/warning.h"
#include "learn/edges.h"
#include "learn/teach.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"

enum {
    MOST_BREACHES = 8,
    MOST_HEARD = 128, // Tests, for one new rule.
    LEAST_LOSS = 16,  // Edges.
    LEAST_LOSERS = 6,
    MENDINGS = 3, // Mending may draw values, and one draw may be unlucky.
};

// The rule is widened just enough.
static void widen(struct learner *learner, struct prog *prog, const struct breach *breach)
{
    struct lesson lesson = {*breach->rule, prog, false};
    struct slot slot;
    lifetime_until(prog, learner->rules, breach->stmt->index);
    const struct value *value =
        lesson.rule.function && slot_find(prog, learner->rules, prog->stmts[breach->stmt->index],
                                          &lesson.rule.path, &slot)
            ? slot_value(&slot)
            : NULL;
    teach_forget(learner, breach->rule);
    if (!value || value->kind != VALUE_INT || lesson.rule.operands[1].kind != OPERAND_NUMBER ||
        value->bits == INT64_MAX || (!value->type->is_signed && value->bits > INT64_MAX))
        return;
    __int128 low = MIN_OF(lesson.rule.operands[0].number, (int64_t)value->bits);
    __int128 high = MAX_OF(lesson.rule.operands[1].number - 1, (int64_t)value->bits);
    vouch_widen(learner, lesson.rule.function, &lesson.rule.path, &low, &high);
    lesson.rule.operands[0].number = (int64_t)low;
    lesson.rule.operands[1].number = (int64_t)MIN_OF(high + 1, INT64_MAX);
    teach(learner, &lesson, "a test passes %lld", (long long)value->bits);
}

// The first call that the test gave the struct to is what sets it up. False if there is none.
static bool add_initialiser(struct learner *learner, struct prog *prog, const struct breach *breach)
{
    struct lesson lesson = {*breach->rule, prog, false};
    const struct stmt *object = stmt_object(breach->stmt->operands[lesson.rule.path.steps[0]]);
    for (uint32_t i = 0; i < breach->stmt->index; i++) {
        const struct stmt *call = prog->stmts[i];
        for (uint32_t j = 0; call->kind == STMT_CALL && j < call->operand_count; j++) {
            if (stmt_object(call->operands[j]) != object)
                continue;
            lesson.rule.other = call->function;
            lesson.rule.operands[0].number = j;
            return call->function != breach->stmt->function &&
                   teach(learner, &lesson, "a test sets it up so");
        }
    }
    return false;
}

// False if the rule stands as it was.
static bool give_way(struct learner *learner, struct prog *prog, const struct breach *breach)
{
    const struct rule *rule = breach->rule;
    struct lesson doubt = {
        {RULE_ANY, .function = rule->function, .record = rule->record, .path = rule->path},
        prog,
        false};
    if (rule->source != SOURCE_FAULT)
        return rule->is_guess && teach(learner, &doubt, "a test does otherwise");
    if (rule->kind == RULE_INIT_WITH && rule->function)
        return add_initialiser(learner, prog, breach);
    if (rule->kind == RULE_RANGE)
        widen(learner, prog, breach);
    else
        teach_forget(learner, rule);
    return true;
}

// A recording has no true size for a buffer, and gives none from malloc unless a rule asks.
static bool can_be_shown_wrong(const struct rule *rule)
{
    return !rule_has(rule, TRAIT_UNRECORDED);
}

static bool may_give_way(const struct rule *rule, const void *context)
{
    (void)context;
    return can_be_shown_wrong(rule) && (rule->source == SOURCE_FAULT || rule->is_guess);
}

void trial_by_test(struct learner *learner, struct prog *prog)
{
    enum rule_basis basis = learner->basis;
    learner->basis = BASIS_TEST;
    struct breach breach;
    for (int tries = 0; tries < MOST_BREACHES; tries++)
        if (refine_check_some(prog, learner->rules, may_give_way, NULL, &breach) ||
            !give_way(learner, prog, &breach))
            break;
    learner->basis = basis;
}

void trial_by_tests(struct learner *learner)
{
    struct recorded_tests tests = vouch_tests(learner, NULL);
    struct prog prog = {.api = learner->api};
    for (uint32_t i = 0; i < tests.count; i++) {
        prog_copy(&prog, &tests.items[i]->prog);
        trial_by_test(learner, &prog);
    }
    prog_free(&prog);
}

static bool is_same_rule(const struct rule *rule, const void *other)
{
    return rule == other;
}

bool trial_refutes(struct learner *learner, const struct rule *rule)
{
    // A test that has another initialiser only adds an alternative. One that seems to misuse what
    // is released speaks against the object's maker, and not against the release.
    if (!can_be_shown_wrong(rule) || rule->kind == RULE_INIT_WITH ||
        rule_has(rule, TRAIT_CONSUMES) || !(rule->function || rule->record))
        return false;
    struct recorded_tests tests = vouch_tests(learner, rule->function);
    for (uint32_t i = 0; i < tests.count; i += tests.count / MOST_HEARD + 1)
        if (!refine_check_some(&tests.items[i]->prog, learner->rules, is_same_rule, rule, NULL))
            return true;
    return false;
}

static bool is_unwarned(const struct rule *rule, const void *warned)
{
    return rule->source == SOURCE_USER && can_be_shown_wrong(rule) &&
           !table_get(warned, (uintptr_t)rule);
}

void trial_warn(struct learner *learner)
{
    struct recorded_tests tests = vouch_tests(learner, NULL);
    struct table warned = {0};
    struct buffer line = {0};
    struct breach breach;
    for (uint32_t i = 0; i < tests.count; i++) {
        struct recorded_test *test = tests.items[i];
        while (!refine_check_some(&test->prog, learner->rules, is_unwarned, &warned, &breach)) {
            table_put(&warned, (uintptr_t)breach.rule, test);
            line.size = 0;
            rule_print(breach.rule, &line);
            warning_print(
                "a recorded test breaks your rule `%s`: in %s, %s. Such seeds are changed "
                "to keep the rule, and may then cover far less; if the test is right, "
                "take the rule out of user.rules",
                buffer_text(&line), test->path, breach.why);
        }
    }
    buffer_free(&line);
    table_free(&warned);
}

struct tally {
    uint32_t mended, losers;
};

// 0 unless the program gets to its end.
static uint32_t edges_of(struct learner *learner, const struct prog *prog)
{
    uint32_t count = 0;
    if (learner_run(learner, prog, RUN_TRACED, LEARNER_TIMEOUT_MS)->outcome != OUTCOME_DONE)
        return 0;
    const uint8_t *counts = learner_edges(learner, prog_target(prog)->function, &count);
    return edges_covered(counts, count);
}

static bool loses_much(struct learner *learner, const struct prog *prog, uint32_t edges)
{
    struct prog mended = {.api = learner->api};
    struct generator generator = {.prog = &mended, .rules = learner->rules, .rng = &learner->rng};
    bool loses = true;
    for (int tries = 0; loses && tries < MENDINGS; tries++) {
        prog_copy(&mended, prog);
        uint32_t left = refine(&generator) ? edges_of(learner, &mended) : 0;
        loses = left * 2 < edges && left + LEAST_LOSS <= edges;
    }
    prog_free(&mended);
    return loses;
}

// False if the program has been counted before.
static bool is_new_to_trial(struct learner *learner)
{
    const struct buffer *program = runner_program(learner->runner);
    bool *is_counted = table_obtain(&learner->tallies, hash_bytes(program->data, program->size, 0),
                                    &learner->arena, sizeof *is_counted);
    return !*is_counted && (*is_counted = true);
}

void trial_by_coverage(struct learner *learner, struct prog *prog)
{
    struct breach breach;
    if (refine_check(prog, learner->rules, &breach) || !breach.rule ||
        !rules_can_loosen(breach.rule))
        return;
    const struct rule *rule = breach.rule;
    uint32_t edges = edges_of(learner, prog);
    if (edges < LEAST_LOSS || !is_new_to_trial(learner))
        return;
    struct tally *tally = table_obtain(&learner->tallies, hash_number((uintptr_t)rule, 0),
                                       &learner->arena, sizeof *tally);
    tally->mended++;
    tally->losers += loses_much(learner, prog, edges);
    struct lesson lesson = {
        {RULE_LOOSE, .function = rule->function, .record = rule->record, .path = rule->path},
        prog,
        false};
    if (tally->losers >= LEAST_LOSERS && tally->losers * 2 > tally->mended)
        teach(learner, &lesson, "a learned rule took most of their edges from %u clean programs",
              tally->losers);
}
