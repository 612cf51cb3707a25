// The pointers on a path are the library's, so they may be anything. Those into objects and blocks
// are checked against their bounds; others are tried, and written only where a reset will undo it.
#include "target-harness/interpreter/cells.h"

#include "target-harness/arch.h"
#include "target-harness/snapshot.h"
#include "target-harness/system/resources.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are cut and widened in place");

typedef unsigned __int128 wide_bits;

static void copy(void *to, const void *from, size_t size)
{
    if (arch_copy(to, from, size) != 0)
        run_end(OUTCOME_NO_VALUE);
}

// The usual sizes are worth a plain load or store. A fault in one ends the program likewise.
static void copy_scalar(void *to, const void *from, size_t size)
{
    if (size == sizeof(uint64_t))
        __builtin_memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        __builtin_memcpy(to, from, sizeof(uint32_t));
    else
        copy(to, from, size);
}

struct object *cells_object(uint32_t statement)
{
    struct object *object = &objects[statement];
    if (object->on_heap) {
        struct target target = objects_locate(object->data);
        if (target.origin != ORIGIN_OBJECT || target.statement != statement)
            run_end(OUTCOME_FREED);
    }
    return object;
}

wide_int cells_scalar(const struct wire *wire, uint32_t statement)
{
    const struct wire_stmt *stmt = &wire->stmts[statement];
    return cells_number(cells_object(statement)->data, stmt->size, stmt->class);
}

// What the latest pointer on a path points into.
struct bounds {
    char *start; // NULL if unknown.
    size_t size;
};

static void require_within(struct bounds bounds, const char *at, size_t size)
{
    if (bounds.start && (size > bounds.size || (size_t)(at - bounds.start) > bounds.size - size))
        run_end(OUTCOME_NO_VALUE);
}

static char *follow(const struct wire_place *place, struct bounds *bounds)
{
    const struct object *object = cells_object(place->stmt);
    char *at = object->data;
    *bounds = (struct bounds){at, object->size};
    for (uint32_t i = 0; i < place->step_count; i++) {
        if (place->steps[i].deref) {
            require_within(*bounds, at, sizeof at);
            copy_scalar(&at, at, sizeof at);
            struct target target = objects_locate(at);
            if (target.origin == ORIGIN_NULL)
                run_end(OUTCOME_NO_VALUE);
            if (target.origin == ORIGIN_FREED)
                run_end(OUTCOME_FREED);
            *bounds = (struct bounds){target.start, target.size};
        }
        at = (char *)((uintptr_t)at + place->steps[i].offset);
    }
    return at;
}

char *cells_follow(const struct wire_place *place)
{
    struct bounds bounds;
    char *at = follow(place, &bounds);
    require_within(bounds, at, 0);
    return at;
}

static bool is_library_memory(const char *at, size_t size)
{
    size_t count;
    const struct snapshot_part *parts = snapshot_parts(&count);
    for (size_t i = 0; i < count; i++)
        if (parts[i].owner == DATA_LIBRARY && span_holds(parts[i].span, at) &&
            span_holds(parts[i].span, at + size - 1))
            return true;
    return resources_is_mapped((uintptr_t)at, size);
}

char *cells_reach(const struct wire_place *place, bool to_write)
{
    struct bounds bounds;
    char *at = follow(place, &bounds);
    require_within(bounds, at, place->size);
    if (to_write && !bounds.start && !is_library_memory(at, place->size))
        run_end(OUTCOME_NO_VALUE);
    return at;
}

wide_int cells_get(const char *at, const struct wire_place *cell)
{
    wide_bits raw = 0;
    copy_scalar(&raw, at, cell->size);
    bool is_signed = cell->class == CALLFUZZ_SIGNED;
    unsigned width = cell->bit_width ? cell->bit_width : cell->size * 8;
    uint64_t bits = wire_extend((uint64_t)(raw >> cell->bit_offset), width, is_signed);
    return is_signed ? (wide_int)(int64_t)bits : (wide_int)bits;
}

wide_int cells_number(const void *at, uint32_t size, uint8_t class)
{
    return cells_get(at, &(struct wire_place){.size = size, .class = class});
}

void cells_put(char *at, const struct wire_place *cell, uint64_t bits)
{
    wide_bits raw = bits;
    if (cell->bit_width) {
        wide_bits mask = (((wide_bits)1 << cell->bit_width) - 1) << cell->bit_offset;
        copy_scalar(&raw, at, cell->size);
        raw = (raw & ~mask) | ((wide_bits)bits << cell->bit_offset & mask);
    }
    copy_scalar(at, &raw, cell->size);
}

void cells_assign(char *to, const struct wire_place *to_cell, const char *from,
                  const struct wire_place *from_cell)
{
    if (wire_is_integer(to_cell->class))
        cells_put(to, to_cell, (uint64_t)cells_get(from, from_cell));
    else
        copy(to, from, to_cell->size);
}
