#include "campaign/allow.h"

#include "base/file.h"
#include "base/plain.h"
#include "base/warning.h"
#include "gen/allowed.h"
#include "gen/path.h"
#include "gen/recipe.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int denied_fd = -1;
static bool made_file; // In a folder that was no campaign yet.

static bool list_new_lines(struct arena *arena, const struct allowance *allowance,
                           struct words *lines, struct error *error)
{
    for (size_t i = 0; i < allowance->variables.count; i++) {
        const char *name = allowance->variables.items[i];
        if (!allowed_is_name(name))
            return error_set(error,
                             "--env takes only a variable's name; set its value in your shell, as "
                             "in: NAME=value callfuzz ... --env NAME");
        words_add(arena, lines, arena_format(arena, ALLOWED_VARIABLE "%s", name));
    }
    for (size_t i = 0; i < allowance->readable.count; i++) {
        const char *path = path_real(arena, allowance->readable.items[i]);
        if (access(path, F_OK) != 0)
            return error_set(error, "--allow-read: cannot find %s: %s", path, strerror(errno));
        if (strpbrk(path, "\r\n"))
            return error_set(
                error, "--allow-read takes no path with a line break; name a folder above it");
        words_add(arena, lines, arena_format(arena, ALLOWED_PATH "%s", path));
    }
    return true;
}

// Paths in a project go where it goes. True if any has changed.
static bool follow_move(struct arena *arena, const char *dir, struct words *lines)
{
    struct recipe recipe = {0};
    bool has_changed = false;
    if (lines->count)
        recipe_load(&recipe, file_join(arena, dir, "build.json"), NULL);
    for (size_t i = 0; recipe.move.has_project && i < lines->count; i++) {
        if (strncmp(lines->items[i], ALLOWED_PATH, strlen(ALLOWED_PATH)) != 0)
            continue;
        const char *old = lines->items[i] + strlen(ALLOWED_PATH);
        const char *path = move_if_there(arena, &recipe.move, old);
        if (strcmp(path, old) != 0 && !strpbrk(path, "\r\n")) {
            lines->items[i] = arena_format(arena, ALLOWED_PATH "%s", path);
            has_changed = true;
        }
    }
    recipe_free(&recipe);
    return has_changed;
}

static bool keep(struct arena *arena, const char *dir, const struct allowance *allowance,
                 bool is_dry_run, struct error *error)
{
    const char *path = file_join(arena, dir, ALLOWED_FILE);
    struct words lines = {0}, given = {0};
    if (!list_new_lines(arena, allowance, &given, error) ||
        !allowed_read(arena, dir, &lines, error))
        return false;
    bool has_moved = !is_dry_run && follow_move(arena, dir, &lines);
    size_t known = lines.count;
    for (size_t i = 0; i < given.count; i++)
        if (!words_contain(&lines, given.items[i]))
            words_add(arena, &lines, given.items[i]);
    if (lines.count == known && !has_moved)
        return true;
    if (is_dry_run) {
        struct words added = {lines.items + known, lines.count - known};
        printf("mkdir -p -- %s && printf '%%s\\n' '' %s >>%s &&\n", words_quote(arena, dir),
               words_for_shell(arena, &added), words_quote(arena, path));
        return true;
    }
    const char *text = arena_format(arena, "%s\n", words_join(arena, &lines, "\n"));
    if (strlen(text) > LIMIT_ALLOWED_SIZE)
        return error_set(error, "%s would pass %d KiB; allow a few folders in place of many files",
                         path, LIMIT_ALLOWED_SIZE >> 10);
    made_file = !file_exists(path);
    return file_make_folder(dir, error) && file_write(path, text, strlen(text), error);
}

// A harness opens the file anew, so that no other program inherits it.
static bool listen_for_denials(struct arena *arena, struct error *error)
{
    denied_fd = memfd_create("denied", MFD_CLOEXEC);
    if (denied_fd < 0 || ftruncate(denied_fd, sizeof(struct denied_reads)) != 0)
        return error_set(error, "cannot make a file in memory: %s", strerror(errno));
    setenv(DENIED_VARIABLE, arena_format(arena, "/proc/%d/fd/%d", (int)getpid(), denied_fd), 1);
    return true;
}

bool allow_begin(struct arena *arena, const char *dir, const struct allowance *allowance,
                 bool is_dry_run, struct error *error)
{
    return keep(arena, dir, allowance, is_dry_run, error) && listen_for_denials(arena, error);
}

void allow_print_denied(void)
{
    static struct denied_reads denied;
    static size_t printed;
    struct arena arena = {0};
    if (pread(denied_fd, &denied, sizeof denied, 0) != sizeof denied)
        return;
    for (; printed < DENIED_PATHS && *denied.items[printed].path; printed++) {
        const char *path = arena_format(&arena, "%.*s", (int)sizeof denied.items->path,
                                        denied.items[printed].path);
        const char *word = plain_text(&arena, words_quote(&arena, path));
        if (*path == '/')
            warning_print(
                "the library was denied a read; if it needs the file, add: --allow-read %s", word);
        else if (getenv(path))
            warning_print(
                "the library asked for a variable of yours; if it needs it, add: --env %s", word);
        else
            warning_print("the library asked for %s, which is allowed but not set", word);
    }
    arena_free(&arena);
}

void allow_end(const char *dir)
{
    struct arena arena = {0};
    allow_print_denied();
    if (made_file && !file_exists(file_join(&arena, dir, "harness"))) {
        unlink(file_join(&arena, dir, ALLOWED_FILE));
        rmdir(dir);
    }
    arena_free(&arena);
}
