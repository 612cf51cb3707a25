#include "project/step.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/plain.h"
#include "protocol/tap.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SIGNALLED = 128,
    LIMIT_LOG_SIZE = 256 << 20,
    SHOWN_LINES = 8,
    SHOWN_WIDTH = 200,
};

static const struct {
    const char *name, *purpose, *compiler, *flags;
} variants[VARIANTS] = {
    [VARIANT_SANITISED] = {"sanitised", "with AddressSanitizer", "afl-clang-fast",
                           "-O1 -fsanitize=address -fno-omit-frame-pointer -U_FORTIFY_SOURCE"},
    [VARIANT_FAST] = {"fast", "for speed", "afl-clang-fast", "-O2"},
    // AFL++'s compiler defines the macro for the other two.
    [VARIANT_COVERAGE] = {"coverage", "for coverage and its tests", "clang",
                          "-O0 -fprofile-instr-generate -fcoverage-mapping "
                          "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION=1"},
};

const char *step_home(const struct project *project, enum variant variant)
{
    return project_path(project, variants[variant].name);
}

const char *step_purpose(enum variant variant)
{
    return variants[variant].purpose;
}

struct words step_flags(const struct project *project, enum variant variant)
{
    struct arena *arena = project->arena;
    const char *home = step_home(project, variant);
    struct words flags = {0};
    words_split(arena, &flags, variants[variant].flags);
    // So findings and coverage name the user's own files.
    WORDS_ADD(arena, &flags, "-g", "-fPIC", "-Qunused-arguments",
              arena_format(arena, "-ffile-prefix-map=%s/tree=%s", home, project->folder),
              arena_format(arena, "-ffile-prefix-map=../tree=%s", project->folder));
    if (variant == VARIANT_COVERAGE)
        WORDS_ADD(arena, &flags, arena_format(arena, "-fpatchable-function-entry=%d", TAP_PADDING),
                  "-gen-cdb-fragment-path", file_join(arena, home, "commands"));
    words_add_all(arena, &flags, &project->given.flags);
    return flags;
}

static const char *step_log(const struct step *step)
{
    return project_path(step->project, arena_format(step->project->arena, "logs/%s-%s-%s.log",
                                                    variants[step->variant].name,
                                                    step->project->system, step->name));
}

struct command step_command(const struct step *step)
{
    const struct project *project = step->project;
    struct arena *arena = project->arena;
    const char *home = step_home(project, step->variant);
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, file_join(arena, project->runtime, "project/confine"),
              project_path(project, ""), arena_format(arena, "%u", step->seconds),
              file_join(arena, project->runtime, "project/step.sh"), home, step_log(step),
              project->system, step->name);
    words_add_all(arena, &command.argv, &project->configure);
    WORDS_ADD(arena, &command.environment, "AFL_USE_*", "AFL_LLVM_*",
              arena_format(arena, "CALLFUZZ_BUILD_CC=%s", variants[step->variant].compiler),
              arena_format(arena, "CALLFUZZ_BUILD_FLAGS=%s/flags", home), "AFL_LLVM_CMPLOG=1");
    return command;
}

bool step_was_stopped(int status)
{
    return status == SIGNALLED + SIGINT || status == SIGNALLED + SIGTERM ||
           status == SIGNALLED + SIGHUP;
}

// From the first error, or else the end.
static const char *excerpt(struct arena *arena, const char *log)
{
    struct buffer text = {0};
    struct words lines = {0}, shown = {0};
    size_t first = SIZE_MAX;
    file_read(log, LIMIT_LOG_SIZE, &text, NULL);
    for (char *rest = buffer_finish(&text, arena), *line; (line = strsep(&rest, "\n"));) {
        if (first == SIZE_MAX && words_match(line, "*error:* *ERROR:* CMake?Error* *:?not?found"))
            first = lines.count;
        if (*line)
            words_add(arena, &lines, line);
    }
    first = first < lines.count ? first : lines.count - MIN_OF(lines.count, SHOWN_LINES);
    for (size_t i = first; i < MIN_OF(first + SHOWN_LINES, lines.count); i++)
        words_add(arena, &shown,
                  plain_text(arena, arena_format(arena, "  %.*s", SHOWN_WIDTH, lines.items[i])));
    return words_join(arena, &shown, "\n");
}

bool step_run(const struct step *step, struct error *error)
{
    struct command command = step_command(step);
    const char *log = step_log(step);
    double start = clock_now();
    pid_t pid = 0;
    fprintf(stderr, "  %s", step->name);
    unlink(log);
    if (!file_make_folder(project_path(step->project, "logs"), error) ||
        !process_start(&command, STDERR_FILENO, STDERR_FILENO, &pid, error))
        return false;
    int status = process_wait(pid);
    bool is_done = status == 0 || status == SIGNALLED + SIGALRM;
    fprintf(stderr, is_done ? ": %.1f s\n" : ": failed after %.1f s\n", clock_now() - start);
    return is_done ||
           error_set(error, "the step '%s' of the build %s failed; see %s\n%s", step->name,
                     step_purpose(step->variant), log, excerpt(step->project->arena, log));
}
