// The `cov` verb: replays the queue and the seeds on a coverage build, and reports its lines and
// branches. A program that breaks a rule is not run, and the harness drops the counts of one that
// faults.
#include "base/hash.h"
#include "base/process.h"
#include "campaign/afl/command.h"
#include "campaign/afl/instance.h"
#include "campaign/build/stage.h"
#include "campaign/cov/link.h"
#include "campaign/cov/llvm.h"
#include "cli/cli.h"
#include "drivers/test_run.h"
#include "gen/compiler.h"
#include "gen/path.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/text/text.h"
#include "runner/runner.h"
#include "runner/sharing.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_NAME "coverage.profdata"

enum {
    TIMEOUT_MS = 3000, // More than afl-fuzz allows, as a coverage build is slower.
    DRIVER_TIMEOUT_MS = 10000,
    DEEPEST_SEEDS = 8, // In folders; a link may make a loop.
};

enum fate {
    FATE_COUNTED,
    FATE_BREAKS_RULES,
    FATE_FAULTS,
    FATE_INVALID, // Not a program of this API.
    FATES,
};

struct cov {
    struct campaign campaign;
    struct stage stage;
    struct rules *rules;
    struct cov_build build;
    struct cov_tools tools;
    size_t fates[FATES];
    struct cov_report report;
};

struct replay {
    struct runner *runner;
    struct table seen; // Instances copy programs from each other and from the seeds.
    struct buffer bytes;
    struct prog prog;
};

