// Statements and expressions other than calls. libclang 14 does not name operators, so they are
// told by the shape of their operands and by the text between them.
#include "drivers/analysis/walker.h"

#include <string.h>

static struct node *walk(struct walker *walker, CXCursor cursor);

static struct cursors children_of(struct walker *walker, CXCursor cursor)
{
    return unit_children(&walker->syntax->unit, cursor);
}

static struct node *walk_children(struct walker *walker, CXCursor cursor)
{
    struct cursors children = children_of(walker, cursor);
    struct node *all = NULL;
    for (size_t i = 0; i < children.count; i++) {
        struct node *part = walk(walker, children.items[i]);
        if (part && (children.count == 1 || (syntax_is_cast(cursor) && i + 1 == children.count)))
            return part;
        if (part && clang_isExpression(cursor.kind)) {
            all = all ? all : flow_node(walker->arena);
            places_edge(walker, part, all, PASS_ALL);
        }
    }
    return all;
}

// For what the compiler must know, or works out only once.
static void walk_fixed(struct walker *walker, CXCursor cursor)
{
    walker->unwritable++;
    places_demand(walker, walk(walker, cursor), DEMAND_FIXED);
    walker->unwritable--;
}

static struct node *walk_name(struct walker *walker, CXCursor expression)
{
    CXCursor named = clang_getCursorReferenced(expression);
    if (named.kind == CXCursor_FunctionDecl || named.kind == CXCursor_CXXMethod) {
        calls_add(walker, named);
        return constants_excuse(walker, "function pointers");
    }
    struct node *node = places_variable(walker, named);
    if (node && constants_is_named(walker, named))
        constants_use(walker, expression, unit_definition(named), node);
    return node;
}

static struct node *walk_member(struct walker *walker, CXCursor expression)
{
    CXCursor named = clang_getCursorReferenced(expression), base = syntax_child(expression, 0);
    if (named.kind == CXCursor_VarDecl)
        return walk_name(walker, expression);
    bool has_base = clang_isExpression(base.kind) && syntax_bare(base).kind != CXCursor_CXXThisExpr;
    struct node *object = has_base ? walk(walker, base) : NULL;
    if (has_base)
        constants_guard(walker, SITE_HANDLE, base);
    if (named.kind != CXCursor_FieldDecl)
        return object;
    if (!has_base) {
        constants_read_part(walker, expression, base);
        return places_variable(walker, named);
    }
    bool is_own = syntax_is_of_tests(walker->syntax, named);
    bool is_standard = clang_Location_isInSystemHeader(clang_getCursorLocation(named)) &&
                       !syntax_is_address(syntax_type(base));
    struct node *member =
        places_derive(walker, object, is_own || is_standard ? PASS_ALL : PASS_USE);
    places_edge(walker, is_own ? places_variable(walker, named) : NULL, member, PASS_ALL);
    struct node *part =
        is_own || is_standard ? constants_read_part(walker, expression, base) : NULL;
    places_edge(walker, part, member, PASS_ALL);
    // What is demanded of the place is demanded of what stands in for it.
    places_edge(walker, part, places_find(walker, expression), PASS_ALL);
    return member;
}

// The library may take one member of a struct for the size of another.
static void guard_member(struct walker *walker, CXCursor field, struct node *value)
{
    struct unit *unit = &walker->syntax->unit;
    if (field.kind != CXCursor_FieldDecl)
        return;
    struct cursors fields =
        unit_fields(unit, clang_getCursorType(clang_getCursorSemanticParent(field)));
    bool follows_array = false, has_array = false;
    for (size_t i = 0; i < fields.count; i++) {
        bool is_array = syntax_is_address(syntax_type(fields.items[i]));
        has_array |= is_array;
        follows_array |=
            is_array && i + 1 < fields.count && clang_equalCursors(fields.items[i + 1], field);
    }
    if (syntax_is_address(syntax_type(field)))
        places_demand(walker, value, DEMAND_LONG);
    else if (follows_array || syntax_is_named(walker->syntax, field, MEANING_TEST_LENGTH_FIELD) ||
             (has_array && syntax_is_named(walker->syntax, field, MEANING_TEST_EXTENT)))
        places_demand(walker, value, DEMAND_AT_MOST);
}

