// Whether a rule suits the type of its place.
#include "prog/rules/callback.h"
#include "prog/rules/rule.h"
#include "prog/value.h"

static const char *unless(bool suits, const char *purpose)
{
    return suits ? NULL : purpose;
}

static bool is_argument_or_row(const struct rule *rule, const struct type *type)
{
    return rule->function &&
           (rule->path.depth == 1 ||
            (rule->path.depth == 2 && rule->path.steps[1] == STEP_EACH && type_holds_rows(type)));
}

static const char *input_fit(const struct rule *rule, const struct type *type)
{
    bool is_data = type_is_data_pointer(type);
    bool is_text = is_data && type_is_byte_or_void(type->target);
    switch (rule_traits[rule->kind].fit) {
    case FOR_CONSTANT:
        return rule->text ? unless(is_text, "a pointer to bytes")
                          : unless(type_is_integer(type) || type->kind == TYPE_FLOAT, "a number");
    case FOR_INTEGER:
        return unless(type_is_integer(type), "an integer");
    case FOR_POINTER:
        return unless(type->kind == TYPE_POINTER, "a pointer");
    case FOR_BYTES:
        return unless(is_text, "a pointer to bytes");
    case FOR_FILE:
        return unless(is_text || type_is_integer(type) || type_is_stream(type),
                      "a path, a descriptor or a FILE*");
    case FOR_DATA:
    case FOR_DATA_OR_RESULT:
        return unless(is_data, "a pointer to data");
    case FOR_ARRAY:
        if (rule->other && !is_argument_or_row(rule, type))
            return "an argument, or the rows that one points to";
        return unless(is_data && (type->target->size || is_text), "a pointer to a complete type");
    case FOR_TABLE:
        return unless(is_data && type->target->size && !type_is_stream(type) &&
                          (type->target->kind == TYPE_STRUCT || type->target->kind == TYPE_POINTER),
                      "a pointer to complete structs, or to pointers");
    case FOR_FIELD:
        return unless(rule->record && rule->path.depth == 1 && is_data &&
                          type_is_record(type->target),
                      "a field of a type that points to a struct");
    case FOR_CURSOR:
        return unless(is_data && (is_text || type_is_plain_data(type->target)) &&
                          rule->operand_count &&
                          !rule_same_path(&rule->path, &rule->operands[0].path) &&
                          type_accepts(type, rule_type_at(rule, &rule->operands[0].path)),
                      "a pointer into another of its type, to bytes or numbers");
    case FOR_CALLBACK:
        return unless(type_is_callback(type), "a pointer to a function");
    case FOR_READER:
        return unless(type_is_callback(type) && !(wire_callback_needs(CALLBACK_DRAIN) &
                                                  ~callback_roles(type->target).cf_kinds),
                      "a callback that fills a buffer and gives a count");
    case FOR_INPUT:
        return NULL;
    case FOR_PART:
        return unless(rule->path.depth, "an argument or a field");
    default:
        return unless(rule->function && (is_data || type_is_integer(type) || type_is_record(type)),
                      "a handle that a function takes");
    }
}

const char *rule_fit(const struct rule *rule)
{
    enum rule_fit fit = rule_traits[rule->kind].fit;
    const struct type *type = rule_type_at(rule, &rule->path);
    bool is_result = rule->path.depth && rule->path.steps[0] == STEP_RESULT;
    bool is_whole_type = rule->record && !rule->path.depth;
    if (fit == FOR_ANYTHING || (fit == FOR_HANDLE_OR_TYPE && is_whole_type))
        return NULL;
    if (fit == FOR_RESULT)
        return unless(is_result && rule->path.depth == 1, "[$ret]");
    if (!type)
        return "a place that exists";
    if (fit == FOR_STATUS)
        return unless(is_result && type_is_integer(type), "an integer result");
    if (fit == FOR_PRODUCT)
        return unless(rule->function && (is_result || rule->path.depth == 2) &&
                          type->kind == TYPE_POINTER,
                      "a pointer that a function returns or stores");
    if (fit == FOR_TYPE)
        return unless(is_whole_type, "a whole type");
    if (fit == FOR_DATA_OR_RESULT && is_result)
        return unless(rule->path.depth == 1 && type_is_data_pointer(type), "a pointer to data");
    return is_result ? "an argument or a field" : input_fit(rule, type);
}
