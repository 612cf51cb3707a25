// Parses one line of a rules file, and checks that each rule suits the type of its place.
#include "base/nearest.h"
#include "prog/prog.h"
#include "prog/rules/rule_scan.h"

#include <ctype.h>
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
    bool is_named = rule_scan_word_ahead(line->scanner);
    const struct function *function = scan_function(line->scanner);
    line->stale |= !function && is_named;
    return function;
}

static bool parse_range(struct scanner *scanner, struct rule *rule)
{
    if (!rule_scan_number(scanner, rule) || !scan_expect(scanner, ",") ||
        !rule_scan_amount(scanner, rule))
        return false;
    struct rule_operand *end = &rule->operands[1];
    // A bound that only an unsigned type holds has wrapped round.
    const struct type *type = rule_type_at(rule, &rule->path);
    if (end->number < 0 && type->size == sizeof end->number && !type->is_signed)
        end->number = INT64_MAX;
    return end->kind != OPERAND_NUMBER || rule->operands[0].number < end->number ||
           scan_fail(scanner, "the range is empty: its second bound is not included");
}

static bool parse_factors(struct scanner *scanner, struct rule *rule)
{
    uint32_t variables = 0;
    do {
        if (!rule_scan_amount(scanner, rule))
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

static bool parse_sizer(struct line *line, struct rule *rule)
{
    struct scanner *scanner = line->scanner;
    if (!scan_expect(scanner, "(") || !(rule->other = parse_function(line)))
        return false;
    if (!scan_accept(scanner, ","))
        rule->operands[rule->operand_count++].number = 1;
    else if (!parse_factors(scanner, rule))
        return false;
    if (rule->operand_count > 1 || rule->operands[0].kind != OPERAND_NUMBER)
        return scan_fail(scanner, "only one number may follow the function");
    if (rule->other->result->kind != TYPE_INT || rule->other == rule->function)
        return scan_fail(scanner, "%s cannot give this length", rule->other->name);
    return scan_expect(scanner, ")");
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
            bool parsed = rule_scan_number(scanner, rule);
            rule->operands[0].number += rule->operands[0].number < INT64_MAX ? signs[i].shift : 0;
            return parsed;
        }
    }
    rule->variant = TEST_EQ;
    return optional ? rule_scan_number(scanner, rule) : scan_expected(scanner, "== or !=");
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
                      : rule_scan_argument(scanner, rule->other, &argument);
    rule->operands[rule->operand_count++].number = argument;
    return parsed && ((argument < rule->other->param_count &&
                       type_is_data_pointer(rule->other->params[argument].type)) ||
                      scan_fail(scanner, "%s has no pointer there", rule->other->name));
}

static bool parse_arguments(struct line *line, struct rule *rule)
{
    struct scanner *scanner = line->scanner;
    switch (rule_traits[rule->kind].syntax) {
    case TAKES_RANGE:
        return parse_range(scanner, rule);
    case TAKES_FACTORS:
        return parse_factors(scanner, rule);
    case TAKES_TYPE:
        rule->cast = rule_scan_cast(scanner);
        return rule->cast && (type_is_data_pointer(rule->cast) ||
                              scan_fail(scanner, "this must be a pointer type"));
    case TAKES_MEMBER:
        return parse_member(scanner, rule);
    case TAKES_FUNCTION:
        return (rule->other = parse_function(line));
    case TAKES_INITIALISER:
        return parse_initialiser(line, rule);
    case TAKES_COMPARISON:
        return parse_comparison(scanner, rule, true);
    default:
        return rule_scan_sequence(scanner, rule, OPERAND_VALUE);
    }
}

static bool parse_sentinel(struct line *line, struct rule *rule)
{
    rule->kind = RULE_TERMINATED;
    return scan_expect(line->scanner, "(") && (rule->other = parse_function(line)) &&
           scan_expect(line->scanner, ")");
}

