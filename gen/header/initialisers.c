// A list in braces has no type, so each macro is tried on the structs that functions take, and the
// compiler says which it fits. Its parameters are zeros, which convert to any number or pointer,
// and each takes the type that it is converted to.
#include "gen/header/initialisers.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "gen/header/functions.h"
#include "prog/technique.h"
#include "protocol/wire.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PROBES = 4096,
    FEWEST_STRUCTS = 4, // Tried for each macro, however many macros there are.
    // What speaks for a struct.
    SCORE_COMPLETE = 16,
    SCORE_EACH_WORD = 32,
    SCORE_STATED = 1024,
};

// A macro on one struct.
struct attempt {
    const struct definition *macro;
    const struct type *record;
    struct param *params;
    unsigned score; // 0 if it does not fit, or nothing shows that it is meant to.
    bool is_stated; // The macro names the struct, or its fields.
    bool is_spoilt;
};

struct search {
    struct api *api;
    struct unit probed;
    const struct type **records;
    size_t record_count;
    struct attempt *attempts; // Those of one macro are together.
    size_t attempt_count;
};

static bool is_candidate(const struct api *api, const struct definition *macro,
                         const struct request *request)
{
    return (macro->traits & (MACRO_BRACES | MACRO_SEMICOLON | MACRO_UNRULY)) == MACRO_BRACES &&
           *macro->name != '_' && macro->params.count <= LIMIT_ARGUMENTS &&
           !api_function(api, macro->name) && !functions_is_skipped(request, macro->name);
}

