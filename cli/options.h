// Reading a verb's command line, and describing it.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli/cli.h"

// What a verb asks of a campaign whose library may have changed or moved.
enum verb_need {
    NEEDS_NOTHING,   // It only reads the API, or builds for itself.
    PREFERS_LIBRARY, // It goes on with a warning if the campaign cannot be built again.
    NEEDS_LIBRARY,
};

struct verb {
    const char *name;
    enum exit_status (*run)(struct options *options, struct error *error);
    const char *summary;
    const char *usage;   // What follows the name.
    const char *example; // Likewise.
    const char *options; // The long names of those that it takes, with spaces between.
    size_t min_operands; // DIR is one.
    size_t max_operands;
    enum verb_need need;
    bool lacks_dir_operand;
    bool skips_folders; // It reads no stored program or finding but those that it is given.
    bool takes_rest;    // Whether what follows `--` is its own, and not more operands.
};

// Whether the arguments ask for help, whatever else is wrong with them.
bool options_want_help(const struct words *arguments);
void options_print_help(const struct verb *verb);
// `arguments` are those after the verb, and must outlast `options`.
bool options_parse(const struct verb *verb, const struct words *arguments, struct options *options,
                   struct error *error);

#endif
