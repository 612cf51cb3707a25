// What is known of a process's memory, and the loads that it adds to the trace.
#include "learn/record/capture/capture.h"

#include "base/hash.h"
#include "prog/value.h"

void process_free(struct process *process)
{
    table_free(&process->products);
    table_free(&process->objects);
    table_free(&process->streams);
    table_free(&process->budgets);
}

struct object *process_object(struct process *process, uint64_t address)
{
    uint64_t key = hash_number(address, 0);
    struct object *own = table_get(&process->objects, key);
    const struct object *inherited =
        own || !process->parent ? NULL : table_get(&process->parent->objects, key);
    if (!inherited)
        return own;
    own = arena_copy(&process->trace->prog.arena, inherited, sizeof *own);
    own->seen = arena_copy(&process->trace->prog.arena, own->seen, own->size);
    table_put(&process->objects, key, own);
    return own;
}

struct stmt *capture_load(struct capture *capture, const struct value *value)
{
    struct prog *prog = &capture->trace->prog;
    uint32_t at = prog->count;
    return prog_insert_value(prog, &at, value);
}

struct stmt *capture_bytes(struct capture *capture, const void *bytes, size_t size)
{
    struct prog *prog = &capture->trace->prog;
    uint32_t at = prog->count;
    struct stmt *array =
        prog_insert_array(prog, &at, api_type(prog->api, "unsigned char"), (uint32_t)size);
    if (bytes && size)
        value_set_bytes(&array->value, &prog->arena, bytes, size);
    capture->captured += bytes ? size : 0;
    return array;
}
