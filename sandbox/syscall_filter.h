// The seccomp half of the sandbox: an allow-list of system calls.
#ifndef SANDBOX_SYSCALL_FILTER_H
#define SANDBOX_SYSCALL_FILTER_H

#include <stdbool.h>

// Filters the calls of this process for good. It needs PR_SET_NO_NEW_PRIVS, and leaves the choice
// of which files may be opened, made and removed to Landlock. On failure errno is set.
bool syscall_filter_install(bool is_server);
// Denies only sockets that are not local, and with `changes` all that would change a file.
bool syscall_filter_deny(bool changes);

#endif
