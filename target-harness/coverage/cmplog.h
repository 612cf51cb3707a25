// A library built for CmpLog calls AFL++'s runtime before each comparison. In callfuzz's own runs,
// those calls are turned aside, into the log that the mutator reads.
#ifndef HARNESS_COVERAGE_CMPLOG_H
#define HARNESS_COVERAGE_CMPLOG_H

// Call it once, in a process that no fuzzer drives.
void cmplog_divert(void);
// Gives what `__afl_cmp_map` must be for the library to make the calls; NULL if not diverted.
void *cmplog_switch(void);

#endif
