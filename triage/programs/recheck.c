// Tries a program's finding on the library as it is now.
#include "api/names.h"
#include "base/file.h"
#include "prog/refine/seeds.h"
#include "prog/text/text.h"
#include "runner/fault.h"
#include "triage/programs/program_triage.h"
#include "triage/programs/verdict.h"

#include <string.h>

// The text form stands in for a binary that is damaged, or whose API is lost.
static enum fit load(struct program_triage *triage, const struct finding *finding,
                     struct error *why)
{
    struct arena *arena = &triage->archive->findings.arena;
    enum fit fit = FIT_NOT;
    triage->original.size = 0;
    error_format(why, "its program cannot be read");
    if (file_read(file_join(arena, finding->folder, "program"), LIMIT_TEXT_SIZE, &triage->original,
                  NULL))
        fit = stored_read(&triage->prog, &triage->earlier, "program", &triage->original, why);
    if (fit == FIT_NOT &&
        prog_load(&triage->prog, file_join(arena, finding->folder, "program.txt"), NULL))
        fit = FIT_REPAIRED;
    const struct stmt *call = fit == FIT_NOT ? NULL : prog_target(&triage->prog);
    if (fit >= FIT_PARTLY || (call && strcmp(call->function->name, finding->function) == 0) ||
        finding->verdict == VERDICT_MISUSE)
        return fit;
    error_format(why, "its program does not end in a call of %s", finding->function);
    return FIT_PARTLY;
}

// A fix often makes an earlier call turn the input down. That shows something only if the library
// does not turn everything down, so the function's own seed has to get through.
static bool is_turned_down(struct program_triage *triage, const struct finding *finding)
{
    struct learner *learner = triage->learner;
    if (triage->fit != FIT_EXACT || triage->replay.hindrance != HINDRANCE_NONE)
        return false;
    struct prog seed = {.api = learner->api};
    struct arena *arena = &triage->archive->findings.arena;
    const char *path = arena_format(arena, "%s/seeds/" SEEDS_PILOT_NAME, learner->dir,
                                    name_for_file(arena, finding->function), 0U);
    bool works = prog_load(&seed, path, NULL) && replay_program(learner, &seed, false).made_call;
    prog_free(&seed);
    return works;
}

static bool is_gone(struct program_triage *triage, const struct finding *finding, struct error *why)
{
    if (triage->fit >= FIT_PARTLY)
        return false;
    if (triage->replay.denials > finding->denials)
        return error_set(why, "the library now lacks a file or a variable that it asks for; see "
                              "--allow-read and --env");
    return triage->replay.made_call || is_turned_down(triage, finding) ||
           error_set(why, "its program does not get through the call of %s: %s", finding->function,
                     replay_describe(&triage->replay));
}

static bool needs_judging(struct program_triage *triage, const struct finding *finding)
{
    struct grounds grounds;
    verdict_by_rules(&triage->prog, triage->learner->rules, &triage->archive->findings.arena,
                     &grounds, NULL);
    // The user may have come to say that the pair must hold, or ceased to.
    return finding->gone || finding->is_outdated || triage->replay.fault.kind == FAULT_ROUND_TRIP ||
           triage->fit != FIT_EXACT ||
           strcmp(finding->kind, fault_kind_name(triage->replay.fault.kind)) != 0 ||
           strcmp(grounds.rule, finding->rule) != 0 ||
           !file_exists(file_join(&triage->archive->findings.arena, finding->folder,
                                  finding_source_name(finding))) ||
           archive_wants_reproducer(triage->archive, finding);
}

// A hang costs its whole time limit, so it gets that only when it matters and may have been fixed.
static bool needs_patience(const struct program_triage *triage, const struct finding *finding)
{
    return strcmp(finding->kind, fault_kind_name(FAULT_TIMEOUT)) != 0 || finding->gone ||
           finding->is_outdated ||
           (finding->verdict == VERDICT_BUG && triage->archive->is_new_build);
}

enum recheck_result program_triage_recheck(void *state, const struct finding *finding,
                                           struct error *error)
{
    struct program_triage *triage = state;
    struct prog *prog = &triage->prog;
    triage->fit = load(triage, finding, error);
    triage->replay = (struct replay){0};
    if (triage->fit != FIT_NOT)
        triage->replay =
            stored_replay(triage->learner, prog, triage->fit, needs_patience(triage, finding));
    if (!learner_works(triage->learner, error))
        return RECHECK_FAILED;
    if (!triage->replay.faults)
        return is_gone(triage, finding, error) ? RECHECK_GONE : RECHECK_UNTRIED;
    // Repair may have brought the fault in, or it may be in an earlier call.
    bool may_be_other =
        triage->fit != FIT_EXACT || fault_call(&triage->replay.fault, prog) != prog_target(prog);
    if (needs_judging(triage, finding))
        return may_be_other ? RECHECK_OTHER : RECHECK_CHANGED;
    program_triage_note_fault(triage, finding);
    return RECHECK_SAME;
}
