// Picks the verb, runs it, and prints the one message of a failure.
#include "base/warning.h"
#include "campaign/allow.h"
#include "campaign/newer.h"
#include "cli/build.h"
#include "cli/colour.h"
#include "cli/options.h"
#include "prog/technique.h"
#include "protocol/shared.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VERSION "0.1.0"
#define BUILD_OPTIONS "dir header library pkg only skip backend cc init"

static const struct verb verbs[] = {
    {
        .name = "build",
        .run = verb_build,
        .summary = "make a harness from a library's headers and binary",
        .usage = "-o DIR (-H HEADER)... (-l LIBRARY)... [OPTION]... [-- COMPILER FLAGS]",
        .example = "-o work -H include/foo.h -l ./libfoo.so -- -Iinclude",
        .options = BUILD_OPTIONS " env allow-read",
        .takes_rest = true,
    },
    {
        .name = "learn",
        .run = verb_learn,
        .need = NEEDS_LIBRARY,
        .summary = "visit every function, learn its rules, and leave seeds",
        .usage = "DIR [-p compile_commands.json] [-s SEED]",
        .example = "work -p build/compile_commands.json",
        .options = "commands attributes seed env allow-read no-sandbox fork",
        .min_operands = 1,
        .max_operands = 1,
    },
    {
        .name = "record",
        .run = verb_record,
        .need = NEEDS_LIBRARY,
        .summary = "run a test or an example, and turn its calls of the API into seeds",
        .usage = "DIR -- COMMAND [ARGUMENT]...",
        .example = "work -- make check",
        .options = "env allow-read no-sandbox",
        .min_operands = 1,
        .max_operands = 1,
        .takes_rest = true,
    },
    {
        .name = "drivers",
        .run = verb_drivers,
        .summary = "make fuzz drivers of gtest, Boost.Test or TCT tests, for C++ libraries too",
        .usage = "-o DIR -p FILE (-H HEADER)... (-l LIBRARY)... TEST_SOURCE... [-- LINK FLAGS]",
        .example = "-o work -p build -H include/foo.h -l build/libfoo.a test/*_test.cc",
        .options = "dir commands header library assertions env allow-read no-sandbox",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .lacks_dir_operand = true,
        .takes_rest = true,
    },
    {
        .name = "fuzz",
        .run = verb_fuzz,
        .summary = "build what is missing, and fuzz or resume under afl-fuzz",
        .usage = "(DIR | -o DIR -H HEADER -l LIBRARY) [OPTION]... [-- COMPILER FLAGS]",
        .example = "-o work -H include/foo.h -l ./libfoo.so -V 60",
        .options = BUILD_OPTIONS
        " seconds jobs seed dictionary data afl dry-run env allow-read no-sandbox fork",
        .max_operands = 1,
        .takes_rest = true,
    },
    {
        .name = "status",
        .run = verb_status,
        .need = PREFERS_LIBRARY,
        .summary = "show a campaign's speed, and the functions that it has reached",
        .usage = "DIR [--json]",
        .example = "work",
        .options = "json env allow-read no-sandbox",
        .min_operands = 1,
        .max_operands = 1,
    },
    {
        .name = "rules",
        .run = verb_rules,
        .summary = "list what each function demands of its caller, with the evidence",
        .usage = "DIR [--json]",
        .example = "work",
        .options = "json",
        .min_operands = 1,
        .max_operands = 1,
    },
    {
        .name = "cov",
        .run = verb_cov,
        .need = NEEDS_LIBRARY,
        .summary = "count the lines and branches that the queue covers, on a coverage build",
        .usage = "DIR (-l COVERAGE_BUILD)... [--json] [-- LINK FLAGS]",
        .example = "work -l coverage/libfoo.so",
        .options = "library json env allow-read no-sandbox fork",
        .min_operands = 1,
        .max_operands = 1,
        .takes_rest = true,
    },
    {
        .name = "report",
        .run = verb_report,
        .need = PREFERS_LIBRARY,
        .summary = "write DIR/report.html: findings, coverage over time, and every function",
        .usage = "DIR",
        .example = "work",
        .options = "env allow-read no-sandbox",
        .min_operands = 1,
        .max_operands = 1,
    },
    {
        .name = "triage",
        .run = verb_triage,
        .need = NEEDS_LIBRARY,
        .summary = "turn faults into findings, each with a verdict and a reproducer",
        .usage = "DIR [PROGRAM]... [--json]",
        .example = "work",
        .options = "json env allow-read no-sandbox fork",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
    },
    {
        .name = "min",
        .run = verb_min,
        .need = NEEDS_LIBRARY,
        .summary = "shrink a program, keeping its fault or else its coverage",
        .usage = "DIR PROGRAM -o FILE",
        .example = "work crash.txt -o small.txt",
        .options = "output env allow-read no-sandbox fork",
        .min_operands = 2,
        .max_operands = 2,
    },
    {
        .name = "run",
        .run = verb_run,
        .need = NEEDS_LIBRARY,
        .summary = "replay programs, printing each call's arguments and result",
        .usage = "DIR PROGRAM...",
        .example = "work work/out/default/crashes/id:000000*",
        .options = "env allow-read no-sandbox",
        .min_operands = 2,
        .max_operands = SIZE_MAX,
        .skips_folders = true,
    },
    {
        .name = "show",
        .run = verb_show,
        .summary = "print a program as text",
        .usage = "DIR PROGRAM",
        .example = "work work/seeds/first-foo_parse",
        .options = "",
        .min_operands = 2,
        .max_operands = 2,
        .skips_folders = true,
    },
    {
        .name = "export",
        .run = verb_export,
        .need = PREFERS_LIBRARY,
        .summary = "print a program as C, or as a stand-alone fuzz driver",
        .usage = "DIR PROGRAM [--driver]",
        .example = "work work/seeds/first-foo_parse > repro.c",
        .options = "driver",
        .min_operands = 2,
        .max_operands = 2,
        .skips_folders = true,
    },
    {
        .name = "pack",
        .run = verb_pack,
        .summary = "write a program in the binary form that the harness reads",
        .usage = "DIR PROGRAM -o FILE",
        .example = "work mine.txt -o work/seeds/mine",
        .options = "output",
        .min_operands = 2,
        .max_operands = 2,
        .skips_folders = true,
    },
};

