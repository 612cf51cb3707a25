// One function for each kind of statement. The decoder and symbols.c have checked all that can be
// known before the program runs; what depends on the library's results is checked here.
#include "target-harness/interpreter/interpret.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/backend.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/coverage/operands.h"
#include "target-harness/failures.h"
#include "target-harness/fault.h"
#include "target-harness/heap/leaks.h"
#include "target-harness/interpreter/callbacks.h"
#include "target-harness/interpreter/cells.h"
#include "target-harness/interpreter/files.h"
#include "target-harness/interpreter/grant.h"
#include "target-harness/interpreter/lifetime.h"
#include "target-harness/interpreter/memo.h"
#include "target-harness/interpreter/observe.h"
#include "target-harness/interpreter/outputs.h"
#include "target-harness/interpreter/symbols.h"
#include "target-harness/system/dispatch.h"
#include "target-harness/system/free_threads.h"
#include "target-harness/system/hooks.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/threads.h"

#include <errno.h>
#include <stdio.h>

enum {
    FILLED_STACK = 64 << 10,
};

struct callfuzz_extras callfuzz_extras;

static const struct wire *wire;
static bool has_descriptors;
static void *const *callback_arguments; // Of the callback that has been entered.

static struct object *create_object(const struct wire_stmt *stmt, size_t size)
{
    enum storage storage = stmt->addressed ? STORAGE_GUARDED : STORAGE_PLAIN;
    if (stmt->kind == STMT_LOAD && stmt->flags & STMT_HEAP)
        storage = STORAGE_HEAP;
    struct object *object = objects_create(size, stmt->align, storage);
    if (wire_is_integer(stmt->class))
        object->has_pointers = false;
    return object;
}

