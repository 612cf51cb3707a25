// Makes a program keep the rules, or says whether it does.
#ifndef PROG_REFINE_REFINE_H
#define PROG_REFINE_REFINE_H

#include "prog/generate/generate.h"

// Mends the generator's program so that it keeps the rules whatever its payload becomes, then
// prunes it. A statement that cannot be mended is removed; false if no tracked call is left.
// Forged structs and updates of the library's memory stay only if the generator may forge. No
// failure stays, since little may be done with an object after one.
bool refine(struct generator *generator);
// The same but quicker, for a refined program in which only plain data has changed.
bool refine_data_edit(struct generator *generator);
// As prune, but spares the calls that rules need.
bool refine_prune(struct prog *prog, const struct rules *rules);

// What a program does wrong.
struct breach {
    const struct stmt *stmt;
    const struct rule *rule; // May be NULL.
    const char *why;
    bool is_mark; // It forges or edits what the library owns.
};

// Whether the program, with the payload that it has, keeps the rules. It means the same afterwards,
// though values may be spelt out further. `breach` may be NULL.
bool refine_check(struct prog *prog, const struct rules *rules, struct breach *breach);
// The same for only the rules that `heeds` picks, so that no other breach can hide theirs.
bool refine_check_some(struct prog *prog, const struct rules *rules,
                       bool (*heeds)(const struct rule *rule, const void *context),
                       const void *context, struct breach *breach);
// Whether a call of the program is given NULL for a handle or a struct that it works on.
bool refine_passes_null_handle(struct prog *prog, const struct rules *rules, struct stmt *call);

// Tracks the last call that may be tracked, if no call is. False if none may.
bool refine_track(struct prog *prog, const struct rules *rules);

#endif
