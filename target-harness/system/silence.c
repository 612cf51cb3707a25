#include "target-harness/system/silence.h"

#include "target-harness/run.h"
#include "target-harness/system/resources.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

WEAK_HOOK int __dprintf_chk(int fd, int level, const char *format, ...);

enum {
    BUFFER_SIZE = 64 << 10,
};

static bool is_null[STDERR_FILENO + 1];
static struct {
    __typeof__(writev) *writev;
    __typeof__(vdprintf) *vdprintf;
    __typeof__(fflush) *fflush;
    __typeof__(setvbuf) *setvbuf;
} real;

void silence_start(void)
{
    FIND_REAL(writev), FIND_REAL(vdprintf), FIND_REAL(fflush), FIND_REAL(setvbuf);
}

// Output that somebody reads is not buffered, since a reset would drop it.
static void set_up(FILE *stream, int fd)
{
    struct stat file;
    is_null[fd] = fstat(fd, &file) == 0 && S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3);
    if (is_null[fd])
        real.setvbuf(stream, run_reserve(0, BUFFER_SIZE, PROT_READ | PROT_WRITE), _IOFBF,
                     BUFFER_SIZE);
    else
        real.setvbuf(stream, NULL, _IONBF, 0);
}

void silence_set_up_streams(void)
{
    set_up(stdout, STDOUT_FILENO);
    set_up(stderr, STDERR_FILENO);
}

bool silence_covers(int fd)
{
    return (fd == STDOUT_FILENO || fd == STDERR_FILENO) && is_null[fd];
}

// A library that points a standard descriptor elsewhere makes the process retire.
bool silence_drops(int fd)
{
    return silence_covers(fd) && run_is_active() && !run.retire && !run.observe &&
           resources_use_of(fd) == FD_STANDARD;
}

static bool is_dropped_stream(FILE *stream)
{
    return stream && (stream == stdout || stream == stderr) && silence_drops(fileno(stream));
}

WEAK_HOOK ssize_t writev(int fd, const struct iovec *parts, int count)
{
    if (!silence_drops(fd))
        return real.writev(fd, parts, count);
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    return (ssize_t)size;
}

// The text is still made, as that may fault.
WEAK_HOOK int vdprintf(int fd, const char *format, va_list arguments)
{
    if (!silence_drops(fd))
        return real.vdprintf(fd, format, arguments);
    return vfprintf(fd == STDOUT_FILENO ? stdout : stderr, format, arguments);
}

WEAK_HOOK int dprintf(int fd, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vdprintf(fd, format, arguments);
    va_end(arguments);
    return size;
}

WEAK_HOOK int __dprintf_chk(int fd, int level, const char *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int size = vdprintf(fd, format, arguments);
    va_end(arguments);
    return size;
}

WEAK_HOOK int fflush(FILE *stream)
{
    return is_dropped_stream(stream) ? 0 : real.fflush(stream);
}

WEAK_HOOK int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    return is_dropped_stream(stream) ? 0 : real.setvbuf(stream, buffer, mode, size);
}

WEAK_HOOK void setbuf(FILE *stream, char *buffer)
{
    setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

WEAK_HOOK void setlinebuf(FILE *stream)
{
    setvbuf(stream, NULL, _IOLBF, 0);
}
