#include "project/tree.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/suffixes.h"
#include "base/table.h"
#include "gen/binary.h"
#include "gen/path.h"
#include "project/lists.h"
#include "project/project.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

#define LEFT_OUT                                                                                   \
    ".git .hg .svn .deps .libs CMakeFiles CMakeCache.txt autom4te.cache config.status "            \
    "config.cache *.o *.lo *.la *.a *.so *.so.[0-9]* *.gcda *.gcno"
// No library is made of these, and a CI job writes some of them.
#define INERT "*.sarif *.md *.rst *.log *known*.txt .github* .gitlab*"
#define LIMIT_TREE_SIZE (UINT64_C(4) << 30)

enum {
    LIMIT_TREE_FILES = 200000,
    HASH_DIGITS = 16,
};

static bool holds(struct arena *arena, const FTSENT *folder, const char *name)
{
    return file_exists(file_join(arena, folder->fts_path, name));
}

static bool is_made(struct arena *arena, const FTSENT *entry)
{
    static const char *const marks[] = {"CMakeCache.txt", "meson-private", "learned.rules",
                                        "pyvenv.cfg", "callfuzz_fuzzer.options"};
    if (words_match(entry->fts_name, LEFT_OUT))
        return true;
    if (entry->fts_info != FTS_D)
        return entry->fts_info == FTS_F && entry->fts_statp->st_mode & S_IXUSR &&
               binary_is_one(entry->fts_path);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (holds(arena, entry, marks[i]))
            return true;
    return holds(arena, entry, PROJECT_FILE) && holds(arena, entry, PROJECT_FOLDER);
}

static const char *link_target(struct arena *arena, const char *path)
{
    char target[PATH_MAX] = "";
    return readlink(path, target, sizeof target - 1) > 0 ? arena_format(arena, "%s", target) : ".";
}

