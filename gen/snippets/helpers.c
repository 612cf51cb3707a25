// What an exported file may need. `$name` is another helper, which is written first, under whatever
// name the library's headers leave free for it. Each is C and C++ at once. Those from `on_error` on are for drivers.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

//= ZEROS stddef.h
// Variable arguments: enough that each is zero, whatever type it is read as.
#define $ZEROS 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, NULL, NULL, NULL, NULL, \
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL

//= guarded_alloc stdlib.h sys/mman.h unistd.h
#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

// Zeroed memory that ends at an inaccessible page, so that an overrun crashes in any build.
static void *$guarded_alloc(size_t size)
{
#ifdef __SANITIZE_ADDRESS__
    return size ? calloc(1, size) : (char *)malloc(16) + 16;
#else
    size_t page = (size_t)sysconf(_SC_PAGESIZE), guard = 4096 * page;
    size_t room = (size + page - 1) / page * page;
    char *start = (char *)mmap(NULL, room + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + guard, room, PROT_READ | PROT_WRITE) != 0)
        exit(2);
    return start + guard + room - size;
#endif
}

//= make_file stdio.h stdlib.h string.h
static char *$make_file(const char *name, const void *bytes, size_t size)
{
    FILE *file = fopen(name, "wb");
    if (!file || (size && fwrite(bytes, size, 1, file) != 1) || fclose(file) != 0) {
        perror(name);
        exit(2);
    }
    return strdup(name);
}

//= make_folder stdio.h stdlib.h string.h sys/stat.h
static char *$make_folder(const char *name)
{
    if (mkdir(name, 0700) != 0) {
        perror(name);
        exit(2);
    }
    return strdup(name);
}

//= fill_folder stdio.h stdlib.h
static char *$fill_folder(char *folder, const void *bytes, size_t size)
{
    char path[4200];
    snprintf(path, sizeof path, "%s/file", folder);
    free($make_file(path, bytes, size));
    return folder;
}

//= connect_pair fcntl.h stdio.h stdlib.h sys/socket.h unistd.h
// The second end sends the bytes and then no more, but stays open for what the first one sends.
static void $connect_pair(int ends[2], const void *bytes, size_t size)
{
    // In callfuzz's sandbox, shutdown works only on descriptors from 128 on.
    int peer = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ? -1 : fcntl(ends[1], F_DUPFD, 128);
    if (peer < 0 || send(peer, bytes, size < 131072 ? size : 131072, MSG_DONTWAIT) < 0 ||
        shutdown(peer, SHUT_WR) != 0) {
        perror("socket pair");
        exit(2);
    }
    close(ends[1]);
    ends[1] = peer;
}

//= make_socket
static int $make_socket(const void *bytes, size_t size)
{
    int ends[2];
    $connect_pair(ends, bytes, size);
    return ends[0];
}

//= stream stddef.h
// What a callback has yet to read, or the room that it has left to write in.
struct $stream {
    char *next;
    size_t left;
};

//= stream_read string.h
static size_t $stream_read(struct $stream *from, void *to, size_t size)
{
    size = size < from->left ? size : from->left;
    if (size > 0)
        memmove(to, from->next, size);
    from->next += size;
    from->left -= size;
    return size;
}

//= stream_write string.h
static void $stream_write(struct $stream *to, const void *from, size_t size)
{
    size = size < to->left ? size : to->left;
    if (size > 0)
        memmove(to->next, from, size);
    to->next += size;
    to->left -= size;
}

//= stream_seek stdio.h
// As lseek, within a stream of this size.
static long long $stream_seek(struct $stream *in, size_t size, long long offset, int whence)
{
    size_t position = size - in->left;
    unsigned long long goal = (unsigned long long)offset +
                              (whence == SEEK_CUR ? position : whence == SEEK_END ? size : 0);
    if (whence < SEEK_SET || whence > SEEK_END || goal > size)
        return -1;
    in->next = in->next - position + goal;
    in->left = size - goal;
    return (long long)goal;
}

//= stream_skip
// Goes as far as it can, and gives the distance.
static long long $stream_skip(struct $stream *in, size_t size, long long offset)
{
    long long least = -(long long)(size - in->left), most = (long long)in->left;
    offset = offset < least ? least : offset > most ? most : offset;
    in->next += offset;
    in->left -= (size_t)offset;
    return offset;
}

