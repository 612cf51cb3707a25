// A std::function, and each method of a class that the caller is to implement, forwards to a
// callback of the program's. That gets the arguments that C could have.
#include "gen/cxx/reader.h"

#include "api/names.h"
#include "base/buffer.h"

#include <string.h>

// The parts of a function that calls a callback.
struct forwarder {
    const struct type *callback;
    const char *result, *params, *arguments;
    bool gives_default; // The callback cannot make the result.
};

static const char *spell(struct reader *reader, CXType type)
{
    const char *text = spelling_of_type(reader->unit, type);
    return strpbrk(text, "([") ? TEXT(reader, "__typeof__(%s)", text) : text;
}

struct forwarded {
    const struct type **types;
    uint32_t count;
    struct words arguments;
};

static void forward(struct reader *reader, struct forwarded *list, const struct type *type,
                    const char *text)
{
    ARENA_PUSH(&reader->unit->arena, list->types, list->count, type);
    words_add(&reader->unit->arena, &list->arguments, text);
}

static void forward_param(struct reader *reader, struct forwarded *list, CXType type,
                          const char *name)
{
    struct passing passing = passing_of(reader, type);
    bool is_plain = classes_is_plain(reader->classes, passing.type);
    if (strchr(spelling_of_type(reader->unit, passing.type), '('))
        return;
    if (is_plain && passing.way == BY_VALUE) {
        forward(reader, list, types_add(reader->types, passing.type, name), name);
    } else if (is_plain) {
        const struct type *target = types_add(reader->types, passing.type, name);
        forward(reader, list, api_pointer_to(reader->api, target, passing.is_const),
                TEXT(reader, "&%s", name));
    } else if (passing_is_text(&passing) && passing.way != BY_POINTER) {
        const struct type *unit =
            types_add(reader->types, template_argument(passing.type, 0), name);
        forward(reader, list, api_pointer_to(reader->api, unit, true),
                TEXT(reader, "%s.data()", name));
        forward(reader, list, api_type(reader->api, "size_t"), TEXT(reader, "%s.size()", name));
    } else if (passing_is_handle(reader, &passing)) {
        forward(reader, list, reader_pointer(reader, passing.type, passing.is_const),
                passing.way == BY_POINTER ? name : TEXT(reader, "&%s", name));
    }
}

// False if there is no way to give the function's result.
static bool plan_forwarder(struct reader *reader, CXType function, struct forwarder *plan)
{
    struct arena *arena = &reader->unit->arena;
    CXType result = clang_getResultType(function);
    enum way way = passing_of(reader, result).way;
    if (way == BY_REFERENCE || way == BY_MOVE || clang_isFunctionTypeVariadic(function))
        return false;
    struct forwarded list = {0};
    struct words params = {0};
    for (int i = 0; i < clang_getNumArgTypes(function); i++) {
        CXType type = clang_getArgType(clang_getCanonicalType(function), (unsigned)i);
        const char *name = TEXT(reader, "arg%d", i + 1);
        words_add(arena, &params, TEXT(reader, "%s %s", spell(reader, type), name));
        forward_param(reader, &list, type, name);
    }
    plan->result = spell(reader, result);
    plan->gives_default = !classes_is_plain(reader->classes, result) || strchr(plan->result, '(');
    const struct type *given = plan->gives_default ? api_type(reader->api, "void")
                                                   : types_add(reader->types, result, "result");
    plan->callback = api_pointer_to(
        reader->api, api_function_type(reader->api, given, list.types, list.count, false), false);
    plan->params = words_join(arena, &params, ", ");
    plan->arguments = words_join(arena, &list.arguments, ", ");
    return true;
}

static const char *body_of(struct reader *reader, const struct forwarder *plan,
                           const char *callback)
{
    return TEXT(reader, plan->gives_default ? "{ %s(%s); return {}; }" : "{ return %s(%s); }",
                callback, plan->arguments);
}

static const char *add_callback(struct draft *draft, const struct forwarder *plan, const char *name)
{
    return draft_param(draft,
                       (struct param){.name = name, .type = plan->callback, .nonnull = true});
}

const char *callbacks_lower(struct draft *draft, CXType function, const char *name)
{
    struct reader *reader = draft->reader;
    struct forwarder plan;
    if (!plan_forwarder(reader, template_argument(function, 0), &plan))
        return NULL;
    const char *lambda =
        TEXT(reader, "([call = %s](%s) -> %s %s)", add_callback(draft, &plan, name), plan.params,
             plan.result, body_of(reader, &plan, "call"));
    return draft_local(draft, *name ? name : "function", spelling_of_type(reader->unit, function),
                       lambda);
}

// The virtual methods of a class, each as it was last declared.
static void gather_virtuals(struct reader *reader, const struct class *class, struct words *seen,
                            struct cursors *methods)
{
    struct unit *unit = reader->unit;
    for (const CXCursor *at = class->members.items;
         at < class->members.items + class->members.count; at++) {
        if (at->kind != CXCursor_CXXMethod || !clang_CXXMethod_isVirtual(*at))
            continue;
        const char *key =
            TEXT(reader, "%s%s", unit_name(unit, *at), spelling_of_signature(unit, *at));
        if (!words_contain(seen, key))
            ARENA_PUSH(&unit->arena, methods->items, methods->count, *at);
        words_add(&unit->arena, seen, key);
    }
    for (size_t i = 0; i < class->bases.count; i++)
        gather_virtuals(reader,
                        classes_get(reader->classes, clang_getCursorType(class->bases.items[i])),
                        seen, methods);
}

