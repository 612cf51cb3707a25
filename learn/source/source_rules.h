// Turns the attributes that the source shows into learned rules.
#ifndef LEARN_SOURCE_SOURCE_RULES_H
#define LEARN_SOURCE_SOURCE_RULES_H

#include "learn/learner.h"
#include "learn/source/attributes.h"

// Replaces the rules of any earlier analysis, and saves them. Gives how many there now are.
unsigned source_rules_teach(struct learner *learner, struct analysis *analysis);

#endif
