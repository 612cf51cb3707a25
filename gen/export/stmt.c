// One function for each kind of statement, as in the interpreter.
#include "gen/export/parts.h"

#include "gen/export/macro.h"
#include "prog/body.h"
#include "prog/loop.h"

#include <string.h>

void export_prepare_call(struct exporter *exporter, const struct function *function)
{
    if (!function->macro && vocabulary_traits(&exporter->vocabulary, function->name) & WORD_MACRO)
        words_add_once(&exporter->arena, &exporter->undefs, function->name);
    if (function->deprecated)
        exporter_allow(exporter, "deprecated-declarations");
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct param *param = &function->params[i];
        if (param->is_format) {
            exporter_allow(exporter, "format");
            exporter_allow(exporter, "format-extra-args");
            exporter_allow(exporter, "format-security");
        }
        if (param->min_count || param->size_param >= 0)
            words_add_once(&exporter->arena, &exporter->pragmas,
                           "#pragma GCC diagnostic ignored \"-Warray-bounds\"\n"
                           "#if !defined(__clang__) && __GNUC__ >= 11\n"
                           "#pragma GCC diagnostic ignored \"-Wstringop-overflow\"\n"
                           "#pragma GCC diagnostic ignored \"-Wstringop-overread\"\n"
                           "#endif");
    }
}

static const char *argument(struct exporter *exporter, const struct param *param,
                            const struct stmt *operand)
{
    struct expr expr = export_operand(exporter, operand);
    if (param->type->kind == TYPE_POINTER && expr.is_constant &&
        (param->nonnull || param->is_format || param->min_count || param->size_param >= 0))
        exporter_allow(exporter, "nonnull");
    // To a compiler, not returning is part of the parameter's type.
    if (param->noreturn && !expr.is_constant)
        return TEXT(exporter, "(void *)%s", expr.text);
    return export_convert(exporter, expr, param->type, 0);
}

const char *export_receiver(struct exporter *exporter, const struct stmt *stmt)
{
    enum export_form form = exporter_object(exporter, stmt)->form;
    if (form == FORM_NONE)
        return "";
    const char *name = export_name(exporter, stmt);
    if (form == FORM_POINTER) {
        export_allocate(exporter, stmt);
        return TEXT(exporter, "*%s = ", name);
    }
    if (export_is_nameless(exporter, stmt->type) && stmt->type->kind == TYPE_POINTER)
        return TEXT(exporter, "%s = (void *)", export_declare(exporter, stmt->type, name));
    if (export_is_nameless(exporter, stmt->type))
        return TEXT(exporter, "__auto_type %s = ", name);
    return TEXT(exporter, "%s = ", export_declare(exporter, stmt->type, name));
}

// `margin` is the width of what comes before it on its line, and `is_declared` says that this
// declares a variable for its result.
static const char *call_text(struct exporter *exporter, const struct stmt *call, size_t margin,
                             bool is_declared)
{
    const struct function *function = call->function;
    const char *callee = function->name;
    struct words arguments = {0};
    if (function_is_variable(function))
        return TEXT(exporter, "%s%s", function->macro == MACRO_OBJECT ? "&" : "", function->name);
    if (function_field(function))
        return export_field_read(exporter, call);
    export_prepare_call(exporter, function);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        if (function->params[i].is_va_list)
            callee = export_caller(exporter, function);
        else
            words_add(&exporter->arena, &arguments,
                      argument(exporter, &function->params[i], call->operands[i]));
    }
    if (callee != function->name)
        words_add(&exporter->arena, &arguments, "0");
    for (uint32_t i = 0; i < call->extra_count; i++)
        words_add(&exporter->arena, &arguments,
                  export_operand(exporter, call->operands[call->operand_count + i]).text);
    if (callee != function->name || function->variadic)
        words_add(&exporter->arena, &arguments, export_helper(exporter, "ZEROS"));
    bool initialises = function->macro == MACRO_VALUE && is_declared;
    if (function->macro == MACRO_CODE || (function_is_initialiser(function) && !initialises))
        callee = export_caller(exporter, function);
    // A macro may not have put parentheses round its parameters.
    for (size_t i = 0; function->macro && i < arguments.count; i++)
        if (strpbrk(arguments.items[i], ",|+-*/?"))
            arguments.items[i] = TEXT(exporter, "(%s)", arguments.items[i]);
    const char *list = exporter_list(exporter, &arguments, margin + strlen(callee) + 1);
    return initialises ? export_initialiser(exporter, function, list)
                       : TEXT(exporter, "%s(%s)", callee, list);
}

