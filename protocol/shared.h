// The memory that the harness shares with whoever drives it: the mutator inside afl-fuzz, or the
// runner. The driver makes it, and passes a descriptor for it in the variable SHARED_VARIABLE.
//
// Every field has a fixed width. The library under test can scribble on all of it, so a reader
// bounds each count and terminates each string before use.
#ifndef PROTOCOL_SHARED_H
#define PROTOCOL_SHARED_H

#include "protocol/batch.h"
#include "protocol/comparisons.h"
#include "protocol/exact.h"
#include "protocol/fault_kind.h"
#include "protocol/needs.h"
#include "protocol/outcome.h"
#include "protocol/scrutiny.h"
#include "protocol/wire.h"

#define SHARED_VARIABLE "CALLFUZZ_SHARED"
// Set to 1, these switch off the sandbox and the reset in place.
#define NO_SANDBOX_VARIABLE "CALLFUZZ_NO_SANDBOX"
#define FORK_VARIABLE "CALLFUZZ_FORK"
// Names the file in which a harness adds up the counters of a coverage build.
#define PROFILE_VARIABLE "CALLFUZZ_PROFILE"

enum {
    SHARED_MAP_SIZE = 1 << 16,
    SHARED_MAP_SLACK =
        64, // Versions of AFL++'s runtime differ in what they add to the last location.
    SHARED_FRAMES = 16,
    SHARED_FAULTS = 64,
    SHARED_EVENTS = 16384,
    SHARED_EVENT_BYTES = 64,
    SHARED_OUTPUTS = 4,
    SHARED_OUTPUT_SIZE = 16 << 10,
    NO_STATEMENT = 0xffff,
    MEMORY_LIMIT = 256 << 20, // What a program may hold at one time, besides its calls' needs.
};

// The map starts with the harness's own marks. A refused input, and one whose fault is held, leave
// only the first two, so they never look like new coverage.
enum {
    MARK_RUNTIME = 0,   // AFL++'s runtime always sets it, and afl-showmap hides it.
    MARK_INPUT = 1,     // Set for every input.
    MARK_PROGRAM = 2,   // The input was a program.
    MARK_FUNCTIONS = 3, // Plus a function's id modulo FUNCTION_MARKS: a tracked call returned.
    FUNCTION_MARKS = 8192,
};

// A harness that is given RUNNER_ARGUMENT talks to the runner on a socket, in `runner_message`s.
// It forks a worker to run programs, and another each time that one ends.
#define RUNNER_ARGUMENT "--runner"

enum {
    RUNNER_SOCKET = 200,
    RUNNER_ERRORS = 201, // Takes the place of standard error once the harness has started.
    RUNNER_SHARED = 202,
};

// These are unlike anything that a library would write.
enum runner_word {
    // To the worker:
    RUNNER_RUN = 0x5cf2a100, // The program in `input`. `value` numbers the request.
    RUNNER_QUIT,
    RUNNER_BATCH, // As RUNNER_RUN, for the programs in `batch`.
    // To the runner:
    RUNNER_READY, // From a new worker, whose process id is `value`.
    RUNNER_DONE,  // The worker has run the program, and can run another.
    RUNNER_ENDED, // The worker is gone; `value` is its wait status.
};

struct runner_message {
    uint32_t word;
    uint32_t value;
};

struct shared_frame {
    uint64_t offset;     // From the module's load address, as addr2line wants it.
    uint32_t in_library; // In the code under test, not in libc, a sanitizer or the harness.
    char module[60];     // The file's name, without folders.
};

// In what two runs of a call differ.
enum aspect {
    ASPECT_NONE,
    ASPECT_END,     // Whether it returns.
    ASPECT_VALUE,   // Its result, or an object that it wrote to.
    ASPECT_POINTEE, // The struct that such a value points to,
    ASPECT_TEXT,    // or the string.
    ASPECT_OUTPUT,  // What it prints, or writes to a file.
    ASPECT_PATH,    // Only the code that runs.
    ASPECTS,
};

