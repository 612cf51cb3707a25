#include "gen/header/model.h"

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

static bool read_unit(struct model *model, struct unit *unit, struct recipe *recipe,
                      const struct libraries *libraries, struct error *error)
{
    struct owners owners = {0};
    owners_find(&owners, unit, libraries);
    recipe->includes = copy_words(&recipe->arena, &unit->includes);
    recipe->headers = copy_words(&recipe->arena, &owners.named);
    recipe_add_inputs(recipe, &owners.paths);

    model->api = api_new(pointer_size(unit));
    struct types types = {.api = model->api, .unit = unit, .owners = &owners};
    bool read = functions_add(model, &types, &recipe->request, libraries, error);
    globals_add(&types, &recipe->request, libraries);
    types_add_fields(&types);
    struct definitions definitions = {0};
    definitions_read(&definitions, &types);
    read = read && constants_add(&types, &definitions, error);
    // Only now, so that an enum which no signature reaches still gives constants.
    types_add_own_records(&types);
    read = read && add_common_types(model->api, unit, error) &&
           macros_add(model, &types, &definitions, &recipe->request, error) &&
           initialisers_add(&types, &definitions, &recipe->request, error);
    struct layout layout = {.unit = unit};
    documents_add(model->api, &layout, &owners);
    privacy_mark(model->api, &layout, &owners, &definitions, &recipe->request.only);
    layout_free(&layout);
    terms_find(model->api);
    fields_add(model->api, &definitions, &recipe->request);
    api_finish(model->api);
    definitions_free(&definitions);
    types_free(&types);
    owners_free(&owners);
    return read;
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
