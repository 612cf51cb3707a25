// One table of keys drives writing, reading and comparing.
#include "gen/recipe.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/json_file.h"
#include "base/record.h"
#include "base/version.h"
#include "gen/backends/backend.h"
#include "gen/path.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT "callfuzz build"

enum {
    VERSION = 1,
    LIMIT_RECIPE_SIZE = 16 << 20,
};

static const struct member request_keys[] = {
    {"headers", offsetof(struct request, headers), MEMBER_WORDS},
    {"libraries", offsetof(struct request, libraries), MEMBER_WORDS},
    {"packages", offsetof(struct request, packages), MEMBER_WORDS},
    {"only", offsetof(struct request, only), MEMBER_WORDS},
    {"skip", offsetof(struct request, skip), MEMBER_WORDS},
    {"flags", offsetof(struct request, flags), MEMBER_WORDS},
    {"backend", offsetof(struct request, backend), MEMBER_TEXT},
    {"compiler", offsetof(struct request, compiler), MEMBER_TEXT},
    {"init", offsetof(struct request, init), MEMBER_TEXT},
    {0},
};

// Older files lack these.
static const struct member move_keys[] = {
    {"moved_from", offsetof(struct move, old), MEMBER_WORDS},
    {"moved_to", offsetof(struct move, new), MEMBER_WORDS},
    {0},
};

static const struct member recipe_keys[] = {
    {"dir", offsetof(struct recipe, dir), MEMBER_TEXT},
    {"backend", offsetof(struct recipe, backend), MEMBER_TEXT},
    {"target", offsetof(struct recipe, target), MEMBER_TEXT},
    {"cmplog", offsetof(struct recipe, cmplog), MEMBER_TEXT},
    {"compiler", offsetof(struct recipe, compiler), MEMBER_TEXT},
    {"cxx_standard", offsetof(struct recipe, cxx_standard), MEMBER_TEXT},
    {"headers", offsetof(struct recipe, headers), MEMBER_WORDS},
    {"includes", offsetof(struct recipe, includes), MEMBER_WORDS},
    {"libraries", offsetof(struct recipe, libraries), MEMBER_WORDS},
    {"compile_flags", offsetof(struct recipe, compile_flags), MEMBER_WORDS},
    {"link_flags", offsetof(struct recipe, link_flags), MEMBER_WORDS},
    {"inputs", offsetof(struct recipe, inputs), MEMBER_WORDS},
    {"stamps", offsetof(struct recipe, stamps), MEMBER_WORDS},
    {0},
};

static const char *stamp_of(struct arena *arena, const char *path)
{
    struct stat status;
    struct buffer bytes = {0};
    const char *stamp = "missing";
    if (stat(path, &status) == 0 && file_read(path, SIZE_MAX / 2, &bytes, NULL))
        stamp = arena_format(arena, "%zu %lld.%09ld #%016" PRIx64, bytes.size,
                             (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                             hash_bytes(bytes.data, bytes.size, 0));
    buffer_free(&bytes);
    return stamp;
}

// A stamp of callfuzz 0.1 has no hash, so there the size and time have to do for the contents.
static bool is_unchanged(const struct recipe *recipe, size_t input, bool by_contents)
{
    struct arena arena = {0};
    const char *old = recipe->stamps.items[input], *hash = strchr(old, '#');
    const char *now = stamp_of(&arena, recipe->inputs.items[input]);
    bool same = by_contents ? strstr(now, hash ? hash : old) != NULL : strcmp(now, old) == 0;
    arena_free(&arena);
    return same;
}

bool recipe_is_traced(const struct recipe *recipe)
{
    return backend_of_recipe(recipe)->is_traced;
}

const char *recipe_source_name(struct arena *arena, const struct recipe *recipe, const char *stem)
{
    return arena_format(arena, "%s.%s", stem, recipe->cxx_standard ? "cc" : "c");
}

// Newer compilers default to C23, in which a header cannot define `bool`.
const char *recipe_standard(struct arena *arena, const struct recipe *recipe)
{
    return arena_format(arena, "-std=%s", recipe->cxx_standard ? recipe->cxx_standard : "gnu17");
}

void recipe_add_inputs(struct recipe *recipe, const struct words *paths)
{
    struct arena *arena = &recipe->arena;
    for (size_t i = 0; i < paths->count; i++) {
        words_add(arena, &recipe->inputs, arena_format(arena, "%s", paths->items[i]));
        words_add(arena, &recipe->stamps, stamp_of(arena, paths->items[i]));
    }
}

bool recipe_has_changed(const struct recipe *recipe, const char *path)
{
    for (size_t i = 0; i < recipe->inputs.count; i++)
        if (strcmp(recipe->inputs.items[i], path) == 0)
            return !is_unchanged(recipe, i, false);
    return true;
}

const char *recipe_changed_input(const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->inputs.count; i++)
        if (!is_unchanged(recipe, i, false))
            return recipe->inputs.items[i];
    return NULL;
}

