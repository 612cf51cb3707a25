// Finds the constants that can be replaced, and makes a site of each. One in a macro's body has no
// text of its own here, so a site's text must look like what it is taken for.
#include "api/lexicon.h"
#include "base/hash.h"
#include "drivers/analysis/walker.h"

#include <string.h>

struct source_site *constants_site(struct walker *walker, enum site_kind kind, struct span span)
{
    uint64_t key = hash_number(((uint64_t)span.start << 32) | span.end, kind);
    struct source_site *site = table_obtain(&walker->sites, key, walker->arena, sizeof *site);
    if (site->span_count)
        return site;
    *site = (struct source_site){.kind = kind, .type = "", .scalar.size = 1};
    ARENA_PUSH(walker->arena, site->spans, site->span_count, span);
    ARENA_PUSH(walker->arena, walker->source->sites, walker->source->site_count, site);
    return site;
}

static struct node *enlist(struct walker *walker, struct node *node)
{
    struct routine *routine = walker->routine;
    ARENA_PUSH(walker->arena, routine->constants, routine->constant_count, node);
    return node;
}

struct node *constants_excuse(struct walker *walker, const char *excuse)
{
    struct node *node = flow_node(walker->arena);
    node->excuse = excuse;
    return enlist(walker, node);
}

static struct node *node_for(struct walker *walker, enum site_kind kind, struct span span)
{
    struct node *node = constants_excuse(walker, "constants that are set before the test runs");
    node->site = walker->unwritable ? NULL : constants_site(walker, kind, span);
    return node;
}

static enum CXChildVisitResult find_variable_part(CXCursor cursor, CXCursor parent,
                                                  CXClientData data)
{
    (void)parent, (void)data;
    bool is_constant = clang_isReference(cursor.kind) || constants_is_literal(cursor);
    return is_constant ? CXChildVisit_Continue : CXChildVisit_Break;
}

// Or arithmetic on them.
bool constants_is_literal(CXCursor expression)
{
    CXCursor bare = syntax_bare(expression);
    switch (bare.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
        return true;
    case CXCursor_DeclRefExpr:
        return clang_getCursorReferenced(bare).kind == CXCursor_EnumConstantDecl;
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
        return !clang_visitChildren(bare, find_variable_part, NULL);
    default:
        return false;
    }
}

static void add_choices(struct walker *walker, struct source_site *site, CXCursor declaration)
{
    struct unit *unit = &walker->syntax->unit;
    if (declaration.kind != CXCursor_EnumDecl || clang_Cursor_isAnonymous(declaration) ||
        site->names.count)
        return;
    struct cursors values = unit_children(unit, declaration);
    site->choices = arena_alloc(walker->arena, (values.count + 1) * sizeof *site->choices);
    for (size_t i = 0; i < values.count; i++) {
        const char *name = unit_name(unit, values.items[i]);
        bool is_sentinel = i + 1 == values.count && name_means(name, MEANING_TEST_SENTINEL);
        if (values.items[i].kind != CXCursor_EnumConstantDecl || is_sentinel)
            continue;
        site->choices[site->names.count] = clang_getEnumConstantDeclValue(values.items[i]);
        words_add(walker->arena, &site->names, arena_format(walker->arena, "%s", name));
    }
}

// It is fuzzed as the type that it is converted to.
static struct node *read_number(struct walker *walker, CXCursor expression, struct span span)
{
    CXCursor written = syntax_written(expression), bare = syntax_bare(expression);
    struct scalar scalar;
    const char *type = NULL;
    if (!syntax_scalar(syntax_type(expression), &scalar, &type))
        return NULL;
    if (!*type && !syntax_scalar(syntax_type(written), &scalar, &(const char *){NULL}))
        return NULL;
    struct node *node = node_for(walker, SITE_NUMBER, span);
    struct source_site *site = node->site;
    if (!site)
        return node;
    // A macro may use its argument as two types.
    site->is_off |= *site->type && strcmp(site->type, type) != 0;
    site->type = type;
    site->scalar = scalar;
    site->scalar.is_bool |= syntax_type(expression).kind == CXType_Bool;
    add_choices(walker, site, unit_declaration(syntax_type(expression)));
    add_choices(walker, site, unit_declaration(syntax_type(written)));
    if (bare.kind == CXCursor_DeclRefExpr)
        add_choices(walker, site, clang_getCursorSemanticParent(clang_getCursorReferenced(bare)));
    return node;
}

static bool is_narrow_literal(struct walker *walker, CXCursor written)
{
    return written.kind == CXCursor_StringLiteral && syntax_is_chars(syntax_type(written)) &&
           syntax_is_plain(walker->syntax, syntax_span(walker->syntax, written));
}

