// Which functions are not for applications.
#ifndef GEN_HEADER_PRIVACY_H
#define GEN_HEADER_PRIVACY_H

#include "gen/header/definitions.h"
#include "gen/header/layout.h"

// Sets each function's `privacy`, once it has its documentation. `only` has the globs of --only.
void privacy_mark(struct api *api, struct layout *layout, const struct owners *owners,
                  const struct definitions *definitions, const struct words *only);

#endif
