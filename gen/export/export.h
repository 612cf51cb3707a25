// A program as C that a person might have written, needing only the library's headers.
#ifndef GEN_EXPORT_EXPORT_H
#define GEN_EXPORT_EXPORT_H

#include "base/buffer.h"
#include "gen/recipe.h"
#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "protocol/shared.h"

struct export_request {
    const struct recipe *recipe;
    const struct rules *rules;
    const char *file_name;            // For the build command in the first comment.
    const char *summary;              // A sentence for that comment; may be NULL.
    const struct shared_fault *fault; // What the program does in the harness; may be NULL.
    const char *dir;                  // The campaign, for its links to libraries; may be NULL.
};

// These append a whole file: one with `main`, or one with `LLVMFuzzerTestOneInput`.
bool export_program(struct prog *prog, const struct export_request *request, struct buffer *out,
                    struct error *error);
bool export_driver(struct prog *prog, const struct export_request *request, struct buffer *out,
                   struct error *error);

#endif
