// Rules about the order of calls: an object is made by the right function and initialised, and a
// call has the context that it needs.
#include "api/lexicon.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refiner.h"

// Generates at the call, with the restart that any new call needs.
static struct generator *generator_at(struct refiner *refiner, const struct stmt *stmt)
{
    refiner->restart = true;
    refiner->generator->at = stmt->index;
    return refiner->generator;
}

// Rules that name a function are alternatives. NULL if `maker` is among them, else any of them.
static const struct rule *missing_maker(struct refiner *refiner, const struct subject *subject,
                                        const struct rule *like, const struct stmt *maker)
{
    const struct rule *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind != like->kind || !rule_same_path(&rule->path, &like->path))
            continue;
        if (maker && maker->function == rule->other)
            return NULL;
        uint32_t weight = rules_of(refiner->rules, rule->other)->weight;
        if ((refiner->generator && rng_takes(refiner->generator->rng, &total, weight)) || !picked)
            picked = rule;
    }
    return picked;
}

static bool set_object(struct refiner *refiner, struct slot *slot, struct stmt *object)
{
    struct value value = slot_blank(slot);
    generate_refer(&value, object);
    return generate_can_refer(slot->type, object) && slot_set(refiner->prog, slot, &value);
}

static bool set_product(struct refiner *refiner, struct slot *slot, const struct function *function)
{
    struct producer producer = {.function = function};
    return rule_find_product(function, slot->type, &producer.step) &&
           set_object(refiner, slot,
                      generate_product(generator_at(refiner, slot->user), &producer));
}

bool refine_producer(struct refiner *refiner, struct slot *slot)
{
    const struct rule *rule = refiner->rule;
    if (slot->object || (slot->type->kind == TYPE_POINTER && slot_is_null(slot)))
        return true;
    struct stmt *source = slot_source(slot);
    struct stmt *object = source ? stmt_object(source) : slot_pointee(slot);
    const struct stmt *maker = object && object->kind != STMT_CALL ? object->life.maker : object;
    const struct subject *subject = rule->function ? rules_of(refiner->rules, rule->function)
                                                   : rules_of_record(refiner->rules, rule->record);
    rule = missing_maker(refiner, subject, rule, maker);
    return !rule || (refiner_mends(refiner, "a value comes from the wrong function") &&
                     set_product(refiner, slot, rule->other));
}

// With no rule to say which function initialises a struct, any other that writes to it may.
static const struct function *any_initialiser(struct generator *generator, const struct sort *sort,
                                              uint32_t *argument)
{
    if (sort->initialiser_count) {
        const struct producer *picked =
            &sort->initialisers[rng_below(generator->rng, sort->initialiser_count)];
        *argument = picked->step;
        return picked->function;
    }
    const struct function *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        const struct usage *usages = rules_of(generator->rules, user)->usages;
        uint32_t weight = name_means(user->name, MEANING_INITIALISER) ? 64 : 1;
        for (uint32_t j = 0; j < user->param_count; j++) {
            if (usages[j].sort == sort && !user->params[j].type->const_target &&
                !usage_has(&usages[j], RULE_NEED_INIT) && !usage_has(&usages[j], RULE_RELEASE) &&
                rng_takes(generator->rng, &total, weight)) {
                picked = user;
                *argument = j;
            }
        }
    }
    return picked;
}

