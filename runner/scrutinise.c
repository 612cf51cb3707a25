#include "runner/scrutinise.h"

#include "base/hash.h"
#include "prog/binary.h"
#include "prog/generate/release.h"
#include "runner/compare.h"
#include "runner/sharing.h"

#include <string.h>

// A harness that is gone gives a refusal, and leaves no result.
static const struct shared_run *run_with(struct scrutineer *scrutineer, struct scrutiny scrutiny)
{
    scrutineer->order.scrutiny = scrutiny;
    const struct shared_run *run =
        scrutineer->result
            ? harness_process_run(scrutineer->process, &scrutineer->order, scrutineer->error)
            : NULL;
    scrutineer->result = run ? scrutineer->result : NULL;
    return run ? run : runner_refusal();
}

// Makes it the result, with the stack of its allocation if it has one.
static const struct shared_run *report(struct scrutineer *scrutineer, struct scrutiny scrutiny,
                                       struct shared_fault fault)
{
    scrutiny.traced = fault.allocation;
    if (fault.allocation) {
        const struct shared_fault *traced = &run_with(scrutineer, scrutiny)->traced;
        fault.frame_count = traced->frame_count;
        memcpy(fault.frames, traced->frames, sizeof fault.frames);
        fault.address = fault.kind == FAULT_LEAK ? fault.address : traced->address;
        fault.allocator = fault.kind == FAULT_LEAK ? fault.allocator : traced->statement;
    }
    if (scrutineer->result) {
        fault.denials = scrutineer->result->denials;
        scrutineer->result->outcome = OUTCOME_FAULT;
        scrutineer->result->fault = fault;
    }
    return scrutineer->result;
}

static bool has_leak(const struct shared_run *run)
{
    return run->outcome == OUTCOME_FAULT && run->fault.kind == FAULT_LEAK;
}

static struct scrutiny plan_leaks(const struct prog *prog, const struct rules *rules)
{
    struct scrutiny scrutiny = {.leaks = prog ? LEAKS_AFTER_CALLS : LEAKS_AT_EXIT};
    if (prog && rules)
        scrutiny.release_count = release_list(prog, rules, scrutiny.releases);
    return scrutiny;
}

// Twice over, as far as the run went.
static void double_program(struct prog *twice, const struct prog *prog,
                           const struct shared_run *run)
{
    prog_copy(twice, prog);
    if (run->statement < prog->count)
        twice->count = run->statement + (prog->stmts[run->statement]->kind != STMT_ASSERT);
    for (uint32_t i = 0, count = twice->count, at = count; i < count; i++)
        prog_insert_copy(twice, &at, twice->stmts[i]);
}

// What is lost only the first time was made once for the whole process. NULL if that is all.
static const struct shared_run *report_growth(struct scrutineer *scrutineer, struct buffer *bytes)
{
    struct prog twice = {0};
    double_program(&twice, scrutineer->request->prog, scrutineer->result);
    struct scrutiny scrutiny = plan_leaks(&twice, scrutineer->request->rules);
    scrutiny.first_allocator = twice.count / 2;
    bool is_encoded = binary_encode(&twice, bytes, NULL);
    prog_free(&twice);
    scrutineer->order.program = bytes->data;
    scrutineer->order.size = bytes->size;
    scrutineer->order.timeout_ms *= 2;
    const struct shared_run *run = is_encoded ? run_with(scrutineer, scrutiny) : runner_refusal();
    if (!has_leak(run) || run->fault.statement < scrutiny.first_allocator)
        return NULL;
    struct shared_fault fault = run->fault;
    fault.statement -= scrutiny.first_allocator;
    fault.allocator -= scrutiny.first_allocator;
    return report(scrutineer, scrutiny, fault);
}

