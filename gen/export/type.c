// A type is spelt as the header spells it. A tagless one goes by a typedef of it, and failing that
// by a twin: a packed struct of the file's own, with every field where the original has it.
#include "gen/export/parts.h"

#include "api/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static bool is_derived(const struct type *type)
{
    return !type->alias_of &&
           (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION);
}

// NULL if there is none.
static const char *find_name(const struct exporter *exporter, const struct type *type)
{
    const struct api *api = exporter->prog->api;
    if (strcmp(type->name, "struct _IO_FILE") == 0)
        return "FILE";
    if (!strchr(type->name, '@') && strcmp(type->name, "struct __va_list_tag") != 0)
        return type->name;
    for (uint32_t i = 0; i < api->header_type_count; i++)
        if (api->types[i]->alias_of == type)
            return api->types[i]->name;
    return NULL;
}

bool export_is_nameless(const struct exporter *exporter, const struct type *type)
{
    while (is_derived(type))
        type = type->target;
    return !find_name(exporter, type);
}

// A program may use these whether or not the library's header does.
static void include_for(struct exporter *exporter, const char *name)
{
    static const char *const homes[][2] = {
        {"FILE", "stdio.h"},          {"size_t", "stddef.h"},        {"ptrdiff_t", "stddef.h"},
        {"int[0-9p]*_t", "stdint.h"}, {"uint[0-9p]*_t", "stdint.h"}, {"__*int*_t", "stdint.h"},
    };
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (fnmatch(homes[i][0], name, 0) == 0)
            exporter_include(exporter, homes[i][1]);
}

static void write_padding(struct exporter *exporter, uint64_t from, uint64_t to, struct buffer *out)
{
    uint64_t first = MIN_OF(to - from, (8 - from % 8) % 8);
    uint64_t bytes = (to - from - first) / 8;
    uint64_t last = (to - from - first) % 8;
    if (first)
        buffer_format(out, "unsigned char : %u; ", (unsigned)first);
    if (bytes)
        buffer_format(out, "char %s[%u]; ", exporter_global_name(exporter, "padding"),
                      (unsigned)bytes);
    if (last)
        buffer_format(out, "unsigned char : %u; ", (unsigned)last);
}

static void write_twin(struct exporter *exporter, const struct type *type, struct buffer *out)
{
    bool is_union = type->kind == TYPE_UNION;
    uint64_t end = 0;
    buffer_format(out, "%s __attribute__((packed)) { ", is_union ? "union" : "struct");
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct member *field = &type->members->items[i];
        uint64_t start = (uint64_t)field->offset * 8 + field->bit_offset;
        if (start > end)
            write_padding(exporter, end, start, out);
        if (field->anonymous)
            write_twin(exporter, field->type, out);
        else
            buffer_format(out, "%s", export_declare(exporter, field->type, field->name));
        if (field->bit_width)
            buffer_format(out, " : %u", field->bit_width);
        buffer_format(out, "; ");
        if (!is_union)
            end = start + (field->bit_width ? field->bit_width : (uint64_t)field->type->size * 8);
    }
    if ((uint64_t)type->size * 8 > end)
        write_padding(exporter, end, (uint64_t)type->size * 8, out);
    buffer_format(out, "}");
}

