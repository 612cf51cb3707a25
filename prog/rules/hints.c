// Attributes and types are facts. Names and positions are guesses, which keep programs sane until
// the learner has confirmed them or set them aside.
#include "prog/rules/hints.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "prog/rules/lent.h"
#include "prog/rules/stated.h"
#include "prog/rules/typedef_handles.h"
#include "prog/value.h"

#include <stdlib.h>
#include <string.h>

struct hinter {
    struct api *api;
    struct arena *arena;
    struct rule *rules;
    uint32_t count;
    bool *is_made; // By canonical type id: the library hands out such structs.
};

// The parameters of a function, or the fields of a struct, which are read alike.
struct list {
    struct rule about;
    uint32_t count;
};

static const char *name_at(const struct list *list, uint32_t i)
{
    const struct rule *about = &list->about;
    return about->function ? about->function->params[i].name
                           : about->record->members->items[i].name;
}

static const struct type *type_at(const struct list *list, uint32_t i)
{
    struct rule_path path = rule_path_of(i);
    return rule_type_at(&list->about, &path);
}

static struct rule *add(struct hinter *hinter, const struct list *list, enum rule_kind kind,
                        struct rule_path path, bool is_guess, const char *evidence)
{
    struct rule rule = list->about;
    rule.kind = kind;
    rule.path = path;
    rule.is_guess = is_guess;
    rule.evidence = evidence;
    ARENA_PUSH(hinter->arena, hinter->rules, hinter->count, rule);
    return &hinter->rules[hinter->count - 1];
}

static void add_operand(struct rule *rule, uint32_t step)
{
    rule->operands[rule->operand_count++] =
        (struct rule_operand){.kind = OPERAND_VALUE, .path = rule_path_of(step)};
}

static bool is_handle(const struct hinter *hinter, const struct type *type)
{
    if (type->kind != TYPE_POINTER)
        return false;
    const struct type *target = type->target->canon;
    return type_void_handle(type) ||
           (type_is_record(target) && (!target->size || hinter->is_made[target->id]));
}

static bool is_buffer(const struct hinter *hinter, const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return !type->count;
    return type_is_data_pointer(type) && !is_handle(hinter, type) && !type_is_stream(type);
}

// How strongly item `i` looks like the length of item `buffer`; 0 for not at all.
static unsigned length_score(const struct list *list, uint32_t buffer, uint32_t i)
{
    const struct type *element = type_at(list, buffer)->target;
    const struct type *type = type_at(list, i);
    bool by_pointer = list->about.function && type->kind == TYPE_POINTER;
    type = by_pointer ? type->target : type;
    if (i == buffer || type->kind != TYPE_INT || (by_pointer && type->size == 1))
        return 0;
    const char *name = name_at(list, i);
    bool is_bytes = type_is_byte_or_void(element);
    bool named = name_means(name, type_is_record(element) ? MEANING_COUNT : MEANING_AMOUNT);
    bool typed = !type_is_record(element) && name_means(type->name, MEANING_SIZE_TYPE);
    if (named && name_overlap(name_at(list, buffer), name))
        return 4 + (i == buffer + 1);
    if (i == buffer + 1 && (named || typed || (is_bytes && !*name && !by_pointer)))
        return 3;
    // A flexible array's count comes before it, but need not be next to it.
    bool before = i + 1 == buffer || type_at(list, buffer)->kind == TYPE_ARRAY;
    return before && named && !by_pointer ? 2 : 0;
}

