// Rules that a function's documentation states in so many words.
#ifndef GEN_HEADER_TERMS_H
#define GEN_HEADER_TERMS_H

#include "api/api.h"

// Fills in each function's `terms`. The model must have its documentation and its constants.
void terms_find(struct api *api);

#endif
