// Parses values. The type is always known beforehand, and says what may come.
#include "prog/text/number.h"
#include "prog/text/parse.h"
#include "prog/text/text.h"
#include "prog/value.h"

#include <ctype.h>
#include <string.h>

struct stmt *parse_label(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    uint32_t label = 0;
    if (scan_peek(scanner) != '<')
        scan_expected(scanner, "an earlier statement, such as <0>");
    const char *position = scanner->token;
    if (!scan_accept(scanner, "<") || !scan_count(scanner, UINT32_MAX, &label) ||
        !scan_expect(scanner, ">"))
        return NULL;
    struct stmt *stmt = table_get(&parser->labels, label);
    if (!stmt)
        scan_report(scanner, position, "no earlier statement is <%u>", label);
    return scanner->failed ? NULL : stmt;
}

struct stmt *parse_reference(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    scan_peek(scanner);
    const char *position = scanner->token;
    struct stmt *stmt = parse_label(parser);
    if (stmt && (!stmt->type || stmt->type->kind == TYPE_VOID))
        scan_report(scanner, position, "%.*s has no value", (int)(scanner->next - position),
                    position);
    return scanner->failed ? NULL : stmt;
}

static bool parse_step(struct parser *parser, struct place *place)
{
    struct scanner *scanner = &parser->scanner;
    const struct type *type = place_type(place);
    if (type_is_record(type))
        return scan_field(scanner, type, place->steps, &place->step_count, LIMIT_NESTING);
    if (place->step_count >= LIMIT_NESTING)
        return scan_fail(scanner, "a path may have %d steps at most", LIMIT_NESTING);
    uint32_t *step = &place->steps[place->step_count++];
    *step = 0;
    // As with C's arrow, a field's name alone goes through a pointer.
    bool arrow = !isdigit((unsigned char)scan_peek(scanner)) && type->kind == TYPE_POINTER &&
                 type_is_record(type->target) && type->target->size;
    if (arrow)
        return parse_step(parser, place);
    return scan_count(scanner, LIMIT_OBJECT_SIZE, step) &&
           (type_step(type, *step) ||
            scan_fail(scanner, "%s has no element %u", type->name, *step));
}

bool parse_place(struct parser *parser, struct place *place)
{
    struct scanner *scanner = &parser->scanner;
    *place = (struct place){parse_reference(parser), NULL, 0};
    if (!place->stmt || !scan_accept(scanner, "["))
        return place->stmt;
    place->steps = arena_alloc(&parser->prog->arena, LIMIT_NESTING * sizeof *place->steps);
    do {
        if (!parse_step(parser, place))
            return false;
    } while (scan_accept(scanner, "."));
    return scan_expect(scanner, "]");
}

static bool parse_bits(struct parser *parser, const struct value *value, uint64_t *bits)
{
    struct scanner *scanner = &parser->scanner;
    scan_peek(scanner);
    const char *position = scanner->token;
    __int128 number = 0;
    if (!scan_integer(scanner, value->type, &number))
        return false;
    *bits = wire_extend((uint64_t)number, value_width(value), value->type->is_signed);
    return number_fits(number, value_width(value)) ||
           scan_fail_at(scanner, position, "the number does not fit in %s%s",
                        value->bit_width ? "this bit-field of " : "", value->type->name);
}

// `(<n>)`.
static bool parse_operand(struct parser *parser, struct value *value)
{
    return scan_expect(&parser->scanner, "(") && (value->place.stmt = parse_reference(parser)) &&
           scan_expect(&parser->scanner, ")");
}

static bool parse_integer(struct parser *parser, struct value *value, bool fixed)
{
    struct scanner *scanner = &parser->scanner;
    value->kind = VALUE_INT;
    if (!parse_bits(parser, value, &value->bits))
        return false;
    if (fixed) {
        value->domain = DOMAIN_FIXED;
    } else if (scan_accept(scanner, "non_zero")) {
        value->domain = DOMAIN_NON_ZERO;
    } else if (scan_accept(scanner, "below")) {
        value->domain = DOMAIN_INDEX;
        return scan_expect(scanner, "len") && parse_operand(parser, value);
    } else if (scan_accept(scanner, "in")) {
        value->domain = DOMAIN_RANGE;
        return parse_bits(parser, value, &value->low) && scan_expect(scanner, "..") &&
               parse_bits(parser, value, &value->high);
    }
    return true;
}

