// A harness for a library in tests/fixtures/harness, made by `callfuzz build`, and a runner for it.
#ifndef TESTS_SUPPORT_RIG_H
#define TESTS_SUPPORT_RIG_H

#include "api/api.h"
#include "base/buffer.h"
#include "runner/runner.h"

enum rig_kind {
    RIG_SHARED,
    RIG_FORKING, // The same, with the reset switched off.
    RIG_STATIC,  // An archive with COMMON symbols, for a program at a fixed address.
    RIG_ASAN,
    RIG_NATIVE, // Without instrumentation, and always run in its rewritten form.
    RIG_QEMU,   // The same, but under the plugin.
    RIG_ARM,    // The same, for aarch64.
};

enum {
    RIG_TIMEOUT_MS = 1000,
};

struct rig {
    enum rig_kind kind;
    struct arena arena;
    const char *folder;
    const char *campaign, *runtime, *harness;
    struct api *api;
    struct runner *runner;
    struct buffer binary; // The latest program.
};

// These fail the test if they cannot do their job.
void rig_open(struct rig *rig, enum rig_kind kind); // For rough.c.
void rig_open_fixture(struct rig *rig, enum rig_kind kind, const char *fixture, const char *flags);
void rig_close(struct rig *rig);
// Turns text into `rig->binary`.
void rig_pack(struct rig *rig, const char *text);
const struct shared_run *rig_run_binary(struct rig *rig, unsigned flags, uint32_t timeout_ms);
// Both, with events.
const struct shared_run *rig_run(struct rig *rig, const char *text);
// The text of a program that does one deed, in statement 1.
const char *rig_deed(struct rig *rig, const char *deed);

// The last event of a kind in a call, or NULL.
const struct shared_event *rig_event(const struct shared_run *run, enum event_kind kind,
                                     uint32_t call);
// What the last call returned, in a program that must run to its end.
int64_t rig_result(struct rig *rig, const char *text);

#endif
