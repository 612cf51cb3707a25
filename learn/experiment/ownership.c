#include "learn/experiment/catalogue.h"

#include "learn/experiment/infer.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

enum {
    TRIES = 4,
};

// The simplest function known to release a sort, and the argument by which it does.
static bool find_releaser(const struct rules *rules, const struct sort *sort,
                          struct producer *found)
{
    *found = (struct producer){0};
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        const struct usage *usages = rules_of(rules, user)->usages;
        for (uint32_t j = 0; j < user->param_count; j++) {
            const struct type *type = user->params[j].type;
            bool directly = usages[j].sort == sort && usage_has(&usages[j], RULE_RELEASE);
            bool by_address = usages[j].pointee_kinds & RULE_BIT(RULE_RELEASE) &&
                              rules_sort(rules, type->target) == sort;
            if ((directly || by_address) &&
                (!found->function || user->param_count < found->function->param_count))
                *found = (struct producer){user, j};
        }
    }
    return found->function;
}

// Appends a call that releases `handle`, an argument or a result in the trial.
static struct stmt *append_release(struct experiment *experiment, struct stmt *handle)
{
    struct prog *trial = &experiment->trial;
    struct producer releaser;
    lifetime_until(trial, experiment->rules, trial->count);
    const struct life *life = &stmt_object(handle)->life;
    if (!life->sort || !life->maker || life->borrowed ||
        !find_releaser(experiment->rules, life->sort, &releaser))
        return NULL;
    experiment->generator.at = trial->count;
    const struct type *type = releaser.function->params[releaser.step].type;
    if (!type_accepts(type, handle->type)) {
        struct stmt *copy = prog_insert_load(trial, &experiment->generator.at, type->target);
        value_set_reference(&copy->value, VALUE_READ, handle);
        handle = prog_insert_address(trial, &experiment->generator.at, type, copy);
    }
    experiment->generator.tame = true;
    struct stmt *call =
        generate_call(&experiment->generator, releaser.function, releaser.step, handle);
    experiment->generator.tame = false;
    // A function that can release several objects is to be given only this one.
    const struct usage *usages = rules_of(experiment->rules, releaser.function)->usages;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        uint32_t at = call->index;
        if (i != releaser.step && usage_releases(&usages[i]))
            call->operands[i] = prog_insert_load(trial, &at, releaser.function->params[i].type);
    }
    return call;
}

static struct lesson seen(struct experiment *experiment, struct rule_path path, enum rule_kind kind)
{
    return (struct lesson){{.kind = kind, .function = experiment->call->function, .path = path},
                           &experiment->trial,
                           false};
}

static bool is_direct_handle(const struct experiment *experiment, const struct site *site)
{
    const struct usage *usages = rules_of(experiment->rules, experiment->call->function)->usages;
    return site->call == experiment->call->index && site->path.depth == 1 &&
           site->kind != VALUE_ZERO && usages[site->path.steps[0]].sort &&
           !usage_has(&usages[site->path.steps[0]], RULE_RELEASE);
}

// Gives the call a handle that has nothing to do with the keeper, and then releases the keeper.
static bool is_taken(struct experiment *experiment, const struct site *keeper,
                     const struct site *item)
{
    experiment_begin(experiment);
    struct stmt *call = experiment->trial_call;
    experiment->generator.no_reuse = experiment->generator.tame = true;
    bool made = experiment_set_new(experiment, item);
    experiment->generator.no_reuse = experiment->generator.tame = false;
    struct stmt *release = made && experiment_refine(experiment)
                               ? append_release(experiment, call->operands[keeper->path.steps[0]])
                               : NULL;
    if (!release)
        return false;
    lifetime_until(&experiment->trial, experiment->rules, call->index);
    struct stmt *given = call->operands[item->path.steps[0]];
    if (lifetime_family(given) == lifetime_family(call->operands[keeper->path.steps[0]]))
        return false;
    experiment_run(experiment, RUN_OBSERVE);
    return experiment_event(experiment, EVENT_FREED, release, stmt_origin(given)->index);
}

static void probe_taking(struct experiment *experiment, const struct site *keeper)
{
    FOR_SITES (item, experiment) {
        if (item == keeper || !item->is_handle || !is_direct_handle(experiment, item))
            continue;
        bool taken = false;
        for (int tries = 0; tries < TRIES && !taken; tries++)
            taken = is_taken(experiment, keeper, item);
        struct lesson lesson = seen(experiment, item->place, RULE_TAKEN_BY);
        lesson_add_site(&lesson, OPERAND_VALUE, keeper);
        if (!taken)
            continue;
        teach_forget(experiment->learner, experiment_rule(experiment, item, RULE_HELD_BY));
        teach_forget(experiment->learner, experiment_rule(experiment, item, RULE_APART));
        teach_forget(experiment->learner, experiment_rule(experiment, item, RULE_PART_OF));
        teach(experiment->learner, &lesson, "releasing that argument then frees this one");
    }
}

