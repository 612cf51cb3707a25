#include "drivers/suite.h"

#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *const suite_check_names[CHECKS_NULL + 1] = {"end", "ignore", "null"};

void suite_free(struct suite *suite)
{
    for (size_t i = 0; i < suite->source_count; i++)
        buffer_free(&suite->sources[i]->text);
    arena_free(&suite->arena);
    *suite = (struct suite){0};
}

const struct suite_driver *suite_driver_of(const struct suite *suite, const struct buffer *input)
{
    struct field_bytes parts[MOST_FIELDS + 1];
    fields_split(input->data, input->size, parts);
    for (size_t i = 0; parts[0].size && i < suite->driver_count; i++) {
        const char *name = suite->drivers[i].driver.name;
        if (strlen(name) == parts[0].size && memcmp(name, parts[0].data, parts[0].size) == 0)
            return &suite->drivers[i];
    }
    return NULL;
}

size_t suite_count_kept(const struct suite *suite)
{
    size_t count = 0;
    for (size_t i = 0; i < suite->test_count; i++)
        count += !*suite->tests[i].reason;
    return count;
}

unsigned suite_count_lines(const struct buffer *text, struct span span)
{
    unsigned count = 0;
    for (uint32_t i = span.start; i < span.end && i < text->size; i++)
        count += text->data[i] == '\n';
    return count;
}

bool suite_restore_name(char *name, uint32_t source)
{
    for (char *mark; (mark = strstr(name, RENAMED_MARK));) {
        char *end = NULL;
        if (strtoul(mark + strlen(RENAMED_MARK), &end, 10) != source || *end != '_')
            return false;
        memmove(mark, end + 1, strlen(end + 1) + 1);
    }
    return true;
}

bool suite_path_ends(const char *path, const char *ending)
{
    size_t length = strlen(ending), whole = strlen(path);
    return whole >= length && strcmp(path + whole - length, ending) == 0 &&
           (whole == length || path[whole - length - 1] == '/');
}

const char *suite_plain_name(struct arena *arena, const char *name)
{
    char *plain = arena_format(arena, "%.100s", name);
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_-.", *c))
            *c = '_';
    return plain;
}

const char *suite_file(struct arena *arena, const struct suite *suite, const char *dir,
                       size_t source, const char *ending)
{
    const struct test_source *file = suite->sources[source];
    const char *name = suite_plain_name(arena, file_name(file->path));
    const char *own = file->is_cxx ? ".cc" : ".c";
    return arena_format(arena, "%s/gen/%zu-%.*s%s", dir, source, (int)strcspn(name, "."), name,
                        ending ? ending : own);
}
