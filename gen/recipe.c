// One table of keys drives writing, reading and comparing.
#include "gen/recipe.h"

#include "base/file.h"
#include "base/json_file.h"
#include "base/record.h"
#include "base/version.h"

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

static const struct member recipe_keys[] = {
    {"backend", offsetof(struct recipe, backend), MEMBER_TEXT},
    {"target", offsetof(struct recipe, target), MEMBER_TEXT},
    {"cmplog", offsetof(struct recipe, cmplog), MEMBER_TEXT},
    {"compiler", offsetof(struct recipe, compiler), MEMBER_TEXT},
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
    if (stat(path, &status) != 0)
        return "missing";
    return arena_format(arena, "%lld %lld.%09ld", (long long)status.st_size,
                        (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool recipe_is_traced(const struct recipe *recipe)
{
    return recipe->backend && strcmp(recipe->backend, BACKEND_AFL) != 0;
}

void recipe_add_inputs(struct recipe *recipe, const struct words *paths)
{
    struct arena *arena = &recipe->arena;
    for (size_t i = 0; i < paths->count; i++) {
        words_add(arena, &recipe->inputs, arena_format(arena, "%s", paths->items[i]));
        words_add(arena, &recipe->stamps, stamp_of(arena, paths->items[i]));
    }
}

const char *recipe_changed_input(const struct recipe *recipe)
{
    struct arena arena = {0};
    const char *changed = NULL;
    for (size_t i = 0; i < recipe->inputs.count && !changed; i++)
        if (strcmp(stamp_of(&arena, recipe->inputs.items[i]), recipe->stamps.items[i]) != 0)
            changed = recipe->inputs.items[i];
    arena_free(&arena);
    return changed;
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
    return json_file_save(path, record_write(root, recipe_keys, recipe), JSON_INDENT(1), error);
}

static enum recipe_status read_recipe(struct recipe *recipe, const json_t *root, const char *path,
                                      struct error *error)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    bool is_ours = format && strcmp(format, FORMAT) == 0;
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (is_ours && !version_check(path, version, VERSION, error)) {
        return RECIPE_TOO_NEW;
    }
    struct arena *arena = &recipe->arena;
    if (is_ours && version == VERSION && record_read(arena, root, recipe_keys, recipe) &&
        record_read(arena, json_object_get(root, "request"), request_keys, &recipe->request) &&
        recipe->backend && recipe->compiler && recipe->inputs.count == recipe->stamps.count)
        return RECIPE_LOADED;
    error_format(error, "%s is damaged; run 'callfuzz build' again", path);
    return RECIPE_UNREADABLE;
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
    return status;
}

void recipe_free(struct recipe *recipe)
{
    arena_free(&recipe->arena);
    *recipe = (struct recipe){0};
}
