// The sandbox lets only plain sending and receiving through. The other calls are turned into those,
// or answered here as they would be for a connected socket with no name.
#include "target-harness/system/socket_calls.h"

#include "base/memory.h"
#include "sandbox/sandbox.h"
#include "target-harness/system/file_calls.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/threads.h"
#include "target-harness/system/waits.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    BUFFER_SIZE = 64 << 10, // As the library is told.
};

static long receive(struct syscall *call)
{
    bool is_ready =
        call->arguments[3] & MSG_DONTWAIT || waits_for_input(call, (int)call->arguments[0]);
    return is_ready ? syscall_pass(call) : 0;
}

static long transmit(struct syscall *call)
{
    threads_wake(WAIT_FOR_DESCRIPTORS, INT_MAX);
    return syscall_pass(call);
}

// Only the first part is filled, as a stream may always give less than was asked.
static long receive_message(struct syscall *call)
{
    struct msghdr message;
    struct iovec part = {0};
    if (!syscall_fetch(&message, call->arguments[1], sizeof message))
        return -EFAULT;
    for (size_t i = 0; i < MIN_OF(message.msg_iovlen, IOV_MAX) && !part.iov_len; i++)
        if (!syscall_fetch(&part, (long)(message.msg_iov + i), sizeof part))
            return -EFAULT;
    message.msg_namelen = 0;
    message.msg_controllen = 0;
    message.msg_flags = 0;
    if (syscall_store(call->arguments[1], &message, sizeof message) != 0)
        return -EFAULT;
    struct syscall plain = {SYS_recvfrom, .arguments = {call->arguments[0], (long)part.iov_base,
                                                        (long)part.iov_len, call->arguments[2]}};
    return syscall_pass(&plain);
}

static long transmit_message(struct syscall *call)
{
    struct msghdr message;
    if (!syscall_fetch(&message, call->arguments[1], sizeof message))
        return -EFAULT;
    struct syscall plain = {SYS_writev, .arguments = {call->arguments[0], (long)message.msg_iov,
                                                      (long)message.msg_iovlen}};
    return message.msg_namelen ? -EISCONN : transmit(&plain);
}

// Stores as much as there is room for, through a pointer and the pointer to its size after it.
static long answer(const long *where, const void *bytes, socklen_t size)
{
    socklen_t room;
    if (!syscall_fetch(&room, where[1], sizeof room))
        return -EFAULT;
    size = MIN_OF(size, room);
    return syscall_store(where[0], bytes, size) ? -EFAULT
                                                : syscall_store(where[1], &size, sizeof size);
}

static long get_name(struct syscall *call)
{
    const sa_family_t family = AF_UNIX;
    return answer(&call->arguments[1], &family, sizeof family);
}

static long get_option(struct syscall *call)
{
    static const int options[] = {[SO_TYPE] = SOCK_STREAM,
                                  [SO_DOMAIN] = AF_UNIX,
                                  [SO_SNDBUF] = BUFFER_SIZE,
                                  [SO_RCVBUF] = BUFFER_SIZE};
    unsigned option = (unsigned)call->arguments[2];
    bool is_listed = (int)call->arguments[1] == SOL_SOCKET && option < COUNT_OF(options);
    int value = is_listed ? options[option] : 0;
    return answer(&call->arguments[3], &value, sizeof value);
}

// A reproducer ends what the far end of its socket sends.
static long shut_down(struct syscall *call)
{
    return (int)call->arguments[0] >= SANDBOX_FIRST_PEER ? syscall_pass(call) : 0;
}

static syscall_maker *const makers[] = {
    [SYS_recvfrom] = receive,        [SYS_sendto] = transmit,
    [SYS_recvmsg] = receive_message, [SYS_sendmsg] = transmit_message,
    [SYS_getsockname] = get_name,    [SYS_getpeername] = get_name,
    [SYS_getsockopt] = get_option,   [SYS_setsockopt] = syscall_succeed,
    [SYS_shutdown] = shut_down,
};

static long make_on_socket(struct syscall *call)
{
    int fd = (int)call->arguments[0];
    struct stat status = {0};
    if (run.observe)
        file_calls_observe(fd, true);
    enum descriptor_use use = resources_use_of(fd);
    if (use == FD_HIDDEN || arch_syscall(SYS_fstat, fd, (long)&status, 0, 0, 0, 0) != 0)
        return -EBADF;
    if (use == FD_STANDARD || !S_ISSOCK(status.st_mode))
        return -ENOTSOCK;
    run.retire |= use == FD_LIBRARY; // What it holds may change.
    return makers[call->number](call);
}

syscall_maker *socket_calls_find(long number)
{
    return (size_t)number < COUNT_OF(makers) && makers[number] ? make_on_socket : NULL;
}
