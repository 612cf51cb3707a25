// Data within a function may be read as instructions. That does no harm, since a copy of those
// never runs, unless the true instructions after it are misread. Then a jump leads into the middle
// of one, and the function is left as it is.
#include "gen/x86/listing.h"

#include "base/x86.h"
#include "protocol/native.h"

#include <stdlib.h>
#include <string.h>

enum {
    FLAG_HORIZON = 32, // Steps.
};

static enum flag_use flag_use_of(const ZydisDecodedInstruction *code)
{
    if (X86_FLAGS_READ(code) &
        (X86_FLAG(OF) | X86_FLAG(SF) | X86_FLAG(ZF) | X86_FLAG(AF) | X86_FLAG(PF)))
        return FLAGS_READ;
    switch (code->mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_XOR:
        return FLAGS_REPLACED;
    default:
        return FLAGS_KEPT;
    }
}

static bool is_code_relative(const ZydisDecodedInstruction *code)
{
    return code->attributes & ZYDIS_ATTRIB_HAS_MODRM && !code->raw.modrm.mod &&
           code->raw.modrm.rm == 5 && code->raw.disp.size;
}

static bool is_dispatch(const ZydisDecodedInstruction *code)
{
    return code->raw.modrm.reg == 4 && code->address_width == 64 && !is_code_relative(code) &&
           !(code->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS));
}

static enum step_kind kind_of(const ZydisDecodedInstruction *code)
{
    bool is_direct = code->raw.imm[0].is_relative;
    switch (code->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return STEP_PADDING;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? STEP_CALL : STEP_FAR_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? STEP_JUMP : is_dispatch(code) ? STEP_DISPATCH : STEP_STOP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
        return STEP_STOP;
    default:
        return !is_direct ? STEP_PLAIN : code->opcode >= 0xe0 ? STEP_SHORT_BRANCH : STEP_BRANCH;
    }
}

static struct step describe(const ZydisDecodedInstruction *code, uint32_t at, uint32_t routine)
{
    struct step step = {at,
                        .routine = routine,
                        code->length,
                        (uint8_t)kind_of(code),
                        (uint8_t)flag_use_of(code),
                        .detail = code->opcode};
    if (code->raw.imm[0].is_relative) {
        step.target = at + code->length + (uint32_t)code->raw.imm[0].value.s;
    } else if (is_code_relative(code) && step.kind != STEP_PADDING) {
        step.target = at + code->length + (uint32_t)code->raw.disp.value;
        step.operand_at = code->raw.disp.offset;
    } else if (step.kind == STEP_DISPATCH) {
        step.operand_at = code->raw.modrm.offset;
        step.detail = (uint8_t)(code->raw.rex.X << 1 | code->raw.rex.B);
    }
    return step;
}

static bool can_be_moved(const ZydisDecodedInstruction *code)
{
    return code->mnemonic != ZYDIS_MNEMONIC_XBEGIN &&
           (code->address_width == 64 || !(code->attributes & ZYDIS_ATTRIB_IS_RELATIVE) ||
            code->mnemonic == ZYDIS_MNEMONIC_CALL);
}

static void decode(struct listing *listing, uint32_t index, struct buffer *steps)
{
    const struct image_function *function = &listing->image->functions[index];
    const uint8_t *bytes = image_bytes(listing->image, function->start, function->size);
    struct routine routine = {function, .is_copied = true};
    ZydisDecodedInstruction code;
    uint32_t at = 0;
    for (; x86_decode(bytes + at, function->size - at, &code, NULL); at += code.length) {
        struct step step = describe(&code, function->start + at, index);
        buffer_append(steps, &step, sizeof step);
        routine.is_copied &= can_be_moved(&code);
        routine.has_dispatch |= step.kind == STEP_DISPATCH;
    }
    routine.is_copied &= at == function->size;
    routine.is_open = routine.has_dispatch;
    listing->routines[index] = routine;
}

// The first step that ends after the address, or the end of the steps.
static struct step *seek_step(const struct listing *listing, uint32_t address)
{
    size_t low = 0, high = listing->step_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (listing->steps[middle].at + listing->steps[middle].length > address)
            high = middle;
        else
            low = middle + 1;
    }
    return listing->steps + low;
}

