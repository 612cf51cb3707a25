#include "learn/record/capture/measures.h"

#include "prog/value.h"

// An item that is an integer, or points to one.
static bool read_integer(const struct list *list, const struct rule_path *path, uint64_t *bits)
{
    struct datum datum = list->data[path->steps[0]];
    uint8_t bytes[sizeof *bits] = {0};
    if (path->depth == 2 && datum.type->kind == TYPE_POINTER &&
        type_is_integer(datum.type->target) &&
        remote_read(list->capture->remote, datum_bits(datum), bytes, datum.type->target->size))
        datum = (struct datum){datum.type->target, bytes, 0};
    if (!type_is_integer(datum.type))
        return false;
    *bits = datum_bits(datum);
    return *bits <= LIMIT_OBJECT_SIZE;
}

const struct rule *measures_find(const struct subject *subject, int length, int *array)
{
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        const struct rule_path *measured = &rule->operands[0].path;
        if (rule_has(rule, TRAIT_MEASURES) && rule->path.depth <= 2 && measured->depth == 1 &&
            (length == NO_ITEM || rule->path.steps[0] == (uint32_t)length) &&
            (*array == NO_ITEM || measured->steps[0] == (uint32_t)*array)) {
            *array = (int)measured->steps[0];
            return rule;
        }
    }
    return NULL;
}

static bool multiply(const struct list *list, const struct rule *rule, uint64_t *count)
{
    *count = 1;
    for (uint32_t i = 0; i < rule->operand_count; i++) {
        uint64_t factor = (uint64_t)rule->operands[i].number;
        if (rule->operands[i].kind == OPERAND_LENGTH ||
            (rule->operands[i].kind == OPERAND_VALUE &&
             !read_integer(list, &rule->operands[i].path, &factor)) ||
            (*count *= factor) > LIMIT_OBJECT_SIZE)
            return false;
    }
    return true;
}

struct sought measures_seek(const struct list *list, int i)
{
    const struct subject *subject = list->subject;
    struct sought sought = {&subject->usages[i], .is_argument = list->capture->depth == 0};
    if (!type_is_data_pointer(list->data[i].type))
        return sought;
    const struct rule *measure = measures_find(subject, NO_ITEM, &i);
    if (measure && read_integer(list, &measure->path, &sought.count)) {
        sought.count /=
            measure->kind == RULE_SIZE ? MAX_OF(list->data[i].type->target->size, 1) : 1;
        sought.is_counted = true;
        sought.is_guess = measure->is_guess || measure->basis != BASIS_FAULT;
        return sought;
    }
    // Room that a rule asks for is only the least that there is.
    for (uint32_t j = 0; j < subject->rule_count; j++) {
        const struct rule *rule = subject->rules[j];
        uint64_t count = 0;
        if (rule->kind == RULE_ARRAY_LEN && !rule->other && rule->path.depth == 1 &&
            rule->path.steps[0] == (uint32_t)i && multiply(list, rule, &count))
            sought.count = MAX_OF(sought.count, count);
    }
    return sought;
}

void measures_bind(struct value *length, const struct value *pointer, const struct rule *rule)
{
    struct stmt *array =
        pointer->kind == VALUE_ADDRESS && !pointer->place.step_count ? pointer->place.stmt : NULL;
    if (length->kind == VALUE_ADDRESS && length->place.stmt->kind == STMT_LOAD && array &&
        array->index < length->place.stmt->index)
        length = &length->place.stmt->value;
    if (!array || !stmt_is_array(array) || length->kind != VALUE_INT)
        return;
    uint64_t count = stmt_length(array);
    if (length->bits ==
        (rule->kind == RULE_SIZE ? stmt_count(array) * stmt_unit_size(array) : count))
        value_set_reference(length, rule->kind == RULE_SIZE ? VALUE_SIZE : VALUE_LENGTH, array);
}
