// Thousands of programs may share a cause, and judging one takes up to seconds. So each is first
// replayed and put in a group by its cause, its API function and the rule that it breaks; only the
// first few of a group are judged.
#include "triage/triage.h"

#include "base/file.h"
#include "base/hash.h"
#include "learn/fault.h"
#include "learn/harvest.h"
#include "learn/teach.h"
#include "prog/binary.h"
#include "triage/cause.h"
#include "triage/replay.h"
#include "triage/verdict.h"

#include <inttypes.h>
#include <string.h>

enum {
    // A bug may hide among programs that are misuse, so a group without one gets several looks.
    MOST_LOOKS = 4,
    HANG_LOOKS = 2,
};

// The ledger's entry for the build that its other entries hold for.
#define STAMP_ID "build"

struct group {
    struct finding *finding; // The gravest so far.
    unsigned looks;
};

static const char *keep_text(struct triage *triage, const char *text)
{
    return arena_format(&triage->findings.arena, "%s", text);
}

static void note_change(struct triage *triage, struct finding *finding)
{
    table_put(&triage->changed, hash_text(finding->id, 0), finding);
}

static struct finding *find_by_id(const struct triage *triage, const char *id)
{
    for (uint32_t i = 0; i < triage->findings.count; i++)
        if (strcmp(triage->findings.items[i]->id, id) == 0)
            return triage->findings.items[i];
    return NULL;
}

static void add_function(struct triage *triage, struct finding *finding, const char *function)
{
    if (!words_contain(&finding->functions, function))
        words_add(&triage->findings.arena, &finding->functions, keep_text(triage, function));
    note_change(triage, finding);
}

// Judges the program in hand. Experiments need objects that work, which are fetched on first use.
static void judge(struct triage *triage, struct shared_fault *fault, struct judgement *judgement)
{
    struct learner *learner = triage->learner;
    unsigned run_flags = learner->run_flags;
    learner->run_flags = 0;
    if (!triage->has_objects)
        harvest_seeds(learner);
    triage->has_objects = true;
    learner->run_flags = run_flags;
    verdict_reach(learner, &triage->prog, fault, judgement);
}

// Makes the program in hand the finding's own.
static bool publish(struct triage *triage, struct finding *finding,
                    const struct shared_fault *fault, const struct judgement *judgement,
                    struct error *error)
{
    struct arena *arena = &triage->findings.arena;
    struct cause cause = cause_of(triage->symbols, fault, &triage->prog, arena);
    struct buffer symptom = {0};
    buffer_format(&symptom, "%s ", cause.function);
    fault_describe(fault, &symptom);
    finding->verdict = judgement->verdict;
    finding->kind = fault_kind_name(fault->kind);
    finding->function = cause.function;
    finding->reason = keep_text(triage, judgement->reason);
    finding->symptom = keep_text(triage, buffer_text(&symptom));
    finding->stack = cause.stack;
    finding->rule = keep_text(triage, judgement->rule);
    finding->by_data = judgement->by_data;
    finding->gone = false;
    buffer_free(&symptom);
    add_function(triage, finding, cause.function);
    return publish_program(&triage->publisher, finding, &triage->prog, fault, arena, error) &&
           publish_report(&triage->publisher, finding, error);
}

// A misuse and a bug at one place are two findings, and so are misuses of two rules.
static uint64_t key_of(uint64_t cause, enum verdict verdict, const char *rule)
{
    return hash_text(rule, hash_number(verdict == VERDICT_MISUSE, cause));
}

// The finding for the program in hand, which has been judged. NULL on failure.
static struct finding *file_judged(struct triage *triage, const struct shared_fault *fault,
                                   const struct judgement *judgement, struct error *error)
{
    struct findings *findings = &triage->findings;
    struct cause cause = cause_of(triage->symbols, fault, &triage->prog, &findings->arena);
    uint64_t key = key_of(cause.key, judgement->verdict, judgement->rule);
    const char *id = arena_format(&findings->arena, "%.60s-%s-%06" PRIx64, cause.place,
                                  fault_kind_name(fault->kind), key & 0xffffff);
    // The place is named by the library's symbols, and this is a folder's name.
    for (char *c = (char *)id; *c; c++)
        *c = strchr("/. ", *c) || *c & 0x80 || *c < ' ' ? '_' : *c;
    struct finding *finding = table_get(&triage->by_cause, key);
    finding = finding ? finding : find_by_id(triage, id);
    bool is_new = !finding;
    if (is_new) {
        finding = arena_alloc(&findings->arena, sizeof *finding);
        finding->id = id;
        finding->folder =
            arena_format(&findings->arena, "%s/findings/%s", triage->learner->dir, id);
        ARENA_PUSH(&findings->arena, findings->items, findings->count, finding);
    }
    table_put(&triage->by_cause, key, finding);
    bool is_better =
        is_new || finding->gone || judgement->verdict < finding->verdict ||
        (judgement->verdict == finding->verdict && judgement->by_data > finding->by_data);
    return !is_better || publish(triage, finding, fault, judgement, error) ? finding : NULL;
}

