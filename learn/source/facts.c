#include "learn/source/facts.h"

const struct fact *facts_find(const struct facts *facts, enum fact_kind kind, struct root subject,
                              struct root other)
{
    for (size_t i = 0; i < facts->count; i++) {
        const struct fact *fact = &facts->items[i];
        if (fact->kind == kind && root_equal(fact->subject, subject) &&
            (!other.kind || root_equal(fact->other, other)))
            return fact;
    }
    return NULL;
}

void facts_add(struct arena *arena, struct facts *facts, const struct fact *fact)
{
    struct fact *known = (struct fact *)facts_find(facts, fact->kind, fact->subject, fact->other);
    if (!known)
        ARENA_PUSH(arena, facts->items, facts->count, *fact);
    else if (known->is_weak != fact->is_weak ? known->is_weak : fact->unit > known->unit)
        *known = *fact;
}
