// Doubts about the pointers in a struct that the caller allocates. Some are the caller's to set and
// some the library's, and what the library does with each shows which.
#include "learn/experiment/catalogue.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/value.h"
#include "triage/doubts/doubt.h"

enum {
    SPARE_BYTES = 4096,
};

static struct place field_of(struct prog *prog, struct stmt *object, uint32_t field)
{
    return (struct place){object, arena_copy(&prog->arena, &field, sizeof field), 1};
}

// The trial ends quietly at `at`, unless the field is null there, or else unless it is not.
static void require(struct prog *trial, struct stmt *record, uint32_t field, bool is_null,
                    uint32_t at)
{
    struct stmt *value = prog_insert_load(trial, &at, type_step(record->type, field));
    value->value.kind = VALUE_READ;
    value->value.place = field_of(trial, record, field);
    struct stmt *null = is_null ? prog_insert_load(trial, &at, value->type) : NULL;
    prog_insert_assert(trial, &at, is_null ? TEST_EQ : TEST_NON_NULL, value, null);
}

static bool faults_in_place(struct experiment *experiment)
{
    experiment_run(experiment, 0);
    return experiment_faulted(experiment) &&
           experiment->run->fault.kind == experiment->fault.kind &&
           experiment->run->fault.address == experiment->fault.address &&
           experiment->run->fault.frames[0].offset == experiment->fault.frames[0].offset;
}

static bool is_never_set(struct experiment *experiment, uint32_t object, uint32_t field)
{
    experiment_begin(experiment);
    for (uint32_t i = object + 1; i <= experiment->call->index; i++)
        if (experiment->base.stmts[i]->kind == STMT_CALL)
            require(&experiment->trial, experiment->mirror[object], field, true,
                    experiment->mirror[i]->index);
    return faults_in_place(experiment);
}

static bool is_followed(struct experiment *experiment, uint32_t object, uint32_t field)
{
    struct prog *trial = &experiment->trial;
    experiment_begin(experiment);
    uint32_t at = experiment->mirror[experiment->call->index]->index;
    struct stmt *spare =
        prog_insert_array(trial, &at, api_type(trial->api, "unsigned char"), SPARE_BYTES);
    struct stmt *address = prog_insert_load(trial, &at, api_type(trial->api, "void*"));
    value_set_reference(&address->value, VALUE_ADDRESS, spare);
    struct stmt *update = prog_insert(trial, &at, STMT_UPDATE, 1);
    update->place = field_of(trial, experiment->mirror[object], field);
    update->operands[0] = address;
    return !faults_in_place(experiment) && experiment->run->outcome != OUTCOME_REFUSED;
}

bool doubt_unset_field(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_NULL && i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        if (site->call != experiment->call->index || !initial_is_struct(experiment, site))
            continue;
        const struct members *fields = site->type->target->members;
        for (uint32_t j = 0; j < fields->count; j++)
            if (fields->items[j].type->kind == TYPE_POINTER &&
                is_followed(experiment, site->object, j) &&
                is_never_set(experiment, site->object, j))
                return doubt_conclude(judgement, VERDICT_HARDENING,
                                      "It follows the field %s of %s, which nothing has set.",
                                      fields->items[j].name, doubt_name_site(experiment, site));
    }
    return false;
}

// The program is shrunk, so the fault needs every update in it.
bool doubt_cleared_field(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; experiment->fault.kind == FAULT_NULL && i < experiment->base.count; i++) {
        const struct stmt *stmt = experiment->base.stmts[i];
        uint32_t field = 0;
        const struct stmt *object = stmt->kind == STMT_UPDATE ? update_object(stmt, &field) : NULL;
        const struct stmt *stored = object ? stmt_origin(stmt->operands[0]) : NULL;
        if (stored && stored->kind == STMT_LOAD && type_is_callback(stored->type) &&
            stored->value.kind == VALUE_ZERO)
            return doubt_conclude(judgement, VERDICT_HARDENING,
                                  "It needs the callback %s to be set to NULL.",
                                  object->type->members->items[field].name);
    }
    return false;
}

static bool has_unset_method(const struct stmt *object)
{
    const struct members *fields = object->type->members;
    for (uint32_t i = 0; i < fields->count; i++)
        if (type_is_callback(fields->items[i].type) &&
            (object->value.kind != VALUE_GROUP || value_is_blank(&object->value.items[i])))
            return true;
    return false;
}

static bool is_argument(const struct experiment *experiment, uint32_t object)
{
    for (uint32_t i = 0; i < experiment->site_count; i++)
        if (experiment->sites[i].object == object && experiment->sites[i].path.depth == 1)
            return true;
    return false;
}

bool doubt_unset_method(struct experiment *experiment, struct judgement *judgement)
{
    // A call of NULL faults in no module.
    bool calls_null = experiment->fault.kind == FAULT_NULL && experiment->fault.address == 0 &&
                      experiment->fault.pc < SPARE_BYTES;
    for (uint32_t i = 0; calls_null && i < experiment->base.count; i++) {
        const struct stmt *object = experiment->base.stmts[i];
        if (object->kind == STMT_LOAD && object->type->kind == TYPE_STRUCT &&
            !is_argument(experiment, i) && has_unset_method(object))
            return doubt_conclude(
                judgement, VERDICT_MISUSE,
                "The library calls NULL, and the program made up a %s with a callback missing.",
                object->type->name);
    }
    return false;
}

