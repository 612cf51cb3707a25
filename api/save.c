// Writes `api.json`. Types refer to each other by name, and a flag that is false is left out.
#include "api/json.h"
#include "base/buffer.h"
#include "base/encoding.h"
#include "base/json_file.h"

#include <string.h>

const char *const api_kind_names[] = {
    "void",    "bool",  "int",    "enum",  "float",    "raw",
    "pointer", "array", "struct", "union", "function", NULL,
};

const char *const api_macro_names[MACRO_FORMS] = {"",       "plain",    "jmp_buf", "code",
                                                  "object", "handle",   "field",   "getter",
                                                  "value",  "defaults", "upcast",  "helper"};

const char *const api_privacy_names[PRIVACIES] = {NULL, "documented", "underscore",
                                                  "implementation", "namespace"};
const char *const api_handover_names[HANDOVERS] = {NULL, "moved", "deleted"};
const char *const api_tenure_names[TENURES] = {NULL, "owned", "lent", "view"};

static void put_flag(json_t *object, const char *key, bool flag)
{
    if (flag)
        json_object_set_new(object, key, json_true());
}

static void put_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

static void put_optional(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_string(text));
}

// JSON holds only Unicode, and a C string any bytes, so each byte becomes the code point of its
// value.
static json_t *bytes_to_json(const char *text)
{
    struct buffer utf8 = {0};
    encoding_convert("ISO-8859-1", "UTF-8", text, strlen(text), &utf8);
    json_t *json = json_string(buffer_text(&utf8));
    buffer_free(&utf8);
    return json;
}

static json_t *member_to_json(const struct type *owner, const struct member *member)
{
    if (owner->kind == TYPE_FUNCTION)
        return json_string(member->type->name);
    if (owner->kind == TYPE_ENUM)
        return json_pack("{s:s,s:I}", "name", member->name, "value", (json_int_t)member->value);
    json_t *json = json_pack("{s:s,s:s}", "name", member->name, "type", member->type->name);
    put_number(json, "offset", member->offset);
    if (member->bit_width) {
        put_number(json, "bit_offset", member->bit_offset);
        put_number(json, "bit_width", member->bit_width);
    }
    put_flag(json, "anonymous", member->anonymous);
    return json;
}

static json_t *type_to_json(const struct type *type)
{
    json_t *json = json_pack("{s:s,s:s}", "name", type->name, "kind",
                             type->alias_of ? "typedef" : api_kind_names[type->kind]);
    put_flag(json, "system", type->is_system);
    if (type->alias_of || type->target) {
        const struct type *target = type->alias_of ? type->alias_of : type->target;
        json_object_set_new(json, "target", json_string(target->name));
    }
    if (type->alias_of)
        return json;
    if (!type->target) {
        put_number(json, "size", type->size);
        put_number(json, "align", type->align);
    }
    if (type->kind == TYPE_ARRAY)
        put_number(json, "count", type->count);
    put_flag(json, "signed", type->is_signed);
    put_flag(json, "const", type->const_target);
    put_flag(json, "variadic", type->variadic);
    if (type->members) {
        json_t *members = json_array();
        for (uint32_t i = 0; i < type->members->count; i++)
            json_array_append_new(members, member_to_json(type, &type->members->items[i]));
        json_object_set_new(json, "members", members);
    }
    return json;
}

static json_t *param_to_json(const struct param *param)
{
    json_t *json = json_pack("{s:s,s:s}", "name", param->name, "type", param->type->name);
    if (param->min_count)
        put_number(json, "min_count", param->min_count);
    if (param->size_param >= 0)
        put_number(json, "size_param", param->size_param);
    put_flag(json, "nonnull", param->nonnull);
    put_flag(json, "format", param->is_format);
    put_flag(json, "va_list", param->is_va_list);
    put_flag(json, "noreturn", param->noreturn);
    put_optional(json, "doc", param->doc);
    put_optional(json, "handover", api_handover_names[param->handover]);
    if (param->has_default)
        put_number(json, "default", param->default_value);
    return json;
}

