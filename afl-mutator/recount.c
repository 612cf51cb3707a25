#include "afl-mutator/recount.h"

#include "base/warning.h"

#include <string.h>

enum {
    LEAST_RISES = 6, // In a row.
    MOST_LOOKS = 64,
};

bool recount_seek(struct recount *recount)
{
    if (recount->counter || recount->looks == MOST_LOOKS)
        return false;
    uint32_t found = 0, place = 0;
    for (uint32_t i = 0; i < RECOUNT_WORDS; i++) {
        recount->rises[i] = recount->state[i] == recount->before[i] + 1 ? recount->rises[i] + 1 : 0;
        found += recount->rises[i] >= LEAST_RISES;
        place = recount->rises[i] >= LEAST_RISES ? i : place;
    }
    memcpy(recount->before, recount->state, sizeof recount->before);
    if (found == 1)
        recount->counter = &recount->state[place];
    else if (++recount->looks == MOST_LOOKS)
        warning_print("afl-fuzz will count only the programs that are new");
    return !recount->counter;
}

void recount_add(const struct recount *recount, int64_t programs)
{
    if (recount->counter)
        *recount->counter += (uint64_t)programs;
}