static struct node *walk_assignment(struct walker *walker, CXCursor target, CXCursor source,
                                    bool is_compound)
{
    struct node *old = walk(walker, target);
    bool moves = is_compound && syntax_is_address(syntax_type(target));
    struct node *value = is_compound && constants_is_literal(source) ? NULL : walk(walker, source);
    CXCursor field = clang_getCursorReferenced(syntax_bare(target));
    if (syntax_bare(target).kind == CXCursor_MemberRefExpr &&
        !syntax_is_of_tests(walker->syntax, field))
        guard_member(walker, field, value);
    places_demand(walker, moves ? value : NULL, DEMAND_FIXED_NUMBER);
    places_demand(walker, moves ? old : NULL, DEMAND_LONG);
    places_store(walker, target, value, is_compound ? PASS_OPERAND : PASS_ALL);
    return old;
}

static struct node *walk_binary(struct walker *walker, CXCursor expression)
{
    CXCursor sides[] = {syntax_child(expression, 0), syntax_child(expression, 1)};
    struct span left = syntax_span(walker->syntax, sides[0]);
    const char *sign = left.end ? walker->syntax->text + left.end : "";
    sign += strspn(sign, " \t\r\n");
    bool is_compound = expression.kind == CXCursor_CompoundAssignOperator;
    bool is_place = sides[0].kind == CXCursor_MemberRefExpr ||
                    sides[0].kind == CXCursor_ArraySubscriptExpr ||
                    (sides[0].kind == CXCursor_DeclRefExpr && !constants_is_literal(sides[0]));
    if (is_compound || is_place || (sign[0] == '=' && sign[1] != '='))
        return walk_assignment(walker, sides[0], sides[1], is_compound);
    struct node *result = flow_node(walker->arena);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        // A constant in arithmetic is no definition.
        struct node *side = constants_is_literal(sides[i]) ? NULL : walk(walker, sides[i]);
        places_edge(walker, side, result, PASS_OPERAND);
        if (syntax_is_address(syntax_type(expression)))
            places_demand(walker, side,
                          syntax_is_address(syntax_type(sides[i])) ? DEMAND_LONG
                                                                   : DEMAND_FIXED_NUMBER);
        if (i == 1 &&
            (*sign == '/' || *sign == '%' || !strncmp(sign, "<<", 2) || !strncmp(sign, ">>", 2)))
            places_demand(walker, side, DEMAND_FIXED_NUMBER);
        // What is divided by a size, or has one taken from it, counts on that size.
        CXCursor measured = pairs_measured(walker, sides[i]);
        if (!clang_Cursor_isNull(measured) && *sign && strchr("-/%", *sign))
            places_demand(walker, places_find(walker, measured),
                          *sign == '-' ? DEMAND_LONG : DEMAND_NOT_EMPTY);
    }
    return result;
}

static struct node *walk_unary(struct walker *walker, CXCursor expression)
{
    CXCursor operand = syntax_child(expression, 0);
    struct node *value = walk(walker, operand);
    // Without a conversion the operand is a place: it is stepped, or its address is taken.
    if (operand.kind == CXCursor_DeclRefExpr && syntax_type(operand).kind != CXType_ConstantArray)
        places_store(walker, operand, NULL, PASS_ALL);
    return syntax_is_integer(syntax_type(expression)) ? places_derive(walker, value, PASS_OPERAND)
                                                      : value;
}

static struct node *walk_subscript(struct walker *walker, CXCursor expression)
{
    struct node *array = walk(walker, syntax_child(expression, 0));
    places_demand(walker, walk(walker, syntax_child(expression, 1)), DEMAND_FIXED_NUMBER);
    // An array of strings has its size, however long they are.
    if (syntax_type(syntax_bare(syntax_child(expression, 0))).kind != CXType_ConstantArray ||
        syntax_is_integer(syntax_type(expression)))
        places_demand(walker, array, DEMAND_LONG);
    return places_derive(walker, array, PASS_ALL);
}

static struct node *walk_new(struct walker *walker, CXCursor expression)
{
    struct cursors parts = children_of(walker, expression);
    bool is_array =
        strchr(syntax_text(walker->syntax, syntax_span(walker->syntax, expression)), '[');
    struct node *result = flow_node(walker->arena);
    for (size_t i = 0; i < parts.count; i++)
        places_edge(walker, walk(walker, parts.items[i]), result,
                    is_array && syntax_is_integer(syntax_type(parts.items[i])) ? PASS_COUNT
                                                                               : PASS_ALL);
    return result;
}