struct node *constants_read_text(struct walker *walker, CXCursor expression)
{
    CXCursor written = syntax_written(expression);
    return is_narrow_literal(walker, written)
               ? node_for(walker, SITE_LITERAL, syntax_span(walker->syntax, written))
               : NULL;
}

struct node *constants_read(struct walker *walker, CXCursor expression)
{
    CXCursor written = syntax_written(expression);
    enum CXCursorKind kind = syntax_bare(expression).kind;
    bool is_literal = constants_is_literal(expression);
    if (kind == CXCursor_CXXNullPtrLiteralExpr || kind == CXCursor_GNUNullExpr ||
        (is_literal && syntax_type(expression).kind >= CXType_NullPtr &&
         syntax_type(expression).kind != CXType_Enum))
        return constants_excuse(walker, "null pointers");
    // Unless it decays, it initialises an array or binds to a reference to one.
    if (syntax_type(expression).kind == CXType_Pointer && is_narrow_literal(walker, written))
        return constants_read_text(walker, written);
    if (expression.kind == CXCursor_StringLiteral)
        return constants_excuse(walker, "strings that are wide, or that must stay arrays");
    if (!is_literal)
        return NULL;
    struct span span = syntax_span(walker->syntax, written);
    return syntax_is_plain(walker->syntax, span) ? read_number(walker, expression, span) : NULL;
}

static bool is_list_of_literals(struct walker *walker, CXCursor list)
{
    struct span span = syntax_span(walker->syntax, list);
    return list.kind == CXCursor_InitListExpr && walker->syntax->text[span.start] == '{' &&
           span.end && !clang_visitChildren(list, find_variable_part, NULL);
}

static struct node *read_list(struct walker *walker, CXType vector, CXCursor list)
{
    struct scalar scalar;
    const char *type = NULL;
    if (!syntax_scalar(clang_Type_getTemplateArgumentAsType(vector, 0), &scalar, &type) || !*type ||
        !is_list_of_literals(walker, list))
        return NULL;
    struct node *node = node_for(walker, SITE_LIST, syntax_span(walker->syntax, list));
    if (node->site) {
        node->site->type = type;
        node->site->scalar = scalar;
    }
    return node;
}

static struct node *read_suffixed(struct walker *walker, CXCursor call, const char *name)
{
    struct span span = syntax_span(walker->syntax, call);
    const char *suffix = name + strspn(name, "\" "), *text = syntax_text(walker->syntax, span);
    const char *quote = strrchr(text, '"');
    if (*text != '"' || strcmp(quote + 1, suffix) != 0 || strchr(text + 1, '"') != quote)
        return NULL;
    struct node *node = node_for(walker, SITE_SUFFIXED, span);
    if (node->site)
        node->site->type = arena_format(walker->arena, "%s", suffix);
    return node;
}

struct node *constants_read_call(struct walker *walker, CXCursor call)
{
    static const char literal_operator[] = "operator\"\"";
    CXCursor callee = clang_getCursorReferenced(call);
    CXCursor first = syntax_written(clang_Cursor_getArgument(call, 0));
    const char *name = unit_name(&walker->syntax->unit, callee);
    if (strncmp(name, literal_operator, strlen(literal_operator)) == 0)
        return read_suffixed(walker, call, name + strlen("operator"));
    CXCursor second = clang_Cursor_getArgument(call, 1);
    if (callee.kind != CXCursor_Constructor || syntax_span(walker->syntax, second).end)
        return NULL;
    if (syntax_is_string(syntax_type(call)) && is_narrow_literal(walker, first))
        return node_for(walker, SITE_TEXT, syntax_span(walker->syntax, first));
    return syntax_is_standard(syntax_type(call), "vector")
               ? read_list(walker, syntax_type(call), first)
               : NULL;
}

static bool is_array_of_scalars(CXType type, struct scalar *scalar)
{
    const char *name = NULL;
    return type.kind == CXType_ConstantArray &&
           syntax_scalar(syntax_element(type), scalar, &name) && *name;
}

static bool has_literal_elements(struct walker *walker, CXCursor variable)
{
    CXCursor initialiser = syntax_written(clang_Cursor_getVarDeclInitializer(variable));
    return is_list_of_literals(walker, initialiser) || is_narrow_literal(walker, initialiser);
}

static void describe_array(struct walker *walker, struct source_site *site, CXCursor variable)
{
    is_array_of_scalars(syntax_type(variable), &site->scalar);
    site->initialiser = syntax_span(walker->syntax, clang_Cursor_getVarDeclInitializer(variable));
}

