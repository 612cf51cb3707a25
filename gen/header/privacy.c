// The implementation part of a single-header library is known by what it does: it is an #if that
// defines most of the functions that its file has declared before it.
#include "gen/header/privacy.h"

#include "api/manual.h"
#include "api/names.h"
#include "base/hash.h"

struct survey {
    struct layout *layout;
    struct table firsts;      // By name: the spot of each function's or macro's first declaration.
    struct table blocks;      // By an #if's address: its tally.
    struct spot **prototypes; // The first declarations that are not definitions.
    size_t prototype_count;
};

struct tally {
    size_t defined, declared; // Of the functions declared before it. The latter is counted late.
};

static const struct piece *block_of(const struct source *source, const struct piece *piece)
{
    return piece->block ? &source->pieces[piece->block] : NULL;
}

static uint64_t key_of(const struct piece *block)
{
    return hash_number((uintptr_t)block, 0);
}

static void note(struct survey *survey, CXCursor cursor)
{
    struct arena *arena = &survey->layout->unit->arena;
    struct spot spot = layout_find(survey->layout, clang_getCursorLocation(cursor));
    struct spot *first =
        table_obtain(&survey->firsts, hash_text(unit_name(survey->layout->unit, cursor), 0), arena,
                     sizeof *first);
    bool is_function = cursor.kind == CXCursor_FunctionDecl;
    if (!first->piece) {
        *first = spot;
        if (spot.piece && is_function && !clang_isCursorDefinition(cursor))
            ARENA_PUSH(arena, survey->prototypes, survey->prototype_count, first);
    }
    if (!spot.piece || first->source != spot.source || !is_function ||
        !clang_isCursorDefinition(cursor))
        return;
    for (const struct piece *block = spot.piece;
         (block = block_of(spot.source, block)) && block > first->piece;) {
        struct tally *tally = table_obtain(&survey->blocks, key_of(block), arena, sizeof *tally);
        tally->defined += !piece_is_directive(block, "ifndef");
    }
}

static bool is_in_implementation(const struct survey *survey, const char *name)
{
    const struct spot *spot = table_get(&survey->firsts, hash_text(name, 0));
    for (const struct piece *block = spot ? spot->piece : NULL;
         block && (block = block_of(spot->source, block));) {
        struct tally *tally = table_get(&survey->blocks, key_of(block));
        size_t count = tally && !tally->declared ? survey->prototype_count : 0;
        for (size_t i = 0; i < count; i++)
            tally->declared += survey->prototypes[i]->source == spot->source &&
                               survey->prototypes[i]->piece < block;
        if (tally && tally->defined * 2 > tally->declared)
            return true;
    }
    return false;
}

static bool are_underscores_rare(const struct api *api)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < api->function_count; i++)
        count += *api->functions[i]->name == '_';
    for (uint32_t i = 0; i < api->skipped_count; i++)
        count += *api->skipped[i].function == '_';
    return count * 2 < api->function_count + api->skipped_count;
}

// What a public macro calls must stand in for it, if the macro itself cannot be fuzzed.
static void reveal_stand_ins(struct api *api, const struct survey *survey,
                             const struct definitions *definitions)
{
    for (size_t i = 0; i < definitions->own_count; i++) {
        const struct definition *macro = definitions->own[i];
        if (api_function(api, macro->name) || is_in_implementation(survey, macro->name))
            continue;
        for (size_t j = 0; j < macro->body.count; j++) {
            const struct function *callee = api_function(api, macro->body.items[j]);
            if (callee)
                api->functions[callee->id]->privacy = PRIVACY_NONE;
        }
    }
}

static void reveal_asked_for(struct api *api, const char *pattern)
{
    if (!api_asks_for_private(api, pattern))
        return;
    struct api_search search = api_search(api, pattern);
    for (const struct function *function; (function = api_next_match(&search));)
        api->functions[function->id]->privacy = PRIVACY_NONE;
}

void privacy_mark(struct api *api, struct layout *layout, const struct owners *owners,
                  const struct definitions *definitions, const struct words *only)
{
    struct unit *unit = layout->unit;
    struct survey survey = {.layout = layout};
    for (size_t i = 0; i < unit->cursors.count; i++) {
        CXCursor cursor = unit->cursors.items[i];
        if ((cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_MacroDefinition) &&
            owners_of(owners, cursor) == OWNER_LIBRARY)
            note(&survey, cursor);
    }
    bool minds_underscores = are_underscores_rare(api);
    for (uint32_t i = 0; i < api->function_count; i++) {
        struct function *function = api->functions[i];
        if (is_in_implementation(&survey, function->name))
            function->privacy = PRIVACY_IMPLEMENTATION;
        else if (manual_find(&unit->arena, function, MANUAL_WHOLE_CALL, SAYS_PRIVATE))
            function->privacy = PRIVACY_DOCUMENTED;
        else if (minds_underscores && *name_own_part(function->name) == '_' &&
                 !function_is_variable(function))
            function->privacy = PRIVACY_UNDERSCORE;
    }
    reveal_stand_ins(api, &survey, definitions);
    for (size_t i = 0; i < only->count; i++)
        reveal_asked_for(api, only->items[i]);
    // With nothing else to fuzz, these are what the user meant.
    reveal_asked_for(api, "*");
    table_free(&survey.firsts);
    table_free(&survey.blocks);
}
