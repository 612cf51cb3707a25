// Calls. The source's own helpers are followed. Every argument of a library call is a use, under
// the attributes that the analysis found for it, and the result comes from all of them.
#include "drivers/walker.h"

#include <ctype.h>
#include <string.h>

#define LENGTH_NAMES                                                                               \
    "n ?n n?? num* *len *length *len_* *size* *count* *cnt sz cap* *bytes max* *idx *index *off "  \
    "*offset pos"
#define PATH_NAMES "*path *pathname *filename *file_name fname *dir *dirname"

static CXCursor parameter(const struct call *call, unsigned index)
{
    return clang_Cursor_getArgument(call->callee, index);
}

static bool is_named(struct walker *walker, CXCursor declaration, const char *globs)
{
    char *name = arena_format(&walker->syntax->unit.arena, "%s",
                              unit_name(&walker->syntax->unit, declaration));
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return words_match(name, globs);
}

static bool is_mutable(CXCursor declaration)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    return type.kind == CXType_LValueReference
               ? !clang_isConstQualifiedType(clang_getPointeeType(type))
               : syntax_is_address(type) &&
                     !clang_isConstQualifiedType(type.kind == CXType_Pointer ? syntax_element(type)
                                                                             : type);
}

// Whether it could be several elements, and is no mere handle.
static bool is_array(CXCursor argument)
{
    CXCursor bare = syntax_bare(argument);
    CXType element = syntax_element(syntax_type(argument));
    return syntax_is_address(syntax_type(argument)) &&
           (syntax_type(bare).kind != CXType_Pointer || element.kind != CXType_Record ||
            bare.kind == CXCursor_CallExpr) &&
           element.kind != CXType_FunctionProto && bare.kind != CXCursor_CXXNullPtrLiteralExpr;
}

// The analysis misses some lengths, and has not seen every function.
static bool looks_like_length(struct walker *walker, const struct call *call, unsigned index,
                              bool is_analysed)
{
    CXType type = syntax_type(call->arguments[index]);
    CXType integer = syntax_is_address(type) ? syntax_element(type) : type;
    if (index == 0 || !syntax_is_integer(integer) || clang_Type_getSizeOf(integer) == 1 ||
        !syntax_is_address(syntax_type(call->arguments[index - 1])))
        return false;
    CXCursor declared = parameter(call, index);
    if (clang_Cursor_getNumArguments(call->callee) == (int)index) // It follows a format.
        return false;
    bool is_unnamed = !*unit_name(&walker->syntax->unit, declared);
    return is_array(call->arguments[index - 1]) &&
           (is_named(walker, declared, LENGTH_NAMES) || is_unnamed ||
            (!syntax_is_address(type) && (!is_analysed || integer.kind == CXType_ULong)));
}

static void note_path(struct walker *walker, const struct call *call, unsigned index, bool is_read)
{
    CXType type = syntax_type(call->arguments[index]);
    if (!syntax_is_chars(type) && !syntax_is_string(type))
        return;
    places_demand(walker, call->values[index], DEMAND_FIXED_TEXT);
    if (is_read)
        constants_guard(walker, SITE_PATH, call->arguments[index]);
}

// Gives whether the argument is an input.
static bool apply_facts(struct walker *walker, const struct call *call, unsigned index,
                        const struct facts *facts, bool *is_paired)
{
    bool is_input = true;
    for (const struct fact *fact = facts->items; fact && fact < facts->items + facts->count;
         fact++) {
        if (fact->subject.id != index)
            continue;
        if (fact->kind == FACT_LENGTH || fact->kind == FACT_INDEX) {
            pairs_note(walker, call,
                       (struct pair){(unsigned)fact->other.id, index, fact->kind == FACT_INDEX});
            // The count of larger units than the array's is not to grow to that of its elements.
            CXType element =
                fact->other.id < call->count
                    ? syntax_element(syntax_type(syntax_bare(call->arguments[fact->other.id])))
                    : (CXType){0};
            if ((long long)fact->unit > MAX_OF(clang_Type_getSizeOf(element), 1))
                places_demand(walker, call->values[index], DEMAND_AT_MOST);
            *is_paired = true;
        } else if (fact->kind == FACT_READ_FILE || fact->kind == FACT_WRITE_FILE) {
            note_path(walker, call, index, fact->kind == FACT_READ_FILE);
        } else if (fact->kind == FACT_OUTPUT) {
            is_input = !is_array(call->arguments[index]);
        } else {
            places_demand(walker, call->values[index],
                          fact->kind == FACT_LOOP_COUNT ? DEMAND_FEW : DEMAND_MODEST);
        }
    }
    return is_input;
}

