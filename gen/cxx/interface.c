// A name depends on whether there are overloads, so all declarations are gathered first.
#include "gen/cxx/interface.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "base/hash.h"
#include "gen/cxx/calls.h"
#include "gen/cxx/instances.h"
#include "gen/header/attributes.h"
#include "gen/header/comments.h"
#include "gen/header/functions.h"
#include "gen/header/markup.h"

#include <string.h>

struct declared {
    struct callee callee;
    const char *stem, *signature;
    const struct library *library; // The one that defines it, or NULL.
    bool has_body;
};

struct chooser {
    struct reader reader;
    struct layout *layout;
    const struct request *request;
    const struct libraries *libraries;
    struct declared *functions;
    size_t count;
    struct table overloads; // By stem: how many there are.
    struct table twins;     // Likewise by stem and signature, but for `const`.
    struct table seen;      // By stem and signature.
    struct cursors variables, templates;
};

static uint64_t key_of(const char *stem, const char *signature)
{
    return hash_text(signature, hash_text(stem, 0));
}

static size_t *count_twins(struct chooser *chooser, const struct declared *declared)
{
    uint64_t key = hash_text(declared->stem, 0);
    for (const char *at = declared->signature; *at; at++) {
        at += strncmp(at, "const ", strlen("const ")) == 0 ? strlen("const ") : 0;
        key = hash_number((unsigned char)*at, key);
    }
    return table_obtain(&chooser->twins, key, &chooser->reader.unit->arena, sizeof(size_t));
}

// These have no place in a program: its objects are all made in one way.
static bool is_of_no_use(struct unit *unit, const struct callee *callee)
{
    CXCursor function = callee->declaration;
    const struct class *class = callee->class;
    if (class && function.kind == CXCursor_Constructor)
        return class->is_abstract;
    if (class && function.kind == CXCursor_Destructor)
        return class->is_plain || class->is_view ||
               (class->is_abstract && !class->has_virtual_destructor);
    return words_match(unit_name(unit, function), "operator?new* operator?delete* operator\"*");
}

// An instance's members get their code only once something calls them.
static bool has_body(CXCursor function)
{
    CXCursor pattern = clang_getSpecializedCursorTemplate(function);
    return clang_CXXMethod_isDefaulted(function) ||
           !clang_Cursor_isNull(
               clang_getCursorDefinition(clang_Cursor_isNull(pattern) ? function : pattern));
}

static void gather_function(struct chooser *chooser, struct callee callee)
{
    struct reader *reader = &chooser->reader;
    struct unit *unit = reader->unit;
    CXCursor function = callee.declaration;
    if (is_of_no_use(unit, &callee))
        return;
    struct declared declared = {callee, spelling_of_name(unit, function),
                                spelling_of_signature(unit, function),
                                .has_body = has_body(function)};
    // It may be declared in a base, or in the template of an instance.
    if (callee.class)
        declared.stem =
            TEXT(reader, "%s::%s%s", spelling_of_type(unit, callee.class->type),
                 function.kind == CXCursor_Destructor ? "~" : "",
                 function.kind == CXCursor_Destructor || function.kind == CXCursor_Constructor
                     ? callee.class->name
                     : name_own_part(declared.stem));
    if (function.kind != CXCursor_Destructor)
        declared.library = libraries_defining(chooser->libraries,
                                              unit_text(unit, clang_Cursor_getMangling(function)));
    if (table_get(&chooser->seen, key_of(declared.stem, declared.signature)))
        return;
    table_put(&chooser->seen, key_of(declared.stem, declared.signature), chooser);
    ++*(size_t *)table_obtain(&chooser->overloads, hash_text(declared.stem, 0), &unit->arena,
                              sizeof(size_t));
    ++*count_twins(chooser, &declared);
    ARENA_PUSH(&unit->arena, chooser->functions, chooser->count, declared);
}

static void skip_template(struct chooser *chooser, CXCursor template, const struct class *class)
{
    struct reader *reader = &chooser->reader;
    const char *name = class ? TEXT(reader, "%s::%s", spelling_of_type(reader->unit, class->type),
                                    unit_name(reader->unit, template))
                             : spelling_of_name(reader->unit, template);
    if (!table_get(&chooser->seen, key_of(name, "")))
        api_add_skipped(
            reader->api,
            &(struct skipped){name, "a template of which callfuzz sees no instance", true});
    table_put(&chooser->seen, key_of(name, ""), chooser);
}

