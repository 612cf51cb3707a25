// Gives the copies of functions their unwind tables, for stack traces and C++ exceptions.
#ifndef GEN_X86_FRAMES_H
#define GEN_X86_FRAMES_H

#include "gen/x86/listing.h"
#include "gen/x86/segment.h"

// Leaves uncopied each function whose tables have a form that is not known here.
void frames_check(struct listing *listing);
// Appends the tables, and last an .eh_frame_hdr for originals and copies, whose address it gives.
uint32_t frames_write(const struct listing *listing, struct segment *segment);

#endif
