// The harness knows no types, and the library may store a pointer anywhere. So every aligned word
// of an object that could hold one is taken for one: a number is most unlikely to equal the address
// of a freed block. Packed structs are searched also where the program itself put pointers.
#include "target-harness/interpreter/lifetime.h"

#include "target-harness/interpreter/cells.h"
#include "target-harness/system/dispatch.h"
#include "target-harness/system/resources.h"

#include <fcntl.h>

static uint64_t search, seen_in[LIMIT_STATEMENTS];
static uint16_t pending[LIMIT_STATEMENTS];
static size_t pending_count;

static void add_object(uint32_t statement)
{
    if (seen_in[statement] != search)
        pending[pending_count++] = statement;
    seen_in[statement] = search;
}

static void check_pointer(const char *at)
{
    struct target target = objects_locate(pointer_at(at));
    if (target.origin == ORIGIN_FREED)
        run_end(OUTCOME_FREED);
    if (target.origin == ORIGIN_OBJECT)
        add_object(target.statement);
}

static void check_descriptor(const struct wire *wire, uint32_t file)
{
    int fd = (int)cells_scalar(wire, file);
    if (resources_generation(fd) != objects[file].generation ||
        (!dispatch_saw_all() && fcntl(fd, F_GETFD) < 0))
        run_end(OUTCOME_FREED);
}

static void check_object(const struct wire *wire, uint32_t statement)
{
    const struct wire_stmt *stmt = &wire->stmts[statement];
    const struct object *object = cells_object(statement);
    if (object->file != NO_STATEMENT)
        check_descriptor(wire, object->file);
    if (!object->has_pointers)
        return;
    for (size_t at = 0; at + sizeof(void *) <= object->size; at += sizeof(void *))
        check_pointer(object->data + at);
    for (uint32_t i = 0; i < stmt->value_count; i++) {
        const struct wire_value *value = &stmt->values[i];
        if (value->class == CALLFUZZ_POINTER && value->offset % sizeof(void *) != 0 &&
            value->offset + sizeof(void *) <= object->size)
            check_pointer(object->data + value->offset);
    }
}

void lifetime_check(const struct wire *wire, const struct wire_stmt *call, bool has_descriptors)
{
    if (!has_descriptors && !heap_has_freed())
        return;
    search++;
    pending_count = 0;
    for (uint32_t i = 0; i < call->operand_count + call->extra_count; i++)
        add_object(call->operands[i]);
    while (pending_count > 0)
        check_object(wire, pending[--pending_count]);
}
