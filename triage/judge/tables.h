// What the judge's other questions need to know of a program's tables.
#ifndef TRIAGE_JUDGE_TABLES_H
#define TRIAGE_JUDGE_TABLES_H

#include "triage/judge/inquiry.h"

// Doubts a proof that rests on a value in a table, or on the name of a row. One without a site
// rests on the state of the objects, which such a name selects from.
void tables_doubt_proof(struct inquiry *inquiry, const struct site *site);
// Whether the program fills in by hand a struct, or a row of an array of them.
bool tables_spell_row(const struct stmt *object);

#endif
