#include "campaign/bundle/bundle.h"

#include "base/hash.h"
#include "campaign/bundle/zip.h"
#include "dict/dictionary.h"
#include "dict/samples.h"
#include "libfuzzer/cargo.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/text/text.h"
#include "runner/runner.h"

#include <inttypes.h>
#include <string.h>

// The user may have filled these in, so another `bundle` leaves them.
#define USERS_FILES "project.yaml project.sh Dockerfile " BUNDLE_TARGET ".options"

enum {
    MOST_CARRIED = 8 << 20, // Bytes of one folder, in the executable.
    RUN_MS = 200,
};

bool bundle_put(const struct bundle *bundle, const char *name, const struct buffer *bytes,
                struct error *error)
{
    return file_write(file_join(&bundle->campaign->arena, bundle->folder, name), bytes->data,
                      bytes->size, error);
}

static bool copy_folder(struct arena *arena, const char *from, const char *to, struct error *error)
{
    struct file_list files = {0};
    file_list(from, arena, &files);
    bool done = file_make_folder(to, error);
    for (size_t i = 0; done && i < files.count; i++) {
        const char *path = files.paths[i], *copy = file_join(arena, to, file_name(path));
        if (file_is_folder(arena, path))
            done = copy_folder(arena, path, copy, error);
        else if (!words_match(file_name(path), USERS_FILES) || !file_exists(copy))
            done = file_copy(path, copy, error);
    }
    return done;
}

static bool claim_folder(const struct bundle *bundle, struct error *error)
{
    struct arena *arena = &bundle->campaign->arena;
    struct file_list files = {0};
    file_list(bundle->folder, arena, &files);
    if (files.count && !file_exists(file_join(arena, bundle->folder, "cargo")))
        return error_set(error, "%s is not empty, and is no bundle; give -o a new or empty folder",
                         bundle->folder);
    if (!file_make_folder(bundle->folder, error))
        return false;
    file_empty_folder(file_join(arena, bundle->folder, "source"));
    file_empty_folder(file_join(arena, bundle->folder, "gen"));
    return true;
}

static void carry_folder(struct campaign *campaign, const char *name, size_t *room,
                         struct buffer *cargo)
{
    struct file_list files = {0};
    file_list(campaign_path(campaign, name), &campaign->arena, &files);
    for (size_t i = 0; *room && i < files.count; i++) {
        const char *inner = file_join(&campaign->arena, name, file_name(files.paths[i]));
        if (file_is_folder(&campaign->arena, files.paths[i])) {
            carry_folder(campaign, inner, room, cargo);
        } else {
            size_t size = cargo_add(cargo, campaign->dir, inner);
            *room -= MIN_OF(size, *room);
        }
    }
}

static bool write_cargo(const struct bundle *bundle, struct error *error)
{
    static const char *const files[] = {"api.json",      DICTIONARY_OWN, "user.rules",
                                        "learned.rules", "pilot.json",   "needs.json"};
    static const char *const folders[] = {"seeds", "witnesses", DICTIONARY_FOLDER, SAMPLES_FOLDER};
    struct buffer cargo = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        cargo_add(&cargo, bundle->campaign->dir, files[i]);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        carry_folder(bundle->campaign, folders[i], &(size_t){MOST_CARRIED}, &cargo);
    bool written = bundle_put(bundle, "cargo", &cargo, error);
    buffer_free(&cargo);
    return written;
}

// A seed that faults would stop the target as it starts.
static bool gather_seeds(struct bundle *bundle, const struct rules *rules, struct zip *zip,
                         struct error *error)
{
    struct campaign *campaign = bundle->campaign;
    struct file_list inputs = {0};
    struct runner *runner = campaign_list_inputs(campaign, &inputs, error)
                                ? runner_start(campaign->harness, false, error)
                                : NULL;
    struct prog prog = {.api = campaign->api};
    struct table seen = {0};
    bool works = runner;
    for (size_t i = 0; works && i < inputs.count; i++) {
        const struct shared_run *run = runner_refusal();
        if (prog_load(&prog, inputs.paths[i], NULL) && refine_check(&prog, rules, NULL))
            run = runner_run(runner, (struct run_request){&prog, .timeout_ms = RUN_MS}, error);
        works = run;
        if (!works || run->outcome == OUTCOME_FAULT || run->outcome == OUTCOME_REFUSED) {
            bundle->left_out++;
            continue;
        }
        const struct buffer *bytes = runner_program(runner);
        uint64_t hash = hash_bytes(bytes->data, bytes->size, 0);
        if (!table_get(&seen, hash))
            bundle->seeds +=
                zip_add(zip, arena_format(&campaign->arena, "%016" PRIx64, hash), bytes);
        table_put(&seen, hash, zip);
    }
    table_free(&seen);
    prog_free(&prog);
    if (runner)
        runner_stop(runner);
    return works;
}

static bool write_seeds(struct bundle *bundle, struct error *error)
{
    struct zip zip = {0};
    struct rules *rules = NULL;
    bool done = campaign_load_rules(bundle->campaign, &rules, error) &&
                gather_seeds(bundle, rules, &zip, error);
    zip_finish(&zip);
    done = done && bundle_put(bundle, BUNDLE_TARGET "_seed_corpus.zip", &zip.bytes, error);
    buffer_free(&zip.bytes);
    rules_free(rules);
    return done;
}

// The cargo comes first, as it shows that the folder is a bundle.
bool bundle_write(struct bundle *bundle, struct error *error)
{
    struct campaign *campaign = bundle->campaign;
    struct arena *arena = &campaign->arena;
    if (campaign->is_foreign)
        return error_set(error, "a bundle can be made only on the library's own architecture");
    const char *runtime = campaign_find_runtime(arena, error);
    return runtime && claim_folder(bundle, error) && write_cargo(bundle, error) &&
           copy_folder(arena, file_join(arena, runtime, "bundle"), bundle->folder, error) &&
           bundle_write_calls(bundle, error) && write_seeds(bundle, error) &&
           file_copy(campaign_path(campaign, DICTIONARY_OWN),
                     file_join(arena, bundle->folder, BUNDLE_TARGET ".dict"), error);
}
