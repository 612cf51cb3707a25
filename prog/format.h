// Format strings in the manner of printf, and the variable arguments that go with them.
#ifndef PROG_FORMAT_H
#define PROG_FORMAT_H

#include "prog/prog.h"

// Whether each conversion is a plain one, and the call has a variable argument of its type for it.
// `call` may be NULL, and then there may be no conversion.
bool format_is_matched(const uint8_t *text, uint32_t size, const struct stmt *call);
// Whether a function's format is surely printf's, and not a language of its own.
bool format_is_printf(const struct function *function);

#endif
