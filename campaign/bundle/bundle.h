// Writes a campaign as a folder from which a libFuzzer target is built, with no callfuzz at hand.
#ifndef CAMPAIGN_BUNDLE_BUNDLE_H
#define CAMPAIGN_BUNDLE_BUNDLE_H

#include "campaign/campaign.h"

#define BUNDLE_TARGET "callfuzz_fuzzer"

// Set the first two, and zero the rest.
struct bundle {
    struct campaign *campaign;
    const char *folder; // New, empty or an earlier bundle.
    const char *stage;  // Inside that. Its parts are written there.
    size_t seeds, left_out;
};

// One that fails leaves an earlier bundle as it was.
bool bundle_write(struct bundle *bundle, struct error *error);

// For its parts.
bool bundle_put(const struct bundle *bundle, const char *name, const struct buffer *bytes,
                struct error *error);
// calls.c: gen/, with the C that calls the library and what is known of how to build that.
bool bundle_write_calls(const struct bundle *bundle, struct error *error);

#endif
