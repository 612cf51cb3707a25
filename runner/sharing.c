#include "runner/sharing.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct shared *sharing_open(int *fd, struct error *error)
{
    struct shared *shared = MAP_FAILED;
    *fd = memfd_create("callfuzz", MFD_CLOEXEC);
    if (*fd >= 0 && ftruncate(*fd, sizeof *shared) == 0)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (shared == MAP_FAILED) {
        error_format(error, "cannot make memory to share with the harness: %s", strerror(errno));
        sharing_close(NULL, *fd);
        *fd = -1;
        return NULL;
    }
    shared->version = SHARED_VERSION;
    return shared;
}

void sharing_close(struct shared *shared, int fd)
{
    if (shared)
        munmap(shared, sizeof *shared);
    if (fd >= 0)
        close(fd);
}

void sharing_copy_fault(struct shared_fault *to, const struct shared_fault *from)
{
    *to = *from;
    to->kind = to->kind < FAULT_KINDS ? to->kind : FAULT_LOST;
    to->statement = to->statement < LIMIT_STATEMENTS ? to->statement : NO_STATEMENT;
    to->object = to->object < LIMIT_STATEMENTS ? to->object : NO_STATEMENT;
    to->frame_count = MIN_OF(to->frame_count, SHARED_FRAMES);
    for (size_t i = 0; i < SHARED_FRAMES; i++)
        to->frames[i].module[sizeof to->frames[i].module - 1] = '\0';
    to->message[sizeof to->message - 1] = '\0';
}
