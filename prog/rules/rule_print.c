// Prints a rule as a line that parses back to it. Arguments go by position, which outlasts a
// change of name.
#include "prog/rules/rule.h"
#include "protocol/wire.h"

#include <inttypes.h>
#include <string.h>

static void print_argument(uint32_t step, struct buffer *out)
{
    if (step == STEP_RESULT)
        buffer_format(out, "$ret");
    else
        buffer_format(out, "$%u", step);
}

// Without a mark, such a field could be taken for a position or a word of the language.
static bool needs_mark(const struct type *record, uint32_t step)
{
    return record->members->items[step].name[0] == '$';
}

// The steps from `first` on, in brackets.
static void print_steps(const struct rule *rule, const struct rule_path *path, uint32_t first,
                        struct buffer *out)
{
    bool after_each = false; // `&.$0` is one step, so a `$0` that follows `&` needs its own.
    for (uint32_t i = first; i < path->depth; i++) {
        struct rule_path before = *path;
        before.depth = i;
        const struct type *type = rule_type_at(rule, &before);
        uint32_t step = path->steps[i];
        buffer_format(out, "%s", i == first ? "[" : ".");
        if (type_is_record(type))
            buffer_format(out, "%s%s", needs_mark(type, step) ? "\\" : "",
                          type->members->items[step].name);
        else if (step == STEP_EACH)
            buffer_format(out, "&");
        else
            buffer_format(out, "%s$%u", type->kind == TYPE_POINTER || after_each ? "&." : "", step);
        after_each = step == STEP_EACH;
    }
    buffer_append(out, "]", first < path->depth);
}

static void print_path(const struct rule *rule, const struct rule_path *path, struct buffer *out)
{
    if (rule->function && path->depth) {
        buffer_format(out, "[");
        print_argument(path->steps[0], out);
        buffer_format(out, "]");
    }
    print_steps(rule, path, rule->function ? 1 : 0, out);
}

static void print_operand(const struct rule *rule, const struct rule_operand *operand,
                          struct buffer *out)
{
    const struct rule_path *path = &operand->path;
    if (operand->kind == OPERAND_NUMBER) {
        buffer_format(out, "%" PRId64, operand->number);
        return;
    }
    buffer_format(out, "%s", operand->kind == OPERAND_LENGTH ? "$len(" : "");
    if (path->depth > 1 ||
        (rule->record && (rule->path.depth > 1 || needs_mark(rule->record, path->steps[0]))))
        print_path(rule, path, out);
    else if (rule->function)
        print_argument(path->steps[0], out);
    else
        buffer_format(out, "%s", rule->record->members->items[path->steps[0]].name);
    buffer_append(out, ")", operand->kind == OPERAND_LENGTH);
}

static const char *const signs[TEST_KINDS] = {"", "==", "!=", "<", ">="};

static void print_arguments(const struct rule *rule, struct buffer *out)
{
    enum rule_syntax syntax = rule_traits[rule->kind].syntax;
    if (syntax == TAKES_TYPE)
        buffer_format(out, "%s", rule->cast->name);
    else if (syntax == TAKES_MEMBER)
        buffer_format(out, "%s",
                      rule_type_at(rule, &rule->path)->members->items[rule->variant].name);
    else if (syntax == TAKES_COMPARISON)
        buffer_format(out, "%s ", signs[rule->variant]);
    else if (rule->other)
        buffer_format(out, "%s%s", rule->other->name, rule->operand_count ? ", " : "");
    for (uint32_t i = 0; i < rule->operand_count; i++) {
        buffer_append(out, ", ", i ? 2 : 0);
        print_operand(rule, &rule->operands[i], out);
    }
}

static void print_value(const struct rule *rule, struct buffer *out)
{
    if (rule->kind == RULE_CONSTANT) {
        if (rule->text)
            buffer_quote(out, rule->text, strlen(rule->text));
        else
            print_operand(rule, &rule->operands[0], out);
        return;
    }
    if (rule->kind == RULE_TERMINATED && rule->other) {
        buffer_format(out, "$ends_with(%s)", rule->other->name);
        return;
    }
    bool is_product = rule->kind == RULE_ARRAY_LEN &&
                      (rule->operand_count > 1 || rule->operands[0].kind != OPERAND_NUMBER);
    if (rule->kind == RULE_ARRAY_LEN && rule->other) {
        buffer_format(out, "$len_from(%s", rule->other->name);
        if (rule->operands[0].number != 1)
            buffer_format(out, ", %" PRId64, rule->operands[0].number);
        buffer_format(out, ")");
        return;
    }
    buffer_format(out, "$%s", is_product ? "len_factors" : rule_traits[rule->kind].word);
    if (rule_traits[rule->kind].syntax != TAKES_NOTHING) {
        buffer_format(out, "(");
        print_arguments(rule, out);
        buffer_format(out, ")");
    }
}

static void print_line(const struct rule *rule, struct buffer *out)
{
    buffer_format(out, "%s ", rule_traits[rule->kind].word);
    if (rule->kind == RULE_CONTEXT) {
        buffer_format(out, "%s%s", rule->function->name, rule->path.depth ? "" : "[*]");
        print_path(rule, &rule->path, out);
        buffer_format(out, " <- %s%s%s", rule->variant == CONTEXT_NEVER ? "! " : "",
                      rule->other->name, rule->variant == CONTEXT_PREFER ? " ?" : "");
    } else if (rule->kind == RULE_ALIAS) {
        buffer_format(out, "%s <- %s(", rule->text, rule->function->name);
        print_argument(rule->path.steps[0], out);
        print_steps(rule, &rule->path, 1, out);
        buffer_format(out, ")");
    } else if (rule->kind == RULE_ASSERT) {
        buffer_format(out, "%s %s ", rule->function->name, signs[rule->variant]);
        print_operand(rule, &rule->operands[0], out);
    } else {
        buffer_format(out, "%s", rule->text);
    }
}

void rule_print(const struct rule *rule, struct buffer *out)
{
    if (rule_kind_is_line(rule->kind)) {
        print_line(rule, out);
        return;
    }
    if (rule->function)
        buffer_format(out, "func %s", rule->function->name);
    else
        buffer_format(out, "type %s", rule->record->name);
    print_path(rule, &rule->path, out);
    buffer_format(out, " = ");
    print_value(rule, out);
}
