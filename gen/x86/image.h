// An x86-64 ELF file, as it is once loaded. Only what its unwind tables call a function is taken
// for code, so that tables which lie among the code are left alone.
#ifndef GEN_X86_IMAGE_H
#define GEN_X86_IMAGE_H

#include "base/buffer.h"

#include <gelf.h>
#include <stdbool.h>

// The start of .eh_frame_hdr as every linker writes it: a version, and how numbers are encoded.
#define IMAGE_INDEX_START "\x01\x1b\x03\x3b"

struct image_function {
    uint32_t start, size;
    uint32_t frame; // Its record in .eh_frame.
};

struct image {
    Elf *elf;
    int fd;
    const uint8_t *file;
    size_t file_size;
    uint32_t frames;                  // Where .eh_frame starts.
    struct image_function *functions; // In order, and none overlaps the next.
    uint32_t function_count;
};

// A file that cannot be read, is for another processor or has no such tables has no functions.
void image_open(struct image *image, const char *path);
void image_close(struct image *image);
// What is loaded at these addresses, or NULL.
const uint8_t *image_bytes(const struct image *image, uint64_t address, uint64_t size);
// The signed 32 bits there, or 0.
int32_t image_number(const struct image *image, uint64_t address);

#endif
