// The test, an archive and a sanitizer's runtime all lie in the harness, so a frame is known by its
// source file, and without one by its name.
#include "drivers/triage/culprit.h"

#include "base/file.h"
#include "base/suffixes.h"
#include "drivers/build/rewrite.h"
#include "drivers/frameworks.h"
#include "gen/path.h"

#include <dlfcn.h>
#include <string.h>

#define SYSTEM_FILES                                                                               \
    "*/include/c++/* /usr/include/*-linux-* */compiler-rt/* *drivers/runtime/* */" RUNTIME_FOLDER  \
    "/hooks.h */" RUNTIME_FOLDER "/*.cc"
#define SYSTEM_NAMES                                                                               \
    "_* std::* testing::* boost::* operator?new* operator?delete* printf_common* "                 \
    "*InterceptorCommon*"

enum owner {
    OWNER_SYSTEM,
    OWNER_LIBRARY,
    OWNER_TEST,
};

static bool is_test_file(const struct suite *suite, const char *file, struct arena *arena)
{
    const char *real = path_real(arena, file);
    for (size_t i = 0; i < suite->source_count; i++)
        if (suite_path_ends(suite->sources[i]->path, file) ||
            words_contain(&suite->sources[i]->headers, real))
            return true;
    const char *last =
        arena_format(arena, "%s/%s", file_name(path_folder(arena, real)), file_name(file));
    return words_match(last, INCLUDED_FILES) &&
           words_match(last, "test/* tests/* testing/* unittest*/* */*[Tt]est* */*[Mm]ock* */tct*");
}

static bool is_tested_module(const struct words *libraries, const char *module)
{
    for (size_t i = 0; i < libraries->count; i++) {
        const char *name = file_name(libraries->items[i]), *end = strstr(name, ".so");
        if (end && strncmp(name, module, (size_t)(end - name) + strlen(".so")) == 0)
            return true;
    }
    return false;
}

static enum owner owner_of(const struct suite *suite, const struct words *libraries,
                           const struct frame *frame, struct arena *arena)
{
    if (words_match(frame->file, SYSTEM_FILES) || frameworks_own(frame->file))
        return OWNER_SYSTEM;
    if (strcmp(frame->module, "harness") != 0)
        return is_tested_module(libraries, frame->module) && !words_match(frame->function, "std::*")
                   ? OWNER_LIBRARY
                   : OWNER_SYSTEM;
    if (*frame->file)
        return is_test_file(suite, frame->file, arena) ? OWNER_TEST : OWNER_LIBRARY;
    // A sanitizer defines functions of the C library.
    Dl_info home = {0};
    bool is_libc =
        dladdr(dlsym(RTLD_DEFAULT, frame->function), &home) && strstr(home.dli_fname, "/libc.so");
    return !*frame->function || is_libc || words_match(frame->function, SYSTEM_NAMES)
               ? OWNER_SYSTEM
               : OWNER_LIBRARY;
}

// Up to the test's innermost frame.
static struct stack read_stack(const struct suite *suite, const struct words *libraries,
                               struct symbols *symbols, const struct test_run *run,
                               struct arena *arena)
{
    struct stack stack = {0};
    for (size_t i = 0; i < run->frame_count; i++) {
        struct shared_fault one = {.frame_count = 1, .frames = {run->frames[i]}};
        one.frames[0].module[sizeof one.frames[0].module - 1] = 0;
        struct stack place = symbols_resolve(symbols, &one, arena);
        for (uint32_t j = 0; j < place.count; j++) {
            enum owner owner = owner_of(suite, libraries, &place.frames[j], arena);
            place.frames[j].in_library = owner == OWNER_LIBRARY;
            ARENA_PUSH(arena, stack.frames, stack.count, place.frames[j]);
            if (owner == OWNER_TEST)
                return stack;
        }
    }
    return stack;
}

struct culprit culprit_find(const struct suite *suite, const struct words *libraries,
                            struct symbols *symbols, const struct test_run *run,
                            struct arena *arena)
{
    struct culprit culprit = {.cause.stack = read_stack(suite, libraries, symbols, run, arena)};
    struct cause *cause = &culprit.cause;
    const struct frame *inner = NULL, *outer = NULL;
    for (uint32_t i = 0; i < cause->stack.count; i++) {
        const struct frame *frame = &cause->stack.frames[i];
        culprit.is_assertion |= strstr(frame->function, "__assert_fail") != NULL;
        inner = !inner && frame->in_library ? frame : inner;
        outer = frame->in_library ? frame : outer;
    }
    culprit.is_in_library = inner;
    if (!inner && cause->stack.count)
        inner = outer = &cause->stack.frames[cause->stack.count - 1];
    uint32_t kind = run->fault.kind;
    if (fault_kind_has(kind, FAULT_STOPS_ANYWHERE))
        inner =
            kind == FAULT_STACK && cause_cycle(&cause->stack) ? cause_cycle(&cause->stack) : outer;
    cause->function = outer && *outer->function ? outer->function : "unknown";
    cause_locate(cause, inner, &run->fault, arena);
    return culprit;
}