static struct step *find_step(const struct listing *listing, uint32_t address)
{
    struct step *step = seek_step(listing, address);
    return step < listing->steps + listing->step_count && step->at <= address ? step : NULL;
}

struct step *listing_copied(const struct listing *listing, uint32_t address)
{
    struct step *step = find_step(listing, address);
    return step && step->at == address && listing->routines[step->routine].is_copied ? step : NULL;
}

uint32_t listing_copy_of(const struct listing *listing, const struct routine *routine,
                         uint32_t address)
{
    const struct step *step = MAX_OF(seek_step(listing, address), routine->first);
    return step < routine->end ? step->copy : routine->copy_end;
}

// What follows a short function is in reach of its jump too.
static void note_reference(struct listing *listing, const struct step *from)
{
    struct step *to = find_step(listing, from->target);
    struct step *near = to ? to : MAX_OF(seek_step(listing, from->target), listing->steps + 1) - 1;
    struct routine *routine = &listing->routines[near->routine];
    const uint8_t *opcode = image_bytes(listing->image, from->at + from->operand_at - 2, 1);
    bool is_address = opcode && *opcode == 0x8d; // That of `lea`.
    uint32_t offset = from->target - routine->function->start;
    routine->has_data |= offset < NATIVE_JUMP_SIZE && (offset > 0 || !is_address);
    if (to && (offset > 0 || !is_address))
        to->is_pointed_at = true;
    routine->is_open |= to && offset > 0;
}

static void note_arrival(struct listing *listing, const struct step *from)
{
    struct step *to = find_step(listing, from->target);
    if (!to)
        return;
    struct routine *routine = &listing->routines[to->routine];
    bool is_inner = to != routine->first, is_own = from->routine == to->routine;
    // Such a call is a way to learn where the code lies.
    routine->is_copied &=
        to->at == from->target && !(from->kind == STEP_CALL && is_inner && is_own);
    routine->is_open |= is_inner && !is_own;
    to->ways_in = (uint8_t)MIN_OF(to->ways_in + 1, 2);
    to->starts_block = true;
}

static bool note_listed(struct listing *listing, uint64_t address)
{
    struct step *step = address <= UINT32_MAX ? find_step(listing, (uint32_t)address) : NULL;
    if (!step || step->at != address)
        return false;
    step->is_listed = step->starts_block = true;
    return true;
}

// A switch has a table of distances from that table's start. To read past its end does no harm.
static void note_cases(struct listing *listing, const struct step *from)
{
    if (!listing->routines[from->routine].has_dispatch || !from->operand_at ||
        from->kind != STEP_PLAIN)
        return;
    uint32_t table = from->target;
    for (uint32_t at = table;
         note_listed(listing, table + (uint32_t)image_number(listing->image, at));)
        at += sizeof(int32_t);
}

// Symbols, relocations and tables of labels all hold an address as one aligned word.
static void note_words(struct listing *listing)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(listing->image->elf, i, &part); i++) {
        const uint8_t *bytes = image_bytes(listing->image, part.p_vaddr, part.p_filesz);
        uint64_t word = 0;
        for (uint64_t at = -part.p_vaddr % sizeof word;
             part.p_type == PT_LOAD && bytes && at + sizeof word <= part.p_filesz;
             at += sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            note_listed(listing, word);
        }
    }
}

// What has no unwind table is not copied, so its jumps arrive in the originals.
static void note_strays(struct listing *listing, uint32_t at, uint32_t end)
{
    const uint8_t *bytes = image_bytes(listing->image, at, end - at);
    ZydisDecodedInstruction code;
    for (uint32_t start = at; bytes && at < end;) {
        const struct step *step = find_step(listing, at);
        if (step || !x86_decode(bytes + (at - start), end - at, &code, NULL)) {
            const struct step *last = step ? listing->routines[step->routine].end - 1 : NULL;
            at = last ? last->at + last->length : at + 1;
            continue;
        }
        at += code.length;
        if (code.raw.imm[0].is_relative)
            note_listed(listing, at + (uint32_t)code.raw.imm[0].value.s);
    }
}

static void note_sections(struct listing *listing)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(listing->image->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            note_strays(listing, (uint32_t)header.sh_addr,
                        (uint32_t)(header.sh_addr + header.sh_size));
}

