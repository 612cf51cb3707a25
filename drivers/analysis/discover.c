#include "drivers/analysis/discover.h"

#include "base/hash.h"
#include "drivers/analysis/walker.h"
#include "drivers/frameworks.h"
#include "gen/path.h"

#include <string.h>

struct search {
    struct discovery *discovery;
    uint32_t index;
    struct test_source *source;
    struct syntax syntax;
    struct walker walker;
    struct cursors functions; // That the source defines.
    struct buffer prelude;
};

static const char *name_of(struct search *search, CXCursor cursor)
{
    return arena_format(&search->discovery->suite->arena, "%s",
                        unit_name(&search->syntax.unit, cursor));
}

// Tests that were separate programs may well have a class or a function of one name.
static void keep_apart(struct search *search, CXCursor definition)
{
    const char *name = name_of(search, definition);
    if (clang_getCursorLinkage(definition) != CXLinkage_External || !*name || strchr(name, ' ') ||
        words_match(name, "main operator*") ||
        !syntax_is_own(&search->syntax, clang_getCanonicalCursor(definition)))
        return;
    uint64_t key = hash_text(unit_text(&search->syntax.unit, clang_getCursorUSR(definition)), 0);
    const struct test_source *first = table_get(&search->discovery->defined, key);
    if (!first)
        table_put(&search->discovery->defined, key, search->source);
    else if (first != search->source)
        buffer_format(&search->prelude, "#define %s %s" RENAMED_MARK "%u_\n", name, name,
                      search->index);
}

static void list_definitions(struct search *search, struct cursors cursors)
{
    struct unit *unit = &search->syntax.unit;
    for (size_t i = 0; i < cursors.count; i++) {
        CXCursor cursor = cursors.items[i];
        enum CXCursorKind kind = cursor.kind;
        if (!clang_isDeclaration(kind) || !clang_isCursorDefinition(cursor))
            continue;
        if (kind == CXCursor_FunctionDecl && strcmp(unit_name(unit, cursor), "main") == 0)
            search->source->has_main = true;
        if (!syntax_is_own(&search->syntax, cursor))
            continue;
        if (kind == CXCursor_Namespace || kind == CXCursor_LinkageSpec ||
            kind == CXCursor_UnexposedDecl)
            list_definitions(search, unit_children(unit, cursor));
        if (kind == CXCursor_FunctionDecl || kind == CXCursor_CXXMethod)
            ARENA_PUSH(&unit->arena, search->functions.items, search->functions.count, cursor);
        if (kind == CXCursor_FunctionDecl || kind == CXCursor_ClassDecl ||
            kind == CXCursor_StructDecl ||
            (kind == CXCursor_VarDecl &&
             clang_getCursorSemanticParent(cursor).kind != CXCursor_ClassDecl))
            keep_apart(search, cursor);
    }
}

static const struct framework *framework_of(struct search *search, CXCursor function)
{
    const char *name = unit_name(&search->syntax.unit, function);
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        bool is_stage = framework->startup && (words_match(name, framework->startup) ||
                                               words_match(name, framework->cleanup));
        if (words_match(name, framework->body) && !is_stage &&
            framework->is_method == (function.kind == CXCursor_CXXMethod) &&
            clang_Cursor_getNumArguments(function) == 0 &&
            (framework->is_method || clang_getCursorResultType(function).kind == CXType_Int))
            return framework;
    }
    return NULL;
}

// Of several, the one whose name starts most like the test's.
static CXCursor find_stage(struct search *search, const char *globs, const char *test)
{
    CXCursor best = clang_getNullCursor();
    size_t longest = 0;
    for (size_t i = 0; globs && i < search->functions.count; i++) {
        const char *name = unit_name(&search->syntax.unit, search->functions.items[i]);
        size_t common = 0;
        while (name[common] && name[common] == test[common])
            common++;
        if (words_match(name, globs) && common + 1 > longest) {
            longest = common + 1;
            best = search->functions.items[i];
        }
    }
    return best;
}

