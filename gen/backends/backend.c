#include "gen/backends/backend.h"

#include "base/file.h"

#include <string.h>
#include <sys/utsname.h>

extern const struct backend backend_native, backend_e9, backend_qemu;

// Those that trace are in order of preference.
static const struct backend *const backends[] = {&backend_afl, &backend_native, &backend_e9,
                                                 &backend_qemu, NULL};

const struct backend *backend_named(const char *name)
{
    for (size_t i = 0; backends[i]; i++)
        if (strcmp(name, backends[i]->name) == 0)
            return backends[i];
    return NULL;
}

const struct backend *backend_of_recipe(const struct recipe *recipe)
{
    return recipe->backend ? backend_named(recipe->backend) : &backend_afl;
}

const struct backend *backend_of_campaign(struct arena *arena, const char *dir)
{
    for (size_t i = 0; backends[i]; i++)
        if (backends[i]->marker && file_exists(file_join(arena, dir, backends[i]->marker)))
            return backends[i];
    return &backend_afl;
}

const char *backend_processor(struct arena *arena, const char *target)
{
    struct utsname host;
    uname(&host);
    target = target ? target : host.machine;
    return arena_format(arena, "%.*s", (int)strcspn(target, "-"), target);
}

static bool check_machines(struct backend_choice *choice, const struct compiler *compiler,
                           struct error *error)
{
    struct arena *arena = &choice->recipe->arena;
    const char *built = choice->processor;
    const char *machine = strcmp(built, "x86_64") == 0 ? "x86-64" : built;
    if (strcmp(built, "x86_64") != 0 && strcmp(built, "aarch64") != 0)
        return error_set(error,
                         "%s compiles for %s, but the harness runs only on x86-64 and aarch64; "
                         "give --cc another",
                         compiler->path, built);
    for (size_t i = 0; i < choice->libraries->count; i++) {
        const struct binary *binary = &choice->libraries->items[i].binary;
        if (binary->machine && strcmp(binary->machine, machine) != 0)
            return error_set(error,
                             "%s is for another architecture, %s, and %s compiles for %s; %s",
                             binary->path, binary->machine, file_name(compiler->path), machine,
                             strcmp(binary->machine, "aarch64") == 0
                                 ? "add --cc aarch64-linux-gnu-gcc (Debian: gcc-aarch64-linux-gnu)"
                             : strcmp(binary->machine, "x86-64") == 0
                                 ? "give --cc a compiler for that"
                                 : "use a build of it for x86-64 or aarch64");
    }
    choice->recipe->target =
        strcmp(built, backend_processor(arena, NULL)) != 0 ? compiler->target : NULL;
    return true;
}

// What keeps every back end that traces from working, or NULL.
static const char *tracing_obstacle(const struct backend_choice *choice)
{
    if (choice->libraries->uses & USES_AFL)
        return "the library has AFL++ instrumentation, which only --backend afl can run";
    if (choice->libraries->uses & USES_ASAN)
        return "the library has AddressSanitizer but no AFL++ instrumentation; build it with "
               "CC=afl-clang-fast";
    return NULL;
}

static bool take_asked(struct backend_choice *choice, const char *asked, struct error *error)
{
    const struct backend *backend = backend_named(asked);
    if (!backend) {
        const char *names = "auto";
        for (size_t i = 0; backends[i]; i++)
            names = arena_format(&choice->recipe->arena, "%s%s %s", names,
                                 backends[i + 1] ? "," : " or", backends[i]->name);
        return error_set(error, "there is no back end '%s'; use %s", asked, names);
    }
    const char *obstacle = backend->is_traced ? tracing_obstacle(choice) : NULL;
    obstacle = obstacle ? obstacle : backend->obstacle(choice);
    choice->recipe->backend = backend->name;
    choice->recipe->why_backend = "--backend asks for it";
    return !obstacle || error_set(error, "--backend %s cannot work: %s; or leave --backend out",
                                  asked, obstacle);
}

// Why a back end has failed in an earlier try of this build, or NULL.
static const char *earlier_failure(const struct recipe *recipe, const struct backend *backend)
{
    for (size_t i = 0; i < recipe->failed_backends.count; i += 2)
        if (strcmp(recipe->failed_backends.items[i], backend->name) == 0)
            return recipe->failed_backends.items[i + 1];
    return NULL;
}

static bool take_tracer(struct backend_choice *choice, struct error *error)
{
    struct recipe *recipe = choice->recipe;
    const char *first = NULL, *all = "";
    for (size_t i = 0; backends[i]; i++) {
        if (!backends[i]->is_traced)
            continue;
        const char *obstacle = earlier_failure(recipe, backends[i]);
        obstacle = obstacle ? obstacle : backends[i]->obstacle(choice);
        recipe->backend = backends[i]->name;
        recipe->why_backend =
            arena_format(&recipe->arena, "the library has no AFL++ instrumentation, and %s",
                         first ? first : backends[i]->why_possible);
        if (!obstacle)
            return true;
        first = first ? first : obstacle;
        all = arena_format(&recipe->arena, "%s\n  %s: %s", all, backends[i]->name, obstacle);
    }
    return error_set(
        error, "the library has no AFL++ instrumentation, and no back end can trace it:%s", all);
}

static bool take_best(struct backend_choice *choice, struct error *error)
{
    struct recipe *recipe = choice->recipe;
    if (!choice->has_code || choice->libraries->uses & USES_AFL) {
        const char *obstacle = backend_afl.obstacle(choice);
        recipe->backend = backend_afl.name;
        recipe->why_backend = choice->has_code ? "the library has AFL++ instrumentation"
                                               : "all of the code is in the headers";
        return !obstacle || error_set(error, "%s", obstacle);
    }
    return tracing_obstacle(choice) ? error_set(error, "%s", tracing_obstacle(choice))
                                    : take_tracer(choice, error);
}

// AFL++'s compilers would link its runtime, which then takes over the talk with afl-fuzz.
static bool take_plain_compiler(struct recipe *recipe, struct compiler *compiler,
                                struct error *error)
{
    if (!recipe_is_traced(recipe) ||
        strncmp(file_name(compiler->path), "afl-", strlen("afl-")) != 0)
        return true;
    return compiler_open(&recipe->arena, process_find(&recipe->arena, "clang") ? "clang" : "cc",
                         compiler, error);
}

bool backend_is_asked(const struct recipe *recipe)
{
    return recipe->request.backend && strcmp(recipe->request.backend, "auto") != 0;
}

bool backend_choose(struct recipe *recipe, const struct libraries *libraries,
                    struct compiler *compiler, struct error *error)
{
    struct backend_choice choice = {.recipe = recipe,
                                    .libraries = libraries,
                                    .processor =
                                        backend_processor(&recipe->arena, compiler->target)};
    for (size_t i = 0; i < libraries->count; i++) {
        const struct library *library = &libraries->items[i];
        choice.has_code |= library->is_tested;
        if (library->binary.uses & USES_CMPLOG)
            recipe->cmplog = arena_format(&recipe->arena, "%s", library->binary.path);
        choice.has_archive |= library->is_tested && !library->binary.is_shared;
    }
    return check_machines(&choice, compiler, error) &&
           (backend_is_asked(recipe) ? take_asked(&choice, recipe->request.backend, error)
                                     : take_best(&choice, error)) &&
           take_plain_compiler(recipe, compiler, error);
}