// Releases one argument after the call. Says whether that was tried, and took the result with it.
static bool takes_result_along(struct experiment *experiment, const struct site *keeper,
                               bool *tried)
{
    experiment_begin(experiment);
    const struct stmt *call = experiment->trial_call;
    const struct stmt *release = append_release(experiment, call->operands[keeper->path.steps[0]]);
    if (!release)
        return false;
    experiment_run(experiment, RUN_OBSERVE);
    *tried |= experiment->run->outcome == OUTCOME_DONE;
    if (experiment_event(experiment, EVENT_FREED, release, call->index))
        return true;
    // The release may be what frees a buffer that this call took over.
    infer_from_trial(experiment);
    return false;
}

// The statement that holds what the call makes: its result, or what it stores through an argument.
static struct stmt *find_product(struct experiment *experiment, struct rule_path *path)
{
    struct stmt *call = experiment->trial_call;
    lifetime_until(&experiment->trial, experiment->rules, call->index + 1);
    *path = rule_path_of(STEP_RESULT);
    for (uint32_t i = 0; !call->life.sort && i < call->operand_count; i++) {
        struct stmt *object = stmt_object(call->operands[i]);
        if (object->life.maker == call && object->life.sort && object->type->kind == TYPE_POINTER) {
            *path = rule_path_to(rule_path_of(i), STEP_EACH);
            return object;
        }
    }
    return call->life.sort && call->type->kind == TYPE_POINTER ? call : NULL;
}

// A product stands alone if it can be released, and its parent after it.
static void probe_independence(struct experiment *experiment, const struct site *parent)
{
    struct rule_path path;
    experiment_begin(experiment);
    struct stmt *call = experiment->trial_call;
    struct stmt *product = find_product(experiment, &path);
    const struct stmt *release = product ? append_release(experiment, product) : NULL;
    if (!release || !append_release(experiment, call->operands[parent->path.steps[0]]))
        return;
    experiment_run(experiment, RUN_OBSERVE);
    struct lesson lesson = seen(experiment, path, RULE_OWNED);
    if (experiment->run->outcome == OUTCOME_DONE &&
        experiment_event(experiment, EVENT_FREED, release, product->index))
        teach(experiment->learner, &lesson,
              "it can be released by itself, and its parent after it");
}

// Starts a trial that ends with the base's call `index`, and gives that call's product or NULL.
static struct stmt *begin_at(struct experiment *experiment, uint32_t index, struct rule_path *path)
{
    experiment_begin(experiment);
    experiment->trial.count = index + 1;
    experiment->trial_call = experiment->mirror[index];
    return find_product(experiment, path);
}

// Whether a function can be given the product of call `index`, and neither frees it nor faults.
static bool spares_product(struct experiment *experiment, uint32_t index,
                           const struct function *user)
{
    struct rule_path path;
    struct stmt *product = begin_at(experiment, index, &path);
    struct generator generator = experiment->generator;
    generator.tame = true;
    generator.at = index + 1;
    const struct stmt *call = generate_call_on(&generator, user, product, product->life.sort);
    return call && experiment_run(experiment, RUN_OBSERVE)->outcome == OUTCOME_DONE &&
           !experiment_event(experiment, EVENT_FREED, call, product->index);
}

bool ownership_find_recycling(struct experiment *experiment, uint32_t index)
{
    struct rule_path path;
    const struct function *maker = experiment->base.stmts[index]->function;
    const struct stmt *product =
        name_means(maker->name, MEANING_INITIALISER) ? begin_at(experiment, index, &path) : NULL;
    if (!product)
        return false;
    const struct sort *sort = product->life.sort;
    // No release is known for what has never been seen freed, but a getter seldom stores its
    // result.
    bool may_end = path.depth > 1;
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        bool releases = rules_of(experiment->rules, user)->kinds & RULE_BIT(RULE_RELEASE);
        may_end |= releases;
        if ((releases || (user->param_count == 1 && !user->params[0].type->const_target)) &&
            !spares_product(experiment, index, user))
            return false;
    }
    struct lesson lesson = {
        {.kind = RULE_OWNED, .function = maker, .path = path}, &experiment->base, false};
    return may_end && teach(experiment->learner, &lesson,
                            "its parent keeps the block for reuse, and no function frees it");
}

void ownership_probe(struct experiment *experiment)
{
    const struct site *first = NULL;
    bool tried = false;
    bool borrowed = false;
    FOR_SITES (keeper, experiment) {
        if (!is_direct_handle(experiment, keeper))
            continue;
        first = first ? first : keeper;
        probe_taking(experiment, keeper);
        if (!borrowed &&
            !watch_is_recycled(experiment->learner, experiment->call->function,
                               rule_path_of(STEP_RESULT)) &&
            takes_result_along(experiment, keeper, &tried)) {
            struct lesson lesson = seen(experiment, rule_path_of(STEP_RESULT), RULE_BORROWED);
            borrowed = true;
            teach_forget(experiment->learner,
                         teach_find(experiment->learner, &lesson.rule, RULE_OWNED));
            teach(experiment->learner, &lesson, "releasing an argument frees it too");
        }
    }
    if (tried && !borrowed)
        probe_independence(experiment, first);
}
