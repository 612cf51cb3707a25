#include "learn/oracles/ending.h"

#include "api/lexicon.h"
#include "learn/experiment/results.h"
#include "prog/body.h"
#include "prog/generate/lifetime.h"
#include "prog/generate/release.h"
#include "prog/loop.h"
#include "prog/refine/refine.h"

enum {
    MOST_RELEASES = 16,
    QUESTIONS = 4,
    DRAWS = 24,
};

// Takes back the statements from `count` on, unless they are valid and keep the rules.
static bool keep_if_sound(struct prog *prog, const struct rules *rules, uint32_t count)
{
    bool is_sound = true;
    for (uint32_t i = count; is_sound && i < prog->count; i++)
        is_sound = stmt_validate(prog, prog->stmts[i], NULL);
    is_sound = is_sound && refine_check(prog, rules, NULL);
    prog->count = is_sound ? prog->count : count;
    return is_sound;
}

static bool was_made(const struct rules *rules, const struct shared_run *run,
                     const struct stmt *object)
{
    const struct stmt *maker = object->life.maker;
    const struct shared_event *made =
        object == maker ? results_event(run, maker)
                        : results_find_event(run, EVENT_WROTE, maker, object->index);
    if (object == maker)
        return made && made->origin == ORIGIN_HEAP;
    // Little tells whether a call has failed, and one that was made to most likely has.
    return made && !stmt_has_failure(maker) && !results_call_failed(rules, run, maker) &&
           (type_is_record(object->type) || made->origin == ORIGIN_HEAP);
}

static bool is_owned(const struct stmt *object)
{
    const struct life *life = &object->life;
    return life->maker && life->sort && !life->borrowed && !life->dead &&
           (type_is_data_pointer(object->type) ||
            (type_is_record(object->type) && object != life->maker));
}

static bool release(struct prog *prog, const struct rules *rules, const struct shared_run *run,
                    struct stmt *object)
{
    if (!is_owned(object) || !was_made(rules, run, object))
        return false;
    struct releaser releaser = release_find(rules, object);
    uint32_t count = prog->count;
    if (!releaser.function)
        return false;
    release_insert(prog, rules, count, object, releaser);
    bool is_kept = keep_if_sound(prog, rules, count);
    lifetime_until(prog, rules, prog->count);
    return is_kept;
}

// To release any other object ends its whole family, so of those the oldest is picked.
void ending_release(struct prog *prog, const struct rules *rules, const struct shared_run *run)
{
    uint32_t count = prog->count, released = 0;
    if (run->outcome != OUTCOME_DONE || body_find(prog))
        return;
    lifetime_until(prog, rules, count);
    for (uint32_t i = count; i-- > 0 && released < MOST_RELEASES;)
        released += prog->stmts[i]->life.independent && release(prog, rules, run, prog->stmts[i]);
    for (uint32_t i = 0; i < count && released < MOST_RELEASES; i++)
        released += release(prog, rules, run, prog->stmts[i]);
}

bool ending_repeat(struct prog *prog, const struct rules *rules)
{
    struct stmt *call = prog_target(prog);
    uint32_t count = prog->count, at = count;
    lifetime_until(prog, rules, count);
    if (body_find(prog) || call->extra_count || !loop_may_repeat(rules, call))
        return false;
    prog_insert_call(prog, &at, call->function, call->operands)->flags = STMT_TRACKED;
    return keep_if_sound(prog, rules, count);
}

static bool is_question(const struct rules *rules, const struct function *function)
{
    const struct subject *subject = rules_of(rules, function);
    return subject->weight >= USUAL_WEIGHT && !(subject->kinds & rule_kinds_with(TRAIT_ONCE)) &&
           (name_means(function->name, MEANING_PROPERTY) ||
            name_means(function->name, MEANING_SAVER) ||
            (function->param_count == 1 && function->result->size));
}

// Gives how many it has asked.
static unsigned ask_about(struct generator *generator, struct stmt *operand, unsigned most)
{
    const struct sort *sort = stmt_object(operand)->life.sort;
    unsigned asked = 0;
    for (int draw = 0; sort && sort->user_count && asked < most && draw < DRAWS; draw++) {
        const struct function *function = sort->users[rng_below(generator->rng, sort->user_count)];
        generator->at = generator->prog->count;
        struct stmt *call = is_question(generator->rules, function) && !lifetime_is_dead(operand)
                                ? generate_call_on(generator, function, operand, sort)
                                : NULL;
        if (call)
            call->flags = STMT_TRACKED;
        asked += call != NULL;
        lifetime_until(generator->prog, generator->rules, generator->prog->count);
    }
    return asked;
}

bool ending_ask(struct generator *generator)
{
    struct stmt *call = prog_target(generator->prog);
    if (body_find(generator->prog))
        return false;
    generator->tame = generator->keeps_objects = true;
    lifetime_until(generator->prog, generator->rules, generator->prog->count);
    unsigned asked = ask_about(generator, call, QUESTIONS);
    for (uint32_t i = 0; i < call->operand_count && asked < QUESTIONS; i++) {
        struct stmt *object = stmt_object(call->operands[i]);
        asked +=
            ask_about(generator, object->type->kind == TYPE_POINTER ? object : call->operands[i],
                      QUESTIONS - asked);
    }
    return asked && refine(generator);
}
