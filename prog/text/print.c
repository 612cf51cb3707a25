// Prints a program as text that parses back to the same program.
#include "prog/loop.h"
#include "prog/text/number.h"
#include "prog/text/text.h"
#include "prog/value.h"

#include <inttypes.h>

const char *const text_test_names[TEST_KINDS] = {"non_null", "eq",   "ne",   "lt",
                                                 "ge",       "same", "alike"};
const char *const text_failure_names[FAILURES] = {"", "allocation", "read", "write"};
const char *const text_behaviour_names[CALLBACK_BEHAVIOURS] = {
    "",       "noreturn", "returns", "reads", "writes", "allocates",
    "drains", "seeks",    "moves",   "skips", "tells",  "measures"};
const char *const text_form_names[FILE_FORMS] = {"path", "stream", "descriptor", "folder",
                                                 "socket"};

static void print_place(const struct place *place, struct buffer *out)
{
    buffer_format(out, "<%u>", place->stmt->index);
    const struct type *type = place->stmt->type;
    for (uint32_t i = 0; i < place->step_count; i++) {
        uint32_t step = place->steps[i];
        buffer_format(out, "%s", i ? "." : "[");
        if (type_is_record(type))
            buffer_format(out, "%s", type->members->items[step].name);
        else
            buffer_format(out, "%u", step);
        type = type_step(type, step);
    }
    buffer_append(out, "]", place->step_count > 0);
}

void text_print_integer(const struct type *type, uint64_t bits, struct buffer *out)
{
    for (uint32_t i = 0; type->kind == TYPE_ENUM && i < type->members->count; i++) {
        if ((uint64_t)type->members->items[i].value == bits) {
            buffer_format(out, "%s", type->members->items[i].name);
            return;
        }
    }
    if (type->is_signed)
        buffer_format(out, "%" PRId64, (int64_t)bits);
    else
        buffer_format(out, "%" PRIu64, bits);
}

static void print_integer(const struct value *value, struct buffer *out)
{
    text_print_integer(value->type, value->bits, out);
    if (value->domain == DOMAIN_NON_ZERO) {
        buffer_format(out, " non_zero");
    } else if (value->domain == DOMAIN_INDEX) {
        buffer_format(out, " below len(<%u>)", value->place.stmt->index);
    } else if (value->domain == DOMAIN_RANGE) {
        buffer_format(out, " in ");
        text_print_integer(value->type, value->low, out);
        buffer_format(out, "..");
        text_print_integer(value->type, value->high, out);
    }
}

static bool print_numbers(const struct value *value, struct buffer *out)
{
    struct number_format format = number_format_of(value->type);
    if (format.size < 2 || value->count % format.size)
        return false;
    buffer_append(out, "{", format.is_list);
    for (uint32_t offset = 0; offset < value->count; offset += format.size) {
        buffer_append(out, ", ", offset ? 2 : 0);
        if (!number_print(format, value->bytes + offset, out))
            return false;
    }
    buffer_append(out, "}", format.is_list);
    return true;
}

static void print_bytes(const struct value *value, struct buffer *out)
{
    size_t start = out->size;
    if (!print_numbers(value, out)) {
        out->size = start;
        buffer_quote(out, value->bytes, value->count);
    }
    bool fixed = value->domain == DOMAIN_FIXED;
    if (value->kind == VALUE_STRING && value->capacity != value_usual_capacity(value->count, fixed))
        buffer_format(out, " capacity %u", value->capacity);
}

static void print_value(const struct value *value, struct buffer *out);

// Whether a group's text would read back as raw bytes, being only a list of plain numbers.
static bool looks_raw(const struct value *group)
{
    for (uint32_t i = 0; i < group->count; i++) {
        const struct value *item = &group->items[i];
        if (!value_is_blank(item) &&
            (item->domain != DOMAIN_ANY || value_traits[item->kind].refers))
            return false;
    }
    return type_is_plain_data(group->type);
}

static void print_group(const struct value *value, struct buffer *out)
{
    bool is_record = type_is_record(value->type);
    bool numbered = !is_record && looks_raw(value);
    const char *separator = "{";
    for (uint32_t i = 0, length = value_length(value); i < length; i++) {
        if ((is_record || numbered) && value_is_blank(&value->items[i]))
            continue;
        buffer_format(out, "%s", separator);
        if (is_record)
            buffer_format(out, "%s: ", value->type->members->items[i].name);
        else if (numbered)
            buffer_format(out, "%u: ", i);
        print_value(&value->items[i], out);
        separator = ", ";
    }
    buffer_format(out, "}");
}