// The item that looks most like the length of `buffer`, or `list->count`.
static uint32_t find_length(const struct hinter *hinter, const struct list *list, uint32_t buffer)
{
    uint32_t best = list->count;
    unsigned best_score = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        unsigned score = length_score(list, buffer, i);
        // Between two buffers, a length belongs to the first.
        if (score == 2 && i > 0 && is_buffer(hinter, type_at(list, i - 1)))
            continue;
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

// As in fread: an element's size, and then a count.
static bool is_product(const struct list *list, uint32_t buffer, uint32_t length)
{
    return list->about.function && length == buffer + 1 && length + 1 < list->count &&
           type_at(list, buffer)->target->kind == TYPE_VOID &&
           type_at(list, length)->kind == TYPE_INT && type_at(list, length + 1)->kind == TYPE_INT &&
           name_means(name_at(list, length), MEANING_ELEMENT_SIZE) &&
           name_means(name_at(list, length + 1), MEANING_COUNT);
}

static bool is_length_by_pointer(const struct list *list, uint32_t i)
{
    const struct type *target = type_at(list, i)->target;
    return target->kind == TYPE_INT && target->size > 1 && !type_at(list, i)->const_target &&
           name_means(name_at(list, i), MEANING_AMOUNT);
}

static void hint_length(struct hinter *hinter, const struct list *list, uint32_t buffer)
{
    int declared = list->about.function ? list->about.function->params[buffer].size_param : -1;
    uint32_t length = declared >= 0 ? (uint32_t)declared : find_length(hinter, list, buffer);
    if (length >= list->count || (declared < 0 && is_length_by_pointer(list, buffer)))
        return;
    if (declared < 0 && is_product(list, buffer, length)) {
        struct rule *rule = add(hinter, list, RULE_ARRAY_LEN, rule_path_of(buffer), true,
                                "a size and a count follow it");
        add_operand(rule, length);
        add_operand(rule, length + 1);
        return;
    }
    struct rule_path path = rule_path_of(length);
    if (type_at(list, length)->kind == TYPE_POINTER)
        path = rule_path_to(path, STEP_EACH);
    add_operand(add(hinter, list, RULE_EQUAL, path, declared < 0,
                    declared < 0          ? "its name and position"
                    : hinter->api->is_cxx ? "its type"
                                          : "an access attribute"),
                buffer);
}

static bool is_text(const struct type *type)
{
    return type->kind == TYPE_POINTER && strcmp(type->target->canon->name, "char") == 0;
}

static bool is_end(const struct list *list, uint32_t i)
{
    return name_means(name_at(list, i), MEANING_LIMIT);
}

// As in find(text, &start, &end), where both are numbers that the call gives about the text.
static bool is_offset_output(const struct list *list, uint32_t i)
{
    const struct type *type = type_at(list, i);
    if (type->const_target || type->target->size <= 1 ||
        !name_means(name_at(list, i), MEANING_POSITION))
        return false;
    while (i-- > 0) {
        type = type_at(list, i);
        if (type->kind == TYPE_POINTER && type->const_target && type_is_byte_or_void(type->target))
            return true;
    }
    return false;
}

// As in f(text, text_end, at): a pointer to the end of an earlier one, or to a place between them.
static bool hint_bound(struct hinter *hinter, const struct list *list, uint32_t i)
{
    const struct type *type = type_at(list, i);
    if (!list->about.function || type->kind != TYPE_POINTER ||
        (type->target->kind != TYPE_VOID && type->target->kind != TYPE_INT))
        return false;
    bool is_inside = name_means(name_at(list, i), MEANING_POSITION);
    for (uint32_t j = i; j-- > 0;) {
        if (type_at(list, j)->canon != type->canon || is_end(list, j))
            continue;
        if (is_offset_output(list, j))
            return false;
        if (is_end(list, i) || (is_inside && j + 1 < i && is_end(list, j + 1))) {
            add_operand(add(hinter, list, is_end(list, i) ? RULE_END_OF : RULE_WITHIN,
                            rule_path_of(i), true, "its name and position"),
                        j);
            return true;
        }
    }
    return false;
}

// As in foo_new(&foo, count): room for one handle, and no array of them.
static bool is_product_slot(const struct hinter *hinter, const struct list *list, uint32_t i)
{
    const struct function *function = list->about.function;
    return function && i == 0 && is_handle(hinter, type_at(list, i)->target) &&
           name_means(function->name, MEANING_PRODUCER);
}

// A struct with callbacks in it, as a function's first argument, is the one object that it works
// on.
static bool is_subject(const struct list *list, uint32_t i)
{
    const struct type *record = type_at(list, i)->target;
    for (uint32_t j = 0;
         list->about.function && i == 0 && type_is_record(record) && j < record->members->count;
         j++)
        if (type_is_callback(record->members->items[j].type))
            return true;
    return false;
}

static void hint_by_name(struct hinter *hinter, const struct list *list, uint32_t i)
{
    const struct type *type = type_at(list, i);
    const char *name = name_at(list, i);
    bool is_int = type->kind == TYPE_INT && type->size == sizeof(int);
    if (is_text(type) && name_means(name, MEANING_FOLDER_PATH)) {
        add(hinter, list, RULE_FOLDER, rule_path_of(i), true, "its name");
    } else if (is_text(type) && name_means(name, MEANING_FILE_PATH)) {
        const char *function = list->about.function ? list->about.function->name : "";
        bool writes = name_means(name, MEANING_OUTPUT) || name_means(function, MEANING_FILE_SAVER);
        add(hinter, list, writes ? RULE_WRITE_FILE : RULE_READ_FILE, rule_path_of(i), true,
            "its name");
    } else if (is_int && name_means(name, MEANING_SOCKET)) {
        add(hinter, list, RULE_SOCKET, rule_path_of(i), true, "its name");
    } else if (is_int && name_means(name, MEANING_DESCRIPTOR)) {
        add(hinter, list, RULE_DESCRIPTOR, rule_path_of(i), true, "its name");
    } else if (!hint_bound(hinter, list, i) && is_buffer(hinter, type) &&
               !is_product_slot(hinter, list, i) && !is_subject(list, i)) {
        hint_length(hinter, list, i);
    }
}

static bool takes_jump_buffer(const struct type *type)
{
    const struct members *params = type_is_callback(type) ? type->target->canon->members : NULL;
    return params && params->count && strstr(params->items[0].type->name, "jmp_buf");
}

// The last string before the variable arguments most likely says what they are.
static bool looks_like_format(const struct function *function, uint32_t i)
{
    uint32_t next = i + 1;
    bool before_list =
        next < function->param_count ? function->params[next].is_va_list : function->variadic;
    return before_list && is_text(function->params[i].type);
}

// The first object of a type cannot have a parent of that type.
static bool is_own_parent(const struct function *function, const struct param *param)
{
    uint32_t step = 0;
    return type_is_data_pointer(param->type) && type_is_record(param->type->target) &&
           !param->nonnull && name_means(param->name, MEANING_PARENT) &&
           name_means(function->name, MEANING_INITIALISER) &&
           rule_find_product(function, param->type, &step);
}

static void hint_param(struct hinter *hinter, const struct list *list, uint32_t i)
{
    const struct param *param = &list->about.function->params[i];
    struct rule_path path = rule_path_of(i);
    if (param->is_va_list)
        return;
    if (param->nonnull && param->type->kind == TYPE_POINTER && !hinter->api->is_cxx)
        add(hinter, list, RULE_NON_NULL, path, false, "a nonnull attribute");
    if (is_own_parent(list->about.function, param))
        add(hinter, list, RULE_OPTIONAL, path, true, "it is the parent of what the call makes");
    if (type_is_callback(param->type) && (param->noreturn || takes_jump_buffer(param->type)))
        add(hinter, list, RULE_NORETURN, path, false, "its type");
    if (param->min_count > 1 && is_buffer(hinter, param->type)) {
        struct rule *rule = add(hinter, list, RULE_ARRAY_LEN, path, false, "its declaration");
        rule->operands[rule->operand_count++].number = param->min_count;
    } else if (is_text(param->type) && param->is_format) {
        add(hinter, list, RULE_FORMAT, path, false, "a format attribute");
    } else if (looks_like_format(list->about.function, i)) {
        add(hinter, list, RULE_FORMAT, path, false, "variable arguments follow it");
    } else {
        hint_by_name(hinter, list, i);
    }
}

// The longest that ends it.
static const struct constant *constant_in_name(struct api *api, const char *name)
{
    for (const char *gap = name; (gap = strchr(gap, '_')); gap++) {
        const struct constant *constant = api_constant(api, gap + 1);
        if (constant && !constant->text)
            return constant;
    }
    return NULL;
}

// Headers give a variadic function a typed wrapper for each selector, and name it after that.
static void hint_selector(struct hinter *hinter, const struct list *list)
{
    const struct function *function = list->about.function;
    const struct constant *selector =
        function->is_inline ? constant_in_name(hinter->api, function->name) : NULL;
    for (uint32_t i = 0; selector && i + 1 < list->count; i++) {
        if (type_is_integer(type_at(list, i))) {
            struct rule *rule =
                add(hinter, list, RULE_CONSTANT, rule_path_of(i), true, "the function's name");
            rule->operands[rule->operand_count++].number = selector->value;
            return;
        }
    }
}

static void hint_release(struct hinter *hinter, const struct list *list)
{
    const struct function *function = list->about.function;
    if (function->result->kind == TYPE_POINTER || !name_means(function->name, MEANING_RELEASE))
        return;
    for (uint32_t i = 0; i < list->count; i++) {
        const struct type *type = function->params[i].type;
        if (type->kind != TYPE_POINTER)
            continue;
        if (is_handle(hinter, type->target))
            add(hinter, list, RULE_RELEASE, rule_path_to(rule_path_of(i), STEP_EACH), true,
                "the function's name");
        else if (list->count == 1 && (is_handle(hinter, type) || type_is_record(type->target)))
            add(hinter, list, RULE_RELEASE, rule_path_of(i), true, "the function's name");
    }
}

static bool takes_type(const struct function *function, const struct type *type)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (function->params[i].type->canon == type->canon)
            return true;
    return false;
}

