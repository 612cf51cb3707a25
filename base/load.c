#include "base/load.h"

#include "base/clock.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

// The file has a thread's time on a core and then its time in the queue, in nanoseconds.
static double time_in_queue(const char *path)
{
    char line[128], *second = line;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    double seconds = 0;
    if (fgets(line, sizeof line, file) && strtod(line, &second) >= 0)
        seconds = strtod(second, NULL) / 1e9;
    fclose(file);
    return seconds;
}

double load_free_time(pid_t process)
{
    char pattern[64];
    glob_t files = {0};
    double longest = 0;
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/schedstat", (int)process);
    glob(pattern, GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        double queued = time_in_queue(files.gl_pathv[i]);
        longest = queued > longest ? queued : longest;
    }
    globfree(&files);
    return clock_now() - longest;
}
