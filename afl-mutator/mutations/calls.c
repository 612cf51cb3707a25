// Mutations of a program's calls (Hopper, 3.3.1).
#include "afl-mutator/mutations/mutations.h"
#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/lifetime.h"

#include <string.h>

// An existing statement, a new producing call, or a fresh value, as in generation.
bool mutate_argument(struct mutator *mutator)
{
    struct slot slot;
    return pick_argument(&mutator->generator, &slot) &&
           generate_slot(&mutator->generator, &slot, RULE_ANY);
}

bool mutate_insert(struct mutator *mutator)
{
    struct stmt *call = pick_call(&mutator->generator);
    return call && generate_related(&mutator->generator, call);
}

static bool has_users(const struct stmt *object)
{
    return object->life.sort->user_count > 0;
}

void append_call(struct generator *generator, const struct function *function)
{
    struct prog *prog = generator->prog;
    prog_track_only(prog, NULL);
    generator->at = prog->count;
    struct stmt *call = generate_call(generator, function, 0, NULL);
    call->flags = STMT_TRACKED;
    if (rng_percent(generator->rng, 50))
        renew_buffers(generator, call);
}

bool mutate_append(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    if (mutator->ends_early)
        return false;
    const struct stmt *object = pick_live(generator, prog->count, has_users);
    const struct sort *sort = object && rng_percent(generator->rng, 90) ? object->life.sort : NULL;
    const struct function *upcast = NULL;
    const struct function *function =
        sort ? generate_user(generator, sort, &upcast) : generate_target(generator);
    const struct subject *subject = function ? rules_of(generator->rules, function) : NULL;
    if (!subject || !subject->is_target ||
        subject->weight <= rng_below(generator->rng, USUAL_WEIGHT))
        return false;
    append_call(generator, function);
    return true;
}

static bool serves_as(const struct rules *rules, const struct sort *sort, const struct sort *wanted)
{
    for (uint32_t i = 0; sort && i < sort->type->upcast_count; i++)
        if (rules_of(rules, sort->type->upcasts[i])->result.sort == wanted)
            return true;
    return sort == wanted;
}

static bool shares_sort(const struct rules *rules, const struct function *function,
                        const struct stmt *call, bool with_result)
{
    const struct subject *theirs = rules_of(rules, function),
                         *ours = rules_of(rules, call->function);
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = theirs->usages[i].sort;
        for (uint32_t j = 0; sort && j < call->operand_count; j++)
            if (serves_as(rules, stmt_whole(call->operands[j])->life.sort, sort))
                return true;
        if (sort && with_result && serves_as(rules, ours->result.sort, sort))
            return true;
    }
    return false;
}

// The key that one call stored or found is the one for the next.
static void share_arguments(struct generator *generator, struct stmt *call,
                            const struct stmt *earlier)
{
    const struct usage *usages = rules_of(generator->rules, call->function)->usages;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct param *ours = &call->function->params[i];
        bool is_input = type_is_integer(ours->type) ||
                        (ours->type->kind == TYPE_POINTER && ours->type->const_target);
        for (uint32_t j = 0; is_input && !usages[i].sort && j < earlier->operand_count; j++) {
            const struct param *theirs = &earlier->function->params[j];
            if (theirs->type == ours->type && strcmp(theirs->name, ours->name) == 0 &&
                (*ours->name || i == j))
                call->operands[i] = earlier->operands[j];
        }
    }
}

bool add_call(struct generator *generator, const struct function *function, bool is_last)
{
    struct prog *prog = generator->prog;
    const struct stmt *target = prog_target(prog);
    const struct subject *subject = rules_of(generator->rules, function);
    if (!target || subject->weight < USUAL_WEIGHT ||
        (is_last ? !subject->is_target : subject->kinds & RULE_BIT(RULE_RELEASE)) ||
        !shares_sort(generator->rules, function, target, is_last))
        return false;
    generator->keeps_objects = true;
    generator->at = target->index;
    if (is_last)
        append_call(generator, function);
    else
        generate_call(generator, function, 0, NULL);
    if (is_last && rng_percent(generator->rng, 50))
        share_arguments(generator, prog_target(prog), target);
    generator->keeps_objects = false;
    return true;
}

