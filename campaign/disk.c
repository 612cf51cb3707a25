#include "campaign/disk.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

enum {
    LEAST_FREE_BYTES = 1 << 20,
};

bool disk_is_full(const char *dir)
{
    struct statvfs disk;
    if (statvfs(dir, &disk) != 0 || disk.f_blocks == 0 || disk.f_flag & ST_RDONLY)
        return false;
    return disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES || (disk.f_files && !disk.f_favail);
}

// afl-fuzz has the same words for a lack of shared memory.
bool disk_is_named_in(const struct error *error)
{
    return strstr(error->text, strerror(EDQUOT)) ||
           (strstr(error->text, strerror(ENOSPC)) && !strstr(error->text, "shmget"));
}
