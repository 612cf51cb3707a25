// The C library's ways of leaving a call, replaced so that each ends just the program, and its ways
// of changing the process for good, replaced so that we notice.
#ifndef HARNESS_SYSTEM_HOOKS_H
#define HARNESS_SYSTEM_HOOKS_H

// Call it before any constructor.
void hooks_start(void);
// This is the process that starts the library, and must not exit as it does.
void hooks_note_process(void);
// Call it after callfuzz_init.
void hooks_catch_exit(void);
// From here on, a jmp_buf that was set earlier is stale.
void hooks_begin_call(void);
// Tells a sanitizer that frames are about to be dropped.
void hooks_drop_frames(void);

#endif