struct subclass {
    struct draft draft;
    struct words fields, starts, methods, arguments;
};

static bool add_method(struct subclass *subclass, CXCursor method)
{
    struct reader *reader = subclass->draft.reader;
    struct arena *arena = &reader->unit->arena;
    struct forwarder plan;
    if (!plan_forwarder(reader, clang_getCursorType(method), &plan))
        return false;
    const char *name = unit_name(reader->unit, method);
    const char *word = name[strspn(name, IDENTIFIER_CHARACTERS)] ? "operator" : name;
    const char *field = TEXT(reader, "on_%s_%zu", word, subclass->fields.count + 1);
    const struct type *type = plan.callback;
    int thrown = clang_getCursorExceptionSpecificationType(method);
    words_add(arena, &subclass->arguments, add_callback(&subclass->draft, &plan, field));
    words_add(
        arena, &subclass->fields,
        TEXT(reader, "%.*s%s%s", (int)type->hole, type->name, field, type->name + type->hole));
    words_add(arena, &subclass->starts, TEXT(reader, "%s(%s)", field, field));
    words_add(arena, &subclass->methods,
              TEXT(reader, "%s %s(%s)%s%s%s override %s", plan.result, name, plan.params,
                   clang_CXXMethod_isConst(method) ? " const" : "",
                   (const char *[]){
                       "", " &", " &&"}[clang_Type_getCXXRefQualifier(clang_getCursorType(method))],
                   thrown > CXCursor_ExceptionSpecificationKind_None ? " noexcept" : "",
                   body_of(reader, &plan, field)));
    return true;
}

static const char *constructor_name(struct reader *reader, const struct class *class)
{
    return TEXT(reader, "%s::%s(callbacks)", spelling_of_type(reader->unit, class->type),
                class->name);
}

static void finish_subclass(struct subclass *subclass, const struct class *class)
{
    struct draft *draft = &subclass->draft;
    struct reader *reader = draft->reader;
    struct arena *arena = &reader->unit->arena;
    const char *base = spelling_of_type(reader->unit, class->type);
    char *name = TEXT(reader, "callfuzz_%s", name_for_file(arena, base));
    for (char *c = name; *c; c++)
        *c = strchr(IDENTIFIER_CHARACTERS, *c) ? *c : '_';
    draft->code.definition =
        TEXT(reader, "struct %s : %s {\n    %s;\n    %s(%s)\n        : %s {}\n    %s\n};", name,
             base, words_join(arena, &subclass->fields, ";\n    "), name,
             words_join(arena, &subclass->fields, ",\n        "),
             words_join(arena, &subclass->starts, ", "),
             words_join(arena, &subclass->methods, "\n    "));
    draft->function.result = reader_pointer(reader, class->type, false);
    draft->function.tenure = class->has_virtual_destructor ? TENURE_OWNED : TENURE_LENT;
    draft->function.macro = MACRO_HELPER;
    draft_finish(draft, constructor_name(reader, class),
                 TEXT(reader, "new %s(%s)", name, words_join(arena, &subclass->arguments, ", ")));
}

// A method of its own that is not pure can run only on a subclass.
static bool has_own_code(const struct class *class)
{
    for (size_t i = 0; i < class->members.count; i++)
        if (class->members.items[i].kind == CXCursor_CXXMethod &&
            classes_is_open(class->members.items[i]) &&
            !clang_CXXMethod_isVirtual(class->members.items[i]) &&
            !clang_CXXMethod_isStatic(class->members.items[i]))
            return true;
    return false;
}

static bool has_heir(const struct reader *reader, const struct class *class)
{
    for (size_t i = 0; i < reader->queue_count; i++)
        for (size_t j = 0; j < reader->queue[i]->bases.count; j++)
            if (classes_get(reader->classes,
                            clang_getCursorType(reader->queue[i]->bases.items[j])) == class)
                return true;
    return false;
}

static void skip_subclass(struct reader *reader, const struct class *class, const char *reason)
{
    if (class->is_abstract && !has_heir(reader, class))
        api_add_skipped(reader->api,
                        &(struct skipped){constructor_name(reader, class), reason, true});
}

// An abstract class gets what it lacks. One that has nothing but methods to override gets them all.
void callbacks_add_subclass(struct reader *reader, const struct class *class)
{
    bool is_wanted =
        class->is_taken || (class->is_abstract && has_own_code(class) && !has_heir(reader, class));
    if (!is_wanted || !class->has_virtuals || (!class->is_abstract && class->has_state))
        return;
    if (class->needs_arguments) {
        skip_subclass(reader, class, "a subclass would have to give its constructor arguments");
        return;
    }
    struct subclass subclass = {.draft.reader = reader};
    struct cursors methods = {0};
    gather_virtuals(reader, class, &(struct words){0}, &methods);
    for (size_t i = 0; i < methods.count && i < LIMIT_ARGUMENTS; i++) {
        bool is_pure = clang_CXXMethod_isPureVirtual(methods.items[i]);
        if ((is_pure || !class->is_abstract) && !add_method(&subclass, methods.items[i]) &&
            is_pure) {
            skip_subclass(reader, class, "a callback cannot stand for one of its pure methods");
            return;
        }
    }
    if (subclass.methods.count)
        finish_subclass(&subclass, class);
}
