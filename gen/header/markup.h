// Turns comments, in the markup of Doxygen, gtk-doc, Sphinx, Markdown or none, into plain text.
#ifndef GEN_HEADER_MARKUP_H
#define GEN_HEADER_MARKUP_H

#include "api/api.h"

// Adds a comment to the documentation of the function and its parameters, or all of it to that of
// the parameter `owner` unless that is -1. Gives the name after any @copydoc, or NULL.
const char *markup_add(struct api *api, struct function *function, int owner, const char *comment);

#endif