// From the copy, such a link would lead elsewhere, or to the user's own files.
static bool leaves_copy(struct arena *arena, const struct tree *tree, const char *link)
{
    const char *root = file_join(arena, tree->folder, "");
    return *link_target(arena, link) == '/' ||
           strncmp(file_join(arena, path_real(arena, link), ""), root, strlen(root)) != 0;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool list_files(struct arena *arena, struct tree *tree, struct error *error)
{
    FTS *walk = fts_open((char *[]){(char *)tree->folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR,
                         compare_entries);
    uint64_t size = 0;
    bool fits = true;
    for (FTSENT *entry; fits && walk && (entry = fts_read(walk));) {
        if (entry->fts_level == 0 ||
            !(entry->fts_info == FTS_D || entry->fts_info == FTS_F || entry->fts_info == FTS_SL))
            continue;
        if (entry->fts_info == FTS_SL && leaves_copy(arena, tree, entry->fts_path)) {
            fts_set(walk, entry, FTS_FOLLOW);
            continue;
        }
        if (is_made(arena, entry)) {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        const char *name = arena_format(arena, "%s", entry->fts_path + strlen(tree->folder) + 1);
        ARENA_PUSH(arena, tree->files, tree->count,
                   ((struct tree_file){name, .status = *entry->fts_statp}));
        size += (uint64_t)entry->fts_statp->st_size;
        fits = size <= LIMIT_TREE_SIZE && tree->count <= LIMIT_TREE_FILES;
    }
    if (walk)
        fts_close(walk);
    return fits || error_set(error,
                             "%s has over 4 GiB or %d files; give --project the library's own "
                             "folder",
                             tree->folder, LIMIT_TREE_FILES);
}

// By contents, since a checkout in CI makes every file new.
bool tree_scan(struct arena *arena, const char *folder, struct tree *tree, struct error *error)
{
    *tree = (struct tree){.folder = folder};
    struct buffer bytes = {0};
    regex_t inclusion;
    regcomp(&inclusion, "include[ \t]*[\"<][^\">]*\\.c(c|pp|xx)?[\">]",
            REG_EXTENDED | REG_NOSUB | REG_NEWLINE);
    bool done = list_files(arena, tree, error);
    for (struct tree_file *file = tree->files; done && file < tree->files + tree->count; file++) {
        const char *path = file_join(arena, folder, file->name);
        if (S_ISLNK(file->status.st_mode))
            file->hash = hash_text(link_target(arena, path), 0);
        else if (S_ISREG(file->status.st_mode) &&
                 (done = file_read(path, LIMIT_TREE_SIZE, &bytes, error)))
            file->hash = hash_bytes(bytes.data, bytes.size, file->status.st_mode & S_IXUSR);
        if (done && S_ISREG(file->status.st_mode) && words_match(file->name, CODE_FILES))
            tree->includes_sources |= regexec(&inclusion, buffer_text(&bytes), 0, NULL, 0) == 0;
        if (!words_match(file->name, INERT))
            tree->hash = hash_text(file->name, hash_number(file->hash, tree->hash));
    }
    regfree(&inclusion);
    buffer_free(&bytes);
    return done;
}

bool tree_has(const struct tree *tree, const char *globs)
{
    for (size_t i = 0; i < tree->count; i++)
        if (words_match(tree->files[i].name, globs))
            return true;
    return false;
}

static bool copy_file(struct arena *arena, const struct tree *tree, const struct tree_file *file,
                      const char *to, bool keeps_time, struct error *error)
{
    const char *from = file_join(arena, tree->folder, file->name);
    if (S_ISDIR(file->status.st_mode))
        return file_make_folder(to, error);
    unlink(to); // The build may have put a link there.
    if (S_ISLNK(file->status.st_mode))
        return file_link(link_target(arena, from), to, error);
    if (!file_copy(from, to, error))
        return false;
    chmod(to, (file->status.st_mode & ACCESSPERMS) | S_IWUSR);
    if (keeps_time)
        utimensat(AT_FDCWD, to, (struct timespec[]){file->status.st_mtim, file->status.st_mtim}, 0);
    return true;
}

// Each is a hash and a name.
static struct words list_entries(struct arena *arena, const struct tree *tree)
{
    struct words entries = {0};
    for (const struct tree_file *file = tree->files; file < tree->files + tree->count; file++)
        words_add(arena, &entries,
                  arena_format(arena, "%0*" PRIx64 "%s", HASH_DIGITS, file->hash, file->name));
    return entries;
}

static struct table index_by_name(const struct words *entries)
{
    struct table table = {0};
    for (size_t i = 0; i < entries->count; i++)
        if (strlen(entries->items[i]) > HASH_DIGITS)
            table_put(&table, hash_text(entries->items[i] + HASH_DIGITS, 0),
                      (void *)entries->items[i]);
    return table;
}

bool tree_has_only_edits(struct arena *arena, const struct tree *tree, const char *home)
{
    struct words old = lists_load(arena, file_join(arena, home, "files"));
    struct words entries = list_entries(arena, tree);
    struct table copied = index_by_name(&old), present = index_by_name(&entries);
    bool only_edits = true;
    for (size_t i = 0; i < old.count; i++) {
        const char *name = old.items[i] + strnlen(old.items[i], HASH_DIGITS);
        only_edits &= table_get(&present, hash_text(name, 0)) || words_match(name, INERT);
    }
    for (size_t i = 0; i < entries.count; i++) {
        const struct tree_file *file = &tree->files[i];
        const char *last = table_get(&copied, hash_text(file->name, 0));
        only_edits &=
            words_match(file->name, INERT) ||
            (last && (strcmp(last, entries.items[i]) == 0 ||
                      (S_ISREG(file->status.st_mode) && words_match(file->name, CODE_FILES))));
    }
    table_free(&copied);
    table_free(&present);
    return only_edits;
}

static void touch_sources(struct arena *arena, const struct tree *tree, const char *home)
{
    for (size_t i = 0; i < tree->count; i++)
        if (words_match(tree->files[i].name, SOURCE_FILES))
            utimensat(AT_FDCWD, arena_format(arena, "%s/tree/%s", home, tree->files[i].name), NULL,
                      AT_SYMLINK_NOFOLLOW);
}

bool tree_copy(struct arena *arena, const struct tree *tree, const char *home, bool tracks_includes,
               struct error *error)
{
    const char *list = file_join(arena, home, "files");
    struct words old = lists_load(arena, list), entries = list_entries(arena, tree);
    struct table copied = index_by_name(&old);
    bool done = file_make_folder(file_join(arena, home, "tree"), error), may_be_included = false;
    for (size_t i = 0; done && i < entries.count; i++) {
        const struct tree_file *file = &tree->files[i];
        const char *last = table_get(&copied, hash_text(file->name, 0));
        if (last && strcmp(last, entries.items[i]) == 0)
            continue;
        may_be_included |= last && words_match(file->name, CODE_FILES) &&
                           (tree->includes_sources || !words_match(file->name, SOURCE_FILES));
        done = copy_file(arena, tree, file, arena_format(arena, "%s/tree/%s", home, file->name),
                         !old.count, error);
    }
    table_free(&copied);
    if (may_be_included && !tracks_includes)
        touch_sources(arena, tree, home);
    return done && lists_save(&entries, list, error);
}
