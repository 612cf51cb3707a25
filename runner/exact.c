// Aligned blocks leave a gap before their guards, in which a read goes unseen. So the program also
// runs with blocks that end at their guards. Those are unaligned, which a library need not put up
// with, and so such a run is only a lead: where it ends differently, the search narrows it to one
// class of sizes, and then checks those blocks in a way that keeps their alignment.
#include "runner/exact.h"

#include "base/clock.h"
#include "base/memory.h"

#include <math.h>
#include <signal.h>

#define HASTY_SECONDS 0.5

enum {
    MOST_WINDOWS = 8,
    MOST_TIGHT_RUNS = 40, // In one window.
    LEAST_TIGHT_RUNS = 2, // They narrow a plain over-read to its class.
};

struct search {
    struct harness_process *process;
    struct order order;
    struct error *error;
    const struct shared_run *run; // The latest; NULL once the harness is gone.
    unsigned tight_runs;
    uint32_t windows;
    double deadline;
    // How the aligned run ended.
    uint32_t outcome, statement;
    uint64_t allocated;
};

// False if the harness is gone.
static bool try_layout(struct search *search, enum layout layout, uint64_t classes)
{
    search->order.exact.layout = layout;
    search->order.exact.classes = classes;
    search->run = harness_process_run(search->process, &search->order, search->error);
    return search->run;
}

static bool has_ended(const struct search *search)
{
    return !search->run || search->run->outcome == OUTCOME_FAULT;
}

// Whether the run went past the end of a block, and that was seen by `signal`.
static bool is_overflow(const struct shared_run *run, uint32_t signal)
{
    const struct shared_fault *fault = &run->fault;
    return run->outcome == OUTCOME_FAULT && fault->signal == signal &&
           fault_kind_has(fault->kind, FAULT_HAS_BOUNDS) && fault->object_size > 0 &&
           fault->object_offset >= fault->object_size;
}

// A write would have shown in the aligned run.
static bool is_over_read(const struct shared_run *run)
{
    return is_overflow(run, SIGSEGV) && !run->fault.is_write;
}

static bool ends_alike(const struct search *search)
{
    return search->run->outcome == search->outcome && search->run->statement == search->statement;
}

// This and search_classes say whether the search is over, with its result in `run`.
static bool confirm_class(struct search *search, uint64_t class)
{
    bool is_suspect = is_over_read(search->run), is_wide = search->run->exact.is_wide;
    if (!try_layout(search, LAYOUT_WATCHED, class) || is_over_read(search->run))
        return true;
    if (!is_suspect || (!is_wide && ends_alike(search)))
        return false;
    // A true over-read stays within the gap. One that misalignment caused goes on past any room.
    if (!try_layout(search, LAYOUT_LOOSE, class))
        return true;
    return ends_alike(search) &&
           (!try_layout(search, LAYOUT_TIGHT, class) || is_over_read(search->run));
}

static uint64_t half_of(uint64_t classes)
{
    for (int left = __builtin_popcountll(classes) / 2; left > 0; left--)
        classes &= classes - 1;
    return classes;
}

static bool search_classes(struct search *search, uint64_t classes)
{
    unsigned most = clock_now() < search->deadline ? MOST_TIGHT_RUNS : LEAST_TIGHT_RUNS;
    if (!classes || search->tight_runs++ >= most)
        return false;
    if (!try_layout(search, LAYOUT_TIGHT, classes))
        return true;
    // A library may also turn an unaligned block down, and then does less.
    if (ends_alike(search) && search->run->allocated == search->allocated)
        return false;
    if (__builtin_popcountll(classes) == 1)
        return confirm_class(search, classes);
    uint64_t suspect =
        is_over_read(search->run) ? classes & exact_class(search->run->fault.object_size) : 0;
    uint64_t first = suspect ? suspect : half_of(classes);
    return search_classes(search, first) || search_classes(search, classes & ~first);
}

// A write into a gap is only noticed afterwards. This tries to catch it in the act.
static void catch_write(struct search *search)
{
    if (try_layout(search, LAYOUT_STRICT, exact_class(search->run->fault.object_size)) &&
        !is_overflow(search->run, SIGSEGV))
        try_layout(search, LAYOUT_ALIGNED, 0);
}

static void search_window(struct search *search, uint32_t window)
{
    search->order.exact.window = window;
    search->tight_runs = 0;
    if (try_layout(search, LAYOUT_ALIGNED, 0) && is_overflow(search->run, SIGABRT))
        catch_write(search);
    if (has_ended(search))
        return;
    const struct shared_run *aligned = search->run;
    search->outcome = aligned->outcome;
    search->statement = aligned->statement;
    search->allocated = aligned->allocated;
    search->windows = aligned->exact.windows;
    if (search->windows > 0 && !search_classes(search, aligned->exact.classes))
        try_layout(search, LAYOUT_FRONT, 0);
}

// Of too many windows, the last and some that are evenly spread stand for all.
static void search_windows(struct search *search, uint32_t first)
{
    search_window(search, first);
    uint64_t windows = search->windows, count = MIN_OF(windows, MOST_WINDOWS);
    for (uint64_t i = count; i-- > 0 && !has_ended(search) && clock_now() < search->deadline;) {
        uint32_t window = (uint32_t)(i * (windows - 1) / MAX_OF(count - 1, 1));
        if (window != first)
            search_window(search, window);
    }
}

const struct shared_run *exact_run(struct harness_process *process, struct order order,
                                   uint32_t tight_size, uint32_t *window, struct error *error)
{
    struct search search = {.process = process, .order = order, .error = error};
    search.deadline = order.flags & RUN_HASTY ? clock_now() + HASTY_SECONDS : INFINITY;
    if (harness_process_view(process)->has_sanitizer) {
        try_layout(&search, LAYOUT_NONE, 0);
    } else if (order.flags & RUN_SCREEN) {
        try_layout(&search, LAYOUT_TIGHT, UINT64_MAX);
    } else if (tight_size) {
        try_layout(&search, LAYOUT_STRICT, exact_class(tight_size));
    } else {
        search_windows(&search, *window);
        if (search.run && (has_ended(&search) || *window >= search.windows))
            *window = has_ended(&search) ? search.order.exact.window : 0;
    }
    return search.run;
}
