// Standard output under --json, which is one value and nothing else.
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int kept = -1;

bool output_divert(struct error *error)
{
    fflush(stdout);
    kept = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return (kept >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) ||
           error_set(error, "cannot write to standard output: %s", strerror(errno));
}

void output_restore(void)
{
    if (kept < 0)
        return;
    fflush(stdout);
    dup2(kept, STDOUT_FILENO);
    close(kept);
    kept = -1;
}

void output_print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(json);
}
