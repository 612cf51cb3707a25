#include "drivers/build/compile.h"

#include "base/file.h"
#include "base/jobs.h"
#include "drivers/build/rewrite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_ATTEMPTS = 4, // For one source.
};

// The tests' own code gives coverage too, which shows the way past their checks.
#define DENYLIST                                                                                   \
    "src: */include/c++/*\nsrc: */gtest*\nsrc: */gmock*\nsrc: */boost/*\nsrc: */" RUNTIME_FOLDER   \
    "/*.cc\nsrc: */" RUNTIME_FOLDER "/hooks.h\n"

struct round {
    struct driver_build *build;
    struct arena arena;
    struct command *commands;
    size_t *sources; // By command; SIZE_MAX for an adapter.
    size_t count;
    size_t *failed, failed_count; // Sources to try again.
    unsigned attempt;
    const char *fatal;
};

static void add_command(struct round *round, size_t source, struct command command)
{
    size_t count = round->count;
    ARENA_PUSH(&round->arena, round->sources, count, source);
    ARENA_PUSH(&round->arena, round->commands, round->count, command);
}

static bool add_source(struct round *round, size_t source, struct error *error)
{
    struct driver_build *build = round->build;
    const struct suite *suite = build->suite;
    const struct buffer *original = &suite->sources[source]->text;
    const char *file = suite_file(&round->arena, suite, build->dir, source, NULL);
    struct edits edits = {0};
    struct buffer text = {0};
    rewrite_hooks(suite, source, &edits);
    rewrite_source(suite, source, &edits, &text);
    add_command(round, source,
                driver_build_compile(build, source, file,
                                     suite_file(&round->arena, suite, build->dir, source, ".o")));
    bool written = file_write(file, text.data, text.size, error) &&
                   (!*suite->sources[source]->framework ||
                    file_write(suite_file(&round->arena, suite, build->dir, source, ".original"),
                               original->data, original->size, error));
    buffer_free(&text);
    return written;
}

static struct span span_of_line(const struct buffer *text, unsigned long line)
{
    struct span span = {0};
    for (; span.end < text->size && line; span.end++)
        if (text->data[span.end] == '\n' && --line)
            span.start = span.end + 1;
    return span;
}

static bool overlaps(struct span a, struct span b)
{
    return a.start <= b.end && b.start < a.end;
}

static bool switch_off(struct test_source *source, struct span place)
{
    bool has_changed = false;
    for (size_t i = 0; i < source->site_count; i++) {
        struct source_site *site = source->sites[i];
        for (size_t j = 0; site->id && !site->is_off && j < site->span_count; j++)
            has_changed |= site->is_off = overlaps(place, site->spans[j]);
    }
    return has_changed;
}

static bool drop_tests(struct suite *suite, size_t source, struct span place, const char *message)
{
    bool has_changed = false;
    for (struct test_case *test = suite->tests; test < suite->tests + suite->test_count; test++) {
        if (test->source != source || *test->reason || !overlaps(place, test->span))
            continue;
        test->reason =
            arena_format(&suite->arena, "it does not compile after rewriting: %s", message);
        has_changed = true;
    }
    return has_changed;
}

static bool is_in_test(const struct suite *suite, size_t source, struct span place)
{
    for (const struct test_case *test = suite->tests; test < suite->tests + suite->test_count;
         test++)
        if (test->source == source && overlaps(place, test->span))
            return true;
    return false;
}

