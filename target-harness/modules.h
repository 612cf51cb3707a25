// The executable and the shared objects in this process, and which code in them is the library's.
#ifndef HARNESS_MODULES_H
#define HARNESS_MODULES_H

#include "sandbox/section.h"

#include <link.h>

struct module {
    const char *path;
    uintptr_t base; // What its addresses are relative to.
    struct span span;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    void *thread_data;
    bool is_main;
    bool is_system; // The C library, the loader, or a compiler's runtime.
};

// Lists the modules that are loaded now, the executable first.
void modules_scan(void);
const char *modules_own_path(void);
const struct module *modules_all(size_t *count);
const struct module *modules_find(const void *address);
const ElfW(Phdr) * modules_segment(const struct module *module, uint32_t type);
// Where a section is loaded, by the module's file. Empty if the file does not say.
struct span modules_section(const struct module *module, const char *name);

// Whether code is under test: in a shared object that is not the system's, or linked between the
// markers.
bool modules_in_library(const void *pc);

enum {
    STATIC_DATA_SPANS = 3,
    CODE_SPANS = 3,
};

// A module's code, or for the executable what was linked between the markers. Gives the count.
size_t modules_code(const struct module *module, struct span spans[CODE_SPANS]);
// The writable data that was linked between the markers.
void modules_static_data(struct span spans[STATIC_DATA_SPANS]);

#endif
