// Refinement would tie the undoer's lengths to the sizes of its arrays. So that call is made up and
// refined before the doer, and only then moved behind it and given its output.
#include "learn/oracles/trip.h"

#include "base/hash.h"
#include "learn/experiment/results.h"
#include "prog/body.h"
#include "prog/generate/buffers.h"
#include "prog/generate/generate.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/value.h"

enum {
    // Room for output is so many times the input, and then some.
    GROWTH = 8,
    SPARE_ROOM = 4096,
    MOST_FIELDS = 32,
    RANDOM_PERCENT = 25,
};

struct trip {
    struct generator generator;
    struct prog *prog;
    const struct route *route;
    struct stmt *doer, *undoer;
    uint32_t room;
    uint64_t result; // The doer's.
};

static struct stmt *append_value(struct prog *prog, const struct value *value)
{
    uint32_t at = prog->count;
    return prog_insert_value(prog, &at, value);
}

static void append_test(struct prog *prog, enum assert_test test, struct stmt *left,
                        struct stmt *right)
{
    uint32_t at = prog->count;
    prog_insert_assert(prog, &at, test, left, right)->flags =
        wire_test_ends_trip(test) ? STMT_FATAL : 0;
}

static void append_bound(struct prog *prog, enum assert_test test, struct stmt *number,
                         uint64_t bits)
{
    struct value value = {.type = number->type};
    value_set_fixed(&value, bits);
    if (value.bits == bits)
        append_test(prog, test, number, append_value(prog, &value));
}

// What holds the value or the length that has come out at a step.
static struct stmt *holder_at(struct stmt *call, uint32_t step, bool is_behind)
{
    if (step == STEP_RESULT)
        return call;
    return is_behind ? stmt_object(call->operands[step]) : call->operands[step];
}

static bool is_buffer(struct port port)
{
    return port.cargo == CARGO_BYTES && port.step != STEP_RESULT && !port.is_behind;
}

static bool give(struct trip *trip, struct stmt *call, uint32_t step, enum value_kind kind,
                 struct stmt *stmt)
{
    struct slot slot = slot_of_argument(trip->generator.rules, call, step);
    return slot_refer(trip->prog, &slot, kind, stmt);
}

// Gives a call new and blank places for all that comes out at a port.
static bool make_room(struct trip *trip, struct stmt *call, struct port port)
{
    struct prog *prog = trip->prog;
    const struct param *params = call->function->params;
    struct stmt *place = NULL;
    uint32_t at = call->index;
    if (is_buffer(port))
        place = prog_insert_array(prog, &at, api_type(prog->api, "char"), trip->room);
    else if (port.cargo && port.step != STEP_RESULT)
        place = prog_insert_load(prog, &at, params[port.step].type->target);
    if (place && !give(trip, call, port.step, VALUE_ADDRESS, place))
        return false;
    if (port.length >= call->operand_count)
        return true;
    at = call->index;
    struct stmt *length = prog_insert_load(prog, &at, params[port.length].type->target);
    if (is_buffer(port))
        value_set_reference(&length->value, VALUE_LENGTH, place);
    return give(trip, call, port.length, VALUE_ADDRESS, length);
}

// Gives the hash of its input, or 0.
static uint64_t try_doer(struct trip *trip, struct learner *learner)
{
    const struct route *route = trip->route;
    if (!make_room(trip, trip->doer, route->out) || !refine(&trip->generator) ||
        !prog_has(trip->prog, trip->doer))
        return 0;
    const struct shared_run *run = learner_run(learner, trip->prog, RUN_OBSERVE, LEARNER_PROBE_MS);
    const struct shared_event *result = results_event(run, trip->doer);
    const struct shared_event *input =
        results_find_event(run, EVENT_ARGUMENT, trip->doer, route->in.step);
    if (run->outcome != OUTCOME_DONE || !result || !input || !input->size ||
        !results_call_worked(learner->rules, trip->prog, run, trip->doer))
        return 0;
    trip->result = result->value;
    const struct buffer *whole = runner_program(learner->runner);
    return 1 |
           (route->in.cargo == CARGO_HANDLE ? hash_bytes(whole->data, whole->size, 0)
                                            : hash_bytes(input->bytes, input->size, input->extent));
}

static bool insert_undoer(struct trip *trip)
{
    const struct route *route = trip->route;
    trip->generator.at = trip->doer->index;
    struct stmt *undoer = trip->undoer = generate_call(&trip->generator, route->undoer, 0, NULL);
    undoer->flags = STMT_TRACKED;
    for (uint32_t i = 0; i < undoer->operand_count; i++) {
        uint32_t shared = route_shared_argument(trip->generator.rules, route, i);
        if (shared != NO_WAY)
            undoer->operands[i] = trip->doer->operands[shared];
    }
    return make_room(trip, undoer, route->back) && refine(&trip->generator) &&
           prog_has(trip->prog, undoer) && prog_has(trip->prog, trip->doer) &&
           trip->doer->index + 1 == trip->prog->count;
}

// The program ends quietly unless the doer works as it has.
static void guard_doer(struct trip *trip)
{
    struct port out = trip->route->out;
    struct stmt *doer = trip->doer;
    if (out.cargo == CARGO_BYTES && !is_buffer(out))
        append_test(trip->prog, TEST_NON_NULL, holder_at(doer, out.step, true), NULL);
    if (!type_is_integer(doer->type) || out.cargo == CARGO_NUMBER)
        return;
    append_bound(trip->prog, trip->result > 1 ? TEST_GE : TEST_EQ, doer, MIN_OF(trip->result, 1));
    if (trip->result > 1 && is_buffer(out))
        append_bound(trip->prog, TEST_LT, doer, trip->room);
}

