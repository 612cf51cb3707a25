// A raw profile can be read only by the version of LLVM that wrote it.
#include "campaign/cov/llvm.h"

#include "gen/compiler.h"
#include "gen/path.h"

#include <jansson.h>
#include <string.h>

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

static bool read_summary(json_t *summary, struct cov_file *file)
{
    return json_unpack(summary, "{s{sI sI} s{sI sI}}", "lines", "covered", &file->lines.covered,
                       "count", &file->lines.total, "branches", "covered", &file->branches.covered,
                       "count", &file->branches.total) == 0;
}

static bool read_export(struct arena *arena, json_t *root, struct cov_report *report)
{
    json_t *files = NULL, *totals = NULL;
    if (json_unpack(root, "{s[{so so}]}", "data", "files", &files, "totals", &totals) != 0)
        return false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        struct cov_file file = {0};
        json_t *summary = NULL;
        if (json_unpack(json_array_get(files, i), "{ss so}", "filename", &file.name, "summary",
                        &summary) != 0 ||
            !read_summary(summary, &file))
            return false;
        file.name = arena_format(arena, "%s", file.name);
        // A header may be listed only for the macros that it lends.
        if (file.lines.total || file.branches.total)
            ARENA_PUSH(arena, report->files, report->file_count, file);
    }
    return read_summary(totals, &report->all);
}

bool cov_llvm_report(struct arena *arena, const struct cov_tools *tools, const char *profile,
                     const struct words *libraries, struct cov_report *report, struct error *error)
{
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, tools->cov, "export", "-summary-only", "-instr-profile",
              profile);
    for (size_t i = 0; i < libraries->count; i++)
        words_add(arena, &command.argv,
                  arena_format(arena, "%s%s", i ? "-object=" : "", libraries->items[i]));
    struct process_result result = {0};
    *report = (struct cov_report){.all.name = "Total"};
    bool done = run_tool(arena, &command, &result, error);
    json_t *root = json_loadb(buffer_text(&result.output), result.output.size, 0, NULL);
    if (done && !read_export(arena, root, report))
        done = error_set(error, "%s does not report lines and branches; use LLVM 12 or later",
                         tools->cov);
    json_decref(root);
    process_result_free(&result);
    return done;
}
