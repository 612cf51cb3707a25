#include "campaign/learn/record.h"

#include "base/hash.h"
#include "learn/record/tap.h"
#include "learn/teach.h"
#include "learn/trial.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "protocol/tap.h"
#include "runner/fault.h"

#include <inttypes.h>

enum {
    MOST_REJECTS = 100, // That are written out.
};

static void write_seed(void *context, const struct prog *prog)
{
    struct recording *recording = context;
    struct learner *learner = recording->learner;
    struct buffer *bytes = &learner->encoded;
    if (learner->failed || !binary_encode(prog, bytes, NULL))
        return;
    const char *path =
        arena_format(&recording->campaign->arena, "%s/" VOUCH_SEED_PREFIX "%.200s-%08" PRIx32,
                     recording->campaign->seeds, prog_target(prog)->function->name,
                     (uint32_t)hash_bytes(bytes->data, bytes->size, 0));
    learner->failed = !file_write(path, bytes->data, bytes->size, &learner->failure);
}

static void write_reject(void *context, const struct prog *prog, const struct shared_run *run)
{
    struct recording *recording = context;
    const char *folder = campaign_path(recording->campaign, REJECTED_FOLDER);
    const char *path = arena_format(&recording->campaign->arena, "%s/%.200s.txt", folder,
                                    prog_target(prog)->function->name);
    if (!run || recording->rejects >= MOST_REJECTS || file_exists(path))
        return;
    struct buffer text = {0};
    buffer_format(&text, "// It stops at <%u>",
                  run->outcome == OUTCOME_FAULT ? run->fault.statement : run->statement);
    if (run->outcome == OUTCOME_FAULT) {
        buffer_format(&text, ", which ");
        fault_describe(&run->fault, &text);
    }
    buffer_format(&text, ".\n");
    text_print(prog, &text);
    recording->rejects +=
        file_make_folder(folder, NULL) && file_write(path, text.data, text.size, NULL);
    buffer_free(&text);
}

static bool explain_silence(const char *command, int status, struct error *error)
{
    return error_set(error,
                     "%s made no call of the library's API%s. If it does call the library, it most "
                     "likely links that statically or includes its source: compile the test and "
                     "the library with -O0 -fpatchable-function-entry=%d, without -static, and do "
                     "not strip the test. Nothing is seen either of a test that loads the library "
                     "with dlopen, or is started without LD_PRELOAD",
                     command, status ? ", and failed, perhaps before it got that far" : "",
                     TAP_PADDING);
}

bool learn_from_test(struct recording *recording, struct error *error)
{
    struct campaign *campaign = recording->campaign;
    if (campaign->api->is_cxx)
        return error_set(error, "only the calls of a C library can be recorded; for the unit tests "
                                "of C++, see 'callfuzz drivers --help'");
    if (campaign->is_foreign)
        return error_set(error, "a test can be recorded only on the library's own architecture");
    if (!file_make_folder(campaign->seeds, error))
        return false;
    const char *runtime = campaign_find_runtime(&campaign->arena, error);
    struct learner *learner = recording->learner =
        runtime ? learner_open(campaign->api, campaign->dir, 0, error) : NULL;
    if (!learner)
        return false;
    struct trace *trace = &recording->trace;
    *trace = (struct trace){.prog = {.api = campaign->api}, .rules = learner->rules};
    trace->fates =
        arena_alloc(&trace->prog.arena, campaign->api->function_count * sizeof *trace->fates);
    if (!tap_run(trace, runtime, &recording->command, &recording->status, error))
        return false;
    recording->is_silent = !trace->call_count && !trace_count_fate(trace, FATE_STRAY);
    if (recording->is_silent)
        return explain_silence(recording->command.argv.items[0], recording->status, error);
    file_empty_folder(campaign_path(campaign, REJECTED_FOLDER));
    recording->programs =
        filter_trace(learner, trace, (struct filter_sink){write_seed, write_reject, recording});
    vouch_free(&learner->vouch);
    trial_by_tests(learner);
    trial_warn(learner);
    teach_save(learner);
    return learner_works(learner, error);
}
