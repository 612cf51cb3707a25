// A project's files, and copies of them to build in. Many build systems write among the source, so
// none is let near the user's own.
#ifndef PROJECT_TREE_H
#define PROJECT_TREE_H

#include "base/error.h"
#include "base/words.h"

#include <stdint.h>
#include <sys/stat.h>

struct tree_file {
    const char *name; // From the project's folder.
    uint64_t hash;
    struct stat status;
};

struct tree {
    const char *folder;
    struct tree_file *files; // With folders, each before what it holds.
    size_t count;
    uint64_t hash;         // Of all that could bear on a build.
    bool includes_sources; // Some file includes a source file.
};

// Leaves out what earlier builds have made, version control and campaigns.
bool tree_scan(struct arena *arena, const char *folder, struct tree *tree, struct error *error);
// Whether a file's name matches one of the globs.
bool tree_has(const struct tree *tree, const char *globs);
// Whether the copy in `home`/tree differs only by edits to code. A build system can be trusted with
// those, and with little else.
bool tree_has_only_edits(struct arena *arena, const struct tree *tree, const char *home);
// Brings that copy up to date. A file that the user has changed becomes newer than all that was
// built. Unless the build `tracks_includes`, so does every source file that might include it.
bool tree_copy(struct arena *arena, const struct tree *tree, const char *home, bool tracks_includes,
               struct error *error);

#endif
