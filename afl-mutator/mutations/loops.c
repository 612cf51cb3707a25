// Makes a call and those just before it into a loop, or changes how often one goes round.
#include "afl-mutator/mutations/mutations.h"
#include "prog/generate/lifetime.h"
#include "prog/loop.h"
#include "prog/technique.h"
#include "prog/value.h"

enum {
    MOST_IN_BODY = 6,
    MOST_FED = 4096, // Bytes, in all rounds.
};

static uint32_t any_count(struct rng *rng)
{
    return 1 + rng_scaled(rng, rng_percent(rng, 85) ? 5 : 9);
}

static bool change_count(struct generator *generator)
{
    struct stmt *picked = pick_stmt(generator, STMT_REPEAT);
    if (picked)
        picked->count = any_count(generator->rng);
    return picked;
}

// The updates before a call are always taken, as they set up its buffers. Gives how many there are,
// at the end of `body`.
static uint32_t gather_body(struct generator *generator, struct stmt *call,
                            struct stmt *body[MOST_IN_BODY])
{
    uint32_t count = 0;
    for (uint32_t i = call->index + 1; i-- > 0 && count < MOST_IN_BODY;) {
        struct stmt *stmt = generator->prog->stmts[i];
        if (stmt->kind == STMT_REPEAT ||
            (stmt->kind == STMT_CALL && (!loop_may_repeat(generator->rules, stmt) ||
                                         (count && !rng_percent(generator->rng, 30)))))
            break;
        if (stmt_traits[stmt->kind].is_action)
            body[MOST_IN_BODY - ++count] = stmt;
    }
    return count;
}

// An array of data that the body is given.
static struct stmt *pick_input(struct rng *rng, struct stmt *const *body, uint32_t count)
{
    struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < body[i]->operand_count; j++) {
            struct stmt *array = stmt_object(body[i]->operands[j]);
            bool suits = stmt_is_array(array) && type_is_byte(array->type->target) &&
                         !array->operand_count && array->count <= MOST_FED && loop_may_feed(array);
            if (rng_takes(rng, &total, suits))
                picked = array;
        }
    }
    return picked;
}

// At first each chunk is what the array held, which later mutations of the bytes will vary.
static struct stmt *insert_source(struct generator *generator, const struct stmt *array,
                                  uint32_t rounds)
{
    struct prog *prog = generator->prog;
    uint32_t size = array->count * MIN_OF(rounds, MOST_FED / array->count);
    uint8_t *bytes = arena_alloc(&prog->arena, size);
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = array->value.bytes[i % array->count];
    struct stmt *source = prog_insert_array(prog, &generator->at, array->type->target, size);
    value_set_bytes(&source->value, &prog->arena, bytes, size);
    return source;
}

// A test of the call's result, and the load of what that expects, belong to the call.
static uint32_t after_tests(const struct prog *prog, const struct stmt *call)
{
    uint32_t end = call->index + 1;
    for (uint32_t i = end; i < prog->count && i <= end + 1 && prog->stmts[i]->kind != STMT_CALL;
         i++)
        if (prog->stmts[i]->kind == STMT_ASSERT)
            end = i + 1;
    return end;
}

bool mutate_loop(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct rng *rng = generator->rng;
    if (rng_percent(rng, 50) && change_count(generator))
        return true;
    struct stmt *call = pick_call(generator), *room[MOST_IN_BODY];
    if (!call || !technique_is_on(TECHNIQUE_LOOPS))
        return false;
    lifetime_until(generator->prog, generator->rules, call->index + 1);
    uint32_t length = gather_body(generator, call, room), rounds = any_count(rng);
    if (!length)
        return false;
    struct stmt *const *body = room + MOST_IN_BODY - length;
    struct stmt *array = rng_percent(rng, 50) ? pick_input(rng, body, length) : NULL;
    generator->at = after_tests(generator->prog, call);
    struct stmt *source = array ? insert_source(generator, array, rounds) : NULL;
    struct stmt *loop =
        prog_insert(generator->prog, &generator->at, STMT_REPEAT, length + (array ? 2 : 0));
    for (uint32_t i = 0; i < length; i++)
        loop->operands[i] = body[i];
    if (array) {
        loop->operands[length] = array;
        loop->operands[length + 1] = source;
        loop->flags = STMT_FEEDS;
    }
    loop->count = rounds;
    bool can_stop = type_is_integer(call->type) || call->type->kind == TYPE_POINTER;
    loop->variant = can_stop && rng_percent(rng, 75) ? LOOP_UNTIL_CHANGED : LOOP_COUNTED;
    return true;
}
