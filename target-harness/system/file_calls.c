// Most of these calls are made as they are, with a note of what they opened or created. The
// harness's own descriptors look closed, and the standard ones, which may be the user's terminal or
// log, can only be written to.
#include "target-harness/system/file_calls.h"

#include "base/hash.h"
#include "base/memory.h"
#include "sandbox/denied.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/threads.h"
#include "target-harness/system/waits.h"
#include "target-harness/system/world.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MOST_OUTPUT = 1 << 20,    // Of one program. The rest is dropped.
    MOST_WRITTEN = 128 << 20, // To files, by one program. Then the disk is full.
};

static uint64_t output_size, written_size;

static int first_descriptor(const struct syscall *call)
{
    return (int)call->arguments[0];
}

// Returns the length of a path, of which `text` gets as much as can be read.
static size_t fetch_path(char text[PATH_MAX], long address)
{
    size_t length = 0;
    while (length < PATH_MAX - 1 && syscall_fetch(&text[length], address + (long)length, 1) &&
           text[length])
        length++;
    text[length] = '\0';
    return length;
}

static long make_descriptor(struct syscall *call)
{
    long fd = syscall_pass(call);
    if (fd >= 0)
        resources_opened(fd, FD_PROGRAM);
    return fd;
}

// The arguments of open, which openat has one place later.
static const long *open_arguments(const struct syscall *call)
{
    return call->arguments + (call->number == SYS_openat);
}

void file_calls_note_denial(const struct syscall *call, long result)
{
    char path[PATH_MAX];
    bool opens = call->number == SYS_openat;
#ifdef SYS_open
    opens |= call->number == SYS_open;
#endif
    if (!opens || result != -EACCES || open_arguments(call)[1] & (O_ACCMODE | O_CREAT | O_TRUNC))
        return;
    fetch_path(path, open_arguments(call)[0]);
    const char *line = denied_note(path);
    if (line)
        arch_syscall(SYS_write, STDERR_FILENO, (long)line, (long)strlen(line), 0, 0, 0);
}

static long open_file(struct syscall *call)
{
    char path[PATH_MAX];
    if (open_arguments(call)[1] & O_CREAT)
        resources_made_file();
    long fd = syscall_pass(call);
    file_calls_note_denial(call, fd);
    if (fd < 0)
        return fd;
    fetch_path(path, open_arguments(call)[0]);
    bool is_random = strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0;
    resources_opened(fd, is_random ? FD_RANDOM : FD_PROGRAM);
    return fd;
}

static long make_entry(struct syscall *call)
{
    resources_made_file();
    return syscall_pass(call);
}

// The sandbox allows no chmod, so a folder that its owner cannot read could not be emptied.
static long make_folder(struct syscall *call)
{
    call->arguments[call->number == SYS_mkdirat ? 2 : 1] |= S_IRWXU;
    return make_entry(call);
}

static long make_pipe(struct syscall *call)
{
    int ends[2];
    long result = syscall_pass(call);
    long address = call->arguments[call->number == SYS_socketpair ? 3 : 0];
    if (result == 0 && syscall_fetch(ends, address, sizeof ends)) {
        resources_opened(ends[0], FD_PROGRAM);
        resources_opened(ends[1], FD_PROGRAM);
    }
    return result;
}

static long close_descriptor(struct syscall *call)
{
    int fd = first_descriptor(call);
    long result = resources_use_of(fd) == FD_STANDARD ? 0 : syscall_pass(call);
    resources_closed(fd);
    return result;
}

// A copy of a standard descriptor would lack its protection, so it is the null device instead.
static long duplicate(struct syscall *call)
{
    if (resources_use_of(first_descriptor(call)) != FD_STANDARD)
        return make_descriptor(call);
    struct syscall null = {SYS_openat, .arguments = {AT_FDCWD, (long)"/dev/null", O_RDWR}};
    return make_descriptor(&null);
}

static long duplicate_onto(struct syscall *call)
{
    int target = (int)call->arguments[1];
    if (resources_use_of(target) == FD_HIDDEN ||
        resources_use_of(first_descriptor(call)) == FD_STANDARD)
        return -EBADF;
    long fd = syscall_pass(call);
    if (fd >= 0 && fd != first_descriptor(call)) {
        resources_closed(fd);
        resources_opened(fd, FD_PROGRAM);
    }
    return fd;
}

// The standard descriptors behave as pipes.
static long change_file(struct syscall *call)
{
    return resources_use_of(first_descriptor(call)) == FD_STANDARD ? -ESPIPE : syscall_pass(call);
}

