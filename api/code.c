#include "api/code.h"

#include "api/names.h"
#include "base/buffer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_name(const char *text)
{
    return !text[strspn(text, IDENTIFIER_CHARACTERS ":")];
}

// Gives where the text goes on. `*&x` and `&x->` become `x` and `x.`, as a person would have them.
static const char *put_filling(struct buffer *out, const char *filling, const char *rest)
{
    int before = out->size ? out->data[out->size - 1] : ' ';
    bool is_address = *filling == '&' && is_name(filling + 1);
    if (is_address && before == '*') {
        out->size--;
        buffer_format(out, "%s", filling + 1);
    } else if (is_address && strncmp(rest, "->", 2) == 0) {
        buffer_format(out, "%s.", filling + 1);
        rest += 2;
    } else {
        bool stands_alone = strchr("({ ", before) && strchr(",)}", *rest);
        buffer_format(out, stands_alone || is_name(filling) ? "%s" : "(%s)", filling);
    }
    return rest;
}

const char *code_fill(struct arena *arena, const char *text, const struct blanks *blanks)
{
    struct buffer out = {0};
    for (const char *start = text; *text;) {
        const struct words *fillings = *text == '$' ? &blanks->arguments : &blanks->locals;
        char *rest = NULL;
        bool is_in_name = text > start && strchr(IDENTIFIER_CHARACTERS ":", text[-1]);
        size_t index = !is_in_name && strchr("$@", *text) && isdigit((unsigned char)text[1])
                           ? strtoul(text + 1, &rest, 10)
                           : SIZE_MAX;
        if (index < fillings->count) {
            text = put_filling(&out, fillings->items[index], rest);
        } else if (strncmp(text, "$.", 2) == 0 && blanks->extras) {
            buffer_format(&out, ", %s", blanks->extras);
            text += 2;
        } else {
            buffer_append(&out, text++, 1);
        }
    }
    return buffer_finish(&out, arena);
}
