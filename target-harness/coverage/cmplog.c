// The runtime's hooks are strong symbols in the same executable, and the layout of its table
// differs between versions. So each hook's first instruction becomes a jump to one of ours.
#include "target-harness/coverage/cmplog.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/compare.h"
#include "target-harness/run.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    TABLE_SIZE = 256 << 20, // More than any version's. Only a hook that we do not know touches it.
};

__attribute__((weak)) void __cmplog_ins_hook1(void), __cmplog_ins_hook2(void),
    __cmplog_ins_hook4(void), __cmplog_ins_hook8(void), __cmplog_ins_hook16(void),
    __cmplog_ins_hookN(void), __cmplog_rtn_hook(void), __cmplog_rtn_hook_n(void),
    __cmplog_rtn_hook_str(void), __cmplog_rtn_hook_strn(void);

static void *table;

#define ON_NUMBERS(name, type)                                                                     \
    static void name(type left, type right)                                                        \
    {                                                                                              \
        compare_note_numbers(CALLER, COMPARED_NUMBERS, sizeof left, left, right);                  \
    }

ON_NUMBERS(on_1, uint8_t)
ON_NUMBERS(on_2, uint16_t)
ON_NUMBERS(on_4, uint32_t)
ON_NUMBERS(on_8, uint64_t)

// This comes before any call whose first two arguments are pointers of one type, which may be the
// library's own strcmp.
static void on_pointers(const void *left, const void *right)
{
    compare_note_if_text(CALLER, left, right);
}

// The C library's own functions are logged as they are called.
static void ignore(void)
{
}

static bool divert(void (*hook)(void), void (*ours)(void))
{
    uintptr_t page = (uintptr_t)getpagesize(), start = (uintptr_t)hook & -page;
    size_t size = (uintptr_t)hook + ARCH_JUMP_SIZE - start;
    if (mprotect((void *)start, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    arch_write_jump((uintptr_t)hook, (uintptr_t)ours);
    return mprotect((void *)start, size, PROT_READ | PROT_EXEC) == 0;
}

void cmplog_divert(void)
{
    void (*const pairs[][2])(void) = {
        {__cmplog_ins_hook1, (void (*)(void))on_1},
        {__cmplog_ins_hook2, (void (*)(void))on_2},
        {__cmplog_ins_hook4, (void (*)(void))on_4},
        {__cmplog_ins_hook8, (void (*)(void))on_8},
        {__cmplog_rtn_hook, (void (*)(void))on_pointers},
        {__cmplog_ins_hook16, ignore},
        {__cmplog_ins_hookN, ignore},
        {__cmplog_rtn_hook_n, ignore},
        {__cmplog_rtn_hook_str, ignore},
        {__cmplog_rtn_hook_strn, ignore},
    };
    // A system that forbids this still has AFL++'s CmpLog.
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] && !divert(pairs[i][0], pairs[i][1]))
            return;
    table = run_reserve(0, TABLE_SIZE, PROT_READ | PROT_WRITE);
}

void *cmplog_switch(void)
{
    return run.comparisons ? table : NULL;
}
