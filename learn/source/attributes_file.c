// `attributes.json`. docs/reference/formats.md gives its keys.
#include "learn/source/attributes.h"

#include "base/json_file.h"
#include "base/version.h"

#include <string.h>

// By `enum fact_kind`.
static const char *const names[] = {"length",    "index",      "alloc_size", "loop_count",
                                    "read_file", "write_file", "output"};

static json_t *fact_to_json(const char *function, const struct fact *fact)
{
    json_t *json =
        json_pack("{ss si ss si}", "function", function, "argument", (int)fact->subject.id,
                  "attribute", names[fact->kind], "line", (int)fact->line);
    json_object_set_new(json, "file", json_string(fact->file ? fact->file : ""));
    if (fact->subject.kind == ROOT_POINTEE)
        json_object_set_new(json, "by_pointer", json_true());
    if (fact_is_pair(fact->kind)) {
        json_object_set_new(json, "array", json_integer((json_int_t)fact->other.id));
        json_object_set_new(json, "unit", json_integer((json_int_t)fact->unit));
    }
    return json;
}

bool attributes_save(struct analysis *analysis, const struct api *api, const char *path,
                     struct error *error)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < api->function_count; i++) {
        const char *name = api->functions[i]->name;
        LLVMValueRef function = bitcode_find(&analysis->bitcode, name);
        struct facts facts = function ? attributes_of(analysis, function) : (struct facts){0};
        for (size_t j = 0; j < facts.count; j++)
            json_array_append_new(list, fact_to_json(name, &facts.items[j]));
    }
    json_t *json = json_pack("{si so}", "version", ATTRIBUTES_VERSION, "attributes", list);
    return json_file_save(path, json, JSON_INDENT(1), error);
}

static bool load_one(struct analysis *analysis, json_t *json)
{
    const char *function = NULL, *name = NULL;
    int argument = -1, array = -1, unit = 0, by_pointer = 0;
    if (json_unpack(json, "{ss si ss s?i s?i s?b}", "function", &function, "argument", &argument,
                    "attribute", &name, "array", &array, "unit", &unit, "by_pointer",
                    &by_pointer) != 0)
        return false;
    struct fact fact = {.subject = {by_pointer ? ROOT_POINTEE : ROOT_PARAM, (uint64_t)argument},
                        .unit = (uint64_t)unit};
    while (fact.kind < COUNT_OF(names) && strcmp(name, names[fact.kind]) != 0)
        fact.kind++;
    if (fact.kind == COUNT_OF(names) || argument < 0 || unit < 0 ||
        (fact_is_pair(fact.kind) && array < 0))
        return false;
    if (fact_is_pair(fact.kind))
        fact.other = (struct root){ROOT_PARAM, (uint64_t)array};
    struct summary *summary = analysis_foreign(analysis, function);
    if (fact.kind != FACT_OUTPUT) {
        facts_add(&analysis->arena, &summary->facts, &fact);
    } else if (argument < MOST_PARAMS) {
        summary->accesses[argument] = ACCESS_WRITE;
        summary->has_access[argument] = true;
    }
    return true;
}

bool attributes_load(struct analysis *analysis, const char *path, struct error *error)
{
    json_t *json = json_file_load(path, error);
    if (!json)
        return error_set(error, "cannot read attributes: %s", error->text);
    json_t *list = json_object_get(json, "attributes");
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    bool loaded = version == ATTRIBUTES_VERSION && json_is_array(list);
    for (size_t i = 0; loaded && i < json_array_size(list); i++)
        loaded = load_one(analysis, json_array_get(list, i));
    json_decref(json);
    if (!version_check(path, version, ATTRIBUTES_VERSION, error))
        return false;
    return loaded ||
           error_set(error, "%s is not an attributes.json that `callfuzz learn -p` wrote", path);
}
