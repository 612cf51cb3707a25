#include "prog/generate/lifetime.h"

#include "prog/body.h"

static bool is_plain(const struct stmt *stmt, enum value_kind kind)
{
    return stmt->kind == STMT_LOAD && stmt->value.kind == kind && !stmt->value.place.step_count;
}

struct stmt *stmt_origin(struct stmt *stmt)
{
    while (is_plain(stmt, VALUE_READ))
        stmt = stmt->value.place.stmt;
    return stmt;
}

struct stmt *stmt_object(struct stmt *stmt)
{
    stmt = stmt_origin(stmt);
    return is_plain(stmt, VALUE_ADDRESS) ? stmt_origin(stmt->value.place.stmt) : stmt;
}

struct stmt *stmt_whole(struct stmt *stmt)
{
    stmt = stmt_object(stmt);
    return stmt->kind == STMT_CALL && stmt->function->macro == MACRO_UPCAST
               ? stmt_whole(stmt->operands[0])
               : stmt;
}

bool stmt_takes(const struct stmt *call, const struct stmt *object)
{
    for (uint32_t i = 0; call->kind == STMT_CALL && i < call->operand_count; i++)
        if (stmt_object(call->operands[i]) == object)
            return true;
    return false;
}

bool calls_share_object(const struct stmt *a, const struct stmt *b)
{
    for (uint32_t i = 0; i < a->operand_count; i++)
        if (stmt_takes(b, stmt_object(a->operands[i])))
            return true;
    return false;
}

struct stmt *lifetime_family(struct stmt *stmt)
{
    while (stmt && stmt->life.family != stmt)
        stmt = stmt->life.family;
    return stmt;
}

bool lifetime_is_dead(const struct stmt *stmt)
{
    while (!stmt->life.dead && stmt->kind == STMT_LOAD &&
           (stmt->value.kind == VALUE_ADDRESS || stmt->value.kind == VALUE_READ))
        stmt = stmt->value.place.stmt;
    return stmt->life.dead;
}

bool lifetime_descends(const struct stmt *object, const struct stmt *ancestor)
{
    // A parent was usable before its child, though a slot for the child may be loaded earlier.
    for (unsigned steps = 0; object->life.parent && steps < LIMIT_NESTING; steps++) {
        object = object->life.parent;
        if (object == ancestor)
            return true;
    }
    return false;
}

bool lifetime_is_foreign(struct stmt *object, struct stmt *handle)
{
    struct stmt *issuer = type_is_integer(object->type) ? object->life.parent : NULL;
    return issuer && !type_is_integer(issuer->type) && handle && handle->life.sort &&
           !type_is_integer(handle->type) && lifetime_family(issuer) != lifetime_family(handle);
}

// Brings `stmt` into the family of what it refers to, if that has one.
static void join(struct stmt **reference, void *context)
{
    struct stmt *stmt = context;
    struct stmt *theirs = lifetime_family(*reference);
    struct stmt *ours = lifetime_family(stmt);
    if (!theirs)
        return;
    if (!ours)
        stmt->life.family = theirs;
    else
        ours->life.family = theirs;
    if (stmt->kind == STMT_LOAD && stmt->value.kind == VALUE_GROUP)
        stmt->life.dead |= lifetime_is_dead(*reference);
}

static void step_load(const struct rules *rules, struct stmt *load)
{
    const struct value *value = &load->value;
    if (type_is_record(load->type) && !is_plain(load, VALUE_READ))
        load->life.sort = rules_sort(rules, load->type);
    if (load->life.sort || load->flags & STMT_HEAP)
        load->life.family = load;
    if (value->kind == VALUE_GROUP || value->kind == VALUE_ADDRESS || value->kind == VALUE_READ)
        stmt_visit(load, join, load);
    if (value->kind == VALUE_READ && value->place.step_count)
        load->life.borrowed = true;
}

static void give_birth(struct stmt *object, struct stmt *call, struct stmt *parent, uint64_t kinds)
{
    struct life *life = &object->life;
    life->maker = call;
    life->parent = parent;
    life->frozen = parent && parent->life.frozen && kinds & RULE_BIT(RULE_BORROWED);
    life->is_const = object->type->const_target || kinds & RULE_BIT(RULE_STATIC) || life->frozen;
    life->is_busy = parent && parent->life.is_busy && !(kinds & RULE_BIT(RULE_OWNED));
    life->borrowed = life->is_const || life->is_busy || kinds & RULE_BIT(RULE_BORROWED);
    life->independent = kinds & RULE_BIT(RULE_OWNED);
    life->is_view = kinds & RULE_BIT(RULE_VIEW) && !life->independent;
    if (!life->family)
        life->family = call->life.family ? call->life.family : object;
}

