// Parses the headers as they are and, if that fails, with the help that such headers usually want.
#include "gen/header/unit.h"

#include "base/file.h"
#include <string.h>

#define MAIN_FILE "callfuzz-headers.c"

enum {
    ERRORS_SHOWN = 5,
};

// Many headers use FILE or size_t and leave including them to the caller.
static const char *const prelude[] = {"<stddef.h>", "<stdarg.h>",    "<stdint.h>",
                                      "<stdio.h>",  "<sys/types.h>", "<time.h>"};

// Clang drops GCC's attribute access(mode, pointer, size), so it is turned into one that Clang
// keeps. Uses with another number of arguments, such as libc's function, are left as they are.
static const char *const access_flags[] = {
    "-Dcallfuzz_pick(a,b,c,d,e,f,g,h,pick,...)=pick",
    "-Dcallfuzz_note(...)=__annotate__(\"access \" #__VA_ARGS__)",
    "-Dcallfuzz_if_three(yes,no,...)=callfuzz_pick(__VA_ARGS__,no,no,no,no,no,yes,no,no,)",
    "-Daccess(...)=callfuzz_if_three(callfuzz_note,access,__VA_ARGS__)(__VA_ARGS__)",
    "-D__access__(...)=access(__VA_ARGS__)",
};

struct attempt {
    bool reads_access;
    bool has_prelude;
    bool has_more; // Apart, because other headers define their own `bool`.
};

struct collector {
    struct arena *arena;
    struct cursors cursors;
};

const char *unit_text(struct unit *unit, CXString string)
{
    const char *text = clang_getCString(string);
    text = text ? arena_copy(&unit->arena, text, strlen(text) + 1) : "";
    clang_disposeString(string);
    return text;
}

// Such a type is placed at its keyword. Later versions of libclang give it its typedef's name.
static bool is_tagless(CXCursor cursor)
{
    CXSourceLocation place = clang_getCursorLocation(cursor);
    return cursor.kind >= CXCursor_StructDecl && cursor.kind <= CXCursor_EnumDecl &&
           unit_file_at(place) &&
           clang_equalLocations(place, clang_getRangeStart(clang_getCursorExtent(cursor)));
}

const char *unit_name(struct unit *unit, CXCursor cursor)
{
    return is_tagless(cursor) ? "" : unit_text(unit, clang_getCursorSpelling(cursor));
}

static enum CXVisitorResult collect(CXCursor cursor, CXClientData data)
{
    struct collector *collector = data;
    ARENA_PUSH(collector->arena, collector->cursors.items, collector->cursors.count, cursor);
    return CXVisit_Continue;
}

static enum CXChildVisitResult collect_child(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    if (cursor.kind != CXCursor_MacroExpansion)
        collect(cursor, data);
    return CXChildVisit_Continue;
}

struct cursors unit_children(struct unit *unit, CXCursor parent)
{
    struct collector collector = {.arena = &unit->arena};
    clang_visitChildren(parent, collect_child, &collector);
    return collector.cursors;
}

CXCursor unit_last_child(struct unit *unit, CXCursor parent)
{
    struct cursors children = unit_children(unit, parent);
    return children.count ? children.items[children.count - 1] : clang_getNullCursor();
}

CXCursor unit_bare(struct unit *unit, CXCursor cursor, bool drops_casts)
{
    while (cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_UnexposedExpr ||
           (drops_casts && cursor.kind == CXCursor_CStyleCastExpr)) {
        struct cursors children = unit_children(unit, cursor);
        if (!children.count)
            break;
        cursor = children.items[children.count - 1];
    }
    return cursor;
}

struct cursors unit_fields(struct unit *unit, CXType record)
{
    struct collector collector = {.arena = &unit->arena};
    clang_Type_visitFields(record, collect, &collector);
    return collector.cursors;
}

CXCursor unit_definition(CXCursor declaration)
{
    CXCursor definition = clang_getCursorDefinition(declaration);
    return clang_Cursor_isNull(definition) ? declaration : definition;
}

