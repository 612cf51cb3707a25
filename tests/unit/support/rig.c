// Each rig has a temporary folder of its own, so that suites can run side by side.
#include "tests/unit/support/rig.h"

#include "base/process.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>

#define FIXTURES "tests/fixtures/harness"

static void run_command(const struct command *command)
{
    struct error error = {""};
    struct process_result result = {0};
    if (!process_run(command, &result, &error) || result.status != 0)
        fail_msg("%s: %s%s", command->argv.items[0], error.text, buffer_text(&result.messages));
    process_result_free(&result);
}

static const char *compiler_of(const struct rig *rig)
{
    return rig->kind == RIG_ARM      ? "aarch64-linux-gnu-gcc"
           : rig->kind >= RIG_NATIVE ? "clang"
                                     : "afl-clang-fast";
}

static const char *build_library(struct rig *rig, const char *fixture, const char *flags)
{
    struct arena *arena = &rig->arena;
    bool is_static = rig->kind == RIG_STATIC;
    const char *output =
        arena_format(arena, "%s/lib%s.%s", rig->folder, basename(fixture), is_static ? "o" : "so");
    struct command compile = {0}, archive = {0};
    WORDS_ADD(arena, &compile.argv, compiler_of(rig), "-D_GNU_SOURCE",
              arena_format(arena, FIXTURES "/%s.c", fixture), "-o", output);
    assert_true(words_split(arena, &compile.argv, flags));
    if (is_static)
        WORDS_ADD(arena, &compile.argv, "-c", "-fcommon", "-fno-pic");
    else
        WORDS_ADD(arena, &compile.argv, "-shared", "-fPIC", "-lm");
    if (rig->kind == RIG_ASAN)
        words_add(arena, &compile.argv, "-fsanitize=address");
    run_command(&compile);
    if (!is_static)
        return output;
    const char *library = arena_format(arena, "%s/lib%s.a", rig->folder, fixture);
    WORDS_ADD(arena, &archive.argv, "ar", "rcs", library, output);
    run_command(&archive);
    return library;
}

void rig_open(struct rig *rig, enum rig_kind kind)
{
    rig_open_fixture(rig, kind, "rough", "-O0 -fstack-protector-strong");
}

void rig_open_fixture(struct rig *rig, enum rig_kind kind, const char *fixture, const char *flags)
{
    *rig = (struct rig){.kind = kind};
    struct arena *arena = &rig->arena;
    rig->folder = mkdtemp(arena_format(arena, "/tmp/callfuzz-rig-XXXXXX"));
    assert_non_null(rig->folder);
    const char *build = getenv("CALLFUZZ_BUILD");
    const char *campaign = arena_format(arena, "%s/work", rig->folder);
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, arena_format(arena, "%s/callfuzz", build ? build : "build"),
              "build", "-o", campaign, "-H", arena_format(arena, FIXTURES "/%s.h", fixture), "-l",
              build_library(rig, fixture, flags), "--cc", compiler_of(rig), "--backend",
              kind >= RIG_QEMU     ? "qemu"
              : kind == RIG_NATIVE ? "native"
                                   : "afl");
    run_command(&command);

    struct error error = {""};
    rig->campaign = campaign;
    rig->runtime = arena_format(arena, "%s/runtime", build ? build : "build");
    rig->harness = arena_format(arena, "%s/harness", campaign);
    rig->api = api_load(arena_format(arena, "%s/api.json", campaign), &error);
    setenv(FORK_VARIABLE, kind == RIG_FORKING ? "1" : "0", 1);
    rig->runner = runner_start(rig->harness, false, &error);
    unsetenv(FORK_VARIABLE);
    if (!rig->api || !rig->runner)
        fail_msg("%s", error.text);
}

void rig_close(struct rig *rig)
{
    struct command command = {0};
    runner_stop(rig->runner);
    WORDS_ADD(&rig->arena, &command.argv, "rm", "-r", rig->folder);
    run_command(&command);
    api_free(rig->api);
    buffer_free(&rig->binary);
    arena_free(&rig->arena);
}

void rig_pack(struct rig *rig, const char *text)
{
    struct error error = {""};
    struct prog prog = {.api = rig->api};
    if (!text_parse(&prog, "program", text, strlen(text), &error) ||
        !binary_encode(&prog, &rig->binary, &error))
        fail_msg("%s\nin: %s", error.text, text);
    prog_free(&prog);
}

const struct shared_run *rig_run_binary(struct rig *rig, unsigned flags, uint32_t timeout_ms)
{
    struct error error = {""};
    struct run_request request = {.bytes = &rig->binary, .flags = flags | RUN_TRACED, timeout_ms};
    const struct shared_run *run = runner_run(rig->runner, request, &error);
    if (!run) {
        fail_msg("%s", error.text);
        abort();
    }
    return run;
}

const struct shared_run *rig_run(struct rig *rig, const char *text)
{
    rig_pack(rig, text);
    return rig_run_binary(rig, RUN_OBSERVE | RUN_HOLDERS, RIG_TIMEOUT_MS);
}

const char *rig_deed(struct rig *rig, const char *deed)
{
    return arena_format(&rig->arena, "<0> load enum deed = %s\n<1> call act ? (<0>)", deed);
}

const struct shared_event *rig_event(const struct shared_run *run, enum event_kind kind,
                                     uint32_t call)
{
    for (uint32_t i = run->event_count; i-- > 0;)
        if (run->events[i].kind == kind && run->events[i].call == call)
            return &run->events[i];
    return NULL;
}

int64_t rig_result(struct rig *rig, const char *text)
{
    const struct shared_run *run = rig_run(rig, text);
    for (uint32_t i = run->event_count; run->outcome == OUTCOME_DONE && i-- > 0;)
        if (run->events[i].kind == EVENT_RESULT)
            return (int64_t)run->events[i].value;
    fail_msg("outcome %u, fault %u (%s) at statement %u of: %s", run->outcome, run->fault.kind,
             run->fault.message, run->statement, text);
    return 0;
}
