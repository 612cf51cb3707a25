// Only the books are kept here; the system calls are seen elsewhere. A program that took nothing
// costs no system call to clean up after.
#include "target-harness/system/resources.h"

#include "base/memory.h"
#include "sandbox/scratch.h"
#include "target-harness/run.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 1024,
    STANDARD = 3,
};

static struct {
    uint8_t use;
    bool inherited;
    uint16_t opener;
    uint32_t generation;
} descriptors[DESCRIPTORS];
static long used_below; // No descriptor from here on is the program's.

static struct mapping {
    uintptr_t start;
    size_t size;
} mappings[1024];
static size_t mapping_count;

static bool made_files;

// One call tells which descriptors are open. Those beyond the process's limit are taken as closed.
static void find_open(bool is_open[DESCRIPTORS])
{
    struct pollfd polls[DESCRIPTORS];
    int count = MIN_OF(getdtablesize(), DESCRIPTORS);
    for (int fd = 0; fd < count; fd++)
        polls[fd] = (struct pollfd){.fd = fd};
    bool known = TEMP_FAILURE_RETRY(poll(polls, (nfds_t)count, 0)) >= 0;
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        is_open[fd] = known && fd < count && !(polls[fd].revents & POLLNVAL);
}

void resources_note_inherited(void)
{
    bool is_open[DESCRIPTORS];
    find_open(is_open);
    for (int fd = STANDARD; fd < DESCRIPTORS; fd++)
        descriptors[fd].inherited = is_open[fd];
}

void resources_note_library(void)
{
    bool is_open[DESCRIPTORS];
    find_open(is_open);
    for (int fd = STANDARD; fd < DESCRIPTORS; fd++)
        if (is_open[fd] && !descriptors[fd].inherited && descriptors[fd].use != FD_HIDDEN)
            descriptors[fd].use = FD_LIBRARY;
}

void resources_start(int keep)
{
    bool is_open[DESCRIPTORS];
    find_open(is_open);
    syscall(SYS_close_range, DESCRIPTORS, UINT_MAX, 0);
    for (int fd = 0; fd < DESCRIPTORS; fd++) {
        if (fd < STANDARD)
            descriptors[fd].use = FD_STANDARD;
        else if (is_open[fd] && descriptors[fd].inherited && fd != keep && !scratch_owns(fd))
            close(fd);
        else if (is_open[fd] && descriptors[fd].use != FD_LIBRARY)
            descriptors[fd].use = FD_HIDDEN;
    }
}

static bool is_tracked(long fd)
{
    return fd >= 0 && fd < DESCRIPTORS;
}

enum descriptor_use resources_use_of(long fd)
{
    return is_tracked(fd) ? descriptors[fd].use : FD_UNKNOWN;
}

void resources_opened(long fd, enum descriptor_use use)
{
    if (!is_tracked(fd) || descriptors[fd].use == FD_LIBRARY || fd < STANDARD) {
        run.retire = true;
        return;
    }
    descriptors[fd].use = use;
    descriptors[fd].opener = (uint16_t)run.statement;
    used_below = MAX_OF(used_below, fd + 1);
}

void resources_closed(long fd)
{
    if (!is_tracked(fd))
        return;
    run.retire |= descriptors[fd].use == FD_LIBRARY;
    descriptors[fd].use = fd < STANDARD ? FD_HIDDEN : FD_UNKNOWN;
    descriptors[fd].generation++;
}

uint32_t resources_opener(long fd)
{
    return resources_use_of(fd) >= FD_PROGRAM ? descriptors[fd].opener : NO_STATEMENT;
}

uint32_t resources_generation(long fd)
{
    return is_tracked(fd) ? descriptors[fd].generation : 0;
}

static size_t whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (size + page - 1) & ~(page - 1);
}

void resources_mapped(uintptr_t start, size_t size)
{
    if (size > 0 && mapping_count < COUNT_OF(mappings))
        mappings[mapping_count++] = (struct mapping){start, whole_pages(size)};
    else
        run.retire |= size > 0;
}

static struct mapping *mapping_around(uintptr_t start, size_t size)
{
    for (struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++)
        if (size <= mapping->size && start - mapping->start <= mapping->size - size)
            return mapping;
    return NULL;
}

void resources_unmapped(uintptr_t start, size_t size)
{
    size = whole_pages(size);
    struct mapping *mapping = mapping_around(start, size);
    if (!mapping) {
        run.retire = true;
        return;
    }
    struct mapping whole = *mapping;
    *mapping = mappings[--mapping_count];
    resources_mapped(whole.start, start - whole.start);
    resources_mapped(start + size, whole.start + whole.size - (start + size));
}

bool resources_is_mapped(uintptr_t start, size_t size)
{
    return mapping_around(start, size) != NULL;
}

void resources_made_file(void)
{
    made_files = true;
}

bool resources_are_held(void)
{
    for (int fd = 0; fd < MAX_OF(used_below, STANDARD); fd++)
        if (fd < STANDARD ? descriptors[fd].use != FD_STANDARD : descriptors[fd].use >= FD_PROGRAM)
            return true;
    return mapping_count > 0 || made_files;
}

void resources_release(void)
{
    for (int fd = 0; fd < STANDARD; fd++)
        descriptors[fd].use = FD_STANDARD;
    for (int fd = STANDARD; fd < used_below; fd++) {
        if (descriptors[fd].use >= FD_PROGRAM) {
            close(fd);
            descriptors[fd].use = FD_UNKNOWN;
        }
    }
    used_below = 0;
    for (; mapping_count > 0; mapping_count--)
        munmap((void *)mappings[mapping_count - 1].start, mappings[mapping_count - 1].size);
    run.retire |= made_files && !scratch_clear();
    made_files = false;
}
