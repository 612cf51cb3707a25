#include "base/json_file.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

json_t *json_from_text(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    if (json)
        return json;
    char *ascii = memory_format("%s", text);
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    json = json_string(ascii);
    free(ascii);
    return json;
}

json_t *json_file_load(const char *path, struct error *error)
{
    struct buffer text = {0};
    json_t *root = NULL;
    if (file_read(path, LIMIT_JSON_SIZE, &text, error)) {
        json_error_t cause;
        root = json_loadb(buffer_text(&text), text.size, 0, &cause);
        if (!root)
            error_format(error, "%s:%d:%d: %s", path, cause.line, cause.column, cause.text);
    }
    buffer_free(&text);
    return root;
}

bool json_file_save(const char *path, json_t *root, size_t flags, struct error *error)
{
    char *text = json_dumps(root, flags);
    json_decref(root);
    bool saved = (text || error_set(error, "cannot write %s: out of memory", path)) &&
                 (strlen(text) <= LIMIT_JSON_SIZE ||
                  error_set(error, "cannot write %s: it would be larger than the limit of %d bytes",
                            path, LIMIT_JSON_SIZE)) &&
                 file_write(path, text, strlen(text), error);
    free(text);
    return saved;
}