static long control_file(struct syscall *call)
{
    int command = (int)call->arguments[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return duplicate(call);
    return command == F_GETFL || command == F_GETFD ? syscall_pass(call) : change_file(call);
}

static long control_device(struct syscall *call)
{
    return resources_use_of(first_descriptor(call)) == FD_STANDARD ? -ENOTTY : syscall_pass(call);
}

static long give_random(long buffer, long size)
{
    size = (long)MIN_OF((size_t)size, 1 << 20);
    return world_random((void *)buffer, (size_t)size) ? size : -EFAULT;
}

static long get_random(struct syscall *call)
{
    return give_random(call->arguments[0], call->arguments[1]);
}

static long read_file(struct syscall *call)
{
    enum descriptor_use use = resources_use_of(first_descriptor(call));
    if (use == FD_RANDOM && call->number == SYS_read)
        return give_random(call->arguments[1], call->arguments[2]);
    run.retire |= use == FD_LIBRARY; // Its position moves.
    return use != FD_STANDARD && waits_for_input(call, first_descriptor(call)) ? syscall_pass(call)
                                                                               : 0;
}

static void note_output(struct iovec part)
{
    static uint8_t bytes[4096];
    for (size_t at = 0; at < MIN_OF(part.iov_len, MOST_OUTPUT); at += sizeof bytes) {
        size_t length = MIN_OF(part.iov_len - at, sizeof bytes);
        if (!syscall_fetch(bytes, (long)part.iov_base + (long)at, length))
            return;
        // Byte by byte, so that it does not matter how the writes are cut.
        for (size_t i = 0; i < length; i++)
            run.output = hash_number(bytes[i], run.output);
    }
}

// Gives the size of all that is to be written.
static long visit_parts(const struct syscall *call, void (*visit)(struct iovec))
{
    bool is_whole = call->number == SYS_write || call->number == SYS_pwrite64;
    struct iovec part = {(void *)call->arguments[1], (size_t)call->arguments[2]};
    size_t size = 0;
    for (long i = 0; i < (is_whole ? 1 : MIN_OF(call->arguments[2], IOV_MAX)); i++) {
        if (!is_whole &&
            !syscall_fetch(&part, call->arguments[1] + i * (long)sizeof part, sizeof part))
            continue;
        size += part.iov_len;
        if (visit)
            visit(part);
    }
    return (long)(size & INT_MAX);
}

static long write_file(struct syscall *call)
{
    bool is_output = resources_use_of(first_descriptor(call)) == FD_STANDARD;
    if (run.scrutiny.stack_fill)
        visit_parts(call, note_output);
    if (is_output && call->number != SYS_write && call->number != SYS_writev)
        return -ESPIPE;
    if (is_output && output_size > MOST_OUTPUT)
        return visit_parts(call, NULL);
    if (!is_output && written_size > MOST_WRITTEN)
        return -ENOSPC;
    long result = syscall_pass(call);
    if (result > 0)
        *(is_output ? &output_size : &written_size) += (uint64_t)result;
    return result;
}

enum {
    TAKES_FD = 1, // As its first argument.
    PATH_FIRST = 2,
    PATH_SECOND = 4,
    WRITES_PATH = 8,
    ENTERS_PATH = 16,
};

static const struct rule {
    syscall_maker *make;
    uint8_t traits;
} rules[] = {
    [SYS_openat] = {open_file, PATH_SECOND},
    [SYS_newfstatat] = {syscall_pass, TAKES_FD | PATH_SECOND},
    [SYS_statx] = {syscall_pass, TAKES_FD | PATH_SECOND},
    [SYS_faccessat] = {syscall_pass, PATH_SECOND},
    [SYS_faccessat2] = {syscall_pass, PATH_SECOND},
    [SYS_readlinkat] = {syscall_pass, PATH_SECOND},
    [SYS_statfs] = {syscall_pass, PATH_FIRST},
    [SYS_chdir] = {syscall_retire, PATH_FIRST | ENTERS_PATH},
    [SYS_unlinkat] = {syscall_pass, PATH_SECOND | WRITES_PATH},
    [SYS_mkdirat] = {make_folder, PATH_SECOND | WRITES_PATH},
    [SYS_renameat] = {syscall_pass, PATH_SECOND | WRITES_PATH},
    [SYS_renameat2] = {syscall_pass, PATH_SECOND | WRITES_PATH},
    [SYS_linkat] = {make_entry, PATH_SECOND},
    [SYS_symlinkat] = {make_entry, 0},

    [SYS_close] = {close_descriptor, TAKES_FD},
    [SYS_dup] = {duplicate, TAKES_FD},
    [SYS_dup3] = {duplicate_onto, TAKES_FD},
    [SYS_pipe2] = {make_pipe, 0},
    [SYS_socketpair] = {make_pipe, 0},
    [SYS_eventfd2] = {make_descriptor, 0},
    [SYS_epoll_create1] = {make_descriptor, 0},
    [SYS_memfd_create] = {make_descriptor, 0},
    [SYS_read] = {read_file, TAKES_FD},
    [SYS_readv] = {read_file, TAKES_FD},
    [SYS_pread64] = {change_file, TAKES_FD},
    [SYS_preadv] = {change_file, TAKES_FD},
    [SYS_preadv2] = {change_file, TAKES_FD},
    [SYS_getdents64] = {read_file, TAKES_FD},
    [SYS_write] = {write_file, TAKES_FD},
    [SYS_writev] = {write_file, TAKES_FD},
    [SYS_pwrite64] = {write_file, TAKES_FD},
    [SYS_pwritev] = {write_file, TAKES_FD},
    [SYS_pwritev2] = {write_file, TAKES_FD},
    [SYS_sendfile] = {write_file, TAKES_FD},
    [SYS_lseek] = {change_file, TAKES_FD},
    [SYS_ftruncate] = {change_file, TAKES_FD},
    [SYS_flock] = {change_file, TAKES_FD},
    [SYS_fcntl] = {control_file, TAKES_FD},
    [SYS_ioctl] = {control_device, TAKES_FD},
    [SYS_fstat] = {syscall_pass, TAKES_FD},
    [SYS_fstatfs] = {syscall_pass, TAKES_FD},
    [SYS_epoll_ctl] = {syscall_pass, TAKES_FD},
    [SYS_fsync] = {syscall_succeed, TAKES_FD},
    [SYS_fdatasync] = {syscall_succeed, TAKES_FD},
    [SYS_fadvise64] = {syscall_succeed, TAKES_FD},

    [SYS_getrandom] = {get_random, 0},

#ifdef SYS_open // Older forms, which newer architectures lack.
    [SYS_open] = {open_file, PATH_FIRST},
    [SYS_creat] = {syscall_retire, PATH_FIRST | WRITES_PATH},
    [SYS_stat] = {syscall_pass, PATH_FIRST},
    [SYS_lstat] = {syscall_pass, PATH_FIRST},
    [SYS_access] = {syscall_pass, PATH_FIRST},
    [SYS_readlink] = {syscall_pass, PATH_FIRST},
    [SYS_unlink] = {syscall_pass, PATH_FIRST | WRITES_PATH},
    [SYS_rmdir] = {syscall_pass, PATH_FIRST | WRITES_PATH},
    [SYS_rename] = {syscall_pass, PATH_FIRST | WRITES_PATH},
    [SYS_mkdir] = {make_folder, PATH_FIRST | WRITES_PATH},
    [SYS_link] = {make_entry, PATH_FIRST},
    [SYS_symlink] = {make_entry, 0},
    [SYS_dup2] = {duplicate_onto, TAKES_FD},
    [SYS_pipe] = {make_pipe, 0},
#endif
};

static enum path_use use_of_path(const struct syscall *call, const struct rule *rule)
{
    if (rule->make == open_file)
        return open_arguments(call)[1] & O_DIRECTORY ? PATH_ENTERED : PATH_OPENED;
    return rule->traits & ENTERS_PATH || rule->make == make_folder ? PATH_ENTERED : PATH_EXAMINED;
}

static void observe_path(const struct syscall *call, const struct rule *rule)
{
    char path[PATH_MAX];
    size_t length = fetch_path(path, call->arguments[rule->traits & PATH_FIRST ? 0 : 1]);
    // An empty path beside a descriptor means that descriptor.
    if (length == 0 && rule->traits & TAKES_FD)
        return;
    struct shared_event *event = run_event(EVENT_PATH, NO_STATEMENT);
    if (!event)
        return;
    event->size = (uint32_t)MIN_OF(length, sizeof event->bytes);
    arch_copy(event->bytes, path + length - event->size, event->size);
    event->other = use_of_path(call, rule);
    event->value = rule->traits & WRITES_PATH ||
                   (rule->make == open_file && open_arguments(call)[1] & (O_ACCMODE | O_CREAT));
}

void file_calls_observe(int fd, bool as_socket)
{
    const struct shared_run *record = run.record;
    for (uint32_t i = MIN_OF(record->event_count, SHARED_EVENTS); i-- > 0;) {
        if (record->events[i].call != run.statement)
            break;
        if (record->events[i].kind == EVENT_DESCRIPTOR && record->events[i].value == (uint64_t)fd &&
            record->events[i].other >= as_socket)
            return;
    }
    struct shared_event *event = run_event(EVENT_DESCRIPTOR, resources_opener(fd));
    if (!event)
        return;
    event->value = (uint64_t)fd;
    event->other = as_socket;
}

static long make_by_rule(struct syscall *call)
{
    const struct rule *rule = &rules[call->number];
    if (run.observe && rule->traits & (PATH_FIRST | PATH_SECOND))
        observe_path(call, rule);
    if (rule->traits & TAKES_FD && first_descriptor(call) != AT_FDCWD) {
        if (run.observe)
            file_calls_observe(first_descriptor(call), false);
        if (resources_use_of(first_descriptor(call)) == FD_HIDDEN)
            return -EBADF;
    }
    if (rule->make == write_file || rule->make == close_descriptor)
        threads_wake(WAIT_FOR_DESCRIPTORS, INT_MAX);
    return rule->make(call);
}

syscall_maker *file_calls_find(long number)
{
    return (size_t)number < COUNT_OF(rules) && rules[number].make ? make_by_rule : NULL;
}

void file_calls_reset(void)
{
    output_size = written_size = 0;
}
