#include "drivers/triage/repro.h"

#include "base/encoding.h"
#include "base/file.h"
#include "drivers/build/rewrite.h"
#include "gen/export/command.h"
#include "gen/export/preamble.h"
#include "gen/snippet.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    BYTES_A_LINE = 48,
};

const char *repro_name(const struct suite *suite, const struct variant *variant)
{
    return suite->sources[variant_source(suite, variant)]->is_cxx ? "repro.cc" : "repro.c";
}

static void add_real(const uint8_t *data, size_t size, struct buffer *out)
{
    double real = variant_real(data, size);
    if (isfinite(real))
        buffer_format(out, "%.17g", real);
    else
        buffer_format(out, "%s__builtin_%s", real < 0 ? "-" : "",
                      isnan(real) ? "nan(\"\")" : "inf()");
}

static void add_scalar(struct scalar scalar, const uint8_t *data, struct buffer *out)
{
    int64_t number = fields_number(data, scalar.size, scalar.is_signed);
    if (scalar.is_real)
        add_real(data, scalar.size, out);
    else if (number == INT64_MIN || (number < 0 && !scalar.is_signed))
        buffer_format(out, "%#" PRIx64, (uint64_t)number);
    else
        buffer_format(out, "%" PRId64, number);
}

static void add_number(const struct source_site *site, const char *own, const uint8_t *data,
                       struct buffer *out)
{
    int64_t number = fields_number(data, site->scalar.size, site->scalar.is_signed);
    // An enum's value is qualified as the test's own is.
    const char *last = strrchr(own, ':') ? strrchr(own, ':') + 1 : own;
    for (size_t i = 0; i < site->names.count && words_contain(&site->names, last); i++)
        if (site->choices[i] == number) {
            buffer_format(out, "%.*s%s", (int)(last - own), own, site->names.items[i]);
            return;
        }
    if (site->scalar.is_bool && (!strcmp(own, "true") || !strcmp(own, "false"))) {
        buffer_format(out, number ? "true" : "false");
        return;
    }
    if (!*site->type)
        buffer_format(out, "(__typeof__(%s))", own);
    else if (strcmp(site->type, "int") != 0 || number < 0)
        buffer_format(out, "(%s)", site->type);
    add_scalar(site->scalar, data, out);
}

static void add_string(const uint8_t *data, size_t size, struct buffer *out)
{
    size_t at = 0;
    do {
        buffer_format(out, at ? "\n        " : "");
        buffer_quote(out, data + at, MIN_OF(size - at, BYTES_A_LINE));
        at += BYTES_A_LINE;
    } while (at < size);
}

static void add_list(const struct source_site *site, const struct slot_value *value,
                     struct buffer *out)
{
    buffer_format(out, "{");
    for (size_t at = 0; at + site->scalar.size <= value->size; at += site->scalar.size) {
        if (at)
            buffer_format(out, at / site->scalar.size % 16 ? ", " : ",\n        ");
        add_scalar(site->scalar, value->data + at, out);
    }
    buffer_format(out, "}");
}

static void add_constant(const struct source_site *site, const char *own,
                         const struct slot_value *value, struct buffer *out)
{
    bool is_object = site->kind == SITE_OBJECT ||
                     (site->kind == SITE_TEXT && memchr(value->data, 0, value->size));
    if (site->kind == SITE_NUMBER) {
        add_number(site, own, value->data, out);
    } else if (site->kind == SITE_LIST || site->kind == SITE_ARRAY || site->kind == SITE_FILL) {
        add_list(site, value, out);
    } else if (is_object) { // One that lasts, as the test may keep a pointer into it.
        buffer_format(out, site->kind == SITE_OBJECT ? "(*new std::string(" : "std::string(");
        add_string(value->data, value->size, out);
        buffer_format(out, site->kind == SITE_OBJECT ? ", %zu))" : ", %zu)", value->size);
    } else {
        add_string(value->data, value->size, out);
        buffer_format(out, "%s", site->kind == SITE_SUFFIXED ? site->type : "");
    }
}

static void write_in(const struct suite *suite, const struct variant *variant, struct edits *edits)
{
    const struct buffer *text = &suite->sources[variant_source(suite, variant)]->text;
    struct buffer constant = {0};
    for (uint32_t i = 0; i < variant->driver->driver.slot_count; i++) {
        const struct source_site *site =
            variant->values[i].data ? variant_site(suite, variant, i) : NULL;
        for (size_t j = 0; site && j < site->span_count; j++) {
            bool is_array = site->kind == SITE_ARRAY || site->kind == SITE_FILL;
            struct span span = is_array ? site->initialiser : site->spans[j];
            if (span.start > span.end || span.end > text->size)
                continue;
            const char *own = arena_format(&edits->arena, "%.*s", (int)(span.end - span.start),
                                           text->data + span.start);
            constant.size = 0;
            add_constant(site, own, &variant->values[i], &constant);
            edits_replace(edits, span, arena_format(&edits->arena, "%s", buffer_text(&constant)));
        }
    }
    buffer_free(&constant);
    const struct test_case *own = &suite->tests[variant->driver->test];
    for (const struct test_case *test = suite->tests; test < suite->tests + suite->test_count;
         test++) {
        struct span span = test->span;
        while (span.end < text->size &&
               (text->data[span.end] == '\n' || text->data[span.end] == '\r'))
            span.end++;
        if (test != own && test->source == own->source && test->is_removable)
            edits_replace(edits, span, "");
    }
}

