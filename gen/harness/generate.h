// From a request to the files of a campaign.
#ifndef GEN_HARNESS_GENERATE_H
#define GEN_HARNESS_GENERATE_H

#include "gen/header/model.h"

// Resolves `recipe->request`, and writes `api.json`, `api.dict`, `build.json`, `harness`,
// `mutator.so`, `gen/` and `lib/` into an empty folder, along with files that are of no use
// afterwards. The model must be freed whatever the outcome.
bool generate_campaign(struct recipe *recipe, const char *runtime, const char *folder,
                       struct model *model, struct error *error);

// Goes only as far as setting the recipe's back end, and writes nothing.
bool generate_choose_backend(struct recipe *recipe, struct error *error);

#endif
