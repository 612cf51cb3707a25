// Asks the library how it takes texts, by putting them in place of one in a program that it has.
//
// A table-driven parser covers the same code for good text as for bad, but it stops reading at a
// mistake. So a text is accepted if what comes after it still changes the hit counts.
#ifndef AFL_MUTATOR_TEXT_PROBE_H
#define AFL_MUTATOR_TEXT_PROBE_H

#include "afl-mutator/schedule.h"
#include "afl-mutator/screen.h"
#include "afl-mutator/text/language.h"

struct engine;

// A text of an entry, which its tracked call takes.
struct host {
    const struct entry *entry;
    uint32_t load;
};

enum {
    PROBE_PAIRS = BATCH_PROGRAMS / 2,
    LEXER_EDGES = 512,
};

struct answer {
    bool reads_on;
    bool works; // With nothing after it.
};

// Makes it the host of the probes that follow, and the engine's parent. Gives its text.
struct word probe_open(struct engine *engine, struct host host);
// A hash of the edges that each of `count` texts covers, alone. There may be BATCH_PROGRAMS.
void probe_paths(struct engine *engine, const struct word *texts, uint32_t count, uint64_t *paths);
// How the library takes each of at most PROBE_PAIRS tokens after `prefix`.
void probe_tokens(struct engine *engine, struct word prefix, const struct word *tokens,
                  uint32_t count, struct answer *answers);
// Whether it reads past `prefix`, and yet does not take just anything after it.
bool probe_is_parsing(struct engine *engine, struct word prefix);
// Whether a text works, but not twice in a row.
bool probe_works_only_once(struct engine *engine, struct word text, struct word separator);

// The edges that tell a number from a name, in order. They are much the same wherever one lexer is
// used.
struct lexer {
    uint16_t edges[LEXER_EDGES];
    uint32_t count;
};

struct lexer probe_lexer(struct engine *engine);
bool probe_is_same_lexer(const struct lexer *one, const struct lexer *other);

#endif
