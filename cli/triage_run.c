// Whoever waits for the findings holds a second lock meanwhile, by which the one at work can tell.
#include "cli/triage_run.h"

#include "base/clock.h"
#include "base/file.h"
#include "prog/text/text.h"
#include "triage/recheck.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TURN "findings/.turn"
#define SAVE_SECONDS 0.2

static bool take_turn(struct triage_run *run, struct error *error)
{
    const char *folder = campaign_path(run->campaign, "findings");
    const char *path = campaign_path(run->campaign, TURN);
    if (!file_make_folder(folder, error))
        return false;
    int made = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (made < 0)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    close(made);
    int turn = file_lock(path, true);
    run->lock = turn < 0 ? -1 : file_lock(folder, true);
    bool locked = run->lock >= 0 || error_set(error, "cannot lock %s: %s", folder, strerror(errno));
    if (turn >= 0)
        close(turn);
    return locked;
}

bool triage_run_is_in_the_way(const struct triage_run *run)
{
    if (!run->gives_way)
        return false;
    char *path = memory_format("%s/" TURN, run->campaign->dir);
    int turn = file_lock(path, false);
    free(path);
    if (turn >= 0)
        close(turn);
    return turn < 0;
}

static bool open_programs(struct triage_run *run, struct error *error)
{
    struct campaign *campaign = run->campaign;
    const char *runtime = campaign_find_runtime(&campaign->arena, error);
    // The same seed every time, so that a verdict does not depend on the run.
    run->learner = runtime ? learner_open(campaign->api, campaign->dir, 0, error) : NULL;
    return run->learner && triage_open(&run->triage, &run->archive, run->learner, runtime, error);
}

// What was done before a failure is kept all the same.
static bool save(struct triage_run *run, bool done, struct error *error)
{
    run->next_save = clock_now() + SAVE_SECONDS;
    return archive_save(&run->archive, done ? error : NULL) && done;
}

static bool save_at_times(struct triage_run *run, bool done, struct error *error)
{
    return clock_now() < run->next_save ? done : save(run, done, error);
}

bool triage_run_open(struct triage_run *run, struct error *error)
{
    struct campaign *campaign = run->campaign;
    struct archive *archive = &run->archive;
    run->lock = -1;
    if (!take_turn(run, error) || !archive_open(archive, campaign->dir, error) ||
        !(campaign->suite ? docket_open(&run->docket, archive, campaign->suite, error)
                          : open_programs(run, error)))
        return false;
    bool done = true;
    for (uint32_t i = 0; done && i < archive->findings.count; i++) {
        struct finding *finding = archive->findings.items[i];
        done = campaign->suite ? docket_recheck(&run->docket, finding, error)
                               : recheck_finding(&run->triage, finding, error);
    }
    if (done)
        archive_note_build(archive);
    return save(run, done, error);
}

static void count(struct triage_run *run, enum triage_status status)
{
    if (status != TRIAGE_FOUND && status != TRIAGE_NO_FAULT)
        return;
    run->tally->fresh++;
    run->tally->harmless += status == TRIAGE_NO_FAULT;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "Triaging: %zu faults, %u findings\r", run->tally->fresh,
                run->archive.findings.count);
}

static enum triage_status take(struct triage_run *run, struct suspect suspect,
                               struct finding **finding, struct error *error)
{
    struct archive *archive = &run->archive;
    if (!file_read(suspect.path, LIMIT_TEXT_SIZE, &run->bytes, error))
        return suspect.is_named ? TRIAGE_FAILED : TRIAGE_UNFIT;
    struct ledger_entry known = archive_recall(archive, &run->bytes);
    bool is_settled = known.standing == STANDING_FOUND || known.standing == STANDING_HARMLESS;
    *finding = known.standing == STANDING_FOUND ? archive_find(archive, known.text) : NULL;
    if (is_settled && !suspect.is_named)
        return *finding ? TRIAGE_FOUND : TRIAGE_NO_FAULT;
    suspect.was_explained |= known.standing == STANDING_EXPLAINED;
    enum triage_status status =
        run->campaign->suite ? docket_take(&run->docket, &suspect, &run->bytes, finding, error)
                             : triage_program(&run->triage, &suspect, &run->bytes, finding, error);
    if (status == TRIAGE_UNFIT && suspect.is_named)
        return status;
    if (!is_settled)
        count(run, status);
    return archive_remember(archive, &run->bytes, status, *finding, error);
}

static bool take_named(struct triage_run *run, const struct suspect *suspect, struct error *error)
{
    struct finding *finding = NULL;
    enum triage_status status = take(run, *suspect, &finding, error);
    if (status == TRIAGE_FOUND)
        words_add(&run->arena, &run->named, arena_format(&run->arena, "%s", finding->id));
    if (status == TRIAGE_NO_FAULT)
        fprintf(stderr, "%s does not fault.\n", suspect->path);
    if (status == TRIAGE_UNFIT && strncmp(error->text, suspect->path, strlen(suspect->path)) != 0)
        error_format(error, "%s: %s", suspect->path, error->text);
    return status == TRIAGE_FOUND || status == TRIAGE_NO_FAULT;
}

// Adds to `later` what is put off. Nothing is, if that is NULL.
static bool take_each(struct triage_run *run, const struct saved_faults *faults,
                      struct saved_faults *later, struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && i < faults->count && !triage_run_is_in_the_way(run); i++) {
        struct suspect suspect = faults->items[i].suspect;
        if (suspect.is_named) {
            done = take_named(run, &suspect, error);
        } else {
            struct finding *finding = NULL;
            suspect.is_hurried = later;
            enum triage_status status = take(run, suspect, &finding, error);
            if (later && status == TRIAGE_PUT_OFF)
                ARENA_PUSH(&run->arena, later->items, later->count, faults->items[i]);
            done = status != TRIAGE_FAILED;
        }
        done = save_at_times(run, done, error);
    }
    return save(run, done, error);
}

static bool try_reproducers(struct triage_run *run, struct error *error)
{
    const struct findings *findings = &run->archive.findings;
    bool done = true;
    for (uint32_t i = 0; done && i < findings->count && !triage_run_is_in_the_way(run); i++)
        done = save_at_times(run, triage_try_reproducer(&run->triage, findings->items[i], error),
                             error);
    return done;
}

bool triage_run_take(struct triage_run *run, const struct saved_faults *faults, struct error *error)
{
    struct saved_faults later = {0};
    // A campaign that is running has learned more since.
    if (run->learner)
        teach_save(run->learner);
    return take_each(run, faults, &later, error) && take_each(run, &later, NULL, error) &&
           save(run, try_reproducers(run, error), error);
}

void triage_run_close(struct triage_run *run)
{
    docket_close(&run->docket);
    triage_close(&run->triage);
    learner_close(run->learner);
    archive_close(&run->archive);
    buffer_free(&run->bytes);
    if (run->lock >= 0) {
        archive_drop_draft(run->campaign->dir);
        close(run->lock);
    }
}

bool triage_run_all(struct triage_run *run, const struct saved_faults *faults, struct error *error)
{
    bool done = triage_run_open(run, error) && triage_run_take(run, faults, error);
    triage_run_close(run);
    return done;
}
