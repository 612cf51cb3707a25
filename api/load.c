// Reads `api.json`. A reader notes the first thing that is wrong and goes on with a harmless value,
// so that each step can be written straight through.
#include "api/json.h"
#include "base/encoding.h"
#include "base/json_file.h"
#include "base/plain.h"
#include "base/version.h"
#include "protocol/wire.h"

#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_TYPE_NAME = 1 << 14,
    LIMIT_TYPE_DEPTH = 200, // Of structs and arrays that hold each other by value.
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
    const json_t *json = json_object_get(object, key);
    json_int_t number = json_integer_value(json);
    if ((!json || json_is_integer(json)) && number >= 0 && number <= most)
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

static const char *keep_text(struct reader *reader, const json_t *object, const char *key)
{
    return arena_format(&reader->api->arena, "%s", get_text(reader, object, key));
}

// Text that may be absent, and that is shown to people as it is.
static const char *get_prose(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = json_object_get(object, key) ? get_text(reader, object, key) : NULL;
    struct buffer shown = {0};
    plain_append_lines(&shown, text, text ? strlen(text) : 0);
    if (text && shown.size != strlen(text))
        reject(reader, key);
    buffer_free(&shown);
    return text;
}

static const json_t *get_list(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    if (!json_is_array(list))
        reject(reader, key);
    return list;
}

// The name of a type that is not derived. One that a derived type could have would take its place.
static const char *get_type_name(struct reader *reader, const json_t *json)
{
    const char *name = get_text(reader, json, "name");
    if (!*name || strchr(name, '[') || (strchr(name, '*') && !strchr(strrchr(name, '*'), '>')))
        reject(reader, name);
    return name;
}

