// Writes a finding's folder: its program, its reproducer, and a report for a bug tracker.
#ifndef TRIAGE_PUBLISH_H
#define TRIAGE_PUBLISH_H

#include "gen/recipe.h"
#include "prog/prog.h"
#include "prog/rules.h"
#include "triage/finding.h"

struct publisher {
    const char *dir, *runtime;
    const struct recipe *recipe;
    const struct rules *rules;
};

// Writes the program and repro.c, and tries that. A bug that it does not show is no longer one.
// New strings go into the arena.
bool publish_program(const struct publisher *publisher, struct finding *finding, struct prog *prog,
                     const struct shared_fault *fault, struct arena *arena, struct error *error);
// Writes report.md and finding.json, for a finding whose program is published.
bool publish_report(const struct publisher *publisher, const struct finding *finding,
                    struct error *error);

#endif
