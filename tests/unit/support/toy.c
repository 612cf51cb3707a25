#include "tests/unit/support/toy.h"

#include "base/file.h"
#include "base/hash.h"
#include "gen/header/model.h"
#include "gen/header/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct words no_flags;

// Makes `library` export whatever the headers declare, libc's functions aside.
static bool pretend_to_define(struct library *library, const struct words *includes,
                              struct error *error)
{
    struct unit unit = {0};
    bool opened = unit_open(&unit, includes, &no_flags, error);
    for (size_t i = 0; opened && i < unit.cursors.count; i++) {
        CXCursor cursor = unit.cursors.items[i];
        if (cursor.kind == CXCursor_FunctionDecl &&
            !clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
            table_put(&library->binary.functions,
                      hash_text(unit_text(&unit, clang_Cursor_getMangling(cursor)), 0), library);
    }
    unit_free(&unit);
    return opened;
}

static struct api *read_header(const char *path, struct error *error)
{
    struct recipe recipe = {0};
    words_add(&recipe.arena, &recipe.includes, arena_format(&recipe.arena, "\"%s\"", path));
    struct library library = {.binary = {.path = path, .uses = USES_AFL}, .is_tested = true};
    const struct libraries libraries = {.items = &library, .count = 1};
    struct model model = {0};
    struct api *api = NULL;
    if (pretend_to_define(&library, &recipe.includes, error) &&
        model_read(&model, &recipe, &no_flags, &libraries, error)) {
        api = model.api;
        model.api = NULL;
    }
    model_free(&model);
    binary_free(&library.binary);
    recipe_free(&recipe);
    return api;
}

static struct api *or_exit(struct api *api, const struct error *error)
{
    if (!api) {
        fprintf(stderr, "%s\n", error->text);
        exit(1);
    }
    return api;
}

struct api *toy_api(void)
{
    struct error error;
    return or_exit(read_header("tests/fixtures/toy/toy.h", &error), &error);
}

struct api *header_api(const char *header_text)
{
    struct error error = {"cannot make a folder in /tmp"};
    char folder[] = "/tmp/callfuzz-header-XXXXXX";
    struct api *api = NULL;
    if (mkdtemp(folder)) {
        char *path = memory_format("%s/header.h", folder);
        if (file_write(path, header_text, strlen(header_text), &error))
            api = read_header(path, &error);
        unlink(path);
        rmdir(folder);
        free(path);
    }
    return or_exit(api, &error);
}
