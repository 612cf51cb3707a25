// The `diff` verb.
#include "campaign/diff/diff.h"
#include "base/json_file.h"
#include "base/plain.h"
#include "base/warning.h"
#include "cli/cli.h"

static void print_json(const struct diff *diff)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < diff->change_count; i++) {
        const struct change *change = &diff->changes[i];
        json_array_append_new(list, json_pack("{s:o,s:o,s:o}", "function",
                                              json_from_text(change->function), "reason",
                                              json_from_text(change->reason), "reproducer",
                                              json_from_text(change->reproducer)));
    }
    output_print_json(list);
}

static void print_text(const struct diff *diff, struct arena *arena)
{
    for (uint32_t i = 0; i < diff->change_count; i++) {
        const struct change *change = &diff->changes[i];
        printf("%s\n  %s\n  %s\n\n", plain_text(arena, change->function),
               plain_text(arena, change->reason), plain_text(arena, change->reproducer));
    }
    printf("%u function%s behaved differently in %zu program%s.\n", diff->change_count,
           plural(diff->change_count), diff->compared, plural(diff->compared));
}

static bool check(struct options *options, struct error *error)
{
    return options->request.libraries.count ||
           error_set(error, "no other build is given; name it with -l");
}

static enum exit_status verb_diff(struct options *options, struct error *error)
{
    struct campaign campaign;
    if (!campaign_open(&campaign, options->dir, false, error))
        return EXIT_FAILED;
    struct diff diff = {&campaign, .request = options->request};
    bool done = diff_run(&diff, options->dir, error);
    if (done && diff.missing.count)
        warning_print("the other build lacks these functions, so their programs are left out: %s",
                      words_join(&campaign.arena, &diff.missing, ", "));
    if (done && options->json)
        print_json(&diff);
    else if (done)
        print_text(&diff, &campaign.arena);
    campaign_close(&campaign);
    return !done ? EXIT_FAILED : diff.change_count ? EXIT_FOUND : EXIT_DONE;
}

const struct verb diff_verb = {
    .name = "diff",
    .need = NEEDS_LIBRARY,
    .summary = "replay the queue on another build, and show where the two behave differently",
    .usage = "DIR (-l OTHER_BUILD)... [--json] [-- LINK FLAGS]",
    .example = "work -l next/libfoo.so",
    .options = "library json env allow-read no-sandbox fork",
    .operands = {1, 1},
    .runs_tools = true,
    .takes_rest = true,
    .check = check,
    .run = verb_diff,
};
