// Such an access is made with its page open, in a single step, after which the page is closed
// again.
//
// A compiler may widen a read to the aligned word around it, as may a hand-written loop, and that
// can never fault in real use. To tell such a read from an error takes the address at which it
// starts, while the signal gives only the first byte of the guard. So the page before is closed
// too, and the instruction faults again, there.
#include "target-harness/heap/tails.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/heap/arch_step.h"
#include "target-harness/heap/heap.h"
#include "target-harness/interpreter/grant.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_OPEN = 4, // Pages that one instruction may touch.
    MOST_STEPS = 20000,
    STEPS_PER_MS = 16,
};

static __thread struct {
    uint64_t serial; // Of the program that the rest is about.
    uint32_t steps;
    char *open[MOST_OPEN];
    size_t open_count;
    char *probed; // Where a read met a guard, while its start is being sought.
} tail;

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

static void protect_page(const char *address, int protection)
{
    char *page = align_down(address, page_size());
    run_protect(page, page + page_size(), protection);
}

static bool step_over(char *address, ucontext_t *context)
{
    if (++tail.steps > MOST_STEPS || tail.open_count == MOST_OPEN) {
        run.retire = true;
        run_end(OUTCOME_NO_VALUE);
    }
    grant_add_time(tail.steps % STEPS_PER_MS == 0);
    tail.open[tail.open_count++] = address;
    protect_page(address, PROT_READ | PROT_WRITE);
    arch_step_begin(context);
    return true;
}

// Whether an aligned word at `start` would hold the block's last byte.
static bool is_in_last_word(const struct block *block, const char *start)
{
    size_t offset = (size_t)(start - block->start), align = (size_t)1 << block->align_log;
    size_t width = MIN_OF(offset & -offset, align);
    return offset < block->size && offset + (width ? width : align) > block->size;
}

static bool finish_probe(siginfo_t *info, ucontext_t *context)
{
    char *guard = tail.probed, *start = info->si_addr;
    const struct block *block = heap_find_near(guard);
    tail.probed = NULL;
    protect_page(block->start + block->size - 1, PROT_READ | PROT_WRITE);
    if (is_in_last_word(block, start))
        return step_over(guard, context);
    run.record->exact.is_wide = start < block->start + block->size;
    info->si_addr = guard;
    return false;
}

static bool handle_access(char *address, ucontext_t *context)
{
    const struct block *block = heap_find_near(address);
    if (!block || block->freed || address < block->start)
        return false;
    char *end = block->start + block->size;
    // The C library reads ahead within a page, but never into the next.
    bool by_library = modules_in_library((const void *)arch_pc(context));
    if (block->layout == LAYOUT_WATCHED && address < block->start + block->capacity)
        return (address < end || !by_library) && step_over(address, context);
    if (block->layout != LAYOUT_TIGHT || address >= end + page_size())
        return false;
    if (address < end) // Another thread is probing.
        return true;
    run.record->exact.is_wide = !by_library;
    if (!by_library || arch_is_write(context))
        return false;
    tail.probed = address;
    protect_page(end - 1, PROT_NONE);
    return true;
}

bool tails_handle(int signal, siginfo_t *info, void *context)
{
    if (!run_is_active() ||
        (run.exact.layout != LAYOUT_TIGHT && run.exact.layout != LAYOUT_WATCHED))
        return false;
    if (tail.serial != run.serial)
        tail = (__typeof__(tail)){.serial = run.serial};
    if (tail.open_count > 0) {
        arch_step_end(context);
        if (signal == SIGTRAP) {
            while (tail.open_count > 0)
                protect_page(tail.open[--tail.open_count], PROT_NONE);
            return true;
        }
    }
    if (signal != SIGSEGV || info->si_code != SEGV_ACCERR)
        return false;
    return tail.probed ? finish_probe(info, context) : handle_access(info->si_addr, context);
}
