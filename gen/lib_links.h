// The links in a campaign's lib/ have absolute paths, so that the campaign can move on its own.
// Each has a relative twin in lib/beside/, which the loader tries first. So a harness that was
// copied with its project loads the copy's libraries, whoever starts it.
#ifndef GEN_LIB_LINKS_H
#define GEN_LIB_LINKS_H

#include "base/error.h"
#include "gen/move.h"

// Copies in which the functions that AFL++ has passed over count their edges too.
#define LIB_LINKS_COUNTED "lib/counted"
#define LIB_LINKS_RUN_PATH                                                                         \
    ("-Wl,-rpath,$ORIGIN/" LIB_LINKS_COUNTED ":$ORIGIN/lib/beside:$ORIGIN/lib")

// Makes the twins in `folder`, whose lib/ is or will be that of the campaign `dir`.
bool lib_links_make_twins(const char *folder, const char *dir, struct error *error);
// Points the links of a campaign that has moved to where its libraries are now.
bool lib_links_follow(const char *dir, const struct move *move, struct error *error);

#endif
