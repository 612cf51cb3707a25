#include "prog/loop.h"

#include "prog/generate/lifetime.h"
#include "prog/value.h"

bool loop_may_repeat(const struct rules *rules, struct stmt *call)
{
    const struct subject *subject = rules_of(rules, call->function);
    if (subject->kinds & rule_kinds_with(TRAIT_ONCE) ||
        (call->type->kind == TYPE_POINTER && !call->life.borrowed))
        return false;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *operand = call->operands[i];
        const struct type *param = call->function->params[i].type;
        if (lifetime_is_dead(operand) || stmt_object(operand)->life.maker == call ||
            (stmt_origin(operand)->life.is_const && param->kind == TYPE_POINTER &&
             !param->const_target))
            return false;
    }
    return true;
}

// Room after the value may be a terminator.
bool loop_may_feed(const struct stmt *array)
{
    return array->flags == STMT_ARRAY && array->value.kind == VALUE_BYTES &&
           array->value.domain != DOMAIN_FIXED && array->count &&
           array->value.count == array->count;
}

static void note_if_moved(struct stmt **reference, void *context)
{
    *(bool *)context |= (*reference)->link != *reference;
}

// The round gets an array of its own, and copies of the plain loads that lead to that.
static void copy_chunk(struct prog *prog, uint32_t *at, const struct stmt *loop, uint32_t round)
{
    struct stmt *array = loop->operands[loop_length(loop)];
    const struct value *source = &loop->operands[loop_length(loop) + 1]->value;
    uint64_t size = stmt_unit_size(array) * array->count;
    uint64_t start = MIN_OF(size * round, source->count);
    struct stmt *chunk = prog_insert_array(prog, at, array->type->target, array->count);
    if (source->bytes && start < source->count)
        value_set_bytes(&chunk->value, &prog->arena, source->bytes + start,
                        MIN_OF(size, source->count - start));
    array->link = chunk;
    for (uint32_t i = array->index + 1; i < loop->index; i++) {
        struct stmt *load = prog->stmts[i];
        bool is_moved = false;
        if (load->kind == STMT_LOAD && !stmt_is_array(load) && !type_is_record(load->type))
            stmt_visit(load, note_if_moved, &is_moved);
        if (is_moved)
            prog_insert_copy(prog, at, load);
    }
}

struct stmt *loop_peel(struct prog *prog, struct stmt *loop, uint32_t round, uint32_t last)
{
    uint32_t at = prog->count = loop->index + 1;
    for (uint32_t i = 0; i < at; i++)
        prog->stmts[i]->link = prog->stmts[i];
    if (loop->flags & STMT_FEEDS)
        copy_chunk(prog, &at, loop, round);
    struct stmt *copy = NULL;
    for (uint32_t i = 0; i <= last; i++) {
        struct stmt *original = loop->operands[i];
        copy = prog_insert_copy(prog, &at, original);
        original->link = original; // As in the loop, the others go on using its first result.
    }
    loop->count = round;
    if (round == 0)
        prog_remove(prog, loop);
    return copy;
}
