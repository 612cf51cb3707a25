// What a class has without declaring it as a function. Some of it is only tried: the compiler
// refuses what does not exist, and that is dropped without a word.
#include "gen/cxx/reader.h"

#include "api/lexicon.h"

#include <string.h>

#define SEQUENCES "vector deque list"
#define SETS "set multiset unordered_set"
#define MAPS "map multimap unordered_map"
#define CONTAINERS SEQUENCES " " SETS " " MAPS " pair optional"

enum {
    NOTHING = -1,
};

// Enough to make a container, to add to it, and to get an object out of it.
static const struct container_helper {
    const char *templates;
    const char *method;         // NULL for a constructor.
    int taken;                  // How many of the template's arguments it takes one value of.
    int given;                  // The one that it gives.
    const char *before, *after; // What stands round those values.
} container_helpers[] = {
    {SEQUENCES " " SETS " " MAPS " optional", NULL, 0, NOTHING, "(", ")"},
    {SEQUENCES " " SETS, NULL, 1, NOTHING, "{", "}"},
    {MAPS, NULL, 2, NOTHING, "{{", "}}"},
    {"pair", NULL, 2, NOTHING, "(", ")"},
    {"optional", NULL, 1, NOTHING, "(", ")"},
    {SEQUENCES, "push_back", 1, NOTHING, "$0->push_back(", ")"},
    {SETS, "insert", 1, NOTHING, "$0->insert(", ")"},
    {MAPS, "emplace", 2, NOTHING, "$0->emplace(", ")"},
    {"vector deque", "front", 0, 0, "$0->at(0)", ""},
    {"vector deque", "back", 0, 0, "$0->at($0->size() - 1)", ""},
    {"list " SETS, "front", 0, 0, "($0->empty() ? throw 0 : *$0->begin())", ""},
    {MAPS, "front", 0, 1, "($0->empty() ? throw 0 : $0->begin()->second)", ""},
    {"pair", "first", 0, 0, "$0->first", ""},
    {"pair", "second", 0, 1, "$0->second", ""},
    {"optional", "value", 0, 0, "$0->value()", ""},
};

bool helpers_know(const char *standard)
{
    return words_match(standard, CONTAINERS);
}

static struct draft new_helper(struct reader *reader)
{
    return (struct draft){reader, .function.macro = MACRO_HELPER};
}

static const char *member_name(struct reader *reader, const struct class *class, const char *name)
{
    return TEXT(reader, "%s::%s", spelling_of_type(reader->unit, class->type), name);
}

// Makes the result a view of what `place` holds. False unless that is an object, or points to one.
static bool give_place(struct draft *draft, CXType type, bool is_const, const char **place)
{
    struct reader *reader = draft->reader;
    struct passing passing = passing_of(reader, type);
    if (words_match(passing.standard, "unique_ptr shared_ptr") && passing.way == BY_VALUE &&
        classes_is_usable(reader->classes, template_argument(passing.type, 0))) {
        passing.type = template_argument(passing.type, 0);
        *place = TEXT(reader, "%s.get()", *place);
    } else if (!passing_is_handle(reader, &passing)) {
        return false;
    } else if (passing.way != BY_POINTER) {
        *place = TEXT(reader, "&%s", *place);
    }
    is_const |= clang_isConstQualifiedType(clang_getCanonicalType(passing.type));
    draft->function.result = reader_pointer(reader, passing.type, is_const);
    draft->function.tenure = TENURE_VIEW;
    draft->function.only_reads = true;
    return true;
}

static void add_container_helper(struct reader *reader, const struct class *class,
                                 const struct container_helper *helper)
{
    struct arena *arena = &reader->unit->arena;
    struct draft draft = new_helper(reader);
    struct words values = {0}, types = {0};
    if (helper->method)
        draft_object(&draft, "container", class->type, helper->given != NOTHING);
    for (unsigned i = 0; (int)i < helper->taken; i++) {
        CXType type = template_argument(class->type, i);
        const char *value =
            arguments_lower(&draft, type, (int)i + 1 < helper->taken ? "key" : "item");
        if (!value)
            return;
        words_add(arena, &values, value);
        words_add(arena, &types, spelling_of_type(reader->unit, type));
    }
    const char *call =
        TEXT(reader, "%s%s%s", helper->before, words_join(arena, &values, ", "), helper->after);
    if (helper->given != NOTHING &&
        !give_place(&draft, template_argument(class->type, (unsigned)helper->given), true, &call))
        return;
    const char *name = helper->method
                           ? helper->method
                           : TEXT(reader, "%s(%s)", class->name, words_join(arena, &types, ","));
    draft_finish(&draft, member_name(reader, class, name),
                 helper->method ? call : results_construct(&draft, class, call));
}

