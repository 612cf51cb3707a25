// Editing a program's list of statements.
#include "prog/prog.h"

#include "prog/value.h"

void prog_clear(struct prog *prog)
{
    arena_clear(&prog->arena);
    prog->stmts = NULL;
    prog->touched = NULL;
    prog->count = prog->capacity = 0;
}

void prog_free(struct prog *prog)
{
    prog_clear(prog);
    arena_free(&prog->arena);
}

static void place_at(struct prog *prog, uint32_t *at, struct stmt *stmt)
{
    if (prog->count == prog->capacity) {
        prog->capacity = prog->capacity * 2 + 32;
        struct stmt **stmts = arena_alloc(&prog->arena, prog->capacity * sizeof(struct stmt *));
        for (uint32_t i = 0; i < prog->count; i++)
            stmts[i] = prog->stmts[i];
        prog->stmts = stmts;
    }
    for (uint32_t i = prog->count++; i > *at; i--) {
        prog->stmts[i] = prog->stmts[i - 1];
        prog->stmts[i]->index = i;
    }
    stmt->index = (*at)++;
    prog->stmts[stmt->index] = stmt;
}

struct stmt *prog_insert(struct prog *prog, uint32_t *at, enum stmt_kind kind,
                         uint32_t operand_count)
{
    struct stmt *stmt =
        arena_alloc(&prog->arena, sizeof *stmt + operand_count * sizeof(struct stmt *));
    stmt->kind = kind;
    stmt->operands = (struct stmt **)(stmt + 1);
    stmt->operand_count = operand_count;
    place_at(prog, at, stmt);
    return stmt;
}

struct stmt *prog_insert_with(struct prog *prog, uint32_t *at, enum stmt_kind kind,
                              struct stmt *const *operands, uint32_t count)
{
    struct stmt *stmt = prog_insert(prog, at, kind, count);
    for (uint32_t i = 0; i < count; i++)
        stmt->operands[i] = operands[i];
    return stmt;
}

struct stmt *prog_insert_call(struct prog *prog, uint32_t *at, const struct function *function,
                              struct stmt *const *arguments)
{
    struct stmt *call = prog_insert_with(prog, at, STMT_CALL, arguments, function->param_count);
    call->function = function;
    call->type = function->result;
    return call;
}

struct stmt *prog_insert_load(struct prog *prog, uint32_t *at, const struct type *type)
{
    struct stmt *stmt = prog_insert(prog, at, STMT_LOAD, 0);
    stmt->type = stmt->value.type = type;
    return stmt;
}

struct stmt *prog_insert_value(struct prog *prog, uint32_t *at, const struct value *value)
{
    struct stmt *stmt = prog_insert_load(prog, at, value->type);
    stmt->value = *value;
    stmt->value.bit_width = 0;
    return stmt;
}

struct stmt *prog_insert_array(struct prog *prog, uint32_t *at, const struct type *element,
                               uint32_t count)
{
    struct stmt *stmt = prog_insert_load(prog, at, api_array_of(prog->api, element, 0));
    stmt->flags = STMT_ARRAY;
    stmt->count = count;
    return stmt;
}

struct stmt *prog_insert_string(struct prog *prog, uint32_t *at, const struct type *element,
                                const void *bytes, size_t size, bool fixed)
{
    struct stmt *stmt = prog_insert_array(prog, at, element, 0);
    value_set_string(&stmt->value, &prog->arena, bytes, size, fixed);
    return stmt;
}

struct stmt *prog_insert_address(struct prog *prog, uint32_t *at, const struct type *pointer,
                                 struct stmt *object)
{
    struct stmt *stmt = prog_insert_load(prog, at, pointer);
    value_set_reference(&stmt->value, VALUE_ADDRESS, object);
    return stmt;
}

