// A callback's body becomes a function, which the callback's stub calls once. It reaches the
// variables of the function around it through pointers at file scope.
#include "gen/export/parts.h"

#include "prog/body.h"

#include <string.h>

// The variable that holds the body from just before the call until it runs.
static const char *pending_body(struct exporter *exporter, const struct type *signature)
{
    const char *name;
    if (!exporter_define(exporter, "pending body", "pending_body", &name))
        return name;
    struct words types = {0};
    for (uint32_t i = 0; i < signature->members->count; i++)
        words_add(&exporter->arena, &types,
                  export_declare(exporter, signature->members->items[i].type, ""));
    buffer_format(&exporter->top, "static void (*%s)(%s);\n\n", name,
                  types.count ? exporter_list(exporter, &types, strlen(name) + 16) : "void");
    return name;
}

const char *export_body_start(struct exporter *exporter, const struct words *arguments)
{
    const char *pending = pending_body(exporter, body_signature(exporter->enter));
    const char *body = exporter_local_name(exporter, "body");
    return TEXT(exporter,
                "    __typeof__(%s) %s = %s;\n    %s = 0;\n    if (%s)\n        %s(%s);\n", pending,
                body, pending, pending, body, body, exporter_list(exporter, arguments, 12));
}

void export_argument(struct exporter *exporter, const struct stmt *argument)
{
    const char *text = exporter->parameters.items[argument->count];
    if (argument->flags & STMT_ELEMENT) {
        int counter = body_counter(body_signature(exporter->enter), argument->count);
        exporter_stop_if(exporter, TEXT(exporter, "!%s || %s <= %u", text,
                                        exporter->parameters.items[counter], argument->element));
        text = TEXT(exporter, "%s[%u]", text, argument->element);
    }
    const char *start = export_receiver(exporter, argument);
    exporter_line(exporter, "%s%s;", *start ? start : "(void)", text);
}

static const char *outer_name(struct exporter *exporter, const char *name)
{
    return name ? exporter_global_name(exporter, TEXT(exporter, "outer_%s", name)) : NULL;
}

// The plans of the objects, as the body sees them.
static struct export_object *plan_inside(struct exporter *exporter)
{
    struct export_object *inside = arena_copy(&exporter->arena, exporter->objects,
                                              exporter->prog->count * sizeof *exporter->objects);
    for (uint32_t i = 0; i < body_call(exporter->enter)->index; i++) {
        inside[i].name = outer_name(exporter, inside[i].name);
        inside[i].length = outer_name(exporter, inside[i].length);
        inside[i].form = inside[i].name ? FORM_POINTER : inside[i].form;
    }
    return inside;
}

// Defines and sets the pointers that the body's text uses.
static void share_objects(struct exporter *exporter, const struct export_object *inside,
                          const char *text)
{
    for (uint32_t i = 0; i < body_call(exporter->enter)->index; i++) {
        const struct stmt *stmt = exporter->prog->stmts[i];
        if (inside[i].length && strstr(text, inside[i].length)) {
            buffer_format(&exporter->top, "static size_t %s;\n\n", inside[i].length);
            exporter_line(exporter, "%s = %s;", inside[i].length, exporter->objects[i].length);
        }
        if (!inside[i].name || !strstr(text, inside[i].name))
            continue;
        const struct type *unit = stmt_unit_type(stmt);
        buffer_format(&exporter->top, "static %s;\n\n",
                      export_declare(exporter, unit, TEXT(exporter, "*%s", inside[i].name)));
        exporter_line(exporter, "%s = %s%s;", inside[i].name,
                      export_is_nameless(exporter, unit) ? "(void *)" : "",
                      export_object_address(exporter, stmt, NULL));
    }
}

static const char *write_statements(struct exporter *exporter, struct export_object *inside)
{
    struct export_object *outside = exporter->objects;
    struct buffer outer_lines = exporter->body;
    exporter->objects = inside;
    exporter->body = (struct buffer){0};
    exporter->is_in_callback = true;
    export_stmts(exporter, exporter->enter->index + 1, exporter->prog->count);
    const char *text = buffer_finish(&exporter->body, &exporter->arena);
    exporter->objects = outside;
    exporter->body = outer_lines;
    exporter->is_in_callback = false;
    return text;
}

static const char *define_function(struct exporter *exporter, const char *text)
{
    const struct members *params = body_signature(exporter->enter)->members;
    const char *name = exporter_global_name(exporter, "callback_body");
    struct words declarations = {0}, unused = {0};
    for (uint32_t i = 0; i < params->count; i++) {
        const char *param = exporter->parameters.items[i];
        words_add(&exporter->arena, &declarations,
                  export_declare(exporter, params->items[i].type, param));
        words_add(&exporter->arena, &unused, TEXT(exporter, "(void)%s", param));
    }
    buffer_format(&exporter->top, "static void %s(%s)\n{\n", name,
                  params->count ? exporter_list(exporter, &declarations, strlen(name) + 9)
                                : "void");
    if (params->count)
        buffer_format(&exporter->top, "    %s;\n", exporter_list(exporter, &unused, 0));
    buffer_format(&exporter->top, "%s}\n\n", text);
    return name;
}

void export_body(struct exporter *exporter, size_t call_start)
{
    const struct type *signature = body_signature(exporter->enter);
    const char *call = TEXT(exporter, "%s", buffer_text(&exporter->body) + call_start);
    exporter->body.size = call_start;
    for (uint32_t i = 0; i < signature->members->count; i++)
        words_add(&exporter->arena, &exporter->parameters,
                  exporter_local_name(exporter, TEXT(exporter, "argument%u", i)));
    struct export_object *inside = plan_inside(exporter);
    const char *text = write_statements(exporter, inside);
    share_objects(exporter, inside, text);
    const char *pending = pending_body(exporter, signature);
    exporter_line(exporter, "%s = %s;", pending, define_function(exporter, text));
    buffer_format(&exporter->body, "%s", call);
    // A driver's next input must not find it waiting.
    if (exporter->is_driver)
        exporter->epilogue = TEXT(exporter, "    %s = 0;\n", pending);
}
