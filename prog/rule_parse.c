// Parses one line of a rules file, and checks that each rule suits the type of its place.
#include "base/nearest.h"
#include "prog/prog.h"
#include "prog/rule.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

struct line {
    struct scanner *scanner;
    struct arena *arena;
    struct rule **rules;
    uint32_t *count;
    bool stale;
};

static bool add(struct line *line, const struct rule *rule)
{
    if (!line->scanner->failed)
        ARENA_PUSH(line->arena, *line->rules, *line->count, *rule);
    return !line->scanner->failed;
}

static const struct function *parse_function(struct line *line)
{
    char first = scan_peek(line->scanner);
    const struct function *function = scan_function(line->scanner);
    line->stale |= !function && (isalpha((unsigned char)first) || first == '_');
    return function;
}

static bool find_param(const struct function *function, struct nearest *nearest, uint32_t *step)
{
    for (*step = 0; *step < function->param_count; (*step)++) {
        if (strcmp(function->params[*step].name, nearest->word) == 0)
            return true;
        nearest_offer(nearest, function->params[*step].name);
    }
    return false;
}

// `$2`, `$ret`, or a parameter's name.
static bool parse_argument(struct scanner *scanner, const struct function *function, uint32_t *step)
{
    *step = STEP_RESULT;
    if (scan_accept(scanner, "$ret"))
        return true;
    if (scan_accept(scanner, "$"))
        return scan_count(scanner, UINT32_MAX, step) &&
               (*step < function->param_count ||
                scan_fail(scanner, "%s has %u arguments, and they count from $0", function->name,
                          function->param_count));
    struct nearest nearest = {.word = scan_word(scanner, "$N, $ret or a parameter's name")};
    return nearest.word && (find_param(function, &nearest, step) ||
                            scan_fail(scanner, "%s has no parameter %s%s", function->name,
                                      nearest.word, nearest_hint(&nearest)));
}

static bool push_step(struct scanner *scanner, const struct rule *rule, struct rule_path *path,
                      uint32_t step)
{
    const struct type *type = rule_type_at(rule, path);
    if (path->depth == RULE_DEPTH)
        return scan_fail(scanner, "a path may have %d steps at most", RULE_DEPTH);
    path->steps[path->depth++] = step;
    return (!type_is_record(type) && rule_type_at(rule, path)) ||
           scan_fail(scanner, "%s has no such element", type->name);
}

static bool parse_step(struct scanner *scanner, const struct rule *rule, struct rule_path *path,
                       bool *after_pointer)
{
    bool narrows = *after_pointer; // `&.$0` is one step, written as two.
    *after_pointer = scan_accept(scanner, "&");
    if (*after_pointer)
        return push_step(scanner, rule, path, STEP_EACH);
    if (scan_accept(scanner, "$") || isdigit((unsigned char)scan_peek(scanner))) {
        uint32_t element = 0;
        path->depth -= narrows;
        return scan_count(scanner, LIMIT_VALUES, &element) &&
               push_step(scanner, rule, path, element);
    }
    if (rule_type_at(rule, path)->kind == TYPE_POINTER &&
        !push_step(scanner, rule, path, STEP_EACH))
        return false;
    const struct type *type = rule_type_at(rule, path);
    if (!type_is_record(type))
        return scan_fail(scanner, "%s has no fields", type->name);
    return scan_field(scanner, type, path->steps, &path->depth, RULE_DEPTH);
}

// Any number of brackets, the first of them an argument if the rule is about a function.
static bool parse_path(struct scanner *scanner, const struct rule *rule, struct rule_path *path)
{
    *path = (struct rule_path){.depth = rule->function ? 1 : 0};
    if (rule->function &&
        !(scan_expect(scanner, "[") && parse_argument(scanner, rule->function, &path->steps[0]) &&
          scan_expect(scanner, "]")))
        return false;
    bool after_pointer = false;
    while (scan_accept(scanner, "[")) {
        while (parse_step(scanner, rule, path, &after_pointer) && scan_accept(scanner, "."))
            continue;
        scan_expect(scanner, "]");
    }
    return !scanner->failed;
}

// A bare name is a field beside the rule's own, or else a parameter.
static bool find_named(const struct rule *rule, struct nearest *nearest, struct rule_path *path)
{
    *path = rule->path;
    path->depth -= path->depth > 0;
    const struct type *parent = rule_type_at(rule, path);
    for (uint32_t i = 0; parent && type_is_record(parent) && i < parent->members->count; i++) {
        if (strcmp(parent->members->items[i].name, nearest->word) == 0) {
            *path = rule_path_to(*path, i);
            return true;
        }
        nearest_offer(nearest, parent->members->items[i].name);
    }
    *path = rule_path_of(0);
    return rule->function && find_param(rule->function, nearest, &path->steps[0]);
}