const struct shared_run *scrutinise_leaks(struct scrutineer *scrutineer)
{
    const struct prog *prog = scrutineer->request->prog;
    struct scrutiny scrutiny = plan_leaks(prog, scrutineer->request->rules);
    const struct shared_run *run = run_with(scrutineer, scrutiny);
    if (!has_leak(run))
        return scrutineer->result ? run : NULL;
    sharing_copy_run(scrutineer->result, run);
    // A second failure would not be of the same step, if the first had set something up.
    if (!prog || run->fault.failure)
        return report(scrutineer, scrutiny, run->fault);
    struct order order = scrutineer->order;
    struct buffer bytes = {0};
    run = report_growth(scrutineer, &bytes);
    buffer_free(&bytes);
    if (run || !scrutineer->result)
        return run;
    order.scrutiny = (struct scrutiny){0};
    return harness_process_run(scrutineer->process, &order, scrutineer->error);
}

// The first run has had FILL_HIGH everywhere.
struct fills {
    struct scrutineer *scrutineer;
    struct comparer comparer;
    const struct shared_run *first;
    uint64_t path;
    struct difference wanted;
};

static uint64_t hash_path(const struct scrutineer *scrutineer)
{
    const struct runner_map *map = &harness_process_view(scrutineer->process)->map;
    return hash_bytes(map->counts + map->first_edge, map->size - map->first_edge, 0);
}

static struct scrutiny plan_fills(enum fill stack, uint32_t last_zeroed)
{
    return (struct scrutiny){.stack_fill = stack, .last_zeroed = last_zeroed};
}

static struct difference try_fills(struct fills *fills, struct scrutiny scrutiny)
{
    const struct shared_run *run = run_with(fills->scrutineer, scrutiny);
    struct difference difference = compare_runs(&fills->comparer, fills->first, run);
    const struct prog *prog = fills->comparer.prog;
    const struct stmt *target = prog ? prog_target(prog) : NULL;
    if (!difference.aspect && run->outcome == fills->first->outcome &&
        hash_path(fills->scrutineer) != fills->path)
        return (struct difference){ASPECT_PATH, target ? target->index : 0, .object = NO_STATEMENT};
    return difference;
}

static bool shows(struct fills *fills, struct scrutiny scrutiny)
{
    struct difference seen = try_fills(fills, scrutiny);
    return seen.aspect == fills->wanted.aspect && seen.statement == fills->wanted.statement &&
           seen.object == fills->wanted.object;
}

// The last of the fewest blocks, from the first on, that must be zeroed. 0 if it takes the stack.
static uint32_t find_block(struct fills *fills)
{
    uint32_t low = 0, high = fills->first->allocations;
    if (!high || !shows(fills, plan_fills(FILL_HIGH, UINT32_MAX)))
        return 0;
    while (low + 1 < high) {
        uint32_t middle = low + (high - low) / 2;
        *(shows(fills, plan_fills(FILL_HIGH, middle)) ? &high : &low) = middle;
    }
    return high;
}

const struct shared_run *scrutinise_fills(struct scrutineer *scrutineer)
{
    const struct run_request *request = scrutineer->request;
    const struct scrutiny high = plan_fills(FILL_HIGH, 0), zero = plan_fills(FILL_ZERO, UINT32_MAX);
    scrutineer->order.flags |= RUN_OBSERVE;
    const struct shared_run *run = run_with(scrutineer, high);
    // Where a blocked call is stopped depends on the clock.
    if (!scrutineer->result || outcome_info[run->outcome].has_record ||
        run->outcome == OUTCOME_BLOCKED)
        return scrutineer->result ? run : NULL;
    sharing_copy_run(scrutineer->result, run);
    struct fills fills = {scrutineer,
                          {request->prog, .rules = request->rules},
                          scrutineer->result,
                          .path = hash_path(scrutineer)};
    fills.wanted = try_fills(&fills, zero);
    if (!fills.wanted.aspect)
        return scrutineer->result;
    // A library may differ from run to run by itself, as with the addresses of a sanitizer's heap.
    struct difference noise = try_fills(&fills, high);
    if ((noise.aspect && noise.statement <= fills.wanted.statement) || !shows(&fills, zero))
        return scrutineer->result;
    struct shared_fault fault = compare_as_fault(&fills.wanted, FAULT_UNINITIALISED);
    fault.allocation = find_block(&fills);
    return report(scrutineer, high, fault);
}
