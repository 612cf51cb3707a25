// Picks the verb, runs it, and prints the one message of a failure.
#include "base/warning.h"
#include "campaign/allow.h"
#include "campaign/build/build.h"
#include "campaign/disk.h"
#include "campaign/project/setup.h"
#include "campaign/versions.h"
#include "cli/cli.h"
#include "cli/colour.h"
#include "prog/technique.h"
#include "protocol/shared.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct verb *const verbs[] = {
    &build_verb, &learn_verb,  &record_verb, &drivers_verb, &fuzz_verb,   &status_verb, &why_verb,
    &rules_verb, &cov_verb,    &diff_verb,   &report_verb,  &triage_verb, &min_verb,    &run_verb,
    &show_verb,  &export_verb, &pack_verb,   &bundle_verb,  NULL,
};

static void print_overview(void)
{
    puts("callfuzz fuzzes a C or C++ library from its header and its binary.\n\n"
         "Usage:\n  callfuzz VERB [ARGUMENT]...\n  callfuzz VERB --help\n  callfuzz --version\n\n"
         "Verbs:");
    for (size_t i = 0; verbs[i]; i++)
        printf("  %-8s %s\n", verbs[i]->name, verbs[i]->summary);
    puts("\nExit status: 0 done, 1 a fault was found, 2 the job could not be done.");
}

static const struct verb *find_verb(const char *name)
{
    for (size_t i = 0; verbs[i]; i++)
        if (strcmp(verbs[i]->name, name) == 0)
            return verbs[i];
    return NULL;
}

static bool refresh(const struct verb *verb, const char *dir, struct error *error)
{
    if (verb->need == NEEDS_LIBRARY && project_is_of(dir))
        return setup_refresh(dir, error);
    if (verb->need == NEEDS_NOTHING || build_refresh(dir, error))
        return true;
    if (verb->need == PREFERS_LIBRARY)
        warning_print("this is of the campaign as it was last built: %s", error->text);
    return verb->need == PREFERS_LIBRARY;
}

static enum exit_status work(const struct verb *verb, struct options *options, struct error *error)
{
    struct campaign campaign;
    if (verb->run)
        return verb->run(options, error);
    if (!campaign_open(&campaign, options->dir, verb->takes_drivers, error))
        return EXIT_FAILED;
    bool done = verb->work(&campaign, options, error);
    campaign_close(&campaign);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static void blame_disk(const struct verb *verb, const char *dir, struct error *error)
{
    if (verb->runs_tools && dir && disk_is_full(dir))
        error_format(
            error,
            "the disk that holds %s is full; make room, and run the same command again\n  %s", dir,
            error->text);
    else if (disk_is_named_in(error))
        error_format(error, "a disk is full; make room, and run the same command again\n  %s",
                     error->text);
}

static enum exit_status start(const struct verb *verb, const struct words *arguments,
                              struct error *error)
{
    if (options_want_help(arguments)) {
        options_print_help(verb);
        return EXIT_DONE;
    }
    struct options options = {0};
    bool ready = options_parse(verb, arguments, &options, error) &&
                 (!options.dir || (versions_check(options.dir, !verb->skips_folders, error) &&
                                   allow_begin(&options.arena, options.dir, &options.allowance,
                                               options.dry_run, error)));
    colour_start(!options.json);
    // Every harness that the verb starts inherits these.
    if (options.afl.no_sandbox)
        setenv(NO_SANDBOX_VARIABLE, "1", 1);
    if (options.afl.fork)
        setenv(FORK_VARIABLE, "1", 1);
    bool is_fresh = ready && refresh(verb, options.dir, error);
    bool is_misused = !ready || (is_fresh && verb->check && !verb->check(&options, error));
    enum exit_status status = is_fresh && !is_misused ? work(verb, &options, error) : EXIT_FAILED;
    if (status == EXIT_FAILED && !is_misused && !options.is_status_foreign)
        blame_disk(verb, options.dir, error);
    allow_end(options.dir);
    arena_free(&options.arena);
    if (options.is_status_foreign)
        exit((int)status);
    return status;
}

static enum exit_status run(const char *name, const struct words *arguments, struct error *error)
{
    const struct verb *verb = find_verb(name);
    if (verb)
        return start(verb, arguments, error);
    if (strcmp(name, "--version") == 0) {
        puts("callfuzz " VERSION);
        return EXIT_DONE;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        verb = arguments->count ? find_verb(arguments->items[0]) : NULL;
        if (verb)
            options_print_help(verb);
        else
            print_overview();
        return EXIT_DONE;
    }
    if (*name == '-')
        error_format(error, "a verb must come before %s; see 'callfuzz --help'", name);
    else
        error_format(error, "there is no verb '%s'; see 'callfuzz --help'", name);
    return EXIT_FAILED;
}

int main(int argc, char **argv)
{
    struct error error = {"no verb is given; see 'callfuzz --help'"};
    enum exit_status status = EXIT_FAILED;
    if (argc >= 2 && technique_check(&error))
        status = run(argv[1], &(struct words){(const char **)argv + 2, (size_t)argc - 2}, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_FAILED) {
        error_format(&error, "cannot write to standard output: %s", strerror(errno));
        status = EXIT_FAILED;
    }
    if (status == EXIT_FAILED)
        colour_print_error(error.text);
    return (int)status;
}
