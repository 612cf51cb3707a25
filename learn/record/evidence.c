#include "learn/record/evidence.h"

#include "base/hash.h"
#include "learn/experiment/catalogue.h"
#include "learn/teach.h"
#include "prog/generate/lifetime.h"

enum {
    MOST_DELETIONS = 4,
    LEAST_TELLING = 2,
};

// An array and an integer of one function.
struct pair {
    const struct function *function;
    uint32_t array, integer;
    uint64_t first; // The size at which they first agreed.
    bool agrees_again, is_refuted;
};

static struct pair *pair_of(struct evidence *evidence, const struct function *function,
                            uint32_t array, uint32_t integer)
{
    uint64_t key = hash_number((uint64_t)array << 32 | integer, function->hash);
    struct pair *pair = table_get(&evidence->pairs, key);
    if (pair)
        return pair;
    pair = arena_copy(&evidence->arena, &(struct pair){function, array, .integer = integer},
                      sizeof *pair);
    table_put(&evidence->pairs, key, pair);
    ARENA_PUSH(&evidence->arena, evidence->list, evidence->count, pair);
    return pair;
}

void evidence_measure(struct evidence *evidence, const struct cut *cut)
{
    const struct stmt *call = prog_target(&cut->prog);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct stmt *array = stmt_object(call->operands[i]);
        for (uint32_t j = 0;
             array->kind == STMT_LOAD && array != call->operands[i] && j < call->operand_count;
             j++) {
            const struct value *number = &call->operands[j]->value;
            if (call->operands[j]->kind != STMT_LOAD || number->kind != VALUE_INT ||
                number->type->kind != TYPE_INT)
                continue;
            // An array that the replay has sized is just as large as the call needs.
            bool is_string = array->value.kind == VALUE_STRING;
            uint64_t size = stmt_length(array);
            struct pair *pair = pair_of(evidence, call->function, i, j);
            pair->is_refuted |= number->bits != size &&
                                (number->bits > size + is_string || (!is_string && size > 1));
            if (number->bits != size || size < LEAST_TELLING)
                continue;
            pair->agrees_again |= pair->first && pair->first != size;
            pair->first = pair->first ? pair->first : size;
        }
    }
}

// 0 if the tracked call is not made.
static uint64_t coverage_of(struct learner *learner, const struct prog *prog)
{
    const struct stmt *call = prog_target(prog);
    if (!call || !stmt_is_tracked(call) ||
        learner_run(learner, prog, RUN_TRACED, LEARNER_TIMEOUT_MS)->outcome == OUTCOME_REFUSED)
        return 0;
    return learner_route(learner, call->function);
}

void evidence_relate(struct evidence *evidence, struct prog *prog)
{
    struct learner *learner = evidence->learner;
    const struct stmt *target = prog_target(prog);
    struct prog trial = {.api = prog->api};
    uint64_t whole = 0;
    for (uint32_t i = target->index, left = MOST_DELETIONS; left && i-- > 0;) {
        struct stmt *earlier = prog->stmts[i];
        if (earlier->kind != STMT_CALL || earlier->function == target->function ||
            !calls_share_object(earlier, target))
            continue;
        whole = left-- == MOST_DELETIONS ? coverage_of(learner, prog) : whole;
        prog_copy(&trial, prog);
        prog_remove(&trial, trial.stmts[i]);
        uint64_t without = whole ? coverage_of(learner, &trial) : 0;
        if (without && without != whole)
            relations_confirm(learner, prog, earlier);
    }
    prog_free(&trial);
}

void evidence_conclude(struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->count; i++) {
        const struct pair *pair = evidence->list[i];
        struct lesson lesson = {
            .rule = {RULE_EQUAL, .function = pair->function, .path = rule_path_of(pair->integer),
                     .operands = {{OPERAND_VALUE, 0, rule_path_of(pair->array)}},
                     .operand_count = 1}};
        const struct usage *usages = rules_of(evidence->learner->rules, pair->function)->usages;
        if (pair->agrees_again && !pair->is_refuted && !usages[pair->array].is_exact &&
            !usage_has(&usages[pair->array], RULE_ARRAY_LEN))
            teach(evidence->learner, &lesson, "the tests always pass the array's length here");
    }
    table_free(&evidence->pairs);
    arena_free(&evidence->arena);
}
