// The tests that the frameworks have told of.
#include "drivers/runtime/framework.h"
#include "drivers/runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct known *known;
static size_t known_count;

void callfuzz_add(const struct callfuzz_framework *framework, const char *name, const char *key,
                  unsigned line, unsigned long handle)
{
    struct known test = {framework, strdup(name), strdup(key), strlen(name), line, handle, NULL};
    struct known *grown = realloc(known, (known_count + 1) * sizeof *known);
    if (!grown || !test.name || !test.key)
        runtime_quit("out of memory");
    for (uint32_t i = 0; i < callfuzz_table.count; i++)
        if (strcmp(callfuzz_table.drivers[i].name, name) == 0)
            test.driver = &callfuzz_table.drivers[i];
    known = grown;
    known[known_count++] = test;
}

void known_list(void)
{
    for (size_t i = 0; i < known_count; i++) {
        char *text = NULL;
        int size = asprintf(&text, "%s\t%s", known[i].key, known[i].name);
        if (size > 0)
            notes_add(NOTE_TEST, known[i].line, text, (size_t)size);
        free(text);
    }
}

const struct known *known_find(struct field_bytes name)
{
    for (size_t i = 0; i < known_count; i++)
        if (known[i].name_size == name.size && memcmp(known[i].name, name.data, name.size) == 0)
            return known[i].driver || notes_recording() ? &known[i] : NULL;
    return NULL;
}