// The same call again, just before itself: the next row, the next step.
bool mutate_repeat(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct stmt *call = pick_call(generator);
    if (!call || rules_of(generator->rules, call->function)->kinds & RULE_BIT(RULE_RELEASE))
        return false;
    for (uint32_t left = 1 + rng_scaled(generator->rng, 2); left > 0; left--) {
        uint32_t at = call->index;
        for (uint32_t i = 0; i < call->operand_count + call->extra_count; i++)
            call->operands[i]->link = call->operands[i];
        prog_insert_copy(generator->prog, &at, call)->flags = 0;
    }
    return true;
}

// Another function that is declared alike: another codec, or a quicker way to the same state.
bool mutate_swap(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    const struct api *api = generator->prog->api;
    struct stmt *call = pick_stmt(generator, STMT_CALL);
    const struct function *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; call && i < api->function_count; i++) {
        const struct function *other = api->functions[i];
        if (other != call->function && rules_are_alike(generator->rules, other, call->function) &&
            (!stmt_is_tracked(call) || rules_of(generator->rules, other)->is_target) &&
            rules_of(generator->rules, other)->weight >= USUAL_WEIGHT &&
            rng_takes(generator->rng, &total,
                      1U << MIN_OF(name_overlap(other->name, call->function->name), 4)))
            picked = other;
    }
    if (picked)
        call->function = picked;
    return picked;
}

bool mutate_remove(struct mutator *mutator)
{
    struct prog *prog = mutator->generator.prog;
    const struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct stmt *stmt = prog->stmts[i];
        bool removable = stmt_traits[stmt->kind].has_effects && !stmt_is_tracked(stmt);
        if (rng_takes(mutator->generator.rng, &total, removable))
            picked = stmt;
    }
    // To remove a producer would take its users too.
    for (uint32_t i = picked ? picked->index + 1 : prog->count; i < prog->count; i++)
        if (prog->stmts[i]->kind != STMT_ASSERT && stmt_refers_to(prog->stmts[i], picked))
            return false;
    if (picked)
        prog_remove(prog, picked);
    return picked;
}

static bool is_visible_result(const struct stmt *object)
{
    return object->kind == STMT_CALL && object->type->kind == TYPE_POINTER &&
           !object->life.is_const && object->type->target->kind == TYPE_STRUCT &&
           object->type->target->members->count > 0;
}

// The pointers that the library has set are never the caller's to change, nor the counts beside
// them.
static bool is_plain_field(const struct type *record, const struct member *field)
{
    if (type_is_integer(field->type))
        return !type_holds_pointers(record) || !name_means(field->name, MEANING_AMOUNT);
    return field->type->kind == TYPE_FLOAT || type_is_callback(field->type);
}

// Overwrites a field of a struct that a call returned.
bool mutate_update(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    const struct stmt *call = pick_call(generator);
    struct stmt *object = call ? pick_live(generator, call->index, is_visible_result) : NULL;
    if (!object)
        return false;
    const struct members *fields = object->type->target->members;
    uint32_t steps[] = {0, rng_below(generator->rng, fields->count)};
    struct value value = {.type = fields->items[steps[1]].type};
    if (!is_plain_field(object->type->target, &fields->items[steps[1]]))
        return false;
    generator->at = call->index;
    generate_value(generator, &value, NULL);
    struct stmt *source = prog_insert_value(prog, &generator->at, &value);
    struct stmt *update = prog_insert(prog, &generator->at, STMT_UPDATE, 1);
    update->operands[0] = source;
    update->place = (struct place){object, arena_copy(&prog->arena, steps, sizeof steps), 2};
    generator->may_forge = true;
    return true;
}

// Passes a struct of the program's making where the library expects one of its own.
bool mutate_forge(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    const struct sort *sort = pick_argument(generator, &slot) ? slot.usage->sort : NULL;
    if (!sort || !sort->is_opaque || !type_is_record(sort->type) || !sort->type->size)
        return false;
    generator->may_forge = true;
    return generate_slot(generator, &slot, RULE_ANY);
}
