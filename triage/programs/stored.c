#include "triage/programs/stored.h"

#include "prog/refine/refine.h"

enum fit stored_read(struct prog *prog, struct earlier_apis *earlier, const char *path,
                     const struct buffer *bytes, struct error *why)
{
    if (prog_read(prog, path, bytes->data, bytes->size, why))
        return FIT_EXACT;
    struct prog old = {0};
    if (!repair_decode(earlier, bytes, &old))
        return FIT_NOT;
    uint32_t count = old.count;
    bool has_call = repair_carry(prog, &old, why) && prog_target(prog);
    enum fit fit = !has_call ? FIT_NOT : old.count < count ? FIT_PARTLY : FIT_REPAIRED;
    if (fit != FIT_REPAIRED)
        error_format(why, "it does not fit the present API, and repair loses a part of it: %s",
                     why->text);
    prog_free(&old);
    return fit;
}

struct replay stored_replay(struct learner *learner, struct prog *prog, enum fit fit, bool patient)
{
    struct replay replay = replay_program(learner, prog, patient);
    if (replay.faults || fit == FIT_EXACT || refine_check(prog, learner->rules, NULL))
        return replay;
    struct prog refined = {.api = prog->api};
    prog_copy(&refined, prog);
    if (repair_refine(&refined, learner->rules)) {
        struct replay other = replay_program(learner, &refined, patient);
        if (other.faults) {
            prog_copy(prog, &refined);
            replay = other;
        }
    }
    prog_free(&refined);
    return replay;
}
