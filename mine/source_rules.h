// Turns the attributes that the source shows into learned rules.
#ifndef MINE_SOURCE_RULES_H
#define MINE_SOURCE_RULES_H

#include "learn/learner.h"
#include "mine/attributes.h"

// Replaces the rules of any earlier analysis, and saves them. Gives how many there now are.
unsigned source_rules_teach(struct learner *learner, struct analysis *analysis);

#endif
