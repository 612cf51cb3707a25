// One pass from the last statement to the first, so that all the users of an object are known by
// the time it is reached, and its first user has named it.
#include "gen/export/parts.h"

#include "prog/loop.h"
#include "prog/value.h"

enum {
    LARGEST_DRIVER_LOCAL = 4096,
};

bool export_is_free(const struct exporter *exporter, const struct value *value)
{
    if (!exporter->is_driver)
        return false;
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (export_is_free(exporter, &value->items[i]))
            return true;
    return (value->kind == VALUE_INT || value->kind == VALUE_STRING ||
            (value->kind == VALUE_BYTES && value->count)) &&
           value->domain != DOMAIN_FIXED;
}

bool export_is_overrun(const struct exporter *exporter, const struct stmt *stmt)
{
    const struct shared_fault *fault = exporter->request->fault;
    return !exporter->is_driver && fault && fault->kind == FAULT_OVERRUN &&
           fault->object == stmt->index;
}

// Whether an array's length is only known at run time.
static bool is_dynamic(const struct exporter *exporter, const struct stmt *stmt)
{
    return stmt_is_array(stmt) &&
           (stmt->operand_count || stmt == exporter->rest ||
            (stmt->value.kind == VALUE_STRING && export_is_free(exporter, &stmt->value)));
}

static bool follows_pointer(const struct place *place)
{
    const struct type *type = place->stmt->type;
    for (uint32_t i = 0; i < place->step_count; i++) {
        if (type->kind == TYPE_POINTER)
            return true;
        type = type_step(type, place->steps[i]);
    }
    return false;
}

// Whether working out a value can end the program.
static bool may_stop(const struct value *value)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (may_stop(&value->items[i]))
            return true;
    if (value->kind == VALUE_INT && value->domain == DOMAIN_INDEX) {
        const struct stmt *array = value->place.stmt;
        return (stmt_is_array(array) && array->operand_count) || !stmt_length(array);
    }
    return (value->kind == VALUE_ADDRESS || value->kind == VALUE_READ) && value->place.step_count &&
           (follows_pointer(&value->place) || value->place.stmt->operand_count);
}

static struct export_object *use(struct exporter *exporter, const struct stmt *stmt,
                                 const char *hint)
{
    struct export_object *object = exporter_object(exporter, stmt);
    object->uses++;
    if (hint && *hint)
        object->hint = hint;
    return object;
}

static void use_place(struct exporter *exporter, const struct place *place, const char *hint,
                      bool may_write)
{
    struct export_object *object = use(exporter, place->stmt, place->step_count ? NULL : hint);
    object->needs_variable |= place->step_count > 0;
    object->is_entered |= place->step_count > 0;
    object->may_change |= may_write && !follows_pointer(place);
}

static void use_value(struct exporter *exporter, const struct value *value, const char *hint)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++) {
        const struct member *field = type_step_field(value->type, i);
        use_value(exporter, &value->items[i], field ? field->name : NULL);
    }
    if (!value->place.stmt)
        return;
    if (value->kind == VALUE_CALLBACK) {
        bool is_array = value->behaviour != CALLBACK_RETURN;
        use_place(exporter, &value->place, is_array ? "data" : NULL, is_array);
        exporter_object(exporter, value->place.stmt)->is_measured |= is_array;
    } else if (value->kind == VALUE_END) {
        use_place(exporter, &value->place, NULL, true);
        struct export_object *array = exporter_object(exporter, value->place.stmt);
        array->is_measured = array->is_entered = array->needs_variable = true;
    } else if (value->kind == VALUE_ROWS) {
        use_place(exporter, &value->place, "cells", true);
        exporter_object(exporter, value->place.stmt)->is_entered = true;
    } else if (value->kind == VALUE_ADDRESS || value->kind == VALUE_READ)
        use_place(exporter, &value->place, hint, value->kind == VALUE_ADDRESS);
    else if (value_traits[value->kind].measures ||
             (value->kind == VALUE_INT && value->domain == DOMAIN_INDEX))
        use(exporter, value->place.stmt, NULL)->is_measured = true;
}

