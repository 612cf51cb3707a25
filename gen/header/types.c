// Typedefs are kept and qualifiers dropped, except const on what is pointed to. Fields wait in a
// queue, so types that refer to each other need no care and a long chain of them no deep stack.
#include "gen/header/types.h"

#include "gen/cxx/classes.h"
#include "gen/cxx/spelling.h"

#include <ctype.h>
#include <string.h>

struct unfilled_record {
    const struct type *type;
    CXType source;
};

static bool is_identifier(const char *text)
{
    for (const char *next = text; *next; next++)
        if (!isalnum((unsigned char)*next) && !strchr("_$", *next) && isascii(*next))
            return false;
    return *text != 0;
}

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

static bool is_const(CXType type)
{
    type = clang_getCanonicalType(type);
    return clang_isConstQualifiedType(type) ||
           (is_array(type) && is_const(clang_getArrayElementType(type)));
}

static bool is_signed(CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Enum)
        return is_signed(clang_getEnumDeclIntegerType(unit_declaration(type)));
    return type.kind >= CXType_Char_S && type.kind <= CXType_Int128;
}

bool types_is_integer(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_Enum ||
           (kind >= CXType_Bool && kind <= CXType_LongLong && kind != CXType_UInt128);
}

int64_t types_enumerator(CXCursor enumerator)
{
    return is_signed(clang_getCursorType(enumerator))
               ? clang_getEnumConstantDeclValue(enumerator)
               : (int64_t)clang_getEnumConstantDeclUnsignedValue(enumerator);
}

int64_t types_evaluated(CXEvalResult result)
{
    return clang_EvalResult_isUnsignedInt(result) ? (int64_t)clang_EvalResult_getAsUnsigned(result)
                                                  : clang_EvalResult_getAsLongLong(result);
}

// Takes off one typedef or other wrapper. A type with none comes back as it is.
static CXType unwrap(CXType type)
{
    switch (type.kind) {
    case CXType_Typedef:
        return clang_getTypedefDeclUnderlyingType(unit_declaration(type));
    case CXType_Elaborated:
        return clang_Type_getNamedType(type);
    case CXType_Atomic:
        return clang_Type_getValueType(type);
    case CXType_Unexposed: // Such as typeof.
    case CXType_Auto:
        return clang_getCanonicalType(type);
    default:
        return type;
    }
}

static bool is_wrapped(CXType type)
{
    return !clang_equalTypes(unwrap(type), type);
}

bool types_is_va_list(struct unit *unit, CXType type)
{
    for (; is_wrapped(type); type = unwrap(type))
        if (type.kind == CXType_Typedef &&
            strcmp(unit_text(unit, clang_getTypedefName(type)), "__builtin_va_list") == 0)
            return true;
    return false;
}

// The model's name for a type has blanks only between words.
const struct type *types_of_expression(const struct api *api, struct unit *unit,
                                       CXCursor expression)
{
    const char *spelling = unit_text(unit, clang_getTypeSpelling(clang_getCursorType(expression)));
    char *name = arena_format(&unit->arena, "%s", spelling), *end = name;
    for (; *spelling; spelling++)
        if (*spelling != ' ' || !(strchr("*(", spelling[1]) || (end > name && end[-1] == ',')))
            *end++ = *spelling;
    *end = 0;
    return api_type(api, name);
}

// A type too large for the model counts as incomplete.
static struct type layout_of(CXType type, enum type_kind kind)
{
    long long size = kind == TYPE_VOID ? 0 : clang_Type_getSizeOf(type);
    bool is_complete = size > 0 && size <= UINT32_MAX;
    return (struct type){
        .kind = kind,
        .size = is_complete ? (uint32_t)size : 0,
        .align = is_complete ? (uint32_t)clang_Type_getAlignOf(type) : 1,
        .is_signed = (kind == TYPE_INT || kind == TYPE_ENUM) && is_signed(type),
    };
}

