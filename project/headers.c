#include "project/headers.h"

#include "base/file.h"
#include "base/jobs.h"
#include "base/suffixes.h"
#include "base/warning.h"
#include "gen/binary.h"
#include "gen/path.h"
#include "project/installed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Those that a user includes only by way of another.
#define PRIVATE_NAMES "*internal* *private* *_priv.h *_impl.h *_int.h"

struct candidate {
    const char *path;
    size_t reach; // How many of the project's headers it brings in; 0 if it does not compile alone.
};

struct choice {
    struct arena *arena;
    const char *prefix;
    const struct words *flags;
    bool is_cxx;
    struct candidate *candidates;
};

// Many headers leave it to their user to include the commonest of libc's.
static struct command probe(const struct choice *choice, const struct words *before,
                            const char *header)
{
    struct arena *arena = choice->arena;
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, "clang", "-fsyntax-only", "-w", "-Qunused-arguments", "-MD",
              "-MF", "-", "-include", "stdio.h", "-include", "stdint.h", "-include", "stddef.h");
    if (choice->is_cxx)
        words_add(arena, &command.argv, "-std=gnu++20");
    words_add_all(arena, &command.argv, choice->flags);
    for (size_t i = 0; i < before->count; i++)
        WORDS_ADD(arena, &command.argv, "-include", before->items[i]);
    WORDS_ADD(arena, &command.argv, "-include", header, "-x", choice->is_cxx ? "c++" : "c",
              "/dev/null");
    return command;
}

static struct words own_includes(const struct choice *choice, struct process_result *result)
{
    struct words all = {0}, own = {0};
    if (result->status == 0)
        words_split(choice->arena, &all, buffer_text(&result->output));
    for (size_t i = 0; i < all.count; i++)
        if (strncmp(all.items[i], choice->prefix, strlen(choice->prefix)) == 0)
            words_add(choice->arena, &own, path_real(choice->arena, all.items[i]));
    return own;
}

static void note_reach(void *context, size_t index, struct process_result *result)
{
    struct choice *choice = context;
    choice->candidates[index].reach = own_includes(choice, result).count;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    if (left->reach != right->reach)
        return left->reach > right->reach ? -1 : 1;
    return strcmp(left->path, right->path);
}

static bool rank(struct choice *choice, const struct words *headers, struct error *error)
{
    struct command *commands = arena_alloc(choice->arena, headers->count * sizeof *commands);
    choice->candidates = arena_alloc(choice->arena, headers->count * sizeof *choice->candidates);
    for (size_t i = 0; i < headers->count; i++) {
        choice->candidates[i].path = headers->items[i];
        commands[i] = probe(choice, &(struct words){0}, headers->items[i]);
    }
    if (!jobs_run(commands, headers->count, note_reach, choice, error))
        return false;
    qsort(choice->candidates, headers->count, sizeof *choice->candidates, compare_candidates);
    return true;
}

static struct words list_public(struct arena *arena, const char *prefix, bool is_cxx)
{
    struct words all = installed_files(arena, prefix, is_cxx ? HEADER_FILES : "*.h"), public = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!words_match(all.items[i] + strlen(prefix), PRIVATE_NAMES " /share/*") &&
            !(is_cxx && words_match(all.items[i] + strlen(prefix), "*/detail/* */impl/*")))
            words_add(arena, &public, all.items[i]);
    return public;
}

static bool choose(struct choice choice, struct words *chosen, struct error *error)
{
    struct arena *arena = choice.arena;
    struct words headers = list_public(arena, choice.prefix, choice.is_cxx), included = {0},
                 left_out = {0};
    if (!rank(&choice, &headers, error))
        return false;
    struct process_result result = {0};
    for (size_t i = 0; i < headers.count; i++) {
        const char *header = choice.candidates[i].path;
        struct command command = probe(&choice, chosen, header);
        if (words_contain(&included, header) || !process_run(&command, &result, NULL))
            continue;
        if (result.status == 0)
            included = own_includes(&choice, &result);
        words_add(arena, result.status == 0 ? chosen : &left_out,
                  result.status == 0 ? header : file_name(header));
    }
    process_result_free(&result);
    if (chosen->count && left_out.count)
        warning_print("these headers do not compile as %s beside the others, and are left out: %s",
                      choice.is_cxx ? "C++" : "C", words_join(arena, &left_out, ", "));
    return true;
}

// The symbols of C++ start with an underscore, and a binary's example does only if they all do.
static bool has_only_cxx(struct arena *arena, const struct words *libraries)
{
    bool has_c = false;
    unsigned uses = 0;
    for (size_t i = 0; i < libraries->count; i++) {
        struct binary binary;
        if (binary_read(arena, libraries->items[i], &binary, NULL)) {
            has_c |= binary.example && *binary.example != '_';
            uses |= binary.uses;
        }
        binary_free(&binary);
    }
    return uses & USES_CXX && !has_c;
}

bool headers_choose(struct arena *arena, const char *prefix, const struct words *flags,
                    const struct words *libraries, struct words *chosen, struct error *error)
{
    if (!has_only_cxx(arena, libraries) &&
        !choose((struct choice){arena, prefix, flags, .is_cxx = false}, chosen, error))
        return false;
    if (!chosen->count &&
        !choose((struct choice){arena, prefix, flags, .is_cxx = true}, chosen, error))
        return false;
    return chosen->count ||
           error_set(error,
                     "the project installs no header in %s that compiles; name one with -H, and "
                     "give any flags that it needs after --",
                     prefix);
}
