// Captures a call's arguments, and the lengths that go with its buffers.
#include "mine/capture.h"

#include "base/hash.h"
#include "mine/unpack.h"
#include "prog/buffers.h"
#include "prog/lifetime.h"
#include "prog/value.h"

enum {
    LARGEST_COUNT = 1 << 16,
    NO_ITEM = -1,
};

static const struct usage no_usage = {.name = ""};

void process_free(struct process *process)
{
    table_free(&process->products);
    table_free(&process->objects);
    table_free(&process->streams);
    table_free(&process->budgets);
}

struct object *process_object(struct process *process, uint64_t address)
{
    uint64_t key = hash_number(address, 0);
    struct object *own = table_get(&process->objects, key);
    const struct object *inherited =
        own || !process->parent ? NULL : table_get(&process->parent->objects, key);
    if (!inherited)
        return own;
    own = arena_copy(&process->trace->prog.arena, inherited, sizeof *own);
    own->seen = arena_copy(&process->trace->prog.arena, own->seen, own->size);
    table_put(&process->objects, key, own);
    return own;
}

struct stmt *capture_load(struct capture *capture, const struct value *value)
{
    struct prog *prog = &capture->process->trace->prog;
    uint32_t at = prog->count;
    return prog_insert_value(prog, &at, value);
}

struct stmt *capture_bytes(struct capture *capture, const void *bytes, size_t size)
{
    struct prog *prog = &capture->process->trace->prog;
    uint32_t at = prog->count;
    struct stmt *array =
        prog_insert_array(prog, &at, api_type(prog->api, "unsigned char"), (uint32_t)size);
    if (bytes && size)
        value_set_bytes(&array->value, &prog->arena, bytes, size);
    capture->captured += bytes ? size : 0;
    return array;
}

static void capture_struct(struct capture *capture, struct value *value, struct datum datum)
{
    const struct trace *trace = capture->process->trace;
    uint32_t count = datum.type->members->count;
    struct datum *fields = arena_alloc(&capture->scratch, count * sizeof *fields);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = datum_part(&capture->scratch, datum, i);
    value_set_group(value, &capture->process->trace->prog.arena, 0);
    capture_list(capture, rules_of_record(trace->rules, datum.type), fields, value->items, NULL,
                 count);
}

void capture_value(struct capture *capture, struct value *value, struct datum datum,
                   struct sought sought)
{
    struct arena *arena = &capture->process->trace->prog.arena;
    const struct type *type = datum.type;
    sought.usage = sought.usage ? sought.usage : &no_usage;
    if (files_capture(capture, value, datum, sought.usage))
        return;
    if (type_is_callback(type)) {
        relays_capture(capture, value, datum, sought.usage);
    } else if (type->kind == TYPE_POINTER) {
        pointers_capture(capture, value, datum, sought);
    } else if (type->kind == TYPE_STRUCT && type_holds_pointers(type)) {
        capture_struct(capture, value, datum);
    } else if (type->kind == TYPE_ARRAY && type_holds_pointers(type) &&
               type->count <= LIMIT_VALUES) {
        value_set_group(value, arena, type->count);
        for (uint32_t i = 0; i < type->count; i++)
            capture_value(capture, &value->items[i], datum_part(arena, datum, i),
                          (struct sought){0});
    } else {
        unpack(value, arena, datum);
    }
}

// The arguments of a call, or the fields of a struct.
struct list {
    struct capture *capture;
    const struct subject *subject;
    const struct datum *data;
};

// An item that is an integer, or points to one.
static bool read_integer(const struct list *list, const struct rule_path *path, uint64_t *bits)
{
    struct datum datum = list->data[path->steps[0]];
    uint8_t bytes[sizeof *bits] = {0};
    if (path->depth == 2 && datum.type->kind == TYPE_POINTER &&
        type_is_integer(datum.type->target) &&
        remote_read(&list->capture->process->remote, datum_bits(datum), bytes,
                    datum.type->target->size))
        datum = (struct datum){datum.type->target, bytes, 0};
    if (!type_is_integer(datum.type))
        return false;
    *bits = datum_bits(datum);
    return *bits <= LIMIT_OBJECT_SIZE;
}