static json_t *terms_to_json(const struct function *function)
{
    json_t *terms = json_array();
    for (uint32_t i = 0; i < function->term_count; i++)
        json_array_append_new(terms, json_pack("{s:s,s:s}", "rule", function->terms[i].rule,
                                               "quote", function->terms[i].quote));
    return terms;
}

static json_t *code_to_json(const struct code *code)
{
    json_t *locals = json_array();
    for (const struct local *at = code->locals; at < code->locals + code->local_count; at++)
        json_array_append_new(locals, json_pack("{s:s,s:s,s:s}", "name", at->name, "type", at->type,
                                                "from", at->from));
    return json_pack("{s:s,s:o,s:s*}", "call", code->call, "locals", locals, "definition",
                     code->definition);
}

static json_t *function_to_json(const struct function *function)
{
    json_t *params = json_array();
    for (uint32_t i = 0; i < function->param_count; i++)
        json_array_append_new(params, param_to_json(&function->params[i]));
    json_t *json = json_pack("{s:s,s:s,s:o}", "name", function->name, "result",
                             function->result->name, "params", params);
    put_flag(json, "variadic", function->variadic);
    put_flag(json, "inline", function->is_inline);
    put_flag(json, "noreturn", function->noreturn);
    put_flag(json, "allocates", function->allocates);
    put_flag(json, "deprecated", function->deprecated);
    put_flag(json, "internal", function->is_internal);
    put_optional(json, "private", api_privacy_names[function->privacy]);
    put_optional(json, "doc", function->doc);
    if (function->term_count)
        json_object_set_new(json, "terms", terms_to_json(function));
    if (function->code)
        json_object_set_new(json, "code", code_to_json(function->code));
    put_optional(json, "tenure", api_tenure_names[function->tenure]);
    put_flag(json, "only_reads", function->only_reads);
    if (!function->macro)
        return json;
    json_t *callees = json_array();
    for (uint32_t i = 0; i < function->callee_count; i++)
        json_array_append_new(callees, json_string(function->callees[i]));
    json_object_set_new(json, "macro", json_string(api_macro_names[function->macro]));
    json_object_set_new(json, "calls", callees);
    put_flag(json, "bare", function->is_bare);
    put_optional(json, "field", function_field(function) ? function_field(function)->name : NULL);
    return json;
}

static json_t *constant_to_json(const struct constant *constant)
{
    if (constant->text)
        return json_pack("{s:s,s:o}", "name", constant->name, "text",
                         bytes_to_json(constant->text));
    return json_pack("{s:s,s:I}", "name", constant->name, "value", (json_int_t)constant->value);
}

static json_t *skipped_to_json(const struct skipped *skipped)
{
    return json_pack("{s:s,s:o,s:b}", "function", skipped->function, "reason",
                     bytes_to_json(skipped->reason), "defined", skipped->defined);
}

bool api_save(const struct api *api, const char *path, struct error *error)
{
    json_t *types = json_array();
    for (uint32_t i = 0; i < api->type_count; i++)
        json_array_append_new(types, type_to_json(api->types[i]));
    json_t *functions = json_array();
    for (uint32_t i = 0; i < api->function_count; i++)
        json_array_append_new(functions, function_to_json(api->functions[i]));
    json_t *constants = json_array();
    for (uint32_t i = 0; i < api->constant_count; i++)
        json_array_append_new(constants, constant_to_json(&api->constants[i]));
    json_t *skipped = json_array();
    for (uint32_t i = 0; i < api->skipped_count; i++)
        json_array_append_new(skipped, skipped_to_json(&api->skipped[i]));

    json_t *root = json_pack("{s:i,s:i,s:o,s:o,s:o,s:o}", "version", API_JSON_VERSION,
                             "pointer_size", (int)api->pointer_size, "functions", functions,
                             "skipped", skipped, "types", types, "constants", constants);
    put_flag(root, "cxx", api->is_cxx);
    put_flag(root, "lacks_exceptions", api->lacks_exceptions);
    if (api_json_check(root, error))
        return json_file_save(path, root, JSON_INDENT(1), error);
    json_decref(root);
    return false;
}
