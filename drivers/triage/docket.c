#include "drivers/triage/docket.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/plain.h"
#include "drivers/triage/realign.h"
#include "runner/fault.h"
#include "triage/reproduce.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LOOKS = 4, // A bug may hide among inputs that leave a doubt.
};

static const char *in_folder(struct docket *docket, const char *folder, const char *name)
{
    return arena_format(docket->hearing.arena, "%s/%s", folder, name);
}

static const char *id_in_hand(struct docket *docket)
{
    const struct hearing *hearing = &docket->hearing;
    const char *place = hearing->culprit.cause.place, *last = strrchr(place, ':');
    return arena_format(hearing->arena, "%.60s-%s-%06" PRIx64,
                        suite_plain_name(hearing->arena, last ? last + 1 : place),
                        fault_kind_name(hearing->run.fault.kind),
                        hearing->culprit.cause.key & 0xffffff);
}

static bool check_reproducer(struct docket *docket, struct finding *finding, struct error *error)
{
    const char *folder = reproduce_make_folder(docket->hearing.arena, docket->archive->dir, error);
    if (!folder)
        return false;
    bool done = judge_reproducer(&docket->hearing, folder, finding, error);
    file_empty_folder(folder);
    rmdir(folder);
    return done;
}

// Makes the input in hand that of a finding like `draft`, and gives the finding; NULL on failure.
// Building a reproducer takes seconds, and one that shows only the test's own fault is not worth
// them.
static struct finding *publish(struct docket *docket, struct finding draft, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    struct variant variant;
    struct buffer text = {0};
    realign_note_test(hearing, &draft);
    variant_read(&variant, hearing->driver, &hearing->input);
    bool done = archive_start_draft(docket->archive, &draft, error) &&
                (draft.verdict == VERDICT_MISUSE || check_reproducer(docket, &draft, error)) &&
                repro_write(&docket->build, &variant, plain_text(hearing->arena, draft.symptom),
                            &text, error) &&
                file_write(in_folder(docket, draft.folder, draft.source_name), text.data, text.size,
                           error) &&
                file_write(in_folder(docket, draft.folder, "input"), hearing->input.data,
                           hearing->input.size, error);
    variant_free(&variant);
    buffer_free(&text);
    return done ? archive_file_draft(docket->archive, &draft, error) : NULL;
}

static bool is_live(const struct finding *finding)
{
    return finding && !finding->gone && !finding->unchecked;
}

static bool deserves_look(const struct docket *docket, const struct finding *finding,
                          const struct suspect *suspect)
{
    uintptr_t looks = (uintptr_t)table_get(&docket->looks, hash_text(finding->id, 0));
    return finding->verdict == VERDICT_HARDENING && (looks < MOST_LOOKS || suspect->is_named) &&
           docket->hearing.run.fault.kind != FAULT_TIMEOUT;
}

// `old` is the finding with this id, or NULL. Gives NULL on failure.
static struct finding *look_closer(struct docket *docket, const char *id, struct finding *old,
                                   struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    uint64_t key = hash_text(id, 0);
    table_put(&docket->looks, key, (void *)((uintptr_t)table_get(&docket->looks, key) + 1));
    // One that faults only now and then is judged as it came.
    struct finding judged = old ? *old : (struct finding){.id = id, .rule = ""};
    judge_verdict(hearing, &judged);
    if (hearing->culprit.is_in_library && !judge_shrink(hearing, error))
        return NULL;
    if (hearing->run.fault.kind)
        judge_verdict(hearing, &judged);
    bool is_better = !old || old->gone || judged.verdict < old->verdict ||
                     (judged.verdict == old->verdict && old->unchecked);
    return is_better ? publish(docket, judged, error) : old;
}

static enum triage_status file_fault(struct docket *docket, const struct suspect *suspect,
                                     struct finding **finding, struct error *error)
{
    const char *id = id_in_hand(docket), *function = docket->hearing.culprit.cause.function;
    const struct finding *known = *finding;
    *finding = archive_find(docket->archive, id);
    if (!is_live(*finding) || (*finding != known && deserves_look(docket, *finding, suspect))) {
        if (is_live(*finding) && suspect->is_hurried)
            return TRIAGE_PUT_OFF;
        *finding = look_closer(docket, id, *finding, error);
    }
    if (!*finding)
        return TRIAGE_FAILED;
    archive_add_route(docket->archive, *finding, function, *finding != known);
    return TRIAGE_FOUND;
}

