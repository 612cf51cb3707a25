#include "gen/snippet.h"

#include <string.h>

__asm__(".pushsection .rodata\n"
        ".globl all_snippets\n"
        ".hidden all_snippets\n"
        "all_snippets:\n"
        ".incbin \"gen/snippets/common_types.c\"\n"
        ".incbin \"gen/snippets/cxx_thunks.c\"\n"
        ".incbin \"gen/snippets/helpers.c\"\n"
        ".incbin \"gen/snippets/own_folder.c\"\n"
        ".incbin \"gen/snippets/thunks.c\"\n"
        ".byte 0\n"
        ".popsection");
extern const char all_snippets[];

const char *snippet_text(struct arena *arena, const char *name, struct words *headers)
{
    const char *mark = arena_format(arena, "\n//= %s", name), *next = all_snippets;
    do
        next = strstr(next, mark) + strlen(mark);
    while (*next != ' ' && *next != '\n');
    for (size_t length; *next++ == ' '; next += length) {
        length = strcspn(next, " \n");
        if (headers)
            words_add(arena, headers, arena_format(arena, "%.*s", (int)length, next));
    }
    return arena_format(arena, "%.*s", (int)(strstr(next, "\n//=") + 1 - next), next);
}