//= bytes_differ stddef.h string.h
static int $bytes_differ(const void *got, const void *wanted, size_t size)
{
    return size && (!got || memcmp(got, wanted, size) != 0);
}

//= texts_differ string.h
static int $texts_differ(const void *got, const void *wanted)
{
    return !got || !wanted || strcmp((const char *)got, (const char *)wanted) != 0;
}

//= show_bytes stdio.h
static void $show_bytes(const void *start, size_t offset, size_t size)
{
    for (size_t i = 0; start && i < size; i++)
        printf("%02x ", ((const unsigned char *)start)[offset + i]);
    printf("\n");
}

//= show_text stdio.h
// It stops at a byte that fills fresh memory, as the text may have no end.
static void $show_text(const void *text)
{
    for (const unsigned char *next = (const unsigned char *)text; next && *next; next++) {
        printf(*next >= ' ' && *next <= '~' ? "%c" : "\\x%02x", *next);
        if (*next == 0xbe)
            break;
    }
    printf("\n");
}

//= show_file stdio.h
static void $show_file(const char *path)
{
    fflush(NULL);
    FILE *file = fopen(path, "rb");
    for (int byte; file && (byte = getc(file)) != EOF;)
        printf("%02x ", byte);
    printf("\n");
    if (file)
        fclose(file);
}

//= dirty_stack stdlib.h
// Leaves on the stack what fresh heap memory holds.
__attribute__((no_sanitize("address"))) static void $dirty_stack(void)
{
    volatile char room[32768];
    volatile char *fresh = (char *)malloc(2048);
    for (size_t i = 0; fresh && i < sizeof room; i++)
        room[i] = fresh[1024];
    free((void *)fresh);
}

//= clear_stack stdlib.h
// A stale copy of a lost pointer would hide the leak.
__attribute__((no_sanitize("address"))) static void $clear_stack(void)
{
    volatile char room[32768];
    for (size_t i = 0; i < sizeof room; i++)
        room[i] = 0;
}

// The quick way to take a stack stops at the first function with no frame pointer.
const char *__lsan_default_options(void);
__attribute__((no_sanitize("address"))) const char *__lsan_default_options(void)
{
    return "fast_unwind_on_malloc=0";
}

//= fail_at
static int repro_kind;
static long repro_countdown;

// Makes the nth step of a kind fail: 1 is an allocation, 2 a read and 3 a write.
static void $fail_at(int kind, long nth)
{
    repro_kind = kind;
    repro_countdown = nth;
}

int repro_fails(int kind);
__attribute__((no_sanitize("address"))) int repro_fails(int kind)
{
    return kind == repro_kind && --repro_countdown == 0;
}

//= failures errno.h stdio.h sys/types.h
#ifndef REPRO_HAS_HOOKS
int repro_fails(int kind);

