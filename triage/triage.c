// Thousands of programs may share a cause, and judging one takes up to seconds. So each is first
// replayed and put in a group by its cause, its API function and the rule that it breaks; only the
// first few of a group are judged.
#include "triage/triage.h"

#include "base/hash.h"
#include "learn/harvest.h"
#include "runner/fault.h"
#include "triage/cause.h"
#include "triage/verdict.h"

#include <inttypes.h>
#include <string.h>

enum {
    // A bug may hide among programs that are misuse, so a group without one gets several looks.
    MOST_LOOKS = 4,
    HANG_LOOKS = 2,
};

struct group {
    struct finding *finding; // The gravest so far.
    unsigned looks;
};

// What is known of the program in hand before it is judged.
struct sighting {
    const struct suspect *suspect;
    struct judgement breach;
    struct replay replay;
    bool was_patient;
};

static const char *keep_text(struct triage *triage, const char *text)
{
    return arena_format(&triage->archive->findings.arena, "%s", text);
}

static bool has_harness(const struct triage *triage, struct error *error)
{
    return !triage->learner->failed || error_set(error, "%s", triage->learner->failure.text);
}

// Experiments need objects that work, which are fetched on first use.
bool triage_judge(struct triage *triage, struct shared_fault *fault, struct judgement *judgement,
                  struct error *error)
{
    struct learner *learner = triage->learner;
    unsigned run_flags = learner->run_flags;
    learner->run_flags = 0;
    if (!triage->has_objects)
        harvest_seeds(learner);
    triage->has_objects = true;
    learner->run_flags = run_flags;
    verdict_reach(learner, &triage->prog, fault, judgement);
    // Shrinking was not patient, so what is left may be merely slow.
    if (fault->kind == FAULT_TIMEOUT && judgement->verdict == VERDICT_BUG &&
        !replay_program(learner, &triage->prog, true).faults)
        *judgement = (struct judgement){
            .verdict = VERDICT_MISUSE,
            .reason = "The call does end, in a time that grows with what it is asked to do."};
    // A finding that names a rule must not be stored before it.
    teach_save(learner);
    return has_harness(triage, error);
}

static bool reproduce(struct triage *triage, struct finding *finding,
                      const struct shared_fault *fault, struct error *error)
{
    struct arena *arena = &triage->archive->findings.arena;
    struct reproduction reproduction;
    if (!reproduce_check(&triage->reproducer, arena_format(arena, "%s/repro.c", finding->folder),
                         fault, &reproduction, error))
        return false;
    finding->reproduced = reproduction.reproduced;
    finding->reproduction = keep_text(triage, reproduction.outcome);
    if (reproduction.is_conclusive && !finding->reproduced && finding->verdict == VERDICT_BUG) {
        finding->verdict = VERDICT_HARDENING;
        finding->reason = "Its C file does not reproduce it, so it is not shown to be a bug.";
    }
    return true;
}

bool triage_try_reproducer(struct triage *triage, struct finding *finding, struct error *error)
{
    const struct shared_fault *fault = table_get(&triage->faults, (uintptr_t)finding);
    if (!fault || !finding_is_unbuilt(finding))
        return true;
    archive_note_change(triage->archive, finding);
    return reproduce(triage, finding, fault, error);
}

struct finding *triage_publish(struct triage *triage, struct finding draft,
                               const struct shared_fault *fault, const struct judgement *judgement,
                               struct error *error)
{
    struct archive *archive = triage->archive;
    struct arena *arena = &archive->findings.arena;
    struct cause cause = cause_of(triage->symbols, fault, &triage->prog, arena);
    struct buffer symptom = {0};
    buffer_format(&symptom, "%s ", cause.function);
    fault_describe(fault, &symptom);
    draft.verdict = judgement->verdict;
    draft.kind = fault_kind_name(fault->kind);
    draft.function = cause.function;
    draft.reason = keep_text(triage, judgement->reason);
    draft.symptom = keep_text(triage, buffer_text(&symptom));
    draft.stack = cause.stack;
    draft.rule = keep_text(triage, judgement->rule);
    draft.by_data = judgement->by_data;
    draft.denials = fault->denials;
    buffer_free(&symptom);
    bool done = archive_start_draft(archive, &draft, error) &&
                publish_program(&archive->publisher, &draft, &triage->prog, fault, arena, error) &&
                (draft.verdict != VERDICT_BUG || reproduce(triage, &draft, fault, error));
    struct finding *finding = done ? archive_file_draft(archive, &draft, error) : NULL;
    if (finding)
        triage_note_fault(triage, finding, fault);
    return finding;
}

