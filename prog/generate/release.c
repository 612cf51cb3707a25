#include "prog/generate/release.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/lifetime.h"
#include "prog/slot.h"
#include "prog/value.h"

#include <string.h>

static const struct usage *usage_of(const struct rules *rules, const struct function *function,
                                    uint32_t i)
{
    return &rules_of(rules, function)->usages[i];
}

bool release_takes_parent(const struct usage *usage, const struct stmt *object)
{
    return usage->sort && object->life.parent && usage->sort == object->life.parent->life.sort;
}

static bool suits(const struct rules *rules, const struct stmt *object, const struct type *param,
                  const struct usage *usage)
{
    const struct sort *sort = usage ? usage->sort : rules_sort(rules, param);
    if (sort || object->life.sort)
        return sort == object->life.sort;
    return type_is_data_pointer(param) && type_accepts(param, object->type) && !param->const_target;
}

// Whether a function does nothing but release such an object in some argument, given zeros for the
// rest. It fills in the last two fields.
static bool is_releaser(const struct rules *rules, const struct stmt *object,
                        struct releaser *releaser)
{
    const struct function *function = releaser->function;
    const struct type *param = function->params[releaser->argument].type;
    const struct usage *usage = usage_of(rules, function, releaser->argument);
    releaser->by_address = usage->pointee_kinds & RULE_BIT(RULE_RELEASE);
    if (releaser->by_address
            ? !suits(rules, object, param->target, NULL)
            : !usage_has(usage, RULE_RELEASE) || !suits(rules, object, param, usage))
        return false;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct usage *other = usage_of(rules, function, i);
        const struct type *type = function->params[i].type;
        if (i == releaser->argument)
            continue;
        bool is_slot = other->pointee_kinds & RULE_BIT(RULE_RELEASE);
        if (type->kind == TYPE_POINTER && release_takes_parent(other, object) &&
            !usage_has(other, RULE_RELEASE) && !is_slot)
            releaser->needs_parent = true;
        else if (usage_has(other, RULE_NON_NULL) || (is_slot && i < releaser->argument) ||
                 (other->sort && !is_slot) || type_is_record(type) ||
                 function->params[i].is_va_list)
            return false;
    }
    return function->result->kind != TYPE_POINTER && !function->variadic &&
           !(function->code && function->code->local_count);
}

// Whether the function's rules let it take what this maker made.
static bool allows_maker(const struct rules *rules, const struct releaser *releaser,
                         const struct function *maker)
{
    const struct subject *subject = rules_of(rules, releaser->function);
    bool is_choosy = false;
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if ((rule->kind != RULE_RET_FROM && rule->kind != RULE_INIT_WITH) ||
            rule->path.steps[0] != releaser->argument)
            continue;
        if (rule->other == maker)
            return true;
        is_choosy = true;
    }
    return !is_choosy;
}

static bool is_guess(const struct rules *rules, const struct function *function)
{
    const struct subject *subject = rules_of(rules, function);
    for (uint32_t i = 0; i < subject->rule_count; i++)
        if (subject->rules[i]->kind == RULE_RELEASE && subject->rules[i]->source != SOURCE_HEADER)
            return false;
    return true;
}

struct releaser release_find(const struct rules *rules, const struct stmt *object)
{
    const struct api *api = rules->api;
    const struct function *maker = object->life.maker->function;
    struct releaser best = {0};
    size_t best_score = 0;
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        for (uint32_t j = 0; j < function->param_count; j++) {
            struct releaser next = {.function = function, .argument = j};
            if (!is_releaser(rules, object, &next) || !allows_maker(rules, &next, maker))
                continue;
            // A name may mislead, so what is known comes first; then the name most like the
            // maker's, as `x_read_end` for `x_read_begin`; last, the simplest and shortest.
            size_t score = (is_guess(rules, function) ? 0 : 0x40000000) +
                           ((size_t)name_shared_run(function->name, maker->name) + 1) * 0x100000 -
                           (size_t)function->param_count * 0x1000 - strlen(function->name);
            if (score > best_score) {
                best = next;
                best_score = score;
            }
        }
    }
    return best;
}

static struct stmt *insert_reference(struct prog *prog, uint32_t *at, const struct type *type,
                                     struct stmt *object, bool by_address)
{
    struct value value = {.type = type};
    if (!by_address && type_accepts(type, object->type))
        return object;
    value_set_reference(
        &value, by_address || type_is_record(object->type) ? VALUE_ADDRESS : VALUE_READ, object);
    slot_cast_address(prog, at, &value);
    return prog_insert_value(prog, at, &value);
}

struct stmt *release_insert(struct prog *prog, const struct rules *rules, uint32_t at,
                            struct stmt *object, struct releaser releaser)
{
    const struct function *function = releaser.function;
    struct stmt *operands[LIMIT_ARGUMENTS];
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        if (i == releaser.argument)
            operands[i] = insert_reference(prog, &at, type, object, releaser.by_address);
        else if (releaser.needs_parent &&
                 release_takes_parent(usage_of(rules, function, i), object))
            operands[i] = insert_reference(prog, &at, type, object->life.parent, false);
        else
            operands[i] = prog_insert_load(prog, &at, type);
    }
    return prog_insert_call(prog, &at, function, operands);
}

struct stmt *release_object(const struct rules *rules, const struct stmt *call)
{
    for (uint32_t i = 0; call->kind == STMT_CALL && i < call->operand_count; i++) {
        const struct usage *usage = usage_of(rules, call->function, i);
        if (usage_releases(usage))
            return stmt_object(call->operands[i]);
    }
    return NULL;
}

// The program may hold a second reference, or the call may resize the object or only close it.
static bool may_outlast(const struct prog *prog, const struct rules *rules, const struct stmt *call,
                        const struct stmt *object)
{
    for (uint32_t i = 0; i < call->index; i++)
        if (stmt_takes(prog->stmts[i], object) &&
            name_means(prog->stmts[i]->function->name, MEANING_RETAINER))
            return true;
    return stmt_has_failure(call) || call->type->kind == TYPE_POINTER ||
           (is_guess(rules, call->function) && !name_means(call->function->name, MEANING_TEARDOWN));
}

uint32_t release_list(const struct prog *prog, const struct rules *rules,
                      struct letting_go list[SCRUTINY_RELEASES])
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct stmt *object = release_object(rules, prog->stmts[i]);
        if (!object || stmt_is_array(object) || type_is_integer(object->type) ||
            may_outlast(prog, rules, prog->stmts[i], object))
            continue;
        for (uint32_t j = object->index; j < i && count < SCRUTINY_RELEASES; j++)
            if (stmt_origin(prog->stmts[j]) == object)
                list[count++] = (struct letting_go){(uint16_t)j, (uint16_t)i};
    }
    return count;
}

const struct function *release_find_other(const struct rules *rules, const struct sort *sort,
                                          const struct function *known)
{
    for (uint32_t i = 0; sort && i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        const struct usage *usages = rules_of(rules, user)->usages;
        for (uint32_t j = 0; user != known && j < user->param_count; j++)
            if (usages[j].sort == sort && name_means(user->name, MEANING_RELEASE))
                return user;
    }
    return NULL;
}
