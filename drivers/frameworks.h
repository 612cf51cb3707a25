// What there is to know of each test framework.
#ifndef DRIVERS_FRAMEWORKS_H
#define DRIVERS_FRAMEWORKS_H

#include <stdbool.h>

// Globs have spaces between them.
struct framework {
    const char *name;
    const char *body;    // Globs for the function that is a test.
    bool is_method;      // That is a method, whose class has the set-up and the tear-down.
    const char *startup; // Else they are functions of the same file.
    const char *cleanup;
    const char *headers;     // Globs for the paths of its own code.
    const char *macros;      // Globs for the text of a file that has tests.
    const char *checks;      // Globs for its assertions.
    const char *softeners;   // Directives after which no failed assertion leaves its function.
    const char *built_in;    // The folder whose headers bring in a copy of the framework.
    const char *adapter;     // A file of the runtime that is compiled like a test, or NULL.
    const char *libraries;   // Those that exist are linked.
    const char *filter;      // The flag that makes the test's own program run just one.
    const char *head, *tail; // Text that gives a file a main.
};

// It ends with a zeroed one.
extern const struct framework frameworks[];

// NULL if there is none.
const struct framework *frameworks_find(const char *name);
// Where the text includes a copy of a framework: the folder's last name, and its slash. Or NULL.
const char *frameworks_find_copy(const char *text);
// Whether a header is some framework's.
bool frameworks_own(const char *path);

#endif
