// libclang names few attributes and gives the arguments of none. But it prints a declaration with
// macros expanded and attributes in one spelling, so they are read from that text.
#include "gen/header/attributes.h"

#include <stdlib.h>
#include <string.h>

static char *print(struct unit *unit, CXCursor declaration)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declaration);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
    const char *text = unit_text(unit, clang_getCursorPrettyPrinted(declaration, policy));
    clang_PrintingPolicy_dispose(policy);
    return arena_copy(&unit->arena, text, strlen(text) + 1);
}

// What follows the next attribute `name` in `text`, or NULL.
static const char *find(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; (at = strstr(at, name)); at += length) {
        bool opens = at - text >= 2 && (!strncmp(at - 2, "((", 2) || !strncmp(at - 2, "::", 2) ||
                                        !strncmp(at - 2, "[[", 2));
        if (opens && at[length] && strchr("()]", at[length]))
            return at + length;
    }
    return NULL;
}

// Reads a position, counted from 1, after the separator at `*text`. NULL when it names no
// parameter.
static struct param *next_param(const char **text, struct function *function)
{
    char *end = NULL;
    long position = **text ? strtol(*text + 1, &end, 10) : 0;
    if (end)
        *text = end;
    return position >= 1 && position <= function->param_count ? &function->params[position - 1]
                                                              : NULL;
}

static void read_nonnull(const char *text, struct function *function)
{
    for (const char *at = text; (at = find(at, "nonnull"));) {
        bool names_all = at[0] != '(' || at[1] == ')';
        for (uint32_t i = 0; names_all && i < function->param_count; i++) {
            struct param *param = &function->params[i];
            param->nonnull |= param->type->kind == TYPE_POINTER && !param->is_va_list;
        }
        while (!names_all && (*at == '(' || *at == ',')) {
            struct param *param = next_param(&at, function);
            if (param)
                param->nonnull = true;
        }
    }
}

static void read_format(const char *text, struct function *function)
{
    for (const char *at = text; (at = find(at, "format"));) {
        at += strcspn(at, ",");
        struct param *param = next_param(&at, function);
        if (param)
            param->is_format = true;
    }
}

// unit.c turns the attribute into annotate("access MODE, POINTER, SIZE").
static void read_access(const char *text, struct function *function)
{
    for (const char *at = text; (at = strstr(at, "annotate(\"access "));) {
        at += strcspn(at, ",");
        struct param *pointer = next_param(&at, function);
        const struct param *size = next_param(&at, function);
        if (pointer && size)
            pointer->size_param = (int16_t)(size - function->params);
    }
}

// The GNU attribute is part of a function's type, and is printed last.
static bool never_returns(struct unit *unit, CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Pointer)
        type = clang_getPointeeType(type);
    return words_match(unit_text(unit, clang_getTypeSpelling(type)), "*__attribute__((noreturn))");
}

static bool says_noreturn(struct unit *unit, CXCursor declaration, const char *text)
{
    return never_returns(unit, clang_getCursorType(declaration)) || strstr(text, "_Noreturn") ||
           find(text, "noreturn");
}

// Also blanks the parameter in the function's text, so that its attributes do not pass for the
// function's.
static void read_param(struct unit *unit, CXCursor declaration, struct param *param,
                       char *function_text)
{
    const char *text = print(unit, declaration);
    if (type_is_callback(param->type))
        param->noreturn |= never_returns(unit, clang_getCursorType(declaration));
    else if (strstr(text, "_Nonnull") || strstr(text, "[static "))
        param->nonnull = true;
    param->nonnull |= find(text, "nonnull") != NULL;
    char *copy = strstr(text, "__attribute__") ? strstr(function_text, text) : NULL;
    if (copy)
        memset(copy, ' ', strlen(text));
}

void attributes_read(struct unit *unit, CXCursor declaration, struct function *function)
{
    char *text = print(unit, declaration);
    int count = clang_Cursor_getNumArguments(declaration);
    for (uint32_t i = 0; i < function->param_count && (int)i < count; i++)
        read_param(unit, clang_Cursor_getArgument(declaration, i), &function->params[i], text);
    read_nonnull(text, function);
    read_format(text, function);
    read_access(text, function);
    function->allocates |= find(text, "malloc") != NULL;
    function->deprecated |= clang_getCursorAvailability(declaration) == CXAvailability_Deprecated;
    function->noreturn |= says_noreturn(unit, declaration, text);
}

bool attributes_never_returns(struct unit *unit, CXCursor declaration)
{
    return says_noreturn(unit, declaration, print(unit, declaration));
}
