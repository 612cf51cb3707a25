#include "learn/pilot_state.h"

#include "base/json_file.h"
#include "base/version.h"

bool pilot_state_load(struct pilot_state *state, const struct api *api, const char *path,
                      struct error *error)
{
    json_t *root = json_file_load(path, NULL);
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    const json_t *functions = json_object_get(root, "functions");
    state->seconds = json_number_value(json_object_get(root, "seconds"));
    for (uint32_t i = 0; i < api->function_count; i++) {
        const json_t *entry = json_object_get(functions, api->functions[i]->name);
        json_int_t rounds = json_integer_value(json_object_get(entry, "rounds"));
        bool is_same =
            json_integer_value(json_object_get(entry, "shape")) == api->functions[i]->shape;
        state->rounds[i] = is_same && rounds >= 0 && rounds <= PILOT_ROUNDS ? (uint8_t)rounds : 0;
    }
    json_decref(root);
    return version_check(path, version, PILOT_VERSION, error);
}

bool pilot_state_save(const struct pilot_state *state, const struct api *api, const char *path,
                      struct error *error)
{
    json_t *functions = json_object();
    for (uint32_t i = 0; i < api->function_count; i++)
        json_object_set_new(functions, api->functions[i]->name,
                            json_pack("{s:I,s:i}", "shape", (json_int_t)api->functions[i]->shape,
                                      "rounds", state->rounds[i]));
    json_t *root = json_pack("{s:i,s:f,s:o}", "version", PILOT_VERSION, "seconds", state->seconds,
                             "functions", functions);
    return json_file_save(path, root, JSON_COMPACT | JSON_REAL_PRECISION(6), error);
}