// A list as it is written lacks the conversions, so a 0 or a string may become a pointer.
static struct node *walk_item(struct walker *walker, CXCursor item, CXType type)
{
    if (constants_is_literal(item) && type.kind == CXType_Pointer)
        return NULL;
    if (type.kind != CXType_Pointer && !syntax_is_string(type) &&
        !syntax_is_standard(type, "basic_string_view"))
        return walk(walker, item);
    walker->pointer = item;
    struct node *text = constants_read_text(walker, item);
    return text ? text : walk(walker, item);
}

static struct node *walk_list(struct walker *walker, CXCursor list)
{
    struct cursors parts = children_of(walker, list);
    struct cursors fields = unit_fields(&walker->syntax->unit, syntax_type(list));
    struct node *all = flow_node(walker->arena);
    for (size_t i = 0; i < parts.count; i++) {
        CXCursor part = parts.items[i], field = i < fields.count ? fields.items[i] : part;
        if (syntax_child(part, 0).kind == CXCursor_MemberRef) { // A designator.
            field = clang_getCursorReferenced(syntax_child(part, 0));
            part = syntax_last_child(part);
        }
        struct node *value =
            walk_item(walker, part,
                      field.kind == CXCursor_FieldDecl ? syntax_type(field)
                                                       : syntax_element(syntax_type(list)));
        guard_member(walker, field, value);
        places_edge(walker, value, all, PASS_ALL);
    }
    return all;
}

static void walk_variable(struct walker *walker, CXCursor variable, CXCursor statement)
{
    struct node *node = places_variable(walker, variable);
    CXCursor initialiser = variable.kind == CXCursor_VarDecl
                               ? clang_Cursor_getVarDeclInitializer(variable)
                               : syntax_last_child(variable);
    struct cursors parts = children_of(walker, variable);
    for (size_t i = 0; i < parts.count; i++)
        if (clang_isExpression(parts.items[i].kind) &&
            !clang_equalCursors(parts.items[i], initialiser) &&
            (i + 1 < parts.count || clang_Cursor_isNull(initialiser)))
            walk_fixed(walker, parts.items[i]); // A bound or a template's argument.
    if (!clang_isExpression(initialiser.kind))
        return;
    if (constants_is_named(walker, variable) ||
        (variable.kind == CXCursor_FieldDecl &&
         (clang_Cursor_isBitField(variable) ||
          syntax_type(variable).kind == CXType_ConstantArray))) {
        walk_fixed(walker, initialiser);
        return;
    }
    struct node *value = constants_fill(walker, variable, statement);
    node->initial = value ? value : walk(walker, initialiser);
    places_edge(walker, node->initial, node, PASS_ALL);
    if (clang_getCursorType(variable).kind == CXType_LValueReference)
        places_edge(walker, node, places_find(walker, initialiser), PASS_ALL);
}

static void walk_declaration(struct walker *walker, CXCursor declaration, CXCursor statement)
{
    enum CXCursorKind kind = declaration.kind;
    bool is_for_compiler = kind == CXCursor_StaticAssert || kind == CXCursor_TypedefDecl ||
                           kind == CXCursor_TypeAliasDecl;
    struct cursors parts = is_for_compiler ? children_of(walker, declaration) : (struct cursors){0};
    for (size_t i = 0; i < parts.count; i++)
        walk_fixed(walker, parts.items[i]);
    if (kind == CXCursor_VarDecl)
        walk_variable(walker, declaration, statement);
}

// A loop of the test's may get shorter, but not longer, and what it waits to fill must grow.
static void walk_loop(struct walker *walker, CXCursor loop)
{
    struct cursors parts = children_of(walker, loop);
    for (size_t i = 0; i < parts.count; i++) {
        CXCursor part = syntax_bare(parts.items[i]);
        bool is_body = loop.kind == CXCursor_DoStmt ? i == 0 : i + 1 == parts.count;
        if (is_body || part.kind != CXCursor_BinaryOperator ||
            syntax_child(part, 0).kind == CXCursor_DeclRefExpr) {
            walk(walker, parts.items[i]);
            continue;
        }
        for (unsigned side = 0; side < 2; side++) {
            CXCursor operand = syntax_child(part, side), measured = pairs_measured(walker, operand);
            if (!constants_is_literal(operand))
                places_demand(walker, walk(walker, operand), DEMAND_AT_MOST);
            if (!clang_Cursor_isNull(measured) && side == 0)
                places_demand(walker, places_find(walker, measured), DEMAND_NOT_EMPTY);
        }
    }
}

