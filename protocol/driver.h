// What `callfuzz drivers` shares with the program that it makes of a library's tests: the input's
// format, the table of drivers, and the report of a run. It is also compiled as C++.
//
// An input is a driver's name and then its fields, each after a mark. So it is still an input after
// bytes are inserted or removed, and a field that is missing leaves the test's own constant.
#ifndef PROTOCOL_DRIVER_H
#define PROTOCOL_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A letter follows it, which only tells the mutator what the field is.
#define FIELD_MARK "\xfa\xce\xf1\xe1"
#define DRIVER_REPORT_VARIABLE "CALLFUZZ_REPORT"     // The file that gets the notes.
#define DRIVER_RECORD_VARIABLE "CALLFUZZ_RECORD"     // Note the constants; its value is a home.
#define DRIVER_LIMIT_VARIABLE "CALLFUZZ_LIMIT_MS"    // For each input that is named.
#define DRIVER_TWICE_VARIABLE "CALLFUZZ_TWICE"       // Run each of those twice in its process.
#define DRIVER_PROFILES_VARIABLE "CALLFUZZ_PROFILES" // A folder for a coverage build's counts.

enum {
    FIELD_MARK_SIZE = 5,
    FIELD_NUMBER = 'n',
    FIELD_ARRAY = 'a', // Its size is fixed.
    FIELD_BYTES = 'b',
    MOST_FIELDS = 1024,
    // A home is where a test finds its data: "" for an empty folder, or one of these and a folder.
    HOME_LINKED = '+', // A folder with a link to each entry of that one.
    HOME_INSIDE = '=', // That folder itself, to which nothing can be written.
};

enum check_mode {
    CHECKS_END,
    CHECKS_IGNORE,
    CHECKS_NULL,
};

enum slot_role {
    ROLE_NUMBER,
    ROLE_BYTES,
    ROLE_FILE,
    // The rest have no field.
    ROLE_ECHO,    // An expected value, which stays equal to the slot that it follows.
    ROLE_MEASURE, // The count of that slot's elements, plus `low`.
    ROLE_MAY_BE_NULL,
};

// One constant of a test, and the values that may stand in for it.
struct driver_slot {
    uint32_t site; // Its place in the source; 0 for a file.
    uint32_t role;
    uint32_t unit;    // The size of a number, or of an element.
    uint32_t follows; // An earlier slot, from 1. Its value is taken while this one is unchanged.
    bool is_signed;
    bool is_text; // The first `low` bytes hold no NUL.
    bool is_terminated;
    int64_t low, high; // A number's range, unless `low` is larger; or that of a size in bytes.
    uint64_t seed_hash;
    const char *path;
    const int64_t *choices; // An enum's values.
    uint32_t choice_count;
};

// Whether a part of the input is its value.
static inline bool slot_has_field(const struct driver_slot *slot)
{
    return slot->role <= ROLE_FILE;
}

// A test, or one instance of a parameterised one.
struct driver {
    const char *name;
    const char *home;
    const struct driver_slot *slots;
    uint32_t slot_count;
    bool is_once; // It does not pass twice in one process.
};

struct driver_table {
    const struct driver *drivers;
    uint32_t count;
    uint32_t site_count;
    uint32_t checks;
};

enum note_kind {
    NOTE_TEST,   // From --list: a line as `id`, and a key and a name with a tab between.
    NOTE_VALUE,  // The constant at site `id`.
    NOTE_NULL,   // The pointer at site `id` is NULL.
    NOTE_PATH,   // It was opened. `id` is 1 if it is relative, and was not found.
    NOTE_FILE,   // A data file: its path, a NUL, and its contents.
    NOTE_FAILED, // A check's message.
    NOTE_FAULT,  // A `struct shared_fault`.
    NOTE_FRAMES, // Its stack, which is too deep for that, as `struct shared_frame`s.
    NOTE_ENDED,  // `id` microseconds after the test began.
};

// `size` bytes follow.
struct driver_note {
    uint32_t kind, id, size;
};

struct field_bytes {
    const uint8_t *data;
    size_t size;
};

// The name comes first. Gives their count.
size_t fields_split(const uint8_t *input, size_t size, struct field_bytes parts[MOST_FIELDS + 1]);
uint64_t fields_hash(const void *data, size_t size);

struct slot_value {
    uint8_t *data; // NULL while the constant stands. Else from malloc, with a NUL after it.
    size_t size;
};

// Gives each of the driver's slots a value in its domain, from the parts after the name.
void fields_decode(const struct driver *driver, const struct field_bytes *fields, size_t count,
                   struct slot_value *values);
// Up to 8 bytes, the lowest first.
int64_t fields_number(const uint8_t *data, size_t size, bool is_signed);

#endif