static void print_value(const struct value *value, struct buffer *out)
{
    if (value_is_blank(value)) {
        buffer_format(out, "%s", value->type->kind == TYPE_POINTER ? "null" : "{}");
        return;
    }
    if (value->domain == DOMAIN_FIXED)
        buffer_format(out, "const ");
    switch (value->kind) {
    case VALUE_INT:
        print_integer(value, out);
        break;
    case VALUE_GROUP:
        print_group(value, out);
        break;
    case VALUE_ADDRESS:
    case VALUE_READ:
        buffer_append(out, "&", value->kind == VALUE_ADDRESS);
        print_place(&value->place, out);
        break;
    case VALUE_CALLBACK:
        buffer_format(out, "callback%s%s", value->behaviour ? " " : "",
                      text_behaviour_names[value->behaviour]);
        if (wire_callback_refers(value->behaviour))
            buffer_format(out, " <%u>", value->place.stmt->index);
        break;
    default:
        if (value_traits[value->kind].word)
            buffer_format(out, "%s(<%u>)", value_traits[value->kind].word,
                          value->place.stmt->index);
        else
            print_bytes(value, out);
    }
}

static void print_operands(const struct stmt *stmt, const char *separator, struct buffer *out)
{
    for (uint32_t i = 0; i < stmt->operand_count + stmt->extra_count; i++)
        buffer_format(out, "%s<%u>", i ? separator : "", stmt->operands[i]->index);
}

static void print_array_type(const struct stmt *stmt, struct buffer *out)
{
    const struct type *element = stmt->type->target;
    buffer_format(out, "%.*s[", (int)element->hole, element->name);
    print_operands(stmt, " * ", out);
    if (stmt->operand_count && stmt->count != 1)
        buffer_format(out, " * %u", stmt->count);
    else if (!stmt->operand_count && stmt->value.kind != VALUE_STRING)
        buffer_format(out, "%u", stmt->count);
    buffer_format(out, "]%s", element->name + element->hole);
}

static void print_load(const struct stmt *stmt, struct buffer *out)
{
    buffer_format(out, "%s", stmt->flags & STMT_HEAP ? "malloc " : "");
    if (stmt_is_array(stmt))
        print_array_type(stmt, out);
    else if (stmt->type->kind == TYPE_ARRAY && !stmt->type->alias_of)
        buffer_format(out, "(%s)", stmt->type->name);
    else
        buffer_format(out, "%s", stmt->type->name);
    buffer_format(out, " = ");
    print_value(&stmt->value, out);
}

static void print_loop(const struct stmt *loop, struct buffer *out)
{
    uint32_t length = loop_length(loop);
    buffer_format(out, "%u (", loop->count);
    for (uint32_t i = 0; i < length; i++)
        buffer_format(out, "%s<%u>", i ? ", " : "", loop->operands[i]->index);
    buffer_format(out, ")%s", loop->variant == LOOP_UNTIL_CHANGED ? " until changed" : "");
    if (loop->flags & STMT_FEEDS)
        buffer_format(out, " feed <%u> from <%u>", loop->operands[length]->index,
                      loop->operands[length + 1]->index);
}

void text_print_stmt(const struct stmt *stmt, struct buffer *out)
{
    buffer_format(out, "<%u> %s ", stmt->index, stmt_traits[stmt->kind].word);
    switch (stmt->kind) {
    case STMT_LOAD:
        print_load(stmt, out);
        break;
    case STMT_CALL:
        buffer_format(out, "%s %s(", stmt->function->name, stmt_is_tracked(stmt) ? "? " : "");
        print_operands(stmt, ", ", out);
        buffer_format(out, ")");
        if (stmt_has_failure(stmt))
            buffer_format(out, " failing %s %u", text_failure_names[stmt->variant], stmt->count);
        break;
    case STMT_UPDATE:
        print_place(&stmt->place, out);
        buffer_format(out, " = %s", stmt->flags & STMT_ADDRESS ? "&" : "");
        print_operands(stmt, "", out);
        break;
    case STMT_REPEAT:
        print_loop(stmt, out);
        break;
    case STMT_ENTER:
        print_operands(stmt, " during ", out);
        break;
    case STMT_ARGUMENT:
        buffer_format(out, "%u", stmt->count);
        if (stmt->flags & STMT_ELEMENT)
            buffer_format(out, "[%u]", stmt->element);
        buffer_format(out, " of <%u>", stmt->operands[0]->index);
        break;
    case STMT_ASSERT:
        buffer_format(out, "%s%s(",
                      stmt->flags & STMT_FATAL && !wire_test_ends_trip(stmt->variant) ? "fatal "
                                                                                      : "",
                      text_test_names[stmt->variant]);
        print_operands(stmt, ", ", out);
        buffer_format(out, ")");
        break;
    default:
        buffer_format(out, "%s", stmt->flags & STMT_WRITE ? "write" : "read ");
        print_operands(stmt, "", out);
        if (stmt->variant != FILE_PATH)
            buffer_format(out, " as %s", text_form_names[stmt->variant]);
    }
}

void text_print(const struct prog *prog, struct buffer *out)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        text_print_stmt(prog->stmts[i], out);
        buffer_append(out, "\n", 1);
    }
}
