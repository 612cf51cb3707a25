// LLVMFuzzerTestOneInput: finds the test that an input names, and runs it.
#include "base/clock.h"
#include "drivers/runtime/framework.h"
#include "drivers/runtime/runtime.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

// Only those that the tests use are linked.
#pragma weak callfuzz_gtest
#pragma weak callfuzz_boost

HOOK const char *__asan_default_options(void);
HOOK const char *__ubsan_default_options(void);

static bool is_spent;

const char *__asan_default_options(void)
{
    return "detect_leaks=0:abort_on_error=1:symbolize=0:allocator_may_return_null=1:"
           "max_allocation_size_mb=2048:detect_odr_violation=0:detect_container_overflow=0";
}

const char *__ubsan_default_options(void)
{
    return "halt_on_error=1:abort_on_error=1";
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

bool entry_is_spent(void)
{
    return is_spent;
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
    const struct known *test = known_find(parts[0]);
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
