// The scratch folder is made by a child, its owner, which the test watches from outside and kills.
#include "base/file.h"
#include "sandbox/scratch.h"
#include "tests/unit/support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char outside[] = "/tmp/canary-XXXXXX";
static char canary[64];

struct owner {
    pid_t pid;
    char path[256];
};

// A wide and deep tree, with a link that leads out of it.
static bool litter(void)
{
    bool made = symlink(outside, "link") == 0;
    for (int i = 0; i < 200; i++) {
        char name[32];
        snprintf(name, sizeof name, "file-%d", i);
        made = made && close(creat(name, 0)) == 0;
    }
    for (int i = 0; i < 50; i++)
        made = made && mkdir("deep", 0700) == 0 && chdir("deep") == 0;
    return made && chdir(scratch_path()) == 0 && chmod("deep", 0) == 0;
}

static bool litter_and_clear(void)
{
    return litter() && scratch_clear();
}

// The work is done once the pipe is at its end, which also shows that the cleaner let go of it.
static struct owner start_owner(bool (*work)(void))
{
    int report[2];
    assert_return_code(pipe(report), errno);
    struct owner owner = {.pid = fork()};
    if (owner.pid == 0) {
        char why[256];
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpgid(0, 0);
        if (scratch_create(why, sizeof why) && work())
            dprintf(report[1], "%s", scratch_path());
        for (int fd = 0; fd < SCRATCH_LOWEST_FD; fd++)
            close(fd);
        for (;;)
            pause();
    }
    assert_true(owner.pid > 0);
    close(report[1]);
    char more;
    assert_true(read(report[0], owner.path, sizeof owner.path - 1) > 0);
    assert_int_equal(read(report[0], &more, 1), 0);
    close(report[0]);
    return owner;
}

static size_t count_entries(const char *folder)
{
    struct arena arena = {0};
    struct file_list list = {0};
    file_list(folder, &arena, &list);
    arena_free(&arena);
    return list.count;
}

static void kill_and_expect_removal(const struct owner *owner)
{
    assert_true(file_exists(owner->path));
    kill(-owner->pid, SIGKILL);
    waitpid(owner->pid, NULL, 0);
    for (int tries = 0; tries < 3000 && file_exists(owner->path); tries++)
        usleep(10000);
    assert_false(file_exists(owner->path));
    assert_true(file_exists(canary));
}

static void test_nothing_stays_after_sigkill(void **state)
{
    (void)state;
    struct owner owner = start_owner(litter);
    assert_int_equal(count_entries(owner.path), 202);
    kill_and_expect_removal(&owner);
}

static void test_clear_empties_the_folder(void **state)
{
    (void)state;
    struct owner owner = start_owner(litter_and_clear);
    assert_int_equal(count_entries(owner.path), 0);
    kill_and_expect_removal(&owner);
}

static void test_paths_differ_but_not_in_length(void **state)
{
    (void)state;
    struct owner first = start_owner(scratch_clear);
    struct owner second = start_owner(scratch_clear);
    assert_string_not_equal(first.path, second.path);
    assert_int_equal(strlen(first.path), strlen(second.path));
    kill_and_expect_removal(&first);
    kill_and_expect_removal(&second);
}

static int make_canary(void **state)
{
    (void)state;
    if (!mkdtemp(outside))
        return -1;
    snprintf(canary, sizeof canary, "%s/canary", outside);
    return file_write(canary, "x", 1, NULL) ? 0 : -1;
}

static int remove_canary(void **state)
{
    (void)state;
    return unlink(canary) | rmdir(outside);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nothing_stays_after_sigkill),
        cmocka_unit_test(test_clear_empties_the_folder),
        cmocka_unit_test(test_paths_differ_but_not_in_length),
    };
    return cmocka_run_group_tests(tests, make_canary, remove_canary);
}
