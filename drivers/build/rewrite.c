#include "drivers/build/rewrite.h"

#include "base/encoding.h"
#include "drivers/frameworks.h"

#include <string.h>

static void add_hook(const struct source_site *site, struct span span, struct edits *edits)
{
    static const char *const macros[SITE_KINDS] = {
        [SITE_NUMBER] = "NUMBER", [SITE_LITERAL] = "LITERAL", [SITE_STRING] = "STRING",
        [SITE_TEXT] = "TEXT",     [SITE_OBJECT] = "OBJECT",   [SITE_SUFFIXED] = "SUFFIXED",
        [SITE_LIST] = "LIST",     [SITE_ARRAY] = "ARRAY",     [SITE_FILL] = "FILL",
        [SITE_PATH] = "PATH",     [SITE_HANDLE] = "HANDLE",   [SITE_OWNER] = "OWNER",
        [SITE_OUTPUT] = "OUTPUT",
    };
    struct arena *arena = &edits->arena;
    const char *call = arena_format(arena, "CALLFUZZ_%s(%u, ", macros[site->kind], site->id);
    switch (site->kind) {
    case SITE_NULL_CHECK:
        edits_replace(edits, span, "CALLFUZZ_KEPT ");
        break;
    case SITE_FILL:
        edits_replace(edits, span, arena_format(arena, " %s%s)", call, site->type));
        break;
    case SITE_LIST: // In braces again, it fits wherever the list did.
        edits_wrap(edits, span, arena_format(arena, "{%s%s, ", call, site->type), ")}");
        break;
    case SITE_SUFFIXED:
        edits_wrap(edits, span, arena_format(arena, "%soperator\"\" %s, ", call, site->type), ")");
        edits_replace(edits, (struct span){span.end - (uint32_t)strlen(site->type), span.end}, "");
        break;
    default:
        if (site->kind == SITE_NUMBER && *site->type)
            edits_wrap(edits, span, arena_format(arena, "%s(%s)(", call, site->type), "))");
        else
            edits_wrap(edits, span, call, ")");
    }
}

static bool is_left_out(const struct suite *suite, size_t source, struct span span)
{
    for (const struct test_case *test = suite->tests; test < suite->tests + suite->test_count;
         test++)
        if (test->source == source && *test->reason && span.start >= test->span.start &&
            span.end <= test->span.end)
            return true;
    return false;
}

// One that others refer to only loses its body.
static void take_out(const struct buffer *text, const struct test_case *test, struct edits *edits)
{
    struct span span = test->span;
    const uint8_t *brace = memchr(text->data + span.start, '{', span.end - span.start);
    if (!brace || text->data[span.end - 1] != '}')
        return;
    if (!test->is_removable)
        span = (struct span){(uint32_t)(brace + 1 - text->data), span.end - 1};
    unsigned lines = suite_count_lines(text, span);
    edits_replace(edits, span, memset(arena_alloc(&edits->arena, lines + 1), '\n', lines));
}

void rewrite_hooks(const struct suite *suite, size_t source, struct edits *edits)
{
    const struct test_source *file = suite->sources[source];
    for (size_t i = 0; i < file->site_count; i++) {
        const struct source_site *site = file->sites[i];
        for (size_t j = 0; site->id && !site->is_off && j < site->span_count; j++)
            if (!is_left_out(suite, source, site->spans[j]))
                add_hook(site, site->spans[j], edits);
    }
    for (const struct test_case *test = suite->tests; test < suite->tests + suite->test_count;
         test++) {
        if (test->source == source && *test->reason)
            take_out(&file->text, test, edits);
    }
    const struct framework *framework = frameworks_find(file->framework);
    struct span at = {file->prelude_at, file->prelude_at};
    if (framework && suite->checks != CHECKS_END)
        edits_replace(edits, at, arena_format(&edits->arena, "\n%s", framework->softeners));
}

static void declare_tests(const struct suite *suite, size_t source, struct buffer *out)
{
    buffer_format(out, "\n__attribute__((constructor)) static void callfuzz_declare(void)\n{\n");
    for (const struct test_case *test = suite->tests; test < suite->tests + suite->test_count;
         test++)
        if (test->source == source && !*test->reason)
            buffer_format(
                out, "    callfuzz_tct_add(\"%s\", %s, (void (*)(void))%s, (void (*)(void))%s);\n",
                test->name, test->name, test->startup ? test->startup : "0",
                test->cleanup ? test->cleanup : "0");
    buffer_format(out, "}\n");
}

void rewrite_source(const struct suite *suite, size_t source, struct edits *edits,
                    struct buffer *out)
{
    struct test_source *file = suite->sources[source];
    const struct framework *framework = frameworks_find(file->framework);
    const char *text = buffer_text(&file->text);
    struct buffer path = {0};
    buffer_quote(&path, file->path, strlen(file->path));
    buffer_format(out,
                  "#include \"" RUNTIME_FOLDER "/hooks.h\"\n#define main callfuzz_main_%zu\n"
                  "#line 1 %s\n",
                  source, buffer_text(&path));
    uint32_t mark = (uint32_t)encoding_mark_size(text, file->text.size);
    if (mark)
        edits_replace(edits, (struct span){0, mark}, "");
    // One program cannot have several copies, so all use the framework's library.
    const char *copy = frameworks_find_copy(text);
    if (copy)
        edits_replace(
            edits, (struct span){(uint32_t)(copy - text), (uint32_t)(strchr(copy, '/') + 1 - text)},
            "");
    struct span at = {file->prelude_at, file->prelude_at};
    if (framework)
        edits_replace(edits, at,
                      arena_format(&edits->arena, "\n%s#line %u %s\n", file->prelude,
                                   1 + suite_count_lines(&file->text, (struct span){0, at.end}),
                                   buffer_text(&path)));
    buffer_free(&path);
    edits_apply(edits, &file->text, out);
    if (framework && !framework->is_method)
        declare_tests(suite, source, out);
}
