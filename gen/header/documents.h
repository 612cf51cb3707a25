// Gives the functions of a model their documentation.
#ifndef GEN_HEADER_DOCUMENTS_H
#define GEN_HEADER_DOCUMENTS_H

#include "api/api.h"
#include "gen/header/layout.h"
#include "gen/header/owners.h"

void documents_add(struct api *api, struct layout *layout, const struct owners *owners);

#endif
