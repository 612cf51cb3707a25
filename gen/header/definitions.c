#include "gen/header/definitions.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_MACRO_DEPTH = 256,
};

static struct definition *find(const struct definitions *definitions, const char *name)
{
    return table_get(&definitions->by_name, hash_text(name, 0));
}

static unsigned traits_of_word(const struct api *api, const char *word)
{
    if (words_match(word, "_Pragma __LINE__ __FILE__ __DATE__ __TIME__ __TIMESTAMP__ __COUNTER__"))
        return MACRO_UNRULY;
    if (*word && strchr("{};", *word))
        return *word == ';' ? MACRO_SEMICOLON : MACRO_BRACES;
    return api_function(api, word) ? MACRO_CALLS : 0;
}

static struct words list_words(struct unit *unit, CXCursor cursor)
{
    struct words words = {0};
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit->translation, clang_getCursorExtent(cursor), &tokens, &count);
    for (unsigned i = 0; i < count; i++)
        if (clang_getTokenKind(tokens[i]) != CXToken_Comment)
            words_add(&unit->arena, &words,
                      unit_text(unit, clang_getTokenSpelling(unit->translation, tokens[i])));
    clang_disposeTokens(unit->translation, tokens, count);
    return words;
}

// Gives where its body starts.
static size_t read_params(struct unit *unit, struct definition *macro, const struct words *words)
{
    macro->has_params = clang_Cursor_isMacroFunctionLike(macro->cursor);
    if (!macro->has_params)
        return 1;
    size_t i = 2;
    for (; i < words->count && *words->items[i] != ')'; i++)
        if (!strchr(",.", *words->items[i]) &&
            !(i + 1 < words->count && *words->items[i + 1] == '.'))
            words_add(&unit->arena, &macro->params, words->items[i]);
    return i + 1;
}

static void examine(struct definitions *definitions, const struct types *types,
                    struct definition *macro, unsigned depth)
{
    if (macro->is_examined)
        return;
    macro->is_examined = true;
    struct words words = list_words(types->unit, macro->cursor);
    size_t start = read_params(types->unit, macro, &words);
    macro->is_empty = words.count <= start;
    macro->body =
        macro->is_empty ? macro->body : (struct words){words.items + start, words.count - start};
    macro->is_enclosed = words.count > start + 1;
    int open = 0;
    for (size_t i = start; i < words.count; i++) {
        const char *word = words.items[i];
        open += (strchr("([{", *word) != NULL) - (strchr(")]}", *word) != NULL);
        macro->is_enclosed &= open > 0 || i + 1 == words.count;
        struct definition *used = find(definitions, word);
        if (used && depth < LIMIT_MACRO_DEPTH)
            examine(definitions, types, used, depth + 1);
        macro->traits |= traits_of_word(types->api, word) | (used ? used->traits : 0) |
                         (open < 0 ? MACRO_UNRULY : 0);
    }
    macro->traits |= open ? MACRO_UNRULY : 0;
}

void definitions_read(struct definitions *definitions, const struct types *types)
{
    struct unit *unit = types->unit;
    for (size_t i = 0; i < unit->cursors.count; i++) {
        CXCursor cursor = unit->cursors.items[i];
        if (cursor.kind != CXCursor_MacroDefinition)
            continue;
        const char *name = unit_name(unit, cursor);
        struct definition *macro = find(definitions, name);
        if (!macro) {
            macro = arena_copy(&unit->arena, &(struct definition){.name = name}, sizeof *macro);
            table_put(&definitions->by_name, hash_text(name, 0), macro);
        }
        macro->cursor = cursor;
        if (!macro->is_own && owners_of(types->owners, cursor) == OWNER_LIBRARY) {
            macro->is_own = true;
            ARENA_PUSH(&unit->arena, definitions->own, definitions->own_count, macro);
        }
    }
    for (size_t i = 0; i < definitions->own_count; i++)
        examine(definitions, types, definitions->own[i], 0);
}

void definitions_free(struct definitions *definitions)
{
    table_free(&definitions->by_name);
}

void definitions_begin_probes(struct unit *unit, struct buffer *source, const char *errors)
{
    buffer_format(source,
                  "%s#define callfuzz_inside(...) __VA_ARGS__\n"
                  "#define callfuzz_bare(enclosed) callfuzz_inside enclosed\n"
                  "#pragma clang diagnostic ignored \"-Weverything\"\n",
                  unit->source);
    struct words warnings = {0};
    words_split(&unit->arena, &warnings, errors);
    for (size_t i = 0; i < warnings.count; i++)
        buffer_format(source, "#pragma clang diagnostic error \"-W%s\"\n", warnings.items[i]);
    buffer_format(source, "#line 1 \"" PROBE_PREFIX "\"\n");
}

// For each probe, whether it has an error.
static bool *find_errors(size_t probe_count, struct unit *probed)
{
    bool *errors = arena_alloc(&probed->arena, probe_count + 1);
    unsigned count = clang_getNumDiagnostics(probed->translation);
    // One set for all: clang_getDiagnostic would count them again on each call.
    CXDiagnosticSet set = clang_getDiagnosticSetFromTU(probed->translation);
    for (unsigned i = 0; i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(set, i);
        CXString file;
        unsigned line = 0;
        clang_getPresumedLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, NULL);
        if (strcmp(unit_text(probed, file), PROBE_PREFIX) == 0 && line - 1 < probe_count &&
            clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            errors[line - 1] = true;
        clang_disposeDiagnostic(diagnostic);
    }
    clang_disposeDiagnosticSet(set);
    return errors;
}

const CXCursor *definitions_find_probes(size_t count, struct unit *probed)
{
    const bool *errors = find_errors(count, probed);
    CXCursor *probes = arena_alloc(&probed->arena, (count + 1) * sizeof *probes);
    for (size_t i = 0; i < probed->cursors.count; i++) {
        CXCursor cursor = probed->cursors.items[i];
        bool declares = cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_FunctionDecl;
        const char *name = declares ? unit_name(probed, cursor) : "";
        if (strncmp(name, PROBE_PREFIX, strlen(PROBE_PREFIX)) != 0)
            continue;
        size_t index = strtoul(name + strlen(PROBE_PREFIX), NULL, 10);
        if (index < count && !errors[index])
            probes[index] = cursor;
    }
    return probes;
}

size_t definitions_param_at(struct unit *probed, CXCursor cursor)
{
    const char *name = cursor.kind == CXCursor_DeclRefExpr ? unit_name(probed, cursor) : "";
    bool is_param = strncmp(name, PARAM_PREFIX, strlen(PARAM_PREFIX)) == 0;
    return is_param ? strtoul(name + strlen(PARAM_PREFIX), NULL, 10) : SIZE_MAX;
}