// Takes an opening brace or bracket, and gives what must close it; else NULL.
static const char *accept_open(struct scanner *scanner)
{
    if (scan_accept(scanner, "{"))
        return "}";
    return scan_accept(scanner, "[") ? "]" : NULL;
}

// Whether another item follows in a list, which may end in a comma.
static bool list_goes_on(struct scanner *scanner, const char *close, bool first)
{
    if (!first && !scan_accept(scanner, ",")) {
        scan_expect(scanner, close);
        return false;
    }
    return !scan_accept(scanner, close) && !scanner->failed;
}

static bool parse_numbers(struct parser *parser, struct value *value)
{
    struct scanner *scanner = &parser->scanner;
    struct number_format format = number_format_of(value->type);
    if (!format.size)
        return scan_expected(scanner, "a string of the value's bytes");
    struct buffer bytes = {0};
    const char *start = scanner->token;
    const char *close = format.is_list ? accept_open(scanner) : NULL;
    if (format.is_list && !close)
        scan_expected(scanner, "a string or a list in braces");
    else if (!close)
        number_scan(format, scanner, &bytes);
    for (bool first = true; close && list_goes_on(scanner, close, first); first = false)
        if (number_scan(format, scanner, &bytes) && bytes.size >= LIMIT_FILE_SIZE)
            scan_report(scanner, start, "a value must have fewer than %d bytes", LIMIT_FILE_SIZE);
    value_set_bytes(value, &parser->prog->arena, bytes.data, bytes.size);
    buffer_free(&bytes);
    return !scanner->failed;
}

static bool parse_bytes(struct parser *parser, struct value *value, bool fixed)
{
    struct scanner *scanner = &parser->scanner;
    if (scan_peek(scanner) != '"')
        parse_numbers(parser, value);
    else if (scan_string(scanner))
        value_set_bytes(value, &parser->prog->arena, scanner->bytes.data, scanner->bytes.size);
    value->domain = fixed ? DOMAIN_FIXED : DOMAIN_ANY;
    return !scanner->failed;
}

static void skip_character_literal(struct scanner *scanner)
{
    for (scanner->next++; scanner->next < scanner->end;) {
        char c = *scanner->next++;
        if (c == '\'')
            return;
        scanner->next += c == '\\' && scanner->next < scanner->end;
    }
}

// Whether the list that comes next is more than plain numbers, and so is a group.
static bool list_is_group(const struct scanner *scanner)
{
    struct scanner ahead = *scanner;
    ahead.error = NULL;
    if (!accept_open(&ahead))
        return false;
    for (char c; (c = scan_peek(&ahead)) && c != '}' && c != ']';) {
        if (strchr("<:{[\"", c))
            return true;
        if (scan_at_word(&ahead)) {
            const char *word = scan_word(&ahead, "");
            if (strcmp(word, "const") == 0 || strcmp(word, "in") == 0 ||
                strcmp(word, "non_zero") == 0)
                return true;
        } else if (c == '\'') {
            skip_character_literal(&ahead);
        } else {
            ahead.next++;
        }
    }
    return false;
}

static struct value *item_at(struct parser *parser, struct value *group, uint32_t index)
{
    struct scanner *scanner = &parser->scanner;
    uint32_t before = group->count;
    struct value *item = NULL;
    if (index >= LIMIT_VALUES || parser->items > 2 * LIMIT_ITEMS) {
        scan_report(scanner, scanner->token, "a list may have %d items at most, and all lists %d",
                    LIMIT_VALUES, LIMIT_ITEMS);
    } else if (type_step(group->type, index)) {
        // Arrays double, as growing by one element would copy them over and over.
        uint32_t ahead = index >= before ? index * 2 : index;
        if (!type_step(group->type, ahead))
            ahead = group->type->count ? group->type->count - 1 : index;
        if (value_item(group, &parser->prog->arena, type_is_record(group->type) ? index : ahead))
            item = &group->items[index];
    }
    parser->items += group->count - MIN_OF(before, group->count);
    if (!item)
        scan_report(scanner, scanner->token, "too many values for %s", group->type->name);
    return item;
}

// Whether `name:`, `3:` or `.name =` comes next.
static bool designator_follows(const struct scanner *scanner)
{
    struct scanner ahead = *scanner;
    ahead.error = NULL;
    if (scan_accept(&ahead, "."))
        return !isdigit((unsigned char)scan_peek(&ahead));
    while (ahead.next < ahead.end && isdigit((unsigned char)*ahead.next))
        ahead.next++;
    if (scan_at_word(&ahead))
        scan_word(&ahead, "");
    return scan_accept(&ahead, ":");
}

