// One run of the drivers' harness, and what it reported.
#ifndef DRIVERS_TEST_RUN_H
#define DRIVERS_TEST_RUN_H

#include "base/process.h"
#include "protocol/driver.h"
#include "protocol/shared.h"

struct note {
    enum note_kind kind;
    uint32_t id;
    const uint8_t *data; // A NUL follows it.
    size_t size;
};

// A zeroed run is empty.
struct test_run {
    struct arena arena;
    struct note *notes;
    size_t count;
    unsigned passes;           // How often the test ended with no failure so far.
    const char *failure;       // The first failed check, or NULL.
    struct shared_fault fault; // Of no kind if there was none.
    const struct shared_frame *frames;
    size_t frame_count;
    uint32_t microseconds;
    int status;
    const char *last_words; // Of its standard error.
};

struct test_request {
    const char *dir;            // Of the harness.
    const struct buffer *input; // NULL to list the tests.
    const char *recording;      // A home, to have the constants noted; else NULL.
    unsigned milliseconds;
    bool twice;
    const char *profiles; // A folder for the counts of a coverage build, or NULL.
};

// Replaces the run. False only when the harness cannot be run.
bool test_run(struct test_run *run, const struct test_request *request, struct error *error);
void test_run_free(struct test_run *run);
// NULL if there is none.
const struct note *test_run_find(const struct test_run *run, enum note_kind kind, uint32_t id);
// Why a test that did not pass did not, as a clause.
const char *test_run_explain(const struct test_run *run, struct arena *arena);

#endif