static bool parse_other_place(struct scanner *scanner, const struct rule *rule,
                              struct rule_path *path)
{
    char first = scan_peek(scanner);
    *path = rule_path_of(0);
    if (first == '[') {
        parse_path(scanner, rule, path);
    } else if (first == '$' && rule->function) {
        parse_argument(scanner, rule->function, &path->steps[0]);
    } else {
        struct nearest nearest = {.word = scan_word(scanner, "an argument or a field")};
        if (nearest.word && !find_named(rule, &nearest, path))
            return scan_fail(scanner, "there is no parameter or field %s here%s", nearest.word,
                             nearest_hint(&nearest));
    }
    if (!scanner->failed && (path->steps[0] == STEP_RESULT || rule_same_path(path, &rule->path)))
        return scan_fail(scanner, "this must be another argument or field");
    return !scanner->failed;
}

static bool place_follows(const struct scanner *scanner, const struct rule *rule)
{
    struct scanner ahead = *scanner;
    ahead.error = NULL;
    char first = scan_peek(&ahead);
    struct nearest nearest = {.word = scan_word(&ahead, "")};
    struct rule_path path;
    return first == '[' || first == '$' || (nearest.word && find_named(rule, &nearest, &path));
}

static bool parse_number(struct scanner *scanner, struct rule *rule)
{
    __int128 number = 0;
    bool parsed = scan_accept(scanner, "$null") ||
                  scan_integer(scanner, rule_type_at(rule, &rule->path), &number);
    rule->operands[rule->operand_count++] = (struct rule_operand){.number = (int64_t)number};
    return parsed && ((number >= INT64_MIN && number <= UINT64_MAX) ||
                      scan_fail(scanner, "the number does not fit in 64 bits"));
}

static bool is_sequence(const struct type *type)
{
    return type_is_data_pointer(type) || type->kind == TYPE_ARRAY;
}

static bool parse_pointer_operand(struct scanner *scanner, struct rule *rule,
                                  enum operand_kind kind)
{
    struct rule_operand *operand = &rule->operands[rule->operand_count++];
    operand->kind = kind;
    return parse_other_place(scanner, rule, &operand->path) &&
           (is_sequence(rule_type_at(rule, &operand->path)) ||
            scan_fail(scanner, "this must be a pointer or an array, not %s",
                      rule_type_at(rule, &operand->path)->name));
}

// A number, an integer elsewhere, or `$len(...)`.
static bool parse_amount(struct scanner *scanner, struct rule *rule)
{
    if (rule->operand_count == RULE_OPERANDS)
        return scan_fail(scanner, "there may be %d factors at most", RULE_OPERANDS);
    if (scan_accept(scanner, "$len"))
        return scan_expect(scanner, "(") && parse_pointer_operand(scanner, rule, OPERAND_LENGTH) &&
               scan_expect(scanner, ")");
    if (!place_follows(scanner, rule))
        return parse_number(scanner, rule);
    struct rule_operand *operand = &rule->operands[rule->operand_count++];
    operand->kind = OPERAND_VALUE;
    if (!parse_other_place(scanner, rule, &operand->path))
        return false;
    if (rule_type_at(rule, &operand->path)->kind == TYPE_POINTER)
        operand->path = rule_path_to(operand->path, STEP_EACH);
    const struct type *type = rule_type_at(rule, &operand->path);
    return (type && type_is_integer(type)) || scan_fail(scanner, "this must be an integer");
}

static bool parse_range(struct scanner *scanner, struct rule *rule)
{
    if (!parse_number(scanner, rule) || !scan_expect(scanner, ",") || !parse_amount(scanner, rule))
        return false;
    const struct rule_operand *end = &rule->operands[1];
    return end->kind != OPERAND_NUMBER || rule->operands[0].number < end->number ||
           scan_fail(scanner, "the range is empty: its second bound is not included");
}

