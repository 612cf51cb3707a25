// A program's group is that of its cause, its API function and the rule that it breaks.
#include "triage/programs/program_triage.h"

#include "base/file.h"
#include "base/hash.h"
#include "gen/export/export.h"
#include "learn/harvest.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "triage/cause.h"
#include "triage/programs/verdict.h"
#include "triage/publish.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct cause find_cause(struct program_triage *triage, struct arena *arena)
{
    struct cause cause = cause_of(triage->symbols, &triage->replay.fault, &triage->prog, arena);
    triage->cause = cause.key;
    return cause;
}

// A misuse and a bug at one place are two findings, and so are misuses of two rules.
static uint64_t key_of(const struct program_triage *triage, const struct finding *finding)
{
    return hash_text(finding->rule, hash_number(finding->verdict == VERDICT_MISUSE, triage->cause));
}

static enum triage_status load(void *state, const struct saved_fault *saved,
                               const struct buffer *bytes, struct error *error)
{
    struct program_triage *triage = state;
    struct judgement breach = {0};
    triage->original.size = 0;
    triage->is_hang = saved->is_hang;
    triage->fit = stored_read(&triage->prog, &triage->earlier, saved->path, bytes, error);
    if (triage->fit == FIT_NOT)
        return TRIAGE_UNFIT;
    // A repaired program may break a rule about what is new, which has nothing to do with its
    // fault.
    bool is_explained = verdict_by_rules(&triage->prog, triage->learner->rules, &breach) &&
                        (triage->fit == FIT_EXACT ? saved->is_explainable : saved->was_explained);
    triage->breach = hash_text(breach.reason, hash_text(breach.rule, 0));
    // Where an integer's range ends is only inferred from a crash, which its maintainer should see.
    if (is_explained && !breach.is_learned_range)
        return TRIAGE_EXPLAINED;
    return is_explained && saved->is_hurried ? TRIAGE_PUT_OFF : TRIAGE_PENDING;
}

// Whether a run without a fault shows that the program has none. For a hang, waiting is an answer.
static bool is_cleared(struct program_triage *triage, struct error *why)
{
    enum hindrance hindrance = triage->replay.hindrance;
    return hindrance == HINDRANCE_NONE || (hindrance == HINDRANCE_WAIT && triage->is_hang) ||
           error_set(why, "it did not run to its end: %s", replay_describe(&triage->replay));
}

static enum triage_status replay(void *state, bool patient, struct seen_fault *seen,
                                 struct error *error)
{
    struct program_triage *triage = state;
    triage->replay = stored_replay(triage->learner, &triage->prog, triage->fit, patient);
    if (!learner_works(triage->learner, error))
        return TRIAGE_FAILED;
    if (!triage->replay.faults)
        return triage->fit != FIT_PARTLY && is_cleared(triage, error) ? TRIAGE_NO_FAULT
                                                                      : TRIAGE_UNFIT;
    struct arena arena = {0};
    const char *function = find_cause(triage, &arena).function;
    *seen = (struct seen_fault){triage->replay.fault.kind, function,
                                hash_text(function, hash_number(triage->breach, triage->cause))};
    arena_free(&arena);
    return TRIAGE_PENDING;
}

static enum fault_news recognise(void *state, const struct group *group, bool is_spent,
                                 struct finding **finding)
{
    struct program_triage *triage = state;
    const char *id = *finding ? table_get(&triage->ids, key_of(triage, *finding)) : NULL;
    if (id && strcmp(id, (*finding)->id) == 0)
        return NEWS_NONE;
    *finding = group->finding;
    if (*finding && ((*finding)->verdict == VERDICT_BUG || is_spent))
        return NEWS_NONE;
    return triage->replay.fault.kind == FAULT_TIMEOUT || table_get(&triage->judged, triage->cause)
               ? NEWS_MINOR
               : NEWS_MAJOR;
}

// Experiments need objects that work, which are fetched on first use.
static struct judgement reach_verdict(struct program_triage *triage)
{
    struct learner *learner = triage->learner;
    struct judgement judgement;
    unsigned run_flags = learner->run_flags;
    learner->run_flags = 0;
    if (!triage->has_objects)
        harvest_seeds(learner);
    triage->has_objects = true;
    learner->run_flags = run_flags;
    verdict_reach(learner, &triage->prog, &triage->replay.fault, &judgement);
    // Shrinking was not patient, so what is left may be merely slow.
    if (triage->replay.fault.kind == FAULT_TIMEOUT && judgement.verdict == VERDICT_BUG &&
        !replay_program(learner, &triage->prog, true).faults)
        judgement = (struct judgement){
            .verdict = VERDICT_MISUSE,
            .reason = "The call does end, in a time that grows with what it is asked to do."};
    // A finding that names a rule must not be stored before it.
    teach_save(learner);
    return judgement;
}

// The place is named by the library's symbols, and goes into a folder's name.
static const char *plain_place(struct arena *arena, const char *place)
{
    char *plain = arena_format(arena, "%s", place);
    for (char *c = plain; *c; c++)
        *c = strchr("/. ", *c) || *c & 0x80 || *c < ' ' ? '_' : *c;
    return plain;
}

