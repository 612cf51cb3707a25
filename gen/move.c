#include "gen/move.h"

#include "base/file.h"
#include "gen/path.h"

#include <ctype.h>
#include <string.h>

// The nearest of the old folders that `path` starts with, or their count. A flag may go on after
// it.
static size_t level_of(const struct move *move, const char *path)
{
    size_t level = 0;
    for (; level < move->old.count; level++) {
        size_t length = strlen(move->old.items[level]);
        if (strncmp(path, move->old.items[level], length) == 0 && strchr("/\"',:", path[length]))
            break;
    }
    return level;
}

static bool holds_any(struct arena *arena, const struct move *move, size_t level,
                      const struct words *files)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i];
        if (level_of(move, path) == level && file_exists(move_word(arena, move, path)))
            return true;
    }
    return false;
}

struct move move_find(struct arena *arena, const char *from, const char *to,
                      const struct words *files)
{
    struct move move = {0};
    for (; *from == '/' && from[1] && strcmp(from, to) != 0;
         from = path_folder(arena, from), to = path_folder(arena, to)) {
        words_add(arena, &move.old, from);
        words_add(arena, &move.new, to);
    }
    size_t count = move.old.count;
    while (count && !holds_any(arena, &move, count - 1, files))
        count--;
    move.has_project = count > 0;
    move.old.count = move.new.count = MAX_OF(count, MIN_OF(move.old.count, 1));
    return move;
}

// After a flag's name, as in -I/a, or after a mark, as in -Wl,-rpath,/a and -DDATA="/a".
static bool starts_path(const char *word, const char *at)
{
    const char *start = at;
    while (start > word && isalpha((unsigned char)start[-1]))
        start--;
    return *at == '/' &&
           (at == word || strchr("\"',:=+@", at[-1]) || (start == word + 1 && *word == '-'));
}

const char *move_word(struct arena *arena, const struct move *move, const char *word)
{
    if (!word || !move->old.count)
        return word;
    struct buffer out = {0};
    for (const char *at = word; *at;) {
        size_t level = starts_path(word, at) ? level_of(move, at) : move->old.count;
        if (level == move->old.count) {
            buffer_append(&out, at++, 1);
            continue;
        }
        const char *folder = move->new.items[level];
        at += strlen(move->old.items[level]);
        buffer_format(&out, "%s", folder[1] || *at != '/' ? folder : "");
    }
    return buffer_finish(&out, arena);
}

void move_words(struct arena *arena, const struct move *move, struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        words->items[i] = move_word(arena, move, words->items[i]);
}

const char *move_if_there(struct arena *arena, const struct move *move, const char *word)
{
    const char *moved = move_word(arena, move, word), *path = strchr(moved, '/');
    return path && file_exists(path) ? moved : word;
}

void move_chain(struct arena *arena, struct move *earlier, const struct move *move)
{
    move_words(arena, move, &earlier->new);
    words_add_all(arena, &earlier->old, &move->old);
    words_add_all(arena, &earlier->new, &move->new);
}