static bool parse_factors(struct scanner *scanner, struct rule *rule)
{
    uint32_t variables = 0;
    do {
        if (!parse_amount(scanner, rule))
            return false;
        const struct rule_operand *factor = &rule->operands[rule->operand_count - 1];
        variables += factor->kind != OPERAND_NUMBER;
        if (factor->kind == OPERAND_NUMBER &&
            (factor->number < 1 || factor->number > LIMIT_OBJECT_SIZE))
            return scan_fail(scanner, "a length goes from 1 to %d", LIMIT_OBJECT_SIZE);
    } while (scan_accept(scanner, ","));
    return variables <= LIMIT_FACTORS ||
           scan_fail(scanner, "only %d factors may be other than numbers", LIMIT_FACTORS);
}

// The text up to one of `stops`, or the end of the line.
static size_t take_until(struct scanner *scanner, const char *stops)
{
    scan_peek(scanner);
    while (scanner->next < scanner->end && !strchr(stops, *scanner->next) &&
           *scanner->next != '\n' && *scanner->next != '\r')
        scanner->next++;
    return (size_t)(scanner->next - scanner->token);
}

// A type's name, or a struct's tag alone.
static const struct type *parse_named_type(struct scanner *scanner, const char *stops)
{
    static const char *const rust_names[][2] = {
        {"u8", "unsigned char"},    {"i8", "char"},   {"u16", "unsigned short"}, {"i16", "short"},
        {"u32", "unsigned int"},    {"i32", "int"},   {"u64", "unsigned long"},  {"i64", "long"},
        {"usize", "unsigned long"}, {"f32", "float"}, {"f64", "double"},         {"c_void", "void"},
    };
    for (size_t i = 0; i < COUNT_OF(rust_names); i++)
        if (!api_type(scanner->api, rust_names[i][0]) && scan_accept(scanner, rust_names[i][0]))
            return api_type(scanner->api, rust_names[i][1]);
    size_t size = take_until(scanner, stops);
    const char *text = scanner->token;
    const struct type *type = scan_find_type(scanner->api, text, size);
    for (int i = 0; !type && i < 2; i++) {
        scanner->bytes.size = 0;
        buffer_format(&scanner->bytes, "%s %.*s", i ? "union" : "struct", (int)size, text);
        type = scan_find_type(scanner->api, buffer_text(&scanner->bytes), scanner->bytes.size);
    }
    return type ? type : scan_type(scanner, text, text, size);
}

// As C spells it, or as Hopper's files do: `*mut u8`.
static const struct type *parse_cast(struct scanner *scanner, unsigned stars)
{
    if (stars > RULE_DEPTH || !scan_accept(scanner, "*"))
        return parse_named_type(scanner, ")");
    bool is_const = scan_accept(scanner, "const");
    const struct type *target =
        is_const || scan_expect(scanner, "mut") ? parse_cast(scanner, stars + 1) : NULL;
    return target ? api_pointer_to(scanner->api, target, is_const) : NULL;
}

static bool parse_comparison(struct scanner *scanner, struct rule *rule, bool optional)
{
    static const struct {
        const char *sign;
        enum assert_test test;
        int shift;
    } signs[] = {{"==", TEST_EQ, 0}, {"!=", TEST_NE, 0}, {">=", TEST_GE, 0},
                 {"<=", TEST_LT, 1}, {">", TEST_GE, 1},  {"<", TEST_LT, 0}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (scan_accept(scanner, signs[i].sign)) {
            rule->variant = signs[i].test;
            bool parsed = parse_number(scanner, rule);
            rule->operands[0].number += rule->operands[0].number < INT64_MAX ? signs[i].shift : 0;
            return parsed;
        }
    }
    rule->variant = TEST_EQ;
    return optional ? parse_number(scanner, rule) : scan_expected(scanner, "== or !=");
}

static bool parse_member(struct scanner *scanner, struct rule *rule)
{
    if (rule_type_at(rule, &rule->path)->kind == TYPE_POINTER)
        rule->path = rule_path_to(rule->path, STEP_EACH);
    const struct type *type = rule_type_at(rule, &rule->path);
    uint32_t count = 0;
    if (!type || type->kind != TYPE_UNION)
        return scan_fail(scanner, "$use is for a union");
    return scan_field(scanner, type, &rule->variant, &count, 1);
}

static bool parse_initialiser(struct line *line, struct rule *rule)
{
    struct scanner *scanner = line->scanner;
    uint32_t argument = 0;
    if (!(rule->other = parse_function(line)) || !scan_expect(scanner, ","))
        return false;
    bool parsed = isdigit((unsigned char)scan_peek(scanner))
                      ? scan_count(scanner, UINT32_MAX, &argument)
                      : parse_argument(scanner, rule->other, &argument);
    rule->operands[rule->operand_count++].number = argument;
    return parsed && ((argument < rule->other->param_count &&
                       type_is_data_pointer(rule->other->params[argument].type)) ||
                      scan_fail(scanner, "%s has no pointer there", rule->other->name));
}

