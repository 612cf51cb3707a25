// A library's source as LLVM's intermediate code, with local variables turned into def-use chains.
#ifndef LEARN_SOURCE_BITCODE_H
#define LEARN_SOURCE_BITCODE_H

#include "base/table.h"
#include "learn/source/commands.h"

#include <llvm-c/Core.h>

// A zeroed one is empty.
struct bitcode {
    struct arena arena;
    LLVMContextRef context;
    LLVMModuleRef *modules;
    size_t count;
    struct table definitions; // Of functions that other files can call, by the hash of the name.
};

// Compiles the files, and adds those that `wants`, or all if that is NULL. One that does not
// compile is named on standard error. The user's tree is not written to.
bool bitcode_add_all(struct bitcode *bitcode, const struct compilations *list,
                     bool (*wants)(void *context, const struct compilation *job,
                                   LLVMModuleRef module),
                     void *context, struct error *error);
void bitcode_free(struct bitcode *bitcode);

// The function of this name that has a body, or NULL.
LLVMValueRef bitcode_find(const struct bitcode *bitcode, const char *name);
// What a call or an invoke calls, with its body if any file has that. NULL for anything else, and
// for a call through a pointer.
LLVMValueRef bitcode_callee(const struct bitcode *bitcode, LLVMValueRef instruction);
const char *bitcode_name(LLVMValueRef value);

// That of an instruction or a constant expression; else 0.
LLVMOpcode bitcode_opcode(LLVMValueRef value);
// What a value is a conversion of, through any number of them.
LLVMValueRef bitcode_uncast(LLVMValueRef value);
// False unless it is a constant integer.
bool bitcode_number(LLVMValueRef value, int64_t *number);
bool bitcode_is_pointer(LLVMValueRef value);
// The size of what the first index of a getelementptr counts.
uint64_t bitcode_stride(LLVMValueRef address);

#endif
