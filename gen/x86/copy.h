// Writes the copies of functions, which count their edges.
#ifndef GEN_X86_COPY_H
#define GEN_X86_COPY_H

#include "gen/x86/listing.h"
#include "gen/x86/segment.h"

// Appends the code and its tables, and notes in the listing where all has gone. `origins` gets a
// `struct native_pair` for each instruction. `*counters` is the next one's number.
void copy_routines(struct listing *listing, struct segment *segment, struct buffer *origins,
                   uint32_t *counters);

#endif
