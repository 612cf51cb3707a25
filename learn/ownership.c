#include "learn/ownership.h"

#include "learn/infer.h"
#include "prog/lifetime.h"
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
static struct stmt *append_release(struct lab *lab, struct stmt *handle)
{
    struct prog *trial = &lab->trial;
    struct producer releaser;
    lifetime_until(trial, lab->learner->rules, trial->count);
    const struct life *life = &stmt_object(handle)->life;
    if (!life->sort || !life->maker || life->borrowed ||
        !find_releaser(lab->learner->rules, life->sort, &releaser))
        return NULL;
    lab->generator.at = trial->count;
    const struct type *type = releaser.function->params[releaser.step].type;
    if (!type_accepts(type, handle->type)) {
        struct stmt *copy = prog_insert_load(trial, &lab->generator.at, type->target);
        value_set_reference(&copy->value, VALUE_READ, handle);
        handle = prog_insert_load(trial, &lab->generator.at, type);
        value_set_reference(&handle->value, VALUE_ADDRESS, copy);
    }
    lab->generator.tame = true;
    struct stmt *call = generate_call(&lab->generator, releaser.function, releaser.step, handle);
    lab->generator.tame = false;
    // A function that can release several objects is to be given only this one.
    const struct usage *usages = rules_of(lab->learner->rules, releaser.function)->usages;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        uint32_t at = call->index;
        if (i != releaser.step &&
            (usages[i].kinds | usages[i].pointee_kinds) & RULE_BIT(RULE_RELEASE))
            call->operands[i] = prog_insert_load(trial, &at, releaser.function->params[i].type);
    }
    return call;
}

static struct lesson seen(struct lab *lab, struct rule_path path, enum rule_kind kind)
{
    return (struct lesson){
        {.kind = kind, .function = lab->call->function, .path = path}, &lab->trial, false};
}

static bool is_direct_handle(const struct lab *lab, const struct site *site)
{
    const struct usage *usages = rules_of(lab->learner->rules, lab->call->function)->usages;
    return site->call == lab->call->index && site->path.depth == 1 && site->kind != VALUE_ZERO &&
           usages[site->path.steps[0]].sort &&
           !usage_has(&usages[site->path.steps[0]], RULE_RELEASE);
}

// Gives the call a handle that has nothing to do with the keeper, and then releases the keeper.
static bool is_taken(struct lab *lab, const struct site *keeper, const struct site *item)
{
    lab_begin(lab);
    struct stmt *call = lab->mirror[lab->call->index];
    lab->generator.no_reuse = lab->generator.tame = true;
    bool made = lab_set_new(lab, item);
    lab->generator.no_reuse = lab->generator.tame = false;
    struct stmt *release =
        made && lab_refine(lab) ? append_release(lab, call->operands[keeper->path.steps[0]]) : NULL;
    if (!release)
        return false;
    lifetime_until(&lab->trial, lab->learner->rules, call->index);
    struct stmt *given = call->operands[item->path.steps[0]];
    if (lifetime_family(given) == lifetime_family(call->operands[keeper->path.steps[0]]))
        return false;
    lab_run(lab, RUN_OBSERVE);
    return lab_event(lab, EVENT_FREED, release, stmt_origin(given)->index);
}

static void probe_taking(struct lab *lab, const struct site *keeper)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *item = &lab->sites[i];
        if (item == keeper || !item->is_handle || !is_direct_handle(lab, item))
            continue;
        bool taken = false;
        for (int tries = 0; tries < TRIES && !taken; tries++)
            taken = is_taken(lab, keeper, item);
        struct lesson lesson = seen(lab, item->place, RULE_TAKEN_BY);
        lesson_add_site(&lesson, OPERAND_VALUE, keeper);
        if (!taken)
            continue;
        teach_forget(lab->learner, lab_rule(lab, item, RULE_APART));
        teach_forget(lab->learner, lab_rule(lab, item, RULE_PART_OF));
        teach(lab->learner, &lesson, "releasing that argument then frees this one");
    }
}

// Releases one argument after the call. Says whether that was tried, and took the result with it.
static bool takes_result_along(struct lab *lab, const struct site *keeper, bool *tried)
{
    lab_begin(lab);
    const struct stmt *call = lab->mirror[lab->call->index];
    const struct stmt *release = append_release(lab, call->operands[keeper->path.steps[0]]);
    if (!release)
        return false;
    lab_run(lab, RUN_OBSERVE);
    *tried |= lab->run->outcome == OUTCOME_DONE;
    if (lab_event(lab, EVENT_FREED, release, call->index))
        return true;
    infer_from_trial(lab); // The release may be what frees a buffer that this call took over.
    return false;
}

// The statement that holds what the call makes: its result, or what it stores through an argument.
static struct stmt *find_product(struct lab *lab, struct rule_path *path)
{
    struct stmt *call = lab->mirror[lab->call->index];
    lifetime_until(&lab->trial, lab->learner->rules, call->index + 1);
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
static void probe_independence(struct lab *lab, const struct site *parent)
{
    struct rule_path path;
    lab_begin(lab);
    struct stmt *call = lab->mirror[lab->call->index];
    struct stmt *product = find_product(lab, &path);
    const struct stmt *release = product ? append_release(lab, product) : NULL;
    if (!release || !append_release(lab, call->operands[parent->path.steps[0]]))
        return;
    lab_run(lab, RUN_OBSERVE);
    struct lesson lesson = seen(lab, path, RULE_OWNED);
    if (lab->run->outcome == OUTCOME_DONE && lab_event(lab, EVENT_FREED, release, product->index))
        teach(lab->learner, &lesson, "it can be released by itself, and its parent after it");
}

void ownership_probe(struct lab *lab)
{
    const struct site *first = NULL;
    bool tried = false;
    bool borrowed = false;
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *keeper = &lab->sites[i];
        if (!is_direct_handle(lab, keeper))
            continue;
        first = first ? first : keeper;
        probe_taking(lab, keeper);
        if (!borrowed && takes_result_along(lab, keeper, &tried)) {
            struct lesson lesson = seen(lab, rule_path_of(STEP_RESULT), RULE_BORROWED);
            borrowed = true;
            teach_forget(lab->learner, teach_find(lab->learner, &lesson.rule, RULE_OWNED));
            teach(lab->learner, &lesson, "releasing an argument frees it too");
        }
    }
    if (tried && !borrowed)
        probe_independence(lab, first);
}
