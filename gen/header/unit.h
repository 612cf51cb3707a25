// The library's headers as libclang sees them.
#ifndef GEN_HEADER_UNIT_H
#define GEN_HEADER_UNIT_H

#include "base/error.h"
#include "base/words.h"

#include <clang-c/Index.h>
#include <stdint.h>

#define CXX_FLAG "-xc++"

struct cursors {
    CXCursor *items;
    size_t count;
};

// A zeroed unit is empty.
struct unit {
    struct arena arena;
    CXIndex index;
    CXTranslationUnit translation;
    // At the top level: directives and macros, then declarations, with those in namespaces.
    struct cursors cursors;
    struct words includes; // Those asked for, after any standard ones that they proved to need.
    size_t prelude_count;  // How many standard ones.
    struct words flags;
    const char *source;
    bool is_cxx;     // By its flags.
    bool has_bodies; // Set before unit_open_like, to have function bodies parsed too.
};

// Parses a file of one #include for each of `includes`. The unit must be freed whatever the
// outcome.
bool unit_open(struct unit *unit, const struct words *includes, const struct words *flags,
               struct error *error);
// The same, with the usual standard headers first, and whatever its errors.
bool unit_try(struct unit *unit, const struct words *includes, const struct words *flags);
// Parses it again with more at its end, passing over errors.
bool unit_extend(struct unit *unit, const char *source, struct error *error);
// Parses `source` with the flags of `model`, passing over errors.
bool unit_open_like(struct unit *unit, const struct unit *model, const char *source,
                    struct error *error);
void unit_free(struct unit *unit);

// Disposes of `string`, and gives a copy that lasts as long as the unit.
const char *unit_text(struct unit *unit, CXString string);
const char *unit_name(struct unit *unit, CXCursor cursor);
struct cursors unit_children(struct unit *unit, CXCursor parent);
CXCursor unit_last_child(struct unit *unit, CXCursor parent); // A null cursor if it has none.
// An expression without the parentheses and the compiler's conversions round it, and if asked,
// without casts.
CXCursor unit_bare(struct unit *unit, CXCursor cursor, bool drops_casts);
struct cursors unit_fields(struct unit *unit, CXType record);
// These two give the definition, if there is one.
CXCursor unit_definition(CXCursor declaration);
CXCursor unit_declaration(CXType type);
// The same for every mention of one struct, union or enum.
uint64_t unit_tag_key(CXType type);
CXFile unit_file_at(CXSourceLocation location); // Where it was expanded; NULL if in no file.
bool unit_is_standard_namespace(struct unit *unit, CXCursor cursor);
// Empties the flags, but for those that libclang itself needs.
void unit_begin_flags(struct unit *unit);

#endif
