#include "gen/header/globals.h"

#include "base/hash.h"
#include "gen/header/functions.h"

static bool is_defined(const struct libraries *libraries, const char *symbol)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (libraries->items[i].is_tested &&
            table_get(&libraries->items[i].binary.variables, hash_text(symbol, 0)))
            return true;
    return false;
}

static void note_taken(const struct api *api, struct table *taken)
{
    for (uint32_t i = 0; i < api->function_count; i++) {
        for (uint32_t j = 0; j < api->functions[i]->param_count; j++) {
            const struct type *type = api->functions[i]->params[j].type;
            // Also as an element, as in a list of encodings.
            while (type->kind == TYPE_POINTER)
                type = type->target;
            table_put(taken, hash_number(type->canon->id, 0), taken);
        }
    }
}

// Gives a struct by its address, and a handle as it is.
static void add_variable(struct types *types, CXCursor variable, const char *name,
                         const struct table *taken)
{
    CXType declared = clang_getCursorType(variable), plain = clang_getCanonicalType(declared);
    CXType record = plain.kind == CXType_Pointer ? clang_getPointeeType(plain) : plain;
    if (record.kind != CXType_Record || !types_has_tag(types, record))
        return;
    const struct type *type = types_add(types, declared, name);
    const struct type *result =
        plain.kind == CXType_Pointer
            ? type
            : api_pointer_to(types->api, type, clang_isConstQualifiedType(plain));
    if (table_get(taken, hash_number(result->target->canon->id, 0)))
        api_add_function(types->api,
                         &(struct function){.name = name,
                                            .result = result,
                                            .macro = plain.kind == CXType_Pointer ? MACRO_HANDLE
                                                                                  : MACRO_OBJECT});
}

void globals_add(struct types *types, const struct request *request,
                 const struct libraries *libraries)
{
    struct unit *unit = types->unit;
    struct table taken = {0};
    note_taken(types->api, &taken);
    for (size_t i = 0; i < unit->cursors.count; i++) {
        CXCursor cursor = unit->cursors.items[i];
        if (cursor.kind != CXCursor_VarDecl || owners_of(types->owners, cursor) != OWNER_LIBRARY)
            continue;
        const char *name = unit_name(unit, cursor);
        if (is_defined(libraries, name) && !api_function(types->api, name) &&
            !functions_is_skipped(request, name))
            add_variable(types, cursor, name, &taken);
    }
    table_free(&taken);
}
