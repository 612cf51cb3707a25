// What a test framework's adapter gives the runtime, and what it may call.
#ifndef CALLFUZZ_FRAMEWORK_H
#define CALLFUZZ_FRAMEWORK_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
#define CALLFUZZ_IS_RUNTIME
#include "hooks.h"

struct callfuzz_framework {
    void (*start)(void); // Calls callfuzz_add for each test.
    // Its set-up, body and tear-down.
    void (*run)(const char *name, unsigned long handle);
    void (*end)(void); // Leaves the one of those three that is running.
    bool ends_by_jump; // Not by an exception.
};

extern const struct callfuzz_framework callfuzz_gtest, callfuzz_boost, callfuzz_tct;

// `key` is the name of the test's class or function. `line` is 0 if that alone tells it apart.
void callfuzz_add(const struct callfuzz_framework *framework, const char *name, const char *key,
                  unsigned line, unsigned long handle);
// For std::terminate: if it came of `end`, as in a destructor, this leaves the whole test.
void callfuzz_rescue(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
