#include "cli/dry_run.h"

#include "campaign/campaign.h"
#include "cli/build.h"
#include "cli/supplies.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static void add_each(struct arena *arena, struct words *argv, const char *flag,
                     const struct words *values)
{
    for (size_t i = 0; i < values->count; i++)
        WORDS_ADD(arena, argv, flag, values->items[i]);
}

static void add_given(struct arena *arena, struct words *argv, const char *flag, const char *value)
{
    if (value)
        WORDS_ADD(arena, argv, flag, value);
}

static struct command build_command(struct options *options)
{
    struct arena *arena = &options->arena;
    struct words argv = {0};
    WORDS_ADD(arena, &argv, program_invocation_name, "build", "-o", options->dir);
    add_each(arena, &argv, "-H", &options->headers);
    add_each(arena, &argv, "-l", &options->libraries);
    add_each(arena, &argv, "--pkg", &options->packages);
    add_each(arena, &argv, "--only", &options->only);
    add_each(arena, &argv, "--skip", &options->skip);
    add_given(arena, &argv, "--backend", options->backend);
    add_given(arena, &argv, "--cc", options->compiler);
    add_given(arena, &argv, "--init", options->init);
    if (options->rest.count > 0)
        words_add(arena, &argv, "--");
    words_add_all(arena, &argv, &options->rest);
    return (struct command){.argv = argv};
}

static void print_together(struct arena *arena, const struct command *commands, size_t count)
{
    if (count == 1) {
        puts(afl_command_text(arena, commands));
        return;
    }
    puts("{");
    for (size_t i = 0; i < count; i++)
        printf("%s &\n", afl_command_text(arena, &commands[i]));
    puts("wait\n}");
}

bool dry_run_print(struct options *options, const struct team *team, uint64_t seconds,
                   struct error *error)
{
    struct campaign campaign = {0};
    struct arena *arena = &options->arena;
    const char *dir = options->dir;
    char current[PATH_MAX];
    struct feedback feedback;
    for (size_t i = 0; i < options->dictionaries.count; i++)
        WORDS_ADD(arena, &options->afl.flags, "-x", options->dictionaries.items[i]);
    if (build_is_requested(options)) {
        if (!build_foresee(options, &feedback, error))
            return false;
        struct command build = build_command(options);
        printf("%s &&\n", afl_command_text(arena, &build));
        if (*dir != '/' && getcwd(current, sizeof current))
            dir = file_join(arena, current, dir);
    } else if (campaign_open_any(&campaign, dir, error)) {
        dir = campaign.dir;
        feedback = campaign.feedback;
    } else {
        return false;
    }
    supplies_print_copies(options, dir);
    print_together(arena,
                   afl_commands(arena, &options->afl, &(struct job){team, dir, feedback, seconds}),
                   team->names.count);
    campaign_close(&campaign);
    return true;
}
