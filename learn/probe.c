#include "learn/probe.h"

#include "learn/extent.h"
#include "learn/infer.h"
#include "learn/lengths.h"
#include "learn/watch.h"
#include "prog/buffers.h"
#include "prog/value.h"

// Runs the trial, and learns from it if it faults.
static bool provoke(struct lab *lab)
{
    lab_run(lab, 0);
    return infer_from_trial(lab);
}

static void probe_null(struct lab *lab, const struct site *site)
{
    const struct rule *known = lab_rule(lab, site, RULE_NON_NULL);
    lab_begin(lab);
    if (site->kind != VALUE_ZERO && !(known && known->source != SOURCE_HEADER) &&
        lab_set_null(lab, site))
        provoke(lab);
}

// A `void*` that is read or written, and that any bytes will do for, is bytes.
static void probe_bytes(struct lab *lab, const struct site *site)
{
    struct gauge gauge = {.lab = lab, .array = site, .content = CONTENT_NOISE};
    if (site->type->target->kind != TYPE_VOID || lab_rule(lab, site, RULE_CAST) ||
        lab_rule(lab, site, RULE_RET_FROM))
        return;
    enum reading reading = extent_try(&gauge, 512);
    if (reading == READ_SPOILT && infer_from_trial(lab))
        return;
    lab_begin(lab);
    const struct stmt *guard = lab_set_guard(lab, site);
    lab_run(lab, 0);
    const struct rule *room = lab_rule(lab, site, RULE_ARRAY_LEN);
    if (reading != READ_SPOILT && ((guard && lab_overran(lab, guard)) ||
                                   lengths_are_confirmed(lab, site) || (room && !room->is_guess))) {
        struct lesson lesson = lab_lesson(lab, site, RULE_CAST);
        lesson.rule.cast = api_pointer_to(lab->learner->api,
                                          buffers_element(lab->learner->api, site->type), false);
        teach(lab->learner, &lesson, "it is accessed, and any bytes will do");
    }
}

static void probe_array(struct lab *lab, const struct site *site)
{
    const struct stmt *object = lab->base.stmts[site->object];
    if (!lengths_relate(lab, site) && !lengths_find_terminator(lab, site))
        lengths_refute_guess(lab, site);
    if (!lengths_are_confirmed(lab, site) && !lab_rule(lab, site, RULE_ARRAY_LEN) &&
        stmt_is_array(object)) {
        // The least that a caller might pass: one element, or the empty string.
        struct gauge gauge = {.lab = lab, .array = site, .content = CONTENT_ZEROS};
        if (extent_try(&gauge, 1) == READ_OVERRUNS)
            infer_from_trial(lab);
    }
    if (!site_is_data(lab, site))
        return;
    probe_bytes(lab, site);
    lab_begin(lab);
    if (object->value.kind == VALUE_STRING && lab_set_text(lab, site, "%s%s%s%s%s%s%s%s%n%n%n%n"))
        provoke(lab);
}

static void probe_number(struct lab *lab, const struct site *site)
{
    struct value type = {.type = site->type};
    const uint64_t numbers[] = {0, value_max(&type), value_min(&type) + site->type->is_signed,
                                1U << 20, 300};
    const struct rule *length = lab_rule(lab, site, RULE_EQUAL);
    if ((length && !length->is_guess) || lab_rule(lab, site, RULE_CONSTANT) ||
        lab_rule(lab, site, RULE_SIZE) || watch_descriptor(lab, site))
        return;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        lab_begin(lab);
        if (!lab_set_int(lab, site, numbers[i]))
            continue;
        // Other arguments must be in order, but a guess about this one is what is being tested.
        if (!length && !lab_refine(lab))
            continue;
        provoke(lab);
    }
}

void probe_arguments(struct lab *lab)
{
    uint32_t count = 0;
    while (count < lab->site_count && lab->sites[count].call == lab->call->index)
        count++;
    watch_base(lab);
    for (uint32_t i = 0; i < count; i++)
        if (lab->sites[i].type->kind == TYPE_POINTER)
            probe_null(lab, &lab->sites[i]);
    for (uint32_t i = 0; i < count; i++) {
        const struct site *site = &lab->sites[i];
        if (site->type->kind != TYPE_POINTER || site->kind == VALUE_ZERO ||
            lab_rule(lab, site, RULE_CONSTANT) || watch_path(lab, site))
            continue;
        if (site->kind == VALUE_ADDRESS && site->object != NO_OBJECT &&
            lab->base.stmts[site->object]->kind == STMT_LOAD)
            probe_array(lab, site);
    }
    for (uint32_t i = 0; i < count; i++)
        if (lab->sites[i].type->kind == TYPE_INT)
            probe_number(lab, &lab->sites[i]);
    // The integers may have shown only now that a pointer is accessed.
    for (uint32_t i = 0; i < count; i++)
        if (site_is_data(lab, &lab->sites[i]) && lab_rule(lab, &lab->sites[i], RULE_ARRAY_LEN))
            probe_bytes(lab, &lab->sites[i]);
}

bool probe_drop_guesses(struct learner *learner, const struct function *function)
{
    uint64_t version = learner->version;
    const struct rule_group *own = rules_about(learner->rules, function, NULL);
    for (uint32_t i = 0; i < own->count; i++) {
        const struct rule *guess = own->items[i];
        // A length needs evidence against it, which probe_array has looked for. Nothing can speak
        // against a selector or an end.
        if (!guess->is_guess || guess->force != FORCE_FULL || guess->kind == RULE_EQUAL ||
            guess->kind == RULE_ARRAY_LEN || guess->kind == RULE_CONSTANT ||
            guess->kind == RULE_END_OF || guess->kind == RULE_WITHIN)
            continue;
        struct lesson lesson = {
            .rule = {.kind = RULE_ANY, .function = function, .path = guess->path}};
        teach(learner, &lesson, "the header suggests $%s, which experiments did not bear out",
              rule_forms[guess->kind].word);
    }
    return learner->version != version;
}
