// The `record` verb. Standard output and the exit status are the test's, so all else goes to
// standard error.
#include "campaign/learn/record.h"
#include "campaign/learn/learn.h"
#include "cli/cli.h"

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
                campaign_path(recording->campaign, REJECTED_FOLDER));
}

// The rules say how long a buffer is and what is a handle, so the pilot comes first.
static enum exit_status verb_record(struct options *options, struct error *error)
{
    struct campaign campaign = {0};
    struct recording recording = {&campaign, .command = options->request.flags};
    bool done = (recording.command.count ||
                 error_set(error, "no test is given: callfuzz record DIR -- COMMAND")) &&
                learn_prepare(options->dir, &campaign, 0, false, error) &&
                learn_from_test(&recording, error);
    if (done)
        print_summary(&recording);
    trace_free(&recording.trace);
    learner_close(recording.learner);
    campaign_close(&campaign);
    options->is_status_foreign = done;
    return done ? (enum exit_status)recording.status : EXIT_FAILED;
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