// "Suite.Name", if the class is called after the two arguments of its macro.
static const char *display_name(struct search *search, struct span span, const char *key)
{
    struct arena *arena = &search->discovery->suite->arena;
    const char *first = search->syntax.text + span.start;
    first += strcspn(first, "({");
    first += strspn(first, "( \t\r\n");
    size_t length = strcspn(first, ",) \t\r\n"), whole = strlen(key);
    if (!words_match(key, "*_Test") || length + strlen("__Test") >= whole ||
        strncmp(key, first, length) != 0)
        return key;
    return arena_format(arena, "%.*s.%.*s", (int)length, key,
                        (int)(whole - length - strlen("__Test")), key + length + 1);
}

static bool is_same_text(const struct search *search, const struct source_site *a,
                         const struct source_site *b)
{
    struct span left = a->spans[0], right = b->spans[0];
    const char *text = search->syntax.text;
    return left.end - left.start == right.end - right.start &&
           memcmp(text + left.start, text + right.start, left.end - left.start) == 0;
}

static bool is_needed(const struct search *search, const struct slice *roots,
                      const struct root_definition *root)
{
    enum site_kind kind = root->site->kind;
    if (!site_replaces(kind) || root->is_tied)
        return true;
    if (root->demands & DEMAND_USED)
        return !(root->demands & (kind == SITE_NUMBER ? DEMAND_FIXED_NUMBER : DEMAND_FIXED_TEXT));
    for (size_t i = 0; (kind == SITE_LITERAL || kind == SITE_TEXT) && i < roots->count; i++)
        if (roots->items[i].demands & DEMAND_USED &&
            is_same_text(search, roots->items[i].site, root->site))
            return true;
    return false;
}

