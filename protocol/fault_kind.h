// The kinds of fault, and what holds for each. Other code asks for a trait, and names a kind only
// to raise it or to treat that one kind specially.
#ifndef PROTOCOL_FAULT_KIND_H
#define PROTOCOL_FAULT_KIND_H

#include <stdbool.h>
#include <stdint.h>

// A new kind goes last, since these numbers are hashed into the names of a campaign's files.
enum fault_kind {
    FAULT_NONE,
    FAULT_NULL,    // An access near address 0, or a call to it.
    FAULT_OVERRUN, // An access to the guard page after one of the program's objects.
    FAULT_SEGV,    // Any other bad access.
    FAULT_STACK,   // The stack ran out.
    FAULT_DIVIDE,
    FAULT_TRAP,     // An illegal instruction or a trap.
    FAULT_ABORT,    // abort(), or a failed assertion in the library.
    FAULT_BAD_FREE, // Of memory that malloc did not give; `object` says if it is the program's.
    FAULT_DOUBLE_FREE,
    FAULT_USE_AFTER_FREE,
    FAULT_HEAP_OVERFLOW, // Past a block that the library allocated.
    FAULT_SANITIZER,     // Any other report from a sanitizer.
    FAULT_TIMEOUT,
    FAULT_MEMORY,   // A call asked for more memory than a program may have.
    FAULT_EXPECTED, // A fatal assert of the program's.
    FAULT_LOST,     // The process died and left no record.
    FAULT_LEAK,
    FAULT_UNINITIALISED, // The call does something else when fresh memory holds other bytes.
    FAULT_ROUND_TRIP,    // An `assert same` or `alike` of the program's.
    FAULT_KINDS,
};

enum fault_trait {
    FAULT_IS_COST = 1 << 0,          // Something ran out; nothing was touched wrongly.
    FAULT_IS_OUR_LIMIT = 1 << 1,     // A cost that the harness stopped, so not a crash.
    FAULT_STOPS_ANYWHERE = 1 << 2,   // Its place differs from run to run.
    FAULT_IS_BARE_SIGNAL = 1 << 3,   // A jump to a wrong address can end as any of these.
    FAULT_IS_DELIBERATE = 1 << 4,    // A check in the library failed.
    FAULT_IS_STRAY_ACCESS = 1 << 5,  // It may turn out to be past one of the program's objects.
    FAULT_HAS_BOUNDS = 1 << 6,       // It missed an object or a block whose size is known.
    FAULT_IS_OF_LIFETIME = 1 << 7,   // Memory was freed wrongly, or used afterwards.
    FAULT_IS_OF_HEAP = 1 << 8,       // Its address is in or near a heap block.
    FAULT_NEEDS_SANITIZER = 1 << 9,  // Without one, a reproducer may not show it.
    FAULT_TEACHES_NOTHING = 1 << 10, // No rule is sought for it.
    FAULT_IS_SILENT = 1 << 11,       // The call returns as usual, and only a check of ours tells.
};

struct fault_kind_info {
    const char *name;   // In JSON and in the names of files.
    const char *noun;   // For the harness's own messages.
    const char *phrase; // What the call did. NULL where `fault_describe` gives the particulars.
    unsigned traits;
    const char *asan_name; // AddressSanitizer's name for it, if it has one.
};

