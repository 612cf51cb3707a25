// A program that does not load is first copied to set-aside/, and only then replaced or removed.
// So whenever this is cut short, nothing is lost and the next run goes on.
#include "campaign/fuzz/recover.h"

#include "base/hash.h"
#include "campaign/afl/instance.h"
#include "prog/binary.h"
#include "prog/repair.h"
#include "triage/archive.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SET_ASIDE "set-aside"

struct recover {
    struct campaign *campaign;
    struct error *error;
    struct arena arena;
    struct rules *rules;
    struct earlier_apis earlier;
    struct prog prog;
    struct buffer bytes, mended;
    size_t repaired, set_aside, taken_back;
};

bool recover_keep_api(const char *dir, const char *next, struct error *error)
{
    struct arena arena = {0};
    struct buffer bytes = {0};
    const char *current = file_join(&arena, dir, "api.json");
    const char *folder = file_join(&arena, dir, EARLIER_APIS_FOLDER);
    bool kept = !file_read(current, SIZE_MAX / 2, &bytes, NULL) || file_holds(next, &bytes) ||
                (file_make_folder(folder, error) &&
                 file_copy(current,
                           arena_format(&arena, "%s/%016" PRIx64 ".json", folder,
                                        hash_bytes(bytes.data, bytes.size, 0)),
                           error));
    buffer_free(&bytes);
    arena_free(&arena);
    return kept;
}

void recover_sweep(struct campaign *campaign)
{
    file_sweep(campaign->dir);
    // A triage that is running has the lock, and may be using such a folder.
    int lock = file_lock(campaign_path(campaign, "findings"), false);
    if (lock < 0)
        return;
    archive_drop_draft(campaign->dir);
    DIR *folder = opendir(campaign->dir);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (fnmatch(".reproduce-??????", entry->d_name, 0) != 0)
            continue;
        const char *path = campaign_path(campaign, entry->d_name);
        file_empty_folder(path);
        rmdir(path);
    }
    if (folder)
        closedir(folder);
    close(lock);
}

enum fitness {
    FITS,
    FITS_IF_MENDED, // The new form is in `mended`.
    FITS_NO_MORE,
    NEVER_FITTED, // Damaged, or made for an API that this folder never had.
};

// Of the program in `bytes`.
static enum fitness try_program(struct recover *recover)
{
    const struct buffer *bytes = &recover->bytes;
    if (binary_decode(&recover->prog, bytes->data, bytes->size, NULL))
        return FITS;
    struct prog old = {0};
    if (!repair_decode(&recover->earlier, bytes, &old))
        return NEVER_FITTED;
    bool is_mended = repair_carry(&recover->prog, &old, NULL) &&
                     repair_refine(&recover->prog, recover->rules) &&
                     binary_encode(&recover->prog, &recover->mended, NULL);
    prog_free(&old);
    return is_mended ? FITS_IF_MENDED : FITS_NO_MORE;
}

static bool keep_original(struct recover *recover)
{
    const struct buffer *bytes = &recover->bytes;
    const char *folder = file_join(&recover->arena, recover->campaign->dir, SET_ASIDE);
    const char *path = arena_format(&recover->arena, "%s/%016" PRIx64, folder,
                                    hash_bytes(bytes->data, bytes->size, 0));
    return file_make_folder(folder, recover->error) &&
           file_write(path, bytes->data, bytes->size, recover->error);
}

static bool remove_file(struct recover *recover, const char *path)
{
    return unlink(path) == 0 ||
           error_set(recover->error, "cannot remove %s: %s", path, strerror(errno));
}

// `owner` is the folder in which a file on its way to `path` is harmless.
static bool settle(struct recover *recover, const char *owner, const char *path, bool is_mended)
{
    ++*(is_mended ? &recover->repaired : &recover->set_aside);
    return keep_original(recover) &&
           (is_mended ? instance_put(owner, path, &recover->mended, recover->error)
                      : remove_file(recover, path));
}