// A number, or for a pointer NULL or the name of a string macro.
static bool parse_constant(struct scanner *scanner, struct rule *rule)
{
    if (rule_type_at(rule, &rule->path)->kind != TYPE_POINTER)
        return rule_scan_number(scanner, rule);
    if (scan_accept(scanner, "NULL") || scan_accept(scanner, "0")) {
        rule->kind = RULE_NULL;
        return true;
    }
    const char *name = rule_scan_word_ahead(scanner);
    const struct constant *constant = name ? api_constant(scanner->api, name) : NULL;
    if (constant && constant->text && scan_accept(scanner, constant->name))
        rule->text = constant->text;
    return rule->text || rule_scan_number(scanner, rule);
}

static bool parse_value(struct line *line, struct rule *rule)
{
    struct scanner *scanner = line->scanner;
    rule->kind = RULE_CONSTANT;
    if (scan_peek(scanner) == '"') {
        if (scan_string(scanner))
            rule->text = arena_format(line->arena, "%s", buffer_text(&scanner->bytes));
        return rule->text;
    }
    if (!scan_accept(scanner, "$"))
        return parse_constant(scanner, rule);
    const char *words[RULE_KINDS + 3] = {[RULE_KINDS] = "len_factors", "len_from", "ends_with"};
    for (int kind = 0; kind < RULE_KINDS; kind++)
        words[kind] = rule_kind_is_line(kind) ? NULL : rule_traits[kind].word;
    int kind = scan_choice(scanner, words, COUNT_OF(words), "a rule such as $non_null");
    if (kind < 0)
        return false;
    if (kind == RULE_KINDS + 2)
        return parse_sentinel(line, rule);
    rule->kind = kind >= RULE_KINDS ? RULE_ARRAY_LEN : (enum rule_kind)kind;
    if (kind > RULE_KINDS)
        return parse_sizer(line, rule);
    return rule_traits[rule->kind].syntax == TAKES_NOTHING ||
           (scan_expect(scanner, "(") && parse_arguments(line, rule) && scan_expect(scanner, ")"));
}

// People do not always tell a pointer from what it points to: `f[$0][&] = $arr_len(8)` is about the
// pointer, and `f[$1] = $len($0)` may be about the integer behind one.
static void adjust_place(struct rule *rule)
{
    struct rule other = *rule;
    const struct type *type = rule_type_at(rule, &rule->path);
    if (rule->kind == RULE_NON_ZERO && type->kind == TYPE_POINTER)
        other.kind = RULE_NON_NULL;
    else if (rule_has(rule, TRAIT_MEASURES) && type_is_data_pointer(type) && type->target->size > 1)
        other.path = rule_path_to(rule->path, STEP_EACH);
    else if (rule->path.depth > 1 && rule->path.steps[rule->path.depth - 1] == STEP_EACH &&
             (rule->kind == RULE_ARRAY_LEN || rule->text))
        other.path.depth--;
    if (rule_fit(rule) && !rule_fit(&other))
        *rule = other;
}

static bool takes_type(const struct function *function, const struct type *type)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (type_accepts(function->params[i].type, type))
            return true;
    return false;
}

static bool initialises(const struct rule *rule, const struct type *type)
{
    const struct type *target = rule->other->params[rule->operands[0].number].type->target;
    type = type->kind == TYPE_POINTER ? type->target : type;
    target = target->kind == TYPE_POINTER ? target->target : target;
    return target->kind == TYPE_VOID || type->kind == TYPE_VOID || target->canon == type->canon;
}

// Whether the type has the number's bits, taken as signed or as unsigned.
static bool holds_number(const struct type *type, int64_t number)
{
    uint64_t bits = (uint64_t)number;
    return !type_is_integer(type) || wire_extend(bits, type->size * 8, number < 0) == bits;
}

static bool has_reader(const struct api *api, const struct rule *rule)
{
    const struct member *field = &rule->record->members->items[rule->path.steps[0]];
    for (uint32_t i = 0; i < api->function_count; i++)
        if (function_field(api->functions[i]) == field)
            return true;
    return false;
}

