// Reads `api.json`. A reader notes the first thing that is wrong and goes on with a harmless value,
// so that each step can be written straight through.
#include "base/buffer.h"
#include "base/file.h"
#include "prog/api_json.h"
#include "prog/wire.h"

#include <jansson.h>
#include <string.h>

enum {
    LIMIT_API_SIZE = 256 << 20,
    LIMIT_TYPE_NAME = 1 << 14,
};

struct reader {
    struct api *api;
    const char *wrong; // What is, or NULL.
};

static void reject(struct reader *reader, const char *what)
{
    if (!reader->wrong)
        reader->wrong = what;
}

static bool get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

// 0 when absent.
static uint32_t get_number(struct reader *reader, const json_t *object, const char *key,
                           uint32_t most)
{
    json_int_t number = json_integer_value(json_object_get(object, key));
    if (number >= 0 && number <= most)
        return (uint32_t)number;
    reject(reader, key);
    return 0;
}

static const char *get_text(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (text)
        return text;
    reject(reader, key);
    return "";
}

// Undoes the writer's bytes_to_json.
static const char *get_bytes(struct reader *reader, const json_t *object, const char *key)
{
    char *text = arena_format(&reader->api->arena, "%s", get_text(reader, object, key));
    char *out = text;
    for (const uint8_t *in = (const uint8_t *)text; *in; in++) {
        bool pair = (in[0] & 0xfe) == 0xc2;
        *out++ = (char)(pair ? in[0] << 6 | (in[1] & 0x3f) : in[0]);
        in += pair;
    }
    *out = 0;
    return text;
}

static const struct type *find_type(struct reader *reader, const char *name)
{
    const struct type *type = name ? api_type(reader->api, name) : NULL;
    if (type && strlen(name) <= LIMIT_TYPE_NAME)
        return type;
    reject(reader, name ? name : "type");
    return api_add_type(reader->api, &(struct type){.name = "void"});
}

static const struct type *get_type(struct reader *reader, const json_t *object, const char *key)
{
    return find_type(reader, get_text(reader, object, key));
}

static const struct type *read_function_type(struct reader *reader, const json_t *json)
{
    const json_t *members = json_object_get(json, "members");
    size_t count = json_array_size(members);
    const struct type **params = arena_alloc(&reader->api->arena, count * sizeof(struct type *));
    for (size_t i = 0; i < count; i++)
        params[i] = find_type(reader, json_string_value(json_array_get(members, i)));
    return api_function_type(reader->api, get_type(reader, json, "target"), params, (uint32_t)count,
                             get_flag(json, "variadic"));
}

static const struct type *read_named_type(struct reader *reader, const json_t *json,
                                          enum type_kind kind)
{
    struct type type = {
        .name = get_text(reader, json, "name"),
        .kind = kind,
        .size = get_number(reader, json, "size", UINT32_MAX),
        .align = get_number(reader, json, "align", UINT32_MAX),
        .is_signed = get_flag(json, "signed"),
        .is_system = get_flag(json, "system"),
    };
    bool odd_integer = type_is_integer(&type) && (type.size < 1 || type.size > 8);
    if (odd_integer || (type.align & (type.align - 1)) || (kind == TYPE_VOID && type.size))
        reject(reader, type.name);
    return api_add_type(reader->api, &type);
}

static const struct type *read_type(struct reader *reader, const json_t *json)
{
    struct api *api = reader->api;
    const char *kind_name = get_text(reader, json, "kind");
    if (strcmp(kind_name, "typedef") == 0)
        return api_add_typedef(api, get_text(reader, json, "name"),
                               get_type(reader, json, "target"), get_flag(json, "system"));
    enum type_kind kind = TYPE_VOID;
    while (api_kind_names[kind] && strcmp(api_kind_names[kind], kind_name) != 0)
        kind++;
    if (!api_kind_names[kind])
        reject(reader, kind_name);
    if (kind == TYPE_POINTER)
        return api_pointer_to(api, get_type(reader, json, "target"), get_flag(json, "const"));
    if (kind == TYPE_ARRAY)
        return api_array_of(api, get_type(reader, json, "target"),
                            get_number(reader, json, "count", UINT32_MAX));
    return kind == TYPE_FUNCTION ? read_function_type(reader, json)
                                 : read_named_type(reader, json, kind);
}

static bool field_fits(const struct type *owner, const struct member *field)
{
    uint32_t size =
        field->bit_width ? (field->bit_offset + field->bit_width + 7U) / 8 : field->type->size;
    return (uint64_t)field->offset + size <= owner->size;
}

static void read_members(struct reader *reader, const struct type *type, const json_t *members)
{
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *json = json_array_get(members, i);
        struct member member = {
            .name = get_text(reader, json, "name"),
            .value = json_integer_value(json_object_get(json, "value")),
            .offset = get_number(reader, json, "offset", UINT32_MAX),
            .bit_offset = (uint8_t)get_number(reader, json, "bit_offset", 7),
            .bit_width = (uint8_t)get_number(reader, json, "bit_width", 128),
            .anonymous = get_flag(json, "anonymous"),
        };
        if (type->kind != TYPE_ENUM) {
            member.type = get_type(reader, json, "type");
            if (!field_fits(type, &member))
                reject(reader, type->name);
        }
        api_add_member(reader->api, type, &member);
    }
}

