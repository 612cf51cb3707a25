// Runs a project's build or tests so that they write only to one folder, and leave no process
// behind.
//
//   confine FOLDER SECONDS COMMAND [ARGUMENT]...
//
// With SECONDS other than 0 it is a test: it has no network, and is ended after that time.
#include "protocol/shared.h"
#include "sandbox/sandbox.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FAILED = 2,
    CANNOT_RUN = 127,
    SIGNALLED = 128,
};

static _Noreturn void become(const char *folder, bool is_test, char **command)
{
    char why[512];
    const char *unconfined = getenv(NO_SANDBOX_VARIABLE);
    if (!(unconfined && strcmp(unconfined, "1") == 0) &&
        !sandbox_enter_command(folder, is_test, why, sizeof why)) {
        fprintf(stderr, "cannot confine the project's commands: %s\n", why);
        _exit(FAILED);
    }
    execvp(command[0], command);
    perror(command[0]);
    _exit(CANNOT_RUN);
}

// Each orphan becomes our child, so this reaches those that have left the process group too.
static void end_descendants(void)
{
    char path[64], *word = NULL;
    size_t room = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/children", (int)getpid());
    for (FILE *children; (children = fopen(path, "r"));) {
        while (getdelim(&word, &room, ' ', children) > 1)
            kill((pid_t)strtol(word, NULL, 10), SIGKILL);
        fclose(children);
        if (wait(NULL) < 0)
            break;
    }
    free(word);
}

static int await(pid_t child, const sigset_t *signals)
{
    for (int status = 0;;) {
        int signal = sigwaitinfo(signals, NULL);
        if (signal > 0 && signal != SIGCHLD)
            return SIGNALLED + signal;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child)
                return WIFEXITED(status) ? WEXITSTATUS(status) : FAILED;
    }
}

int main(int argc, char **argv)
{
    static const int watched[] = {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP};
    if (argc < 4)
        return FAILED;
    unsigned seconds = (unsigned)strtoul(argv[2], NULL, 10);
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof watched / sizeof *watched; i++)
        sigaddset(&signals, watched[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(argv[1], seconds > 0, argv + 3);
    }
    alarm(seconds);
    int status = child < 0 ? FAILED : await(child, &signals);
    end_descendants();
    return status;
}
