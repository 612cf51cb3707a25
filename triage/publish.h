// Writes a finding's folder: its program, its reproducer, and a report for a bug tracker.
#ifndef TRIAGE_PUBLISH_H
#define TRIAGE_PUBLISH_H

#include "gen/recipe.h"
#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "triage/finding.h"

struct publisher {
    const char *dir;
    const struct recipe *recipe;
    const struct rules *rules;
};

// Writes the program and repro.c into the finding's folder.
bool publish_program(const struct publisher *publisher, const struct finding *finding,
                     struct prog *prog, const struct shared_fault *fault, struct arena *arena,
                     struct error *error);
// Writes report.md and finding.json, for a finding whose program is published.
bool publish_report(const struct publisher *publisher, const struct finding *finding,
                    struct error *error);

#endif
