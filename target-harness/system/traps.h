// QEMU has no syscall user dispatch. In its place, each system call instruction of the C library is
// overwritten with an illegal one, which raises SIGILL.
#ifndef HARNESS_SYSTEM_TRAPS_H
#define HARNESS_SYSTEM_TRAPS_H

#include <stdbool.h>
#include <stdint.h>

// Finds the instructions, with the plugin's help. False without that.
bool traps_find(void);
// Sets every trap, or puts every instruction back.
void traps_switch(bool on);
bool traps_include(uintptr_t pc);

#endif
