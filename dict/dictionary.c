// A line is `"word"`, `name="word"` or `name@LEVEL="word"`. As in AFL++, the word may hold bare
// quotes, and its only escapes are \\, \" and \xNN.
#include "dict/dictionary.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/hash.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum {
    LIMIT_DICTIONARY_SIZE = 16 << 20,
};

struct reader {
    struct arena *arena;
    struct dictionary *dictionary;
    const char *path;
    unsigned long level; // Words of a higher one are passed over.
    const char *line;
    unsigned line_number;
    struct error *error;
};

static void add(struct reader *reader, const void *bytes, size_t size)
{
    struct word word = {arena_copy(reader->arena, bytes, size), (uint32_t)size};
    if (size)
        ARENA_PUSH(reader->arena, reader->dictionary->words, reader->dictionary->count, word);
}

static bool fail(const struct reader *reader, const char *at, const char *message)
{
    return error_set(reader->error, "%s:%u:%u: %s", reader->path, reader->line_number,
                     (unsigned)(at - reader->line) + 1,
                     encoding_curl_size(at) ? CURL_ADVICE : message);
}

static bool read_word(struct reader *reader, const char *at, const char *end, bool is_wanted)
{
    uint8_t bytes[LIMIT_WORD_SIZE];
    size_t size = 0;
    for (const char *start = at; at < end; at++) {
        if (size == sizeof bytes)
            return fail(reader, start,
                        "a word has 1,024 bytes at most; give longer ones to --data");
        if (*at != '\\') {
            bytes[size++] = (uint8_t)*at;
        } else if (at + 1 < end && (at[1] == '\\' || at[1] == '"')) {
            bytes[size++] = (uint8_t)at[1];
            at++;
        } else if (at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
                   isxdigit((unsigned char)at[3])) {
            bytes[size++] = (uint8_t)strtoul((char[]){at[2], at[3], 0}, NULL, 16);
            at += 3;
        } else {
            return fail(reader, at, "the escapes are \\\\, \\\" and \\x with two hex digits");
        }
    }
    add(reader, bytes, is_wanted ? size : 0);
    return true;
}

// The first quote that ends the line or comes before a comment; else the last.
static const char *find_end(const char *opening)
{
    for (const char *at = opening + 1; *at; at += 1 + (*at == '\\' && at[1])) {
        const char *next = *at == '"' ? encoding_skip_spaces(at + 1) : NULL;
        if (next && (!*next || (next > at + 1 && *next == '#')))
            return at;
    }
    return strrchr(opening, '"');
}

static bool read_line(struct reader *reader)
{
    const char *at = encoding_skip_spaces(reader->line);
    if (!*at || *at == '#')
        return true;
    at += strspn(at, NAME_CHARACTERS);
    char *after_level = NULL;
    unsigned long level = *at == '@' ? strtoul(at + 1, &after_level, 10) : 0;
    at = after_level ? after_level : at;
    at = encoding_skip_spaces(at);
    at = encoding_skip_spaces(at + strspn(at, "="));
    if (*at != '"')
        return fail(reader, at, "expected \"word\" or name=\"word\"");
    const char *end = find_end(at), *rest = encoding_skip_spaces(end + 1);
    if (end == at)
        return fail(reader, at, "this word has no closing quote");
    if (*rest && *rest != '#')
        return fail(reader, rest, "expected the end of the line; a line has one word");
    return read_word(reader, at + 1, end, level <= reader->level);
}

static bool read_lines(struct reader *reader, struct buffer *text)
{
    char *next = buffer_text(text);
    if (strlen(next) < text->size)
        return error_set(reader->error,
                         "%s has NUL bytes; save a dictionary as UTF-8, or give samples to --data",
                         reader->path);
    next += encoding_mark_size(next, text->size);
    bool done = true;
    while (done && next) {
        bool is_pair = strncmp(next + strcspn(next, "\r\n"), "\r\n", 2) == 0;
        reader->line = strsep(&next, "\r\n");
        next = is_pair ? next + 1 : next;
        reader->line_number++;
        done = read_line(reader);
    }
    return done;
}

static bool read_folder(struct reader *reader, struct buffer *text)
{
    struct file_list files = {0};
    file_list(reader->path, reader->arena, &files);
    for (size_t i = 0; i < files.count; i++) {
        struct stat status;
        if (stat(files.paths[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (!file_read(files.paths[i], LIMIT_WORD_SIZE, text, reader->error))
            return false;
        add(reader, text->data, text->size);
    }
    return true;
}

bool dictionary_read(struct arena *arena, const char *name, struct dictionary *dictionary,
                     struct error *error)
{
    struct reader reader = {.arena = arena, .dictionary = dictionary, .path = name, .error = error};
    const char *mark = strrchr(name, '@');
    if (mark && isdigit((unsigned char)mark[1]) && !file_exists(name)) {
        reader.level = strtoul(mark + 1, NULL, 10);
        reader.path = arena_format(arena, "%.*s", (int)(mark - name), name);
    }
    struct buffer text = {0};
    struct stat status;
    bool done = stat(reader.path, &status) == 0 && S_ISDIR(status.st_mode)
                    ? read_folder(&reader, &text)
                    : file_read(reader.path, LIMIT_DICTIONARY_SIZE, &text, error) &&
                          read_lines(&reader, &text);
    buffer_free(&text);
    return done;
}

bool dictionary_load(struct api *api, const char *dir, struct error *error)
{
    struct arena *arena = &api->arena;
    const char *own = file_join(arena, dir, DICTIONARY_OWN);
    struct file_list given = {0};
    file_list(file_join(arena, dir, DICTIONARY_FOLDER), arena, &given);
    api->own_words = api->all_words = api->given_words = (struct dictionary){0};
    bool done = !file_exists(own) ||
                (dictionary_read(arena, own, &api->own_words, error) &&
                 dictionary_read(arena, arena_format(arena, "%s@1", own), &api->all_words, error));
    for (size_t i = 0; done && i < given.count; i++)
        done = dictionary_read(arena, given.paths[i], &api->given_words, error);
    return done;
}

void dictionary_print_word(struct buffer *text, struct word word)
{
    buffer_format(text, "\"");
    for (uint32_t i = 0; i < word.size; i++) {
        uint8_t byte = word.bytes[i];
        if (byte < ' ' || byte > '~')
            buffer_format(text, "\\x%02x", byte);
        else
            buffer_format(text, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
    }
    buffer_format(text, "\"\n");
}

// The copy is named after its words, so to give one twice changes nothing.
static bool keep(struct arena *arena, const char *dir, const struct dictionary *dictionary,
                 struct error *error)
{
    struct buffer text = {0};
    for (uint32_t i = 0; i < dictionary->count; i++)
        dictionary_print_word(&text, dictionary->words[i]);
    const char *folder = file_join(arena, dir, DICTIONARY_FOLDER);
    const char *path =
        arena_format(arena, "%s/%016" PRIx64 ".dict", folder, hash_bytes(text.data, text.size, 0));
    bool done = file_make_folder(folder, error) && file_write(path, text.data, text.size, error);
    buffer_free(&text);
    return done;
}

bool dictionary_import(const char *dir, const char *name, uint32_t *count, struct error *error)
{
    struct arena arena = {0};
    struct dictionary dictionary = {0};
    bool done = dictionary_read(&arena, name, &dictionary, error) &&
                (dictionary.count
                     ? keep(&arena, dir, &dictionary, error)
                     : error_set(error, "%s has no words; write one \"word\" to a line", name));
    *count = dictionary.count;
    arena_free(&arena);
    return done;
}
