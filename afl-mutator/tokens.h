// Edits text by its tokens: runs of letters and digits, and single marks.
#ifndef MUTATOR_TOKENS_H
#define MUTATOR_TOKENS_H

#include "afl-mutator/havoc.h"

// Inserts, replaces or removes a few tokens in a row.
void tokens_edit(struct havoc *havoc);

#endif