// A misuse and a bug at one place are two findings, and so are misuses of two rules.
static uint64_t key_of(uint64_t cause, enum verdict verdict, const char *rule)
{
    return hash_text(rule, hash_number(verdict == VERDICT_MISUSE, cause));
}

void triage_note_fault(struct triage *triage, struct finding *finding,
                       const struct shared_fault *fault)
{
    struct arena arena = {0};
    uint64_t cause = cause_of(triage->symbols, fault, &triage->prog, &arena).key;
    table_put(&triage->by_cause, key_of(cause, finding->verdict, finding->rule), finding);
    table_put(&triage->judged, cause, finding);
    table_put(&triage->faults, (uintptr_t)finding,
              arena_copy(&triage->archive->findings.arena, fault, sizeof *fault));
    arena_free(&arena);
}

// The place is named by the library's symbols, and this is a folder's name.
static const char *make_id(struct arena *arena, const char *place, uint32_t kind, uint64_t key)
{
    char *id =
        arena_format(arena, "%.60s-%s-%06" PRIx64, place, fault_kind_name(kind), key & 0xffffff);
    for (char *c = id; *c; c++)
        *c = strchr("/. ", *c) || *c & 0x80 || *c < ' ' ? '_' : *c;
    return id;
}

// One that could not be tried gives way only to a verdict that is as grave.
static bool is_better(const struct judgement *judgement, const struct finding *finding)
{
    return finding->gone || judgement->verdict < finding->verdict ||
           (judgement->verdict == finding->verdict &&
            (finding->unchecked || judgement->by_data > finding->by_data));
}

// The finding for the program in hand, which has been judged. NULL on failure.
static struct finding *file_judged(struct triage *triage, const struct shared_fault *fault,
                                   const struct judgement *judgement, struct error *error)
{
    struct arena *arena = &triage->archive->findings.arena;
    struct cause cause = cause_of(triage->symbols, fault, &triage->prog, arena);
    uint64_t key = key_of(cause.key, judgement->verdict, judgement->rule);
    const char *id = make_id(arena, cause.place, fault->kind, key);
    struct finding *finding = table_get(&triage->by_cause, key);
    finding = finding ? finding : archive_find(triage->archive, id);
    if (!finding || is_better(judgement, finding))
        finding = triage_publish(triage, finding ? *finding : (struct finding){.id = id}, fault,
                                 judgement, error);
    if (finding)
        table_put(&triage->by_cause, key, finding);
    return finding;
}

static struct group *group_of(struct triage *triage, const struct cause *cause,
                              const struct judgement *breach)
{
    uint64_t key =
        hash_text(cause->function, hash_text(breach->reason, hash_text(breach->rule, cause->key)));
    struct group *group = table_get(&triage->groups, key);
    if (!group) {
        group = arena_alloc(&triage->archive->findings.arena, sizeof *group);
        table_put(&triage->groups, key, group);
    }
    return group;
}

static bool has_had_enough(const struct group *group, const struct sighting *sighting)
{
    unsigned most = sighting->replay.fault.kind == FAULT_TIMEOUT ? HANG_LOOKS : MOST_LOOKS;
    return group->finding && (group->finding->verdict == VERDICT_BUG ||
                              (group->looks >= most && !sighting->suspect->is_named));
}

// Judges the program in hand, if its group is worth it.
static enum triage_status look_closer(struct triage *triage, struct sighting *sighting,
                                      const struct cause *cause, struct finding **finding,
                                      struct error *error)
{
    struct replay *replay = &sighting->replay;
    struct group *group = group_of(triage, cause, &sighting->breach);
    struct finding *known = *finding;
    if (known &&
        table_get(&triage->by_cause, key_of(cause->key, known->verdict, known->rule)) == known)
        return TRIAGE_FOUND;
    *finding = group->finding;
    if (has_had_enough(group, sighting))
        return TRIAGE_FOUND;
    bool is_hang = replay->fault.kind == FAULT_TIMEOUT;
    if (sighting->suspect->is_hurried && (is_hang || table_get(&triage->judged, cause->key)))
        return TRIAGE_PUT_OFF;
    if (is_hang && !sighting->was_patient)
        *replay = replay_program(triage->learner, &triage->prog, true);
    if (!replay->faults)
        return TRIAGE_NO_FAULT;
    group->looks++;
    table_put(&triage->judged, cause->key, group);
    struct judgement judgement;
    *finding = triage_judge(triage, &replay->fault, &judgement, error)
                   ? file_judged(triage, &replay->fault, &judgement, error)
                   : NULL;
    if (*finding && (!group->finding || (*finding)->verdict < group->finding->verdict))
        group->finding = *finding;
    return *finding ? TRIAGE_FOUND : TRIAGE_FAILED;
}

