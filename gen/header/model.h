// Reading headers into the API model, with the few more facts that the thunks need.
#ifndef GEN_HEADER_MODEL_H
#define GEN_HEADER_MODEL_H

#include "api/api.h"
#include "gen/libraries.h"
#include "gen/recipe.h"

// A zeroed model is empty.
struct model {
    struct api *api;
    struct table jumping; // By `function.hash`: those that report errors by longjmp.
    // Functions that are `inline` but not `static`, and that no library defines. C gives them no
    // code until a file also declares them `extern`.
    struct words bare_inlines;
    struct words warnings;
    // The headers are of the language that they were read as, whatever else is wrong with them.
    bool is_language_right;
};

// Reads `recipe->includes` under `flags`, and adds to them any standard headers that they need.
// Fills in `recipe->headers`, and notes every included file as an input. The model must be freed
// whatever the outcome.
bool model_read(struct model *model, struct recipe *recipe, const struct words *flags,
                const struct libraries *libraries, struct error *error);
void model_free(struct model *model);

#endif
