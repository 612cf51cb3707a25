// What the writer and the reader of `api.json` agree on.
#ifndef API_JSON_H
#define API_JSON_H

#include "api/api.h"

#include <jansson.h>

enum {
    API_JSON_VERSION = 1,
};

// By `enum type_kind`, ending in NULL.
extern const char *const api_kind_names[];
extern const char *const api_privacy_names[PRIVACIES];
extern const char *const api_macro_names[MACRO_FORMS];
extern const char *const api_handover_names[HANDOVERS];
extern const char *const api_tenure_names[TENURES];

// Whether api_load would take what the writer has made.
bool api_json_check(const json_t *root, struct error *error);

#endif
