// The commands may be any compiler's, so flags are kept by a list, and not dropped by one.
#include "learn/source/commands.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/suffixes.h"
#include "base/table.h"
#include "gen/path.h"

#include <jansson.h>
#include <string.h>

#define FLAGS_WITH_VALUES                                                                          \
    "-[IDUx] -include -imacros -isystem -iquote -idirafter --sysroot -isysroot"
#define FLAGS_KEPT                                                                                 \
    "-[IDU]?* -xc* -include?* -imacros?* -isystem?* -iquote?* -idirafter?* --sysroot=* "           \
    "-isysroot?* "                                                                                 \
    "-std=* -stdlib=* -ansi -pthread -nostdinc* -f*signed-char -fms-extensions -fno-rtti "         \
    "-fno-access-control -m32 -march=* -msse* -mssse3 -mavx* -mfma -mbmi* -maes -msha -mpclmul"

enum {
    LIMIT_COMMANDS_SIZE = 1 << 30,
    DEEPEST_RESPONSE = 4,
};

static const char *within(struct arena *arena, const char *folder, const char *path)
{
    return *path == '/' ? arena_format(arena, "%s", path)
                        : arena_format(arena, "%s/%s", folder, path);
}

// `word` is a flag with its value joined to it.
static const char *with_whole_path(struct arena *arena, const char *folder, const char *word)
{
    static const char *const flags[] = {"-I",      "-include",   "-imacros",   "-isystem",
                                        "-iquote", "-idirafter", "--sysroot=", "-isysroot"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        size_t length = strlen(flags[i]);
        if (strncmp(word, flags[i], length) != 0)
            continue;
        // A header that is not there is looked for on the include path.
        const char *path = within(arena, folder, word + length);
        return file_exists(path) ? arena_format(arena, "%s%s", flags[i], path) : word;
    }
    return word;
}

static void keep_flags(struct arena *arena, struct compilation *job, const struct words *words,
                       unsigned depth)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        struct buffer text = {0};
        struct words more = {0};
        if (words_match(word, FLAGS_WITH_VALUES) && i + 1 < words->count)
            word =
                arena_format(arena, "%s%s%s", word, word[1] == '-' ? "=" : "", words->items[++i]);
        if (words_match(word, FLAGS_KEPT) && !words_match(word, "-include-pch"))
            words_add(arena, &job->flags, with_whole_path(arena, job->folder, word));
        else if (*word == '@' && depth < DEEPEST_RESPONSE &&
                 file_read(within(arena, job->folder, word + 1), LIMIT_COMMANDS_SIZE, &text,
                           NULL) &&
                 words_split(arena, &more, buffer_text(&text)))
            keep_flags(arena, job, &more, depth + 1);
        buffer_free(&text);
    }
}

static bool read_words(struct arena *arena, const json_t *entry, struct words *words)
{
    const json_t *arguments = json_object_get(entry, "arguments");
    const char *command = json_string_value(json_object_get(entry, "command"));
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const char *word = json_string_value(json_array_get(arguments, i));
        if (!word)
            return false;
        words_add(arena, words, arena_format(arena, "%s", word));
    }
    return words->count || (command && words_split(arena, words, command));
}

static bool read_entry(struct arena *arena, const char *base, const json_t *entry,
                       struct compilation *job)
{
    const char *folder = json_string_value(json_object_get(entry, "directory"));
    const char *file = json_string_value(json_object_get(entry, "file"));
    struct words words = {0};
    if (!folder || !file || !read_words(arena, entry, &words))
        return false;
    job->folder = within(arena, base, folder);
    job->file = path_real(arena, within(arena, job->folder, file));
    keep_flags(arena, job, &words, 0);
    return true;
}

static json_t *load(const char *path, struct error *error)
{
    struct buffer text = {0};
    json_error_t mistake;
    json_t *json = NULL;
    if (file_read(path, LIMIT_COMMANDS_SIZE, &text, error)) {
        size_t mark = encoding_mark_size(text.data, text.size);
        json = json_loadb(buffer_text(&text) + mark, text.size - mark, 0, &mistake);
        if (!json)
            error_format(error, "%s:%d: %s", path, mistake.line, mistake.text);
    }
    buffer_free(&text);
    return json;
}

bool commands_read(struct arena *arena, const char *path, struct compilations *list,
                   struct error *error)
{
    if (file_is_folder(arena, path))
        path = arena_format(arena, "%s/compile_commands.json", path);
    json_t *json = load(path, error);
    const char *base = path_folder(arena, path_absolute(arena, path));
    struct table seen = {0};
    bool read = json;
    for (size_t i = 0; read && i < json_array_size(json); i++) {
        struct compilation job = {0};
        read = read_entry(arena, base, json_array_get(json, i), &job) ||
               error_set(error,
                         "entry %zu of %s needs a directory, a file, and a command or arguments",
                         i + 1, path);
        if (!read || !words_match(job.file, SOURCE_FILES) ||
            table_get(&seen, hash_text(job.file, 0)))
            continue;
        table_put(&seen, hash_text(job.file, 0), list);
        ARENA_PUSH(arena, list->items, list->count, job);
    }
    table_free(&seen);
    json_decref(json);
    return read &&
           (list->count || error_set(error,
                                     "%s lists no C or C++ file; make it again from a clean build, "
                                     "with `bear -- make` or CMake's CMAKE_EXPORT_COMPILE_COMMANDS",
                                     path));
}
