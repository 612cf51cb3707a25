#include "gen/cxx/spelling.h"

#include "api/names.h"

#include <string.h>

static bool is_name_char(char c)
{
    return c && (strchr(IDENTIFIER_CHARACTERS, c) || c & 0x80);
}

static const char *tidy(struct unit *unit, const char *text)
{
    static const char *const usual[][2] = {{"std::basic_string<char>", "std::string"},
                                           {"std::basic_string<wchar_t>", "std::wstring"},
                                           {"std::basic_string_view<char>", "std::string_view"},
                                           {"std::basic_istream<char>", "std::istream"},
                                           {"std::basic_ostream<char>", "std::ostream"}};
    char *name = arena_alloc(&unit->arena, strlen(text) + 1), *end = name;
    while (*text) {
        size_t row = 0;
        while (row < COUNT_OF(usual) && strncmp(text, usual[row][0], strlen(usual[row][0])) != 0)
            row++;
        if (row < COUNT_OF(usual)) {
            end = stpcpy(end, usual[row][1]);
            text += strlen(usual[row][0]);
        } else if (*text != ' ' || (end > name && is_name_char(end[-1]) && is_name_char(text[1]))) {
            *end++ = *text++;
        } else {
            text++;
        }
    }
    return name;
}

const char *spelling_of_type(struct unit *unit, CXType type)
{
    return tidy(unit, unit_text(unit, clang_getTypeSpelling(clang_getCanonicalType(type))));
}

// What goes before the name of anything that is declared in `scope`.
static const char *prefix_of(struct unit *unit, CXCursor scope)
{
    if (clang_Cursor_isNull(scope) || scope.kind == CXCursor_TranslationUnit)
        return "";
    if (cursor_is_class(scope) || clang_EnumDecl_isScoped(scope))
        return arena_format(&unit->arena,
                            "%s::", spelling_of_type(unit, clang_getCursorType(scope)));
    const char *outer = prefix_of(unit, clang_getCursorSemanticParent(scope));
    bool is_said = scope.kind == CXCursor_Namespace && !clang_Cursor_isInlineNamespace(scope) &&
                   !clang_Cursor_isAnonymous(scope);
    return is_said ? arena_format(&unit->arena, "%s%s::", outer, unit_name(unit, scope)) : outer;
}

const char *spelling_of_name(struct unit *unit, CXCursor declaration)
{
    const char *own =
        declaration.kind == CXCursor_ConversionFunction
            ? arena_format(&unit->arena, "operator %s",
                           spelling_of_type(unit, clang_getCursorResultType(declaration)))
            : unit_name(unit, declaration);
    return arena_format(&unit->arena, "%s%s",
                        prefix_of(unit, clang_getCursorSemanticParent(declaration)), own);
}

const char *spelling_of_signature(struct unit *unit, CXCursor function)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(function));
    struct words params = {0};
    for (int i = 0; i < clang_getNumArgTypes(type); i++)
        words_add(&unit->arena, &params,
                  spelling_of_type(unit, clang_getArgType(type, (unsigned)i)));
    if (clang_isFunctionTypeVariadic(type))
        words_add(&unit->arena, &params, "...");
    return arena_format(&unit->arena, "(%s)%s%s", words_join(&unit->arena, &params, ","),
                        clang_CXXMethod_isConst(function) ? "const" : "",
                        spelling_is_for_temporaries(function) ? "&&" : "");
}

bool spelling_is_for_temporaries(CXCursor method)
{
    return clang_Type_getCXXRefQualifier(clang_getCursorType(method)) == CXRefQualifier_RValue;
}

bool spelling_is_public(CXCursor declaration)
{
    for (CXCursor at = declaration; clang_isDeclaration(at.kind);
         at = clang_getCursorSemanticParent(at))
        if (clang_getCXXAccessSpecifier(at) > CX_CXXPublic)
            return false;
    return true;
}

const char *spelling_of_standard(struct unit *unit, CXType type)
{
    CXCursor declaration = declaration_of(type);
    for (CXCursor at = declaration; cursor_is_class(declaration) && clang_isDeclaration(at.kind);
         at = clang_getCursorSemanticParent(at))
        if (unit_is_standard_namespace(unit, at))
            return unit_name(unit, declaration);
    return NULL;
}
