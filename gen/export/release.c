// A driver lists what it owns as it runs, so one loop at its end serves every way out, and a
// pointer that two calls return is released once. This file decides what goes on the list and off.
#include "gen/export/parts.h"

#include "prog/generate/lifetime.h"
#include "prog/generate/release.h"

#include <string.h>

static const struct usage *usage_of(const struct exporter *exporter,
                                    const struct function *function, uint32_t i)
{
    return &rules_of(exporter->request->rules, function)->usages[i];
}

// The pointer that stands for an object: its value, or the address of a struct of the caller's.
static const char *handle(struct exporter *exporter, const struct stmt *object)
{
    if (object->type->kind == TYPE_POINTER)
        return export_operand(exporter, object).text;
    return export_object_address(exporter, object, NULL);
}

static const char *define_release(struct exporter *exporter, const struct stmt *object,
                                  struct releaser releaser)
{
    const struct function *function = releaser.function;
    const char *wish = exporter->is_cxx
                           ? TEXT(exporter, "release_%s", export_type_word(exporter, object->type))
                           : TEXT(exporter, "call_%s", function->name);
    const char *key = TEXT(exporter, "release by %s %u", function->name,
                           releaser.needs_parent ? object->index + 1 : 0);
    const char *name;
    if (!exporter_define(exporter, key, wish, &name))
        return name;
    const char *parent = NULL;
    if (releaser.needs_parent) {
        parent = exporter_global_name(
            exporter, TEXT(exporter, "%s_parent", exporter_object(exporter, object)->name));
        buffer_format(&exporter->top, "static void *%s;\n\n", parent);
        exporter_line(exporter, "%s = (void *)%s;", parent, handle(exporter, object->life.parent));
    }
    export_prepare_call(exporter, function);
    struct words arguments = {0};
    for (uint32_t i = 0; i < function->param_count; i++) {
        const char *text = function->params[i].type->kind == TYPE_POINTER ? "NULL" : "0";
        if (i == releaser.argument)
            text = releaser.by_address ? "(void *)&object" : "object";
        else if (parent && release_takes_parent(usage_of(exporter, function, i), object))
            text = parent;
        words_add(&exporter->arena, &arguments,
                  export_from_void(exporter, function->params[i].type, text));
    }
    const char *call = exporter->is_cxx ? code_fill(&exporter->arena, function->code->call,
                                                    &(struct blanks){.arguments = arguments})
                                        : TEXT(exporter, "%s(%s)", function->name,
                                               words_join(&exporter->arena, &arguments, ", "));
    exporter_include(exporter, "stddef.h");
    buffer_format(&exporter->top, "static void %s(void *object)\n{\n    %s%s;\n}\n\n", name,
                  function->result->size ? "(void)" : "", call);
    return name;
}

// The condition under which a call has done its work, or NULL if its result does not tell.
static const char *success(struct exporter *exporter, const struct stmt *call)
{
    static const char *const operators[TEST_KINDS] = {
        [TEST_EQ] = "==", [TEST_NE] = "!=", [TEST_LT] = "<", [TEST_GE] = ">="};
    const struct subject *subject = rules_of(exporter->request->rules, call->function);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == RULE_SUCCESS && operators[rule->variant])
            return TEXT(exporter, "%s %s %s", export_operand(exporter, call).text,
                        operators[rule->variant],
                        export_integer(exporter, call->type, (uint64_t)rule->operands[0].number));
    }
    return NULL;
}

static void write_if(struct exporter *exporter, const char *condition, const char *line)
{
    if (condition)
        exporter_line(exporter, "if (%s)\n    %s", condition, line);
    else
        exporter_line(exporter, "%s", line);
}

static void claim(struct exporter *exporter, const struct stmt *object, const struct stmt *call)
{
    struct export_object *plan = exporter_object(exporter, object);
    const struct life *life = &object->life;
    bool is_pointer = type_is_data_pointer(object->type);
    if (life->maker != call || life->borrowed || !plan->name ||
        call->function->macro == MACRO_UPCAST || (!is_pointer && !type_is_record(object->type)) ||
        (!is_pointer && object == call))
        return;
    struct releaser releaser = release_find(exporter->request->rules, object);
    if (!releaser.function && (life->sort || !is_pointer)) {
        exporter_line(exporter, "// No function is known to release %s.", plan->name);
        return;
    }
    // Releasing what was only lent would be a false alarm, so any doubt is settled as it runs.
    bool is_sure = !is_pointer || life->independent || releaser.needs_parent ||
                   (object == call && call->function->allocates) || (life->sort && !life->parent);
    const char *own = export_helper(exporter, is_sure ? "own" : "own_if_left");
    exporter_include(exporter, "stdlib.h");
    const char *release = releaser.function ? define_release(exporter, object, releaser) : "free";
    plan->is_owned = is_sure;
    write_if(exporter, is_pointer ? NULL : success(exporter, call),
             TEXT(exporter, "%s(%s, %s);", own, handle(exporter, object), release));
}