// Replaces a function of the C library's, and calls a sanitizer's version of it if there is one.
#define REPRO_WRAP(kind, type, name, real, failure, parameters, ...) \
    __attribute__((weak)) type __interceptor_##name parameters; \
    type repro_real_##name parameters __asm__(#real); \
    type repro_##name parameters __asm__(#name); \
    __attribute__((no_sanitize("address"))) type repro_##name parameters \
    { \
        if (repro_fails(kind)) { \
            errno = (kind) == 1 ? ENOMEM : EIO; \
            return (failure); \
        } \
        return (__interceptor_##name ? __interceptor_##name : repro_real_##name)(__VA_ARGS__); \
    }

REPRO_WRAP(1, void *, malloc, __libc_malloc, NULL, (size_t n), n)
REPRO_WRAP(1, void *, calloc, __libc_calloc, NULL, (size_t n, size_t m), n, m)
REPRO_WRAP(p && !n ? -1 : 1, void *, realloc, __libc_realloc, NULL, (void *p, size_t n), p, n)
REPRO_WRAP(1, void *, memalign, __libc_memalign, NULL, (size_t a, size_t n), a, n)
REPRO_WRAP(1, void *, aligned_alloc, __libc_memalign, NULL, (size_t a, size_t n), a, n)
REPRO_WRAP(2, ssize_t, read, __read, -1, (int f, void *p, size_t n), f, p, n)
REPRO_WRAP(2, ssize_t, pread, __pread64, -1, (int f, void *p, size_t n, off_t o), f, p, n, o)
REPRO_WRAP(2, ssize_t, pread64, __pread64, -1, (int f, void *p, size_t n, off_t o), f, p, n, o)
REPRO_WRAP(2, size_t, fread, _IO_fread, (f->_flags |= _IO_ERR_SEEN, 0),
           (void *p, size_t n, size_t m, FILE *f), p, n, m, f)
REPRO_WRAP(3, ssize_t, write, __write, -1, (int f, void *p, size_t n), f, p, n)
REPRO_WRAP(3, ssize_t, pwrite, __pwrite64, -1, (int f, void *p, size_t n, off_t o), f, p, n, o)
REPRO_WRAP(3, ssize_t, pwrite64, __pwrite64, -1, (int f, void *p, size_t n, off_t o), f, p, n, o)
REPRO_WRAP(3, size_t, fwrite, _IO_fwrite, (f->_flags |= _IO_ERR_SEEN, 0),
           (void *p, size_t n, size_t m, FILE *f), p, n, m, f)

int repro_posix_memalign(void **p, size_t a, size_t n) __asm__("posix_memalign");
int repro_posix_memalign(void **p, size_t a, size_t n)
{
    void *block = repro_memalign(a, n);
    return block ? *p = block, 0 : ENOMEM;
}

// A buffer for standard output would be one allocation more.
__attribute__((constructor)) static void repro_unbuffer(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
}
#endif

//= on_error setjmp.h
static jmp_buf $on_error;

//= input stddef.h stdint.h
// What is left of the input. Zeros follow its end.
static struct {
    const uint8_t *next;
    size_t left;
} $input;

//= take_bytes
static void $take_bytes(void *to, size_t size)
{
    for (uint8_t *byte = (uint8_t *)to; size > 0 && $input.left > 0; size--, $input.left--)
        *byte++ = *$input.next++;
}

//= take_number
static uint64_t $take_number(size_t size)
{
    uint64_t number = 0;
    $take_bytes(&number, size);
    return number;
}

//= take_range
static uint64_t $take_range(size_t size, uint64_t low, uint64_t high)
{
    uint64_t number = $take_number(size);
    return number - low <= high - low ? number : low + (number - low) % (high - low + 1);
}

//= take_non_zero
static uint64_t $take_non_zero(size_t size, uint64_t mask)
{
    uint64_t number = $take_number(size) & mask;
    return number ? number : 1;
}

//= owned stddef.h
// What must be released. Turn 0 is for the library's objects, 1 for what they may have
// held, and 2 for this file's memory and files, to which any of those may refer.
static struct {
    size_t count;
    struct {
        void *object;
        void (*release)(void *);
        int turn;
    } items[16384];
} $owned;

//= add_owned
static void $add_owned(void *object, void (*release)(void *), int turn)
{
    // A call may return what is listed already; only the library's turn can be added to ours.
    for (size_t i = 0; turn < 2 && i < $owned.count; i++)
        if ($owned.items[i].object == object && ($owned.items[i].turn < 2 || turn == 1))
            return;
    if ($owned.count == sizeof $owned.items / sizeof *$owned.items)
        return;
    $owned.items[$owned.count].object = object;
    $owned.items[$owned.count].release = release;
    $owned.items[$owned.count++].turn = turn;
}

//= own
static void $own(void *object, void (*release)(void *))
{
    $add_owned(object, release, 0);
}

//= own_if_left
// For what may be only lent: it is released if it outlives the library's objects.
static void $own_if_left(void *object, void (*release)(void *))
{
    $add_owned(object, release, 1);
}

//= own_input stdlib.h
static void *$own_input(void *object, void (*release)(void *))
{
    if (!object)
        abort();
    $add_owned(object, release, 2);
    return object;
}

//= disown
// Undoes the latest claim on an object, which the library releases or takes over.
static void $disown(const void *object)
{
    for (size_t i = $owned.count; i-- > 0;) {
        if ($owned.items[i].object == object) {
            $owned.items[i].object = NULL;
            return;
        }
    }
}

//= hand_over
// For what a call may have taken over: it is released if it outlives its keeper.
static void $hand_over(const void *object)
{
    for (size_t i = 0; i < $owned.count; i++)
        if ($owned.items[i].object == object)
            $owned.items[i].turn = 1;
}

//= release_item
// Whether this is the start of a live heap block. Only a sanitizer defines it.
__attribute__((weak)) int __sanitizer_get_ownership(const volatile void *pointer);

static void $release_item(size_t i)
{
    void *object = $owned.items[i].object;
    $owned.items[i].object = NULL;
    if (object && ($owned.items[i].turn != 1 ||
                   (__sanitizer_get_ownership && __sanitizer_get_ownership(object))))
        $owned.items[i].release(object);
}

//= release_now
static void $release_now(const void *object)
{
    for (size_t i = 0; i < $owned.count; i++)
        if ($owned.items[i].object == object && $owned.items[i].turn == 0)
            $release_item(i);
}

//= release_all
static void $release_all(void)
{
    for (int turn = 0; turn <= 2; turn++)
        for (size_t i = $owned.count; i-- > 0;)
            if ($owned.items[i].turn == turn)
                $release_item(i);
    $owned.count = 0;
}

//= copy_string stdlib.h string.h
static void *$copy_string(const void *bytes, size_t size)
{
    return $own_input(strndup(size ? (const char *)bytes : "", size), free);
}

//= take_string
static void *$take_string(size_t capacity)
{
    size_t size = capacity < $input.left ? capacity : $input.left;
    void *string = $copy_string($input.next, size);
    $input.next += size;
    $input.left -= size;
    return string;
}

//= remove_file stdlib.h unistd.h
static void $remove_file(void *path)
{
    unlink((char *)path);
    free(path);
}

//= temporary_file stdio.h stdlib.h string.h unistd.h
static char *$temporary_file(const void *bytes, size_t size)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    int fd = mkstemp(path);
    if (fd < 0 || (size && write(fd, bytes, size) != (ssize_t)size) || close(fd) != 0) {
        perror(path);
        exit(2);
    }
    $own_input(strdup(path), $remove_file);
    return (char *)$own_input(strdup(path), free); // The library may change this copy.
}

