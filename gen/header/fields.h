// Fields that hold handles, as functions of the model that read them.
#ifndef GEN_HEADER_FIELDS_H
#define GEN_HEADER_FIELDS_H

#include "gen/header/definitions.h"
#include "gen/recipe.h"

// Adds a reader for each field that lies on a way from what some function gives or takes to what
// some function takes. The rules say which of them programs use.
void fields_add(struct api *api, const struct definitions *definitions,
                const struct request *request);

#endif
