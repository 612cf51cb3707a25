// What a program holds from the kernel, so that it can be given back: descriptors, mappings and
// files in the scratch folder.
#ifndef HARNESS_SYSTEM_RESOURCES_H
#define HARNESS_SYSTEM_RESOURCES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum descriptor_use {
    FD_UNKNOWN,  // Closed, as far as we have seen.
    FD_HIDDEN,   // The harness's. To the library it looks closed.
    FD_STANDARD, // Input, output or error.
    FD_LIBRARY,  // Opened before any program.
    FD_PROGRAM,
    FD_RANDOM, // The program's, on a source of random bytes.
};

// Call these in order: before any constructor, after callfuzz_init, and in the worker. The last
// closes all that the harness inherited, except the standard three and `keep`.
void resources_note_inherited(void);
void resources_note_library(void);
void resources_start(int keep);

enum descriptor_use resources_use_of(long fd);
void resources_opened(long fd, enum descriptor_use use);
// A standard descriptor is only hidden, until the program ends.
void resources_closed(long fd);
// The statement during which `fd` was opened, or NO_STATEMENT.
uint32_t resources_opener(long fd);
// Changes whenever `fd` is closed, so that a later descriptor with its number is told apart.
uint32_t resources_generation(long fd);

void resources_mapped(uintptr_t start, size_t size);
void resources_unmapped(uintptr_t start, size_t size);
// Whether the program mapped all of this.
bool resources_is_mapped(uintptr_t start, size_t size);

void resources_made_file(void);

// Whether the program holds anything.
bool resources_are_held(void);
// Gives everything back, or sets `run.retire`.
void resources_release(void);

#endif
