// One open-addressed table holds the functions and the types, by the part of a name's hash that a
// program keeps.
#include "target-harness/interpreter/symbols.h"

#include "target-harness/run.h"

#include <sys/mman.h>

#define NAME_MASK ((UINT64_C(1) << 8 * WIRE_NAME_SIZE) - 1)

struct entry {
    uint64_t hash;
    const struct callfuzz_function *function;
    const struct callfuzz_type *type;
};

static struct entry *table;
static size_t table_mask;
static const struct entry *bound[LIMIT_STATEMENTS];

// The entry for a hash, or the empty one where it would go.
static struct entry *entry_of(uint64_t hash)
{
    hash &= NAME_MASK;
    size_t i = hash & table_mask;
    while ((table[i].function || table[i].type) && table[i].hash != hash)
        i = (i + 1) & table_mask;
    return &table[i];
}

static struct entry *add_entry(uint64_t hash)
{
    struct entry *entry = entry_of(hash);
    entry->hash = hash & NAME_MASK;
    return entry;
}

void symbols_prepare(void)
{
    const struct callfuzz_library *library = &callfuzz_library;
    size_t size = 16;
    while (size < 2 * ((size_t)library->cf_function_count + library->cf_type_count))
        size *= 2;
    table = run_reserve(0, size * sizeof *table, PROT_READ | PROT_WRITE);
    table_mask = size - 1;
    for (unsigned i = 0; i < library->cf_function_count; i++)
        add_entry(library->cf_functions[i].cf_hash)->function = &library->cf_functions[i];
    for (unsigned i = 0; i < library->cf_type_count; i++)
        add_entry(library->cf_types[i].cf_hash)->type = &library->cf_types[i];
}

static bool can_pass(const struct wire_stmt *argument, struct callfuzz_operand param)
{
    if (wire_is_array(argument))
        return false;
    if (wire_is_integer(param.cf_class))
        return wire_is_integer(argument->class);
    return argument->class == param.cf_class && argument->size == param.cf_size;
}

static const char *check_call(const struct wire *wire, const struct wire_stmt *stmt)
{
    const struct callfuzz_function *function = bound[stmt->symbol]->function;
    if (!function)
        return "the library has no such function";
    if (function->cf_shape != wire->symbols[stmt->symbol].shape ||
        function->cf_param_count != stmt->operand_count ||
        function->cf_result.cf_size != stmt->size || function->cf_result.cf_class != stmt->class)
        return "the function has another signature";
    for (uint32_t i = 0; i < stmt->operand_count; i++)
        if (!can_pass(&wire->stmts[stmt->operands[i]], function->cf_params[i]))
            return "an argument does not suit its parameter";
    return NULL;
}

static const char *check_load(const struct wire_stmt *stmt)
{
    for (uint32_t i = 0; i < stmt->value_count; i++) {
        if (stmt->values[i].kind != VALUE_CALLBACK)
            continue;
        const struct callfuzz_type *type = bound[stmt->values[i].symbol]->type;
        if (!type || !type->cf_stubs[0])
            return "there is no stub for this type of callback";
        if (wire_callback_needs(stmt->values[i].behaviour) & ~type->cf_roles.cf_kinds)
            return "this type of callback cannot do that";
    }
    return NULL;
}

static bool has_shape(const struct entry *entry, uint32_t shape)
{
    return shape == 0 || (entry->function && entry->function->cf_shape == shape) ||
           (entry->type && entry->type->cf_shape == shape);
}

const char *symbols_bind(const struct wire *wire, uint32_t *statement)
{
    bool shapes_agree = true;
    for (uint32_t i = 0; i < wire->symbol_count; i++) {
        bound[i] = entry_of(wire->symbols[i].hash);
        shapes_agree &= has_shape(bound[i], wire->symbols[i].shape);
    }
    for (uint32_t i = 0; i < wire->stmt_count; i++) {
        const struct wire_stmt *stmt = &wire->stmts[i];
        const char *why = stmt->kind == STMT_CALL ? check_call(wire, stmt) : check_load(stmt);
        if (why) {
            *statement = i;
            return why;
        }
    }
    return shapes_agree ? NULL : "a type is missing from the library, or has another layout";
}

const struct callfuzz_function *symbols_function(uint32_t symbol)
{
    return bound[symbol]->function;
}

const struct callfuzz_type *symbols_type(uint32_t symbol)
{
    return bound[symbol]->type;
}
