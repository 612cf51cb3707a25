// Keeps every verb out of a folder that a newer callfuzz has written to. A reader's own check would
// come after the verb had changed other files, and none is made of a file that is only replaced.
#ifndef CAMPAIGN_VERSIONS_H
#define CAMPAIGN_VERSIONS_H

#include "base/error.h"

// Fails on the first file that has a newer format, and leaves damage for its reader to report. It
// looks at the files in `dir` itself, and with `is_deep` also at those in its folders.
bool versions_check(const char *dir, bool is_deep, struct error *error);

#endif
