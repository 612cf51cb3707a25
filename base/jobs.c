// Each command writes to files in memory, so none waits for its output to be read.
#include "base/jobs.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_WAITING = 64, // Commands that have started and are not yet handed over.
    POLL_MICROSECONDS = 5000,
};

struct job {
    pid_t pid;
    int output, messages;
};

static size_t count_processors(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0
               ? (size_t)CPU_COUNT(&processors)
               : 1;
}

static void take_contents(int fd, struct buffer *into)
{
    off_t size = MAX_OF(lseek(fd, 0, SEEK_END), 0);
    into->size = 0;
    ssize_t got = pread(fd, buffer_reserve(into, (size_t)size), (size_t)size, 0);
    into->size = (size_t)MAX_OF(got, 0);
    close(fd);
}

static bool start(const struct command *command, struct job *job, struct error *error)
{
    job->output = memfd_create("output", MFD_CLOEXEC);
    job->messages = memfd_create("messages", MFD_CLOEXEC);
    if (job->output >= 0 && job->messages >= 0
            ? process_start(command, job->output, job->messages, &job->pid, error)
            : error_set(error, "cannot run %s: %s", command->argv.items[0], strerror(errno)))
        return true;
    close(job->output);
    close(job->messages);
    return false;
}

bool jobs_run(const struct command *commands, size_t count,
              void (*done)(void *context, size_t index, struct process_result *result),
              void *context, struct error *error)
{
    struct job *jobs = memory_alloc((count + 1) * sizeof *jobs);
    struct process_result result = {0};
    size_t most = count_processors(), started = 0, handed = 0;
    bool works = true;
    while (handed < (works ? count : started)) {
        size_t running = 0;
        for (size_t i = handed; i < started; i++)
            running += !process_has_ended(jobs[i].pid);
        if (works && started < count && running < most && started - handed < MOST_WAITING) {
            works = start(&commands[started], &jobs[started], error);
            started += works;
        } else if (process_has_ended(jobs[handed].pid)) {
            result.status = process_wait(jobs[handed].pid);
            take_contents(jobs[handed].output, &result.output);
            take_contents(jobs[handed].messages, &result.messages);
            done(context, handed++, &result);
        } else {
            usleep(POLL_MICROSECONDS);
        }
    }
    process_result_free(&result);
    free(jobs);
    return works;
}