// The rule by which item `length` measures another, whose place it puts in `*array`; else NULL.
static const struct rule *find_measure(const struct subject *subject, int length, int *array)
{
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        const struct rule_path *measured = &rule->operands[0].path;
        if ((rule->kind == RULE_EQUAL || rule->kind == RULE_SIZE) && rule->path.depth <= 2 &&
            measured->depth == 1 &&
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

static struct sought seek(const struct list *list, int i)
{
    const struct subject *subject = list->subject;
    struct sought sought = {&subject->usages[i], .is_argument = list->capture->depth == 0};
    if (!type_is_data_pointer(list->data[i].type))
        return sought;
    const struct rule *measure = find_measure(subject, NO_ITEM, &i);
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

// Makes an integer the length of the array that `pointer` leads to, if that is what it is.
static void bind_length(struct value *length, const struct value *pointer, const struct rule *rule)
{
    struct stmt *array =
        pointer->kind == VALUE_ADDRESS && !pointer->place.step_count ? pointer->place.stmt : NULL;
    if (length->kind == VALUE_ADDRESS && length->place.stmt->kind == STMT_LOAD && array &&
        array->index < length->place.stmt->index)
        length = &length->place.stmt->value;
    if (!array || !stmt_is_array(array) || length->kind != VALUE_INT)
        return;
    uint64_t count = stmt_count(array) - (array->value.kind == VALUE_STRING);
    if (length->bits ==
        (rule->kind == RULE_SIZE ? stmt_count(array) * stmt_unit_size(array) : count))
        value_set_reference(length, rule->kind == RULE_SIZE ? VALUE_SIZE : VALUE_LENGTH, array);
}

void capture_list(struct capture *capture, const struct subject *subject, const struct datum *data,
                  struct value *values, bool *wanted, uint32_t count)
{
    struct list list = {capture, subject, data};
    for (int i = 0; wanted && i < (int)count; i++) {
        int array = NO_ITEM;
        if (find_measure(subject, i, &array))
            wanted[i] = wanted[array] = wanted[i] || wanted[array];
    }
    // Lengths come second, since they refer to their arrays.
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < (int)count; i++) {
            int array = NO_ITEM;
            const struct rule *measure = find_measure(subject, i, &array);
            if ((measure != NULL) != pass || (wanted && !wanted[i]) || !data[i].type->size)
                continue;
            capture_value(capture, &values[i], data[i], seek(&list, i));
            if (measure)
                bind_length(&values[i], &values[array], measure);
        }
    }
}

// The object whose twin `value` points to, if this call may take it from an earlier one instead.
static struct object *find_flow(const struct capture *capture, const struct value *value)
{
    for (uint32_t i = 0; value->kind == VALUE_ADDRESS && i < capture->object_count; i++)
        if (capture->objects[i]->twin && capture->objects[i]->twin->stmt == value->place.stmt)
            return capture->objects[i];
    return NULL;
}

static struct stmt *load_argument(struct capture *capture, const struct value *value,
                                  struct datum datum, const struct usage *usage)
{
    struct trace *trace = capture->process->trace;
    if (value->kind == VALUE_READ && !value->place.step_count &&
        type_accepts(value->type, value->place.stmt->type))
        return value->place.stmt;
    struct stmt *load = capture_load(capture, value);
    struct object *flow = find_flow(capture, value);
    struct stmt *number = type_is_integer(value->type)
                              ? products_find_number(capture, datum_bits(datum), usage)
                              : NULL;
    // An array's own length says more than where the number came from.
    if (value->kind != VALUE_INT &&
        !find_flow(capture, &(struct value){VALUE_ADDRESS, .place = value->place}))
        number = NULL;
    if ((flow || number) && !usage->sort)
        trace_note(trace, load)->plain = arena_copy(&trace->prog.arena, value, sizeof *value);
    if (number)
        value_set_reference(&load->value, VALUE_READ, number);
    if (flow) {
        value_set_reference(&load->value, VALUE_ADDRESS, flow->stmt);
        flow->flow = load;
    }
    return load;
}

static void add_call(struct capture *capture, struct stmt **operands, uint32_t extra_count)
{
    struct trace *trace = capture->process->trace;
    const struct function *function = capture->function;
    uint32_t at = trace->prog.count;
    struct stmt *call = capture->call =
        prog_insert(&trace->prog, &at, STMT_CALL, function->param_count);
    call->function = function;
    call->type = function->result;
    for (uint32_t i = 0; i < function->param_count; i++)
        call->operands[i] = operands[i];
    if (extra_count)
        prog_set_extras(&trace->prog, call, operands + function->param_count, extra_count);
    ARENA_PUSH(&trace->prog.arena, trace->calls, trace->call_count, call);
    struct note *note = trace_note(trace, call);
    note->process = capture->process->number;
    note->ancestor = capture->process->parent ? capture->process->parent->number : note->process;
    note->place = hash_number(capture->message->frame.caller, function->hash);
    // An update counts only now that its call is sure to stay.
    for (uint32_t i = capture->first; i < call->index; i++) {
        struct stmt *update = trace->prog.stmts[i];
        if (update->kind != STMT_UPDATE)
            continue;
        trace_note(trace, update)->process = note->process;
        trace_add_changer(trace, update->place.stmt, update);
    }
}

void capture_enter(struct capture *capture)
{
    struct trace *trace = capture->process->trace;
    const struct function *function = capture->function;
    const struct subject *subject = rules_of(trace->rules, function);
    uint32_t count = function->param_count, extra_count = 0;
    struct abi abi = abi_start(&capture->process->remote, capture->message, function->result);
    struct datum data[LIMIT_ARGUMENTS];
    struct value values[LIMIT_ARGUMENTS];
    struct stmt *operands[LIMIT_ARGUMENTS + LIMIT_EXTRAS];
    bool wanted[LIMIT_ARGUMENTS];
    capture->first = trace->prog.count;
    capture->handles = arena_alloc(&capture->scratch, count * sizeof(struct product *));
    for (uint32_t i = 0; i < count; i++) {
        data[i] = abi_next(&abi, &capture->scratch, function->params[i].type);
        values[i] = (struct value){.type = data[i].type};
        wanted[i] = !function->params[i].is_va_list;
        if (type_is_integer(data[i].type) && datum_bits(data[i]) <= LARGEST_COUNT)
            capture->largest = MAX_OF(capture->largest, datum_bits(data[i]));
        uint64_t handle = data[i].type->kind == TYPE_POINTER ? datum_bits(data[i]) : 0;
        if (handle && subject->usages[i].pointee_kinds & RULE_BIT(RULE_RELEASE))
            handle = remote_word(&capture->process->remote, handle);
        capture->handles[i] = products_at(capture->process, handle);
    }
    capture_list(capture, subject, data, values, wanted, count);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = load_argument(capture, &values[i], data[i], &subject->usages[i]);
    extras_capture(capture, &abi, data, operands + count, &extra_count);
    if (capture->is_stray) {
        trace_truncate(trace, capture->first);
        trace->strays++;
    } else {
        add_call(capture, operands, extra_count);
    }
}
