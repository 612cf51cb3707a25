// The entries of an open folder. Unlike `opendir`, this allocates nothing.
#ifndef SANDBOX_LISTING_H
#define SANDBOX_LISTING_H

#include <dirent.h>
#include <stdalign.h>
#include <stddef.h>
#include <sys/types.h>

struct listing {
    int folder;
    __typeof__(getdents64) *read;
    ssize_t size, at; // `size` is negative once reading has failed.
    alignas(struct dirent64) char entries[2048];
};

// NULL at the end. It leaves out "." and "..".
static inline const struct dirent64 *listing_next(struct listing *list)
{
    for (;;) {
        if (list->at >= list->size) {
            list->at = 0;
            list->size = list->read(list->folder, list->entries, sizeof list->entries);
        }
        if (list->size <= 0)
            return NULL;
        const struct dirent64 *entry = (const struct dirent64 *)(list->entries + list->at);
        list->at += entry->d_reclen;
        const char *name = entry->d_name;
        if (name[0] != '.' || (name[1] && (name[1] != '.' || name[2])))
            return entry;
    }
}

#endif