static const char *unqualified_name(struct unit *unit, CXType type)
{
    static const char *const qualifiers[] = {"const ", "volatile "};
    const char *name = unit_text(unit, clang_getTypeSpelling(clang_getCanonicalType(type)));
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (strncmp(name, qualifiers[i], strlen(qualifiers[i])) == 0)
            name += strlen(qualifiers[i]);
    return name;
}

static const struct type *add_builtin(struct types *types, CXType type)
{
    enum type_kind kind = TYPE_RAW;
    if (type.kind == CXType_Void)
        kind = TYPE_VOID;
    else if (type.kind == CXType_Bool)
        kind = TYPE_BOOL;
    else if (types_is_integer(type))
        kind = TYPE_INT;
    else if (type.kind >= CXType_Float && type.kind <= CXType_LongDouble)
        kind = TYPE_FLOAT;
    struct type model = layout_of(type, kind);
    model.name =
        kind == TYPE_BOOL && !types->api->is_cxx ? "_Bool" : unqualified_name(types->unit, type);
    if (type.kind == CXType_Vector || type.kind == CXType_ExtVector) {
        char *name = arena_format(&types->unit->arena, "vector@%s.x%lld",
                                  unqualified_name(types->unit, clang_getElementType(type)),
                                  clang_getNumElements(type));
        for (char *space = name; (space = strchr(space, ' '));)
            *space = '_';
        model.name = name;
    }
    return api_add_type(types->api, &model);
}

// Clang spells a tagged type "struct foo", a tagless one by the typedef that names it, and any
// other by where it stands in a file.
static const char *tag_name(struct types *types, CXCursor tag, const char *keyword,
                            const char *place)
{
    struct arena *arena = &types->unit->arena;
    const char *spelling = unqualified_name(types->unit, clang_getCursorType(tag));
    size_t length = strlen(keyword);
    // In C++, a tag that C could have declared is named as in C, since a function may hide it.
    bool is_tagged = is_identifier(unit_name(types->unit, tag));
    if (types->api->is_cxx && is_tagged && is_identifier(spelling) &&
        tag.kind != CXCursor_ClassDecl && !clang_EnumDecl_isScoped(tag))
        return arena_format(arena, "%s %s", keyword, spelling);
    if (types->api->is_cxx && !strchr(spelling, '('))
        return spelling_of_type(types->unit, clang_getCursorType(tag));
    if (strncmp(spelling, keyword, length) == 0 && spelling[length] == ' ' &&
        is_identifier(spelling + length + 1))
        return spelling;
    const char *first =
        arena_format(arena, "%s@%s", keyword, is_identifier(spelling) ? spelling : place);
    const char *name = first;
    for (unsigned copy = 2; api_type(types->api, name); copy++)
        name = arena_format(arena, "%s_%u", first, copy);
    return name;
}

static const char *name_of(struct types *types, CXCursor declaration)
{
    return (types->api->is_cxx ? spelling_of_name : unit_name)(types->unit, declaration);
}

static void add_enumerators(struct types *types, const struct type *type, CXCursor tag)
{
    struct cursors children = unit_children(types->unit, tag);
    for (size_t i = 0; i < children.count; i++)
        if (children.items[i].kind == CXCursor_EnumConstantDecl)
            api_add_member(types->api, type,
                           &(struct member){.name = name_of(types, children.items[i]),
                                            .value = types_enumerator(children.items[i])});
}

