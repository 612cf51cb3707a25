// The runner, when its harness cannot start, is stopped or is killed, and inside afl-fuzz.
#include "base/file.h"
#include "runner/sharing.h"
#include "sandbox/sandbox.h"
#include "tests/unit/support/group.h"
#include "tests/unit/support/test.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t worker(void)
{
    return (pid_t)rig_result(&rig, rig_deed(&rig, "TELL_THREAD"));
}

static int watch(pid_t pid)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    assert_true(fd >= 0);
    return fd;
}

static void await_end(int watched)
{
    assert_int_equal(poll(&(struct pollfd){.fd = watched, .events = POLLIN}, 1, 20000), 1);
    close(watched);
}

static void restart(bool show_output)
{
    struct error error = {""};
    runner_stop(rig.runner);
    rig.runner = runner_start(rig.harness, show_output, &error);
    assert_string_equal(error.text, "");
}

static void expect_no_start(const char *path, const char *reason)
{
    struct error error = {""};
    assert_null(runner_start(path, false, &error));
    if (!strstr(error.text, reason))
        fail_msg("%s", error.text);
}

static void start_up_errors_reach_the_caller(void **state)
{
    (void)state;
    expect_no_start("/no/such/harness", "No such file");
    expect_no_start("/bin/true", "the harness stopped");

    setenv(LANDLOCK_ABI_VARIABLE, "0", 1);
    expect_no_start(rig.harness, "--no-sandbox");
    unsetenv(LANDLOCK_ABI_VARIABLE);

    const char *library = arena_format(&rig.arena, "%s/librough.so", rig.folder);
    const char *hidden = arena_format(&rig.arena, "%s/hidden", rig.folder);
    assert_int_equal(rename(library, hidden), 0);
    expect_no_start(rig.harness, "librough.so: cannot open");
    assert_int_equal(rename(hidden, library), 0);
}

static void a_fresh_run_gets_a_new_process(void **state)
{
    (void)state;
    pid_t first = worker();
    rig_run(&rig, rig_deed(&rig, "READ_NULL"));
    assert_int_equal(worker(), first);
    const struct shared_run *run = rig_run_binary(&rig, RUN_FRESH | RUN_OBSERVE, RIG_TIMEOUT_MS);
    assert_int_not_equal(rig_event(run, EVENT_RESULT, 1)->value, first);
}

static void a_worker_killed_while_idle_is_replaced(void **state)
{
    (void)state;
    // The next worker may be done before the runner hears of the end, so this is tried often.
    for (int round = 0; round < 50; round++) {
        pid_t first = worker();
        int watched = watch(first);
        kill(first, SIGKILL);
        await_end(watched);
        assert_int_not_equal(worker(), first);
        assert_int_equal(rig_result(&rig, rig_deed(&rig, "COUNT")), 100);
    }
}

// Once it has set a signal handler, the library can reach the harness's own descriptors.
static void a_library_that_misuses_the_socket_does_no_harm(void **state)
{
    (void)state;
    const char *start = arena_format(&rig.arena, "%s; <2> load int = %d;",
                                     rig_deed(&rig, "SET_ALARM"), RUNNER_SOCKET);
    assert_int_equal(rig_result(&rig, arena_format(&rig.arena, "%s call write_fd (<2>)", start)),
                     7);
    assert_int_equal(rig_result(&rig, arena_format(&rig.arena, "%s call close_fd (<2>)", start)),
                     0);
    assert_int_equal(rig_result(&rig, rig_deed(&rig, "COUNT")), 100);
}

static void a_killed_harness_is_an_error(void **state)
{
    (void)state;
    pid_t first = worker();
    int watched = watch(first);
    kill(getpgid(first), SIGKILL);
    await_end(watched);
    for (int i = 0; i < 2; i++) {
        struct error error = {""};
        assert_null(runner_run(
            rig.runner, (struct run_request){.bytes = &rig.binary, .timeout_ms = 100}, &error));
        assert_non_null(strstr(error.text, "harness"));
    }
    restart(false);
}

