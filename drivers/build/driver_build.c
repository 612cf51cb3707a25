#include "drivers/build/driver_build.h"

#include "base/file.h"
#include "drivers/build/driver_table.h"
#include "drivers/build/readable.h"
#include "drivers/build/rewrite.h"
#include "gen/backends/backend.h"
#include "gen/lib_links.h"
#include "gen/path.h"
#include "gen/request.h"
#include "triage/symbols.h"

#include <string.h>

#define COMPILER "afl-clang-fast++"

enum {
    MISSING_SHOWN = 5,
};

bool driver_build_open(struct driver_build *build, struct error *error)
{
    struct recipe *recipe = &build->recipe;
    struct words names = {0};
    if (!process_find(&recipe->arena, COMPILER))
        return error_set(error, COMPILER " is not on PATH; install AFL++ (Debian: afl++)");
    build->libraries.moves = recipe->request.moves;
    request_make_absolute(&recipe->arena, &recipe->request);
    return request_resolve(recipe, &names, error) &&
           compiler_open(&recipe->arena, COMPILER, &build->compiler, error) &&
           libraries_load(&build->libraries, &build->compiler, &names, &recipe->link_flags, error);
}

bool driver_build_reopen(struct driver_build *build, const struct words *libraries,
                         const struct words *flags, struct error *error)
{
    struct recipe *recipe = &build->recipe;
    if (recipe_load(recipe, file_join(&recipe->arena, build->dir, "build.json"), error) !=
        RECIPE_LOADED)
        return false;
    *recipe = (struct recipe){.arena = recipe->arena, .request = recipe->request};
    if (libraries) {
        recipe->request.libraries = *libraries;
        words_add_all(&recipe->arena, &recipe->request.flags, flags);
    }
    return driver_build_open(build, error);
}

void driver_build_free(struct driver_build *build)
{
    libraries_free(&build->libraries);
    recipe_free(&build->recipe);
}

const char *driver_build_path(struct driver_build *build, const char *name)
{
    return arena_format(&build->recipe.arena, "%s/gen/" RUNTIME_FOLDER "/%s", build->dir, name);
}

int driver_build_user_of(const struct driver_build *build, const struct framework *framework)
{
    for (size_t i = 0; i < build->suite->source_count; i++)
        if (strcmp(build->suite->sources[i]->framework, framework->name) == 0)
            return (int)i;
    return -1;
}

struct words driver_build_flags(struct driver_build *build, size_t source)
{
    struct arena *arena = &build->recipe.arena;
    const struct test_source *file = build->suite->sources[source];
    struct words flags = {0};
    words_add(arena, &flags, arena_format(arena, "-iquote%s", path_folder(arena, file->path)));
    words_add_all(arena, &flags, &file->flags);
    // A constant that has become a variable may narrow.
    WORDS_ADD(arena, &flags, "-w", "-Wno-c++11-narrowing");
    return flags;
}

struct command driver_build_compile(struct driver_build *build, size_t source, const char *file,
                                    const char *object)
{
    struct arena *arena = &build->recipe.arena;
    struct command command = compiler_command(arena, &build->compiler);
    struct words flags = driver_build_flags(build, source);
    words_add_all(arena, &command.argv, &flags);
    if (build->libraries.uses & USES_ASAN)
        words_add(arena, &command.argv, "-fsanitize=address");
    WORDS_ADD(arena, &command.argv, "-O0", "-gline-tables-only", "-fdebug-info-for-profiling",
              "-ftrivial-auto-var-init=pattern", "-fPIC", "-ferror-limit=0",
              "-fno-caret-diagnostics", "-c",
              build->suite->sources[source]->is_cxx ? "-xc++" : "-xc", file, "-o", object);
    words_add(arena, &command.environment,
              arena_format(arena, "AFL_LLVM_DENYLIST=%s", driver_build_path(build, "denylist")));
    return command;
}

static bool has_library(struct driver_build *build, const char *name)
{
    struct arena *arena = &build->recipe.arena;
    const struct words *folders = &build->compiler.library_folders;
    for (size_t i = 0; i < folders->count; i++)
        if (file_exists(arena_format(arena, "%s/lib%s.a", folders->items[i], name)) ||
            file_exists(arena_format(arena, "%s/lib%s.so", folders->items[i], name)))
            return true;
    return false;
}

// They come last, so a copy of the framework in the project or after `--` is preferred.
void driver_build_add_framework_flags(struct driver_build *build, struct words *flags)
{
    struct arena *arena = &build->recipe.arena;
    words_add(arena, flags, "-Wl,--push-state,--as-needed"); // A second copy must not be loaded.
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        struct words names = {0};
        words_split(arena, &names,
                    driver_build_user_of(build, framework) < 0 ? "" : framework->libraries);
        for (size_t i = 0; i < names.count; i++)
            if (has_library(build, names.items[i]))
                words_add(arena, flags, arena_format(arena, "-l%s", names.items[i]));
    }
    WORDS_ADD(arena, flags, "-Wl,--pop-state", "-lm", "-ldl", "-pthread");
}

static bool run(struct driver_build *build, const struct command *command, const char **messages,
                struct error *error)
{
    struct process_result result = {0};
    bool ran = process_run(command, &result, error);
    *messages = arena_format(&build->recipe.arena, "%s", buffer_text(&result.messages));
    if (ran && result.status != 0)
        ran = error_set(error,
                        "the drivers do not build; check the libraries and the flags after --:\n%s",
                        compiler_excerpt(&build->recipe.arena, *messages));
    process_result_free(&result);
    return ran;
}

