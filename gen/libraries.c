// Finds libraries as the linker would, and their dependencies as the loader would.
#include "gen/libraries.h"

#include "base/file.h"
#include "gen/header/libc.h"
#include "gen/path.h"

#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_SCRIPT_SIZE = 64 << 10,
    LIMIT_SCRIPT_DEPTH = 8,
};

struct finder {
    struct libraries *libraries;
    struct arena *arena;
    struct words user_folders;
    const struct words *system_folders;
    unsigned depth; // Of linker scripts.
    struct error *error;
};

static bool add_file(struct finder *finder, const char *path, bool is_tested);

static void add_folders(struct arena *arena, struct words *folders, const char *list)
{
    for (char *rest = list ? arena_format(arena, "%s", list) : NULL; rest;) {
        const char *folder = strsep(&rest, ":");
        if (*folder)
            words_add(arena, folders, folder);
    }
}

// `name` is "z", ":libz.so.1", "libz.so.1" or "libz".
static const char *search(struct arena *arena, const struct words *folders, const char *name)
{
    static const char *const forms[][2] = {
        {"lib", ".so"}, {"lib", ".a"}, {"", ""}, {"", ".so"}, {"", ".a"},
    };
    name += *name == ':';
    for (size_t i = 0; i < folders->count; i++)
        for (size_t form = 0; form < COUNT_OF(forms); form++) {
            const char *path = arena_format(arena, "%s/%s%s%s", folders->items[i], forms[form][0],
                                            name, forms[form][1]);
            if (path_is_file(path))
                return path_absolute(arena, path);
        }
    return NULL;
}

static bool add_name(struct finder *finder, const char *name, bool is_tested)
{
    struct arena *arena = finder->arena;
    if (*name == '/')
        return add_file(finder, name, is_tested);
    const char *path = search(arena, &finder->user_folders, name);
    if (!path && (!is_tested || libc_has_library(name))) {
        words_add(arena, &finder->libraries->link_flags, arena_format(arena, "-l%s", name));
        return true;
    }
    if (!path)
        path = search(arena, finder->system_folders, name);
    if (!path)
        return error_set(finder->error,
                         "cannot find the library '%s'; give -l the path of its .so or .a file, "
                         "or add -LFOLDER after --",
                         name);
    return add_file(finder, path, is_tested);
}

static bool add_script_entry(struct finder *finder, const char *script, const char *entry,
                             bool is_tested)
{
    struct arena *arena = finder->arena;
    if (strncmp(entry, "-l", 2) == 0)
        return add_name(finder, entry + 2, is_tested);
    const char *beside = file_join(arena, path_folder(arena, script), entry);
    if (*entry != '/')
        entry = path_is_file(beside) ? beside : arena_format(arena, ":%s", entry);
    return add_name(finder, entry, is_tested);
}

// The words of a linker script, with each parenthesis a word of its own.
static struct words script_words(struct arena *arena, const char *text)
{
    struct words words = {0};
    while (*(text += strspn(text, " \t\r\n,;"))) {
        if (strncmp(text, "/*", 2) == 0) {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : "";
            continue;
        }
        bool quoted = *text == '"';
        text += quoted;
        size_t length = quoted ? strcspn(text, "\"") : MAX_OF(strcspn(text, " \t\r\n,;()"), 1);
        words_add(arena, &words, arena_format(arena, "%.*s", (int)length, text));
        text += length + (quoted && text[length]);
    }
    return words;
}

// Follows INPUT(...) and GROUP(...). What they list inside AS_NEEDED(...) is only a dependency.
static bool add_script(struct finder *finder, const char *path, bool is_tested)
{
    struct buffer text = {0};
    bool readable = file_read(path, LIMIT_SCRIPT_SIZE, &text, NULL);
    struct words words = script_words(finder->arena, readable ? buffer_text(&text) : "");
    buffer_free(&text);
    unsigned nesting = 0;
    size_t entries = 0;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool is_command = i + 1 < words.count && strcmp(words.items[i + 1], "(") == 0;
        if (is_command) {
            nesting += nesting || strcmp(word, "INPUT") == 0 || strcmp(word, "GROUP") == 0;
            i++;
        } else if (nesting && strcmp(word, ")") == 0) {
            nesting--;
        } else if (nesting) {
            entries++;
            if (!add_script_entry(finder, path, word, is_tested && nesting == 1))
                return false;
        }
    }
    return entries || error_set(finder->error,
                                "%s is not a shared library, an archive or a linker script that "
                                "can be read; give -l a .so or .a file",
                                path);
}

