// Each thread has a connection of its own. System calls are made directly, since libc's wrappers
// may be a sanitizer's or the test's, and a thread can be cancelled in them.
#include "learn/record/preload/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LOWEST_DESCRIPTOR = 700,
};

static _Thread_local struct {
    long fd, pid;
    ino_t inode; // The test may close the descriptor, and its number be used again.
} own __attribute__((tls_model("initial-exec")));

static bool is_lost;
static pthread_key_t closer;

static ino_t inode_of(long fd)
{
    struct stat status;
    return syscall(SYS_fstat, fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static void hang_up(void *unused)
{
    (void)unused;
    if (own.inode && inode_of(own.fd) == own.inode)
        syscall(SYS_close, own.fd);
    own.inode = 0;
}

static void make_closer(void)
{
    is_lost |= pthread_key_create(&closer, hang_up) != 0;
}

static bool connect_anew(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_closer);
    hang_up(NULL);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, recorder_socket, sizeof address.sun_path - 1);
    long low = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    own.fd = -1;
    for (int lowest = LOWEST_DESCRIPTOR; own.fd < 0 && lowest > 0; lowest /= 2)
        own.fd = syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, lowest);
    syscall(SYS_close, low);
    own.pid = syscall(SYS_getpid);
    own.inode = inode_of(own.fd);
    return !is_lost && pthread_setspecific(closer, &own) == 0 &&
           syscall(SYS_connect, own.fd, &address, sizeof address) == 0;
}

static bool transfer(long call, const void *data, size_t size)
{
    long done = 0;
    while ((done = syscall(call, own.fd, data, size, MSG_NOSIGNAL, NULL, 0)) < 0 && errno == EINTR)
        continue;
    return done == (long)size;
}

bool channel_report(const struct tap_message *message, struct tap_reply *reply)
{
    if (is_lost)
        return false;
    int saved = errno;
    bool is_open = own.inode && own.pid == syscall(SYS_getpid) && inode_of(own.fd) == own.inode;
    is_lost = !(is_open || connect_anew()) || !transfer(SYS_sendto, message, sizeof *message) ||
              !transfer(SYS_recvfrom, reply, sizeof *reply);
    errno = saved;
    return !is_lost;
}
