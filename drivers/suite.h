// `drivers.json`: a library's tests, the places in them where constants give way to the input, and
// the drivers that came of them.
#ifndef DRIVERS_SUITE_H
#define DRIVERS_SUITE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/words.h"
#include "protocol/driver.h"

#define SUITE_FILE "drivers.json"
// A name that two sources define gets this, the later one's index and '_', in that one.
#define RENAMED_MARK "_callfuzz"

// Of a source's text, in bytes.
struct span {
    uint32_t start, end;
};

// Each has a macro in drivers/runtime/hooks.h.
enum site_kind {
    SITE_NUMBER,
    SITE_LITERAL,  // A string literal, as a pointer.
    SITE_STRING,   // Any other pointer to a C string.
    SITE_TEXT,     // A string literal that becomes a std::string.
    SITE_OBJECT,   // A std::string.
    SITE_SUFFIXED, // A string literal with a user's suffix, which is its `type`.
    SITE_LIST,     // The braces of a std::vector.
    SITE_ARRAY,    // The uses of an array that never changes.
    SITE_FILL,     // Just after the declaration of an array, whose name is its `type`.
    // These replace nothing.
    SITE_PATH,
    SITE_HANDLE,
    SITE_OWNER,  // A smart pointer or a std::optional, where its contents are used.
    SITE_OUTPUT, // The address of a handle.
    SITE_NULL_CHECK,
    SITE_KINDS,
};

// Whether the input gives a value there.
static inline bool site_replaces(enum site_kind kind)
{
    return kind < SITE_PATH;
}

// The shape of a number, or of an element.
struct scalar {
    uint32_t size;
    bool is_signed, is_real, is_bool;
};

// A constant that is written once, or all the uses of a named one.
struct source_site {
    uint32_t id; // From 1; 0 unless the site is rewritten.
    enum site_kind kind;
    struct span *spans;
    size_t span_count;
    struct span initialiser; // An array's.
    const char *type;        // To which a number is converted, or a vector's element; may be "".
    struct scalar scalar;
    struct words names; // An enum's values,
    int64_t *choices;   // in the same order.
    bool is_off;        // It cannot be rewritten.
};

struct test_source {
    const char *path;
    const char *framework; // "" for a file that only supports tests.
    struct words flags;
    struct words headers; // Those with its fixtures and helpers.
    bool is_cxx, has_main;
    bool has_copy;       // Of its framework, which it includes whole.
    uint32_t prelude_at; // After the last #include before the tests.
    const char *prelude; // Directives that go there.
    struct source_site **sites;
    size_t site_count;
    struct buffer text; // Empty until it is read.
};

struct test_case {
    const char *name;
    uint32_t source;
    struct span span;
    const char *startup, *cleanup; // Functions, where its framework has them; else NULL.
    bool is_removable;             // Nothing else in its file refers to it.
    const char *reason;            // Why it is left out; "" if it is not.
};

struct suite_driver {
    struct driver driver;
    uint32_t test;
    uint32_t microseconds; // On its seed.
};

// A zeroed suite is empty.
struct suite {
    struct arena arena;
    enum check_mode checks;
    struct test_source **sources;
    struct test_case *tests;
    struct suite_driver *drivers;
    size_t source_count, test_count, driver_count;
    uint32_t site_count;
    uint32_t sanitizers;   // The `enum binary_use` that the tests are compiled for.
    struct words included; // The headers that the tests include. It is not stored.
};

extern const char *const suite_check_names[CHECKS_NULL + 1];

bool suite_save(const struct suite *suite, const char *path, struct error *error);
// The suite must be freed whatever the outcome.
bool suite_load(struct suite *suite, const char *path, struct error *error);
void suite_free(struct suite *suite);

// The one that an input names, or NULL.
const struct suite_driver *suite_driver_of(const struct suite *suite, const struct buffer *input);
size_t suite_count_kept(const struct suite *suite);
// The line ends in a part of a text.
unsigned suite_count_lines(const struct buffer *text, struct span span);
// Where a campaign keeps one of a source's files. `ending` is ".o", say; NULL for the rewritten
// one.
const char *suite_file(struct arena *arena, const struct suite *suite, const char *dir,
                       size_t source, const char *ending);
// Takes the marks of renaming out of a name. False if one is another source's.
bool suite_restore_name(char *name, uint32_t source);
// Whether `ending` is the path, or its last components.
bool suite_path_ends(const char *path, const char *ending);
// A name that is fit for a file.
const char *suite_plain_name(struct arena *arena, const char *name);

#endif
