// Calls into the C and C++ libraries. Data goes through them. What steers them, such as a position,
// a format or a file's mode, must stay as it is, or the test itself would break.
#include "drivers/analysis/walker.h"

#define MEASURES "size length strlen strnlen empty capacity count find rfind"
#define POSITIONAL "operator\\[] front back erase pop_back insert replace"
#define SIZERS "resize reserve append assign malloc calloc realloc *alloca"
#define ARITHMETIC "to_string hton* ntoh* hto[bl]e* __bswap* abs operator<< operator= operator+="
#define CARRIERS "str* mem* __builtin_mem* __builtin_str* *printf fputs fwrite write"
#define UNBOUNDED "strcpy strcat stpcpy sprintf"

static CXType declared_type(const struct call *call, unsigned index)
{
    return clang_getCanonicalType(clang_getArgType(clang_getCursorType(call->callee), index));
}

static bool is_written_through(CXType type)
{
    CXType target = clang_getPointeeType(type);
    return (type.kind == CXType_Pointer || type.kind == CXType_LValueReference) &&
           !clang_isConstQualifiedType(target);
}

// Gives how it passes into the result.
static enum passage read_size(struct walker *walker, const struct call *call, unsigned index)
{
    bool has_array = false;
    for (unsigned i = 0; i < index; i++) {
        if (declared_type(call, i).kind != CXType_Pointer)
            continue;
        pairs_note(walker, call, (struct pair){i, index, false});
        has_array = true;
    }
    bool is_sizer = call->callee.kind == CXCursor_Constructor || words_match(call->name, SIZERS);
    if (is_sizer && (index == 0 || !walker->source->is_cxx || words_match(call->name, "*alloc")))
        return PASS_COUNT;
    if (has_array && is_sizer)
        return PASS_USE;
    places_demand(walker, call->values[index], DEMAND_FIXED_NUMBER);
    places_demand(walker, has_array ? NULL : call->object_value, DEMAND_LONG);
    return PASS_USE;
}

static enum passage read_argument(struct walker *walker, const struct call *call, unsigned index)
{
    CXType type = declared_type(call, index), whole = clang_getCursorType(call->callee);
    struct node *value = call->values[index];
    struct scalar scalar;
    bool is_c = call->callee.kind == CXCursor_FunctionDecl &&
                clang_getCursorLanguage(call->callee) == CXLanguage_C &&
                clang_Cursor_isNull(clang_getSpecializedCursorTemplate(call->callee));
    bool is_format =
        clang_isFunctionTypeVariadic(whole) && (int)index + 1 == clang_getNumArgTypes(whole);
    if (syntax_is_chars(type) &&
        (is_format || (is_c && !words_match(call->name, CARRIERS " sto*"))))
        places_demand(walker, value, DEMAND_FIXED_TEXT);
    if (index > 0 && words_match(call->name, UNBOUNDED))
        places_demand(walker, value, DEMAND_SHORT | DEMAND_AT_MOST);
    // A reference is a template's element, and what has no declared type is printed.
    if (type.kind == CXType_LValueReference || type.kind == CXType_RValueReference ||
        !syntax_scalar(type, &scalar, &(const char *){NULL}))
        return PASS_ALL;
    if (scalar.size == 1 || words_match(call->name, ARITHMETIC) ||
        (index == 1 && words_match(call->name, "*memset")))
        return words_match(call->name, "operator+=") && scalar.size > 1
                   ? read_size(walker, call, index)
                   : PASS_ALL;
    if (scalar.size == sizeof(size_t) && !scalar.is_real)
        return read_size(walker, call, index);
    places_demand(walker, value, DEMAND_FIXED_NUMBER);
    return PASS_USE;
}

void standard_read(struct walker *walker, const struct call *call)
{
    if (words_match(call->name, MEASURES)) {
        // The length of a literal is that of another, which must not change apart from it.
        if (call->count && syntax_bare(call->arguments[0]).kind == CXCursor_StringLiteral)
            places_demand(walker, call->values[0], DEMAND_FIXED_TEXT);
        places_edge(walker, call->object_value, call->result, PASS_USE);
        places_edge(walker, call->count ? call->values[0] : NULL, call->result, PASS_USE);
        return;
    }
    if (words_match(call->name, POSITIONAL) &&
        !syntax_is_standard(syntax_type(call->object), "map"))
        places_demand(walker, call->object_value, DEMAND_LONG);
    if (words_match(call->name, "operator-> operator\\*") && !clang_Cursor_isNull(call->object))
        constants_guard(walker, SITE_OWNER, call->object);
    struct node *inputs = flow_node(walker->arena);
    for (unsigned i = 0; i < call->count; i++)
        places_edge(walker, call->values[i], inputs, read_argument(walker, call, i));
    // A number that is parsed or printed is not held to the bounds of the other form.
    bool converts = words_match(call->name, "sto* ato* strto* to_string *nprintf");
    places_edge(walker, inputs, call->result, PASS_ALL);
    places_edge(walker, call->object_value, call->result, PASS_ALL);
    if (converts && call->count && syntax_is_integer(syntax_type(call->cursor)) &&
        !words_match(call->name, "*printf"))
        places_demand(walker, call->values[0], DEMAND_FIXED_TEXT);
    bool only_looks = words_match(call->name, "data c_str begin end get operator-> operator\\* "
                                              "operator\\[] front back at");
    if (!clang_Cursor_isNull(call->object) && !clang_CXXMethod_isConst(call->callee) && !only_looks)
        places_store(walker, call->object, inputs, PASS_ALL);
    for (unsigned i = 0; i < call->count; i++)
        if (is_written_through(declared_type(call, i)))
            places_store(walker, call->arguments[i], inputs, PASS_ALL);
}