static const char *in_stage(struct cov *cov, const char *name)
{
    return file_join(&cov->campaign.arena, cov->stage.folder, name);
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
    if (!file_read(path, LIMIT_TEXT_SIZE, bytes, NULL)) {
        cov->fates[FATE_INVALID]++;
        return true;
    }
    uint64_t hash = hash_bytes(bytes->data, bytes->size, 0);
    if (table_get(&replay->seen, hash))
        return true;
    table_put(&replay->seen, hash, replay);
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

static void list_seeds(const char *folder, unsigned depth, struct arena *arena,
                       struct file_list *list)
{
    struct file_list entries = {0};
    file_list(folder, arena, &entries);
    for (size_t i = 0; i < entries.count; i++)
        if (path_is_file(entries.paths[i]))
            ARENA_PUSH(arena, list->paths, list->count, entries.paths[i]);
        else if (depth < DEEPEST_SEEDS)
            list_seeds(entries.paths[i], depth + 1, arena, list);
}

// Each process adds its counts to the profiles as it exits, which one that faults does not.
static bool replay_inputs(struct cov *cov, const struct file_list *inputs, struct error *error)
{
    struct test_run run = {0};
    struct table seen = {0};
    struct buffer bytes = {0};
    struct test_request request = {cov->stage.folder, &bytes, .milliseconds = DRIVER_TIMEOUT_MS,
                                   .profiles = in_stage(cov, "profiles")};
    bool done = file_make_folder(request.profiles, error);
    for (size_t i = 0; done && i < inputs->count; i++) {
        if (!file_read(inputs->paths[i], LIMIT_FILE_SIZE, &bytes, NULL) ||
            !suite_driver_of(cov->campaign.suite, &bytes)) {
            cov->fates[FATE_INVALID]++;
        } else if (!table_get(&seen, hash_bytes(bytes.data, bytes.size, 0))) {
            table_put(&seen, hash_bytes(bytes.data, bytes.size, 0), &seen);
            done = test_run(&run, &request, error);
            cov->fates[run.status == 0 ? FATE_COUNTED : FATE_FAULTS]++;
        }
    }
    test_run_free(&run);
    table_free(&seen);
    buffer_free(&bytes);
    return done;
}

static bool replay_all(struct cov *cov, struct error *error)
{
    struct campaign *campaign = &cov->campaign;
    if (!instance_check_readable(campaign->out, error))
        return false;
    struct file_list programs = instance_totals(campaign->out, &campaign->arena).queue;
    list_seeds(campaign->seeds, 0, &campaign->arena, &programs);
    struct file_list instances = {0};
    file_list(campaign->out, &campaign->arena, &instances);
    for (size_t i = 0; i < instances.count; i++)
        file_list(file_join(&campaign->arena, instances.paths[i], MENDED_FOLDER), &campaign->arena,
                  &programs);
    if (campaign->suite)
        return replay_inputs(cov, &programs, error);
    struct replay replay = {.runner = runner_start(in_stage(cov, "harness"), false, error),
                            .prog = {.api = campaign->api}};
    bool done = replay.runner != NULL;
    for (size_t i = 0; done && i < programs.count; i++)
        done = replay_file(cov, &replay, programs.paths[i], error);
    runner_stop(replay.runner);
    table_free(&replay.seen);
    buffer_free(&replay.bytes);
    prog_free(&replay.prog);
    return done;
}

// Away from the runner, the harness runs no program, and only writes the profiles.
static bool write_profiles(struct cov *cov, struct error *error)
{
    struct arena *arena = &cov->campaign.arena;
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, in_stage(cov, "harness"), "/dev/null");
    // %t stands for TMPDIR, whose own '%' signs are not expanded. %m tells libraries apart.
    WORDS_ADD(arena, &command.environment, "AFL_*", "__AFL_*", SHARED_VARIABLE,
              "LLVM_PROFILE_FILE=%t/%m.profraw",
              arena_format(arena, "TMPDIR=%s", in_stage(cov, "profiles")));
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

static const char *describe_fates(struct cov *cov)
{
    const size_t *fates = cov->fates;
    return arena_format(&cov->campaign.arena,
                        "%zu counted; left out are %zu for breaking a rule, %zu for a fault, and "
                        "%zu as invalid",
                        fates[FATE_COUNTED], fates[FATE_BREAKS_RULES], fates[FATE_FAULTS],
                        fates[FATE_INVALID]);
}

static bool count(struct cov *cov, struct error *error)
{
    struct campaign *campaign = &cov->campaign;
    const char *profile = in_stage(cov, PROFILE_NAME);
    const char *kept = campaign_path(campaign, PROFILE_NAME);
    setenv(PROFILE_VARIABLE, in_stage(cov, "counters"), 1);
    setenv("LLVM_PROFILE_FILE", "/dev/null", 1);
    if (!replay_all(cov, error))
        return false;
    if (cov->fates[FATE_COUNTED] == 0)
        return error_set(error,
                         "no program in the queue or the seeds can be counted (%s); run "
                         "'callfuzz fuzz' first, and check user.rules",
                         describe_fates(cov));
    if ((campaign->api && !write_profiles(cov, error)) ||
        !cov_llvm_merge(&cov->tools, in_stage(cov, "profiles"), profile, error) ||
        !cov_llvm_report(&campaign->arena, &cov->tools, profile, &cov->build.libraries,
                         &cov->report, error))
        return false;
    if (cov->report.all.lines.covered == 0)
        return error_set(error,
                         "the programs cover no line of %s; compile the files that define the "
                         "headers' functions with -fprofile-instr-generate -fcoverage-mapping",
                         words_join(&campaign->arena, &cov->build.libraries, ", "));
    return rename(profile, kept) == 0 ||
           error_set(error, "cannot replace %s: %s", kept, strerror(errno));
}

static bool measure(struct cov *cov, const struct options *options, struct error *error)
{
    struct campaign *campaign = &cov->campaign;
    cov->rules = campaign->api ? rules_load(campaign->api, campaign->dir, error) : NULL;
    if (campaign->api && !cov->rules)
        return false;
    if (cov->rules)
        fputs(buffer_text(&cov->rules->warnings), stderr);
    bool done = stage_open(&cov->stage, options->dir, error) &&
                cov_link(campaign,
                         &(struct request){.libraries = options->libraries, .flags = options->rest},
                         cov->stage.folder, &cov->build, error) &&
                cov_llvm_find(&campaign->arena, cov->build.llvm_version, &cov->tools, error) &&
                count(cov, error);
    stage_close(&cov->stage);
    rules_free(cov->rules);
    return done;
}

static json_t *counts_json(const struct cov_file *file)
{
    return json_pack("{s{sI sI} s{sI sI}}", "lines", "covered", file->lines.covered, "total",
                     file->lines.total, "branches", "covered", file->branches.covered, "total",
                     file->branches.total);
}

static void print_json(const struct cov *cov)
{
    static const char *const fate_keys[FATES] = {"counted", "break_rules", "fault", "invalid"};
    json_t *all = counts_json(&cov->report.all);
    json_t *programs = json_object();
    for (int fate = 0; fate < FATES; fate++)
        json_object_set_new(programs, fate_keys[fate], json_integer((json_int_t)cov->fates[fate]));
    json_object_set_new(all, "programs", programs);
    json_t *files = json_array();
    for (size_t i = 0; i < cov->report.file_count; i++) {
        json_t *file = counts_json(&cov->report.files[i]);
        json_object_set_new(file, "file", json_string(cov->report.files[i].name));
        json_array_append_new(files, file);
    }
    json_object_set_new(all, "files", files);
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(all);
}

static void print_count(struct cov_count count)
{
    printf("%7lld of %-7lld", count.covered, count.total);
    if (count.total)
        printf("%5.1f%%  ", 100.0 * (double)count.covered / (double)count.total);
    else
        printf("%6s  ", "-");
}

static void print_row(const struct cov_file *file)
{
    print_count(file->lines);
    print_count(file->branches);
    puts(file->name);
}

static void print_text(struct cov *cov, const char *dir)
{
    printf("%24s  %24s  %s\n", "Lines", "Branches", "File");
    for (size_t i = 0; i < cov->report.file_count; i++)
        print_row(&cov->report.files[i]);
    print_row(&cov->report.all);
    printf("\nPrograms: %s.\n", describe_fates(cov));

    struct arena *arena = &cov->campaign.arena;
    const struct words *libraries = &cov->build.libraries;
    struct command show = {0};
    WORDS_ADD(arena, &show.argv, file_name(cov->tools.cov), "show", "-instr-profile",
              file_join(arena, dir, PROFILE_NAME), libraries->items[0]);
    for (size_t i = 1; i < libraries->count; i++)
        WORDS_ADD(arena, &show.argv, "-object", libraries->items[i]);
    printf("To see each line: %s\n", afl_command_text(arena, &show));
}

static enum exit_status verb_cov(struct options *options, struct error *error)
{
    if (options->libraries.count == 0) {
        error_format(error, "no coverage build is given; compile the library with clang "
                            "-fprofile-instr-generate -fcoverage-mapping, and name it with -l");
        return EXIT_FAILED;
    }
    struct cov cov = {0};
    if (!campaign_open_any(&cov.campaign, options->dir, error))
        return EXIT_FAILED;
    bool done = measure(&cov, options, error);
    if (done && options->json)
        print_json(&cov);
    else if (done)
        print_text(&cov, options->dir);
    campaign_close(&cov.campaign);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct verb cov_verb = {
    .name = "cov",
    .need = NEEDS_LIBRARY,
    .summary = "count the lines and branches that the queue covers, on a coverage build",
    .usage = "DIR (-l COVERAGE_BUILD)... [--json] [-- LINK FLAGS]",
    .example = "work -l coverage/libfoo.so",
    .options = "library json env allow-read no-sandbox fork",
    .operands = {1, 1},
    .takes_rest = true,
    .run = verb_cov,
};
