// Landlock decides which files may be used, and a seccomp filter (syscall_filter.c) denies all
// that Landlock's first version cannot see. The two hold with that version alone; the rights of
// later versions are a second line of defence.
#include "sandbox/sandbox.h"

#include "base/memory.h"
#include "sandbox/syscall_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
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

    FILE_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    FILE_WRITE = LANDLOCK_ACCESS_FS_WRITE_FILE,
    FILE_ORDINARY = FILE_READ | FILE_WRITE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                    LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                    LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM,
    FILE_OF_NO_FOLDER = LANDLOCK_ACCESS_FS_READ_FILE | FILE_WRITE | FILE_TRUNCATE,
    FILE_SPECIAL = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                   LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                   LANDLOCK_ACCESS_FS_MAKE_FIFO,
};

// What is the same for every user of a machine, and says nothing of any.
// clang-format off
static const char *const public_paths[] = {
    "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share",
    "/usr/local/lib", "/usr/local/lib64", "/usr/local/share",
    "/etc/ld.so.cache", "/etc/localtime", "/etc/locale.alias", "/etc/nsswitch.conf",
    "/etc/protocols", "/etc/services", "/etc/ssl/certs",
    "/dev/zero", "/dev/random", "/dev/urandom",
    "/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
    "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/sys/vm", "/proc/sys/crypto",
};
// clang-format on

static int32_t newest_landlock(void)
{
    const char *cap = getenv(LANDLOCK_ABI_VARIABLE);
    return cap && *cap ? (int32_t)strtol(cap, NULL, 10) : INT32_MAX;
}

void sandbox_plan(struct sandbox *sandbox)
{
    sandbox->stage = SANDBOX_SERVER;
    sandbox->newest_landlock = newest_landlock();
    sandbox->size = 0;
    sandbox_grant(sandbox, SANDBOX_WRITE, "/dev/null");
    for (size_t i = 0; i < COUNT_OF(public_paths); i++)
        sandbox_grant(sandbox, SANDBOX_READ, public_paths[i]);
}

bool sandbox_grant(struct sandbox *sandbox, enum sandbox_right right, const char *path)
{
    size_t room = sizeof sandbox->grants - sandbox->size;
    size_t length = (size_t)snprintf(sandbox->grants + sandbox->size, room, "%c%s", right, path);
    if (length < room)
        sandbox->size += length + 1;
    return length < room;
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

// What is not there is left out.
static void add_rule(int ruleset, const char *path, uint64_t access)
{
    struct stat file;
    struct landlock_path_beneath_attr rule = {.parent_fd = open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return;
    bool is_folder = fstat(rule.parent_fd, &file) == 0 && S_ISDIR(file.st_mode);
    rule.allowed_access = is_folder ? access : access & FILE_OF_NO_FOLDER;
    syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

static bool enforce(int ruleset)
{
    bool restricted = syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return restricted;
}

static bool restrict_files(const struct sandbox *sandbox, long version)
{
    struct rights handled = handled_rights(version);
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    bool is_server = sandbox->stage == SANDBOX_SERVER;
    uint64_t writing = handled.files & (FILE_ORDINARY | FILE_REFER | FILE_TRUNCATE);
    const char *end = sandbox->grants + sandbox->size;
    for (const char *grant = sandbox->grants; grant < end; grant += strlen(grant) + 1)
        if (is_server || *grant != SANDBOX_SERVER_WRITE)
            add_rule(ruleset, grant + 1,
                     *grant == SANDBOX_LIST   ? LANDLOCK_ACCESS_FS_READ_DIR
                     : *grant == SANDBOX_READ ? FILE_READ
                                              : writing);
    // A worker has no folder there yet. Landlock itself hides the memory and the environment of
    // processes outside the sandbox.
    add_rule(ruleset, is_server ? "/proc" : "/proc/self", FILE_READ);
    return enforce(ruleset);
}

// With these, root could read the environment of any process. Its right to read every user's files
// stays, as the campaign's may be another's; Landlock limits that.
static bool drop_capabilities(void)
{
    const uint32_t kept = 1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct has[2], wanted[2] = {0};
    if (syscall(SYS_capget, &header, has) != 0)
        return false;
    wanted->effective = wanted->permitted = has->effective & kept;
    return syscall(SYS_capset, &header, wanted) == 0;
}

static bool refuse(char *why, size_t size, const char *what)
{
    snprintf(why, size, "%s: %s", what, strerror(errno));
    return false;
}

// Less than 1, with `why` set, if there is none.
static long landlock_version(int32_t newest, char *why, size_t size)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    snprintf(why, size,
             "Landlock is not available; it needs Linux 5.13 or later with `landlock` among "
             "its security modules, and in a container a profile that allows it");
    return MIN_OF(version, newest);
}

static bool give_up_privileges(bool is_first, char *why, size_t size)
{
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && (!is_first || drop_capabilities())) ||
           refuse(why, size, "cannot give up privileges");
}

static bool forbid_changes(char *why, size_t size)
{
    return give_up_privileges(true, why, size) &&
           (syscall_filter_deny(true) || refuse(why, size, "cannot install the seccomp filter"));
}

bool sandbox_enter(const struct sandbox *sandbox, char *why, size_t size)
{
    bool is_server = sandbox->stage == SANDBOX_SERVER;
    long version = landlock_version(sandbox->newest_landlock, why, size);
    bool guards_files =
        version < 1 ? sandbox->may_lack_landlock && (!is_server || forbid_changes(why, size))
                    : give_up_privileges(is_server, why, size) &&
                          (restrict_files(sandbox, version) ||
                           refuse(why, size, "cannot apply the Landlock rules"));
    return guards_files && (syscall_filter_install(is_server) ||
                            refuse(why, size, "cannot install the seccomp filter"));
}

static bool restrict_writing(const char *folder, long version)
{
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/shm"};
    struct rights handled = handled_rights(version);
    handled.files &= ~(uint64_t)(FILE_READ | FILE_DEVICE_IOCTL | LANDLOCK_ACCESS_FS_EXECUTE);
    handled.network = 0;
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    add_rule(ruleset, folder, handled.files);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        add_rule(ruleset, devices[i], handled.files);
    return enforce(ruleset);
}

bool sandbox_enter_command(const char *folder, bool is_offline, char *why, size_t size)
{
    long version = landlock_version(newest_landlock(), why, size);
    return version >= 1 && give_up_privileges(true, why, size) &&
           (restrict_writing(folder, version) ||
            refuse(why, size, "cannot apply the Landlock rules")) &&
           (!is_offline || syscall_filter_deny(false) ||
            refuse(why, size, "cannot install the seccomp filter"));
}
