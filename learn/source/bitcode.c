#include "learn/source/bitcode.h"

#include "base/hash.h"
#include "base/jobs.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <string.h>

// Without a handler, LLVM ends the process on bitcode that it cannot read.
static void ignore(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    (void)diagnostic;
    (void)context;
}

static const char *first_error(struct arena *arena, const char *messages)
{
    const char *line = strstr(messages, "error: ");
    while (line && line > messages && line[-1] != '\n')
        line--;
    line = line ? line : messages;
    return arena_format(arena, "%.*s", (int)strcspn(line, "\n"), line);
}

static struct command command_for(struct arena *arena, const struct compilation *job)
{
    // LLVM reads the bitcode of no later version than its own.
    const char *clang = process_find(arena, arena_format(arena, "clang-%d", LLVM_VERSION_MAJOR));
    struct command command = {0};
    words_add(arena, &command.argv, clang ? clang : "clang");
    words_add_all(arena, &command.argv, &job->flags);
    WORDS_ADD(arena, &command.argv, "-O0", "-Xclang", "-disable-O0-optnone", "-gline-tables-only",
              "-U_FORTIFY_SOURCE", "-Wno-everything", "-c", "-emit-llvm", "-o", "-", job->file);
    return command;
}

static LLVMModuleRef parse(struct bitcode *bitcode, const struct buffer *bytes)
{
    if (!bitcode->context) {
        bitcode->context = LLVMContextCreate();
        LLVMContextSetDiagnosticHandler(bitcode->context, ignore, NULL);
    }
    LLVMMemoryBufferRef memory =
        LLVMCreateMemoryBufferWithMemoryRange((const char *)bytes->data, bytes->size, "", false);
    LLVMModuleRef module = NULL;
    bool failed = LLVMParseBitcodeInContext2(bitcode->context, memory, &module);
    LLVMDisposeMemoryBuffer(memory);
    return failed ? NULL : module;
}

static void simplify(LLVMModuleRef module)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef mistake = LLVMRunPasses(module, "function(sroa,instsimplify)", NULL, options);
    if (mistake)
        LLVMConsumeError(mistake);
    LLVMDisposePassBuilderOptions(options);
}

static void note_definitions(struct bitcode *bitcode, LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        const char *name = bitcode_name(function);
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMInternalLinkage &&
            !bitcode_find(bitcode, name))
            table_put(&bitcode->definitions, hash_text(name, 0), function);
    }
}

struct batch {
    struct bitcode *bitcode;
    const struct compilations *list;
    bool (*wants)(void *context, const struct compilation *job, LLVMModuleRef module);
    void *context;
};

static void take(void *context, size_t index, struct process_result *result)
{
    struct batch *batch = context;
    struct bitcode *bitcode = batch->bitcode;
    const struct compilation *job = &batch->list->items[index];
    LLVMModuleRef module = result->status == 0 ? parse(bitcode, &result->output) : NULL;
    if (!module) {
        fprintf(stderr, "Skipped %s, which does not compile: %s\n", job->file,
                result->status
                    ? first_error(&bitcode->arena, buffer_text(&result->messages))
                    : arena_format(&bitcode->arena, "clang is newer than LLVM %d; install clang-%d",
                                   LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR));
    } else if (batch->wants && !batch->wants(batch->context, job, module)) {
        LLVMDisposeModule(module);
    } else {
        simplify(module);
        ARENA_PUSH(&bitcode->arena, bitcode->modules, bitcode->count, module);
        note_definitions(bitcode, module);
    }
}

bool bitcode_add_all(struct bitcode *bitcode, const struct compilations *list,
                     bool (*wants)(void *context, const struct compilation *job,
                                   LLVMModuleRef module),
                     void *context, struct error *error)
{
    struct command *commands = arena_alloc(&bitcode->arena, (list->count + 1) * sizeof *commands);
    for (size_t i = 0; i < list->count; i++)
        commands[i] = command_for(&bitcode->arena, &list->items[i]);
    return jobs_run(commands, list->count, take, &(struct batch){bitcode, list, wants, context},
                    error);
}

void bitcode_free(struct bitcode *bitcode)
{
    if (bitcode->context)
        LLVMContextDispose(bitcode->context);
    table_free(&bitcode->definitions);
    arena_free(&bitcode->arena);
}

LLVMValueRef bitcode_find(const struct bitcode *bitcode, const char *name)
{
    return table_get(&bitcode->definitions, hash_text(name, 0));
}

LLVMValueRef bitcode_callee(const struct bitcode *bitcode, LLVMValueRef instruction)
{
    LLVMOpcode opcode = bitcode_opcode(instruction);
    LLVMValueRef callee = opcode == LLVMCall || opcode == LLVMInvoke
                              ? LLVMIsAFunction(bitcode_uncast(LLVMGetCalledValue(instruction)))
                              : NULL;
    LLVMValueRef body =
        callee && LLVMIsDeclaration(callee) ? bitcode_find(bitcode, bitcode_name(callee)) : NULL;
    return body ? body : callee;
}

const char *bitcode_name(LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

LLVMOpcode bitcode_opcode(LLVMValueRef value)
{
    if (LLVMIsAInstruction(value))
        return LLVMGetInstructionOpcode(value);
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : 0;
}

LLVMValueRef bitcode_uncast(LLVMValueRef value)
{
    for (LLVMOpcode opcode; (opcode = bitcode_opcode(value)) == LLVMBitCast || opcode == LLVMZExt ||
                            opcode == LLVMSExt || opcode == LLVMTrunc;)
        value = LLVMGetOperand(value, 0);
    return value;
}

bool bitcode_number(LLVMValueRef value, int64_t *number)
{
    if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *number = LLVMConstIntGetSExtValue(value);
    return true;
}

bool bitcode_is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

uint64_t bitcode_stride(LLVMValueRef address)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(address));
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)),
                             LLVMGetGEPSourceElementType(address));
}
