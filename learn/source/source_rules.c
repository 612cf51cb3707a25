#include "learn/source/source_rules.h"

#include "api/family.h"
#include "base/file.h"
#include "learn/teach.h"

enum {
    LARGEST_FACTOR = 1 << 12,
};

struct draft {
    struct rule rule;
    const struct fact *fact;
    const char *why;
};

static struct rule_path path_of(struct root root)
{
    struct rule_path path = rule_path_of((uint32_t)root.id);
    return root.kind == ROOT_POINTEE ? rule_path_to(path, STEP_EACH) : path;
}

static void add_operand(struct rule *rule, enum operand_kind kind, int64_t number, struct root root)
{
    rule->operands[rule->operand_count++] =
        (struct rule_operand){kind, number, root.kind ? path_of(root) : (struct rule_path){0}};
}

static bool draft_pair(struct draft *draft)
{
    const struct fact *fact = draft->fact;
    struct rule *rule = &draft->rule;
    const struct type *array = rule->function->params[fact->other.id].type;
    const struct type *integer = rule_type_at(rule, &rule->path);
    if (!type_is_data_pointer(array) || !integer || !type_is_integer(integer) ||
        (!array->target->size && array->target->kind != TYPE_VOID))
        return false;
    uint64_t element = MAX_OF(array->target->size, 1), unit = fact->unit ? fact->unit : element;
    draft->why = fact->kind == FACT_INDEX ? "it is an index into that array"
                                          : "it bounds the accesses to that array";
    if (fact->kind == FACT_INDEX) {
        rule->kind = RULE_RANGE;
        add_operand(rule, OPERAND_NUMBER, 0, (struct root){0});
        add_operand(rule, OPERAND_LENGTH, 0, fact->other);
        return unit == element;
    }
    if (unit == element || unit == 1) {
        rule->kind = unit == element ? RULE_EQUAL : RULE_SIZE;
        add_operand(rule, OPERAND_VALUE, 0, fact->other);
        return true;
    }
    rule->kind = RULE_ARRAY_LEN;
    rule->path = path_of(fact->other);
    add_operand(rule, OPERAND_NUMBER, (int64_t)(unit / element), (struct root){0});
    add_operand(rule, OPERAND_VALUE, 0, fact->subject);
    draft->why = "the accesses to it are bounded by this product";
    return unit % element == 0 && unit / element <= LARGEST_FACTOR;
}

static bool bars_names(struct api *api, const struct rule *range, const struct type *type)
{
    const struct function *function = range->function;
    struct naming naming =
        family_name(api, function->name, function->params[range->path.steps[0]].name, type, 0);
    return naming.flags || naming.low < 0 || naming.high >= range->operands[1].number;
}

// An integer that measures an array is as small as that array, and needs no bound of its own.
static bool draft_bound(struct api *api, struct draft *draft, const struct facts *all,
                        const struct usage *usages)
{
    const struct fact *fact = draft->fact;
    struct root any = {0};
    bool allocates = fact->kind == FACT_ALLOC_SIZE;
    const struct type *type = rule_type_at(&draft->rule, &draft->rule.path);
    draft->rule.kind = RULE_RANGE;
    add_operand(&draft->rule, OPERAND_NUMBER, 0, any);
    add_operand(&draft->rule, OPERAND_NUMBER,
                (allocates ? FACT_LARGEST_ALLOCATION : FACT_MOST_ROUNDS) + 1, any);
    draft->why =
        allocates ? "it is the size of an allocation" : "it says how often a loop goes round";
    return type && type->kind == TYPE_INT && type->size > (allocates ? 2U : 1U) &&
           !bars_names(api, &draft->rule, type) &&
           !facts_find(all, FACT_LENGTH, fact->subject, any) &&
           !facts_find(all, FACT_INDEX, fact->subject, any) &&
           !(allocates && facts_find(all, FACT_LOOP_COUNT, fact->subject, any)) &&
           !((usages[fact->subject.id].kinds | usages[fact->subject.id].pointee_kinds) &
             RULE_BIT(RULE_EQUAL));
}

