#include "learn/source/chains.h"

#include "base/hash.h"

#include <string.h>

enum {
    DEEPEST = 12,
    MOST_STEPS = 200,  // Of one search, which may fork at each phi.
    LARGEST = 1 << 20, // Of a constant that is taken into a term.
};

static uint64_t position_of(LLVMValueRef param)
{
    unsigned position = 0;
    while (LLVMGetParam(LLVMGetParamParent(param), position) != param)
        position++;
    return position;
}

struct root chains_field(LLVMValueRef pointer)
{
    pointer = bitcode_uncast(pointer);
    int64_t field = 0;
    if (!LLVMIsAGetElementPtrInst(pointer) || LLVMGetNumOperands(pointer) != 3 ||
        !bitcode_number(LLVMGetOperand(pointer, 2), &field))
        return (struct root){0};
    LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
    const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    // Each file's `struct.name` gets a number after a second dot.
    name = name ? strchr(name, '.') : NULL;
    size_t length = name ? strcspn(++name, ".") : 0;
    if (!length || (length == strlen("anon") && strncmp(name, "anon", length) == 0))
        return (struct root){0};
    return (struct root){ROOT_FIELD, hash_bytes(name, length, (uint64_t)field)};
}

struct root chains_root(LLVMValueRef value)
{
    value = bitcode_uncast(value);
    if (LLVMIsAArgument(value))
        return (struct root){ROOT_PARAM, position_of(value)};
    if (!LLVMIsALoadInst(value))
        return (struct root){0};
    LLVMValueRef from = bitcode_uncast(LLVMGetOperand(value, 0));
    return LLVMIsAArgument(from) ? (struct root){ROOT_POINTEE, position_of(from)}
                                 : chains_field(from);
}

static bool is_small(int64_t number)
{
    return number > -LARGEST && number < LARGEST;
}

// Takes one operation with a constant into the term.
static bool peel(struct term *term)
{
    LLVMOpcode opcode = bitcode_opcode(term->base);
    if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul && opcode != LLVMShl)
        return false;
    int64_t number = 0;
    bool is_right = bitcode_number(LLVMGetOperand(term->base, 1), &number);
    bool commutes = opcode == LLVMAdd || opcode == LLVMMul;
    if ((!is_right && !(commutes && bitcode_number(LLVMGetOperand(term->base, 0), &number))) ||
        !is_small(number) || !is_small(term->scale) || (opcode == LLVMShl && (uint64_t)number > 16))
        return false;
    if (opcode == LLVMAdd || opcode == LLVMSub)
        term->delta += term->scale * (opcode == LLVMAdd ? number : -number);
    else
        term->scale *= opcode == LLVMMul ? number : 1 << number;
    term->base = bitcode_uncast(LLVMGetOperand(term->base, !is_right));
    return true;
}

struct term chains_term(LLVMValueRef integer)
{
    struct term term = {bitcode_uncast(integer), 1, 0};
    for (int depth = 0; depth < DEEPEST && peel(&term); depth++)
        continue;
    return term;
}

// The ways from a loop's variable round to its next value.
struct round {
    LLVMValueRef variable;
    LLVMValueRef path[DEEPEST];
    unsigned steps, ways;
    struct counter *counter;
};

static void note_way(struct round *round, int64_t step, bool is_steady)
{
    struct counter *counter = round->counter;
    counter->is_steady =
        is_steady && (!round->ways++ || (counter->is_steady && step == counter->step));
    counter->step = step ? step : counter->step;
}

// Whether `value` is made from the loop's variable by moving it on.
static bool go_round(struct round *round, LLVMValueRef value, unsigned depth, int64_t step,
                     bool is_steady)
{
    value = bitcode_uncast(value);
    if (value == round->variable) {
        note_way(round, step, is_steady);
        return true;
    }
    for (unsigned i = 0; i < depth; i++)
        if (round->path[i] == value) // An inner loop.
            return round->counter->is_steady = false;
    if (depth == DEEPEST || round->steps++ > MOST_STEPS || !LLVMIsAInstruction(value))
        return false;
    round->path[depth] = value;
    LLVMOpcode opcode = bitcode_opcode(value);
    bool is_found = false;
    for (unsigned i = 0; opcode == LLVMPHI && i < LLVMCountIncoming(value); i++)
        is_found |= go_round(round, LLVMGetIncomingValue(value, i), depth + 1, step, is_steady);
    bool is_pointer = opcode == LLVMGetElementPtr && LLVMGetNumOperands(value) == 2;
    if (opcode != LLVMAdd && opcode != LLVMSub && !is_pointer)
        return is_found;
    int64_t amount = 1;
    is_steady &= bitcode_number(LLVMGetOperand(value, 1), &amount) && is_small(amount);
    amount = is_small(amount) ? amount : 1;
    amount *= is_pointer ? (int64_t)bitcode_stride(value) : 1;
    return go_round(round, LLVMGetOperand(value, 0), depth + 1,
                    step + (opcode == LLVMSub ? -amount : amount), is_steady);
}

