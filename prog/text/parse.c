// Parses a program's statements:
//
//     <n> load [malloc] TYPE = VALUE
//     <n> call NAME [?] (<n>, ...) [failing STEP NUMBER]
//     <n> update PLACE = [&]<n>
//     <n> assert [fatal] TEST(<n>, ...)
//     <n> file read <n> | write [as FORM]
//     <n> repeat COUNT (<n>, ...) [until changed] [feed <n> from <n>]
//     <n> enter <n> during <n>
//     <n> argument NUMBER["[" NUMBER "]"] of <n>
#include "prog/text/parse.h"

#include "prog/body.h"
#include "prog/text/text.h"
#include "prog/value.h"

#include <string.h>

static struct stmt *append(struct parser *parser, enum stmt_kind kind, struct stmt *const *operands,
                           uint32_t count)
{
    uint32_t at = parser->prog->count;
    return prog_insert_with(parser->prog, &at, kind, operands, count);
}

// What stands between an array's brackets.
struct length {
    bool given;
    uint64_t count;
    struct stmt *factors[LIMIT_FACTORS];
    uint32_t factor_count;
};

static bool parse_length(struct parser *parser, struct length *length)
{
    struct scanner *scanner = &parser->scanner;
    *length = (struct length){.given = !scan_accept(scanner, "]"), .count = 1};
    while (length->given && !scanner->failed) {
        uint32_t number = 1;
        if (scan_peek(scanner) != '<')
            scan_count(scanner, LIMIT_OBJECT_SIZE, &number);
        else if (length->factor_count < LIMIT_FACTORS)
            length->factors[length->factor_count++] = parse_reference(parser);
        else
            return scan_fail(scanner, "a length may have %d factors at most", LIMIT_FACTORS);
        length->count = MIN_OF(length->count * number, LIMIT_OBJECT_SIZE + 1);
        if (!scan_accept(scanner, "*"))
            return scan_expect(scanner, "]");
    }
    return !scanner->failed;
}

// The first brackets are the statement's own; the text around them names its elements. A type in
// parentheses is taken whole instead.
static struct stmt *parse_array_type(struct parser *parser, const char *start, const char *end)
{
    struct scanner *scanner = &parser->scanner;
    const char *open = memchr(start, '[', (size_t)(end - start));
    struct length length;
    scanner->next = open + 1;
    if (!parse_length(parser, &length) || scanner->next > end)
        return NULL;
    struct buffer name = {0};
    buffer_append(&name, start, (size_t)(open - start));
    buffer_append(&name, scanner->next, (size_t)(end - scanner->next));
    const struct type *element = scan_type(scanner, start, (const char *)name.data, name.size);
    buffer_free(&name);
    if (!element)
        return NULL;
    struct stmt *stmt = append(parser, STMT_LOAD, length.factors, length.factor_count);
    stmt->flags = STMT_ARRAY;
    stmt->type = api_array_of(scanner->api, element, 0);
    stmt->count = length.given ? (uint32_t)length.count : UINT32_MAX;
    return stmt;
}

static struct stmt *parse_load_type(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    scan_peek(scanner);
    const char *start = scanner->next;
    const char *end = start;
    while (end < scanner->end && *end != '=' && *end != '\n' && *end != '\r')
        end++;
    size_t size = (size_t)(end - start);
    if (size == 0 || end == scanner->end || *end != '=') {
        scan_report(scanner, start, "expected a type and then \"=\"");
        return NULL;
    }
    const struct type *type = scan_find_type(scanner->api, start, size);
    bool is_array =
        (!type || type->kind == TYPE_ARRAY) && *start != '(' && memchr(start, '[', size);
    struct stmt *stmt = NULL;
    if (is_array) {
        stmt = parse_array_type(parser, start, end);
    } else if (scan_type(scanner, start, start, size)) {
        stmt = append(parser, STMT_LOAD, NULL, 0);
        stmt->type = type;
    }
    if (!stmt)
        scan_report(scanner, start, "this is no type");
    scanner->next = end + 1;
    return stmt;
}

// An array with empty brackets is as long as its value, and a string adds its terminator.
static void fit_array(struct parser *parser, struct stmt *stmt, bool is_string)
{
    struct value *value = &stmt->value;
    stmt->count = value->kind == VALUE_GROUP ? value->count : value_length(value);
    if (!is_string || !type_is_byte(stmt->type->target))
        return;
    stmt->count++;
    if (memchr(value->bytes, 0, value->count))
        return;
    value_set_string(value, &parser->prog->arena, value->bytes, value->count,
                     value->domain == DOMAIN_FIXED);
    if (scan_accept(&parser->scanner, "capacity") &&
        scan_count(&parser->scanner, LIMIT_FILE_SIZE - 1, &value->capacity) &&
        value->capacity < value->count)
        scan_report(&parser->scanner, parser->scanner.token, "the string is longer than this");
}

