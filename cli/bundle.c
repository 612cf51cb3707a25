// The `bundle` verb.
#include "campaign/bundle/bundle.h"
#include "campaign/learn/learn.h"
#include "cli/cli.h"

static bool check(struct options *options, struct error *error)
{
    return options->folder ||
           error_set(error, "no folder for the bundle is given; name one with -o");
}

// The target keeps the rules that there are, so the pilot comes first.
static enum exit_status verb_bundle(struct options *options, struct error *error)
{
    struct campaign campaign = {0};
    struct bundle bundle = {&campaign, .folder = options->folder};
    bool done =
        learn_prepare(options->dir, &campaign, 0, false, error) && bundle_write(&bundle, error);
    if (done)
        printf("Wrote %s, with %zu seed%s. %zu more fault or break a rule, and are left out.\n"
               "To build " BUNDLE_TARGET ", give %s/build.sh the library's -I flags and static "
               "archives.\n",
               bundle.folder, bundle.seeds, plural(bundle.seeds), bundle.left_out, bundle.folder);
    campaign_close(&campaign);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct verb bundle_verb = {
    .name = "bundle",
    .need = NEEDS_LIBRARY,
    .summary = "write the campaign as a libFuzzer target for OSS-Fuzz or ClusterFuzzLite",
    .usage = "DIR -o FOLDER",
    .example = "work -o .clusterfuzzlite",
    .options = "folder env allow-read no-sandbox",
    .operands = {1, 1},
    .check = check,
    .run = verb_bundle,
};
