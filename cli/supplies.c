#include "cli/supplies.h"

#include "campaign/afl/command.h"
#include "dict/dictionary.h"
#include "dict/samples.h"

#include <stdio.h>

static bool take_dictionary(struct campaign *campaign, const char *name, struct error *error)
{
    uint32_t count;
    if (!dictionary_import(campaign->dir, name, &count, error))
        return false;
    printf("Took in %u word%s from %s.\n", count, plural(count), name);
    return true;
}

static bool take_samples(struct campaign *campaign, const char *folder, struct error *error)
{
    struct sample_counts counts;
    if (campaign->suite)
        return error_set(error, "--data is for programs; drivers start from their tests' own data");
    if (!samples_import(campaign->api, campaign->dir, folder, &counts, error))
        return false;
    printf("Took in %u sample%s from %s", counts.taken, plural(counts.taken), folder);
    if (counts.too_large)
        printf(", and left out %u of over %d KiB", counts.too_large, LIMIT_SAMPLE_SIZE >> 10);
    printf(".\n");
    if (counts.unknown)
        fprintf(stderr,
                "No parameter or field is called '%s', so nothing gets the samples in @%s.\n",
                counts.unknown, counts.unknown);
    return true;
}

bool supplies_take(struct campaign *campaign, const struct options *options, struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && i < options->dictionaries.count; i++)
        done = take_dictionary(campaign, options->dictionaries.items[i], error);
    for (size_t i = 0; done && i < options->data.count; i++)
        done = take_samples(campaign, options->data.items[i], error);
    return done;
}

void supplies_print_copies(struct options *options, const char *dir)
{
    struct arena *arena = &options->arena;
    for (size_t i = 0; i < options->data.count; i++) {
        struct command copy = {0};
        WORDS_ADD(arena, &copy.argv, "cp", "-RL", "--",
                  file_join(arena, options->data.items[i], "."),
                  file_join(arena, dir, SAMPLES_FOLDER));
        printf("%s &&\n", afl_command_text(arena, &copy));
    }
}