static struct stmt *parse_load(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    bool on_heap = scan_accept(scanner, "malloc");
    struct stmt *stmt = parse_load_type(parser);
    if (!stmt)
        return NULL;
    stmt->flags |= on_heap ? STMT_HEAP : 0;
    stmt->value.type = stmt->type;

    const char *start = scanner->next;
    scan_accept(scanner, "const");
    bool is_string = scan_peek(scanner) == '"';
    scanner->next = start;
    if (parse_value(parser, &stmt->value, 0) && stmt_is_array(stmt) && stmt->count == UINT32_MAX)
        fit_array(parser, stmt, is_string);
    return stmt;
}

// `(<n>, ...)`.
static struct stmt *parse_operands(struct parser *parser, enum stmt_kind kind)
{
    struct scanner *scanner = &parser->scanner;
    struct stmt *operands[LIMIT_ARGUMENTS];
    uint32_t count = 0;
    if (scan_expect(scanner, "(") && !scan_accept(scanner, ")")) {
        do
            operands[count++] = (kind == STMT_REPEAT ? parse_label : parse_reference)(parser);
        while (count < LIMIT_ARGUMENTS && scan_accept(scanner, ","));
        if (scan_peek(scanner) == ',')
            scan_report(scanner, scanner->token, "a call may have %d arguments at most",
                        LIMIT_ARGUMENTS);
        scan_expect(scanner, ")");
    }
    return scanner->failed ? NULL : append(parser, kind, operands, count);
}

static void parse_failure(struct scanner *scanner, struct stmt *call)
{
    int kind =
        scan_choice(scanner, text_failure_names + 1, FAILURES - 1, "allocation, read or write");
    if (kind >= 0 && scan_count(scanner, LIMIT_ROUNDS, &call->count) && !call->count)
        scan_report(scanner, scanner->token, "a call's steps are counted from 1");
    call->variant = (uint8_t)(kind + 1);
}

static struct stmt *parse_call(struct parser *parser)
{
    const struct function *function = scan_function(&parser->scanner);
    bool tracked = scan_accept(&parser->scanner, "?");
    struct stmt *stmt = function ? parse_operands(parser, STMT_CALL) : NULL;
    if (stmt) {
        stmt->function = function;
        stmt->type = function->result;
        stmt->flags = tracked ? STMT_TRACKED : 0;
        if (function_takes_more(function) && stmt->operand_count > function->param_count) {
            stmt->extra_count = stmt->operand_count - function->param_count;
            stmt->operand_count = function->param_count;
        }
        if (scan_accept(&parser->scanner, "failing"))
            parse_failure(&parser->scanner, stmt);
    }
    return stmt;
}

static struct stmt *parse_update(struct parser *parser)
{
    struct place place;
    if (!parse_place(parser, &place) || !scan_expect(&parser->scanner, "="))
        return NULL;
    bool by_address = scan_accept(&parser->scanner, "&");
    struct stmt *source = parse_reference(parser);
    if (!source)
        return NULL;
    struct stmt *stmt = append(parser, STMT_UPDATE, &source, 1);
    stmt->place = place;
    // The & may be left out where a struct or an array is stored in a pointer.
    by_address |= place_type(&place)->kind == TYPE_POINTER &&
                  (type_is_record(source->type) || source->type->kind == TYPE_ARRAY);
    stmt->flags = by_address ? STMT_ADDRESS : 0;
    return stmt;
}

static struct stmt *parse_assert(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    bool fatal = scan_accept(scanner, "fatal");
    int test = scan_choice(scanner, text_test_names, TEST_KINDS,
                           "non_null, eq, ne, lt, ge, same or alike");
    const char *position = scanner->token;
    struct stmt *stmt = test >= 0 ? parse_operands(parser, STMT_ASSERT) : NULL;
    if (!stmt)
        return NULL;
    stmt->variant = (uint8_t)test;
    stmt->flags = fatal || wire_test_ends_trip(stmt->variant) ? STMT_FATAL : 0;
    if (stmt->operand_count != (test == TEST_NON_NULL ? 1 : 2))
        scan_report(scanner, position, "%s takes %s", text_test_names[test],
                    test == TEST_NON_NULL ? "one operand" : "two operands");
    return stmt;
}

static struct stmt *parse_file(struct parser *parser)
{
    static const char *const modes[] = {"read", "write"};
    struct scanner *scanner = &parser->scanner;
    int mode = scan_choice(scanner, modes, COUNT_OF(modes), "read or write");
    struct stmt *contents = mode == 0 ? parse_reference(parser) : NULL;
    int form = FILE_PATH;
    if (scan_accept(scanner, "as"))
        form = scan_choice(scanner, text_form_names, FILE_FORMS,
                           "path, stream, descriptor, folder or socket");
    uint32_t at = parser->prog->count;
    return scanner->failed ? NULL : prog_insert_file(parser->prog, &at, form, contents);
}

