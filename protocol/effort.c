#include "protocol/effort.h"

#include "base/file.h"
#include "base/json_file.h"

#include <stdlib.h>

bool effort_save(const struct effort *effort, const char *instance, struct error *error)
{
    json_t *outcomes = json_array();
    for (int i = 0; i < OUTCOMES; i++)
        json_array_append_new(outcomes, json_integer((json_int_t)effort->outcomes[i]));
    json_t *root =
        json_pack("{sI so sf sf}", "made", (json_int_t)effort->made, "outcomes", outcomes,
                  "seconds", effort->seconds, "pilot_seconds", effort->pilot_seconds);
    char *path = memory_format("%s/" EFFORT_FILE, instance);
    bool saved = json_file_save(path, root, JSON_COMPACT | JSON_REAL_PRECISION(9), error);
    free(path);
    return saved;
}

bool effort_has_begun(const char *instance)
{
    char *path = memory_format("%s/" EFFORT_FILE, instance);
    bool exists = file_exists(path);
    free(path);
    return exists;
}

void effort_add(struct effort *sum, const char *instance)
{
    char *path = memory_format("%s/" EFFORT_FILE, instance);
    json_t *root = json_file_load(path, NULL);
    const json_t *outcomes = json_object_get(root, "outcomes");
    sum->made += (uint64_t)json_integer_value(json_object_get(root, "made"));
    for (size_t i = 0; i < OUTCOMES; i++)
        sum->outcomes[i] += (uint64_t)json_integer_value(json_array_get(outcomes, i));
    sum->seconds += json_number_value(json_object_get(root, "seconds"));
    sum->pilot_seconds += json_number_value(json_object_get(root, "pilot_seconds"));
    json_decref(root);
    free(path);
}