static const struct type *add_tag(struct types *types, CXType source, const char *place)
{
    const struct type *type = table_get(&types->by_tag, unit_tag_key(source));
    if (type)
        return type;
    CXCursor tag = unit_declaration(source);
    static const char *const keywords[] = {
        [TYPE_ENUM] = "enum", [TYPE_STRUCT] = "struct", [TYPE_UNION] = "union"};
    enum type_kind kind = tag.kind == CXCursor_UnionDecl ? TYPE_UNION : TYPE_STRUCT;
    struct type model = layout_of(source, tag.kind == CXCursor_EnumDecl ? TYPE_ENUM : kind);
    if (model.kind == TYPE_ENUM && (model.size == 0 || model.size > sizeof(int64_t)))
        model.size = model.align = sizeof(int); // Only declared, so only ever pointed to.
    if (model.kind != TYPE_ENUM && types->classes && !classes_is_plain(types->classes, source))
        model = (struct type){.kind = TYPE_STRUCT};
    model.name = tag_name(types, tag, keywords[model.kind == TYPE_ENUM ? TYPE_ENUM : kind], place);
    model.is_system = owners_of(types->owners, tag) != OWNER_LIBRARY;

    bool is_new = !api_type(types->api, model.name);
    type = api_add_type(types->api, &model);
    table_put(&types->by_tag, unit_tag_key(source), types->api->types[type->id]);
    if (is_new && model.kind == TYPE_ENUM)
        add_enumerators(types, type, tag);
    else if (is_new && model.size)
        ARENA_PUSH(&types->unit->arena, types->unfilled, types->unfilled_count,
                   ((struct unfilled_record){type, source}));
    return type;
}

static const struct type *add_typedef(struct types *types, CXType type)
{
    CXCursor declaration = unit_declaration(type);
    const char *name = name_of(types, declaration);
    if (types->api->is_cxx && (!spelling_is_public(declaration) || strchr(name, '<')))
        return types_add(types, clang_getCanonicalType(type), "member");
    const struct type *known = api_type(types->api, name);
    if (known)
        return known;
    return api_add_typedef(types->api, name, types_add(types, unwrap(type), name),
                           owners_of(types->owners, declaration) != OWNER_LIBRARY);
}

static const struct type *add_function_type(struct types *types, CXType type, const char *place)
{
    bool has_prototype = type.kind == CXType_FunctionProto;
    uint32_t count = has_prototype ? (uint32_t)clang_getNumArgTypes(type) : 0;
    const struct type **params = arena_alloc(&types->unit->arena, count * sizeof(struct type *));
    for (uint32_t i = 0; i < count; i++) {
        struct param param = {0};
        types_add_param(types, clang_getArgType(type, i), place, &param);
        params[i] = param.type;
    }
    return api_function_type(types->api, types_add(types, clang_getResultType(type), place), params,
                             count, has_prototype && clang_isFunctionTypeVariadic(type));
}

static uint32_t array_count(CXType array)
{
    long long count = clang_getArraySize(array);
    return count > 0 && count <= UINT32_MAX ? (uint32_t)count : 0;
}

static bool has_variable_length(CXType type)
{
    type = clang_getCanonicalType(type);
    return type.kind == CXType_VariableArray ||
           (is_array(type) && has_variable_length(clang_getArrayElementType(type)));
}

// Rows whose length is known only at run time, as in `int grid[n][m]`, lie end to end like one
// array.
static const struct type *add_pointee(struct types *types, CXType type, const char *place)
{
    while (has_variable_length(type))
        type = clang_getArrayElementType(clang_getCanonicalType(type));
    return types_add(types, type, place);
}

const struct type *types_add(struct types *types, CXType type, const char *place)
{
    if (type.kind == CXType_Typedef)
        return add_typedef(types, type);
    if (is_wrapped(type))
        return types_add(types, unwrap(type), place);
    if (is_array(type))
        return api_array_of(types->api, types_add(types, clang_getArrayElementType(type), place),
                            array_count(type));
    if (type.kind == CXType_Pointer || type.kind == CXType_LValueReference) {
        CXType target = clang_getPointeeType(type);
        return api_pointer_to(types->api, add_pointee(types, target, place), is_const(target));
    }
    if (type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto)
        return add_function_type(types, type, place);
    if (type.kind == CXType_Record || type.kind == CXType_Enum)
        return add_tag(types, type, place);
    return add_builtin(types, type);
}

