#include "triage/grounds.h"

static enum verdict weigh(const struct grounds *grounds, uint32_t kind, struct arena *arena,
                          const char **reason)
{
    *reason = grounds->breach ? grounds->breach : grounds->oddity;
    if (*reason)
        return grounds->breach ? VERDICT_MISUSE : VERDICT_HARDENING;
    const char *doubt = grounds->doubt;
    if (!doubt && kind == FAULT_MEMORY)
        doubt = "But few libraries promise to stay within any amount of memory.";
    if (grounds->proof && doubt)
        *reason = arena_format(arena, "%s %s", grounds->proof, doubt);
    else if (grounds->proof || grounds->gap)
        *reason = grounds->proof ? grounds->proof : grounds->gap;
    else
        *reason = "No similar program was found in which the call works.";
    return grounds->proof && !doubt ? VERDICT_BUG : VERDICT_UNCONFIRMED;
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
