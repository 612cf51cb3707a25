// The compiler evaluates the macros: the headers are parsed once more, followed by one line for
// each macro that initialises a variable with it. A line with an error was no constant.
#include "gen/constants.h"

#include "base/buffer.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

#define PROBE "callfuzz_constant_"

enum {
    LIMIT_MACRO_DEPTH = 256,
};

struct macro {
    const char *name;
    CXCursor definition; // The last.
    bool is_probed;
    bool is_examined;
    bool is_unsafe; // It could upset the lines after its own, or differs from build to build.
    bool is_empty;
    bool is_enclosed; // By one pair of parentheses.
};

struct reader {
    const struct types *types;
    struct unit *unit;
    struct table macros;
    struct macro **probes;
    size_t probe_count;
    struct table added;
};

static struct macro *find_macro(const struct reader *reader, const char *name)
{
    return table_get(&reader->macros, hash_text(name, 0));
}

static bool is_unsafe_word(const char *word)
{
    static const char *const words[] = {
        "{",        "}",        ";",        "_Pragma",       "__LINE__",
        "__FILE__", "__DATE__", "__TIME__", "__TIMESTAMP__", "__COUNTER__"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return false;
}

static void examine(struct reader *reader, struct macro *macro, unsigned depth)
{
    if (macro->is_examined)
        return;
    macro->is_examined = true;
    CXTranslationUnit translation = reader->unit->translation;
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(translation, clang_getCursorExtent(macro->definition), &tokens, &count);
    macro->is_empty = count <= 1;
    macro->is_enclosed = count > 2;
    int open = 0;
    for (unsigned i = 1; i < count && !macro->is_unsafe; i++) {
        const char *word = unit_text(reader->unit, clang_getTokenSpelling(translation, tokens[i]));
        open += (*word == '(' || *word == '[') - (*word == ')' || *word == ']');
        macro->is_enclosed &= open > 0 || i + 1 == count;
        struct macro *used = find_macro(reader, word);
        if (used && depth < LIMIT_MACRO_DEPTH)
            examine(reader, used, depth + 1);
        macro->is_unsafe = open < 0 || is_unsafe_word(word) || (used && used->is_unsafe);
    }
    macro->is_unsafe |= open != 0;
    clang_disposeTokens(translation, tokens, count);
}

static void list_macros(struct reader *reader)
{
    struct unit *unit = reader->unit;
    for (size_t i = 0; i < unit->cursors.count; i++) {
        CXCursor cursor = unit->cursors.items[i];
        if (cursor.kind != CXCursor_MacroDefinition)
            continue;
        const char *name = unit_name(unit, cursor);
        struct macro *macro = find_macro(reader, name);
        if (!macro) {
            macro = arena_copy(&unit->arena, &(struct macro){.name = name}, sizeof *macro);
            table_put(&reader->macros, hash_text(name, 0), macro);
        }
        macro->definition = cursor;
        if (!macro->is_probed && !clang_Cursor_isMacroFunctionLike(cursor) &&
            owners_of(reader->types->owners, cursor) == OWNER_LIBRARY) {
            macro->is_probed = true;
            ARENA_PUSH(&unit->arena, reader->probes, reader->probe_count, macro);
        }
    }
}

// Probe i goes on line i + 1. libclang evaluates a string only when it has no parentheses round it.
static void write_probes(struct reader *reader, struct buffer *source)
{
    buffer_format(source,
                  "%s#define callfuzz_inside(...) __VA_ARGS__\n"
                  "#define callfuzz_bare(enclosed) callfuzz_inside enclosed\n#line 1 \"" PROBE
                  "\"\n",
                  reader->unit->source);
    for (size_t i = 0; i < reader->probe_count; i++) {
        struct macro *macro = reader->probes[i];
        examine(reader, macro, 0);
        if (!macro->is_unsafe && !macro->is_empty)
            buffer_format(source, "static __auto_type " PROBE "%zu = %s%s%s;", i,
                          macro->is_enclosed ? "callfuzz_bare(" : "", macro->name,
                          macro->is_enclosed ? ")" : "");
        buffer_format(source, "\n");
    }
}

static void reject_errors(struct reader *reader, struct unit *probed)
{
    unsigned count = clang_getNumDiagnostics(probed->translation);
    // One set for all: clang_getDiagnostic would count them again on each call.
    CXDiagnosticSet set = clang_getDiagnosticSetFromTU(probed->translation);
    for (unsigned i = 0; i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(set, i);
        CXString file;
        unsigned line = 0;
        clang_getPresumedLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, NULL);
        if (strcmp(unit_text(probed, file), PROBE) == 0 && line - 1 < reader->probe_count &&
            clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            reader->probes[line - 1]->is_unsafe = true;
        clang_disposeDiagnostic(diagnostic);
    }
    clang_disposeDiagnosticSet(set);
}

static void add(struct reader *reader, const struct constant *constant)
{
    uint64_t key = hash_text(constant->name, 0);
    if (table_get(&reader->added, key))
        return;
    table_put(&reader->added, key, reader);
    api_add_constant(reader->types->api, constant);
}

static void add_macro(struct reader *reader, const struct macro *macro, CXCursor variable)
{
    CXEvalResult result = macro->is_unsafe ? NULL : clang_Cursor_Evaluate(variable);
    if (!result)
        return;
    CXType type = clang_getCanonicalType(clang_getCursorType(variable));
    CXEvalResultKind kind = clang_EvalResult_getKind(result);
    struct constant constant = {.name = macro->name};
    if (kind == CXEval_Int && types_is_integer(type)) {
        constant.value = clang_EvalResult_isUnsignedInt(result)
                             ? (int64_t)clang_EvalResult_getAsUnsigned(result)
                             : clang_EvalResult_getAsLongLong(result);
        add(reader, &constant);
    } else if (kind == CXEval_StrLiteral && clang_Type_getSizeOf(clang_getPointeeType(type)) == 1) {
        constant.text = clang_EvalResult_getAsStr(result);
        add(reader, &constant);
    }
    clang_EvalResult_dispose(result);
}

static bool add_macros(struct reader *reader, struct error *error)
{
    list_macros(reader);
    struct buffer source = {0};
    write_probes(reader, &source);
    struct unit probed = {0};
    bool parsed = unit_open_like(&probed, reader->unit, buffer_text(&source), error);
    if (parsed)
        reject_errors(reader, &probed);
    for (size_t i = 0; i < probed.cursors.count; i++) {
        CXCursor cursor = probed.cursors.items[i];
        const char *name = cursor.kind == CXCursor_VarDecl ? unit_name(&probed, cursor) : "";
        if (strncmp(name, PROBE, strlen(PROBE)) != 0)
            continue;
        size_t index = strtoul(name + strlen(PROBE), NULL, 10);
        if (index < reader->probe_count)
            add_macro(reader, reader->probes[index], cursor);
    }
    unit_free(&probed);
    buffer_free(&source);
    return parsed;
}

static void add_enumerators(struct reader *reader, const struct cursors *cursors)
{
    for (size_t i = 0; i < cursors->count; i++) {
        CXCursor cursor = cursors->items[i];
        if (cursor.kind == CXCursor_EnumConstantDecl)
            add(reader, &(struct constant){.name = unit_name(reader->unit, cursor),
                                           .value = types_enumerator(cursor)});
        bool may_hold_some = cursor.kind == CXCursor_StructDecl ||
                             cursor.kind == CXCursor_UnionDecl ||
                             (cursor.kind == CXCursor_EnumDecl &&
                              !types_has_tag(reader->types, clang_getCursorType(cursor)));
        if (may_hold_some && owners_of(reader->types->owners, cursor) == OWNER_LIBRARY) {
            struct cursors children = unit_children(reader->unit, cursor);
            add_enumerators(reader, &children);
        }
    }
}

bool constants_add(const struct types *types, struct error *error)
{
    struct reader reader = {.types = types, .unit = types->unit};
    bool added = add_macros(&reader, error);
    if (added)
        add_enumerators(&reader, &reader.unit->cursors);
    table_free(&reader.macros);
    table_free(&reader.added);
    return added;
}
