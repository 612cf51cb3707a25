// A function may be declared many times, each time with other names or attributes, so declarations
// are first gathered by name.
#include "gen/header/functions.h"

#include "api/names.h"
#include "base/hash.h"
#include "gen/header/attributes.h"
#include "gen/header/jumps.h"
#include "protocol/wire.h"

#include <string.h>

enum {
    FEWEST_FOR_PREFIX = 10,
};

struct declared {
    const char *name;
    struct cursors declarations;
    CXCursor main;                 // The first with a prototype.
    bool is_named;                 // A header that the user named declares it.
    bool has_body;                 // In the header.
    const struct library *library; // The one that defines it, or NULL.
};

struct chooser {
    struct model *model;
    struct types *types;
    struct unit *unit;
    const struct request *request;
    const struct libraries *libraries;
    struct jumps jumps;
    struct declared **functions;
    size_t count;
    const char *prefix; // With which nearly all functions of the named headers start, or "".
};

static bool has_prototype(CXCursor function)
{
    return clang_getCanonicalType(clang_getCursorType(function)).kind == CXType_FunctionProto;
}

static void gather(struct chooser *chooser)
{
    struct unit *unit = chooser->unit;
    struct table by_name = {0};
    for (size_t i = 0; i < unit->cursors.count; i++) {
        CXCursor cursor = unit->cursors.items[i];
        if (cursor.kind != CXCursor_FunctionDecl ||
            owners_of(chooser->types->owners, cursor) != OWNER_LIBRARY)
            continue;
        const char *name = unit_name(unit, cursor);
        struct declared *function = table_get(&by_name, hash_text(name, 0));
        if (!function) {
            function = arena_copy(&unit->arena, &(struct declared){.name = name, .main = cursor},
                                  sizeof *function);
            table_put(&by_name, hash_text(name, 0), function);
            ARENA_PUSH(&unit->arena, chooser->functions, chooser->count, function);
        }
        ARENA_PUSH(&unit->arena, function->declarations.items, function->declarations.count,
                   cursor);
        if (!has_prototype(function->main))
            function->main = cursor;
        function->is_named |= owners_is_named(chooser->types->owners, cursor);
        function->has_body |= clang_isCursorDefinition(cursor);
        // The symbol differs from the name under an asm label.
        if (clang_getCursorLinkage(cursor) == CXLinkage_External)
            function->library = libraries_defining(
                chooser->libraries, unit_text(unit, clang_Cursor_getMangling(cursor)));
    }
    table_free(&by_name);
}

static bool has_prefix(const char *name, const char *prefix)
{
    return strncasecmp(name + strspn(name, "_"), prefix, strlen(prefix)) == 0;
}

// An umbrella header declares too few functions of its own to tell.
static const char *find_prefix(const struct chooser *chooser)
{
    const char **names = NULL;
    size_t count = 0, sharing = 0, others = 0;
    // Inline functions may be the user's own, so they count only where there are no others.
    bool has_library = false;
    for (size_t i = 0; i < chooser->count; i++)
        has_library |= chooser->functions[i]->library != NULL;
    for (size_t i = 0; i < chooser->count; i++)
        if (chooser->functions[i]->is_named && !(has_library && chooser->functions[i]->has_body))
            ARENA_PUSH(&chooser->unit->arena, names, count, chooser->functions[i]->name);
    if (count < FEWEST_FOR_PREFIX)
        return "";
    const char *word = names[count / 2];
    int length = (int)name_next_word(&word);
    const char *prefix = arena_format(&chooser->unit->arena, "%.*s", length, word);
    for (size_t i = 0; i < count; i++)
        sharing += has_prefix(names[i], prefix);
    // Where most functions are named otherwise, those are the API too.
    for (size_t i = 0; i < chooser->count; i++)
        others +=
            !chooser->functions[i]->is_named && !has_prefix(chooser->functions[i]->name, prefix);
    return sharing * 10 >= count * 9 && 2 * others < chooser->count ? prefix : "";
}

static bool matches_any(const struct words *globs, const char *name)
{
    for (size_t i = 0; i < globs->count; i++)
        if (name_matches(globs->items[i], name))
            return true;
    return false;
}

