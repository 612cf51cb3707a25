// One test source as libclang sees it, and questions about its expressions and their text.
#ifndef DRIVERS_ANALYSIS_SYNTAX_H
#define DRIVERS_ANALYSIS_SYNTAX_H

#include "api/lexicon.h"
#include "drivers/suite.h"
#include "gen/header/unit.h"

struct syntax {
    struct unit unit;
    CXFile file;
    const char *text;
    uint32_t size;
    struct cursors expansions; // Of macros, in the source itself.
    struct words headers;      // The tests' own: those that include a framework.
    struct words included;     // All headers but those of frameworks and of C++, with repeats.
};

// The syntax must be freed whatever the outcome. Errors in the source are passed over.
bool syntax_open(struct syntax *syntax, struct test_source *source, struct error *error);
void syntax_free(struct syntax *syntax);
// The first error that ended the parse, such as a missing header; else NULL.
const char *syntax_fatal_error(struct syntax *syntax);

// Whether it is written in the source itself, or comes of a macro that is used there.
bool syntax_is_own(const struct syntax *syntax, CXCursor cursor);
// Likewise, or in one of the tests' own headers, which are read but not rewritten.
bool syntax_is_of_tests(struct syntax *syntax, CXCursor cursor);
const char *syntax_path(struct syntax *syntax, CXCursor cursor);
// Where it is written. Inside a macro's body, that is the macro's use. Empty if it is elsewhere.
struct span syntax_span(const struct syntax *syntax, CXCursor cursor);
// Of the outermost macros at its two ends.
struct span syntax_outer_span(const struct syntax *syntax, CXCursor cursor);
const char *syntax_text(struct syntax *syntax, struct span span);
// Whether the text could be one macro argument, and has no call in it.
bool syntax_is_plain(const struct syntax *syntax, struct span span);
bool syntax_is_name(const struct syntax *syntax, struct span span);
bool syntax_is_named(struct syntax *syntax, CXCursor declaration, enum meaning meaning);
// The first character after the span that is not white space.
char syntax_next(const struct syntax *syntax, struct span span);

// A null cursor if there is none.
CXCursor syntax_child(CXCursor parent, unsigned index);
CXCursor syntax_last_child(CXCursor parent);
bool syntax_is_cast(CXCursor expression); // One that is written.
// Without implicit conversions; and without any casts and parentheses either.
CXCursor syntax_written(CXCursor expression);
CXCursor syntax_bare(CXCursor expression);

// All of these look through typedefs and references.
CXType syntax_type(CXCursor cursor);
// False for what is not a number of up to 64 bits. `name` is its type in C, or "" for an enum.
bool syntax_scalar(CXType type, struct scalar *scalar, const char **name);
bool syntax_is_integer(CXType type);
// A pointer or an array.
bool syntax_is_address(CXType type);
CXType syntax_element(CXType type);
bool syntax_is_chars(CXType type); // An address of them.
bool syntax_is_string(CXType type);
bool syntax_is_standard(CXType type, const char *template_name);

#endif
