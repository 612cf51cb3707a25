// What the verbs share: their options, their way of ending, and the form of their rows.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "campaign/afl/command.h"
#include "campaign/allow.h"
#include "campaign/kind.h"

#include <jansson.h>
#include <stdio.h>

#define VERSION "0.1.0"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FOUND = 1,
    EXIT_FAILED = 2,
};

// Every verb's options. Those that were not given are zero.
struct options {
    struct arena arena;    // Lasts as long as the verb.
    const char *dir;       // The campaign folder: the first operand, unless -o gives it.
    struct words operands; // Those after it.

    const char *output, *folder;
    struct request request; // Its flags are whatever follows `--`.
    struct allowance allowance;

    const char *commands;
    struct words attributes;
    const char *assertions;
    const char *fail_on, *known, *sarif;
    struct words known_ids; // What that file lists, once the options are checked.
    const char *project, *revision;
    struct words configure;

    const char *seconds; // Checked to be a whole number.
    struct words dictionaries, data;
    struct afl_settings afl; // Other verbs take its seed and its switches too.
    bool dry_run, all, json, driver;

    bool is_status_foreign; // Set by a verb whose exit status is another program's.
};

// What a verb asks of a campaign whose library may have changed or moved.
enum verb_need {
    NEEDS_NOTHING,   // It only reads the API, or builds for itself.
    PREFERS_LIBRARY, // It goes on with a warning if the campaign cannot be built again.
    NEEDS_LIBRARY,
};

struct verb {
    const char *name;
    const char *summary;
    const char *usage;   // What follows the name.
    const char *example; // Likewise.
    const char *options; // The long names of those that it takes, with spaces between.
    struct {
        size_t min, max; // DIR is one.
    } operands;
    enum verb_need need;
    bool lacks_dir_operand;
    bool runs_tools;    // That write in the campaign, and may not say that its disk is full.
    bool skips_folders; // It reads no stored program or finding but those that it is given.
    bool takes_rest;    // Whether what follows `--` is its own, and not more operands.
    bool takes_drivers; // With `work`: the campaign may be of either kind.

    // Each sets `error` when it fails, and main prints that. `check` is for the options, and may be
    // NULL. A verb has one of the other two: `work` is given its campaign open.
    bool (*check)(struct options *options, struct error *error);
    bool (*work)(struct campaign *campaign, struct options *options, struct error *error);
    enum exit_status (*run)(struct options *options, struct error *error);
};

#define BUILD_OPTIONS "dir header library pkg only skip backend cc init"

extern const struct verb build_verb, learn_verb, record_verb, drivers_verb, fuzz_verb, status_verb,
    why_verb, rules_verb, cov_verb, diff_verb, report_verb, triage_verb, min_verb, run_verb,
    show_verb, export_verb, pack_verb, bundle_verb;

// From options.c: whether the arguments ask for help, whatever else is wrong with them.
bool options_want_help(const struct words *arguments);
void options_print_help(const struct verb *verb);
// `arguments` are those after the verb, and must outlast `options`.
bool options_parse(const struct verb *verb, const struct words *arguments, struct options *options,
                   struct error *error);
// Appends those that say what to build, as they would be typed.
void options_spell_build(struct options *options, struct words *argv);

// From status.c: the tests that are no drivers, by their reasons.
void status_print_left_out(const struct suite *suite);
// From output.c: has all that goes to standard output, a child's too, go to standard error, until
// the second is called.
bool output_divert(struct error *error);
void output_restore(void);
// Prints the value, and releases it.
void output_print_json(json_t *json);
#endif
