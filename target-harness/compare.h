// Logs what the library gives to strcmp, memcmp and their kin, in a program whose driver asks.
#ifndef HARNESS_COMPARE_H
#define HARNESS_COMPARE_H

// Call it before anything compares strings.
void compare_start(void);

#endif
