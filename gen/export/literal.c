// A float is written as a number only if that reads back as the same bytes.
#include "gen/export/parts.h"

#include "prog/text/number.h"
#include "prog/value.h"

#include <inttypes.h>
#include <string.h>

enum {
    LITERAL_COLUMNS = 64,
    LARGEST_NUMBER = 16,
};

const char *export_integer(struct exporter *exporter, const struct type *type, uint64_t bits)
{
    for (uint32_t i = 0; type->kind == TYPE_ENUM && i < type->members->count; i++)
        if ((uint64_t)type->members->items[i].value == bits)
            return type->members->items[i].name;
    if (exporter->is_cxx && type->kind == TYPE_BOOL)
        return bits ? "true" : "false";
    if (exporter->is_cxx && type->kind == TYPE_ENUM)
        return export_cast(exporter, type, TEXT(exporter, "%" PRId64, (int64_t)bits));
    if (!type->is_signed && bits > INT32_MAX)
        return TEXT(exporter, "0x%" PRIx64, bits);
    if ((int64_t)bits != INT64_MIN)
        return TEXT(exporter, "%" PRId64, (int64_t)bits);
    exporter_include(exporter, "stdint.h");
    return "INT64_MIN";
}

static bool is_printable(uint8_t byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t';
}

static size_t line_length(const uint8_t *bytes, size_t size)
{
    size_t length = 0;
    for (size_t columns = 0; length < size && columns < LITERAL_COLUMNS;) {
        columns += is_printable(bytes[length]) ? 1 : strlen("\\000");
        if (bytes[length++] == '\n' && size > LITERAL_COLUMNS / 4)
            break;
    }
    return length;
}

const char *export_string(struct exporter *exporter, const uint8_t *bytes, size_t size)
{
    struct buffer out = {0};
    if (line_length(bytes, size) == size) {
        buffer_quote(&out, bytes, size);
    } else {
        for (size_t at = 0, length; at < size; at += length) {
            length = line_length(bytes + at, size - at);
            buffer_format(&out, "\n    ");
            buffer_quote(&out, bytes + at, length);
        }
    }
    return buffer_finish(&out, &exporter->arena);
}

static const struct type *number_type(const struct value *value)
{
    return value->type->kind == TYPE_ARRAY ? value->type->target : value->type;
}

static uint32_t number_count(const struct value *value)
{
    return value->type->kind == TYPE_ARRAY && value->kind != VALUE_ZERO ? value_length(value) : 1;
}

static void copy_number(const struct value *value, uint32_t index, uint8_t bytes[LARGEST_NUMBER])
{
    size_t size = number_type(value)->size;
    memset(bytes, 0, LARGEST_NUMBER);
    if (value->kind != VALUE_ZERO && value->count)
        memcpy(bytes, value->bytes + index * size, MIN_OF(size, value->count - index * size));
}

bool export_has_literal(const struct value *value)
{
    const struct type *type = number_type(value);
    struct number_format format = number_format_of(type);
    if (type->kind != TYPE_FLOAT || !format.size)
        return type->kind == TYPE_INT;
    struct buffer text = {0};
    bool has = true;
    for (uint32_t i = 0; has && i < number_count(value); i++) {
        uint8_t bytes[LARGEST_NUMBER];
        copy_number(value, i, bytes);
        has = number_print(format, bytes, &text);
    }
    has = has && !strstr(buffer_text(&text), "-nan"); // C leaves the sign of -NAN open.
    buffer_free(&text);
    return has;
}

static const char *float_literal(struct exporter *exporter, const struct type *type,
                                 const uint8_t *bytes)
{
    struct buffer out = {0};
    number_print(number_format_of(type), bytes, &out);
    const char *text = buffer_finish(&out, &exporter->arena);
    if (strchr(text, 'n')) {
        exporter_include(exporter, "math.h");
        return TEXT(exporter, "%s%s", *text == '-' ? "-" : "",
                    strchr(text, 'i') ? "INFINITY" : "NAN");
    }
    const char *suffix = type->size == sizeof(float) ? "f" : "L";
    return TEXT(exporter, "%s%s%s", text, strpbrk(text, ".ep") ? "" : ".0",
                type->size == sizeof(double) ? "" : suffix);
}

static const char *number_literal(struct exporter *exporter, const struct value *value,
                                  uint32_t index)
{
    const struct type *type = number_type(value);
    uint8_t bytes[LARGEST_NUMBER];
    copy_number(value, index, bytes);
    if (type->kind == TYPE_FLOAT)
        return float_literal(exporter, type, bytes);
    if (type_is_byte(type) && !type->is_signed)
        return TEXT(exporter, "0x%02x", bytes[0]);
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return export_integer(exporter, type, wire_extend(bits, type->size * 8, type->is_signed));
}

static bool reads_as_text(const struct value *value)
{
    uint32_t printable = 0;
    for (uint32_t i = 0; i < value->count; i++)
        printable += is_printable(value->bytes[i]);
    return value->type->target->is_signed || printable >= value->count - value->count / 4;
}

const char *export_literal(struct exporter *exporter, const struct value *value)
{
    if (value->type->kind != TYPE_ARRAY)
        return number_literal(exporter, value, 0);
    if (value->kind == VALUE_STRING ||
        (type_is_byte(value->type->target) && reads_as_text(value))) {
        if (value->kind != VALUE_STRING || value->count == value->type->count)
            exporter_allow_if(exporter, "unterminated-string-initialization",
                              "__GNUC__ >= 15 || __clang_major__ >= 21");
        return export_string(exporter, value->bytes, value->count);
    }
    struct words numbers = {0};
    for (uint32_t i = 0; i < number_count(value); i++)
        words_add(&exporter->arena, &numbers, number_literal(exporter, value, i));
    return TEXT(exporter, "{%s}", exporter_list(exporter, &numbers, EXPORT_COLUMNS / 3));
}
