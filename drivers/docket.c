#include "drivers/docket.h"

#include "base/file.h"
#include "base/hash.h"
#include "drivers/realign.h"
#include "learn/fault.h"
#include "triage/plain.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LOOKS = 4, // A bug may hide among inputs that leave a doubt.
};

static const char *in_folder(struct docket *docket, const char *folder, const char *name)
{
    return arena_format(&docket->findings->arena, "%s/%s", folder, name);
}

static const char *ledger_path(struct docket *docket)
{
    return in_folder(docket, docket->workshop.dir, "findings/.ledger");
}

static const char *id_in_hand(struct docket *docket)
{
    const struct hearing *hearing = &docket->hearing;
    struct arena *arena = &docket->findings->arena;
    const char *place = hearing->culprit.cause.place, *last = strrchr(place, ':');
    return arena_format(
        arena, "%.60s-%s-%06" PRIx64, suite_plain_name(arena, last ? last + 1 : place),
        fault_kind_name(hearing->trial.fault.kind), hearing->culprit.cause.key & 0xffffff);
}

static struct finding *find(const struct docket *docket, const char *id)
{
    for (uint32_t i = 0; i < docket->findings->count; i++)
        if (strcmp(docket->findings->items[i]->id, id) == 0)
            return docket->findings->items[i];
    return NULL;
}

static bool report(struct docket *docket, const struct finding *finding, struct error *error)
{
    struct recipe recipe = {.libraries = docket->hearing.libraries};
    return publish_report(&(struct publisher){.recipe = &recipe}, finding, error);
}

static bool check_reproducer(struct docket *docket, struct finding *finding, struct error *error)
{
    const char *folder = in_folder(docket, finding->folder, ".build");
    bool done = file_make_folder(folder, error) &&
                judge_reproducer(&docket->hearing, folder, finding, error);
    file_empty_folder(folder);
    rmdir(folder);
    if (!finding->reproduced && finding->verdict == VERDICT_BUG) {
        finding->verdict = VERDICT_HARDENING;
        finding->reason = arena_format(
            &docket->findings->arena,
            "The test %s does not fail so with these constants written in.", finding->test);
    }
    return done;
}

// Makes the input in hand the finding's own. Building a reproducer takes seconds, and one that
// shows only the test's own fault is not worth them.
static bool publish(struct docket *docket, struct finding *finding, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    struct variant variant;
    struct buffer text = {0};
    finding->gone = finding->reproduced = false;
    finding->reproduction = "it was not built";
    variant_read(&variant, hearing->driver, &hearing->input);
    bool done = file_make_folder(finding->folder, error) &&
                (finding->verdict == VERDICT_MISUSE || check_reproducer(docket, finding, error)) &&
                repro_write(&docket->workshop, &variant,
                            plain_text(hearing->arena, finding->symptom), &text, error) &&
                file_write(in_folder(docket, finding->folder, finding->source_name), text.data,
                           text.size, error) &&
                file_write(in_folder(docket, finding->folder, "input"), hearing->input.data,
                           hearing->input.size, error);
    variant_free(&variant);
    buffer_free(&text);
    return done;
}

static struct finding *add_finding(struct docket *docket, const char *id)
{
    struct findings *findings = docket->findings;
    struct finding *finding = arena_alloc(&findings->arena, sizeof *finding);
    *finding = (struct finding){
        .id = id,
        .folder = arena_format(&findings->arena, "%s/findings/%s", docket->workshop.dir, id),
        .rule = "",
        .gone = true,
    };
    ARENA_PUSH(&findings->arena, findings->items, findings->count, finding);
    return finding;
}

static bool deserves_look(struct docket *docket, const struct finding *finding)
{
    uint64_t key = hash_text(finding->id, 0);
    uintptr_t looks = (uintptr_t)table_get(&docket->looks, key) + 1;
    table_put(&docket->looks, key, (void *)looks);
    return finding->gone || (finding->verdict == VERDICT_HARDENING && looks <= MOST_LOOKS);
}

// NULL on failure.
static struct finding *file_fault(struct docket *docket, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    const char *id = id_in_hand(docket), *function = hearing->culprit.cause.function;
    struct finding *finding = find(docket, id) ? find(docket, id) : add_finding(docket, id);
    finding->inputs++;
    if (!words_contain(&finding->functions, function))
        words_add(hearing->arena, &finding->functions, function);
    if (deserves_look(docket, finding)) {
        // One that faults only now and then is judged as it came.
        struct finding judged = *finding;
        judge_verdict(hearing, &judged);
        if (hearing->culprit.is_in_library && !judge_shrink(hearing, error))
            return NULL;
        if (hearing->trial.fault.kind)
            judge_verdict(hearing, &judged);
        if (finding->gone || judged.verdict < finding->verdict) {
            *finding = judged;
            if (!publish(docket, finding, error))
                return NULL;
        }
    }
    return report(docket, finding, error) ? finding : NULL;
}

