#include "tests/unit/support/group.h"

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

int group_run(const char *name, const struct CMUnitTest *tests, size_t count, enum rig_kind kind)
{
    wanted = kind;
    return _cmocka_run_group_tests(name, tests, count, open_rig, close_rig);
}
