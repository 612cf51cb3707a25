#include "gen/header/model.h"

#include "gen/cxx/classes.h"
#include "gen/cxx/instances.h"
#include "gen/cxx/interface.h"
#include "gen/header/constants.h"
#include "gen/header/documents.h"
#include "gen/header/fields.h"
#include "gen/header/functions.h"
#include "gen/header/globals.h"
#include "gen/header/initialisers.h"
#include "gen/header/macros.h"
#include "gen/header/privacy.h"
#include "gen/header/remedy.h"
#include "gen/header/terms.h"
#include "gen/snippet.h"

// These are parsed apart from the headers, which may have their own idea of `uint8_t`; a name that
// the headers took stays theirs.
static bool add_common_types(struct api *api, const struct unit *headers, struct error *error)
{
    struct unit unit = {0};
    const struct owners none = {0};
    struct types types = {.api = api, .unit = &unit, .owners = &none};
    bool parsed =
        unit_open_like(&unit, headers, snippet_text(&api->arena, "common_types", NULL), error);
    if (parsed && unit.cursors.count) {
        CXType list = clang_getCursorType(unit.cursors.items[unit.cursors.count - 1]);
        for (int i = 0; i < clang_getNumArgTypes(list); i++)
            types_add(&types, clang_getArgType(list, (unsigned)i), "common");
        types_add_fields(&types);
    }
    types_free(&types);
    unit_free(&unit);
    return parsed &&
           (api_type(api, "FILE") ||
            error_set(error, "libclang cannot read <stdio.h>; install the headers of libc "
                             "and Clang (Debian: libc6-dev and clang)"));
}

static uint32_t pointer_size(const struct unit *unit)
{
    CXTargetInfo target = clang_getTranslationUnitTargetInfo(unit->translation);
    int bits = clang_TargetInfo_getPointerWidth(target);
    clang_TargetInfo_dispose(target);
    return (uint32_t)bits / 8;
}

static struct words copy_words(struct arena *arena, const struct words *words)
{
    struct words copy = {0};
    for (size_t i = 0; i < words->count; i++)
        words_add(arena, &copy, arena_format(arena, "%s", words->items[i]));
    return copy;
}

// One reading of the headers.
struct reading {
    struct model *model;
    const struct request *request;
    const struct libraries *libraries;
    struct types types;
    struct definitions definitions;
    struct layout layout;
};

static bool read_c(struct reading *reading, struct error *error)
{
    struct model *model = reading->model;
    struct types *types = &reading->types;
    struct definitions *definitions = &reading->definitions;
    const struct request *request = reading->request;
    bool read = functions_add(model, types, request, reading->libraries, error);
    globals_add(types, request, reading->libraries);
    types_add_fields(types);
    definitions_read(definitions, types);
    read = read && constants_add(types, definitions, error);
    // Only now, so that an enum which no signature reaches still gives constants.
    types_add_own_records(types);
    read = read && add_common_types(model->api, types->unit, error) &&
           macros_add(model, types, definitions, request, error) &&
           initialisers_add(types, definitions, request, error);
    documents_add(model->api, &reading->layout, types->owners);
    return read;
}

static bool read_cxx(struct reading *reading, struct error *error)
{
    struct types *types = &reading->types;
    struct classes classes = {.unit = types->unit};
    types->classes = &classes;
    bool read = instances_reveal(types->unit, types->owners, error) &&
                add_common_types(types->api, types->unit, error) &&
                interface_add(reading->model, types, &reading->layout, reading->request,
                              reading->libraries, error);
    types_add_fields(types);
    definitions_read(&reading->definitions, types);
    read = read && constants_add(types, &reading->definitions, error);
    types->classes = NULL;
    classes_free(&classes);
    return read;
}

static bool read_unit(struct model *model, struct unit *unit, struct recipe *recipe,
                      const struct libraries *libraries, struct error *error)
{
    struct owners owners = {0};
    owners_find(&owners, unit, libraries);
    struct api *api = model->api = api_new(pointer_size(unit));
    api->is_cxx = unit->is_cxx;
    api->lacks_exceptions =
        unit->is_cxx && libraries->count && !(libraries->uses & USES_EXCEPTIONS);
    struct reading reading = {model, &recipe->request, libraries,
                              .types = {.api = api, .unit = unit, .owners = &owners},
                              .layout.unit = unit};
    bool read = (api->is_cxx ? read_cxx : read_c)(&reading, error);
    if (read) {
        recipe->includes = copy_words(&recipe->arena, &unit->includes);
        recipe->headers = copy_words(&recipe->arena, &owners.named);
        recipe_add_inputs(recipe, &owners.paths);
        privacy_mark(api, &reading.layout, &owners, &reading.definitions, &recipe->request.only);
        terms_find(api);
        if (!api->is_cxx)
            fields_add(api, &reading.definitions, &recipe->request);
        api_finish(api);
    }
    layout_free(&reading.layout);
    definitions_free(&reading.definitions);
    types_free(&reading.types);
    owners_free(&owners);
    return read;
}

static bool declares_class(const struct unit *unit)
{
    for (const CXCursor *at = unit->cursors.items; at < unit->cursors.items + unit->cursors.count;
         at++)
        if (at->kind == CXCursor_ClassDecl || at->kind == CXCursor_ClassTemplate ||
            (clang_isDeclaration(at->kind) &&
             clang_getCursorSemanticParent(*at).kind == CXCursor_Namespace))
            return true;
    return false;
}

bool model_read(struct model *model, struct recipe *recipe, const struct words *flags,
                const struct libraries *libraries, struct error *error)
{
    struct unit unit = {0};
    struct words more = copy_words(&recipe->arena, flags);
    size_t lead = 0;
    bool opened = unit_open(&unit, &recipe->includes, flags, error);
    const char *remedy = opened ? NULL : remedy_find(recipe, &more, libraries, &lead);
    if (remedy)
        opened = unit_open(&unit, &recipe->includes, &more, error);
    model->is_language_right = unit.is_cxx && declares_class(&unit);
    unit.prelude_count += lead; // The user did not name those.
    bool read = opened && read_unit(model, &unit, recipe, libraries, error);
    if (read && remedy)
        words_add(&model->api->arena, &model->warnings,
                  arena_format(&model->api->arena,
                               "the header does not compile alone, so it is given %s", remedy));
    unit_free(&unit);
    return read;
}

void model_free(struct model *model)
{
    api_free(model->api);
    table_free(&model->jumping);
    *model = (struct model){0};
}
