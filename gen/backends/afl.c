// Coverage from the instrumentation that AFL++'s compilers put into the library.
#include "gen/backends/backend.h"

static const char *obstacle(const struct backend_choice *choice)
{
    if (choice->has_code && !(choice->libraries->uses & USES_AFL))
        return "the library has no AFL++ instrumentation; build it with CC=afl-clang-fast";
    return choice->recipe->target ? "AFL++ cannot run a library for another architecture; use a "
                                    "build without its instrumentation"
                                  : NULL;
}

const struct backend backend_afl = {
    .name = "afl",
    .obstacle = obstacle,
    .knows_edges = true,
    .runtime = "harness.o",
    .asan_runtime = "harness-asan.o",
};
