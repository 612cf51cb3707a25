#include "drivers/workshop.h"

#include "base/file.h"
#include "drivers/readable.h"
#include "drivers/rewrite.h"
#include "gen/path.h"
#include "gen/pins.h"
#include "gen/request.h"
#include "triage/symbols.h"

#include <string.h>

#define COMPILER "afl-clang-fast++"

enum {
    MISSING_SHOWN = 5,
};

bool workshop_open(struct workshop *workshop, struct error *error)
{
    struct recipe *recipe = &workshop->recipe;
    struct words names = {0};
    if (!process_find(&recipe->arena, COMPILER))
        return error_set(error, COMPILER " is not on PATH; install AFL++ (Debian: afl++)");
    workshop->libraries.moves = recipe->request.moves;
    request_make_absolute(&recipe->arena, &recipe->request);
    return request_resolve(recipe, &names, error) &&
           compiler_open(&recipe->arena, COMPILER, &workshop->compiler, error) &&
           libraries_load(&workshop->libraries, &workshop->compiler, &names, &recipe->link_flags,
                          error);
}

bool workshop_reopen(struct workshop *workshop, const struct words *libraries,
                     const struct words *flags, struct error *error)
{
    struct recipe *recipe = &workshop->recipe;
    if (recipe_load(recipe, arena_format(&recipe->arena, "%s/build.json", workshop->dir), error) !=
        RECIPE_LOADED)
        return false;
    *recipe = (struct recipe){.arena = recipe->arena, .request = recipe->request};
    if (libraries) {
        recipe->request.libraries = *libraries;
        words_add_all(&recipe->arena, &recipe->request.flags, flags);
    }
    return workshop_open(workshop, error);
}

void workshop_free(struct workshop *workshop)
{
    libraries_free(&workshop->libraries);
    recipe_free(&workshop->recipe);
}

const char *workshop_path(struct workshop *workshop, const char *name)
{
    return arena_format(&workshop->recipe.arena, "%s/gen/" RUNTIME_FOLDER "/%s", workshop->dir,
                        name);
}

int workshop_user_of(const struct workshop *workshop, const struct framework *framework)
{
    for (size_t i = 0; i < workshop->suite->source_count; i++)
        if (strcmp(workshop->suite->sources[i]->framework, framework->name) == 0)
            return (int)i;
    return -1;
}

struct words workshop_flags(struct workshop *workshop, size_t source)
{
    struct arena *arena = &workshop->recipe.arena;
    const struct test_source *file = workshop->suite->sources[source];
    struct words flags = {0};
    words_add(arena, &flags, arena_format(arena, "-iquote%s", path_folder(arena, file->path)));
    words_add_all(arena, &flags, &file->flags);
    // A constant that has become a variable may narrow.
    WORDS_ADD(arena, &flags, "-w", "-Wno-c++11-narrowing");
    return flags;
}

struct command workshop_compile(struct workshop *workshop, size_t source, const char *file,
                                const char *object)
{
    struct arena *arena = &workshop->recipe.arena;
    struct command command = compiler_command(arena, &workshop->compiler);
    struct words flags = workshop_flags(workshop, source);
    words_add_all(arena, &command.argv, &flags);
    if (workshop->libraries.uses & USES_ASAN)
        words_add(arena, &command.argv, "-fsanitize=address");
    WORDS_ADD(arena, &command.argv, "-O0", "-gline-tables-only", "-fdebug-info-for-profiling",
              "-ftrivial-auto-var-init=pattern", "-fPIC", "-ferror-limit=0",
              "-fno-caret-diagnostics", "-c",
              workshop->suite->sources[source]->is_cxx ? "-xc++" : "-xc", file, "-o", object);
    words_add(arena, &command.environment,
              arena_format(arena, "AFL_LLVM_DENYLIST=%s", workshop_path(workshop, "denylist")));
    return command;
}

