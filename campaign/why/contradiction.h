// Finds the rules that leave no way to call a function.
#ifndef CAMPAIGN_WHY_CONTRADICTION_H
#define CAMPAIGN_WHY_CONTRADICTION_H

#include "campaign/why/inquiry.h"

// Rules about the function or its structs that no program can keep together, though it could
// without any one of them. They are the inquiry's. Empty if the trouble lies elsewhere, and NULL
// once the inquiry has spent too long on such searches.
const struct rule_group *contradiction_find(struct inquiry *inquiry,
                                            const struct function *function);

#endif
