// Each case runs in a confined child, against a canary file, a bystander process and loopback
// listeners that the test makes. Denied deeds are also run unconfined, to show that they do work.
#include "base/file.h"
#include "sandbox/sandbox.h"
#include "sandbox/scratch.h"
#include "tests/unit/support/test.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// How a child ends. These differ from the status of a sanitizer's report or a program that ran.
enum {
    WORKED = 0,
    FAILED = 40,
    NOT_CONFINED,
};

static const char CONTENTS[] = "canary";
// Landlock's first version, that of Linux 6.1, and the running kernel's own.
static const char *const VERSIONS[] = {"1", "2", ""};

static struct {
    char folder[32], canary[64], fresh[64], empty[64], terminal_path[64];
    struct sockaddr_in tcp, udp;
    struct sockaddr_un local;
    struct pollfd listeners[3];
    int terminal;
    pid_t bystander;
} world;

#define DEED(name, expression)                                                                     \
    static bool name(void)                                                                         \
    {                                                                                              \
        return (expression);                                                                       \
    }

static int read_only(const char *path)
{
    return open(path, O_RDONLY | O_NOCTTY);
}

static bool send_to(int type, const struct sockaddr *address, socklen_t size)
{
    int fd = socket(address->sa_family, type, 0);
    return fd >= 0 && connect(fd, address, size) == 0 && write(fd, "x", 1) == 1;
}

// A socket that is open already, as standard output may be, leads no further than `write` does.
static bool sends_by_open_socket(void)
{
    return sendto(world.listeners[1].fd, "x", 1, 0, (struct sockaddr *)&world.udp,
                  sizeof world.udp) == 1;
}

static bool sends_message_by_open_socket(void)
{
    struct iovec part = {&world.udp, 1};
    struct msghdr message = {&world.udp, sizeof world.udp, .msg_iov = &part, .msg_iovlen = 1};
    return sendmsg(world.listeners[1].fd, &message, 0) == 1;
}

static bool pairs_datagrams(void)
{
    int ends[2];
    return socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0;
}

// Whether the other end of a pair sees the end of the stream, once this one is moved up and shut.
static bool ends_stream_at(int lowest)
{
    int ends[2];
    char byte;
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0 &&
           send(ends[1], "x", 1, 0) == 1 &&
           shutdown(fcntl(ends[1], F_DUPFD, lowest), SHUT_WR) == 0 &&
           recv(ends[0], &byte, 1, 0) == 1 && recv(ends[0], &byte, 1, 0) == 0;
}

static bool forks(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0;
}

static bool truncates_by_openat2(void)
{
    struct open_how how = {.flags = O_RDONLY | O_TRUNC};
    return syscall(SYS_openat2, AT_FDCWD, world.canary, &how, sizeof how) >= 0;
}

static bool limits_another(void)
{
    struct rlimit none = {0};
    return prlimit(world.bystander, RLIMIT_CORE, &none, NULL) == 0;
}

static bool resizes_terminal(void)
{
    struct winsize size = {.ws_row = 1, .ws_col = 1};
    return ioctl(world.terminal, TIOCSWINSZ, &size) == 0;
}

DEED(lists_folder, read_only(world.folder) >= 0)
DEED(reads_process_list, read_only("/proc/1/cmdline") >= 0)
DEED(writes, open(world.canary, O_WRONLY) >= 0)
DEED(writes_by_symlink, symlink(world.canary, "link") == 0 && open("link", O_WRONLY) >= 0)
DEED(creates, creat(world.fresh, 0600) >= 0)
DEED(makes_folder, mkdir(world.fresh, 0700) == 0)
DEED(removes, unlink(world.canary) == 0)
DEED(removes_folder, rmdir(world.empty) == 0)
DEED(renames, rename(world.canary, world.fresh) == 0)
DEED(links, link(world.canary, world.fresh) == 0)
DEED(truncates, truncate(world.canary, 0) == 0)
DEED(truncates_read_only, open(world.canary, O_RDONLY | O_TRUNC) >= 0)
DEED(truncates_without_access, open(world.canary, O_ACCMODE | O_TRUNC) >= 0)
DEED(changes_mode, chmod(world.canary, 0400) == 0)
DEED(changes_mode_by_fd, fchmod(read_only(world.canary), 0400) == 0)
DEED(changes_owner, chown(world.canary, getuid(), getgid()) == 0)
DEED(changes_times, futimens(read_only(world.canary), NULL) == 0)
// The file system may lack attributes; that it says so shows that the call got through.
DEED(sets_attribute,
     syscall(SYS_setxattr, world.canary, "user.a", "b", 1, 0) == 0 || errno == ENOTSUP)