struct stmt *prog_insert_file(struct prog *prog, uint32_t *at, enum file_form form,
                              struct stmt *contents)
{
    static const char *const names[FILE_FORMS] = {"char", "struct _IO_FILE", "int", "char", "int"};
    const struct type *type = api_type(prog->api, names[form]);
    struct stmt *stmt = prog_insert_with(prog, at, STMT_FILE, &contents, contents ? 1 : 0);
    stmt->variant = form;
    stmt->type = wire_form_is_descriptor(form) ? type : api_pointer_to(prog->api, type, false);
    stmt->flags = contents ? 0 : STMT_WRITE;
    return stmt;
}

struct stmt *prog_insert_assert(struct prog *prog, uint32_t *at, enum assert_test test,
                                struct stmt *left, struct stmt *right)
{
    struct stmt *operands[] = {left, right};
    struct stmt *stmt = prog_insert_with(prog, at, STMT_ASSERT, operands, right ? 2 : 1);
    stmt->variant = test;
    return stmt;
}

void prog_set_extras(struct prog *prog, struct stmt *call, struct stmt *const *extras,
                     uint32_t count)
{
    struct stmt **all =
        arena_alloc(&prog->arena, (call->operand_count + count) * sizeof(struct stmt *));
    for (uint32_t i = 0; i < call->operand_count + count; i++)
        all[i] = i < call->operand_count ? call->operands[i] : extras[i - call->operand_count];
    call->operands = all;
    call->extra_count = count;
}

static void visit_value(struct value *value, void (*visit)(struct stmt **, void *), void *context)
{
    if (value->place.stmt)
        visit(&value->place.stmt, context);
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        visit_value(&value->items[i], visit, context);
}

void stmt_visit(struct stmt *stmt, void (*visit)(struct stmt **reference, void *context),
                void *context)
{
    for (uint32_t i = 0; i < stmt->operand_count + stmt->extra_count; i++)
        visit(&stmt->operands[i], context);
    if (stmt_traits[stmt->kind].has_place)
        visit(&stmt->place.stmt, context);
    else if (stmt->kind == STMT_LOAD)
        visit_value(&stmt->value, visit, context);
}

static void forget_if_equal(struct stmt **reference, void *context)
{
    const struct stmt **sought = context;
    if (*reference == *sought)
        *sought = NULL;
}

bool stmt_refers_to(struct stmt *stmt, const struct stmt *other)
{
    stmt_visit(stmt, forget_if_equal, &other);
    return !other;
}

static struct stmt *duplicate(struct prog *prog, uint32_t *at, const struct stmt *original)
{
    uint32_t count = original->operand_count + original->extra_count;
    struct stmt *copy = prog_insert_with(prog, at, original->kind, original->operands, count);
    copy->operand_count = original->operand_count;
    copy->extra_count = original->extra_count;
    copy->flags = original->flags;
    copy->variant = original->variant;
    copy->chill = original->chill;
    copy->is_phrased = original->is_phrased;
    copy->type = original->type;
    copy->count = original->count;
    copy->element = original->element;
    copy->function = original->function;
    if (original->kind == STMT_LOAD) {
        value_copy(&copy->value, &prog->arena, &original->value);
    } else if (stmt_traits[original->kind].has_place) {
        copy->place = original->place;
        copy->place.steps =
            arena_copy(&prog->arena, copy->place.steps, copy->place.step_count * sizeof(uint32_t));
    }
    return copy;
}

static void follow_link(struct stmt **reference, void *context)
{
    (void)context;
    *reference = (*reference)->link;
}

struct stmt *prog_insert_copy(struct prog *prog, uint32_t *at, struct stmt *original)
{
    struct stmt *copy = duplicate(prog, at, original);
    stmt_visit(copy, follow_link, NULL);
    return original->link = copy;
}

static void follow_index(struct stmt **reference, void *context)
{
    const struct prog *prog = context;
    *reference = prog->stmts[(*reference)->index];
}

void prog_copy(struct prog *to, const struct prog *from)
{
    prog_clear(to);
    to->api = from->api;
    for (uint32_t at = 0; at < from->count;)
        stmt_visit(duplicate(to, &at, from->stmts[at]), follow_index, to);
}

