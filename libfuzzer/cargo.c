// Each file is its name and its size in decimal, both ended by a NUL, and then its bytes.
#include "libfuzzer/cargo.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

size_t cargo_add(struct buffer *cargo, const char *dir, const char *name)
{
    struct buffer bytes = {0};
    char *path = memory_format("%s/%s", dir, name);
    if (file_read(path, SIZE_MAX / 2, &bytes, NULL)) {
        buffer_format(cargo, "%s%c%zu%c", name, 0, bytes.size, 0);
        buffer_append(cargo, buffer_text(&bytes), bytes.size);
    }
    size_t size = bytes.size;
    buffer_free(&bytes);
    free(path);
    return size;
}

bool cargo_unload(const char *cargo, size_t size, const char *dir, struct error *error)
{
    struct arena arena = {0};
    bool done = true;
    for (char *at = (char *)cargo; done && at < cargo + size;) {
        const char *path = file_join(&arena, dir, at);
        size_t length = strtoull(at + strlen(at) + 1, &at, 10);
        done = file_make_folder(arena_format(&arena, "%.*s", (int)(file_name(path) - path), path),
                                error) &&
               file_write(path, at + 1, length, error);
        at += 1 + length;
    }
    arena_free(&arena);
    return done;
}
