// Coverage from the instrumentation that AFL++'s compilers put into the library.
#include "base/file.h"
#include "base/warning.h"
#include "gen/backends/backend.h"
#include "gen/lib_links.h"
#include "gen/x86/rewrite.h"

static const char *obstacle(const struct backend_choice *choice)
{
    if (choice->has_code && !(choice->libraries->uses & USES_AFL))
        return "the library has no AFL++ instrumentation; build it with CC=afl-clang-fast";
    return choice->recipe->target ? "AFL++ cannot run a library for another architecture; use a "
                                    "build without its instrumentation"
                                  : NULL;
}

// Some versions of AFL++ leave out functions of C++, which then count their edges as the native
// back end has them do.
static bool set_up(const struct link_job *job, struct error *error)
{
    const char *folder = file_join(job->arena, job->folder, LIB_LINKS_COUNTED);
    uint32_t counters = 0;
    for (size_t i = 0; job->recipe->cxx_standard && i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        if (!library->is_tested || !library->load_name)
            continue;
        if (!file_make_folder(folder, error))
            return false;
        struct error failure;
        if (!rewrite_library(library->binary.path, REWRITE_BLIND,
                             file_join(job->arena, folder, file_name(library->load_name)),
                             &counters, &failure))
            warning_print("AFL++ has left functions that take a std::string without coverage, and "
                          "%s; build it with AFL_LLVM_INSTRUMENT=NATIVE",
                          failure.text);
    }
    return true;
}

const struct backend backend_afl = {
    .name = "afl",
    .obstacle = obstacle,
    .knows_edges = true,
    .runtime = "harness.o",
    .asan_runtime = "harness-asan.o",
    .set_up = set_up,
};