static uint64_t largest(const struct wire_place *cell)
{
    unsigned width = cell->bit_width ? cell->bit_width : cell->size * 8;
    unsigned bits = width - (cell->class == CALLFUZZ_SIGNED);
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static uint64_t fold_index(const struct wire_value *value, const struct wire_place *cell)
{
    uint64_t length = objects[value->place.stmt].length;
    if (length == 0)
        run_end(OUTCOME_NO_VALUE);
    return wire_fold(value->bits, 0, MIN_OF(length - 1, largest(cell)));
}

// A value that is one integer or pointer.
static uint64_t compute(const struct wire_value *value, const struct wire_place *cell)
{
    switch (value->kind) {
    case VALUE_ADDRESS:
        return (uintptr_t)cells_follow(&value->place);
    case VALUE_LENGTH:
        return MIN_OF(objects[value->place.stmt].length, largest(cell));
    case VALUE_SIZE:
        return MIN_OF(objects[value->place.stmt].size, largest(cell));
    case VALUE_END:
        return (uintptr_t)cells_follow(&value->place) +
               objects[value->place.stmt].length * wire->stmts[value->place.stmt].size;
    case VALUE_CALLBACK:
        return callbacks_bind(wire, symbols_type(value->symbol), value);
    default:
        return value->domain == DOMAIN_INDEX ? fold_index(value, cell) : value->bits;
    }
}

// What was copied from a descriptor dies with it.
static void inherit(struct object *to, const struct object *from)
{
    if (from->file != NO_STATEMENT)
        to->file = from->file;
    to->has_pointers |= from->has_pointers;
}

static void write_value(struct object *object, const struct wire_value *value)
{
    if (value->size == 0 || value->offset >= object->size)
        return;
    char *at = object->data + value->offset;
    size_t room = object->size - value->offset;
    if (value->kind == VALUE_BYTES || value->kind == VALUE_STRING) {
        arch_copy(at, value->bytes, MIN_OF(value->size, room));
        return;
    }
    if (value->size > room)
        return;
    struct wire_place cell = {.size = value->size,
                              .class = value->class,
                              .bit_offset = value->bit_offset,
                              .bit_width = value->bit_width};
    object->has_pointers |= value->class == CALLFUZZ_POINTER;
    if (value->kind != VALUE_READ) {
        cells_put(at, &cell, compute(value, &cell));
        return;
    }
    cells_assign(at, &cell, cells_reach(&value->place, false), &value->place);
    if (value->place.step_count == 0)
        inherit(object, &objects[value->place.stmt]);
}

static uint32_t count_elements(const struct wire_stmt *stmt)
{
    wide_int count = stmt->count;
    for (uint32_t i = 0; i < stmt->operand_count; i++) {
        wide_int factor = cells_scalar(wire, stmt->operands[i]);
        if (factor < 0)
            run_end(OUTCOME_NO_VALUE);
        // A later factor may be 0, so a product that is too large is only capped for now.
        count = MIN_OF(count * factor, LIMIT_OBJECT_SIZE + 1);
    }
    return (uint32_t)count;
}

static void write_rows(struct object *object, uint32_t source)
{
    const struct object *rows = cells_object(source);
    size_t stride = (size_t)rows->length / MAX_OF(object->length, 1) * wire->stmts[source].size;
    for (uint32_t i = 0; i < object->length; i++)
        ((char **)object->data)[i] = rows->data + i * stride;
}

static void run_load(const struct wire_stmt *stmt)
{
    uint32_t count = count_elements(stmt);
    struct object *object = create_object(stmt, (size_t)count * stmt->size);
    object->length = count - (stmt->values[0].kind == VALUE_STRING);
    if (stmt->values[0].kind == VALUE_ROWS)
        write_rows(object, stmt->values[0].place.stmt);
    for (uint32_t i = 0; i < stmt->value_count; i++)
        write_value(object, &stmt->values[i]);
}

static enum result_class class_of_result(const struct wire_stmt *stmt, const void *result)
{
    if (callfuzz_extras.cf_has_caught)
        return RESULT_NEGATIVE;
    if (stmt->class == CALLFUZZ_OTHER)
        return RESULT_USUAL;
    wide_int value = cells_number(result, stmt->size, stmt->class);
    if (stmt->class == CALLFUZZ_POINTER)
        return value ? RESULT_USUAL : RESULT_ONE;
    return value < 0   ? RESULT_NEGATIVE
           : value > 1 ? RESULT_MORE
           : value     ? RESULT_ONE
                       : RESULT_USUAL;
}

static uint32_t function_id(void)
{
    return (uint32_t)(run.function - callfuzz_library.cf_functions);
}

static void switch_to_library(bool tracked)
{
    run.handler_returned = false;
    if (tracked && run.comparisons)
        operands_watch();
    backend_begin_call(function_id(), tracked);
    run.is_tracking = tracked;
    run.phase = PHASE_CALL;
    dispatch_on();
}

static void switch_to_program(void)
{
    dispatch_off();
    run.phase = PHASE_PROGRAM;
    run.is_tracking = false;
    backend_end_call();
}

static _Noreturn void end_soundly(enum outcome outcome)
{
    if (run.scrutiny.leaks == LEAKS_AFTER_CALLS)
        leaks_report(wire);
    run_end(outcome);
}

// The frame starts with two words of our own.
void interpret_exit(char *frame)
{
    frame += 2 * sizeof(void *);
    if (run.scrutiny.leaks != LEAKS_AT_EXIT || frame > run.stack)
        return;
    switch_to_program();
    leaks_look(wire, (struct span){frame, (size_t)(run.stack - frame)});
    leaks_report(wire);
}

static _Noreturn void finish(void)
{
    if (run.outputs)
        outputs_gather(wire, run.outputs);
    end_soundly(OUTCOME_DONE);
}

// The call's frames will lie where this array does.
__attribute__((noinline)) static void fill_stack(void)
{
    char room[FILLED_STACK];
    arch_fill(room, run_fill_byte(run.scrutiny.stack_fill), sizeof room);
}

static void enter_library(const struct wire_stmt *stmt, void *result, void *const *arguments)
{
    bool tracked = stmt->flags & STMT_TRACKED;
    hooks_begin_call();
    failures_begin_call(stmt);
    switch_to_library(tracked);
    if (run.scrutiny.stack_fill)
        fill_stack();
    run.function->cf_call(result, arguments);
    if (run.scrutiny.stack_fill)
        fflush(NULL);
    threads_settle();
    if (!dispatch_saw_all())
        free_threads_await();
    switch_to_program();
    run.throwers |= callfuzz_extras.cf_has_caught ? statement_bit(run.statement) : 0;
    // So a function's first success is new even where its edges are not.
    if (tracked)
        coverage.map[MARK_FUNCTIONS + function_id() % FUNCTION_MARKS] = run.result =
            class_of_result(stmt, result);
    if (run.has_left_body)
        finish();
}

static void load_extras(const struct wire_stmt *stmt)
{
    static bool is_zero = true;
    if (!is_zero)
        callfuzz_extras = (struct callfuzz_extras){0};
    is_zero = stmt->extra_count == 0;
    callfuzz_extras.cf_is_preparing = callfuzz_extras.cf_has_caught = false;
    long *word = callfuzz_extras.cf_words;
    double *real = callfuzz_extras.cf_doubles;
    for (uint32_t i = 0; i < stmt->extra_count; i++) {
        uint32_t extra = stmt->operands[stmt->operand_count + i];
        if (wire->stmts[extra].class == CALLFUZZ_OTHER)
            arch_copy(real++, cells_object(extra)->data, sizeof *real);
        else
            *word++ = (long)cells_scalar(wire, extra);
    }
}

// `result` is NULL the first time.
static void make_call(const struct wire_stmt *stmt, const struct object *result)
{
    // Not on the stack, where the library's own overflows would reach them.
    static void *arguments[LIMIT_ARGUMENTS];
    static uint64_t integers[LIMIT_ARGUMENTS];
    run.function = symbols_function(stmt->symbol);
    lifetime_check(wire, stmt, has_descriptors);
    for (uint32_t i = 0; i < stmt->operand_count; i++) {
        arguments[i] = cells_object(stmt->operands[i])->data;
        if (wire_is_integer(run.function->cf_params[i].cf_class)) {
            integers[i] = (uint64_t)cells_scalar(wire, stmt->operands[i]);
            arguments[i] = &integers[i];
        }
    }
    load_extras(stmt);
    result = result ? result : create_object(stmt, stmt->size);
    if (run.observe)
        observe_before(wire, arguments);
    grant_add_memory();
    int error = 0;
    if (!memo_replay(result)) {
        grant_begin_call();
        errno = run.observe ? 0 : errno;
        enter_library(stmt, result->data, arguments);
        error = errno;
        memo_record(result, grant_end_call());
    }
    if (run.thorough)
        heap_check();
    if (run.observe)
        observe_after(wire, error);
}

static void run_call(const struct wire_stmt *stmt)
{
    make_call(stmt, NULL);
}

static void run_update(const struct wire_stmt *stmt)
{
    const struct wire_stmt *source = &wire->stmts[stmt->operands[0]];
    const struct object *from = cells_object(stmt->operands[0]);
    char *at = cells_reach(&stmt->place, true);
    if (stmt->flags & STMT_ADDRESS)
        cells_put(at, &stmt->place, (uintptr_t)from->data);
    else
        cells_assign(at, &stmt->place, from->data,
                     &(struct wire_place){.size = source->size, .class = source->class});

    struct target target = objects_locate(at);
    struct object *to = &objects[target.is_object ? target.statement : stmt->place.stmt];
    to->has_pointers |= stmt->place.class == CALLFUZZ_POINTER;
    if (!(stmt->flags & STMT_ADDRESS) && (target.is_object || !target.start))
        inherit(to, from);
}

// What cannot be read is the same as nothing.
static bool is_same_data(const char *one, const char *other, size_t size, bool is_text)
{
    char a = 1, b = 1;
    for (size_t i = 0; (a || !is_text) && a == b && i < size; i++)
        if (arch_copy(&a, one + i, 1) != 0 || arch_copy(&b, other + i, 1) != 0)
            return false;
    return a == b;
}

static bool is_same(const struct wire_stmt *stmt)
{
    const struct wire_stmt *right = &wire->stmts[stmt->operands[1]];
    const struct object *got = cells_object(stmt->operands[0]);
    const struct object *wanted = cells_object(stmt->operands[1]);
    if (wire_is_array(right))
        return is_same_data(pointer_at(got->data), wanted->data, wanted->length, false);
    if (right->class == CALLFUZZ_POINTER)
        return is_same_data(pointer_at(got->data), pointer_at(wanted->data), SIZE_MAX, true);
    if (right->class == CALLFUZZ_OTHER)
        return is_same_data(got->data, wanted->data, wanted->size, false);
    return cells_scalar(wire, stmt->operands[0]) == cells_scalar(wire, stmt->operands[1]);
}

static bool holds(const struct wire_stmt *stmt)
{
    if (stmt->variant == TEST_SAME)
        return is_same(stmt);
    wide_int left = cells_scalar(wire, stmt->operands[0]);
    wide_int right = stmt->variant == TEST_NON_NULL ? 0 : cells_scalar(wire, stmt->operands[1]);
    switch (stmt->variant) {
    case TEST_EQ:
        return left == right;
    case TEST_LT:
        return left < right;
    case TEST_GE:
        return left >= right;
    case TEST_ALIKE:
        return !left == !right;
    default:
        return left != right;
    }
}

static void run_assert(const struct wire_stmt *stmt)
{
    if (holds(stmt))
        return;
    if (stmt->flags & STMT_FATAL)
        fault_raise(wire_test_ends_trip(stmt->variant) ? FAULT_ROUND_TRIP : FAULT_EXPECTED, NULL,
                    NULL);
    end_soundly(OUTCOME_ASSERT);
}

static void run_file(const struct wire_stmt *stmt)
{
    struct object *object = create_object(stmt, stmt->size);
    uint64_t bits = files_make(wire, stmt);
    if (wire_form_is_descriptor(stmt->variant)) {
        object->file = run.statement;
        object->generation = resources_generation((int)bits);
        has_descriptors = true;
    }
    cells_put(object->data, &(struct wire_place){.size = stmt->size}, bits);
}

// The statement keeps its first result, which `spare` holds meanwhile. False if that has changed.
static bool call_again(uint32_t index, char *spare)
{
    const struct wire_stmt *stmt = &wire->stmts[index];
    const struct object *result = &objects[index];
    bool is_scalar = stmt->class != CALLFUZZ_OTHER;
    wide_int first = is_scalar ? cells_scalar(wire, index) : 0;
    if (run.observe)
        run_event(EVENT_REPEAT, index);
    run.statement = index;
    run.has_looped |= stmt->flags & STMT_TRACKED;
    arch_copy(spare, result->data, result->size);
    make_call(stmt, result);
    wide_int latest = is_scalar ? cells_scalar(wire, index) : 0;
    arch_copy(result->data, spare, result->size);
    run.statement = run.loop;
    return stmt->class == CALLFUZZ_POINTER ? latest != 0 : latest == first;
}

static bool feed(uint32_t to, uint32_t from)
{
    const struct object *array = cells_object(to), *source = cells_object(from);
    uint64_t start = (uint64_t)run.round * array->size;
    if (start + array->size > source->length)
        return false;
    arch_copy(array->data, source->data + start, array->size);
    return true;
}

static void run_repeat(const struct wire_stmt *stmt)
{
    bool feeds = stmt->flags & STMT_FEEDS, goes_on = true;
    uint32_t length = stmt->operand_count - (feeds ? 2 : 0), largest = 0;
    for (uint32_t i = 0; i < length; i++)
        largest = MAX_OF(largest, wire->stmts[stmt->operands[i]].size);
    char *spare = objects_create(largest, 1, STORAGE_PLAIN)->data;
    run.loop = run.statement;
    for (run.round = 0; goes_on && run.round < stmt->count; run.round++) {
        if (feeds && !feed(stmt->operands[length], stmt->operands[length + 1]))
            break;
        for (run.part = 0; run.part < length; run.part++) {
            uint32_t index = stmt->operands[run.part];
            if (wire->stmts[index].kind == STMT_UPDATE)
                run_update(&wire->stmts[index]);
            else
                goes_on = call_again(index, spare) || stmt->variant == LOOP_COUNTED;
        }
    }
    run.loop = NO_STATEMENT;
}

// Only a call that has returned without entering its callback comes to this statement.
static void run_enter(const struct wire_stmt *stmt)
{
    (void)stmt;
    run_end(OUTCOME_NO_VALUE);
}

static void run_argument(const struct wire_stmt *stmt)
{
    const struct wire_argument *argument = &stmt->argument;
    const char *from = callback_arguments[argument->parameter];
    if (stmt->flags & STMT_ELEMENT) {
        const void *count = callback_arguments[argument->counter];
        from = pointer_at(from);
        if (!from || cells_number(count, argument->counter_size, argument->counter_class) <=
                         argument->element)
            run_end(OUTCOME_NO_VALUE);
        from += (size_t)argument->element * stmt->size;
    }
    if (arch_copy(create_object(stmt, stmt->size)->data, from, stmt->size) != 0)
        run_end(OUTCOME_NO_VALUE);
}

static void run_from(uint32_t first)
{
    static void (*const runners[STMT_KINDS])(const struct wire_stmt *) = {
        [STMT_LOAD] = run_load,     [STMT_CALL] = run_call,         [STMT_UPDATE] = run_update,
        [STMT_ASSERT] = run_assert, [STMT_FILE] = run_file,         [STMT_REPEAT] = run_repeat,
        [STMT_ENTER] = run_enter,   [STMT_ARGUMENT] = run_argument,
    };
    for (uint32_t i = first; i < wire->stmt_count; i++) {
        run.record->statement = run.statement = i; // The record outlives a lost process.
        runners[wire->stmts[i].kind](&wire->stmts[i]);
        if (run.scrutiny.leaks == LEAKS_AFTER_CALLS && stmt_traits[wire->stmts[i].kind].has_effects)
            leaks_look(wire, (struct span){0});
    }
}

static bool awaits_callback(void)
{
    uint32_t next = run.statement + 1;
    return run.phase == PHASE_CALL && pthread_equal(pthread_self(), run.thread) &&
           !run.has_entered && run.loop == NO_STATEMENT && next < wire->stmt_count &&
           wire->stmts[next].kind == STMT_ENTER;
}

void interpret_body(void *const *arguments)
{
    if (!awaits_callback())
        return;
    const struct callfuzz_function *function = run.function;
    bool tracked = run.is_tracking;
    uint32_t jump_token = arch_jump_token;
    int error = errno;
    switch_to_program();
    grant_end_call();
    callback_arguments = arguments;
    run.has_entered = true;
    run_from(run.statement + 2);
    // What goes wrong from here on is most likely due to the body's last call.
    for (run.statement = wire->stmt_count - 1; wire->stmts[run.statement].kind != STMT_CALL;)
        run.statement--;
    run.record->statement = run.statement;
    run.has_left_body = true;
    run.function = function;
    callfuzz_extras.cf_has_caught = false;
    arch_jump_token = jump_token;
    errno = error;
    switch_to_library(tracked);
}

void interpret(const struct wire *program)
{
    wire = program;
    has_descriptors = false;
    memo_begin_program(wire);
    run_from(0);
    finish();
}
