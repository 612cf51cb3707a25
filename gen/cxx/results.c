// An object that is returned by value moves to the heap, and a string into a local.
#include "gen/cxx/reader.h"

#include <string.h>

static const char *give_handle(struct draft *draft, CXType class, bool is_const, enum tenure tenure,
                               const char *text)
{
    draft->function.result = reader_pointer(draft->reader, class, is_const);
    draft->function.tenure = tenure;
    return text;
}

const char *results_construct(struct draft *draft, const struct class *class, const char *arguments)
{
    struct reader *reader = draft->reader;
    const char *type = spelling_of_type(reader->unit, class->type);
    if (class->is_plain) {
        draft->function.result = types_add(reader->types, class->type, "class");
        return TEXT(reader, "%s%s", type, arguments);
    }
    return give_handle(draft, class->type, false, class->is_view ? TENURE_VIEW : TENURE_OWNED,
                       TEXT(reader, "new %s%s", type, arguments));
}

static const char *lower_text(struct draft *draft, const struct passing *passing, const char *call)
{
    struct reader *reader = draft->reader;
    CXType unit = template_argument(passing->type, 0);
    const char *unit_text = spelling_of_type(reader->unit, unit);
    const char *type = strcmp(unit_text, "char") == 0
                           ? "std::string"
                           : TEXT(reader, "std::basic_string<%s>", unit_text);
    draft->function.result =
        api_pointer_to(reader->api, types_add(reader->types, unit, "text"), true);
    draft->function.tenure = TENURE_LENT;
    return TEXT(reader, "(%s = %s).c_str()", draft_local(draft, "returned", type, ""), call);
}

static const char *lower_smart(struct draft *draft, const struct passing *passing, const char *call)
{
    struct reader *reader = draft->reader;
    CXType object = template_argument(passing->type, 0);
    bool is_const = clang_isConstQualifiedType(object);
    const char *type = spelling_of_type(reader->unit, unqualified_class(passing->type));
    if (!classes_is_usable(reader->classes, object))
        return call;
    if (passing->way != BY_VALUE)
        return give_handle(draft, object, is_const, TENURE_VIEW, TEXT(reader, "%s.get()", call));
    // With a deleter of its own, it has an argument after that of its object.
    const char *plain = TEXT(reader, "std::unique_ptr<%s>", spelling_of_type(reader->unit, object));
    if (strcmp(type, plain) == 0)
        return give_handle(draft, object, is_const, TENURE_OWNED,
                           TEXT(reader, "%s.release()", call));
    return give_handle(
        draft, object, is_const, TENURE_LENT,
        TEXT(reader, "(%s = %s).get()", draft_local(draft, "owner", type, ""), call));
}

static const char *lower_class(struct draft *draft, const struct passing *passing, const char *call)
{
    struct reader *reader = draft->reader;
    if (passing->way == BY_VALUE)
        return results_construct(draft, classes_get(reader->classes, passing->type),
                                 TEXT(reader, "(%s)", call));
    if (passing->way == BY_POINTER)
        return give_handle(draft, passing->type, passing->is_const, TENURE_UNSTATED, call);
    return give_handle(draft, passing->type, passing->is_const, TENURE_VIEW,
                       TEXT(reader, "&%s", call));
}

// A parameter takes such a vector as its elements, so nothing would take it as an object.
static bool is_plain_vector(struct reader *reader, const struct passing *passing)
{
    CXType element = template_argument(passing->type, 0);
    return strcmp(passing->standard, "vector") == 0 &&
           clang_getCanonicalType(element).kind != CXType_Pointer &&
           classes_is_plain(reader->classes, element);
}

const char *results_lower(struct draft *draft, CXType type, const char *call)
{
    struct reader *reader = draft->reader;
    struct passing passing = passing_of(reader, type);
    enum CXTypeKind kind = clang_getCanonicalType(passing.type).kind;
    bool is_plain = classes_is_plain(reader->classes, passing.type);
    if (passing.way == BY_MOVE || kind == CXType_ConstantArray || kind == CXType_FunctionProto ||
        (is_plain && strchr(spelling_of_type(reader->unit, passing.type), '(')))
        return call;
    if (is_plain && !(kind == CXType_Record && passing.way == BY_REFERENCE)) {
        draft->function.result = types_add(reader->types, passing.type, "result");
        return call;
    }
    if (passing_is_text(&passing) && passing.way != BY_POINTER)
        return lower_text(draft, &passing, call);
    if (words_match(passing.standard, "unique_ptr shared_ptr") && passing.way != BY_POINTER)
        return lower_smart(draft, &passing, call);
    return is_plain || (passing_is_handle(reader, &passing) && !is_plain_vector(reader, &passing))
               ? lower_class(draft, &passing, call)
               : call;
}
