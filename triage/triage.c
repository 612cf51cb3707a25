// Whoever waits for the findings holds a second lock meanwhile, by which the one at work can tell.
#include "triage/triage.h"

#include "base/clock.h"
#include "base/file.h"
#include "prog/text/text.h"
#include "triage/steps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TURN "findings/.turn"
#define SAVE_SECONDS 0.2

static bool take_turn(struct triage *triage, const char *dir, struct error *error)
{
    const char *folder = arena_format(&triage->arena, "%s/findings", dir);
    const char *path = arena_format(&triage->arena, "%s/" TURN, dir);
    if (!file_make_folder(folder, error))
        return false;
    int made = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (made < 0)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    close(made);
    int turn = file_lock(path, true);
    triage->lock = turn < 0 ? -1 : file_lock(folder, true);
    bool locked =
        triage->lock >= 0 || error_set(error, "cannot lock %s: %s", folder, strerror(errno));
    if (turn >= 0)
        close(turn);
    return locked;
}

bool triage_is_in_the_way(const struct triage *triage)
{
    if (!triage->gives_way)
        return false;
    char *path = memory_format("%s/" TURN, triage->archive.dir);
    int turn = file_lock(path, false);
    free(path);
    if (turn >= 0)
        close(turn);
    return turn < 0;
}

// What was done before a failure is kept all the same.
static bool save(struct triage *triage, bool done, struct error *error)
{
    triage->next_save = clock_now() + SAVE_SECONDS;
    return archive_save(&triage->archive, done ? error : NULL) && done;
}

static bool save_at_times(struct triage *triage, bool done, struct error *error)
{
    return clock_now() < triage->next_save ? done : save(triage, done, error);
}

bool triage_open(struct triage *triage, const char *dir, struct error *error)
{
    triage->lock = -1;
    return take_turn(triage, dir, error) && archive_open(&triage->archive, dir, error);
}

bool triage_recheck(struct triage *triage, struct error *error)
{
    struct archive *archive = &triage->archive;
    bool done = true;
    for (uint32_t i = 0; done && i < archive->findings.count; i++)
        done = steps_recheck(triage, archive->findings.items[i], error);
    if (done)
        archive_note_build(archive);
    return save(triage, done, error);
}

static void count(struct triage *triage, enum triage_status status)
{
    if (status != TRIAGE_FOUND && status != TRIAGE_NO_FAULT)
        return;
    triage->tally->fresh++;
    triage->tally->harmless += status == TRIAGE_NO_FAULT;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "Triaging: %zu faults, %u findings\r", triage->tally->fresh,
                triage->archive.findings.count);
}

// Gives the status that counts: a fault that was examined in its time does not become unfit later.
static enum triage_status remember(struct ledger *ledger, struct ledger_entry old,
                                   enum triage_status status, const struct finding *finding,
                                   const struct error *why)
{
    if (status == TRIAGE_UNFIT && old.standing != STANDING_NEW && old.standing != STANDING_UNFIT)
        status = TRIAGE_NO_FAULT;
    if (status == TRIAGE_FOUND)
        ledger_note(ledger, old.hash, STANDING_FOUND, finding->id);
    else if (status == TRIAGE_NO_FAULT)
        ledger_note(ledger, old.hash, STANDING_HARMLESS, "");
    else if (status == TRIAGE_EXPLAINED)
        ledger_note(ledger, old.hash, STANDING_EXPLAINED, "");
    else if (status == TRIAGE_UNFIT)
        ledger_note(ledger, old.hash, STANDING_UNFIT, why->text);
    return status;
}

static enum triage_status take(struct triage *triage, struct saved_fault saved,
                               struct finding **finding, struct error *error)
{
    struct archive *archive = &triage->archive;
    if (!file_read(saved.path, LIMIT_TEXT_SIZE, &triage->bytes, error))
        return saved.is_named ? TRIAGE_FAILED : TRIAGE_UNFIT;
    struct ledger_entry known = archive_recall(archive, &triage->bytes);
    bool is_settled = known.standing == STANDING_FOUND || known.standing == STANDING_HARMLESS;
    *finding = known.standing == STANDING_FOUND ? archive_find(archive, known.text) : NULL;
    if (is_settled && !saved.is_named)
        return *finding ? TRIAGE_FOUND : TRIAGE_NO_FAULT;
    saved.was_explained |= known.standing == STANDING_EXPLAINED;
    enum triage_status status = steps_examine(triage, &saved, &triage->bytes, finding, error);
    if (status == TRIAGE_UNFIT && saved.is_named)
        return status;
    if (!is_settled)
        count(triage, status);
    return remember(&archive->ledger, known, status, *finding, error);
}

static bool take_named(struct triage *triage, const struct saved_fault *saved, struct error *error)
{
    struct arena *arena = &triage->tally->arena;
    struct finding *finding = NULL;
    enum triage_status status = take(triage, *saved, &finding, error);
    if (status == TRIAGE_FOUND)
        words_add(arena, &triage->tally->named, arena_format(arena, "%s", finding->id));
    if (status == TRIAGE_NO_FAULT)
        fprintf(stderr, "%s does not fault.\n", saved->path);
    if (status == TRIAGE_UNFIT && strncmp(error->text, saved->path, strlen(saved->path)) != 0)
        error_format(error, "%s: %s", saved->path, error->text);
    return status == TRIAGE_FOUND || status == TRIAGE_NO_FAULT;
}

// Adds the slow new causes to `slow`, and what else can wait to `later`. If one is NULL, its kind
// is taken now.
static bool take_each(struct triage *triage, const struct saved_faults *faults,
                      struct saved_faults *slow, struct saved_faults *later, struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && i < faults->count && !triage_is_in_the_way(triage); i++) {
        struct saved_fault saved = faults->items[i];
        if (saved.is_named) {
            done = take_named(triage, &saved, error);
        } else {
            struct finding *finding = NULL;
            saved.is_hurried = later;
            saved.must_be_quick = slow;
            enum triage_status status = take(triage, saved, &finding, error);
            struct saved_faults *waiting = status == TRIAGE_SLOW      ? slow
                                           : status == TRIAGE_PUT_OFF ? later
                                                                      : NULL;
            if (waiting)
                ARENA_PUSH(&triage->arena, waiting->items, waiting->count, faults->items[i]);
            done = status != TRIAGE_FAILED;
        }
        done = save_at_times(triage, done, error);
    }
    return save(triage, done, error);
}

static bool finish_each(struct triage *triage, struct error *error)
{
    const struct findings *findings = &triage->archive.findings;
    bool done = true;
    for (uint32_t i = 0; done && i < findings->count && !triage_is_in_the_way(triage); i++)
        done = save_at_times(triage, triage->ops->finish(triage->state, findings->items[i], error),
                             error);
    return save(triage, done, error);
}

bool triage_take(struct triage *triage, const struct saved_faults *faults, struct error *error)
{
    struct saved_faults slow = {0}, later = {0};
    if (triage->ops->refresh)
        triage->ops->refresh(triage->state);
    return take_each(triage, faults, &slow, &later, error) &&
           take_each(triage, &slow, NULL, &later, error) &&
           take_each(triage, &later, NULL, NULL, error) &&
           (!triage->ops->finish || finish_each(triage, error));
}

void triage_close(struct triage *triage)
{
    if (triage->ops)
        triage->ops->close(triage->state);
    if (triage->lock >= 0) {
        archive_drop_draft(triage->archive.dir);
        close(triage->lock);
    }
    archive_close(&triage->archive);
    table_free(&triage->groups);
    buffer_free(&triage->bytes);
    arena_free(&triage->arena);
}
