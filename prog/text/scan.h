// The pieces that programs and rules are both made of: words, numbers, strings and type names.
//
// Every function first skips blanks and comments. Only the first failure is reported, with its
// file, line and column, so a parser can go on until it is convenient to stop.
#ifndef PROG_TEXT_SCAN_H
#define PROG_TEXT_SCAN_H

#include "api/api.h"
#include "base/buffer.h"

#include <ctype.h>

enum {
    MOST_OVERLOADED = 2, // Names of one line that may each stand for several functions.
};

// Which overload each such name stands for this time that its line is read. Start with zeros.
struct overloads {
    unsigned met;
    uint32_t picks[MOST_OVERLOADED], counts[MOST_OVERLOADED];
};

struct scanner {
    struct api *api;
    const char *name;
    const char *start, *next, *end;
    const char *token; // Where the latest thing that was looked at begins.
    bool by_line;      // A line end is no blank, and the caller steps past it.
    bool failed;
    // Lines are counted on from the latest failure, as a caller may go on after each of many.
    const char *counted;
    unsigned lines_before, columns_before;
    unsigned failures;
    struct error *error;
    struct overloads *overloads; // NULL where a name must stand for one function.
    char *word;                  // The latest identifier. It has room for the whole text.
    struct buffer bytes;         // The latest string.
    struct buffer utf8;          // The text, as UTF-8.
};

// Compilers take `$` and UTF-8 in an identifier.
static inline bool scan_is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

// Takes UTF-8 or, after a byte-order mark, UTF-16, with any kind of line end.
void scan_start(struct scanner *scanner, struct api *api, const char *name, const char *text,
                size_t size, struct error *error);
// False if anything failed.
bool scan_finish(struct scanner *scanner);

// Reports a failure at the latest token, or at `position`. Both give false.
#define scan_fail(scanner, ...) scan_fail_at((scanner), (scanner)->token, __VA_ARGS__)
#define scan_fail_at(scanner, position, ...)                                                       \
    (scan_report((scanner), (position), __VA_ARGS__), false)
void scan_report(struct scanner *scanner, const char *position, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Whether a failure is still worth a suggestion, which takes a look at every name in the model.
bool scan_suggests(const struct scanner *scanner);
// Fails with "expected WHAT", and what was found instead.
bool scan_expected(struct scanner *scanner, const char *what);

// The next character: 0 at the end or after a failure.
char scan_peek(struct scanner *scanner);
bool scan_at_end(struct scanner *scanner);
bool scan_at_word(struct scanner *scanner);
// Where the line in hand ends.
const char *scan_line_end(const struct scanner *scanner);
// Takes punctuation or a whole word, if it comes next. scan_expect fails when it does not.
bool scan_accept(struct scanner *scanner, const char *text);
bool scan_expect(struct scanner *scanner, const char *text);

// Takes the name of one of the library's functions, if one comes next.
const struct function *scan_known_function(struct scanner *scanner);
// Moves on to another choice, for the line to be read again. False after the last.
bool scan_next_overloads(struct overloads *choice);

// These fail when the thing is not next.

// An identifier, which lasts until the next.
const char *scan_word(struct scanner *scanner, const char *what);
// One of `count` words; its index, or -1.
int scan_choice(struct scanner *scanner, const char *const *words, size_t count, const char *what);
// An unsigned number of at most `most`.
bool scan_count(struct scanner *scanner, uint32_t most, uint32_t *count);
// A number, a character, a constant or an enumerator of `type` (which may be NULL), or several
// joined by `|`.
bool scan_integer(struct scanner *scanner, const struct type *type, __int128 *number);
// The same for a 128-bit integer of either sign.
bool scan_wide_integer(struct scanner *scanner, __int128 *bits);
// One or more C string literals, into `bytes`.
bool scan_string(struct scanner *scanner);
const struct function *scan_function(struct scanner *scanner);
// A field of `record`, as the steps that lead to it: more than one through anonymous members.
// Appends them to the `*count` that `steps` has, up to `most`.
bool scan_field(struct scanner *scanner, const struct type *record, uint32_t *steps,
                uint32_t *count, uint32_t most);

// The type that `size` bytes of text spell as C does, however they are spaced; else NULL.
const struct type *scan_find_type(struct api *api, const char *text, size_t size);
// The same, failing with a suggestion at `position`.
const struct type *scan_type(struct scanner *scanner, const char *position, const char *text,
                             size_t size);

#endif
