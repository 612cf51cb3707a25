#include "campaign/fuzz/new_seeds.h"

#include "base/hash.h"
#include "base/version.h"
#include "campaign/afl/instance.h"
#include "campaign/kind.h"
#include "gen/path.h"
#include "prog/binary.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// In the instance's folder: a heading, then the hash of each seed that it has had, one to a line.
// The queue cannot tell, since afl-fuzz trims its programs.
#define LEDGER "callfuzz_seeds"

enum {
    LEDGER_LIMIT = 1 << 30,
};

struct sorter {
    struct campaign *campaign;
    struct new_seeds *seeds;
    struct buffer bytes;
};

static const char *unused_path(struct arena *arena, const char *wanted)
{
    struct stat status;
    const char *path = wanted;
    for (unsigned copy = 2; lstat(path, &status) == 0; copy++)
        path = arena_format(arena, "%s.%u", wanted, copy);
    return path;
}

// Returns the new path, or NULL.
static const char *move_aside(struct campaign *campaign, const char *path, const char *folder_name,
                              struct error *error)
{
    struct arena *arena = &campaign->arena;
    const char *folder = campaign_path(campaign, folder_name);
    const char *moved = unused_path(arena, file_join(arena, folder, file_name(path)));
    if (!file_make_folder(folder, error))
        return NULL;
    if (rename(path, moved) == 0)
        return moved;
    error_format(error, "cannot move %s to %s: %s", path, moved, strerror(errno));
    return NULL;
}

static bool reject(struct sorter *sorter, const char *path, const char *why, struct error *error)
{
    const char *moved = move_aside(sorter->campaign, path, "seeds-rejected", error);
    if (moved)
        fprintf(stderr, "%s\nThat seed is left out, and is now %s.\n", why, moved);
    return moved != NULL;
}

static void keep(struct sorter *sorter, const char *path)
{
    struct file_list *files = &sorter->seeds->files;
    ARENA_PUSH(&sorter->campaign->arena, files->paths, files->count, path);
}

static bool pack(struct sorter *sorter, const char *path, struct error *error)
{
    struct arena *arena = &sorter->campaign->arena;
    const char *dot = strrchr(file_name(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    const char *packed = unused_path(arena, arena_format(arena, "%.*s.bin", stem, path));
    if (!file_write(packed, sorter->bytes.data, sorter->bytes.size, error) ||
        !move_aside(sorter->campaign, path, "seeds-text", error))
        return false;
    keep(sorter, packed);
    sorter->seeds->packed++;
    return true;
}

bool new_seeds_load_program(struct campaign *campaign, const char *path, struct buffer *bytes,
                            bool *is_binary, struct error *why)
{
    struct prog prog = {.api = campaign->api};
    bool fits = prog_load(&prog, path, why) &&
                (prog_target(&prog) || error_set(why, "%s calls no function", path));
    *is_binary = fits && file_read(path, LIMIT_FILE_SIZE, bytes, NULL) &&
                 binary_has_magic(bytes->data, bytes->size);
    fits = fits && (*is_binary || binary_encode(&prog, bytes, why) ||
                    error_set(why, "%s: %s", path, why->text));
    prog_free(&prog);
    return fits;
}

bool new_seeds_load_input(struct campaign *campaign, const char *path, struct buffer *bytes,
                          bool *is_binary, struct error *why)
{
    *is_binary = true;
    return file_read(path, LIMIT_FILE_SIZE, bytes, why) &&
           (suite_driver_of(campaign->suite, bytes) ||
            error_set(why, "%s does not start with the name of a driver", path));
}

static bool load(struct sorter *sorter, const char *path, bool *is_binary, struct error *why)
{
    return path_is_file(path) ? sorter->campaign->kind->load_seed(sorter->campaign, path,
                                                                  &sorter->bytes, is_binary, why)
                              : error_set(why, "%s is not a regular file", path);
}

// afl-fuzz reads subfolders too, and passes over symbolic links.
static bool sort_folder(struct sorter *sorter, const char *folder, struct error *error)
{
    struct file_list entries = {0};
    file_list(folder, &sorter->campaign->arena, &entries);
    bool sorted = true;
    for (size_t i = 0; sorted && i < entries.count; i++) {
        const char *path = entries.paths[i];
        struct stat status = {0};
        lstat(path, &status);
        bool is_binary = false;
        if (S_ISDIR(status.st_mode))
            sorted = sort_folder(sorter, path, error);
        else if (!load(sorter, path, &is_binary, error))
            sorted = reject(sorter, path, error->text, error);
        else if (!is_binary || S_ISLNK(status.st_mode))
            sorted = pack(sorter, path, error);
        else
            keep(sorter, path);
    }
    return sorted;
}

bool new_seeds_sort(struct campaign *campaign, struct new_seeds *seeds, struct error *error)
{
    struct sorter sorter = {.campaign = campaign, .seeds = seeds};
    bool sorted = sort_folder(&sorter, campaign->seeds, error);
    buffer_free(&sorter.bytes);
    return sorted;
}

static void read_ledger(const char *path, struct buffer *ledger, struct table *had)
{
    if (!file_read(path, LEDGER_LIMIT, ledger, NULL))
        ledger->size = 0;
    const char *next = buffer_text(ledger);
    if (version_after(SEED_LEDGER_HEADING, next))
        next += strcspn(next, "\n");
    for (char *end = NULL;; next = end) {
        uint64_t hash = strtoull(next, &end, 16);
        if (end == next)
            return;
        table_put(had, hash, had);
    }
}

// A bare afl-fuzz keeps no ledger, so there the queue has to stand in for it.
static void read_queue(const struct file_list *queue, struct table *had)
{
    struct buffer program = {0};
    for (size_t i = 0; i < queue->count; i++)
        if (file_read(queue->paths[i], LIMIT_FILE_SIZE, &program, NULL))
            table_put(had, hash_bytes(program.data, program.size, 0), had);
    buffer_free(&program);
}

bool new_seeds_deliver(struct campaign *campaign, const char *instance, struct new_seeds *seeds,
                       struct error *error)
{
    const char *path = file_join(&campaign->arena, instance, LEDGER);
    struct file_list queue = {0};
    instance_queue(instance, &campaign->arena, &queue);
    struct buffer ledger = {0};
    struct table had = {0};
    if (queue.count > 0)
        read_ledger(path, &ledger, &had);
    if (had.count == 0)
        read_queue(&queue, &had);

    struct buffer program = {0};
    bool done = true;
    ledger.size = 0;
    buffer_format(&ledger, SEED_LEDGER_HEADING "%d\n", SEED_LEDGER_VERSION);
    for (size_t i = 0; done && i < seeds->files.count; i++) {
        done = file_read(seeds->files.paths[i], LIMIT_FILE_SIZE, &program, error);
        uint64_t hash = hash_bytes(program.data, program.size, 0);
        buffer_format(&ledger, "%016" PRIx64 "\n", hash);
        if (!done || table_get(&had, hash))
            continue;
        table_put(&had, hash, &had);
        seeds->fresh++;
        done = instance_enqueue_seed(instance, seeds->files.paths[i], hash, error);
    }
    done = done && file_write(path, ledger.data, ledger.size, error);
    buffer_free(&program);
    buffer_free(&ledger);
    table_free(&had);
    return done;
}