static bool add_files(struct driver_build *build, const struct variant *variant, struct buffer *out,
                      struct error *error)
{
    const struct driver *driver = &variant->driver->driver;
    struct buffer table = {0}, code = {0};
    for (uint32_t i = 0; i < driver->slot_count; i++) {
        if (!driver->slots[i].path || !variant->values[i].data)
            continue;
        buffer_format(&table, "    {");
        buffer_quote(&table, driver->slots[i].path, strlen(driver->slots[i].path));
        buffer_format(&table, ",\n        ");
        add_string(variant->values[i].data, variant->values[i].size, &table);
        buffer_format(&table, ", %zu},\n", variant->values[i].size);
    }
    bool done =
        !table.size || file_read(driver_build_path(build, "swap.h"), SIZE_MAX / 2, &code, error);
    if (table.size)
        buffer_format(out,
                      "\n%s\nconst struct swapped_file swapped_files[] = {\n%s    {0, 0, 0},\n};\n",
                      buffer_text(&code), buffer_text(&table));
    buffer_free(&table);
    buffer_free(&code);
    return done;
}

static bool load_original(struct driver_build *build, size_t source, struct error *error)
{
    struct suite *suite = build->suite;
    struct test_source *file = suite->sources[source];
    return (file->text.size ||
            file_read(suite_file(&suite->arena, suite, build->dir, source, ".original"),
                      SIZE_MAX / 2, &file->text, error)) &&
           (frameworks_find(file->framework) ||
            error_set(error, SUITE_FILE " is damaged; run 'callfuzz drivers' again"));
}

static struct words compiler_words(struct driver_build *build, size_t source)
{
    struct arena *arena = &build->recipe.arena;
    struct words argv = {0}, flags = driver_build_flags(build, source);
    WORDS_ADD(arena, &argv,
              build->suite->sources[source]->is_cxx ? "afl-clang-fast++" : "afl-clang-fast", "-g",
              "-O0");
    words_add_all(arena, &argv, &flags);
    return argv;
}

// Each has flags of its own, and may be in another language. Gives their objects.
static struct words add_support_commands(struct driver_build *build, struct buffer *out)
{
    struct arena *arena = &build->recipe.arena;
    struct words objects = {0};
    for (size_t i = 0; i < build->suite->source_count; i++) {
        if (*build->suite->sources[i]->framework)
            continue;
        struct words argv = compiler_words(build, i);
        const char *object = arena_format(arena, "support-%zu.o", i);
        if (build->libraries.uses & USES_ASAN)
            words_add(arena, &argv, "-fsanitize=address");
        WORDS_ADD(arena, &argv, "-c", build->suite->sources[i]->path, "-o", object);
        buffer_format(out, "%s && ", words_for_shell(arena, &argv));
        words_add(arena, &objects, object);
    }
    return objects;
}

static void add_build_command(struct driver_build *build, const struct variant *variant,
                              struct buffer *out)
{
    struct arena *arena = &build->recipe.arena;
    struct build_command command = {
        .arena = arena,
        .output = "repro",
        .argv = compiler_words(build, variant_source(build->suite, variant)),
    };
    struct words *argv = &command.argv;
    struct words more = add_support_commands(build, out), libraries = {0};
    words_add(arena, argv, repro_name(build->suite, variant));
    words_add_all(arena, argv, &more);
    if (more.count) // They may have mains too.
        words_add(arena, argv, "-Wl,--allow-multiple-definition");
    for (size_t i = 0; i < build->libraries.count; i++)
        words_add(arena, &libraries, build->libraries.items[i].binary.path);
    export_command_link(&command, &libraries, &build->libraries.link_flags, build->dir);
    driver_build_add_framework_flags(build, argv);
    more = libraries_runtime_flags(arena, build->libraries.uses);
    words_add_all(arena, argv, &more);
    if (build->missing.count) // This test needs none of them.
        WORDS_ADD(arena, argv, "-no-pie", "-Wl,--unresolved-symbols=ignore-all");
    WORDS_ADD(arena, argv, "-o", command.output);
    buffer_format(out, "%s", export_command_line(&command));
}

static const char *run_command(struct arena *arena, const struct framework *framework,
                               const struct driver *driver, uint32_t source)
{
    if (!framework->filter)
        return "./repro";
    char *name = arena_format(arena, "%s", driver->name);
    suite_restore_name(name, source);
    return arena_format(arena, "./repro %s",
                        words_quote(arena, arena_format(arena, "%s%s", framework->filter, name)));
}