static const struct library *loaded_as(const struct libraries *libraries, const char *name)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (libraries->items[i].load_name && strcmp(libraries->items[i].load_name, name) == 0)
            return &libraries->items[i];
    return NULL;
}

// Takes over `library`.
static bool keep(struct finder *finder, struct library *library)
{
    struct libraries *libraries = finder->libraries;
    struct binary *binary = &library->binary;
    if (binary->is_shared)
        library->load_name = binary->soname ? binary->soname : file_name(binary->path);
    const struct library *twin =
        binary->is_shared ? loaded_as(libraries, library->load_name) : NULL;
    if (twin) {
        binary_free(binary);
        return !library->is_tested ||
               error_set(finder->error,
                         "%s and %s both load as %s, so only one could be used; leave one out",
                         twin->binary.path, binary->path, library->load_name);
    }
    ARENA_PUSH(finder->arena, libraries->items, libraries->count, *library);
    libraries->uses |= binary->uses;
    words_add_all(finder->arena, &libraries->files, &binary->members);
    if (library->load_name && strchr(library->load_name, '/') &&
        strcmp(path_real(finder->arena, library->load_name),
               path_real(finder->arena, binary->path)) != 0)
        return error_set(finder->error,
                         "the soname of %s is the path %s, which would be loaded in its place; "
                         "link it again with a plain -soname",
                         binary->path, library->load_name);
    return true;
}

static bool is_loaded(struct finder *finder, const char *path)
{
    const char *real = path_real(finder->arena, path);
    for (size_t i = 0; i < finder->libraries->count; i++)
        if (strcmp(path_real(finder->arena, finder->libraries->items[i].binary.path), real) == 0)
            return true;
    return false;
}

static bool add_file(struct finder *finder, const char *path, bool is_tested)
{
    if (!path_is_file(path))
        return error_set(finder->error, "the library %s %s; give -l the path of a .so or .a file",
                         path, file_exists(path) ? "is not a file" : "does not exist");
    if (is_loaded(finder, path))
        return true;
    words_add(finder->arena, &finder->libraries->files, path);
    if (!binary_is_one(path)) {
        if (finder->depth == LIMIT_SCRIPT_DEPTH)
            return error_set(finder->error,
                             "the linker script %s leads back to itself; give -l the real library",
                             path);
        finder->depth++;
        bool added = add_script(finder, path, is_tested);
        finder->depth--;
        return added;
    }
    struct library library = {.is_tested = is_tested};
    if (binary_read(finder->arena, path, &library.binary, finder->error))
        return keep(finder, &library);
    binary_free(&library.binary);
    return false;
}

// Where a library's dependencies may be, apart from the system's folders.
static struct words dependency_folders(struct finder *finder, const struct binary *binary)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    struct arena *arena = finder->arena;
    const char *origin = path_folder(arena, path_real(arena, binary->path));
    struct words listed = {0};
    add_folders(arena, &listed, binary->run_path);
    add_folders(arena, &listed, getenv("LD_LIBRARY_PATH"));
    words_add_all(arena, &listed, &finder->user_folders);
    words_add(arena, &listed, origin);

    struct words folders = {0};
    for (size_t i = 0; i < listed.count; i++) {
        const char *folder = listed.items[i];
        for (size_t j = 0; j < COUNT_OF(spellings); j++)
            if (strncmp(folder, spellings[j], strlen(spellings[j])) == 0)
                folder = arena_format(arena, "%s%s", origin, folder + strlen(spellings[j]));
        folder = path_real(arena, move_if_there(arena, &finder->libraries->moves, folder));
        if (!words_contain(finder->system_folders, folder))
            words_add(arena, &folders, folder);
    }
    return folders;
}

