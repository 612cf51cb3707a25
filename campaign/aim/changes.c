#include "campaign/aim/changes.h"

#include "base/file.h"
#include "base/plain.h"
#include "base/process.h"
#include "base/suffixes.h"
#include "gen/path.h"

#include <stdlib.h>
#include <string.h>

#define CHANGED_FILES CODE_FILES " *.y *.l"

struct git {
    struct arena *arena;
    const char *folder, *revision;
    struct process_result result;
    struct error *error;
};

static bool ask(struct git *git, const char *question, const struct words *operands)
{
    struct command command = {0};
    WORDS_ADD(git->arena, &command.argv, "git", "--literal-pathspecs", "-C", git->folder);
    words_split(git->arena, &command.argv, question);
    words_add_all(git->arena, &command.argv, operands);
    if (!process_run(&command, &git->result, git->error))
        return error_set(git->error, "--changed needs git: %s", git->error->text);
    const char *why = buffer_text(&git->result.messages);
    return git->result.status == 0 ||
           error_set(git->error,
                     "git cannot tell what has changed in %s since '%s'; give --changed a revision "
                     "that this clone has, which in CI may need a deeper fetch:\n  %s",
                     git->folder, plain_text(git->arena, git->revision),
                     plain_text(git->arena,
                                arena_format(git->arena, "%.*s", (int)strcspn(why, "\n"), why)));
}

// A hunk that only removes lines counts as the two that now meet.
static bool add_hunks(struct git *git, const char *name, struct changes *changes)
{
    if (!ask(git, "diff --no-ext-diff --no-textconv --no-color --text -U0 --inter-hunk-context=0",
             &(struct words){(const char *[]){git->revision, "--", name}, 3}))
        return false;
    const char *file = path_real(git->arena, file_join(git->arena, git->folder, name));
    for (char *at = buffer_text(&git->result.output);
         (at = strstr(at, "\n@@ -")) && (at = strchr(at, '+'));) {
        uint32_t first = (uint32_t)strtoul(at + 1, &at, 10);
        uint32_t count = *at == ',' ? (uint32_t)strtoul(at + 1, &at, 10) : 1;
        ARENA_PUSH(git->arena, changes->items, changes->count,
                   ((struct change){file, first, count ? first + count - 1 : first + 1}));
    }
    return true;
}

static bool add_untracked(struct git *git, const char *aside, struct changes *changes)
{
    struct words names = {0};
    if (!ask(git, "ls-files --others --exclude-standard -z", &names))
        return false;
    words_split_at_nuls(git->arena, &names, buffer_text(&git->result.output),
                        git->result.output.size);
    for (size_t i = 0; i < names.count; i++) {
        const char *file =
            path_real(git->arena, file_join(git->arena, git->folder, names.items[i]));
        if (words_match(file, CHANGED_FILES) && strncmp(file, aside, strlen(aside)) != 0)
            ARENA_PUSH(git->arena, changes->items, changes->count,
                       ((struct change){file, 0, UINT32_MAX}));
    }
    return true;
}

static bool add_files(struct git *git, struct changes *changes)
{
    struct words names = {0};
    if (!ask(git, "rev-parse --show-toplevel", &names))
        return false;
    const char *top = buffer_text(&git->result.output);
    git->folder = arena_format(git->arena, "%.*s", (int)git->result.output.size - 1, top);
    if (!ask(git, "diff --name-only --diff-filter=d -z",
             &(struct words){(const char *[]){git->revision, "--"}, 2}))
        return false;
    words_split_at_nuls(git->arena, &names, buffer_text(&git->result.output),
                        git->result.output.size);
    for (size_t i = 0; i < names.count; i++)
        if (words_match(names.items[i], CHANGED_FILES) && !add_hunks(git, names.items[i], changes))
            return false;
    return true;
}

bool changes_find(struct arena *arena, const char *folder, const char *revision, const char *dir,
                  struct changes *changes, struct error *error)
{
    struct git git = {arena, folder, revision, .error = error};
    bool found = add_files(&git, changes) &&
                 add_untracked(&git, file_join(arena, path_real(arena, dir), ""), changes);
    process_result_free(&git.result);
    return found;
}
