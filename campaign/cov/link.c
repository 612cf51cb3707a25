// Links a second harness, with a build of the library that counts lines.
#include "base/warning.h"
#include "campaign/cov/cov.h"
#include "campaign/kind.h"
#include "campaign/relink.h"
#include "drivers/build/driver_build.h"

#include <stdlib.h>
#include <string.h>

// Says whether a file maps counters to lines, and notes which Clang it names as its compiler.
static bool examine_file(const char *path, unsigned *version)
{
    static const char section[] = "__llvm_covmap", compiler[] = "clang version ";
    struct buffer contents = {0};
    file_read(path, SIZE_MAX / 2, &contents, NULL);
    const char *bytes = buffer_text(&contents);
    bool has_mapping = memmem(bytes, contents.size, section, sizeof section) != NULL;
    const char *name = memmem(bytes, contents.size, compiler, strlen(compiler));
    if (has_mapping && name)
        *version = MAX_OF(*version, (unsigned)strtoul(name + strlen(compiler), NULL, 10));
    buffer_free(&contents);
    return has_mapping;
}

static bool examine_libraries(struct cov *cov, const struct libraries *libraries,
                              struct error *error)
{
    struct arena *arena = &cov->campaign->arena;
    for (size_t i = 0; i < libraries->count; i++) {
        const struct binary *binary = &libraries->items[i].binary;
        if (!libraries->items[i].is_tested)
            continue;
        bool has_mapping = examine_file(binary->path, &cov->llvm_version);
        for (size_t j = 0; j < binary->members.count; j++)
            has_mapping |= examine_file(binary->members.items[j], &cov->llvm_version);
        if (!has_mapping)
            return error_set(error,
                             "%s is not a coverage build; compile and link it with clang "
                             "-fprofile-instr-generate -fcoverage-mapping, or if it is only a "
                             "dependency, name it after --",
                             binary->path);
        words_add(arena, &cov->libraries, arena_format(arena, "%s", binary->path));
    }
    return true;
}

static bool link_or_explain(struct relink *relink, struct error *error)
{
    const char *messages = "";
    if (relink_link(relink, &messages, error))
        return true;
    if (relink->missing.count && strstr(messages, relink->missing.items[0]))
        error_format(error,
                     "the coverage build is not the library that was fuzzed, as it does not "
                     "define %s; build the same sources with the same options, and give one -l "
                     "for each of the campaign's libraries",
                     relink->missing.items[0]);
    return false;
}

bool cov_link_drivers(struct cov *cov, struct error *error)
{
    struct driver_build drivers = {.suite = cov->campaign->suite, .dir = cov->campaign->dir};
    bool linked =
        driver_build_reopen(&drivers, &cov->request.libraries, &cov->request.flags, error) &&
        examine_libraries(cov, &drivers.libraries, error) &&
        driver_build_link(&drivers, cov->folder, NULL, error);
    if (linked && drivers.missing.count)
        warning_print("%s", driver_build_missing_text(&drivers));
    driver_build_free(&drivers);
    return linked;
}

bool cov_link_programs(struct cov *cov, struct error *error)
{
    struct relink relink = {0};
    bool linked = relink_open(&relink, cov->campaign, &cov->request, cov->folder, error) &&
                  examine_libraries(cov, &relink.libraries, error) &&
                  link_or_explain(&relink, error);
    relink_close(&relink);
    return linked;
}