static void walk_range(struct walker *walker, CXCursor loop)
{
    struct cursors parts = children_of(walker, loop);
    struct node *element = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].kind == CXCursor_VarDecl)
            element = places_variable(walker, parts.items[i]);
        else if (i + 1 < parts.count)
            places_edge(walker, walk(walker, parts.items[i]), element, PASS_ALL);
        else
            walk(walker, parts.items[i]);
    }
}

static struct node *walk_statement(struct walker *walker, CXCursor cursor)
{
    struct cursors parts = {0};
    switch (cursor.kind) {
    case CXCursor_DeclStmt:
        parts = children_of(walker, cursor);
        for (size_t i = 0; i < parts.count; i++)
            walk_declaration(walker, parts.items[i], cursor);
        break;
    case CXCursor_VarDecl:
        walk_variable(walker, cursor, cursor);
        break;
    case CXCursor_ReturnStmt:
        places_edge(walker, walk_children(walker, cursor), walker->routine->result, PASS_ALL);
        break;
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        walk_loop(walker, cursor);
        break;
    case CXCursor_CXXForRangeStmt:
        walk_range(walker, cursor);
        break;
    case CXCursor_CaseStmt:
        walk_fixed(walker, syntax_child(cursor, 0));
        walk(walker, syntax_last_child(cursor));
        break;
    default:
        if (clang_isStatement(cursor.kind))
            walk_children(walker, cursor);
    }
    return NULL;
}

// All of a macro that takes no arguments has one place in the text.
static bool is_in_macro(struct walker *walker, CXCursor expression)
{
    enum CXCursorKind callee = clang_getCursorReferenced(expression).kind;
    bool is_compound = expression.kind == CXCursor_InitListExpr ||
                       expression.kind == CXCursor_ConditionalOperator ||
                       (expression.kind == CXCursor_CallExpr &&
                        (callee == CXCursor_FunctionDecl || callee == CXCursor_CXXMethod));
    struct span span = is_compound ? syntax_span(walker->syntax, expression) : (struct span){0};
    return syntax_is_name(walker->syntax, span) && syntax_next(walker->syntax, span) != '(';
}

// The compiler has taken its size, so an array that is named in it must keep that.
static void walk_sizeof(struct walker *walker, CXCursor expression)
{
    struct cursors parts = children_of(walker, expression);
    if (expression.kind == CXCursor_DeclRefExpr)
        constants_keep_size(places_variable(walker, clang_getCursorReferenced(expression)));
    for (size_t i = 0; i < parts.count; i++)
        walk_sizeof(walker, parts.items[i]);
}

// Conversions among them.
static struct node *walk_other(struct walker *walker, CXCursor expression)
{
    CXType type = syntax_type(expression);
    if (type.kind == CXType_Pointer)
        walker->pointer = syntax_written(expression);
    struct node *value = walk_children(walker, expression);
    if (type.kind == CXType_Enum && syntax_is_integer(syntax_type(syntax_last_child(expression))))
        places_demand(walker, value, DEMAND_ENUM);
    return value;
}

static struct node *walk_expression(struct walker *walker, CXCursor expression)
{
    switch (expression.kind) {
    case CXCursor_DeclRefExpr:
        return walk_name(walker, expression);
    case CXCursor_MemberRefExpr:
        return walk_member(walker, expression);
    case CXCursor_CallExpr:
        return calls_read(walker, expression);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return walk_binary(walker, expression);
    case CXCursor_UnaryOperator:
        return walk_unary(walker, expression);
    case CXCursor_ArraySubscriptExpr:
        return walk_subscript(walker, expression);
    case CXCursor_CXXNewExpr:
        return walk_new(walker, expression);
    case CXCursor_InitListExpr:
        return walk_list(walker, expression);
    case CXCursor_UnaryExpr: // sizeof, whose operand does not run.
        walk_sizeof(walker, expression);
        return constants_excuse(walker, "sizes that the compiler works out");
    default:
        return walk_other(walker, expression);
    }
}

static struct node *walk(struct walker *walker, CXCursor cursor)
{
    if (!clang_isExpression(cursor.kind))
        return walk_statement(walker, cursor);
    struct node *node = constants_read(walker, cursor);
    if (node)
        return node;
    bool is_hidden = is_in_macro(walker, cursor);
    walker->unwritable += is_hidden;
    node = walk_expression(walker, cursor);
    walker->unwritable -= is_hidden;
    return node;
}

