// A copy's record shares the original's CIE, and its table of call sites shares the original's
// actions and types. Only what names a place in the code is written anew.
#include "gen/x86/frames.h"

#include <dwarf.h>

enum {
    RELATIVE_WORD = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
    WIDE_NUMBER = 10, // Bytes of LEB128, which hold a distance backwards too.
    DWARF_PC = 16,
};

struct translation {
    const struct listing *listing;
    const struct routine *routine;
    struct segment *out;
    uint32_t at; // What is read next.
    bool failed;
};

static uint8_t take_byte(struct translation *from)
{
    const uint8_t *byte = image_bytes(from->listing->image, from->at++, 1);
    from->failed |= !byte;
    return byte ? *byte : 0;
}

static uint32_t take_bytes(struct translation *from, int count)
{
    uint32_t number = 0;
    for (int i = 0; i < count; i++)
        number |= (uint32_t)take_byte(from) << 8 * i;
    return number;
}

static uint32_t take_number(struct translation *from)
{
    uint32_t number = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        byte = take_byte(from);
        number |= shift < 32 ? (byte & 0x7f) << shift : 0;
    }
    return number;
}

static void put_wide(struct segment *out, int64_t number)
{
    for (int i = 0; i < WIDE_NUMBER; i++)
        SEGMENT_PUT(
            out, (uint8_t)(((uint64_t)number >> 7 * i & 0x7f) | (i + 1 < WIDE_NUMBER ? 0x80 : 0)));
}

// From the copy's start, for an offset from the original's.
static uint32_t offset_in_copy(const struct translation *from, uint32_t offset)
{
    const struct routine *routine = from->routine;
    return listing_copy_of(from->listing, routine, routine->function->start + offset) -
           routine->first->copy;
}

// Gives whether its functions' records point to tables of call sites.
static bool read_common_part(struct translation *from)
{
    char letters[8] = "";
    from->at += 8;
    uint8_t version = take_byte(from);
    for (size_t i = 0; i + 1 < sizeof letters && (letters[i] = (char)take_byte(from));)
        i++;
    bool has_sites = strcmp(letters, "zPLR") == 0;
    from->failed |=
        version != 1 || (!has_sites && strcmp(letters, "zR") != 0) || take_number(from) != 1;
    take_number(from);
    take_byte(from);
    uint32_t size = take_number(from);
    from->at += size - 1 - has_sites;
    from->failed |=
        (has_sites && take_byte(from) != RELATIVE_WORD) || take_byte(from) != RELATIVE_WORD;
    return has_sites;
}

static uint32_t take_site_field(struct translation *from, uint8_t form)
{
    from->failed |= form != DW_EH_PE_uleb128 && form != DW_EH_PE_udata4;
    return form == DW_EH_PE_uleb128 ? take_number(from) : take_bytes(from, 4);
}

// `actions` is where the copy's table ends, and the runtime looks for them.
static void put_sites(struct translation *from, uint8_t form, uint32_t end, uint32_t actions)
{
    while (from->at < end && !from->failed) {
        uint32_t start = take_site_field(from, form), size = take_site_field(from, form);
        uint32_t pad = take_site_field(from, form), action = take_number(from);
        from->failed |= pad >= from->routine->function->size;
        segment_put_word(from->out, offset_in_copy(from, start));
        segment_put_word(from->out,
                         offset_in_copy(from, start + size) - offset_in_copy(from, start));
        segment_put_word(from->out, pad ? offset_in_copy(from, pad) : 0);
        put_wide(from->out, action ? (int64_t)end + action - actions : 0);
    }
}

static void put_site_table(struct translation *from)
{
    struct segment *out = from->out;
    from->failed |= take_byte(from) != DW_EH_PE_omit;
    uint8_t type_form = take_byte(from);
    SEGMENT_PUT(out, DW_EH_PE_omit, type_form);
    if (type_form != DW_EH_PE_omit) {
        uint32_t distance = take_number(from);
        put_wide(out, (int64_t)from->at + distance - (segment_here(out) + WIDE_NUMBER));
    }
    uint8_t form = take_byte(from);
    uint32_t size = take_number(from), first = from->at;
    SEGMENT_PUT(out, DW_EH_PE_udata4);
    size_t mark = out->bytes.size;
    put_sites(from, form, first + size, 0);
    uint32_t new_size = (uint32_t)(out->bytes.size - mark);
    out->bytes.size = mark;
    from->at = first;
    put_wide(out, new_size);
    put_sites(from, form, first + size, segment_here(out) + new_size);
}

// An expression on the program counter, as in the PLT, would not hold for a copy.
static void skip_expression(struct translation *from)
{
    for (uint32_t size = take_number(from); size > 0 && !from->failed; size--)
        from->failed |= take_byte(from) == DW_OP_breg0 + DWARF_PC;
}

