// Pairs an array with its length or an index. The sign of a length is that whatever moves through
// the array is compared with it, or counts down from it.
#include "learn/source/analysis.h"

enum {
    MOST_BOUNDS = 8,
    DEEPEST = 3,
    LONGEST_STEP = 16,
};

// Something that a value is compared with.
struct bound {
    LLVMValueRef test, limit;
    bool is_inclusive; // The value may equal it.
    bool ends_loop;
};

struct bounds {
    struct bound items[MOST_BOUNDS];
    unsigned count;
};

static bool is_equality(LLVMIntPredicate test)
{
    return test == LLVMIntEQ || test == LLVMIntNE;
}

// A loop's test is in its first block, or in the one that goes back there.
static bool is_loop_test(LLVMValueRef test, LLVMValueRef variable)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(test);
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsAPHINode(variable) || !LLVMIsABranchInst(jump) || !LLVMIsConditional(jump))
        return false;
    LLVMBasicBlockRef head = LLVMGetInstructionParent(variable);
    return block == head || LLVMGetSuccessor(jump, 0) == head;
}

static void find_bounds(LLVMValueRef variable, LLVMValueRef value, struct bounds *bounds,
                        unsigned depth)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && bounds->count < MOST_BOUNDS;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        struct term term = chains_term(user);
        if (depth < DEEPEST && term.base == variable && term.scale == 1)
            find_bounds(variable, user, bounds, depth + 1);
        if (!LLVMIsAICmpInst(user))
            continue;
        bool is_left = LLVMGetOperand(user, 0) == value, ends_loop = is_loop_test(user, variable);
        LLVMIntPredicate test = LLVMGetICmpPredicate(user);
        bool is_inclusive = is_left ? test == LLVMIntULE || test == LLVMIntSLE
                                    : test == LLVMIntUGE || test == LLVMIntSGE;
        if (ends_loop || !is_equality(test))
            bounds->items[bounds->count++] = (struct bound){
                user, LLVMGetOperand(user, is_left),
                ends_loop && is_inclusive && chains_term(value).delta <= 0, ends_loop};
    }
}

static struct bounds bounds_of(LLVMValueRef variable)
{
    struct bounds bounds = {0};
    if (!LLVMIsAConstant(variable))
        find_bounds(variable, variable, &bounds, 0);
    return bounds;
}

// The constant that a value is a quotient by, or 0.
static uint64_t divisor_of(LLVMValueRef value)
{
    LLVMOpcode opcode = bitcode_opcode(value);
    bool shifts = opcode == LLVMLShr || opcode == LLVMAShr;
    int64_t number = 0;
    if ((!shifts && opcode != LLVMUDiv && opcode != LLVMSDiv) ||
        !bitcode_number(LLVMGetOperand(value, 1), &number) || number <= 0 ||
        (shifts && number > LONGEST_STEP))
        return 0;
    return shifts ? UINT64_C(1) << number : (uint64_t)number;
}

// The accesses end `past` units after as many as `integer` says.
static void note_end(struct reading *reading, struct fact fact, LLVMValueRef integer, int64_t past,
                     unsigned depth)
{
    struct term term = chains_term(integer);
    if (term.scale <= 0)
        return;
    past += term.delta;
    fact.unit *= (uint64_t)term.scale;
    fact.subject = chains_root(term.base);
    // An index is one short of the end of its element.
    fact.kind = past > 0 ? FACT_INDEX : FACT_LENGTH;
    if (fact.subject.kind && past <= term.scale)
        analysis_note(reading, fact);
    if (fact.subject.kind || depth == DEEPEST)
        return;
    LLVMValueRef choices[MOST_ROOTS];
    struct counter counter;
    if (chains_counter(term.base, &counter) && counter.step < 0)
        note_end(reading, fact, counter.start, past, depth + 1);
    // So many whole pieces fit in it.
    uint64_t divisor = divisor_of(term.base);
    if (divisor && fact.unit % divisor == 0) {
        fact.unit /= divisor;
        note_end(reading, fact, LLVMGetOperand(term.base, 0), past, depth + 1);
    }
    fact.is_weak = true;
    for (unsigned i = chains_choices(term.base, choices); i-- > 0;)
        note_end(reading, fact, choices[i], MIN_OF(past, 0), depth + 1);
}

static bool leads_to(LLVMValueRef test, LLVMBasicBlockRef block)
{
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(test));
    return LLVMIsABranchInst(jump) && LLVMIsConditional(jump) &&
           (LLVMGetSuccessor(jump, 0) == block || LLVMGetSuccessor(jump, 1) == block);
}

// Notes what `base` is kept below. Each step of it is `fact.unit` bytes.
static void note_bounds(struct reading *reading, struct fact fact, LLVMValueRef base, int64_t delta)
{
    struct bounds bounds = bounds_of(base);
    struct counter counter;
    bool is_counter = chains_counter(base, &counter);
    if (is_counter && counter.step < 0)
        return;
    for (unsigned i = 0; i < bounds.count; i++) {
        // A loop's variable is compared with many things.
        if (is_counter && !bounds.items[i].ends_loop &&
            !leads_to(bounds.items[i].test, reading->block))
            continue;
        struct fact bound = fact;
        bound.is_weak |= !bounds.items[i].ends_loop;
        note_end(reading, bound, bounds.items[i].limit, bounds.items[i].is_inclusive && delta >= 0,
                 0);
    }
}

