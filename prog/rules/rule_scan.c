#include "prog/rules/rule_scan.h"

#include "base/encoding.h"
#include "base/nearest.h"
#include "protocol/wire.h"

#include <ctype.h>
#include <string.h>

const char *rule_scan_word_ahead(struct scanner *scanner)
{
    if (!scan_at_word(scanner))
        return NULL;
    const char *word = scan_word(scanner, "a name");
    scanner->next = scanner->token;
    return word;
}

// Whether a position such as `$2` comes next. Names may start with `$` too.
static bool at_position(struct scanner *scanner)
{
    const char *word = rule_scan_word_ahead(scanner);
    return word && word[0] == '$' && (!word[1] || isdigit((unsigned char)word[1]));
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

bool rule_scan_argument(struct scanner *scanner, const struct function *function, uint32_t *step)
{
    *step = STEP_RESULT;
    if (scan_accept(scanner, "$ret"))
        return true;
    if (at_position(scanner) && scan_accept(scanner, "$"))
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
    if (*after_pointer) {
        // Bytes of no type have no elements to name, so they go by their pointer.
        const struct type *type = rule_type_at(rule, path);
        *after_pointer = type->kind != TYPE_POINTER || type->target->kind != TYPE_VOID;
        return !*after_pointer || push_step(scanner, rule, path, STEP_EACH);
    }
    if ((at_position(scanner) && scan_accept(scanner, "$")) ||
        isdigit((unsigned char)scan_peek(scanner))) {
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
    scan_accept(scanner, "\\"); // It marks a field whose name looks like a position.
    return scan_field(scanner, type, path->steps, &path->depth, RULE_DEPTH);
}

bool rule_scan_path(struct scanner *scanner, const struct rule *rule, struct rule_path *path)
{
    *path = (struct rule_path){.depth = rule->function ? 1 : 0};
    if (rule->function && !(scan_expect(scanner, "[") &&
                            rule_scan_argument(scanner, rule->function, &path->steps[0]) &&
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

static bool at_argument(struct scanner *scanner)
{
    const char *word = rule_scan_word_ahead(scanner);
    return word && (strcmp(word, "$ret") == 0 || at_position(scanner));
}

static bool parse_other_place(struct scanner *scanner, const struct rule *rule,
                              struct rule_path *path)
{
    char first = scan_peek(scanner);
    *path = rule_path_of(0);
    if (first == '[') {
        rule_scan_path(scanner, rule, path);
    } else if (rule->function && at_argument(scanner)) {
        rule_scan_argument(scanner, rule->function, &path->steps[0]);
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

static bool place_follows(struct scanner *scanner, const struct rule *rule)
{
    if (scan_peek(scanner) == '[' || at_argument(scanner))
        return true;
    struct nearest nearest = {.word = rule_scan_word_ahead(scanner)};
    struct rule_path path;
    return nearest.word && find_named(rule, &nearest, &path);
}

bool rule_scan_number(struct scanner *scanner, struct rule *rule)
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

bool rule_scan_sequence(struct scanner *scanner, struct rule *rule, enum operand_kind kind)
{
    struct rule_operand *operand = &rule->operands[rule->operand_count++];
    operand->kind = kind;
    struct rule_path *path = &operand->path;
    if (!parse_other_place(scanner, rule, path))
        return false;
    // The length of what a pointer points to is that pointer's.
    if (path->steps[path->depth - 1] == STEP_EACH && !is_sequence(rule_type_at(rule, path)))
        path->depth--;
    return is_sequence(rule_type_at(rule, path)) ||
           scan_fail(scanner, "this must be a pointer or an array, not %s",
                     rule_type_at(rule, path)->name);
}

bool rule_scan_amount(struct scanner *scanner, struct rule *rule)
{
    if (rule->operand_count == RULE_OPERANDS)
        return scan_fail(scanner, "there may be %d factors at most", RULE_OPERANDS);
    if (scan_accept(scanner, "$len"))
        return scan_expect(scanner, "(") && rule_scan_sequence(scanner, rule, OPERAND_LENGTH) &&
               scan_expect(scanner, ")");
    if (!place_follows(scanner, rule))
        return rule_scan_number(scanner, rule);
    struct rule_operand *operand = &rule->operands[rule->operand_count++];
    operand->kind = OPERAND_VALUE;
    if (!parse_other_place(scanner, rule, &operand->path))
        return false;
    if (rule_type_at(rule, &operand->path)->kind == TYPE_POINTER)
        operand->path = rule_path_to(operand->path, STEP_EACH);
    const struct type *type = rule_type_at(rule, &operand->path);
    return (type && type_is_integer(type)) || scan_fail(scanner, "this must be an integer");
}

size_t rule_scan_until(struct scanner *scanner, const char *stops)
{
    scan_peek(scanner);
    for (int depth = 0; scanner->next < scanner->end; scanner->next++) {
        char c = encoding_space_size(scanner->next) ? ' ' : *scanner->next;
        if (c == '\n' || c == '\r' || (depth == 0 && strchr(stops, c)))
            break;
        depth += (c == '(') - (c == ')');
    }
    return (size_t)(scanner->next - scanner->token);
}

const struct type *rule_scan_type(struct scanner *scanner, const char *stops)
{
    static const char *const rust_names[][2] = {
        {"u8", "unsigned char"},    {"i8", "char"},          {"u16", "unsigned short"},
        {"i16", "short"},           {"u32", "unsigned int"}, {"i32", "int"},
        {"u64", "unsigned long"},   {"i64", "long"},         {"usize", "unsigned long"},
        {"f32", "float"},           {"f64", "double"},       {"c_void", "void"},
        {"isize", "long"},          {"c_char", "char"},      {"c_int", "int"},
        {"c_uint", "unsigned int"},
    };
    for (size_t i = 0; i < COUNT_OF(rust_names); i++)
        if (!api_type(scanner->api, rust_names[i][0]) && scan_accept(scanner, rust_names[i][0]))
            return api_type(scanner->api, rust_names[i][1]);
    size_t size = rule_scan_until(scanner, stops);
    const char *text = scanner->token;
    const struct type *type = scan_find_type(scanner->api, text, size);
    for (int i = 0; !type && i < 2; i++) {
        scanner->bytes.size = 0;
        buffer_format(&scanner->bytes, "%s %.*s", i ? "union" : "struct", (int)size, text);
        type = scan_find_type(scanner->api, buffer_text(&scanner->bytes), scanner->bytes.size);
    }
    return type ? type : scan_type(scanner, text, text, size);
}

static const struct type *parse_cast(struct scanner *scanner, unsigned stars)
{
    if (stars > RULE_DEPTH || !scan_accept(scanner, "*"))
        return rule_scan_type(scanner, ")");
    bool is_const = scan_accept(scanner, "const");
    const struct type *target =
        is_const || scan_expect(scanner, "mut") ? parse_cast(scanner, stars + 1) : NULL;
    return target ? api_pointer_to(scanner->api, target, is_const) : NULL;
}

const struct type *rule_scan_cast(struct scanner *scanner)
{
    return parse_cast(scanner, 0);
}
