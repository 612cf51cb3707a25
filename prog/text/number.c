#include "prog/text/number.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST = 16,
    // The rest of an x87 long double is padding.
    LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double),
};

static uint32_t float_size(const char *name)
{
    if (strcmp(name, "long double") == 0)
        return sizeof(long double);
    if (strcmp(name, "double") == 0)
        return sizeof(double);
    return strcmp(name, "float") == 0 ? sizeof(float) : 0;
}

struct number_format number_format_of(const struct type *type)
{
    static const char complex[] = "_Complex ";
    struct number_format format = {.is_list = type->kind == TYPE_ARRAY};
    type = (format.is_list ? type->target : type)->canon;
    bool is_complex = strncmp(type->name, complex, strlen(complex)) == 0;
    if (type->kind == TYPE_INT || strcmp(type->name, "__int128") == 0 ||
        strcmp(type->name, "unsigned __int128") == 0) {
        format.size = type->size;
        format.is_signed = type->kind == TYPE_INT ? type->is_signed : type->name[0] != 'u';
    } else {
        format.size = float_size(type->name + (is_complex ? strlen(complex) : 0));
        format.is_float = true;
        format.is_list |= is_complex;
    }
    if (format.size > LARGEST || format.size * (is_complex ? 2 : 1) != type->size)
        format.size = 0;
    return format;
}

void number_store_float(struct number_format format, long double number, uint8_t *bytes)
{
    memset(bytes, 0, format.size);
    if (format.size == sizeof(float))
        memcpy(bytes, &(float){(float)number}, sizeof(float));
    else if (format.size == sizeof(double))
        memcpy(bytes, &(double){(double)number}, sizeof(double));
    else
        memcpy(bytes, &number, LONG_DOUBLE_BYTES);
}

void number_clear_padding(struct number_format format, uint8_t *bytes, size_t size)
{
    if (!format.is_float || format.size != sizeof(long double))
        return;
    for (size_t at = 0; at + format.size <= size; at += format.size)
        memset(bytes + at + LONG_DOUBLE_BYTES, 0, format.size - LONG_DOUBLE_BYTES);
}

static long double load_float(struct number_format format, const uint8_t *bytes)
{
    union {
        float narrow;
        double plain;
        long double wide;
    } number = {0};
    memcpy(&number, bytes, format.size);
    if (format.size == sizeof(float))
        return number.narrow;
    return format.size == sizeof(double) ? number.plain : number.wide;
}

// Each width has its own conversion, because rounding twice can give another number.
static char *parse_float(struct number_format format, const char *text, uint8_t *bytes)
{
    char *end = NULL;
    long double number = strtold(text, &end);
    if (format.size == sizeof(float))
        number = strtof(text, NULL);
    else if (format.size == sizeof(double))
        number = strtod(text, NULL);
    number_store_float(format, number, bytes);
    return end;
}

// With the fewest digits that say it exactly.
static bool print_float(struct number_format format, const uint8_t *bytes, struct buffer *out)
{
    char text[64];
    uint8_t again[LARGEST];
    for (int digits = FLT_DIG; digits <= LDBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, load_float(format, bytes));
        parse_float(format, text, again);
        if (memcmp(bytes, again, format.size) == 0) {
            buffer_format(out, "%s", text);
            return true;
        }
    }
    return false;
}

static void print_magnitude(unsigned __int128 number, struct buffer *out)
{
    if (number >= 10)
        print_magnitude(number / 10, out);
    buffer_append(out, &"0123456789"[number % 10], 1);
}

bool number_print(struct number_format format, const uint8_t *bytes, struct buffer *out)
{
    if (format.is_float)
        return print_float(format, bytes, out);
    bool negative = format.is_signed && bytes[format.size - 1] & 0x80;
    unsigned __int128 number = negative ? ~(unsigned __int128)0 : 0;
    memcpy(&number, bytes, format.size);
    buffer_append(out, "-", negative);
    print_magnitude(negative ? 0 - number : number, out);
    return true;
}

void number_print_roughly(struct number_format format, const uint8_t *bytes, struct buffer *out)
{
    uint8_t clean[LARGEST];
    memcpy(clean, bytes, format.size);
    if (format.is_float)
        number_store_float(format, load_float(format, bytes), clean);
    if (!number_print(format, clean, out))
        buffer_format(out, "nan");
}

static bool scan_float(struct number_format format, struct scanner *scanner, uint8_t *bytes)
{
    char text[128];
    size_t length = 0;
    scan_peek(scanner);
    for (const char *c = scanner->next; c < scanner->end && length + 1 < sizeof text; c++) {
        if (!isalnum((unsigned char)*c) && *c != '.' && *c != '+' && *c != '-')
            break;
        text[length++] = *c;
    }
    text[length] = 0;
    const char *end = parse_float(format, text, bytes);
    if (end == text || (*end && (end[1] || !strchr("fFlL", *end))))
        return scan_expected(scanner, "a number");
    if (isinf(load_float(format, bytes)) && !strcasestr(text, "inf"))
        return scan_fail(scanner, "this number is too large for its type");
    scanner->next += length;
    return !scanner->failed;
}

bool number_fits(__int128 number, unsigned width)
{
    return width >= 127 ||
           (number >= -((__int128)1 << (width - 1)) && number < (__int128)1 << width);
}

bool number_scan(struct number_format format, struct scanner *scanner, struct buffer *out)
{
    uint8_t *bytes = buffer_reserve(out, format.size);
    out->size += format.size;
    if (format.is_float)
        return scan_float(format, scanner, bytes);
    scan_peek(scanner);
    const char *position = scanner->token;
    __int128 number = 0;
    if (!(format.size == LARGEST ? scan_wide_integer(scanner, &number)
                                 : scan_integer(scanner, NULL, &number)))
        return false;
    memcpy(bytes, &number, format.size);
    return number_fits(number, format.size * 8) ||
           scan_fail_at(scanner, position, "the number does not fit in %u bits", format.size * 8);
}

bool number_is_extreme(struct number_format format, const uint8_t *bytes, size_t size)
{
    if (!format.size || size < format.size)
        return false;
    long double number = load_float(format, bytes);
    return !(number > INT32_MIN && number < INT32_MAX);
}
