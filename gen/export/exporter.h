// What the parts of export share: the file as it grows, its names, and the plan for each object.
#ifndef GEN_EXPORT_EXPORTER_H
#define GEN_EXPORT_EXPORTER_H

#include "gen/export/export.h"
#include "gen/export/vocabulary.h"

enum {
    EXPORT_COLUMNS = 100,
    EXPORT_INDENT = 4,
};

enum export_form {
    FORM_NONE,    // It has no object, or nothing needs it.
    FORM_INLINE,  // Its value is written wherever it is used.
    FORM_LOCAL,   // A variable.
    FORM_POINTER, // Allocated, and reached through a variable.
};

struct export_object {
    enum export_form form;
    const char *hint; // What its users call it.
    const char *name;
    const char *length; // The variable that has its length, if that is only known at run time.
    uint32_t uses;
    bool may_change;     // Its address is taken, or it is updated.
    bool needs_variable; // Its value would not do in its place.
    bool is_measured;    // Its length is used.
    bool is_entered;     // A path leads into it.
    bool is_read;        // The C so far uses its variable.
    bool is_non_null;    // The C so far has tested it.
    bool is_owned;       // A driver has yet to release it.
};

struct exporter {
    struct arena arena;
    struct prog *prog;
    const struct export_request *request;
    bool is_driver, is_cxx;
    struct vocabulary vocabulary;
    struct export_object *objects; // By statement.
    const struct stmt *rest;       // The buffer that takes the rest of a driver's input.
    uint64_t input_size;           // The bytes that a driver's other values take.

    struct table names;       // Those given out.
    struct table definitions; // The name of each thing at file scope, by a hash of what it is.
    struct words includes, pragmas, undefs;
    struct buffer top;  // Definitions at file scope, each before its users.
    struct buffer body; // Of the function.
    unsigned depth;     // Of blocks in it.
    bool stops, escapes;
    const char *epilogue; // What a driver does on every way out; may be NULL.

    const struct stmt *enter; // NULL unless a callback has a body.
    struct words parameters;  // Of the function that holds that,
    bool is_in_callback;      // which is what `body` is for at present.
};

#define TEXT(exporter, ...) arena_format(&(exporter)->arena, __VA_ARGS__)

static inline struct export_object *exporter_object(const struct exporter *exporter,
                                                    const struct stmt *stmt)
{
    return &exporter->objects[stmt->index];
}

// Appends a line to the body. Lines that the text itself starts are indented likewise.
void exporter_line(struct exporter *exporter, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Ends the program quietly if the condition holds, or always if it is NULL.
void exporter_stop_if(struct exporter *exporter, const char *condition);
// The statement with which a driver leaves its input.
const char *exporter_leave(struct exporter *exporter);
// Items with commas between, going on to further lines if they do not fit after `used` columns.
const char *exporter_list(struct exporter *exporter, const struct words *items, size_t used);

void exporter_include(struct exporter *exporter, const char *header);
// Switches off a warning, named without its -W.
void exporter_allow(struct exporter *exporter, const char *warning);
// The same, for a warning that only the compilers know for which this condition holds.
void exporter_allow_if(struct exporter *exporter, const char *warning, const char *condition);

// A name like `wish` that means nothing yet, for a variable or for something at file scope.
const char *exporter_local_name(struct exporter *exporter, const char *wish);
const char *exporter_global_name(struct exporter *exporter, const char *wish);
// Finds the name of what `key` describes. True if it is new, and the caller must define it.
bool exporter_define(struct exporter *exporter, const char *key, const char *wish,
                     const char **name);

#endif