// Not every table of cases is found, so after a dispatch only an operand speaks for data.
static void find_code(struct routine *routine)
{
    bool runs_on = true;
    for (struct step *step = routine->first; step < routine->end; step++) {
        step->is_code = step->ways_in || step->is_listed || (runs_on && !step->is_pointed_at);
        runs_on = step->is_code && (step->kind < STEP_JUMP || routine->has_dispatch);
    }
}

static void find_blocks(struct routine *routine)
{
    bool falls_in = true, is_first = true;
    for (struct step *step = routine->first; step < routine->end; step++) {
        step->ways_in = (uint8_t)MIN_OF(step->ways_in + falls_in, 2);
        if (step->kind == STEP_PADDING && !step->ways_in)
            continue;
        step->starts_block |= is_first;
        falls_in = step->kind < STEP_JUMP;
        is_first = step->kind >= STEP_BRANCH;
    }
}

void listing_make(struct listing *listing, const struct image *image)
{
    struct buffer steps = {0};
    *listing = (struct listing){
        image, .routines = memory_alloc((image->function_count + 1) * sizeof(struct routine))};
    for (uint32_t i = 0; i < image->function_count; i++)
        decode(listing, i, &steps);
    listing->step_count = steps.size / sizeof(struct step);
    listing->steps = (struct step *)buffer_text(&steps);
    struct step *step = listing->steps, *end = step + listing->step_count;
    for (uint32_t i = 0; i < image->function_count; i++) {
        listing->routines[i].first = step;
        while (step < end && step->routine == i)
            step++;
        listing->routines[i].end = step;
    }
    for (step = listing->steps; step < end; step++) {
        if (step->target && step->operand_at)
            note_reference(listing, step);
        else if (step->target)
            note_arrival(listing, step);
        note_cases(listing, step);
    }
    note_words(listing);
    note_sections(listing);
    for (uint32_t i = 0; i < image->function_count; i++) {
        find_code(&listing->routines[i]);
        find_blocks(&listing->routines[i]);
    }
}

void listing_free(struct listing *listing)
{
    free(listing->routines);
    free(listing->steps);
}

// A function in assembly may answer with a flag, so not even a return ends the need. It may also
// take one, but that is so rare that a callee has to be seen reading it.
bool listing_needs_flags(const struct listing *listing, const struct step *step)
{
    bool is_in_callee = false;
    for (int i = 0; step && i < FLAG_HORIZON; i++) {
        if (step->flag_use != FLAGS_KEPT || step->kind == STEP_FAR_CALL)
            return step->flag_use == FLAGS_READ;
        if (step->kind >= STEP_BRANCH && step->kind != STEP_JUMP)
            break;
        is_in_callee |= step->kind == STEP_CALL;
        bool leaves = step->kind == STEP_JUMP || step->kind == STEP_CALL;
        step = listing_copied(listing, leaves ? step->target : step->at + step->length);
    }
    return !is_in_callee;
}

// Whether nothing but padding lies from a function's end to this address.
static bool is_padded(const struct listing *listing, const struct routine *routine, uint32_t end)
{
    const struct image *image = listing->image;
    const struct image_function *function = routine->function;
    if (function + 1 < image->functions + image->function_count && function[1].start < end)
        return false;
    ZydisDecodedInstruction code;
    for (uint32_t at = function->start + function->size; at < end; at += code.length) {
        const uint8_t *bytes = image_bytes(image, at, ZYDIS_MAX_INSTRUCTION_LENGTH);
        if (!bytes || !x86_decode(bytes, ZYDIS_MAX_INSTRUCTION_LENGTH, &code, NULL) ||
            (code.mnemonic != ZYDIS_MNEMONIC_NOP && code.mnemonic != ZYDIS_MNEMONIC_INT3))
            return false;
    }
    return true;
}

bool listing_can_divert(const struct listing *listing, const struct routine *routine)
{
    uint32_t end = routine->function->start + NATIVE_JUMP_SIZE;
    if (!routine->is_copied || routine->has_data || !is_padded(listing, routine, end))
        return false;
    // What only follows a branch is not jumped to.
    for (const struct step *step = routine->first + 1; step < routine->end && step->at < end;
         step++)
        if (step->is_listed || (!step->is_code && step->kind != STEP_PADDING) ||
            (routine->is_open && step->starts_block &&
             (step->ways_in > 1 || step[-1].kind != STEP_BRANCH)))
            return false;
    return true;
}
