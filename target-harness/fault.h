// Making the record of a fault in `run.fault`.
#ifndef HARNESS_FAULT_H
#define HARNESS_FAULT_H

#include "target-harness/run.h"

// Starts a record with no frames. `message` may be NULL.
void fault_note(enum fault_kind kind, const void *address, const char *message);
void fault_add_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Adds the library's frames from this thread's stack. A damaged stack makes it fault, and then the
// signal handler, seeing fault_is_unwinding, ends the program with the frames found so far.
void fault_unwind(void);
bool fault_is_unwinding(void);
// After fault_unwind, for a library that has aborted or raised a signal. That is no fault if an
// exported function did it whose name says that it reports errors.
_Noreturn void fault_end_on_purpose(void);

// Notes, unwinds and ends the program. Outside a program it ends the process.
_Noreturn void fault_raise(enum fault_kind kind, const void *address, const char *message);
// Ends the program unless it may have `size` more bytes.
void fault_check_memory(size_t size);

// One line about the record, on standard error.
void fault_print(void);

#endif
