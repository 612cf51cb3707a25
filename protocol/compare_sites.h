// The compare instructions in a library's x86-64 code, which `build` lists for the harness. The
// file has a `struct compare_module` for each binary, followed by its sites in order of address.
#ifndef PROTOCOL_COMPARE_SITES_H
#define PROTOCOL_COMPARE_SITES_H

#include <stdint.h>

#define COMPARE_SITES_FILE "compare_sites"

// Below these, a register has its number in the instruction set.
enum {
    REGISTER_PC = 16,
    REGISTER_NONE,
};

enum operand_form {
    FORM_VALUE,
    FORM_SECOND_BYTE, // Of that value, as `ah` is.
    FORM_ADDRESS,
};

// Its value is base + index * scale + number.
struct compare_operand {
    uint8_t form, base, index, scale;
    int32_t number;
};

struct compare_site {
    uint32_t offset;     // From the module's base.
    uint8_t length;      // Of the instruction,
    uint8_t first, last; // and those bytes of it.
    uint8_t size;        // Of its operands.
    struct compare_operand operands[2];
    uint16_t hits, runs; // The harness counts these in its own copy.
};

struct compare_module {
    char name[248]; // By which it is loaded.
    uint32_t hash;  // Of the sites. The harness acts them out, so a damaged one would be a fault.
    uint32_t count;
    struct compare_site sites[];
};

#endif