// Later versions of libclang give the first mention of a struct, which may have no members.
CXCursor unit_declaration(CXType type)
{
    return unit_definition(clang_getTypeDeclaration(type));
}

uint64_t unit_tag_key(CXType type)
{
    CXCursor tag = clang_getTypeDeclaration(clang_getCanonicalType(type));
    return (uintptr_t)clang_getCanonicalCursor(tag).data[0];
}

CXFile unit_file_at(CXSourceLocation location)
{
    CXFile file = NULL;
    clang_getExpansionLocation(location, &file, NULL, NULL, NULL);
    return file;
}

void unit_begin_flags(struct unit *unit)
{
    unit->flags = (struct words){0};
    if (*CLANG_RESOURCES && file_exists(CLANG_RESOURCES "/include/stddef.h"))
        words_add(&unit->arena, &unit->flags, "-resource-dir=" CLANG_RESOURCES);
}

bool unit_is_standard_namespace(struct unit *unit, CXCursor cursor)
{
    return cursor.kind == CXCursor_Namespace &&
           words_match(unit_name(unit, cursor), "std __gnu_* __cxxabiv1 __pstl");
}

static void add_declarations(struct unit *unit, CXCursor scope)
{
    struct cursors children = unit_children(unit, scope);
    for (const CXCursor *at = children.items; at < children.items + children.count; at++) {
        if (!unit->is_cxx || (at->kind != CXCursor_Namespace && at->kind != CXCursor_LinkageSpec &&
                              at->kind != CXCursor_UnexposedDecl))
            ARENA_PUSH(&unit->arena, unit->cursors.items, unit->cursors.count, *at);
        else if (!unit_is_standard_namespace(unit, *at))
            add_declarations(unit, *at);
    }
}

static bool parse(struct unit *unit, unsigned options, struct error *error)
{
    if (!unit->index)
        unit->index = clang_createIndex(0, 0);
    clang_disposeTranslationUnit(unit->translation);
    unit->translation = NULL;
    unit->cursors = (struct cursors){0};
    struct CXUnsavedFile file = {MAIN_FILE, unit->source, strlen(unit->source)};
    if (clang_parseTranslationUnit2(unit->index, MAIN_FILE, unit->flags.items,
                                    (int)unit->flags.count, &file, 1, options,
                                    &unit->translation) != CXError_Success)
        return error_set(error,
                         "libclang could not start on the headers; check that each word after "
                         "-- is a flag for compiling C or C++");
    unit->is_cxx = words_contain(&unit->flags, CXX_FLAG);
    add_declarations(unit, clang_getTranslationUnitCursor(unit->translation));
    return true;
}

// The first errors, one to a line, or NULL when there are none.
static const char *list_errors(struct unit *unit)
{
    struct words lines = {0};
    unsigned count = clang_getNumDiagnostics(unit->translation);
    for (unsigned i = 0; i < count && lines.count < ERRORS_SHOWN; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->translation, i);
        unsigned style = CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn;
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            words_add(&unit->arena, &lines,
                      unit_text(unit, clang_formatDiagnostic(diagnostic, style)));
        clang_disposeDiagnostic(diagnostic);
    }
    return lines.count ? words_join(&unit->arena, &lines, "\n") : NULL;
}

static void prepare(struct unit *unit, const struct words *includes, const struct words *flags,
                    struct attempt attempt)
{
    struct arena *arena = &unit->arena;
    unit->includes = (struct words){0};
    unit_begin_flags(unit);
    for (size_t i = 0; attempt.has_prelude && i < COUNT_OF(prelude); i++)
        words_add(arena, &unit->includes, prelude[i]);
    bool is_cxx = words_contain(flags, CXX_FLAG);
    if (attempt.has_more && is_cxx)
        WORDS_ADD(arena, &unit->includes, "<iosfwd>", "<memory>", "<string>", "<vector>");
    else if (attempt.has_more)
        words_add(arena, &unit->includes, "<stdbool.h>");
    unit->prelude_count = unit->includes.count;
    words_add_all(arena, &unit->includes, includes);
    unit->source =
        arena_format(arena, "#include %s\n", words_join(arena, &unit->includes, "\n#include "));