// callfuzz itself, and the files of the runtime folder that it had then.
static bool is_callfuzz(const struct recipe *recipe, const char *path)
{
    size_t folder = (size_t)(file_name(path) - path);
    for (size_t i = 0; i < recipe->inputs.count; i++)
        if (strncmp(recipe->inputs.items[i], path, folder) == 0 &&
            strcmp(recipe->inputs.items[i] + folder, "data-begin.o") == 0)
            return true;
    return strcmp(path, RECIPE_SELF) == 0;
}

const char *recipe_changed_library(const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->inputs.count; i++) {
        const char *path = recipe->inputs.items[i];
        if ((file_exists(path) || words_contain(&recipe->libraries, path)) &&
            !is_unchanged(recipe, i, true) && !is_callfuzz(recipe, path))
            return path;
    }
    return NULL;
}

bool recipe_answers(const struct recipe *recipe, const struct request *request)
{
    json_t *old = record_write(json_object(), request_keys, &recipe->request);
    json_t *asked = record_write(json_object(), request_keys, request);
    bool same = json_equal(old, asked);
    json_decref(old);
    json_decref(asked);
    return same;
}

bool recipe_save(const struct recipe *recipe, const char *path, struct error *error)
{
    json_t *root = json_pack("{s:s, s:i, s:o}", "format", FORMAT, "version", VERSION, "request",
                             record_write(json_object(), request_keys, &recipe->request));
    record_write(root, move_keys, &recipe->request.moves);
    return json_file_save(path, record_write(root, recipe_keys, recipe), JSON_INDENT(1), error);
}

static enum recipe_status read_recipe(struct recipe *recipe, const json_t *root, const char *path,
                                      struct error *error)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    bool is_ours = format && strcmp(format, FORMAT) == 0;
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (is_ours && !version_check(path, version, VERSION, error))
        return RECIPE_TOO_NEW;
    struct arena *arena = &recipe->arena;
    struct move moves = {0};
    if (record_read(arena, root, move_keys, &moves) && moves.old.count == moves.new.count)
        recipe->request.moves = moves;
    if (is_ours && version == VERSION && record_read(arena, root, recipe_keys, recipe) &&
        record_read(arena, json_object_get(root, "request"), request_keys, &recipe->request) &&
        recipe->backend && backend_named(recipe->backend) && recipe->compiler &&
        recipe->inputs.count == recipe->stamps.count)
        return RECIPE_LOADED;
    error_format(error, "%s is damaged; run 'callfuzz build' again", path);
    return RECIPE_UNREADABLE;
}

// callfuzz 0.1 did not store it, but the harness's debugging information names a file in its stage.
static const char *folder_in_harness(struct arena *arena, const char *dir)
{
    static const char mark[] = "/" RECIPE_STAGE "/gen/";
    struct buffer bytes = {0};
    file_read(arena_format(arena, "%s/harness", dir), SIZE_MAX / 2, &bytes, NULL);
    const char *start = buffer_text(&bytes), *end = start + bytes.size, *folder = dir;
    for (const char *found;
         folder == dir && (found = memmem(start, (size_t)(end - start), mark, strlen(mark)));
         start = found + strlen(found)) {
        const char *before = memrchr(start, 0, (size_t)(found - start));
        if (before && before[1] == '/')
            folder = arena_format(arena, "%.*s", (int)(found - before - 1), before + 1);
    }
    buffer_free(&bytes);
    return folder;
}

static void move_members(struct recipe *recipe, const struct member *members, void *record)
{
    for (const struct member *member = members; member->key; member++) {
        void *field = (char *)record + member->offset;
        if (member->kind == MEMBER_WORDS)
            move_words(&recipe->arena, &recipe->move, field);
        else
            *(const char **)field = move_word(&recipe->arena, &recipe->move, *(const char **)field);
    }
}

static void follow_move(struct recipe *recipe, const char *path)
{
    struct arena *arena = &recipe->arena;
    const char *dir = path_real(arena, path_folder(arena, path));
    const char *old = recipe->dir ? recipe->dir : folder_in_harness(arena, dir);
    struct words files = {0};
    words_add_all(arena, &files, &recipe->request.headers);
    for (size_t i = 0; strcmp(old, dir) != 0 && i < recipe->inputs.count; i++)
        if (!is_callfuzz(recipe, recipe->inputs.items[i]))
            words_add(arena, &files, recipe->inputs.items[i]);
    recipe->move = move_find(arena, old, dir, &files);
    move_members(recipe, request_keys, &recipe->request);
    move_members(recipe, recipe_keys, recipe);
    if (recipe->move.has_project)
        move_chain(arena, &recipe->request.moves, &recipe->move);
    recipe->dir = dir;
}

enum recipe_status recipe_load(struct recipe *recipe, const char *path, struct error *error)
{
    struct buffer text = {0};
    enum recipe_status status = RECIPE_UNREADABLE;
    if (file_read(path, LIMIT_RECIPE_SIZE, &text, error)) {
        json_t *root = json_loadb(buffer_text(&text), text.size, 0, NULL);
        status = read_recipe(recipe, root, path, error);
        json_decref(root);
    }
    buffer_free(&text);
    if (status == RECIPE_LOADED)
        follow_move(recipe, path);
    return status;
}

void recipe_free(struct recipe *recipe)
{
    arena_free(&recipe->arena);
    *recipe = (struct recipe){0};
}
