// The table of rule forms, and comparing rules.
#include "prog/rules/rule.h"

#include "base/hash.h"
#include "prog/value.h"

#include <string.h>

enum topic {
    NULLNESS = 1,
    CONTENT = 2,
    ROOM = 4,
    STATE = 8,
    OWNERSHIP = 16,
    FAMILY = 32,
    RESULT = 64,
    EVERYTHING = 127,
};

const struct rule_form rule_forms[RULE_KINDS] = {
    [RULE_ANY] = {"any", "any", EVERYTHING},
    [RULE_CONSTANT] = {NULL, "constant", CONTENT | ROOM},
    [RULE_NULL] = {"null", "null", NULLNESS | CONTENT | ROOM | STATE | FAMILY},
    [RULE_NON_NULL] = {"non_null", "non_null", NULLNESS},
    [RULE_NON_ZERO] = {"non_zero", "non_zero", CONTENT},
    [RULE_EQUAL] = {"len", "equal", CONTENT},
    [RULE_SIZE] = {"size", "equal", CONTENT},
    [RULE_RANGE] = {"range", "range", CONTENT},
    [RULE_ARRAY_LEN] = {"arr_len", "array_len", ROOM},
    [RULE_STRING] = {"string", "string", CONTENT},
    [RULE_WIDE_STRING] = {"wide_string", "string", CONTENT},
    [RULE_FORMAT] = {"format", "format", CONTENT},
    [RULE_READ_FILE] = {"read_file", "file", CONTENT},
    [RULE_WRITE_FILE] = {"write_file", "file", CONTENT},
    [RULE_DESCRIPTOR] = {"descriptor", "file", CONTENT},
    [RULE_CAST] = {"cast_from", "cast", CONTENT},
    [RULE_USE] = {"use", "use", CONTENT},
    [RULE_NORETURN] = {"noreturn", "noreturn", CONTENT},
    [RULE_MALLOC] = {"malloc", "malloc", FAMILY},
    [RULE_OUTPUT] = {"output", "output", CONTENT},
    [RULE_END_OF] = {"end_of", "end_of", CONTENT | ROOM},
    [RULE_WITHIN] = {"within", "within", CONTENT | ROOM},
    [RULE_RET_FROM] = {"ret_from", "ret_from", CONTENT | FAMILY},
    [RULE_NEED_INIT] = {"need_init", "need_init", STATE},
    [RULE_INIT_WITH] = {"init_with", "init_with", STATE},
    [RULE_PART_OF] = {"part_of", "part_of", FAMILY},
    [RULE_APART] = {"apart_from", "apart", FAMILY},
    [RULE_OPAQUE] = {"opaque", "opaque", STATE},
    [RULE_INIT] = {"init", "init", STATE},
    [RULE_PINNED] = {"pinned", "pinned", FAMILY},
    [RULE_RELEASE] = {"release", "release", OWNERSHIP},
    [RULE_TAKEN_BY] = {"taken_by", "taken", OWNERSHIP},
    [RULE_KEPT] = {"kept", "kept", OWNERSHIP},
    [RULE_OWNED] = {"owned", "owned", OWNERSHIP},
    [RULE_BORROWED] = {"borrowed", "borrowed", OWNERSHIP},
    [RULE_STATIC] = {"static", "static", OWNERSHIP},
    [RULE_SUCCESS] = {"success", "success", RESULT},
    [RULE_CONTEXT] = {"ctx", "context", 0},
    [RULE_ALIAS] = {"alias", "alias", 0},
    [RULE_ASSERT] = {"assert", "assert", 0},
    [RULE_INCLUDE] = {"func_include", "include", 0},
    [RULE_EXCLUDE] = {"func_exclude", "exclude", 0},
    [RULE_TARGET] = {"func_target", "target", 0},
    [RULE_KEY] = {"func_key", "key", 0},
    [RULE_AVOID] = {"func_avoid", "avoid", 0},
};

const char *const rule_source_names[RULE_SOURCES] = {"header", "fault", "user"};
const char *const rule_basis_names[RULE_BASES] = {"fault", "source", "test"};

const char *rule_origin(const struct rule *rule)
{
    return rule->source == SOURCE_FAULT ? rule_basis_names[rule->basis]
                                        : rule_source_names[rule->source];
}

const struct type *rule_type_at(const struct rule *rule, const struct rule_path *path)
{
    const struct function *function = rule->function;
    const struct type *type = rule->record;
    for (uint32_t i = 0; i < path->depth; i++) {
        uint32_t step = path->steps[i];
        if (i == 0 && function && step == STEP_RESULT)
            type = function->result;
        else if (i == 0 && function)
            type = step < function->param_count ? function->params[step].type : NULL;
        else if (type)
            type = type_step(type, step == STEP_EACH ? 0 : step);
    }
    return type;
}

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

