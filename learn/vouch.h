// What the recorded tests vouch for. Their calls ran cleanly, and their authors meant them to be
// legal. Only the programs that were kept as seeds are known, so a "no" here forbids nothing.
#ifndef LEARN_VOUCH_H
#define LEARN_VOUCH_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

#define VOUCH_SEED_PREFIX "test-"

struct learner;

struct recorded_test {
    struct prog prog;
    const char *path;
};

struct recorded_tests {
    struct recorded_test **items;
    uint32_t count;
};

// A learner's. It reads the seeds when it is first asked.
struct vouch {
    bool is_loaded;
    struct arena arena;
    struct recorded_tests all;
    struct table by_function;
};

// After this, the seeds are read again.
void vouch_free(struct vouch *vouch);
// Those that call a function, or for NULL all of them.
struct recorded_tests vouch_tests(struct learner *learner, const struct function *function);

// Whether a test passes this very integer, or NULL, at a path from one of a function's arguments.
bool vouch_for_number(struct learner *learner, const struct function *function,
                      const struct rule_path *path, uint64_t bits);
bool vouch_for_null(struct learner *learner, const struct function *function,
                    const struct rule_path *path);
// Widens `*low` and `*high` to all the integers that tests pass there.
void vouch_widen(struct learner *learner, const struct function *function,
                 const struct rule_path *path, __int128 *low, __int128 *high);
// Whether a test calls `second` on an object that an earlier call of `first` made or was given.
bool vouch_for_order(struct learner *learner, const struct function *first,
                     const struct function *second);

#endif