static bool judge(void *state, bool is_stored, struct finding *draft, struct error *error)
{
    struct program_triage *triage = state;
    struct arena *arena = &triage->archive->findings.arena;
    const struct shared_fault *fault = &triage->replay.fault;
    if (!is_stored)
        table_put(&triage->judged, triage->cause, triage);
    struct judgement judgement = reach_verdict(triage);
    if (!learner_works(triage->learner, error))
        return false;
    struct cause cause = find_cause(triage, arena);
    cause_describe(&cause, fault, arena, draft);
    draft->verdict = judgement.verdict;
    draft->reason = arena_format(arena, "%s", judgement.reason);
    draft->rule = arena_format(arena, "%s", judgement.rule);
    draft->by_data = judgement.by_data;
    draft->denials = fault->denials;
    uint64_t key = key_of(triage, draft);
    draft->id = table_get(&triage->ids, key);
    if (!draft->id)
        draft->id = cause_make_id(arena, plain_place(arena, cause.place), fault->kind, key);
    return true;
}

static bool reproduce(struct program_triage *triage, struct finding *finding,
                      const struct shared_fault *fault, struct error *error)
{
    struct arena *arena = &triage->archive->findings.arena;
    struct reproduction reproduction;
    if (!reproduce_check(&triage->reproducer, arena_format(arena, "%s/repro.c", finding->folder),
                         fault, &reproduction, error))
        return false;
    finding->reproduced = reproduction.reproduced;
    finding->reproduction = arena_format(arena, "%s", reproduction.outcome);
    if (reproduction.is_conclusive && !finding->reproduced && finding->verdict == VERDICT_BUG) {
        finding->verdict = VERDICT_HARDENING;
        finding->reason = "Its C file does not reproduce it, so it is not shown to be a bug.";
    }
    return true;
}

void program_triage_note_fault(struct program_triage *triage, const struct finding *finding)
{
    struct arena arena = {0};
    const struct shared_fault *fault = &triage->replay.fault;
    table_put(&triage->judged, find_cause(triage, &arena).key, triage);
    table_put(&triage->ids, key_of(triage, finding), (void *)finding->id);
    table_put(&triage->faults, hash_text(finding->id, 0),
              arena_copy(&triage->archive->findings.arena, fault, sizeof *fault));
    arena_free(&arena);
}

// Repair is not to lose what a finding had.
static bool keep_original(struct program_triage *triage, const struct finding *draft,
                          struct error *error)
{
    struct buffer *bytes = &triage->original;
    return triage->fit == FIT_EXACT || !bytes->size ||
           publish_file(draft,
                        arena_format(&triage->archive->findings.arena, "original-%016" PRIx64,
                                     hash_bytes(bytes->data, bytes->size, 0)),
                        bytes, error);
}

static bool write_files(void *state, struct finding *draft, struct error *error)
{
    struct program_triage *triage = state;
    struct prog *prog = &triage->prog;
    struct export_request request = {
        .recipe = &triage->recipe,
        .rules = triage->learner->rules,
        .file_name = "repro.c",
        .dir = triage->learner->dir,
        .summary =
            arena_format(&triage->archive->findings.arena, "%s: %s", draft->kind, draft->reason),
        .fault = &triage->replay.fault,
    };
    struct buffer contents = {0};
    text_print(prog, &contents);
    bool done = keep_original(triage, draft, error) &&
                publish_file(draft, "program.txt", &contents, error) &&
                binary_encode(prog, &contents, error) &&
                publish_file(draft, "program", &contents, error) &&
                export_program(prog, &request, &contents, error) &&
                publish_file(draft, "repro.c", &contents, error) &&
                (draft->verdict != VERDICT_BUG || reproduce(triage, draft, request.fault, error));
    buffer_free(&contents);
    program_triage_note_fault(triage, draft);
    return done;
}

// A campaign that is running has learned more since.
static void refresh(void *state)
{
    teach_save(((struct program_triage *)state)->learner);
}

// No verdict but a bug's rests on its reproducer, so the others are built last.
static bool finish(void *state, struct finding *finding, struct error *error)
{
    struct program_triage *triage = state;
    const struct shared_fault *fault = table_get(&triage->faults, hash_text(finding->id, 0));
    if (!fault || !finding_is_unbuilt(finding))
        return true;
    archive_note_change(triage->archive, finding);
    return reproduce(triage, finding, fault, error);
}

static void close_state(void *state)
{
    struct program_triage *triage = state;
    symbols_close(triage->symbols);
    table_free(&triage->ids);
    table_free(&triage->judged);
    table_free(&triage->faults);
    reproduce_free(&triage->reproducer);
    prog_free(&triage->prog);
    buffer_free(&triage->original);
    repair_free_apis(&triage->earlier);
    recipe_free(&triage->recipe);
    learner_close(triage->learner);
    free(triage);
}

static const struct triage_ops ops = {
    .load = load,
    .replay = replay,
    .recognise = recognise,
    .judge = judge,
    .write = write_files,
    .recheck = program_triage_recheck,
    .close = close_state,
    .refresh = refresh,
    .finish = finish,
    .prefers_data = true,
};

bool program_triage_open(struct triage *triage, struct api *api, const char *runtime,
                         struct error *error)
{
    struct archive *archive = &triage->archive;
    const char *dir = archive->dir;
    struct program_triage *own = memory_alloc(sizeof *own);
    *own = (struct program_triage){
        .archive = archive,
        // The same seed every time, so that a verdict does not depend on the run.
        .learner = learner_open(api, dir, 0, error),
        .symbols = symbols_open(dir),
        .earlier = {.dir = dir},
        .prog = {.api = api},
    };
    own->reproducer = (struct reproducer){dir, runtime, &own->recipe, .symbols = own->symbols};
    archive->libraries = &own->recipe.libraries;
    triage->ops = &ops;
    triage->state = own;
    const char *path = arena_format(&archive->findings.arena, "%s/build.json", dir);
    return own->learner && recipe_load(&own->recipe, path, error) == RECIPE_LOADED;
}
