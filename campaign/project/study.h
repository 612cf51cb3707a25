// Learns from a project's source, tests, samples and dictionaries. Each of those is optional, so
// one that fails only gets a warning, unless the disk is full.
#ifndef CAMPAIGN_PROJECT_STUDY_H
#define CAMPAIGN_PROJECT_STUDY_H

#include "campaign/project/setup.h"

// Does nothing if the tree is as it was when it was last studied. The campaign must be built.
bool study_project(struct setup *setup, const char *dir, struct error *error);

#endif
