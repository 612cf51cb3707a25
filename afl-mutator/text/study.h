// Learns the languages of a library's texts, in a share of the time. First comes a language's
// vocabulary. Then each context is swept: every token is tried after a text that leads there, and
// those that are accepted lead to further contexts.
#ifndef AFL_MUTATOR_TEXT_STUDY_H
#define AFL_MUTATOR_TEXT_STUDY_H

#include "afl-mutator/text/vocabulary.h"

// A zeroed set is empty.
struct studies {
    struct arena arena;
    struct table parameters; // What is known of each, by pick_taker_key.
    struct study **list;
    uint32_t count;
    struct host *waiting; // Texts that may be of a language, and are yet to be tried.
    uint32_t waiting_count;
    struct dictionary candidates;
    uint32_t read;   // Entries whose texts have been held against their languages.
    double deadline; // Of this step's probes.
    double next_step, idle_seconds;

    struct host host; // Of the probes.
    struct buffer text;
};

void studies_free(struct studies *studies);
// Takes in a new entry. True if it has a text of some language.
bool studies_note(struct engine *engine, const struct entry *entry, struct prog *prog);
// Takes a step, if one is due.
void studies_attend(struct engine *engine);
// The language of the text that a parameter takes, by pick_taker_key; else NULL.
const struct language *studies_language(const struct studies *studies, uint64_t parameter);

#endif