    words_add_all(arena, &unit->flags, flags);
    for (size_t i = 0; attempt.reads_access && !is_cxx && i < COUNT_OF(access_flags); i++)
        words_add(arena, &unit->flags, access_flags[i]);
    WORDS_ADD(arena, &unit->flags, "-fno-spell-checking", "-ferror-limit=0");
}

// The one of `includes` that an error in our own file says was not found, or NULL.
static const char *missing_header(struct arena *arena, const struct words *includes,
                                  const char *errors)
{
    for (size_t i = 0; i < includes->count; i++) {
        const char *include = includes->items[i];
        const char *name = arena_format(arena, "%.*s", (int)strlen(include) - 2, include + 1);
        if (strstr(errors, arena_format(arena, MAIN_FILE ":%zu:10: ", i + 1)) &&
            strstr(errors, arena_format(arena, "'%s' file not found", name)))
            return name;
    }
    return NULL;
}

static bool explain(struct unit *unit, const struct words *includes, const char *errors,
                    struct error *error)
{
    const char *missing = missing_header(&unit->arena, includes, errors);
    if (missing)
        return error_set(error,
                         "cannot find the header %s, here or on the include path; give -H its "
                         "path, or add -IFOLDER after --",
                         missing);
    return error_set(error,
                     "the header does not compile; put the -I and -D flags that it needs after --, "
                     "and any header that must come first in an earlier -H:\n%s",
                     errors);
}

bool unit_open(struct unit *unit, const struct words *includes, const struct words *flags,
               struct error *error)
{
    static const struct attempt attempts[] = {
        {.reads_access = true},
        {.reads_access = false},
        {.reads_access = true, .has_prelude = true},
        {.reads_access = true, .has_prelude = true, .has_more = true},
    };
    const char *plain_errors = "";
    for (size_t i = words_contain(flags, CXX_FLAG); i < COUNT_OF(attempts); i++) {
        prepare(unit, includes, flags, attempts[i]);
        if (!parse(unit, CXTranslationUnit_DetailedPreprocessingRecord, error))
            return false;
        const char *errors = list_errors(unit);
        if (!errors)
            return true;
        if (!attempts[i].reads_access)
            plain_errors = errors;
    }
    return explain(unit, includes, plain_errors, error);
}

bool unit_try(struct unit *unit, const struct words *includes, const struct words *flags)
{
    prepare(unit, includes, flags, (struct attempt){.has_prelude = true});
    return parse(unit, CXTranslationUnit_SkipFunctionBodies, NULL);
}

bool unit_extend(struct unit *unit, const char *source, struct error *error)
{
    unit->source = arena_format(&unit->arena, "%s%s", unit->source, source);
    return parse(unit, CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_KeepGoing,
                 error);
}

bool unit_open_like(struct unit *unit, const struct unit *model, const char *source,
                    struct error *error)
{
    // With -w, the source could not make an error of a warning.
    for (size_t i = 0; i < model->flags.count; i++)
        if (strcmp(model->flags.items[i], "-w") != 0)
            words_add(&unit->arena, &unit->flags, model->flags.items[i]);
    unit->source = source;
    unsigned skips = unit->has_bodies ? 0 : CXTranslationUnit_SkipFunctionBodies;
    return parse(unit, skips | CXTranslationUnit_KeepGoing, error);
}

void unit_free(struct unit *unit)
{
    clang_disposeTranslationUnit(unit->translation);
    if (unit->index)
        clang_disposeIndex(unit->index);
    arena_free(&unit->arena);
    *unit = (struct unit){0};
}
