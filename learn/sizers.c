#include "learn/sizers.h"

#include "base/hash.h"
#include "prog/lifetime.h"
#include "prog/sizing.h"
#include "prog/technique.h"

#include <string.h>

enum {
    LEAST_TELLING = 3, // Too many functions give less.
    LEAST_ROOM = 16,
    MOST_ROOM = 4096,
};

static uint64_t key_of(const struct function *function, uint32_t argument)
{
    return hash_bytes(&argument, sizeof argument, function->hash);
}

// The trial ends with the call that asks, so the array is not touched.
static bool gives(struct lab *lab, const struct site *array, const struct function *function,
                  uint32_t need)
{
    lab_begin(lab);
    struct stmt *call = lab->mirror[array->call];
    lifetime_until(&lab->trial, lab->learner->rules, call->index);
    struct stmt *sizer = sizing_insert_call(&lab->trial, lab->learner->rules, function, call,
                                            lab->mirror[array->object]);
    if (!sizer)
        return false;
    lab->trial.count = sizer->index + 1;
    sizer->flags = STMT_TRACKED;
    lab_run(lab, RUN_OBSERVE);
    const struct shared_event *result = lab_event(lab, EVENT_RESULT, sizer, NO_OBJECT);
    return result && result->value == need;
}

static const struct rule *find_rule(const struct lab *lab, const struct site *site,
                                    enum rule_source source)
{
    const struct subject *subject = rules_of(lab->learner->rules, lab_function(lab, site));
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == RULE_ARRAY_LEN && rule->other && rule->source == source &&
            rule->path.steps[0] == site->path.steps[0])
            return rule;
    }
    return NULL;
}

bool sizers_find(struct lab *lab, const struct site *array, uint32_t need)
{
    const struct rules *rules = lab->learner->rules;
    struct lesson lesson = lab_lesson(lab, array, RULE_ARRAY_LEN);
    lesson_add_number(&lesson, 1);
    if (need < LEAST_TELLING || !technique_is_on(TECHNIQUE_SIZES) ||
        table_get(&lab->learner->unsized, key_of(lab_function(lab, array), array->path.steps[0])))
        return false;
    // Rows come from one block, whose size must be known before their number can vary.
    if (type_holds_rows(array->type->target) && !find_rule(lab, array, SOURCE_FAULT))
        return false;
    for (uint32_t i = 0; i < rules->sizer_count; i++) {
        const struct function *function = lesson.rule.other = rules->sizers[i];
        if (!rule_fit(&lesson.rule) && gives(lab, array, function, need))
            return teach(lab->learner, &lesson, "it needs %u elements, which is what %s gives",
                         need, function->name);
    }
    return false;
}

// A bound that is worked out from an input's length must hold whatever the input's bytes.
static bool is_broken_bound(struct lab *lab)
{
    const struct stmt *array = lab->base.stmts[lab->fault.object];
    const struct stmt *sizer =
        stmt_is_array(array) && array->operand_count == 1 ? array->operands[0] : NULL;
    for (uint32_t i = 0; sizer && sizer->kind == STMT_CALL && i < sizer->operand_count; i++) {
        const struct value *length = &stmt_origin(sizer->operands[i])->value;
        const struct stmt *input =
            length->kind == VALUE_LENGTH || length->kind == VALUE_SIZE ? length->place.stmt : NULL;
        for (const char *filler = "a1\377"; input && input->value.bytes && *filler; filler++) {
            lab_begin(lab);
            memset(lab->mirror[input->index]->value.bytes, *filler, input->value.count);
            lab_run(lab, 0);
            if (lab_finished(lab))
                return true;
        }
    }
    return false;
}

bool sizers_are_trusted(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->site_count; i++)
        if (site_leads_to(lab, &lab->sites[i], lab->fault.object) &&
            (find_rule(lab, &lab->sites[i], SOURCE_USER) ||
             (find_rule(lab, &lab->sites[i], SOURCE_FAULT) && is_broken_bound(lab))))
            return true;
    return false;
}

bool sizers_refute(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->site_count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->path.depth != 1 || !site_leads_to(lab, site, lab->fault.object) ||
            !find_rule(lab, site, SOURCE_FAULT) ||
            !lab->base.stmts[lab->fault.object]->operand_count)
            continue;
        for (const struct rule *rule; (rule = find_rule(lab, site, SOURCE_FAULT));)
            teach_forget(lab->learner, rule);
        table_put(&lab->learner->unsized, key_of(lab_function(lab, site), site->path.steps[0]),
                  lab->learner);
        struct lesson lesson = lab_lesson(lab, site, RULE_ARRAY_LEN);
        lesson_add_number(&lesson, site->object == lab->fault.object
                                       ? MIN_OF(LEAST_ROOM + 2 * lab->fault.object_size, MOST_ROOM)
                                       : LEAST_ROOM);
        if (!lab_rule(lab, site, RULE_ARRAY_LEN))
            teach(lab->learner, &lesson, "it needs more than any call says");
        return true;
    }
    return false;
}
