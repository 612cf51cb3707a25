#include "triage/cause.h"

#include "base/file.h"
#include "base/hash.h"
#include "runner/fault.h"
#include "triage/likeness.h"

#include <inttypes.h>
#include <string.h>

const struct frame *cause_cycle(const struct stack *stack)
{
    const struct frame *first = NULL;
    for (uint32_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        unsigned repeats = 0;
        for (uint32_t j = 0; j < stack->count; j++)
            repeats += strcmp(stack->frames[j].function, frame->function) == 0;
        if (frame->in_library && repeats > 2 &&
            (!first || strcmp(frame->function, first->function) < 0))
            first = frame;
    }
    return first;
}

struct cause cause_of(struct symbols *symbols, const struct shared_fault *fault,
                      const struct prog *prog, struct arena *arena)
{
    const struct stmt *call = fault_call(fault, prog);
    struct cause cause = {.function = call ? call->function->name : "none",
                          .stack = symbols_resolve(symbols, fault, arena)};
    // A pointer that an earlier call left dangling is one mistake, whoever follows it.
    const struct api *api = prog->api;
    if (fault->kind == FAULT_USE_AFTER_FREE && fault->freer - 1 < api->function_count && call &&
        api->functions[fault->freer - 1] != call->function) {
        cause.place = api->functions[fault->freer - 1]->name;
        cause.key = hash_number(fault->object_size, hash_text(cause.place, fault->kind));
        return cause;
    }
    // A hang is stopped wherever it happens to be, so only its API function is the same each time.
    const struct frame *frame = NULL;
    if (fault->kind != FAULT_TIMEOUT)
        frame =
            fault->kind == FAULT_STACK ? cause_cycle(&cause.stack) : likeness_place(&cause.stack);
    // With the stack overwritten, neither the place nor the kind of the crash says anything.
    bool is_lost = !fault_kind_has(fault->kind, FAULT_STOPS_ANYWHERE) &&
                   (!frame || likeness_is_generated(frame));
    frame = is_lost ? NULL : frame;
    cause.place = frame && *frame->function ? frame->function : cause.function;
    cause.key = hash_text(is_lost && fault_kind_has(fault->kind, FAULT_IS_BARE_SIGNAL)
                              ? ""
                              : fault_kind_name(fault->kind),
                          0);
    if (frame && !*frame->function && fault->kind != FAULT_STACK)
        cause.key = hash_number(frame->offset, cause.key);
    else
        cause.key = hash_text(cause.place, cause.key);
    // One missing check lets an argument be overrun at whichever access comes first.
    if (frame && frame->line && fault->kind != FAULT_STACK && fault->kind != FAULT_OVERRUN)
        cause.key = hash_number(frame->line, hash_text(file_name(frame->file), cause.key));
    return cause;
}

void cause_describe(const struct cause *cause, const struct shared_fault *fault,
                    struct arena *arena, struct finding *finding)
{
    struct buffer phrase = {0};
    fault_describe(fault, &phrase);
    finding->kind = fault_kind_name(fault->kind);
    finding->function = cause->function;
    finding->symptom = arena_format(arena, "%s %s", cause->function, buffer_text(&phrase));
    finding->stack = cause->stack;
    buffer_free(&phrase);
}

const char *cause_make_id(struct arena *arena, const char *place, uint32_t kind, uint64_t key)
{
    return arena_format(arena, "%.60s-%s-%06" PRIx64, place, fault_kind_name(kind), key & 0xffffff);
}
