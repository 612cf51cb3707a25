// A count is one instruction that needs no register, since gs leads to the map. The stack pointer
// never moves, so the original's unwind rules hold. Pointers to functions and tables of cases keep
// the original's addresses.
#include "gen/x86/copy.h"

#include "protocol/native.h"

enum {
    ALIGNMENT = 16,
    TRAP = 0xcc,
    // Two registers, a target and the flags are kept below the 128 bytes that a function may use
    // there.
    SPILL_RAX = -136,
    SPILL_RCX = -144,
    SPILL_TARGET = -152,
    SPILL_FLAGS = -160,
};

struct copier {
    struct listing *listing;
    struct segment *out;
    struct buffer *origins;
    uint32_t counters;
    uint32_t start, size; // Of the original code.
    uint32_t table;       // For each byte of that: how far its copy is from it, or 0.
};

static void put_distance(struct segment *out, uint32_t target)
{
    segment_put_word(out, target - (segment_here(out) + 4));
}

static void put_target(struct copier *copier, uint32_t original)
{
    const struct step *step = listing_copied(copier->listing, original);
    put_distance(copier->out, step ? step->copy : original);
}

static void put_jump(struct copier *copier, uint32_t original)
{
    SEGMENT_PUT(copier->out, 0xe9);
    put_target(copier, original);
}

// `inc byte gs:[n]`, or where that would spoil the flags `mov byte gs:[n], 1`.
static void put_count(struct copier *copier, const struct step *next)
{
    bool keeps_flags = listing_needs_flags(copier->listing, next);
    SEGMENT_PUT(copier->out, 0x65, keeps_flags ? 0xc6 : 0xfe, 0x04, 0x25);
    segment_put_word(copier->out, copier->counters++ % NATIVE_COUNTERS);
    if (keeps_flags)
        SEGMENT_PUT(copier->out, 1);
}

// Whether the edges that leave a block show that it has run.
static bool ends_in_branch(const struct routine *routine, const struct step *step)
{
    while (step + 1 < routine->end && step->kind <= STEP_PADDING && !step[1].starts_block)
        step++;
    return step->kind == STEP_BRANCH;
}

// A block with one way in is counted for that edge. Otherwise each branch to it counts its own.
static bool counts_itself(const struct routine *routine, const struct step *step)
{
    return step->starts_block && (step->ways_in < 2 || step->is_listed || step == routine->first) &&
           !ends_in_branch(routine, step);
}

// Ends a short jump over what has been written since `from`.
static void land(struct segment *out, size_t from)
{
    out->bytes.data[from - 1] = (uint8_t)(out->bytes.size - from);
}

static void put_branch(struct copier *copier, const struct routine *routine,
                       const struct step *step)
{
    const struct step *taken = listing_copied(copier->listing, step->target);
    uint8_t condition = step->detail & 15;
    if (taken && taken->ways_in < 2) {
        SEGMENT_PUT(copier->out, 0x0f, 0x80 | condition);
        put_target(copier, step->target);
    } else {
        SEGMENT_PUT(copier->out, 0x70 | (condition ^ 1), 0);
        size_t from = copier->out->bytes.size;
        put_count(copier, taken);
        put_jump(copier, step->target);
        land(copier->out, from);
    }
    if (step + 1 < routine->end && step[1].ways_in > 1)
        put_count(copier, step + 1);
}

static void put_spill(struct segment *out, uint8_t opcode, uint8_t reg, int32_t offset)
{
    SEGMENT_PUT(out, 0x48, opcode, (uint8_t)(0x84 | reg << 3), 0x24);
    segment_put_word(out, (uint32_t)offset);
}

static void put_address_in_rcx(struct segment *out, uint32_t address)
{
    SEGMENT_PUT(out, 0x48, 0x8d, 0x0d);
    put_distance(out, address);
}

static void put_origin(const struct copier *copier, const struct step *step)
{
    struct native_pair origin = {segment_here(copier->out), step->at};
    buffer_append(copier->origins, &origin, sizeof origin);
}

