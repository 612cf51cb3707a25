// Where the x86-64 calling convention puts arguments and results.
#ifndef LEARN_RECORD_CAPTURE_ABI_H
#define LEARN_RECORD_CAPTURE_ABI_H

#include "api/api.h"
#include "learn/record/capture/remote.h"
#include "protocol/tap.h"

// A value in the test's memory, with a copy of its bytes.
struct datum {
    const struct type *type;
    const uint8_t *bytes;
    uint64_t address; // 0 if it is spread over registers.
};

// Goes through the arguments of one call in order.
struct abi {
    const struct remote *remote; // NULL when only counting.
    const struct tap_message *message;
    unsigned words, vectors;
    uint64_t stack;
};

struct abi abi_start(const struct remote *remote, const struct tap_message *message,
                     const struct type *result);
// What cannot be read is zero.
struct datum abi_next(struct abi *abi, struct arena *arena, const struct type *type);
struct datum abi_result(const struct remote *remote, const struct tap_message *message,
                        struct arena *arena, const struct type *type);

// The bytes that a call passes on the stack; if it is variadic, enough for any usual call.
uint64_t abi_stack_of_function(const struct function *function);
uint64_t abi_stack_of_callback(const struct type *function);

// An integer's or a pointer's value, extended to 64 bits.
uint64_t datum_bits(struct datum datum);
// A field of a struct, or an element of an array. A bit-field gets bytes of its own.
struct datum datum_part(struct arena *arena, struct datum whole, uint32_t step);

#endif
