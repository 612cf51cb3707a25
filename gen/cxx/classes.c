#include "gen/cxx/classes.h"

#include "api/names.h"
#include "gen/cxx/instances.h"
#include "gen/cxx/spelling.h"
#include "gen/header/types.h"

#include <string.h>

bool classes_is_open(CXCursor declaration)
{
    return clang_getCXXAccessSpecifier(declaration) <= CX_CXXPublic &&
           clang_getCursorAvailability(declaration) != CXAvailability_NotAvailable;
}

bool classes_is_usable(struct classes *classes, CXType type)
{
    return clang_getCanonicalType(type).kind == CXType_Record &&
           !spelling_of_standard(classes->unit, type) && spelling_is_public(declaration_of(type)) &&
           !strpbrk(spelling_of_type(classes->unit, unqualified_class(type)), "([") &&
           strcmp(unit_name(classes->unit, declaration_of(type)), "__va_list_tag") != 0;
}

// A reference is passed as a pointer is.
static bool is_plain_function(struct classes *classes, CXType type)
{
    bool is_plain = classes_is_plain(classes, clang_getResultType(type));
    for (int i = 0; is_plain && i < clang_getNumArgTypes(type); i++) {
        CXType param = clang_getArgType(type, (unsigned)i);
        is_plain = param.kind == CXType_LValueReference
                       ? classes_is_usable(classes, clang_getPointeeType(param)) ||
                             classes_is_plain(classes, clang_getPointeeType(param))
                       : classes_is_plain(classes, param);
    }
    return is_plain;
}

bool classes_is_plain(struct classes *classes, CXType type)
{
    type = clang_getCanonicalType(type);
    switch (type.kind) {
    case CXType_Pointer:
        type = clang_getPointeeType(type);
        return type.kind == CXType_Record ? classes_is_usable(classes, type)
                                          : classes_is_plain(classes, type);
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
        return classes_is_plain(classes, clang_getArrayElementType(type));
    case CXType_FunctionProto:
        return is_plain_function(classes, type);
    case CXType_Record:
        return classes_get(classes, type)->is_plain;
    case CXType_Enum:
        return spelling_is_public(declaration_of(type));
    default:
        return type.kind >= CXType_Void && type.kind <= CXType_LongDouble;
    }
}

// What a class's parts come to.
struct survey {
    bool has_pointers, has_copier, has_mover;
};

static void survey_part(struct classes *classes, struct class *whole, CXType type,
                        struct survey *survey)
{
    type = clang_getCanonicalType(type);
    while (type.kind == CXType_ConstantArray)
        type = clang_getArrayElementType(type);
    survey->has_pointers |= type.kind == CXType_Pointer || type.kind == CXType_LValueReference;
    if (type.kind != CXType_Record)
        return;
    const struct class *part = classes_get(classes, type);
    survey->has_pointers |= part->is_view;
    whole->is_trivial &= part->is_trivial;
    whole->can_be_copied &= part->can_be_copied;
}

static void survey_constructor(struct class *class, CXCursor constructor, struct survey *survey)
{
    bool copies = clang_CXXConstructor_isCopyConstructor(constructor);
    bool moves = clang_CXXConstructor_isMoveConstructor(constructor);
    class->needs_arguments = (class->needs_arguments || !class->has_constructors) &&
                             !clang_CXXConstructor_isDefaultConstructor(constructor);
    class->has_constructors = true;
    class->is_plain &= !(copies || moves) || clang_CXXMethod_isDefaulted(constructor);
    if (copies)
        class->can_be_copied = classes_is_open(constructor);
    survey->has_copier |= copies;
    survey->has_mover |= moves;
    class->can_be_default |=
        clang_CXXConstructor_isDefaultConstructor(constructor) && classes_is_open(constructor);
}

static void survey_member(struct class *class, CXCursor member, struct survey *survey)
{
    if (member.kind == CXCursor_Constructor) {
        survey_constructor(class, member, survey);
    } else if (member.kind == CXCursor_Destructor) {
        class->has_destructor = true;
        class->has_virtual_destructor |= clang_CXXMethod_isVirtual(member);
        class->is_trivial &= clang_CXXMethod_isDefaulted(member) && !class->has_virtual_destructor;
    } else if (member.kind == CXCursor_CXXMethod) {
        class->has_virtuals |= clang_CXXMethod_isVirtual(member);
    }
}