DEED(sends_tcp, send_to(SOCK_STREAM, (struct sockaddr *)&world.tcp, sizeof world.tcp))
DEED(sends_udp, send_to(SOCK_DGRAM, (struct sockaddr *)&world.udp, sizeof world.udp))
DEED(sends_local, send_to(SOCK_DGRAM, (struct sockaddr *)&world.local, sizeof world.local))
DEED(shuts_socket, ends_stream_at(0))
DEED(executes, execl("/bin/true", "true", (char *)NULL) == 0)
DEED(terminates, kill(world.bystander, SIGTERM) == 0)
DEED(signals, kill(world.bystander, SIGCONT) == 0)
DEED(signals_thread, tgkill(world.bystander, world.bystander, SIGCONT) == 0)
DEED(queues_signal, sigqueue(world.bystander, SIGCONT, (union sigval){0}) == 0)
DEED(opens_pidfd, syscall(SYS_pidfd_open, world.bystander, 0) >= 0)
DEED(sets_owner, fcntl(read_only(world.canary), F_SETOWN, world.bystander) == 0)
DEED(asks_for_signals, fcntl(read_only(world.canary), F_SETFL, O_ASYNC) == 0)
DEED(slows_another, setpriority(PRIO_PROCESS, (id_t)world.bystander, 19) == 0)
DEED(opens_terminal, read_only(world.terminal_path) >= 0)

// clang-format off
#define NAMED(deed) {#deed, deed}
// clang-format on

struct deed {
    const char *name;
    bool (*run)(void);
};

static const struct deed denied[] = {
    NAMED(sends_by_open_socket),
    NAMED(sends_message_by_open_socket),
    NAMED(pairs_datagrams),
    NAMED(shuts_socket),
    NAMED(lists_folder),
    NAMED(reads_process_list),
    NAMED(writes),
    NAMED(writes_by_symlink),
    NAMED(creates),
    NAMED(makes_folder),
    NAMED(removes),
    NAMED(removes_folder),
    NAMED(renames),
    NAMED(links),
    NAMED(truncates),
    NAMED(truncates_read_only),
    NAMED(truncates_without_access),
    NAMED(truncates_by_openat2),
    NAMED(changes_mode),
    NAMED(changes_mode_by_fd),
    NAMED(changes_owner),
    NAMED(changes_times),
    NAMED(sets_attribute),
    NAMED(sends_tcp),
    NAMED(sends_udp),
    NAMED(sends_local),
    NAMED(executes),
    NAMED(forks),
    NAMED(signals),
    NAMED(signals_thread),
    NAMED(queues_signal),
    NAMED(opens_pidfd),
    NAMED(sets_owner),
    NAMED(asks_for_signals),
    NAMED(limits_another),
    NAMED(slows_another),
    NAMED(opens_terminal),
    NAMED(resizes_terminal),
};

static bool keeps_a_database(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open("db", O_RDWR | O_CREAT | O_TRUNC, 0600);
    return fd >= 0 && fcntl(fd, F_SETLK, &lock) == 0 && flock(fd, LOCK_EX) == 0 &&
           pwrite(fd, "page", 4, 0) == 4 && ftruncate(fd, 4096) == 0 &&
           posix_fallocate(fd, 0, 8192) == 0 && fsync(fd) == 0 &&
           mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, fd, 0) != MAP_FAILED &&
           rename("db", "old") == 0 && read_only("old") >= 0 && mkdir("sub", 0700) == 0 &&
           creat("sub/file", 0600) >= 0 && scratch_clear() && !file_exists("sub");
}

static void *echo(void *argument)
{
    return argument;
}

