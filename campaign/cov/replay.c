// A program that breaks a rule is not run, and the harness drops the counts of one that faults.
#include "base/hash.h"
#include "base/process.h"
#include "campaign/cov/cov.h"
#include "campaign/kind.h"
#include "drivers/test_run.h"
#include "gen/compiler.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/text/text.h"
#include "runner/runner.h"

enum {
    TIMEOUT_MS = 3000, // More than afl-fuzz allows, as a coverage build is slower.
    DRIVER_TIMEOUT_MS = 10000,
};

struct replay {
    struct runner *runner;
    struct table seen;
    struct buffer bytes;
    struct prog prog;
};

// Instances copy inputs from each other and from the seeds.
static bool is_new(struct table *seen, const struct buffer *bytes)
{
    uint64_t hash = hash_bytes(bytes->data, bytes->size, 0);
    bool is_known = table_get(seen, hash);
    table_put(seen, hash, seen);
    return !is_known;
}

// Leaves the program's binary form in `bytes`.
static enum fate admit(struct replay *replay, const struct rules *rules, const char *path)
{
    struct buffer *bytes = &replay->bytes;
    if (!prog_read(&replay->prog, path, bytes->data, bytes->size, NULL) ||
        (!binary_has_magic(bytes->data, bytes->size) && !binary_encode(&replay->prog, bytes, NULL)))
        return FATE_INVALID;
    return refine_check(&replay->prog, rules, NULL) ? FATE_COUNTED : FATE_BREAKS_RULES;
}

static bool replay_file(struct cov *cov, struct replay *replay, const char *path,
                        struct error *error)
{
    struct buffer *bytes = &replay->bytes;
    enum fate fate = admit(replay, cov->rules, path);
    if (fate == FATE_COUNTED) {
        const struct shared_run *run = runner_run(
            replay->runner, (struct run_request){.bytes = bytes, .timeout_ms = TIMEOUT_MS}, error);
        if (!run)
            return false;
        if (run->outcome == OUTCOME_FAULT)
            fate = FATE_FAULTS;
        else if (run->outcome == OUTCOME_REFUSED)
            fate = FATE_INVALID;
    }
    cov->fates[fate]++;
    return true;
}

// Each process adds its counts to the profiles as it exits, which one that faults does not.
bool cov_replay_inputs(struct cov *cov, const struct file_list *inputs, struct error *error)
{
    struct test_run run = {0};
    struct table seen = {0};
    struct buffer bytes = {0};
    struct test_request request = {cov->folder, &bytes, .milliseconds = DRIVER_TIMEOUT_MS,
                                   .profiles = cov_path(cov, "profiles")};
    bool done = file_make_folder(request.profiles, error);
    for (size_t i = 0; done && i < inputs->count; i++) {
        if (!file_read(inputs->paths[i], LIMIT_FILE_SIZE, &bytes, NULL) ||
            !suite_driver_of(cov->campaign->suite, &bytes)) {
            cov->fates[FATE_INVALID]++;
        } else if (is_new(&seen, &bytes)) {
            done = test_run(&run, &request, error);
            cov->fates[run.status == 0 ? FATE_COUNTED : FATE_FAULTS]++;
        }
    }
    test_run_free(&run);
    table_free(&seen);
    buffer_free(&bytes);
    return done;
}

// Away from the runner, the harness runs no program, and only writes the profiles.
static bool write_profiles(struct cov *cov, struct error *error)
{
    struct arena *arena = &cov->campaign->arena;
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, cov_path(cov, "harness"), "/dev/null");
    // %t stands for TMPDIR, whose own '%' signs are not expanded. %m tells libraries apart.
    WORDS_ADD(arena, &command.environment, "AFL_*", "__AFL_*", SHARED_VARIABLE,
              "LLVM_PROFILE_FILE=%t/%m.profraw",
              arena_format(arena, "TMPDIR=%s", cov_path(cov, "profiles")));
    struct process_result result = {0};
    bool written =
        process_run(&command, &result, error) &&
        (result.status == 0 ||
         error_set(error,
                   "the coverage build ends with status %d as it loads or unloads; "
                   "mend its constructors and destructors:\n%s",
                   result.status, compiler_excerpt(arena, buffer_text(&result.messages))));
    process_result_free(&result);
    return written;
}

bool cov_replay_programs(struct cov *cov, const struct file_list *programs, struct error *error)
{
    struct replay replay = {.runner = runner_start(cov_path(cov, "harness"), false, error),
                            .prog = {.api = cov->campaign->api}};
    bool done = replay.runner != NULL;
    for (size_t i = 0; done && i < programs->count; i++) {
        if (!file_read(programs->paths[i], LIMIT_TEXT_SIZE, &replay.bytes, NULL))
            cov->fates[FATE_INVALID]++;
        else if (is_new(&replay.seen, &replay.bytes))
            done = replay_file(cov, &replay, programs->paths[i], error);
    }
    runner_stop(replay.runner);
    table_free(&replay.seen);
    buffer_free(&replay.bytes);
    prog_free(&replay.prog);
    return done && (cov->fates[FATE_COUNTED] == 0 || write_profiles(cov, error));
}