static const char *name_twin(struct exporter *exporter, const struct type *type)
{
    static const char *const integers[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    if (type->kind == TYPE_ENUM)
        return TEXT(exporter, "%s %s", type->is_signed ? "signed" : "unsigned",
                    integers[type->size]);
    const char *name;
    if (!exporter_define(exporter, type->name, "unnamed_type", &name))
        return name;
    struct buffer twin = {0};
    if (type_is_record(type))
        write_twin(exporter, type, &twin);
    else
        buffer_format(&twin, "struct { char bytes[%u]; }", type->size);
    buffer_format(&exporter->top,
                  "// Laid out as a type that the header gives no name.\n"
                  "typedef %s __attribute__((aligned(%u))) %s;\n\n",
                  buffer_text(&twin), type->align, name);
    buffer_free(&twin);
    return name;
}

static const char *parameters(struct exporter *exporter, const struct type *type)
{
    struct words list = {0};
    for (uint32_t i = 0; i < type->members->count; i++)
        words_add(&exporter->arena, &list,
                  export_declare(exporter, type->members->items[i].type, ""));
    if (type->variadic)
        words_add(&exporter->arena, &list, "...");
    return list.count ? words_join(&exporter->arena, &list, ", ") : "void";
}

static const char *declare(struct exporter *exporter, const struct type *type, bool is_const,
                           const char *inner)
{
    // The model drops the const in `typedef const T name`, and an object must be writable.
    if (type->alias_of && !is_const && !export_is_nameless(exporter, type->alias_of) &&
        !strchr(type->alias_of->name, '@') &&
        vocabulary_traits(&exporter->vocabulary, type->name) & WORD_CONST)
        return declare(exporter, type->alias_of, false, inner);
    if (!is_derived(type)) {
        const char *name = find_name(exporter, type);
        name = name ? name : name_twin(exporter, type);
        include_for(exporter, name);
        return TEXT(exporter, "%s%s%s%s", is_const ? "const " : "", name, *inner ? " " : "", inner);
    }
    if (type->kind == TYPE_POINTER)
        return declare(exporter, type->target, type->const_target,
                       TEXT(exporter, "*%s%s", is_const ? "const " : "", inner));
    if (*inner == '*')
        inner = TEXT(exporter, "(%s)", inner);
    if (type->kind == TYPE_FUNCTION)
        return declare(exporter, type->target, false,
                       TEXT(exporter, "%s(%s)", inner, parameters(exporter, type)));
    return declare(exporter, type->target, is_const,
                   TEXT(exporter, "%s[%.0u]", inner, type->count));
}

const char *export_declare(struct exporter *exporter, const struct type *type,
                           const char *declarator)
{
    return declare(exporter, type, false, declarator);
}

// Whether two types that are alike but for const have it in the same places.
static bool same_const(const struct type *a, const struct type *b)
{
    for (uint32_t i = 0; a->kind == TYPE_FUNCTION && i < a->members->count; i++)
        if (!same_const(a->members->items[i].type, b->members->items[i].type))
            return false;
    return !a->target || (a->const_target == b->const_target && same_const(a->target, b->target));
}

bool export_converts(const struct exporter *exporter, const struct type *to,
                     const struct type *from)
{
    if (from->const_target && !to->const_target)
        return false;
    if (exporter->is_cxx && from->target->kind == TYPE_VOID)
        return to->target->kind == TYPE_VOID;
    if (to->target->kind == TYPE_VOID || from->target->kind == TYPE_VOID)
        return !type_is_callback(to) && !type_is_callback(from);
    return to->canon == from->canon && same_const(to->target, from->target) &&
           !export_is_nameless(exporter, to) && !export_is_nameless(exporter, from);
}

const char *export_type_word(struct exporter *exporter, const struct type *type)
{
    if (type_is_callback(type))
        return "callback";
    if (type_is_stream(type))
        return "stream";
    const struct type *base = type;
    while (base->target && !type_void_handle(base))
        base = base->target;
    base = type_void_handle(base) ? type_void_handle(base) : base;
    if (base->kind == TYPE_VOID || (base != type && type_is_byte(base)))
        return strcmp(base->canon->name, "char") == 0 ? "text" : "bytes";
    if (!type_is_record(base) && base->kind != TYPE_ENUM && base->kind != TYPE_POINTER)
        return base == type ? "number" : "numbers";
    // The last word of the name, without such endings as `_t`.
    const char *own = exporter->is_cxx ? name_own_part(base->name) : base->name;
    char *name = TEXT(exporter, "%.*s", (int)strcspn(own, "<"), own);
    char *last = name;
    for (char *word; (word = strsep(&name, " _@."));)
        if (strlen(word) > 1 && strcmp(word, "struct") != 0 && strcmp(word, "def") != 0)
            last = word;
    last = TEXT(exporter, "%s", exporter->is_cxx ? name_last_word(last) : last);
    for (char *next = last; *next; next++)
        *next = (char)tolower((unsigned char)*next);
    return last;
}