// A hang costs its whole time limit, which only the first in a function gets.
static bool replay(struct docket *docket, bool is_hang, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    if (!judge_replay(hearing, !is_hang, error))
        return false;
    return !is_hang || hearing->run.fault.kind != FAULT_TIMEOUT ||
           is_live(archive_find(docket->archive, id_in_hand(docket))) ||
           judge_replay(hearing, true, error);
}

enum triage_status docket_take(struct docket *docket, const struct suspect *suspect,
                               const struct buffer *bytes, struct finding **finding,
                               struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    if (suspect->is_dear && suspect->is_hurried)
        return TRIAGE_PUT_OFF;
    hearing->input.size = 0;
    buffer_append(&hearing->input, bytes->data, bytes->size);
    if (!replay(docket, suspect->is_hang, error))
        return TRIAGE_FAILED;
    if (hearing->run.fault.kind)
        return file_fault(docket, suspect, finding, error);
    if (!hearing->driver)
        error_format(error, "it is no input for these drivers, as it names none of their tests");
    return hearing->driver && judge_has_ended(&hearing->run, error) ? TRIAGE_NO_FAULT
                                                                    : TRIAGE_UNFIT;
}

// For a finding that the input in hand shows.
static bool confirm(struct docket *docket, struct finding *finding, bool has_moved,
                    struct error *error)
{
    struct finding judged = *finding;
    realign_note_test(&docket->hearing, &judged);
    if (!has_moved && judged.test_hash == finding->test_hash &&
        !archive_wants_reproducer(docket->archive, finding)) {
        archive_note_trial(docket->archive, finding, false, NULL);
        return true;
    }
    judge_verdict(&docket->hearing, &judged);
    return publish(docket, judged, error);
}

// Tries an input that does not show its finding as it is.
static bool seek(struct docket *docket, struct finding *finding, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    struct error why;
    bool is_gone = realign_clears(hearing, finding, &why);
    if (!is_gone && !realign_input(hearing, finding, error))
        return false;
    if (realign_shows(hearing, finding))
        return confirm(docket, finding, true, error);
    archive_note_trial(docket->archive, finding, is_gone, is_gone ? NULL : why.text);
    return true;
}

bool docket_recheck(struct docket *docket, struct finding *finding, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    if (!file_read(in_folder(docket, finding->folder, "input"), LIMIT_FILE_SIZE, &hearing->input,
                   NULL)) {
        archive_note_trial(docket->archive, finding, false, "its input cannot be read");
        return true;
    }
    bool is_known_hang = strcmp(finding->kind, fault_kind_name(FAULT_TIMEOUT)) == 0 &&
                         !docket->archive->is_new_build;
    if (is_known_hang)
        return true;
    return judge_replay(hearing, true, error) &&
           (realign_shows(hearing, finding) ? confirm(docket, finding, false, error)
                                            : seek(docket, finding, error));
}

bool docket_open(struct docket *docket, struct archive *archive, struct suite *suite,
                 struct error *error)
{
    struct driver_build *build = &docket->build;
    struct arena *arena = &archive->findings.arena;
    *docket = (struct docket){.build = {.suite = suite, .dir = archive->dir}, .archive = archive};
    docket->hearing = (struct hearing){build, symbols_open(archive->dir), .arena = arena};
    if (!driver_build_reopen(build, NULL, NULL, error))
        return false;
    for (size_t i = 0; i < build->libraries.count; i++)
        if (build->libraries.items[i].is_tested)
            words_add(arena, &docket->hearing.libraries, build->libraries.items[i].binary.path);
    docket->tested.libraries = docket->hearing.libraries;
    archive->publisher = (struct publisher){.recipe = &docket->tested};
    return true;
}

void docket_close(struct docket *docket)
{
    symbols_close(docket->hearing.symbols);
    buffer_free(&docket->hearing.input);
    test_run_free(&docket->hearing.run);
    table_free(&docket->looks);
    driver_build_free(&docket->build);
}
