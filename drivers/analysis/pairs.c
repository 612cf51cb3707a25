// Keeps a length or an index true to its array. One that the test measures stays true by itself.
// A constant one is tied to the array. Any other may only shrink, and the array only grow.
#include "drivers/analysis/walker.h"

CXCursor pairs_measured(struct walker *walker, CXCursor expression)
{
    CXCursor bare = syntax_bare(expression), named = clang_getCursorReferenced(bare);
    if (bare.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_VarDecl) {
        bare = syntax_bare(clang_Cursor_getVarDeclInitializer(named));
        named = clang_getCursorReferenced(bare);
    }
    const char *name = unit_name(&walker->syntax->unit, named);
    if (bare.kind == CXCursor_CallExpr && words_match(name, "size length"))
        return syntax_child(syntax_child(bare, 0), 0);
    if (bare.kind == CXCursor_CallExpr && words_match(name, "strlen"))
        return clang_Cursor_getArgument(bare, 0);
    return clang_getNullCursor();
}

CXCursor pairs_whole(struct walker *walker, CXCursor pointer)
{
    CXCursor bare = syntax_bare(pointer);
    if (bare.kind == CXCursor_CallExpr &&
        words_match(unit_name(&walker->syntax->unit, bare), "data c_str"))
        bare = syntax_bare(syntax_child(syntax_child(bare, 0), 0));
    bool is_whole = bare.kind == CXCursor_DeclRefExpr || bare.kind == CXCursor_MemberRefExpr ||
                    bare.kind == CXCursor_StringLiteral || bare.kind == CXCursor_CallExpr;
    return is_whole ? bare : clang_getNullCursor();
}

// -1 unless the expression is just a parameter of the function in hand.
static int position_of(struct walker *walker, CXCursor expression)
{
    CXCursor bare = syntax_bare(expression), named = clang_getCursorReferenced(bare);
    for (int i = 0; i < clang_Cursor_getNumArguments(walker->function); i++)
        if (bare.kind == CXCursor_DeclRefExpr &&
            clang_equalCursors(named, clang_Cursor_getArgument(walker->function, (unsigned)i)))
            return i;
    return -1;
}

static bool measures(struct walker *walker, CXCursor measured, CXCursor whole)
{
    return !clang_Cursor_isNull(whole) && whole.kind != CXCursor_StringLiteral &&
           syntax_bare(measured).kind == whole.kind &&
           clang_equalCursors(clang_getCursorReferenced(syntax_bare(measured)),
                              clang_getCursorReferenced(whole)) &&
           places_find(walker, measured) == places_find(walker, whole);
}

static void tie(struct walker *walker, const struct call *call, struct pair pair, CXCursor whole)
{
    struct tie *made = arena_alloc(walker->arena, sizeof *made);
    CXType type = syntax_type(whole);
    bool is_literal = whole.kind == CXCursor_StringLiteral;
    made->is_index = pair.is_index;
    made->array = is_literal ? call->values[pair.array] : places_find(walker, whole);
    if (type.kind == CXType_ConstantArray && !is_literal)
        made->count = clang_getArraySize(type);
    // Through a variable, other constants may be the array too.
    bool is_known =
        made->array && (is_literal ? made->array->site != NULL
                                   : made->array->initial && made->array->initial->site &&
                                         !made->array->is_assigned);
    if (!is_known)
        places_demand(walker, call->values[pair.array], DEMAND_LONG);
    call->values[pair.integer]->tie = made;
}

void pairs_note(struct walker *walker, const struct call *call, struct pair pair)
{
    if (pair.array >= call->count || pair.integer >= call->count)
        return;
    CXCursor array = call->arguments[pair.array], integer = call->arguments[pair.integer];
    CXCursor whole = pairs_whole(walker, array), measured = pairs_measured(walker, integer);
    struct node *number = call->values[pair.integer];
    int first = position_of(walker, array), second = position_of(walker, integer);
    if (first >= 0 && second >= 0) {
        ARENA_PUSH(walker->arena, walker->routine->pairs, walker->routine->pair_count,
                   ((struct pair){(unsigned)first, (unsigned)second, pair.is_index}));
        return;
    }
    if (number && number->site && !number->tie && !clang_Cursor_isNull(whole) &&
        constants_is_literal(integer)) {
        tie(walker, call, pair, whole);
        return;
    }
    places_demand(walker, number, DEMAND_AT_MOST);
    if (!pair.is_index && measures(walker, measured, whole))
        return;
    places_demand(walker, call->values[pair.array], DEMAND_LONG);
    if (!clang_Cursor_isNull(measured))
        places_demand(walker, places_find(walker, measured), DEMAND_SHORT);
}