// Undoes the writer's bytes_to_json.
static const char *get_bytes(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = get_text(reader, object, key);
    struct buffer bytes = {0};
    if (!encoding_convert("UTF-8", "ISO-8859-1", text, strlen(text), &bytes))
        reject(reader, key);
    return buffer_finish(&bytes, &reader->api->arena);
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
    const json_t *members = get_list(reader, json, "members");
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
        .name = get_type_name(reader, json),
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
        return api_add_typedef(api, get_type_name(reader, json), get_type(reader, json, "target"),
                               get_flag(json, "system"));
    enum type_kind kind = TYPE_VOID;
    while (api_kind_names[kind] && strcmp(api_kind_names[kind], kind_name) != 0)
        kind++;
    if (!api_kind_names[kind]) {
        reject(reader, kind_name);
        kind = TYPE_VOID;
    }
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
    return (uint64_t)field->offset + size <= owner->size &&
           field->bit_width <= (uint64_t)field->type->size * 8 && field->type->kind != TYPE_VOID &&
           field->type->kind != TYPE_FUNCTION;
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

// How deep a type holds others by value. `depths` remembers it for each, by id.
static unsigned depth_of(const struct type *type, unsigned *depths, unsigned above)
{
    if (above > LIMIT_TYPE_DEPTH)
        return above;
    if (depths[type->id])
        return depths[type->id];
    unsigned below = type->kind == TYPE_ARRAY ? depth_of(type->target, depths, above + 1) : 0;
    uint32_t fields = type_is_record(type) ? type->members->count : 0;
    for (uint32_t i = 0; i < fields && below <= LIMIT_TYPE_DEPTH; i++) {
        unsigned depth = depth_of(type->members->items[i].type, depths, above + 1);
        below = MAX_OF(below, depth);
    }
    return depths[type->id] = below + 1;
}

// Whatever walks a type relies on reaching its end, so none may hold itself.
static void check_depths(struct reader *reader)
{
    const struct api *api = reader->api;
    unsigned *depths = memory_alloc(api->type_count * sizeof *depths);
    for (uint32_t i = 0; i < api->type_count && !reader->wrong; i++)
        if (depth_of(api->types[i], depths, 0) > LIMIT_TYPE_DEPTH)
            reject(reader, api->types[i]->name);
    free(depths);
}

static void check_required_types(struct reader *reader)
{
    static const struct type required[] = {
        {.name = "void", .kind = TYPE_VOID},
        {.name = "char", .kind = TYPE_INT, .size = 1},
        {.name = "unsigned char", .kind = TYPE_INT, .size = 1},
        {.name = "int", .kind = TYPE_INT, .size = sizeof(int)},
        {.name = "long", .kind = TYPE_INT},
        {.name = "struct _IO_FILE", .kind = TYPE_STRUCT},
    };
    for (size_t i = 0; i < COUNT_OF(required); i++) {
        const struct type *type = find_type(reader, required[i].name);
        if (type->kind != required[i].kind || (required[i].size && type->size != required[i].size))
            reject(reader, required[i].name);
    }
}

static void read_types(struct reader *reader, const json_t *types)
{
    // Each entry must make one type, of its own name.
    for (size_t i = 0; i < json_array_size(types) && !reader->wrong; i++) {
        const json_t *json = json_array_get(types, i);
        const char *name = get_text(reader, json, "name");
        const struct type *type = read_type(reader, json);
        if (type->id != i || strcmp(type->name, name) != 0)
            reject(reader, name);
    }
    // Fields come second, because they may name types that come later.
    for (size_t i = 0; i < json_array_size(types) && !reader->wrong; i++) {
        const struct type *type = reader->api->types[i];
        if (type->members && !type->alias_of && type->kind != TYPE_FUNCTION)
            read_members(reader, type, get_list(reader, json_array_get(types, i), "members"));
    }
    check_depths(reader);
    check_required_types(reader);
}

// The index of a word among `names`, whose first stands for an absent key.
static unsigned get_choice(struct reader *reader, const json_t *json, const char *key,
                           const char *const *names, unsigned count)
{
    if (!json_object_get(json, key))
        return 0;
    const char *name = get_text(reader, json, key);
    for (unsigned i = 1; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    reject(reader, name);
    return 0;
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
        .doc = get_prose(reader, json, "doc"),
        .handover = get_choice(reader, json, "handover", api_handover_names, HANDOVERS),
        .has_default = json_object_get(json, "default"),
        .default_value = json_integer_value(json_object_get(json, "default")),
    };
    if (json_object_get(json, "size_param"))
        param.size_param = (int16_t)get_number(reader, json, "size_param", count - 1);
    if (!param.type->size || (param.handover && !type_is_data_pointer(param.type)))
        reject(reader, param.type->name);
    return param;
}

static void read_callees(struct reader *reader, const json_t *list, struct function *function)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (name)
            ARENA_PUSH(&reader->api->arena, function->callees, function->callee_count, name);
        else
            reject(reader, "calls");
    }
}

static void read_terms(struct reader *reader, const json_t *list, struct function *function)
{
    struct arena *arena = &reader->api->arena;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        struct stated_rule term = {keep_text(reader, json, "rule"),
                                   plain_text(arena, get_text(reader, json, "quote"))};
        ARENA_PUSH(arena, function->terms, function->term_count, term);
    }
}

static const struct code *read_code(struct reader *reader, const json_t *json)
{
    struct arena *arena = &reader->api->arena;
    struct code code = {.call = keep_text(reader, json, "call")};
    if (json_object_get(json, "definition"))
        code.definition = keep_text(reader, json, "definition");
    const json_t *list = get_list(reader, json, "locals");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        struct local local = {keep_text(reader, item, "name"), keep_text(reader, item, "type"),
                              keep_text(reader, item, "from")};
        ARENA_PUSH(arena, code.locals, code.local_count, local);
    }
    return arena_copy(arena, &code, sizeof code);
}

