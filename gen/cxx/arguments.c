// One function for each sort of parameter. What the library may keep a reference to is a local.
#include "gen/cxx/reader.h"

#include "api/lexicon.h"

#include <stdlib.h>
#include <string.h>

struct lowering {
    struct draft *draft;
    struct reader *reader;
    struct passing passing;
    const char *name;
};

static struct param *last_param(const struct lowering *at)
{
    return &at->draft->function.params[at->draft->function.param_count - 1];
}

static const char *type_text(const struct lowering *at)
{
    return spelling_of_type(at->reader->unit, unqualified_class(at->passing.type));
}

static CXType element_of(const struct lowering *at)
{
    return template_argument(at->passing.type, 0);
}

static bool is_input(const struct passing *passing)
{
    return passing->way == BY_VALUE || (passing->way == BY_REFERENCE && passing->is_const);
}

static const char *pass_local(const struct lowering *at, const char *type, const char *from)
{
    const char *local = draft_local(at->draft, *at->name ? at->name : "argument", type, from);
    if (at->passing.way == BY_MOVE)
        return TEXT(at->reader, "std::move(%s)", local);
    return at->passing.way == BY_POINTER ? TEXT(at->reader, "&%s", local) : local;
}

static const char *add_elements(const struct lowering *at, bool is_const)
{
    const struct type *element = types_add(at->reader->types, element_of(at), at->name);
    return draft_param(at->draft,
                       (struct param){.name = *at->name ? at->name : "data",
                                      .type = api_pointer_to(at->reader->api, element, is_const),
                                      .nonnull = true});
}

static const char *add_length(const struct lowering *at)
{
    last_param(at)->size_param = (int16_t)at->draft->function.param_count;
    return draft_param(at->draft,
                       (struct param){.name = TEXT(at->reader, "%s_size", last_param(at)->name),
                                      .type = api_type(at->reader->api, "size_t")});
}

// A constructor's arguments, with their parentheses.
static const char *add_run(const struct lowering *at, bool is_const)
{
    const char *start = add_elements(at, is_const);
    return TEXT(at->reader, "(%s, %s)", start, add_length(at));
}

static const char *lower_text(const struct lowering *at)
{
    // The harness makes paths, and those have a terminator.
    bool is_path =
        name_means(at->name, MEANING_FILE_PATH) || name_means(at->name, MEANING_FOLDER_PATH);
    const char *from =
        is_path ? TEXT(at->reader, "(%s)", add_elements(at, true)) : add_run(at, true);
    return pass_local(at, type_text(at), from);
}

static const char *lower_span(const struct lowering *at)
{
    bool is_const = clang_isConstQualifiedType(element_of(at));
    // libclang gives an argument that is a number only in the spelling.
    const char *comma = strrchr(type_text(at), ',');
    uint64_t extent = comma ? strtoull(comma + 1, NULL, 10) : 0;
    if (!extent || extent > UINT32_MAX)
        return pass_local(at, type_text(at), add_run(at, is_const));
    const char *start = add_elements(at, is_const);
    last_param(at)->min_count = (uint32_t)extent;
    return pass_local(at, type_text(at), TEXT(at->reader, "(%s, %u)", start, (uint32_t)extent));
}

static const char *lower_vector(const struct lowering *at)
{
    const char *start = add_elements(at, true);
    return pass_local(at, type_text(at),
                      TEXT(at->reader, "(%s, %s + %s)", start, start, add_length(at)));
}

static const char *lower_stream(const struct lowering *at, const char *kind)
{
    const char *unit = spelling_of_type(at->reader->unit, element_of(at));
    bool is_narrow = strcmp(unit, "char") == 0;
    const char *type = is_narrow ? TEXT(at->reader, "std::%s", kind)
                                 : TEXT(at->reader, "std::basic_%s<%s>", kind, unit);
    const char *text = is_narrow ? "std::string" : TEXT(at->reader, "std::basic_string<%s>", unit);
    return pass_local(at, type,
                      *kind == 'o' ? "" : TEXT(at->reader, "(%s%s)", text, add_run(at, true)));
}

