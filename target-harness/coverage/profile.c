// A worker can write no profile: it is confined, and each reset undoes its counters. So counters
// are added to a file that was mapped beforehand, as plain numbers in the order of the modules. The
// library's own runtime writes the profile in a later process, so no format of LLVM's is known
// here.
#include "target-harness/coverage/profile.h"

#include "base/memory.h"
#include "target-harness/modules.h"
#include "target-harness/run.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct span sections[256];
static size_t section_count;
static uint64_t *totals;

// Returns their size in all.
static size_t find_counters(void)
{
    size_t count, size = 0;
    const struct module *modules = modules_all(&count);
    for (size_t i = 0; i < count; i++) {
        struct span span = modules_section(&modules[i], "__llvm_prf_cnts");
        if (!span.size)
            continue;
        if (section_count == COUNT_OF(sections))
            run_fail("more than %zu libraries count their lines", COUNT_OF(sections));
        sections[section_count++] = span;
        size += span.size;
    }
    return size;
}

static void clear_counters(void)
{
    for (size_t i = 0; i < section_count; i++)
        memset(sections[i].start, 0, sections[i].size);
}

static void add_up(bool into_totals)
{
    uint64_t *sums = totals;
    for (size_t i = 0; i < section_count; i++) {
        uint64_t *counters = (uint64_t *)sections[i].start;
        size_t count = sections[i].size / sizeof *counters;
        uint64_t *to = into_totals ? sums : counters;
        const uint64_t *from = into_totals ? counters : sums;
        for (size_t j = 0; j < count; j++)
            to[j] += from[j];
        sums += count;
    }
}

static void map_totals(const char *path)
{
    size_t size = find_counters();
    if (size == 0)
        run_fail("none of the code that the headers' functions use has counters; compile it with "
                 "-fprofile-instr-generate -fcoverage-mapping");
    // A full disk is better met here than by a store, which would look like the library's fault.
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || posix_fallocate(fd, 0, (off_t)size) != 0 ||
        (totals = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) == MAP_FAILED)
        run_fail("cannot make %s; check that its disk has room", path);
    close(fd);
}

void profile_allow(struct sandbox *sandbox)
{
    char folder[PATH_MAX];
    const char *path = getenv(PROFILE_VARIABLE);
    if (!path)
        return;
    snprintf(folder, sizeof folder, "%.*s", (int)(basename(path) - path), path);
    sandbox_grant(sandbox, SANDBOX_SERVER_WRITE, folder);
    map_totals(path);
}

void profile_collect(void)
{
    const char *path = getenv(PROFILE_VARIABLE);
    if (!path)
        return;
    map_totals(path);
    add_up(false);
}

void profile_start(bool runs_programs)
{
    if (totals && !runs_programs) {
        add_up(false);
        exit(0);
    }
    // What constructors ran is counted once, by the process that writes the profile.
    clear_counters();
}

void profile_end_program(enum outcome outcome)
{
    if (outcome != OUTCOME_FAULT)
        add_up(true);
    // Those of an archive lie outside the data that a reset restores.
    clear_counters();
}