// A pointer to plain data, and a count, belong together and are the library's to keep true.
static bool is_settable(struct reader *reader, CXCursor field)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(field));
    struct passing passing = passing_of(reader, type);
    bool is_data = type.kind == CXType_Pointer && passing.way != BY_POINTER &&
                   clang_getPointeeType(type).kind != CXType_FunctionProto;
    return !clang_isConstQualifiedType(type) && !is_data && type.kind != CXType_ConstantArray &&
           passing.way != BY_REFERENCE;
}

static void add_field(struct reader *reader, const struct class *class, CXCursor field)
{
    const char *name = unit_name(reader->unit, field);
    if (!classes_is_open(field) || !*name || *name == '_' ||
        name_means(name, MEANING_PRIVATE_FIELD))
        return;
    struct draft getter = new_helper(reader), setter = new_helper(reader);
    const char *place =
        TEXT(reader, "%s->%s", draft_object(&getter, "object", class->type, false), name);
    draft_object(&setter, "object", class->type, false);
    const char *value = is_settable(reader, field)
                            ? arguments_lower(&setter, clang_getCursorType(field), name)
                            : NULL;
    if (value)
        draft_finish(&setter, member_name(reader, class, TEXT(reader, "%s=", name)),
                     TEXT(reader, "%s = %s", place, value));
    if (give_place(&getter, clang_getCursorType(field), false, &place))
        draft_finish(&getter, member_name(reader, class, name), place);
}

static void add_upcasts(struct reader *reader, const struct class *class, const struct class *from)
{
    for (size_t i = 0; i < from->bases.count; i++) {
        const struct class *base =
            classes_get(reader->classes, clang_getCursorType(from->bases.items[i]));
        struct passing passing = passing_of(reader, base->type);
        if (!base->is_plain && !passing_is_handle(reader, &passing))
            continue;
        struct draft draft = {reader, .function.macro = MACRO_UPCAST};
        const char *object = draft_object(&draft, "", class->type, true);
        draft.function.result = reader_pointer(reader, base->type, false);
        draft.function.tenure = base->has_virtual_destructor ? TENURE_OWNED : TENURE_LENT;
        const char *name = TEXT(reader, "operator %s", draft.function.result->name);
        draft_finish(&draft, member_name(reader, class, name), object);
        add_upcasts(reader, class, base);
    }
}

static void add_implicit(struct reader *reader, const struct class *class, bool is_standard)
{
    const char *own = class->name;
    struct draft maker = new_helper(reader), ender = new_helper(reader);
    // A probe shows an instance's other constructors, but not that without arguments.
    bool is_hidden = class->has_constructors && !class->can_be_default &&
                     !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(class->declaration));
    if (!is_standard && (!class->has_constructors || is_hidden) && !class->is_abstract &&
        !(class->is_plain && clang_isPODType(class->type)))
        draft_finish(&maker,
                     member_name(reader, class, TEXT(reader, is_hidden ? "%s()" : "%s", own)),
                     results_construct(&maker, class, "()"));
    if (class->has_destructor || class->is_plain || class->is_view ||
        (class->is_abstract && !class->has_virtual_destructor))
        return;
    const char *object = draft_object(&ender, "", class->type, false);
    ender.function.params[0].handover = HANDOVER_DELETED;
    draft_finish(&ender, member_name(reader, class, TEXT(reader, "~%s", own)),
                 TEXT(reader, "delete %s", object));
}

void helpers_add(struct reader *reader, const struct class *class)
{
    const char *standard = spelling_of_standard(reader->unit, class->type);
    for (size_t i = 0; standard && i < COUNT_OF(container_helpers); i++)
        if (words_match(standard, container_helpers[i].templates))
            add_container_helper(reader, class, &container_helpers[i]);
    for (size_t i = 0; !class->is_plain && i < class->fields.count; i++)
        add_field(reader, class, class->fields.items[i]);
    add_upcasts(reader, class, class);
    if (standard || clang_Type_getSizeOf(class->type) > 0)
        add_implicit(reader, class, standard);
}

void helpers_add_variable(struct reader *reader, CXCursor variable)
{
    struct draft draft = new_helper(reader);
    const char *name = spelling_of_name(reader->unit, variable), *place = name;
    if (!give_place(&draft, clang_getCursorType(variable), false, &place))
        return;
    draft.function.tenure = TENURE_LENT;
    draft_finish(&draft, name, place);
}