static uint32_t param_count(CXCursor function)
{
    return has_prototype(function) ? (uint32_t)clang_Cursor_getNumArguments(function) : 0;
}

static CXType param_type(CXCursor function, uint32_t index)
{
    return clang_getCursorType(clang_Cursor_getArgument(function, index));
}

static bool has_no_value(CXType type)
{
    type = clang_getCanonicalType(type);
    return (type.kind == CXType_Record || type.kind == CXType_Enum) &&
           clang_Type_getSizeOf(type) <= 0;
}

bool functions_is_skipped(const struct request *request, const char *name)
{
    return matches_any(&request->skip, name);
}

const char *functions_left_out(const struct request *request, const char *name)
{
    if (functions_is_skipped(request, name))
        return "left out by --skip";
    return request->only.count && !matches_any(&request->only, name) ? "left out by --only" : NULL;
}

// A call of it would reach the harness's own start or end.
static bool is_shadowed(const struct declared *function)
{
    const struct library *library = function->library;
    // The linker lets an archive have the latter.
    return library && (words_match(function->name, "main data_start") ||
                       (library->load_name && words_match(function->name, "end etext edata")));
}

static const char *reason_to_skip(struct chooser *chooser, const struct declared *function)
{
    if (functions_left_out(chooser->request, function->name))
        return functions_left_out(chooser->request, function->name);
    if (is_shadowed(function))
        return "every program has something else of that name";
    if (param_count(function->main) > LIMIT_ARGUMENTS)
        return arena_format(&chooser->unit->arena, "takes more than %d arguments", LIMIT_ARGUMENTS);
    if (has_no_value(clang_getCursorResultType(function->main)))
        return "returns an incomplete or empty type by value";
    for (uint32_t i = 0; i < param_count(function->main); i++) {
        CXType type = param_type(function->main, i);
        if (has_no_value(type))
            return "takes an incomplete or empty type by value";
        if (types_is_va_list(chooser->unit, clang_getPointeeType(type)))
            return "takes a pointer to a va_list";
    }
    return NULL;
}

static const char *param_name(struct unit *unit, const struct declared *function, uint32_t index)
{
    const char *name = "";
    for (size_t i = 0; i < function->declarations.count && !*name; i++)
        name = unit_name(unit, clang_Cursor_getArgument(function->declarations.items[i], index));
    return name;
}

static void add_function(struct chooser *chooser, const struct declared *declared)
{
    struct unit *unit = chooser->unit;
    CXType type = clang_getCursorType(declared->main);
    struct param params[LIMIT_ARGUMENTS];
    struct function function = {
        .name = declared->name,
        .result =
            types_add(chooser->types, clang_getCursorResultType(declared->main), declared->name),
        .params = params,
        .param_count = param_count(declared->main),
        .variadic = has_prototype(declared->main) && clang_isFunctionTypeVariadic(type),
        .is_inline = !declared->library,
        .is_internal = !declared->is_named && !has_prefix(declared->name, chooser->prefix),
    };
    for (uint32_t i = 0; i < function.param_count; i++) {
        params[i] = (struct param){.name = param_name(unit, declared, i), .size_param = -1};
        types_add_param(chooser->types, param_type(declared->main, i),
                        arena_format(&unit->arena, "%s.arg%u", declared->name, i), &params[i]);
    }
    for (size_t i = 0; i < declared->declarations.count; i++)
        attributes_read(unit, declared->declarations.items[i], &function);
    const struct function *added = api_add_function(chooser->model->api, &function);
    if (jumps_reported_by(&chooser->jumps, type))
        table_put(&chooser->model->jumping, added->hash, chooser->model);
}

bool functions_check_coverage(const struct library *library, const struct libraries *libraries,
                              struct error *error)
{
    if (library && !(library->binary.uses & USES_AFL) && libraries->uses & USES_AFL)
        return error_set(error,
                         "%s has no AFL++ instrumentation, though another library has, so fuzzing "
                         "it would see no coverage; "
                         "build it with CC=afl-clang-fast (or, if it is only a dependency, name "
                         "it after -- and not with -l)",
                         library->binary.path);
    return true;
}

