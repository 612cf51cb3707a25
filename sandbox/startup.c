// This runs before the C library's own constructor.
#include "sandbox/startup.h"

#include "base/memory.h"
#include "protocol/allowed.h"
#include "protocol/shared.h"
#include "protocol/tracer.h"
#include "sandbox/denied.h"
#include "sandbox/environment.h"
#include "sandbox/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct sandbox startup_sandbox;

static struct environment kept;
static char own_folder[PATH_MAX], first_folder[PATH_MAX];
static bool is_too_much;
static volatile bool *has_threads; // Shared with the process that stands by; else NULL.
static nlink_t first_tasks;

static const char *join(const char *folder, const char *name)
{
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

const char *startup_absolute(const char *path)
{
    return *path == '/' ? path : join(first_folder, path);
}

bool startup_is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

static void keep_variable(const char *name)
{
    is_too_much |= kept.count == COUNT_OF(kept.names);
    if (!is_too_much)
        kept.names[kept.count++] = name;
}

static void allow_reading(const char *path)
{
    is_too_much |= !sandbox_grant(&startup_sandbox, SANDBOX_READ, path);
}

static void read_allowed(const char *campaign)
{
    static char whole[LIMIT_ALLOWED_SIZE + 1]; // The names of variables stay in it.
    char *text = whole;
    int fd = open(join(campaign, ALLOWED_FILE), O_RDONLY);
    if (fd < 0)
        return;
    ssize_t size = read(fd, text, LIMIT_ALLOWED_SIZE);
    close(fd);
    text[MAX_OF(size, 0)] = '\0';
    text = allowed_skip_mark(text);
    for (char *line; (line = strsep(&text, "\r\n"));) {
        if (strncmp(line, ALLOWED_VARIABLE, strlen(ALLOWED_VARIABLE)) == 0)
            keep_variable(line + strlen(ALLOWED_VARIABLE));
        else if (strncmp(line, ALLOWED_PATH "/", strlen(ALLOWED_PATH "/")) == 0)
            allow_reading(line + strlen(ALLOWED_PATH));
    }
}

// A harness may lie in a hidden working folder of its campaign, and in `trace` within either.
static void find_campaign(char folder[PATH_MAX])
{
    snprintf(folder, PATH_MAX, "%s", own_folder);
    for (char *slash; (slash = strrchr(folder, '/')) && access(join(folder, "seeds"), F_OK) != 0 &&
                      (slash[1] == '.' || strcmp(slash + 1, TRACER_FOLDER) == 0);)
        *slash = '\0';
}

// The shared objects beside a library may be its plug-ins.
static void allow_neighbours(const char *module)
{
    char folder[PATH_MAX];
    if (!realpath(module, folder) || strncmp(folder, "/usr/lib/", strlen("/usr/lib/")) == 0)
        return;
    *strrchr(folder, '/') = '\0';
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (fnmatch("*.so", entry->d_name, FNM_PERIOD) == 0 ||
            fnmatch("*.so.[0-9]*", entry->d_name, FNM_PERIOD) == 0)
            sandbox_grant(&startup_sandbox, SANDBOX_READ, join(folder, entry->d_name));
    if (entries)
        closedir(entries);
}

static int allow_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (strchr(module->dlpi_name, '/')) {
        allow_reading(startup_absolute(module->dlpi_name));
        if (strstr(module->dlpi_name, own_folder) == module->dlpi_name)
            allow_neighbours(module->dlpi_name);
    }
    return 0;
}

// A project's hidden files, such as `.env` and `.git`, are where its secrets are kept.
static void allow_project(void)
{
    char folder[PATH_MAX + 64];
    for (unsigned i = 0;; i++) {
        snprintf(folder, sizeof folder, "%s/" ALLOWED_PROJECT "/%u", own_folder, i);
        if (lstat(folder, &(struct stat){0}) != 0)
            return;
        is_too_much |= !sandbox_grant(&startup_sandbox, SANDBOX_LIST, folder);
        DIR *entries = opendir(folder);
        for (const struct dirent *entry; entries && (entry = readdir(entries));)
            if (*entry->d_name != '.')
                allow_reading(join(folder, entry->d_name));
        if (entries)
            closedir(entries);
    }
}

static void allow_own_files(void)
{
    static const char *const inputs[] = {"data", "seeds", TRACER_ROOT};
    char campaign[PATH_MAX];
    if (readlink("/proc/self/exe", own_folder, sizeof own_folder - 1) <= 0)
        return;
    allow_reading(own_folder);
    *strrchr(own_folder, '/') = '\0';
    dl_iterate_phdr(allow_module, NULL);
    find_campaign(campaign);
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        allow_reading(join(campaign, inputs[i]));
    read_allowed(campaign);
    allow_project();
}

// An emulator has threads of its own.
static nlink_t count_tasks(void)
{
    struct stat folder = {0};
    stat("/proc/self/task", &folder);
    return folder.st_nlink;
}

bool startup_prepare(char **argv, const char *const *variables, char *why, size_t size)
{
    if (!getcwd(first_folder, sizeof first_folder))
        *first_folder = '\0';
    sandbox_plan(&startup_sandbox);
    keep_variable(NO_SANDBOX_VARIABLE);
    keep_variable(FORK_VARIABLE);
    while (*variables)
        keep_variable(*variables++);
    kept.first_allowed = kept.count;
    allow_own_files();
    environment_make_room(&kept, argv);
    if (!scratch_create(why, size))
        return false;
    is_too_much |= !sandbox_grant(&startup_sandbox, SANDBOX_WRITE, scratch_path());
    denied_start();
    first_tasks = count_tasks();
    environment_clean(&kept, scratch_path());
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    snprintf(why, size, "%s names too much; allow a few folders in place of many files",
             ALLOWED_FILE);
    return !is_too_much;
}

// Not by the C library's functions, which a harness replaces.
static _Noreturn void end_as(int status)
{
    static const char default_action[64];
    if (WIFSIGNALED(status)) {
        syscall(SYS_rt_sigaction, WTERMSIG(status), default_action, NULL, sizeof(uint64_t));
        raise(WTERMSIG(status));
    }
    for (;;)
        syscall(SYS_exit_group, WIFEXITED(status) ? WEXITSTATUS(status) : 2);
}

void startup_die_with(int parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        end_as(0);
}

bool startup_stand_by(void)
{
    pid_t parent = getpid();
    bool *flag =
        mmap(NULL, sizeof *flag, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = flag == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        startup_die_with(parent);
        has_threads = flag;
        return false;
    }
    int status = 0;
    // Without a child, loading the library in each worker is the choice that is always right.
    if (child > 0 && (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || !*flag))
        end_as(status);
    return true;
}

bool startup_check_threads(void)
{
    bool has_gained = count_tasks() > first_tasks;
    if (has_gained && has_threads) {
        *has_threads = true;
        end_as(0);
    }
    return has_gained;
}