// A struct with pointers in it that some function makes from nothing is the library's to make.
static void note_made(struct hinter *hinter, const struct function *function,
                      const struct type *type, const bool *has_init)
{
    const struct type *record = (type->kind == TYPE_POINTER ? type->target : type)->canon;
    if (type_is_record(record) && !type->const_target && !record->is_system &&
        !takes_type(function, type) && type_holds_pointers(record) &&
        (!has_init[record->id] || name_means(function->name, MEANING_PRODUCER)))
        hinter->is_made[record->id] = true;
}

// By type. Callers make such a struct, though the library may also lend one.
static bool *find_initialised_types(const struct api *api)
{
    bool *has_init = memory_alloc(api->type_count * sizeof(bool));
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        if (function->param_count == 1 && function->params[0].type->kind == TYPE_POINTER &&
            name_means(function->name, MEANING_INIT))
            has_init[function->params[0].type->target->canon->id] = true;
    }
    return has_init;
}

static void find_made_types(struct hinter *hinter)
{
    bool *has_init = find_initialised_types(hinter->api);
    for (uint32_t i = 0; i < hinter->api->function_count; i++) {
        const struct function *function = hinter->api->functions[i];
        // A getter lends a struct that callers may well make too.
        if (name_means(function->name, MEANING_GETTER) || function_only_supplies(function))
            continue;
        note_made(hinter, function, function->result, has_init);
        for (uint32_t j = 0; j < function->param_count; j++) {
            const struct type *type = function->params[j].type;
            if (type->kind == TYPE_POINTER && !type->const_target &&
                type->target->kind == TYPE_POINTER)
                note_made(hinter, function, type->target, has_init);
        }
    }
    free(has_init);
}

