// A program's group is that of its cause, the instruction and the API function that fault, and the
// rule that it breaks.
#include "triage/programs/program_triage.h"

#include "api/manual.h"
#include "api/names.h"
#include "base/file.h"
#include "base/hash.h"
#include "gen/export/export.h"
#include "learn/harvest.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "runner/fault.h"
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

// One mistake of the caller's is one finding, wherever it comes to light.
static uint64_t key_of(const struct program_triage *triage, const struct finding *finding)
{
    return *finding->blame ? hash_text(finding->blame, finding->verdict)
                           : triage->cause + (finding->verdict == VERDICT_MISUSE);
}

static enum triage_status load(void *state, const struct saved_fault *saved,
                               const struct buffer *bytes, struct error *error)
{
    struct program_triage *triage = state;
    triage->original.size = 0;
    triage->is_named = saved->is_named;
    triage->is_hang = saved->is_hang;
    triage->fit = stored_read(&triage->prog, &triage->earlier, saved->path, bytes, error);
    if (triage->fit == FIT_NOT)
        return TRIAGE_UNFIT;
    // A repaired program may break a rule about what is new, which has nothing to do with its
    // fault.
    struct arena arena = {0};
    struct grounds breach;
    const struct rule *rule = NULL;
    bool is_explained =
        verdict_by_rules(&triage->prog, triage->learner->rules, &arena, &breach, &rule) &&
        (triage->fit == FIT_EXACT ? saved->is_explainable : saved->was_explained);
    triage->breach = breach.blame ? hash_text(breach.blame, 0) : 0;
    // Where an integer's range ends is only inferred from a crash, which its maintainer should see.
    bool is_shown = (breach.oddity && rule->kind == RULE_RANGE && rule->source == SOURCE_FAULT) ||
                    verdict_is_contested(rule, &arena);
    arena_free(&arena);
    if (is_explained && !is_shown)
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
    *seen = (struct seen_fault){
        triage->replay.fault.kind, function,
        hash_number(
            triage->breach,
            hash_number(fault_signature(&triage->replay.fault, &triage->prog), triage->cause))};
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
    if (*finding && ((*finding)->verdict == VERDICT_BUG || is_spent) && !triage->is_named)
        return NEWS_NONE;
    return triage->replay.fault.kind == FAULT_TIMEOUT || table_get(&triage->judged, triage->cause)
               ? NEWS_MINOR
               : NEWS_MAJOR;
}

// Experiments need objects that work, which are fetched on first use.
static void fetch_objects(struct program_triage *triage)
{
    struct learner *learner = triage->learner;
    unsigned run_flags = learner->run_flags;
    learner->run_flags = 0;
    if (!triage->has_objects)
        harvest_seeds(learner);
    triage->has_objects = true;
    learner->run_flags = run_flags;
}

// False if the program has shrunk from a hang to one that is merely slow.
static bool weigh(struct program_triage *triage, bool shrinks, struct finding *draft)
{
    struct arena arena = {0};
    struct shared_fault *fault = &triage->replay.fault;
    struct grounds grounds = verdict_reach(triage->learner, &triage->prog, fault, shrinks, &arena);
    bool ends = fault->kind == FAULT_TIMEOUT && !grounds.breach && !grounds.oddity &&
                !replay_program(triage->learner, &triage->prog, true).faults;
    if (ends)
        grounds = (struct grounds){
            .breach = "The call does end, in a time that grows with what it is asked to do."};
    grounds_weigh(&grounds, fault->kind, &triage->archive->findings.arena, draft);
    arena_free(&arena);
    return !ends;
}

static bool is_same_program(const struct prog *one, const struct prog *other)
{
    struct buffer a = {0}, b = {0};
    bool is_same = binary_encode(one, &a, NULL) && binary_encode(other, &b, NULL) &&
                   a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
    buffer_free(&a);
    buffer_free(&b);
    return is_same;
}