void types_add_param(struct types *types, CXType type, const char *place, struct param *param)
{
    struct api *api = types->api;
    param->is_va_list = types_is_va_list(types->unit, type);
    if (param->is_va_list) {
        param->type = api_pointer_to(api, api_add_type(api, &(struct type){.name = "void"}), false);
        return;
    }
    CXType bare = type;
    while (is_wrapped(bare))
        bare = unwrap(bare);
    if (is_array(bare)) {
        const struct type *element = add_pointee(types, clang_getArrayElementType(bare), place);
        param->type = api_pointer_to(api, element, is_const(type));
        param->min_count = has_variable_length(bare) ? 0 : array_count(bare);
        return;
    }
    param->type = types_add(types, type, place);
    if (param->type->kind == TYPE_FUNCTION)
        param->type = api_pointer_to(api, param->type, false);
}

static void add_field(struct types *types, const struct type *record, CXCursor field,
                      unsigned *anonymous_count)
{
    struct arena *arena = &types->unit->arena;
    struct member member = {.name = unit_name(types->unit, field)};
    long long bits = clang_Cursor_getOffsetOfField(field);
    member.anonymous = !is_identifier(member.name);
    if (bits < 0 || (member.anonymous && clang_Cursor_isBitField(field)))
        return; // Padding.
    if (member.anonymous)
        member.name = arena_format(arena, "_anon%u", (*anonymous_count)++);
    member.offset = (uint32_t)(bits / 8);
    if (clang_Cursor_isBitField(field)) {
        member.bit_offset = (uint8_t)(bits % 8);
        member.bit_width = (uint8_t)clang_getFieldDeclBitWidth(field);
    }
    const char *keyword_end = strpbrk(record->name, " @");
    const char *outer = keyword_end ? keyword_end + 1 : record->name;
    member.type = types_add(types, clang_getCursorType(field),
                            arena_format(arena, "%s.%s", outer, member.name));
    api_add_member(types->api, record, &member);
}

void types_add_fields(struct types *types)
{
    for (size_t i = 0; i < types->unfilled_count; i++) {
        struct unfilled_record record = types->unfilled[i];
        struct cursors fields = unit_fields(types->unit, record.source);
        unsigned anonymous_count = 0;
        for (size_t j = 0; j < fields.count; j++)
            add_field(types, record.type, fields.items[j], &anonymous_count);
    }
    types->unfilled = NULL;
    types->unfilled_count = 0;
}

// Whether a declaration is of a complete struct or union of the library's, or of a pointer to one.
static bool names_own_record(const struct types *types, CXCursor cursor)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    if (type.kind == CXType_Pointer)
        type = clang_getPointeeType(type);
    return type.kind == CXType_Record && clang_Type_getSizeOf(type) > 0 &&
           owners_of(types->owners, cursor) == OWNER_LIBRARY &&
           owners_of(types->owners, unit_declaration(type)) == OWNER_LIBRARY;
}

// A record with no tag comes in by its typedef or as a field. With neither, nobody can name it.
static void add_own_records(struct types *types, const struct cursors *cursors)
{
    for (size_t i = 0; i < cursors->count; i++) {
        CXCursor cursor = cursors->items[i];
        bool is_record = cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl;
        if ((!is_record && cursor.kind != CXCursor_TypedefDecl) || !names_own_record(types, cursor))
            continue;
        const char *name = unit_name(types->unit, cursor);
        if (is_identifier(name))
            types_add(types, clang_getCursorType(cursor), name);
        if (is_record) {
            struct cursors children = unit_children(types->unit, cursor);
            add_own_records(types, &children);
        }
    }
}

void types_add_own_records(struct types *types)
{
    add_own_records(types, &types->unit->cursors);
    types_add_fields(types);
}

bool types_has_tag(const struct types *types, CXType type)
{
    return table_get(&types->by_tag, unit_tag_key(type)) != NULL;
}

bool types_is_of_c(struct types *types, CXType type)
{
    return !spelling_of_standard(types->unit, type) &&
           owners_of(types->owners, declaration_of(type)) == OWNER_LIBC;
}

void types_free(struct types *types)
{
    table_free(&types->by_tag);
}