static void write_call(struct exporter *exporter, const struct stmt *call)
{
    const struct shared_fault *fault = exporter->request->fault;
    bool faults = fault && fault->kind != FAULT_NONE && fault->statement == call->index;
    if (call->function->macro == MACRO_JUMP_BUFFER) {
        exporter_include(exporter, "setjmp.h");
        exporter_allow_if(exporter, "clobbered", "!defined(__clang__)");
        exporter_stop_if(exporter,
                         TEXT(exporter, "setjmp(%s)", call_text(exporter, call, 0, false)));
        return;
    }
    const char *remark = !faults                ? ""
                         : fault->is_after_body ? " // Fails once the callback has returned."
                                                : " // Fails here.";
    if (call->function->code) {
        export_cxx_statement(exporter, call, remark);
        return;
    }
    const char *start = export_receiver(exporter, call);
    const char *text = call_text(exporter, call, strlen(start),
                                 exporter_object(exporter, call)->form == FORM_LOCAL);
    export_before_call(exporter, call);
    exporter_line(exporter, "%s%s;%s", start, text, remark);
    export_after_call(exporter, call);
}

static void write_feed(struct exporter *exporter, const struct stmt *loop, const char *round)
{
    const struct stmt *array = loop->operands[loop_length(loop)];
    const struct stmt *source = loop->operands[loop_length(loop) + 1];
    exporter_object(exporter, array)->is_read = exporter_object(exporter, source)->is_read = true;
    exporter_include(exporter, "string.h");
    exporter_line(exporter, "if ((%s + 1) * %u > %s)\n    break;", round, array->count,
                  export_size(exporter, source, false).text);
    exporter_line(exporter, "memcpy(%s, %s + %s * %u, %u);", exporter_object(exporter, array)->name,
                  exporter_object(exporter, source)->name, round, array->count, array->count);
}

static void write_call_again(struct exporter *exporter, const struct stmt *call, bool may_stop)
{
    if (call->function->macro == MACRO_JUMP_BUFFER) {
        write_call(exporter, call);
        return;
    }
    const char *text = call->function->code ? export_cxx_call(exporter, call)
                                            : call_text(exporter, call, strlen("if (!"), false);
    if (export_may_throw(exporter, call) && !may_stop) {
        export_attempt(exporter, TEXT(exporter, "(void)%s;", text));
        return;
    }
    if (export_may_throw(exporter, call)) {
        const char *latest = exporter_local_name(exporter, "latest");
        exporter_line(exporter, "%s = {};", export_declare(exporter, call->type, latest));
        export_attempt(exporter, TEXT(exporter, "%s = %s;", latest, text));
        text = latest;
    }
    if (may_stop && call->type->kind == TYPE_POINTER) {
        exporter_line(exporter, "if (!%s)\n    break;", text);
    } else if (may_stop) {
        exporter_line(exporter, "if (%s != %s)\n    break;", text,
                      export_operand(exporter, call).text);
    } else if (call->type->size && exporter->vocabulary.marks_results) {
        const char *name = exporter_local_name(exporter, "ignored");
        exporter_line(exporter, "%s %s = %s;\n(void)%s;", exporter->is_cxx ? "auto" : "__auto_type",
                      name, text, name);
    } else {
        exporter_line(exporter, "%s;", text);
    }
}

static void write_loop(struct exporter *exporter, const struct stmt *loop)
{
    if (!loop->count)
        return;
    const char *round = exporter_local_name(exporter, "i");
    exporter_include(exporter, "stddef.h");
    exporter_line(exporter, "for (size_t %s = 0; %s < %u; %s++) {", round, round, loop->count,
                  round);
    exporter->depth++;
    if (loop->flags & STMT_FEEDS)
        write_feed(exporter, loop, round);
    for (uint32_t i = 0; i < loop_length(loop); i++) {
        if (loop->operands[i]->kind == STMT_UPDATE)
            export_update(exporter, loop->operands[i]);
        else
            write_call_again(exporter, loop->operands[i],
                             loop->variant == LOOP_UNTIL_CHANGED && i + 1 == loop_length(loop));
    }
    exporter->depth--;
    exporter_line(exporter, "}");
}

// What both sides must be cast to, if C would not compare them by value or would warn.
static const char *common_type(const struct type *left, const struct type *right)
{
    if (left->canon == right->canon && left->kind != TYPE_POINTER)
        return "";
    if (left->kind == TYPE_POINTER)
        return left == right ? "" : "(const void *)";
    if (left->is_signed == right->is_signed && left->kind == TYPE_INT && right->kind == TYPE_INT)
        return "";
    return (left->is_signed ? right : left)->size < sizeof(long long) &&
                   (right->is_signed ? left : right)->size < sizeof(long long)
               ? "(long long)"
               : "(__int128)";
}

