// The body is written first, since it decides which helpers and includes go before it.
#include "gen/export/export.h"

#include "base/encoding.h"
#include "base/file.h"
#include "gen/allowed.h"
#include "gen/export/command.h"
#include "gen/export/parts.h"
#include "gen/export/preamble.h"
#include "gen/path.h"
#include "prog/body.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_INIT_SIZE = 16 << 20,
};

// Returns whether the command builds with ASan.
static bool write_opening(struct exporter *exporter, struct buffer *out)
{
    const struct export_request *request = exporter->request;
    char *output = TEXT(exporter, "%s", file_name(request->file_name));
    char *dot = strrchr(output, '.');
    if (dot && dot != output)
        *dot = 0;
    else
        output = TEXT(exporter, "%s.out", output);
    struct build_command command = {.arena = &exporter->arena, .output = output};
    export_command(&command, request, exporter->is_driver);
    bool has_asan = words_contain(&command.argv, "-fsanitize=address");
    buffer_format(out, "// Build with:\n//   %s\n", export_command_line(&command));
    if (request->summary)
        preamble_comment(out, request->summary);
    if (request->fault && fault_kind_has(request->fault->kind, FAULT_NEEDS_SANITIZER) && !has_asan)
        preamble_comment(out,
                         "The error is in the library's own heap memory, and may pass unseen. To "
                         "see it, build the library and this file with -fsanitize=address.");
    export_explain(exporter, has_asan, out);
    preamble_comment(out, PREAMBLE_WARNING);
    return has_asan;
}

static bool write_init(const struct exporter *exporter, struct buffer *out, struct error *error)
{
    const char *path = exporter->request->recipe->request.init;
    if (!path)
        return true;
    struct buffer text = {0};
    bool is_read = file_read(path, LIMIT_INIT_SIZE, &text, error) ||
                   error_set(error, "%s; put the --init file back, or build again without it",
                             error ? error->text : "");
    const char *source = buffer_text(&text);
    source += encoding_mark_size(source, text.size);
    buffer_format(out, "\n// Setting up the library.\n%s\n// End of the set-up.\n", source);
    buffer_free(&text);
    return is_read;
}

// A header goes by its bare name if the include path leads to it, so the file works elsewhere.
static const char *short_include(struct exporter *exporter, const char *include)
{
    const struct words *flags = &exporter->request->recipe->compile_flags;
    if (*include != '"')
        return include;
    const char *path = TEXT(exporter, "%.*s", (int)strlen(include) - 2, include + 1);
    for (size_t i = 0; i < flags->count; i++) {
        if (strncmp(flags->items[i], "-I", 2) != 0)
            continue;
        const char *found = TEXT(exporter, "%s/%s", flags->items[i] + 2, file_name(path));
        if (path_is_file(found))
            return strcmp(found, path) == 0 ? TEXT(exporter, "\"%s\"", file_name(path)) : include;
    }
    return include;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void write_section(struct buffer *out, const char *title, const char *before,
                          const struct words *lines, const char *after)
{
    if (lines->count)
        buffer_format(out, "%s", title);
    for (size_t i = 0; i < lines->count; i++)
        buffer_format(out, "%s%s%s\n", before, lines->items[i], after);
    if (lines->count)
        buffer_format(out, "\n");
}

// Unoptimised code calls a plain `inline` function, and some file must then define it.
static struct words bare_inlines(struct exporter *exporter)
{
    const struct prog *prog = exporter->prog;
    struct words names = {0};
    bool calls_inline = false;
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct function *function = prog->stmts[i]->function;
        if (prog->stmts[i]->kind != STMT_CALL || !function->is_inline || exporter->is_cxx)
            continue;
        calls_inline = true;
        if (!(vocabulary_traits(&exporter->vocabulary, function->name) & WORD_STATIC))
            words_add_once(&exporter->arena, &names, function->name);
    }
    for (uint32_t i = 0; calls_inline && i < prog->api->function_count; i++) {
        const struct function *function = prog->api->functions[i];
        unsigned traits = vocabulary_traits(&exporter->vocabulary, function->name);
        if (function->is_inline &&
            (traits & (WORD_STATIC | WORD_INLINE | WORD_MACRO)) == WORD_INLINE)
            words_add_once(&exporter->arena, &names, function->name);
    }
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = TEXT(exporter, "__typeof__(%s) %s", names.items[i], names.items[i]);
    return names;
}

static void write_directives(struct exporter *exporter, struct buffer *out)
{
    const struct words *headers = &exporter->request->recipe->includes;
    struct words *includes = &exporter->includes;
    buffer_format(out, "\n");
    for (size_t i = 0; i < headers->count; i++)
        buffer_format(out, "#include %s\n", short_include(exporter, headers->items[i]));
    buffer_format(out, "\n");
    if (includes->count)
        qsort((void *)includes->items, includes->count, sizeof *includes->items, compare_words);
    write_section(out, "", "#include <", includes, ">");
    write_section(out, "// Call the functions, and not macros of their names.\n", "#undef ",
                  &exporter->undefs, "");
    write_section(out, "// The calls are meant as they stand.\n", "", &exporter->pragmas, "");
    struct words inlines = bare_inlines(exporter);
    write_section(out, "", "extern ", &inlines, ";");
}

// Strict ISO C hides the POSIX functions that helpers use.
static void write_features(const struct exporter *exporter, struct buffer *out)
{
    const struct words *flags = &exporter->request->recipe->compile_flags;
    bool is_strict = false;
    for (size_t i = 0; i < flags->count; i++)
        is_strict |= strncmp(flags->items[i], "-std=c", strlen("-std=c")) == 0;
    if (is_strict)
        buffer_format(out, "\n#ifndef _DEFAULT_SOURCE\n#define _DEFAULT_SOURCE\n#endif\n");
}

