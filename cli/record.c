// The `record` verb. Standard output and the exit status are the test's, so all else goes to
// standard error.
#include "base/file.h"
#include "base/hash.h"
#include "cli/learn.h"
#include "learn/record/sieve.h"
#include "learn/record/tap.h"
#include "learn/teach.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "protocol/tap.h"
#include "runner/fault.h"

#include <inttypes.h>
#include <stdio.h>

#define REJECTED_FOLDER "seeds-not-replayed"

enum {
    MOST_REJECTS = 100, // That are written out.
};

struct recording {
    struct campaign campaign;
    struct learner *learner;
    struct trace trace;
    struct words command;
    unsigned fates[FATES], rejects;
};

static void write_seed(void *context, const struct prog *prog)
{
    struct recording *recording = context;
    struct learner *learner = recording->learner;
    struct buffer *bytes = &learner->encoded;
    if (learner->failed || !binary_encode(prog, bytes, NULL))
        return;
    const char *path = arena_format(&recording->campaign.arena, "%s/test-%.200s-%08" PRIx32,
                                    recording->campaign.seeds, prog_target(prog)->function->name,
                                    (uint32_t)hash_bytes(bytes->data, bytes->size, 0));
    learner->failed = !file_write(path, bytes->data, bytes->size, &learner->failure);
}

static void write_reject(void *context, const struct prog *prog, const struct shared_run *run)
{
    struct recording *recording = context;
    const char *folder = campaign_path(&recording->campaign, REJECTED_FOLDER);
    const char *path = arena_format(&recording->campaign.arena, "%s/%.200s.txt", folder,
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

static void print_summary(struct recording *recording)
{
    static const char *const reasons[FATES] = {
        [FATE_REDUNDANT] = "cover nothing new",
        [FATE_SLOW] = "are too slow to fuzz",
        [FATE_TOO_LARGE] = "are too large for a program",
        [FATE_FAULTS] = "fault when replayed",
        [FATE_FAILS] = "have a call that fails, though it worked in the test",
        [FATE_ENDS] = "end early, as by an error handler or a freed object",
    };
    const struct trace *trace = &recording->trace;
    unsigned total = 0, clean = 0;
    for (enum fate fate = 0; fate < FATES; fate++) {
        total += recording->fates[fate];
        clean += fate <= FATE_SLOW ? recording->fates[fate] : 0;
    }
    fprintf(stderr,
            "Recorded %u calls, and cut %u distinct programs, of which %u replay cleanly.\nKept %u "
            "as seeds.\n",
            trace->call_count, total, clean, recording->fates[FATE_KEPT]);
    for (enum fate fate = FATE_KEPT + 1; fate < FATES; fate++)
        if (recording->fates[fate])
            fprintf(stderr, "%7u %s\n", recording->fates[fate], reasons[fate]);
    if (trace->strays)
        fprintf(stderr, "Left out %u more calls, each for a handle that no recorded call gave.\n",
                trace->strays);
    if (trace->is_full)
        fputs("The recording was full before the command ended; record the rest of the tests "
              "apart.\n",
              stderr);
    if (recording->rejects)
        fprintf(stderr, "Examples that do not replay are in %s.\n",
                campaign_path(&recording->campaign, REJECTED_FOLDER));
}

static bool explain_silence(const char *command, int status, struct error *error)
{
    return error_set(error,
                     "%s made no call of the library's API%s. If it does call the library, it most "
                     "likely links that "
                     "statically or includes its source: compile the test and the library with -O0 "
                     "-fpatchable-function-entry=%d, without -static, and do not strip the test. "
                     "Nothing is seen either of a "
                     "test that loads the library with dlopen, or is started without LD_PRELOAD",
                     command, status ? ", and failed, perhaps before it got that far" : "",
                     TAP_PADDING);
}

static bool record(struct recording *recording, struct options *options, int *status,
                   struct error *error)
{
    struct campaign *campaign = &recording->campaign;
    const char *runtime = campaign_find_runtime(&options->arena, error);
    struct learner *learner = recording->learner =
        runtime ? learner_open(campaign->api, campaign->dir, 0, error) : NULL;
    if (!learner)
        return false;
    struct trace *trace = &recording->trace;
    *trace = (struct trace){.prog = {.api = campaign->api}, .rules = learner->rules};
    if (!tap_run(trace, runtime, &recording->command, status, error))
        return false;
    if (!trace->call_count && !trace->strays)
        return explain_silence(recording->command.items[0], *status, error);
    file_empty_folder(campaign_path(campaign, REJECTED_FOLDER));
    sieve_trace(learner, trace, (struct sieve_sink){write_seed, write_reject, recording},
                recording->fates);
    teach_save(learner);
    if (learner->failed)
        return error_set(error, "%s", learner->failure.text);
    print_summary(recording);
    return true;
}

// The rules say how long a buffer is and what is a handle, so the pilot comes first.
static enum exit_status verb_record(struct options *options, struct error *error)
{
    struct recording recording = {.command = options->rest};
    struct campaign *campaign = &recording.campaign;
    int status = 0;
    options->rest = (struct words){0}; // A build would take them for compiler flags.
    bool done =
        (recording.command.count ||
         error_set(error, "no test is given: callfuzz record DIR -- COMMAND")) &&
        learn_prepare(options, campaign, 0, false, error) &&
        (!campaign->is_foreign ||
         error_set(error, "a test can be recorded only on the library's own architecture")) &&
        file_make_folder(campaign->seeds, error) && record(&recording, options, &status, error);
    trace_free(&recording.trace);
    learner_close(recording.learner);
    campaign_close(campaign);
    options->is_status_foreign = done;
    return done ? (enum exit_status)status : EXIT_FAILED;
}

const struct verb record_verb = {
    .name = "record",
    .need = NEEDS_LIBRARY,
    .summary = "run a test or an example, and turn its calls of the API into seeds",
    .usage = "DIR -- COMMAND [ARGUMENT]...",
    .example = "work -- make check",
    .options = "env allow-read no-sandbox",
    .operands = {1, 1},
    .takes_rest = true,
    .run = verb_record,
};