// A buffer with no size has to hold what the other arguments lead to.
static void guard_buffer(struct walker *walker, const struct call *call, unsigned index)
{
    CXType own = syntax_type(syntax_bare(call->arguments[index]));
    if (!is_mutable(parameter(call, index)) || !is_array(call->arguments[index]) ||
        syntax_bare(call->arguments[index]).kind == CXCursor_StringLiteral)
        return;
    places_demand(walker, call->values[index], DEMAND_LONG);
    bool is_sized = index + 1 < call->count && looks_like_length(walker, call, index + 1, false);
    for (unsigned i = 0; own.kind == CXType_ConstantArray && !is_sized && i < call->count; i++)
        if (i != index)
            places_demand(walker, call->values[i], DEMAND_SHORT);
}

static void use_arguments(struct walker *walker, const struct call *call, bool *is_input)
{
    struct facts facts;
    bool is_analysed = callees_facts(walker->callees, walker->syntax, call->callee, &facts);
    CXType type = clang_getCursorType(call->callee);
    for (unsigned i = 0; i < call->count; i++) {
        bool is_paired = false;
        is_input[i] = apply_facts(walker, call, i, &facts, &is_paired);
        if (!is_paired && looks_like_length(walker, call, i, is_analysed))
            pairs_note(walker, call, (struct pair){i - 1, i, false});
        else if (!is_paired && is_named(walker, parameter(call, i), LENGTH_NAMES) && !is_analysed)
            places_demand(walker, call->values[i], DEMAND_MODEST);
        if (is_named(walker, parameter(call, i), PATH_NAMES) &&
            (!is_analysed || syntax_is_string(syntax_type(call->arguments[i]))))
            note_path(walker, call, i, true);
        // What says which arguments follow, as a format does.
        if ((clang_isFunctionTypeVariadic(type) && (int)i + 1 == clang_getNumArgTypes(type)) ||
            (is_named(walker, parameter(call, i), "fmt format") && i + 1 < call->count &&
             syntax_is_chars(syntax_type(call->arguments[i]))))
            places_demand(walker, call->values[i], DEMAND_FIXED);
        guard_buffer(walker, call, i);
        if (is_input[i])
            places_demand(walker, call->values[i], DEMAND_USED);
        if (!is_array(call->arguments[i]) ||
            syntax_element(syntax_type(call->arguments[i])).kind == CXType_Void)
            constants_guard(walker, SITE_HANDLE, call->arguments[i]);
    }
}

static bool is_data(CXType type)
{
    return syntax_is_chars(type) || syntax_is_string(type) || syntax_is_standard(type, "vector");
}

static void read_library(struct walker *walker, const struct call *call)
{
    bool *is_input = arena_alloc(&walker->syntax->unit.arena, call->count + 1);
    struct node *inputs = flow_node(walker->arena);
    walker->routine->calls_library = true;
    use_arguments(walker, call, is_input);
    places_demand(walker, call->object_value, DEMAND_USED);
    for (unsigned i = 0; i < call->count; i++)
        places_edge(walker, is_input[i] ? call->values[i] : NULL, inputs, PASS_TEXT);
    bool gives_data =
        is_data(syntax_type(call->cursor)) || call->callee.kind == CXCursor_Constructor;
    places_edge(walker, inputs, call->result, gives_data ? PASS_TEXT : PASS_USE);
    places_edge(walker, call->object_value, call->result, gives_data ? PASS_TEXT : PASS_USE);
    if (!clang_Cursor_isNull(call->object) && !clang_CXXMethod_isConst(call->callee))
        places_store(walker, call->object, inputs, PASS_TEXT);
    for (unsigned i = 0; i < call->count; i++) {
        CXType type = syntax_type(call->arguments[i]);
        if (is_mutable(parameter(call, i)))
            places_store(walker, call->arguments[i], inputs,
                         syntax_is_string(syntax_is_address(type) ? syntax_element(type) : type)
                             ? PASS_TEXT
                             : PASS_USE);
    }
}

static void add_call(struct walker *walker, struct routine *called)
{
    if (called)
        ARENA_PUSH(walker->arena, walker->routine->calls, walker->routine->call_count, called);
}

