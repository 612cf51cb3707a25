// Calls that are not reported are only counted, in a file that every process of the test maps. That
// costs no message, and loses nothing when a process is killed.
#include "learn/record/preload/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// Two threads may both map it, which does no harm.
static struct tap_misses *map_misses(void)
{
    int saved = errno;
    long fd = syscall(SYS_openat, AT_FDCWD, recorder_misses, O_RDWR | O_CLOEXEC);
    long address = syscall(SYS_mmap, NULL, recorder_function_count * sizeof(struct tap_misses),
                           PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0L);
    syscall(SYS_close, fd);
    errno = saved;
    return (struct tap_misses *)address;
}

void misses_count(const struct tap_frame *frame, enum tap_miss why)
{
    static struct tap_misses *mapped;
    struct tap_misses *misses = __atomic_load_n(&mapped, __ATOMIC_ACQUIRE);
    if (!misses)
        __atomic_store_n(&mapped, misses = map_misses(), __ATOMIC_RELEASE);
    if (misses != MAP_FAILED)
        __atomic_fetch_add(&misses[frame->entry - TAP_RELAYS].calls[why], 1, __ATOMIC_RELAXED);
}