// Arguments for the method that it overrides may be for this one.
static void join_overridden(struct walker *walker, CXCursor method)
{
    CXCursor *bases = NULL;
    unsigned count = 0;
    clang_getOverriddenCursors(method, &bases, &count);
    for (unsigned i = 0; i < count; i++) {
        CXCursor base = unit_definition(bases[i]);
        for (int j = 0; j < clang_Cursor_getNumArguments(method); j++)
            places_edge(
                walker, places_variable(walker, clang_Cursor_getArgument(base, (unsigned)j)),
                places_variable(walker, clang_Cursor_getArgument(method, (unsigned)j)), PASS_ALL);
    }
    clang_disposeOverriddenCursors(bases);
}

static void read_function(struct walker *walker, CXCursor function)
{
    struct cursors parts = children_of(walker, function);
    struct node *member = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        CXCursor part = parts.items[i];
        if (part.kind == CXCursor_MemberRef) {
            member = places_variable(walker, clang_getCursorReferenced(part));
        } else if (clang_isExpression(part.kind) && function.kind == CXCursor_Constructor) {
            places_edge(walker, walk(walker, part), member, PASS_ALL);
            member = NULL;
        } else if (clang_isStatement(part.kind)) {
            walk(walker, part);
        }
    }
    join_overridden(walker, function);
}

static void read_class(struct walker *walker, CXCursor class)
{
    struct cursors parts = children_of(walker, class);
    for (size_t i = 0; i < parts.count; i++) {
        CXCursor part = parts.items[i];
        if (part.kind == CXCursor_FieldDecl)
            walk_variable(walker, part, part);
        if (part.kind == CXCursor_FieldDecl || part.kind == CXCursor_CXXBaseSpecifier)
            calls_add(walker, unit_declaration(syntax_type(part)));
        else if (part.kind == CXCursor_Constructor || part.kind == CXCursor_Destructor ||
                 clang_CXXMethod_isVirtual(part) ||
                 words_match(unit_name(&walker->syntax->unit, part), "setup teardown"))
            calls_add(walker, part);
    }
}

static bool is_class(CXCursor cursor)
{
    return cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_StructDecl ||
           cursor.kind == CXCursor_ClassTemplate;
}

struct routine *walker_routine(struct walker *walker, CXCursor declaration)
{
    CXCursor definition = clang_getCursorDefinition(declaration);
    if (!syntax_is_of_tests(walker->syntax, definition))
        return NULL;
    struct routine *routine =
        table_obtain(&walker->routines, places_key(definition), walker->arena, sizeof *routine);
    if (routine->result)
        return routine;
    routine->result = flow_node(walker->arena);
    struct routine *caller = walker->routine;
    CXCursor function = walker->function;
    unsigned unwritable = walker->unwritable;
    walker->routine = routine;
    walker->function = definition;
    walker->unwritable = !syntax_is_own(walker->syntax, definition);
    (is_class(definition) ? read_class : read_function)(walker, definition);
    walker->routine = caller;
    walker->function = function;
    walker->unwritable = unwritable;
    return routine;
}

static void survey(struct walker *walker, struct cursors declarations)
{
    for (size_t i = 0; i < declarations.count; i++) {
        CXCursor part = declarations.items[i];
        if (!clang_isDeclaration(part.kind) || !syntax_is_own(walker->syntax, part))
            continue;
        if (part.kind == CXCursor_VarDecl)
            walk_variable(walker, part, part);
        else if (syntax_last_child(part).kind == CXCursor_CompoundStmt || is_class(part))
            walker_routine(walker, part);
        if (syntax_last_child(part).kind != CXCursor_CompoundStmt && part.kind != CXCursor_VarDecl)
            survey(walker, children_of(walker, part));
    }
}

void walker_open(struct walker *walker)
{
    walker->walk = walk;
    walker->routine_of = walker_routine;
    walker->routine = arena_alloc(walker->arena, sizeof *walker->routine); // Of the whole file.
    walker->function = clang_getNullCursor();
    survey(walker, walker->syntax->unit.cursors);
}

void walker_free(struct walker *walker)
{
    table_free(&walker->nodes);
    table_free(&walker->routines);
    table_free(&walker->sites);
}