// One that takes another may only store that.
static bool takes_one_pointer(const struct function *function)
{
    unsigned pointers = 0;
    for (uint32_t i = 0; i < function->param_count; i++)
        pointers += function->params[i].type->kind == TYPE_POINTER;
    return pointers == 1;
}

// Runs one initialiser by itself, on a zeroed struct.
static bool sets_field(struct experiment *experiment, const struct producer *initialiser,
                       uint32_t field)
{
    struct prog *trial = &experiment->trial;
    experiment->generator.tame = true;
    generate_program(&experiment->generator, initialiser->function);
    bool is_made = refine(&experiment->generator);
    experiment->generator.tame = false;
    struct stmt *object =
        is_made ? stmt_object(prog_target(trial)->operands[initialiser->step]) : NULL;
    if (!object || object->kind != STMT_LOAD || object->type->kind != TYPE_STRUCT)
        return false;
    value_set_zero(&object->value);
    require(trial, object, field, false, trial->count);
    return experiment_run(experiment, 0)->outcome == OUTCOME_DONE;
}

// A default that the library has put there may be replaced if it is a callback, but not if it is
// data.
static bool is_librarys(struct experiment *experiment, const struct stmt *object, uint32_t field)
{
    const struct sort *sort = rules_sort(experiment->learner->rules, object->type);
    if (!sort || object->type->kind != TYPE_STRUCT ||
        !type_is_data_pointer(type_step(object->type, field)))
        return false;
    for (uint32_t i = 0; i < sort->initialiser_count; i++)
        if (takes_one_pointer(sort->initialisers[i].function) &&
            sets_field(experiment, &sort->initialisers[i], field))
            return true;
    return false;
}

static bool conclude_intrusion(struct judgement *judgement, const struct stmt *object,
                               uint32_t field)
{
    return doubt_conclude(judgement, VERDICT_MISUSE,
                          "The program sets the field %s, which is the library's to set.",
                          object->type->members->items[field].name);
}

bool doubt_intrusion(struct experiment *experiment, struct judgement *judgement)
{
    lifetime_until(&experiment->base, experiment->learner->rules, experiment->base.count);
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        struct stmt *stmt = experiment->base.stmts[i];
        uint32_t field = 0;
        const struct stmt *object = stmt->kind == STMT_UPDATE ? update_object(stmt, &field) : NULL;
        if (object && is_librarys(experiment, object, field))
            return conclude_intrusion(judgement, object, field);
        bool is_made_up = stmt->kind == STMT_LOAD && stmt->type->kind == TYPE_STRUCT &&
                          stmt->value.kind == VALUE_GROUP && !stmt->life.maker;
        for (field = 0; is_made_up && field < stmt->value.count; field++)
            if (stmt->value.items[field].kind == VALUE_ADDRESS &&
                is_librarys(experiment, stmt, field))
                return conclude_intrusion(judgement, stmt, field);
    }
    return false;
}

// Beside a buffer of the library's, a number is as likely its position there as a setting.
bool doubt_tampering(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct stmt *stmt = experiment->base.stmts[i];
        uint32_t field = 0;
        const struct stmt *object = stmt->kind == STMT_UPDATE ? update_object(stmt, &field) : NULL;
        if (!object || object->type->kind != TYPE_STRUCT ||
            stmt_origin(stmt->operands[0])->value.kind != VALUE_INT)
            continue;
        const struct members *fields = object->type->members;
        for (uint32_t j = 0; j < fields->count; j++)
            if (fields->items[j].type->kind == TYPE_POINTER &&
                type_is_integer(fields->items[j].type->target) &&
                is_librarys(experiment, object, j))
                return doubt_conclude(judgement, VERDICT_HARDENING,
                                      "It needs the field %s to be changed by hand, in a struct "
                                      "whose memory the library manages.",
                                      fields->items[field].name);
    }
    return false;
}

// A call that sets a struct up and gives it back as const has made it a view of other memory.
bool doubt_view(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->site_count; i++) {
        const struct site *site = &experiment->sites[i];
        const struct function *maker = experiment_function(experiment, site);
        if (!initial_is_struct(experiment, site) || site->type->const_target ||
            maker->result->kind != TYPE_POINTER || !maker->result->const_target ||
            maker->result->canon != site->type->canon)
            continue;
        for (const struct site *later = experiment->sites; later->call > site->call; later++)
            if (later->object == site->object && initial_is_struct(experiment, later) &&
                !later->type->const_target)
                return doubt_conclude(
                    judgement, VERDICT_MISUSE,
                    "%s gave a struct back as const, and the program lets %s change it.",
                    maker->name, experiment_function(experiment, later)->name);
    }
    return false;
}
