// A failure on its way to the user: one message that names the cause and the remedy.
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

struct error {
    char text[4096];
};

// Sets the message, which may quote the one it replaces. `error` may be NULL.
void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// The same, as a false expression: `return error_set(error, ...)`.
#define error_set(error, ...) (error_format((error), __VA_ARGS__), false)

#endif