static bool refine_initialised(struct refiner *refiner, struct stmt *call, uint32_t i)
{
    const struct subject *subject = rules_of(refiner->rules, call->function);
    const struct sort *sort = subject->usages[i].sort;
    struct stmt *object = stmt_object(call->operands[i]);
    if (!sort || object->kind != STMT_LOAD || !type_is_record(object->type))
        return true;
    struct rule like = {.kind = RULE_INIT_WITH, .path = rule_path_of(i)};
    const struct rule *rule = missing_maker(refiner, subject, &like, object->life.maker);
    if (!rule && (sort->initialiser_count ? object->life.maker : object->life.last_use))
        return true;
    refiner->breach.rule = rule;
    if (!refiner_mends(refiner, "a struct is not initialised, or is by another family"))
        return false;
    struct slot slot = slot_of_argument(refiner->rules, call, i);
    struct generator *generator = generator_at(refiner, call);
    // To initialise it again would pull it from under the calls that have it.
    if (object->life.maker) {
        generator->no_reuse = true;
        bool replaced = generate_slot(generator, &slot, RULE_NON_NULL);
        generator->no_reuse = false;
        return replaced;
    }
    uint32_t argument = rule ? (uint32_t)rule->operands[0].number : 0;
    const struct function *function =
        rule ? rule->other : any_initialiser(generator, sort, &argument);
    if (!function) {
        const struct producer *producer = generate_pick_producer(generator, sort, slot.type, NULL);
        return producer && set_object(refiner, &slot, generate_product(generator, producer));
    }
    struct stmt *address =
        prog_insert_address(refiner->prog, &generator->at,
                            api_pointer_to(refiner->prog->api, object->type, false), object);
    return type_accepts(function->params[argument].type, address->type) &&
           generate_call(generator, function, argument, address);
}

bool refine_part(struct refiner *refiner, struct stmt *call, const struct rule *rule)
{
    struct slot slot;
    struct slot whole;
    if (!slot_find(refiner->prog, refiner->rules, call, &rule->path, &slot) ||
        !slot_find(refiner->prog, refiner->rules, call, &rule->operands[0].path, &whole) ||
        slot_is_null(&slot) || slot_is_null(&whole) || !slot_source(&slot) || !slot_source(&whole))
        return true;
    struct stmt *parent = stmt_object(slot_source(&whole));
    const struct life *life = &stmt_object(slot_source(&slot))->life;
    const struct sort *sort = rules_sort(refiner->rules, slot.type);
    // A result of the parent's own sort that the caller owns is a copy, or has left it.
    bool must_be_lent = sort == parent->life.sort;
    if (life->parent == parent && (life->borrowed || !must_be_lent))
        return true;
    if (!refiner_mends(refiner, "two objects are unrelated") || !sort)
        return false;
    struct generator *generator = generator_at(refiner, slot.user);
    for (int tries = 0; tries < 32 && sort->producer_count; tries++) {
        const struct producer *producer =
            &sort->producers[rng_below(generator->rng, sort->producer_count)];
        if (!rules_takes_sort(refiner->rules, producer->function, parent->life.sort) ||
            (must_be_lent &&
             !usage_has(&rules_of(refiner->rules, producer->function)->result, RULE_BORROWED)))
            continue;
        // The generator favours its kin, and the restart shows whether it took it.
        generator->kin = parent;
        struct stmt *part = generate_product(generator, producer);
        generator->kin = NULL;
        return set_object(refiner, &slot, part);
    }
    return false;
}

// The latest earlier call that a context rule speaks of.
static struct stmt *find_context(const struct prog *prog, struct stmt *call,
                                 const struct rule *rule)
{
    const struct stmt *object =
        rule->path.depth ? stmt_object(call->operands[rule->path.steps[0]]) : NULL;
    for (uint32_t i = call->index; i-- > 0;) {
        struct stmt *earlier = prog->stmts[i];
        if (earlier->kind == STMT_CALL && earlier->function == rule->other &&
            (!object || earlier == object || stmt_takes(earlier, object)))
            return earlier;
    }
    return NULL;
}

uint32_t refine_mark_contexts(struct prog *prog, const struct rules *rules)
{
    uint32_t effects = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *call = prog->stmts[i];
        call->keep = false;
        effects += stmt_traits[call->kind].is_action;
        const struct subject *subject =
            call->kind == STMT_CALL ? rules_of(rules, call->function) : NULL;
        if (!subject || !(subject->kinds & RULE_BIT(RULE_CONTEXT)))
            continue;
        for (uint32_t j = 0; j < subject->rule_count; j++) {
            const struct rule *rule = subject->rules[j];
            // One about an argument shares that with the call, so the two stay or go together.
            bool is_apart =
                rule->kind == RULE_CONTEXT && rule->variant != CONTEXT_NEVER && !rule->path.depth;
            struct stmt *found = is_apart ? find_context(prog, call, rule) : NULL;
            if (found)
                found->keep = true;
        }
    }
    return effects;
}

