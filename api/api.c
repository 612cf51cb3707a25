// Builds the API model, and names derived types as C spells them.
#include "api/api.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "protocol/wire.h"

#include <stdlib.h>
#include <string.h>

// Types and functions have separate name spaces.
enum {
    TYPE_SEED = 1,
    FUNCTION_SEED = 2,
};

static uint64_t name_hash(const char *name, uint64_t seed)
{
    return hash_text(name, seed) & ((UINT64_C(1) << (WIRE_NAME_SIZE * 8)) - 1);
}

static char *copy_text(struct api *api, const char *text)
{
    return arena_copy(&api->arena, text, strlen(text) + 1);
}

static char *copy_optional(struct api *api, const char *text)
{
    return text ? copy_text(api, text) : NULL;
}

struct api *api_new(uint32_t pointer_size)
{
    struct api *api = memory_alloc(sizeof *api);
    api->pointer_size = pointer_size;
    return api;
}

void api_free(struct api *api)
{
    if (!api)
        return;
    table_free(&api->types_by_hash);
    table_free(&api->functions_by_hash);
    table_free(&api->families);
    table_free(&api->choices);
    arena_free(&api->choice_arena);
    table_free(&api->names);
    table_free(&api->selections);
    arena_free(&api->arena);
    free(api);
}

const struct type *api_type(const struct api *api, const char *name)
{
    return table_get(&api->types_by_hash, name_hash(name, TYPE_SEED));
}

const struct function *api_function(const struct api *api, const char *name)
{
    return table_get(&api->functions_by_hash, name_hash(name, FUNCTION_SEED));
}

// Adds a copy of `model`, unless its name is taken. With no `canon`, it is its own.
static const struct type *intern(struct api *api, const struct type *model)
{
    const struct type *known = api_type(api, model->name);
    if (known)
        return known;
    struct type *type = arena_copy(&api->arena, model, sizeof *model);
    type->name = copy_text(api, model->name);
    type->id = api->type_count;
    type->hash = name_hash(type->name, TYPE_SEED);
    type->align = MAX_OF(type->align, 1);
    type->pointers[0] = type->pointers[1] = type->open_array = NULL;
    type->upcast_count = 0;
    if (!type->canon)
        type->canon = type;
    ARENA_PUSH(&api->arena, api->types, api->type_count, type);
    table_put(&api->types_by_hash, type->hash, type);
    return type;
}

const struct type *api_add_type(struct api *api, const struct type *model)
{
    struct type type = {
        .name = model->name,
        .hole = (uint32_t)strlen(model->name),
        .kind = model->kind,
        .size = model->size,
        .align = model->align,
        .is_signed = model->is_signed,
        .is_system = model->is_system,
    };
    if (type_is_record(&type) || type.kind == TYPE_ENUM)
        type.members = arena_alloc(&api->arena, sizeof *type.members);
    return intern(api, &type);
}

const struct type *api_add_typedef(struct api *api, const char *name, const struct type *target,
                                   bool is_system)
{
    struct type type = *target;
    type.name = name;
    type.hole = (uint32_t)strlen(name);
    type.is_system = is_system;
    type.alias_of = target;
    return intern(api, &type);
}

void api_add_member(struct api *api, const struct type *type, const struct member *member)
{
    struct member copy = *member;
    copy.name = copy_text(api, member->name);
    ARENA_PUSH(&api->arena, type->members->items, type->members->count, copy);
}

// Interns a type whose name is its target's, with text put in front and on each side of the hole.
static const struct type *derive(struct api *api, struct type *type, const char *prefix,
                                 const char *before, const char *after)
{
    const struct type *target = type->target;
    char *name = memory_format("%s%.*s%s%s%s", prefix, (int)target->hole, target->name, before,
                               after, target->name + target->hole);
    type->name = name;
    type->hole = (uint32_t)(strlen(prefix) + target->hole + strlen(before));
    const struct type *derived = intern(api, type);
    free(name);
    return derived;
}