// A macro that has the defaults of a struct shows that callers may make one too.
static void hint_defaults(struct hinter *hinter, const struct function *macro)
{
    const struct list list = {{.function = macro}, 1};
    const struct list record = {{.record = macro->params[0].type->target->canon}, 0};
    add(hinter, &list, RULE_NON_NULL, rule_path_of(0), false, "it is an initialiser");
    add(hinter, &list, RULE_INIT, rule_path_of(0), false, "it is an initialiser");
    if (hinter->is_made[record.about.record->id])
        add(hinter, &record, RULE_NEED_INIT, (struct rule_path){0}, true,
            "the library makes them, and a macro initialises them");
    hinter->is_made[record.about.record->id] = false;
}

// `reason` is why its field is thought to be for applications, or NULL.
static void hint_reader(struct hinter *hinter, const struct function *reader, const char *reason)
{
    const struct list list = {{.function = reader}, 1};
    const struct list record = {{.record = reader->params[0].type->target->canon}, 0};
    add(hinter, &list, RULE_NON_NULL, rule_path_of(0), false, "it reads a field");
    add(hinter, &list, RULE_NEED_INIT, rule_path_of(0), false, "it reads a field");
    add(hinter, &list, RULE_BORROWED, rule_path_of(STEP_RESULT), false, "it reads a field");
    if (reason)
        add(hinter, &record, RULE_HANDLE, rule_path_of(reader->field), false, reason);
}

