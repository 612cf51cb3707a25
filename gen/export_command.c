// The compiler and its flags follow from the runtimes that the library's code calls.
#include "gen/export_command.h"

#include "base/file.h"
#include "gen/libraries.h"
#include "gen/path.h"

#include <string.h>

static void add_once(struct arena *arena, struct words *words, const char *word)
{
    if (!words_contain(words, word))
        words_add(arena, words, word);
}

static void add_run_path(struct arena *arena, struct words *words, const char *folder)
{
    if (strchr(folder, ','))
        WORDS_ADD(arena, words, "-Xlinker", arena_format(arena, "-rpath=%s", folder));
    else
        add_once(arena, words, arena_format(arena, "-Wl,-rpath,%s", folder));
}

// Returns the runtimes that the library uses.
static unsigned add_library(struct arena *arena, const struct export_request *request,
                            const char *path, struct words *words)
{
    struct binary binary;
    words_add(arena, words, path);
    if (!binary_read(arena, path, &binary, NULL)) {
        binary_free(&binary);
        return 0;
    }
    const char *folder = path_folder(arena, path);
    // The loader asks for the soname, and the campaign has a link of that name if the user has not.
    if (binary.soname && request->dir &&
        !file_exists(arena_format(arena, "%s/%s", folder, binary.soname)))
        add_run_path(arena, words, arena_format(arena, "%s/lib", request->dir));
    if (binary.is_shared)
        add_run_path(arena, words, folder);
    else
        add_once(arena, words, "-no-pie"); // An archive may have been compiled without -fPIC.
    unsigned uses = binary.uses;
    binary_free(&binary);
    return uses;
}

static void add_link_flags(struct arena *arena, const struct words *flags, struct words *words)
{
    words_add_all(arena, words, flags);
    for (size_t i = 0; i < flags->count; i++) {
        if (strncmp(flags->items[i], "-L", 2) != 0 || !flags->items[i][2])
            continue;
        add_run_path(arena, words, flags->items[i] + 2);
        // Only the older kind of run path serves the library's own dependencies.
        add_once(arena, words, "-Wl,--disable-new-dtags");
    }
}

static const char *choose_compiler(struct arena *arena, const struct recipe *recipe, unsigned uses,
                                   bool is_driver)
{
    if (uses & USES_AFL || recipe->target)
        return recipe->request.compiler ? recipe->compiler
                                        : arena_format(arena, "%s", file_name(recipe->compiler));
    return is_driver || uses & (USES_ASAN | USES_UBSAN | USES_PROFILE) ? "clang" : "cc";
}

struct words export_command(struct arena *arena, const struct export_request *request,
                            const char *output, bool is_driver)
{
    const struct recipe *recipe = request->recipe;
    struct words libraries = {0};
    unsigned uses = 0;
    for (size_t i = 0; i < recipe->libraries.count; i++)
        uses |= add_library(arena, request, recipe->libraries.items[i], &libraries);
    add_link_flags(arena, &recipe->link_flags, &libraries);

    struct words words = {0};
    // Unoptimised, every call reaches the library as it is written.
    WORDS_ADD(arena, &words, choose_compiler(arena, recipe, uses, is_driver), "-g");
    words_add_all(arena, &words, &recipe->compile_flags);
    WORDS_ADD(arena, &words, "-O0", "-fno-builtin");
    if (is_driver)
        words_add(arena, &words, "-fsanitize=fuzzer,address");
    if (recipe->request.init)
        WORDS_ADD(arena, &words, "-iquote", path_folder(arena, recipe->request.init));
    WORDS_ADD(arena, &words, request->file_name, "-o", output);
    words_add_all(arena, &words, &libraries);
    struct words runtimes = libraries_runtime_flags(arena, uses);
    for (size_t i = 0; i < runtimes.count; i++)
        add_once(arena, &words, runtimes.items[i]);
    add_once(arena, &words, "-lm");
    return words;
}

static const char *quote(struct arena *arena, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=,./:@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    struct buffer out = {0};
    buffer_format(&out, "'");
    for (const unsigned char *next = (const unsigned char *)word; *next; next++) {
        if (*next == '\'')
            buffer_format(&out, "'\\''");
        else if (*next < ' ' || *next > '~')
            buffer_format(&out, "'$'\\%03o''", *next);
        else
            buffer_append(&out, next, 1);
    }
    const char *quoted = arena_format(arena, "%s'", buffer_text(&out));
    buffer_free(&out);
    return quoted;
}

const char *export_command_line(struct arena *arena, const struct words *command)
{
    struct words quoted = {0};
    for (size_t i = 0; i < command->count; i++)
        words_add(arena, &quoted, quote(arena, command->items[i]));
    return words_join(arena, &quoted, " ");
}
