// The instructions of an image's functions, how they lead to each other, and which functions can
// safely be copied.
#ifndef GEN_X86_LISTING_H
#define GEN_X86_LISTING_H

#include "gen/x86/image.h"

enum step_kind {
    STEP_PLAIN,
    STEP_PADDING,
    STEP_CALL,
    STEP_FAR_CALL,     // Through a register or memory.
    STEP_BRANCH,       // A conditional jump,
    STEP_SHORT_BRANCH, // and one of those with no long form, such as `loop`.
    // Nothing runs on past these.
    STEP_JUMP,
    STEP_DISPATCH, // Through a register or a table.
    STEP_STOP,
};

// The flags are those that counting would change.
enum flag_use {
    FLAGS_KEPT,
    FLAGS_READ,
    FLAGS_REPLACED,
};

struct step {
    uint32_t at;
    uint32_t target;  // Of a direct jump or call, or of an operand that is relative to the code.
    uint32_t copy;    // Where its copy starts, with any counting before it.
    uint32_t routine; // Its index.
    uint8_t length, kind, flag_use;
    uint8_t operand_at; // The offset of such an operand's distance, or of a dispatch's ModRM; or 0.
    uint8_t detail;     // A branch's opcode, or the bits X and B of a dispatch's REX.
    uint8_t ways_in;    // By jumps and from the step before, up to 2.
    bool starts_block;
    bool is_listed;     // A table, a symbol or code with no unwind table may lead here.
    bool is_pointed_at; // By an operand.
    bool is_code;       // Something leads here. Otherwise it may be data.
};

struct routine {
    const struct image_function *function;
    struct step *first, *end;
    uint32_t copy_end;
    bool is_copied;
    bool has_dispatch;
    bool is_open;  // Its original may be entered in the middle.
    bool has_data; // Something points just behind its first byte, or reads that.
};

struct listing {
    const struct image *image;
    struct routine *routines; // One for each of the image's functions.
    struct step *steps;
    size_t step_count;
};

void listing_make(struct listing *listing, const struct image *image);
void listing_free(struct listing *listing);

// The step that starts at the address in a routine that is copied, or NULL.
struct step *listing_copied(const struct listing *listing, uint32_t address);
// Where the copy of a place in a routine is, which may be its end.
uint32_t listing_copy_of(const struct listing *listing, const struct routine *routine,
                         uint32_t address);
// Whether the flags may be read from this step on, before they are set anew.
bool listing_needs_flags(const struct listing *listing, const struct step *step);
// Whether its first bytes can be replaced by a jump.
bool listing_can_divert(const struct listing *listing, const struct routine *routine);

#endif
