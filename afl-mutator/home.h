// A mutator's place in afl-fuzz.
#ifndef AFL_MUTATOR_HOME_H
#define AFL_MUTATOR_HOME_H

#include <stdint.h>

// The campaign folder is the one that this library was loaded from. The caller frees it.
char *home_find(void);
// The folder of this instance of afl-fuzz. NULL in AFL++'s other tools, which load mutators too.
const char *home_instance(void);
// Ends afl-fuzz with this message.
_Noreturn void home_give_up(const char *why);
// Adds a row to the log of the instance in `out`, from which `fuzz` shows its speed.
void home_log(const char *out, uint64_t runs, uint64_t faults);

#endif
