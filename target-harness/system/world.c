// The C library reads the clock without a system call, so its functions are replaced here. Every
// clock shows the same time.
#include "target-harness/system/world.h"

#include "base/hash.h"
#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/run.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define FIRST_SECOND INT64_C(1700000000)
#define LONGEST_SECONDS INT64_C(1000000000)

enum {
    STEP = 1000000,     // Nanoseconds a reading, so that a busy wait soon ends.
    MANY_SLEEPS = 1000, // In one program.
    MOST_SLEEPS = 100000,
};

struct world world;
static int64_t elapsed_at_start;

void world_reset(void)
{
    world = (struct world){.elapsed = elapsed_at_start};
}

struct timespec world_now(void)
{
    world.elapsed += STEP;
    if (run.phase == PHASE_START)
        elapsed_at_start = world.elapsed;
    return (struct timespec){FIRST_SECOND + world.elapsed / SECOND, world.elapsed % SECOND};
}

static int64_t nanoseconds(int64_t seconds, int64_t rest)
{
    return MIN_OF(MAX_OF(seconds, 0), LONGEST_SECONDS) * SECOND + MIN_OF(MAX_OF(rest, 0), SECOND);
}

int64_t world_deadline(struct timespec time, bool is_moment)
{
    if (is_moment)
        return time.tv_sec < FIRST_SECOND ? 0
                                          : nanoseconds(time.tv_sec - FIRST_SECOND, time.tv_nsec);
    return MIN_OF(world.elapsed + nanoseconds(time.tv_sec, time.tv_nsec),
                  4 * LONGEST_SECONDS * SECOND);
}

// A loop that waits for an event looks and sleeps for ever. As sleeps take no time, it would pass
// for a hang.
void world_count_sleep(void)
{
    if (run_is_active() && ++world.sleeps > MOST_SLEEPS)
        run_end(OUTCOME_BLOCKED);
}

bool world_seems_blocked(void)
{
    return world.sleeps + world.ticks > MANY_SLEEPS;
}

void world_pass_time(int64_t deadline)
{
    world.elapsed = MAX_OF(world.elapsed, deadline);
}

bool world_random(void *buffer, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = hash_number(world.draws++, 0);
        if (arch_copy((char *)buffer + at, &word, MIN_OF(size - at, sizeof word)) != 0)
            return false;
    }
    return true;
}

// From glibc 2.41 these keep a state in the vDSO's own page, which no snapshot covers.
WEAK_HOOK ssize_t getrandom(void *buffer, size_t size, unsigned flags)
{
    return syscall(SYS_getrandom, buffer, size, flags);
}

WEAK_HOOK void arc4random_buf(void *buffer, size_t size);
WEAK_HOOK uint32_t arc4random(void);
WEAK_HOOK uint32_t arc4random_uniform(uint32_t limit);

void arc4random_buf(void *buffer, size_t size)
{
    if (!world_random(buffer, size))
        memset(buffer, 0, size); // The fault is the library's to have.
}

uint32_t arc4random(void)
{
    return (uint32_t)hash_number(world.draws++, 0);
}

uint32_t arc4random_uniform(uint32_t limit)
{
    return limit ? arc4random() % limit : 0;
}

// Between programs the caller is AFL++'s runtime, which gets the real time.
HOOK int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (run.phase != PHASE_IDLE && !run.has_real_time) {
        *now = world_now();
        return 0;
    }
    long result = arch_syscall(SYS_clock_gettime, clock, (long)now, 0, 0, 0, 0);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}

// <sys/time.h> says that the time cannot be null, yet the C library allows it.
HOOK int world_time_of_day(struct timeval *time, void *zone) __asm__("gettimeofday");

int world_time_of_day(struct timeval *time, void *zone)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    if (time)
        *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    if (zone)
        arch_fill(zone, 0, 2 * sizeof(int));
    return 0;
}

HOOK time_t time(time_t *seconds)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    if (seconds)
        *seconds = now.tv_sec;
    return now.tv_sec;
}

HOOK int timespec_get(struct timespec *now, int base)
{
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0;
}

HOOK clock_t clock(void)
{
    struct timespec now = world_now();
    return (now.tv_sec - FIRST_SECOND) * CLOCKS_PER_SEC + now.tv_nsec / (SECOND / CLOCKS_PER_SEC);
}
