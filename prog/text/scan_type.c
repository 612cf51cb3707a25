// Finds a type from a person's spelling of it. The model has one spelling for each type, so the
// text is tidied into that, and stars that the model lacks are added one by one.
#include "base/nearest.h"
#include "prog/text/scan.h"
#include "protocol/wire.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NAME = 1 << 16,
    LONGEST_SHOWN = 256,
};

static bool is_name_char(char c)
{
    return scan_is_name_char(c) || c == '@';
}

// The size of the blank or the comment that `text` starts with, else 0.
static size_t blank_size(const char *text, size_t size)
{
    if (size > 1 && memcmp(text, "\xc2\xa0", 2) == 0)
        return 2;
    const char *close =
        size > 1 && memcmp(text, "/*", 2) == 0 ? memmem(text + 2, size - 2, "*/", 2) : NULL;
    return close ? (size_t)(close + 2 - text) : isspace((unsigned char)*text) != 0;
}

// Keeps a space only where it parts two words.
static void tidy(const char *text, size_t size, struct buffer *out)
{
    bool after_space = false;
    for (size_t i = 0; i < size; i++) {
        size_t blank = blank_size(&text[i], size - i);
        if (blank) {
            after_space = true;
            i += blank - 1;
            continue;
        }
        if (after_space && out->size && is_name_char((char)out->data[out->size - 1]) &&
            is_name_char(text[i]))
            buffer_append(out, " ", 1);
        buffer_append(out, iscntrl((unsigned char)text[i]) ? "?" : &text[i], 1);
        after_space = false;
    }
}

static bool drop_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name);
    size_t suffix_length = strlen(suffix);
    if (length <= suffix_length || strcmp(name + length - suffix_length, suffix) != 0)
        return false;
    char *cut = name + length - suffix_length;
    if (is_name_char(suffix[0]) && is_name_char(cut[-1]))
        return false;
    cut[cut[-1] == ' ' ? -1 : 0] = 0;
    return true;
}

static const struct type *find_base(struct api *api, char *name)
{
    static const char *const synonyms[][2] = {
        {"unsigned", "unsigned int"}, {"signed", "int"}, {"signed int", "int"}, {"bool", "_Bool"},
        {"FILE", "struct _IO_FILE"},
    };
    const struct type *type = api_type(api, name);
    for (size_t i = 0; !type && i < COUNT_OF(synonyms); i++)
        if (strcmp(name, synonyms[i][0]) == 0)
            type = api_type(api, synonyms[i][1]);
    bool has_width = strstr(name, "short ") || strstr(name, "long ");
    return !type && has_width && drop_suffix(name, "int") ? api_type(api, name) : type;
}

static const struct type *find(struct api *api, char *name, unsigned stars, bool *is_const);

// A pointer whose star is inside its name, as in "int(**)(void)".
static const struct type *find_inner_pointer(struct api *api, const char *name, unsigned stars)
{
    const char *close = strchr(name, ')');
    if (!close || close - name < 2 || close[-1] != '*')
        return NULL;
    bool alone = close[-2] == '(';
    char *head = memory_format("%.*s", (int)(close - name) - 1 - alone, name);
    bool const_at_star = drop_suffix(head, "const");
    char *rest = memory_format("%s%s", head, close + alone);
    bool const_in_front = false;
    const struct type *type = find(api, rest, stars + 1, &const_in_front);
    free(head);
    free(rest);
    type = type ? api_pointer_to(api, type, const_at_star || const_in_front) : NULL;
    return type && strcmp(type->name, name) == 0 ? type : NULL;
}

// Cuts `name` as it goes.
static const struct type *find(struct api *api, char *name, unsigned stars, bool *is_const)
{
    *is_const = drop_suffix(name, "const");
    const struct type *type = api_type(api, name);
    if (type || stars > LIMIT_NESTING)
        return type;
    if (drop_suffix(name, "*")) {
        bool const_target = false;
        type = find(api, name, stars + 1, &const_target);
        return type ? api_pointer_to(api, type, const_target) : NULL;
    }
    type = find_inner_pointer(api, name, stars);
    if (type)
        return type;
    bool leading_const = strncmp(name, "const ", strlen("const ")) == 0;
    *is_const |= leading_const;
    return find_base(api, name + (leading_const ? strlen("const ") : 0));
}

const struct type *scan_find_type(struct api *api, const char *text, size_t size)
{
    struct buffer name = {0};
    bool is_const = false;
    if (size > LONGEST_NAME)
        return NULL;
    tidy(text, size, &name);
    char *bare = buffer_text(&name);
    bare += *bare == '(' && drop_suffix(bare, ")");
    const struct type *type = find(api, bare, 0, &is_const);
    buffer_free(&name);
    return type;
}

const struct type *scan_type(struct scanner *scanner, const char *position, const char *text,
                             size_t size)
{
    const struct api *api = scanner->api;
    const struct type *type = scan_find_type(scanner->api, text, size);
    if (type)
        return type;
    struct buffer name = {0};
    tidy(text, MIN_OF(size, LONGEST_SHOWN), &name);
    struct nearest nearest = {.word = buffer_text(&name)};
    for (uint32_t i = 0; scan_suggests(scanner) && i < api->type_count; i++)
        nearest_offer(&nearest, api->types[i]->name);
    scan_report(scanner, position, "unknown type \"%s\"%s", nearest.word, nearest_hint(&nearest));
    buffer_free(&name);
    return NULL;
}
