// The threads that a program starts take turns: one runs until it has to wait, and then the next.
// So the program takes the same path each time, a deadlock is known at once, time passes only when
// all wait, and the threads can be ended for a reset.
//
// All of this is called by the thread whose turn it is, but for threads_release.
#ifndef HARNESS_SYSTEM_THREADS_H
#define HARNESS_SYSTEM_THREADS_H

#include "target-harness/system/syscall.h"

#define NO_DEADLINE INT64_MAX

enum {
    // In place of a futex's address:
    WAIT_FOR_NOTHING,
    WAIT_FOR_DESCRIPTORS,
};

// Makes a call of `clone` for a new thread, which has the next turn. If it cannot take turns, the
// call is to be repeated.
long threads_start(struct syscall *call);
// Call it for each system call. It shows that the latest thread is under way.
void threads_note_call(void);
// Ends this thread. The first thread's end is the program's.
_Noreturn void threads_exit(void);
bool threads_are_several(void);

// Lets others run until one wakes `address`, which gives 0, or until the deadline, which gives
// -ETIMEDOUT. If neither can come, the program ends as blocked. The call may have to be repeated.
long threads_wait(struct syscall *call, uintptr_t address, int64_t deadline);
// Gives how many it woke.
long threads_wake(uintptr_t address, long most);
// As a call returns: lets the others do what they have been given, also after a few sleeps.
void threads_settle(void);

// Goes up with each turn.
uint64_t threads_turn(void);
// Whether another thread could run, if the present one let it.
bool threads_have_work(void);
// From now on all run at once, as the kernel sees fit.
void threads_release(void);

// Ends all but the first thread, which then concludes the program. So in another it does not
// return, unless the process is to retire anyway.
void threads_stop(enum outcome outcome);

#endif
