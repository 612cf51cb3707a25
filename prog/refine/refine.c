// Walks a program in order, following lifetimes, and applies each rule to every slot that it is
// about. Mending one rule may break another, so the walk is repeated until it changes nothing.
#include "prog/body.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/loop.h"
#include "prog/prune.h"
#include "prog/refine/refiner.h"
#include "prog/value.h"

enum {
    // Rules that contradict each other never settle.
    MOST_WALKS = 48,
};

static bool (*const steps[RULE_KINDS])(struct refiner *, struct slot *) = {
#define SLOT_RULE(name, step, ...) [name] = (step),
#include "prog/rules/kinds.def"
};

// Where a rule's paths start: at a call's arguments, or at one struct's fields.
struct scope {
    struct stmt *call;
    struct slot record;
};

static bool scope_find(struct refiner *refiner, const struct scope *scope,
                       const struct rule_path *path, struct slot *slot)
{
    if (scope->call)
        return slot_find(refiner->prog, refiner->rules, scope->call, path, slot);
    *slot = scope->record;
    for (uint32_t i = 0; i < path->depth; i++)
        if (!slot_step(refiner->prog, refiner->rules, refiner->reader, slot,
                       path->steps[i] == STEP_EACH ? 0 : path->steps[i]))
            return false;
    return true;
}

// An operand beside the rule's place is taken from the same element of an array.
static struct rule_path beside(const struct rule *rule, const struct rule_path *chosen,
                               struct rule_path path)
{
    for (uint32_t i = 0;
         i < MIN_OF(path.depth, chosen->depth) && path.steps[i] == rule->path.steps[i]; i++)
        path.steps[i] = chosen->steps[i];
    return path;
}

// A rule about an element cannot reach into a string, whose length may change, so the string
// becomes an array. False if there is no such string.
static bool open_string(struct refiner *refiner, const struct scope *scope, const struct rule *rule,
                        struct rule_path path)
{
    struct slot pointer;
    if (!refiner->generator || path.depth < 2)
        return false;
    bool is_each = rule->path.steps[--path.depth] == STEP_EACH;
    const struct stmt *object =
        scope_find(refiner, scope, &path, &pointer) ? slot_pointee(&pointer) : NULL;
    // Text needs its terminator, which a rule about every element would overwrite.
    if (!object || object->value.kind != VALUE_STRING || object->value.domain == DOMAIN_FIXED ||
        (is_each && type_is_char(pointer.type->target)))
        return false;
    refiner->changed = true;
    return refine_new_array(refiner, &pointer, path.steps[path.depth] + 2);
}

static bool apply_at(struct refiner *refiner, const struct scope *scope, const struct rule *rule,
                     const struct rule_path *chosen)
{
    struct slot slot;
    if (!scope_find(refiner, scope, chosen, &slot) &&
        !(open_string(refiner, scope, rule, *chosen) && scope_find(refiner, scope, chosen, &slot)))
        return true;
    for (uint32_t i = 0; i < rule->operand_count; i++) {
        if (rule->operands[i].kind == OPERAND_NUMBER)
            continue;
        struct rule_path path = beside(rule, chosen, rule->operands[i].path);
        if (!scope_find(refiner, scope, &path, &refiner->operands[i]))
            return true;
    }
    refiner->rule = rule;
    return steps[rule->kind](refiner, &slot);
}

// Applies the rule with each element in turn for every STEP_EACH from `first` on.
static bool apply_each(struct refiner *refiner, const struct scope *scope, const struct rule *rule,
                       const struct rule_path *path, uint32_t first)
{
    while (first < path->depth && path->steps[first] != STEP_EACH)
        first++;
    if (first == path->depth)
        return apply_at(refiner, scope, rule, path);
    struct rule_path chosen = *path;
    struct slot sequence;
    chosen.depth = first;
    uint32_t count = scope_find(refiner, scope, &chosen, &sequence) ? slot_elements(&sequence) : 0;
    chosen.depth = path->depth;
    // New values do not upset the rest of one array, so all of it is mended in one walk.
    for (chosen.steps[first] = 0; chosen.steps[first] < count; chosen.steps[first]++)
        if (!apply_each(refiner, scope, rule, &chosen, first + 1))
            return false;
    return true;
}

