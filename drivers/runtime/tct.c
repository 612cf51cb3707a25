// Tizen's TCT has no library: a test is three plain functions, which the rewritten file declares.
#include "drivers/runtime/framework.h"
#include "drivers/runtime/runtime.h"

#include <setjmp.h>
#include <stdlib.h>

struct tct_test {
    const char *name;
    int (*body)(void);
    void (*startup)(void), (*cleanup)(void);
    struct tct_test *next;
};

static struct tct_test *tests;
static jmp_buf stage_end;

void callfuzz_tct_add(const char *name, int (*test)(void), void (*startup)(void),
                      void (*cleanup)(void))
{
    struct tct_test *added = malloc(sizeof *added);
    if (!added)
        runtime_quit("out of memory");
    *added = (struct tct_test){name, test, startup, cleanup, tests};
    tests = added;
}

static void start(void)
{
    for (const struct tct_test *test = tests; test; test = test->next)
        callfuzz_add(&callfuzz_tct, test->name, test->name, 0, (unsigned long)test);
}

static void run(const char *name, unsigned long handle)
{
    (void)name;
    const struct tct_test *test = (const struct tct_test *)handle;
    if (!setjmp(stage_end)) {
        if (test->startup)
            test->startup();
        if (test->body() != 0)
            callfuzz_fail(NULL, 0, "it returns a failure");
    }
    if (!setjmp(stage_end) && test->cleanup)
        test->cleanup();
}

static void end(void)
{
    longjmp(stage_end, 1);
}

const struct callfuzz_framework callfuzz_tct = {start, run, end, true};