static const char *lower_unique(const struct lowering *at)
{
    if (at->passing.way != BY_VALUE && at->passing.way != BY_MOVE && !at->passing.is_const)
        return pass_local(at, type_text(at), "");
    if (!classes_is_usable(at->reader->classes, element_of(at)) ||
        classes_is_plain(at->reader->classes, element_of(at)) || at->passing.way == BY_POINTER ||
        !words_match(spelling_of_type(at->reader->unit, template_argument(at->passing.type, 1)),
                     "std::default_delete<*"))
        return NULL;
    const char *object = draft_object(at->draft, at->name, element_of(at), false);
    last_param(at)->handover = HANDOVER_MOVED;
    // A temporary would delete its object after a call that only looks at it.
    return at->passing.way == BY_REFERENCE
               ? pass_local(at, type_text(at), TEXT(at->reader, "(%s)", object))
               : TEXT(at->reader, "%s(%s)", type_text(at), object);
}

// It does not own its object, which is then a handle like any other.
static const char *lower_shared(const struct lowering *at)
{
    if (!classes_is_usable(at->reader->classes, element_of(at)))
        return NULL;
    const char *object = draft_object(at->draft, at->name, element_of(at),
                                      clang_isConstQualifiedType(element_of(at)));
    return pass_local(at, type_text(at), TEXT(at->reader, "(%s, [](const void *) {})", object));
}

static const char *lower_handle(const struct lowering *at)
{
    const struct passing *passing = &at->passing;
    struct class *class = classes_get(at->reader->classes, passing->type);
    bool moves = passing->way == BY_MOVE || (passing->way == BY_VALUE && !class->can_be_copied);
    const char *object = draft_object(at->draft, at->name, passing->type,
                                      !moves && (passing->is_const || passing->way == BY_VALUE));
    class->is_taken = true;
    last_param(at)->nonnull = passing->way != BY_POINTER;
    last_param(at)->handover = moves && !class->is_trivial ? HANDOVER_MOVED : HANDOVER_UNSTATED;
    if (passing->way == BY_POINTER)
        return object;
    return TEXT(at->reader, moves ? "std::move(*%s)" : "*%s", object);
}

static const char *lower_plain(const struct lowering *at)
{
    const struct passing *passing = &at->passing;
    struct param param = {.name = at->name};
    enum CXTypeKind kind = clang_getCanonicalType(passing->type).kind;
    bool is_small = kind != CXType_Record && kind != CXType_ConstantArray;
    if (passing->way == BY_REFERENCE && !(passing->is_const && is_small)) {
        param.type =
            api_pointer_to(at->reader->api, types_add(at->reader->types, passing->type, at->name),
                           passing->is_const);
        param.nonnull = true;
        return TEXT(at->reader, "*%s", draft_param(at->draft, param));
    }
    types_add_param(at->reader->types, passing->type, at->name, &param);
    const char *value = draft_param(at->draft, param);
    const char *exact = spelling_of_type(at->reader->unit, passing->type);
    // The model has a callback's references as pointers.
    if (strchr(exact, '&'))
        return TEXT(at->reader, "reinterpret_cast<%s>(%s)", exact, value);
    return passing->way == BY_MOVE ? TEXT(at->reader, "std::move(%s)", value) : value;
}

static const char *stream_for(const char *standard)
{
    static const char *const streams[][2] = {
        {"basic_istream basic_istringstream", "istringstream"},
        {"basic_ostream basic_ostringstream", "ostringstream"},
        {"basic_iostream basic_stringstream", "stringstream"},
        {"basic_streambuf basic_stringbuf", "stringbuf"},
    };
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (words_match(standard, streams[i][0]))
            return streams[i][1];
    return NULL;
}

const char *arguments_lower(struct draft *draft, CXType type, const char *name)
{
    struct reader *reader = draft->reader;
    const struct lowering at = {draft, reader, passing_of(reader, type), name};
    const char *standard = at.passing.standard;
    if (clang_getCanonicalType(type).kind == CXType_NullPtr)
        return "nullptr";
    if (classes_is_plain(reader->classes, at.passing.type))
        return lower_plain(&at);
    if (passing_is_text(&at.passing))
        return lower_text(&at);
    if (words_match(standard, "vector span") && classes_is_plain(reader->classes, element_of(&at)))
        return *standard == 'v' ? lower_vector(&at) : lower_span(&at);
    if (stream_for(standard))
        return lower_stream(&at, stream_for(standard));
    if (words_match(standard, "unique_ptr shared_ptr"))
        return *standard == 'u' ? lower_unique(&at) : lower_shared(&at);
    if (strcmp(standard, "function") == 0 && (is_input(&at.passing) || at.passing.way == BY_MOVE))
        return callbacks_lower(draft, unqualified_class(at.passing.type), name);
    return passing_is_handle(reader, &at.passing) ? lower_handle(&at) : NULL;
}
