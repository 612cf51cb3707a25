#include "sandbox/denied.h"

#include "base/hash.h"
#include "protocol/allowed.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

uint32_t denied_count;

static struct denied_reads *denied;
static bool has_listener;

void denied_start(void)
{
    const char *path = getenv(DENIED_VARIABLE);
    int fd = path ? open(path, O_RDWR) : -1;
    has_listener = fd >= 0 && lseek(fd, 0, SEEK_END) == sizeof *denied;
    denied = mmap(NULL, sizeof *denied, PROT_READ | PROT_WRITE,
                  MAP_SHARED | (has_listener ? 0 : MAP_ANONYMOUS), has_listener ? fd : -1, 0);
    denied = denied == MAP_FAILED ? NULL : denied;
    if (fd >= 0)
        close(fd);
}

// NULL if the path is known, or there is no room.
static struct denied_read *claim(const char *path)
{
    uint64_t hash = hash_text(path, 0) | 1;
    for (struct denied_read *item = denied->items; item < denied->items + DENIED_PATHS; item++) {
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&item->hash, &found, hash, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return item;
        if (found == hash)
            break;
    }
    return NULL;
}

static const struct denied_read *add(const char *path)
{
    struct denied_read *item = claim(path);
    denied_count++;
    if (item)
        snprintf(item->path, sizeof item->path, "%s", path);
    return item;
}

void denied_note_variable(const char *name)
{
    if (denied && *name != '/')
        add(name);
}

const char *denied_note(const char *path)
{
    static char line[sizeof denied->items->path + 80];
    // Generated strings hit upon `..` and the root, which no library needs.
    bool is_wanted = denied && *path == '/' && path[strspn(path, "/.")];
    const struct denied_read *item = is_wanted ? add(path) : NULL;
    if (!item)
        return NULL;
    snprintf(line, sizeof line, "harness: the sandbox denied reading %s; see --allow-read\n",
             item->path);
    return has_listener ? NULL : line;
}
