// What callfuzz is told of a run. Each note is one write, so a signal handler may make one.
#include "drivers/runtime/runtime.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    NOTES_LOWEST_FD = 230, // Out of the way of tests that count descriptors.
};

static int notes = -1;
static const char *recording;

void runtime_quit(const char *why)
{
    fprintf(stderr, "callfuzz: %s\n", why);
    _exit(2);
}

void notes_open(void)
{
    const char *path = getenv(DRIVER_REPORT_VARIABLE);
    if (!path)
        return;
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    notes = fcntl(fd, F_DUPFD_CLOEXEC, NOTES_LOWEST_FD);
    if (notes < 0)
        runtime_quit("cannot open the file that " DRIVER_REPORT_VARIABLE " names");
    close(fd);
    recording = getenv(DRIVER_RECORD_VARIABLE);
}

bool notes_are_open(void)
{
    return notes >= 0;
}

const char *notes_recording(void)
{
    return recording;
}

void notes_add(enum note_kind kind, uint32_t id, const void *data, size_t size)
{
    struct driver_note note = {kind, id, (uint32_t)size};
    struct iovec parts[] = {{&note, sizeof note}, {(void *)data, size}};
    if (notes >= 0 && writev(notes, parts, 2) < 0)
        runtime_quit("cannot write the report of a run");
}
