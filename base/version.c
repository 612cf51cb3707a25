#include "base/version.h"

#include <stdlib.h>
#include <string.h>

bool version_check(const char *path, long long found, int known, struct error *error)
{
    return found <= known ||
           error_set(error, "%s has format version %lld, from a newer callfuzz; upgrade to use it",
                     path, found);
}

long long version_after(const char *heading, const char *text)
{
    size_t length = strlen(heading);
    return strncmp(text, heading, length) == 0 ? strtoll(text + length, NULL, 10) : 0;
}