#define TERMINATE_MESSAGE "an exception ended in std::terminate"

struct shared_fault {
    uint32_t kind;
    uint32_t signal;
    uint32_t statement;
    uint32_t round, part; // If that is a loop: which round, and which statement of its body.
    // A callback's body had returned, and `statement` is its last call.
    uint32_t is_after_body;
    uint32_t is_write;
    // For FAULT_MEMORY, the size asked for; for a leak, all the bytes lost; and for uninitialised
    // memory, the size of its block.
    uint64_t address;
    uint64_t pc;
    uint32_t object;       // The statement whose object was overrun or freed, or NO_STATEMENT.
    uint32_t object_size;  // In bytes. With no object, that of the heap block, if one is known.
    uint32_t freer;        // The id, plus 1, of the API function that freed that block; else 0.
    int64_t object_offset; // Of `address`, from that object's start.
    uint32_t denials;      // As in `struct shared_run`.
    uint32_t failure;      // An `enum failure`: what the program had made fail.
    // The block that is lost or uninitialised, by its number, and the statement that allocated it.
    // The frames are then those of its allocation.
    uint32_t allocation, allocator;
    uint64_t throwers;    // The statement_bit of each call in which an exception was thrown.
    uint32_t aspect;      // `object`, its offset and its size then say which bytes differ.
    uint32_t frame_count; // Innermost first, ending at the API function.
    struct shared_frame frames[SHARED_FRAMES];
    char message[256]; // An assertion's text, or a sanitizer's name for the error.
};

// Statements share these, so one that is set tells only what may be so.
static inline uint64_t statement_bit(uint32_t statement)
{
    return UINT64_C(1) << statement % 64;
}

// Where a pointer points.
enum origin {
    ORIGIN_NULL,
    ORIGIN_HEAP, // A live block; `other` is the statement during which it was allocated.
    ORIGIN_FREED,
    ORIGIN_STATIC, // A module's code or data, or a block from before the program began.
    ORIGIN_OBJECT, // The object of statement `other`.
    ORIGIN_UNKNOWN,
};

enum path_use {
    PATH_EXAMINED,
    PATH_OPENED,
    PATH_ENTERED, // Only a folder would do.
};

// Events are recorded only on request, in the order in which they happen. `call` is the running
// statement.
enum event_kind {
    // Before a call, for each argument, `subject` being its position; and after the call returns,
    // with its result, also when that is void. `bytes` starts the value. For a pointer, `origin`,
    // `other`, `offset` and `extent` describe what it points into, and `bytes` instead starts that
    // memory, as far as it can be read. For an integer or null result, `other` is errno if the call
    // set it.
    EVENT_ARGUMENT,
    EVENT_RESULT,
    // After a call returns: it changed the object of statement `subject`, described likewise.
    EVENT_WROTE,
    // The call freed the block that the pointer held by statement `subject` pointed into.
    EVENT_FREED,
    // After a call returns: heap or static memory that did not before now holds a pointer to the
    // block that argument `subject` points into, or to the object that it points into. `origin`
    // and `other` say where the holder lies.
    EVENT_KEPT,
    // The call tried to open or examine a path, whose end is in `bytes`. `value` is 1 for writing,
    // and `other` is an `enum path_use`.
    EVENT_PATH,
    // The call passed descriptor `value`, which statement `subject` opened, to the kernel. `other`
    // is 1 if only a socket would do.
    EVENT_DESCRIPTOR,
    // The call ran the stub of a callback loaded by statement `subject`, with behaviour `value`.
    EVENT_CALLBACK,
    // The loop `call` is about to make call `subject` again, whose events follow.
    EVENT_REPEAT,
    EVENT_KINDS,
};