static bool parse_arguments(struct line *line, struct rule *rule)
{
    struct scanner *scanner = line->scanner;
    switch (rule->kind) {
    case RULE_RANGE:
        return parse_range(scanner, rule);
    case RULE_ARRAY_LEN:
        return parse_factors(scanner, rule);
    case RULE_CAST:
        rule->cast = parse_cast(scanner, 0);
        return rule->cast && (type_is_data_pointer(rule->cast) ||
                              scan_fail(scanner, "this must be a pointer type"));
    case RULE_USE:
        return parse_member(scanner, rule);
    case RULE_RET_FROM:
        return (rule->other = parse_function(line));
    case RULE_INIT_WITH:
        return parse_initialiser(line, rule);
    case RULE_SUCCESS:
        return parse_comparison(scanner, rule, true);
    default:
        return parse_pointer_operand(scanner, rule, OPERAND_VALUE);
    }
}

static bool parse_value(struct line *line, struct rule *rule)
{
    static const uint64_t with_arguments =
        1ULL << RULE_EQUAL | 1ULL << RULE_SIZE | 1ULL << RULE_RANGE | 1ULL << RULE_ARRAY_LEN |
        1ULL << RULE_CAST | 1ULL << RULE_USE | 1ULL << RULE_RET_FROM | 1ULL << RULE_INIT_WITH |
        1ULL << RULE_PART_OF | 1ULL << RULE_TAKEN_BY | 1ULL << RULE_SUCCESS;
    struct scanner *scanner = line->scanner;
    rule->kind = RULE_CONSTANT;
    if (scan_peek(scanner) == '"') {
        if (scan_string(scanner))
            rule->text = arena_format(line->arena, "%s", buffer_text(&scanner->bytes));
        return rule->text;
    }
    if (!scan_accept(scanner, "$"))
        return parse_number(scanner, rule);
    const char *words[RULE_CONTEXT + 1] = {[RULE_CONTEXT] = "len_factors"};
    for (int kind = 0; kind < RULE_CONTEXT; kind++)
        words[kind] = rule_forms[kind].word;
    int kind = scan_choice(scanner, words, COUNT_OF(words), "a rule such as $non_null");
    if (kind < 0)
        return false;
    rule->kind = kind == RULE_CONTEXT ? RULE_ARRAY_LEN : (enum rule_kind)kind;
    return !(with_arguments >> rule->kind & 1) ||
           (scan_expect(scanner, "(") && parse_arguments(line, rule) && scan_expect(scanner, ")"));
}

static bool parse_place_rule(struct line *line, bool about_type)
{
    struct scanner *scanner = line->scanner;
    struct rule rule = {0};
    if (about_type) {
        const struct type *type = parse_named_type(scanner, "[=");
        type = type && type->kind == TYPE_POINTER ? type->target : type;
        if (!type || !type_is_record(type))
            return scan_fail(scanner, "a type rule is for a struct or a union");
        rule.record = type->canon;
    } else if (!(rule.function = parse_function(line))) {
        return false;
    }
    if (!parse_path(scanner, &rule, &rule.path) || !scan_expect(scanner, "=") ||
        !scan_peek(scanner))
        return scan_expected(scanner, "a value");
    const char *position = scanner->token;
    if (!parse_value(line, &rule))
        return false;
    const char *wrong = rule_fit(&rule);
    if (wrong)
        return scan_fail_at(scanner, position, "this rule is for %s, and its place is %s%s", wrong,
                            rule.path.steps[0] == STEP_RESULT ? "a result of type " : "",
                            rule_type_at(&rule, &rule.path)->name);
    return add(line, &rule);
}

