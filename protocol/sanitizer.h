// From AddressSanitizer's name for an error to ours.
#ifndef PROTOCOL_SANITIZER_H
#define PROTOCOL_SANITIZER_H

#include "base/memory.h"
#include "protocol/shared.h"

#include <string.h>

static inline enum fault_kind sanitizer_fault_kind(const char *name)
{
    static const struct {
        const char *name;
        enum fault_kind kind;
    } kinds[] = {
        {"heap-buffer-overflow", FAULT_HEAP_OVERFLOW},
        {"heap-use-after-free", FAULT_USE_AFTER_FREE},
        {"double-free", FAULT_DOUBLE_FREE},
        {"bad-free", FAULT_BAD_FREE},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return kinds[i].kind;
    return FAULT_SANITIZER;
}

#endif
