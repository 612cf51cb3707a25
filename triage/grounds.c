#include "triage/grounds.h"

static enum verdict weigh(const struct grounds *grounds, uint32_t kind, struct arena *arena,
                          const char **reason)
{
    *reason = grounds->breach ? grounds->breach : grounds->oddity;
    if (*reason)
        return grounds->breach ? VERDICT_MISUSE : VERDICT_HARDENING;
    // Few libraries promise to stay within any amount.
    if (kind == FAULT_MEMORY) {
        *reason = "The library allocates as much as its input says, with no limit.";
        return VERDICT_HARDENING;
    }
    if (grounds->proof && grounds->doubt)
        *reason = arena_format(arena, "%s %s", grounds->proof, grounds->doubt);
    else if (grounds->proof || grounds->gap)
        *reason = grounds->proof ? grounds->proof : grounds->gap;
    else
        *reason = "No similar program was found in which the call works.";
    return grounds->proof && !grounds->doubt ? VERDICT_BUG : VERDICT_UNCONFIRMED;
}

void grounds_weigh(const struct grounds *grounds, uint32_t kind, struct arena *arena,
                   struct finding *finding)
{
    const char *reason = NULL;
    finding->verdict = weigh(grounds, kind, arena, &reason);
    finding->reason = arena_format(arena, "%s", reason);
    finding->blame = arena_format(arena, "%s", grounds->blame ? grounds->blame : "");
    finding->rule = arena_format(arena, "%s", grounds->rule ? grounds->rule : "");
    finding->by_data = grounds->by_data;
}

void grounds_note_unreproduced(struct finding *finding)
{
    if (finding->verdict != VERDICT_BUG)
        return;
    finding->verdict = VERDICT_UNCONFIRMED;
    finding->reason = "Its reproducer does not fail in the same way.";
}
