#include "campaign/afl/child.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TAIL_SIZE = 3000, // Of afl-fuzz's output, kept for its first and last words.
    ESCAPE = 0x1b,
};

bool afl_child_start(struct afl_child *child, const struct command *command, bool has_terminal,
                     struct error *error)
{
    *child = (struct afl_child){.output = -1, .started = time(NULL)};
    if (has_terminal)
        return process_start_tied(command, STDOUT_FILENO, STDERR_FILENO, &child->pid, error);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot run afl-fuzz: %s; ask for fewer with -j", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    child->output = ends[0];
    bool started = process_start_tied(command, ends[1], ends[1], &child->pid, error);
    close(ends[1]);
    return started;
}

bool afl_child_read(struct afl_child *child)
{
    struct buffer *tail = &child->tail;
    ssize_t got = read(child->output, buffer_reserve(tail, TAIL_SIZE), TAIL_SIZE);
    if (got == 0) {
        close(child->output);
        child->output = -1;
    }
    if (got <= 0)
        return false;
    if (child->head.size < TAIL_SIZE)
        buffer_append(&child->head, tail->data + tail->size, (size_t)got);
    tail->size += (size_t)got;
    if (tail->size > TAIL_SIZE) {
        memmove(tail->data, tail->data + tail->size - TAIL_SIZE, TAIL_SIZE);
        tail->size = TAIL_SIZE;
    }
    return true;
}

// System V segments outlive an afl-fuzz that was killed, and the system has room for only so many.
static void remove_segments(const struct afl_child *child)
{
    struct shm_info all;
    int last = shmctl(0, SHM_INFO, (struct shmid_ds *)&all);
    for (int i = 0; i <= last; i++) {
        struct shmid_ds segment;
        int id = shmctl(i, SHM_STAT, &segment);
        // An older one is from another process that had the same id.
        if (id >= 0 && segment.shm_cpid == child->pid && segment.shm_ctime >= child->started)
            shmctl(id, IPC_RMID, NULL);
    }
}

bool afl_child_reap(struct afl_child *child)
{
    siginfo_t end = {0};
    // Until it is waited for, its id cannot pass to another process.
    if (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid)
        return false;
    remove_segments(child);
    waitpid(child->pid, &child->status, 0);
    child->pid = 0;
    while (child->output >= 0 && afl_child_read(child))
        continue;
    return true;
}

// Drops colours and other terminal codes.
static void make_plain(struct buffer *text)
{
    size_t kept = 0;
    bool in_code = false;
    for (size_t i = 0; i < text->size; i++) {
        uint8_t byte = text->data[i];
        if (in_code || byte == ESCAPE)
            in_code = !isalpha(byte);
        else if (byte >= ' ' || byte == '\n')
            text->data[kept++] = byte;
    }
    text->size = kept;
}

// What follows the last line of ordinary progress, each on a line of its own and indented.
static void quote_last_words(struct buffer *tail, struct buffer *quoted)
{
    make_plain(tail);
    char *rest = NULL;
    for (const char *line = strtok_r(buffer_text(tail), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (strncmp(line, "[*]", 3) == 0 || strncmp(line, "[+]", 3) == 0)
            quoted->size = 0;
        else
            buffer_format(quoted, "\n  %s", line);
    }
}

// Given a wrong flag, afl-fuzz prints its long manual, at most with one line of complaint on top.
static bool check_flags_accepted(struct buffer *head, struct error *error)
{
    make_plain(head);
    const char *text = buffer_text(head);
    if (!strstr(text, "[ options ] --"))
        return true;
    const char *complaint = strstr(text, "afl-fuzz: ");
    return error_set(error, "afl-fuzz does not accept its flags; check those given to --afl%s%.*s",
                     complaint ? ":\n  " : "", complaint ? (int)strcspn(complaint, "\n") : 0,
                     complaint ? complaint : "");
}

bool afl_child_succeeded(struct afl_child *child, struct error *error)
{
    int status = child->status;
    // A signal that comes before afl-fuzz is ready for it ends the process.
    if (status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT))
        return true;
    // Or it is taken, and ends the fork server that is just starting.
    if (child->was_stopped &&
        strstr(buffer_text(&child->tail), "Fork server crashed with signal 9"))
        return true;
    // One that was too busy to stop in time was killed, and has lost nothing by that.
    if (child->was_stopped && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return true;
    if (!check_flags_accepted(&child->head, error))
        return false;
    struct buffer quoted = {0};
    quote_last_words(&child->tail, &quoted);
    if (WIFSIGNALED(status))
        error_format(error, "afl-fuzz ended on a signal (%s); run the same command to resume%s",
                     strsignal(WTERMSIG(status)), buffer_text(&quoted));
    else
        error_format(error, "afl-fuzz failed%s%s", quoted.size ? ":" : "; its message is above",
                     buffer_text(&quoted));
    buffer_free(&quoted);
    return false;
}

void afl_child_free(struct afl_child *child)
{
    if (child->output >= 0)
        close(child->output);
    buffer_free(&child->head);
    buffer_free(&child->tail);
}
