// What a project's tree and its builds hold for the fuzzer to learn from.
#ifndef PROJECT_MATERIAL_H
#define PROJECT_MATERIAL_H

#include "project/project.h"

// Gives a folder of the data files of its tests and examples, or NULL if it has none.
const char *material_samples(const struct project *project);
struct words material_dictionaries(const struct project *project);
// Writes how the coverage variant's libraries were compiled, and gives the path of that file.
const char *material_commands(const struct project *project, const struct words *libraries,
                              struct error *error);

#endif
