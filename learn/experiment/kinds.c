#include "learn/experiment/catalogue.h"

#include "api/names.h"
#include "learn/experiment/results.h"
#include "prog/refine/refine.h"

enum {
    MOST_KINDS = 16,
    TRIES = 4,
};

struct kind {
    const struct function *maker; // The first that was seen to make one.
    uint32_t size;
};

// A place that holds the handle.
struct holder {
    const struct function *function;
    uint32_t step;
    int kind; // -1 until known.
};

// Sorts and usages move whenever a rule comes or goes, so everything here is a copy.
struct split {
    struct experiment *experiment;
    const struct type *handle;
    struct kind kinds[MOST_KINDS];
    int kind_count;
    struct holder *holders;
    uint32_t holder_count;
    bool matters;
};

static bool make_plain(struct experiment *experiment, const struct function *function, int attempt)
{
    struct generator generator = experiment->generator;
    generator.tame = attempt < 2;
    generate_program(&generator, function);
    return refine(&generator);
}

static void measure_product(struct split *split, struct holder *holder)
{
    struct experiment *experiment = split->experiment;
    for (int attempt = 0; attempt < 2 * TRIES && holder->kind < 0; attempt++) {
        if (!make_plain(experiment, holder->function, attempt))
            continue;
        experiment_run(experiment, RUN_OBSERVE);
        const struct shared_event *result =
            results_event(experiment->run, prog_target(&experiment->trial));
        if (!result || result->origin != ORIGIN_HEAP)
            continue;
        int kind = 0;
        while (kind < split->kind_count && split->kinds[kind].size != result->extent)
            kind++;
        if (kind == split->kind_count && kind < MOST_KINDS)
            split->kinds[split->kind_count++] = (struct kind){holder->function, result->extent};
        holder->kind = kind < MOST_KINDS ? kind : -1;
    }
}

// How often a function faults on objects of one kind.
static unsigned count_faults(struct split *split, const struct holder *holder, int kind)
{
    struct experiment *experiment = split->experiment;
    struct generator generator = experiment->generator;
    generator.tame = true;
    unsigned faults = 0;
    for (int attempt = 0; attempt < 2; attempt++) {
        prog_clear(&experiment->trial);
        generator.at = 0;
        struct stmt *object = generate_call(&generator, split->kinds[kind].maker, 0, NULL);
        generate_call(&generator, holder->function, holder->step, object)->flags = STMT_TRACKED;
        faults +=
            refine(&generator) && experiment_run(experiment, RUN_EXACT)->outcome == OUTCOME_FAULT;
    }
    return faults;
}

// Names decide where they can, since an object of the wrong kind often gets by unnoticed.
static void choose_kind(struct split *split, struct holder *holder)
{
    unsigned best_score = 0;
    unsigned faulting = 0;
    for (int kind = 0; kind < split->kind_count; kind++) {
        unsigned likeness =
            name_shared_start(holder->function->name, split->kinds[kind].maker->name);
        bool is_in_doubt = !split->matters || 1 + 4 * likeness + 2 > best_score;
        unsigned faults =
            holder->step != STEP_RESULT && is_in_doubt ? count_faults(split, holder, kind) : 0;
        unsigned score = 1 + 4 * likeness + 2 - faults;
        faulting += faults > 0;
        if (score > best_score) {
            best_score = score;
            holder->kind = kind;
        }
    }
    split->matters |= faulting > 0 && faulting < (unsigned)split->kind_count;
}

static void find_holders(struct split *split, const struct sort *sort)
{
    const struct rules *rules = split->experiment->rules;
    struct arena *arena = &split->experiment->base.arena;
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *function = rules->api->functions[i];
        if (rules_of(rules, function)->result.sort == sort)
            ARENA_PUSH(arena, split->holders, split->holder_count,
                       ((struct holder){function, STEP_RESULT, -1}));
        for (uint32_t j = 0; j < function->param_count; j++)
            if (rules_of(rules, function)->usages[j].sort == sort)
                ARENA_PUSH(arena, split->holders, split->holder_count,
                           ((struct holder){function, j, -1}));
    }
}

static bool takes_sort(const struct split *split, const struct function *function)
{
    for (uint32_t i = 0; i < split->holder_count; i++)
        if (split->holders[i].function == function && split->holders[i].step != STEP_RESULT)
            return true;
    return false;
}

void kinds_split(struct experiment *experiment, const struct function *function,
                 struct table *tried)
{
    const struct sort *sort = rules_of(experiment->rules, function)->result.sort;
    if (!sort || sort != rules_sort(experiment->rules, function->result) ||
        !type_void_handle(sort->type) || sort->producer_count < 2 ||
        table_get(tried, sort->type->hash))
        return;
    table_put(tried, sort->type->hash, tried);
    struct split split = {.experiment = experiment, .handle = type_void_handle(sort->type)};
    find_holders(&split, sort);
    for (uint32_t i = 0; i < split.holder_count; i++)
        if (split.holders[i].step == STEP_RESULT && !takes_sort(&split, split.holders[i].function))
            measure_product(&split, &split.holders[i]);
    for (uint32_t i = 0; split.kind_count > 1 && i < split.holder_count; i++)
        if (split.holders[i].kind < 0)
            choose_kind(&split, &split.holders[i]);
    for (uint32_t i = 0; split.matters && i < split.holder_count; i++) {
        const struct holder *holder = &split.holders[i];
        const struct kind *kind = &split.kinds[holder->kind];
        struct lesson lesson = {.rule = {.kind = RULE_ALIAS,
                                         .function = holder->function,
                                         .path = rule_path_of(holder->step)}};
        lesson.rule.text = arena_format(&experiment->base.arena, "%s_of_%s", split.handle->name,
                                        kind->maker->name);
        teach(experiment->learner, &lesson,
              "%s stands for several kinds of object, which cannot be mixed", split.handle->name);
    }
}
