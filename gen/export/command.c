// The compiler and its flags follow from the runtimes that the library's code calls.
#include "gen/export/command.h"

#include "base/file.h"
#include "gen/libraries.h"
#include "gen/path.h"

#include <string.h>

// It splits a run path at colons, and expands some words after a dollar sign.
static bool confuses_loader(const char *path)
{
    return words_match(path, "*:* *$ORIGIN* *$LIB* *$PLATFORM* *${*");
}

static const char *link_name(const struct build_command *command, size_t index)
{
    return arena_format(command->arena, "%s.lib%zu", command->output, index + 1);
}

static void add_run_path(struct build_command *command, const char *folder)
{
    struct arena *arena = command->arena;
    struct words *words = &command->argv;
    if (confuses_loader(folder)) {
        if (words_contain(&command->linked_folders, folder))
            return;
        const char *link = link_name(command, command->linked_folders.count);
        words_add(arena, &command->linked_folders, folder);
        folder = arena_format(arena, "$ORIGIN/%s", link);
    }
    if (strchr(folder, ','))
        WORDS_ADD(arena, words, "-Xlinker", arena_format(arena, "-rpath=%s", folder));
    else
        words_add_once(arena, words, arena_format(arena, "-Wl,-rpath,%s", folder));
}

// Only the older kind of run path serves the library's own dependencies.
static void add_dependency_folder(struct build_command *command, const char *folder)
{
    add_run_path(command, folder);
    words_add_once(command->arena, &command->argv, "-Wl,--disable-new-dtags");
}

// The campaign has a link for the library's soname, and for each dependency that the system lacks.
static bool needs_links(struct arena *arena, const struct binary *binary, const char *links)
{
    for (size_t i = 0; i < binary->needed.count; i++)
        if (file_exists(file_join(arena, links, binary->needed.items[i])))
            return true;
    return binary->soname && !file_exists(arena_format(
                                 arena, "%s/%s", path_folder(arena, binary->path), binary->soname));
}

// Returns the runtimes that the library uses.
static unsigned add_library(struct build_command *command, const char *path, const char *dir)
{
    struct arena *arena = command->arena;
    struct words *argv = &command->argv;
    struct binary binary;
    bool is_read = binary_read(arena, path, &binary, NULL);
    const char *folder = path_folder(arena, path);
    // One with no soname would be loaded by the path that it was linked by.
    if (is_read && binary.is_shared && confuses_loader(folder))
        WORDS_ADD(arena, argv, arena_format(arena, "-L%s", folder),
                  arena_format(arena, "-l:%s", file_name(path)));
    else
        words_add(arena, argv, path);
    if (is_read && binary.is_shared) {
        const char *links = dir ? arena_format(arena, "%s/lib", dir) : NULL;
        if (links && needs_links(arena, &binary, links))
            add_dependency_folder(command, links);
        add_run_path(command, folder);
    } else if (is_read) {
        words_add_once(arena, argv, "-no-pie"); // An archive may have been compiled without -fPIC.
    }
    unsigned uses = is_read ? binary.uses : 0;
    binary_free(&binary);
    return uses;
}

unsigned export_command_link(struct build_command *command, const struct words *libraries,
                             const struct words *flags, const char *dir)
{
    unsigned uses = 0;
    for (size_t i = 0; i < libraries->count; i++)
        uses |= add_library(command, libraries->items[i], dir);
    words_add_all(command->arena, &command->argv, flags);
    for (size_t i = 0; i < flags->count; i++)
        if (strncmp(flags->items[i], "-L", 2) == 0 && flags->items[i][2])
            add_dependency_folder(command, flags->items[i] + 2);
    return uses;
}

static const char *choose_compiler(struct arena *arena, const struct recipe *recipe, unsigned uses,
                                   bool is_driver)
{
    bool is_cxx = recipe->cxx_standard;
    if (uses & USES_AFL || recipe->target)
        return recipe->request.compiler
                   ? recipe->compiler
                   : arena_format(arena, "%s%s", file_name(recipe->compiler), is_cxx ? "++" : "");
    if (is_driver || uses & (USES_ASAN | USES_UBSAN | USES_PROFILE))
        return is_cxx ? "clang++" : "clang";
    return is_cxx ? "c++" : "cc";
}

void export_command(struct build_command *command, const struct export_request *request,
                    bool is_driver)
{
    struct arena *arena = command->arena;
    struct words *argv = &command->argv;
    const struct recipe *recipe = request->recipe;
    // Unoptimised, every call reaches the library as it is written.
    WORDS_ADD(arena, argv, "cc", "-g", recipe_standard(arena, recipe));
    words_add_all(arena, argv, &recipe->compile_flags);
    WORDS_ADD(arena, argv, "-O0", "-fno-builtin");
    if (is_driver)
        WORDS_ADD(arena, argv, "-fsanitize=fuzzer,address", "-no-pie");
    if (recipe->request.init)
        WORDS_ADD(arena, argv, "-iquote", path_folder(arena, recipe->request.init));
    WORDS_ADD(arena, argv, request->file_name, "-o", command->output);
    unsigned uses =
        export_command_link(command, &recipe->libraries, &recipe->link_flags, request->dir);
    argv->items[0] = choose_compiler(arena, recipe, uses, is_driver);
    // A compiler that is named for C++ brings that language's library by itself.
    uses |= recipe->cxx_standard ? USES_CXX : 0;
    uses &= words_match(argv->items[0], "*++") ? ~(unsigned)USES_CXX : ~0U;
    struct words runtimes = libraries_runtime_flags(arena, uses);
    for (size_t i = 0; i < runtimes.count; i++)
        words_add_once(arena, argv, runtimes.items[i]);
    if (request->fault && request->fault->kind == FAULT_LEAK && !(uses & USES_ASAN))
        WORDS_ADD(arena, argv, "-fsanitize=leak", "-no-pie");
    words_add_once(arena, argv, "-lm");
}

const char *export_command_line(const struct build_command *command)
{
    struct arena *arena = command->arena;
    struct words steps = {0};
    for (size_t i = 0; i < command->linked_folders.count; i++)
        words_add(arena, &steps,
                  arena_format(arena, "ln -sfn %s %s",
                               words_quote(arena, command->linked_folders.items[i]),
                               words_quote(arena, link_name(command, i))));
    words_add(arena, &steps, words_for_shell(arena, &command->argv));
    return words_join(arena, &steps, " && ");
}
