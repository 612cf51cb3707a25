#include "campaign/project/study.h"

#include "base/warning.h"
#include "campaign/learn/learn.h"
#include "campaign/learn/record.h"
#include "campaign/lock.h"
#include "dict/dictionary.h"
#include "dict/samples.h"
#include "project/make.h"
#include "project/material.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PILOT_SECONDS 30.0

enum {
    PREPARE_SECONDS = 300,
    TEST_SECONDS = 60,
};

static void take_files(struct setup *setup, struct campaign *campaign)
{
    const struct project *project = &setup->project;
    struct words dictionaries = material_dictionaries(project);
    const char *samples = material_samples(project);
    struct sample_counts counts = {0};
    struct error error;
    uint32_t words = 0;
    for (size_t i = 0; i < dictionaries.count; i++) {
        uint32_t count = 0;
        if (dictionary_import(campaign->dir, dictionaries.items[i], &count, &error))
            words += count;
        else
            setup_do_without(setup, "a dictionary is left out: ", &error);
    }
    if (samples && !samples_import(campaign->api, campaign->dir, samples, &counts, &error))
        setup_do_without(setup, "the samples are left out: ", &error);
    printf("Took in %u sample%s and %u dictionary word%s from the project.\n", counts.taken,
           plural(counts.taken), words, plural(words));
}

static void analyse(struct setup *setup, const struct request *build, struct campaign *campaign)
{
    struct error error;
    const char *commands = material_commands(&setup->project, &build->libraries, &error);
    if (!commands || !learn_from_source(campaign, commands, &(struct words){0}, &error))
        setup_do_without(setup, "the source is not analysed: ", &error);
}

// False if no test has called the library.
static bool record(struct setup *setup, const struct project *project, struct campaign *campaign)
{
    struct step prepare = {project, VARIANT_COVERAGE, "prepare", PREPARE_SECONDS};
    struct step test = {project, VARIANT_COVERAGE, "test", TEST_SECONDS};
    struct recording recording = {campaign, .command = step_command(&test)};
    struct error error;
    fprintf(stderr, "Recording the project's tests, for up to %d s:\n", TEST_SECONDS);
    if (!step_run(&prepare, &error))
        setup_do_without(setup, "", &error);
    if (learn_from_test(&recording, &error))
        printf("Recorded %u calls, and kept %u programs as seeds.\n", recording.trace.call_count,
               recording.programs.kept);
    else if (!recording.is_silent)
        setup_do_without(setup, "the tests are not recorded: ", &error);
    trace_free(&recording.trace);
    learner_close(recording.learner);
    // Recording leaves these signals to the tests.
    if (step_was_stopped(recording.status))
        raise(SIGINT);
    return !recording.is_silent;
}

// Of several build systems, often only one knows the tests.
static void record_somehow(struct setup *setup, struct campaign *campaign)
{
    struct project other = setup->project;
    while (!record(setup, &other, campaign)) {
        setup->is_built[VARIANT_COVERAGE] = false;
        if (!make_with_next(&other)) {
            warning_print(
                "no test called the library; if the project builds its tests only on request, "
                "give --configure the flag for that. See %s",
                project_path(&other, "logs"));
            return;
        }
    }
}

bool study_project(struct setup *setup, const char *dir, struct error *error)
{
    struct project *project = &setup->project;
    const char *hash = arena_format(project->arena, "%016" PRIx64, project->tree.hash);
    if (project->studied && strcmp(project->studied, hash) == 0)
        return true;
    struct campaign campaign;
    if (!campaign_open(&campaign, dir, false, error))
        return false;
    bool done = file_make_folder(campaign.out, error) && lock_output(campaign.dir, error);
    if (done)
        take_files(setup, &campaign);
    // The source and the tests can teach only about functions of C.
    const struct request *build =
        done && !campaign.api->is_cxx ? setup_try(setup, VARIANT_COVERAGE) : NULL;
    if (build) {
        analyse(setup, build, &campaign);
        // Recording needs to know how long a buffer is, and what is a handle.
        done = learn_pilot(&campaign, NULL, PILOT_HEAD_START, PILOT_SECONDS, error);
    }
    if (build && done)
        record_somehow(setup, &campaign);
    campaign_close(&campaign);
    // The tree must not pass for studied, or what was left out would never be made up for.
    if (done && setup->has_lacked_room)
        return error_set(error, "the project cannot be studied: %s", strerror(ENOSPC));
    project->studied = hash;
    return done && project_save(project, error);
}
