// A raw profile can be read only by the version of LLVM that wrote it.
#include "campaign/cov/llvm.h"

#include "base/file.h"
#include "base/warning.h"
#include "campaign/cov/functions.h"
#include "gen/compiler.h"
#include "gen/path.h"

#include <jansson.h>
#include <string.h>
#include <time.h>

static bool has_version(struct arena *arena, const char *cov, unsigned version)
{
    struct command command = {0};
    struct process_result result = {0};
    WORDS_ADD(arena, &command.argv, cov, "--version");
    bool has = process_run(&command, &result, NULL) &&
               strstr(buffer_text(&result.output), arena_format(arena, "version %u.", version));
    process_result_free(&result);
    return has;
}

// llvm-profdata may not say its version, so it is taken from beside llvm-cov.
static bool find_pair(struct arena *arena, const char *suffix, unsigned version,
                      struct cov_tools *tools)
{
    tools->cov = process_find(arena, arena_format(arena, "llvm-cov%s", suffix));
    if (!tools->cov || (version && !has_version(arena, tools->cov, version)))
        return false;
    tools->profdata = process_find(
        arena, arena_format(arena, "%s/llvm-profdata%s", path_folder(arena, tools->cov), suffix));
    return tools->profdata != NULL;
}

bool cov_llvm_find(struct arena *arena, unsigned version, struct cov_tools *tools,
                   struct error *error)
{
    const char *suffix = version ? arena_format(arena, "-%u", version) : "";
    if (find_pair(arena, suffix, version, tools) || find_pair(arena, "", version, tools))
        return true;
    return error_set(error,
                     "llvm-cov%s and llvm-profdata%s are not on PATH; install those of the Clang "
                     "that compiled the coverage build (Debian: llvm%s)",
                     suffix, suffix, suffix);
}

static bool run_tool(struct arena *arena, const struct command *command,
                     struct process_result *result, struct error *error)
{
    return process_run(command, result, error) &&
           (result->status == 0 ||
            error_set(error,
                      "%s failed; check that it, the coverage build's compiler and "
                      "afl-clang-fast are of one version of LLVM:\n%s",
                      command->argv.items[0],
                      compiler_excerpt(arena, buffer_text(&result->messages))));
}

bool cov_llvm_merge(const struct cov_tools *tools, const char *folder, const char *profile,
                    struct error *error)
{
    struct arena arena = {0};
    struct command command = {0};
    struct process_result result = {0};
    WORDS_ADD(&arena, &command.argv, tools->profdata, "merge", "-o", profile, folder);
    bool merged = run_tool(&arena, &command, &result, error);
    process_result_free(&result);
    arena_free(&arena);
    return merged;
}

static bool read_count(json_t *summary, const char *key, struct cov_count *count)
{
    json_int_t covered = 0, total = 0;
    return json_unpack(summary, "{s{sI sI}}", key, "covered", &covered, "count", &total) == 0 &&
           cov_count_set(count, covered, total);
}

static bool read_summary(json_t *summary, struct cov_part *part)
{
    return read_count(summary, "lines", &part->lines) &&
           read_count(summary, "branches", &part->branches);
}

static bool read_export(struct arena *arena, json_t *root, struct cov_counts *counts)
{
    json_t *files = NULL, *totals = NULL;
    if (json_unpack(root, "{s[{so so}]}", "data", "files", &files, "totals", &totals) != 0)
        return false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        struct cov_part part = {0};
        json_t *summary = NULL;
        if (json_unpack(json_array_get(files, i), "{ss so}", "filename", &part.file, "summary",
                        &summary) != 0 ||
            !read_summary(summary, &part))
            return false;
        part.file = arena_format(arena, "%s", part.file);
        // A header may be listed only for the macros that it lends.
        if (part.lines.total || part.branches.total)
            ARENA_PUSH(arena, counts->files.items, counts->files.count, part);
    }
    return read_summary(totals, &counts->all);
}

static bool count_files(struct arena *arena, const char *tool, const struct words *subject,
                        struct cov_counts *counts, struct error *error)
{
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, tool, "export", "-summary-only");
    words_add_all(arena, &command.argv, subject);
    struct process_result result = {0};
    bool done = run_tool(arena, &command, &result, error);
    json_t *root = json_loadb(buffer_text(&result.output), result.output.size, 0, NULL);
    if (done && !read_export(arena, root, counts))
        done =
            error_set(error, "%s does not report lines and branches; use LLVM 12 or later", tool);
    json_decref(root);
    process_result_free(&result);
    return done;
}

// llvm-cov wants the files named. With a mapping of paths it does not mind if they are gone, and
// this one leads a relative name back to itself.
static void count_functions(struct arena *arena, const char *tool, const struct words *subject,
                            struct cov_counts *counts)
{
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, tool, "report", "-show-functions", "-use-color=false",
              "-path-equivalence=.,/relative");
    words_add_all(arena, &command.argv, subject);
    for (size_t i = 0; i < counts->files.count; i++) {
        const char *file = counts->files.items[i].file;
        words_add(arena, &command.argv, *file == '/' ? file : file_join(arena, "/relative", file));
    }
    struct process_result result = {0};
    struct error error;
    if (run_tool(arena, &command, &result, &error))
        counts->functions = cov_functions_read(buffer_text(&result.output), arena);
    else
        warning_print("only whole files are counted, since %s", error.text);
    process_result_free(&result);
}

bool cov_llvm_report(struct arena *arena, const struct cov_tools *tools, const char *profile,
                     const struct words *libraries, struct cov_counts *counts, struct error *error)
{
    struct words subject = {0};
    WORDS_ADD(arena, &subject, "-instr-profile", profile);
    for (size_t i = 0; i < libraries->count; i++)
        words_add(arena, &subject,
                  arena_format(arena, "%s%s", i ? "-object=" : "", libraries->items[i]));
    *counts = (struct cov_counts){.time = time(NULL)};
    if (!count_files(arena, tools->cov, &subject, counts, error))
        return false;
    if (counts->files.count)
        count_functions(arena, tools->cov, &subject, counts);
    return true;
}
