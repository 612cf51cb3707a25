#include "afl-mutator/home.h"

#include "base/file.h"
#include "base/version.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void home_give_up(const char *why)
{
    fprintf(stderr, "\ncallfuzz: %s\n", why);
    exit(2);
}

char *home_find(void)
{
    static const char marker = 0;
    Dl_info self;
    char *path = dladdr(&marker, &self) ? realpath(self.dli_fname, NULL) : NULL;
    if (!path)
        home_give_up(
            "cannot tell where mutator.so is; name it by its path in AFL_CUSTOM_MUTATOR_LIBRARY");
    path[file_name(path) - path - 1] = 0;
    return path;
}

const char *home_instance(void)
{
    const char *out = getenv("AFL_CUSTOM_INFO_OUT");
    return out ? out : getenv("__AFL_OUT_DIR");
}

void home_log(const char *out, uint64_t runs, uint64_t faults)
{
    char *path = memory_format("%s/callfuzz_outcomes", out);
    FILE *log = fopen(path, "ae");
    free(path);
    if (!log)
        return;
    if (ftell(log) == 0)
        fprintf(log, OUTCOMES_HEADING "%d\n", OUTCOMES_VERSION);
    fprintf(log, "%lld,%" PRIu64 ",%" PRIu64 "\n", (long long)time(NULL), runs, faults);
    fclose(log);
}