void prog_keep_linked(struct prog *prog)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *stmt = prog->stmts[i];
        if (stmt->link) {
            stmt->index = kept;
            prog->stmts[kept++] = stmt;
        }
    }
    prog->count = kept;
}

static void unlink_if_orphan(struct stmt **reference, void *context)
{
    struct stmt *user = context;
    if (!(*reference)->link)
        user->link = NULL;
}

void prog_remove(struct prog *prog, const struct stmt *stmt)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *other = prog->stmts[i];
        other->link = other == stmt ? NULL : other;
        stmt_visit(other, unlink_if_orphan, other);
    }
    prog_keep_linked(prog);
}

struct stmt *prog_call_before(const struct prog *prog, const struct stmt *stmt)
{
    for (uint32_t i = stmt->index; i-- > 0;)
        if (prog->stmts[i]->kind == STMT_CALL)
            return prog->stmts[i];
    return NULL;
}

struct stmt *prog_find_undoer(const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (stmt_ends_trip(prog->stmts[i]))
            return prog_call_before(prog, prog->stmts[i]);
    return NULL;
}

struct stmt *prog_find_failure(const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (stmt_has_failure(prog->stmts[i]))
            return prog->stmts[i];
    return NULL;
}

void prog_drop_failures(struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (stmt_has_failure(prog->stmts[i]))
            prog->stmts[i]->count = prog->stmts[i]->variant = FAILURE_NONE;
}

void prog_track_only(struct prog *prog, const struct stmt *call)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_CALL)
            prog->stmts[i]->flags = prog->stmts[i] == call ? STMT_TRACKED : 0;
}

void prog_end_at(struct prog *prog, uint32_t last, const struct stmt *call)
{
    prog->count = last + 1;
    prog_track_only(prog, call);
}

struct stmt *prog_target(const struct prog *prog)
{
    struct stmt *last_call = NULL;
    for (uint32_t i = prog->count; i-- > 0;) {
        if (stmt_is_tracked(prog->stmts[i]))
            return prog->stmts[i];
        if (!last_call && prog->stmts[i]->kind == STMT_CALL)
            last_call = prog->stmts[i];
    }
    return last_call;
}

uint32_t stmt_count(const struct stmt *stmt)
{
    if (!stmt_is_array(stmt))
        return 1;
    return stmt->value.kind == VALUE_STRING ? stmt->value.count + 1 : stmt->count;
}

uint32_t stmt_length(const struct stmt *stmt)
{
    return stmt_count(stmt) - (stmt->kind == STMT_LOAD && stmt->value.kind == VALUE_STRING);
}

// How far a value reaches, which is past its type's size when it ends in a flexible array.
static uint64_t reach(const struct value *value)
{
    const struct type *type = value->type;
    if (type->kind == TYPE_ARRAY && !type->count)
        return (uint64_t)value_length(value) * type->target->size;
    if (type->kind != TYPE_STRUCT || value->kind != VALUE_GROUP || !value->count)
        return type->size;
    const struct member *last = &type->members->items[value->count - 1];
    if (last->bit_width)
        return type->size;
    uint64_t end = last->offset + reach(&value->items[value->count - 1]);
    return MAX_OF(end, type->size);
}

const struct type *stmt_unit_type(const struct stmt *stmt)
{
    return stmt_is_array(stmt) ? stmt->type->target : stmt->type;
}

uint64_t stmt_unit_size(const struct stmt *stmt)
{
    if (stmt_is_array(stmt))
        return stmt->type->target->size;
    if (stmt->kind == STMT_LOAD)
        return reach(&stmt->value);
    return stmt->type ? stmt->type->size : 0;
}

const struct type *place_type(const struct place *place)
{
    const struct type *type = place->stmt->type;
    for (uint32_t i = 0; type && i < place->step_count; i++)
        type = type_step(type, place->steps[i]);
    return type;
}
