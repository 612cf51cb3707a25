// From libclang's types to the model's.
#ifndef GEN_HEADER_TYPES_H
#define GEN_HEADER_TYPES_H

#include "api/api.h"
#include "gen/header/owners.h"

// Set the first three members, and for C++ the fourth, and zero the rest.
struct types {
    struct api *api;
    struct unit *unit;
    const struct owners *owners;
    struct classes *classes;

    struct table by_tag;
    struct unfilled_record *unfilled;
    size_t unfilled_count;
};

// Adds a type and what it is made from. A tagless type that no typedef names is named after
// `place`, such as "outer.field".
const struct type *types_add(struct types *types, CXType type, const char *place);
// The same for a parameter, which decays. Sets `type`, `min_count` and `is_va_list`.
void types_add_param(struct types *types, CXType type, const char *place, struct param *param);
// Adds the fields of every struct and union so far, and of all that they lead to.
void types_add_fields(struct types *types);
// Adds every complete struct and union of the library's own headers, with its typedefs. One that no
// signature mentions may still be passed as a `void *`.
void types_add_own_records(struct types *types);
// Whether this struct, union or enum is in the model.
bool types_has_tag(const struct types *types, CXType type);
// In C++: whether it is a struct that the model has from the C library, as it has FILE.
bool types_is_of_c(struct types *types, CXType type);
void types_free(struct types *types);

// The model's type for an expression of any unit, by its spelling; NULL if there is none.
const struct type *types_of_expression(const struct api *api, struct unit *unit,
                                       CXCursor expression);
bool types_is_va_list(struct unit *unit, CXType type);
bool types_is_integer(CXType type);
// The value of an enumerator, and that of an integer expression.
int64_t types_enumerator(CXCursor enumerator);
int64_t types_evaluated(CXEvalResult result);

#endif
