// Keeps every verb out of a folder that a newer callfuzz has written to. A reader's own check would
// come after the verb had changed other files, and none is made of a file that is only replaced.
#ifndef CAMPAIGN_VERSIONS_H
#define CAMPAIGN_VERSIONS_H

#include "base/error.h"

// These fail on the first file that has a newer format, and leave damage for its reader to report.
// The first looks at the files in `dir` itself, and the second at those in its folders.
bool versions_check_files(const char *dir, struct error *error);
bool versions_check_folders(const char *dir, struct error *error);

#endif