// What a child lends of its parent's sort is that parent, which may be open already.
static bool is_open_under_other_name(const struct refiner *refiner, const struct stmt *object,
                                     const struct function *opener)
{
    const struct life *life = &object->life;
    if (!life->borrowed || !life->parent || life->parent->life.sort == life->sort)
        return false;
    for (uint32_t i = 0; i < object->index; i++) {
        const struct stmt *other = refiner->prog->stmts[i];
        if (other->life.sort == life->sort && other->life.opener &&
            other->life.opener->function == opener && lifetime_descends(object, other))
            return true;
    }
    return false;
}

bool refine_context(struct refiner *refiner, struct stmt *call, const struct rule *rule)
{
    struct stmt *found =
        rule->variant == CONTEXT_PREFER ? NULL : find_context(refiner->prog, call, rule);
    if (rule->variant != CONTEXT_ALWAYS) {
        if (!found || !refiner_mends(refiner, "an earlier call forbids this one"))
            return !found;
        prog_remove(refiner->prog, found);
        return refiner->restart = true;
    }
    struct slot slot = {0};
    if (found || (slot_find(refiner->prog, refiner->rules, call, &rule->path, &slot) &&
                  slot.type->kind == TYPE_POINTER && slot_is_null(&slot)))
        return true;
    if (slot.operand && is_open_under_other_name(refiner, stmt_object(*slot.operand), rule->other))
        return true;
    if (!refiner_mends(refiner, "a call that must come first is missing"))
        return false;
    struct generator *generator = generator_at(refiner, call);
    if (!slot.operand)
        return generate_call(generator, rule->other, 0, NULL);
    return generate_call_on(generator, rule->other, *slot.operand, slot.usage->sort) ||
           set_product(refiner, &slot, rule->other);
}

static bool (*const steps[RULE_KINDS])(struct refiner *, struct stmt *, const struct rule *) = {
#define CALL_RULE(name, step, ...) [name] = (step),
#include "prog/rules/kinds.def"
};

static bool refine_argument(struct refiner *refiner, struct stmt *call, uint32_t i)
{
    const struct subject *subject = rules_of(refiner->rules, call->function);
    struct slot slot = slot_of_argument(refiner->rules, call, i);
    const char *misuse = refine_find_misuse(refiner, call, i);
    if (misuse)
        return refiner_replace(refiner, &slot, RULE_NON_NULL, misuse);
    return !usage_has(&subject->usages[i], RULE_NEED_INIT) || refine_initialised(refiner, call, i);
}

static bool wipes_object(struct stmt *call)
{
    if (call->function->macro != MACRO_DEFAULTS)
        return false;
    const struct stmt *object = stmt_object(call->operands[0]);
    return object->kind != STMT_LOAD || object->life.maker || object->life.last_use;
}

bool refine_order(struct refiner *refiner, struct stmt *call)
{
    const struct subject *subject = rules_of(refiner->rules, call->function);
    refiner->breach.rule = NULL;
    if (wipes_object(call)) {
        refiner->breach.why = "an initialiser overwrites an object that is in use";
        return false;
    }
    for (uint32_t i = 0; i < call->operand_count && !refiner->restart; i++)
        if (!refine_argument(refiner, call, i))
            return false;
    for (uint32_t i = 0; i < subject->rule_count && !refiner->restart; i++) {
        const struct rule *rule = refiner->breach.rule = subject->rules[i];
        if (steps[rule->kind] && !steps[rule->kind](refiner, call, rule))
            return false;
    }
    if (refiner->generator && !refiner->restart)
        refine_test_inputs(refiner, call);
    return true;
}