static void disown(struct exporter *exporter, const struct stmt *call, uint32_t i,
                   const char *condition)
{
    const struct usage *usage = usage_of(exporter, call->function, i);
    struct stmt *operand = call->operands[i];
    struct stmt *object = stmt_object(operand);
    bool by_address = usage->pointee_kinds & RULE_BIT(RULE_RELEASE);
    if (operand->type->kind != TYPE_POINTER || (by_address && object->type->kind != TYPE_POINTER))
        return;
    bool is_base = stmt_whole(operand) != object;
    struct expr pointer = export_operand(exporter, is_base      ? stmt_whole(operand)
                                                   : by_address ? object
                                                                : operand);
    if (!pointer.is_constant)
        write_if(exporter, condition,
                 TEXT(exporter, "%s(%s);", export_helper(exporter, "disown"), pointer.text));
}

// What came from an object may need it in order to be released, and so goes first.
static void release_children(struct exporter *exporter, const struct stmt *call,
                             const struct stmt *parent)
{
    for (uint32_t i = call->index; i-- > 0;) {
        const struct stmt *child = exporter->prog->stmts[i];
        if (!exporter->objects[i].is_owned || !child->life.dead || stmt_takes(call, child) ||
            !lifetime_descends(child, parent))
            continue;
        exporter->objects[i].is_owned = false;
        exporter_line(exporter, "%s(%s);", export_helper(exporter, "release_now"),
                      handle(exporter, child));
    }
}

// What is only moved from stays the caller's to delete.
static bool is_given_to_owner(struct exporter *exporter, const struct stmt *call, uint32_t i)
{
    return usage_has(usage_of(exporter, call->function, i), RULE_MOVED) &&
           !(call->function->code &&
             strstr(call->function->code->call, TEXT(exporter, "std::move(*$%u)", i)));
}

void export_release_before(struct exporter *exporter, struct stmt *stmt)
{
    lifetime_step(exporter->prog, exporter->request->rules, stmt);
    for (uint32_t i = 0; stmt->kind == STMT_CALL && i < stmt->operand_count; i++) {
        const struct usage *usage = usage_of(exporter, stmt->function, i);
        struct stmt *object = stmt_object(stmt->operands[i]);
        struct export_object *plan = exporter_object(exporter, object);
        if (usage_releases(usage) || usage_has(usage, RULE_MALLOC) ||
            is_given_to_owner(exporter, stmt, i)) {
            release_children(exporter, stmt, object);
            disown(exporter, stmt, i, NULL);
            plan->is_owned = false;
        } else if (plan->is_owned && object->life.maker == stmt) { // It is initialised afresh.
            exporter_line(exporter, "%s(%s);", export_helper(exporter, "release_now"),
                          handle(exporter, object));
        }
    }
}

// Whether the keeper of an argument is sure to be released in the first turn, or before.
static bool keeper_goes_first(const struct exporter *exporter, const struct stmt *call, uint32_t i)
{
    const struct subject *subject = rules_of(exporter->request->rules, call->function);
    const struct stmt *keeper = NULL;
    for (uint32_t j = 0; j < subject->rule_count; j++) {
        const struct rule *rule = subject->rules[j];
        if (rule->kind == RULE_TAKEN_BY && rule->path.steps[0] == i &&
            rule->operands[0].path.steps[0] < call->operand_count)
            keeper = stmt_object(call->operands[rule->operands[0].path.steps[0]]);
    }
    for (uint32_t j = 0; keeper && j < exporter->prog->count; j++) {
        const struct stmt *other = exporter->prog->stmts[j];
        for (uint32_t k = 0; other->kind == STMT_CALL && k < other->operand_count; k++)
            if (stmt_object(other->operands[k]) == keeper &&
                usage_has(usage_of(exporter, other->function, k), RULE_TAKEN_BY))
                return false;
    }
    return keeper && exporter_object(exporter, keeper)->is_owned;
}

// A call that fails takes nothing, and few say so in a way that the rules know.
static void give_away(struct exporter *exporter, const struct stmt *call, uint32_t i)
{
    const struct stmt *object = stmt_object(call->operands[i]);
    struct export_object *plan = exporter_object(exporter, object);
    if (plan->is_owned && object->type->kind == TYPE_POINTER &&
        keeper_goes_first(exporter, call, i))
        exporter_line(exporter, "%s(%s);", export_helper(exporter, "hand_over"),
                      handle(exporter, object));
    else
        disown(exporter, call, i, success(exporter, call));
    plan->is_owned = false;
}

void export_release_after(struct exporter *exporter, const struct stmt *stmt)
{
    if (stmt->kind != STMT_CALL)
        return;
    for (uint32_t i = 0; i < stmt->operand_count; i++) {
        struct stmt *object = stmt_object(stmt->operands[i]);
        if (usage_has(usage_of(exporter, stmt->function, i), RULE_TAKEN_BY))
            give_away(exporter, stmt, i);
        else
            claim(exporter, object, stmt);
    }
    claim(exporter, stmt, stmt);
}