// Such a one is set once, or by the compiler, so its uses are replaced and not its definition.
bool constants_is_named(struct walker *walker, CXCursor variable)
{
    if (variable.kind != CXCursor_VarDecl)
        return false;
    CXType type = syntax_type(variable);
    struct span span = syntax_span(walker->syntax, variable);
    return clang_Cursor_hasVarDeclGlobalStorage(variable) == 1 ||
           strncmp(walker->syntax->text + span.start, "constexpr", strlen("constexpr")) == 0 ||
           (type.kind == CXType_ConstantArray && clang_isConstQualifiedType(type));
}

// SITE_KINDS if no site can stand for it.
static enum site_kind kind_of_named(struct walker *walker, CXCursor declaration, CXType type)
{
    struct scalar scalar;
    bool is_variable = declaration.kind == CXCursor_VarDecl;
    CXCursor value = is_variable ? clang_Cursor_getVarDeclInitializer(declaration) : declaration;
    while (syntax_bare(value).kind == CXCursor_CallExpr && syntax_is_string(syntax_type(value)))
        value = clang_Cursor_getArgument(syntax_bare(value), 0);
    bool is_text = !is_variable || syntax_bare(value).kind == CXCursor_StringLiteral;
    if (syntax_scalar(type, &scalar, &(const char *){NULL}))
        return !is_variable || constants_is_literal(value) ? SITE_NUMBER : SITE_KINDS;
    if (is_variable && is_array_of_scalars(type, &scalar))
        return has_literal_elements(walker, declaration) ? SITE_ARRAY : SITE_KINDS;
    if (is_text && type.kind == CXType_Pointer && syntax_is_chars(type))
        return SITE_STRING;
    return is_text && syntax_is_string(type) ? SITE_OBJECT : SITE_KINDS;
}

// Whether the array is constant, and holds one C string and nothing else.
static bool is_c_string(struct walker *walker, CXCursor array)
{
    CXCursor literal = syntax_written(clang_Cursor_getVarDeclInitializer(array));
    const char *text = unit_name(&walker->syntax->unit, literal);
    long long size = 0;
    if (!is_narrow_literal(walker, literal) || !clang_isConstQualifiedType(syntax_type(array)) ||
        strstr(text, "\\000"))
        return false;
    // libclang spells it in quotes, with escapes of one letter or three digits.
    for (text = strchr(text, '"') + 1; *text && *text != '"'; size++)
        text += *text != '\\' ? 1 : 2 + 2 * (text[1] >= '0' && text[1] <= '7');
    return size + 1 == clang_getArraySize(syntax_type(array));
}

void constants_keep_size(struct node *variable)
{
    if (!variable)
        return;
    variable->keeps_size = true;
    if (variable->site && variable->site->initialiser.end)
        variable->site->kind = SITE_ARRAY;
}

static void begin_named(struct walker *walker, CXCursor declaration, CXType type, struct span span,
                        struct node *node)
{
    enum site_kind kind = kind_of_named(walker, declaration, type);
    node->is_named_constant = true;
    if (declaration.kind == CXCursor_VarDecl && !syntax_is_own(walker->syntax, declaration))
        node->excuse = "constants from headers";
    else if (kind == SITE_KINDS)
        node->excuse = "constants that are set before the test runs";
    else
        node->site = constants_site(walker, kind, span);
    if (node->site && kind == SITE_ARRAY) {
        describe_array(walker, node->site, declaration);
        if (!node->keeps_size && is_c_string(walker, declaration))
            node->site->kind = SITE_STRING;
    }
    if (node->site && kind == SITE_NUMBER) {
        syntax_scalar(type, &node->site->scalar, &node->site->type);
        add_choices(walker, node->site, unit_declaration(type));
    }
}

// Whether the text is the name, perhaps with what qualifies it.
static bool spells(struct walker *walker, struct span span, CXCursor declaration,
                   const char *ending)
{
    struct arena *arena = &walker->syntax->unit.arena;
    const char *name = unit_name(&walker->syntax->unit, declaration);
    const char *text = syntax_text(walker->syntax, span), *last = text + strlen(text);
    size_t length = strlen(name) + strlen(ending);
    return strlen(text) >= length &&
           strcmp(last - length, arena_format(arena, "%s%s", name, ending)) == 0 &&
           strcspn(text, "(),[+") >= strlen(text) - strlen(ending);
}

static bool spells_use(struct walker *walker, struct span span, CXCursor declaration)
{
    struct unit *unit = &walker->syntax->unit;
    const char *text = syntax_text(walker->syntax, span);
    if (declaration.kind == CXCursor_FieldDecl)
        return words_match(text, arena_format(&unit->arena, "*.%s", unit_name(unit, declaration)));
    if (declaration.kind == CXCursor_FunctionDecl)
        return words_match(text, "get<*) *::get<*)");
    return spells(walker, span, declaration, declaration.kind == CXCursor_VarDecl ? "" : "()");
}

