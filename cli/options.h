// Reading a verb's command line, and describing it.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli/cli.h"

// Whether the arguments ask for help, whatever else is wrong with them.
bool options_want_help(const struct words *arguments);
void options_print_help(const struct verb *verb);
// `arguments` are those after the verb, and must outlast `options`.
bool options_parse(const struct verb *verb, const struct words *arguments, struct options *options,
                   struct error *error);
// Appends those that say what to build, as they would be typed.
void options_spell_build(struct options *options, struct words *argv);

#endif