static const struct type *derive_pointer(struct api *api, struct type *type)
{
    const struct type *target = type->target;
    const struct type *inner = target;
    while (inner->kind == TYPE_ARRAY && !inner->alias_of)
        inner = inner->target;
    bool after_star = type->const_target && inner->kind == TYPE_POINTER && !inner->alias_of;
    const char *prefix = type->const_target && !after_star ? "const " : "";
    char next = target->name[target->hole];
    if (next == '(' || next == '[')
        return derive(api, type, prefix, after_star ? "const(*" : "(*", ")");
    return derive(api, type, prefix, after_star ? "const*" : "*", "");
}

const struct type *api_pointer_to(struct api *api, const struct type *target, bool const_target)
{
    const_target &= target->kind != TYPE_FUNCTION;
    if (target->pointers[const_target])
        return target->pointers[const_target];
    struct type type = {
        .kind = TYPE_POINTER,
        .size = api->pointer_size,
        .align = api->pointer_size,
        .target = target,
        .const_target = const_target,
    };
    if (const_target || target->canon != target)
        type.canon = api_pointer_to(api, target->canon, false);
    const struct type *pointer = derive_pointer(api, &type);
    api->types[target->id]->pointers[const_target] = pointer;
    return pointer;
}

const struct type *api_array_of(struct api *api, const struct type *element, uint32_t count)
{
    if (!count && element->open_array)
        return element->open_array;
    struct type type = {
        .kind = TYPE_ARRAY,
        .size = (uint32_t)MIN_OF((uint64_t)element->size * count, UINT32_MAX),
        .align = element->align,
        .target = element,
        .count = count,
    };
    if (element->canon != element)
        type.canon = api_array_of(api, element->canon, count);
    char *bounds = count ? memory_format("[%u]", count) : memory_format("[]");
    const struct type *array = derive(api, &type, "", "", bounds);
    free(bounds);
    if (!count)
        api->types[element->id]->open_array = array;
    return array;
}

// The canonical form of a function type, or NULL when it is that already.
static const struct type *canon_function_type(struct api *api, const struct type *result,
                                              const struct type *const *params, uint32_t count,
                                              bool variadic)
{
    const struct type **canons = memory_alloc(count * sizeof(struct type *));
    bool differs = result->canon != result;
    for (uint32_t i = 0; i < count; i++) {
        canons[i] = params[i]->canon;
        differs |= canons[i] != params[i];
    }
    const struct type *canon =
        differs ? api_function_type(api, result->canon, canons, count, variadic) : NULL;
    free(canons);
    return canon;
}

const struct type *api_function_type(struct api *api, const struct type *result,
                                     const struct type *const *params, uint32_t count,
                                     bool variadic)
{
    struct type type = {
        .kind = TYPE_FUNCTION,
        .canon = canon_function_type(api, result, params, count, variadic),
        .target = result,
        .members = arena_alloc(&api->arena, sizeof *type.members),
        .variadic = variadic,
    };
    struct buffer list = {0};
    buffer_format(&list, "(%s", count || variadic ? "" : "void");
    for (uint32_t i = 0; i < count; i++) {
        api_add_member(api, &type, &(struct member){.name = "", .type = params[i]});
        buffer_format(&list, "%s%s", i ? "," : "", params[i]->name);
    }
    buffer_format(&list, "%s%s)", variadic && count ? "," : "", variadic ? "..." : "");
    const struct type *function = derive(api, &type, "", "", buffer_text(&list));
    buffer_free(&list);
    return function;
}

static uint64_t hash_operand(const struct type *type, uint64_t seed)
{
    return hash_number(type->canon->hash ^ ((uint64_t)type->size << 48), seed);
}

// They are made again when they are next asked for.
static void forget_lookups(struct api *api)
{
    table_free(&api->names);
    api->alphabetic = NULL;
}

