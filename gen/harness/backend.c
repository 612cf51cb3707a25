#include "gen/harness/backend.h"

#include "base/file.h"

#include <string.h>
#include <sys/utsname.h>

struct choice {
    struct recipe *recipe;
    const struct libraries *libraries;
    bool has_archive;
    bool has_code; // Some library is under test, and not just a header.
    struct error *error;
};

// QEMU's name for it, which is also how a compiler's target starts.
static const char *processor_of(struct arena *arena, const char *target)
{
    struct utsname host;
    uname(&host);
    target = target ? target : host.machine;
    return arena_format(arena, "%.*s", (int)strcspn(target, "-"), target);
}

const char *backend_find_qemu(struct arena *arena, const struct recipe *recipe)
{
    return process_find(arena, arena_format(arena, "qemu-%s", processor_of(arena, recipe->target)));
}

static bool check_machines(struct choice *choice, const struct compiler *compiler)
{
    struct arena *arena = &choice->recipe->arena;
    const char *built = processor_of(arena, compiler->target);
    const char *machine = strcmp(built, "x86_64") == 0 ? "x86-64" : built;
    if (strcmp(built, "x86_64") != 0 && strcmp(built, "aarch64") != 0)
        return error_set(choice->error,
                         "%s compiles for %s, but the harness runs only on x86-64 and aarch64; "
                         "give --cc another",
                         compiler->path, built);
    for (size_t i = 0; i < choice->libraries->count; i++) {
        const struct binary *binary = &choice->libraries->items[i].binary;
        if (binary->machine && strcmp(binary->machine, machine) != 0)
            return error_set(choice->error,
                             "%s is for another architecture, %s, and %s compiles for %s; %s",
                             binary->path, binary->machine, file_name(compiler->path), machine,
                             strcmp(binary->machine, "aarch64") == 0
                                 ? "add --cc aarch64-linux-gnu-gcc (Debian: gcc-aarch64-linux-gnu)"
                             : strcmp(binary->machine, "x86-64") == 0
                                 ? "give --cc a compiler for that"
                                 : "use a build of it for x86-64 or aarch64");
    }
    choice->recipe->target =
        strcmp(built, processor_of(arena, NULL)) != 0 ? compiler->target : NULL;
    return true;
}

// Each of these gives what keeps its back end from working, with the remedy, or NULL.

static const char *against_afl(const struct choice *choice)
{
    if (choice->has_code && !(choice->libraries->uses & USES_AFL))
        return "the library has no AFL++ instrumentation; build it with CC=afl-clang-fast";
    return choice->recipe->target ? "AFL++ cannot run a library for another architecture; use a "
                                    "build without its instrumentation"
                                  : NULL;
}

static const char *against_tracing(const struct choice *choice)
{
    if (choice->libraries->uses & USES_AFL)
        return "the library has AFL++ instrumentation, which only --backend afl can run";
    if (choice->libraries->uses & USES_ASAN)
        return "the library has AddressSanitizer but no AFL++ instrumentation; build it with "
               "CC=afl-clang-fast";
    return NULL;
}

static const char *against_e9(const struct choice *choice)
{
    struct arena *arena = &choice->recipe->arena;
    if (against_tracing(choice))
        return against_tracing(choice);
    if (choice->recipe->target || strcmp(processor_of(arena, NULL), "x86_64") != 0)
        return "e9patch works only for x86-64, on x86-64";
    if (choice->has_archive || !choice->has_code)
        return "e9patch rewrites only shared libraries";
    return process_find(arena, "e9tool") ? NULL : "e9patch's e9tool is not on PATH";
}

static const char *against_qemu(const struct choice *choice)
{
    struct arena *arena = &choice->recipe->arena;
    if (against_tracing(choice) || backend_find_qemu(arena, choice->recipe))
        return against_tracing(choice);
    return arena_format(arena, "qemu-%s is not on PATH; install it (Debian: qemu-user)",
                        processor_of(arena, choice->recipe->target));
}

static const struct {
    const char *name;
    const char *(*against)(const struct choice *);
} backends[] = {{BACKEND_AFL, against_afl}, {BACKEND_E9, against_e9}, {BACKEND_QEMU, against_qemu}};

static bool take_asked(struct choice *choice, const char *asked)
{
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(asked, backends[i].name) != 0)
            continue;
        const char *against = backends[i].against(choice);
        choice->recipe->backend = backends[i].name;
        choice->recipe->why_backend = "--backend asks for it";
        return !against ||
               error_set(choice->error, "--backend %s cannot work: %s; or leave --backend out",
                         asked, against);
    }
    return error_set(choice->error, "there is no back end '%s'; use auto, afl, e9 or qemu", asked);
}

static bool take_best(struct choice *choice)
{
    struct recipe *recipe = choice->recipe;
    if (!choice->has_code || choice->libraries->uses & USES_AFL) {
        recipe->backend = BACKEND_AFL;
        recipe->why_backend = choice->has_code ? "the library has AFL++ instrumentation"
                                               : "all of the code is in the headers";
        return !against_afl(choice) || error_set(choice->error, "%s", against_afl(choice));
    }
    const char *no_e9 = against_e9(choice), *no_qemu = against_qemu(choice);
    recipe->backend = no_e9 ? BACKEND_QEMU : BACKEND_E9;
    recipe->why_backend =
        arena_format(&recipe->arena, "the library has no AFL++ instrumentation, and %s",
                     no_e9 ? no_e9 : "e9tool is on PATH");
    if (no_e9 && no_qemu)
        return error_set(choice->error, "%s%s",
                         against_tracing(choice)
                             ? ""
                             : "the library has no AFL++ instrumentation, so it needs QEMU, but ",
                         no_qemu);
    return true;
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

bool backend_choose(struct recipe *recipe, const struct libraries *libraries,
                    struct compiler *compiler, struct error *error)
{
    struct choice choice = {.recipe = recipe, .libraries = libraries, .error = error};
    for (size_t i = 0; i < libraries->count; i++) {
        const struct library *library = &libraries->items[i];
        choice.has_code |= library->is_tested;
        if (library->binary.uses & USES_CMPLOG)
            recipe->cmplog = arena_format(&recipe->arena, "%s", library->binary.path);
        choice.has_archive |= library->is_tested && !library->binary.is_shared;
    }
    const char *asked = recipe->request.backend;
    return check_machines(&choice, compiler) &&
           (asked && strcmp(asked, "auto") != 0 ? take_asked(&choice, asked)
                                                : take_best(&choice)) &&
           take_plain_compiler(recipe, compiler, error);
}