static void read_types(struct reader *reader, const json_t *types)
{
    for (size_t i = 0; i < json_array_size(types) && !reader->wrong; i++)
        read_type(reader, json_array_get(types, i));
    // Fields come second, because they may name types that come later.
    for (size_t i = 0; i < json_array_size(types) && !reader->wrong; i++) {
        const json_t *json = json_array_get(types, i);
        const struct type *type = get_type(reader, json, "name");
        if (type->members && type->kind != TYPE_FUNCTION)
            read_members(reader, type, json_object_get(json, "members"));
    }
    static const struct {
        const char *name;
        enum type_kind kind;
    } required[] = {
        {"void", TYPE_VOID}, {"char", TYPE_INT}, {"unsigned char", TYPE_INT},
        {"int", TYPE_INT},   {"long", TYPE_INT}, {"struct _IO_FILE", TYPE_STRUCT},
    };
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (find_type(reader, required[i].name)->kind != required[i].kind)
            reject(reader, required[i].name);
}

static struct param read_param(struct reader *reader, const json_t *json, uint32_t count)
{
    struct param param = {
        .name = get_text(reader, json, "name"),
        .type = get_type(reader, json, "type"),
        .min_count = get_number(reader, json, "min_count", UINT32_MAX),
        .nonnull = get_flag(json, "nonnull"),
        .is_format = get_flag(json, "format"),
        .is_va_list = get_flag(json, "va_list"),
        .noreturn = get_flag(json, "noreturn"),
        .size_param = -1,
    };
    if (json_object_get(json, "size_param"))
        param.size_param = (int16_t)get_number(reader, json, "size_param", count - 1);
    return param;
}

static void read_function(struct reader *reader, const json_t *json)
{
    const json_t *list = json_object_get(json, "params");
    struct param params[LIMIT_ARGUMENTS];
    struct function function = {
        .name = get_text(reader, json, "name"),
        .result = get_type(reader, json, "result"),
        .params = params,
        .param_count = (uint32_t)MIN_OF(json_array_size(list), LIMIT_ARGUMENTS),
        .variadic = get_flag(json, "variadic"),
        .is_inline = get_flag(json, "inline"),
        .noreturn = get_flag(json, "noreturn"),
        .allocates = get_flag(json, "allocates"),
        .deprecated = get_flag(json, "deprecated"),
    };
    if (json_array_size(list) > LIMIT_ARGUMENTS)
        reject(reader, function.name);
    for (uint32_t i = 0; i < function.param_count; i++)
        params[i] = read_param(reader, json_array_get(list, i), function.param_count);
    api_add_function(reader->api, &function);
}

static void read_constant(struct reader *reader, const json_t *json)
{
    struct constant constant = {
        .name = get_text(reader, json, "name"),
        .text = json_object_get(json, "text") ? get_bytes(reader, json, "text") : NULL,
        .value = json_integer_value(json_object_get(json, "value")),
    };
    api_add_constant(reader->api, &constant);
}

static void read_skipped(struct reader *reader, const json_t *json)
{
    struct skipped skipped = {get_text(reader, json, "function"), get_bytes(reader, json, "reason"),
                              get_flag(json, "defined")};
    api_add_skipped(reader->api, &skipped);
}

static void read_each(struct reader *reader, const json_t *root, const char *key,
                      void (*read_one)(struct reader *, const json_t *))
{
    const json_t *list = json_object_get(root, key);
    if (!json_is_array(list))
        reject(reader, key);
    for (size_t i = 0; i < json_array_size(list) && !reader->wrong; i++)
        read_one(reader, json_array_get(list, i));
}

static struct api *read_api(const json_t *root, const char *path, struct error *error)
{
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version > API_JSON_VERSION) {
        error_format(error, "%s has format version %lld, from a newer callfuzz; upgrade to use it",
                     path, version);
        return NULL;
    }
    struct reader reader = {api_new(0), version < 1 ? "version" : NULL};
    reader.api->pointer_size = get_number(&reader, root, "pointer_size", 8);
    if (reader.api->pointer_size < 4)
        reject(&reader, "pointer_size");
    read_types(&reader, json_object_get(root, "types"));
    read_each(&reader, root, "functions", read_function);
    read_each(&reader, root, "constants", read_constant);
    read_each(&reader, root, "skipped", read_skipped);
    if (reader.wrong) {
        error_format(error, "%s is damaged at \"%s\"; run `callfuzz build` again", path,
                     reader.wrong);
        api_free(reader.api);
        return NULL;
    }
    api_finish(reader.api);
    return reader.api;
}

struct api *api_load(const char *path, struct error *error)
{
    struct buffer text = {0};
    json_t *root = NULL;
    if (file_read(path, LIMIT_API_SIZE, &text, error)) {
        json_error_t cause;
        root = json_loadb((const char *)text.data, text.size, 0, &cause);
        if (!root)
            error_format(error, "%s:%d:%d: %s; run `callfuzz build` again", path, cause.line,
                         cause.column, cause.text);
    }
    buffer_free(&text);
    struct api *api = root ? read_api(root, path, error) : NULL;
    json_decref(root);
    return api;
}
