// A macro's parameters have no types, so each macro is tried with integers, and each parameter
// takes the type of the library's parameter that it is passed to.
#include "gen/header/macros.h"

#include "gen/header/functions.h"
#include "prog/technique.h"
#include "protocol/wire.h"

#include <string.h>

struct reading {
    struct model *model;
    struct unit *unit; // Of the probes.
    struct param params[LIMIT_ARGUMENTS];
    uint32_t param_count;
    uint32_t mentions, passes; // Of parameters; the latter as whole arguments.
    const char **callees;
    uint32_t callee_count;
    bool jumps, is_spoilt;
};

static bool is_candidate(const struct api *api, const struct definition *macro,
                         const struct request *request)
{
    return macro->has_params && (macro->traits & (MACRO_CALLS | MACRO_UNRULY)) == MACRO_CALLS &&
           macro->params.count <= LIMIT_ARGUMENTS && !api_function(api, macro->name) &&
           !functions_left_out(request, macro->name);
}

static void write_probe(struct buffer *source, const struct definition *macro, size_t index)
{
    buffer_format(source, "void " PROBE_PREFIX "%zu(int callfuzz_none", index);
    for (size_t i = 0; i < macro->params.count; i++)
        buffer_format(source, ", int " PARAM_PREFIX "%zu", i);
    buffer_format(source, ") { %s(", macro->name);
    for (size_t i = 0; i < macro->params.count; i++)
        buffer_format(source, "%s" PARAM_PREFIX "%zu", i ? ", " : "", i);
    buffer_format(source, "); }");
}

// The macro's parameter that an expression is; else NULL.
static struct param *param_at(struct reading *reading, CXCursor cursor)
{
    size_t index = definitions_param_at(reading->unit, cursor);
    return index < reading->param_count ? &reading->params[index] : NULL;
}

static const struct function *callee_of(struct reading *reading, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    return call.kind == CXCursor_CallExpr && callee.kind == CXCursor_FunctionDecl
               ? api_function(reading->model->api, unit_name(reading->unit, callee))
               : NULL;
}

static void settle(struct reading *reading, struct param *param, const struct param *like)
{
    reading->is_spoilt |=
        like->is_va_list || (param->type && !type_accepts(like->type, param->type));
    if (param->type)
        return;
    const char *name = param->name;
    *param = *like;
    param->name = name;
    param->size_param = -1;
}

static void visit(struct reading *reading, CXCursor cursor, const struct param *taker);

static void visit_call(struct reading *reading, CXCursor call, const struct function *callee)
{
    ARENA_PUSH(&reading->unit->arena, reading->callees, reading->callee_count, callee->name);
    reading->jumps |= table_get(&reading->model->jumping, callee->hash) != NULL;
    uint32_t count = (uint32_t)clang_Cursor_getNumArguments(call);
    // Nothing would say what its variable arguments are for.
    reading->is_spoilt |= callee->variadic || count != callee->param_count;
    for (uint32_t i = 0; i < MIN_OF(count, callee->param_count); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, i);
        struct param *param = param_at(reading, unit_bare(reading->unit, argument, true));
        reading->mentions += param != NULL;
        reading->passes += param != NULL;
        if (param)
            settle(reading, param, &callee->params[i]);
        else
            visit(reading, argument, &callee->params[i]);
    }
}

// It could leave the thunk, never end, or run code that is not to be fuzzed, such as abort, setjmp
// or a function that the user has skipped.
static bool is_unruly(struct reading *reading, CXCursor cursor)
{
    if (cursor.kind == CXCursor_CallExpr) {
        const char *name = unit_name(reading->unit, cursor);
        return strcmp(name, "__builtin_expect") != 0 && strcmp(name, "strlen") != 0;
    }
    return cursor.kind == CXCursor_ReturnStmt || cursor.kind == CXCursor_ForStmt ||
           cursor.kind == CXCursor_WhileStmt;
}

