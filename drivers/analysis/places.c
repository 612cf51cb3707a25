// The nodes of variables and members. A member of the test's own classes is one node for all their
// objects. Any other is just a part of its object.
#include "base/hash.h"
#include "drivers/analysis/walker.h"

uint64_t places_key(CXCursor declaration)
{
    unsigned offset = 0;
    declaration = clang_getCanonicalCursor(declaration);
    clang_getFileLocation(clang_getCursorLocation(declaration), NULL, NULL, NULL, &offset);
    return hash_number(offset, clang_hashCursor(declaration));
}

struct node *places_node(struct walker *walker, uint64_t key)
{
    return table_obtain(&walker->nodes, key, walker->arena, sizeof(struct node));
}

struct node *places_variable(struct walker *walker, CXCursor declaration)
{
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl &&
        declaration.kind != CXCursor_FieldDecl && declaration.kind != CXCursor_CXXMethod)
        return NULL;
    return places_node(walker, places_key(declaration));
}

struct node *places_find(struct walker *walker, CXCursor expression)
{
    CXCursor bare = syntax_bare(expression), named = clang_getCursorReferenced(bare);
    CXCursor first = syntax_child(bare, 0);
    switch (bare.kind) {
    case CXCursor_DeclRefExpr:
        return named.kind == CXCursor_CXXMethod ? NULL : places_variable(walker, named);
    case CXCursor_MemberRefExpr:
        if (named.kind == CXCursor_FieldDecl &&
            (syntax_is_of_tests(walker->syntax, named) || !clang_isExpression(first.kind) ||
             syntax_bare(first).kind == CXCursor_CXXThisExpr))
            return places_variable(walker, named);
        break;
    case CXCursor_CallExpr: // Of a method, an operator, or a function that gives a view.
        if (first.kind != CXCursor_MemberRefExpr)
            first = clang_Cursor_getArgument(bare, 0);
        break;
    case CXCursor_ArraySubscriptExpr:
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
        break;
    default:
        return NULL;
    }
    return clang_isExpression(first.kind) ? places_find(walker, first) : NULL;
}

void places_store(struct walker *walker, CXCursor expression, struct node *value,
                  enum passage passage)
{
    struct node *place = places_find(walker, expression);
    if (place)
        place->is_assigned = true;
    places_edge(walker, value, place, passage);
}

void places_demand(struct walker *walker, struct node *node, unsigned demands)
{
    if (node)
        ARENA_PUSH(walker->arena, walker->routine->edges, walker->routine->edge_count,
                   ((struct edge){.from = node, .demands = demands}));
}

void places_edge(struct walker *walker, struct node *from, struct node *to, enum passage passage)
{
    if (from && to && from != to)
        ARENA_PUSH(walker->arena, walker->routine->edges, walker->routine->edge_count,
                   ((struct edge){.from = from, .to = to, .passage = passage}));
}

struct node *places_derive(struct walker *walker, struct node *from, enum passage passage)
{
    struct node *node = from ? flow_node(walker->arena) : NULL;
    places_edge(walker, from, node, passage);
    return node;
}
