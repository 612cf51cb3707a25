// Counts of lines and branches, for a library that was built with -fprofile-instr-generate. These
// functions do nothing unless PROFILE_VARIABLE is set.
#ifndef HARNESS_COVERAGE_PROFILE_H
#define HARNESS_COVERAGE_PROFILE_H

#include "protocol/shared.h"
#include "sandbox/sandbox.h"

// Lets the harness write the totals and the profile, which are in one folder.
void profile_allow(struct sandbox *sandbox);
// Call it after callfuzz_init. A harness that `runs_programs` adds their counts to the totals. Any
// other hands the totals to LLVM's runtime, and exits so that it writes them.
void profile_start(bool runs_programs);
// Takes the counts of the program that has just ended.
void profile_end_program(enum outcome outcome);
// Adds all that workers have counted to this process's own counters.
void profile_collect(void);

#endif
