#include "learn/oracles/pairs.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "base/hash.h"
#include "learn/examine.h"
#include "learn/experiment/results.h"
#include "learn/oracles/trip.h"
#include "learn/teach.h"
#include "prog/binary.h"

enum {
    ADOPTING_INPUTS = 32,
    BREAKS_TO_HOLD = 3, // A pair that breaks more often than this holds only by chance.
    STRICT_TRIES = 6,   // After so many inputs, none of which held, no length is checked.
    HOPELESS_INPUTS = 96,
    HOPELESS_TRIES = 2048,
    MOST_INPUTS = 4096, // That are remembered for a pair.
};

void pairs_free(struct pairs *pairs)
{
    table_free(&pairs->doers);
    table_free(&pairs->inputs);
    arena_free(&pairs->arena);
}

const struct rule *pairs_find_rule(const struct rules *rules, const struct function *doer,
                                   const struct function *undoer)
{
    const struct subject *subject = rules_of(rules, undoer);
    for (uint32_t i = 0; i < subject->rule_count; i++)
        if (subject->rules[i]->kind == RULE_UNDOES && subject->rules[i]->other == doer)
            return subject->rules[i];
    return NULL;
}

// All their words are the same, but for the verb, which a getter may lack.
static bool is_getter_of(const char *setter, const char *getter)
{
    unsigned shared = name_overlap(setter, getter), words = name_overlap(getter, getter);
    return shared + 1 == name_overlap(setter, setter) &&
           (words == shared || (words == shared + 1 && name_means(getter, MEANING_FETCHER)));
}

// 0 if they are no pair.
static unsigned rate(const struct rules *rules, const struct function *doer,
                     const struct function *undoer, bool is_storer, bool is_packer)
{
    struct route route = {doer, .undoer = undoer};
    if (pairs_find_rule(rules, doer, undoer))
        return UINT32_MAX;
    bool gets = is_storer && is_getter_of(doer->name, undoer->name);
    if (rules_of(rules, undoer)->weight < USUAL_WEIGHT ||
        !(gets || (is_packer && name_means(undoer->name, MEANING_UNPACKER))) ||
        !route_find(rules, &route) || (!gets && !route.out.cargo))
        return 0;
    unsigned shared = name_overlap(doer->name, undoer->name);
    return 256 + 16 * shared + name_shared_run(doer->name, undoer->name) -
           8 * MIN_OF(name_overlap(undoer->name, undoer->name) - shared, 16U);
}

static void find_pairs(const struct rules *rules, const struct function *function,
                       struct doer *doer)
{
    bool is_storer = name_means(function->name, MEANING_STORER);
    bool is_packer = name_means(function->name, MEANING_PACKER);
    unsigned scores[MOST_PAIRS] = {0};
    if (!is_storer && !is_packer && !rules_naming(rules, function)->count)
        return;
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *other = rules->api->functions[i];
        unsigned score = rate(rules, function, other, is_storer, is_packer), worst = 0;
        for (unsigned j = 0; j < MOST_PAIRS; j++)
            worst = scores[j] < scores[worst] ? j : worst;
        if (score <= scores[worst])
            continue;
        doer->count += !scores[worst];
        doer->pairs[worst] = (struct pair){.undoer = other};
        scores[worst] = score;
    }
}

struct doer *pairs_of(struct pairs *pairs, const struct function *function)
{
    struct doer *doer = table_get(&pairs->doers, function->hash);
    if (!doer) {
        doer = table_obtain(&pairs->doers, function->hash, &pairs->arena, sizeof *doer);
        find_pairs(pairs->learner->rules, function, doer);
    }
    return doer;
}

static bool has_broken(const struct shared_run *run)
{
    return run->outcome == OUTCOME_FAULT && run->fault.kind == FAULT_ROUND_TRIP;
}

// Whether the trip is broken. `*bits` is a hash of what came back, or 0 if that was not seen.
static bool read_back(struct learner *learner, const struct prog *prog, uint64_t *bits)
{
    const struct shared_run *run = learner_run(learner, prog, RUN_OBSERVE, LEARNER_PROBE_MS);
    const struct stmt *undoer = prog_find_undoer(prog),
                      *got = prog->stmts[prog->count - 1]->operands[0];
    const struct shared_event *event =
        results_find_event(run, got == undoer ? EVENT_RESULT : EVENT_WROTE, undoer, got->index);
    *bits = event ? hash_bytes(event->bytes, event->size, 0) : 0;
    return has_broken(run);
}

