#include "learn/record/capture/abi.h"

#include "prog/prog.h"

#include <string.h>

enum {
    WORD = 8,
    VARIADIC_STACK = 64 * WORD,
};

// A value of two words at most goes in registers, each word by what it holds.
struct classes {
    bool is_in_memory;
    bool is_integer[2];
    unsigned count;
};

static void classify_part(const struct type *type, uint64_t offset, struct classes *classes)
{
    bool is_real = type->kind == TYPE_FLOAT ||
                   (type->kind == TYPE_RAW && !strstr(type->canon->name, "int128"));
    if (type_is_record(type)) {
        for (uint32_t i = 0; i < type->members->count; i++)
            classify_part(type->members->items[i].type, offset + type->members->items[i].offset,
                          classes);
    } else if (type->kind == TYPE_ARRAY) {
        for (uint32_t i = 0; i < type->count; i++)
            classify_part(type->target, offset + (uint64_t)i * type->target->size, classes);
    } else if (is_real) {
        classes->is_in_memory |= type->kind == TYPE_FLOAT && type->size > WORD;
    } else {
        classes->is_integer[offset >= WORD] = true;
        classes->is_integer[1] |= type->size > WORD;
    }
}

static struct classes classify(const struct type *type)
{
    struct classes classes = {.is_in_memory = type->size > 2 * WORD,
                              .count = (type->size + WORD - 1) / WORD};
    if (!classes.is_in_memory && type->size)
        classify_part(type, 0, &classes);
    return classes;
}

struct abi abi_start(const struct remote *remote, const struct tap_message *message,
                     const struct type *result)
{
    // The caller passes the place for a large result as a first argument.
    return (struct abi){remote, message,
                        .words = type_is_record(result) && result->size > 2 * WORD};
}

static struct datum next_on_stack(struct abi *abi, uint8_t *bytes, const struct type *type)
{
    uint64_t align = MAX_OF(type->align, WORD);
    uint64_t offset = (abi->stack + align - 1) / align * align;
    abi->stack = offset + (type->size + WORD - 1) / WORD * WORD;
    uint64_t address = abi->remote ? abi->message->frame.stack + offset : 0;
    if (abi->remote)
        remote_read(abi->remote, address, bytes, type->size);
    return (struct datum){type, bytes, address};
}

struct datum abi_next(struct abi *abi, struct arena *arena, const struct type *type)
{
    struct classes classes = classify(type);
    uint8_t *bytes = arena_alloc(arena, MAX_OF(type->size, 2 * WORD));
    unsigned words = classes.is_integer[0] + (classes.count > 1 && classes.is_integer[1]);
    if (classes.is_in_memory || abi->words + words > 6 || abi->vectors + classes.count - words > 8)
        return next_on_stack(abi, bytes, type);
    struct datum datum = {type, bytes, 0};
    if (abi->remote && classes.count == 1 && words)
        datum.address = abi->message->address + TAP_WORDS + (uint64_t)abi->words * WORD;
    for (size_t i = 0; i < classes.count; i++) {
        unsigned at = classes.is_integer[i] ? abi->words++ : abi->vectors++;
        if (abi->remote)
            memcpy(bytes + i * WORD,
                   classes.is_integer[i] ? &abi->message->frame.words[at]
                                         : abi->message->frame.vectors[at],
                   WORD);
    }
    return datum;
}

struct datum abi_result(const struct remote *remote, const struct tap_message *message,
                        struct arena *arena, const struct type *type)
{
    const struct tap_frame *frame = &message->frame;
    struct classes classes = classify(type);
    uint8_t *bytes = arena_alloc(arena, MAX_OF(type->size, 2 * WORD));
    if (type->size > 2 * WORD && type_is_record(type))
        remote_read(remote, frame->result_words[0], bytes, type->size);
    for (size_t i = 0, words = 0; !classes.is_in_memory && i < classes.count; i++) {
        memcpy(bytes + i * WORD,
               classes.is_integer[i] ? &frame->result_words[words]
                                     : frame->result_vectors[i - words],
               WORD);
        words += classes.is_integer[i];
    }
    return (struct datum){type, bytes, 0};
}

uint64_t abi_stack_of_function(const struct function *function)
{
    struct arena arena = {0};
    struct abi abi = abi_start(NULL, NULL, function->result);
    for (uint32_t i = 0; i < function->param_count; i++)
        abi_next(&abi, &arena, function->params[i].type);
    arena_free(&arena);
    return abi.stack + (function->variadic ? VARIADIC_STACK : 0);
}

uint64_t abi_stack_of_callback(const struct type *function)
{
    struct arena arena = {0};
    struct abi abi = abi_start(NULL, NULL, function->target);
    for (uint32_t i = 0; i < function->members->count; i++)
        abi_next(&abi, &arena, function->members->items[i].type);
    arena_free(&arena);
    return abi.stack + (function->variadic ? VARIADIC_STACK : 0);
}

uint64_t datum_bits(struct datum datum)
{
    uint64_t bits = 0;
    memcpy(&bits, datum.bytes, MIN_OF(datum.type->size, sizeof bits));
    return wire_extend(bits, datum.type->size * 8, datum.type->is_signed);
}

struct datum datum_part(struct arena *arena, struct datum whole, uint32_t step)
{
    const struct member *field = type_step_field(whole.type, step);
    uint64_t offset = type_step_offset(whole.type, step);
    struct datum part = {field ? field->type : whole.type->target, whole.bytes + offset,
                         whole.address ? whole.address + offset : 0};
    if (!field || !field->bit_width)
        return part;
    unsigned __int128 bits = 0;
    memcpy(&bits, part.bytes, MIN_OF((field->bit_offset + field->bit_width + 7U) / 8, sizeof bits));
    bits =
        wire_extend((uint64_t)(bits >> field->bit_offset), field->bit_width, part.type->is_signed);
    return (struct datum){part.type, arena_copy(arena, &bits, sizeof bits), 0};
}
