#include "drivers/analysis/syntax.h"

#include "drivers/frameworks.h"

#include <ctype.h>
#include <string.h>

// A library's header may include the part of a framework that lets tests be its friends.
static void note_inclusion(struct syntax *syntax, CXCursor directive)
{
    CXFile file = clang_getIncludedFile(directive);
    const char *included = file ? unit_text(&syntax->unit, clang_getFileName(file)) : "";
    if (*included && !frameworks_own(included) && !words_match(included, "*/include/c++/*"))
        words_add(&syntax->unit.arena, &syntax->included, included);
    if (!frameworks_own(included) || words_match(included, "*_prod.h"))
        return;
    const char *path = syntax_path(syntax, directive);
    if (!frameworks_own(path) && !words_contain(&syntax->headers, path) &&
        !syntax_is_own(syntax, directive))
        words_add(&syntax->unit.arena, &syntax->headers, path);
}

static enum CXChildVisitResult note_directive(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct syntax *syntax = data;
    if (cursor.kind == CXCursor_MacroExpansion && syntax_is_own(syntax, cursor))
        ARENA_PUSH(&syntax->unit.arena, syntax->expansions.items, syntax->expansions.count, cursor);
    if (cursor.kind == CXCursor_InclusionDirective)
        note_inclusion(syntax, cursor);
    return CXChildVisit_Continue;
}

bool syntax_open(struct syntax *syntax, struct test_source *source, struct error *error)
{
    struct unit *unit = &syntax->unit;
    unit_begin_flags(unit);
    WORDS_ADD(&unit->arena, &unit->flags, source->is_cxx ? "-xc++" : "-xc", "-w",
              "-ferror-limit=0");
    words_add_all(&unit->arena, &unit->flags, &source->flags);
    unit->index = clang_createIndex(0, 0);
    unit->translation = clang_parseTranslationUnit(unit->index, source->path, unit->flags.items,
                                                   (int)unit->flags.count, NULL, 0,
                                                   CXTranslationUnit_DetailedPreprocessingRecord);
    if (!unit->translation)
        return error_set(error, "libclang cannot read %s; check its flags", source->path);
    syntax->file = clang_getFile(unit->translation, source->path);
    syntax->text = buffer_text(&source->text);
    syntax->size = (uint32_t)source->text.size;
    unit->cursors = unit_children(unit, clang_getTranslationUnitCursor(unit->translation));
    clang_visitChildren(clang_getTranslationUnitCursor(unit->translation), note_directive, syntax);
    return true;
}

void syntax_free(struct syntax *syntax)
{
    unit_free(&syntax->unit);
}

const char *syntax_fatal_error(struct syntax *syntax)
{
    const char *text = NULL;
    for (unsigned i = 0; !text && i < clang_getNumDiagnostics(syntax->unit.translation); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(syntax->unit.translation, i);
        if (clang_getDiagnosticSeverity(diagnostic) == CXDiagnostic_Fatal)
            text =
                unit_text(&syntax->unit,
                          clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation));
        clang_disposeDiagnostic(diagnostic);
    }
    return text;
}

bool syntax_is_own(const struct syntax *syntax, CXCursor cursor)
{
    return clang_File_isEqual(unit_file_at(clang_getCursorLocation(cursor)), syntax->file);
}

bool syntax_is_of_tests(struct syntax *syntax, CXCursor cursor)
{
    return syntax_is_own(syntax, cursor) ||
           (syntax->headers.count && words_contain(&syntax->headers, syntax_path(syntax, cursor)));
}

const char *syntax_path(struct syntax *syntax, CXCursor cursor)
{
    CXFile file = unit_file_at(clang_getCursorLocation(cursor));
    return file ? unit_text(&syntax->unit, clang_getFileName(file)) : "";
}

