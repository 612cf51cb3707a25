#include "afl-mutator/throttle.h"

#include "learn/examine.h"
#include "learn/teach.h"

#include <stdlib.h>

enum {
    WINDOW = 4096,
    TOO_MANY = 4, // Faults of one function in a window: 0.1%.
    TOO_MANY_IN_ALL = 10,
    QUIET_WINDOWS = 8, // After so many with no fault, a brake eases.
    NAMED_LEVEL = 4,
    TOP_LEVEL = 8,
};

struct brake {
    uint32_t faults; // In this window.
    uint32_t quiet;
    unsigned level;
};

// A function has two: a fault that follows a change to a field may be that change's doing, and must
// not keep the function from all other programs.
static struct brake *brake_of(const struct throttle *throttle, const struct function *function,
                              bool updates)
{
    return &throttle->brakes[2 * function->id + updates];
}

static bool has_update(const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_UPDATE)
            return true;
    return false;
}

// The throttle's own rule for a function. One with a witness is the learner's, and goes with that.
static const struct rule *avoiding(const struct rules *rules, const struct function *function)
{
    const struct rule *rule = rules_find(
        rules, &(struct rule){.kind = RULE_AVOID, .source = SOURCE_FAULT, .text = function->name});
    return rule && rule->source == SOURCE_FAULT && !rule->witness ? rule : NULL;
}

void throttle_open(struct throttle *throttle, struct learner *learner)
{
    const struct api *api = learner->api;
    *throttle = (struct throttle){
        .learner = learner, .brakes = memory_alloc(sizeof(struct brake) * 2 * api->function_count)};
    for (uint32_t i = 0; i < api->function_count; i++)
        brake_of(throttle, api->functions[i], false)->level =
            avoiding(learner->rules, api->functions[i]) ? NAMED_LEVEL : 0;
}

void throttle_close(struct throttle *throttle)
{
    free(throttle->brakes);
}

void throttle_note_fault(struct throttle *throttle, const struct prog *prog,
                         const struct shared_fault *fault)
{
    const struct function *culprit = examine_culprit(throttle->learner, prog, fault);
    bool hangs = fault->kind == FAULT_TIMEOUT;
    // One hang takes as long as a good part of a window, so it also brings the window's end nearer.
    throttle->programs += hangs ? WINDOW / 16 : 0;
    if (culprit)
        brake_of(throttle, culprit, has_update(prog))->faults += hangs ? TOO_MANY : 1;
}

static void turn(struct brake *brake, bool too_many_in_all)
{
    brake->quiet = brake->faults ? 0 : brake->quiet + 1;
    if (brake->faults >= TOO_MANY || (brake->faults && too_many_in_all))
        brake->level = MIN_OF(brake->level + 1 + (brake->faults >= 8 * TOO_MANY), TOP_LEVEL);
    else if (brake->level && brake->quiet % QUIET_WINDOWS == QUIET_WINDOWS - 1)
        brake->level--;
    brake->faults = 0;
}

static void adjust(struct throttle *throttle, const struct function *function, bool too_many_in_all)
{
    struct learner *learner = throttle->learner;
    struct brake *brake = brake_of(throttle, function, false);
    unsigned before = brake->level;
    turn(brake, too_many_in_all);
    turn(brake_of(throttle, function, true), too_many_in_all);
    if (before < NAMED_LEVEL && brake->level >= NAMED_LEVEL)
        teach(learner, &(struct lesson){.rule = {.kind = RULE_AVOID, .text = function->name}},
              "it keeps faulting, and no rule explains why");
    else if (before && !brake->level)
        teach_forget(learner, avoiding(learner->rules, function));
}

void throttle_note_program(struct throttle *throttle)
{
    if (++throttle->programs < WINDOW)
        return;
    throttle->programs = 0;
    const struct api *api = throttle->learner->api;
    uint32_t faults = 0;
    for (uint32_t i = 0; i < 2 * api->function_count; i++)
        faults += throttle->brakes[i].faults;
    for (uint32_t i = 0; i < api->function_count; i++)
        adjust(throttle, api->functions[i], faults >= TOO_MANY_IN_ALL);
}

static unsigned level_of(const struct throttle *throttle, const struct function *function,
                         bool updates)
{
    if (!function)
        return 0;
    bool is_shunned = rules_of(throttle->learner->rules, function)->weight < USUAL_WEIGHT;
    unsigned level = MAX_OF(brake_of(throttle, function, false)->level,
                            brake_of(throttle, function, updates)->level);
    return MAX_OF(level, is_shunned ? 2U : 0);
}

unsigned throttle_level(const struct throttle *throttle, const struct prog *prog)
{
    unsigned level = 0;
    bool updates = has_update(prog);
    for (uint32_t i = 0; i < prog->count; i++)
        level = MAX_OF(level, level_of(throttle, prog->stmts[i]->function, updates));
    return level;
}

bool throttle_strip(const struct throttle *throttle, struct prog *prog)
{
    const struct stmt *target = prog_target(prog);
    for (uint32_t i = prog->count; i-- > 0;)
        if (level_of(throttle, prog->stmts[i]->function, false))
            prog_remove(prog, prog->stmts[i]);
    return prog_target(prog) == target;
}
