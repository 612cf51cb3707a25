// The compiler evaluates the macros: the headers are parsed once more, followed by one line for
// each macro that initialises a variable with it. A line with an error was no constant.
#include "gen/header/constants.h"

#include "base/hash.h"
#include "gen/cxx/spelling.h"

struct reader {
    const struct types *types;
    struct unit *unit;
    const struct definitions *definitions;
    struct table added;
};

// libclang evaluates a string only when it has no parentheses round it.
static void write_probes(const struct reader *reader, struct buffer *source)
{
    definitions_begin_probes(reader->unit, source, "");
    for (size_t i = 0; i < reader->definitions->own_count; i++) {
        const struct definition *macro = reader->definitions->own[i];
        if (!(macro->traits & (MACRO_UNRULY | MACRO_BRACES | MACRO_SEMICOLON)) &&
            !macro->is_empty && !macro->has_params)
            buffer_format(source, "static __auto_type " PROBE_PREFIX "%zu = %s%s%s;", i,
                          macro->is_enclosed ? "callfuzz_bare(" : "", macro->name,
                          macro->is_enclosed ? ")" : "");
        buffer_format(source, "\n");
    }
}

static void add(struct reader *reader, const struct constant *constant)
{
    uint64_t key = hash_text(constant->name, 0);
    if (table_get(&reader->added, key))
        return;
    table_put(&reader->added, key, reader);
    api_add_constant(reader->types->api, constant);
}

static void add_variable(struct reader *reader, const char *name, CXCursor variable)
{
    CXEvalResult result = clang_Cursor_Evaluate(variable);
    if (!result)
        return;
    CXType type = clang_getCanonicalType(clang_getCursorType(variable));
    CXEvalResultKind kind = clang_EvalResult_getKind(result);
    struct constant constant = {.name = name};
    if (kind == CXEval_Int && types_is_integer(type)) {
        constant.value = types_evaluated(result);
        add(reader, &constant);
    } else if (kind == CXEval_StrLiteral && clang_Type_getSizeOf(clang_getPointeeType(type)) == 1) {
        constant.text = clang_EvalResult_getAsStr(result);
        add(reader, &constant);
    }
    clang_EvalResult_dispose(result);
}

static bool add_macros(struct reader *reader, struct error *error)
{
    struct buffer source = {0};
    write_probes(reader, &source);
    struct unit probed = {0};
    bool parsed = unit_open_like(&probed, reader->unit, buffer_text(&source), error);
    const CXCursor *probes =
        parsed ? definitions_find_probes(reader->definitions->own_count, &probed) : NULL;
    for (size_t i = 0; probes && i < reader->definitions->own_count; i++)
        if (probes[i].kind)
            add_variable(reader, reader->definitions->own[i]->name, probes[i]);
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
        // C++ has these where C has macros.
        if (reader->unit->is_cxx && cursor.kind == CXCursor_VarDecl &&
            clang_isConstQualifiedType(clang_getCursorType(cursor)) &&
            owners_of(reader->types->owners, cursor) == OWNER_LIBRARY)
            add_variable(reader, unit_name(reader->unit, cursor), cursor);
        bool may_hold_some =
            cursor_is_class(cursor) || (cursor.kind == CXCursor_EnumDecl &&
                                        !types_has_tag(reader->types, clang_getCursorType(cursor)));
        if (may_hold_some && owners_of(reader->types->owners, cursor) == OWNER_LIBRARY) {
            struct cursors children = unit_children(reader->unit, cursor);
            add_enumerators(reader, &children);
        }
    }
}

bool constants_add(const struct types *types, const struct definitions *definitions,
                   struct error *error)
{
    struct reader reader = {.types = types, .unit = types->unit, .definitions = definitions};
    bool added = add_macros(&reader, error);
    if (added)
        add_enumerators(&reader, &reader.unit->cursors);
    table_free(&reader.added);
    return added;
}