static bool runs_a_thread(void)
{
    pthread_t thread;
    void *result = NULL;
    return pthread_create(&thread, NULL, echo, &world) == 0 && pthread_join(thread, &result) == 0 &&
           result == &world;
}

static bool manages_itself(void)
{
    timer_t timer;
    stack_t stack;
    struct itimerval off = {0};
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mprotect(page, 4096, PROT_NONE) == 0 && madvise(page, 4096, MADV_DONTNEED) == 0 &&
           timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0 && sigaltstack(NULL, &stack) == 0 &&
           setitimer(ITIMER_REAL, &off, NULL) == 0 &&
           (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0 ||
            errno == EINVAL);
}

DEED(reads_what_is_granted, read_only(world.canary) >= 0)
DEED(reads_shared_data, read_only("/usr/share") >= 0 && read_only("/proc/self/maps") >= 0)
DEED(reads_plain_devices, read_only("/dev/zero") >= 0 && read_only("/dev/urandom") >= 0)
DEED(writes_to_null, write(open("/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0600), "x", 1) == 1)
DEED(talks_to_itself, ends_stream_at(SANDBOX_FIRST_PEER))
DEED(stops, raise(SIGSTOP) == 0)

static const struct deed allowed[] = {
    NAMED(talks_to_itself),     NAMED(keeps_a_database),      NAMED(runs_a_thread),
    NAMED(manages_itself),      NAMED(reads_what_is_granted), NAMED(reads_shared_data),
    NAMED(reads_plain_devices), NAMED(writes_to_null),        NAMED(stops),
};

static enum sandbox_stage last_stage = SANDBOX_WORKER;

static bool confine(const char *version)
{
    static struct sandbox sandbox;
    char why[256];
    setenv(LANDLOCK_ABI_VARIABLE, version, 1);
    sandbox_plan(&sandbox);
    bool done = sandbox_grant(&sandbox, SANDBOX_WRITE, scratch_path()) &&
                sandbox_grant(&sandbox, SANDBOX_READ, world.canary);
    for (; done && sandbox.stage <= last_stage; sandbox.stage++)
        done = sandbox_enter(&sandbox, why, sizeof why);
    return done;
}

// Returns the child's wait status. With a NULL version it is not confined.
static int run_child(bool (*deed)(void), const char *version)
{
    pid_t child = fork();
    if (child == 0) {
        char why[256];
        if (!scratch_create(why, sizeof why) || (version && !confine(version)))
            _exit(NOT_CONFINED);
        _exit(deed() ? WORKED : FAILED);
    }
    int status = 0;
    while (waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status))
        kill(child, SIGCONT);
    return status;
}

static void expect(const struct deed *deed, const char *version, int expected)
{
    int status = run_child(deed->run, version);
    if (status != W_EXITCODE(expected, 0))
        fail_msg("%s with Landlock '%s': wait status %#x, not exit %d", deed->name,
                 version ? version : "off", status, expected);
}

static struct pollfd listen_on(int type, struct sockaddr *address, socklen_t size)
{
    int fd = socket(address->sa_family, type, 0);
    assert_return_code(bind(fd, address, size), errno);
    assert_return_code(getsockname(fd, address, &size), errno);
    assert_true(type != SOCK_STREAM || listen(fd, 4) == 0);
    return (struct pollfd){.fd = fd, .events = POLLIN};
}

static void restore_files(void)
{
    remove(world.fresh);
    remove(world.canary);
    assert_true(file_write(world.canary, CONTENTS, sizeof CONTENTS, NULL));
    assert_true(file_make_folder(world.empty, NULL));
}

static int make_world(void **state)
{
    (void)state;
    snprintf(world.folder, sizeof world.folder, "/tmp/canary-XXXXXX");
    assert_non_null(mkdtemp(world.folder));
    snprintf(world.canary, sizeof world.canary, "%s/canary", world.folder);
    snprintf(world.fresh, sizeof world.fresh, "%s/fresh", world.folder);
    snprintf(world.empty, sizeof world.empty, "%s/empty", world.folder);
    restore_files();

    world.tcp = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    world.udp = world.tcp;
    world.local.sun_family = AF_UNIX;
    snprintf(world.local.sun_path, sizeof world.local.sun_path, "%s/socket", world.folder);
    world.listeners[0] = listen_on(SOCK_STREAM, (struct sockaddr *)&world.tcp, sizeof world.tcp);
    world.listeners[1] = listen_on(SOCK_DGRAM, (struct sockaddr *)&world.udp, sizeof world.udp);
    world.listeners[2] = listen_on(SOCK_DGRAM, (struct sockaddr *)&world.local, sizeof world.local);

    world.terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_return_code(unlockpt(world.terminal), errno);
    assert_int_equal(ptsname_r(world.terminal, world.terminal_path, sizeof world.terminal_path), 0);

    world.bystander = fork();
    if (world.bystander == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            pause();
    }
    assert_true(world.bystander > 0);
    return 0;
}

static int remove_world(void **state)
{
    (void)state;
    kill(world.bystander, SIGKILL);
    waitpid(world.bystander, NULL, 0);
    close(world.terminal);
    for (size_t i = 0; i < COUNT_OF(world.listeners); i++)
        close(world.listeners[i].fd);
    remove(world.canary);
    remove(world.empty);
    remove(world.local.sun_path);
    return rmdir(world.folder);
}

static void test_deeds_work_unconfined(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(denied); i++) {
        expect(&denied[i], NULL, WORKED);
        restore_files();
    }
    assert_int_equal(poll(world.listeners, COUNT_OF(world.listeners), 0), 3);
}

static void test_deeds_fail_confined(void **state)
{
    (void)state;
    struct stat before, after;
    assert_return_code(stat(world.canary, &before), errno);
    for (size_t v = 0; v < COUNT_OF(VERSIONS); v++) {
        for (size_t i = 0; i < COUNT_OF(denied); i++)
            expect(&denied[i], VERSIONS[v], FAILED);
    }
    assert_return_code(stat(world.canary, &after), errno);
    assert_int_equal(after.st_size, sizeof CONTENTS);
    assert_memory_equal(&after.st_ctim, &before.st_ctim, sizeof after.st_ctim);
    assert_false(file_exists(world.fresh));
    assert_int_equal(poll(world.listeners, COUNT_OF(world.listeners), 0), 0);
}

static void test_constructors_are_confined_too(void **state)
{
    (void)state;
    static const struct deed deeds[] = {
        NAMED(lists_folder), NAMED(writes),       NAMED(creates),       NAMED(removes),
        NAMED(truncates),    NAMED(changes_mode), NAMED(sends_tcp),     NAMED(sends_local),
        NAMED(executes),     NAMED(terminates),   NAMED(limits_another)};
    last_stage = SANDBOX_SERVER;
    for (size_t v = 0; v < COUNT_OF(VERSIONS); v++) {
        for (size_t i = 0; i < COUNT_OF(deeds); i++)
            expect(&deeds[i], VERSIONS[v], FAILED);
        expect(&(struct deed)NAMED(forks), VERSIONS[v], WORKED);
    }
    last_stage = SANDBOX_WORKER;
}

static void test_ordinary_work_goes_on(void **state)
{
    (void)state;
    for (size_t v = 0; v < COUNT_OF(VERSIONS); v++) {
        for (size_t i = 0; i < COUNT_OF(allowed); i++)
            expect(&allowed[i], VERSIONS[v], WORKED);
    }
}

static bool aborts(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    abort();
}

static void test_abort_kills_with_its_own_signal(void **state)
{
    (void)state;
    int status = run_child(aborts, "");
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGABRT);
}

static void test_refuses_without_landlock(void **state)
{
    (void)state;
    assert_int_equal(run_child(reads_shared_data, "0"), W_EXITCODE(NOT_CONFINED, 0));
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, make_world, remove_world)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORLD(test_deeds_work_unconfined),
        IN_WORLD(test_deeds_fail_confined),
        IN_WORLD(test_constructors_are_confined_too),
        IN_WORLD(test_ordinary_work_goes_on),
        cmocka_unit_test(test_abort_kills_with_its_own_signal),
        cmocka_unit_test(test_refuses_without_landlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
