#include "prog/refine/reached.h"

#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"

bool reached_keeps_rules(struct prog *prog, const struct rules *rules)
{
    return refine_check(prog, rules, NULL);
}

bool reached_passes_null_handle(struct prog *prog, const struct rules *rules, struct stmt *call)
{
    lifetime_until(prog, rules, call->index);
    bool is_first = true;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct slot slot = slot_of_argument(rules, call, i);
        const struct sort *sort = slot.usage->sort;
        if (!sort || slot.type->kind != TYPE_POINTER)
            continue;
        // A later struct of the caller's is often optional, as for results.
        if ((sort->is_opaque || is_first) && slot_is_null(&slot))
            return true;
        is_first = false;
    }
    return false;
}
