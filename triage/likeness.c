// A reproducer's objects lie elsewhere than the program's, so one error can show as another kind of
// fault. Its code lies elsewhere too, so places are compared by name.
#include "triage/likeness.h"

#include "base/words.h"

#include <string.h>

static bool is_past_bounds(const struct shared_fault *fault)
{
    return fault_kind_has(fault->kind, FAULT_IS_STRAY_ACCESS) ||
           (fault->kind == FAULT_SANITIZER && strstr(fault->message, "-buffer-"));
}

// A sanitizer's message starts with its name for the error.
static bool is_same_report(const char *one, const char *other)
{
    size_t length = strcspn(one, ":");
    return length == strcspn(other, ":") && strncmp(one, other, length) == 0;
}

static bool kinds_agree(const struct shared_fault *wanted, const struct shared_fault *seen)
{
    switch (wanted->kind) {
    case FAULT_OVERRUN:
    case FAULT_SEGV:
        return is_past_bounds(seen);
    case FAULT_EXPECTED:
    case FAULT_ROUND_TRIP:
        return seen->kind == FAULT_ABORT;
    case FAULT_SANITIZER:
        return seen->kind == FAULT_SANITIZER && is_same_report(wanted->message, seen->message);
    case FAULT_MEMORY:
        // A request within the limit was only the last of many.
        return seen->kind == FAULT_MEMORY &&
               (seen->address >= wanted->address || wanted->address <= MEMORY_LIMIT);
    case FAULT_LOST:
        return seen->kind == FAULT_LOST && seen->signal == wanted->signal;
    default:
        return seen->kind == wanted->kind;
    }
}

// Templates of C++'s own library are compiled into whatever uses them.
static bool is_of_standard_library(const struct frame *frame)
{
    return words_match(frame->function, "std::* __gnu_cxx::* __clang_call_terminate");
}

const struct frame *likeness_place(const struct stack *stack)
{
    // An inlined memcpy or the like, from one of libc's inner headers, is not the library's code.
    for (uint32_t i = 0; i < stack->count; i++)
        if (stack->frames[i].in_library && !strstr(stack->frames[i].file, "/bits/") &&
            !is_of_standard_library(&stack->frames[i]))
            return &stack->frames[i];
    return NULL;
}

bool likeness_is_generated(const struct frame *frame)
{
    return strncmp(frame->function, "callfuzz_", strlen("callfuzz_")) == 0;
}

static bool is_same_function(const struct frame *one, const struct frame *other)
{
    if (strcmp(one->module, other->module) != 0 || strcmp(one->function, other->function) != 0)
        return false;
    // With no name there is only the offset, which in a static library differs from link to link.
    return *one->function || one->offset == other->offset || strcmp(one->module, "harness") == 0;
}

static bool share_a_function(const struct stack *one, const struct stack *other)
{
    for (const struct frame *a = one->frames; a < one->frames + one->count; a++)
        for (uint32_t i = 0; a->in_library && i < other->count; i++)
            if (is_same_function(a, &other->frames[i]))
                return true;
    return false;
}

static bool places_agree(const struct sighted_fault *program,
                         const struct sighted_fault *reproducer)
{
    const struct shared_fault *fault = program->fault;
    const struct frame *wanted = likeness_place(&program->stack);
    const struct frame *seen = likeness_place(&reproducer->stack);
    if (!wanted || likeness_is_generated(wanted) || fault->kind == FAULT_EXPECTED ||
        fault_kind_has(fault->kind, FAULT_IS_SILENT))
        return true;
    if (!seen || likeness_is_generated(seen))
        return false;
    // These stop wherever they happen to be, and a loop with no name has many offsets.
    if (fault_kind_has(fault->kind, FAULT_STOPS_ANYWHERE) ||
        (fault->kind == FAULT_MEMORY && fault->address <= MEMORY_LIMIT))
        return (!*wanted->function && !*seen->function) ||
               share_a_function(&program->stack, &reproducer->stack);
    return is_same_function(wanted, seen);
}

bool likeness_holds(const struct sighted_fault *program, const struct sighted_fault *reproducer)
{
    return kinds_agree(program->fault, reproducer->fault) && places_agree(program, reproducer);
}