static bool tend_queued(struct recover *recover, const char *instance, const char *path)
{
    if (!file_read(path, LIMIT_FILE_SIZE, &recover->bytes, NULL))
        return true;
    // afl-fuzz made the file, and was killed or had no room before it wrote anything.
    if (recover->bytes.size == 0)
        return remove_file(recover, path);
    enum fitness fitness = try_program(recover);
    return fitness == FITS || settle(recover, instance, path, fitness == FITS_IF_MENDED);
}

static bool tend_instance(struct recover *recover, const char *instance)
{
    int lock = access(instance, W_OK) == 0 ? file_lock(instance, false) : -1;
    if (lock < 0)
        return true;
    struct file_list queue = {0};
    bool done = instance_repair(instance, recover->error);
    instance_queue(instance, &recover->arena, &queue);
    bool has_gap = false;
    for (size_t i = 0; done && i < queue.count; i++) {
        done = tend_queued(recover, instance, queue.paths[i]);
        has_gap |= !file_exists(queue.paths[i]);
    }
    if (has_gap)
        instance_renumber(instance);
    close(lock);
    return done;
}

// A seed that never fitted is left for new_seeds_sort, which says what is wrong with it. One of the
// pilot's stands for a single function, and the build has written another for that.
static bool tend_seeds(struct recover *recover, const char *folder)
{
    struct file_list entries = {0};
    file_list(folder, &recover->arena, &entries);
    bool done = true;
    for (size_t i = 0; done && i < entries.count; i++) {
        const char *path = entries.paths[i];
        struct stat status = {0};
        lstat(path, &status);
        if (S_ISDIR(status.st_mode))
            done = tend_seeds(recover, path);
        if (!S_ISREG(status.st_mode) || !file_read(path, LIMIT_FILE_SIZE, &recover->bytes, NULL))
            continue;
        enum fitness fitness = try_program(recover);
        bool is_pilots = strncmp(file_name(path), "pilot-", strlen("pilot-")) == 0;
        if (fitness == FITS_IF_MENDED || fitness == FITS_NO_MORE)
            done = settle(recover, recover->campaign->dir, path,
                          fitness == FITS_IF_MENDED && !is_pilots);
    }
    return done;
}

// afl-fuzz deletes the queue of an instance that starts afresh, so for that they wait.
static bool take_back(struct recover *recover, const char *instance)
{
    struct file_list files = {0};
    if (instance_has_inputs(instance))
        file_list(campaign_path(recover->campaign, SET_ASIDE), &recover->arena, &files);
    struct buffer *bytes = &recover->bytes;
    for (size_t i = 0; i < files.count; i++) {
        if (!file_read(files.paths[i], LIMIT_FILE_SIZE, bytes, NULL) ||
            !binary_decode(&recover->prog, bytes->data, bytes->size, NULL))
            continue;
        if (!instance_enqueue(instance, bytes, recover->error) ||
            !remove_file(recover, files.paths[i]))
            return false;
        recover->taken_back++;
    }
    return true;
}

static void report(const struct recover *recover)
{
    size_t unfit = recover->repaired + recover->set_aside;
    if (recover->taken_back)
        printf("Programs that were set aside and load again: %zu taken back.\n",
               recover->taken_back);
    if (unfit)
        printf("Programs that do not load with this build: %zu repaired, %zu set aside. "
               "The originals are in %s/" SET_ASIDE ".\n",
               recover->repaired, recover->set_aside, recover->campaign->dir);
}

bool recover_programs(struct campaign *campaign, const char *instance, struct error *error)
{
    struct recover recover = {.campaign = campaign,
                              .error = error,
                              .rules = rules_load(campaign->api, campaign->dir, error),
                              .earlier = {.dir = campaign->dir},
                              .prog = {.api = campaign->api}};
    struct file_list instances = {0};
    file_list(campaign->out, &recover.arena, &instances);
    bool done =
        recover.rules && take_back(&recover, instance) && tend_seeds(&recover, campaign->seeds);
    for (size_t i = 0; done && i < instances.count; i++)
        done = tend_instance(&recover, instances.paths[i]);
    if (done)
        report(&recover);
    prog_free(&recover.prog);
    repair_free_apis(&recover.earlier);
    rules_free(recover.rules);
    buffer_free(&recover.bytes);
    buffer_free(&recover.mended);
    arena_free(&recover.arena);
    return done;
}