// At first the sites on the lines that the compiler names are given up. Where that is not enough,
// so are their tests, and then all sites outside of tests. Gives whether anything has changed.
static bool mend(struct round *round, size_t source, char *messages, const char **first)
{
    struct suite *suite = round->build->suite;
    struct test_source *file = suite->sources[source];
    size_t length = strlen(file->path);
    const char *message = NULL;
    bool has_changed = false;
    for (char *line; (line = strsep(&messages, "\n"));) {
        const char *mistake = strstr(line, "error: ");
        message = mistake ? mistake + strlen("error: ") : message;
        *first = *first ? *first : message;
        if (!message || strncmp(line, file->path, length) != 0 || line[length] != ':' ||
            words_match(line, "*note:?candidate* *note:?expanded?from*"))
            continue;
        struct span place = span_of_line(&file->text, strtoul(line + length + 1, NULL, 10));
        has_changed |= round->attempt == 0 ? switch_off(file, place)
                                           : drop_tests(suite, source, place, message);
    }
    bool is_in_helper = round->attempt > 0 && !has_changed;
    for (size_t i = 0; is_in_helper && i < file->site_count; i++)
        if (!is_in_test(suite, source, file->sites[i]->spans[0]))
            has_changed |= switch_off(file, (struct span){file->sites[i]->spans[0].start,
                                                          file->sites[i]->spans[0].end + 1});
    return has_changed || round->attempt == 0;
}

static void take(void *context, size_t index, struct process_result *result)
{
    struct round *round = context;
    struct suite *suite = round->build->suite;
    size_t source = round->sources[index];
    const char *first = NULL;
    if (result->status == 0)
        return;
    if (source == SIZE_MAX || !*suite->sources[source]->framework)
        round->fatal = compiler_excerpt(&suite->arena, buffer_text(&result->messages));
    else if (mend(round, source, buffer_text(&result->messages), &first) &&
             round->attempt + 1 < MOST_ATTEMPTS)
        ARENA_PUSH(&round->arena, round->failed, round->failed_count, source);
    else
        drop_tests(suite, source, (struct span){0, UINT32_MAX},
                   first ? first : "the compiler fails");
}

bool compile_copy_runtime(struct driver_build *build, struct error *error)
{
    struct arena *arena = &build->recipe.arena;
    struct file_list files = {0};
    file_list(file_join(arena, build->runtime, "drivers"), arena, &files);
    bool done =
        file_make_folder(driver_build_path(build, ""), error) &&
        (files.count || error_set(error, "%s/drivers is missing; build or install callfuzz again",
                                  build->runtime));
    for (size_t i = 0; done && i < files.count; i++) {
        const char *name = file_name(files.paths[i]);
        done = file_copy(files.paths[i],
                         strcmp(name, "mutator.so") == 0 ? file_join(arena, build->dir, name)
                                                         : driver_build_path(build, name),
                         error);
    }
    return done &&
           file_write(driver_build_path(build, "denylist"), DENYLIST, strlen(DENYLIST), error);
}

static void add_adapters(struct round *round)
{
    struct driver_build *build = round->build;
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        int user = driver_build_user_of(build, framework);
        if (framework->adapter && user >= 0)
            add_command(round, SIZE_MAX,
                        driver_build_compile(
                            build, (size_t)user, driver_build_path(build, framework->adapter),
                            driver_build_path(
                                build, arena_format(&round->arena, "%s.o", framework->name))));
    }
}

// Compiles the sources from `first` on, until each compiles or is given up.
static bool compile_from(struct round *round, size_t first, struct error *error)
{
    bool done = true;
    for (size_t i = first; done && i < round->build->suite->source_count; i++)
        done = add_source(round, i, error);
    for (round->attempt = 0; done && round->count; round->attempt++) {
        done = jobs_run(round->commands, round->count, take, round, error) &&
               (!round->fatal ||
                error_set(error, "a file that the tests need does not compile with clang:\n%s",
                          round->fatal));
        size_t *failed = round->failed, count = round->failed_count;
        round->commands = NULL;
        round->sources = round->failed = NULL;
        round->count = round->failed_count = 0;
        for (size_t i = 0; done && i < count; i++)
            done = add_source(round, failed[i], error);
    }
    return done;
}

bool compile_suite(struct driver_build *build, struct test_project *project, struct error *error)
{
    struct suite *suite = build->suite;
    struct round round = {.build = build};
    bool done = compile_copy_runtime(build, error);
    add_adapters(&round);
    for (size_t first = 0; done && first < suite->source_count;) {
        size_t end = suite->source_count;
        done = compile_from(&round, first, error);
        for (; done && first < end; first++) {
            const char *object = suite_file(&round.arena, suite, build->dir, first, ".o");
            done = !file_exists(object) || project_add_support(project, object, error);
        }
    }
    arena_free(&round.arena);
    return done;
}

