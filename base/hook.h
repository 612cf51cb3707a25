// For code that shares a process with the library under test.
#ifndef BASE_HOOK_H
#define BASE_HOOK_H

// Marks a name that other modules bind to: one of the C library's that we replace, or a hook.
#define HOOK __attribute__((visibility("default")))
// This one gives way to a sanitizer's or a static library's own.
#define WEAK_HOOK HOOK __attribute__((weak))
// Another name for a hook in the same file.
#define SAME_AS(name) __attribute__((alias(#name)))
#define CALLER __builtin_return_address(0)

#endif
