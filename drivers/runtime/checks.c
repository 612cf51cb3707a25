// A failed check ends the input. The framework's way of leaving is tried first, so that destructors
// and the tear-down run. Where that cannot work, a jump leaves the whole test.
#include "drivers/runtime/framework.h"
#include "drivers/runtime/runtime.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

HOOK _Noreturn void callfuzz_abort(void);
HOOK _Noreturn void callfuzz_missing(void);
HOOK _Noreturn void callfuzz_exit(int status);
HOOK _Noreturn void callfuzz_assert_fail(const char *text, const char *file, unsigned line,
                                         const char *function);

static struct {
    const struct callfuzz_framework *framework; // NULL between tests.
    pthread_t thread;
    jmp_buf outside;
    bool has_failed, has_ended, is_strict;
} test;

void checks_run(const struct callfuzz_framework *framework, const char *name, unsigned long handle)
{
    test.thread = pthread_self();
    test.has_failed = test.has_ended = test.is_strict = false;
    test.framework = framework;
    if (!setjmp(test.outside))
        test.framework->run(name, handle);
    test.framework = NULL;
}

static bool can_leave(void)
{
    return test.framework && pthread_equal(test.thread, pthread_self());
}

static _Noreturn void escape(void)
{
    if (!test.framework)
        runtime_quit("a test's file fails a check before any test runs");
    if (!can_leave())
        _exit(0);
    longjmp(test.outside, 1);
}

void checks_end(void)
{
    if (test.has_ended || !can_leave())
        escape();
    test.has_ended = true;
    test.framework->end();
}

static void note_failure(const char *file, int line, const char *message)
{
    char text[512];
    const char *slash = file ? strrchr(file, '/') : NULL;
    if (test.has_failed || !notes_are_open())
        return;
    test.has_failed = true;
    if (line > 0)
        snprintf(text, sizeof text, "%s:%d: %s", slash ? slash + 1 : file, line, message);
    else
        snprintf(text, sizeof text, "%s", message);
    notes_add(NOTE_FAILED, 0, text, strlen(text));
}

void callfuzz_fail(const char *file, int line, const char *message)
{
    note_failure(file, line, message);
    if (file && !test.has_ended && can_leave() &&
        (callfuzz_table.checks == CHECKS_END || test.is_strict))
        checks_end();
}

int callfuzz_strict(int is_on)
{
    test.is_strict = is_on;
    return is_on;
}

void callfuzz_rescue(void)
{
    if (test.framework && test.has_ended)
        escape();
}

// The compiler takes it that these throw nothing, so they cannot unwind.
static _Noreturn void give_up(const char *file, int line, const char *message)
{
    note_failure(file, line, message);
    if (test.framework && test.framework->ends_by_jump)
        checks_end();
    escape();
}

void callfuzz_abort(void)
{
    give_up(NULL, 0, "it calls abort");
}

// The linker gives this to each symbol that it lacks.
void callfuzz_missing(void)
{
    give_up(NULL, 0, "it calls a function that no library defines");
}

void callfuzz_exit(int status)
{
    (void)status;
    give_up(NULL, 0, "it calls exit");
}

void callfuzz_assert_fail(const char *text, const char *file, unsigned line, const char *function)
{
    (void)function;
    give_up(file, (int)line, text);
}
