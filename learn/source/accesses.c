// Follows a pointer parameter forwards to everything that is done with it.
#include "learn/source/analysis.h"

#include "base/hash.h"

static unsigned follow(struct analysis *analysis, LLVMValueRef pointer, struct table *seen);

// A function that passes a parameter to itself in the same place adds nothing by that.
static bool is_recursion(LLVMValueRef call, LLVMValueRef callee, unsigned i,
                         const struct table *seen)
{
    return callee == LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)) &&
           i < LLVMCountParams(callee) &&
           table_get(seen, hash_number((uintptr_t)LLVMGetParam(callee, i), 0));
}

static unsigned access_by_call(struct analysis *analysis, LLVMValueRef call, LLVMValueRef pointer,
                               struct table *seen)
{
    LLVMValueRef callee = bitcode_callee(&analysis->bitcode, call);
    unsigned access = callee ? 0 : ACCESS_UNKNOWN;
    for (unsigned i = 0; callee && i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == pointer && !is_recursion(call, callee, i, seen))
            access |= accesses_of(analysis, callee, i);
    return access & ACCESS_RETURNED ? (access & ~ACCESS_RETURNED) | follow(analysis, call, seen)
                                    : access;
}

static unsigned access_by(struct analysis *analysis, LLVMValueRef user, LLVMValueRef pointer,
                          struct table *seen)
{
    switch (bitcode_opcode(user)) {
    case LLVMLoad:
        return ACCESS_READ;
    case LLVMStore:
        return LLVMGetOperand(user, 0) == pointer ? ACCESS_UNKNOWN : ACCESS_WRITE;
    case LLVMBitCast:
    case LLVMGetElementPtr:
    case LLVMPHI:
    case LLVMSelect:
    case LLVMPtrToInt:
        return follow(analysis, user, seen);
    case LLVMCall:
    case LLVMInvoke:
        return access_by_call(analysis, user, pointer, seen);
    case LLVMRet:
        return ACCESS_RETURNED;
    case LLVMICmp:
    case LLVMSub: // The distance between two pointers.
        return 0;
    default:
        return ACCESS_UNKNOWN;
    }
}

static unsigned follow(struct analysis *analysis, LLVMValueRef pointer, struct table *seen)
{
    uint64_t key = hash_number((uintptr_t)pointer, 0);
    if (table_get(seen, key))
        return 0;
    table_put(seen, key, pointer);
    unsigned access = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use))
        access |= access_by(analysis, LLVMGetUser(use), pointer, seen);
    return access;
}

unsigned accesses_of(struct analysis *analysis, LLVMValueRef function, unsigned param)
{
    struct summary *summary = analysis_summary(analysis, function);
    if (param < MOST_PARAMS && summary->has_access[param])
        return summary->accesses[param];
    if (param >= MOST_PARAMS || LLVMIsDeclaration(function) || param >= LLVMCountParams(function))
        return ACCESS_UNKNOWN;
    // This is what others in a cycle of calls get.
    summary->accesses[param] = ACCESS_UNKNOWN;
    summary->has_access[param] = true;
    struct table seen = {0};
    summary->accesses[param] = (uint8_t)follow(analysis, LLVMGetParam(function, param), &seen);
    table_free(&seen);
    return summary->accesses[param];
}
