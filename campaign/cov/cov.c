#include "campaign/cov/cov.h"

#include "base/process.h"
#include "campaign/build/stage.h"
#include "campaign/kind.h"
#include "prog/rules/rules.h"
#include "protocol/shared.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *cov_path(struct cov *cov, const char *name)
{
    return file_join(&cov->campaign->arena, cov->folder, name);
}

static bool replay_all(struct cov *cov, struct error *error)
{
    struct file_list inputs = {0};
    return campaign_list_inputs(cov->campaign, &inputs, error) &&
           cov->campaign->kind->replay_for_cov(cov, &inputs, error);
}

const char *cov_describe_fates(struct cov *cov)
{
    const size_t *fates = cov->fates;
    return arena_format(&cov->campaign->arena,
                        "%zu counted; left out are %zu for breaking a rule, %zu for a fault, and "
                        "%zu as invalid",
                        fates[FATE_COUNTED], fates[FATE_BREAKS_RULES], fates[FATE_FAULTS],
                        fates[FATE_INVALID]);
}

// llvm-cov misreads a member of an archive that does not start at a multiple of 8 bytes.
static struct words unpack_archives(struct cov *cov)
{
    struct arena *arena = &cov->campaign->arena;
    struct process_result result = {0};
    struct words objects = {0};
    for (size_t i = 0; i < cov->libraries.count; i++) {
        const char *library = cov->libraries.items[i],
                   *object = cov_path(cov, arena_format(arena, "%zu.o", i));
        struct command command = {0};
        WORDS_ADD(arena, &command.argv, "ld", "-r", "-z", "muldefs", "--whole-archive", library,
                  "-o", object);
        bool is_unpacked = words_match(library, "*.a") && process_run(&command, &result, NULL) &&
                           result.status == 0;
        words_add(arena, &objects, is_unpacked ? object : library);
    }
    process_result_free(&result);
    return objects;
}

static bool count(struct cov *cov, struct error *error)
{
    struct campaign *campaign = cov->campaign;
    const char *profile = cov_path(cov, PROFILE_NAME);
    const char *kept = campaign_path(campaign, PROFILE_NAME);
    setenv(PROFILE_VARIABLE, cov_path(cov, "counters"), 1);
    setenv("LLVM_PROFILE_FILE", "/dev/null", 1);
    if (!replay_all(cov, error))
        return false;
    if (cov->fates[FATE_COUNTED] == 0)
        return error_set(error,
                         "no program in the queue or the seeds can be counted (%s); run "
                         "'callfuzz fuzz' first, and check user.rules",
                         cov_describe_fates(cov));
    struct words objects = unpack_archives(cov);
    if (!cov_llvm_merge(&cov->tools, cov_path(cov, "profiles"), profile, error) ||
        !cov_llvm_report(&campaign->arena, &cov->tools, profile, &objects, &cov->counts, error))
        return false;
    if (cov->counts.all.lines.covered == 0)
        return error_set(error,
                         "the programs cover no line of %s; compile the files that define the "
                         "headers' functions with -fprofile-instr-generate -fcoverage-mapping",
                         words_join(&campaign->arena, &cov->libraries, ", "));
    return file_move(profile, kept, error) &&
           cov_counts_save(&cov->counts, campaign_path(campaign, COUNTS_FILE), error);
}

bool cov_measure(struct cov *cov, const char *dir, struct error *error)
{
    struct campaign *campaign = cov->campaign;
    if (!campaign_load_rules(campaign, &cov->rules, error))
        return false;
    if (cov->rules)
        fputs(buffer_text(&cov->rules->warnings), stderr);
    struct stage stage;
    bool done = stage_open(&stage, dir, error);
    cov->folder = stage.folder;
    done = done && campaign->kind->link_for_cov(cov, error) &&
           cov_llvm_find(&campaign->arena, cov->llvm_version, &cov->tools, error) &&
           count(cov, error);
    unsetenv(PROFILE_VARIABLE);
    stage_close(&stage);
    rules_free(cov->rules);
    return done;
}
