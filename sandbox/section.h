// Where a section of a loaded module lies, which only its file says.
#ifndef SANDBOX_SECTION_H
#define SANDBOX_SECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    char *start;
    size_t size;
};

static inline bool span_holds(struct span span, const void *address)
{
    return (uintptr_t)address - (uintptr_t)span.start < span.size;
}

// Empty if the file has no such section.
struct span section_find(const char *path, uintptr_t base, const char *name);

#endif