bool chains_counter(LLVMValueRef value, struct counter *counter)
{
    *counter = (struct counter){0};
    struct round round = {.variable = value, .counter = counter};
    unsigned starts = 0;
    for (unsigned i = 0; LLVMIsAPHINode(value) && i < LLVMCountIncoming(value); i++) {
        LLVMValueRef incoming = LLVMGetIncomingValue(value, i);
        // Blocks are in the source's order, so a loop is entered from an earlier one.
        if (starts == 0 && i + 1 < LLVMCountIncoming(value))
            counter->start = incoming;
        else if (go_round(&round, incoming, 0, 0, true))
            continue;
        starts++;
    }
    return starts == 1 && counter->start && counter->step;
}

static bool step_back(LLVMValueRef element, struct address *address)
{
    int64_t first = 0;
    bool is_fixed = bitcode_number(LLVMGetOperand(element, 1), &first);
    // An index into an array within a struct says nothing of how many structs there are.
    if (LLVMGetNumOperands(element) > 2) {
        if (address->index || address->cursor)
            return false;
        address->is_inner = true;
        address->offset = 0;
    }
    if (is_fixed) {
        address->stride = address->index ? address->stride : bitcode_stride(element);
        address->offset += first * (int64_t)bitcode_stride(element);
        return is_small(first);
    }
    if (address->index)
        return false;
    address->index = LLVMGetOperand(element, 1);
    address->stride = bitcode_stride(element);
    return true;
}

bool chains_address(LLVMValueRef pointer, struct address *address)
{
    *address = (struct address){0};
    for (int depth = 0; depth < DEEPEST; depth++) {
        struct counter counter;
        pointer = bitcode_uncast(pointer);
        if (LLVMIsAGetElementPtrInst(pointer) && LLVMGetNumOperands(pointer) > 1) {
            if (!step_back(pointer, address))
                return false;
            pointer = LLVMGetOperand(pointer, 0);
        } else if (chains_counter(pointer, &counter)) {
            address->cursor = pointer;
            pointer = counter.start;
        } else {
            break;
        }
    }
    address->root = chains_root(pointer);
    return address->root.kind == ROOT_PARAM || address->root.kind == ROOT_FIELD;
}

unsigned chains_choices(LLVMValueRef value, LLVMValueRef *choices)
{
    struct counter counter;
    unsigned count = 0;
    for (unsigned i = 1; LLVMIsASelectInst(value) && i <= 2; i++)
        choices[count++] = LLVMGetOperand(value, i);
    if (LLVMIsAPHINode(value) && !chains_counter(value, &counter))
        for (; count < MIN_OF(MOST_ROOTS, LLVMCountIncoming(value)); count++)
            choices[count] = LLVMGetIncomingValue(value, count);
    return count;
}

static void find_causes(LLVMValueRef value, struct roots *roots, unsigned depth)
{
    value = bitcode_uncast(value);
    struct root root = chains_root(value);
    if (root.kind && roots->count < MOST_ROOTS)
        roots->items[roots->count++] = root;
    if (root.kind || depth > DEEPEST / 2)
        return;
    LLVMValueRef parts[MOST_ROOTS];
    LLVMOpcode opcode = bitcode_opcode(value);
    unsigned count = chains_choices(value, parts);
    if (opcode == LLVMAdd || opcode == LLVMMul || opcode == LLVMSub || opcode == LLVMShl ||
        opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr)
        parts[count++] = LLVMGetOperand(value, 0);
    if (opcode == LLVMAdd || opcode == LLVMMul)
        parts[count++] = LLVMGetOperand(value, 1);
    int64_t mask = 0; // One that rounds to an alignment.
    if (opcode == LLVMAnd && bitcode_number(LLVMGetOperand(value, 1), &mask) && mask < 0)
        parts[count++] = LLVMGetOperand(value, 0);
    for (unsigned i = 0; i < count; i++)
        find_causes(parts[i], roots, depth + 1);
}

struct roots chains_causes(LLVMValueRef integer)
{
    struct roots roots = {0};
    find_causes(integer, &roots, 0);
    return roots;
}
