// The engine's dealings with AFL++'s queue.
#ifndef AFL_MUTATOR_QUEUE_H
#define AFL_MUTATOR_QUEUE_H

#include "afl-mutator/engine.h"

// Takes in a file that has joined the queue. One that is not of our making becomes an entry.
void queue_welcome(struct engine *engine, const char *path);
// The same for one that afl-fuzz starts with. It is deaf to signals then, so after a second of this
// the rest are put off.
void queue_welcome_first(struct engine *engine, const char *path);
// Welcomes those that were put off, for half of the time at most.
void queue_catch_up(struct engine *engine);
// AFL++ will not queue a second program for code that it has seen, though the first breaks a rule
// that came later. So this writes a mended copy of each such entry to the instance's MENDED_FOLDER,
// as far as time allows.
void queue_save_mended(struct engine *engine);

#endif