// Other code relies on the signatures of the macros that are about a struct.
static void read_macro(struct reader *reader, const json_t *json, struct function *macro)
{
    const struct type *first = macro->param_count == 1 ? macro->params[0].type : NULL;
    const struct type *record = first && first->kind == TYPE_POINTER ? first->target : NULL;
    bool is_on_struct = record && record->kind == TYPE_STRUCT, is_sound = true;
    if (macro->macro == MACRO_FIELD || macro->macro == MACRO_GETTER) {
        int field = is_on_struct ? type_member(record, get_text(reader, json, "field")) : -1;
        is_sound = field >= 0 && record->members->items[field].type == macro->result &&
                   macro->result->kind == TYPE_POINTER;
        macro->field = (uint32_t)field;
    } else if (function_is_initialiser(macro)) {
        is_sound = macro->macro == MACRO_VALUE ? macro->result->kind == TYPE_STRUCT : is_on_struct;
    } else if (function_is_implicit(macro)) {
        is_sound = macro->code && (macro->macro == MACRO_HELPER ||
                                   (is_on_struct && type_is_data_pointer(macro->result)));
    }
    macro->is_bare = get_flag(json, "bare");
    if (!is_sound)
        reject(reader, macro->name);
}

static void read_function(struct reader *reader, const json_t *json)
{
    const json_t *list = get_list(reader, json, "params");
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
        .is_internal = get_flag(json, "internal"),
        .privacy = get_choice(reader, json, "private", api_privacy_names, PRIVACIES),
        .macro = get_choice(reader, json, "macro", api_macro_names, MACRO_FORMS),
        .doc = get_prose(reader, json, "doc"),
        .code = reader->api->is_cxx ? read_code(reader, json_object_get(json, "code")) : NULL,
        .tenure = get_choice(reader, json, "tenure", api_tenure_names, TENURES),
        .only_reads = get_flag(json, "only_reads"),
    };
    if (json_array_size(list) > LIMIT_ARGUMENTS || api_function(reader->api, function.name) ||
        (function.tenure && !type_is_data_pointer(function.result)))
        reject(reader, function.name);
    for (uint32_t i = 0; i < function.param_count; i++)
        params[i] = read_param(reader, json_array_get(list, i), function.param_count);
    read_macro(reader, json, &function);
    read_callees(reader, json_object_get(json, "calls"), &function);
    read_terms(reader, json_object_get(json, "terms"), &function);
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
    const json_t *list = get_list(reader, root, key);
    for (size_t i = 0; i < json_array_size(list) && !reader->wrong; i++)
        read_one(reader, json_array_get(list, i));
}

// Gives what is wrong, which lasts as long as `root` and `api`, or NULL.
static const char *read_model(const json_t *root, struct api *api)
{
    struct reader reader = {api, NULL};
    if (json_integer_value(json_object_get(root, "version")) < 1)
        reject(&reader, "version");
    api->pointer_size = get_number(&reader, root, "pointer_size", 8);
    if (api->pointer_size != 4 && api->pointer_size != 8)
        reject(&reader, "pointer_size");
    api->is_cxx = get_flag(root, "cxx");
    api->lacks_exceptions = get_flag(root, "lacks_exceptions");
    read_types(&reader, get_list(&reader, root, "types"));
    read_each(&reader, root, "functions", read_function);
    read_each(&reader, root, "constants", read_constant);
    read_each(&reader, root, "skipped", read_skipped);
    return reader.wrong;
}

bool api_json_check(const json_t *root, struct error *error)
{
    struct api *api = api_new(0);
    const char *wrong = read_model(root, api);
    if (wrong)
        error_format(error,
                     "\"%.200s\" is too large, too deeply nested or too long-named for callfuzz; "
                     "give -H a header without it",
                     wrong);
    api_free(api);
    return !wrong;
}

static struct api *read_api(const json_t *root, const char *path, struct error *error)
{
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!version_check(path, version, API_JSON_VERSION, error))
        return NULL;
    struct api *api = api_new(0);
    const char *wrong = read_model(root, api);
    if (wrong) {
        error_format(error, "%s is damaged at \"%s\"; run `callfuzz build` again", path, wrong);
        api_free(api);
        return NULL;
    }
    api_finish(api);
    return api;
}

struct api *api_load(const char *path, struct error *error)
{
    json_t *root = json_file_load(path, error);
    if (!root && error)
        error_format(error, "%s; run `callfuzz build` again", error->text);
    struct api *api = root ? read_api(root, path, error) : NULL;
    json_decref(root);
    return api;
}
