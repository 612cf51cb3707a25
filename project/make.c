#include "project/make.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/plain.h"
#include "gen/binary.h"
#include "project/headers.h"
#include "project/installed.h"
#include "project/lists.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct system {
    const char *name, *title;
    const char *marks;    // Files that show it.
    const char *flags;    // What its own flags look like.
    const char *trackers; // With one of these files, it knows what each source file includes.
};

// In order of preference. The last is for a tree that has none of the others.
static const struct system systems[] = {
    {"cmake", "CMake", "CMakeLists.txt", "-[DGUCW]*", "*"},
    {"meson", "Meson", "meson.build", "-D*", "*"},
    {"autotools", "configure", "configure configure.ac configure.in autogen.sh", "--*",
     "Makefile.am"},
    {"make", "make", "Makefile makefile GNUmakefile", "[!-]*", ""},
    {"sources", "no build system", "*.[ch]", "*.c", ""},
};

static const struct system *const last_resort = &systems[COUNT_OF(systems) - 1];

struct making {
    struct project *project;
    enum variant variant;
    const struct system *system;
    const char *home;
    bool made_nothing; // The build has worked, but gives no library.
};

static const char *in_home(const struct making *making, const char *name)
{
    return file_join(making->project->arena, making->home, name);
}

static bool has_list(const struct making *making, const char *name, const struct words *words)
{
    struct words saved = lists_load(making->project->arena, in_home(making, name));
    return lists_are_equal(&saved, words);
}

// A build that was set up in another way, or in another place, is of no use.
static bool prepare_home(const struct making *making, struct error *error)
{
    const struct project *project = making->project;
    struct arena *arena = project->arena;
    struct words flags = step_flags(project, making->variant), key = {0}, probe = {0};
    WORDS_ADD(arena, &key, project->system, project->runtime);
    words_add_all(arena, &key, &project->configure);
    words_add_all(arena, &key, &flags);
    WORDS_ADD(arena, &probe, "-fPIC", "-Qunused-arguments");
    words_add_all(arena, &probe, &project->given.flags);
    if (has_list(making, "key", &key) && has_list(making, "flags", &flags) &&
        has_list(making, "probe-flags", &probe) &&
        tree_has_only_edits(arena, &project->tree, making->home))
        return true;
    file_empty_folder(making->home);
    return file_make_folder(making->home, error) &&
           lists_save(&flags, in_home(making, "flags"), error) &&
           lists_save(&probe, in_home(making, "probe-flags"), error) &&
           lists_save(&key, in_home(making, "key"), error);
}

static bool run(const struct making *making, const char *name, struct error *error)
{
    return step_run(&(struct step){making->project, making->variant, .name = name}, error);
}

// Of the source, and of the names and sizes of what is installed.
static struct buffer make_mark(const struct making *making)
{
    struct arena *arena = making->project->arena;
    struct words files = installed_files(arena, in_home(making, "install"), "*");
    uint64_t hash = making->project->tree.hash;
    for (size_t i = 0; i < files.count; i++) {
        struct stat status = {0};
        stat(files.items[i], &status);
        hash = hash_text(file_name(files.items[i]), hash_number((uint64_t)status.st_size, hash));
    }
    return (struct buffer){arena_copy(arena, &hash, sizeof hash), .size = sizeof hash};
}

// The mark goes before the copy changes, so that a kill cannot leave it untrue.
static bool update(const struct making *making, struct error *error)
{
    const struct project *project = making->project;
    const char *built = in_home(making, "built"), *configured = in_home(making, "configured");
    struct buffer mark = make_mark(making);
    if (file_holds(built, &mark))
        return true;
    fprintf(stderr, "Building the project %s, by %s:\n", step_purpose(making->variant),
            making->system->title);
    unlink(built);
    unlink(in_home(making, "headers"));
    bool is_made = tree_copy(project->arena, &project->tree, making->home,
                             tree_has(&project->tree, making->system->trackers), error) &&
                   (file_exists(configured) || run(making, "configure", error)) &&
                   file_write(configured, "", 0, error) && run(making, "compile", error) &&
                   run(making, "install", error);
    mark = make_mark(making);
    return is_made && file_write(built, mark.data, mark.size, error);
}

