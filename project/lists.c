#include "project/lists.h"

#include "base/file.h"

#include <string.h>

enum {
    LIMIT_LIST_SIZE = 256 << 20,
};

struct words lists_load(struct arena *arena, const char *path)
{
    struct buffer bytes = {0};
    struct words words = {0};
    if (file_read(path, LIMIT_LIST_SIZE, &bytes, NULL) && bytes.size && !bytes.data[bytes.size - 1])
        words_split_at_nuls(arena, &words, buffer_text(&bytes), bytes.size);
    buffer_free(&bytes);
    return words;
}

bool lists_save(const struct words *words, const char *path, struct error *error)
{
    struct buffer bytes = {0};
    for (size_t i = 0; i < words->count; i++)
        buffer_append(&bytes, words->items[i], strlen(words->items[i]) + 1);
    bool saved = file_write(path, buffer_text(&bytes), bytes.size, error);
    buffer_free(&bytes);
    return saved;
}

bool lists_are_equal(const struct words *one, const struct words *other)
{
    bool are_equal = one->count == other->count;
    for (size_t i = 0; are_equal && i < one->count; i++)
        are_equal = strcmp(one->items[i], other->items[i]) == 0;
    return are_equal;
}