static bool has_library(struct workshop *workshop, const char *name)
{
    struct arena *arena = &workshop->recipe.arena;
    const struct words *folders = &workshop->compiler.library_folders;
    for (size_t i = 0; i < folders->count; i++)
        if (file_exists(arena_format(arena, "%s/lib%s.a", folders->items[i], name)) ||
            file_exists(arena_format(arena, "%s/lib%s.so", folders->items[i], name)))
            return true;
    return false;
}

// They come last, so a copy of the framework in the project or after `--` is preferred.
struct words workshop_framework_flags(struct workshop *workshop)
{
    struct arena *arena = &workshop->recipe.arena;
    struct words flags = {0};
    words_add(arena, &flags, "-Wl,--push-state,--as-needed"); // A second copy must not be loaded.
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        struct words names = {0};
        words_split(arena, &names,
                    workshop_user_of(workshop, framework) < 0 ? "" : framework->libraries);
        for (size_t i = 0; i < names.count; i++)
            if (has_library(workshop, names.items[i]))
                words_add(arena, &flags, arena_format(arena, "-l%s", names.items[i]));
    }
    WORDS_ADD(arena, &flags, "-Wl,--pop-state", "-lm", "-ldl", "-pthread");
    return flags;
}

static bool run(struct workshop *workshop, const struct command *command, const char **messages,
                struct error *error)
{
    struct process_result result = {0};
    bool ran = process_run(command, &result, error);
    *messages = arena_format(&workshop->recipe.arena, "%s", buffer_text(&result.messages));
    if (ran && result.status != 0)
        ran = error_set(error,
                        "the drivers do not build; check the libraries and the flags after --:\n%s",
                        compiler_excerpt(&workshop->recipe.arena, *messages));
    process_result_free(&result);
    return ran;
}

bool workshop_write_table(struct workshop *workshop, struct error *error)
{
    struct buffer text = {0};
    struct command command = compiler_command(&workshop->recipe.arena, &workshop->compiler);
    const char *path = workshop_path(workshop, "table.c"), *messages = NULL;
    rewrite_table(workshop->suite, &text);
    WORDS_ADD(&workshop->recipe.arena, &command.argv, "-w", "-fPIC", "-c", "-xc", path, "-o",
              workshop_path(workshop, "table.o"));
    bool done =
        file_write(path, text.data, text.size, error) && run(workshop, &command, &messages, error);
    buffer_free(&text);
    return done;
}

static void add_objects(struct workshop *workshop, const struct stand_in *stand_in,
                        struct words *argv)
{
    struct arena *arena = &workshop->recipe.arena;
    // First, so that what they define is preferred to a copy of the framework.
    for (const struct framework *framework = frameworks; framework->name; framework++)
        if (framework->adapter && workshop_user_of(workshop, framework) >= 0)
            words_add(arena, argv,
                      workshop_path(workshop, arena_format(arena, "%s.o", framework->name)));
    if (stand_in)
        words_add(arena, argv, stand_in->object);
    for (size_t i = 0; i < workshop->suite->source_count; i++) {
        const char *object = suite_file(arena, workshop->suite, workshop->dir, i, ".o");
        if (file_exists(object) && !(stand_in && stand_in->source == i))
            words_add(arena, argv, object);
    }
    WORDS_ADD(arena, argv, workshop_path(workshop, "table.o"),
              workshop_path(workshop, "harness.o"));
}

static void list_missing(struct workshop *workshop, const char *messages)
{
    static const char label[] = "undefined reference to `";
    struct arena *arena = &workshop->recipe.arena;
    while ((messages = strstr(messages, label))) {
        messages += strlen(label);
        const char *symbol = arena_format(arena, "%.*s", (int)strcspn(messages, "'\n"), messages);
        if (!words_contain(&workshop->missing, symbol))
            words_add(arena, &workshop->missing, symbol);
    }
}

