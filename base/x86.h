// Decodes one x86-64 instruction with Zydis, whose versions 3 and 4 differ in how that is asked
// for.
#ifndef BASE_X86_H
#define BASE_X86_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE

// `operands` has room for the first two, or is NULL.
static inline bool x86_decode(const void *bytes, size_t size, ZydisDecodedInstruction *code,
                              ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, code)) &&
           (!operands ||
            ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, code, operands, 2)));
}

#define X86_FLAGS_READ(code) ((code)->cpu_flags ? (code)->cpu_flags->tested : 0)
#define X86_FLAG(name) ZYDIS_CPUFLAG_##name

#else

static inline bool x86_decode(const void *bytes, size_t size, ZydisDecodedInstruction *code,
                              ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_ADDRESS_WIDTH_64);
    bool is_valid = ZYAN_SUCCESS(ZydisDecoderDecodeBuffer(&decoder, bytes, size, code));
    for (int i = 0; is_valid && operands && i < 2; i++)
        operands[i] = code->operands[i];
    return is_valid;
}

#define X86_FLAGS_READ(code) ((code)->cpu_flags_read)
#define X86_FLAG(name) (1U << ZYDIS_CPUFLAG_##name)

#endif

#endif
