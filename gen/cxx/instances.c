// libclang shows no member of an instance, but it does say what a using-declaration refers to. So
// each instance gets a probe: a class that derives from it, and names each member of its template.
#include "gen/cxx/instances.h"

#include "base/buffer.h"
#include "gen/cxx/spelling.h"

#include <string.h>

#define PROBE "callfuzz_instance_"

enum {
    MOST_ROUNDS = 3, // The members of one instance may name others, without end.
    MOST_INSTANCES = 400,
};

struct finder {
    struct unit *unit;
    const struct owners *owners;
    struct words seen;
    struct buffer probes;
};

// The template that a class is made from, if it has no text of its own; else a null cursor.
static CXCursor pattern_of(struct unit *unit, CXCursor declaration)
{
    CXCursor pattern = clang_getCursorDefinition(clang_getSpecializedCursorTemplate(declaration));
    struct cursors children =
        clang_Cursor_isNull(pattern) ? (struct cursors){0} : unit_children(unit, declaration);
    for (size_t i = 0; i < children.count; i++)
        if (clang_isDeclaration(children.items[i].kind))
            return clang_getNullCursor();
    return pattern;
}

static void write_probe(struct finder *finder, const char *type, CXCursor pattern)
{
    struct unit *unit = finder->unit;
    const char *alias = arena_format(&unit->arena, "callfuzz_type_%zu", finder->seen.count);
    struct cursors members = unit_children(unit, pattern);
    struct words names = {0};
    for (const CXCursor *at = members.items; at < members.items + members.count; at++)
        if ((at->kind == CXCursor_CXXMethod || at->kind == CXCursor_Constructor ||
             at->kind == CXCursor_ConversionFunction) &&
            clang_getCXXAccessSpecifier(*at) == CX_CXXPublic)
            words_add_once(&unit->arena, &names,
                           at->kind == CXCursor_Constructor ? alias : unit_name(unit, *at));
    buffer_format(&finder->probes, "typedef %s %s;\nstruct " PROBE "%zu : %s {\n", type, alias,
                  finder->seen.count, alias);
    for (size_t i = 0; i < names.count; i++)
        buffer_format(&finder->probes, "using %s::%s;\n", alias, names.items[i]);
    buffer_format(&finder->probes, "};\n");
}

static void note_type(struct finder *finder, CXType type)
{
    struct unit *unit = finder->unit;
    type = clang_getCanonicalType(type);
    while (clang_getPointeeType(type).kind != CXType_Invalid)
        type = clang_getPointeeType(type);
    if (type.kind == CXType_FunctionProto) {
        note_type(finder, clang_getResultType(type));
        for (int i = 0; i < clang_getNumArgTypes(type); i++)
            note_type(finder, clang_getArgType(type, (unsigned)i));
    }
    if (type.kind != CXType_Record)
        return;
    for (int i = 0; i < clang_Type_getNumTemplateArguments(type); i++)
        note_type(finder, template_argument(type, (unsigned)i));
    CXCursor pattern = clang_getSpecializedCursorTemplate(declaration_of(type));
    if (clang_Cursor_isNull(pattern) || owners_of(finder->owners, pattern) != OWNER_LIBRARY)
        return;
    const char *name = spelling_of_type(unit, unqualified_class(type));
    if (finder->seen.count == MOST_INSTANCES || words_contain(&finder->seen, name))
        return;
    words_add(&unit->arena, &finder->seen, name);
    pattern = pattern_of(unit, declaration_of(type));
    if (!clang_Cursor_isNull(pattern))
        write_probe(finder, name, pattern);
}

static void note_declarations(struct finder *finder, struct cursors cursors)
{
    for (const CXCursor *at = cursors.items; at < cursors.items + cursors.count; at++) {
        CXType instance = instances_revealed_by(finder->unit, *at);
        if (instance.kind)
            note_declarations(finder, instances_members(finder->unit, declaration_of(instance)));
        if (clang_getCXXAccessSpecifier(*at) > CX_CXXPublic ||
            owners_of(finder->owners, *at) != OWNER_LIBRARY)
            continue;
        note_type(finder, clang_getCursorType(*at));
        if (cursor_is_class(*at))
            note_declarations(finder, unit_children(finder->unit, *at));
    }
}

bool instances_reveal(struct unit *unit, const struct owners *owners, struct error *error)
{
    struct finder finder = {unit, owners, .seen = {0}};
    bool parsed = true;
    for (int round = 0; parsed && round < MOST_ROUNDS; round++) {
        finder.probes.size = 0;
        note_declarations(&finder, unit->cursors);
        if (!finder.probes.size)
            break;
        parsed = unit_extend(unit, buffer_text(&finder.probes), error);
    }
    buffer_free(&finder.probes);
    return parsed;
}

CXType instances_revealed_by(struct unit *unit, CXCursor declaration)
{
    bool is_probe = declaration.kind == CXCursor_StructDecl &&
                    clang_Location_isFromMainFile(clang_getCursorLocation(declaration));
    struct cursors parts = is_probe ? unit_children(unit, declaration) : (struct cursors){0};
    return parts.count && parts.items[0].kind == CXCursor_CXXBaseSpecifier
               ? clang_getCanonicalType(clang_getCursorType(parts.items[0]))
               : (CXType){0};
}

static void add_named(struct unit *unit, CXCursor probe, struct cursors *members)
{
    struct cursors parts = unit_children(unit, probe);
    for (const CXCursor *at = parts.items; at < parts.items + parts.count; at++) {
        CXCursor overloads = clang_getCursorReferenced(*at);
        for (unsigned i = 0;
             at->kind == CXCursor_UsingDeclaration && i < clang_getNumOverloadedDecls(overloads);
             i++)
            ARENA_PUSH(&unit->arena, members->items, members->count,
                       clang_getOverloadedDecl(overloads, i));
    }
}

struct cursors instances_members(struct unit *unit, CXCursor declaration)
{
    CXCursor pattern = pattern_of(unit, declaration);
    if (clang_Cursor_isNull(pattern))
        return unit_children(unit, declaration);
    struct cursors members = {0}, written = unit_children(unit, pattern);
    for (const CXCursor *at = written.items; at < written.items + written.count; at++)
        if (at->kind == CXCursor_CXXBaseSpecifier || at->kind == CXCursor_Destructor ||
            at->kind == CXCursor_FunctionTemplate)
            ARENA_PUSH(&unit->arena, members.items, members.count, *at);
    uint64_t key = unit_tag_key(clang_getCursorType(declaration));
    // The probes come last.
    for (size_t i = unit->cursors.count;
         i-- > 0 &&
         clang_Location_isFromMainFile(clang_getCursorLocation(unit->cursors.items[i]));) {
        CXType instance = instances_revealed_by(unit, unit->cursors.items[i]);
        if (instance.kind && unit_tag_key(instance) == key)
            add_named(unit, unit->cursors.items[i], &members);
    }
    return members;
}
