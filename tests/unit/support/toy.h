// API models for tests, read from headers alone: every declared function counts as defined.
#ifndef TESTS_SUPPORT_TOY_H
#define TESTS_SUPPORT_TOY_H

#include "api/api.h"

// Each call gives a new model, for api_free. A header that does not compile ends the test program.

// The model of tests/fixtures/toy/toy.h.
struct api *toy_api(void);
struct api *header_api(const char *header_text);

#endif
