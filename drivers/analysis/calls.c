// Calls. The source's own helpers are followed. Every argument of a library call is a use, under
// the attributes that the analysis found for it, and the result comes from all of them.
#include "drivers/analysis/walker.h"

#include <string.h>

// What the library makes of one argument.
struct role {
    bool is_output;
    bool is_length, has_length; // The first is also for an index.
    bool counts_rounds;
};

static CXCursor parameter(const struct call *call, unsigned index)
{
    return clang_Cursor_getArgument(call->callee, index);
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
           (syntax_is_named(walker->syntax, declared, MEANING_TEST_LENGTH) || is_unnamed ||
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

static void note_pair(struct walker *walker, const struct call *call, struct pair pair,
                      struct role *roles)
{
    pairs_note(walker, call, pair);
    roles[pair.integer].is_length = true;
    if (pair.array < call->count && !pair.is_index)
        roles[pair.array].has_length = true;
}

static void apply_facts(struct walker *walker, const struct call *call, unsigned index,
                        const struct facts *facts, struct role *roles)
{
    for (const struct fact *fact = facts->items; fact && fact < facts->items + facts->count;
         fact++) {
        if (fact->subject.id != index)
            continue;
        if (fact_is_pair(fact->kind)) {
            note_pair(walker, call,
                      (struct pair){(unsigned)fact->other.id, index, fact->kind == FACT_INDEX},
                      roles);
            // The count of larger units than the array's is not to grow to that of its elements.
            CXType element =
                fact->other.id < call->count
                    ? syntax_element(syntax_type(syntax_bare(call->arguments[fact->other.id])))
                    : (CXType){0};
            if ((long long)fact->unit > MAX_OF(clang_Type_getSizeOf(element), 1))
                places_demand(walker, call->values[index], DEMAND_AT_MOST);
        } else if (fact->kind == FACT_READ_FILE || fact->kind == FACT_WRITE_FILE) {
            note_path(walker, call, index, fact->kind == FACT_READ_FILE);
        } else if (fact->kind == FACT_OUTPUT) {
            roles[index].is_output = is_array(call->arguments[index]);
        } else {
            roles[index].counts_rounds |= fact->kind == FACT_LOOP_COUNT;
            places_demand(walker, call->values[index],
                          fact->kind == FACT_LOOP_COUNT ? DEMAND_FEW : DEMAND_MODEST);
        }
    }
}

static enum CXChildVisitResult find_data(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent, (void)data;
    enum CXCursorKind named = clang_getCursorReferenced(cursor).kind;
    bool is_data = cursor.kind == CXCursor_StringLiteral || named == CXCursor_VarDecl ||
                   named == CXCursor_ParmDecl || named == CXCursor_FieldDecl;
    if (cursor.kind == CXCursor_UnaryExpr) // sizeof
        return CXChildVisit_Continue;
    return is_data ? CXChildVisit_Break : CXChildVisit_Recurse;
}

// An array, or a block of numbers that was made with a size that no data has a part in.
static bool has_fixed_size(struct walker *walker, CXCursor buffer)
{
    CXCursor variable = clang_getCursorReferenced(pairs_whole(walker, buffer));
    CXCursor made = syntax_bare(clang_Cursor_getVarDeclInitializer(variable));
    return syntax_type(syntax_bare(buffer)).kind == CXType_ConstantArray ||
           (syntax_is_integer(syntax_element(syntax_type(buffer))) &&
            (made.kind == CXCursor_CXXNewExpr || clang_Cursor_getNumArguments(made) > 0) &&
            !clang_visitChildren(made, find_data, NULL));
}

// A buffer with no size has to hold what the other arguments lead to.
static void guard_buffer(struct walker *walker, const struct call *call, unsigned index,
                         const struct role *roles)
{
    CXCursor buffer = call->arguments[index];
    if (!is_mutable(parameter(call, index)) || !is_array(buffer) ||
        syntax_bare(buffer).kind == CXCursor_StringLiteral)
        return;
    places_demand(walker, call->values[index], DEMAND_LONG);
    bool is_sized = index + 1 < call->count && looks_like_length(walker, call, index + 1, false);
    bool is_for_callback = index && syntax_element(syntax_type(call->arguments[index - 1])).kind ==
                                        CXType_FunctionProto;
    if (is_for_callback || !has_fixed_size(walker, buffer))
        return;
    for (unsigned i = 0; i < call->count; i++) {
        CXType type = syntax_type(syntax_bare(call->arguments[i]));
        if (syntax_is_integer(type) && !roles[i].is_length && !roles[index].has_length)
            places_demand(walker, call->values[i], DEMAND_AT_MOST);
        if (i == index || is_sized)
            continue;
        places_demand(walker, call->values[i], DEMAND_SHORT);
        if (syntax_is_chars(type) && syntax_is_chars(syntax_type(buffer))) // It may be appended.
            places_demand(walker, call->values[index], DEMAND_FIXED_TEXT);
    }
}

// Only a C string says where it ends.
static bool is_c_string(struct walker *walker, const struct call *call, unsigned index)
{
    CXCursor argument = call->arguments[index];
    bool is_of_vector = syntax_is_standard(syntax_type(pairs_whole(walker, argument)), "vector");
    return syntax_is_chars(syntax_type(argument)) && !is_of_vector &&
           clang_getCursorType(parameter(call, index)).kind != CXType_ConstantArray;
}

// Any other array with no length has a size that the library counts on, or works out from the
// other arguments.
static void guard_extent(struct walker *walker, const struct call *call, unsigned index,
                         const struct role *roles)
{
    if (!is_array(call->arguments[index]) || is_c_string(walker, call, index))
        return;
    bool has_extents = false;
    for (unsigned i = 0; i < call->count; i++) {
        if ((roles[i].counts_rounds && !roles[i].is_length && !roles[index].has_length) ||
            syntax_is_named(walker->syntax, parameter(call, i), MEANING_TEST_EXTENT)) {
            places_demand(walker, call->values[i], DEMAND_AT_MOST);
            has_extents = true;
        }
    }
    if (has_extents || !roles[index].has_length)
        places_demand(walker, call->values[index], DEMAND_LONG);
}

static void use_arguments(struct walker *walker, const struct call *call, struct role *roles)
{
    struct facts facts;
    bool is_analysed = callees_facts(walker->callees, walker->syntax, call->callee, &facts);
    CXType type = clang_getCursorType(call->callee);
    for (unsigned i = 0; i < call->count; i++) {
        apply_facts(walker, call, i, &facts, roles);
        bool is_paired = roles[i].is_length;
        if (!is_paired && looks_like_length(walker, call, i, is_analysed))
            note_pair(walker, call, (struct pair){i - 1, i, false}, roles);
        else if (!is_paired &&
                 syntax_is_named(walker->syntax, parameter(call, i), MEANING_TEST_LENGTH) &&
                 !is_analysed)
            places_demand(walker, call->values[i], DEMAND_MODEST);
        if (syntax_is_named(walker->syntax, parameter(call, i), MEANING_TEST_PATH) &&
            (!is_analysed || syntax_is_string(syntax_type(call->arguments[i]))))
            note_path(walker, call, i, true);
        // What says which arguments follow, as a format does.
        if ((clang_isFunctionTypeVariadic(type) && (int)i + 1 == clang_getNumArgTypes(type)) ||
            (syntax_is_named(walker->syntax, parameter(call, i), MEANING_TEST_FORMAT) &&
             i + 1 < call->count && syntax_is_chars(syntax_type(call->arguments[i]))))
            places_demand(walker, call->values[i], DEMAND_FIXED);
        if (!roles[i].is_output)
            places_demand(walker, call->values[i], DEMAND_USED);
        constants_guard(walker, SITE_HANDLE, call->arguments[i]);
        constants_guard(walker, SITE_OUTPUT, call->arguments[i]);
    }
    for (unsigned i = 0; i < call->count; i++) {
        guard_buffer(walker, call, i, roles);
        guard_extent(walker, call, i, roles);
    }
}

static bool is_data(CXType type)
{
    return syntax_is_chars(type) || syntax_is_string(type) || syntax_is_standard(type, "vector");
}

static void read_library(struct walker *walker, const struct call *call)
{
    struct role *roles =
        arena_alloc(&walker->syntax->unit.arena, (call->count + 1) * sizeof *roles);
    struct node *inputs = flow_node(walker->arena);
    walker->routine->calls_library = true;
    use_arguments(walker, call, roles);
    places_demand(walker, call->object_value, DEMAND_USED);
    for (unsigned i = 0; i < call->count; i++)
        places_edge(walker, roles[i].is_output ? NULL : call->values[i], inputs, PASS_TEXT);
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

struct routine *calls_add(struct walker *walker, CXCursor declaration)
{
    struct routine *called = walker->routine_of(walker, declaration);
    if (called)
        ARENA_PUSH(walker->arena, walker->routine->calls, walker->routine->call_count, called);
    return called;
}

static void read_helper(struct walker *walker, const struct call *call)
{
    CXCursor declared = unit_definition(call->callee);
    struct routine *helper = calls_add(walker, declared);
    if (call->callee.kind == CXCursor_Constructor)
        calls_add(walker, clang_getCursorSemanticParent(declared));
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
        if (call.count == 1 && strcmp(call.name, "get") == 0)
            places_edge(walker, constants_read_part(walker, expression, call.arguments[0]),
                        call.result, PASS_ALL);
        break;
    case CALLEE_FRAMEWORK:
        // An expected value may be a literal that the test also passes to the library.
        for (unsigned i = 0; i < call.count; i++)
            constants_read_text(walker, call.arguments[i]);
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
