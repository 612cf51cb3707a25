// Reads a program in either of its forms.
#include "base/file.h"
#include "prog/binary.h"
#include "prog/text/text.h"

bool prog_read(struct prog *prog, const char *name, const uint8_t *data, size_t size,
               struct error *error)
{
    if (!binary_has_magic(data, size))
        return text_parse(prog, name, (const char *)data, size, error);
    return binary_decode(prog, data, size, error) ||
           error_set(error, "%s: %s", name, error ? error->text : "");
}

bool prog_load(struct prog *prog, const char *path, struct error *error)
{
    struct buffer contents = {0};
    bool loaded = file_read(path, LIMIT_TEXT_SIZE, &contents, error) &&
                  prog_read(prog, path, contents.data, contents.size, error);
    buffer_free(&contents);
    return loaded;
}
