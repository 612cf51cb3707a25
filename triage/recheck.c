#include "triage/recheck.h"

#include "base/file.h"
#include "base/hash.h"
#include "prog/refine/seeds.h"
#include "prog/text/text.h"
#include "runner/fault.h"
#include "triage/verdict.h"

#include <inttypes.h>
#include <string.h>

struct recheck {
    struct triage *triage;
    struct finding *finding;
    struct arena arena;
    struct buffer original; // The finding's binary program.
    enum fit fit;
    struct replay replay;
    struct error why; // It could not be tried.
};

static const char *in_folder(struct recheck *recheck, const char *name)
{
    return arena_format(&recheck->arena, "%s/%s", recheck->finding->folder, name);
}

// The text form stands in for a binary that is damaged, or whose API is lost.
static enum fit load(struct recheck *recheck)
{
    struct triage *triage = recheck->triage;
    const char *path = in_folder(recheck, "program");
    enum fit fit = FIT_NOT;
    error_format(&recheck->why, "its program cannot be read");
    if (file_read(path, LIMIT_TEXT_SIZE, &recheck->original, NULL))
        fit = stored_read(&triage->prog, &triage->earlier, "program", &recheck->original,
                          &recheck->why);
    if (fit == FIT_NOT && prog_load(&triage->prog, in_folder(recheck, "program.txt"), NULL))
        fit = FIT_REPAIRED;
    const struct stmt *call = fit == FIT_NOT ? NULL : prog_target(&triage->prog);
    const char *function = recheck->finding->function;
    if (fit >= FIT_PARTLY || (call && strcmp(call->function->name, function) == 0) ||
        recheck->finding->verdict == VERDICT_MISUSE)
        return fit;
    error_format(&recheck->why, "its program does not end in a call of %s", function);
    return FIT_PARTLY;
}

// A fix often makes an earlier call turn the input down. That shows something only if the library
// does not turn everything down, so the function's own seed has to get through.
static bool is_turned_down(struct recheck *recheck)
{
    struct learner *learner = recheck->triage->learner;
    if (recheck->fit != FIT_EXACT || recheck->replay.hindrance != HINDRANCE_NONE)
        return false;
    struct prog seed = {.api = learner->api};
    const char *path = arena_format(&recheck->arena, "%s/seeds/" SEEDS_PILOT_NAME, learner->dir,
                                    recheck->finding->function, 0U);
    bool works = prog_load(&seed, path, NULL) && replay_program(learner, &seed, false).made_call;
    prog_free(&seed);
    return works;
}

static bool is_gone(struct recheck *recheck)
{
    if (recheck->fit < FIT_PARTLY && recheck->replay.denials > recheck->finding->denials)
        return error_set(&recheck->why, "the library now lacks a file or a variable that it asks "
                                        "for; see --allow-read and --env");
    if (recheck->fit >= FIT_PARTLY || recheck->replay.made_call || is_turned_down(recheck))
        return recheck->fit < FIT_PARTLY;
    return error_set(&recheck->why, "its program does not get through the call of %s: %s",
                     recheck->finding->function,
                     replay_describe(&recheck->replay, &recheck->arena));
}

static bool has_same_kind(const struct recheck *recheck)
{
    return strcmp(recheck->finding->kind, fault_kind_name(recheck->replay.fault.kind)) == 0;
}

static bool is_in_same_call(const struct recheck *recheck)
{
    const struct stmt *call = fault_call(&recheck->replay.fault, &recheck->triage->prog);
    return call == prog_target(&recheck->triage->prog);
}

static bool needs_judging(struct recheck *recheck)
{
    struct triage *triage = recheck->triage;
    const struct finding *finding = recheck->finding;
    struct judgement judgement = {0};
    verdict_by_rules(&triage->prog, triage->learner->rules, &judgement);
    return finding->gone || recheck->fit != FIT_EXACT || !has_same_kind(recheck) ||
           strcmp(judgement.rule, finding->rule) != 0 ||
           !file_exists(in_folder(recheck, "repro.c")) ||
           archive_wants_reproducer(triage->archive, finding);
}

static bool keep_original(struct recheck *recheck, struct error *error)
{
    const struct buffer *bytes = &recheck->original;
    if (recheck->fit == FIT_EXACT || !bytes->size)
        return true;
    const char *name = arena_format(&recheck->arena, "original-%016" PRIx64,
                                    hash_bytes(bytes->data, bytes->size, 0));
    return file_write(in_folder(recheck, name), bytes->data, bytes->size, error);
}

// For a program that faults.
static bool review(struct recheck *recheck, struct error *error)
{
    struct triage *triage = recheck->triage;
    struct finding *finding = recheck->finding;
    struct shared_fault *fault = &recheck->replay.fault;
    // A fault that repair brought in, or one in an earlier call, may stand before the real one.
    bool may_hide_it = recheck->fit != FIT_EXACT || !is_in_same_call(recheck);
    struct judgement judgement;
    if (!needs_judging(recheck)) {
        archive_note_trial(triage->archive, finding, false, NULL);
        triage_note_fault(triage, finding, fault);
        return true;
    }
    if (!triage_judge(triage, fault, &judgement, error))
        return false;
    if (!may_hide_it || judgement.verdict <= finding->verdict)
        return keep_original(recheck, error) &&
               triage_publish(triage, *finding, fault, &judgement, error);
    error_format(&recheck->why, "its program now meets another fault first. %s", judgement.reason);
    archive_note_trial(triage->archive, finding, false, recheck->why.text);
    return true;
}

// A hang costs its whole time limit, so it gets that only when it matters and may have been fixed.
static bool needs_patience(const struct triage *triage, const struct finding *finding)
{
    return strcmp(finding->kind, fault_kind_name(FAULT_TIMEOUT)) != 0 || finding->gone ||
           (finding->verdict == VERDICT_BUG && triage->archive->is_new_build);
}

bool recheck_finding(struct triage *triage, struct finding *finding, struct error *error)
{
    struct learner *learner = triage->learner;
    struct recheck recheck = {.triage = triage, .finding = finding};
    recheck.fit = load(&recheck);
    if (recheck.fit != FIT_NOT)
        recheck.replay =
            stored_replay(learner, &triage->prog, recheck.fit, needs_patience(triage, finding));
    bool done = !learner->failed || error_set(error, "%s", learner->failure.text);
    if (done && recheck.replay.faults) {
        done = review(&recheck, error);
    } else if (done) {
        bool gone = is_gone(&recheck);
        archive_note_trial(triage->archive, finding, gone, gone ? NULL : recheck.why.text);
    }
    buffer_free(&recheck.original);
    arena_free(&recheck.arena);
    return done;
}