//= remove_folder dirent.h stdio.h stdlib.h string.h unistd.h
static void $remove_folder(void *object)
{
    char *path = (char *)object;
    DIR *folder = unlink(path) == 0 ? NULL : opendir(path); // A link is removed, and not followed.
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        size_t size = strlen(path) + strlen(entry->d_name) + 2;
        int is_inner = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
        char *inner = is_inner ? (char *)malloc(size) : NULL;
        if (inner) {
            snprintf(inner, size, "%s/%s", path, entry->d_name);
            $remove_folder(inner);
        }
    }
    if (folder)
        closedir(folder);
    rmdir(path);
    free(path);
}

//= temporary_folder stdio.h stdlib.h string.h
static char *$temporary_folder(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(path)) {
        perror(path);
        exit(2);
    }
    $own_input(strdup(path), $remove_folder);
    return (char *)$own_input(strdup(path), free); // The library may change this copy.
}

//= close_stream fcntl.h stdio.h stdlib.h
struct $close_stream {
    FILE *stream;
    int fd;
};

static void $close_stream(void *object)
{
    struct $close_stream *file = (struct $close_stream *)object;
    if (fcntl(file->fd, F_GETFD) >= 0) // Otherwise the library has closed it.
        fclose(file->stream);
    free(file);
}

//= open_stream
static FILE *$open_stream(const char *path)
{
    struct $close_stream *file =
        (struct $close_stream *)$own_input(malloc(sizeof *file), $close_stream);
    file->stream = fopen(path, "r+");
    file->fd = file->stream ? fileno(file->stream) : -1;
    return file->stream;
}

//= close_descriptor stdlib.h unistd.h
static void $close_descriptor(void *fd)
{
    close(*(int *)fd); // Harmless if the library has closed it.
    free(fd);
}

//= open_descriptor fcntl.h stdlib.h
static int $open_descriptor(const char *path)
{
    int *fd = (int *)$own_input(malloc(sizeof *fd), $close_descriptor);
    return *fd = open(path, O_RDWR);
}

//= open_socket stdlib.h
static int $open_socket(const void *bytes, size_t size)
{
    int ends[2];
    $connect_pair(ends, bytes, size);
    for (int i = 0; i < 2; i++)
        *(int *)$own_input(malloc(sizeof(int)), $close_descriptor) = ends[i];
    return ends[0];
}

//=
