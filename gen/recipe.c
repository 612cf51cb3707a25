// One table of keys drives writing, reading and comparing.
#include "gen/recipe.h"

#include "base/file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT "callfuzz build"

enum {
    VERSION = 1,
    LIMIT_RECIPE_SIZE = 16 << 20,
};

struct key {
    const char *name;
    size_t offset;
    bool is_list; // A struct words, else a string or NULL.
};

static const struct key request_keys[] = {
    {"headers", offsetof(struct request, headers), true},
    {"libraries", offsetof(struct request, libraries), true},
    {"packages", offsetof(struct request, packages), true},
    {"only", offsetof(struct request, only), true},
    {"skip", offsetof(struct request, skip), true},
    {"flags", offsetof(struct request, flags), true},
    {"backend", offsetof(struct request, backend), false},
    {"compiler", offsetof(struct request, compiler), false},
    {"init", offsetof(struct request, init), false},
    {0},
};

static const struct key recipe_keys[] = {
    {"backend", offsetof(struct recipe, backend), false},
    {"target", offsetof(struct recipe, target), false},
    {"cmplog", offsetof(struct recipe, cmplog), false},
    {"compiler", offsetof(struct recipe, compiler), false},
    {"headers", offsetof(struct recipe, headers), true},
    {"includes", offsetof(struct recipe, includes), true},
    {"libraries", offsetof(struct recipe, libraries), true},
    {"compile_flags", offsetof(struct recipe, compile_flags), true},
    {"link_flags", offsetof(struct recipe, link_flags), true},
    {"inputs", offsetof(struct recipe, inputs), true},
    {"stamps", offsetof(struct recipe, stamps), true},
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

// A path need not be UTF-8, which a JSON string must. One that is not becomes a list of bytes.
static json_t *text_to_json(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    if (json || !text)
        return json;
    json = json_array();
    for (; *text; text++)
        json_array_append_new(json, json_integer((unsigned char)*text));
    return json;
}

static const char *text_from_json(struct arena *arena, const json_t *json)
{
    if (json_is_string(json))
        return arena_format(arena, "%s", json_string_value(json));
    if (!json_is_array(json))
        return NULL;
    char *text = arena_alloc(arena, json_array_size(json) + 1);
    for (size_t i = 0; i < json_array_size(json); i++)
        text[i] = (char)json_integer_value(json_array_get(json, i));
    return text;
}

static json_t *words_to_json(const struct words *words)
{
    json_t *list = json_array();
    for (size_t i = 0; i < words->count; i++)
        json_array_append_new(list, text_to_json(words->items[i]));
    return list;
}

static json_t *write_keys(json_t *json, const struct key *keys, const void *owner)
{
    for (const struct key *key = keys; key->name; key++) {
        const void *field = (const char *)owner + key->offset;
        json_object_set_new(json, key->name,
                            key->is_list ? words_to_json(field)
                                         : text_to_json(*(const char *const *)field));
    }
    return json;
}

static bool read_keys(struct arena *arena, const json_t *json, const struct key *keys, void *owner)
{
    for (const struct key *key = keys; key->name; key++) {
        void *field = (char *)owner + key->offset;
        const json_t *value = json_object_get(json, key->name);
        if (!key->is_list) {
            *(const char **)field = text_from_json(arena, value);
            continue;
        }
        if (!json_is_array(value))
            return false;
        for (size_t i = 0; i < json_array_size(value); i++) {
            const char *text = text_from_json(arena, json_array_get(value, i));
            if (!text)
                return false;
            words_add(arena, field, text);
        }
    }
    return true;
}

bool recipe_answers(const struct recipe *recipe, const struct request *request)
{
    json_t *old = write_keys(json_object(), request_keys, &recipe->request);
    json_t *asked = write_keys(json_object(), request_keys, request);
    bool same = json_equal(old, asked);
    json_decref(old);
    json_decref(asked);
    return same;
}

bool recipe_save(const struct recipe *recipe, const char *path, struct error *error)
{
    json_t *root = json_pack("{s:s, s:i, s:o}", "format", FORMAT, "version", VERSION, "request",
                             write_keys(json_object(), request_keys, &recipe->request));
    char *text = json_dumps(write_keys(root, recipe_keys, recipe), JSON_INDENT(1));
    bool saved = text ? file_write(path, text, strlen(text), error)
                      : error_set(error, "cannot write %s: out of memory", path);
    free(text);
    json_decref(root);
    return saved;
}

static enum recipe_status read_recipe(struct recipe *recipe, const json_t *root, const char *path,
                                      struct error *error)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    bool is_ours = format && strcmp(format, FORMAT) == 0;
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (is_ours && version > VERSION) {
        error_format(error, "%s has format version %lld, from a newer callfuzz; upgrade to use it",
                     path, version);
        return RECIPE_TOO_NEW;
    }
    struct arena *arena = &recipe->arena;
    if (is_ours && version == VERSION && read_keys(arena, root, recipe_keys, recipe) &&
        read_keys(arena, json_object_get(root, "request"), request_keys, &recipe->request) &&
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