static void read_helper(struct walker *walker, const struct call *call)
{
    CXCursor definition = clang_getCursorDefinition(call->callee);
    CXCursor declared = clang_Cursor_isNull(definition) ? call->callee : definition;
    struct routine *helper = walker->routine_of(walker, declared);
    add_call(walker, helper);
    if (call->callee.kind == CXCursor_Constructor)
        add_call(walker, walker->routine_of(walker, clang_getCursorSemanticParent(declared)));
    for (unsigned i = 0; i < call->count; i++) {
        CXCursor declaration = clang_Cursor_getArgument(declared, i);
        struct node *param = places_variable(walker, declaration);
        places_edge(walker, call->values[i], param, PASS_ALL);
        if (param && is_mutable(declaration))
            places_store(walker, call->arguments[i], param, PASS_ALL);
        // An object of the test's may be given to the library, which then calls it.
        if (call->callee.kind == CXCursor_Constructor)
            places_edge(walker, call->values[i], call->result, PASS_USE);
        else if (!clang_Cursor_isNull(call->object) && !clang_CXXMethod_isConst(call->callee))
            places_store(walker, call->object, call->values[i], PASS_USE);
    }
    if (clang_isFunctionTypeVariadic(clang_getCursorType(declared)))
        for (unsigned i = 0; i < call->count; i++)
            places_demand(walker, call->values[i], DEMAND_FIXED);
    for (size_t i = 0; helper && i < helper->pair_count; i++)
        pairs_note(walker, call, helper->pairs[i]);
    places_edge(walker, helper ? helper->result : NULL, call->result, PASS_ALL);
}

// A copy, a call through a pointer, or one in a template.
static void read_unknown(struct walker *walker, const struct call *call)
{
    for (unsigned i = 0; i < call->count; i++) {
        places_edge(walker, call->values[i], call->result, PASS_ALL);
        if (call->count > 1)
            places_demand(walker, call->values[i], DEMAND_FIXED_NUMBER | DEMAND_LONG);
    }
}

static void read_parts(struct walker *walker, struct call *call)
{
    struct arena *arena = &walker->syntax->unit.arena;
    CXCursor first = syntax_child(call->cursor, 0);
    unsigned given = (unsigned)MAX_OF(clang_Cursor_getNumArguments(call->cursor), 0), skipped = 0;
    bool is_method =
        (call->callee.kind == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(call->callee)) ||
        call->callee.kind == CXCursor_ConversionFunction;
    if (is_method && (int)given > clang_Cursor_getNumArguments(call->callee) &&
        strncmp(call->name, "operator", strlen("operator")) == 0)
        call->object = clang_Cursor_getArgument(call->cursor, skipped++);
    else if (is_method && clang_isExpression(syntax_child(first, 0).kind))
        call->object = syntax_child(first, 0);
    if (!clang_Cursor_isNull(call->object)) {
        call->object_value = walker->walk(walker, call->object);
        constants_guard(walker, SITE_HANDLE, call->object);
    }
    call->count = given - skipped;
    call->arguments = arena_alloc(arena, (given + 1) * sizeof(CXCursor));
    call->values = arena_alloc(arena, (given + 1) * sizeof(struct node *));
    struct node *literal = constants_read_call(walker, call->cursor);
    for (unsigned i = 0; i < call->count; i++) {
        call->arguments[i] = clang_Cursor_getArgument(call->cursor, i + skipped);
        call->values[i] = literal ? NULL : walker->walk(walker, call->arguments[i]);
    }
    if (literal && call->count)
        call->values[0] = literal;
}

struct node *calls_read(struct walker *walker, CXCursor expression)
{
    struct call call = {
        .cursor = expression,
        .callee = clang_getCursorReferenced(expression),
        .object = clang_getNullCursor(),
        .result = flow_node(walker->arena),
    };
    call.name = unit_name(&walker->syntax->unit, call.callee);
    read_parts(walker, &call);
    struct source_site *site = call.count && call.values[0] ? call.values[0]->site : NULL;
    if (site && (site->kind == SITE_TEXT || site->kind == SITE_LIST) &&
        call.callee.kind == CXCursor_Constructor && is_data(syntax_type(expression)))
        return call.values[0];
    // The size that comes with a suffixed literal is the compiler's, and stays true.
    if (site && site->kind == SITE_SUFFIXED)
        call.count = 1;
    switch (callees_kind(walker->callees, walker->syntax, call.callee)) {
    case CALLEE_HELPER:
        read_helper(walker, &call);
        break;
    case CALLEE_LIBRARY:
        read_library(walker, &call);
        break;
    case CALLEE_STANDARD:
        standard_read(walker, &call);
        break;
    case CALLEE_FRAMEWORK:
        for (unsigned i = 0; i < call.count; i++)
            constants_expected(walker, call.arguments[i]);
        if (strcmp(call.name, "GetParam") != 0)
            return NULL;
        call.result = places_variable(walker, call.callee);
        constants_use(walker, expression, call.callee, call.result);
        break;
    default:
        if (call.count == 1 && clang_Cursor_isNull(call.callee))
            return call.values[0];
        read_unknown(walker, &call);
    }
    return call.result;
}