// A setter may clamp a number or ignore it, and then treats a neighbour just the same.
static bool is_refused(struct learner *learner, struct prog *prog)
{
    struct value *given = &prog->stmts[prog->count - 1]->operands[1]->value;
    uint64_t bits = given->bits, first = 0, other = 0;
    bool is_alike = false;
    if (given->kind != VALUE_INT || !read_back(learner, prog, &first))
        return given->kind != VALUE_INT;
    for (int step = -1; !is_alike && step <= 1; step += 2) {
        given->bits =
            wire_extend(bits + (uint64_t)step, given->type->size * 8, given->type->is_signed);
        is_alike = read_back(learner, prog, &other) && other == first;
    }
    given->bits = bits;
    return is_alike;
}

static void report(struct learner *learner, struct prog *prog)
{
    const struct shared_run *run = learner_run(learner, prog, 0, LEARNER_TIMEOUT_MS);
    if (has_broken(run))
        examine_fault(learner, prog, &run->fault, 0);
}

static void adopt(struct learner *learner, const struct route *route, const struct pair *pair,
                  struct prog *prog)
{
    struct lesson lesson = {{.kind = RULE_UNDOES,
                             .function = route->undoer,
                             .path = rule_path_of(STEP_RESULT),
                             .other = route->doer},
                            .witness = prog};
    if (teach(learner, &lesson, "it gave back %u inputs of %u", pair->held,
              pair->held + pair->broken) &&
        pair->breaker.size && prog_read(prog, "", pair->breaker.bytes, pair->breaker.size, NULL))
        report(learner, prog);
}

// Whether the input is new to the pair.
static bool note_input(struct pairs *pairs, struct pair *pair, uint64_t input, bool holds)
{
    uint64_t key = hash_number((uintptr_t)pair->undoer + pair->is_lax, input);
    if (table_get(&pairs->inputs, key) || pair->held + pair->broken >= MOST_INPUTS)
        return false;
    table_put(&pairs->inputs, key, pair);
    ++*(holds ? &pair->held : &pair->broken);
    return true;
}

static void take_break(struct pairs *pairs, const struct route *route, struct pair *pair,
                       struct prog *prog)
{
    struct learner *learner = pairs->learner;
    const struct rule *rule = pairs_find_rule(learner->rules, route->doer, route->undoer);
    bool is_stated = rule && rule->source == SOURCE_USER;
    if (!pair->held || (!rule && pair->breaker.size) ||
        (!is_stated && !route->out.cargo && route->in.cargo == CARGO_NUMBER &&
         is_refused(learner, prog)))
        return;
    if (rule) {
        report(learner, prog);
    } else if (binary_encode(prog, &learner->encoded, NULL)) {
        pair->breaker =
            (struct word){arena_copy(&pairs->arena, learner->encoded.data, learner->encoded.size),
                          (uint32_t)learner->encoded.size};
    }
}

// False once the pair is given up.
static bool try_pair(struct pairs *pairs, struct pair *pair, struct prog *prog)
{
    struct learner *learner = pairs->learner;
    struct route route = {prog_target(prog)->function, .undoer = pair->undoer};
    bool is_rule = pairs_find_rule(learner->rules, route.doer, route.undoer);
    uint64_t input =
        route_find(learner->rules, &route) ? trip_build(learner, prog, &route, !pair->is_lax) : 0;
    const struct shared_run *run =
        input ? learner_run(learner, prog, 0, LEARNER_PROBE_MS) : runner_refusal();
    bool holds = run->outcome == OUTCOME_DONE, is_broken = has_broken(run);
    bool is_new = (holds || is_broken) &&
                  note_input(pairs, pair, hash_number(route.doer->hash, input), holds);
    if (is_broken)
        take_break(pairs, &route, pair, prog);
    else if (is_new && !is_rule && pair->held >= ADOPTING_INPUTS &&
             pair->broken <= BREAKS_TO_HOLD * pair->held)
        adopt(learner, &route, pair, prog);
    if (!pair->is_lax && !pair->held && pair->broken >= STRICT_TRIES)
        *pair = (struct pair){pair->undoer, .is_lax = true};
    return is_rule || (++pair->tries < HOPELESS_TRIES &&
                       pair->broken < HOPELESS_INPUTS + 2 * BREAKS_TO_HOLD * pair->held);
}

void pairs_try(struct pairs *pairs, const struct prog *prog)
{
    struct doer *doer = pairs_of(pairs, prog_target(prog)->function);
    struct prog trip = {0};
    doer->tries++;
    for (uint32_t i = doer->count; i-- > 0;) {
        prog_copy(&trip, prog);
        if (!try_pair(pairs, &doer->pairs[i], &trip))
            doer->pairs[i] = doer->pairs[--doer->count];
    }
    prog_free(&trip);
}
