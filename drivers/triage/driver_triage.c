// An input's group is that of its cause and its instruction. A cause has one finding, whatever the
// verdict.
#include "drivers/triage/driver_triage.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/plain.h"
#include "drivers/triage/realign.h"
#include "drivers/triage/repro.h"
#include "drivers/triage/shrink.h"
#include "triage/likeness.h"
#include "triage/publish.h"
#include "triage/reproduce.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *id_in_hand(struct driver_triage *triage)
{
    const struct cause *cause = &triage->culprit.cause;
    const char *stored = table_get(&triage->ids, cause->key), *last = strrchr(cause->place, ':');
    const char *place = suite_plain_name(triage->arena, last ? last + 1 : cause->place);
    return stored ? stored : cause_make_id(triage->arena, place, cause->kind, cause->key);
}

// Of stored findings that now have one cause, the gravest comes first.
static void note_id(struct driver_triage *triage, uint64_t key, const struct finding *finding)
{
    if (!table_get(&triage->ids, key))
        table_put(&triage->ids, key, (void *)finding->id);
}

static enum triage_status load(void *state, const struct saved_fault *saved,
                               const struct buffer *bytes, struct error *error)
{
    (void)saved, (void)error;
    struct driver_triage *triage = state;
    triage->input.size = 0;
    buffer_append(&triage->input, bytes->data, bytes->size);
    return TRIAGE_PENDING;
}

static enum triage_status replay(void *state, bool patient, struct seen_fault *seen,
                                 struct error *error)
{
    struct driver_triage *triage = state;
    const struct cause *cause = &triage->culprit.cause;
    if (!judge_replay(triage, patient, error))
        return TRIAGE_FAILED;
    uint32_t kind = triage->run.fault.kind;
    const struct frame *frame =
        kind && !fault_kind_has(kind, FAULT_STOPS_ANYWHERE) ? likeness_place(&cause->stack) : NULL;
    *seen = (struct seen_fault){kind, cause->function,
                                hash_number(frame ? frame->offset : 0, cause->key)};
    if (seen->kind)
        return TRIAGE_PENDING;
    if (!triage->driver)
        error_format(error, "it is no input for these drivers, as it names none of their tests");
    return triage->driver && judge_has_ended(&triage->run, error) ? TRIAGE_NO_FAULT : TRIAGE_UNFIT;
}

static enum fault_news recognise(void *state, const struct group *group, bool is_spent,
                                 struct finding **finding)
{
    (void)group;
    struct driver_triage *triage = state;
    const struct finding *known = *finding;
    *finding = archive_find(triage->archive, id_in_hand(triage));
    if (!*finding || (*finding)->gone || (*finding)->unchecked)
        return NEWS_MAJOR;
    bool may_hide_bug = (*finding)->verdict != VERDICT_BUG && triage->culprit.is_in_library &&
                        triage->run.fault.kind != FAULT_TIMEOUT;
    return may_hide_bug && *finding != known && !is_spent ? NEWS_MINOR : NEWS_NONE;
}

// One that faults only now and then is judged as it came.
static bool judge(void *state, bool is_stored, struct finding *draft, struct error *error)
{
    struct driver_triage *triage = state;
    *draft = (struct finding){.id = id_in_hand(triage)};
    judge_verdict(triage, draft);
    if (is_stored || !triage->culprit.is_in_library)
        return true;
    if (!shrink_input(triage, error))
        return false;
    if (triage->run.fault.kind)
        judge_verdict(triage, draft);
    return true;
}

static bool check_reproducer(struct driver_triage *triage, struct finding *finding,
                             struct error *error)
{
    const char *folder = reproduce_make_folder(triage->arena, triage->archive->dir, error);
    if (!folder)
        return false;
    bool done = judge_reproducer(triage, folder, finding, error);
    file_empty_folder(folder);
    rmdir(folder);
    return done;
}

// Building a reproducer takes seconds, and one that shows only the test's own fault is not worth
// them.
static bool write_files(void *state, struct finding *draft, struct error *error)
{
    struct driver_triage *triage = state;
    struct variant variant;
    struct buffer text = {0};
    note_id(triage, triage->culprit.cause.key, draft);
    realign_note_test(triage, draft);
    variant_read(&variant, triage->driver, &triage->input);
    bool done = (draft->verdict == VERDICT_MISUSE || check_reproducer(triage, draft, error)) &&
                repro_write(&triage->build, &variant, plain_text(triage->arena, draft->symptom),
                            &text, error) &&
                publish_file(draft, draft->source_name, &text, error) &&
                publish_file(draft, "input", &triage->input, error);
    variant_free(&variant);
    buffer_free(&text);
    return done;
}

// For an input that does not show its finding as it is.
static enum recheck_result seek(struct driver_triage *triage, const struct finding *finding,
                                struct error *error)
{
    if (realign_clears(triage, finding, error))
        return RECHECK_GONE;
    if (!realign_input(triage, finding, error))
        return RECHECK_FAILED;
    return realign_shows(triage, finding) ? RECHECK_CHANGED : RECHECK_UNTRIED;
}

static enum recheck_result recheck(void *state, const struct finding *finding, struct error *error)
{
    struct driver_triage *triage = state;
    const char *path = arena_format(triage->arena, "%s/input", finding->folder);
    if (!file_read(path, LIMIT_FILE_SIZE, &triage->input, NULL)) {
        error_format(error, "its input cannot be read");
        return RECHECK_UNTRIED;
    }
    if (strcmp(finding->kind, fault_kind_name(FAULT_TIMEOUT)) == 0 &&
        !triage->archive->is_new_build && !finding->is_outdated) {
        struct cause cause = {.function = finding->function};
        cause_locate(&cause, NULL, &(struct shared_fault){.kind = FAULT_TIMEOUT}, triage->arena);
        note_id(triage, cause.key, finding);
        return RECHECK_SKIPPED;
    }
    if (!judge_replay(triage, true, error))
        return RECHECK_FAILED;
    if (!realign_shows(triage, finding))
        return seek(triage, finding, error);
    struct finding now = {0};
    note_id(triage, triage->culprit.cause.key, finding);
    realign_note_test(triage, &now);
    return now.test_hash != finding->test_hash || finding->is_outdated ||
                   archive_wants_reproducer(triage->archive, finding)
               ? RECHECK_CHANGED
               : RECHECK_SAME;
}

static void close_state(void *state)
{
    struct driver_triage *triage = state;
    symbols_close(triage->symbols);
    table_free(&triage->ids);
    buffer_free(&triage->input);
    test_run_free(&triage->run);
    driver_build_free(&triage->build);
    free(triage);
}

static const struct triage_ops ops = {
    .load = load,
    .replay = replay,
    .recognise = recognise,
    .judge = judge,
    .write = write_files,
    .recheck = recheck,
    .close = close_state,
};

bool driver_triage_open(struct triage *triage, struct suite *suite, struct error *error)
{
    struct archive *archive = &triage->archive;
    struct driver_triage *own = memory_alloc(sizeof *own);
    struct driver_build *build = &own->build;
    *own = (struct driver_triage){archive, &archive->findings.arena,
                                  .build = {.suite = suite, .dir = archive->dir},
                                  .symbols = symbols_open(archive->dir)};
    archive->libraries = &own->libraries;
    triage->ops = &ops;
    triage->state = own;
    if (!driver_build_reopen(build, NULL, NULL, error))
        return false;
    own->libraries = libraries_tested(&build->libraries, own->arena);
    return true;
}