// Notes the struct that a type is or leads to, and those that its fields do.
static void gather(struct search *search, bool *is_seen, const struct type *type, unsigned depth)
{
    while (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
        type = type->target;
    if (type->kind != TYPE_STRUCT || !type->size || type->canon->is_system ||
        is_seen[type->canon->id] || depth > LIMIT_NESTING)
        return;
    is_seen[type->canon->id] = true;
    if (!strchr(type->name, '@'))
        ARENA_PUSH(&search->probed.arena, search->records, search->record_count, type);
    for (uint32_t i = 0; i < type->members->count; i++)
        gather(search, is_seen, type->members->items[i].type, depth + 1);
}

static void gather_records(struct search *search)
{
    const struct api *api = search->api;
    bool *is_seen = arena_alloc(&search->probed.arena, api->type_count * sizeof *is_seen);
    for (uint32_t i = 0; i < api->function_count; i++)
        for (uint32_t j = 0; j < api->functions[i]->param_count; j++)
            gather(search, is_seen, api->functions[i]->params[j].type, 0);
}

static int compare_likeness(const void *a, const void *b, void *macro)
{
    const struct type *left = *(const struct type *const *)a;
    const struct type *right = *(const struct type *const *)b;
    int difference = (int)name_overlap(right->name, macro) - (int)name_overlap(left->name, macro);
    return difference ? difference : (left->id > right->id) - (left->id < right->id);
}

static void write_probe(struct buffer *source, const struct attempt *attempt, size_t index)
{
    const struct definition *macro = attempt->macro;
    buffer_format(source, "void " PROBE_PREFIX "%zu(void) { enum : unsigned long long { ", index);
    for (size_t i = 0; i < macro->params.count; i++)
        buffer_format(source, PARAM_PREFIX "%zu = 0, ", i);
    buffer_format(source, "callfuzz_none }; %s callfuzz_made = %s%s", attempt->record->name,
                  macro->name, macro->has_params ? "(" : "");
    for (size_t i = 0; i < macro->params.count; i++)
        buffer_format(source, "%s" PARAM_PREFIX "%zu", i ? ", " : "", i);
    buffer_format(source, "%s; }\n", macro->has_params ? ")" : "");
}

// Plans attempts on the `most` structs that are named most like the macro.
static void plan(struct search *search, const struct definition *macro, size_t most,
                 struct buffer *source)
{
    if (search->record_count > most)
        qsort_r(search->records, search->record_count, sizeof(struct type *), compare_likeness,
                (void *)macro->name);
    for (size_t i = 0; i < MIN_OF(search->record_count, most); i++) {
        struct attempt attempt = {.macro = macro, .record = search->records[i]};
        write_probe(source, &attempt, search->attempt_count);
        ARENA_PUSH(&search->probed.arena, search->attempts, search->attempt_count, attempt);
    }
}

// `type` is that of the field which the expression is a part of the value of.
static void read_expression(struct search *search, struct attempt *attempt, CXCursor cursor,
                            const struct type *type, bool is_whole)
{
    struct unit *unit = &search->probed;
    cursor = unit_bare(unit, cursor, true);
    size_t index = definitions_param_at(unit, cursor);
    if (index < attempt->macro->params.count) {
        struct param *param = &attempt->params[index];
        // Of a pointer that is worked out nothing is known.
        attempt->is_spoilt |= !type || (!is_whole && type->kind == TYPE_POINTER) ||
                              (param->type && !type_accepts(type, param->type));
        param->type = param->type ? param->type : type;
        return;
    }
    // It would run code, point to what is gone once the thunk returns, or quote a parameter.
    attempt->is_spoilt |=
        cursor.kind == CXCursor_CallExpr || cursor.kind == CXCursor_CompoundLiteralExpr ||
        (cursor.kind == CXCursor_StringLiteral && strstr(unit_name(unit, cursor), PARAM_PREFIX));
    struct cursors children = unit_children(unit, cursor);
    // The size of a parameter is that of a literal, which a program does not pass.
    for (size_t i = 0; i < children.count; i++)
        read_expression(search, attempt, children.items[i],
                        cursor.kind == CXCursor_UnaryExpr ? NULL : type, false);
}

static void read_item(struct search *search, struct attempt *attempt, CXCursor item)
{
    struct cursors children = unit_children(&search->probed, item);
    if (item.kind == CXCursor_InitListExpr) {
        for (size_t i = 0; i < children.count; i++)
            read_item(search, attempt, children.items[i]);
    } else if (children.count > 1 && clang_getCursorType(item).kind == CXType_Void) {
        read_item(search, attempt, children.items[children.count - 1]); // After its designator.
    } else {
        read_expression(search, attempt, item,
                        types_of_expression(search->api, &search->probed, item), true);
    }
}

// How many words the struct's name has, if the macro's has them all and they are more than the
// library's prefix; else 0.
static unsigned count_named_words(const struct attempt *attempt)
{
    const char *name = attempt->record->name, *macro = attempt->macro->name;
    name = strchr(name, ' ') ? strchr(name, ' ') : name;
    unsigned words = name_overlap(name, name);
    bool is_named = name_overlap(name, macro) == words &&
                    (words > 1 || name_means(macro, MEANING_INITIAL_VALUE));
    return is_named ? words : 0;
}

// Too weak to show anything, but enough to choose between two structs that both fit.
static unsigned count_shared_names(const struct attempt *attempt)
{
    unsigned shared = name_overlap(attempt->record->name, attempt->macro->name);
    for (size_t i = 0; i < attempt->macro->params.count; i++)
        shared += type_member(attempt->record, attempt->macro->params.items[i]) >= 0;
    return MIN_OF(shared, SCORE_COMPLETE - 1);
}

static void read_probe(struct search *search, struct attempt *attempt, CXCursor probe)
{
    struct unit *unit = &search->probed;
    const struct words *names = &attempt->macro->params;
    CXCursor variable = unit_last_child(unit, unit_last_child(unit, unit_last_child(unit, probe)));
    CXCursor list = unit_bare(unit, unit_last_child(unit, variable), false);
    attempt->is_stated = list.kind == CXCursor_CompoundLiteralExpr;
    list = attempt->is_stated ? unit_last_child(unit, list) : list;
    if (list.kind != CXCursor_InitListExpr)
        return;
    attempt->params = arena_alloc(&unit->arena, (names->count + 1) * sizeof *attempt->params);
    read_item(search, attempt, list);
    for (size_t i = 0; i < names->count; i++) {
        attempt->params[i].name = names->items[i];
        attempt->params[i].size_param = -1;
        attempt->is_spoilt |= !attempt->params[i].type;
    }
    struct cursors items = unit_children(unit, list);
    for (size_t i = 0; i < items.count; i++) {
        struct cursors parts = unit_children(unit, items.items[i]);
        attempt->is_stated |= parts.count > 1 && parts.items[0].kind == CXCursor_MemberRef;
    }
    // A list of numbers alone may as well be for an array.
    bool is_complete = items.count > 1 && items.count == attempt->record->members->count &&
                       type_holds_pointers(attempt->record);
    attempt->score = attempt->is_stated * SCORE_STATED + is_complete * SCORE_COMPLETE +
                     count_named_words(attempt) * SCORE_EACH_WORD;
    attempt->score += attempt->score ? count_shared_names(attempt) : 0;
}

// Leaves a score only to each macro's best attempt, and to none if two are as good.
static void choose(struct search *search)
{
    for (size_t first = 0, end = 0; first < search->attempt_count; first = end) {
        const struct definition *macro = search->attempts[first].macro;
        unsigned best = 0, equals = 0;
        for (; end < search->attempt_count && search->attempts[end].macro == macro; end++) {
            unsigned score = search->attempts[end].score;
            equals = score > best ? 1 : equals + (score == best);
            best = MAX_OF(best, score);
        }
        for (struct attempt *each = &search->attempts[first]; each < &search->attempts[end]; each++)
            each->score *= each->score == best && equals == 1 && !each->is_spoilt;
    }
}

// Whether the struct's macros are for the rows of a table, and not defaults to be changed.
static bool has_rows(const struct search *search, const struct type *record)
{
    for (size_t i = 0; i < search->attempt_count; i++) {
        const struct attempt *attempt = &search->attempts[i];
        if (attempt->score && attempt->record == record &&
            (attempt->macro->params.count || name_means(attempt->macro->name, MEANING_LAST_ROW)))
            return true;
    }
    return false;
}

static void add_macro(const struct search *search, const struct attempt *attempt)
{
    struct function function = {.name = attempt->macro->name,
                                .result = attempt->record,
                                .params = attempt->params,
                                .param_count = (uint32_t)attempt->macro->params.count,
                                .macro = MACRO_VALUE,
                                .is_bare = !attempt->macro->has_params};
    if (!has_rows(search, attempt->record)) {
        function.macro = MACRO_DEFAULTS;
        function.result = api_type(search->api, "void");
        function.params[function.param_count++] =
            (struct param){.name = "",
                           .type = api_pointer_to(search->api, attempt->record, false),
                           .size_param = -1};
    }
    api_add_function(search->api, &function);
}

bool initialisers_add(const struct types *types, const struct definitions *definitions,
                      const struct request *request, struct error *error)
{
    struct search search = {.api = types->api, .probed = {.has_bodies = true}};
    const struct definition **macros = NULL;
    size_t count = 0;
    for (size_t i = 0; i < definitions->own_count && technique_is_on(TECHNIQUE_MACROS); i++)
        if (is_candidate(search.api, definitions->own[i], request))
            ARENA_PUSH(&search.probed.arena, macros, count, definitions->own[i]);
    gather_records(&search);

    struct buffer source = {0};
    definitions_begin_probes(types->unit, &source,
                             "excess-initializers int-conversion incompatible-pointer-types "
                             "braced-scalar-init many-braces-around-scalar-init");
    for (size_t i = 0; i < count; i++)
        plan(&search, macros[i], MAX_OF(MOST_PROBES / count, FEWEST_STRUCTS), &source);
    bool parsed = !search.attempt_count ||
                  unit_open_like(&search.probed, types->unit, buffer_text(&source), error);
    const CXCursor *probes = parsed && search.attempt_count
                                 ? definitions_find_probes(search.attempt_count, &search.probed)
                                 : NULL;
    for (size_t i = 0; probes && i < search.attempt_count; i++)
        if (probes[i].kind)
            read_probe(&search, &search.attempts[i], probes[i]);
    choose(&search);
    for (size_t i = 0; i < search.attempt_count; i++)
        if (search.attempts[i].score)
            add_macro(&search, &search.attempts[i]);
    unit_free(&search.probed);
    buffer_free(&source);
    return parsed;
}