static bool parse_context(struct line *line)
{
    struct scanner *scanner = line->scanner;
    struct rule rule = {.kind = RULE_CONTEXT, .function = parse_function(line)};
    if (!rule.function || !scan_expect(scanner, "["))
        return false;
    rule.path.depth = !scan_accept(scanner, "*");
    if (rule.path.depth && parse_argument(scanner, rule.function, &rule.path.steps[0]) &&
        rule.path.steps[0] == STEP_RESULT)
        return scan_fail(scanner, "a context is for an argument");
    if (!scan_expect(scanner, "]") || !scan_expect(scanner, "<-"))
        return false;
    rule.variant = scan_accept(scanner, "!") ? CONTEXT_NEVER : CONTEXT_ALWAYS;
    if (!(rule.other = parse_function(line)))
        return false;
    if (rule.variant == CONTEXT_ALWAYS && scan_accept(scanner, "?"))
        rule.variant = CONTEXT_PREFER;
    if (rule.variant == CONTEXT_ALWAYS && rule.other == rule.function)
        return scan_fail(scanner, "a function cannot always come before itself");
    return add(line, &rule);
}

static bool parse_alias(struct line *line)
{
    struct scanner *scanner = line->scanner;
    const char *name = scan_word(scanner, "a name for the handle");
    if (!name)
        return false;
    struct rule rule = {
        .kind = RULE_ALIAS, .text = arena_format(line->arena, "%s", name), .path = {1}};
    for (bool more = scan_expect(scanner, "<-"); more; more = scan_accept(scanner, ",")) {
        if (!(rule.function = parse_function(line)) || !scan_expect(scanner, "(") ||
            !parse_argument(scanner, rule.function, &rule.path.steps[0]))
            return false;
        const struct type *type = rule_type_at(&rule, &rule.path);
        if (!type_is_integer(type) && !type_is_data_pointer(type))
            return scan_fail(scanner, "a handle is an integer or a pointer, not %s", type->name);
        if (!scan_expect(scanner, ")") || !add(line, &rule))
            return false;
    }
    return !scanner->failed;
}

static bool parse_assert(struct line *line)
{
    struct rule rule = {.kind = RULE_ASSERT, .function = parse_function(line)};
    rule.path = rule_path_of(STEP_RESULT);
    if (!rule.function || !parse_comparison(line->scanner, &rule, false))
        return false;
    const struct type *type = rule.function->result;
    bool is_null_test =
        type->kind == TYPE_POINTER && rule.variant <= TEST_NE && !rule.operands[0].number;
    if (!type_is_integer(type) && !is_null_test)
        return scan_fail(line->scanner, "%s returns %s, which cannot be compared so",
                         rule.function->name, type->name);
    return add(line, &rule);
}

// A name that matches nothing is reported, but the rest of the list stands.
static bool parse_list(struct line *line, enum rule_kind kind)
{
    struct scanner *scanner = line->scanner;
    const struct api *api = scanner->api;
    struct nearest unmatched = {0};
    const char *position = NULL;
    do {
        size_t size = take_until(scanner, ", \t;#/");
        if (size == 0)
            return scan_expected(scanner, "a function's name or a pattern");
        struct rule rule = {.kind = kind};
        rule.text = arena_format(line->arena, "%.*s", (int)size, scanner->token);
        uint32_t i = 0;
        while (i < api->function_count && fnmatch(rule.text, api->functions[i]->name, 0) != 0)
            i++;
        if (i == api->function_count) {
            unmatched.word = rule.text;
            position = scanner->token;
        }
        add(line, &rule);
    } while (scan_accept(scanner, ","));
    if (!unmatched.word)
        return true;
    for (uint32_t i = 0; i < api->function_count; i++)
        nearest_offer(&unmatched, api->functions[i]->name);
    line->stale = true;
    return scan_fail_at(scanner, position, "no function matches %s%s", unmatched.word,
                        nearest_hint(&unmatched));
}

enum rule_parse_status rule_parse(struct scanner *scanner, struct arena *arena, struct rule **rules,
                                  uint32_t *count)
{
    struct line line = {scanner, arena, rules, count, false};
    const char *words[RULE_KINDS] = {"func", "type"};
    for (int kind = RULE_CONTEXT; kind < RULE_KINDS; kind++)
        words[kind] = rule_forms[kind].word;
    int kind = scan_choice(scanner, words, RULE_KINDS, "func, type, ctx, alias, assert or a list");
    if (kind >= RULE_INCLUDE)
        parse_list(&line, (enum rule_kind)kind);
    else if (kind == RULE_ASSERT)
        parse_assert(&line);
    else if (kind == RULE_ALIAS)
        parse_alias(&line);
    else if (kind == RULE_CONTEXT)
        parse_context(&line);
    else if (kind >= 0)
        parse_place_rule(&line, kind == 1);
    if (!scanner->failed)
        return PARSE_OK;
    return line.stale ? PARSE_STALE : PARSE_WRONG;
}
