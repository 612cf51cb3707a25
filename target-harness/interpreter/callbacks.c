// A type has few stubs. Callbacks that only return zero or escape share them; one that acts or is
// entered has a stub of its own.
#include "target-harness/interpreter/callbacks.h"

#include "base/memory.h"
#include "target-harness/interpreter/cells.h"
#include "target-harness/interpreter/interpret.h"
#include "target-harness/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    UNSHARED = 2, // So many get a stub whatever they do, so that events tell them apart.
};

struct use {
    uint16_t statement;
    uint16_t array; // That it reads or writes,
    size_t *done;   // and how much of that it has: the stream's position, or its own.
    size_t own;
    uint64_t result;
    uint8_t behaviour;
    bool is_entered;
    uint32_t observed; // The last call, plus 1, that has an event of it.
};

struct stubs {
    uint64_t serial; // Of the program that the rest is about.
    unsigned count;
    struct use uses[CALLFUZZ_STUBS];
};

// One call of a stub.
struct request {
    const struct callfuzz_type *type;
    struct use *use;
    void *result;
    void *const *args;
};

static struct stubs *stubs_by_type;

void callbacks_prepare(void)
{
    size_t size = (callfuzz_library.cf_type_count + 1) * sizeof *stubs_by_type;
    stubs_by_type = run_reserve(0, size, PROT_READ | PROT_WRITE);
}

uintptr_t callbacks_bind(const struct wire *wire, const struct callfuzz_type *type,
                         const struct wire_value *value)
{
    struct stubs *stubs = &stubs_by_type[type - callfuzz_library.cf_types];
    if (stubs->serial != run.serial)
        *stubs = (struct stubs){.serial = run.serial};
    bool is_entered = wire->stmts[run.statement].entered;
    bool may_share = !wire_callback_refers(value->behaviour) && !is_entered;
    for (unsigned i = 0; may_share && stubs->count >= UNSHARED && i < stubs->count; i++)
        if (stubs->uses[i].behaviour == value->behaviour && !stubs->uses[i].is_entered)
            return (uintptr_t)type->cf_stubs[i];
    if (stubs->count == CALLFUZZ_STUBS)
        run_end(OUTCOME_NO_VALUE);
    struct use *use = &stubs->uses[stubs->count];
    *use = (struct use){run.statement, value->place.stmt, .behaviour = value->behaviour,
                        .is_entered = is_entered};
    bool shares = wire_callback_refers(value->behaviour) && wire->stmts[use->array].is_stream;
    use->done = shares ? &objects[use->array].position : &use->own;
    if (value->behaviour == CALLBACK_RETURN)
        use->result = (uint64_t)cells_scalar(wire, value->place.stmt);
    return (uintptr_t)type->cf_stubs[stubs->count++];
}

// One event for each stub in a call is enough, and leaves room for others.
static void observe(struct use *use)
{
    struct shared_event *event =
        use->observed == run.statement + 1U ? NULL : run_event(EVENT_CALLBACK, use->statement);
    if (event)
        event->value = use->behaviour;
    use->observed = run.statement + 1U;
}

static void give(const struct request *request, uint64_t bits)
{
    memcpy(request->result, &bits, MIN_OF(request->type->cf_result.cf_size, sizeof bits));
}

// A missing factor is 1, and a negative one 0.
static size_t factor(const struct request *request, int role)
{
    if (role == CALLFUZZ_NO_ROLE)
        return 1;
    struct callfuzz_operand size = request->type->cf_size;
    wide_int number = cells_number(request->args[role], size.cf_size, size.cf_class);
    return number < 0 ? 0 : (size_t)number;
}

static size_t bytes_asked(const struct request *request)
{
    const struct callfuzz_roles *roles = &request->type->cf_roles;
    size_t product;
    return __builtin_mul_overflow(factor(request, roles->cf_size), factor(request, roles->cf_count),
                                  &product)
               ? SIZE_MAX
               : product;
}

// As fread and fwrite count.
static uint64_t items_in(const struct request *request, size_t bytes)
{
    const struct callfuzz_roles *roles = &request->type->cf_roles;
    size_t unit = roles->cf_count == CALLFUZZ_NO_ROLE ? 1 : factor(request, roles->cf_size);
    return unit ? bytes / unit : 0;
}

