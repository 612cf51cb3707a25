// The library writes to arrays that were blank, to files, and to text that it returns.
#include "target-harness/interpreter/outputs.h"

#include "base/memory.h"
#include "target-harness/interpreter/objects.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SHORTEST = 8,
    // An array does not say where its contents end, and a format may well end in zeros.
    KEPT_ZEROS = 16,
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
    snprintf(name, sizeof name, "file%u", statement);
    int fd = open(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, to, SHARED_OUTPUT_SIZE);
    close(fd);
    bool is_same = stmt->operand_count && size == objects[stmt->operands[0]].length;
    return size < 0 || size == SHARED_OUTPUT_SIZE || is_same ? 0 : (size_t)size;
}

static size_t from_result(const struct object *result, uint8_t *to)
{
    const char *text = pointer_at(result->data);
    struct target block = objects_locate(text);
    if (block.origin != ORIGIN_HEAP)
        return 0;
    size_t room = MIN_OF(block.size - (size_t)(text - block.start), SHARED_OUTPUT_SIZE), size = 0;
    while (size < room && ((uint8_t)text[size] >= ' ' || text[size] == '\n' || text[size] == '\t'))
        size++;
    if (size == room || text[size])
        return 0;
    memcpy(to, text, size);
    return size;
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
        else if (stmt->kind == STMT_CALL && stmt->class == CALLFUZZ_POINTER)
            size = from_result(&objects[i], to);
        else if (stmt->kind == STMT_LOAD && stmt->size == 1 && stmt->values[0].kind == VALUE_ZERO)
            size = from_array(&objects[i], to);
        outputs->items[outputs->count].size = (uint32_t)size;
        outputs->count += size >= SHORTEST;
    }
}
