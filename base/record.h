// Structs as JSON objects, by a table of their members.
#ifndef BASE_RECORD_H
#define BASE_RECORD_H

#include "base/words.h"

#include <jansson.h>

enum member_kind {
    MEMBER_BOOL,
    MEMBER_U32, // Also an enum.
    MEMBER_I64,
    MEMBER_TEXT,  // May be NULL.
    MEMBER_WORDS, // A `struct words`.
};

// A table ends with a zeroed one.
struct member {
    const char *key;
    size_t offset;
    enum member_kind kind;
};

// Adds the members to the object `json`, and gives it.
json_t *record_write(json_t *json, const struct member *members, const void *record);
// False if one is of the wrong kind, or is missing and no text.
bool record_read(struct arena *arena, const json_t *json, const struct member *members,
                 void *record);

#endif
