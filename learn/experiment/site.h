// The values in an experiment's base that a trial may change, and what each of them is.
#ifndef LEARN_EXPERIMENT_SITE_H
#define LEARN_EXPERIMENT_SITE_H

#include "api/lexicon.h"
#include "prog/prog.h"
#include "prog/rules/rule.h"

struct experiment;

enum {
    NO_OBJECT = UINT32_MAX,
};

// A value that some call is given: an argument, or a field or pointee of one at any depth.
struct site {
    uint32_t call;          // Its index in the experiment's program.
    struct rule_path path;  // To this very element,
    struct rule_path place; // and as a rule would name it.
    const struct type *type;
    const char *name;
    const struct value *value; // In the base; NULL if it comes from a call.
    uint8_t kind;              // Of its value; VALUE_READ if that comes from a call.
    uint64_t bits;             // An integer's.
    uint32_t object;           // The statement that it points to or measures, or NO_OBJECT.
    uint32_t source;           // The call or file that it comes from, or NO_OBJECT.
    bool is_handle;
    bool is_dutiful;     // A callback that reads, writes or allocates, as its names ask.
    bool is_initialised; // It is in a struct that the library sets up.
    bool is_extreme;     // A float that is no number, or far beyond everyday ones.
    bool is_element;     // Of an array, and not the one thing that a pointer points to.
};

// Appends those of one of the base's calls to the experiment's sites.
void site_collect(struct experiment *experiment, struct stmt *call);

// What the argument that the site is in stands for, as by stmt_object.
struct stmt *site_argument(const struct experiment *experiment, const struct site *site);
// Whether the site is an integer by which the program sizes an array, so an amount of input.
bool site_is_factor(const struct experiment *experiment, const struct site *site);
// An integer that the program chose freely.
bool site_is_number(const struct site *site);
// The load whose address the site holds, or NULL.
const struct stmt *site_loaded_object(const struct experiment *experiment, const struct site *site);
// A pointer to an object of the program's that holds only bytes or numbers.
bool site_is_data(const struct experiment *experiment, const struct site *site);
// Whether it points to that object, or to rows that lie in it.
bool site_leads_to(const struct experiment *experiment, const struct site *site, uint32_t object);
// An integer's value, with its sign.
__int128 site_number(const struct site *site);
// What a plain number or a `len` passes; 0 for any other site.
uint64_t site_size(const struct experiment *experiment, const struct site *site);
// As name_means, of its parameter or field.
bool site_is_named(const struct site *site, enum meaning meaning);

#endif
