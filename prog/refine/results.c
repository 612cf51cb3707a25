// Tests of what calls give: those that end a program before it uses what a failed call has left,
// and those that the user asserts.
#include "prog/generate/lifetime.h"
#include "prog/refine/refiner.h"
#include "prog/value.h"

// Inserts the test of a call's result that a rule describes, straight after the call.
static void insert_test(struct refiner *refiner, struct stmt *call, const struct rule *rule)
{
    uint32_t at = call->index + 1;
    struct value value = rules_bound(refiner->rules, call->function, rule);
    struct stmt *expected = prog_insert_value(refiner->prog, &at, &value);
    struct stmt *test = prog_insert_assert(refiner->prog, &at, rule->variant, call, expected);
    test->flags = rule->kind == RULE_ASSERT ? STMT_FATAL : 0;
    refiner->changed = true;
}

static void check_success(struct refiner *refiner, struct stmt *call)
{
    const struct subject *subject = rules_of(refiner->rules, call->function);
    if (call->life.checked || !usage_has(&subject->result, RULE_SUCCESS))
        return;
    for (uint32_t i = 0; i < subject->rule_count; i++)
        if (subject->rules[i]->kind == RULE_SUCCESS)
            insert_test(refiner, call, subject->rules[i]);
    call->life.checked = true;
}

// What a failed call leaves behind must feed nothing.
static void check_made(struct stmt **reference, void *context)
{
    struct refiner *refiner = context;
    struct stmt *object = stmt_origin(*reference);
    struct stmt *maker = object->kind == STMT_CALL ? object : object->life.maker;
    if (!maker) {
        if (object->kind == STMT_LOAD && object->life.family)
            stmt_visit(object, check_made, refiner);
        return;
    }
    if (object->type->kind == TYPE_POINTER && !object->life.checked &&
        maker->function->macro != MACRO_UPCAST) {
        uint32_t at = maker->index + 1;
        prog_insert_assert(refiner->prog, &at, TEST_NON_NULL, object, NULL);
        object->life.checked = refiner->changed = true;
    }
    check_success(refiner, maker);
}

// What could not be opened may still be released.
static void check_opened(struct refiner *refiner, struct stmt *call)
{
    const struct usage *usages = rules_of(refiner->rules, call->function)->usages;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *opener = stmt_object(call->operands[i])->life.opener;
        if (opener && !usage_releases(&usages[i]))
            check_success(refiner, opener);
    }
}

void refine_test_inputs(struct refiner *refiner, struct stmt *call)
{
    stmt_visit(call, check_made, refiner);
    check_opened(refiner, call);
}

static bool has_fatal_test(const struct rules *rules, const struct prog *prog,
                           const struct stmt *call, const struct rule *rule)
{
    for (uint32_t i = call->index + 1; i < prog->count && prog->stmts[i]->kind != STMT_CALL; i++) {
        const struct stmt *test = prog->stmts[i];
        if (test->kind != STMT_ASSERT || !(test->flags & STMT_FATAL) || test->operands[0] != call ||
            test->variant != rule->variant)
            continue;
        struct value wanted = rules_bound(rules, call->function, rule);
        const struct value *expected = &test->operands[1]->value;
        if (expected->bits == wanted.bits && expected->domain == wanted.domain)
            return true;
    }
    return false;
}

bool refine_assert(struct refiner *refiner, struct stmt *call, const struct rule *rule)
{
    if (refiner->generator && !has_fatal_test(refiner->rules, refiner->prog, call, rule))
        insert_test(refiner, call, rule);
    return true;
}