static const char *bytes_differ(struct exporter *exporter, const struct stmt *assert)
{
    const struct stmt *wanted = assert->operands[1];
    const char *got = export_operand(exporter, assert->operands[0]).text;
    exporter_include(exporter, "string.h");
    if (stmt_is_array(wanted)) {
        exporter_object(exporter, wanted)->is_read = true;
        const char *size = export_size(exporter, wanted, false).text;
        return TEXT(exporter, "%s(%s, %s, %s)", export_helper(exporter, "bytes_differ"), got,
                    exporter_object(exporter, wanted)->name, size);
    }
    return TEXT(exporter, "%s(%s, %s)", export_helper(exporter, "texts_differ"), got,
                export_operand(exporter, wanted).text);
}

// The condition under which an assert fails.
static const char *failure(struct exporter *exporter, const struct stmt *assert)
{
    static const char *const opposites[TEST_KINDS] = {
        [TEST_EQ] = "!=", [TEST_NE] = "==", [TEST_LT] = ">=", [TEST_GE] = "<", [TEST_SAME] = "!="};
    if (assert->variant == TEST_SAME && assert->operands[0]->type->kind == TYPE_POINTER)
        return bytes_differ(exporter, assert);
    struct expr left = export_operand(exporter, assert->operands[0]);
    if (assert->variant == TEST_NON_NULL) {
        struct export_object *object = exporter_object(exporter, assert->operands[0]);
        object->is_non_null = !object->may_change;
        return TEXT(exporter, "!%s", left.text);
    }
    struct expr right = export_operand(exporter, assert->operands[1]);
    if (assert->variant == TEST_ALIKE)
        return TEXT(exporter, "!%s != !%s", left.text, right.text);
    const char *opposite = opposites[assert->variant];
    if (right.is_constant)
        return TEXT(exporter, "%s %s %s", left.text, opposite,
                    export_convert(exporter, right, left.type, 0));
    const char *cast = common_type(left.type, right.type);
    return TEXT(exporter, "%s%s %s %s%s", cast, left.text, opposite, cast, right.text);
}

static void write_assert(struct exporter *exporter, const struct stmt *assert)
{
    bool is_settled = assert->operand_count == 2 && assert->operands[0] == assert->operands[1];
    if (is_settled && (assert->variant == TEST_EQ || assert->variant >= TEST_GE))
        return;
    if (assert->variant == TEST_NON_NULL && export_is_never_null(exporter, assert->operands[0]))
        return;
    const char *condition = is_settled ? "1" : failure(exporter, assert);
    if (assert->flags & STMT_FATAL) {
        exporter_include(exporter, "stdlib.h");
        exporter_line(exporter, "if (%s)\n    abort();", condition);
    } else {
        exporter_stop_if(exporter, condition);
    }
}

static void write_stmt(struct exporter *exporter, const struct stmt *stmt)
{
    static void (*const writers[STMT_KINDS])(struct exporter *, const struct stmt *) = {
        [STMT_LOAD] = export_load,         [STMT_CALL] = write_call,  [STMT_UPDATE] = export_update,
        [STMT_ASSERT] = write_assert,      [STMT_FILE] = export_file, [STMT_REPEAT] = write_loop,
        [STMT_ARGUMENT] = export_argument,
    };
    writers[stmt->kind](exporter, stmt);
}

void export_stmts(struct exporter *exporter, uint32_t first, uint32_t end)
{
    struct prog *prog = exporter->prog;
    bool follows_call = false;
    for (uint32_t i = first; i < end; i++) {
        struct stmt *stmt = prog->stmts[i];
        enum export_form form = exporter->objects[i].form;
        bool is_silent = stmt->kind == STMT_LOAD && (form == FORM_NONE || form == FORM_INLINE);
        // A paragraph is a call, with what prepares for it and what tests its result.
        if (!is_silent && stmt->kind != STMT_ASSERT) {
            if (follows_call && stmt->kind != STMT_CALL)
                buffer_format(&exporter->body, "\n");
            follows_call = stmt->kind == STMT_CALL;
        }
        size_t start = exporter->body.size;
        if (exporter->is_driver)
            export_release_before(exporter, stmt);
        write_stmt(exporter, stmt);
        if (exporter->is_driver)
            export_release_after(exporter, stmt);
        if (!body_interrupts(prog, stmt))
            continue;
        if (exporter->is_driver)
            export_release_before(exporter, prog->stmts[i + 1]);
        export_body(exporter, start);
    }
    for (uint32_t i = first; i < end; i++)
        if (exporter->objects[i].name && !exporter->objects[i].is_read)
            exporter_line(exporter, "(void)%s;", exporter->objects[i].name);
}
