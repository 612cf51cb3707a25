#include "gen/harness/compare_sites.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/x86.h"
#include "gen/lib_links.h"
#include "gen/x86/listing.h"
#include "gen/x86/rewrite.h"
#include "protocol/compare_sites.h"
#include "protocol/native.h"

#include <stdio.h>
#include <string.h>

enum {
    ASAN_SHADOW = 0x7fff8000,
    COUNTER_STEPS = 3,
};

struct sweep {
    struct image image;
    unsigned widest; // In bits.
    struct buffer *out;
};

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

// AFL++ 5 keeps a counter from zero with a `cmp` of a byte with 2, and a `cmov` soon after.
static bool is_of_counter(const struct sweep *sweep, const ZydisDecodedInstruction *code,
                          uint32_t at)
{
    if (code->operand_width != 8 || !code->raw.imm[0].size || code->raw.imm[0].value.u != 2)
        return false;
    ZydisDecodedInstruction next = *code;
    for (int i = 0; i < COUNTER_STEPS && next.meta.category != ZYDIS_CATEGORY_COND_BR; i++) {
        at += next.length;
        const uint8_t *bytes = image_bytes(&sweep->image, at, ZYDIS_MAX_INSTRUCTION_LENGTH);
        if (!bytes || !x86_decode(bytes, ZYDIS_MAX_INSTRUCTION_LENGTH, &next, NULL))
            return false;
        if (next.meta.category == ZYDIS_CATEGORY_CMOV)
            return true;
    }
    return false;
}

static void add_site(struct sweep *sweep, const struct step *step)
{
    const uint8_t *bytes = image_bytes(&sweep->image, step->at, step->length);
    ZydisDecodedInstruction code;
    ZydisDecodedOperand operands[2];
    if (!x86_decode(bytes, step->length, &code, NULL) || !is_telling(sweep, &code) ||
        is_of_counter(sweep, &code, step->at) || !x86_decode(bytes, step->length, &code, operands))
        return;
    struct compare_site site = {.offset = step->at,
                                .length = step->length,
                                .first = bytes[0],
                                .last = bytes[step->length - 1],
                                .size = code.operand_width / 8,
                                .operands = {describe(&operands[0]), describe(&operands[1])}};
    buffer_append(sweep->out, &site, sizeof site);
}

// A breakpoint must touch neither data, nor the jump from a function to its copy.
static void add_sites(struct sweep *sweep)
{
    struct listing listing;
    listing_make(&listing, &sweep->image);
    uint32_t first_copy = rewrite_first_copy(&sweep->image);
    for (const struct step *step = listing.steps; step < listing.steps + listing.step_count;
         step++) {
        const struct routine *routine = &listing.routines[step->routine];
        bool is_under_jump =
            step->at < first_copy && step->at < routine->function->start + NATIVE_JUMP_SIZE;
        if (step->flag_use == FLAGS_REPLACED && step->is_code && routine->is_copied &&
            !is_under_jump)
            add_site(sweep, step);
    }
    listing_free(&listing);
}

// A CmpLog build reports all but its comparisons of single bytes, and does so faster.
static void add_module(struct buffer *out, const char *path, const char *name, unsigned uses)
{
    struct compare_module module = {0};
    snprintf(module.name, sizeof module.name, "%s", name);
    size_t head = out->size;
    buffer_append(out, &module, sizeof module);
    struct sweep sweep = {.widest = uses & USES_CMPLOG ? 8 : 64, .out = out};
    image_open(&sweep.image, path);
    add_sites(&sweep);
    size_t size = out->size - head - sizeof module;
    module.count = (uint32_t)(size / sizeof(struct compare_site));
    module.hash = (uint32_t)hash_bytes(out->data + head + sizeof module, size, 0);
    memcpy(out->data + head, &module, sizeof module);
    image_close(&sweep.image);
}

bool compare_sites_write(const struct link_job *job, struct error *error)
{
    struct buffer out = {0};
    add_module(&out, file_join(job->arena, job->folder, "harness"), "harness",
               job->libraries->uses);
    for (size_t i = 0; i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        if (!library->load_name || !library->is_tested)
            continue;
        const char *name = file_name(library->load_name);
        const char *copy =
            arena_format(job->arena, "%s/" LIB_LINKS_COUNTED "/%s", job->folder, name);
        // What has no coverage of AFL++'s has no CmpLog either.
        if (file_exists(copy))
            add_module(&out, copy, name, 0);
        else
            add_module(&out, library->binary.path, name, library->binary.uses);
    }
    bool written = file_write(file_join(job->arena, job->folder, COMPARE_SITES_FILE), out.data,
                              out.size, error);
    buffer_free(&out);
    return written;
}
