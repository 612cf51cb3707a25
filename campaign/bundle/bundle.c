#include "campaign/bundle/bundle.h"

#include "base/hash.h"
#include "base/process.h"
#include "campaign/bundle/zip.h"
#include "dict/dictionary.h"
#include "dict/samples.h"
#include "libfuzzer/cargo.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/text/text.h"
#include "runner/runner.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STAGE ".callfuzz-stage"
#define CARGO "cargo"
// The user may have filled these in, so another `bundle` leaves them.
#define USERS_FILES "project.yaml project.sh Dockerfile " BUNDLE_TARGET ".options"

enum {
    MOST_CARRIED = 8 << 20, // Bytes of one folder, in the executable.
    RUN_MS = 200,
};

bool bundle_put(const struct bundle *bundle, const char *name, const struct buffer *bytes,
                struct error *error)
{
    return file_write(file_join(&bundle->campaign->arena, bundle->stage, name), bytes->data,
                      bytes->size, error);
}

static bool claim_folder(const struct bundle *bundle, struct error *error)
{
    struct arena *arena = &bundle->campaign->arena;
    struct file_list files = {0};
    file_list(bundle->folder, arena, &files);
    if (files.count && !file_exists(file_join(arena, bundle->folder, CARGO)))
        return error_set(error, "%s is not empty, and is no bundle; give -o a new or empty folder",
                         bundle->folder);
    file_empty_folder(bundle->stage);
    return file_make_folder(bundle->stage, error);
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
    bool written = bundle_put(bundle, CARGO, &cargo, error);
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

static bool install_part(const struct bundle *bundle, const char *name, struct error *error)
{
    struct arena *arena = &bundle->campaign->arena;
    const char *target = file_join(arena, bundle->folder, name);
    if (words_match(name, USERS_FILES) && file_exists(target))
        return true;
    file_empty_folder(target);
    return file_move(file_join(arena, bundle->stage, name), target, error);
}

// The cargo comes first, as it shows that the folder is a bundle.
static bool install(const struct bundle *bundle, struct error *error)
{
    struct file_list parts = {0};
    sigset_t signals = process_hold_stops();
    bool done = install_part(bundle, CARGO, error);
    file_list(bundle->stage, &bundle->campaign->arena, &parts);
    for (size_t i = 0; done && i < parts.count; i++)
        done = install_part(bundle, file_name(parts.paths[i]), error);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    return done;
}

bool bundle_write(struct bundle *bundle, struct error *error)
{
    struct campaign *campaign = bundle->campaign;
    struct arena *arena = &campaign->arena;
    if (campaign->is_foreign)
        return error_set(error, "a bundle can be made only on the library's own architecture");
    const char *runtime = campaign_find_runtime(arena, error);
    bundle->stage = file_join(arena, bundle->folder, STAGE);
    if (!runtime || !claim_folder(bundle, error))
        return false;
    bool done =
        write_cargo(bundle, error) &&
        file_copy_folder(arena, file_join(arena, runtime, "bundle"), bundle->stage, error) &&
        bundle_write_calls(bundle, error) && write_seeds(bundle, error) &&
        file_copy(campaign_path(campaign, DICTIONARY_OWN),
                  file_join(arena, bundle->stage, BUNDLE_TARGET ".dict"), error) &&
        install(bundle, error);
    file_empty_folder(bundle->stage);
    rmdir(bundle->stage);
    return done;
}
