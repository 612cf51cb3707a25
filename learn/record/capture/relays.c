// Captures callbacks. To see what one supplies, the library is given a relay in its place.
#include "learn/record/capture/capture.h"

#include "prog/rules/callback.h"
#include "prog/value.h"

#include <string.h>

enum {
    SINK_SIZE = 4096,
    MOST_SUPPLIED = LIMIT_FILE_SIZE / 2,
};

static void read_relays(const struct capture *capture, struct tap_relay *relays)
{
    memset(relays, 0, TAP_RELAYS * sizeof *relays);
    remote_read(capture->remote, capture->message->relays, relays, TAP_RELAYS * sizeof *relays);
}

// The library may compare a callback with functions of its own or of libc's. One of its own that is
// inside the test starts with the recorder's jump, or with the linker's.
static bool is_tests_own(const struct capture *capture, uint64_t code)
{
    uint8_t start[8] = {0};
    remote_read(capture->remote, code, start, sizeof start);
    return !memmem(start, sizeof start, "\xff\x25", 2) &&
           remote_share_mapping(capture->remote, code, capture->message->frame.caller);
}

// The table is in the test's memory, so that a child of the test has the relays of its parent.
static void relay(struct capture *capture, struct datum datum, struct stmt *supply)
{
    struct tap_relay relays[TAP_RELAYS],
        wanted = {datum_bits(datum), abi_stack_of_callback(datum.type->target)};
    read_relays(capture, relays);
    size_t i = 0;
    while (i < TAP_RELAYS && relays[i].target && relays[i].target != wanted.target)
        i++;
    uint64_t entry = capture->message->entries + i * TAP_ENTRY_SIZE;
    if (i < TAP_RELAYS && datum.address && is_tests_own(capture, wanted.target) &&
        remote_write(capture->remote, datum.address, &entry, sizeof entry) &&
        remote_write(capture->remote, capture->message->relays + i * sizeof wanted, &wanted,
                     sizeof wanted))
        capture->process->bindings[i] =
            (struct binding){.function = datum.type->target, .supply = supply};
}

void relays_capture(struct capture *capture, struct value *value, struct datum datum,
                    const struct usage *usage)
{
    const struct type *result = datum.type->target->target;
    enum callback_behaviour behaviour = callback_asked(datum.type, usage);
    // A reader is recorded in the order in which it was asked, so there is nothing to seek in.
    behaviour = wire_callback_steers(behaviour) ? CALLBACK_ZERO : behaviour;
    value_set_zero(value);
    // Some libraries give small numbers a meaning here.
    if (!remote_is_readable(capture->remote, datum_bits(datum)))
        return;
    if (usage_has(usage, RULE_NORETURN))
        behaviour = CALLBACK_ESCAPE;
    else if (behaviour == CALLBACK_ZERO && type_is_integer(result))
        behaviour = CALLBACK_RETURN;
    value_set_callback(value, behaviour);
    if (behaviour == CALLBACK_RETURN)
        value->place.stmt = capture_load(capture, &(struct value){.type = result});
    else if (wire_callback_refers(behaviour))
        value->place.stmt =
            capture_bytes(capture, NULL, behaviour == CALLBACK_WRITE ? SINK_SIZE : 0);
    if (behaviour == CALLBACK_RETURN || wire_callback_reads(behaviour))
        relay(capture, datum, value->place.stmt);
}

void relays_restore(const struct capture *capture, uint64_t address, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        word -= capture->message->entries;
        if (word >= TAP_RELAYS * TAP_ENTRY_SIZE || word % TAP_ENTRY_SIZE)
            continue;
        struct tap_relay relays[TAP_RELAYS];
        read_relays(capture, relays);
        memcpy(bytes + at, &relays[word / TAP_ENTRY_SIZE].target, sizeof word);
        remote_write(capture->remote, address + at, bytes + at, sizeof word);
    }
}

static void append(struct process *process, struct binding *binding, uint64_t address,
                   uint64_t size)
{
    struct value *value = &binding->supply->value;
    size = MIN_OF(size, MOST_SUPPLIED - value->count);
    if (value->count + size > binding->capacity) {
        binding->capacity = 2 * (value->count + (uint32_t)size);
        uint8_t *bytes = arena_alloc(&process->trace->prog.arena, binding->capacity);
        value->bytes = value->count ? memcpy(bytes, value->bytes, value->count) : bytes;
        value->kind = VALUE_BYTES;
        process->trace->captured += binding->capacity;
    }
    if (size)
        value->count +=
            (uint32_t)remote_read(&process->remote, address, value->bytes + value->count, size);
    binding->supply->count = value->count;
}

static void take_bytes(struct process *process, struct binding *binding,
                       const struct tap_message *message, struct arena *arena, uint64_t result)
{
    const struct type *function = binding->function;
    struct callfuzz_roles roles = callback_roles(function);
    struct abi abi = abi_start(&process->remote, message, function->target);
    uint64_t buffer = 0, size = 0, count = 1;
    for (int i = 0; i < (int)function->members->count; i++) {
        uint64_t bits = datum_bits(abi_next(&abi, arena, function->members->items[i].type));
        buffer = i == roles.cf_buffer ? bits : buffer;
        size = i == roles.cf_size ? bits : size;
        count = i == roles.cf_count ? bits : count;
    }
    result = (int64_t)result < 0 ? 0 : result;
    if (roles.cf_size == CALLFUZZ_NO_ROLE)
        append(process, binding, remote_word(&process->remote, buffer), result);
    else if (!(roles.cf_kinds & CALLFUZZ_COUNTS))
        append(process, binding, buffer, size * count);
    else
        append(process, binding, buffer,
               roles.cf_count == CALLFUZZ_NO_ROLE ? MIN_OF(size, result)
                                                  : size * MIN_OF(count, result));
}

void relays_take(struct process *process, const struct tap_message *message)
{
    struct binding *binding = &process->bindings[message->frame.entry];
    if (!binding->supply)
        return;
    struct arena arena = {0};
    uint64_t result =
        datum_bits(abi_result(&process->remote, message, &arena, binding->function->target));
    if (stmt_is_array(binding->supply))
        take_bytes(process, binding, message, &arena, result);
    else if (!binding->was_called)
        value_set_int(&binding->supply->value, result);
    binding->was_called = true;
    arena_free(&arena);
}
