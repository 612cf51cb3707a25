#include "campaign/diff/diff.h"

#include "api/names.h"
#include "campaign/build/stage.h"
#include "campaign/diff/hunt.h"
#include "campaign/relink.h"
#include "gen/export/export.h"
#include "prog/text/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER "differences"

static bool link_other(struct diff *diff, const char *folder, struct error *error)
{
    struct relink relink = {0};
    const char *messages = "";
    bool is_open = relink_open(&relink, diff->campaign, &diff->request, folder, error);
    diff->missing = relink.missing;
    // None of those is called, so any address will do.
    for (size_t i = 0; i < diff->missing.count; i++)
        words_add(relink.job.arena, &relink.libraries.link_flags,
                  arena_format(relink.job.arena, "-Wl,--defsym=%s=main", diff->missing.items[i]));
    bool linked = is_open &&
                  (2 * diff->missing.count <= api_count_true_functions(diff->campaign->api) ||
                   error_set(error,
                             "the other build lacks most of the campaign's functions, such as %s; "
                             "give one -l for each of the campaign's libraries",
                             diff->missing.items[0])) &&
                  relink_link(&relink, &messages, error);
    relink_close(&relink);
    return linked;
}

static bool write_change(struct diff *diff, struct hunt *hunt, struct prog *prog,
                         const struct recipe *recipe, const char *parent, struct error *error)
{
    struct arena *arena = &diff->campaign->arena;
    struct difference difference = builds_compare(&hunt->builds, prog, false);
    if (!difference.aspect)
        return true;
    struct buffer text = {0};
    builds_describe(&hunt->builds, &difference, &text);
    struct change change = {prog_target(prog)->function->name,
                            .reason = buffer_finish(&text, arena)};
    char *name = arena_format(arena, "%.200s", name_for_file(arena, change.function));
    const char *source_name = recipe_source_name(arena, recipe, "repro");
    for (char *c = name; *c; c++)
        *c = strchr(IDENTIFIER_CHARACTERS, *c) ? *c : '_';
    const char *folder = file_join(arena, parent, name);
    change.reproducer =
        arena_format(arena, "%s/" FOLDER "/%s/%s", diff->campaign->dir, name, source_name);
    ARENA_PUSH(arena, diff->changes, diff->change_count, change);

    struct shared_fault fault = compare_as_fault(&difference, FAULT_NONE);
    struct export_request request = {
        recipe,
        hunt->learner->rules,
        source_name,
        arena_format(arena, "%s Build this with each, and compare what it does.", change.reason),
        &fault,
        diff->campaign->dir};
    struct buffer source = {0}, program = {0};
    text_print(prog, &program);
    bool written =
        file_make_folder(folder, error) && export_program(prog, &request, &source, error) &&
        file_write(file_join(arena, folder, source_name), source.data, source.size, error) &&
        file_write(file_join(arena, folder, "program.txt"), program.data, program.size, error);
    buffer_free(&source);
    buffer_free(&program);
    return written;
}

static int compare_changes(const void *a, const void *b)
{
    return strcmp(((const struct change *)a)->function, ((const struct change *)b)->function);
}

// They are written in the stage, so that a failure leaves the last ones whole.
static bool write_changes(struct diff *diff, struct hunt *hunt, const char *stage,
                          struct error *error)
{
    struct campaign *campaign = diff->campaign;
    const char *folder = file_join(&campaign->arena, stage, FOLDER),
               *kept = campaign_path(campaign, FOLDER);
    struct recipe recipe = {0};
    bool written =
        recipe_load(&recipe, campaign_path(campaign, "build.json"), error) == RECIPE_LOADED &&
        file_make_folder(folder, error);
    for (uint32_t i = 0; written && i < campaign->api->function_count; i++)
        if (hunt->trails[i].best.count)
            written = write_change(diff, hunt, &hunt->trails[i].best, &recipe, folder, error);
    recipe_free(&recipe);
    if (diff->change_count)
        qsort(diff->changes, diff->change_count, sizeof(struct change), compare_changes);
    if (!written || hunt->builds.failed)
        return written && error_set(error, "%s", hunt->builds.failure.text);
    file_empty_folder(kept);
    return file_move(folder, kept, error);
}

static bool compare(struct diff *diff, struct hunt *hunt, const char *stage, struct error *error)
{
    struct campaign *campaign = diff->campaign;
    const char *const harnesses[] = {campaign->harness,
                                     file_join(&campaign->arena, stage, "harness")};
    struct file_list inputs = {0};
    if (!campaign_list_inputs(campaign, &inputs, error) || !link_other(diff, stage, error) ||
        !builds_open(&hunt->builds, harnesses, error))
        return false;
    // What it learns of the other build is not for the campaign.
    hunt->learner->dir = arena_format(&campaign->arena, "%s", stage);
    hunt_run(hunt, &inputs);
    diff->compared = hunt->compared;
    if (!diff->compared && !hunt->builds.failed)
        return error_set(error, "no program in the queue or the seeds can be run on both builds; "
                                "run 'callfuzz fuzz' first, and check user.rules");
    return write_changes(diff, hunt, stage, error);
}

bool diff_run(struct diff *diff, const char *dir, struct error *error)
{
    struct hunt hunt = {.missing = &diff->missing};
    struct stage stage;
    if (stage_open(&stage, dir, error))
        hunt.learner = learner_open(diff->campaign->api, diff->campaign->dir, 0, error);
    bool done = hunt.learner && compare(diff, &hunt, stage.folder, error);
    hunt_close(&hunt);
    learner_close(hunt.learner);
    stage_close(&stage);
    return done;
}