// A rule that nothing can keep would leave its function uncalled, and nobody would know why.
static bool check_possible(struct scanner *scanner, const char *position, const struct rule *rule)
{
    const struct type *type = rule_type_at(rule, &rule->path);
    uint32_t step = 0;
    for (uint32_t i = 0; i < rule->operand_count; i++)
        if (rule->operands[i].path.depth && rule_same_path(&rule->operands[i].path, &rule->path))
            return scan_fail_at(scanner, position, "a rule cannot refer to its own place");
    if (rule_has(rule, TRAIT_BOUNDS) && !rule->text &&
        !holds_number(type, rule->operands[0].number))
        return scan_fail_at(scanner, position, "the number does not fit in %s", type->name);
    if (rule->kind == RULE_RET_FROM && !rule_find_product(rule->other, type, &step))
        return scan_fail_at(scanner, position, "%s gives no %s", rule->other->name, type->name);
    if (rule->kind == RULE_TERMINATED && rule->other &&
        (rule->other->param_count || rule->other->result->canon != type->target->canon))
        return scan_fail_at(scanner, position, "%s must take nothing, and give a %s",
                            rule->other->name, type->target->name);
    if (rule->kind == RULE_HANDLE && !has_reader(scanner->api, rule))
        return scan_fail_at(scanner, position,
                            "no function leads to this field, or none takes what it leads to; if "
                            "one does, run `callfuzz build` again");
    if (rule->kind == RULE_INIT_WITH && !initialises(rule, type))
        return scan_fail_at(scanner, position, "%s takes no %s there", rule->other->name,
                            type->name);
    if (rule->kind == RULE_CONTEXT && rule->path.depth && rule->variant == CONTEXT_ALWAYS &&
        !takes_type(rule->other, type) && !rule_find_product(rule->other, type, &step))
        return scan_fail_at(scanner, position,
                            "%s neither takes nor gives %s; use [*] to call it "
                            "first whatever the arguments",
                            rule->other->name, type->name);
    return true;
}

// What follows the `=`.
static bool parse_demand(struct line *line, struct rule rule)
{
    struct scanner *scanner = line->scanner;
    scan_peek(scanner);
    const char *position = scanner->token;
    if (!parse_value(line, &rule))
        return false;
    adjust_place(&rule);
    const char *wrong = rule_fit(&rule);
    if (wrong)
        return scan_fail_at(scanner, position, "this rule is for %s, and its place is %s%s", wrong,
                            rule.path.steps[0] == STEP_RESULT ? "a result of type " : "",
                            rule_type_at(&rule, &rule.path)->name);
    return check_possible(scanner, position, &rule) && add(line, &rule);
}

// Whether the value that comes next can be said of a struct as a whole.
static bool at_demand_of_type(struct scanner *scanner)
{
    const char *word = rule_scan_word_ahead(scanner);
    for (int kind = 0; word && word[0] == '$' && kind < RULE_KINDS; kind++) {
        enum rule_fit fit = rule_traits[kind].fit;
        if ((fit == FOR_ANYTHING || fit == FOR_TYPE || fit == FOR_HANDLE_OR_TYPE) &&
            strcmp(word + 1, rule_traits[kind].word) == 0)
            return true;
    }
    return false;
}

static bool is_same_pointer(const struct type *a, const struct type *b)
{
    return a->canon == b->canon && type_void_handle(a) == type_void_handle(b);
}

// A rule about a pointer type is one about each parameter and field of that type.
static bool parse_pointer_rule(struct line *line, const struct type *pointer)
{
    struct scanner *scanner = line->scanner;
    const struct api *api = scanner->api;
    const char *start = scanner->next;
    uint32_t before = *line->count;
    for (uint32_t i = 0; i < api->function_count + api->type_count; i++) {
        struct rule rule = {0};
        uint32_t count = 0;
        if (i < api->function_count) {
            rule.function = api->functions[i];
            count = rule.function->param_count;
        } else {
            rule.record = api->types[i - api->function_count];
            bool is_struct = rule.record->kind == TYPE_STRUCT && rule.record == rule.record->canon;
            count = is_struct && !rule.record->is_system ? rule.record->members->count : 0;
        }
        for (uint32_t j = 0; j < count; j++) {
            rule.path = rule_path_of(j);
            if (!is_same_pointer(rule_type_at(&rule, &rule.path), pointer))
                continue;
            scanner->next = start;
            if (!parse_demand(line, rule))
                return false;
        }
    }
    return *line->count > before ||
           scan_fail(scanner, "no parameter or field has the type %s", pointer->name);
}