enum triage_status docket_take(struct docket *docket, const char *path, struct finding **finding,
                               bool *is_new, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    if (!file_read(path, LIMIT_FILE_SIZE, &hearing->input, error))
        return TRIAGE_UNREADABLE;
    uint64_t hash = hash_bytes(hearing->input.data, hearing->input.size, 0);
    const char *known = ledger_find(&docket->ledger, hash);
    *finding = known ? find(docket, known) : NULL;
    *is_new = !known || (*known && (!*finding || (*finding)->gone));
    if (!*is_new)
        return *finding ? TRIAGE_FOUND : TRIAGE_NO_FAULT;
    if (!judge_replay(hearing, error))
        return TRIAGE_FAILED;
    if (!hearing->driver) {
        error_format(error, "%s is no input for these drivers, as it names none of their tests",
                     path);
        return TRIAGE_UNREADABLE;
    }
    bool faults = hearing->trial.fault.kind;
    *finding = faults ? file_fault(docket, error) : NULL;
    if (faults && !*finding)
        return TRIAGE_FAILED;
    ledger_note(&docket->ledger, hash, faults ? (*finding)->id : "");
    return faults ? TRIAGE_FOUND : TRIAGE_NO_FAULT;
}

static bool try_again(struct docket *docket, struct finding *finding, struct error *error)
{
    struct hearing *hearing = &docket->hearing;
    if (!file_read(in_folder(docket, finding->folder, "input"), LIMIT_FILE_SIZE, &hearing->input,
                   error) ||
        !judge_replay(hearing, error))
        return false;
    if (!realign_shows(hearing, finding)) {
        if (!realign_input(hearing, finding, error))
            return false;
        if (realign_shows(hearing, finding))
            return publish(docket, finding, error) && report(docket, finding, error);
    }
    bool gone = !realign_shows(hearing, finding);
    if (gone == finding->gone)
        return true;
    finding->gone = gone;
    return report(docket, finding, error);
}

// What did not fault with another build of the library or its tests may do so with this one.
static bool is_new_build(struct docket *docket)
{
    static const char *const parts[] = {"build.json", "harness"};
    struct buffer part = {0};
    uint64_t stamp = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (file_read(in_folder(docket, docket->workshop.dir, parts[i]), SIZE_MAX / 2, &part, NULL))
            stamp = hash_bytes(part.data, part.size, stamp);
    bool is_new = !ledger_find(&docket->ledger, stamp);
    buffer_free(&part);
    if (is_new) {
        ledger_forget(&docket->ledger, "");
        ledger_forget(&docket->ledger, "build");
        ledger_note(&docket->ledger, stamp, "build");
    }
    return is_new;
}

bool docket_open(struct docket *docket, struct suite *suite, const char *dir,
                 struct findings *findings, struct error *error)
{
    struct workshop *workshop = &docket->workshop;
    *docket = (struct docket){.workshop = {.suite = suite, .dir = dir}, .findings = findings};
    docket->hearing = (struct hearing){workshop, symbols_open(dir), .arena = &findings->arena};
    if (!workshop_reopen(workshop, NULL, NULL, error) || !findings_load(findings, dir, error))
        return false;
    for (size_t i = 0; i < workshop->libraries.count; i++)
        if (workshop->libraries.items[i].is_tested)
            words_add(&findings->arena, &docket->hearing.libraries,
                      workshop->libraries.items[i].binary.path);
    ledger_load(&docket->ledger, ledger_path(docket));
    bool has_changed = is_new_build(docket), done = true;
    for (uint32_t i = 0; done && has_changed && i < findings->count; i++)
        done = try_again(docket, findings->items[i], error);
    return done;
}

bool docket_finish(struct docket *docket, struct error *error)
{
    findings_sort(docket->findings);
    return ledger_save(&docket->ledger, ledger_path(docket), error);
}

void docket_close(struct docket *docket)
{
    symbols_close(docket->hearing.symbols);
    buffer_free(&docket->hearing.input);
    trial_free(&docket->hearing.trial);
    ledger_free(&docket->ledger);
    table_free(&docket->looks);
    workshop_free(&docket->workshop);
}
