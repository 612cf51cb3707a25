#include "gen/request.h"

#include "base/file.h"
#include "base/process.h"
#include "gen/header/libc.h"
#include "gen/path.h"

#include <string.h>

enum {
    LIMIT_HEADER_SIZE = 64 << 20,
};

// Their value may be joined to them or be the next word.
static const char *const path_flags[] = {"-I",         "-L",       "-isystem", "-iquote",
                                         "-idirafter", "-include", "-imacros", "--sysroot="};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool names_binary(const char *word)
{
    return *word != '-' && words_match(word, "*.[ao] *.so *.so.[0-9]*");
}

static const char *path_flag_of(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(path_flags); i++)
        if (starts_with(word, path_flags[i]))
            return path_flags[i];
    return NULL;
}

// Also joins -l and the flags that take a path to their values.
static struct words absolute_flags(struct arena *arena, const struct words *flags)
{
    struct words result = {0};
    for (size_t i = 0; i < flags->count; i++) {
        const char *word = flags->items[i];
        const char *flag = starts_with(word, "-l") ? "-l" : path_flag_of(word);
        if (!flag) {
            bool is_path = names_binary(word) && path_is_file(word);
            words_add(arena, &result, is_path ? path_absolute(arena, word) : word);
            continue;
        }
        const char *value = word + strlen(flag);
        if (!*value && i + 1 < flags->count)
            value = flags->items[++i];
        if (flag[1] != 'l' && file_exists(value))
            value = path_real(arena, value);
        words_add(arena, &result, arena_format(arena, "%s%s", flag, value));
    }
    return result;
}

void request_make_absolute(struct arena *arena, struct request *request)
{
    struct words headers = {0};
    for (size_t i = 0; i < request->headers.count; i++) {
        const char *header = request->headers.items[i];
        bool is_path = path_is_file(header) || *header == '.';
        words_add(arena, &headers, is_path ? path_absolute(arena, header) : header);
    }
    struct words libraries = {0};
    for (size_t i = 0; i < request->libraries.count; i++) {
        const char *library = request->libraries.items[i];
        bool is_path = strchr(library, '/') || (names_binary(library) && path_is_file(library));
        words_add(arena, &libraries, is_path ? path_absolute(arena, library) : library);
    }
    request->headers = headers;
    request->libraries = libraries;
    request->flags = absolute_flags(arena, &request->flags);
    if (request->compiler && strchr(request->compiler, '/'))
        request->compiler = path_absolute(arena, request->compiler);
    if (request->init)
        request->init = path_absolute(arena, request->init);
}

static void sort_flags(struct recipe *recipe, const struct words *flags)
{
    struct arena *arena = &recipe->arena;
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        if (strcmp(flag, "-Xlinker") == 0 && i + 1 < flags->count) {
            WORDS_ADD(arena, &recipe->link_flags, flag, flags->items[i + 1]);
            i++;
            continue;
        }
        bool links = starts_with(flag, "-l") || starts_with(flag, "-L") ||
                     starts_with(flag, "-Wl,") || names_binary(flag);
        words_add(arena, links ? &recipe->link_flags : &recipe->compile_flags, flag);
        // These choose a runtime as well as how to compile.
        if (starts_with(flag, "-fsanitize") || starts_with(flag, "-fopenmp") ||
            starts_with(flag, "-fuse-ld=") || starts_with(flag, "--sysroot="))
            words_add(arena, &recipe->link_flags, flag);
    }
}

static bool ask_pkg_config(struct arena *arena, const char *package, struct words *flags,
                           struct error *error)
{
    if (!process_find(arena, "pkg-config"))
        return error_set(error, "--pkg needs pkg-config, which is not on PATH; install it "
                                "(Debian: pkg-config)");
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, "pkg-config", "--cflags", "--libs", package);
    struct process_result result = {0};
    bool known = process_run(&command, &result, error);
    if (known && (result.status != 0 || !words_split(arena, flags, buffer_text(&result.output))))
        known = error_set(error,
                          "pkg-config cannot describe '%s'; install its development package, or "
                          "set PKG_CONFIG_PATH:\n%s",
                          package, buffer_text(&result.messages));
    process_result_free(&result);
    return known;
}

