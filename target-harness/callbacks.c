// A type has few stubs, so a program with many callbacks of one type shares them among those that
// behave alike.
#include "target-harness/callbacks.h"

#include "target-harness/run.h"

#include <sys/mman.h>

_Static_assert((int)CALLFUZZ_STUBS >= (int)CALLBACK_BEHAVIOURS, "each behaviour needs a stub");

struct stubs {
    uint64_t serial; // Of the program that the rest is about.
    unsigned count;
    unsigned behaviours; // A bit for each that some stub has.
    struct {
        uint16_t statement;
        uint8_t behaviour;
    } uses[CALLFUZZ_STUBS];
};

static struct stubs *stubs_by_type;

void callbacks_prepare(void)
{
    size_t size = (callfuzz_library.cf_type_count + 1) * sizeof *stubs_by_type;
    stubs_by_type = run_reserve(0, size, PROT_READ | PROT_WRITE);
}

uintptr_t callbacks_bind(const struct callfuzz_type *type, enum callback_behaviour behaviour)
{
    struct stubs *stubs = &stubs_by_type[type - callfuzz_library.cf_types];
    if (stubs->serial != run.serial)
        *stubs = (struct stubs){.serial = run.serial};
    stubs->behaviours |= 1U << behaviour;
    unsigned reserved = CALLBACK_BEHAVIOURS - (unsigned)__builtin_popcount(stubs->behaviours);
    unsigned i = 0;
    if (stubs->count + reserved < CALLFUZZ_STUBS) {
        i = stubs->count++;
        stubs->uses[i].statement = run.statement;
        stubs->uses[i].behaviour = behaviour;
    }
    while (stubs->uses[i].behaviour != behaviour)
        i++;
    return (uintptr_t)type->cf_stubs[i];
}

// One event for each stub in a call is enough, and leaves room for others.
static void observe(uint32_t statement)
{
    static uint64_t serial[LIMIT_STATEMENTS];
    uint64_t now = run.serial * LIMIT_STATEMENTS + run.statement;
    if (serial[statement] != now)
        run_event(EVENT_CALLBACK, statement);
    serial[statement] = now;
}

void callfuzz_callback(unsigned type, unsigned stub, void *result, void *const *args)
{
    (void)result, (void)args;
    const struct stubs *stubs = &stubs_by_type[type];
    if (!run_is_active() || stubs->serial != run.serial || stub >= stubs->count)
        return;
    if (run.observe)
        observe(stubs->uses[stub].statement);
    if (stubs->uses[stub].behaviour == CALLBACK_ESCAPE)
        run_end(OUTCOME_ESCAPE);
    run.handler_returned = callfuzz_library.cf_types[type].cf_result.cf_size == 0;
}
