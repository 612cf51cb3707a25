#include "gen/allowed.h"

#include "base/file.h"

bool allowed_is_name(const char *name)
{
    return *name && !strpbrk(name, "= \t\r\n");
}

// A harness reads the file too, and passes over what it does not understand.
static bool check_line(const char *line)
{
    if (strncmp(line, ALLOWED_VARIABLE, strlen(ALLOWED_VARIABLE)) == 0)
        return allowed_is_name(line + strlen(ALLOWED_VARIABLE));
    return !*line || *line == '#' || strncmp(line, ALLOWED_PATH "/", strlen(ALLOWED_PATH "/")) == 0;
}

bool allowed_read(struct arena *arena, const char *dir, struct words *lines, struct error *error)
{
    const char *path = arena_format(arena, "%s/" ALLOWED_FILE, dir);
    struct buffer file = {0};
    bool done = !file_exists(path) || file_read(path, LIMIT_ALLOWED_SIZE, &file, error);
    char *text = arena_format(arena, "%s", allowed_skip_mark(buffer_text(&file)));
    if (done && memchr(buffer_text(&file), 0, file.size))
        done = error_set(error, "%s is not plain text; save it as UTF-8", path);
    for (char *line; done && text && *text && (line = strsep(&text, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        words_add(arena, lines, line);
        done = check_line(line) ||
               error_set(error, "%s:%zu: expected 'env NAME' or 'read /ABSOLUTE/PATH'", path,
                         lines->count);
    }
    buffer_free(&file);
    return done;
}

struct words allowed_variables(struct arena *arena, const char *dir)
{
    struct words lines = {0}, names = {0};
    if (dir)
        allowed_read(arena, dir, &lines, NULL);
    for (size_t i = 0; i < lines.count; i++)
        if (strncmp(lines.items[i], ALLOWED_VARIABLE, strlen(ALLOWED_VARIABLE)) == 0)
            words_add(arena, &names, lines.items[i] + strlen(ALLOWED_VARIABLE));
    return names;
}
