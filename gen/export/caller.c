// The functions that an exported file defines in order to make a call that cannot stand alone.
#include "gen/export/parts.h"

#include "gen/export/macro.h"

static const char *list_caller_body(struct exporter *exporter, const struct type *result,
                                    const char *call)
{
    bool returns = result->kind != TYPE_VOID;
    exporter_include(exporter, "stdarg.h");
    return TEXT(
        exporter,
        "va_list list;\n    (void)last;\n    va_start(list, last);\n    %s%s;\n    va_end(list);%s",
        returns ? TEXT(exporter, "%s = ", export_declare(exporter, result, "result")) : "", call,
        returns ? "\n    return result;" : "");
}

const char *export_caller(struct exporter *exporter, const struct function *function)
{
    struct arena *arena = &exporter->arena;
    const char *wish = TEXT(exporter, "call_%s", function->name);
    const char *name;
    if (!exporter_define(exporter, wish, wish, &name))
        return name;
    struct words params = {0}, arguments = {0};
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct param *param = &function->params[i];
        words_add(arena, &arguments, param->is_va_list ? "list" : TEXT(exporter, "arg%u", i + 1));
        if (!param->is_va_list)
            words_add(arena, &params, export_declare(exporter, param->type, arguments.items[i]));
    }
    if (!function->macro)
        WORDS_ADD(arena, &params, "int last", "...");
    if (function->variadic)
        words_add(arena, &arguments, export_helper(exporter, "ZEROS"));
    bool returns = function->result->kind != TYPE_VOID;
    if (function->macro && !returns)
        exporter_allow(exporter, "unused-value");
    const char *list = params.count ? words_join(arena, &params, ", ") : "void";
    const char *head =
        export_declare(exporter, function->result, TEXT(exporter, "%s(%s)", name, list));
    const char *call =
        TEXT(exporter, "%s(%s)", function->name, words_join(arena, &arguments, ", "));
    const char *body = function->macro ? TEXT(exporter, "%s%s;", returns ? "return " : "", call)
                                       : list_caller_body(exporter, function->result, call);
    if (function_is_initialiser(function))
        body = export_initialiser_body(exporter, function, words_join(arena, &arguments, ", "));
    buffer_format(&exporter->top, "static %s\n{\n    %s\n}\n\n", head, body);
    return name;
}
