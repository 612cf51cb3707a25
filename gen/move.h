// Where a campaign's files are after it has been moved or copied. Each folder above the campaign
// may have come along, and then what was in it is looked for at the same place in the new one.
#ifndef GEN_MOVE_H
#define GEN_MOVE_H

#include "base/words.h"

// A zeroed one is no move.
struct move {
    // The campaign's folder and those above it, nearest first, as they were and as they are.
    struct words old, new;
    bool has_project; // Some of its files came along.
};

// A folder came along if one of the `files` in it is found at its new place, or if the folder above
// it came along. So one that is missing from a copy is missed, and not taken from the original.
struct move move_find(struct arena *arena, const char *from, const char *to,
                      const struct words *files);
// A path, or a flag with paths in it, as it is after the move. The word may be NULL.
const char *move_word(struct arena *arena, const struct move *move, const char *word);
void move_words(struct arena *arena, const struct move *move, struct words *words);

// For a path that a file may still have from before the move, such as a library's run path: the
// word as it is after the move if that names something, and else as it was.
const char *move_if_there(struct arena *arena, const struct move *move, const char *word);
// Makes `earlier` lead to where things are after `move` as well.
void move_chain(struct arena *arena, struct move *earlier, const struct move *move);

#endif