static void swap_program(struct program_triage *triage, struct prog *prog,
                         struct shared_fault *fault)
{
    struct prog held = triage->prog;
    struct shared_fault held_fault = triage->replay.fault;
    triage->prog = *prog;
    triage->replay.fault = *fault;
    *prog = held;
    *fault = held_fault;
}

// Shrinking may itself bring in a mistake, such as an empty array or a missing call. So the user is
// blamed only for what is also wrong with the program as it was given.
static void reach_verdict(struct program_triage *triage, struct finding *draft)
{
    struct prog given = {.api = triage->prog.api};
    struct shared_fault fault = triage->replay.fault;
    fetch_objects(triage);
    prog_copy(&given, &triage->prog);
    bool is_sure =
        weigh(triage, true, draft) && !(triage->is_named && draft->verdict >= VERDICT_HARDENING);
    if (!is_sure && !is_same_program(&given, &triage->prog)) {
        struct finding whole = *draft;
        swap_program(triage, &given, &fault);
        weigh(triage, false, &whole);
        if (whole.verdict < draft->verdict)
            *draft = whole;
        else
            swap_program(triage, &given, &fault);
    }
    prog_free(&given);
    // A finding that names a rule must not be stored before it.
    teach_save(triage->learner);
}

static struct words quote_manual(const struct prog *prog, struct arena *arena)
{
    struct words quotes = {0};
    for (uint32_t i = prog->count; i-- > 0;) {
        const struct function *function = prog->stmts[i]->function;
        const char *quote = function ? manual_quote(arena, function) : NULL;
        if (quote)
            words_add_once(arena, &quotes, arena_format(arena, "%s: %s", function->name, quote));
    }
    return quotes;
}

// The place is named by the library's symbols, and goes into a folder's name.
static const char *plain_place(struct arena *arena, const char *place)
{
    char *plain = arena_format(arena, "%s", name_for_file(arena, place));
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
    triage->is_named &= !is_stored;
    reach_verdict(triage, draft);
    if (!learner_works(triage->learner, error))
        return false;
    struct cause cause = find_cause(triage, arena);
    cause_describe(&cause, fault, arena, draft);
    draft->manual = quote_manual(&triage->prog, arena);
    draft->denials = fault->denials;
    uint64_t key = key_of(triage, draft);
    draft->id = table_get(&triage->ids, key);
    if (*draft->blame) {
        const char *part = strrchr(draft->blame, ' ');
        cause.place = arena_format(arena, "%.*s", (int)(part - draft->blame), draft->blame);
        cause.kind = draft->verdict == VERDICT_UNCONFIRMED ? "state" : "caller";
    }
    if (!draft->id)
        draft->id = cause_make_id(arena, plain_place(arena, cause.place), cause.kind, key);
    return true;
}

static bool reproduce(struct program_triage *triage, struct finding *finding,
                      const struct shared_fault *fault, struct error *error)
{
    struct arena *arena = &triage->archive->findings.arena;
    struct reproduction reproduction;
    if (!reproduce_check(
            &triage->reproducer,
            file_join(arena, finding->folder, recipe_source_name(arena, &triage->recipe, "repro")),
            fault, &reproduction, error))
        return false;
    finding->reproduced = reproduction.reproduced;
    finding->reproduction = arena_format(arena, "%s", reproduction.outcome);
    if (reproduction.is_conclusive && !finding->reproduced)
        grounds_note_unreproduced(finding);
    return true;
}

void program_triage_note_fault(struct program_triage *triage, const struct finding *finding)
{
    struct arena arena = {0};
    const struct shared_fault *fault = &triage->replay.fault;
    table_put(&triage->judged, find_cause(triage, &arena).key, triage);
    // Of stored findings that now have one cause, the gravest comes first.
    if (!table_get(&triage->ids, key_of(triage, finding)))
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
    draft->source_name =
        recipe_source_name(&triage->archive->findings.arena, &triage->recipe, "repro");
    struct export_request request = {
        .recipe = &triage->recipe,
        .rules = triage->learner->rules,
        .file_name = draft->source_name,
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
                publish_file(draft, draft->source_name, &contents, error) &&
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