static bool mentions_field(const struct rule *rule, uint32_t field)
{
    bool mentions = rule->path.depth && rule->path.steps[0] == field;
    for (uint32_t i = 0; i < rule->operand_count; i++)
        mentions |= rule->operands[i].path.depth && rule->operands[i].path.steps[0] == field;
    return mentions;
}

static bool is_heeded(const struct refiner *refiner, const struct rule *rule)
{
    return !refiner->heeds || (rule && refiner->heeds(rule, refiner->context));
}

// Applies the rules about values: all of them, or with `field` set only those that mention it.
static bool apply_rules(struct refiner *refiner, const struct scope *scope,
                        const struct subject *subject, const uint32_t *field)
{
    bool habits = refiner->generator && refiner->reader->fresh;
    for (uint32_t i = 0; i < subject->rule_count && !refiner->restart; i++) {
        const struct rule *rule = subject->rules[i];
        if (!steps[rule->kind] || (rule->force == FORCE_HABIT && !habits) ||
            (field && !mentions_field(rule, *field)) || !is_heeded(refiner, rule) ||
            (refiner->reader == refiner->undoer && rule_has(rule, TRAIT_SIZES)))
            continue;
        refiner->breach.rule = rule;
        struct rule room;
        if (subject->is_settled[i] &&
            rule_type_at(rule, &rule->operands[0].path)->kind == TYPE_POINTER) {
            room = (struct rule){
                .kind = RULE_ARRAY_LEN, .path = rule->operands[0].path, .operand_count = 1};
            room.operands[0] = (struct rule_operand){.kind = OPERAND_VALUE, .path = rule->path};
            rule = &room;
        }
        if (refine_is_sized_by_call(refiner, scope->call, rule)) {
            if (!refine_size_by_call(refiner, scope->call, rule->path.steps[0]))
                return false;
        } else if (!(rule->kind == RULE_ARRAY_LEN && rule->other) &&
                   !apply_each(refiner, scope, rule, &rule->path, 0)) {
            return false;
        }
    }
    return true;
}

static bool allows_mark(struct refiner *refiner, const char *why)
{
    if (refiner->generator && refiner->generator->may_forge)
        return true;
    refiner->breach = (struct breach){.why = why, .is_mark = true};
    return false;
}

// Spells out the fields or elements that a value leaves zero, if rules forbid them to be.
static void spell_out(struct refiner *refiner, struct stmt *load, struct value *value)
{
    const struct type *type = value->type;
    uint32_t count = 0;
    if (type->kind == TYPE_ARRAY && rules_forbid_zero(refiner->rules, type->target)) {
        bool is_whole = value == &load->value && stmt_is_array(load);
        count = MIN_OF(is_whole ? load->count : type->count, SLOT_ELEMENTS);
    } else if (value->kind == VALUE_ZERO) {
        count = rules_forbid_zero(refiner->rules, type);
    }
    if (count)
        value_item(value, &refiner->prog->arena, count - 1);
}

static bool may_hold_structs(const struct type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->target;
    return type_is_record(type);
}

// Applies the rules of each struct in a value.
static bool refine_value(struct refiner *refiner, struct stmt *load, struct value *value)
{
    const struct subject *record = rules_of_record(refiner->rules, value->type);
    const struct sort *sort = record ? rules_sort(refiner->rules, value->type) : NULL;
    if (value->kind == VALUE_READ) {
        refiner->breach = (struct breach){.why = "a struct that must not move is copied"};
        return !(sort && sort->is_pinned && stmt_origin(value->place.stmt)->life.last_use);
    }
    if (sort && sort->is_opaque && (value == &load->value || !value_is_blank(value)) &&
        !allows_mark(refiner, "it forges a struct that only the library makes")) {
        for (uint32_t i = 0; refiner->heeds && i < record->rule_count; i++)
            if (record->rules[i]->kind == RULE_OPAQUE)
                refiner->breach.rule = record->rules[i];
        return false;
    }
    if (record && record->rule_count) {
        struct scope scope = {.record = {.type = value->type, .user = load, .value = value}};
        if (!apply_rules(refiner, &scope, record, NULL))
            return false;
    }
    // The rules about a struct are not for a table's sentinel.
    bool is_table = value == &load->value && stmt_is_array(load) && refine_is_table(refiner, load);
    if (!is_table)
        spell_out(refiner, load, value);
    uint32_t count = is_table ? value_length(value) : value->count;
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < count && !refiner->restart; i++) {
        struct value *item = &value->items[i];
        if (may_hold_structs(item->type) &&
            !(value->type->kind == TYPE_UNION && value_is_blank(item)) &&
            !refine_value(refiner, load, item))
            return false;
    }
    return true;
}