static const struct fault_kind_info fault_kinds[FAULT_KINDS] = {
    [FAULT_NONE] = {"none", "no fault", "killed the process", .traits = 0},
    [FAULT_NULL] = {"null-access", "null pointer", .traits = FAULT_IS_BARE_SIGNAL},
    [FAULT_OVERRUN] = {"buffer-overrun", "overrun of an argument", .traits = FAULT_HAS_BOUNDS},
    [FAULT_SEGV] = {"wild-access", "bad access",
                    .traits = FAULT_IS_BARE_SIGNAL | FAULT_IS_STRAY_ACCESS},
    [FAULT_STACK] = {"stack-overflow", "stack overflow", "ran out of stack",
                     .traits = FAULT_IS_COST | FAULT_STOPS_ANYWHERE},
    [FAULT_DIVIDE] = {"division", "arithmetic error",
                      "divided by zero, or overflowed in a division",
                      .traits = FAULT_IS_BARE_SIGNAL},
    [FAULT_TRAP] = {"trap", "trap", "hit a trap or an illegal instruction",
                    .traits = FAULT_IS_BARE_SIGNAL | FAULT_IS_DELIBERATE},
    [FAULT_ABORT] = {"abort", "abort", "aborted", .traits = FAULT_IS_DELIBERATE},
    [FAULT_BAD_FREE] = {"bad-free", "free of memory that malloc did not give",
                        "freed memory that malloc did not give",
                        .traits = FAULT_IS_OF_HEAP | FAULT_IS_OF_LIFETIME, .asan_name = "bad-free"},
    [FAULT_DOUBLE_FREE] = {"double-free", "double free", "freed a block twice",
                           .traits =
                               FAULT_IS_OF_HEAP | FAULT_IS_OF_LIFETIME | FAULT_NEEDS_SANITIZER,
                           .asan_name = "double-free"},
    [FAULT_USE_AFTER_FREE] = {"use-after-free", "use after free", "used freed memory",
                              .traits =
                                  FAULT_IS_OF_HEAP | FAULT_IS_OF_LIFETIME | FAULT_NEEDS_SANITIZER,
                              .asan_name = "heap-use-after-free"},
    [FAULT_HEAP_OVERFLOW] = {"heap-overflow", "heap overflow", "went past a heap block",
                             .traits = FAULT_IS_OF_HEAP | FAULT_IS_STRAY_ACCESS | FAULT_HAS_BOUNDS |
                                       FAULT_NEEDS_SANITIZER,
                             .asan_name = "heap-buffer-overflow"},
    [FAULT_SANITIZER] = {"sanitizer", "sanitizer report", "was stopped by a sanitizer",
                         .traits = 0},
    [FAULT_TIMEOUT] = {"hang", "time-out", "did not return in time",
                       .traits = FAULT_IS_COST | FAULT_IS_OUR_LIMIT | FAULT_STOPS_ANYWHERE},
    [FAULT_MEMORY] = {"out-of-memory", "too much memory",
                      .traits = FAULT_IS_COST | FAULT_IS_OUR_LIMIT},
    [FAULT_EXPECTED] = {"broken-assert", "failed assert statement",
                        "gave a result that an assert forbids", .traits = FAULT_TEACHES_NOTHING},
    [FAULT_LOST] = {"crash", "crash", "killed the process", .traits = FAULT_TEACHES_NOTHING},
    [FAULT_LEAK] = {"leak", "leak", .traits = FAULT_TEACHES_NOTHING | FAULT_IS_SILENT},
    [FAULT_UNINITIALISED] = {"uninitialised", "use of uninitialised memory",
                             .traits = FAULT_TEACHES_NOTHING | FAULT_IS_SILENT},
    [FAULT_ROUND_TRIP] = {"round-trip", "failed round trip", "did not give back what went in",
                          .traits = FAULT_TEACHES_NOTHING | FAULT_IS_SILENT},
};

// The library under test can overwrite a record, so `kind` may be any number.
static inline const struct fault_kind_info *fault_kind_info(uint32_t kind)
{
    return &fault_kinds[kind < FAULT_KINDS ? kind : FAULT_LOST];
}

static inline const char *fault_kind_name(uint32_t kind)
{
    return fault_kind_info(kind)->name;
}

static inline bool fault_kind_has(uint32_t kind, enum fault_trait trait)
{
    return fault_kind_info(kind)->traits & trait;
}

// Without <string.h>, which the hooks that replace its functions must not see.
static inline enum fault_kind fault_kind_from_asan(const char *name)
{
    for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        if (fault_kinds[kind].asan_name && __builtin_strcmp(name, fault_kinds[kind].asan_name) == 0)
            return kind;
    return FAULT_SANITIZER;
}

#endif