static void write_main(struct exporter *exporter, const char *enter, struct buffer *out)
{
    buffer_format(out, "int main(void)\n{\n    %s();\n%s\n%s    %s\n}\n", enter,
                  exporter->request->recipe->request.init ? "    callfuzz_init();\n" : "",
                  buffer_text(&exporter->body), export_ending(exporter));
}

static void write_input(struct exporter *exporter, struct buffer *out)
{
    uint64_t size = exporter->input_size;
    if (!export_has_helper(exporter, "input")) {
        if (!exporter->rest)
            buffer_format(out, "    (void)fuzz_data, (void)fuzz_size; // No value is free.\n");
        return;
    }
    const char *input = export_helper(exporter, "input");
    buffer_format(out, "    %s.next = fuzz_data;\n", input);
    if (!exporter->rest) {
        buffer_format(out, "    %s.left = fuzz_size;\n", input);
        return;
    }
    buffer_format(out,
                  "    %s.left = fuzz_size < %" PRIu64 " ? fuzz_size : %" PRIu64 ";\n"
                  "    fuzz_data += %s.left; // The rest is for `%s`.\n"
                  "    fuzz_size -= %s.left;\n",
                  input, size, size, input, exporter_object(exporter, exporter->rest)->name, input);
}

static const char *linkage_of_c(const struct exporter *exporter)
{
    return exporter->is_cxx ? "extern \"C\" " : "";
}

static void write_ending(struct exporter *exporter, struct buffer *out)
{
    if (exporter->epilogue)
        buffer_format(out, "%s", exporter->epilogue);
    if (export_has_helper(exporter, "owned"))
        buffer_format(out, "    %s();\n", export_helper(exporter, "release_all"));
    buffer_format(out, "    return 0;\n}\n");
}

static void write_entry(struct exporter *exporter, struct buffer *out)
{
    const char *leave = exporter_leave(exporter);
    exporter_include(exporter, "stddef.h");
    exporter_include(exporter, "stdint.h");
    if (exporter->request->recipe->request.init)
        buffer_format(out,
                      "%sint LLVMFuzzerInitialize(int *argc, char ***argv)\n{\n"
                      "    (void)argc, (void)argv;\n    callfuzz_init();\n    return 0;\n}\n\n",
                      linkage_of_c(exporter));
    if (exporter->is_cxx) {
        const char *name;
        exporter_define(exporter, "end of input", "end_input", &name);
        buffer_format(out, "static int %s()\n{\n", name);
        write_ending(exporter, out);
        buffer_format(out, "\n");
    }
    buffer_format(out,
                  "%sint LLVMFuzzerTestOneInput(const uint8_t *fuzz_data, size_t fuzz_size)\n{\n",
                  linkage_of_c(exporter));
    write_input(exporter, out);
    if (exporter->escapes)
        buffer_format(out, "    if (setjmp(%s))\n        %s\n", export_helper(exporter, "on_error"),
                      leave);
    buffer_format(out, "\n%s\n", buffer_text(&exporter->body));
    if (exporter->is_cxx) {
        buffer_format(out, "    %s\n}\n", leave);
        return;
    }
    buffer_format(out, "%s", exporter->stops || exporter->escapes ? "done:\n" : "");
    write_ending(exporter, out);
}

static bool write_file(struct exporter *exporter, struct buffer *out, struct error *error)
{
    bool has_asan = write_opening(exporter, out);
    write_features(exporter, out);
    vocabulary_read(&exporter->vocabulary, exporter->request->recipe);
    // A driver stays where its fuzzer reads the corpus and saves crashes.
    const char *enter = exporter_global_name(exporter, "enter_own_folder");
    struct words variables = allowed_variables(&exporter->arena, exporter->request->dir);
    if (!exporter->is_driver)
        preamble_own_folder(out, enter, &variables, exporter->is_cxx);
    if (!write_init(exporter, out, error))
        return false;
    export_plan(exporter);
    export_stmts(exporter, 0, exporter->enter ? exporter->enter->index : exporter->prog->count);
    struct buffer function = {0};
    if (exporter->is_driver)
        write_entry(exporter, &function);
    else
        write_main(exporter, enter, &function);
    write_directives(exporter, out);
    const struct shared_fault *fault = exporter->request->fault;
    if (has_asan && !exporter->is_driver && !(fault && fault->kind == FAULT_LEAK))
        buffer_format(out,
                      "// This program does not release all that it makes.\n"
                      "%sconst char *__asan_default_options(void)\n"
                      "{\n    return \"detect_leaks=0\";\n}\n\n",
                      linkage_of_c(exporter));
    buffer_format(out, "%s%s", buffer_text(&exporter->top), buffer_text(&function));
    buffer_free(&function);
    return true;
}

static bool export(struct prog *prog, const struct export_request *request, bool is_driver,
                   struct buffer *out, struct error *error)
{
    struct exporter exporter = {.prog = prog,
                                .request = request,
                                .is_driver = is_driver,
                                .is_cxx = prog->api->is_cxx,
                                .enter = body_find(prog)};
    bool done = prog_validate(prog, error) && write_file(&exporter, out, error);
    buffer_free(&exporter.top);
    buffer_free(&exporter.body);
    table_free(&exporter.names);
    table_free(&exporter.definitions);
    vocabulary_free(&exporter.vocabulary);
    arena_free(&exporter.arena);
    return done;
}

bool export_program(struct prog *prog, const struct export_request *request, struct buffer *out,
                    struct error *error)
{
    return export(prog, request, false, out, error);
}

bool export_driver(struct prog *prog, const struct export_request *request, struct buffer *out,
                   struct error *error)
{
    return export(prog, request, true, out, error);
}
