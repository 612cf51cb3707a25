// What the verbs share: their options and their way of ending.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "campaign/afl/command.h"
#include "campaign/allow.h"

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
    struct words rest;     // Whatever follows `--`.

    const char *output;
    struct words headers, libraries, packages, only, skip;
    const char *backend, *compiler, *init;

    struct allowance allowance;

    const char *commands;
    struct words attributes;
    const char *assertions;

    const char *seconds; // Checked to be a whole number.
    struct words dictionaries, data;
    struct afl_settings afl; // Other verbs take its seed and its switches too.
    bool dry_run, json, driver;

    bool is_status_foreign; // Set by a verb whose exit status is another program's.
};

// A verb that returns EXIT_FAILED has set `error`, which main prints.
enum exit_status verb_build(struct options *options, struct error *error);
enum exit_status verb_learn(struct options *options, struct error *error);
enum exit_status verb_record(struct options *options, struct error *error);
enum exit_status verb_drivers(struct options *options, struct error *error);
enum exit_status verb_fuzz(struct options *options, struct error *error);
enum exit_status verb_status(struct options *options, struct error *error);
enum exit_status verb_rules(struct options *options, struct error *error);
enum exit_status verb_cov(struct options *options, struct error *error);
enum exit_status verb_report(struct options *options, struct error *error);
enum exit_status verb_triage(struct options *options, struct error *error);
enum exit_status verb_min(struct options *options, struct error *error);
enum exit_status verb_run(struct options *options, struct error *error);
enum exit_status verb_show(struct options *options, struct error *error);
enum exit_status verb_export(struct options *options, struct error *error);
enum exit_status verb_pack(struct options *options, struct error *error);

#endif