static bool move_undoer(struct trip *trip)
{
    const struct route *route = trip->route;
    struct stmt *early = trip->undoer;
    uint32_t at = trip->prog->count;
    trip->undoer = prog_insert_call(trip->prog, &at, early->function, early->operands);
    trip->undoer->flags = STMT_TRACKED;
    trip->doer->flags = 0;
    prog_remove(trip->prog, early);
    if (!route->out.cargo)
        return true;
    return give(trip, trip->undoer, route->over.step, VALUE_READ,
                holder_at(trip->doer, route->out.step, route->out.is_behind)) &&
           (route->over.length == NO_WAY || give(trip, trip->undoer, route->over.length, VALUE_READ,
                                                 holder_at(trip->doer, route->out.length, true)));
}

static bool test_bytes(struct trip *trip, struct stmt *got, struct stmt *given, bool checks_length)
{
    const struct route *route = trip->route;
    if (route->in.length == NO_WAY) {
        append_test(trip->prog, TEST_SAME, got, given);
        return true;
    }
    if (checks_length && route->back.length != NO_WAY)
        append_test(trip->prog, TEST_SAME, holder_at(trip->undoer, route->back.length, true),
                    trip->doer->operands[route->in.length]);
    append_test(trip->prog, TEST_SAME, got, stmt_object(given));
    return trip->doer->operands[route->in.length]->value.kind == VALUE_LENGTH;
}

static struct stmt *append_field(struct prog *prog, struct stmt *record, uint32_t field)
{
    struct value value = {.type = type_step(record->type, field)};
    value_set_reference(&value, VALUE_READ, record);
    value.place.steps = arena_copy(&prog->arena, &field, sizeof field);
    value.place.step_count = 1;
    return append_value(prog, &value);
}

static bool test_fields(struct prog *prog, struct stmt *got, struct stmt *given)
{
    const struct type *type = got->type;
    uint32_t count = prog->count;
    if (type->kind != TYPE_STRUCT || type->canon != given->type->canon)
        return false;
    for (uint32_t i = 0; i < MIN_OF(type->members->count, MOST_FIELDS); i++) {
        if (type_is_integer(type_step(type, i))) {
            struct stmt *left = append_field(prog, got, i);
            append_test(prog, TEST_SAME, left, append_field(prog, given, i));
        }
    }
    return prog->count > count;
}

// Nothing is known of a handle but what the doer makes of it, so that is done to the copy too.
static bool test_handle(struct trip *trip, struct stmt *got, struct stmt *given)
{
    struct prog *prog = trip->prog;
    struct port in = trip->route->in, out = trip->route->out;
    append_test(prog, TEST_ALIKE, got, given);
    uint32_t at = prog->count;
    struct stmt *again = prog_insert_call(prog, &at, trip->doer->function, trip->doer->operands);
    if (!give(trip, again, in.step, VALUE_READ, got) || !make_room(trip, again, out))
        return false;
    struct stmt *first = holder_at(trip->doer, out.step, out.is_behind);
    append_test(prog, TEST_SAME, holder_at(again, out.step, out.is_behind),
                is_buffer(out) ? stmt_object(first) : first);
    return out.cargo == CARGO_BYTES && (is_buffer(out) || trip->route->over.length == NO_WAY ||
                                        type_is_char(first->type->target));
}

static bool test(struct trip *trip, bool checks_length)
{
    struct port back = trip->route->back;
    struct stmt *got = holder_at(trip->undoer, back.step, back.is_behind);
    struct stmt *given = trip->doer->operands[trip->route->in.step];
    if (back.cargo == CARGO_BYTES)
        return test_bytes(trip, got, given, checks_length);
    if (back.cargo == CARGO_RECORD)
        return test_fields(trip->prog, stmt_object(got), stmt_object(given));
    if (back.cargo == CARGO_HANDLE)
        return test_handle(trip, got, given);
    append_test(trip->prog, TEST_SAME, got, given);
    return given->type->canon == got->type->canon;
}

// Mutations favour small numbers and the ends of a range, and a trip may break anywhere between.
static void randomise(struct rng *rng, struct value *number)
{
    uint64_t bits = rng_next(rng) >> (rng_percent(rng, 50) ? 0 : rng_below(rng, 64));
    if (number->kind == VALUE_INT && number->domain != DOMAIN_FIXED)
        value_set_int(number, bits);
}

uint64_t trip_build(struct learner *learner, struct prog *prog, const struct route *route,
                    bool checks_length)
{
    struct trip trip = {{prog, learner->rules, &learner->rng, .tame = true, .keeps_objects = true},
                        prog,
                        route,
                        .doer = prog_target(prog)};
    if (body_find(prog) || prog_find_undoer(prog))
        return 0;
    prog->count = trip.doer->index + 1;
    const struct stmt *given = stmt_object(trip.doer->operands[route->in.step]);
    trip.room =
        (uint32_t)MIN_OF(SPARE_ROOM + GROWTH * (uint64_t)stmt_count(given), LIMIT_FILE_SIZE);
    if (route->in.cargo == CARGO_NUMBER && rng_percent(&learner->rng, RANDOM_PERCENT))
        randomise(&learner->rng, &trip.doer->operands[route->in.step]->value);
    uint64_t input = try_doer(&trip, learner);
    if (!input || !insert_undoer(&trip))
        return 0;
    guard_doer(&trip);
    return move_undoer(&trip) && test(&trip, checks_length) && prog_validate(prog, NULL) &&
                   refine_check(prog, learner->rules, NULL)
               ? input
               : 0;
}