static const char *argument_fit(const struct rule *rule, const struct type *type)
{
    bool is_data = type_is_data_pointer(type);
    bool is_text = is_data && (type->target->kind == TYPE_VOID || type_is_byte(type->target));
    if (rule->kind == RULE_ARRAY_LEN && rule->other && !is_argument_or_row(rule, type))
        return "an argument, or the rows that one points to";
    switch (rule->kind) {
    case RULE_CONSTANT:
        return rule->text ? unless(is_text, "a pointer to bytes")
                          : unless(type_is_integer(type) || type->kind == TYPE_FLOAT, "a number");
    case RULE_RANGE:
    case RULE_NON_ZERO:
    case RULE_EQUAL:
    case RULE_SIZE:
    case RULE_DESCRIPTOR:
        return unless(type_is_integer(type), "an integer");
    case RULE_NULL:
    case RULE_NON_NULL:
        return unless(type->kind == TYPE_POINTER, "a pointer");
    case RULE_STRING:
    case RULE_FORMAT:
        return unless(is_text, "a pointer to bytes");
    case RULE_READ_FILE:
    case RULE_WRITE_FILE:
        return unless(is_text || type_is_integer(type) || type_is_stream(type),
                      "a path, a descriptor or a FILE*");
    case RULE_CAST:
    case RULE_OUTPUT:
        return unless(is_data, "a pointer to data");
    case RULE_ARRAY_LEN:
    case RULE_WIDE_STRING:
    case RULE_MALLOC:
        return unless(is_data && (type->target->size || is_text), "a pointer to a complete type");
    case RULE_END_OF:
    case RULE_WITHIN:
        return unless(is_data && (is_text || type_is_plain_data(type->target)) &&
                          rule->operand_count &&
                          !rule_same_path(&rule->path, &rule->operands[0].path) &&
                          type_accepts(type, rule_type_at(rule, &rule->operands[0].path)),
                      "a pointer into another of its type, to bytes or numbers");
    case RULE_NORETURN:
        return unless(type_is_callback(type), "a pointer to a function");
    case RULE_USE:
        return NULL;
    case RULE_RET_FROM:
        return unless(rule->path.depth, "an argument or a field");
    default:
        return unless(rule->function && (is_data || type_is_integer(type) || type_is_record(type)),
                      "a handle that a function takes");
    }
}

const char *rule_fit(const struct rule *rule)
{
    const struct type *type = rule_type_at(rule, &rule->path);
    bool is_result = rule->path.depth && rule->path.steps[0] == STEP_RESULT;
    bool is_whole_type = rule->record && !rule->path.depth;
    if (rule->kind == RULE_ANY)
        return NULL;
    if (!type)
        return "a place that exists";
    switch (rule->kind) {
    case RULE_SUCCESS:
        return unless(is_result && type_is_integer(type), "an integer result");
    case RULE_OWNED:
    case RULE_BORROWED:
    case RULE_STATIC:
        return unless(rule->function && (is_result || rule->path.depth == 2) &&
                          type->kind == TYPE_POINTER,
                      "a pointer that a function returns or stores");
    case RULE_OPAQUE:
    case RULE_PINNED:
        return unless(is_whole_type, "a whole type");
    case RULE_NEED_INIT:
    case RULE_INIT_WITH:
        if (is_whole_type)
            return NULL;
        break;
    case RULE_CAST:
        if (is_result)
            return unless(rule->path.depth == 1 && type_is_data_pointer(type), "a pointer to data");
        break;
    default:
        break;
    }
    return is_result ? "an argument or a field" : argument_fit(rule, type);
}

bool rule_find_product(const struct function *function, const struct type *type, uint32_t *step)
{
    const struct type *result = function->result;
    *step = STEP_RESULT;
    if (type_accepts(type, result) || (type->kind == TYPE_POINTER && type_is_record(result) &&
                                       type->target->canon == result->canon))
        return true;
    for (*step = 0; *step < function->param_count; (*step)++) {
        const struct type *param = function->params[*step].type;
        if (param->kind == TYPE_POINTER && param->target->kind == TYPE_POINTER &&
            !param->const_target && type_accepts(type, param->target))
            return true;
    }
    return false;
}

bool rule_same_path(const struct rule_path *a, const struct rule_path *b)
{
    return a->depth == b->depth && memcmp(a->steps, b->steps, a->depth * sizeof *a->steps) == 0;
}

uint64_t rule_hash_path(const struct rule_path *path, uint64_t seed)
{
    return hash_bytes(path->steps, path->depth * sizeof *path->steps, seed);
}

bool rule_same_place(const struct rule *a, const struct rule *b)
{
    return a->function == b->function && a->record == b->record &&
           rule_same_path(&a->path, &b->path);
}

bool rule_equal(const struct rule *a, const struct rule *b)
{
    if (a->kind != b->kind || !rule_same_place(a, b) || a->other != b->other ||
        a->cast != b->cast || a->variant != b->variant || a->operand_count != b->operand_count ||
        !a->text != !b->text || (a->text && b->text && strcmp(a->text, b->text) != 0))
        return false;
    for (uint32_t i = 0; i < a->operand_count; i++) {
        const struct rule_operand *left = &a->operands[i];
        const struct rule_operand *right = &b->operands[i];
        if (left->kind != right->kind || left->number != right->number ||
            !rule_same_path(&left->path, &right->path))
            return false;
    }
    return true;
}

struct rule_path rule_path_of(uint32_t step)
{
    return (struct rule_path){1, {step}};
}

struct rule_path rule_path_to(struct rule_path path, uint32_t step)
{
    if (path.depth < RULE_DEPTH)
        path.steps[path.depth++] = step;
    return path;
}