// Files are copied, as the test may write to them. A test that has to be inside its home reaches
// above that, so it gets two folders of links around its own.
static void add_data(struct arena *arena, const char *home, struct buffer *out)
{
    buffer_format(out, "    // The test's data: copies of the files, and links to the folders.\n"
                       "    setenv(\"REPRO_DATA\", ");
    buffer_quote(out, home + 1, strlen(home + 1));
    buffer_format(out, ", 1);\n%s%s",
                  *home == HOME_INSIDE ? snippet_text(arena, "data_above", NULL) : "",
                  snippet_text(arena, "data_inside", NULL));
}

// It runs before the test's own constructors, which may ask where temporary files go.
static void add_own_folder(struct arena *arena, const struct driver *driver, bool is_cxx,
                           struct buffer *out)
{
    preamble_own_folder(out, "repro_enter_own_folder", &(struct words){0}, is_cxx);
    buffer_format(out,
                  "\n__attribute__((constructor(101))) static void repro_start(void)\n{\n%s"
                  "    repro_enter_own_folder();\n    setenv(\"TEST_TMPDIR\", \"./\", 1);\n",
                  is_cxx ? "" : snippet_text(arena, "data_declarations", NULL));
    if (*driver->home)
        add_data(arena, driver->home, out);
    buffer_format(out, "}\n\n");
}

// The copy comes with a main.
static bool supports_have_copy(const struct suite *suite)
{
    for (size_t i = 0; i < suite->source_count; i++)
        if (suite->sources[i]->has_copy && !*suite->sources[i]->framework)
            return true;
    return false;
}

static void add_main(const struct test_case *test, struct buffer *out)
{
    buffer_format(out, "\n#undef main\nint main(void)\n{\n");
    if (test->startup)
        buffer_format(out, "    %s();\n", test->startup);
    buffer_format(out, "    int result = %s();\n", test->name);
    if (test->cleanup)
        buffer_format(out, "    %s();\n", test->cleanup);
    buffer_format(out, "    return result;\n}\n");
}

bool repro_write(struct driver_build *build, const struct variant *variant, const char *summary,
                 struct buffer *out, struct error *error)
{
    const struct suite *suite = build->suite;
    const struct test_case *test = &suite->tests[variant->driver->test];
    const struct test_source *source = suite->sources[test->source];
    const struct framework *framework = frameworks_find(source->framework);
    if (!load_original(build, test->source, error))
        return false;
    struct edits edits = {0};
    write_in(suite, variant, &edits);
    uint32_t mark = (uint32_t)encoding_mark_size(source->text.data, source->text.size);
    if (mark)
        edits_replace(&edits, (struct span){0, mark}, "");
    buffer_format(out, "// Build and run with:\n//   ");
    add_build_command(build, variant, out);
    buffer_format(out, " && %s\n",
                  run_command(&edits.arena, framework, &variant->driver->driver, test->source));
    preamble_comment(out, summary);
    preamble_comment(out,
                     arena_format(&edits.arena, "It is the test %s of %s, with other constants.",
                                  test->name, file_name(source->path)));
    preamble_comment(out, PREAMBLE_WARNING);
    add_own_folder(&edits.arena, &variant->driver->driver, source->is_cxx, out);
    if (!source->has_main && !(framework->built_in && supports_have_copy(suite)))
        buffer_format(out, "%s", framework->head);
    else if (!framework->is_method)
        buffer_format(out, "#define main main_of_all_tests\n");
    edits_apply(&edits, &source->text, out);
    if (!framework->is_method)
        add_main(test, out);
    else if (!source->has_main)
        buffer_format(out, "%s", framework->tail);
    return add_files(build, variant, out, error);
}

bool repro_build(struct driver_build *build, const struct variant *variant, const char *folder,
                 struct error *error)
{
    struct arena *arena = &build->recipe.arena;
    struct stand_in stand_in = {variant_source(build->suite, variant),
                                arena_format(arena, "%s/repro.o", folder)};
    const char *file = arena_format(arena, "%s/repro", folder);
    if (!load_original(build, stand_in.source, error))
        return false;
    struct edits edits = {0};
    struct buffer text = {0};
    struct process_result result = {0};
    write_in(build->suite, variant, &edits);
    rewrite_source(build->suite, stand_in.source, &edits, &text);
    struct command command = driver_build_compile(build, stand_in.source, file, stand_in.object);
    words_add(arena, &command.argv, arena_format(arena, "-iquote%s/gen", build->dir));
    bool built =
        add_files(build, variant, &text, error) && file_write(file, text.data, text.size, error) &&
        process_run(&command, &result, error) &&
        (result.status == 0 || error_set(error, "it does not compile: %s",
                                         compiler_excerpt(arena, buffer_text(&result.messages)))) &&
        driver_build_link(build, folder, &stand_in, error);
    process_result_free(&result);
    buffer_free(&text);
    return built;
}