static void survey_base(struct classes *classes, struct class *class, CXCursor base,
                        struct survey *survey)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(base));
    class->is_plain = false;
    // Which class a template derives from may depend on its arguments.
    if (type.kind != CXType_Record) {
        class->is_trivial = false;
        return;
    }
    survey_part(classes, class, type, survey);
    class->has_state |= classes_get(classes, type)->has_state;
    class->has_virtuals |= classes_get(classes, type)->has_virtuals;
    class->has_virtual_destructor |= classes_get(classes, type)->has_virtual_destructor;
    if (clang_getCXXAccessSpecifier(base) == CX_CXXPublic)
        ARENA_PUSH(&classes->unit->arena, class->bases.items, class->bases.count, base);
}

static void survey_field(struct classes *classes, struct class *class, CXCursor field,
                         struct survey *survey)
{
    CXType type = clang_getCursorType(field);
    survey_part(classes, class, type, survey);
    class->is_plain = class->is_plain && classes_is_open(field) &&
                      classes_is_plain(classes, type) &&
                      !clang_isConstQualifiedType(clang_getCanonicalType(type)) &&
                      !strchr(spelling_of_type(classes->unit, type), '&');
}

// Its insides are of no interest, and only its arguments tell what may be done with it.
static void describe_standard(struct classes *classes, struct class *class, const char *name)
{
    class->is_trivial = words_match(name, "basic_string_view span pair optional array");
    class->can_be_copied = strcmp(name, "unique_ptr") != 0;
    struct survey survey = {.has_pointers = words_match(name, "basic_string_view span")};
    bool is_whole = words_match(name, "shared_ptr weak_ptr function span");
    for (int i = 0; !is_whole && i < MIN_OF(clang_Type_getNumTemplateArguments(class->type), 2);
         i++)
        survey_part(classes, class, template_argument(class->type, (unsigned)i), &survey);
    class->is_view = class->is_trivial && survey.has_pointers;
}

static void describe(struct classes *classes, struct class *class)
{
    struct survey survey = {0};
    class->members = instances_members(classes->unit, class->declaration);
    class->fields = unit_fields(classes->unit, class->type);
    class->has_state = class->is_plain = class->fields.count;
    class->is_abstract = clang_CXXRecord_isAbstract(class->declaration);
    for (size_t i = 0; i < class->fields.count; i++)
        survey_field(classes, class, class->fields.items[i], &survey);
    for (size_t i = 0; i < class->members.count; i++) {
        if (class->members.items[i].kind == CXCursor_CXXBaseSpecifier)
            survey_base(classes, class, class->members.items[i], &survey);
        survey_member(class, class->members.items[i], &survey);
    }
    class->can_be_copied &= survey.has_copier || !survey.has_mover;
    class->is_view = class->is_trivial && survey.has_pointers && !class->has_virtuals;
    // With a constructor, its pointers are the library's to set.
    bool is_raw = !class->has_constructors && clang_isPODType(class->type);
    class->is_plain &=
        class->is_trivial && !class->has_virtuals && spelling_is_public(class->declaration) &&
        (is_raw || (!survey.has_pointers && (class->can_be_default || !class->has_constructors)));
}

struct class *classes_get(struct classes *classes, CXType type)
{
    struct unit *unit = classes->unit;
    struct class *class =
        table_obtain(&classes->by_tag, unit_tag_key(type), &unit->arena, sizeof *class);
    if (class->type.kind)
        return class;
    *class = (struct class){.declaration = declaration_of(type),
                            .type = unqualified_class(type),
                            .is_trivial = true,
                            .can_be_copied = true};
    class->name = unit_name(unit, class->declaration);
    if (!*class->name) // It has a typedef for a name.
        class->name = name_own_part(spelling_of_type(unit, class->type));
    const char *standard = spelling_of_standard(unit, type);
    if (standard)
        describe_standard(classes, class, standard);
    else if (clang_Type_getSizeOf(class->type) > 0)
        describe(classes, class);
    return class;
}

void classes_free(struct classes *classes)
{
    table_free(&classes->by_tag);
}
