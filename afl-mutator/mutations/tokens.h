// Edits text by its tokens: runs of letters and digits, and single marks.
#ifndef AFL_MUTATOR_MUTATIONS_TOKENS_H
#define AFL_MUTATOR_MUTATIONS_TOKENS_H

#include "afl-mutator/mutations/havoc.h"

// Inserts, replaces or removes a few tokens in a row.
void tokens_edit(struct havoc *havoc);

#endif
