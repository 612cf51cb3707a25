#include "afl-mutator/home.h"

#include "base/file.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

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