// What a using-declaration takes over from a base.
static void gather_used(struct chooser *chooser, CXCursor using, const struct class *class)
{
    CXCursor overloads = clang_getCursorReferenced(using);
    for (unsigned i = 0; i < clang_getNumOverloadedDecls(overloads); i++) {
        CXCursor used = clang_getOverloadedDecl(overloads, i);
        bool is_inherited = used.kind == CXCursor_Constructor && classes_is_open(used) &&
                            !clang_CXXConstructor_isCopyConstructor(used) &&
                            !clang_CXXConstructor_isMoveConstructor(used) &&
                            !clang_CXXConstructor_isDefaultConstructor(used);
        if (is_inherited || (used.kind == CXCursor_CXXMethod && classes_is_open(using)))
            gather_function(chooser, (struct callee){used, .class = class});
    }
}

static void gather_declaration(struct chooser *chooser, CXCursor cursor, const struct class *class)
{
    struct reader *reader = &chooser->reader;
    bool is_method = cursor.kind == CXCursor_CXXMethod || cursor.kind == CXCursor_Constructor ||
                     cursor.kind == CXCursor_Destructor ||
                     cursor.kind == CXCursor_ConversionFunction;
    CXType type = clang_getCursorType(cursor);
    if (cursor.kind == CXCursor_FriendDecl) {
        CXCursor friend = unit_last_child(reader->unit, cursor);
        if (friend.kind == CXCursor_FunctionDecl && classes_is_open(friend))
            gather_function(chooser, (struct callee){friend, .is_friend = true});
    } else if (cursor.kind == CXCursor_UsingDeclaration && class) {
        gather_used(chooser, cursor, class);
    } else if (!classes_is_open(cursor)) {
        return;
    } else if (cursor.kind == CXCursor_FunctionDecl || (is_method && class)) {
        gather_function(chooser, (struct callee){cursor, .class = class});
    } else if (cursor.kind == CXCursor_FunctionTemplate &&
               (class || clang_getTemplateCursorKind(cursor) == CXCursor_FunctionDecl)) {
        skip_template(chooser, cursor, class);
    } else if (cursor.kind == CXCursor_ClassTemplate && clang_isCursorDefinition(cursor)) {
        ARENA_PUSH(&reader->unit->arena, chooser->templates.items, chooser->templates.count,
                   cursor);
    } else if (cursor.kind == CXCursor_VarDecl && spelling_is_public(cursor)) {
        ARENA_PUSH(&reader->unit->arena, chooser->variables.items, chooser->variables.count,
                   cursor);
    } else if (cursor_is_class(cursor) && classes_is_usable(reader->classes, type)) {
        reader_queue(reader, classes_get(reader->classes, type));
    }
}

static bool is_in_private_scope(struct unit *unit, CXCursor declaration)
{
    for (CXCursor at = clang_getCursorSemanticParent(declaration); clang_isDeclaration(at.kind);
         at = clang_getCursorSemanticParent(at))
        if (name_means(unit_name(unit, at), MEANING_PRIVATE_SCOPE) || *unit_name(unit, at) == '_')
            return true;
    return false;
}

static bool has_instance(const struct chooser *chooser, CXCursor template)
{
    for (const struct declared *at = chooser->functions; at < chooser->functions + chooser->count;
         at++)
        if (at->callee.class && at->callee.declaration.kind != CXCursor_Destructor &&
            clang_equalCursors(
                template, clang_getCursorDefinition(
                              clang_getSpecializedCursorTemplate(at->callee.class->declaration))))
            return true;
    return false;
}

static void gather(struct chooser *chooser)
{
    struct reader *reader = &chooser->reader;
    const struct cursors *top = &reader->unit->cursors;
    for (const CXCursor *at = top->items; at < top->items + top->count; at++) {
        CXType instance = instances_revealed_by(reader->unit, *at);
        if (instance.kind && classes_is_usable(reader->classes, instance))
            reader_queue(reader, classes_get(reader->classes, instance));
        else if (clang_isDeclaration(at->kind) &&
                 owners_of(reader->types->owners, *at) == OWNER_LIBRARY)
            gather_declaration(chooser, *at, NULL);
    }
    for (size_t i = 0; i < reader->queue_count; i++)
        for (size_t j = 0; j < reader->queue[i]->members.count; j++)
            gather_declaration(chooser, reader->queue[i]->members.items[j], reader->queue[i]);
    for (size_t i = 0; i < chooser->templates.count; i++)
        if (!has_instance(chooser, chooser->templates.items[i]) &&
            !is_in_private_scope(reader->unit, chooser->templates.items[i]))
            skip_template(chooser, chooser->templates.items[i], NULL);
}

