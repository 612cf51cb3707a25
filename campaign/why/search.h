// What the parts of the search for one chain of obstacles share.
#ifndef CAMPAIGN_WHY_SEARCH_H
#define CAMPAIGN_WHY_SEARCH_H

#include "campaign/why/obstacle.h"

struct search {
    struct inquiry *inquiry;
    struct arena *arena;
    struct table visited; // Functions and sorts, by address.
};

// False if it has been visited before.
bool search_visit(struct search *search, const void *thing);
// Whether it is reached, or a trial of it works.
bool search_works(struct search *search, const struct function *function);
// A rule of one of these kinds about the argument itself, or NULL.
const struct rule *search_find_rule(const struct subject *subject, uint32_t argument,
                                    uint64_t kinds);
// A rule's line, safe to print.
const char *search_spell(struct search *search, const struct rule *rule);
// A new one, with a formatted reason.
struct obstacle *search_obstacle(struct search *search, enum obstacle_kind kind,
                                 const struct function *function, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
// Has an obstacle say how to be rid of a rule.
struct obstacle *search_advise_against(struct search *search, struct obstacle *obstacle,
                                       const struct rule *rule);

// obstacle.c: NULL if the chain would lead back to where the search has been.
struct obstacle *explain(struct search *search, const struct function *function);
// listed.c: for a function that is no target.
struct obstacle *explain_listing(struct search *search, const struct function *function);
// handles.c: NULL if each of its handles can be had from a maker that is reached, or with
// `trusts_trials` from one that works. Also NULL, with `*is_circular`, if it needs one that is
// already sought.
struct obstacle *explain_handles(struct search *search, const struct function *function,
                                 bool trusts_trials, bool *is_circular);
// NULL unless its first argument looks like a handle, and the rules take it for plain bytes.
struct obstacle *explain_made_up(struct search *search, const struct function *function,
                                 const char *failure);
// NULL unless it takes a struct by value that is thought opaque, and that its makers leave empty.
struct obstacle *explain_opaque(struct search *search, const struct function *function,
                                const char *failure);
// failure.c: for a function whose calls are made, and fail.
struct obstacle *explain_failure(struct search *search, const struct function *function,
                                 const struct study *study);
// NULL if no change is known to help.
struct obstacle *explain_remedy(struct search *search, const struct function *function,
                                const struct study *study);

#endif
