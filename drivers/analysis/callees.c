#include "drivers/analysis/callees.h"

#include "drivers/frameworks.h"
#include "learn/source/attributes.h"

#include <string.h>

// A constructor has several symbols.
static struct words symbols_of(struct syntax *syntax, CXCursor callee)
{
    struct unit *unit = &syntax->unit;
    struct words symbols = {0};
    CXStringSet *set =
        callee.kind == CXCursor_Constructor ? clang_Cursor_getCXXManglings(callee) : NULL;
    for (unsigned i = 0; set && i < set->Count; i++)
        words_add(&unit->arena, &symbols,
                  arena_format(&unit->arena, "%s", clang_getCString(set->Strings[i])));
    if (set)
        clang_disposeStringSet(set);
    else if (callee.kind == CXCursor_FunctionDecl || callee.kind == CXCursor_CXXMethod)
        words_add(&unit->arena, &symbols, unit_text(unit, clang_Cursor_getMangling(callee)));
    return symbols;
}

static bool is_named_header(const struct callees *callees, const char *path)
{
    for (size_t i = 0; i < callees->headers->count; i++)
        if (suite_path_ends(path, callees->headers->items[i]))
            return true;
    return false;
}

// An archive also defines the standard templates that it uses, but those have bodies here.
static bool is_defined_by_library(struct callees *callees, struct syntax *syntax, CXCursor callee)
{
    struct words symbols = {0};
    if (clang_Cursor_isNull(clang_getCursorDefinition(callee)) &&
        clang_Cursor_isNull(clang_getSpecializedCursorTemplate(callee)))
        symbols = symbols_of(syntax, callee);
    for (size_t i = 0; i < symbols.count; i++)
        if (libraries_defining(callees->libraries, symbols.items[i]))
            return true;
    return false;
}

enum callee_kind callees_kind(struct callees *callees, struct syntax *syntax, CXCursor callee)
{
    enum CXCursorKind kind = callee.kind;
    if (kind != CXCursor_FunctionDecl && kind != CXCursor_CXXMethod &&
        kind != CXCursor_Constructor && kind != CXCursor_ConversionFunction)
        return CALLEE_UNKNOWN;
    CXCursor definition = clang_getCursorDefinition(callee);
    if (syntax_is_of_tests(syntax, definition) ||
        (syntax_is_own(syntax, callee) && clang_CXXMethod_isVirtual(callee)))
        return CALLEE_HELPER;
    const char *path = syntax_path(syntax, callee);
    if (frameworks_own(path))
        return CALLEE_FRAMEWORK;
    if (is_named_header(callees, path) || is_defined_by_library(callees, syntax, callee))
        return CALLEE_LIBRARY;
    // A compiler's built-in function is declared where it is first used.
    bool is_built_in =
        strncmp(unit_name(&syntax->unit, callee), "__builtin", strlen("__builtin")) == 0;
    return is_built_in || !*path || clang_Location_isInSystemHeader(clang_getCursorLocation(callee))
               ? CALLEE_STANDARD
               : CALLEE_LIBRARY;
}

// The code may have `this` and a place for the result before those that are declared. With a struct
// that is passed by value, and may be split, there is no telling. -1 then.
static int count_hidden(CXCursor callee, LLVMValueRef code)
{
    int declared = clang_Cursor_getNumArguments(callee);
    int hidden = (int)LLVMCountParams(code) - declared;
    int own = callee.kind != CXCursor_FunctionDecl && !clang_CXXMethod_isStatic(callee);
    for (int i = 0; i < declared && hidden != own; i++) {
        CXType type = clang_getCursorType(clang_Cursor_getArgument(callee, (unsigned)i));
        if (clang_getCanonicalType(type).kind == CXType_Record)
            return -1;
    }
    return hidden == own || hidden == own + 1 ? hidden : -1;
}

bool callees_facts(struct callees *callees, struct syntax *syntax, CXCursor callee,
                   struct facts *facts)
{
    struct words symbols = symbols_of(syntax, callee);
    LLVMValueRef code = NULL;
    for (size_t i = 0; !code && i < symbols.count; i++)
        code = bitcode_find(&callees->analysis->bitcode, symbols.items[i]);
    int hidden = code && !clang_CXXMethod_isVirtual(callee) ? count_hidden(callee, code) : -1;
    *facts = (struct facts){0};
    struct facts all = hidden >= 0 ? attributes_of(callees->analysis, code) : *facts;
    for (size_t i = 0; i < all.count; i++) {
        struct fact fact = all.items[i];
        if (fact.subject.id < (uint64_t)hidden ||
            (fact.other.kind && fact.other.id < (uint64_t)hidden))
            continue;
        fact.subject.id -= (uint64_t)hidden;
        fact.other.id -= fact.other.kind ? (uint64_t)hidden : 0;
        ARENA_PUSH(&syntax->unit.arena, facts->items, facts->count, fact);
    }
    return hidden >= 0;
}
