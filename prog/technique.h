// Switches for measuring what each technique is worth. CALLFUZZ_WITHOUT lists those that are off.
#ifndef PROG_TECHNIQUE_H
#define PROG_TECHNIQUE_H

#include "base/error.h"

enum technique {
    TECHNIQUE_LOOPS,
    TECHNIQUE_CALLBACKS,
    TECHNIQUE_VARIADIC,
    TECHNIQUE_MACROS,
    TECHNIQUE_OUTPUTS,
    TECHNIQUE_SIZES,
    TECHNIQUE_LANGUAGES,
    TECHNIQUE_SNAPSHOTS,
    TECHNIQUE_DYE,
    TECHNIQUE_ORACLES,
    TECHNIQUES,
};

bool technique_is_on(enum technique technique);
// False if the variable names something else, which would spoil a measurement unnoticed.
bool technique_check(struct error *error);

#endif
