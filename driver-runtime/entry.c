// LLVMFuzzerTestOneInput: finds the test that an input names, and runs it.
#include "base/clock.h"
#include "base/memory.h"
#include "driver-runtime/framework.h"
#include "driver-runtime/runtime.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Only those that the tests use are linked.
#pragma weak callfuzz_gtest
#pragma weak callfuzz_boost

struct known {
    const struct callfuzz_framework *framework;
    const char *name, *key;
    size_t name_size;
    unsigned line;
    unsigned long handle;
    const struct driver *driver; // NULL for one that was left out.
};

static struct known *known;
static size_t known_count;
static bool is_spent;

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

void entry_start(void)
{
    static bool has_started;
    const struct callfuzz_framework *all[] = {&callfuzz_gtest, &callfuzz_boost, &callfuzz_tct};
    if (has_started)
        return;
    has_started = true;
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < sizeof all / sizeof(void *); i++)
        if (all[i])
            all[i]->start();
}

void entry_list(void)
{
    for (size_t i = 0; i < known_count; i++) {
        char *text = NULL;
        int size = asprintf(&text, "%s\t%s", known[i].key, known[i].name);
        if (size > 0)
            notes_add(NOTE_TEST, known[i].line, text, (size_t)size);
        free(text);
    }
}

bool entry_is_spent(void)
{
    return is_spent;
}

static const struct known *find(struct field_bytes name)
{
    for (size_t i = 0; i < known_count; i++)
        if (known[i].name_size == name.size && memcmp(known[i].name, name.data, name.size) == 0)
            return known[i].driver || notes_recording() ? &known[i] : NULL;
    return NULL;
}

static int lowest_free_descriptor(void)
{
    int fd = fcntl(STDERR_FILENO, F_DUPFD, 0);
    close(fd);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct field_bytes parts[MOST_FIELDS + 1];
    entry_start();
    size_t count = fields_split(data, size, parts);
    const struct known *test = find(parts[0]);
    if (!test)
        return 0;
    const struct driver *driver = notes_recording() ? NULL : test->driver;
    int descriptor = lowest_free_descriptor();
    double start = clock_now();
    values_begin(driver, parts + 1, count - 1);
    files_begin(driver ? driver->home : notes_recording());
    checks_run(test->framework, test->name, test->handle);
    files_end();
    values_end();
    notes_add(NOTE_ENDED, (uint32_t)((clock_now() - start) * 1e6), NULL, 0);
    // What holds a file open may hold a lock too, on which later inputs would founder.
    is_spent = (driver && driver->is_once) || lowest_free_descriptor() != descriptor;
    return 0;
}
