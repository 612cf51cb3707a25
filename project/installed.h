// What a project has installed under a prefix.
#ifndef PROJECT_INSTALLED_H
#define PROJECT_INSTALLED_H

#include "base/words.h"

// The files in or below a folder, other than links, whose names match one of the globs.
struct words installed_files(struct arena *arena, const char *prefix, const char *globs);
// Its shared libraries, or if it has none its archives. Plug-ins are left out.
struct words installed_libraries(struct arena *arena, const char *prefix);
// What a user of these libraries gives the compiler.
struct words installed_flags(struct arena *arena, const char *prefix,
                             const struct words *libraries);

#endif
