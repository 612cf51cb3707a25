#include "prog/format.h"

#include "api/lexicon.h"

#include <string.h>

enum {
    MOST_DIGITS = 3,
};

static bool is_one_of(const uint8_t *at, const uint8_t *end, const char *set)
{
    return at < end && *at && strchr(set, *at);
}

static const uint8_t *skip(const uint8_t *at, const uint8_t *end, const char *set, unsigned most)
{
    for (; most > 0 && is_one_of(at, end, set); most--)
        at++;
    return at;
}

static bool suits(uint8_t letter, bool is_long, const struct stmt *argument)
{
    const struct type *type = argument->type;
    if (strchr("fgeEG", letter))
        return !is_long && type->kind == TYPE_FLOAT;
    if (letter != 's')
        return type_is_integer(type) && (type->size == sizeof(int64_t)) == is_long &&
               !(is_long && letter == 'c');
    const struct value *value = &argument->value;
    return !is_long && argument->kind == STMT_LOAD && value->kind == VALUE_ADDRESS &&
           !value->place.step_count && value->place.stmt->value.kind == VALUE_STRING;
}

bool format_is_matched(const uint8_t *text, uint32_t size, const struct stmt *call)
{
    const uint8_t *end = text + size;
    uint32_t used = 0;
    for (const uint8_t *at = text; at < end; at++) {
        if (*at != '%')
            continue;
        if (!call || !call->extra_count)
            return false;
        if (is_one_of(++at, end, "%"))
            continue;
        at = skip(skip(at, end, "-+ #0", MOST_DIGITS), end, "0123456789", MOST_DIGITS);
        if (is_one_of(at, end, "."))
            at = skip(at + 1, end, "0123456789", MOST_DIGITS);
        bool is_long = is_one_of(at, end, "l");
        at = skip(at, end, "l", 2);
        if (!is_one_of(at, end, "diuxXocsfgeEG") || used == call->extra_count ||
            !suits(*at, is_long, call->operands[call->operand_count + used++]))
            return false;
    }
    return true;
}

bool format_is_printf(const struct function *function)
{
    bool is_marked = false;
    for (uint32_t i = 0; i < function->param_count; i++)
        is_marked |= function->params[i].is_format;
    return !name_means(function->name, MEANING_SCANNER) &&
           (is_marked || name_means(function->name, MEANING_PRINTER));
}