static bool parse_place_rule(struct line *line, bool about_type)
{
    struct scanner *scanner = line->scanner;
    struct rule rule = {0};
    if (about_type) {
        const struct type *type = rule_scan_type(scanner, "[=");
        const char *after_type = scanner->next;
        if (type && type->kind == TYPE_POINTER && scan_accept(scanner, "=")) {
            // A named `void*` is opaque already.
            if (type_void_handle(type) && scan_accept(scanner, "$opaque"))
                return true;
            if (!at_demand_of_type(scanner))
                return parse_pointer_rule(line, type);
            scanner->next = after_type;
        }
        type = type && type->kind == TYPE_POINTER ? type->target : type;
        if (!type || !type_is_record(type))
            return scan_fail(scanner, "a type rule is for a struct, a union or a pointer");
        rule.record = type->canon;
    } else if (!(rule.function = parse_function(line))) {
        return false;
    }
    if (!rule_scan_path(scanner, &rule, &rule.path) || !scan_expect(scanner, "=") ||
        !scan_peek(scanner))
        return scan_expected(scanner, "a value");
    return parse_demand(line, rule);
}

static bool parse_context(struct line *line)
{
    struct scanner *scanner = line->scanner;
    struct rule rule = {.kind = RULE_CONTEXT, .function = parse_function(line)};
    if (!rule.function || !scan_expect(scanner, "["))
        return false;
    rule.path.depth = !scan_accept(scanner, "*");
    if (rule.path.depth && rule_scan_argument(scanner, rule.function, &rule.path.steps[0]) &&
        rule.path.steps[0] == STEP_RESULT)
        return scan_fail(scanner, "a context is for an argument");
    if (!scan_expect(scanner, "]") || !scan_expect(scanner, "<-"))
        return false;
    rule.variant = scan_accept(scanner, "!") ? CONTEXT_NEVER : CONTEXT_ALWAYS;
    if (!(rule.other = parse_function(line)))
        return false;
    const char *position = scanner->token;
    if (rule.variant == CONTEXT_ALWAYS && scan_accept(scanner, "?"))
        rule.variant = CONTEXT_PREFER;
    if (rule.variant == CONTEXT_ALWAYS && rule.other == rule.function)
        return scan_fail(scanner, "a function cannot always come before itself");
    return check_possible(scanner, position, &rule) && add(line, &rule);
}

// An argument or a result, or with `[&]` the integer that an argument points to.
static bool parse_alias_place(struct scanner *scanner, struct rule *rule)
{
    rule->path = (struct rule_path){.depth = 1};
    if (!rule_scan_argument(scanner, rule->function, &rule->path.steps[0]))
        return false;
    if (!scan_accept(scanner, "["))
        return true;
    const struct type *type = rule_type_at(rule, &rule->path);
    if (rule->path.steps[0] == STEP_RESULT || type->kind != TYPE_POINTER ||
        !type_is_integer(type->target))
        return scan_fail(scanner, "here [&] is for an argument that points to an integer");
    rule->path = rule_path_to(rule->path, STEP_EACH);
    return scan_expect(scanner, "&") && scan_expect(scanner, "]");
}

// A function that is missing is reported, but the rest of the places stand.
static bool parse_alias(struct line *line)
{
    struct scanner *scanner = line->scanner;
    const char *name = scan_word(scanner, "a name for the handle");
    if (!name)
        return false;
    struct rule rule = {.kind = RULE_ALIAS, .text = arena_format(line->arena, "%s", name)};
    const struct type *first = NULL;
    const char *missing = NULL;
    for (bool more = scan_expect(scanner, "<-"); more; more = scan_accept(scanner, ",")) {
        rule.function = scan_known_function(scanner);
        if (!rule.function) {
            if (!scan_word(scanner, "a function's name"))
                return false;
            missing = scanner->token;
            rule_scan_until(scanner, ",;#/");
            continue;
        }
        if (!scan_expect(scanner, "(") || !parse_alias_place(scanner, &rule))
            return false;
        const struct type *type = rule_type_at(&rule, &rule.path);
        first = first ? first : type;
        if (!type_is_integer(type) && !type_is_data_pointer(type))
            return scan_fail(scanner, "a handle is an integer or a pointer, not %s", type->name);
        if (type_is_integer(type) != type_is_integer(first))
            return scan_fail(scanner, "one handle cannot be both %s and %s", first->name,
                             type->name);
        if (!scan_expect(scanner, ")") || !add(line, &rule))
            return false;
    }
    if (!missing || scanner->failed)
        return !scanner->failed;
    scanner->next = missing;
    return parse_function(line);
}