static bool is_name_part(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static struct span span_by(const struct syntax *syntax, CXCursor cursor,
                           void (*locate)(CXSourceLocation, CXFile *, unsigned *, unsigned *,
                                          unsigned *))
{
    CXSourceRange range = clang_getCursorExtent(cursor);
    CXFile first = NULL, last = NULL;
    struct span span = {0};
    locate(clang_getRangeStart(range), &first, NULL, NULL, &span.start);
    locate(clang_getRangeEnd(range), &last, NULL, NULL, &span.end);
    if (!first || !clang_File_isEqual(first, syntax->file) || !clang_File_isEqual(last, first) ||
        span.end > syntax->size || span.end < span.start)
        return (struct span){0};
    return span;
}

struct span syntax_span(const struct syntax *syntax, CXCursor cursor)
{
    struct span span = span_by(syntax, cursor, clang_getFileLocation);
    // When a macro ends an argument of another, libclang gives its start for the end.
    if (span.end && !is_name_part(syntax->text[span.end - 1]))
        while (is_name_part(syntax->text[span.end]))
            span.end++;
    return span;
}

struct span syntax_outer_span(const struct syntax *syntax, CXCursor cursor)
{
    return span_by(syntax, cursor, clang_getExpansionLocation);
}

const char *syntax_text(struct syntax *syntax, struct span span)
{
    return arena_format(&syntax->unit.arena, "%.*s", (int)(span.end - span.start),
                        syntax->text + span.start);
}

char syntax_next(const struct syntax *syntax, struct span span)
{
    return syntax->text[span.end + strspn(syntax->text + span.end, " \t\r\n")];
}

bool syntax_is_named(struct syntax *syntax, CXCursor declaration, enum meaning meaning)
{
    return name_means(unit_name(&syntax->unit, declaration), meaning);
}

// Gives the offset of the last character of the literal or comment that starts at `at`, else `at`.
static uint32_t skip_opaque(const char *text, uint32_t at)
{
    const char *here = text + at, *end = NULL;
    if (at > 0 && *here == '"' && here[-1] == 'R') {
        size_t tag = strcspn(here + 1, "(");
        for (end = strchr(here, ')'); end; end = strchr(end + 1, ')'))
            if (strncmp(end + 1, here + 1, tag) == 0 && end[1 + tag] == '"')
                return (uint32_t)(end + 1 + tag - text);
    } else if (*here == '"' || (*here == '\'' && !(at > 0 && isxdigit((unsigned char)here[-1])))) {
        for (end = here + 1; *end && *end != *here; end++)
            end += *end == '\\' && end[1];
    } else if (strncmp(here, "//", 2) == 0) {
        end = strchr(here, '\n');
    } else if (strncmp(here, "/*", 2) == 0 && (end = strstr(here + 2, "*/"))) {
        end++;
    }
    return end ? (uint32_t)(end - text) : at;
}

bool syntax_is_plain(const struct syntax *syntax, struct span span)
{
    const char *text = syntax->text;
    int depth = 0;
    char before = 0;
    for (uint32_t at = span.start; at < span.end && depth >= 0; at++) {
        char c = text[at];
        if ((c == '(' && is_name_part(before)) || (c == ',' && depth == 0) || strchr(";{}#", c))
            return false;
        depth += (c == '(') - (c == ')');
        if (!isspace((unsigned char)c))
            before = c;
        at = skip_opaque(text, at);
    }
    return span.end > span.start && depth == 0 && syntax_next(syntax, span) != '(' &&
           strncmp(text + span.start, "__", 2) != 0;
}

bool syntax_is_name(const struct syntax *syntax, struct span span)
{
    for (uint32_t at = span.start; at < span.end; at++)
        if (!is_name_part(syntax->text[at]))
            return false;
    return span.end > span.start && !isdigit((unsigned char)syntax->text[span.start]);
}

struct pick {
    unsigned left;
    CXCursor found;
};

static enum CXChildVisitResult pick_child(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct pick *pick = data;
    pick->found = cursor;
    return pick->left-- == 0 ? CXChildVisit_Break : CXChildVisit_Continue;
}

CXCursor syntax_child(CXCursor parent, unsigned index)
{
    struct pick pick = {index, clang_getNullCursor()};
    return clang_visitChildren(parent, pick_child, &pick) ? pick.found : clang_getNullCursor();
}

CXCursor syntax_last_child(CXCursor parent)
{
    struct pick pick = {~0U, clang_getNullCursor()};
    clang_visitChildren(parent, pick_child, &pick);
    return pick.found;
}

CXCursor syntax_written(CXCursor expression)
{
    while (expression.kind == CXCursor_UnexposedExpr &&
           clang_isExpression(syntax_child(expression, 0).kind) &&
           clang_Cursor_isNull(syntax_child(expression, 1)))
        expression = syntax_child(expression, 0);
    return expression;
}

bool syntax_is_cast(CXCursor expression)
{
    enum CXCursorKind kind = expression.kind;
    return kind == CXCursor_CStyleCastExpr ||
           (kind >= CXCursor_CXXStaticCastExpr && kind <= CXCursor_CXXFunctionalCastExpr);
}

CXCursor syntax_bare(CXCursor expression)
{
    for (;;) {
        expression = syntax_written(expression);
        if (expression.kind != CXCursor_ParenExpr && !syntax_is_cast(expression))
            return expression;
        expression = syntax_last_child(expression);
    }
}

static CXType plain_type(CXType type)
{
    type = clang_getCanonicalType(type);
    bool is_reference = type.kind == CXType_LValueReference || type.kind == CXType_RValueReference;
    return is_reference ? clang_getPointeeType(type) : type;
}

CXType syntax_type(CXCursor cursor)
{
    return plain_type(clang_getCursorType(cursor));
}

bool syntax_scalar(CXType type, struct scalar *scalar, const char **name)
{
    static const char *const names[] = {
        [CXType_Bool] = "",
        [CXType_Char_U] = "char",
        [CXType_UChar] = "unsigned char",
        [CXType_UShort] = "unsigned short",
        [CXType_UInt] = "unsigned",
        [CXType_ULong] = "unsigned long",
        [CXType_ULongLong] = "unsigned long long",
        [CXType_Char_S] = "char",
        [CXType_SChar] = "signed char",
        [CXType_Short] = "short",
        [CXType_Int] = "int",
        [CXType_Long] = "long",
        [CXType_LongLong] = "long long",
        [CXType_Float] = "float",
        [CXType_Double] = "double",
        [CXType_Enum] = "",
    };
    type = plain_type(type);
    enum CXTypeKind kind = type.kind;
    if (kind >= COUNT_OF(names) || !names[kind])
        return false;
    *name = names[kind];
    *scalar = (struct scalar){
        .size = (uint32_t)clang_Type_getSizeOf(type),
        .is_signed = kind >= CXType_Char_S,
        .is_real = kind == CXType_Float || kind == CXType_Double,
        .is_bool = kind == CXType_Bool,
    };
    return scalar->size <= sizeof(uint64_t);
}

bool syntax_is_integer(CXType type)
{
    enum CXTypeKind kind = plain_type(type).kind;
    return kind > CXType_Bool && kind <= CXType_Int128;
}

bool syntax_is_address(CXType type)
{
    return syntax_element(type).kind != CXType_Invalid;
}

CXType syntax_element(CXType type)
{
    type = plain_type(type);
    return type.kind == CXType_Pointer ? clang_getPointeeType(type)
                                       : clang_getArrayElementType(type);
}

bool syntax_is_chars(CXType type)
{
    enum CXTypeKind kind = syntax_element(type).kind;
    return kind == CXType_Char_S || kind == CXType_Char_U;
}

static bool is_called(CXCursor cursor, const char *name)
{
    CXString spelling = clang_getCursorSpelling(cursor);
    bool is = strcmp(clang_getCString(spelling), name) == 0;
    clang_disposeString(spelling);
    return is;
}

bool syntax_is_standard(CXType type, const char *template_name)
{
    CXCursor declaration = unit_declaration(plain_type(type));
    return clang_Location_isInSystemHeader(clang_getCursorLocation(declaration)) &&
           is_called(declaration, template_name);
}

bool syntax_is_string(CXType type)
{
    CXType element = clang_Type_getTemplateArgumentAsType(plain_type(type), 0);
    return syntax_is_standard(type, "basic_string") && clang_Type_getSizeOf(element) == 1;
}
