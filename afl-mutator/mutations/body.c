// Moves the tracking into a callback, to a call on one of its arguments or of the objects around
// it.
#include "prog/body.h"
#include "afl-mutator/mutations/mutations.h"
#include "prog/generate/entering.h"

static bool is_calling_back(const struct stmt *object)
{
    return object->life.is_busy && object->life.sort->user_count > 0;
}

// A callback that a queue entry has kept is most likely one that its tracked call makes.
static bool open_body(struct generator *generator)
{
    struct stmt *call = prog_target(generator->prog);
    struct slot callback;
    return call && entering_pick(generator, 0, call->index, NULL, &callback) &&
           entering_open(generator, &callback, call);
}

bool mutate_body(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct stmt *target = prog_target(prog);
    if (mutator->ends_early || (!body_find(prog) && !open_body(generator)))
        return false;
    generator->at = prog->count;
    entering_take(generator, NULL);
    const struct stmt *object = pick_live(generator, prog->count, is_calling_back);
    const struct sort *sort = object ? object->life.sort : NULL;
    const struct function *function =
        sort ? sort->users[rng_below(generator->rng, sort->user_count)] : NULL;
    const struct subject *subject = function ? rules_of(generator->rules, function) : NULL;
    if (!subject || !subject->is_target || subject->weight < USUAL_WEIGHT ||
        subject->kinds & RULE_BIT(RULE_RELEASE)) {
        // Refinement drops a body that has no call.
        if (target)
            target->flags = STMT_TRACKED;
        return true;
    }
    generator->keeps_objects = true;
    append_call(generator, function);
    generator->keeps_objects = false;
    return true;
}