static void parse_feed(struct parser *parser, struct stmt *loop)
{
    struct stmt **all =
        arena_alloc(&parser->prog->arena, (loop->operand_count + 2) * sizeof(struct stmt *));
    for (uint32_t i = 0; i < loop->operand_count; i++)
        all[i] = loop->operands[i];
    all[loop->operand_count++] = parse_reference(parser);
    scan_expect(&parser->scanner, "from");
    all[loop->operand_count++] = parse_reference(parser);
    loop->operands = all;
    loop->flags = STMT_FEEDS;
}

static struct stmt *parse_repeat(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    uint32_t count = 0;
    struct stmt *loop =
        scan_count(scanner, LIMIT_ROUNDS, &count) ? parse_operands(parser, STMT_REPEAT) : NULL;
    if (!loop)
        return NULL;
    loop->count = count;
    if (!loop->operand_count)
        scan_report(scanner, scanner->token, "a loop needs a call to repeat");
    if (scan_accept(scanner, "until") && scan_expect(scanner, "changed"))
        loop->variant = LOOP_UNTIL_CHANGED;
    if (scan_accept(scanner, "feed"))
        parse_feed(parser, loop);
    return loop;
}

static struct stmt *parse_enter(struct parser *parser)
{
    struct stmt *operands[2] = {parse_reference(parser)};
    if (scan_expect(&parser->scanner, "during"))
        operands[1] = parse_label(parser);
    return parser->scanner.failed ? NULL : append(parser, STMT_ENTER, operands, 2);
}

static struct stmt *parse_argument(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    uint32_t parameter = 0, element = 0;
    bool is_element = scan_count(scanner, LIMIT_ARGUMENTS, &parameter) && scan_accept(scanner, "[");
    if (is_element && scan_count(scanner, LIMIT_VALUES - 1, &element))
        scan_expect(scanner, "]");
    struct stmt *enter = scan_expect(scanner, "of") ? parse_label(parser) : NULL;
    if (!enter)
        return NULL;
    struct stmt *stmt = append(parser, STMT_ARGUMENT, &enter, 1);
    stmt->flags = is_element ? STMT_ELEMENT : 0;
    stmt->count = parameter;
    stmt->element = element;
    if (enter->kind == STMT_ENTER)
        stmt->type = body_argument_type(body_signature(enter), parameter, is_element);
    return stmt;
}

static void parse_stmt(struct parser *parser)
{
    static struct stmt *(*const parsers[STMT_KINDS])(struct parser *) = {
        parse_load, parse_call,   parse_update, parse_assert,
        parse_file, parse_repeat, parse_enter,  parse_argument};
    struct scanner *scanner = &parser->scanner;
    uint32_t label = 0;
    bool labelled = scan_accept(scanner, "<");
    if (labelled && scan_count(scanner, UINT32_MAX, &label) && table_get(&parser->labels, label))
        scan_report(scanner, scanner->token, "an earlier statement is <%u> already", label);
    if (labelled)
        scan_expect(scanner, ">");
    const char *words[STMT_KINDS];
    for (int kind = 0; kind < STMT_KINDS; kind++)
        words[kind] = stmt_traits[kind].word;
    int kind = scan_choice(scanner, words, STMT_KINDS,
                           "load, call, update, assert, file, repeat, enter or argument");
    const char *position = scanner->token;
    struct stmt *stmt = kind >= 0 ? parsers[kind](parser) : NULL;
    if (!stmt || scanner->failed)
        return;
    struct error wrong;
    if (!stmt_validate(parser->prog, stmt, &wrong))
        scan_report(scanner, position, "%s", wrong.text);
    if (labelled)
        table_put(&parser->labels, label, stmt);
    scan_accept(scanner, ";");
}

bool text_parse(struct prog *prog, const char *name, const char *text, size_t size,
                struct error *error)
{
    struct parser parser = {.prog = prog};
    prog_clear(prog);
    scan_start(&parser.scanner, prog->api, name, text, size, error);
    if (size > LIMIT_TEXT_SIZE)
        scan_report(&parser.scanner, parser.scanner.start, "a text may have %d bytes at most",
                    LIMIT_TEXT_SIZE);
    while (!scan_at_end(&parser.scanner))
        parse_stmt(&parser);
    if (prog->count == 0)
        scan_report(&parser.scanner, parser.scanner.start, "there is no statement in this file");
    table_free(&parser.labels);
    return scan_finish(&parser.scanner);
}
