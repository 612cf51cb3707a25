// The parts of the runtime that is linked with a library's rewritten tests.
#ifndef DRIVERS_RUNTIME_RUNTIME_H
#define DRIVERS_RUNTIME_RUNTIME_H

#include "base/hook.h"
#include "protocol/driver.h"

#pragma GCC visibility push(default)
#define CALLFUZZ_IS_RUNTIME
#include "drivers/runtime/hooks.h"

extern const struct driver_table callfuzz_table; // Generated.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
#pragma GCC visibility pop

// notes.c
_Noreturn void runtime_quit(const char *why);
// Takes its settings from the environment. Without them nothing is noted.
void notes_open(void);
bool notes_are_open(void);
// The home of a test whose constants are to be noted, else NULL.
const char *notes_recording(void);
void notes_add(enum note_kind kind, uint32_t id, const void *data, size_t size);

// known.c
struct known {
    const struct callfuzz_framework *framework;
    const char *name, *key;
    size_t name_size;
    unsigned line;
    unsigned long handle;
    const struct driver *driver; // NULL for one that was left out.
};

void known_list(void); // Notes each.
const struct known *known_find(struct field_bytes name);

// entry.c
void entry_start(void);
// Whether the latest input left the process unfit for another.
bool entry_is_spent(void);

// checks.c: runs a test so that a failed check can leave it.
void checks_run(const struct callfuzz_framework *framework, const char *name, unsigned long handle);
// Leaves the test's present stage, unless that has happened before; then the whole test.
void checks_end(void);

// values.c
// `driver` may be NULL, for a test that is run as it is.
void values_begin(const struct driver *driver, const struct field_bytes *fields, size_t count);
void values_end(void);
// What stands in for a data file's contents, or NULL.
const struct slot_value *values_of_file(const char *path, uint32_t *slot);

// files.c
// Empties the scratch folder, and goes to the test's home.
void files_begin(const char *home);
void files_end(void);

// faults.c: from now on a fault is noted, and SIGALRM as the end of the time.
void faults_watch(void);

#endif