static void take_strictly(void *context, size_t index, struct process_result *result)
{
    (void)index;
    struct round *round = context;
    if (result->status != 0)
        round->fatal = compiler_excerpt(&round->arena, buffer_text(&result->messages));
}

bool compile_again(struct driver_build *build, struct error *error)
{
    const struct suite *suite = build->suite;
    struct round round = {.build = build};
    add_adapters(&round);
    bool done = true;
    for (size_t i = 0; done && i < suite->source_count; i++) {
        const char *file = suite_file(&round.arena, suite, build->dir, i, NULL);
        const char *object = suite_file(&round.arena, suite, build->dir, i, ".o");
        if (!*suite->sources[i]->framework)
            done = add_source(&round, i, error);
        else if (file_exists(object))
            add_command(&round, i, driver_build_compile(build, i, file, object));
    }
    done = done && jobs_run(round.commands, round.count, take_strictly, &round, error) &&
           (!round.fatal ||
            error_set(error, "the tests no longer compile; run 'callfuzz drivers' again:\n%s",
                      round.fatal));
    arena_free(&round.arena);
    return done;
}

static void add_step(struct driver_build *build, size_t source, const char *file,
                     struct buffer *out)
{
    struct arena *arena = &build->recipe.arena;
    struct words flags = driver_build_flags(build, source);
    buffer_format(out, "compile %s %s %s\n", file,
                  build->suite->sources[source]->is_cxx ? "c++" : "c",
                  words_for_shell(arena, &flags));
}

bool compile_write_script(struct driver_build *build, struct error *error)
{
    static const char head[] =
        "#!/bin/sh\n"
        "# Builds the drivers for a fuzzer that calls LLVMFuzzerTestOneInput. They then have no "
        "sandbox.\n"
        "#   CXX=clang++ CXXFLAGS=-fsanitize=fuzzer,address build.sh OUTPUT LIBRARY [LINK FLAGS]\n"
        "set -eu\n"
        "gen=$(dirname \"$0\")/gen output=${1:?name the program to make, and then the library}\n"
        "shift\n"
        ": \"${CXX:=clang++}\" \"${CXXFLAGS:=-g -fsanitize=fuzzer}\"\n"
        "objects=$(mktemp -d)\n"
        "trap 'rm -r \"$objects\"' EXIT\n"
        "compile() {\n"
        "    file=$1 language=$2\n"
        "    shift 2\n"
        "    $CXX $CXXFLAGS \"$@\" -c -x \"$language\" \"$gen/$file\" -o "
        "\"$objects/${file##*/}.o\"\n"
        "}\n"
        "compile " RUNTIME_FOLDER "/table.c c -w\n";
    struct arena *arena = &build->recipe.arena;
    struct buffer text = {0};
    buffer_format(&text, "%s", head);
    for (size_t i = 0; i < build->suite->source_count; i++)
        if (file_exists(suite_file(arena, build->suite, build->dir, i, ".o")))
            add_step(build, i, file_name(suite_file(arena, build->suite, "", i, NULL)), &text);
    for (const struct framework *framework = frameworks; framework->name; framework++)
        if (framework->adapter && driver_build_user_of(build, framework) >= 0)
            add_step(build, (size_t)driver_build_user_of(build, framework),
                     arena_format(arena, RUNTIME_FOLDER "/%s", framework->adapter), &text);
    struct words flags = {0};
    driver_build_add_framework_flags(build, &flags);
    driver_build_add_link_flags(build, &flags);
    buffer_format(&text,
                  "$CXX $CXXFLAGS -o \"$output\" \"$objects\"/*.o \"$gen/" RUNTIME_FOLDER
                  "/entry.o\" \"$@\" \\\n"
                  "    %s %s\n",
                  words_for_shell(arena, &build->recipe.link_flags),
                  words_for_shell(arena, &flags));
    const char *path = file_join(arena, build->dir, "build.sh");
    bool written = file_write(path, text.data, text.size, error);
    chmod(path, 0755);
    buffer_free(&text);
    return written;
}
