// The thunk of a function of C++: its call, from the model's code, with every exception caught.
#ifndef GEN_HARNESS_CXX_THUNKS_H
#define GEN_HARNESS_CXX_THUNKS_H

#include "api/api.h"
#include "base/buffer.h"

// Both write no line end. The first goes at file scope, and the second between the thunk's braces.
void cxx_thunks_define(const struct function *function, struct buffer *out);
void cxx_thunks_call(const struct function *function, struct buffer *out);

#endif
