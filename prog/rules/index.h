// What the files of the rules' index share.
#ifndef PROG_RULES_INDEX_H
#define PROG_RULES_INDEX_H

#include "prog/rules/rules.h"

// A sort whose lists name a function.
struct link {
    struct sort *sort;
    bool is_product;
};

struct sort_list {
    struct sort **items;
    size_t count;
};

void rules_add_hints(struct rules *rules);
// Those that equal `rule` or, for a context, differ from it only in their mode; rarely others too.
const struct rule_group *rules_alike(const struct rules *rules, const struct rule *rule);

// Sets the force of each rule about one function or type.
void rules_settle_force(const struct rules *rules, const struct rule_group *group);

// Sets a subject's `is_settled` and `rooms` from its rules.
void rules_settle_lengths(struct rules *rules, struct subject *subject);

// Enters a function in the lists of the sorts that it makes, initialises and takes.
void rules_link(struct rules *rules, const struct function *function);
void rules_unlink(struct rules *rules, const struct function *function);
// Whether it is a named `void*` that nothing produces: only a buffer or a cookie after all.
bool rules_sort_is_idle(const struct sort *sort);

uint32_t rules_function_cost(const struct rules *rules, const struct function *function);
// The cost of a sort's cheapest producer.
uint32_t rules_sort_cost(const struct rules *rules, const struct sort *sort);
// Works out the costs of these sorts, and of all that is made from them. The list is in `arena`.
void rules_find_costs(struct rules *rules, struct arena *arena, struct sort_list sorts);

#endif