static bool parse_assert(struct line *line)
{
    struct rule rule = {.kind = RULE_ASSERT, .function = parse_function(line)};
    rule.path = rule_path_of(STEP_RESULT);
    if (!rule.function || !parse_comparison(line->scanner, &rule, false))
        return false;
    const struct type *type = rule.function->result;
    bool is_null_test =
        type->kind == TYPE_POINTER && !wire_test_orders(rule.variant) && !rule.operands[0].number;
    if (!type_is_integer(type) && !is_null_test)
        return scan_fail(line->scanner, "%s returns %s, which cannot be compared so",
                         rule.function->name, type->name);
    return add(line, &rule);
}

// Gives its size. The name of a C++ function may hold what would end a pattern.
static size_t scan_pattern(struct scanner *scanner)
{
    struct overloads *outer = scanner->overloads, any = {0};
    scanner->overloads = &any;
    scan_known_function(scanner);
    scanner->overloads = outer;
    const char *start = scanner->token, *known = scanner->next;
    scanner->next = start;
    rule_scan_until(scanner, ", \t;#/");
    scanner->next = MAX_OF(scanner->next, known);
    return (size_t)(scanner->next - start);
}

// A name that matches nothing is reported, but the rest of the list stands.
static bool parse_list(struct line *line, enum rule_kind kind)
{
    struct scanner *scanner = line->scanner;
    const struct api *api = scanner->api;
    struct nearest unmatched = {0};
    const char *position = NULL;
    do {
        size_t size = scan_pattern(scanner);
        if (size == 0)
            return scan_expected(scanner, "a function's name or a pattern");
        struct rule rule = {.kind = kind};
        rule.text = arena_format(line->arena, "%.*s", (int)size, scanner->token);
        struct api_search search = api_search(scanner->api, rule.text);
        if (!api_next_match(&search)) {
            unmatched.word = rule.text;
            position = scanner->token;
        }
        add(line, &rule);
    } while (scan_accept(scanner, ","));
    if (!unmatched.word)
        return true;
    for (uint32_t i = 0; scan_suggests(scanner) && i < api->function_count; i++)
        nearest_offer(&unmatched, api->functions[i]->name);
    line->stale = true;
    return scan_fail_at(scanner, position, "no function matches %s%s", unmatched.word,
                        nearest_hint(&unmatched));
}

static enum rule_parse_status parse_line(struct scanner *scanner, struct arena *arena,
                                         struct rule **rules, uint32_t *count)
{
    struct line line = {.scanner = scanner, .arena = arena, .rules = rules};
    line.count = count;
    const char *words[RULE_KINDS] = {"func", "type"};
    for (int kind = 2; kind < RULE_KINDS; kind++)
        words[kind] = rule_kind_is_line(kind) ? rule_traits[kind].word : NULL;
    int kind = scan_choice(scanner, words, RULE_KINDS, "func, type, ctx, alias, assert or a list");
    if (kind >= 0 && rule_traits[kind].syntax == LINE_LIST)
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

// A name without its signature means each overload that the rule suits, and there must be one.
enum rule_parse_status rule_parse(struct scanner *scanner, struct arena *arena, struct rule **rules,
                                  uint32_t *count)
{
    struct overloads choice = {0};
    const char *start = scanner->next, *end = NULL;
    enum rule_parse_status status = PARSE_OK;
    scanner->overloads = &choice;
    for (bool has_more = !scanner->failed; has_more;) {
        scanner->next = start;
        scanner->failed = false;
        status = parse_line(scanner, arena, rules, count);
        end = status == PARSE_OK ? scanner->next : end;
        has_more = scan_next_overloads(&choice);
    }
    scanner->overloads = NULL;
    if (!end)
        return status == PARSE_OK ? PARSE_WRONG : status;
    scanner->next = end;
    scanner->failed = false;
    return PARSE_OK;
}
