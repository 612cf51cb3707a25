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
    to->allocator = to->allocator < LIMIT_STATEMENTS ? to->allocator : NO_STATEMENT;
    to->failure = to->failure < FAILURES ? to->failure : FAILURE_NONE;
    to->aspect = to->aspect < ASPECTS ? to->aspect : ASPECT_NONE;
    to->frame_count = MIN_OF(to->frame_count, SHARED_FRAMES);
    for (size_t i = 0; i < SHARED_FRAMES; i++)
        to->frames[i].module[sizeof to->frames[i].module - 1] = '\0';
    to->message[sizeof to->message - 1] = '\0';
}

static void copy_events(struct shared_run *to, const struct shared_run *from)
{
    uint32_t count = from->event_count;
    to->event_count = 0;
    for (uint32_t i = 0; i < MIN_OF(count, SHARED_EVENTS); i++) {
        struct shared_event *event = &to->events[to->event_count];
        *event = from->events[i];
        event->size = MIN_OF(event->size, SHARED_EVENT_BYTES);
        event->content = MIN_OF(event->content, to->content_size);
        event->content_size = MIN_OF(event->content_size, to->content_size - event->content);
        to->event_count += event->kind < EVENT_KINDS && event->origin <= ORIGIN_UNKNOWN &&
                           event->call < LIMIT_STATEMENTS;
    }
}

static void copy_scrutiny(struct shared_run *to, const struct shared_run *from)
{
    uint32_t chances = from->chance_count, contents = from->content_size;
    to->allocations = from->allocations;
    to->traced.frame_count = 0;
    if (to->allocations)
        sharing_copy_fault(&to->traced, &from->traced);
    to->chance_count = 0;
    for (uint32_t i = 0; i < MIN_OF(chances, SCRUTINY_CHANCES); i++) {
        struct chance_to_fail chance = to->chances[to->chance_count] = from->chances[i];
        to->chance_count += chance.kind - 1 < FAILURES - 1 && chance.number - 1 < LIMIT_ROUNDS;
    }
    to->content_size = MIN_OF(contents, SCRUTINY_CONTENTS);
    memcpy(to->contents, from->contents, to->content_size);
}

void sharing_copy_run(struct shared_run *to, const struct shared_run *from)
{
    uint32_t outcome = from->outcome, statement = from->statement;
    to->outcome = outcome < OUTCOMES ? outcome : OUTCOME_FAULT;
    to->statement = statement < LIMIT_STATEMENTS ? statement : NO_STATEMENT;
    to->allocated = from->allocated;
    to->denials = from->denials;
    if (outcome_info[to->outcome].has_record)
        sharing_copy_fault(&to->fault, &from->fault);
    else
        to->fault = (struct shared_fault){.statement = NO_STATEMENT, .object = NO_STATEMENT};
    to->exact = from->exact;
    uint32_t costs = from->cost_count;
    to->cost_count = MIN_OF(costs, LIMIT_STATEMENTS);
    memcpy(to->costs, from->costs, to->cost_count * sizeof *to->costs);
    copy_scrutiny(to, from);
    copy_events(to, from);
}