static bool choose(struct chooser *chooser, const struct declared *function, struct error *error)
{
    struct api *api = chooser->model->api;
    const struct library *library = function->library;
    if (!library && !function->has_body) {
        api_add_skipped(api, &(struct skipped){function->name, FUNCTIONS_NOT_DEFINED, false});
        return true;
    }
    if (!library && clang_getCursorLinkage(function->main) == CXLinkage_External)
        words_add(&api->arena, &chooser->model->bare_inlines,
                  arena_format(&api->arena, "%s", function->name));
    const char *reason = reason_to_skip(chooser, function);
    if (reason) {
        api_add_skipped(api, &(struct skipped){function->name, reason, true});
        return true;
    }
    add_function(chooser, function);
    return functions_check_coverage(library, chooser->libraries, error);
}

// Inline functions alone will do, unless a library was named that should have defined the rest.
bool functions_check_defined(struct definedness found, const struct libraries *libraries,
                             struct error *error)
{
    const struct library *first = libraries->items;
    const struct library *library = libraries->count && first->is_tested ? first : NULL;
    const char *missing = found.missing;
    if (found.in_library || (found.in_header && !(missing && library)))
        return true;
    if (!missing)
        return error_set(error, "the header declares no function; give -H the library's public "
                                "header, and put any -D flag that reveals its functions after --");
    if (!library)
        return error_set(error,
                         "no library is given to define functions such as %s; name it with -l or "
                         "--pkg",
                         missing);
    const char *example = library->binary.example;
    return error_set(error,
                     "%s defines none of the functions that the header declares, such as %s (it "
                     "exports %s%s); check that the two belong together, and that the functions "
                     "are not hidden",
                     library->binary.path, missing, example ? "names such as " : "nothing",
                     example ? example : "");
}

static bool check_defined(const struct chooser *chooser, struct error *error)
{
    struct definedness found = {0};
    for (size_t i = 0; i < chooser->count; i++) {
        const struct declared *function = chooser->functions[i];
        found.in_library |= function->library != NULL;
        found.in_header |= function->has_body;
        if (!found.missing && !function->has_body)
            found.missing = function->name;
    }
    return functions_check_defined(found, chooser->libraries, error);
}

static void warn_of_idle_globs(struct model *model, const char *option, const struct words *globs,
                               const struct words *names)
{
    struct arena *arena = &model->api->arena;
    for (size_t i = 0; i < globs->count; i++) {
        bool matches = false;
        for (size_t j = 0; j < names->count && !matches; j++)
            matches = name_matches(globs->items[i], names->items[j]);
        if (!matches)
            words_add(arena, &model->warnings,
                      arena_format(arena, "%s '%s' matches no function", option, globs->items[i]));
    }
}

void functions_warn_of_idle(struct model *model, const struct request *request,
                            const struct words *names)
{
    warn_of_idle_globs(model, "--only", &request->only, names);
    warn_of_idle_globs(model, "--skip", &request->skip, names);
}

// Those of functions, and of macros like them.
static struct words list_names(const struct chooser *chooser)
{
    struct unit *unit = chooser->unit;
    struct words names = {0};
    for (size_t i = 0; i < chooser->count; i++)
        words_add(&unit->arena, &names, chooser->functions[i]->name);
    for (const CXCursor *at = unit->cursors.items; at < unit->cursors.items + unit->cursors.count;
         at++)
        if (at->kind == CXCursor_MacroDefinition && clang_Cursor_isMacroFunctionLike(*at) &&
            owners_of(chooser->types->owners, *at) == OWNER_LIBRARY)
            words_add(&unit->arena, &names, unit_name(unit, *at));
    return names;
}

bool functions_add(struct model *model, struct types *types, const struct request *request,
                   const struct libraries *libraries, struct error *error)
{
    struct chooser chooser = {
        .model = model,
        .types = types,
        .unit = types->unit,
        .request = request,
        .libraries = libraries,
    };
    gather(&chooser);
    chooser.prefix = find_prefix(&chooser);
    jumps_find(&chooser.jumps, types->unit, types->owners);
    bool added = check_defined(&chooser, error);
    model->is_language_right = added;
    for (size_t i = 0; added && i < chooser.count; i++)
        added = choose(&chooser, chooser.functions[i], error);
    jumps_free(&chooser.jumps);
    struct words names = list_names(&chooser);
    functions_warn_of_idle(model, request, &names);
    return added;
}
