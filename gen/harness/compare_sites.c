// Only what the unwind tables call a function is decoded, so tables that lie among the code are
// left alone.
#include "gen/harness/compare_sites.h"

#include "base/file.h"
#include "protocol/compare_sites.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The start of .eh_frame_hdr as every linker writes it: a version, and how numbers are encoded.
#define INDEX_START "\x01\x1b\x03\x3b"

enum {
    INDEX_COUNT = 8, // Offsets in that section,
    INDEX_TABLE = 12,
    FRAME_LENGTH = 12, // and in a function's record.
    ASAN_SHADOW = 0x7fff8000,
};

struct sweep {
    Elf *elf;
    ZydisDecoder decoder;
    unsigned widest; // In bits.
    struct buffer *out;
};

// What is loaded at these addresses, or NULL.
static const uint8_t *bytes_at(Elf *elf, uint64_t address, uint64_t size)
{
    size_t file_size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_LOAD && part.p_offset <= file_size &&
            part.p_filesz <= file_size - part.p_offset && size <= part.p_filesz &&
            address - part.p_vaddr <= part.p_filesz - size)
            return file + part.p_offset + (address - part.p_vaddr);
    return NULL;
}

static int32_t number_at(Elf *elf, uint64_t address)
{
    int32_t number = 0;
    const uint8_t *bytes = bytes_at(elf, address, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

static uint8_t number_register(ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP)
        return name == ZYDIS_REGISTER_RIP ? REGISTER_PC : REGISTER_NONE;
    return (uint8_t)ZydisRegisterGetId(
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
}

static struct compare_operand describe(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return (struct compare_operand){FORM_ADDRESS, number_register(operand->mem.base),
                                        number_register(operand->mem.index), operand->mem.scale,
                                        (int32_t)operand->mem.disp.value};
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct compare_operand){FORM_VALUE, REGISTER_NONE, REGISTER_NONE, 0,
                                        (int32_t)operand->imm.value.s};
    ZydisRegister name = operand->reg.value;
    bool is_high = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
    return (struct compare_operand){is_high ? FORM_SECOND_BYTE : FORM_VALUE, number_register(name),
                                    REGISTER_NONE, 0, 0};
}

// A test for zero needs no clue, and the others are the stack's or a sanitizer's checks.
static bool is_telling(const struct sweep *sweep, const ZydisDecodedInstruction *code)
{
    return code->mnemonic == ZYDIS_MNEMONIC_CMP && code->operand_width <= sweep->widest &&
           code->address_width == 64 && !(code->raw.imm[0].size && !code->raw.imm[0].value.u) &&
           !(code->attributes & ZYDIS_ATTRIB_HAS_SEGMENT) && code->raw.disp.value != ASAN_SHADOW;
}

static void sweep_function(struct sweep *sweep, uint64_t start, uint32_t size)
{
    const uint8_t *bytes = bytes_at(sweep->elf, start, size);
    ZydisDecoderContext context;
    ZydisDecodedInstruction code;
    ZydisDecodedOperand operands[2];
    for (uint32_t at = 0; bytes && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                                       &sweep->decoder, &context, bytes + at, size - at, &code));
         at += code.length) {
        if (!is_telling(sweep, &code) ||
            ZYAN_FAILED(ZydisDecoderDecodeOperands(&sweep->decoder, &context, &code, operands, 2)))
            continue;
        struct compare_site site = {.offset = (uint32_t)(start + at),
                                    .length = code.length,
                                    .first = bytes[at],
                                    .last = bytes[at + code.length - 1],
                                    .size = code.operand_width / 8,
                                    .operands = {describe(&operands[0]), describe(&operands[1])}};
        buffer_append(sweep->out, &site, sizeof site);
    }
}

static void sweep_functions(struct sweep *sweep, const GElf_Phdr *index)
{
    const uint8_t *start = bytes_at(sweep->elf, index->p_vaddr, index->p_filesz);
    if (!start || index->p_filesz < INDEX_TABLE || memcmp(start, INDEX_START, 4) != 0)
        return;
    uint64_t count = MIN_OF((uint32_t)number_at(sweep->elf, index->p_vaddr + INDEX_COUNT),
                            (index->p_filesz - INDEX_TABLE) / 8);
    for (uint64_t row = index->p_vaddr + INDEX_TABLE; count-- > 0; row += 8) {
        uint64_t frame = index->p_vaddr + (uint64_t)number_at(sweep->elf, row + 4);
        sweep_function(sweep, index->p_vaddr + (uint64_t)number_at(sweep->elf, row),
                       (uint32_t)number_at(sweep->elf, frame + FRAME_LENGTH));
    }
}

// A CmpLog build reports all but its comparisons of single bytes, and does so faster.
static void add_module(struct buffer *out, const char *path, const char *name, unsigned uses)
{
    struct compare_module module = {0};
    snprintf(module.name, sizeof module.name, "%s", name);
    size_t head = out->size;
    buffer_append(out, &module, sizeof module);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct sweep sweep = {elf_begin(fd, ELF_C_READ_MMAP, NULL),
                          .widest = uses & USES_CMPLOG ? 8 : 64, .out = out};
    ZydisDecoderInit(&sweep.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    GElf_Ehdr file;
    GElf_Phdr part;
    bool is_known = gelf_getehdr(sweep.elf, &file) && file.e_machine == EM_X86_64;
    for (int i = 0; is_known && gelf_getphdr(sweep.elf, i, &part); i++)
        if (part.p_type == PT_GNU_EH_FRAME)
            sweep_functions(&sweep, &part);
    module.count = (uint32_t)((out->size - head - sizeof module) / sizeof(struct compare_site));
    memcpy(out->data + head, &module, sizeof module);
    elf_end(sweep.elf);
    if (fd >= 0)
        close(fd);
}

bool compare_sites_write(const struct link_job *job, struct error *error)
{
    struct buffer out = {0};
    elf_version(EV_CURRENT);
    add_module(&out, file_join(job->arena, job->folder, "harness"), "harness",
               job->libraries->uses);
    for (size_t i = 0; i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        if (library->load_name && library->is_tested)
            add_module(&out, library->binary.path, file_name(library->load_name),
                       library->binary.uses);
    }
    bool written = file_write(file_join(job->arena, job->folder, COMPARE_SITES_FILE), out.data,
                              out.size, error);
    buffer_free(&out);
    return written;
}
