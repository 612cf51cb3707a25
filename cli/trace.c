// Addresses differ from run to run, so a pointer is shown by what it points to.
#include "cli/trace.h"

#include "learn/fault.h"
#include "prog/buffers.h"
#include "prog/number.h"
#include "prog/text.h"

#include <inttypes.h>
#include <string.h>

static void print_text(const struct shared_event *event, struct buffer *out)
{
    size_t length = strnlen((const char *)event->bytes, event->size);
    buffer_quote(out, event->bytes, length);
    if (length == SHARED_EVENT_BYTES)
        buffer_format(out, "...");
}

static void print_pointer(const struct type *type, const struct shared_event *event,
                          struct buffer *out)
{
    if (event->origin == ORIGIN_NULL)
        buffer_format(out, "null");
    else if (type_is_callback(type))
        buffer_format(out, "callback");
    else if (type_is_char(type->target) && event->size > 0 && event->origin != ORIGIN_FREED)
        print_text(event, out);
    else if (event->origin == ORIGIN_OBJECT)
        buffer_format(out, "&<%u>", event->other);
    else if (event->origin == ORIGIN_HEAP)
        buffer_format(out, "heap block of %u bytes from <%u>", event->extent, event->other);
    else if (event->origin == ORIGIN_UNKNOWN)
        buffer_format(out, "%#" PRIx64, event->value);
    else
        buffer_format(out, "%s memory", event->origin == ORIGIN_FREED ? "freed" : "static");
    if (event->offset && (event->origin == ORIGIN_OBJECT || event->origin == ORIGIN_HEAP) &&
        !type_is_char(type->target))
        buffer_format(out, " + %u", event->offset);
}

static void print_data(const struct type *type, const struct member *field, const uint8_t *bytes,
                       size_t size, struct buffer *out);

static void print_fields(const struct type *type, const uint8_t *bytes, size_t size,
                         struct buffer *out)
{
    buffer_format(out, "{");
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct member *field = &type->members->items[i];
        buffer_append(out, ", ", i ? 2 : 0);
        if (field->offset >= size) {
            buffer_format(out, "...");
            break;
        }
        buffer_format(out, "%s: ", field->name);
        print_data(field->type, field, bytes + field->offset, size - field->offset, out);
    }
    buffer_format(out, "}");
}

static void print_numbers(const struct type *type, const uint8_t *bytes, size_t size,
                          struct buffer *out)
{
    struct number_format format = number_format_of(type);
    if (format.size < 2) {
        buffer_quote(out, bytes, size);
        return;
    }
    buffer_append(out, "{", format.is_list);
    for (size_t offset = 0; offset + format.size <= size; offset += format.size) {
        buffer_append(out, ", ", offset ? 2 : 0);
        number_print_roughly(format, bytes + offset, out);
    }
    buffer_append(out, "}", format.is_list);
}

// `size` is how much of the value was recorded.
static void print_data(const struct type *type, const struct member *field, const uint8_t *bytes,
                       size_t size, struct buffer *out)
{
    unsigned __int128 bits = 0;
    memcpy(&bits, bytes, MIN_OF(size, sizeof bits));
    bool is_bits = field && field->bit_width;
    if (type_is_integer(type))
        text_print_integer(type,
                           wire_extend((uint64_t)(bits >> (is_bits ? field->bit_offset : 0)),
                                       is_bits ? field->bit_width : type->size * 8,
                                       type->is_signed),
                           out);
    else if (type->kind == TYPE_POINTER)
        buffer_format(out, "%s", (uint64_t)bits ? "pointer" : "null");
    else if (type_is_record(type))
        print_fields(type, bytes, MIN_OF(size, type->size), out);
    else
        print_numbers(type, bytes, MIN_OF(size, type->size), out);
}

static void print_value(const struct type *type, const struct shared_event *event,
                        struct buffer *out)
{
    if (type->kind == TYPE_POINTER)
        print_pointer(type, event, out);
    else if (type_is_integer(type))
        text_print_integer(type, event->value, out);
    else
        print_data(type, NULL, event->bytes, event->size, out);
}

static void print_call(const struct prog *prog, const struct stmt *call,
                       const struct shared_event *first, const struct shared_event *end,
                       struct buffer *out)
{
    const struct function *function = call->function;
    buffer_format(out, "<%u> %s(", call->index, function->name);
    for (const struct shared_event *event = first; event < end; event++) {
        if (event->kind != EVENT_ARGUMENT || event->subject >= function->param_count)
            continue;
        buffer_append(out, ", ", event->subject ? 2 : 0);
        const struct stmt *source = call->operands[event->subject];
        // A handle is best known by the call that returned it.
        if (source->kind == STMT_CALL && source->type->kind == TYPE_POINTER && event->value &&
            !type_is_char(source->type->target))
            buffer_format(out, "<%u>", source->index);
        else
            print_value(function->params[event->subject].type, event, out);
    }
    buffer_format(out, ")");
    for (const struct shared_event *event = first; event < end; event++) {
        if (event->kind == EVENT_RESULT && function->result->kind != TYPE_VOID) {
            buffer_format(out, " = ");
            print_value(function->result, event, out);
        }
    }
    for (const struct shared_event *event = first; event < end; event++) {
        const struct type *type =
            event->subject < prog->count ? prog->stmts[event->subject]->type : NULL;
        if (event->kind == EVENT_WROTE && type) {
            buffer_format(out, "\n    now <%u> = ", event->subject);
            if (type->kind == TYPE_ARRAY && type_is_char(type->target))
                print_text(event, out);
            else if (type->kind == TYPE_ARRAY)
                print_numbers(type, event->bytes, event->size, out);
            else
                print_value(type, event, out);
        }
    }
    buffer_format(out, "\n");
}

static void print_fault(const struct prog *prog, const struct shared_fault *fault,
                        struct buffer *out)
{
    const struct stmt *call = fault_call(fault, prog);
    buffer_format(out, "fault at <%u>: %s: %s ", fault->statement, fault_kind_name(fault->kind),
                  call ? call->function->name : "the program");
    fault_describe(fault, out);
    buffer_format(out, "\n");
    for (uint32_t i = 0; i < fault->frame_count; i++)
        buffer_format(out, "    #%u %s+%#" PRIx64 "\n", i, fault->frames[i].module,
                      fault->frames[i].offset);
}

void trace_print(const struct prog *prog, const struct shared_run *run, struct buffer *out)
{
    const struct shared_event *event = run->events;
    const struct shared_event *end = event + run->event_count;
    uint32_t last = run->outcome == OUTCOME_DONE ? prog->count : run->statement;
    for (uint32_t i = 0; i < prog->count && i <= last; i++) {
        const struct shared_event *first = event;
        while (event < end && event->call <= i)
            event++;
        // A call that was not made has no arguments to show.
        bool skipped =
            i == last && (run->outcome == OUTCOME_FREED || run->outcome == OUTCOME_NO_VALUE);
        if (prog->stmts[i]->kind == STMT_CALL && !skipped)
            print_call(prog, prog->stmts[i], first, event, out);
    }
    if (run->outcome == OUTCOME_FAULT) {
        print_fault(prog, &run->fault, out);
    } else if (run->outcome != OUTCOME_DONE) {
        buffer_format(out, "stopped at <%u>: ", run->statement);
        fault_describe_outcome(run->outcome, out);
        buffer_format(out, "\n");
    }
}
