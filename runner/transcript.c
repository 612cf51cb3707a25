// Addresses differ from run to run, so a pointer is shown by what it points to.
#include "runner/transcript.h"

#include "api/names.h"

#include "prog/body.h"
#include "prog/generate/buffers.h"
#include "prog/text/number.h"
#include "prog/text/text.h"
#include "runner/fault.h"

#include <inttypes.h>
#include <string.h>

// The start of a value, as far as the harness recorded it.
struct sample {
    const uint8_t *bytes;
    size_t size;
    bool is_cut; // The object goes on.
};

// `size` bytes from `offset`, or with a size of 0 all the rest.
static struct sample part_of(struct sample whole, size_t offset, size_t size)
{
    offset = MIN_OF(offset, whole.size);
    size_t rest = whole.size - offset;
    if (size && size <= rest)
        return (struct sample){whole.bytes + offset, size, false};
    return (struct sample){whole.bytes + offset, rest, whole.is_cut || size > 0};
}

// The zeros at the end of a char array are only its terminator and spare room.
static void print_bytes(struct sample sample, bool is_text, struct buffer *out)
{
    size_t size = sample.size;
    while (is_text && size > 0 && !sample.bytes[size - 1])
        size--;
    buffer_quote(out, sample.bytes, size);
    if (sample.is_cut && size == sample.size)
        buffer_format(out, "...");
}

static void print_data(const struct type *type, struct sample sample, struct buffer *out);

static void print_bit_field(const struct member *field, struct sample sample, struct buffer *out)
{
    unsigned __int128 bits = 0;
    memcpy(&bits, sample.bytes, MIN_OF(sample.size, sizeof bits));
    uint64_t low = (uint64_t)(bits >> field->bit_offset);
    if (sample.is_cut || !type_is_integer(field->type))
        buffer_format(out, "...");
    else
        text_print_integer(field->type, wire_extend(low, field->bit_width, field->type->is_signed),
                           out);
}

// As in C, the fields of an anonymous member count as its owner's.
static void print_fields(const struct type *type, struct sample sample, struct buffer *out)
{
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct member *field = &type->members->items[i];
        size_t bits = field->bit_width ? field->bit_offset + field->bit_width : 0;
        struct sample part =
            part_of(sample, field->offset, bits ? (bits + 7) / 8 : field->type->size);
        buffer_append(out, ", ", i ? 2 : 0);
        if (part.is_cut && !part.size) {
            buffer_format(out, "...");
            return;
        }
        if (field->anonymous && type_is_record(field->type)) {
            print_fields(field->type, part, out);
            continue;
        }
        buffer_format(out, "%s: ", field->name);
        if (bits)
            print_bit_field(field, part, out);
        else
            print_data(field->type, part, out);
    }
}

static void print_elements(const struct type *element, struct sample sample, struct buffer *out)
{
    if (type_is_byte(element)) {
        print_bytes(sample, type_is_char(element), out);
        return;
    }
    size_t offset = 0;
    buffer_format(out, "{");
    for (; element->size && offset < sample.size; offset += element->size) {
        buffer_append(out, ", ", offset ? 2 : 0);
        print_data(element, part_of(sample, offset, element->size), out);
    }
    if (sample.is_cut && offset == sample.size)
        buffer_format(out, "%s...", offset ? ", " : "");
    buffer_format(out, "}");
}

void transcript_print_scalar(const struct type *type, const uint8_t *bytes, struct buffer *out)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, MIN_OF(type->size, sizeof bits));
    struct number_format format = number_format_of(type);
    if (type_is_integer(type)) {
        text_print_integer(type, wire_extend(bits, type->size * 8, type->is_signed), out);
    } else if (type->kind == TYPE_POINTER) {
        buffer_format(out, "%s", bits ? "pointer" : "null");
    } else if (!format.size) {
        buffer_quote(out, bytes, type->size);
    } else {
        buffer_append(out, "{", format.is_list);
        for (size_t offset = 0; offset < type->size; offset += format.size) {
            buffer_append(out, ", ", offset ? 2 : 0);
            number_print_roughly(format, bytes + offset, out);
        }
        buffer_append(out, "}", format.is_list);
    }
}