// The harness loads a library through a link, which moves its $ORIGIN, and may be run with another
// LD_LIBRARY_PATH. So whatever is found by those means is pinned like the library itself.
static bool add_dependencies(struct finder *finder, size_t index)
{
    struct binary binary = finder->libraries->items[index].binary;
    struct words folders = dependency_folders(finder, &binary);
    for (size_t i = 0; i < binary.needed.count; i++) {
        const char *name = binary.needed.items[i];
        for (size_t j = 0; j < folders.count && !loaded_as(finder->libraries, name); j++) {
            const char *path = file_join(finder->arena, folders.items[j], name);
            if (path_is_file(path) && !add_file(finder, path, false))
                return false;
        }
    }
    return true;
}

static bool add_link_flag(struct finder *finder, const char *flag)
{
    if (strncmp(flag, "-l", 2) == 0)
        return add_name(finder, flag + 2, false);
    if (*flag == '/' && path_is_file(flag) && binary_is_one(flag))
        return add_file(finder, flag, false);
    words_add(finder->arena, &finder->libraries->link_flags, flag);
    if (strncmp(flag, "-fsanitize=", strlen("-fsanitize=")) == 0 && strstr(flag, "address"))
        finder->libraries->uses |= USES_ASAN;
    return true;
}

// These two need all of a process to be built with them, and the harness cannot be.
static bool check_sanitizers(const struct binary *binary, struct error *error)
{
    if (binary->uses & USES_MSAN)
        return error_set(error,
                         "%s has MemorySanitizer, which callfuzz cannot run; build it without, and "
                         "callfuzz finds uninitialised results by itself",
                         binary->path);
    return !(binary->uses & USES_TSAN) ||
           error_set(error, "%s has ThreadSanitizer, which callfuzz cannot run; build it without",
                     binary->path);
}

bool libraries_load(struct libraries *libraries, const struct compiler *compiler,
                    const struct words *names, const struct words *link_flags, struct error *error)
{
    struct finder finder = {
        .libraries = libraries,
        .arena = &libraries->arena,
        .system_folders = &compiler->library_folders,
        .error = error,
    };
    for (size_t i = 0; i < link_flags->count; i++)
        if (strncmp(link_flags->items[i], "-L", 2) == 0)
            words_add(finder.arena, &finder.user_folders, link_flags->items[i] + 2);
    add_folders(finder.arena, &finder.user_folders, getenv("LIBRARY_PATH"));

    for (size_t i = 0; i < names->count; i++)
        if (!add_name(&finder, names->items[i], true))
            return false;
    for (size_t i = 0; i < link_flags->count; i++)
        if (!add_link_flag(&finder, link_flags->items[i]))
            return false;
    for (size_t i = 0; i < libraries->count; i++)
        if (!add_dependencies(&finder, i) || !check_sanitizers(&libraries->items[i].binary, error))
            return false;
    return true;
}

const struct library *libraries_defining(const struct libraries *libraries, const char *symbol)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (libraries->items[i].is_tested && binary_defines(&libraries->items[i].binary, symbol))
            return &libraries->items[i];
    return NULL;
}

struct words libraries_tested(const struct libraries *libraries, struct arena *arena)
{
    struct words paths = {0};
    for (size_t i = 0; i < libraries->count; i++)
        if (libraries->items[i].is_tested)
            words_add(arena, &paths, arena_format(arena, "%s", libraries->items[i].binary.path));
    return paths;
}

struct words libraries_runtime_flags(struct arena *arena, unsigned uses)
{
    static const struct {
        enum binary_use use;
        const char *flag;
    } runtimes[] = {
        {USES_ASAN, "-fsanitize=address"},
        // Before LLVM 17, a program at a random address may land on the sanitizer's heap.
        {USES_ASAN, "-no-pie"},
        {USES_UBSAN, "-fsanitize=undefined"},
        {USES_UBSAN_CXX, "-fsanitize-link-c++-runtime"},
        {USES_PROFILE, "-fprofile-instr-generate"},
        {USES_GCOV, "--coverage"},
        {USES_LLVM_CXX, "-lc++"},
        {USES_CXX, "-lstdc++"},
    };
    struct words flags = {0};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (uses & runtimes[i].use)
            words_add(arena, &flags, runtimes[i].flag);
    return flags;
}

void libraries_free(struct libraries *libraries)
{
    for (size_t i = 0; i < libraries->count; i++)
        binary_free(&libraries->items[i].binary);
    arena_free(&libraries->arena);
    *libraries = (struct libraries){0};
}
