// Writes a ZIP archive whose files are stored as they are.
#ifndef CAMPAIGN_BUNDLE_ZIP_H
#define CAMPAIGN_BUNDLE_ZIP_H

#include "base/buffer.h"

#include <stdbool.h>

// A zeroed one is empty.
struct zip {
    struct buffer bytes, index;
    uint16_t count;
};

// False if the archive has no room for it.
bool zip_add(struct zip *zip, const char *name, const struct buffer *contents);
// Leaves the whole archive in `bytes`, which is then all that there is to free.
void zip_finish(struct zip *zip);

#endif