// `taker` is the library's parameter whose argument this is a part of, or NULL.
static void visit(struct reading *reading, CXCursor cursor, const struct param *taker)
{
    const struct function *callee = callee_of(reading, cursor);
    struct param *param = param_at(reading, cursor);
    if (callee) {
        visit_call(reading, cursor, callee);
    } else if (param) {
        reading->mentions++;
        // A number that is worked out can come from one, but of a pointer nothing is known.
        if (taker && !param->type && type_is_integer(taker->type))
            settle(reading, param, taker);
        reading->is_spoilt |= taker && taker->type->kind == TYPE_POINTER;
    } else {
        reading->is_spoilt |= is_unruly(reading, cursor);
        struct cursors children = unit_children(reading->unit, cursor);
        for (size_t i = 0; i < children.count; i++)
            visit(reading, children.items[i], taker);
    }
}

static const struct type *type_of(struct reading *reading, CXCursor expression)
{
    const struct api *api = reading->model->api;
    const struct type *type = types_of_expression(api, reading->unit, expression);
    return type && type->size && type->kind != TYPE_ARRAY ? type : api_type(api, "void");
}

static void read_result(struct reading *reading, CXCursor body, struct function *function)
{
    struct cursors statements = unit_children(reading->unit, body);
    function->result = api_type(reading->model->api, "void");
    function->macro = MACRO_CODE;
    if (statements.count != 1 || !clang_isExpression(statements.items[0].kind))
        return;
    CXCursor expression = unit_bare(reading->unit, statements.items[0], false);
    CXType type = clang_getCanonicalType(clang_getCursorType(expression));
    const struct function *callee = callee_of(reading, expression);
    function->result = callee ? callee->result : type_of(reading, expression);
    if (callee && reading->mentions == reading->passes && reading->passes == reading->param_count)
        function->macro = MACRO_PLAIN;
    if (type.kind == CXType_ConstantArray &&
        strstr(unit_text(reading->unit, clang_getTypeSpelling(type)), "__jmp_buf_tag")) {
        function->macro = MACRO_JUMP_BUFFER;
        function->result = api_type(reading->model->api, "void");
    }
    function->allocates = callee && callee->allocates;
    function->noreturn = callee && callee->noreturn;
    function->deprecated = callee && callee->deprecated;
}

static void read_probe(struct model *model, struct unit *unit, const struct definition *macro,
                       CXCursor probe)
{
    struct reading reading = {
        .model = model, .unit = unit, .param_count = (uint32_t)macro->params.count};
    for (uint32_t i = 0; i < reading.param_count; i++)
        reading.params[i].name = macro->params.items[i];
    struct cursors parts = unit_children(unit, probe);
    CXCursor body = parts.items[parts.count - 1];
    visit(&reading, body, NULL);
    for (uint32_t i = 0; i < reading.param_count; i++)
        reading.is_spoilt |= !reading.params[i].type;
    if (!reading.callee_count || reading.is_spoilt)
        return;
    struct function function = {.name = macro->name,
                                .params = reading.params,
                                .param_count = reading.param_count,
                                .callees = reading.callees,
                                .callee_count = reading.callee_count};
    read_result(&reading, body, &function);
    const struct function *added = api_add_function(model->api, &function);
    if (reading.jumps)
        table_put(&model->jumping, added->hash, model);
}

bool macros_add(struct model *model, const struct types *types,
                const struct definitions *definitions, const struct request *request,
                struct error *error)
{
    struct buffer source = {0};
    bool is_any = false;
    definitions_begin_probes(types->unit, &source, "");
    for (size_t i = 0; i < definitions->own_count && technique_is_on(TECHNIQUE_MACROS); i++) {
        if (is_candidate(model->api, definitions->own[i], request)) {
            write_probe(&source, definitions->own[i], i);
            is_any = true;
        }
        buffer_format(&source, "\n");
    }
    struct unit probed = {.has_bodies = true};
    bool parsed = !is_any || unit_open_like(&probed, types->unit, buffer_text(&source), error);
    const CXCursor *probes =
        is_any && parsed ? definitions_find_probes(definitions->own_count, &probed) : NULL;
    for (size_t i = 0; probes && i < definitions->own_count; i++)
        if (probes[i].kind)
            read_probe(model, &probed, definitions->own[i], probes[i]);
    unit_free(&probed);
    buffer_free(&source);
    return parsed;
}