// The last choice, unless the list of it is damaged.
static struct words recall_headers(struct arena *arena, const char *list)
{
    struct words headers = lists_load(arena, list);
    for (size_t i = 0; i < headers.count; i++)
        if (!file_exists(headers.items[i]))
            return (struct words){0};
    return headers;
}

static bool take_headers(const struct making *making, struct request *made, struct error *error)
{
    const struct project *project = making->project;
    const char *prefix = in_home(making, "install"), *list = in_home(making, "headers");
    made->flags = installed_flags(project->arena, prefix, &made->libraries);
    words_add_all(project->arena, &made->flags, &project->given.flags);
    made->headers = project->given.headers.count ? project->given.headers
                                                 : recall_headers(project->arena, list);
    return made->headers.count || (headers_choose(project->arena, prefix, &made->flags,
                                                  &made->libraries, &made->headers, error) &&
                                   lists_save(&made->headers, list, error));
}

static bool is_instrumented(struct arena *arena, const struct words *libraries)
{
    unsigned uses = 0;
    for (size_t i = 0; i < libraries->count; i++) {
        struct binary binary;
        binary_read(arena, libraries->items[i], &binary, NULL);
        uses |= binary.uses;
        binary_free(&binary);
    }
    return !libraries->count || (uses & USES_AFL && uses & USES_ASAN);
}

static bool make(struct making *making, struct request *made, struct error *error)
{
    making->project->system = making->system->name;
    if (!prepare_home(making, error) || !update(making, error))
        return false;
    made->libraries = installed_libraries(making->project->arena, in_home(making, "install"));
    making->made_nothing = !made->libraries.count && making->system != last_resort;
    if (making->made_nothing)
        return error_set(error,
                         "%s builds no library; give --configure the flags that make it do so",
                         making->system->title);
    if (making->variant != VARIANT_SANITISED)
        return true;
    if (!is_instrumented(making->project->arena, &made->libraries))
        return error_set(error,
                         "%s has built the library with a compiler of its own choice; give "
                         "--configure what makes it use plain `cc`, such as CC=cc",
                         making->system->title);
    return take_headers(making, made, error);
}

static bool suits(const struct project *project, const struct system *system)
{
    return tree_has(&project->tree, system->marks) &&
           (!project->configure.count || words_match(project->configure.items[0], system->flags));
}

// The error is that of the first to fail.
static bool try_each(struct making *making, struct request *made, struct error *error)
{
    struct project *project = making->project;
    bool has_failed = false, is_broken = false;
    for (making->system = systems; making->system <= last_resort; making->system++) {
        struct error later;
        if (!suits(project, making->system) || (making->system == last_resort && is_broken))
            continue;
        making->made_nothing = false;
        if (make(making, made, is_broken ? &later : error))
            return true;
        has_failed = true;
        is_broken |= !making->made_nothing;
    }
    project->system = NULL;
    if (has_failed)
        return false;
    if (project->configure.count)
        return error_set(error, "no build system in %s takes a flag like '%s'", project->folder,
                         plain_text(project->arena, project->configure.items[0]));
    return error_set(error,
                     "%s has no build system, C file or header; give --project the top folder of "
                     "the library's source",
                     project->folder);
}

bool make_variant(struct project *project, enum variant variant, struct request *made,
                  struct error *error)
{
    struct making making = {project, variant, .home = step_home(project, variant)};
    for (const struct system *system = systems; project->system && system <= last_resort; system++)
        if (strcmp(system->name, project->system) == 0 && suits(project, system))
            making.system = system;
    return (making.system ? make : try_each)(&making, made, error);
}

bool make_with_next(struct project *project)
{
    struct making making = {project, VARIANT_COVERAGE,
                            .home = step_home(project, VARIANT_COVERAGE)};
    const char *last = project->system;
    bool is_past = false;
    for (making.system = systems; making.system < last_resort; making.system++) {
        if (is_past && suits(project, making.system) && make(&making, &(struct request){0}, NULL))
            return true;
        is_past |= strcmp(making.system->name, last) == 0;
    }
    return false;
}
