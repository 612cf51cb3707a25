// What the plugin wants to know of a guest's machine code.
#ifndef QEMU_MODE_DECODE_H
#define QEMU_MODE_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_CONSTANTS = 8,
};

struct block_facts {
    bool makes_syscall;
    uint8_t count; // Of the constants that it compares with.
    uint8_t sizes[BLOCK_CONSTANTS];
    uint64_t constants[BLOCK_CONSTANTS];
};

struct decoder {
    const char *target; // QEMU's name for the processor.
    void (*read_block)(const uint8_t *code, size_t size, struct block_facts *facts);
    // The offset of the first system call instruction from `from` on, or `size`.
    size_t (*find_syscall)(const uint8_t *code, size_t size, size_t from);
};

// NULL for a processor that the harness does not run on.
const struct decoder *decode_for(const char *target);

#endif