// One item of a group, at `*position` unless it names its own.
static bool parse_item(struct parser *parser, struct value *group, uint32_t *position,
                       unsigned depth)
{
    struct scanner *scanner = &parser->scanner;
    uint32_t steps[LIMIT_NESTING] = {*position};
    uint32_t count = 1;
    if (designator_follows(scanner)) {
        bool dotted = scan_accept(scanner, ".");
        count = type_is_record(group->type) ? 0 : 1;
        bool named = count ? scan_count(scanner, LIMIT_VALUES, &steps[0])
                           : scan_field(scanner, group->type, steps, &count, LIMIT_NESTING);
        if (!named || !scan_expect(scanner, dotted ? "=" : ":"))
            return false;
    }
    *position = steps[0] + 1;
    struct value *item = group;
    for (uint32_t i = 0; item && i < count; i++)
        item = item_at(parser, item, steps[i]);
    if (item && !value_is_blank(item))
        return scan_fail(scanner, "this member was given already");
    return item && parse_value(parser, item, depth + count);
}

static bool parse_group(struct parser *parser, struct value *value, unsigned depth)
{
    struct scanner *scanner = &parser->scanner;
    const char *close = accept_open(scanner);
    if (!close)
        return scan_expected(scanner, "a list in braces");
    if (depth >= LIMIT_NESTING)
        return scan_fail(scanner, "values may nest %d deep at most", LIMIT_NESTING);
    uint32_t position = 0;
    for (bool first = true; list_goes_on(scanner, close, first); first = false)
        parse_item(parser, value, &position, depth);
    if (value->type->kind == TYPE_ARRAY)
        value->count = MIN_OF(value->count, MAX_OF(position, value_length(value)));
    return !scanner->failed;
}

static bool parse_pointer(struct parser *parser, struct value *value)
{
    struct scanner *scanner = &parser->scanner;
    if (scan_accept(scanner, "null") || scan_accept(scanner, "NULL") || scan_accept(scanner, "0"))
        return true;
    if (scan_accept(scanner, "&")) {
        value->kind = VALUE_ADDRESS;
        return parse_place(parser, &value->place);
    }
    if (scan_accept(scanner, value_traits[VALUE_END].word)) {
        value->kind = VALUE_END;
        return parse_operand(parser, value);
    }
    if (scan_peek(scanner) == '"')
        return scan_fail(scanner, "a pointer cannot hold a string; load it as char[], then its "
                                  "address as &<n>");
    if (!scan_accept(scanner, "callback"))
        return scan_expected(scanner, type_is_callback(value->type) ? "null or callback"
                                                                    : "null, &<n> or <n>");
    uint8_t behaviour = CALLBACK_BEHAVIOURS - 1;
    while (behaviour != CALLBACK_ZERO && !scan_accept(scanner, text_behaviour_names[behaviour]))
        behaviour--;
    value_set_callback(value, behaviour);
    return !wire_callback_refers(behaviour) || (value->place.stmt = parse_reference(parser));
}

// Takes `text` only if `follower` comes after it.
static bool accept_before(struct scanner *scanner, const char *text, char follower)
{
    const char *start = scanner->next;
    if (scan_accept(scanner, text) && scan_peek(scanner) == follower)
        return true;
    scanner->next = start;
    return false;
}

bool parse_value(struct parser *parser, struct value *value, unsigned depth)
{
    struct scanner *scanner = &parser->scanner;
    const struct type *type = value->type;
    value_set_zero(value);
    if (accept_before(scanner, "{", '}'))
        return scan_accept(scanner, "}");
    if (scan_peek(scanner) == '<') {
        value->kind = VALUE_READ;
        return parse_place(parser, &value->place);
    }
    if (type->kind == TYPE_POINTER)
        return parse_pointer(parser, value);
    for (enum value_kind kind = 0; kind < VALUE_KINDS; kind++) {
        const char *word = value_traits[kind].word;
        if (word && kind != VALUE_END && accept_before(scanner, word, '(')) {
            value->kind = kind;
            return parse_operand(parser, value);
        }
    }
    bool is_list = type->kind == TYPE_ARRAY && list_is_group(scanner);
    if (is_list || !(type_is_integer(type) || type_is_plain_data(type)))
        return parse_group(parser, value, depth);
    bool fixed = scan_accept(scanner, "const");
    return type_is_integer(type) ? parse_integer(parser, value, fixed)
                                 : parse_bytes(parser, value, fixed);
}
