#include "target-harness/system/free_threads.h"

#include "sandbox/listing.h"
#include "target-harness/arch.h"
#include "target-harness/run.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

enum {
    POLL_NANOSECONDS = 1000000,
    QUIET_POLLS = 2,
    MOST_POLLS = 20, // One may never sleep, and its time counts as the program's.
};

static long open_at(long folder, const char *path)
{
    return arch_syscall(SYS_openat, folder, (long)path, O_RDONLY, 0, 0, 0);
}

static bool is_running(long tasks, const char *name)
{
    char path[300], line[128] = "";
    snprintf(path, sizeof path, "%s/stat", name);
    long fd = open_at(tasks, path);
    arch_syscall(SYS_read, fd, (long)line, sizeof line - 1, 0, 0, 0);
    arch_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    const char *end_of_name = strrchr(line, ')');
    return end_of_name && end_of_name[1] && end_of_name[2] == 'R';
}

static ssize_t read_undispatched(int folder, void *entries, size_t size)
{
    return arch_syscall(SYS_getdents64, folder, (long)entries, (long)size, 0, 0, 0);
}

// This one is among them.
static unsigned count_running(void)
{
    unsigned count = 0;
    int tasks = (int)open_at(AT_FDCWD, "/proc/self/task");
    struct listing listing = {.folder = tasks, .read = read_undispatched};
    for (const struct dirent64 *entry; (entry = listing_next(&listing));)
        count += is_running(tasks, entry->d_name);
    arch_syscall(SYS_close, tasks, 0, 0, 0, 0, 0);
    return count;
}

void free_threads_await(void)
{
    if (__libc_single_threaded)
        return;
    arch_syscall(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
    for (int i = 0, quiet = 0; run.thorough && i < MOST_POLLS && quiet < QUIET_POLLS; i++) {
        arch_syscall(SYS_nanosleep, (long)&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, 0, 0, 0,
                     0, 0);
        quiet = count_running() > 1 ? 0 : quiet + 1;
    }
}
