// A call of C++, from the model's code. It picks the overload that the thunk does, and catches what
// the thunk would.
#include "gen/export/parts.h"

#include "api/code.h"
#include "api/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool is_only_read(const struct prog *prog, const struct stmt *array)
{
    for (uint32_t i = array->index + 1; i < prog->count; i++) {
        struct stmt *user = prog->stmts[i];
        if (stmt_refers_to(user, array) &&
            (user->kind != STMT_LOAD ||
             (!user->type->const_target && !type_is_integer(user->type))))
            return false;
    }
    return true;
}

// The array whose whole text a string is made from, at this argument and the next; else NULL.
static const struct stmt *spelt_text(const struct exporter *exporter, const struct stmt *call,
                                     uint32_t i)
{
    const struct code *code = call->function->code;
    char from[32];
    snprintf(from, sizeof from, "($%u, $%u)", i, i + 1);
    bool is_copied = false;
    for (const struct local *at = code->locals; at < code->locals + code->local_count; at++)
        is_copied |=
            strstr(at->from, from) && words_match(at->type, "std::string std::*stringstream");
    if (!is_copied || i + 1 >= call->operand_count || exporter->is_driver)
        return NULL;
    const struct value *start = &call->operands[i]->value, *size = &call->operands[i + 1]->value;
    const struct stmt *array = start->place.stmt;
    bool is_whole = start->kind == VALUE_ADDRESS && !start->place.step_count &&
                    size->kind == VALUE_LENGTH && size->place.stmt == array &&
                    stmt_is_array(array) && !array->operand_count &&
                    type_is_byte(array->type->target);
    return is_whole && (array->value.kind == VALUE_STRING || array->value.kind == VALUE_BYTES) &&
                   array->value.count == stmt_length(array) && is_only_read(exporter->prog, array)
               ? array
               : NULL;
}

bool export_is_spelt_out(const struct exporter *exporter, const struct stmt *call, uint32_t i)
{
    return call->function->code &&
           (spelt_text(exporter, call, i) || (i > 0 && spelt_text(exporter, call, i - 1)));
}

static bool has_overloads(const struct function *function)
{
    return function->name[name_stem_size(function->name)];
}

// Whether another overload has the same pointer there, but for `const`.
static bool has_twin(struct exporter *exporter, const struct function *function, uint32_t i)
{
    const struct type *type = function->params[i].type;
    struct api_search search = api_overloads(exporter->prog->api, &exporter->arena, function);
    for (const struct function *other; (other = api_next_match(&search));)
        if (i < other->param_count && other->params[i].type->canon == type->canon &&
            other->params[i].type->const_target != type->const_target)
            return true;
    return false;
}

// Whether a converted argument has a type of its own that could pick another overload.
static bool may_mislead(struct exporter *exporter, const struct function *function, uint32_t i,
                        struct expr expr, const char *text)
{
    const struct type *type = function->params[i].type;
    if (type->kind == TYPE_POINTER && expr.is_constant)
        return has_overloads(function) || function->params[i].nonnull;
    if (!has_overloads(function) || *text == '(' || type->kind == TYPE_ENUM || type_is_record(type))
        return false;
    if (type->kind == TYPE_POINTER)
        return type->target->kind == TYPE_VOID || has_twin(exporter, function, i);
    bool is_literal = isdigit((unsigned char)text[*text == '-']);
    if (type->kind == TYPE_FLOAT)
        return !is_literal && words_match(text, "*NAN *INFINITY");
    if (type->kind == TYPE_BOOL && expr.is_constant)
        return false;
    return is_literal ? strcmp(type->canon->name, "int") != 0
                      : expr.is_constant || expr.type->canon != type->canon;
}

static const char *give_type(struct exporter *exporter, const struct type *type, const char *text)
{
    static const char *const suffixes[][2] = {{"unsigned int", "u"},
                                              {"long", "L"},
                                              {"unsigned long", "ul"},
                                              {"long long", "LL"},
                                              {"unsigned long long", "ull"}};
    bool is_short_number = strlen(text) < 10 && !text[strspn(text, "0123456789")];
    for (size_t i = 0; is_short_number && i < COUNT_OF(suffixes); i++)
        if (strcmp(type->canon->name, suffixes[i][0]) == 0)
            return TEXT(exporter, "%s%s", text, suffixes[i][1]);
    return export_cast(exporter, type, text);
}