static bool enters_library_memory(const struct rules *rules, const struct stmt *update)
{
    struct stmt *object = update->place.stmt;
    const struct type *type = object->type;
    for (uint32_t i = 0; i < update->place.step_count; i++) {
        if (type->kind == TYPE_POINTER && (i > 0 || stmt_object(object) == stmt_origin(object)))
            return true;
        type = type_step(type, update->place.steps[i]);
    }
    const struct sort *sort = stmt_object(object)->life.sort;
    const struct sort *stored = rules_sort(rules, type);
    // Once a struct has been in a call, a pointer in it to something opaque is the library's.
    return update->place.step_count &&
           ((sort && sort->is_opaque) || (stored && stored->is_opaque && !stored->producer_count));
}

static bool refine_update(struct refiner *refiner, struct stmt *update)
{
    refiner->breach = (struct breach){.why = "an object is used after its release"};
    if (lifetime_is_dead(update->place.stmt) || lifetime_is_dead(update->operands[0]))
        return false;
    if (enters_library_memory(refiner->rules, update))
        return allows_mark(refiner, "it writes to memory that the library owns");
    uint32_t field = 0;
    struct stmt *object = update_object(update, &field);
    struct prog *prog = refiner->prog;
    // Fields that go together are set one after another, so they are judged at the next call.
    uint32_t next = update->index;
    while (next < prog->count && prog->stmts[next]->kind != STMT_CALL)
        next++;
    if (!object || next == prog->count)
        return true;
    for (uint32_t i = update->index + 1; i < next; i++)
        prog->stmts[i]->life = (struct life){0};
    refiner->reader = prog->stmts[next];
    struct scope scope = {.record = slot_of_object(object)};
    return apply_rules(refiner, &scope, rules_of_record(refiner->rules, object->type), &field);
}

static bool needs_terminator(const struct type *type, const struct usage *usage)
{
    return type->kind == TYPE_POINTER && type_is_char(type->target) && !usage->is_exact &&
           !usage_has(usage, RULE_CAST);
}

static bool refine_call(struct refiner *refiner, struct stmt *call)
{
    const struct subject *subject = rules_of(refiner->rules, call->function);
    refiner->breach = (struct breach){.why = "the function is excluded"};
    if ((!subject->weight && !subject->is_withheld) ||
        !apply_rules(refiner, &(struct scope){.call = call}, subject, NULL))
        return false;
    refiner->breach.rule = NULL;
    for (uint32_t i = 0; i < call->operand_count && !refiner->restart; i++) {
        struct slot slot = slot_of_argument(refiner->rules, call, i);
        if (needs_terminator(slot.type, slot.usage) && !refine_terminator(refiner, &slot))
            return false;
    }
    if (refiner->generator && !subject->is_target)
        call->flags = 0;
    return refiner->restart || refine_order(refiner, call);
}

static bool refine_loop(struct refiner *refiner, const struct stmt *loop)
{
    refiner->breach = (struct breach){.why = "a loop repeats what may be done only once"};
    for (uint32_t i = 0; i < loop_length(loop); i++) {
        struct stmt *part = loop->operands[i];
        if (part->kind == STMT_CALL
                ? !loop_may_repeat(refiner->rules, part)
                : lifetime_is_dead(part->place.stmt) || lifetime_is_dead(part->operands[0]))
            return false;
    }
    if (!(loop->flags & STMT_FEEDS))
        return true;
    refiner->breach.why = "a loop feeds an array whose contents are settled";
    return loop_may_feed(loop->operands[loop_length(loop)]);
}

static bool refine_stmt(struct refiner *refiner, struct stmt *stmt)
{
    refiner->reader = stmt;
    stmt->life = (struct life){0};
    if (stmt->kind == STMT_CALL)
        return refine_call(refiner, stmt);
    if (stmt->kind == STMT_UPDATE)
        return refine_update(refiner, stmt);
    if (stmt->kind == STMT_REPEAT)
        return refine_loop(refiner, stmt);
    return stmt->kind != STMT_LOAD || !may_hold_structs(stmt->type) ||
           refine_value(refiner, stmt, &stmt->value);
}

