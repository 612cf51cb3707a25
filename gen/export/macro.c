#include "gen/export/macro.h"

#include "api/names.h"
#include "gen/export/parts.h"

#include <string.h>

const char *export_field_read(struct exporter *exporter, const struct stmt *call)
{
    const struct function *reader = call->function;
    const struct type *wanted = reader->params[0].type;
    struct expr holder = export_operand(exporter, call->operands[0]);
    const char *text = holder.text;
    if (holder.is_constant || holder.type->target->canon != wanted->target->canon)
        text = TEXT(exporter, "(%s)%s", export_declare(exporter, wanted, ""), text);
    // The macro may not have put parentheses round its parameter.
    if (text[strspn(text, IDENTIFIER_CHARACTERS)])
        text = TEXT(exporter, "(%s)", text);
    return reader->macro == MACRO_GETTER
               ? TEXT(exporter, "%s(%s)", reader->name, text)
               : TEXT(exporter, "%s->%s", text, function_field(reader)->name);
}

const char *export_initialiser(struct exporter *exporter, const struct function *macro,
                               const char *arguments)
{
    exporter_allow(exporter, "missing-field-initializers");
    exporter_allow(exporter, "missing-braces");
    return macro->is_bare ? macro->name : TEXT(exporter, "%s(%s)", macro->name, arguments);
}

const char *export_initialiser_body(struct exporter *exporter, const struct function *macro,
                                    const char *arguments)
{
    if (macro->macro == MACRO_VALUE)
        return TEXT(exporter, "%s = %s;\n    return value;",
                    export_declare(exporter, macro->result, "value"),
                    export_initialiser(exporter, macro, arguments));
    exporter_include(exporter, "string.h");
    return TEXT(exporter, "%s = %s;\n    memcpy(%s, &value, sizeof value);",
                export_declare(exporter, macro->params[0].type->target, "value"),
                export_initialiser(exporter, macro, ""), arguments);
}
