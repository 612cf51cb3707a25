#include "campaign/kind.h"

#include "campaign/build/build.h"
#include "campaign/build/self_test.h"
#include "campaign/fuzz/recover.h"
#include "drivers/triage/driver_triage.h"
#include "triage/programs/program_triage.h"

#include <stdlib.h>

static bool load_api(struct campaign *campaign, const char *dir, struct error *error)
{
    const char *model = campaign_path(campaign, "api.json");
    if (!file_exists(model))
        return error_set(error,
                         "%s is not a campaign folder, as it has no api.json; "
                         "name the folder that 'callfuzz build -o' made",
                         dir);
    if (!file_exists(campaign->harness))
        return error_set(error, "%s has no harness; run 'callfuzz build' on it again", dir);
    campaign->api = api_load(model, error);
    return campaign->api != NULL;
}

static bool load_suite(struct campaign *campaign, const char *dir, struct error *error)
{
    struct suite *suite = campaign->suite = arena_alloc(&campaign->arena, sizeof *suite);
    if (!suite_load(suite, campaign_path(campaign, SUITE_FILE), error))
        return false;
    for (size_t i = 0; i < suite->driver_count; i++)
        campaign->feedback.slowest_ms =
            MAX_OF(campaign->feedback.slowest_ms, suite->drivers[i].microseconds / 1000);
    return file_exists(campaign->harness) ||
           error_set(error, "%s has no harness; run 'callfuzz drivers' on it again", dir);
}

static bool open_program_triage(struct campaign *campaign, struct triage *triage,
                                struct error *error)
{
    const char *runtime = campaign_find_runtime(&campaign->arena, error);
    return runtime && program_triage_open(triage, campaign->api, runtime, error);
}

static bool open_driver_triage(struct campaign *campaign, struct triage *triage,
                               struct error *error)
{
    return driver_triage_open(triage, campaign->suite, error);
}

static const struct campaign_kind of_programs = {
    .input = "program",
    .file = "api.json",
    .has_api = true,
    .needs_headers = true,
    .load = load_api,
    .build_again = build_programs_again,
    .repair = recover_programs,
    .check_queue = self_test_coverage,
    .open_triage = open_program_triage,
    .load_seed = new_seeds_load_program,
    .time_queue = start_queue_time_programs,
    .read_status = status_read_programs,
    .link_for_cov = cov_link_programs,
    .replay_for_cov = cov_replay_programs,
};

static const struct campaign_kind of_drivers = {
    .input = "input",
    .file = SUITE_FILE,
    .load = load_suite,
    .build_again = build_drivers_again,
    .open_triage = open_driver_triage,
    .load_seed = new_seeds_load_input,
    .time_queue = start_queue_time_inputs,
    .read_status = status_read_drivers,
    .link_for_cov = cov_link_drivers,
    .replay_for_cov = cov_replay_inputs,
};

const struct campaign_kind *campaign_kind_of(const char *dir)
{
    char *path = memory_format("%s/%s", dir, of_drivers.file);
    bool has_drivers = file_exists(path);
    free(path);
    return has_drivers ? &of_drivers : &of_programs;
}