// A table will also do where only one row is wanted.
static void hint_nested_tables(struct hinter *hinter, const struct list *list)
{
    const struct function *macro = list->about.function;
    for (uint32_t i = 0; macro->macro == MACRO_VALUE && i < list->count; i++)
        if (type_at(list, i)->kind == TYPE_POINTER &&
            type_at(list, i)->target->canon == macro->result->canon &&
            find_length(hinter, list, i) == list->count)
            add(hinter, list, RULE_TERMINATED, rule_path_of(i), true,
                "a row that leads to others of its type");
}

static void hint_record(struct hinter *hinter, const struct type *record)
{
    struct list list = {{.record = record}, record->members->count};
    if (hinter->is_made[record->id] && record->size)
        add(hinter, &list, RULE_OPAQUE, (struct rule_path){0}, true, "the library makes them");
    else if (record->kind == TYPE_STRUCT)
        for (uint32_t i = 0; i < list.count; i++)
            hint_by_name(hinter, &list, i);
}

struct rule *hints_collect(struct api *api, struct arena *arena, uint32_t *count)
{
    struct hinter hinter = {api, arena, NULL, 0, memory_alloc(api->type_count * sizeof(bool))};
    find_made_types(&hinter);
    const char *const *reasons = lent_find(api, arena);
    const bool *is_deletable = api->is_cxx ? stated_find_deletable(api, arena) : NULL;
    for (uint32_t i = 0; i < api->function_count; i++) {
        if (api->functions[i]->macro == MACRO_DEFAULTS)
            hint_defaults(&hinter, api->functions[i]);
        else if (function_field(api->functions[i]))
            hint_reader(&hinter, api->functions[i], reasons[i]);
    }
    for (uint32_t i = 0; i < api->type_count; i++) {
        const struct type *type = api->types[i];
        if (type_is_record(type) && type == type->canon &&
            strncmp(type->name, "struct _IO_", strlen("struct _IO_")) != 0)
            hint_record(&hinter, type);
    }
    for (uint32_t i = 0; i < api->function_count; i++) {
        struct list list = {{.function = api->functions[i]}, api->functions[i]->param_count};
        for (uint32_t j = 0; j < list.count; j++)
            hint_param(&hinter, &list, j);
        if (function_is_variable(api->functions[i]))
            add(&hinter, &list, RULE_BORROWED, rule_path_of(STEP_RESULT), false,
                "it is a global object");
        hint_selector(&hinter, &list);
        hint_nested_tables(&hinter, &list);
        if (api->is_cxx)
            stated_collect(api->functions[i], is_deletable, arena, &hinter.rules, &hinter.count);
        // A method named like `close` or `end` leaves its object alive.
        if (!function_is_initialiser(api->functions[i]) &&
            !(api->is_cxx && list.count && api->functions[i]->params[0].nonnull))
            hint_release(&hinter, &list);
    }
    typedef_handles_guess(api, arena, &hinter.rules, &hinter.count);
    free(hinter.is_made);
    *count = hinter.count;
    return hinter.rules;
}

bool hints_gives_size(const struct function *function)
{
    return function->result->kind == TYPE_INT && function->param_count && !function->variadic &&
           name_means(function->name, MEANING_SIZE_GETTER);
}

bool hints_opens(const struct function *function)
{
    if (!type_is_integer(function->result) || !function->param_count ||
        function->params[0].type->kind != TYPE_POINTER || function->params[0].type->const_target)
        return false;
    // With room for a new handle, it is that which the call opens.
    for (uint32_t i = 1; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        if (type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER && !type->const_target)
            return false;
    }
    return name_means(function->name, MEANING_OPENER);
}

bool hints_may_be_size(const char *name, const struct type *type)
{
    return !name || strlen(name) < 3 || name_means(name, MEANING_AMOUNT) ||
           strstr(type->name, "size");
}
