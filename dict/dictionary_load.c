#include "base/file.h"
#include "dict/dictionary.h"
#include "prog/scan.h"

enum {
    LIMIT_DICTIONARY_SIZE = 4 << 20,
};

static void read_words(struct api *api, struct scanner *scanner)
{
    while (!scan_at_end(scanner)) {
        char next = scan_peek(scanner);
        if (next == '\n' || next == '\r')
            scan_next_line(scanner);
        else if (scan_string(scanner))
            ARENA_PUSH(&api->arena, api->words, api->word_count,
                       arena_format(&api->arena, "%s", buffer_text(&scanner->bytes)));
    }
}

bool dictionary_load(struct api *api, const char *path, struct error *error)
{
    struct buffer text = {0};
    api->words = NULL;
    api->word_count = 0;
    if (!file_exists(path))
        return true;
    bool loaded = file_read(path, LIMIT_DICTIONARY_SIZE, &text, error);
    if (loaded) {
        struct scanner scanner;
        scan_start(&scanner, api, path, (const char *)text.data, text.size, error);
        scanner.by_line = true;
        read_words(api, &scanner);
        loaded = scan_finish(&scanner);
    }
    buffer_free(&text);
    return loaded;
}
