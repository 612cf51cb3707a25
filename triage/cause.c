#include "triage/cause.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "base/hash.h"
#include "base/words.h"
#include "runner/fault.h"
#include "triage/likeness.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_WRAPPER = 96, // In bytes of code.
};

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

// A function may have several assertions, and their text lasts longer than their lines.
static uint64_t hash_assertion(const struct shared_fault *fault, uint64_t seed)
{
    const char *test = fault->kind == FAULT_ABORT ? strchr(fault->message, '`') : NULL;
    return test ? hash_bytes(test, 1 + strcspn(test + 1, "`"), seed) : seed;
}

void cause_locate(struct cause *cause, const struct frame *frame, const struct shared_fault *fault,
                  struct arena *arena)
{
    // With the stack overwritten, the kind of the crash says no more than its place.
    bool is_any_signal = !frame && fault_kind_has(fault->kind, FAULT_IS_BARE_SIGNAL);
    cause->kind = is_any_signal ? "crash" : fault_kind_name(fault->kind);
    cause->place = frame && *frame->function ? frame->function : cause->function;
    uint64_t stretch = 0;
    if (frame && !*frame->function && !fault_kind_has(fault->kind, FAULT_STOPS_ANYWHERE)) {
        cause->place = arena_format(arena, "%.*s", (int)strcspn(frame->module, "."), frame->module);
        stretch = frame->stretch ? frame->stretch : frame->offset;
    }
    cause->key = hash_assertion(
        fault, hash_number(stretch, hash_text(cause->place, hash_text(cause->kind, 0))));
}

// Code with no name is known for a wrapper by how short it is. What a constructor allocates is its
// own.
static bool is_wrapper(const struct frame *frame)
{
    if (!*frame->function)
        return frame->stretch <= LONGEST_WRAPPER;
    return words_match(frame->function, "std::* __gnu_cxx::*") ||
           (name_means(frame->function, MEANING_ALLOCATION_WRAPPER) &&
            !name_is_constructor(frame->function));
}

static const struct frame *find_allocator(const struct stack *stack)
{
    const struct frame *frame = likeness_place(stack);
    while (frame && frame + 1 < stack->frames + stack->count && frame[1].in_library &&
           !likeness_is_generated(frame + 1) && is_wrapper(frame))
        frame++;
    return frame;
}

// Such faults have no place of their own.
static void locate_silent(struct cause *cause, const struct shared_fault *fault,
                          const struct prog *prog, struct arena *arena)
{
    const struct frame *frame = find_allocator(&cause->stack);
    cause_locate(cause, frame && !likeness_is_generated(frame) ? frame : NULL, fault, arena);
    // Many functions may lose what one has made, each by a mistake of its own.
    if (fault->kind == FAULT_LEAK && fault->allocator != fault->statement) {
        cause->place = cause->function;
        cause->key = hash_text(cause->function, cause->key);
    }
    const struct stmt *undoer = fault->kind == FAULT_ROUND_TRIP ? fault_call(fault, prog) : NULL;
    const struct stmt *doer = undoer ? prog_call_before(prog, undoer) : NULL;
    cause->key += doer ? doer->function->hash : 0;
}

static struct cause locate(struct symbols *symbols, const struct shared_fault *fault,
                           const struct prog *prog, struct arena *arena)
{
    const struct stmt *call = fault_call(fault, prog);
    struct cause cause = {.function = call ? call->function->name : "none",
                          .stack = symbols_resolve(symbols, fault, arena)};
    if (fault_kind_has(fault->kind, FAULT_IS_SILENT)) {
        locate_silent(&cause, fault, prog, arena);
        return cause;
    }
    // A pointer that an earlier call left dangling is one mistake, whoever follows or frees it.
    const struct api *api = prog->api;
    if (fault_kind_has(fault->kind, FAULT_IS_OF_LIFETIME) &&
        fault->freer - 1 < api->function_count && call &&
        api->functions[fault->freer - 1] != call->function) {
        cause.place = api->functions[fault->freer - 1]->name;
        cause.kind = fault_kind_name(FAULT_USE_AFTER_FREE);
        cause.key = hash_text(cause.place, FAULT_USE_AFTER_FREE);
        return cause;
    }
    // A hang is stopped wherever it happens to be, so only its API function is the same each time.
    const struct frame *frame = NULL;
    if (fault->kind != FAULT_TIMEOUT)
        frame =
            fault->kind == FAULT_STACK ? cause_cycle(&cause.stack) : likeness_place(&cause.stack);
    cause_locate(&cause, frame && !likeness_is_generated(frame) ? frame : NULL, fault, arena);
    return cause;
}

struct cause cause_of(struct symbols *symbols, const struct shared_fault *fault,
                      const struct prog *prog, struct arena *arena)
{
    struct cause cause = locate(symbols, fault, prog, arena);
    cause.key = fault->failure ? hash_number(fault->failure, cause.key) : cause.key;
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
    finding->failed_allocation = fault->failure == FAILURE_ALLOCATION;
    buffer_free(&phrase);
}

const char *cause_make_id(struct arena *arena, const char *place, const char *kind, uint64_t key)
{
    return arena_format(arena, "%.60s-%s-%06" PRIx64, place, kind, key & 0xffffff);
}
