// The engine's dealings with AFL++'s queue: entries that join it, and whose turn it is.
#ifndef AFL_MUTATOR_QUEUE_H
#define AFL_MUTATOR_QUEUE_H

#include "afl-mutator/engine.h"

// Takes in a file that has joined the queue. It `is_child` if it is the latest program of ours.
struct entry *queue_welcome(struct engine *engine, const char *path, bool is_child);
// The same for one that afl-fuzz starts with. It is deaf to signals then, so after a second of this
// the rest are put off.
void queue_welcome_first(struct engine *engine, const char *path);
// Welcomes the next that was put off, for half of the time at most.
void queue_catch_up(struct engine *engine);
// Starts the turn of the schedule's current entry, on which CmpLog has spent so long. Gives how
// many programs are to be made.
uint32_t queue_begin_turn(struct engine *engine, double cmplog_seconds);
// The parent of the next program: the one that AFL++ has `given`, a guest, or that of a
// burst, which also sets the partner.
struct bytes queue_choose_parent(struct engine *engine, struct bytes given);
// AFL++ will not queue a second program for code that it has seen, though the first breaks a rule
// that came later. So this writes a mended copy of each such entry to the instance's MENDED_FOLDER,
// as far as time allows.
void queue_save_mended(struct engine *engine);

#endif
