#include "project/material.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/json_file.h"
#include "base/suffixes.h"
#include "base/table.h"
#include "dict/samples.h"
#include "project/step.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLE_PLACES                                                                              \
    "*[Tt]est* *corp* *seed* *fuzz* *sample* *example* *data/* *regress* *fixture*"
#define NO_SAMPLES                                                                                 \
    CODE_FILES " .* *.am *.ac *.in *.m4 *.mk *.cmake *.sh *.bat *.py *.pl "                        \
               "*.dict *.options *.vcxproj* *.sln *.[1-9] Makefile* makefile* CMakeLists.txt "     \
               "meson.build "                                                                      \
               "README* LICENSE* COPYING*"

enum {
    MOST_SAMPLES = 400,
    LIMIT_LIBRARY_SIZE = 1 << 30,
};

struct pick {
    const struct tree_file *file;
    uint32_t rank; // Among those of its folder and ending.
};

static int compare_picks(const void *a, const void *b)
{
    const struct pick *left = a, *right = b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    if (left->file->status.st_size != right->file->status.st_size)
        return left->file->status.st_size < right->file->status.st_size ? -1 : 1;
    return strcmp(left->file->name, right->file->name);
}

static bool is_sample(const struct tree_file *file)
{
    return S_ISREG(file->status.st_mode) && file->status.st_size > 0 &&
           file->status.st_size <= LIMIT_SAMPLE_SIZE && *file->name != '.' &&
           words_match(file->name, SAMPLE_PLACES) &&
           !words_match(file_name(file->name), NO_SAMPLES);
}

// Each sort of file has its turn, the smallest first, so that one large folder crowds out no other.
static void rank_picks(struct arena *arena, struct pick *picks, size_t count)
{
    struct table sorts = {0};
    qsort(picks, count, sizeof *picks, compare_picks);
    for (size_t i = 0; i < count; i++) {
        const char *path = picks[i].file->name, *ending = strrchr(file_name(path), '.');
        uint64_t sort =
            hash_bytes(path, (size_t)(file_name(path) - path), hash_text(ending ? ending : "", 0));
        picks[i].rank = (*(uint32_t *)table_obtain(&sorts, sort, arena, sizeof(uint32_t)))++;
    }
    qsort(picks, count, sizeof *picks, compare_picks);
    table_free(&sorts);
}

const char *material_samples(const struct project *project)
{
    struct arena *arena = project->arena;
    const struct tree *tree = &project->tree;
    const char *folder = project_path(project, "samples");
    struct pick *picks = NULL;
    size_t count = 0;
    for (size_t i = 0; i < tree->count; i++)
        if (is_sample(&tree->files[i]))
            ARENA_PUSH(arena, picks, count, ((struct pick){.file = &tree->files[i]}));
    file_empty_folder(folder);
    if (!count || !file_make_folder(folder, NULL))
        return NULL;
    rank_picks(arena, picks, count);
    for (size_t i = 0; i < MIN_OF(count, MOST_SAMPLES); i++)
        file_link(file_join(arena, tree->folder, picks[i].file->name),
                  arena_format(arena, "%s/%zu", folder, i), NULL);
    return folder;
}

struct words material_dictionaries(const struct project *project)
{
    struct words paths = {0};
    for (size_t i = 0; i < project->tree.count; i++)
        if (words_match(project->tree.files[i].name, "*.dict"))
            words_add(project->arena, &paths,
                      file_join(project->arena, project->folder, project->tree.files[i].name));
    return paths;
}

// Debugging information names each file of a library, and so tells those from tools and tests.
static void add_command(json_t *commands, const char *fragment, const struct buffer *libraries)
{
    json_t *command = json_load_file(fragment, JSON_DISABLE_EOF_CHECK, NULL);
    const char *file = json_string_value(json_object_get(command, "file"));
    if (file && libraries->size &&
        memmem(libraries->data, libraries->size, file_name(file), strlen(file_name(file)) + 1))
        json_array_append(commands, command);
    json_decref(command);
}

const char *material_commands(const struct project *project, const struct words *libraries,
                              struct error *error)
{
    struct arena *arena = project->arena;
    struct buffer all = {0}, one = {0};
    for (size_t i = 0; i < libraries->count; i++)
        if (file_read(libraries->items[i], LIMIT_LIBRARY_SIZE, &one, NULL))
            buffer_append(&all, one.data, one.size);
    struct file_list fragments = {0};
    file_list(file_join(arena, step_home(project, VARIANT_COVERAGE), "commands"), arena,
              &fragments);
    json_t *commands = json_array();
    for (size_t i = 0; i < fragments.count; i++)
        add_command(commands, fragments.paths[i], &all);
    buffer_free(&one);
    buffer_free(&all);
    const char *path = project_path(project, "compile_commands.json");
    return json_file_save(path, commands, 0, error) ? path : NULL;
}