const struct function *api_add_function(struct api *api, const struct function *model)
{
    const struct function *known = api_function(api, model->name);
    if (known)
        return known;
    struct function *function = arena_copy(&api->arena, model, sizeof *model);
    function->name = copy_text(api, model->name);
    function->doc = copy_optional(api, model->doc);
    function->id = api->function_count;
    function->hash = name_hash(function->name, FUNCTION_SEED);
    function->params =
        arena_copy(&api->arena, model->params, model->param_count * sizeof *model->params);
    uint64_t shape = hash_operand(function->result, function->variadic);
    for (uint32_t i = 0; i < function->param_count; i++) {
        function->params[i].name = copy_text(api, model->params[i].name);
        function->params[i].doc = copy_optional(api, model->params[i].doc);
        shape = hash_operand(function->params[i].type, shape);
    }
    function->shape = (uint32_t)shape | 1;
    function->callees = arena_alloc(&api->arena, model->callee_count * sizeof *model->callees);
    for (uint32_t i = 0; i < function->callee_count; i++)
        function->callees[i] = copy_text(api, model->callees[i]);
    forget_lookups(api);
    ARENA_PUSH(&api->arena, api->functions, api->function_count, function);
    table_put(&api->functions_by_hash, function->hash, function);
    return function;
}

void api_add_constant(struct api *api, const struct constant *constant)
{
    struct constant copy = {copy_text(api, constant->name), copy_optional(api, constant->text),
                            constant->value};
    ARENA_PUSH(&api->arena, api->constants, api->constant_count, copy);
}

void api_add_skipped(struct api *api, const struct skipped *skipped)
{
    struct skipped copy = {copy_text(api, skipped->function), copy_text(api, skipped->reason),
                           skipped->defined};
    ARENA_PUSH(&api->arena, api->skipped, api->skipped_count, copy);
}

static void list_upcasts(struct api *api)
{
    for (uint32_t i = 0; i < api->type_count; i++) {
        api->types[i]->upcasts = NULL;
        api->types[i]->upcast_count = 0;
    }
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        if (function->macro != MACRO_UPCAST)
            continue;
        struct type *derived = api->types[function->params[0].type->target->canon->id];
        ARENA_PUSH(&api->arena, derived->upcasts, derived->upcast_count, function);
    }
}

void api_skip_functions(struct api *api, const char *const *reasons)
{
    table_free(&api->functions_by_hash);
    forget_lookups(api);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < api->function_count; i++) {
        struct function *function = api->functions[i];
        // Most implicit members are only tried, for the compiler to say whether they exist.
        if (reasons[i] && (!function_is_implicit(function) || function->code->definition))
            api_add_skipped(api, &(struct skipped){function->name, reasons[i], !function->macro});
        if (reasons[i])
            continue;
        function->id = kept;
        api->functions[kept++] = function;
        table_put(&api->functions_by_hash, function->hash, function);
    }
    api->function_count = kept;
    list_upcasts(api);
}

uint32_t api_count_true_functions(const struct api *api)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < api->function_count; i++)
        count += !api->functions[i]->macro;
    return count;
}

// Covers what is held by value, and only the names of what is pointed to.
static uint32_t shape_of(struct api *api, const struct type *type)
{
    type = type->canon;
    if (type->kind == TYPE_ARRAY)
        return shape_of(api, type->target);
    if (type->shape || !(type_is_record(type) || type->kind == TYPE_FUNCTION))
        return type->shape;
    api->types[type->id]->shape = 1; // Ends the walk if a damaged model holds a type in itself.
    uint64_t shape = hash_operand(type, type->align);
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct member *member = &type->members->items[i];
        uint64_t position = (uint64_t)member->offset << 16 | (uint64_t)member->bit_offset << 8;
        shape = hash_text(member->name, hash_number(position | member->bit_width, shape));
        shape = hash_number(shape_of(api, member->type), hash_operand(member->type, shape));
    }
    return api->types[type->id]->shape = (uint32_t)shape | 1;
}

void api_finish(struct api *api)
{
    api->header_type_count = api->type_count;
    types_find_pointees(api);
    list_upcasts(api);
    for (uint32_t i = 0; i < api->type_count; i++)
        api->types[i]->shape = 0;
    for (uint32_t i = 0; i < api->type_count; i++)
        api->types[i]->shape = shape_of(api, api->types[i]);
}
