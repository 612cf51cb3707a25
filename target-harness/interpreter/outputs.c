// The library writes to arrays that were blank, to files, and to blocks that it hands out, alone or
// with their size in a struct.
#include "target-harness/interpreter/outputs.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/interpreter/cells.h"
#include "target-harness/interpreter/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SHORTEST = 8,
    // An array does not say where its contents end, and a format may well end in zeros.
    KEPT_ZEROS = 16,
    SEARCHED_WORDS = 6, // Of a struct.
    NEARBY = 8,         // Statements between a block and its length.
};

static size_t from_array(const struct object *array, uint8_t *to)
{
    if (array->on_heap)
        return 0;
    size_t size = array->size;
    while (size > 0 && !array->data[size - 1])
        size--;
    if (size < SHORTEST || size > SHARED_OUTPUT_SIZE - KEPT_ZEROS)
        return 0;
    size = memchr(array->data, 0, size) ? MIN_OF(size + KEPT_ZEROS, array->size) : size;
    memcpy(to, array->data, size);
    return size;
}

static size_t from_file(const struct wire *wire, uint32_t statement, uint8_t *to)
{
    const struct wire_stmt *stmt = &wire->stmts[statement];
    char name[16];
    snprintf(name, sizeof name, WIRE_FILE_NAME, statement);
    int fd = open(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, to, SHARED_OUTPUT_SIZE);
    close(fd);
    bool is_same = stmt->operand_count && size == objects[stmt->operands[0]].length;
    return size < 0 || size == SHARED_OUTPUT_SIZE || is_same ? 0 : (size_t)size;
}

// The greatest number up to `room` that the library gave near a statement, or 0.
static size_t find_length(const struct wire *wire, uint32_t statement, size_t room)
{
    size_t length = 0;
    for (uint32_t i = statement - MIN_OF(statement, NEARBY);
         i < MIN_OF(statement + NEARBY, wire->stmt_count); i++) {
        const struct wire_stmt *stmt = &wire->stmts[i];
        if (!wire_is_integer(stmt->class) || !objects[i].data || objects[i].on_heap ||
            objects[i].size != stmt->size)
            continue;
        wide_int number = cells_number(objects[i].data, stmt->size, stmt->class);
        bool is_given = stmt->kind == STMT_CALL ||
                        (stmt->kind == STMT_LOAD && stmt->values[0].kind <= VALUE_INT &&
                         number != (int64_t)stmt->values[0].bits);
        if (is_given && number > (wide_int)length && number <= (wide_int)room)
            length = (size_t)number;
    }
    return length;
}

// Text, or bytes whose length came with them.
static size_t from_block(const struct wire *wire, uint32_t statement, uint8_t *to)
{
    const char *text = pointer_at(objects[statement].data);
    struct target block = objects_locate(text);
    if (block.origin != ORIGIN_HEAP || block.is_object)
        return 0;
    size_t room = MIN_OF(block.size - (size_t)(text - block.start), SHARED_OUTPUT_SIZE), size = 0;
    while (size < room && ((uint8_t)text[size] >= ' ' || text[size] == '\n' || text[size] == '\t'))
        size++;
    if (size == room || text[size] || size < SHORTEST)
        size = find_length(wire, statement, room);
    memcpy(to, text, size);
    return size;
}

// A pointer into a block, and just after it a size that fits.
static size_t from_struct(const char *start, size_t room, uint8_t *to)
{
    uintptr_t words[SEARCHED_WORDS] = {0};
    arch_copy(words, start, MIN_OF(room, sizeof words));
    for (size_t i = 0; i + 1 < COUNT_OF(words); i++) {
        const char *data = (const char *)words[i];
        struct target block = objects_locate(data);
        size_t size = words[i + 1];
        if (block.origin == ORIGIN_HEAP && size >= SHORTEST && size <= SHARED_OUTPUT_SIZE &&
            size <= block.size - (size_t)(data - block.start))
            return size - arch_copy(to, data, size);
    }
    return 0;
}

static size_t from_given(const struct wire *wire, uint32_t statement, uint8_t *to)
{
    size_t size = from_block(wire, statement, to);
    const char *given = pointer_at(objects[statement].data);
    // What a call has only just made is its handle.
    struct target block = objects_locate(given);
    return size >= SHORTEST || block.origin != ORIGIN_HEAP || block.statement == statement
               ? size
               : from_struct(given, block.size - (size_t)(given - block.start), to);
}

static bool may_be_given_block(const struct wire_stmt *stmt, const struct object *object)
{
    return stmt->class == CALLFUZZ_POINTER && object->data && !object->on_heap &&
           object->size == sizeof(void *) &&
           (stmt->kind == STMT_CALL ||
            (stmt->kind == STMT_LOAD && stmt->values[0].kind == VALUE_ZERO));
}

void outputs_gather(const struct wire *wire, struct shared_outputs *outputs)
{
    fflush(NULL);
    for (uint32_t i = wire->stmt_count; i-- > 0 && outputs->count < SHARED_OUTPUTS;) {
        const struct wire_stmt *stmt = &wire->stmts[i];
        uint8_t *to = outputs->items[outputs->count].bytes;
        size_t size = 0;
        if (stmt->kind == STMT_FILE)
            size = from_file(wire, i, to);
        else if (may_be_given_block(stmt, &objects[i]))
            size = from_given(wire, i, to);
        else if (stmt->kind == STMT_LOAD && stmt->size == 1 && stmt->values[0].kind == VALUE_ZERO)
            size = from_array(&objects[i], to);
        else if (stmt->kind == STMT_LOAD && stmt->class == CALLFUZZ_OTHER && !objects[i].on_heap)
            size = from_struct(objects[i].data, objects[i].size, to);
        outputs->items[outputs->count].size = (uint32_t)size;
        outputs->count += size >= SHORTEST;
    }
}
