#include "base/json_file.h"

#include "base/file.h"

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