struct shared_event {
    uint8_t kind;
    uint8_t origin;
    uint16_t call;
    uint16_t subject;
    uint16_t other;
    uint64_t value;  // An integer, extended to 64 bits, or a pointer.
    uint32_t offset; // Into the block or object.
    uint32_t extent; // The size of the block or object; 0 when unknown.
    uint32_t size;   // Of `bytes`.
    // With a fill: where `contents` has the whole value, or what a pointer leads to.
    uint32_t content, content_size;
    uint32_t has_thrown; // For a result: there is none, as the call ended in an exception.
    uint64_t output;     // Likewise, for a result: a hash of all that has been printed or written.
    uint8_t bytes[SHARED_EVENT_BYTES];
};

// What the library wrote, in a program that ran to its end.
struct shared_outputs {
    uint32_t count;
    struct {
        uint32_t size;
        uint8_t bytes[SHARED_OUTPUT_SIZE];
    } items[SHARED_OUTPUTS];
};

// How the latest program ended.
struct shared_run {
    uint32_t outcome;
    uint32_t statement;        // Where, unless it was done or refused.
    uint32_t denials;          // Of files and variables, since the library was loaded.
    uint64_t allocated;        // Bytes that the library asked for, in all.
    struct shared_fault fault; // For OUTCOME_FAULT. A refusal has its reason in `message`.
    struct exact_report exact;
    uint32_t allocations;       // How many there were, if any scrutiny was asked for.
    struct shared_fault traced; // Only its frames, its statement and its address count.
    uint32_t chance_count;      // Of the last tracked call.
    struct chance_to_fail chances[SCRUTINY_CHANCES];
    uint32_t cost_count; // On request, the cost of each call that returned, outside loops.
    struct cost costs[LIMIT_STATEMENTS];
    uint32_t event_count;
    struct shared_event events[SHARED_EVENTS];
    uint32_t content_size;
    uint8_t contents[SCRUTINY_CONTENTS];
};

struct shared_input {
    uint32_t size;
    uint8_t data[LIMIT_FILE_SIZE];
};

// The fields are in the order of their writers.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct shared {
    // Written by the driver.
    uint32_t version;
    uint32_t timeout_ms; // Of processor time, for one program, times `slowdown`. 0 for none.
    uint32_t observe;    // Whether to record events.
    uint32_t holders;    // Whether those include EVENT_KEPT, for which all memory is searched.
    uint32_t compare;    // Whether to add to `comparisons`.
    uint32_t gather;     // Whether to fill in `outputs`.
    uint32_t measure; // Whether to fill in `costs`, and allow as much memory as any call may need.
    struct exact_plan exact;
    struct scrutiny scrutiny;
    // Once `slow_ms` has reached this, a program ends quietly at a slow call. 0 for never.
    uint64_t slow_limit_ms;
    // Under afl-fuzz a fault is kept in `held` and does not kill, unless the input hashes to this
    // (hash_bytes, seed 0).
    uint64_t fatal_input;
    struct needs needs;

    // Written by the harness as it starts.
    uint32_t map_size;
    uint32_t contexts;
    uint32_t first_edge; // Each context has an equal share of the map from here on.
    uint32_t batch_map_size;
    uint32_t slowdown; // 1, or more with a sanitizer or under QEMU.
    uint32_t has_sanitizer;

    // Written by the harness after each program.
    uint64_t outcomes[OUTCOMES];
    uint64_t retired;           // Programs after which the process could not be used again.
    uint32_t started, finished; // The runner's latest requests to get so far.
    uint32_t starter;           // The process id of the worker that started that one.
    uint64_t slow_ms;           // What calls that need time have taken so far.
    struct shared_run run;
    struct comparisons comparisons;
    struct shared_outputs outputs;

    // Under afl-fuzz: fault number n, from 0, is in held[n % SHARED_FAULTS].
    uint64_t held_count;
    struct {
        struct shared_fault fault;
        struct shared_input input;
    } held[SHARED_FAULTS];

    // Under the runner, in place of AFL++'s own segments.
    struct shared_input input;
    uint8_t map[SHARED_MAP_SIZE];
    struct shared_batch batch;
};

// A harness from another build of callfuzz must not read this memory by another layout.
#define SHARED_VERSION ((uint32_t)(1 + sizeof(struct shared) * 31 + offsetof(struct shared, run)))

#endif
