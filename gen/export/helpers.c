#include "gen/export/helpers.h"

#include "base/hash.h"
#include "gen/export/type.h"
#include "gen/snippet.h"

#include <string.h>

static void write_helper(struct exporter *exporter, const char *name)
{
    struct words headers = {0};
    const char *text = snippet_text(&exporter->arena, name, &headers);
    for (size_t i = 0; i < headers.count; i++)
        exporter_include(exporter, headers.items[i]);
    struct buffer out = {0};
    for (const char *mark; (mark = strchr(text, '$'));) {
        int length = (int)strspn(mark + 1, "abcdefghijklmnopqrstuvwxyz_ZEROS");
        buffer_format(&out, "%.*s%s", (int)(mark - text), text,
                      export_helper(exporter, TEXT(exporter, "%.*s", length, mark + 1)));
        text = mark + 1 + length;
    }
    buffer_format(&exporter->top, "%s%s", buffer_text(&out), text);
    buffer_free(&out);
}

const char *export_helper(struct exporter *exporter, const char *name)
{
    const char *given;
    if (exporter_define(exporter, name, name, &given))
        write_helper(exporter, name);
    return given;
}

bool export_has_helper(const struct exporter *exporter, const char *name)
{
    return table_get(&exporter->definitions, hash_text(name, 0)) != NULL;
}

const char *export_list_caller(struct exporter *exporter, const struct function *function)
{
    const char *wish = TEXT(exporter, "call_%s", function->name);
    const char *name;
    if (!exporter_define(exporter, wish, wish, &name))
        return name;
    exporter_include(exporter, "stdarg.h");
    struct words params = {0};
    struct words arguments = {0};
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct param *param = &function->params[i];
        const char *argument = param->is_va_list ? "list" : TEXT(exporter, "arg%u", i + 1);
        words_add(&exporter->arena, &arguments, argument);
        if (!param->is_va_list)
            words_add(&exporter->arena, &params, export_declare(exporter, param->type, argument));
    }
    WORDS_ADD(&exporter->arena, &params, "int last", "...");
    if (function->variadic)
        words_add(&exporter->arena, &arguments, export_helper(exporter, "ZEROS"));
    bool returns = function->result->kind != TYPE_VOID;
    const char *head =
        export_declare(exporter, function->result,
                       TEXT(exporter, "%s(%s)", name, words_join(&exporter->arena, &params, ", ")));
    const char *result =
        returns ? TEXT(exporter, "%s = ", export_declare(exporter, function->result, "result"))
                : "";
    buffer_format(&exporter->top,
                  "static %s\n{\n    va_list list;\n    va_start(list, last);\n    %s%s(%s);\n"
                  "    va_end(list);\n%s}\n\n",
                  head, result, function->name, words_join(&exporter->arena, &arguments, ", "),
                  returns ? "    return result;\n" : "");
    return name;
}

const char *export_macro_caller(struct exporter *exporter, const struct function *macro)
{
    const char *wish = TEXT(exporter, "call_%s", macro->name);
    const char *name;
    if (!exporter_define(exporter, wish, wish, &name))
        return name;
    struct words params = {0};
    struct words arguments = {0};
    for (uint32_t i = 0; i < macro->param_count; i++) {
        words_add(&exporter->arena, &arguments, TEXT(exporter, "arg%u", i + 1));
        words_add(&exporter->arena, &params,
                  export_declare(exporter, macro->params[i].type, arguments.items[i]));
    }
    bool returns = macro->result->kind != TYPE_VOID;
    if (!returns)
        exporter_allow(exporter, "unused-value");
    const char *list = params.count ? words_join(&exporter->arena, &params, ", ") : "void";
    buffer_format(&exporter->top, "static %s\n{\n    %s%s(%s);\n}\n\n",
                  export_declare(exporter, macro->result, TEXT(exporter, "%s(%s)", name, list)),
                  returns ? "return " : "", macro->name,
                  words_join(&exporter->arena, &arguments, ", "));
    return name;
}