static struct group *group_of(struct triage *triage, const struct cause *cause,
                              const struct judgement *breach)
{
    uint64_t key =
        hash_text(cause->function, hash_text(breach->reason, hash_text(breach->rule, cause->key)));
    struct group *group = table_get(&triage->groups, key);
    if (!group) {
        group = arena_alloc(&triage->findings.arena, sizeof *group);
        table_put(&triage->groups, key, group);
    }
    return group;
}

// Judges the program in hand, if its group is worth it.
static enum triage_status look_closer(struct triage *triage, struct group *group,
                                      struct shared_fault *fault, struct finding **finding,
                                      struct error *error)
{
    bool is_hang = fault->kind == FAULT_TIMEOUT;
    *finding = group->finding;
    if (group->looks >= (is_hang ? HANG_LOOKS : MOST_LOOKS) ||
        (*finding && (*finding)->verdict == VERDICT_BUG))
        return *finding ? TRIAGE_FOUND : TRIAGE_NO_FAULT;
    group->looks++;
    if (is_hang && !replay_fault(triage->learner, &triage->prog, true, fault))
        return TRIAGE_NO_FAULT;
    struct judgement judgement;
    judge(triage, fault, &judgement);
    // Shrinking was not patient, so what is left may be merely slow.
    struct shared_fault again;
    if (is_hang && judgement.verdict == VERDICT_BUG &&
        !replay_fault(triage->learner, &triage->prog, true, &again))
        judgement = (struct judgement){
            .verdict = VERDICT_MISUSE,
            .reason = "The call does end, in a time that grows with what it is asked to do."};
    *finding = file_judged(triage, fault, &judgement, error);
    if (*finding && (!group->finding || (*finding)->verdict < group->finding->verdict))
        group->finding = *finding;
    return *finding ? TRIAGE_FOUND : TRIAGE_FAILED;
}

static enum triage_status handle(struct triage *triage, bool even_explained,
                                 struct finding **finding, struct error *error)
{
    struct judgement breach = {0};
    struct shared_fault fault;
    // Where an integer's range ends is only inferred from a crash, which its maintainer should see.
    if (verdict_by_rules(&triage->prog, triage->learner->rules, &breach) && !even_explained &&
        !breach.is_learned_range)
        return TRIAGE_EXPLAINED;
    if (!replay_fault(triage->learner, &triage->prog, false, &fault))
        return TRIAGE_NO_FAULT;
    struct arena arena = {0};
    struct cause cause = cause_of(triage->symbols, &fault, &triage->prog, &arena);
    enum triage_status status =
        look_closer(triage, group_of(triage, &cause, &breach), &fault, finding, error);
    if (status == TRIAGE_FOUND) {
        (*finding)->inputs++;
        add_function(triage, *finding, cause.function);
    }
    arena_free(&arena);
    return status;
}

enum triage_status triage_program(struct triage *triage, const char *path, bool even_explained,
                                  struct finding **finding, bool *is_new, struct error *error)
{
    struct learner *learner = triage->learner;
    *is_new = false;
    if (!prog_load(&triage->prog, path, error) ||
        !binary_encode(&triage->prog, &learner->encoded, error))
        return TRIAGE_UNREADABLE;
    uint64_t hash = hash_bytes(learner->encoded.data, learner->encoded.size, 0);
    const char *id = ledger_find(&triage->ledger, hash);
    *finding = id ? find_by_id(triage, id) : NULL;
    if (*finding || (id && !*id))
        return *finding ? TRIAGE_FOUND : TRIAGE_NO_FAULT;
    enum triage_status status = handle(triage, even_explained, finding, error);
    if (learner->failed) {
        *error = learner->failure;
        return TRIAGE_FAILED;
    }
    *is_new = status == TRIAGE_FOUND || status == TRIAGE_NO_FAULT;
    if (*is_new)
        ledger_note(&triage->ledger, hash, status == TRIAGE_FOUND ? (*finding)->id : "");
    return status;
}