// Compilers warn of a comparison whose outcome they can tell.
static bool compares_plainly(const struct stmt *assert)
{
    const struct type *type = assert->operands[0]->type;
    const struct stmt *right = assert->operands[assert->operand_count - 1];
    if (!type_is_integer(type) || right->kind != STMT_LOAD ||
        (right->value.kind != VALUE_ZERO &&
         (right->value.kind != VALUE_INT || right->value.domain == DOMAIN_INDEX)))
        return false;
    uint64_t bits = right->value.kind == VALUE_INT ? right->value.bits : 0;
    __int128 number = right->type->is_signed ? (__int128)(int64_t)bits : (__int128)bits;
    struct value range = {.type = type};
    return number <= value_max(&range) &&
           number >= (__int128)(int64_t)value_min(&range) + wire_test_orders(assert->variant);
}

static const char *field_name(const struct place *place)
{
    const struct type *type = place->stmt->type;
    const char *name = NULL;
    for (uint32_t i = 0; i < place->step_count; i++) {
        const struct member *field = type_step_field(type, place->steps[i]);
        name = field ? field->name : name;
        type = type_step(type, place->steps[i]);
    }
    return name;
}

static void use_in_loop(struct exporter *exporter, const struct stmt *loop, uint32_t i)
{
    const struct stmt *part = loop->operands[i];
    if (i >= loop_length(loop)) {
        struct export_object *array = use(exporter, part, i > loop_length(loop) ? "chunks" : NULL);
        array->needs_variable = true;
        array->is_entered |= i == loop_length(loop); // Its length is the size of a chunk.
        array->is_measured |= i > loop_length(loop);
    } else if (i + 1 == loop_length(loop) && loop->variant == LOOP_UNTIL_CHANGED &&
               type_is_integer(part->type)) {
        use(exporter, part, NULL);
    }
}

static void use_operand(struct exporter *exporter, const struct stmt *stmt, uint32_t i)
{
    if (stmt->kind == STMT_CALL) {
        if (i >= stmt->operand_count)
            use(exporter, stmt->operands[i], NULL)->needs_variable = true; // To keep its type.
        else if (!stmt->function->params[i].is_va_list && !export_is_spelt_out(exporter, stmt, i))
            use(exporter, stmt->operands[i], stmt->function->params[i].name);
        return;
    }
    if (stmt->kind == STMT_ENTER || stmt->kind == STMT_ARGUMENT)
        return;
    if (stmt->kind == STMT_REPEAT) {
        use_in_loop(exporter, stmt, i);
        return;
    }
    struct export_object *object = use(exporter, stmt->operands[i], NULL);
    if (stmt->kind == STMT_UPDATE) {
        object->hint = field_name(&stmt->place) ? field_name(&stmt->place) : object->hint;
        object->may_change |= stmt->flags & STMT_ADDRESS;
        return;
    }
    object->needs_variable |= stmt->kind != STMT_ASSERT || i == 0 || !compares_plainly(stmt);
    object->is_measured |= stmt->kind == STMT_FILE || stmt_is_array(stmt->operands[i]);
}

static bool can_inline(struct exporter *exporter, const struct stmt *load)
{
    const struct export_object *object = exporter_object(exporter, load);
    const struct value *value = &load->value;
    if (object->may_change || object->needs_variable || may_stop(value) ||
        export_is_free(exporter, value))
        return false;
    if (value_traits[value->kind].measures)
        return true;
    if (load->type->kind == TYPE_POINTER)
        return value->kind != VALUE_READ && !(value->kind == VALUE_CALLBACK && value->place.stmt);
    if (value->kind == VALUE_READ || (object->uses > 1 && value->kind != VALUE_ZERO))
        return false;
    return type_is_integer(load->type) ||
           (load->type->kind == TYPE_FLOAT && export_has_literal(value));
}

static bool is_in_callback(const struct exporter *exporter, const struct stmt *stmt)
{
    return exporter->enter && stmt->index > exporter->enter->index;
}