bool driver_build_write_table(struct driver_build *build, struct error *error)
{
    struct buffer text = {0};
    struct command command = compiler_command(&build->recipe.arena, &build->compiler);
    const char *path = driver_build_path(build, "table.c"), *messages = NULL;
    driver_table_write(build->suite, &text);
    WORDS_ADD(&build->recipe.arena, &command.argv, "-w", "-fPIC", "-c", "-xc", path, "-o",
              driver_build_path(build, "table.o"));
    bool done =
        file_write(path, text.data, text.size, error) && run(build, &command, &messages, error);
    buffer_free(&text);
    return done;
}

static void add_objects(struct driver_build *build, const struct stand_in *stand_in,
                        struct words *argv)
{
    struct arena *arena = &build->recipe.arena;
    // First, so that what they define is preferred to a copy of the framework.
    for (const struct framework *framework = frameworks; framework->name; framework++)
        if (framework->adapter && driver_build_user_of(build, framework) >= 0)
            words_add(arena, argv,
                      driver_build_path(build, arena_format(arena, "%s.o", framework->name)));
    if (stand_in)
        words_add(arena, argv, stand_in->object);
    for (size_t i = 0; i < build->suite->source_count; i++) {
        const char *object = suite_file(arena, build->suite, build->dir, i, ".o");
        if (file_exists(object) && !(stand_in && stand_in->source == i))
            words_add(arena, argv, object);
    }
    WORDS_ADD(arena, argv, driver_build_path(build, "table.o"),
              driver_build_path(build, "harness.o"));
}

void driver_build_add_link_flags(struct driver_build *build, struct words *flags)
{
    struct arena *arena = &build->recipe.arena;
    // Tests that were separate programs each define what their headers do.
    words_add(arena, flags, "-Wl,--allow-multiple-definition");
    for (size_t i = 0; i < build->missing.count; i++)
        words_add(arena, flags,
                  arena_format(arena, "-Wl,--defsym=%s=callfuzz_missing", build->missing.items[i]));
}

const char *driver_build_missing_text(struct driver_build *build)
{
    struct arena *arena = &build->recipe.arena;
    struct words shown = {0};
    for (size_t i = 0; i < build->missing.count && i < MISSING_SHOWN; i++)
        words_add(arena, &shown, symbols_demangle(arena, build->missing.items[i]));
    return arena_format(arena, "No library defines %s%s. Name the one that does after --.",
                        words_join(arena, &shown, ", "),
                        build->missing.count > MISSING_SHOWN ? " and more" : "");
}

bool driver_build_link(struct driver_build *build, const char *folder,
                       const struct stand_in *stand_in, struct error *error)
{
    struct arena *arena = &build->recipe.arena;
    struct link_job job = {.arena = arena, .libraries = &build->libraries, .folder = folder};
    struct command command = compiler_command(arena, &build->compiler);
    struct words *argv = &command.argv;
    const char *messages = "";
    WORDS_ADD(arena, argv, "-o", file_join(arena, folder, "harness"), "-L",
              file_join(arena, folder, "lib"), LIB_LINKS_RUN_PATH,
              "-Wl,--disable-new-dtags,--no-demangle");
    add_objects(build, stand_in, argv);
    link_add_libraries(&job, argv);
    driver_build_add_framework_flags(build, argv);
    driver_build_add_link_flags(build, argv);
    struct words more =
        libraries_runtime_flags(arena, build->libraries.uses | build->suite->sanitizers);
    words_add_all(arena, argv, &more);
    if (!link_make_links(&job, error) ||
        !readable_write(build->suite, &build->recipe.request, &build->folders, folder, error))
        return false;
    if (run(build, &command, &messages, error))
        return true;
    // An archive that was compiled without -fPIC needs a program at a fixed address.
    if (strstr(messages, "relocation")) {
        words_add(arena, argv, "-no-pie");
        if (run(build, &command, &messages, error))
            return true;
    }
    link_list_missing(arena, messages, &build->missing);
    driver_build_add_link_flags(build, argv);
    return build->missing.count && run(build, &command, &messages, NULL);
}

bool driver_build_save_recipe(struct driver_build *build, const char *folder, struct error *error)
{
    struct recipe *recipe = &build->recipe;
    recipe->backend = backend_afl.name;
    recipe->compiler = build->compiler.path;
    recipe->libraries = libraries_tested(&build->libraries, &recipe->arena);
    for (size_t i = 0; i < build->libraries.count; i++) {
        const struct library *library = &build->libraries.items[i];
        if (library->is_tested && library->binary.uses & USES_CMPLOG)
            recipe->cmplog = library->binary.path;
    }
    struct words inputs = {0};
    words_add(&recipe->arena, &inputs, RECIPE_SELF);
    for (size_t i = 0; i < build->suite->source_count; i++)
        words_add(&recipe->arena, &inputs, build->suite->sources[i]->path);
    recipe_add_inputs(recipe, &inputs);
    recipe_add_inputs(recipe, &recipe->headers);
    recipe_add_inputs(recipe, &build->libraries.files);
    return recipe_save(recipe, file_join(&recipe->arena, folder, "build.json"), error);
}
