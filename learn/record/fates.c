#include "learn/record/fates.h"

const struct fate_info fate_info[FATE_KEPT] = {
    [FATE_STRAY] = {"unknown_handle", "It has a handle that no recorded call gave"},
    [FATE_IN_CALLBACK] = {"in_callback", "A callback made it, inside another call"},
    [FATE_FULL] = {"full", "The recording was full; record the rest of the tests apart"},
    [FATE_UNREADABLE] = {"unreadable", "The memory of its process cannot be read"},
    [FATE_TOO_LARGE] = {"too_large", "With the calls that it needs, it is too large for a program"},
    [FATE_FAULTS] = {"faults", "Its program faults when replayed"},
    [FATE_FAILS] = {"fails", "A call in its program fails, though that worked in the test"},
    [FATE_ENDS] = {"ends_early",
                   "Its program ends early, as by an error handler or a freed object"},
    [FATE_SLOW] = {"slow", "Its program is too slow to fuzz"},
    [FATE_UNTRACKED] = {"not_tracked", "The function is private, or the rules leave it untracked"},
    [FATE_PAUSED] = {"frequent", "Its place in the test makes so many calls that few are recorded"},
    [FATE_GIVEN_UP] = {"given_up", "The last calls from its place in the test gave no seed"},
    [FATE_REPEATED] = {"repeated", "It repeats an earlier call"},
    [FATE_REDUNDANT] = {"nothing_new", "It covers nothing new"},
};

uint64_t fate_counts_total(const struct fate_counts *counts)
{
    uint64_t total = 0;
    for (enum fate fate = 0; fate < FATES; fate++)
        total += counts->calls[fate];
    return total;
}
