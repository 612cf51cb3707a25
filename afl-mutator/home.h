// A mutator's place in afl-fuzz.
#ifndef MUTATOR_HOME_H
#define MUTATOR_HOME_H

// The campaign folder is the one that this library was loaded from. The caller frees it.
char *home_find(void);
// Ends afl-fuzz with this message.
_Noreturn void home_give_up(const char *why);

#endif
