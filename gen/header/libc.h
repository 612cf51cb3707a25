// Names that belong to the C library, the kernel or the compiler, and so to no library under test.
#ifndef GEN_HEADER_LIBC_H
#define GEN_HEADER_LIBC_H

#include <stdbool.h>

// `name` is as in an #include: "sys/types.h".
bool libc_has_header(const char *name);
// `name` is as after -l: "m".
bool libc_has_library(const char *name);
// Whether the headers of many packages lie side by side in this folder.
bool libc_is_include_root(const char *folder);

#endif
