#include "campaign/versions.h"

#include "api/json.h"
#include "base/file.h"
#include "base/json_file.h"
#include "base/version.h"
#include "gen/recipe.h"
#include "prog/binary.h"
#include "prog/rules/rules.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 128, // Enough for any heading, also in UTF-16.
};

struct format {
    const char *mark;
    int version;
};

// By their paths in the campaign folder.
static const struct format json_formats[] = {
    {"api.json", API_JSON_VERSION},          {"earlier-apis/*.json", API_JSON_VERSION},
    {"pilot.json", PILOT_VERSION},           {"findings/*/finding.json", FINDING_VERSION},
    {"attributes.json", ATTRIBUTES_VERSION}, {"drivers.json", DRIVERS_VERSION},
    {"needs.json", NEEDS_VERSION},           {"coverage.json", COVERAGE_VERSION},
    {"project.json", PROJECT_VERSION},
};

static const struct format line_formats[] = {
    {HISTORY_HEADING, HISTORY_VERSION},
    {TRIAGE_LEDGER_HEADING, TRIAGE_LEDGER_VERSION},
    {SEED_LEDGER_HEADING, SEED_LEDGER_VERSION},
    {OUTCOMES_HEADING, OUTCOMES_VERSION},
};

// The others hold what a build makes anew, or bytes of the user's.
static const char *const stored_folders[] = {"earlier-apis", "faults",    "findings", "out",
                                             "seeds",        "set-aside", "witnesses"};

// Gives how many bytes there are. They are terminated.
static size_t read_head(const char *path, char head[HEAD_SIZE + 1])
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : pread(fd, head, HEAD_SIZE, 0);
    if (fd >= 0)
        close(fd);
    head[MAX_OF(size, 0)] = 0;
    return (size_t)MAX_OF(size, 0);
}

// callfuzz writes the version first, which spares parsing a large model.
static bool check_json(const char *path, int known, struct error *error)
{
    char head[HEAD_SIZE + 1];
    int end = 0;
    read_head(path, head);
    sscanf(head, " { \"version\" :%n", &end);
    json_t *root = end ? NULL : json_file_load(path, NULL);
    json_int_t version =
        end ? strtoll(head + end, NULL, 10) : json_integer_value(json_object_get(root, "version"));
    json_decref(root);
    return version_check(path, version, known, error);
}

static bool check_recipe(const char *path, struct error *error)
{
    struct recipe recipe = {0};
    enum recipe_status status = recipe_load(&recipe, path, error);
    recipe_free(&recipe);
    return status != RECIPE_TOO_NEW;
}

// Programs and files of lines tell their format by how they start.
static bool check_head(const char *path, struct error *error)
{
    char head[HEAD_SIZE + 1] = {0};
    size_t size = read_head(path, head);
    if (binary_has_magic((const uint8_t *)head, size))
        return version_check(path, (uint8_t)head[WIRE_MAGIC_SIZE], WIRE_VERSION, error);
    for (size_t i = 0; i < COUNT_OF(line_formats); i++)
        if (!version_check(path, version_after(line_formats[i].mark, head), line_formats[i].version,
                           error))
            return false;
    return rules_check_version(path, head, size, error);
}

static bool check_file(const char *dir, const char *path, struct error *error)
{
    const char *name = path + strlen(dir) + 1;
    if (strcmp(name, "build.json") == 0)
        return check_recipe(path, error);
    for (size_t i = 0; i < COUNT_OF(json_formats); i++)
        if (fnmatch(json_formats[i].mark, name, FNM_PATHNAME) == 0)
            return check_json(path, json_formats[i].version, error);
    return check_head(path, error);
}

static bool check_folder(const char *dir, const char *name, struct error *error)
{
    char *roots[] = {memory_format("%s/%s", dir, name), NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL, NULL);
    bool known = true;
    for (FTSENT *entry; known && walk && (entry = fts_read(walk));) {
        // afl-fuzz keeps as many empty files in hidden folders as it has programs.
        if (entry->fts_info == FTS_D && *entry->fts_name == '.')
            fts_set(walk, entry, FTS_SKIP);
        known = entry->fts_info != FTS_F || check_file(dir, entry->fts_path, error);
    }
    if (walk)
        fts_close(walk);
    free(roots[0]);
    return known;
}

bool versions_check(const char *dir, bool is_deep, struct error *error)
{
    struct arena arena = {0};
    struct file_list files = {0};
    file_list(dir, &arena, &files);
    bool known = true;
    for (size_t i = 0; known && i < files.count; i++)
        known = check_file(dir, files.paths[i], error);
    for (size_t i = 0; known && is_deep && i < COUNT_OF(stored_folders); i++)
        known = check_folder(dir, stored_folders[i], error);
    arena_free(&arena);
    return known;
}
