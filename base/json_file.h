// JSON files, under one limit: a parsed file may take many times its size in memory.
#ifndef BASE_JSON_FILE_H
#define BASE_JSON_FILE_H

#include "base/error.h"

#include <jansson.h>

enum {
    LIMIT_JSON_SIZE = 64 << 20,
};

// A string to show, or null for NULL. JSON holds only UTF-8, so in text that is not, each byte
// beyond ASCII becomes '?'.
json_t *json_from_text(const char *text);
// For json_decref. NULL on failure.
json_t *json_file_load(const char *path, struct error *error);
// Writes `root` with Jansson's `flags`, and releases it. What could not be loaded is not written.
bool json_file_save(const char *path, json_t *root, size_t flags, struct error *error);

#endif
