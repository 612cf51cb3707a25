#include "learn/experiment/site.h"

#include "learn/experiment/experiment.h"
#include "prog/generate/lifetime.h"
#include "prog/rules/callback.h"
#include "prog/text/number.h"
#include "prog/value.h"

enum {
    MOST_SITES = 160,
    MOST_IN_ARGUMENT = 48,
    ELEMENTS_SEEN = 4,
};

static void describe_site(struct site *site, const struct slot *slot)
{
    const struct value *value = slot_value(slot);
    const struct stmt *source = slot_source(slot);
    site->type = slot->type;
    site->name = slot->usage ? slot->usage->name : site->name;
    site->value = value;
    site->kind = value ? value->kind : VALUE_READ;
    site->bits = value ? value->bits : 0;
    site->is_dutiful = value && callback_is_dutiful(value, slot->usage);
    site->object =
        value && value->kind != VALUE_CALLBACK && value->place.stmt && !value->place.step_count
            ? value->place.stmt->index
            : NO_OBJECT;
    site->source = source && !value ? source->index : NO_OBJECT;
    site->is_extreme = value && value->kind == VALUE_BYTES && value->type->kind == TYPE_FLOAT &&
                       number_is_extreme(number_format_of(value->type), value->bytes, value->count);
    site->is_handle = slot->usage && slot->usage->sort && slot->usage->sort->is_opaque;
}

static void collect_sites(struct experiment *experiment, struct site site, const struct slot *slot,
                          uint32_t most)
{
    describe_site(&site, slot);
    if (slot->object || experiment->site_count >= most)
        return;
    ARENA_PUSH(&experiment->base.arena, experiment->sites, experiment->site_count, site);
    experiment->last_site_count += site.call == experiment->call->index;
    const struct type *type = slot->type;
    bool is_record = type_is_record(type);
    uint32_t count = is_record ? type->members->count : 0;
    bool is_single = false;
    // The elements of a buffer are data, and no rule is sought for them.
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_POINTER) {
        const struct stmt *pointee = type->kind == TYPE_POINTER ? slot_pointee(slot) : NULL;
        is_single = pointee && !stmt_is_array(pointee);
        count = is_single || !type_is_plain_data(type->target)
                    ? MIN_OF(slot_elements(slot), ELEMENTS_SEEN)
                    : 0;
    }
    for (uint32_t i = 0; i < count && site.path.depth < RULE_DEPTH - 1; i++) {
        struct slot inner = *slot;
        struct site next = site;
        next.path = rule_path_to(site.path, i);
        next.place = rule_path_to(site.place, is_record ? i : STEP_EACH);
        next.is_element = !is_record && !is_single;
        if (slot_step(&experiment->base, experiment->rules, experiment->base.stmts[site.call],
                      &inner, i))
            collect_sites(experiment, next, &inner, most);
    }
}

void site_collect(struct experiment *experiment, struct stmt *call)
{
    lifetime_until(&experiment->base, experiment->rules, call->index);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct slot slot = slot_of_argument(experiment->rules, call, i);
        struct site site = {.call = call->index, .path = rule_path_of(i), .place = rule_path_of(i)};
        site.is_initialised =
            usage_has(slot.usage, RULE_INIT) || usage_has(slot.usage, RULE_NEED_INIT);
        if (!call->function->params[i].is_va_list)
            collect_sites(experiment, site, &slot,
                          MIN_OF(experiment->site_count + MOST_IN_ARGUMENT, MOST_SITES));
    }
}

struct stmt *site_argument(const struct experiment *experiment, const struct site *site)
{
    return stmt_object(experiment->base.stmts[site->call]->operands[site->path.steps[0]]);
}

bool site_is_factor(const struct experiment *experiment, const struct site *site)
{
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct stmt *array = experiment->base.stmts[i];
        for (uint32_t j = 0; stmt_is_array(array) && j < array->operand_count; j++)
            if (&array->operands[j]->value == site->value)
                return true;
    }
    return false;
}

bool site_is_number(const struct site *site)
{
    return site->type->kind == TYPE_INT && (site->kind == VALUE_INT || site->kind == VALUE_ZERO);
}

const struct stmt *site_loaded_object(const struct experiment *experiment, const struct site *site)
{
    bool has_object = site->kind == VALUE_ADDRESS && site->object != NO_OBJECT;
    const struct stmt *object = has_object ? experiment->base.stmts[site->object] : NULL;
    return object && object->kind == STMT_LOAD ? object : NULL;
}

bool site_is_data(const struct experiment *experiment, const struct site *site)
{
    const struct stmt *object = site_loaded_object(experiment, site);
    return object && type_is_plain_data(object->type);
}

__int128 site_number(const struct site *site)
{
    return site->type->is_signed ? (__int128)(int64_t)site->bits : (__int128)site->bits;
}

uint64_t site_size(const struct experiment *experiment, const struct site *site)
{
    if (site->kind == VALUE_LENGTH)
        return stmt_length(experiment->base.stmts[site->object]);
    return site_is_number(site) ? site->bits : 0;
}

bool site_is_named(const struct site *site, enum meaning meaning)
{
    return site->name && name_means(site->name, meaning);
}

bool site_leads_to(const struct experiment *experiment, const struct site *site, uint32_t object)
{
    if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT)
        return false;
    const struct value *value = &experiment->base.stmts[site->object]->value;
    return site->object == object ||
           (value->kind == VALUE_ROWS && value->place.stmt->index == object);
}