static bool reconsider(struct triage *triage, struct finding *finding, struct error *error)
{
    struct learner *learner = triage->learner;
    struct arena *arena = &triage->findings.arena;
    struct shared_fault fault;
    // A program that no longer loads calls something that the library no longer has.
    bool faults =
        prog_load(&triage->prog, arena_format(arena, "%s/program", finding->folder), NULL) &&
        replay_fault(learner, &triage->prog, false, &fault);
    if (faults && fault.kind == FAULT_TIMEOUT &&
        strcmp(finding->kind, fault_kind_name(fault.kind)) != 0)
        faults = replay_fault(learner, &triage->prog, true, &fault);
    if (!faults) {
        // The others that came down to it will show whether the fix was whole.
        if (!finding->gone) {
            ledger_forget(&triage->ledger, finding->id);
            note_change(triage, finding);
        }
        finding->gone = true;
        return true;
    }
    struct judgement judgement = {0};
    verdict_by_rules(&triage->prog, learner->rules, &judgement);
    bool done = true;
    if (finding->gone || strcmp(judgement.rule, finding->rule) != 0 ||
        strcmp(finding->kind, fault_kind_name(fault.kind)) != 0) {
        judge(triage, &fault, &judgement);
        done = publish(triage, finding, &fault, &judgement, error);
    }
    // Lines move when a library is edited; this keeps the finding's id.
    struct cause cause = cause_of(triage->symbols, &fault, &triage->prog, arena);
    table_put(&triage->by_cause, key_of(cause.key, finding->verdict, finding->rule), finding);
    return done;
}

static const char *ledger_path(struct triage *triage)
{
    return arena_format(&triage->findings.arena, "%s/findings/.ledger", triage->learner->dir);
}

bool triage_open(struct triage *triage, struct learner *learner, const char *runtime,
                 struct error *error)
{
    *triage = (struct triage){.learner = learner, .prog = {.api = learner->api}};
    triage->publisher = (struct publisher){learner->dir, runtime, &triage->recipe, learner->rules};
    struct arena *arena = &triage->findings.arena;
    if (recipe_load(&triage->recipe, arena_format(arena, "%s/build.json", learner->dir), error) !=
            RECIPE_LOADED ||
        !file_make_folder(arena_format(arena, "%s/findings", learner->dir), error) ||
        !findings_load(&triage->findings, learner->dir, error))
        return false;
    triage->symbols = symbols_open(learner->dir);
    ledger_load(&triage->ledger, ledger_path(triage));
    // What did not fault with another build may with this one.
    uint64_t stamp = hash_text(words_join(arena, &triage->recipe.stamps, " "), 0);
    if (!ledger_find(&triage->ledger, stamp)) {
        ledger_forget(&triage->ledger, "");
        ledger_forget(&triage->ledger, STAMP_ID);
        ledger_note(&triage->ledger, stamp, STAMP_ID);
    }
    for (uint32_t i = 0; i < triage->findings.count; i++)
        if (!reconsider(triage, triage->findings.items[i], error))
            return false;
    // With no harness every program is refused, which must not pass for a fix.
    return !learner->failed || error_set(error, "%s", learner->failure.text);
}

bool triage_finish(struct triage *triage, struct error *error)
{
    findings_sort(&triage->findings);
    for (uint32_t i = 0; i < triage->findings.count; i++) {
        const struct finding *finding = triage->findings.items[i];
        if (table_get(&triage->changed, hash_text(finding->id, 0)) &&
            !publish_report(&triage->publisher, finding, error))
            return false;
    }
    teach_save(triage->learner);
    if (triage->learner->failed)
        return error_set(error, "%s", triage->learner->failure.text);
    return ledger_save(&triage->ledger, ledger_path(triage), error);
}

void triage_close(struct triage *triage)
{
    if (triage->symbols)
        symbols_close(triage->symbols);
    table_free(&triage->by_cause);
    table_free(&triage->groups);
    table_free(&triage->changed);
    ledger_free(&triage->ledger);
    prog_free(&triage->prog);
    recipe_free(&triage->recipe);
    findings_free(&triage->findings);
}