static void release(struct prog *prog, struct stmt *object, const struct stmt *call)
{
    const struct stmt *family = lifetime_family(object);
    object->life.dead = true;
    for (uint32_t i = 0; family && i <= call->index; i++) {
        struct stmt *other = prog->stmts[i];
        if (lifetime_family(other) == family &&
            !(object->life.independent && lifetime_descends(object, stmt_object(other))))
            other->life.dead = true;
    }
}

// The object is no longer the caller's, under any of its types. With `ends`, it is not used again.
static void give_up(struct prog *prog, struct stmt *object, const struct stmt *call, bool ends)
{
    const struct stmt *whole = stmt_whole(object);
    for (uint32_t i = whole->index; i < call->index; i++) {
        struct stmt *other = prog->stmts[i];
        bool is_same = other == object || (other->life.maker && stmt_whole(other) == whole);
        other->life.borrowed |= is_same;
        other->life.dead |=
            ends && (is_same || (other->life.is_view && lifetime_descends(other, whole)));
    }
}

static bool may_change(const struct stmt *call, const struct stmt *whole)
{
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (call->operands[i]->life.family && !call->function->params[i].type->const_target &&
            (!whole || stmt_whole(call->operands[i]) == whole))
            return true;
    return false;
}

// Any view may lead into what the call changes, except those that it is given to change.
static void end_views(struct prog *prog, struct stmt *call)
{
    if (call->function->only_reads || !may_change(call, NULL))
        return;
    const struct stmt *family = lifetime_family(call);
    for (uint32_t i = 0; i < call->index; i++) {
        struct stmt *view = prog->stmts[i];
        if (view->life.is_view && !view->life.dead && lifetime_family(view) == family)
            view->life.dead = !may_change(call, stmt_whole(view));
    }
}

static void inherit(struct life *base, const struct life *whole)
{
    base->is_const |= whole->is_const;
    base->borrowed |= whole->borrowed;
    base->is_view = whole->is_view;
    base->is_busy = whole->is_busy;
    base->independent = false; // To release it is to release the whole.
}

// A null pointer or an integer handle whose address the call is given, and may fill in.
static bool is_result_slot(const struct stmt *object, struct stmt *argument,
                           const struct type *param, const struct usage *usage)
{
    bool is_room = usage->pointee_sort
                       ? type_is_integer(object->type)
                       : object->type->kind == TYPE_POINTER && object->value.kind == VALUE_ZERO;
    return object->kind == STMT_LOAD && is_room && !object->life.maker &&
           stmt_origin(argument) != object && !param->const_target && !usage_takes_pointee(usage);
}

static void step_argument(struct prog *prog, const struct rules *rules, struct stmt *call,
                          uint32_t i, struct stmt *parent)
{
    const struct usage *usage = &rules_of(rules, call->function)->usages[i];
    const struct type *param = call->function->params[i].type;
    struct stmt *object = stmt_object(call->operands[i]);
    // Given a node and its parent to change, a call may well part them.
    if (!param->const_target && i > 0 && parent && object->life.parent == parent &&
        object->life.sort == parent->life.sort)
        object->life.parent = NULL;
    if (!param->const_target && object != call->operands[i])
        object->life.last_use = call;
    if (i == 0 && rules_of(rules, call->function)->opens)
        object->life.opener = call;
    if (is_result_slot(object, call->operands[i], param, usage)) {
        object->life.sort = rules_pointee_sort(rules, usage, object->type);
        give_birth(object, call, parent, usage->pointee_kinds);
    } else if (usage_has(usage, RULE_INIT) && object->life.sort && object->kind == STMT_LOAD) {
        object->life.maker = call;
        object->life.checked = false;
    } else if (usage_releases(usage)) {
        if (object->life.family)
            release(prog, object, call);
    } else if (usage_has(usage, RULE_TAKEN_BY) || usage_has(usage, RULE_MOVED)) {
        give_up(prog, object, call, usage_has(usage, RULE_MOVED) && object->life.family);
    } else if (usage_has(usage, RULE_MALLOC)) {
        object->life.dead = object->life.family;
    }
}

static void freeze(struct life *life)
{
    life->frozen = life->is_const = life->borrowed = true;
}

// Says whether the library keeps pointers into any argument that it does not own.
static bool freeze_kept(struct prog *prog, const struct subject *subject, struct stmt *call)
{
    const uint64_t freezing = rule_kinds_with(TRAIT_FREEZES);
    bool keeps = false;
    for (uint32_t i = 0; subject->kinds & freezing && i < call->operand_count; i++) {
        const struct usage *usage = &subject->usages[i];
        const struct stmt *family = lifetime_family(call->operands[i]);
        if (!family || !(usage->kinds & freezing))
            continue;
        keeps |= usage_has(usage, RULE_KEPT);
        for (uint32_t j = 0; j < call->index; j++)
            if (prog->stmts[j]->life.maker && lifetime_family(prog->stmts[j]) == family)
                freeze(&prog->stmts[j]->life);
    }
    return keeps;
}

