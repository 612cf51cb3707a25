// Lines and names of the exported file.
#include "gen/export/exporter.h"

#include "base/hash.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

// Keywords, lower-case macros of compilers and of libc, and what the exported code itself uses.
static const char reserved[] =
    " alignas alignof asm auto bool break case char const constexpr continue default do double"
    " else enum extern false float for goto if inline int long nullptr register restrict return"
    " short signed sizeof static static_assert struct switch thread_local true typedef typeof"
    " typeof_unqual union unsigned void volatile while"
    " alloca assert complex errno i386 linux math_errhandling offsetof stderr stdin stdout unix"
    " abort aligned_alloc calloc callfuzz_init exit fopen open free main malloc memcpy memmove"
    " memset setjmp size_t strcpy strlen uint8_t uint64_t va_list fuzz_data fuzz_size ";

static const char reserved_in_cxx[] =
    " and and_eq bitand bitor catch char8_t char16_t char32_t class compl concept const_cast"
    " consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace new"
    " noexcept not not_eq operator or or_eq private protected public reinterpret_cast requires"
    " static_cast std template this throw try typeid typename using virtual wchar_t xor xor_eq ";

void exporter_line(struct exporter *exporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(&exporter->arena, format, arguments);
    va_end(arguments);
    for (const char *line; (line = strsep(&text, "\n"));)
        buffer_format(&exporter->body, "%*s%s\n", (int)(exporter->depth + 1) * EXPORT_INDENT, "",
                      line);
}

// C++ lets no `goto` pass a variable's initialiser.
const char *exporter_leave(struct exporter *exporter)
{
    const char *name = NULL;
    if (exporter->is_cxx)
        exporter_define(exporter, "end of input", "end_input", &name);
    return name ? TEXT(exporter, "return %s();", name) : "goto done;";
}

void exporter_stop_if(struct exporter *exporter, const char *condition)
{
    const char *stop = exporter->is_driver ? exporter_leave(exporter) : "return 0;";
    if (exporter->is_in_callback) {
        stop = exporter->is_driver ? "return;" : "exit(0);";
        exporter_include(exporter, "stdlib.h");
    }
    exporter->stops |= !exporter->is_in_callback;
    if (condition)
        exporter_line(exporter, "if (%s)\n    %s", condition, stop);
    else
        exporter_line(exporter, "%s", stop);
}

const char *exporter_list(struct exporter *exporter, const struct words *items, size_t used)
{
    struct buffer out = {0};
    size_t margin = (size_t)(exporter->depth + 1) * EXPORT_INDENT;
    size_t column = margin + used;
    for (size_t i = 0; i < items->count; i++) {
        size_t width = strcspn(items->items[i], "\n") + strlen(", ");
        bool wraps = i > 0 && column + width >= EXPORT_COLUMNS;
        if (i > 0)
            buffer_format(&out, wraps ? ",\n    " : ", ");
        buffer_format(&out, "%s", items->items[i]);
        column = (wraps ? margin + EXPORT_INDENT : column) + width;
    }
    return buffer_finish(&out, &exporter->arena);
}

void exporter_include(struct exporter *exporter, const char *header)
{
    words_add_once(&exporter->arena, &exporter->includes, header);
}

void exporter_allow(struct exporter *exporter, const char *warning)
{
    words_add_once(&exporter->arena, &exporter->pragmas,
                   TEXT(exporter, "#pragma GCC diagnostic ignored \"-W%s\"", warning));
}

void exporter_allow_if(struct exporter *exporter, const char *warning, const char *condition)
{
    words_add_once(&exporter->arena, &exporter->pragmas,
                   TEXT(exporter, "#if %s\n#pragma GCC diagnostic ignored \"-W%s\"\n#endif",
                        condition, warning));
}

static bool is_enumerator(const struct api *api, const char *name)
{
    for (uint32_t i = 0; i < api->header_type_count; i++)
        if (api->types[i]->kind == TYPE_ENUM && type_member(api->types[i], name) >= 0)
            return true;
    return false;
}

static bool is_taken(struct exporter *exporter, const char *name, unsigned traits)
{
    struct api *api = exporter->prog->api;
    struct api_search overloads = api_search(api, name);
    return table_get(&exporter->names, hash_text(name, 0)) ||
           strstr(reserved, TEXT(exporter, " %s ", name)) ||
           (exporter->is_cxx && strstr(reserved_in_cxx, TEXT(exporter, " %s ", name))) ||
           vocabulary_traits(&exporter->vocabulary, name) & traits || api_type(api, name) ||
           api_next_match(&overloads) || is_enumerator(api, name);
}

static const char *take_name(struct exporter *exporter, const char *wish, unsigned traits)
{
    const char *joint = isdigit((unsigned char)wish[strlen(wish) - 1]) ? "_" : "";
    char *name = TEXT(exporter, "%s", wish);
    // The table holds the last number that was tried for each wish.
    uintptr_t number = (uintptr_t)table_get(&exporter->names, hash_text(wish, 0));
    for (number = MAX_OF(number, 1); is_taken(exporter, name, traits);)
        name = TEXT(exporter, "%s%s%zu", wish, joint, (size_t)++number);
    table_put(&exporter->names, hash_text(name, 0), (void *)1);
    table_put(&exporter->names, hash_text(wish, 0), (void *)number);
    return name;
}

const char *exporter_local_name(struct exporter *exporter, const char *wish)
{
    while (*wish && !isalpha((unsigned char)*wish))
        wish++;
    char *name = TEXT(exporter, "%s", wish);
    // A name in capitals may be a macro of a header that only the exported file includes.
    bool is_capital = isupper((unsigned char)*name);
    for (char *next = name; *next; next++) {
        if (!isalnum((unsigned char)*next))
            *next = '_';
        if (is_capital && !islower((unsigned char)*next))
            *next = (char)tolower((unsigned char)*next);
        else
            is_capital = false;
    }
    return take_name(exporter, *name ? name : "value", WORD_MACRO);
}

const char *exporter_global_name(struct exporter *exporter, const char *wish)
{
    return take_name(exporter, wish, WORD_SEEN);
}

bool exporter_define(struct exporter *exporter, const char *key, const char *wish,
                     const char **name)
{
    *name = table_get(&exporter->definitions, hash_text(key, 0));
    if (*name)
        return false;
    *name = exporter_global_name(exporter, wish);
    table_put(&exporter->definitions, hash_text(key, 0), (void *)*name);
    return true;
}
