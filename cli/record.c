// The `record` verb. Standard output and the exit status are the test's, so the summary goes to
// standard error. With --json, the test's output goes there instead.
#include "campaign/learn/record.h"
#include "campaign/learn/learn.h"
#include "cli/cli.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORT_LIST = 8, // Of functions, for each reason.
    LINE_WIDTH = 80,
    INDENT = 10,
};

struct share {
    const char *function;
    uint64_t calls;
};

static int compare_shares(const void *a, const void *b)
{
    const struct share *left = a, *right = b;
    if (left->calls != right->calls)
        return left->calls > right->calls ? -1 : 1;
    return strcmp(left->function, right->function);
}

static void print_wrapped(const struct words *items)
{
    size_t column = LINE_WIDTH;
    for (size_t i = 0; i < items->count; i++) {
        size_t width = strlen(items->items[i]) + strlen(" ,");
        if (column + width > LINE_WIDTH) {
            fprintf(stderr, "\n%*s", INDENT, "");
            column = INDENT;
        }
        fprintf(stderr, " %s%c", items->items[i], i + 1 < items->count ? ',' : '\n');
        column += width;
    }
}

// Gives whether it has left functions unnamed.
static bool print_fate(const struct trace *trace, enum fate fate, struct options *options)
{
    const struct api *api = trace->prog.api;
    struct arena *arena = &options->arena;
    struct share *shares = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < api->function_count; i++)
        if (trace->fates[i].calls[fate])
            ARENA_PUSH(arena, shares, count,
                       ((struct share){api->functions[i]->name, trace->fates[i].calls[fate]}));
    if (count == 0)
        return false;
    qsort(shares, count, sizeof *shares, compare_shares);
    size_t shown = options->all ? count : MIN_OF(count, SHORT_LIST);
    struct words items = {0};
    for (size_t i = 0; i < shown; i++)
        words_add(arena, &items,
                  arena_format(arena, "%s (%" PRIu64 ")", shares[i].function, shares[i].calls));
    if (shown < count)
        words_add(arena, &items, arena_format(arena, "and %zu more", count - shown));
    fprintf(stderr, "%7" PRIu64 "  %s:", trace_count_fate(trace, fate), fate_info[fate].reason);
    print_wrapped(&items);
    return shown < count;
}

static void print_text(struct recording *recording, struct options *options)
{
    const struct trace *trace = &recording->trace;
    const struct filter_counts *programs = &recording->programs;
    fprintf(stderr,
            "Recorded %u calls, and cut %u distinct programs, of which %u replay cleanly.\nKept %u "
            "as seeds.\n",
            trace->call_count, programs->cut, programs->clean, programs->kept);
    uint64_t left_out = 0;
    for (enum fate fate = 0; fate < FATE_KEPT; fate++)
        left_out += trace_count_fate(trace, fate);
    if (left_out)
        fprintf(stderr,
                "Left out %" PRIu64 " of the test's calls, each for one of these reasons:\n",
                left_out);
    bool is_short = false;
    for (enum fate fate = 0; fate < FATE_KEPT; fate++)
        is_short |= print_fate(trace, fate, options);
    if (is_short)
        fputs("With --all or --json, every function is named.\n", stderr);
    if (recording->rejects)
        fprintf(stderr, "Examples that do not replay are in %s.\n",
                campaign_path(recording->campaign, REJECTED_FOLDER));
}

static json_t *function_json(const char *name, const struct fate_counts *counts)
{
    json_t *left_out = json_object();
    for (enum fate fate = 0; fate < FATE_KEPT; fate++)
        if (counts->calls[fate])
            json_object_set_new(left_out, fate_info[fate].name,
                                json_integer((json_int_t)counts->calls[fate]));
    return json_pack("{ss sI sI so}", "function", name, "calls",
                     (json_int_t)fate_counts_total(counts), "kept",
                     (json_int_t)counts->calls[FATE_KEPT], "left_out", left_out);
}

static void print_json(const struct recording *recording)
{
    const struct trace *trace = &recording->trace;
    const struct filter_counts *programs = &recording->programs;
    json_t *functions = json_array();
    for (uint32_t i = 0; i < trace->prog.api->function_count; i++)
        if (fate_counts_total(&trace->fates[i]))
            json_array_append_new(
                functions, function_json(trace->prog.api->functions[i]->name, &trace->fates[i]));
    json_t *all = json_pack("{si s{si si si} so}", "recorded", (int)trace->call_count, "programs",
                            "cut", (int)programs->cut, "replay", (int)programs->clean, "kept",
                            (int)programs->kept, "functions", functions);
    output_print_json(all);
}

// The rules say how long a buffer is and what is a handle, so the pilot comes first.
static enum exit_status verb_record(struct options *options, struct error *error)
{
    struct campaign campaign = {0};
    struct recording recording = {&campaign, .command.argv = options->request.flags};
    bool done = (recording.command.argv.count ||
                 error_set(error, "no test is given: callfuzz record DIR -- COMMAND")) &&
                learn_prepare(options->dir, &campaign, 0, false, error) &&
                (!options->json || output_divert(error)) && learn_from_test(&recording, error);
    output_restore();
    if (done && options->json)
        print_json(&recording);
    else if (done)
        print_text(&recording, options);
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
    .usage = "DIR [--all] [--json] -- COMMAND [ARGUMENT]...",
    .example = "work -- make check",
    .options = "all json env allow-read no-sandbox",
    .operands = {1, 1},
    .runs_tools = true,
    .takes_rest = true,
    .run = verb_record,
};