static void note_holders(const struct subject *subject, struct stmt *call)
{
    for (uint32_t i = 0; subject->kinds & RULE_BIT(RULE_HELD_BY) && i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == RULE_HELD_BY)
            stmt_object(call->operands[rule->path.steps[0]])->life.holder =
                stmt_object(call->operands[rule->operands[0].path.steps[0]]);
    }
}

static void step_call(struct prog *prog, const struct rules *rules, struct stmt *call)
{
    const struct subject *subject = rules_of(rules, call->function);
    bool is_view = freeze_kept(prog, subject, call);
    struct stmt *parent = NULL;
    uint32_t handles = 0;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *object = stmt_object(call->operands[i]);
        if (!call->operands[i]->life.family)
            continue;
        join(&call->operands[i], call);
        parent = parent ? parent : object;
        handles++;
    }
    // One of several may have been stored in another, so it no longer stands alone.
    for (uint32_t i = 0; handles > 1 && i < call->operand_count; i++)
        if (!(subject->kinds & RULE_BIT(RULE_RELEASE)))
            stmt_object(call->operands[i])->life.independent = false;
    call->life.sort = subject->result.sort;
    if (call->life.sort || call->type->kind == TYPE_POINTER)
        give_birth(call, call, parent, subject->result.kinds);
    // A row from a macro only looks like the objects that the library hands out.
    if (call->function->macro == MACRO_VALUE && call->life.sort && call->life.sort->is_opaque)
        call->life.sort = NULL;
    if (function_field(call->function) && parent)
        call->life.is_const |= parent->life.is_const;
    if (call->function->macro == MACRO_UPCAST && parent)
        inherit(&call->life, &parent->life);
    if (is_view)
        freeze(&call->life);
    if (rules->has_views)
        end_views(prog, call);
    for (uint32_t i = 0; i < call->operand_count; i++)
        step_argument(prog, rules, call, i, parent);
    note_holders(subject, call);
    // What a releasing call returns is new, as with realloc; and a plain result is no object.
    call->life.dead = false;
    if (!call->life.maker && lifetime_family(call) != call)
        call->life.family = NULL;
}

// A call is at work on its objects, and on all that those came from or are held by.
static void occupy(const struct stmt *call)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *object = stmt_object(call->operands[i]);
        while (object && object->life.family && !object->life.is_busy) {
            object->life.is_busy = object->life.borrowed = true;
            object = object->life.holder ? object->life.holder : object->life.parent;
        }
    }
}

static void step_enter(struct prog *prog, struct stmt *enter)
{
    struct stmt *call = body_call(enter);
    // An object that was given the callback may be the one that calls it.
    for (uint32_t i = 0; i < call->index; i++)
        if (stmt_takes(prog->stmts[i], body_callback(enter)))
            occupy(prog->stmts[i]);
    occupy(call);
    // What the call is to make is not there yet, and its result cannot be tested.
    for (uint32_t i = 0; i < enter->index; i++)
        prog->stmts[i]->life.dead |= prog->stmts[i]->life.maker == call;
    call->life.dead = call->life.checked = true;
    for (uint32_t i = 0; i < call->operand_count; i++)
        join(&call->operands[i], enter);
}

static void step_lent(const struct rules *rules, struct stmt *argument)
{
    if (argument->type->kind != TYPE_POINTER)
        return;
    struct stmt *family = argument->operands[0]->life.family;
    argument->life = (struct life){.sort = rules_sort(rules, argument->type),
                                   .family = family ? family : argument,
                                   .is_const = argument->type->const_target,
                                   .borrowed = true,
                                   .is_busy = true};
}

void lifetime_step(struct prog *prog, const struct rules *rules, struct stmt *stmt)
{
    stmt->life = (struct life){0};
    if (stmt->kind == STMT_LOAD) {
        step_load(rules, stmt);
    } else if (stmt->kind == STMT_CALL) {
        step_call(prog, rules, stmt);
    } else if (stmt->kind == STMT_UPDATE) {
        stmt_visit(stmt, join, stmt);
    } else if (stmt->kind == STMT_ENTER) {
        step_enter(prog, stmt);
    } else if (stmt->kind == STMT_ARGUMENT) {
        step_lent(rules, stmt);
    } else if (stmt->kind == STMT_FILE) {
        stmt->life.family = wire_form_is_path(stmt->variant) ? NULL : stmt;
    } else if (stmt->kind == STMT_ASSERT && !(stmt->flags & STMT_FATAL)) {
        stmt_origin(stmt->operands[0])->life.checked = true;
    }
}

void lifetime_until(struct prog *prog, const struct rules *rules, uint32_t end)
{
    for (uint32_t i = 0; i < end; i++)
        lifetime_step(prog, rules, prog->stmts[i]);
}
