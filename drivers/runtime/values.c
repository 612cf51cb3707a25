// The values that stand in for a test's constants during one input.
#include "drivers/runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

// As -ftrivial-auto-var-init leaves it.
#define UNSET_POINTER (UINTPTR_MAX / 0xff * 0xaa)

void __asan_get_shadow_mapping(size_t *scale, size_t *offset) __attribute__((weak));

enum {
    SHADOW_OF_FREED = 0xfd,
    HEAP_BITS = 44, // ASan's small blocks agree in the bits above these.
};

struct site {
    const struct slot_value *value; // NULL while the constant stands.
    bool may_be_null;
    bool is_noted;
};

static struct site *sites; // NULL until the first input, for constructors that run before.
static const struct driver *current;
static struct slot_value *values;
static bool is_running;

void values_begin(const struct driver *driver, const struct field_bytes *fields, size_t count)
{
    if (!sites)
        sites = calloc(callfuzz_table.site_count + 1, sizeof *sites);
    values = calloc(driver ? driver->slot_count + 1 : 1, sizeof *values);
    if (!sites || !values)
        runtime_quit("out of memory");
    current = driver;
    is_running = true;
    if (driver)
        fields_decode(driver, fields, count, values);
    for (uint32_t i = 0; driver && i < driver->slot_count; i++)
        sites[driver->slots[i].site] = (struct site){
            values[i].data ? &values[i] : NULL, driver->slots[i].role == ROLE_MAY_BE_NULL, false};
}

void values_end(void)
{
    is_running = false;
    for (uint32_t i = 0; current && i < current->slot_count; i++) {
        sites[current->slots[i].site] = (struct site){0};
        free(values[i].data);
    }
    free(values);
    current = NULL;
}

const struct slot_value *values_of_file(const char *path, uint32_t *slot)
{
    for (*slot = 0; current && *slot < current->slot_count; ++*slot)
        if (current->slots[*slot].path && values[*slot].data &&
            strcmp(current->slots[*slot].path, path) == 0)
            return &values[*slot];
    return NULL;
}

static void note_once(enum note_kind kind, unsigned site, const void *data, size_t size)
{
    if (!sites[site].is_noted)
        notes_add(kind, site, data, size);
    sites[site].is_noted = true;
}

const void *callfuzz_bytes(unsigned site, const void *data, size_t *size)
{
    if (!is_running)
        return data;
    if (!current)
        note_once(NOTE_VALUE, site, data, *size);
    const struct slot_value *value = sites[site].value;
    if (!value)
        return data;
    *size = value->size;
    return value->data;
}

const void *callfuzz_sized(unsigned site, const void *data, size_t size)
{
    return callfuzz_bytes(site, data, &size);
}

const char *callfuzz_string(unsigned site, const char *data)
{
    return data ? callfuzz_sized(site, data, strlen(data)) : NULL;
}

void callfuzz_fill(unsigned site, void *value, size_t size)
{
    size_t given = size;
    const void *data = callfuzz_bytes(site, value, &given);
    if (data != value && given == size)
        memcpy(value, data, size);
}

static bool is_freed(uintptr_t address)
{
    size_t scale = 0, offset = 0;
    // A handle may be a number, which has no shadow to read.
    if (!__asan_get_shadow_mapping || address >> HEAP_BITS != (uintptr_t)sites >> HEAP_BITS)
        return false;
    __asan_get_shadow_mapping(&scale, &offset);
    return *(const uint8_t *)((address >> scale) + offset) == SHADOW_OF_FREED;
}

// A constructor that fails may leave the variable as it was, with an object that is gone.
void *callfuzz_output(void *variable)
{
    uintptr_t address = 0;
    memcpy(&address, variable, sizeof address);
    if (is_running && is_freed(address))
        memset(variable, 0, sizeof address);
    return variable;
}

// Tests seldom check that a constructor worked, because with their constants it does.
void callfuzz_handle(unsigned site, const volatile void *pointer)
{
    if ((pointer && (uintptr_t)pointer != UNSET_POINTER) || !is_running || sites[site].may_be_null)
        return;
    if (current)
        checks_end();
    else
        note_once(NOTE_NULL, site, NULL, 0);
}