static void add_test(struct search *search, const struct framework *framework, CXCursor body)
{
    struct discovery *discovery = search->discovery;
    struct suite *suite = discovery->suite;
    CXCursor owner = framework->is_method ? clang_getCursorSemanticParent(body) : body;
    struct draft draft = {.key = name_of(search, owner)};
    CXCursor parts[] = {find_stage(search, framework->startup, draft.key), owner, body,
                        find_stage(search, framework->cleanup, draft.key)};
    struct routine *entries[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        entries[i] = walker_routine(&search->walker, parts[i]);
    draft.roots = flow_solve(&suite->arena, entries, COUNT_OF(parts));
    struct test_case test = {
        .source = search->index,
        .span = syntax_outer_span(&search->syntax, body),
        .startup = entries[0] ? name_of(search, parts[0]) : NULL,
        .cleanup = entries[3] ? name_of(search, parts[3]) : NULL,
        .is_removable = framework->is_method && owner.kind != CXCursor_ClassTemplate,
        .reason = draft.roots.calls_library ? "" : "it makes no call into the library",
    };
    test.name = display_name(search, test.span, draft.key);
    test.is_removable &= test.span.end && search->syntax.text[test.span.end - 1] == '}';
    draft.first_line =
        1 + suite_count_lines(&search->source->text, (struct span){0, test.span.start});
    draft.last_line = 1 + suite_count_lines(&search->source->text, (struct span){0, test.span.end});
    for (size_t i = 0; !*test.reason && i < draft.roots.count; i++) {
        struct source_site *site = draft.roots.items[i].site;
        if (!site->id && is_needed(search, &draft.roots, &draft.roots.items[i]))
            site->id = ++suite->site_count;
    }
    size_t count = suite->test_count;
    ARENA_PUSH(&suite->arena, discovery->drafts, count, draft);
    ARENA_PUSH(&suite->arena, suite->tests, suite->test_count, test);
    search->source->framework = framework->name;
}

// It names NULL, or its one argument is a pointer.
static bool is_null_check(struct search *search, struct span use)
{
    const char *text = syntax_text(&search->syntax, use), *open = strchr(text, '(');
    if (!open || words_match(text, "*[!A-Za-z_]NULL[!A-Za-z_]* *nullptr* *NotNull*"))
        return open;
    size_t start = (size_t)(open + 1 - text), length = strcspn(open + 1, ",()=<!");
    CXSourceLocation end =
        clang_getLocationForOffset(search->syntax.unit.translation, search->syntax.file,
                                   use.start + (unsigned)(start + length) - 1);
    CXType type = syntax_type(clang_getCursor(search->syntax.unit.translation, end));
    return strcmp(open + 1 + length, ")") == 0 &&
           (type.kind == CXType_Pointer || syntax_is_standard(type, "unique_ptr") ||
            syntax_is_standard(type, "shared_ptr"));
}

static void keep_null_checks(struct search *search, const struct framework *framework)
{
    struct syntax *syntax = &search->syntax;
    for (size_t i = 0; i < syntax->expansions.count; i++) {
        CXCursor use = syntax->expansions.items[i];
        struct span span = syntax_outer_span(syntax, use), start = {span.start, span.start};
        if (words_match(unit_name(&syntax->unit, use), framework->checks) &&
            is_null_check(search, span))
            constants_site(&search->walker, SITE_NULL_CHECK, start)->id =
                ++search->discovery->suite->site_count;
    }
}

// The end of the last directive before the first declaration. Directives are listed first.
static uint32_t find_prelude(struct syntax *syntax)
{
    uint32_t first = syntax->size;
    for (size_t i = syntax->unit.cursors.count; i-- > 0;) {
        CXCursor cursor = syntax->unit.cursors.items[i];
        struct span span =
            syntax_is_own(syntax, cursor) ? syntax_outer_span(syntax, cursor) : (struct span){0};
        if (cursor.kind == CXCursor_UnexposedDecl || cursor.kind == CXCursor_LinkageSpec)
            continue; // An extern "C" round some #includes.
        if (span.end && clang_isDeclaration(cursor.kind))
            first = MIN_OF(first, span.start);
        else if (span.end && span.end < first)
            return span.end + (uint32_t)strcspn(syntax->text + span.end, "\n");
    }
    return 0;
}

static void read_source(struct search *search)
{
    const struct framework *found = NULL;
    list_definitions(search, search->syntax.unit.cursors);
    walker_open(&search->walker);
    for (size_t i = 0; i < search->functions.count; i++) {
        const struct framework *framework = framework_of(search, search->functions.items[i]);
        if (!framework || (found && framework != found))
            continue;
        add_test(search, framework, search->functions.items[i]);
        found = framework;
    }
    if (!found)
        return;
    if (search->discovery->suite->checks == CHECKS_NULL)
        keep_null_checks(search, found);
    struct arena *arena = &search->discovery->suite->arena;
    search->source->prelude_at = find_prelude(&search->syntax);
    search->source->prelude = arena_format(arena, "%s", buffer_text(&search->prelude));
    for (size_t i = 0; i < search->syntax.headers.count; i++)
        words_add(arena, &search->source->headers,
                  arena_format(arena, "%s", path_real(arena, search->syntax.headers.items[i])));
}

static void note_headers(struct suite *suite, const struct words *included)
{
    for (size_t i = 0; i < included->count; i++)
        words_add_once(&suite->arena, &suite->included,
                       path_absolute(&suite->arena, included->items[i]));
}

bool discover_tests(struct discovery *discovery, size_t source, struct error *error)
{
    struct search search = {discovery, (uint32_t)source,
                            .source = discovery->suite->sources[source]};
    search.walker = (struct walker){.arena = &discovery->suite->arena,
                                    .syntax = &search.syntax,
                                    .source = search.source,
                                    .callees = discovery->callees};
    bool done = syntax_open(&search.syntax, search.source, error);
    const char *fatal = done ? syntax_fatal_error(&search.syntax) : NULL;
    if (fatal)
        done = error_set(error,
                         "%s\nBuild the tests once, so that their generated headers exist, or add "
                         "the -I flags that are missing after --",
                         fatal);
    if (done)
        read_source(&search);
    note_headers(discovery->suite, &search.syntax.included);
    walker_free(&search.walker);
    syntax_free(&search.syntax);
    buffer_free(&search.prelude);
    return done;
}
