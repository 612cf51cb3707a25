// Relations between calls (Hopper, 3.4.2). Signatures give the candidates; one is confirmed when
// the tracked call's coverage changes on deleting it.
#ifndef LEARN_EXPERIMENT_RELATIONS_H
#define LEARN_EXPERIMENT_RELATIONS_H

#include "learn/experiment/experiment.h"

// Records that, in a program, the tracked call covers something else without `earlier`.
void relations_confirm(struct learner *learner, struct prog *prog, struct stmt *earlier);

// Tries calls that share a type with the base's last, before it. `found` gets each program in which
// one opened up new edges.
void relations_probe(struct experiment *experiment, void (*found)(void *context, struct prog *prog),
                     void *context);

#endif