static const char *argument(struct exporter *exporter, const struct stmt *call, uint32_t i)
{
    const struct function *function = call->function;
    const struct stmt *text = spelt_text(exporter, call, i);
    if (text)
        return export_string(exporter, text->value.bytes, text->value.count);
    if (export_is_spelt_out(exporter, call, i))
        return TEXT(exporter, "%u", spelt_text(exporter, call, i - 1)->value.count);
    const struct type *type = function->params[i].type;
    if (function->macro == MACRO_UPCAST)
        type = api_pointer_to(exporter->prog->api, type->target, false);
    struct expr expr = export_operand(exporter, call->operands[i]);
    const char *converted = export_convert(exporter, expr, type, 0);
    bool is_exact = expr.type == type && !expr.is_constant && type->kind == TYPE_POINTER &&
                    exporter_object(exporter, call->operands[i])->form != FORM_INLINE;
    return !is_exact && may_mislead(exporter, function, i, expr, converted)
               ? give_type(exporter, type, converted)
               : converted;
}

static void include_for(struct exporter *exporter, const char *code)
{
    static const char *const homes[][2] = {{"*stringstream* *stringbuf*", "sstream"},
                                           {"*std::string* *std::basic_string*", "string"},
                                           {"*std::move*", "utility"}};
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (words_match(code, homes[i][0]))
            exporter_include(exporter, homes[i][1]);
}

static const char *spell_code(struct exporter *exporter, const struct function *function,
                              struct blanks *blanks)
{
    const struct code *code = function->code;
    const char *name;
    if (code->definition && exporter_define(exporter, code->definition, "subclass", &name))
        buffer_format(&exporter->top, "%s\n\n", code->definition);
    for (const struct local *at = code->locals; at < code->locals + code->local_count; at++) {
        name = exporter_local_name(exporter, at->name);
        include_for(exporter, at->type);
        exporter_line(exporter, "%s %s%s;", at->type, name,
                      code_fill(&exporter->arena, at->from, blanks));
        words_add(&exporter->arena, &blanks->locals, name);
    }
    include_for(exporter, code->call);
    if (function->deprecated)
        exporter_allow(exporter, "deprecated-declarations");
    return code_fill(&exporter->arena, code->call, blanks);
}

const char *export_cxx_call(struct exporter *exporter, const struct stmt *call)
{
    struct blanks blanks = {0};
    struct words extras = {0};
    for (uint32_t i = 0; i < call->operand_count; i++)
        words_add(&exporter->arena, &blanks.arguments, argument(exporter, call, i));
    for (uint32_t i = 0; i < call->extra_count; i++)
        words_add(&exporter->arena, &extras,
                  export_operand(exporter, call->operands[call->operand_count + i]).text);
    if (call->function->variadic)
        words_add(&exporter->arena, &extras, export_helper(exporter, "ZEROS"));
    blanks.extras = words_join(&exporter->arena, &extras, ", ");
    return spell_code(exporter, call->function, &blanks);
}

bool export_may_throw(const struct exporter *exporter, const struct stmt *call)
{
    const struct shared_fault *fault = exporter->request->fault;
    if (!call->function->code || call->function->macro == MACRO_UPCAST ||
        function_is_destructor(call->function))
        return false;
    // Other faults come from one run, which tells where there were exceptions.
    return !fault || exporter->is_driver || fault->kind == FAULT_NONE ||
           fault->kind == FAULT_LOST || fault->kind == FAULT_UNINITIALISED ||
           fault->throwers & statement_bit(call->index);
}

bool export_is_never_null(const struct exporter *exporter, const struct stmt *stmt)
{
    return stmt->kind == STMT_CALL && stmt->function->code && !export_may_throw(exporter, stmt) &&
           !exporter_object(exporter, stmt)->may_change &&
           words_match(stmt->function->code->call, "new?* &* *.c_str()");
}

void export_attempt(struct exporter *exporter, const char *statement)
{
    exporter_line(exporter, "try {");
    exporter->depth++;
    exporter_line(exporter, "%s", statement);
    exporter->depth--;
    exporter_line(exporter, "} catch (...) {\n}");
}

void export_cxx_statement(struct exporter *exporter, const struct stmt *call, const char *remark)
{
    const struct export_object *object = exporter_object(exporter, call);
    const char *text = export_cxx_call(exporter, call);
    const char *start = export_receiver(exporter, call);
    // A reference needs its address taken only to be kept.
    if (!*start && *text == '&')
        text++;
    // Alone, a constructor's call could be read as a declaration.
    if (!*start && call->type->size && (type_is_record(call->type) || *text == '('))
        start = "(void)";
    bool may_throw = export_may_throw(exporter, call);
    if (may_throw && object->form == FORM_LOCAL) {
        exporter_line(exporter, "%s{};", start);
        start = TEXT(exporter, "%s = ", object->name);
    }
    const char *statement = TEXT(exporter, "%s%s;%s", start, text, remark);
    export_before_call(exporter, call);
    if (may_throw)
        export_attempt(exporter, statement);
    else
        exporter_line(exporter, "%s", statement);
    export_after_call(exporter, call);
}
