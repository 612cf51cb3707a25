#include "tests/unit/support/group.h"

#include "base/process.h"

#include <stdio.h>
#include <string.h>

struct rig rig;

static enum rig_kind wanted;
static const char *fixture, *fixture_flags;

void group_use_fixture(const char *name, const char *flags)
{
    fixture = name;
    fixture_flags = flags;
}

static int open_rig(void **state)
{
    (void)state;
    if (fixture)
        rig_open_fixture(&rig, wanted, fixture, fixture_flags);
    else
        rig_open(&rig, wanted);
    return 0;
}

static int close_rig(void **state)
{
    (void)state;
    rig_close(&rig);
    return 0;
}

static bool qemu_loads_plugins(void)
{
    struct command command = {.argv = {(const char *[]){"qemu-x86_64", "-h", NULL}, 2}};
    struct process_result result = {0};
    bool loads =
        process_run(&command, &result, NULL) && strstr(buffer_text(&result.output), "\n-plugin");
    process_result_free(&result);
    return loads;
}

int group_run(const char *name, const struct CMUnitTest *tests, size_t count, enum rig_kind kind)
{
    if (kind >= RIG_QEMU && !qemu_loads_plugins()) {
        printf("1..1\nok 1 - %s # SKIP this system's QEMU loads no plugins\n", name);
        return 0;
    }
    wanted = kind;
    return _cmocka_run_group_tests(name, tests, count, open_rig, close_rig);
}
