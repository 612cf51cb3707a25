// Keeps learned.rules in step among the processes of one campaign folder, and with other machines,
// whose rules arrive inside their instances' folders in out/.
#ifndef LEARN_EXCHANGE_H
#define LEARN_EXCHANGE_H

#include "learn/rule_history.h"

struct exchange {
    struct api *api;
    const char *dir;
    const char *instance; // Gets a copy of the result, to travel with its queue. May be NULL.
    // The caller's rules at its last exchange, and now. Only the difference counts, so a caller
    // that is behind undoes nothing.
    const struct rule_history *before, *after;
};

// Adds to `merged` the rules that learned.rules has afterwards.
bool exchange_rules(const struct exchange *exchange, struct rule_history *merged,
                    struct error *error);
// A number that changes with any file that an exchange reads. It is quick.
uint64_t exchange_stamp(const char *dir, const char *instance);

#endif