static enum triage_status take_fault(struct triage *triage, struct sighting *sighting,
                                     struct finding **finding, struct error *error)
{
    struct arena arena = {0};
    const struct finding *known = *finding;
    struct cause cause = cause_of(triage->symbols, &sighting->replay.fault, &triage->prog, &arena);
    enum triage_status status = look_closer(triage, sighting, &cause, finding, error);
    if (status == TRIAGE_FOUND)
        archive_add_route(triage->archive, *finding, cause.function, *finding != known);
    arena_free(&arena);
    return status;
}

// Whether a run without a fault shows that the program has none. For a hang, waiting is an answer.
static bool is_cleared(struct triage *triage, const struct sighting *sighting, struct error *why)
{
    enum hindrance hindrance = sighting->replay.hindrance;
    return hindrance == HINDRANCE_NONE ||
           (hindrance == HINDRANCE_WAIT && sighting->suspect->is_hang) ||
           error_set(why, "it did not run to its end: %s",
                     replay_describe(&sighting->replay, &triage->archive->findings.arena));
}

enum triage_status triage_program(struct triage *triage, const struct suspect *suspect,
                                  const struct buffer *bytes, struct finding **finding,
                                  struct error *error)
{
    struct sighting sighting = {.suspect = suspect, .was_patient = !suspect->is_hang};
    enum fit fit = stored_read(&triage->prog, &triage->earlier, suspect->path, bytes, error);
    if (fit == FIT_NOT)
        return TRIAGE_UNFIT;
    // A repaired program may break a rule about what is new, which has nothing to do with its
    // fault.
    bool is_explained = verdict_by_rules(&triage->prog, triage->learner->rules, &sighting.breach) &&
                        (fit == FIT_EXACT ? suspect->is_explainable : suspect->was_explained);
    // Where an integer's range ends is only inferred from a crash, which its maintainer should see.
    if (is_explained && !sighting.breach.is_learned_range)
        return TRIAGE_EXPLAINED;
    if (suspect->is_hurried && (is_explained || suspect->is_dear))
        return TRIAGE_PUT_OFF;
    sighting.replay = stored_replay(triage->learner, &triage->prog, fit, sighting.was_patient);
    enum triage_status status =
        sighting.replay.faults ? take_fault(triage, &sighting, finding, error) : TRIAGE_NO_FAULT;
    if (status == TRIAGE_NO_FAULT && (fit == FIT_PARTLY || !is_cleared(triage, &sighting, error)))
        status = TRIAGE_UNFIT;
    return has_harness(triage, error) ? status : TRIAGE_FAILED;
}

bool triage_open(struct triage *triage, struct archive *archive, struct learner *learner,
                 const char *runtime, struct error *error)
{
    *triage = (struct triage){
        .learner = learner,
        .archive = archive,
        .symbols = symbols_open(learner->dir),
        .earlier = {.dir = learner->dir},
        .prog = {.api = learner->api},
    };
    archive->publisher = (struct publisher){learner->dir, &triage->recipe, learner->rules};
    triage->reproducer =
        (struct reproducer){learner->dir, runtime, &triage->recipe, .symbols = triage->symbols};
    const char *path = arena_format(&archive->findings.arena, "%s/build.json", learner->dir);
    return recipe_load(&triage->recipe, path, error) == RECIPE_LOADED;
}

void triage_close(struct triage *triage)
{
    symbols_close(triage->symbols);
    table_free(&triage->by_cause);
    table_free(&triage->judged);
    table_free(&triage->groups);
    table_free(&triage->faults);
    reproduce_free(&triage->reproducer);
    prog_free(&triage->prog);
    repair_free_apis(&triage->earlier);
    recipe_free(&triage->recipe);
}