static void print_overview(void)
{
    puts("callfuzz fuzzes a C library from its header and its binary.\n\n"
         "Usage:\n  callfuzz VERB [ARGUMENT]...\n  callfuzz VERB --help\n  callfuzz --version\n\n"
         "Verbs:");
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        printf("  %-8s %s\n", verbs[i].name, verbs[i].summary);
    puts("\nExit status: 0 done, 1 a fault was found, 2 the job could not be done.");
}

static const struct verb *find_verb(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (strcmp(verbs[i].name, name) == 0)
            return &verbs[i];
    return NULL;
}

static bool check_versions(const struct verb *verb, const char *dir, struct error *error)
{
    return !dir || (newer_check_files(dir, error) &&
                    (verb->skips_folders || newer_check_folders(dir, error)));
}

static bool refresh(const struct verb *verb, const char *dir, struct error *error)
{
    if (verb->need == NEEDS_NOTHING || build_refresh(dir, error))
        return true;
    if (verb->need == PREFERS_LIBRARY)
        warning_print("this is of the campaign as it was last built: %s", error->text);
    return verb->need == PREFERS_LIBRARY;
}

static enum exit_status run_verb(const struct verb *verb, const struct words *arguments,
                                 struct error *error)
{
    if (options_want_help(arguments)) {
        options_print_help(verb);
        return EXIT_DONE;
    }
    struct options options = {0};
    bool ready = options_parse(verb, arguments, &options, error) &&
                 check_versions(verb, options.dir, error) &&
                 (!options.dir || allow_begin(&options.arena, options.dir, &options.allowance,
                                              options.dry_run, error));
    colour_start(!options.json);
    // Every harness that the verb starts inherits these.
    if (options.afl.no_sandbox)
        setenv(NO_SANDBOX_VARIABLE, "1", 1);
    if (options.afl.fork)
        setenv(FORK_VARIABLE, "1", 1);
    ready = ready && refresh(verb, options.dir, error);
    enum exit_status status = ready ? verb->run(&options, error) : EXIT_FAILED;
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
        return run_verb(verb, arguments, error);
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
