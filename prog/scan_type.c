// Finds a type from a person's spelling of it. The model has one spelling for each type, so the
// text is tidied into that, and stars that the model lacks are added one by one.
#include "base/nearest.h"
#include "prog/scan.h"
#include "prog/wire.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NAME = 4096,
};

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '@';
}

// Keeps a space only where it parts two words.
static void tidy(const char *text, size_t size, struct buffer *out)
{
    bool after_space = false;
    for (size_t i = 0; i < size; i++) {
        bool is_hard_space = i + 1 < size && memcmp(&text[i], "\xc2\xa0", 2) == 0;
        if (isspace((unsigned char)text[i]) || is_hard_space) {
            after_space = true;
            i += is_hard_space;
            continue;
        }
        if (after_space && out->size && is_name_char((char)out->data[out->size - 1]) &&
            is_name_char(text[i]))
            buffer_append(out, " ", 1);
        buffer_append(out, isprint((unsigned char)text[i]) ? &text[i] : "?", 1);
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
    return type || !drop_suffix(name, "int") ? type : api_type(api, name);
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
    bool leading_const = strncmp(name, "const ", strlen("const ")) == 0;
    *is_const |= leading_const;
    return find_base(api, name + (leading_const ? strlen("const ") : 0));
}

const struct type *scan_find_type(struct api *api, const char *text, size_t size)
{
    struct buffer name = {0};
    bool is_const = false;
    tidy(text, MIN_OF(size, LONGEST_NAME), &name);
    const struct type *type = find(api, buffer_text(&name), 0, &is_const);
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
    tidy(text, MIN_OF(size, SCAN_WORD_SIZE), &name);
    struct nearest nearest = {.word = buffer_text(&name)};
    for (uint32_t i = 0; i < api->type_count; i++)
        nearest_offer(&nearest, api->types[i]->name);
    scan_report(scanner, position, "unknown type \"%s\"%s", nearest.word, nearest_hint(&nearest));
    buffer_free(&name);
    return NULL;
}