struct words workshop_link_flags(struct workshop *workshop)
{
    struct arena *arena = &workshop->recipe.arena;
    struct words flags = {0};
    // Tests that were separate programs each define what their headers do.
    words_add(arena, &flags, "-Wl,--allow-multiple-definition");
    for (size_t i = 0; i < workshop->missing.count; i++)
        words_add(
            arena, &flags,
            arena_format(arena, "-Wl,--defsym=%s=callfuzz_missing", workshop->missing.items[i]));
    return flags;
}

const char *workshop_missing_text(struct workshop *workshop)
{
    struct arena *arena = &workshop->recipe.arena;
    struct words shown = {0};
    for (size_t i = 0; i < workshop->missing.count && i < MISSING_SHOWN; i++)
        words_add(arena, &shown, symbols_demangle(arena, workshop->missing.items[i]));
    return arena_format(arena, "No library defines %s%s. Name the one that does after --.",
                        words_join(arena, &shown, ", "),
                        workshop->missing.count > MISSING_SHOWN ? " and more" : "");
}

bool workshop_link(struct workshop *workshop, const char *folder, const struct stand_in *stand_in,
                   struct error *error)
{
    struct arena *arena = &workshop->recipe.arena;
    struct link_job job = {.arena = arena, .libraries = &workshop->libraries, .folder = folder};
    struct command command = compiler_command(arena, &workshop->compiler);
    struct words *argv = &command.argv;
    const char *messages = "";
    WORDS_ADD(arena, argv, "-o", arena_format(arena, "%s/harness", folder), "-L",
              arena_format(arena, "%s/lib", folder), PINS_RUN_PATH,
              "-Wl,--disable-new-dtags,--no-demangle");
    add_objects(workshop, stand_in, argv);
    link_add_libraries(&job, argv);
    struct words more = workshop_framework_flags(workshop);
    words_add_all(arena, argv, &more);
    more = workshop_link_flags(workshop);
    words_add_all(arena, argv, &more);
    more = libraries_runtime_flags(arena, workshop->libraries.uses | workshop->suite->sanitizers);
    words_add_all(arena, argv, &more);
    if (!link_make_links(&job, error) || !readable_write(workshop->suite, &workshop->recipe.request,
                                                         &workshop->builds, folder, error))
        return false;
    if (run(workshop, &command, &messages, error))
        return true;
    // An archive that was compiled without -fPIC needs a program at a fixed address.
    if (strstr(messages, "relocation")) {
        words_add(arena, argv, "-no-pie");
        if (run(workshop, &command, &messages, error))
            return true;
    }
    list_missing(workshop, messages);
    more = workshop_link_flags(workshop);
    words_add_all(arena, argv, &more);
    return workshop->missing.count && run(workshop, &command, &messages, NULL);
}

bool workshop_save_recipe(struct workshop *workshop, const char *folder, struct error *error)
{
    struct recipe *recipe = &workshop->recipe;
    recipe->backend = BACKEND_AFL;
    recipe->compiler = workshop->compiler.path;
    for (size_t i = 0; i < workshop->libraries.count; i++) {
        const struct library *library = &workshop->libraries.items[i];
        if (library->is_tested)
            words_add(&recipe->arena, &recipe->libraries, library->binary.path);
        if (library->is_tested && library->binary.uses & USES_CMPLOG)
            recipe->cmplog = library->binary.path;
    }
    struct words inputs = {0};
    words_add(&recipe->arena, &inputs, RECIPE_SELF);
    for (size_t i = 0; i < workshop->suite->source_count; i++)
        words_add(&recipe->arena, &inputs, workshop->suite->sources[i]->path);
    recipe_add_inputs(recipe, &inputs);
    recipe_add_inputs(recipe, &recipe->headers);
    recipe_add_inputs(recipe, &workshop->libraries.files);
    return recipe_save(recipe, arena_format(&recipe->arena, "%s/build.json", folder), error);
}