void constants_use(struct walker *walker, CXCursor expression, CXCursor declaration,
                   struct node *node)
{
    struct span span = syntax_span(walker->syntax, expression);
    if (!node->is_named_constant)
        begin_named(walker, declaration, syntax_type(expression), span, node);
    struct source_site *site = enlist(walker, node)->site;
    if (!site)
        return;
    if (!clang_equalCursors(expression, walker->pointer))
        constants_keep_size(node);
    // Unless all its uses change together, they would no longer agree.
    site->is_off |= walker->unwritable || !spells_use(walker, span, declaration);
    for (size_t i = 0; i < site->span_count; i++)
        if (site->spans[i].start == span.start)
            return;
    ARENA_PUSH(walker->arena, site->spans, site->span_count, span);
}

// GetParam(), or a variable that is given its result.
static bool is_parameter(struct walker *walker, CXCursor expression)
{
    CXCursor bare = syntax_bare(expression), named = clang_getCursorReferenced(bare);
    if (bare.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_VarDecl)
        bare = syntax_bare(clang_Cursor_getVarDeclInitializer(named));
    if (clang_getCursorReferenced(bare).kind == CXCursor_Constructor) // A copy.
        bare = syntax_bare(clang_Cursor_getArgument(bare, 0));
    return bare.kind == CXCursor_CallExpr &&
           strcmp(unit_name(&walker->syntax->unit, bare), "GetParam") == 0;
}

struct node *constants_read_part(struct walker *walker, CXCursor expression, CXCursor whole)
{
    CXCursor part = clang_getCursorReferenced(expression);
    struct node *node = places_node(walker, hash_number(places_key(part), 1));
    if (!is_parameter(walker, whole)) {
        node->is_assigned |= syntax_is_of_tests(walker->syntax, part); // It may be reached so too.
        return NULL;
    }
    constants_use(walker, expression, part, node);
    return node;
}

struct node *constants_fill(struct walker *walker, CXCursor variable, CXCursor statement)
{
    struct scalar scalar;
    struct span span = syntax_span(walker->syntax, statement);
    if (!is_array_of_scalars(syntax_type(variable), &scalar) || !span.end ||
        walker->syntax->text[span.end - 1] != ';' || !has_literal_elements(walker, variable) ||
        !clang_equalCursors(variable, syntax_last_child(statement)))
        return NULL;
    struct node *node = node_for(walker, SITE_FILL, (struct span){span.end, span.end});
    if (node->site) {
        describe_array(walker, node->site, variable);
        node->site->type =
            arena_format(walker->arena, "%s", unit_name(&walker->syntax->unit, variable));
    }
    return node;
}

// Whether the text is that of the call, and not of a macro that has it in its body.
static bool spells_call(struct walker *walker, struct span span, CXCursor call)
{
    struct unit *unit = &walker->syntax->unit;
    const char *name = unit_name(unit, call);
    return call.kind == CXCursor_CallExpr && *name &&
           words_match(syntax_text(walker->syntax, span),
                       arena_format(&unit->arena, "%s(*) *[.>:]%s(*)", name, name));
}

static bool can_guard(struct walker *walker, enum site_kind kind, CXCursor expression)
{
    CXCursor written = syntax_written(expression);
    CXType type = syntax_type(written);
    struct span span = syntax_span(walker->syntax, written);
    bool is_named =
        (written.kind == CXCursor_DeclRefExpr || written.kind == CXCursor_MemberRefExpr) &&
        spells(walker, span, clang_getCursorReferenced(written), "");
    bool is_call = spells_call(walker, span, written);
    if (kind == SITE_OWNER)
        return (is_named || is_call) &&
               (syntax_is_standard(type, "unique_ptr") || syntax_is_standard(type, "shared_ptr") ||
                syntax_is_standard(type, "optional"));
    if (kind == SITE_OUTPUT)
        return walker->syntax->text[span.start] == '&' && syntax_is_plain(walker->syntax, span) &&
               syntax_element(type).kind == CXType_Pointer &&
               !clang_isConstQualifiedType(syntax_element(type)) &&
               syntax_child(written, 0).kind != CXCursor_ArraySubscriptExpr;
    if (kind == SITE_PATH)
        return is_named || is_call || syntax_is_plain(walker->syntax, span);
    // A handle must be read, and not bound to a reference. An empty container's data may be NULL.
    return type.kind == CXType_Pointer &&
           (is_named
                ? expression.kind == CXCursor_UnexposedExpr
                : is_call && !words_match(unit_name(&walker->syntax->unit, written), "data c_str"));
}

void constants_guard(struct walker *walker, enum site_kind kind, CXCursor expression)
{
    if (!walker->unwritable && can_guard(walker, kind, expression))
        node_for(walker, kind, syntax_span(walker->syntax, syntax_written(expression)))->excuse =
            NULL;
}