static void print_data(const struct type *type, struct sample sample, struct buffer *out)
{
    if (type_is_record(type)) {
        buffer_format(out, "{");
        print_fields(type, sample, out);
        buffer_format(out, "}");
    } else if (type->kind == TYPE_ARRAY) {
        print_elements(type->target, sample, out);
    } else if (sample.size < type->size) {
        buffer_format(out, "...");
    } else {
        transcript_print_scalar(type, sample.bytes, out);
    }
}

// What a statement's object holds, from an event that records its start.
static void print_object(const struct stmt *stmt, const struct shared_event *event, uint64_t size,
                         struct buffer *out)
{
    print_data(stmt->type, (struct sample){event->bytes, event->size, event->size < size}, out);
}

static void print_string(const struct shared_event *event, struct buffer *out)
{
    size_t length = strnlen((const char *)event->bytes, event->size);
    print_bytes((struct sample){event->bytes, length, length == SHARED_EVENT_BYTES}, true, out);
}

// A string stands for itself. Any other object is named, with what it holds.
static void print_address(const struct stmt *owner, const struct shared_event *event,
                          struct buffer *out)
{
    if (owner->value.kind == VALUE_STRING) {
        print_string(event, out);
    } else if (event->offset) {
        buffer_format(out, "&<%u> + %u", owner->index, event->offset);
    } else {
        buffer_format(out, "&<%u> ", owner->index);
        print_object(owner, event, event->extent, out);
    }
}

static void print_pointer(const struct prog *prog, const struct type *type,
                          const struct shared_event *event, struct buffer *out)
{
    const struct stmt *owner = event->origin == ORIGIN_OBJECT && event->other < prog->count
                                   ? prog->stmts[event->other]
                                   : NULL;
    if (event->origin == ORIGIN_NULL) {
        buffer_format(out, "null");
    } else if (type_is_callback(type)) {
        buffer_format(out, "callback");
    } else if (owner && owner->kind != STMT_FILE && owner->type) {
        print_address(owner, event, out);
    } else if (type_is_char(type->target) && event->size > 0) {
        print_string(event, out);
    } else if (event->origin == ORIGIN_HEAP) {
        buffer_format(out, "heap block of %u bytes from <%u>", event->extent, event->other);
        if (event->offset)
            buffer_format(out, " + %u", event->offset);
    } else if (event->origin == ORIGIN_FREED || event->origin == ORIGIN_STATIC) {
        buffer_format(out, "%s memory", event->origin == ORIGIN_FREED ? "freed" : "static");
    } else {
        buffer_format(out, "%#" PRIx64, event->value);
    }
}

static void print_value(const struct prog *prog, const struct type *type,
                        const struct shared_event *event, struct buffer *out)
{
    if (type->kind == TYPE_POINTER)
        print_pointer(prog, type, event, out);
    else
        print_data(type, part_of((struct sample){event->bytes, event->size, false}, 0, type->size),
                   out);
}

static void print_argument(const struct prog *prog, const struct stmt *call,
                           const struct shared_event *event, struct buffer *out)
{
    const struct stmt *source = call->operands[event->subject];
    // A handle or a stream is best known by the statement that made it.
    if (source->kind != STMT_LOAD && source->type->kind == TYPE_POINTER && event->value &&
        !type_is_char(source->type->target))
        buffer_format(out, "<%u>", source->index);
    else
        print_value(prog, call->function->params[event->subject].type, event, out);
}

static void print_written(const struct prog *prog, const struct shared_event *event,
                          struct buffer *out)
{
    const struct stmt *stmt = event->subject < prog->count ? prog->stmts[event->subject] : NULL;
    if (!stmt || !stmt->type)
        return;
    buffer_format(out, "\n    now <%u> = ", stmt->index);
    if (stmt->type->kind == TYPE_POINTER) {
        print_pointer(prog, stmt->type, event, out);
        return;
    }
    // The size of an array with factors is not known here.
    uint64_t size = stmt_is_array(stmt) && stmt->operand_count
                        ? event->size + (event->size == SHARED_EVENT_BYTES)
                        : stmt_unit_size(stmt) * stmt_count(stmt);
    print_object(stmt, event, size, out);
}