static const char *name_of(struct chooser *chooser, const struct declared *declared)
{
    const size_t *overloads = table_get(&chooser->overloads, hash_text(declared->stem, 0));
    // The subclass of such a class has a constructor of this name too.
    bool is_alone = *overloads == 1 &&
                    !(declared->callee.declaration.kind == CXCursor_Constructor &&
                      declared->callee.class->has_virtuals && !declared->callee.class->has_state);
    return TEXT(&chooser->reader, "%s%s", declared->stem, is_alone ? "" : declared->signature);
}

// A virtual method needs no symbol, and the linker tells whether a destructor has one.
static bool is_defined(const struct declared *declared)
{
    CXCursor function = declared->callee.declaration;
    return declared->library || declared->has_body || clang_CXXMethod_isVirtual(function) ||
           function.kind == CXCursor_Destructor;
}

static void describe(struct chooser *chooser, const struct declared *declared,
                     struct function *function)
{
    CXCursor declaration = declared->callee.declaration;
    struct reader *reader = &chooser->reader;
    function->is_inline = !declared->library && declared->has_body;
    function->deprecated = clang_getCursorAvailability(declaration) == CXAvailability_Deprecated;
    function->noreturn = attributes_never_returns(reader->unit, declaration);
    function->privacy = is_in_private_scope(reader->unit, declaration) ? PRIVACY_NAMESPACE : 0;
    // A method that has a const twin only gives other access, though an index may add an element.
    function->only_reads =
        table_get(&chooser->seen,
                  key_of(declared->stem, TEXT(reader, "%sconst", declared->signature))) &&
        !words_match(declared->stem, "*operator[[]]");
    markup_add(reader->api, function, -1, comments_of(chooser->layout, declaration));
}

static bool choose(struct chooser *chooser, const struct declared *declared, struct error *error)
{
    const char *name = name_of(chooser, declared);
    const char *reason =
        is_defined(declared) ? functions_left_out(chooser->request, name) : FUNCTIONS_NOT_DEFINED;
    if (!reason && declared->callee.declaration.kind == CXCursor_ConversionFunction &&
        strchr(declared->stem, '('))
        reason = "converts to a pointer to a function";
    struct draft draft = {.reader = &chooser->reader};
    struct callee callee = declared->callee;
    callee.has_twin = *count_twins(chooser, declared) > 1;
    const char *call = reason ? NULL : calls_lower(&draft, &callee, &reason);
    if (!call) {
        api_add_skipped(chooser->reader.api, &(struct skipped){name, reason, is_defined(declared)});
        return true;
    }
    describe(chooser, declared, draft_finish(&draft, name, call));
    return functions_check_coverage(declared->library, chooser->libraries, error);
}

static bool check_defined(struct chooser *chooser, struct words *names, struct error *error)
{
    struct definedness found = {0};
    for (const struct declared *at = chooser->functions; at < chooser->functions + chooser->count;
         at++) {
        words_add(&chooser->reader.unit->arena, names, name_of(chooser, at));
        found.in_library |= at->library != NULL;
        found.in_header |= at->has_body;
        if (!found.missing && !is_defined(at))
            found.missing = names->items[names->count - 1];
    }
    return functions_check_defined(found, chooser->libraries, error);
}

// Helpers may bring further classes in.
static void add_helpers(struct chooser *chooser)
{
    struct reader *reader = &chooser->reader;
    for (size_t i = 0; i < chooser->variables.count; i++)
        helpers_add_variable(reader, chooser->variables.items[i]);
    for (size_t i = 0; i < reader->queue_count; i++) {
        const struct class *class = reader->queue[i];
        if (is_in_private_scope(reader->unit, class->declaration) && !class->is_taken &&
            !class->bases.count)
            continue;
        helpers_add(reader, class);
        callbacks_add_subclass(reader, class);
    }
}

bool interface_add(struct model *model, struct types *types, struct layout *layout,
                   const struct request *request, const struct libraries *libraries,
                   struct error *error)
{
    struct chooser chooser = {
        .reader = {types->api, types->unit, types, .classes = types->classes},
        .layout = layout,
        .request = request,
        .libraries = libraries,
    };
    struct words names = {0};
    gather(&chooser);
    bool added = check_defined(&chooser, &names, error);
    model->is_language_right |= added;
    for (size_t i = 0; added && i < chooser.count; i++)
        added = choose(&chooser, &chooser.functions[i], error);
    add_helpers(&chooser);
    functions_warn_of_idle(model, request, &names);
    table_free(&chooser.overloads);
    table_free(&chooser.twins);
    table_free(&chooser.seen);
    return added;
}