static void read_for(const struct request *request)
{
    const struct callfuzz_roles *roles = &request->type->cf_roles;
    struct use *use = request->use;
    const struct object *array = cells_object(use->array);
    char *next = array->data + *use->done;
    void *buffer = *(void *const *)request->args[roles->cf_buffer];
    size_t size = array->length - *use->done;
    if (roles->cf_size == CALLFUZZ_NO_ROLE) {
        *(char **)buffer = next;
    } else if (!request->type->cf_result.cf_size && bytes_asked(request) > size) {
        run_end(OUTCOME_ESCAPE); // With no way to say that there is too little, it must not return.
    } else if ((size = MIN_OF(size, bytes_asked(request))) > 0) {
        memmove(buffer, next, size);
    }
    *use->done += size;
    bool is_drained = use->behaviour == CALLBACK_DRAIN && !size && bytes_asked(request);
    give(request, is_drained ? UINT64_MAX : items_in(request, size));
}

// What does not fit is dropped.
static void write_for(const struct request *request)
{
    const struct callfuzz_roles *roles = &request->type->cf_roles;
    struct use *use = request->use;
    const struct object *array = cells_object(use->array);
    size_t size = MIN_OF(bytes_asked(request), array->length - *use->done);
    if (size > 0)
        memmove(array->data + *use->done, *(void *const *)request->args[roles->cf_buffer], size);
    *use->done += size;
    give(request, roles->cf_kinds & CALLFUZZ_COUNTS ? items_in(request, bytes_asked(request)) : 0);
}

static int64_t offset_asked(const struct request *request)
{
    const struct callfuzz_motion *motion = &request->type->cf_motion;
    struct callfuzz_operand type = motion->cf_distance;
    return (int64_t)cells_number(request->args[motion->cf_offset], type.cf_size, type.cf_class);
}

// A place outside the stream is refused.
static void seek_for(const struct request *request)
{
    const struct callfuzz_motion *motion = &request->type->cf_motion;
    size_t *position = request->use->done, size = cells_object(request->use->array)->length;
    int whence = motion->cf_whence == CALLFUZZ_NO_ROLE
                     ? SEEK_SET
                     : *(const int *)request->args[motion->cf_whence];
    uint64_t goal = (uint64_t)offset_asked(request) + (whence == SEEK_CUR   ? *position
                                                       : whence == SEEK_END ? size
                                                                            : 0);
    bool moves = whence >= SEEK_SET && whence <= SEEK_END && goal <= size;
    *position = moves ? goal : *position;
    if (request->use->behaviour == CALLBACK_MOVE)
        give(request, moves);
    else
        give(request, !moves ? UINT64_MAX : motion->cf_gives_position ? goal : 0);
}

// It goes as far as it can.
static void skip_for(const struct request *request)
{
    size_t *position = request->use->done;
    int64_t asked = offset_asked(request);
    int64_t left = (int64_t)(cells_object(request->use->array)->length - *position);
    int64_t skipped = asked < 0 ? MAX_OF(asked, -(int64_t)*position) : MIN_OF(asked, left);
    *position += (size_t)skipped;
    bool is_stuck = asked && !skipped && request->type->cf_result.cf_class == CALLFUZZ_SIGNED;
    give(request, is_stuck ? UINT64_MAX : (uint64_t)skipped);
}

void callfuzz_callback(unsigned type, unsigned stub, void *result, void *const *args)
{
    struct stubs *stubs = &stubs_by_type[type];
    if (!run_is_active() || stubs->serial != run.serial || stub >= stubs->count)
        return;
    struct request request = {&callfuzz_library.cf_types[type], &stubs->uses[stub], result, args};
    if (run.observe)
        observe(request.use);
    // A real callback might keep or free what it is given.
    uint8_t behaviour = request.use->behaviour;
    run.hides_pointers |= behaviour == CALLBACK_ZERO || behaviour == CALLBACK_RETURN ||
                          behaviour == CALLBACK_ALLOCATE || request.use->is_entered;
    if (request.use->is_entered)
        interpret_body(args);
    switch (behaviour) {
    case CALLBACK_ESCAPE:
        run_end(OUTCOME_ESCAPE);
    case CALLBACK_RETURN:
        give(&request, request.use->result);
        break;
    case CALLBACK_READ:
    case CALLBACK_DRAIN:
        read_for(&request);
        break;
    case CALLBACK_WRITE:
        write_for(&request);
        break;
    case CALLBACK_SEEK:
    case CALLBACK_MOVE:
        seek_for(&request);
        break;
    case CALLBACK_SKIP:
        skip_for(&request);
        break;
    case CALLBACK_TELL:
        give(&request, *request.use->done);
        break;
    case CALLBACK_MEASURE:
        give(&request, cells_object(request.use->array)->length);
        break;
    case CALLBACK_ALLOCATE:
        give(&request, (uintptr_t)calloc(1, bytes_asked(&request)));
        break;
    default:
        run.handler_returned = request.type->cf_result.cf_size == 0;
    }
}
