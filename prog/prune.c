// Statements that refer to each other are first gathered into groups, through `link`.
#include "prog/prune.h"

static struct stmt *group_of(struct stmt *stmt)
{
    while (stmt->link != stmt)
        stmt = stmt->link = stmt->link->link;
    return stmt;
}

static void merge(struct stmt **reference, void *context)
{
    group_of(*reference)->link = group_of(context);
}

static void gather(struct prog *prog, uint32_t end)
{
    for (uint32_t i = 0; i < end; i++) {
        struct stmt *stmt = prog->stmts[i];
        stmt->link = stmt;
        stmt_visit(stmt, merge, stmt);
    }
}

static void keep(struct stmt **reference, void *context)
{
    (void)context;
    (*reference)->link = *reference;
}

struct group {
    bool tracked;
    uint8_t makers; // Up to 2: calls, counting double one that returns a pointer.
};

// Marks the calls that stay, and the updates that may, with a `link`. False if no call is tracked.
static bool mark_calls(struct prog *prog)
{
    uint32_t count = prog->count;
    struct group *groups = arena_alloc(&prog->arena, count * (sizeof *groups + sizeof(bool)));
    bool *stays = (bool *)(groups + count);
    bool any = false;
    for (uint32_t i = 0; i < count; i++) {
        struct stmt *stmt = prog->stmts[i];
        struct group *group = &groups[group_of(stmt)->index];
        any |= stmt_is_tracked(stmt);
        group->tracked |= stmt_is_tracked(stmt) || stmt->keep;
        if (stmt->kind == STMT_CALL)
            group->makers = group->makers || stmt->type->kind == TYPE_POINTER ? 2 : 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct stmt *stmt = prog->stmts[i];
        const struct group *group = &groups[group_of(stmt)->index];
        bool is_idle = stmt->kind == STMT_CALL && function_only_supplies(stmt->function) &&
                       !stmt_is_tracked(stmt);
        stays[i] = stmt_traits[stmt->kind].has_effects && !is_idle &&
                   (group->tracked || group->makers == 1);
    }
    for (uint32_t i = 0; i < count; i++)
        prog->stmts[i]->link = stays[i] ? prog->stmts[i] : NULL;
    return any;
}

static bool repeats_tracked(const struct stmt *loop)
{
    for (uint32_t i = 0; i < loop->operand_count; i++)
        if (stmt_is_tracked(loop->operands[i]))
            return true;
    return false;
}

bool prune(struct prog *prog)
{
    gather(prog, prog->count);
    if (!mark_calls(prog))
        return false;
    // Going backwards, a statement is reached after all its users.
    bool call_follows = false;
    for (uint32_t i = prog->count; i-- > 0;) {
        struct stmt *stmt = prog->stmts[i];
        if (stmt->kind == STMT_ASSERT)
            stmt->link = (stmt->operands[0]->link || stmt_ends_trip(stmt)) &&
                                 (call_follows || stmt->flags & STMT_FATAL)
                             ? stmt
                             : NULL;
        else if (!call_follows && (stmt->kind == STMT_UPDATE || stmt->kind == STMT_ENTER ||
                                   (stmt->kind == STMT_REPEAT && !repeats_tracked(stmt))))
            stmt->link = NULL;
        if (stmt->link)
            stmt_visit(stmt, keep, NULL);
        call_follows |= stmt->link && stmt->kind == STMT_CALL;
    }
    prog_keep_linked(prog);
    return true;
}

struct stmt *prune_copy_history(struct prog *prog, uint32_t *at, struct prog *donor,
                                struct stmt *stmt, uint32_t end)
{
    gather(donor, end);
    bool *related = arena_alloc(&prog->arena, end * sizeof *related);
    for (uint32_t i = 0; i < end; i++)
        related[i] = group_of(donor->stmts[i]) == group_of(stmt);
    for (uint32_t i = 0; i < end; i++) {
        struct stmt *copy = related[i] ? prog_insert_copy(prog, at, donor->stmts[i]) : NULL;
        if (copy && copy->kind == STMT_CALL)
            copy->flags = 0;
    }
    return stmt->link;
}