// A package's libraries are the ones to test, unless -l names those.
static bool add_package(struct recipe *recipe, const char *package, struct words *libraries,
                        struct error *error)
{
    struct arena *arena = &recipe->arena;
    struct words given = {0};
    if (!ask_pkg_config(arena, package, &given, error))
        return false;
    struct words flags = absolute_flags(arena, &given);
    for (size_t i = 0; i < flags.count; i++)
        flags.items[i] = move_if_there(arena, &recipe->request.moves, flags.items[i]);
    struct words others = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (recipe->request.libraries.count || !(starts_with(flag, "-l") || names_binary(flag)))
            words_add(arena, &others, flag);
        else
            words_add(arena, libraries, *flag == '-' ? flag + 2 : flag);
    }
    sort_flags(recipe, &others);
    return true;
}

static bool hides_libc(struct arena *arena, const char *folder)
{
    struct file_list files = {0};
    file_list(folder, arena, &files);
    for (size_t i = 0; i < files.count; i++)
        if (libc_has_header(file_name(files.paths[i])))
            return true;
    return false;
}

// A folder that holds a `time.h`, say, is searched last, so that libc's is still found.
static void add_include_folder(struct recipe *recipe, const char *folder)
{
    struct arena *arena = &recipe->arena;
    if (libc_is_include_root(folder))
        return;
    const char *flag =
        arena_format(arena, "%s%s", hides_libc(arena, folder) ? "-idirafter" : "-I", folder);
    words_add_once(arena, &recipe->compile_flags, flag);
}

// Lets include/foo/foo.h find both <config.h> and <foo/types.h> with no flag from the user.
static bool add_header_folders(struct recipe *recipe, const char *header, struct error *error)
{
    struct arena *arena = &recipe->arena;
    struct buffer text = {0};
    bool readable = file_read(header, LIMIT_HEADER_SIZE, &text, error);
    if (readable) {
        const char *folder = path_folder(arena, header);
        add_include_folder(recipe, folder);
        if (strstr(buffer_text(&text), arena_format(arena, "<%s/", file_name(folder))) ||
            strstr(buffer_text(&text), arena_format(arena, "\"%s/", file_name(folder))))
            add_include_folder(recipe, path_folder(arena, folder));
    }
    buffer_free(&text);
    return readable;
}

// An #include has no escapes, and two question marks could start a trigraph.
static bool can_include(const char *name, char closer)
{
    return !strchr(name, closer) && !strpbrk(name, "\r\n") && !strstr(name, "??");
}

static bool add_header(struct recipe *recipe, const char *header, struct error *error)
{
    struct arena *arena = &recipe->arena;
    bool is_path = *header == '/';
    // The include path leads to a folder whose name C cannot spell.
    const char *name = is_path && !can_include(header, '"') ? file_name(header) : header;
    if (!can_include(name, is_path ? '"' : '>'))
        return error_set(error, "C cannot #include a file named %s; rename it", header);
    if (is_path && !path_is_file(header))
        return error_set(error, "the header %s %s; check the path given to -H", header,
                         file_exists(header) ? "is not a file" : "does not exist");
    words_add(arena, &recipe->includes, arena_format(arena, is_path ? "\"%s\"" : "<%s>", name));
    if (name != header)
        words_add(arena, &recipe->compile_flags,
                  arena_format(arena, "-iquote%s", path_folder(arena, header)));
    return !is_path || add_header_folders(recipe, header, error);
}

bool request_resolve(struct recipe *recipe, struct words *libraries, struct error *error)
{
    const struct request *request = &recipe->request;
    if (!request->headers.count)
        return error_set(error, "no header is given; name the library's header with -H");
    if (request->init && !path_is_file(request->init))
        return error_set(error, "there is no file %s; check the path given to --init",
                         request->init);

    words_add_all(&recipe->arena, libraries, &request->libraries);
    sort_flags(recipe, &request->flags);
    for (size_t i = 0; i < request->headers.count; i++)
        if (!add_header(recipe, request->headers.items[i], error))
            return false;
    for (size_t i = 0; i < request->packages.count; i++)
        if (!add_package(recipe, request->packages.items[i], libraries, error))
            return false;
    return true;
}