// A target within the library is looked up in the table. Any other is reached as it is.
static void put_dispatch(const struct copier *copier, const struct step *step, const uint8_t *bytes)
{
    struct segment *out = copier->out;
    put_spill(out, 0x89, 0, SPILL_RAX);
    put_spill(out, 0x89, 1, SPILL_RCX);
    put_origin(copier, step); // The next one may fault.
    SEGMENT_PUT(out, 0x48 | step->detail, 0x8b, bytes[step->operand_at] & 0xc7); // mov rax, target
    buffer_append(&out->bytes, bytes + step->operand_at + 1, step->length - step->operand_at - 1U);
    put_spill(out, 0x89, 0, SPILL_TARGET);
    SEGMENT_PUT(out, 0x9f, 0x0f, 0x90, 0xc0); // lahf; seto al
    put_spill(out, 0x89, 0, SPILL_FLAGS);
    put_spill(out, 0x8b, 0, SPILL_TARGET);
    put_address_in_rcx(out, copier->start);
    SEGMENT_PUT(out, 0x48, 0x29, 0xc8, 0x48, 0x3d); // sub rax, rcx; cmp rax, size
    segment_put_word(out, copier->size);
    SEGMENT_PUT(out, 0x73, 0); // jae
    size_t from = out->bytes.size;
    put_address_in_rcx(out, copier->table);
    SEGMENT_PUT(out, 0x8b, 0x04, 0x81);    // mov eax, [rcx + 4 * rax]
    put_spill(out, 0x01, 0, SPILL_TARGET); // add
    land(out, from);
    put_spill(out, 0x8b, 0, SPILL_FLAGS);
    SEGMENT_PUT(out, 0x04, 0x7f, 0x9e); // add al, 127; sahf
    put_spill(out, 0x8b, 0, SPILL_RAX);
    put_spill(out, 0x8b, 1, SPILL_RCX);
    put_spill(out, 0xff, 4, SPILL_TARGET); // jmp
}

static void put_as_it_is(struct segment *out, const struct step *step, const uint8_t *bytes)
{
    uint32_t start = segment_here(out);
    buffer_append(&out->bytes, bytes, step->length);
    if (step->operand_at)
        segment_set_word(out, start + step->operand_at, step->target - segment_here(out));
}

static void put_step(struct copier *copier, const struct routine *routine, const struct step *step,
                     const uint8_t *bytes)
{
    put_origin(copier, step);
    switch (step->kind) {
    case STEP_CALL:
    case STEP_JUMP:
        SEGMENT_PUT(copier->out, step->kind == STEP_CALL ? 0xe8 : 0xe9);
        put_target(copier, step->target);
        break;
    case STEP_BRANCH:
        put_branch(copier, routine, step);
        break;
    case STEP_SHORT_BRANCH:
        SEGMENT_PUT(copier->out, step->detail, 2, 0xeb, NATIVE_JUMP_SIZE);
        put_jump(copier, step->target);
        break;
    case STEP_DISPATCH:
        put_dispatch(copier, step, bytes);
        break;
    default:
        put_as_it_is(copier->out, step, bytes);
    }
}

static void put_routine(struct copier *copier, struct routine *routine)
{
    const struct image_function *function = routine->function;
    const uint8_t *bytes = image_bytes(copier->listing->image, function->start, function->size);
    segment_align(copier->out, ALIGNMENT, TRAP);
    for (struct step *step = routine->first; step < routine->end; step++) {
        step->copy = segment_here(copier->out);
        if (counts_itself(routine, step))
            put_count(copier, step);
        // A first one keeps a landing pad from the offset 0, which would mean that there is none.
        if (step->kind != STEP_PADDING || step == routine->first)
            put_step(copier, routine, step, bytes + (step->at - function->start));
    }
    if (routine->end[-1].kind < STEP_JUMP)
        put_jump(copier, function->start + function->size);
    routine->copy_end = segment_here(copier->out);
}

static void put_table(struct copier *copier)
{
    const struct listing *listing = copier->listing;
    struct segment *out = copier->out;
    size_t size = copier->size * sizeof(uint32_t);
    memset(buffer_reserve(&out->bytes, size), 0, size);
    out->bytes.size += size;
    for (const struct step *step = listing->steps; step < listing->steps + listing->step_count;
         step++)
        if (listing->routines[step->routine].is_copied)
            segment_set_word(out, copier->table + (step->at - copier->start) * sizeof(uint32_t),
                             step->copy - step->at);
}

// No size depends on an address, so the first pass finds all addresses for the second.
void copy_routines(struct listing *listing, struct segment *segment, struct buffer *origins,
                   uint32_t *counters)
{
    struct routine *end = listing->routines + listing->image->function_count;
    uint32_t start = listing->routines->function->start;
    struct copier copier = {listing, segment, origins, .start = start,
                            end[-1].function->start + end[-1].function->size - start};
    size_t size = segment->bytes.size;
    for (int pass = 0; pass < 2; pass++) {
        copier.counters = *counters;
        segment->bytes.size = size;
        origins->size = 0;
        for (struct routine *routine = listing->routines; routine < end; routine++)
            if (routine->is_copied)
                put_routine(&copier, routine);
        segment_align(segment, sizeof(uint32_t), 0);
        copier.table = segment_here(segment);
    }
    put_table(&copier);
    *counters = copier.counters;
}