static void print_call(const struct prog *prog, const struct stmt *call,
                       const struct shared_event *first, const struct shared_event *end,
                       struct buffer *out)
{
    const struct function *function = call->function;
    buffer_format(out, "<%u> %.*s(", call->index, (int)name_stem_size(function->name),
                  function->name);
    uint32_t shown = 0;
    for (const struct shared_event *event = first; event < end; event++) {
        if (event->kind == EVENT_ARGUMENT && event->subject < function->param_count) {
            buffer_append(out, ", ", shown++ ? 2 : 0);
            print_argument(prog, call, event, out);
        }
    }
    if (shown < function->param_count) // The record of events is full.
        buffer_format(out, "%s...", shown ? ", " : "");
    for (uint32_t i = 0; i < call->extra_count; i++)
        buffer_format(out, ", <%u>", call->operands[call->operand_count + i]->index);
    buffer_format(out, ")");
    for (const struct shared_event *event = first; event < end; event++) {
        if (event->kind == EVENT_RESULT && event->has_thrown) {
            buffer_format(out, " threw an exception");
        } else if (event->kind == EVENT_RESULT && function->result->kind != TYPE_VOID) {
            buffer_format(out, " = ");
            print_value(prog, function->result, event, out);
        } else if (event->kind == EVENT_WROTE) {
            print_written(prog, event, out);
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
    if (fault->allocation)
        buffer_format(out, "  allocated in <%u>:\n", fault->allocator);
    for (uint32_t i = 0; i < fault->frame_count; i++)
        buffer_format(out, "    #%u %s+%#" PRIx64 "\n", i, fault->frames[i].module,
                      fault->frames[i].offset);
}

static void print_loop(const struct prog *prog, const struct shared_event *event,
                       const struct shared_event *end, struct buffer *out)
{
    while (event < end) {
        const struct shared_event *mark = event++;
        while (event < end && event->kind != EVENT_REPEAT)
            event++;
        if (mark->kind != EVENT_REPEAT || mark->subject >= prog->count ||
            prog->stmts[mark->subject]->kind != STMT_CALL)
            continue;
        buffer_format(out, "<%u> again ", mark->call);
        print_call(prog, prog->stmts[mark->subject], mark + 1, event, out);
    }
}

void transcript_print(const struct prog *prog, const struct shared_run *run, struct buffer *out)
{
    const struct shared_event *event = run->events;
    const struct shared_event *end = event + run->event_count;
    uint32_t last = run->outcome == OUTCOME_DONE ? prog->count : run->statement;
    for (uint32_t i = 0; i < prog->count && i <= last; i++) {
        const struct shared_event *first = event;
        while (event < end && event->call <= i)
            event++;
        // A call that was not made has no arguments to show.
        bool skipped = i == last && outcome_info[run->outcome].skips_call;
        if (prog->stmts[i]->kind == STMT_CALL && !skipped)
            print_call(prog, prog->stmts[i], first, event, out);
        else if (prog->stmts[i]->kind == STMT_REPEAT)
            print_loop(prog, first, event, out);
        else if (prog->stmts[i]->kind == STMT_ENTER && i < last)
            buffer_format(out, "<%u> inside the callback <%u>:\n", i,
                          body_callback(prog->stmts[i])->index);
    }
    if (run->outcome == OUTCOME_FAULT) {
        print_fault(prog, &run->fault, out);
    } else if (last < prog->count && prog->stmts[last]->kind == STMT_ENTER) {
        buffer_format(out, "stopped at <%u>: the callback was not called\n", last);
    } else if (run->outcome != OUTCOME_DONE) {
        buffer_format(out, "stopped at <%u>: %s\n", run->statement,
                      outcome_info[run->outcome].phrase);
    }
}

const struct shared_run *transcript_run(struct runner *runner, struct runner *silent,
                                        const struct prog *prog, const struct rules *rules,
                                        struct error *error)
{
    static const unsigned checks[] = {RUN_EXACT, RUN_LEAKS, RUN_FILLS};
    // It measures nothing, so any one call must fit in the time.
    struct run_request request = {prog, .flags = RUN_OBSERVE | RUN_FRESH, NEED_MOST_MS,
                                  .rules = rules};
    const struct shared_run *run = runner_run(runner, request, error);
    for (size_t i = 0; run && !outcome_info[run->outcome].has_record && i < COUNT_OF(checks); i++) {
        request.flags = RUN_OBSERVE | RUN_FRESH | checks[i];
        const struct shared_run *checked = runner_run(silent, request, error);
        if (!checked || (checked->outcome == OUTCOME_FAULT && checked->fault.kind != FAULT_TIMEOUT))
            return checked;
    }
    return run;
}