// For a rule that is no advance: 'n' is a number, and 'e' an expression.
static void skip_operands(struct translation *from, uint8_t opcode)
{
    static const char *const forms[] = {
        [DW_CFA_nop] = "",
        [DW_CFA_offset_extended] = "nn",
        [DW_CFA_restore_extended] = "n",
        [DW_CFA_undefined] = "n",
        [DW_CFA_same_value] = "n",
        [DW_CFA_register] = "nn",
        [DW_CFA_remember_state] = "",
        [DW_CFA_restore_state] = "",
        [DW_CFA_def_cfa] = "nn",
        [DW_CFA_def_cfa_register] = "n",
        [DW_CFA_def_cfa_offset] = "n",
        [DW_CFA_def_cfa_expression] = "e",
        [DW_CFA_expression] = "ne",
        [DW_CFA_offset_extended_sf] = "nn",
        [DW_CFA_def_cfa_sf] = "nn",
        [DW_CFA_def_cfa_offset_sf] = "n",
        [DW_CFA_val_offset] = "nn",
        [DW_CFA_val_offset_sf] = "nn",
        [DW_CFA_val_expression] = "ne",
        [DW_CFA_GNU_args_size] = "n",
    };
    const char *form = opcode >= DW_CFA_restore   ? ""
                       : opcode >= DW_CFA_offset  ? "n"
                       : opcode < COUNT_OF(forms) ? forms[opcode]
                                                  : NULL;
    from->failed |= !form;
    for (; form && *form; form++) {
        if (*form == 'n')
            take_number(from);
        else
            skip_expression(from);
    }
}

static void put_rules(struct translation *from, uint32_t end)
{
    for (uint32_t offset = 0; from->at < end && !from->failed;) {
        uint32_t start = from->at, before = offset_in_copy(from, offset);
        uint8_t opcode = take_byte(from);
        bool is_short = (opcode & 0xc0) == DW_CFA_advance_loc;
        if (is_short || (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)) {
            offset +=
                is_short ? opcode & 0x3f : take_bytes(from, 1 << (opcode - DW_CFA_advance_loc1));
            SEGMENT_PUT(from->out, DW_CFA_advance_loc4);
            segment_put_word(from->out, offset_in_copy(from, offset) - before);
            continue;
        }
        skip_operands(from, opcode);
        uint32_t size = from->at - start;
        for (from->at = start; size > 0; size--)
            SEGMENT_PUT(from->out, take_byte(from));
    }
}

// Gives the address of the copy's record, or 0.
static uint32_t put_record(const struct listing *listing, const struct routine *routine,
                           struct segment *out)
{
    uint32_t frame = routine->function->frame, sites = 0;
    uint32_t common = frame + 4 - (uint32_t)image_number(listing->image, frame + 4);
    struct translation from = {listing, routine, out, .at = common};
    bool has_sites = read_common_part(&from);
    from.at = frame + 16;
    from.failed |= take_number(&from) != (has_sites ? 4 : 0);
    uint32_t distance = has_sites ? take_bytes(&from, 4) : 0, rules = from.at;
    if (distance) {
        sites = segment_here(out);
        from.at += distance - 4;
        put_site_table(&from);
    }
    segment_align(out, sizeof(uint32_t), 0);
    uint32_t record = segment_here(out);
    segment_put_word(out, 0);
    segment_put_word(out, segment_here(out) - common);
    segment_put_word(out, routine->first->copy - segment_here(out));
    segment_put_word(out, routine->copy_end - routine->first->copy);
    SEGMENT_PUT(out, has_sites ? 4 : 0);
    if (has_sites)
        segment_put_word(out, sites ? sites - segment_here(out) : 0);
    from.at = rules;
    put_rules(&from, frame + 4 + (uint32_t)image_number(listing->image, frame));
    segment_align(out, sizeof(uint32_t), DW_CFA_nop);
    segment_set_word(out, record, segment_here(out) - record - 4);
    return from.failed ? 0 : record;
}

void frames_check(struct listing *listing)
{
    struct segment scratch = {.start = sizeof(uint32_t)};
    for (uint32_t i = 0; i < listing->image->function_count; i++) {
        struct routine *routine = &listing->routines[i];
        routine->is_copied = routine->is_copied && put_record(listing, routine, &scratch);
        scratch.bytes.size = 0;
    }
    buffer_free(&scratch.bytes);
}

uint32_t frames_write(const struct listing *listing, struct segment *segment)
{
    const struct image *image = listing->image;
    struct arena arena = {0};
    struct image_function *rows = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < image->function_count; i++)
        ARENA_PUSH(&arena, rows, count, image->functions[i]);
    for (uint32_t i = 0; i < image->function_count; i++) {
        const struct routine *routine = &listing->routines[i];
        if (!routine->is_copied)
            continue;
        struct image_function row = {routine->first->copy,
                                     .frame = put_record(listing, routine, segment)};
        ARENA_PUSH(&arena, rows, count, row);
    }
    segment_put_word(segment, 0);
    uint32_t index = segment_here(segment);
    buffer_append(&segment->bytes, IMAGE_INDEX_START, 4);
    segment_put_word(segment, image->frames - segment_here(segment));
    segment_put_word(segment, count);
    for (uint32_t i = 0; i < count; i++) {
        segment_put_word(segment, rows[i].start - index);
        segment_put_word(segment, rows[i].frame - index);
    }
    arena_free(&arena);
    return index;
}
