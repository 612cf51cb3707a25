// Structs from the header's initialiser macros, and arrays of rows that end in a sentinel.
#ifndef PROG_GENERATE_TABLES_H
#define PROG_GENERATE_TABLES_H

#include "prog/generate/generate.h"

// Whether some macro that may be used gives such structs as values.
bool tables_have_macros(const struct rules *rules, const struct type *record);
// Whether the function is named for another macro of the same struct, and not for this one.
bool tables_is_other_kind(const struct rules *rules, const struct function *macro,
                          const struct function *function);
// Inserts a call of such a macro, so many times in a hundred; else gives NULL.
struct stmt *tables_insert_macro(struct generator *generator, const struct type *record,
                                 uint32_t percent);
// Inserts a call that gives the defaults to a struct just loaded, if some macro has them.
void tables_insert_defaults(struct generator *generator, struct stmt *object);

// Now and then makes a string the name of an earlier row, most likely one of the kind that the
// function is named for. Says whether it did.
bool tables_name_row(struct generator *generator, struct value *value, const struct usage *usage);

// Inserts an array of `count` elements that are not zero, and no sentinel.
struct stmt *tables_insert_rows(struct generator *generator, const struct type *element,
                                uint32_t count);
// Inserts a few such elements, and a zero one after them.
struct stmt *tables_insert(struct generator *generator, const struct type *element);

#endif