static bool draft_rule(struct api *api, struct draft *draft, const struct facts *all,
                       const struct usage *usages)
{
    const struct fact *fact = draft->fact;
    const struct function *function = draft->rule.function;
    if (fact->subject.id >= function->param_count || fact->other.id >= function->param_count)
        return false;
    draft->rule.path = path_of(fact->subject);
    const struct sort *sort = usages[fact->subject.id].sort;
    switch (fact->kind) {
    case FACT_LENGTH:
    case FACT_INDEX:
        return draft_pair(draft);
    case FACT_ALLOC_SIZE:
    case FACT_LOOP_COUNT:
        return draft_bound(api, draft, all, usages);
    case FACT_OUTPUT: // A setter only writes to its handle too.
        draft->rule.kind = RULE_OUTPUT;
        draft->why = "it is written, and never read";
        return !sort || !(sort->is_opaque || sort->producer_count);
    default:
        draft->rule.kind = fact->kind == FACT_READ_FILE ? RULE_READ_FILE : RULE_WRITE_FILE;
        draft->why = "it is a file's path";
        return true;
    }
}

// The compiler may split a struct that is passed or returned by value, and so shift the others.
static bool has_same_params(const struct function *function, LLVMValueRef code)
{
    bool has_structs = type_is_record(function->result);
    for (uint32_t i = 0; i < function->param_count; i++)
        has_structs |= type_is_record(function->params[i].type);
    return LLVMCountParams(code) == function->param_count &&
           !(has_structs &&
             LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(code))) == LLVMVoidTypeKind &&
             function->result->kind != TYPE_VOID);
}

static struct draft *draft_all(struct learner *learner, struct analysis *analysis, size_t *count)
{
    struct draft *drafts = NULL;
    for (uint32_t i = 0; i < learner->api->function_count; i++) {
        const struct function *function = learner->api->functions[i];
        LLVMValueRef code = bitcode_find(&analysis->bitcode, function->name);
        struct facts facts = code && has_same_params(function, code) ? attributes_of(analysis, code)
                                                                     : (struct facts){0};
        for (size_t j = 0; j < facts.count; j++) {
            struct draft draft = {
                {.source = SOURCE_FAULT, .function = function}, &facts.items[j], NULL};
            if (draft_rule(learner->api, &draft, &facts,
                           rules_of(learner->rules, function)->usages))
                ARENA_PUSH(&analysis->arena, drafts, *count, draft);
        }
    }
    return drafts;
}

// What a test has been seen to pass outweighs what the source suggests.
static bool is_settled_by_test(const struct rules *rules, const struct rule *draft)
{
    const struct rule_group *own = rules_about(rules, draft->function, draft->record);
    for (uint32_t i = 0; i < own->count; i++)
        if (own->items[i]->basis == BASIS_TEST && own->items[i]->kind == draft->kind &&
            rule_same_place(own->items[i], draft))
            return true;
    return false;
}

// A name may have made another integer this array's length.
static void set_aside_guesses(struct learner *learner, const struct rule *length)
{
    const struct rule_group *own = rules_about(learner->rules, length->function, NULL);
    for (uint32_t i = 0; i < own->count; i++) {
        const struct rule *guess = own->items[i];
        struct lesson lesson = {
            .rule = {RULE_ANY, .function = guess->function, .path = guess->path}};
        if (guess->is_guess && guess->kind == RULE_EQUAL &&
            rule_same_path(&guess->operands[0].path, &length->operands[0].path) &&
            !rule_same_path(&guess->path, &length->path))
            teach(learner, &lesson, "the length is another argument");
    }
}

unsigned source_rules_teach(struct learner *learner, struct analysis *analysis)
{
    const struct rules *rules = learner->rules;
    size_t count = 0;
    for (uint32_t i = rules->count; i-- > 0;)
        if (rules->items[i]->basis == BASIS_SOURCE)
            teach_forget(learner, rules->items[i]);
    struct draft *drafts = draft_all(learner, analysis, &count);
    for (size_t i = 0; i < count; i++)
        teach_forget(learner, rules_find(rules, &drafts[i].rule));
    teach_save(learner); // Or a rule that comes back would keep its old evidence.
    learner->basis = BASIS_SOURCE;
    unsigned taught = 0;
    for (size_t i = 0; i < count; i++) {
        const struct draft *draft = &drafts[i];
        if (is_settled_by_test(rules, &draft->rule) ||
            !teach(learner, &(struct lesson){.rule = draft->rule}, "%s:%u: %s",
                   draft->fact->file ? file_name(draft->fact->file) : "", draft->fact->line,
                   draft->why))
            continue;
        taught++;
        if (rule_has(&draft->rule, TRAIT_MEASURES))
            set_aside_guesses(learner, &draft->rule);
    }
    learner->basis = BASIS_FAULT;
    teach_save(learner);
    return taught;
}
