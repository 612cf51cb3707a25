// Confinement: no network, no other programs, no signals to other processes, and no files but the
// system's and those that are named. What is denied fails with an errno.
#ifndef SANDBOX_SANDBOX_H
#define SANDBOX_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Set to a number, this caps the version of Landlock in use, to behave as on an older kernel.
#define LANDLOCK_ABI_VARIABLE "CALLFUZZ_LANDLOCK_ABI"

// A harness confines itself twice, and both hold from then on.
enum sandbox_stage {
    SANDBOX_SERVER, // Before any constructor. It may still attach a fuzzer's memory, and fork.
    SANDBOX_WORKER, // After the last fork.
};

// The descriptors on which `shutdown` has an effect: the far ends of a program's sockets go there.
enum {
    SANDBOX_FIRST_PEER = 128,
    SANDBOX_PEERS = 64,
};

enum sandbox_right {
    SANDBOX_LIST = 'l', // The names in folders.
    SANDBOX_READ = 'r',
    SANDBOX_WRITE = 'w',
    SANDBOX_SERVER_WRITE = 's', // A worker does not have it.
};

// It holds no pointer, so that QEMU's plugin can read a guest's.
struct sandbox {
    uint32_t stage;
    int32_t newest_landlock;
    uint32_t may_lack_landlock; // On such a system, nothing can then be written at all.
    uint32_t size;
    char grants[4 << 20]; // Each is a right, an absolute path and a NUL.
};

// Starts a sandbox that grants only the system's libraries and shared data.
void sandbox_plan(struct sandbox *sandbox);
// Adds a file, or a folder with all beneath it. False if there is no room.
bool sandbox_grant(struct sandbox *sandbox, enum sandbox_right right, const char *path);

// Confines the calling process for good. It does not allocate. On failure `why` says what the
// system lacks.
//
// Descriptors that are already open keep their rights: the caller closes those that a library
// must not write to. LeakSanitizer's check at exit needs a new process, so it has to be off.
bool sandbox_enter(const struct sandbox *sandbox, char *why, size_t size);
// A looser confinement, for a project's own build and tests. They may read and run anything, but
// write only to `folder`.
bool sandbox_enter_command(const char *folder, bool is_offline, char *why, size_t size);

#endif
