// Landlock decides which files may be written, and a seccomp filter (syscall_filter.c) denies all
// that Landlock's first version cannot see. The two hold with that version alone; the rights of
// later versions are a second line of defence.
#include "target-harness/sandbox.h"

#include "base/memory.h"
#include "target-harness/syscall_filter.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// The kernel's landlock_ruleset_attr and its newer rights, which Debian 12's headers lack.
struct rights {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

enum {
    FILE_REFER = 1 << 13,
    FILE_TRUNCATE = 1 << 14,
    FILE_DEVICE_IOCTL = 1 << 15,
    TCP_BIND_AND_CONNECT = 3,
    ABSTRACT_SOCKETS_AND_SIGNALS = 3,

    FILE_READ = LANDLOCK_ACCESS_FS_READ_FILE,
    FILE_WRITE = LANDLOCK_ACCESS_FS_WRITE_FILE,
    FILE_ORDINARY = FILE_READ | FILE_WRITE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                    LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                    LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM,
    FILE_SPECIAL = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                   LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                   LANDLOCK_ACCESS_FS_MAKE_FIFO,
};

static const struct {
    const char *path;
    uint64_t access;
} devices[] = {
    {"/dev/null", FILE_READ | FILE_WRITE}, {"/dev/zero", FILE_READ}, {"/dev/random", FILE_READ},
    {"/dev/urandom", FILE_READ},           {"/dev/shm", FILE_READ},
};

// Less than 1 when there is no Landlock.
static long landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    const char *cap = getenv(LANDLOCK_ABI_VARIABLE);
    return cap && *cap ? MIN_OF(version, strtol(cap, NULL, 10)) : version;
}

// What is denied unless a rule grants it.
static struct rights handled_rights(long version)
{
    return (struct rights){
        .files = FILE_ORDINARY | FILE_SPECIAL | (version >= 2 ? FILE_REFER : 0) |
                 (version >= 3 ? FILE_TRUNCATE : 0) | (version >= 5 ? FILE_DEVICE_IOCTL : 0),
        .network = version >= 4 ? TCP_BIND_AND_CONNECT : 0,
        .scopes = version >= 6 ? ABSTRACT_SOCKETS_AND_SIGNALS : 0,
    };
}

// A symbolic link is not followed, so a rule for one grants nothing.
static bool grant(int ruleset, int folder, const char *path, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {
        .allowed_access = access,
        .parent_fd = openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC),
    };
    if (rule.parent_fd < 0)
        return false;
    long result = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
    return result == 0;
}

// Merely opening a device can act on it, and reading a terminal steals keys. Landlock has no rule
// that takes a right away, so this grants reading on each entry of the root but /dev.
static bool grant_reading(int ruleset)
{
    int root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return false;
    alignas(struct dirent64) char entries[2048];
    ssize_t size;
    while ((size = getdents64(root, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const char *name = entry->d_name;
            at += entry->d_reclen;
            if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, "dev") != 0)
                grant(ruleset, root, name, FILE_READ);
        }
    }
    close(root);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        grant(ruleset, AT_FDCWD, devices[i].path, devices[i].access);
    return size == 0;
}

static bool restrict_files(long version, const char *also)
{
    struct rights handled = handled_rights(version);
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    uint64_t in_scratch = handled.files & (FILE_ORDINARY | FILE_REFER | FILE_TRUNCATE);
    bool restricted = grant_reading(ruleset) && grant(ruleset, AT_FDCWD, ".", in_scratch) &&
                      (!also || grant(ruleset, AT_FDCWD, also, in_scratch)) &&
                      syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return restricted;
}

static bool refuse(char *why, size_t size, const char *what)
{
    snprintf(why, size, "%s: %s", what, strerror(errno));
    return false;
}

bool sandbox_enter(char *why, size_t size)
{
    return sandbox_enter_with(NULL, why, size);
}

bool sandbox_enter_with(const char *folder, char *why, size_t size)
{
    long version = landlock_version();
    if (version < 1) {
        snprintf(why, size,
                 "Landlock is not available; it needs Linux 5.13 or later with `landlock` among "
                 "its security modules, and in a container a profile that allows it");
        return false;
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return refuse(why, size, "cannot give up gaining privileges");
    if (!restrict_files(version, folder))
        return refuse(why, size, "cannot apply the Landlock rules");
    if (!syscall_filter_install())
        return refuse(why, size, "cannot install the seccomp filter");
    return true;
}
