// What the recorder, inside a test, shares with `callfuzz record`.
//
// The recorder knows no types. It stops a thread on each side of a call and says where the
// registers are; callfuzz reads those, and whatever they lead to, from outside. For x86-64 only.
#ifndef PROTOCOL_TAP_H
#define PROTOCOL_TAP_H

#define TAP_ENTRY_SIZE 16 // Of each entry's code.
#define TAP_RELAYS 128    // The first entries stand in for callbacks; the API's functions follow.
#define TAP_PADDING 16    // The least N of -fpatchable-function-entry=N.

// Offsets in `struct tap_frame`.
#define TAP_WORDS 0
#define TAP_VECTORS 48
#define TAP_RESULT_WORDS 176
#define TAP_RESULT_VECTORS 192
#define TAP_VECTOR_COUNT 224
#define TAP_ENTRY 232
#define TAP_STACK 240
#define TAP_STACK_SIZE 248
#define TAP_TARGET 256
#define TAP_FRAME_SIZE 288

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

struct tap_frame {
    uint64_t words[6];
    uint64_t vectors[8][2];
    uint64_t result_words[2];
    uint64_t result_vectors[2][2];
    uint64_t vector_count; // For a variadic function.
    uint64_t entry;
    uint64_t stack;      // The address of the first argument that is not in a register.
    uint64_t stack_size; // Of those arguments.
    uint64_t target;     // The function that is really called.
    uint64_t caller;
    uint64_t seal; // Tells a frame that is in use from what a longjmp has left behind.
    uint64_t is_reported;
};

_Static_assert(offsetof(struct tap_frame, result_words) == TAP_RESULT_WORDS &&
                   offsetof(struct tap_frame, vector_count) == TAP_VECTOR_COUNT &&
                   offsetof(struct tap_frame, target) == TAP_TARGET &&
                   sizeof(struct tap_frame) == TAP_FRAME_SIZE,
               "the assembly code needs these offsets");

// callfuzz fills these in. A zero target marks one that is free.
struct tap_relay {
    uint64_t target, stack_size;
};

enum tap_event {
    TAP_ENTER,
    TAP_LEAVE, // Of an API function or of a relay.
};

struct tap_message {
    uint64_t event;
    uint64_t image;  // Changes when the process runs another program.
    uint64_t relays; // The address of the array of them.
    uint64_t entries;
    uint64_t address; // Of the frame.
    struct tap_frame frame;
};

struct tap_reply {
    uint64_t pause; // So many further calls from this place are not to be reported.
};

// As a pause: callfuzz cannot take this call, nor any later one.
#define TAP_STOP UINT64_MAX

// Why a call of the test's is not reported.
enum tap_miss {
    TAP_MISS_PAUSED,
    TAP_MISS_STOPPED,
    TAP_MISS_IN_CALLBACK,
    TAP_MISSES,
};

// The recorder counts those in a file, which has one of these for each function.
struct tap_misses {
    uint64_t calls[TAP_MISSES];
};

#endif
#endif
