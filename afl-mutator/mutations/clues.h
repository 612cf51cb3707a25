// What the library compared while it ran a program, as hints for changing that program's values.
#ifndef AFL_MUTATOR_MUTATIONS_CLUES_H
#define AFL_MUTATOR_MUTATIONS_CLUES_H

#include "base/rng.h"
#include "prog/prog.h"
#include "protocol/comparisons.h"

// The library saw `seen`, and compared it with `wanted`. Numbers have their low byte first.
struct clue {
    bool is_number;
    uint8_t seen_size, wanted_size;
    uint8_t places;      // In which the program holds what was seen, up to a limit.
    uint32_t pair, site; // Where its uses are counted.
    uint32_t rank;       // Those with less are tried first.
    uint8_t seen[COMPARISON_BYTES], wanted[COMPARISON_BYTES];
};

enum {
    CLUE_KINDS = 1 << 18,
};

// A zeroed set is empty.
struct clues {
    struct clue matched[2 * COMPARISONS]; // The program holds what was seen.
    struct clue loose[2 * COMPARISONS];   // It does not, or that is unknown.
    // Two numbers that it does not hold. Most are counters or addresses, and some are state.
    struct clue stray[2 * COMPARISONS];
    uint32_t matched_count, loose_count, stray_count;
    uint32_t places;      // About how many tries the matched ones need in all.
    uint32_t next, tries; // The matched one in hand, and how often it has been tried.
    // How often a site has been tried with one wanted value, and with any, over all programs. Both
    // are by hash.
    uint16_t pair_uses[CLUE_KINDS], site_uses[CLUE_KINDS];
};

void clues_gather(struct clues *clues, const struct comparisons *log, const struct prog *prog,
                  struct rng *rng);
// Each in turn, once for each of its places. There must be one.
const struct clue *clues_next_matched(struct clues *clues);
// A loose or a stray one; NULL if there is none.
const struct clue *clues_pick_unheld(const struct clues *clues, struct rng *rng);
// In how many places a value holds what was seen.
uint32_t clue_count(const struct clue *clue, const struct value *value);
// How many integers in a zeroed value of this type are wide enough for what was wanted.
uint32_t clue_count_blanks(const struct clue *clue, const struct type *type);
// Whether it was the length of these bytes that was seen, and more were wanted.
bool clue_is_length(const struct clue *clue, const struct value *value);
// The offset of one of those places in a value's bytes, and whether a number there is reversed.
uint32_t clue_place(const struct clue *clue, const struct value *value, uint32_t which,
                    bool *is_reversed);
// A number's bits.
uint64_t clue_number(const uint8_t *bytes, uint8_t size);

#endif
