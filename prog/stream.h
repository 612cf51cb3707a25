// A stream made of callbacks: those that read, seek, skip, tell and measure one array of bytes.
#ifndef PROG_STREAM_H
#define PROG_STREAM_H

#include "prog/prog.h"

// Whether some callback of the program has a behaviour that passes the test, and acts on `array`.
// NULL stands for any array.
bool stream_has(const struct prog *prog, const struct stmt *array, bool (*test)(uint8_t behaviour));

#endif