// The first statement that stays broken; NULL if there is none, or the walk must start again.
static struct stmt *walk(struct refiner *refiner)
{
    struct prog *prog = refiner->prog;
    refiner->changed = refiner->restart = false;
    bool is_in_body = false;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *stmt = prog->stmts[i];
        is_in_body |= stmt->kind == STMT_ENTER || stmt->kind == STMT_ARGUMENT;
        const char *flaw = is_in_body ? body_flaw(prog, stmt) : NULL;
        if (flaw) {
            refiner->breach = (struct breach){.why = flaw};
            return stmt;
        }
        if (!refine_stmt(refiner, stmt) && is_heeded(refiner, refiner->breach.rule))
            return stmt;
        if (refiner->restart)
            break;
        lifetime_step(prog, refiner->rules, stmt);
        i = stmt->index;
    }
    return NULL;
}

// Sets `*lost_effects` if a call or an update goes. Losing anything else can break no rule.
static bool prune_fully(struct prog *prog, const struct rules *rules, bool *lost_effects)
{
    uint32_t effects = refine_mark_contexts(prog, rules);
    // What goes may have been all that tied others to the tracked call.
    for (uint32_t count = prog->count; prune(prog); count = prog->count) {
        if (prog->count == count)
            return true;
        *lost_effects |= refine_mark_contexts(prog, rules) < effects;
    }
    return false;
}

bool refine_prune(struct prog *prog, const struct rules *rules)
{
    bool lost_effects = false;
    return prune_fully(prog, rules, &lost_effects);
}

static bool settle(struct generator *generator, bool is_pruned)
{
    struct prog *prog = generator->prog;
    struct refiner refiner = {.prog = prog, .rules = generator->rules, .generator = generator};
    for (int walks = 0; walks < MOST_WALKS && prog->count < LIMIT_STATEMENTS / 2; walks++) {
        const struct stmt *broken = walk(&refiner);
        if (broken)
            prog_remove(prog, broken);
        else if (!refiner.changed && !refiner.restart)
            refiner.changed = refine_streams(generator);
        // What a change left unused is dropped at once, or it would be mended too.
        if ((broken || refiner.changed || !is_pruned) &&
            !prune_fully(prog, refiner.rules, &refiner.changed))
            return false;
        is_pruned = true;
        if (broken || refiner.changed)
            continue;
        for (uint32_t i = 0; i < prog->count; i++)
            prog->stmts[i]->fresh = false;
        return true;
    }
    return false;
}

bool refine(struct generator *generator)
{
    prog_drop_failures(generator->prog);
    return settle(generator, false);
}

bool refine_data_edit(struct generator *generator)
{
    return settle(generator, true);
}

bool refine_check(struct prog *prog, const struct rules *rules, struct breach *breach)
{
    return refine_check_some(prog, rules, NULL, NULL, breach);
}

bool refine_check_some(struct prog *prog, const struct rules *rules,
                       bool (*heeds)(const struct rule *rule, const void *context),
                       const void *context, struct breach *breach)
{
    struct refiner refiner = {.prog = prog,
                              .rules = rules,
                              .heeds = heeds,
                              .context = context,
                              .undoer = prog_find_undoer(prog)};
    refiner.breach.stmt = walk(&refiner);
    if (breach)
        *breach = refiner.breach;
    return !refiner.breach.stmt;
}

bool refine_passes_null_handle(struct prog *prog, const struct rules *rules, struct stmt *call)
{
    lifetime_until(prog, rules, call->index);
    bool is_first = true;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct slot slot = slot_of_argument(rules, call, i);
        const struct sort *sort = slot.usage->sort;
        if (!sort || slot.type->kind != TYPE_POINTER || usage_has(slot.usage, RULE_OPTIONAL))
            continue;
        // A later struct of the caller's is often optional, as for results.
        if ((sort->is_opaque || is_first) && slot_is_null(&slot))
            return true;
        is_first = false;
    }
    return false;
}

bool refine_track(struct prog *prog, const struct rules *rules)
{
    struct stmt *last = NULL;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *stmt = prog->stmts[i];
        if (stmt->kind != STMT_CALL || !rules_of(rules, stmt->function)->is_target)
            continue;
        if (stmt_is_tracked(stmt))
            return true;
        last = stmt;
    }
    if (last)
        last->flags = STMT_TRACKED;
    return last;
}