// The program needs a small part of its time-out, and is stopped for longer than all of it.
static void time_spent_stopped_does_not_count(void **state)
{
    (void)state;
    pid_t pid = worker();
    rig_pack(&rig, rig_deed(&rig, "WORK"));
    pid_t stopper = fork();
    if (stopper == 0) {
        usleep(15000);
        kill(pid, SIGSTOP);
        usleep(700000);
        _exit(kill(pid, SIGCONT));
    }
    assert_int_equal(rig_run_binary(&rig, 0, 500)->outcome, OUTCOME_DONE);
    assert_int_equal(waitpid(stopper, NULL, 0), stopper);
}

static void nothing_outlives_a_killed_caller(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t caller = fork(), pid = 0;
    if (caller == 0) {
        rig.runner = runner_start(rig.harness, false, NULL);
        pid = worker();
        if (write(ends[1], &pid, sizeof pid) == sizeof pid)
            rig_run(&rig, rig_deed(&rig, "SPIN"));
        _exit(1);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &pid, sizeof pid), sizeof pid);
    close(ends[0]);
    assert_int_not_equal(getsid(pid), getsid(0));
    int watched[] = {watch(pid), watch(getpgid(pid))};
    kill(caller, SIGKILL);
    assert_int_equal(waitpid(caller, NULL, 0), caller);
    await_end(watched[0]);
    await_end(watched[1]);
}

// AFL++'s runtime would stop at a segment that it cannot attach, and write to descriptor 199.
static void nothing_of_afl_fuzz_reaches_the_harness(void **state)
{
    (void)state;
    int ends[2];
    char byte;
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    assert_int_equal(dup2(ends[1], 199), 199);
    setenv("__AFL_SHM_ID", "-1", 1);
    setenv(SHARED_VARIABLE, "77", 1);
    restart(false);
    unsetenv("__AFL_SHM_ID");
    unsetenv(SHARED_VARIABLE);
    close(199);
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
    assert_int_equal(rig_result(&rig, rig_deed(&rig, "COUNT")), 100);
}

static void output_is_shown_on_request_and_bounded(void **state)
{
    (void)state;
    const char *path = arena_format(&rig.arena, "%s/output", rig.folder);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    for (int i = 0; i < 2; i++)
        dup2(file, STDOUT_FILENO + i);
    struct runner *shown = runner_start(rig.harness, true, NULL);
    for (int i = 0; i < 2; i++) {
        dup2(saved[i], STDOUT_FILENO + i);
        close(saved[i]);
    }
    close(file);
    runner_stop(rig.runner);
    rig.runner = shown;
    assert_non_null(shown);

    struct buffer output = {0};
    rig_run(&rig, rig_deed(&rig, "PRINT"));
    assert_true(file_read(path, SIZE_MAX, &output, NULL));
    assert_string_equal(buffer_text(&output), "printed\n");
    rig_pack(&rig, rig_deed(&rig, "FLOOD"));
    rig_run_binary(&rig, 0, 200);
    assert_true(file_read(path, SIZE_MAX, &output, NULL));
    assert_in_range(output.size, 1000, (1 << 20) + 2000);
    buffer_free(&output);
    restart(false);
}

static void a_scribbled_record_is_made_safe(void **state)
{
    (void)state;
    struct shared_fault scribbled, safe;
    memset(&scribbled, 0x7f, sizeof scribbled);
    sharing_copy_fault(&safe, &scribbled);
    assert_int_equal(safe.kind, FAULT_LOST);
    assert_int_equal(safe.statement, NO_STATEMENT);
    assert_int_equal(safe.object, NO_STATEMENT);
    assert_int_equal(safe.frame_count, SHARED_FRAMES);
    assert_int_equal(strlen(safe.message), sizeof safe.message - 1);
    assert_int_equal(strlen(safe.frames[0].module), sizeof safe.frames[0].module - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(start_up_errors_reach_the_caller),
        cmocka_unit_test(a_fresh_run_gets_a_new_process),
        cmocka_unit_test(a_worker_killed_while_idle_is_replaced),
        cmocka_unit_test(a_library_that_misuses_the_socket_does_no_harm),
        cmocka_unit_test(a_killed_harness_is_an_error),
        cmocka_unit_test(time_spent_stopped_does_not_count),
        cmocka_unit_test(nothing_outlives_a_killed_caller),
        cmocka_unit_test(nothing_of_afl_fuzz_reaches_the_harness),
        cmocka_unit_test(output_is_shown_on_request_and_bounded),
        cmocka_unit_test(a_scribbled_record_is_made_safe),
    };
    return RUN_GROUP("tests", tests, RIG_SHARED);
}