// The library may keep a pointer to it after the callback has returned.
static bool outlives_function(const struct exporter *exporter, const struct stmt *stmt)
{
    return is_in_callback(exporter, stmt) && exporter_object(exporter, stmt)->may_change;
}

static enum export_form load_form(struct exporter *exporter, const struct stmt *load)
{
    const struct export_object *object = exporter_object(exporter, load);
    if (!object->uses && !load->operand_count && !may_stop(&load->value))
        return FORM_NONE;
    uint64_t size = stmt_unit_size(load) * stmt_count(load);
    bool is_flexible = !stmt_is_array(load) && size != load->type->size;
    if (load->flags & STMT_HEAP || !size || is_flexible || load->value.kind == VALUE_ROWS ||
        is_dynamic(exporter, load) || export_is_overrun(exporter, load) ||
        outlives_function(exporter, load) || (exporter->is_driver && size > LARGEST_DRIVER_LOCAL))
        return FORM_POINTER;
    return can_inline(exporter, load) ? FORM_INLINE : FORM_LOCAL;
}

static enum export_form result_form(struct exporter *exporter, const struct stmt *stmt)
{
    const struct export_object *object = exporter_object(exporter, stmt);
    if (!stmt->type || !stmt->type->size)
        return FORM_NONE;
    if (stmt->kind == STMT_FILE)
        return FORM_LOCAL;
    if (export_is_overrun(exporter, stmt) || outlives_function(exporter, stmt))
        return FORM_POINTER;
    if (stmt->kind == STMT_ARGUMENT)
        return object->uses ? FORM_LOCAL : FORM_NONE;
    // A compiler may drop a call of a pure function whose result goes nowhere.
    bool is_kept = exporter->vocabulary.marks_results && !exporter->is_cxx;
    bool may_own =
        exporter->is_driver &&
        (stmt->type->kind == TYPE_POINTER ||
         rules_of(exporter->request->rules, stmt->function)->kinds & RULE_BIT(RULE_SUCCESS));
    return object->uses || is_kept || may_own || export_is_exhibited(exporter, stmt) ? FORM_LOCAL
                                                                                     : FORM_NONE;
}

// A buffer may change its length only if the library is told of it.
static uint32_t resizable_size(const struct exporter *exporter, const struct stmt *stmt)
{
    const struct export_object *object = exporter_object(exporter, stmt);
    if (!stmt_is_array(stmt) || !object->uses || !export_is_free(exporter, &stmt->value) ||
        is_in_callback(exporter, stmt))
        return 0;
    if (stmt->value.kind == VALUE_STRING)
        return stmt->value.capacity + 1;
    bool is_buffer = stmt->value.kind == VALUE_BYTES && type_is_byte(stmt->type->target);
    return is_buffer && object->is_measured && !object->is_entered && !stmt->operand_count
               ? stmt->count
               : 0;
}

void export_plan(struct exporter *exporter)
{
    const struct prog *prog = exporter->prog;
    exporter->objects = arena_alloc(&exporter->arena, prog->count * sizeof *exporter->objects);
    uint32_t largest = 1;
    for (uint32_t i = prog->count; i-- > 0;) {
        const struct stmt *stmt = prog->stmts[i];
        struct export_object *object = &exporter->objects[i];
        bool is_load = stmt->kind == STMT_LOAD;
        object->form = is_load ? load_form(exporter, stmt) : result_form(exporter, stmt);
        if (is_load && object->form == FORM_NONE)
            continue;
        if (resizable_size(exporter, stmt) >= largest) {
            largest = resizable_size(exporter, stmt);
            exporter->rest = stmt;
        }
        if (is_load)
            use_value(exporter, &stmt->value, object->hint);
        if (is_load && !object->hint && stmt->value.kind == VALUE_READ)
            object->hint = field_name(&stmt->value.place);
        if (stmt->kind == STMT_UPDATE)
            use_place(exporter, &stmt->place, NULL, true);
        for (uint32_t j = stmt->operand_count + stmt->extra_count; j-- > 0;)
            use_operand(exporter, stmt, j);
    }
    if (exporter->rest)
        exporter_object(exporter, exporter->rest)->form = FORM_POINTER;
}
