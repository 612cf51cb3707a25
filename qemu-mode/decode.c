// On x86-64 the harness logs comparisons by itself. On AArch64 their constants are read here. One
// that is too wide for the instruction is put in a register first, perhaps blocks earlier, so wide
// constants count wherever they are loaded.
#include "qemu-mode/decode.h"

#include "base/memory.h"
#include "base/x86.h"

#include <string.h>

enum {
    // Decoding x86 from a wrong place falls into step within a few instructions.
    RUN_UP = 256,
};

#define ARM_SYSCALL UINT32_C(0xd4000001)

static void add_constant(struct block_facts *facts, uint64_t value, unsigned size)
{
    if (value + 1 <= 2 || facts->count == BLOCK_CONSTANTS)
        return;
    facts->sizes[facts->count] = (uint8_t)size;
    facts->constants[facts->count++] = value;
}

static void read_x86_block(const uint8_t *code, size_t size, struct block_facts *facts)
{
    ZydisDecodedInstruction next;
    for (size_t at = 0; at < size && x86_decode(code + at, size - at, &next, NULL);
         at += next.length)
        facts->makes_syscall |= next.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

static bool starts_x86_instruction(const uint8_t *code, size_t size, size_t place)
{
    ZydisDecodedInstruction next;
    size_t at = place - MIN_OF(place, RUN_UP);
    while (at < place)
        at += x86_decode(code + at, size - at, &next, NULL) ? next.length : 1;
    return at == place;
}

static size_t find_x86_syscall(const uint8_t *code, size_t size, size_t from)
{
    for (const uint8_t *next = code + from;
         (next = memmem(next, size - (size_t)(next - code), "\x0f\x05", 2)); next++)
        if (starts_x86_instruction(code, size, (size_t)(next - code)))
            return (size_t)(next - code);
    return size;
}

static uint32_t arm_word(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

// A register is loaded 16 bits at a time: by `movz` or `movn`, and then by each `movk`.
static void load_arm_register(uint32_t word, uint64_t values[32], uint32_t *wanted)
{
    unsigned target = word & 31, shift = 16 * (word >> 21 & 3), operation = word >> 29 & 3;
    uint64_t part = (uint64_t)(word >> 5 & 0xffff) << shift;
    if (operation == 3) {
        values[target] = (values[target] & ~(UINT64_C(0xffff) << shift)) | part;
        *wanted |= 1U << target;
    } else {
        values[target] = operation == 2 ? part : ~part;
    }
}

static void read_arm_block(const uint8_t *code, size_t size, struct block_facts *facts)
{
    uint64_t values[32] = {0};
    uint32_t wanted = 0;
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t word = arm_word(code + at);
        facts->makes_syscall |= word == ARM_SYSCALL;
        if ((word & 0x1f800000) == 0x12800000)
            load_arm_register(word, values, &wanted);
        else if ((word & 0x7f80001f) == 0x7100001f) // cmp with a constant
            add_constant(facts, (word >> 10 & 0xfff) << 12 * (word >> 22 & 1), word >> 31 ? 8 : 4);
        else if ((word & 0x7f00001f) == 0x6b00001f) // cmp of two registers
            wanted |= 1U << (word >> 5 & 31) | 1U << (word >> 16 & 31);
    }
    for (unsigned i = 0; i < COUNT_OF(values); i++)
        if (wanted >> i & 1)
            add_constant(facts, values[i], values[i] >> 32 ? 8 : 4);
}

static size_t find_arm_syscall(const uint8_t *code, size_t size, size_t from)
{
    for (size_t at = (from + 3) / 4 * 4; at + 4 <= size; at += 4)
        if (arm_word(code + at) == ARM_SYSCALL)
            return at;
    return size;
}

const struct decoder *decode_for(const char *target)
{
    static const struct decoder decoders[] = {
        {"x86_64", read_x86_block, find_x86_syscall},
        {"aarch64", read_arm_block, find_arm_syscall},
    };
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (strcmp(decoders[i].target, target) == 0)
            return &decoders[i];
    return NULL;
}
