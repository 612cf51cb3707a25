#include "gen/cxx/calls.h"

#include "api/lexicon.h"
#include "api/names.h"

#include <string.h>

#define OPERATOR "operator"

// The expression that a parameter has for a default, or a null cursor.
static CXCursor default_of(struct unit *unit, CXCursor param)
{
    CXCursor last = unit_last_child(unit, param);
    // An expression may be a part of the type instead, as the size of an array is.
    unsigned place, start;
    clang_getExpansionLocation(clang_getCursorLocation(param), NULL, NULL, NULL, &place);
    clang_getExpansionLocation(clang_getRangeStart(clang_getCursorExtent(last)), NULL, NULL, NULL,
                               &start);
    bool is_array =
        words_match(unit_text(unit, clang_getTypeSpelling(clang_getCursorType(param))), "*]");
    return clang_isExpression(last.kind) && start >= place && !is_array ? last
                                                                        : clang_getNullCursor();
}

static void read_default(struct unit *unit, CXCursor expression, struct param *param)
{
    if (param->type->kind == TYPE_POINTER) {
        enum CXCursorKind kind = unit_bare(unit, expression, true).kind;
        param->has_default =
            !param->nonnull && (kind == CXCursor_IntegerLiteral || kind == CXCursor_GNUNullExpr ||
                                kind == CXCursor_CXXNullPtrLiteralExpr);
        return;
    }
    CXEvalResult result = type_is_integer(param->type) ? clang_Cursor_Evaluate(expression) : NULL;
    if (!result)
        return;
    param->has_default = clang_EvalResult_getKind(result) == CXEval_Int;
    param->default_value = types_evaluated(result);
    clang_EvalResult_dispose(result);
}

// Programs make one object at a time, so a range of them has just that one.
static bool ends_range(const struct draft *draft, CXCursor function, unsigned i)
{
    CXCursor end = clang_Cursor_getArgument(function, i);
    CXType type = clang_getCursorType(end);
    struct passing passing = passing_of(draft->reader, type);
    return i > 0 && passing.way == BY_POINTER && passing_is_handle(draft->reader, &passing) &&
           name_means(unit_name(draft->reader->unit, end), MEANING_LIMIT) &&
           clang_equalTypes(type, clang_getCursorType(clang_Cursor_getArgument(function, i - 1)));
}

// Those that have defaults are left to them, from the first that is not supported.
static bool lower_arguments(struct draft *draft, const struct callee *callee,
                            struct words *arguments, const char **reason)
{
    CXCursor function = callee->declaration;
    struct unit *unit = draft->reader->unit;
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++) {
        CXCursor param = clang_Cursor_getArgument(function, (unsigned)i);
        CXType type = clang_getCursorType(param);
        CXCursor usual = default_of(unit, param);
        uint32_t first = draft->function.param_count;
        const char *argument = ends_range(draft, function, (unsigned)i)
                                   ? TEXT(draft->reader, "%s + 1", arguments->items[i - 1])
                                   : arguments_lower(draft, type, unit_name(unit, param));
        if (!argument) {
            *reason = TEXT(draft->reader, "takes %s, which programs cannot make",
                           unit_text(unit, clang_getTypeSpelling(type)));
            return !clang_Cursor_isNull(usual);
        }
        if (!clang_Cursor_isNull(usual) && draft->function.param_count == first + 1)
            read_default(unit, usual, &draft->function.params[first]);
        struct passing passing = passing_of(draft->reader, type);
        if (callee->has_twin && passing.is_const && passing.way == BY_REFERENCE && *argument != '*')
            argument =
                TEXT(draft->reader, "static_cast<%s>(%s)", spelling_of_type(unit, type), argument);
        words_add(&unit->arena, arguments, argument);
    }
    draft->function.variadic = clang_Cursor_isVariadic(function);
    *reason = draft->function.variadic && !arguments->count
                  ? "takes nothing but variable arguments"
                  : TEXT(draft->reader, "takes more than %d arguments", LIMIT_ARGUMENTS);
    return draft->function.param_count <= LIMIT_ARGUMENTS &&
           (arguments->count || !draft->function.variadic);
}

static const char *list_of(const struct draft *draft, const struct words *arguments)
{
    return TEXT(draft->reader, "(%s%s)", words_join(&draft->reader->unit->arena, arguments, ", "),
                draft->function.variadic ? "$." : "");
}

// As an expression of its own kind, where a person would write one; else NULL.
static const char *spell_operator(struct reader *reader, const char *name, const char *self,
                                  const struct words *arguments)
{
    const char *sign =
        strncmp(name, OPERATOR, strlen(OPERATOR)) == 0 ? name + strlen(OPERATOR) : "";
    if (self && arguments->count == 1 && strcmp(sign, "[]") == 0)
        return TEXT(reader, "(*%s)[%s]", self, arguments->items[0]);
    if (!words_match(sign, "[-+*/%^&|<>=] [-+*/%^&|<>=!]= << >> <<= >>=") ||
        arguments->count + (self != NULL) != 2)
        return NULL;
    return TEXT(reader, "(%s%s %s %s)", self ? "*" : "", self ? self : arguments->items[0], sign,
                arguments->items[arguments->count - 1]);
}

static const char *spell_call(struct draft *draft, const struct callee *callee, const char *self,
                              const struct words *arguments)
{
    struct reader *reader = draft->reader;
    const char *name = spelling_of_name(reader->unit, callee->declaration),
               *own = name_own_part(name);
    if (self && spelling_is_for_temporaries(callee->declaration)) {
        draft->function.params[0].handover =
            callee->class->is_trivial ? HANDOVER_UNSTATED : HANDOVER_MOVED;
        return TEXT(reader, "std::move(*%s).%s%s", self, own, list_of(draft, arguments));
    }
    const char *expression = spell_operator(reader, own, self, arguments);
    if (expression)
        return expression;
    if (self)
        return TEXT(reader, "%s->%s%s", self, own, list_of(draft, arguments));
    return TEXT(reader, "%s%s", callee->is_friend ? own : name, list_of(draft, arguments));
}

const char *calls_lower(struct draft *draft, const struct callee *callee, const char **reason)
{
    CXCursor function = callee->declaration;
    const struct class *class = callee->class;
    const char *self = NULL;
    struct words arguments = {0};
    if (class && function.kind != CXCursor_Constructor && !clang_CXXMethod_isStatic(function))
        self = draft_object(draft, "", class->type, clang_CXXMethod_isConst(function));
    if (self && function.kind == CXCursor_Destructor) {
        draft->function.params[0].handover = HANDOVER_DELETED;
        return TEXT(draft->reader, "delete %s", self);
    }
    if (!lower_arguments(draft, callee, &arguments, reason))
        return NULL;
    if (class && function.kind == CXCursor_Constructor)
        return results_construct(draft, class, list_of(draft, &arguments));
    return results_lower(draft, clang_getCursorResultType(function),
                         spell_call(draft, callee, self, &arguments));
}
