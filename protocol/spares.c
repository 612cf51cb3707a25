#include "protocol/spares.h"

#include "base/file.h"
#include "protocol/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// AFL++ passes over a hidden folder, and a copy of an instance's folder leaves it behind.
static char *folder_of(const char *instance)
{
    return memory_format("%s/../.spares/%s", instance, file_name(instance));
}

void spares_restore(const char *instance)
{
    struct arena arena = {0};
    struct buffer bytes = {0};
    struct file_list spares = {0};
    struct wire *wire = memory_alloc(sizeof *wire);
    char *folder = folder_of(instance);
    file_list(folder, &arena, &spares);
    for (size_t i = 0; i < spares.count; i++) {
        const char *path =
            arena_format(&arena, "%s/queue/%s", instance, file_name(spares.paths[i]));
        if (!file_read(path, LIMIT_FILE_SIZE, &bytes, NULL) ||
            wire_decode(wire, bytes.data, bytes.size) != WIRE_OK)
            rename(spares.paths[i], path);
    }
    file_empty_folder(folder);
    rmdir(folder);
    free(folder);
    free(wire);
    buffer_free(&bytes);
    arena_free(&arena);
}