static void note_index(struct reading *reading, struct fact fact, LLVMValueRef index, int64_t delta,
                       bool is_sure)
{
    struct term term = chains_term(index);
    LLVMOpcode opcode = bitcode_opcode(term.base);
    struct counter counter;
    if (term.scale <= 0)
        return;
    bool counts_down = chains_counter(term.base, &counter) && counter.step < 0;
    if (counts_down || (is_sure && chains_root(term.base).kind))
        note_end(reading, fact, index, delta + 1, 0);
    fact.unit *= (uint64_t)term.scale;
    if (opcode == LLVMURem || opcode == LLVMSRem)
        note_end(reading, fact, LLVMGetOperand(term.base, 1), 0, 0);
    else
        note_bounds(reading, fact, term.base, delta + term.delta);
}

// A pointer that a loop moves on goes with the integers that the same loop counts.
static void note_cursor(struct reading *reading, struct root array, LLVMValueRef cursor)
{
    struct counter moves, counts;
    if (!chains_counter(cursor, &moves) || moves.step < 0)
        return;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(LLVMGetInstructionParent(cursor));
         LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
        if (LLVMGetTypeKind(LLVMTypeOf(phi)) != LLVMIntegerTypeKind ||
            !chains_counter(phi, &counts) || (counts.is_steady && !moves.is_steady))
            continue;
        int64_t step = counts.step < 0 ? -counts.step : counts.step;
        bool is_even = moves.is_steady && counts.is_steady && moves.step % step == 0;
        // A unit of 0 stands for whatever an element is.
        struct fact fact = {.other = array,
                            .unit = is_even ? (uint64_t)(moves.step / step) : 0,
                            .is_weak = !is_even};
        if (counts.step > 0)
            note_bounds(reading, fact, phi, -1);
        else if (bounds_of(phi).count)
            note_end(reading, fact, counts.start, 0, 0);
    }
}

// A header is read at fixed places, once the next parameter has been tested against its size.
static void note_header(struct reading *reading, const struct address *address)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(reading->block);
    if (address->root.kind != ROOT_PARAM || address->root.id + 1 >= LLVMCountParams(function))
        return;
    LLVMValueRef next = LLVMGetParam(function, (unsigned)address->root.id + 1);
    struct bounds bounds = bounds_of(next);
    int64_t last = address->offset / (int64_t)address->stride, size = 0;
    for (unsigned i = 0; last > 0 && i < bounds.count; i++)
        if (bitcode_number(bounds.items[i].limit, &size) && size == last + 1)
            note_end(
                reading,
                (struct fact){.other = address->root, .unit = address->stride, .is_weak = true},
                next, 0, 0);
}

void arrays_note_access(struct reading *reading, LLVMValueRef pointer, bool is_sure)
{
    struct address address;
    if (!chains_address(pointer, &address))
        return;
    if (address.cursor)
        note_cursor(reading, address.root, address.cursor);
    else if (address.index && address.stride)
        note_index(reading, (struct fact){.other = address.root, .unit = address.stride},
                   address.index, address.offset / (int64_t)address.stride, is_sure);
    else if (address.stride && !address.is_inner)
        note_header(reading, &address);
}

void arrays_note_pair(struct reading *reading, LLVMValueRef pointer, LLVMValueRef integer,
                      const struct fact *like)
{
    struct address address;
    if (!chains_address(pointer, &address) || address.is_inner || address.index || address.cursor)
        return;
    struct fact fact = {.other = address.root, .unit = like->unit, .is_weak = like->is_weak};
    int64_t skipped = address.offset / (int64_t)MAX_OF(like->unit, 1);
    if (like->kind == FACT_INDEX) {
        note_index(reading, fact, integer, skipped, true);
        return;
    }
    struct term term = chains_term(integer);
    if (skipped + term.delta <= 0)
        note_end(reading, fact, integer, skipped, 0);
    // A size that was first tested against another is no more than that.
    if (!chains_root(term.base).kind && term.scale > 0) {
        fact.unit *= (uint64_t)term.scale;
        note_bounds(reading, fact, term.base, -1);
    }
}

void arrays_note_end(struct reading *reading, LLVMValueRef a, LLVMValueRef b, bool is_weak)
{
    struct address start, end;
    if (chains_address(a, &start) && chains_address(b, &end) && root_equal(start.root, end.root) &&
        end.index && !end.cursor && !end.is_inner && (start.cursor || !start.index))
        note_end(reading, (struct fact){.other = end.root, .unit = end.stride, .is_weak = is_weak},
                 end.index, MIN_OF(end.offset, 0), 0);
}

void arrays_note_loop(struct reading *reading, LLVMValueRef variable)
{
    struct counter counter;
    if (LLVMGetTypeKind(LLVMTypeOf(variable)) != LLVMIntegerTypeKind ||
        !chains_counter(variable, &counter) || !counter.is_steady || counter.step > LONGEST_STEP ||
        counter.step < -LONGEST_STEP)
        return;
    struct bounds bounds = bounds_of(variable);
    // A range between two arguments may be short however large they are, as may one with a fixed
    // end.
    for (unsigned i = 0; i < bounds.count; i++) {
        LLVMValueRef limit = bounds.items[i].limit;
        if (counter.step > 0 ? chains_root(counter.start).kind || LLVMIsAConstant(limit)
                             : chains_root(limit).kind)
            return;
    }
    for (unsigned i = 0; i < bounds.count; i++)
        if (bounds.items[i].ends_loop)
            analysis_note_causes(reading, FACT_LOOP_COUNT,
                                 counter.step > 0 ? bounds.items[i].limit : counter.start);
}
