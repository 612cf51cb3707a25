// Constants are converted here and not by the compiler, which would warn of each that changes.
#include "gen/export/parts.h"

#include "prog/value.h"

#include <inttypes.h>
#include <string.h>

static const char *enclose(struct exporter *exporter, const char *text)
{
    return strchr(text, ' ') ? TEXT(exporter, "(%s)", text) : text;
}

const char *export_cast(struct exporter *exporter, const struct type *to, const char *text)
{
    bool is_vague = to->kind == TYPE_POINTER && export_is_nameless(exporter, to);
    return TEXT(exporter, "(%s)%s", is_vague ? "void *" : export_declare(exporter, to, ""),
                enclose(exporter, text));
}

const char *export_from_void(struct exporter *exporter, const struct type *to, const char *text)
{
    return exporter->is_cxx ? TEXT(exporter, "(%s)%s", export_declare(exporter, to, ""), text)
                            : text;
}

struct cell export_cell(struct exporter *exporter, const struct stmt *stmt)
{
    const struct export_object *object = exporter_object(exporter, stmt);
    return (struct cell){.text = object->name,
                         .type = stmt->type,
                         .is_pointee = object->form == FORM_POINTER && !stmt_is_array(stmt)};
}

// An anonymous member can be reached only by its offset.
static struct cell locate(struct exporter *exporter, struct cell cell)
{
    if (!cell.is_anonymous)
        return cell;
    const char *pointer = export_declare(exporter, cell.type, "*");
    return (struct cell){.text = TEXT(exporter, "((%s)((char *)%s%s + %u))", pointer,
                                      cell.is_pointee ? "" : "&", cell.text, cell.offset),
                         .type = cell.type,
                         .is_pointee = true};
}

const char *export_lvalue(struct exporter *exporter, struct cell cell)
{
    cell = locate(exporter, cell);
    return cell.is_pointee ? TEXT(exporter, "*%s", cell.text) : cell.text;
}

struct cell export_step(struct exporter *exporter, struct cell cell, uint32_t step)
{
    const struct member *field = type_step_field(cell.type, step);
    struct cell next = {.text = cell.text,
                        .type = type_step(cell.type, step),
                        .is_const = cell.is_const,
                        .is_packed = cell.is_packed};
    if (!field) {
        const char *base = cell.is_pointee ? TEXT(exporter, "(*%s)", cell.text) : cell.text;
        bool is_pointer = cell.type->kind == TYPE_POINTER;
        next.is_pointee = is_pointer && step == 0;
        next.text = next.is_pointee ? base : TEXT(exporter, "%s[%u]", base, step);
        next.is_const = is_pointer ? cell.type->const_target : cell.is_const;
        next.is_packed &= !is_pointer;
        return next;
    }
    next.bit_width = field->bit_width;
    next.is_packed |= cell.type->align < field->type->align || field->offset % field->type->align;
    if (field->anonymous) {
        next.is_anonymous = true;
        next.is_pointee = cell.is_pointee;
        next.offset = cell.offset + field->offset;
        return next;
    }
    next.is_const |= (vocabulary_traits(&exporter->vocabulary, field->name) |
                      vocabulary_traits(&exporter->vocabulary, field->type->name)) &
                     WORD_CONST;
    next.text = TEXT(exporter, "%s%s%s", cell.text, cell.is_pointee ? "->" : ".", field->name);
    return next;
}

struct cell export_place(struct exporter *exporter, const struct place *place)
{
    struct export_object *object = exporter_object(exporter, place->stmt);
    struct cell cell = export_cell(exporter, place->stmt);
    if (place->step_count && object->length)
        exporter_stop_if(exporter, TEXT(exporter, "%s <= %u", object->length, place->steps[0]));
    for (uint32_t i = 0; i < place->step_count; i++) {
        if (cell.type->kind == TYPE_POINTER && (i > 0 || !object->is_non_null))
            exporter_stop_if(exporter, TEXT(exporter, "!%s", export_lvalue(exporter, cell)));
        if (cell.type->kind == TYPE_POINTER && i == 0)
            object->is_non_null = !object->may_change && !exporter->depth;
        cell = export_step(exporter, cell, place->steps[i]);
    }
    return cell;
}

const char *export_address(struct exporter *exporter, struct cell cell, const struct type *to)
{
    cell = locate(exporter, cell);
    const struct type *pointee = cell.type;
    const char *text = cell.text;
    // An array stands for its first element, unless a pointer to all of it is wanted.
    bool decays = cell.type->kind == TYPE_ARRAY && !cell.is_pointee &&
                  (!to || !cell.type->count || to->target->canon != cell.type->canon);
    if (decays)
        pointee = cell.type->target;
    else if (!cell.is_pointee)
        text = TEXT(exporter, "&%s", text);
    if (cell.is_packed)
        exporter_allow(exporter, "address-of-packed-member");
    if (!to && (cell.is_const || (exporter->is_cxx && type_is_record(pointee))))
        return TEXT(exporter, "(void *)%s", text);
    if (!to)
        return text;
    const struct type *from = api_pointer_to(exporter->prog->api, pointee, cell.is_const);
    return export_converts(exporter, to, from) ? text : export_cast(exporter, to, text);
}

const char *export_object_address(struct exporter *exporter, const struct stmt *stmt,
                                  const struct type *to)
{
    exporter_object(exporter, stmt)->is_read = true;
    return export_address(exporter, export_cell(exporter, stmt), to);
}

static struct expr constant(struct exporter *exporter, const struct type *type, uint64_t bits)
{
    return (struct expr){.text = export_integer(exporter, type, bits),
                         .type = type,
                         .is_constant = true,
                         .bits = bits};
}

static const struct type *size_type(const struct exporter *exporter)
{
    const struct type *type = api_type(exporter->prog->api, "unsigned long");
    return type ? type : api_type(exporter->prog->api, "long");
}

// The object's length plus `extra`, times `unit`.
static struct expr measure(struct exporter *exporter, const struct stmt *stmt, uint32_t extra,
                           uint64_t unit)
{
    const struct export_object *object = exporter_object(exporter, stmt);
    if (object->length) {
        const char *text = extra ? TEXT(exporter, "%s + 1", object->length) : object->length;
        return (struct expr){
            .text = unit > 1 ? TEXT(exporter, "%s * sizeof *%s", text, object->name) : text,
            .type = size_type(exporter)};
    }
    uint32_t count = stmt_length(stmt) + extra;
    struct expr expr = constant(exporter, size_type(exporter), count * unit);
    bool is_bytes = unit == stmt_unit_size(stmt);
    if (object->form != FORM_LOCAL || (!is_bytes && !stmt_is_array(stmt)))
        return expr;
    expr.text = is_bytes ? TEXT(exporter, "sizeof %s%s", object->name,
                                count < stmt_count(stmt) ? " - 1" : "")
                         : TEXT(exporter, "sizeof %s / sizeof *%s", object->name, object->name);
    return expr;
}

struct expr export_size(struct exporter *exporter, const struct stmt *stmt, bool with_terminator)
{
    return measure(exporter, stmt, with_terminator ? stmt_count(stmt) - stmt_length(stmt) : 0,
                   stmt_unit_size(stmt));
}

static struct expr at_most(struct exporter *exporter, struct expr expr, uint64_t most)
{
    if (expr.is_constant)
        return expr.bits <= most ? expr : constant(exporter, expr.type, most);
    if (most < LIMIT_OBJECT_SIZE)
        expr.text =
            TEXT(exporter, "%s < %" PRIu64 " ? %s : %" PRIu64, expr.text, most, expr.text, most);
    return expr;
}

static const char *take_number(struct exporter *exporter, const struct value *value)
{
    unsigned width = value_width(value);
    unsigned size = (width + 7) / 8;
    exporter->input_size += size;
    if (value->domain == DOMAIN_RANGE)
        return TEXT(exporter, "%s(%u, %s, %s)", export_helper(exporter, "take_range"), size,
                    export_integer(exporter, value->type, value->low),
                    export_integer(exporter, value->type, value->high));
    if (value->domain == DOMAIN_NON_ZERO)
        return TEXT(exporter, "%s(%u, 0x%" PRIx64 ")", export_helper(exporter, "take_non_zero"),
                    size, wire_extend(UINT64_MAX, width, false));
    return TEXT(exporter, "%s(%u)", export_helper(exporter, "take_number"), size);
}

static struct expr index_value(struct exporter *exporter, const struct value *value)
{
    const struct stmt *array = value->place.stmt;
    struct expr length = exporter_object(exporter, array)->length
                             ? measure(exporter, array, 0, 1)
                             : constant(exporter, size_type(exporter), stmt_length(array));
    if (length.is_constant && !length.bits) {
        exporter_stop_if(exporter, NULL);
        return constant(exporter, value->type, 0);
    }
    if (!length.is_constant)
        exporter_stop_if(exporter, TEXT(exporter, "%s == 0", length.text));
    length = at_most(exporter, length, MIN_OF(value_max(value), LIMIT_OBJECT_SIZE) + 1);
    if (length.is_constant && !exporter->is_driver)
        return constant(exporter, value->type, wire_fold(value->bits, 0, length.bits - 1));
    const char *number = exporter->is_driver ? take_number(exporter, value)
                                             : TEXT(exporter, "%" PRIu64 "u", value->bits);
    return (struct expr){.text = TEXT(exporter, "%s %% %s", number, enclose(exporter, length.text)),
                         .type = size_type(exporter)};
}

static struct expr read_value(struct exporter *exporter, const struct place *place)
{
    if (!place->step_count)
        return export_operand(exporter, place->stmt);
    exporter_object(exporter, place->stmt)->is_read = true;
    struct cell cell = export_place(exporter, place);
    return (struct expr){.text = export_lvalue(exporter, cell), .type = cell.type};
}

static struct expr zero_value(struct exporter *exporter, const struct value *value)
{
    if (type_is_integer(value->type))
        return constant(exporter, value->type, 0);
    if (value->type->kind != TYPE_POINTER)
        return (struct expr){.text = export_literal(exporter, value), .type = value->type};
    exporter_include(exporter, "stddef.h");
    return (struct expr){
        .text = exporter->is_cxx ? "nullptr" : "NULL", .type = value->type, .is_constant = true};
}

static const char *supply_of(struct exporter *exporter, const struct value *callback)
{
    const struct stmt *object = callback->place.stmt;
    if (!object)
        return NULL;
    if (callback->behaviour == CALLBACK_RETURN)
        return export_convert(exporter, export_operand(exporter, object),
                              callback->type->target->target, 0);
    return TEXT(exporter, "(char *)%s, %s", export_object_address(exporter, object, NULL),
                export_size(exporter, object, false).text);
}

struct expr export_value(struct exporter *exporter, const struct value *value)
{
    struct expr expr = {.type = value->type};
    switch (value->kind) {
    case VALUE_INT:
        if (value->domain == DOMAIN_INDEX)
            return index_value(exporter, value);
        if (!export_is_free(exporter, value))
            return constant(exporter, value->type, value->bits);
        return (struct expr){.text = take_number(exporter, value), .type = size_type(exporter)};
    case VALUE_BYTES:
        expr.text = export_literal(exporter, value);
        return expr;
    case VALUE_ADDRESS:
        exporter_object(exporter, value->place.stmt)->is_read = true;
        expr.text = export_address(exporter, export_place(exporter, &value->place), value->type);
        return expr;
    case VALUE_READ:
        return read_value(exporter, &value->place);
    case VALUE_LENGTH:
        return at_most(exporter, measure(exporter, value->place.stmt, 0, 1), value_max(value));
    case VALUE_SIZE:
        return at_most(exporter, export_size(exporter, value->place.stmt, true), value_max(value));
    case VALUE_END:
        exporter_object(exporter, value->place.stmt)->is_read = true;
        expr.text = TEXT(exporter, "&%s[%s]", exporter_object(exporter, value->place.stmt)->name,
                         measure(exporter, value->place.stmt, 0, 1).text);
        if (!export_converts(
                exporter, value->type,
                api_pointer_to(exporter->prog->api, value->place.stmt->type->target, false)))
            expr.text = export_cast(exporter, value->type, expr.text);
        return expr;
    case VALUE_CALLBACK:
        expr.text = export_stub(exporter, value, supply_of(exporter, value));
        expr.is_stub = true;
        return expr;
    default:
        return zero_value(exporter, value);
    }
}

struct expr export_operand(struct exporter *exporter, const struct stmt *stmt)
{
    struct export_object *object = exporter_object(exporter, stmt);
    if (object->form == FORM_INLINE)
        return export_value(exporter, &stmt->value);
    object->is_read = true;
    return (struct expr){.text = export_lvalue(exporter, export_cell(exporter, stmt)),
                         .type = stmt->type};
}

// The model has void* for a va_list, so a stub that ends in one may not be of the true type.
static bool may_take_list(const struct type *function)
{
    const struct members *params = function->members;
    return params->count > 1 && strcmp(params->items[params->count - 1].type->name, "void*") == 0 &&
           params->items[params->count - 2].type->const_target &&
           type_is_byte(params->items[params->count - 2].type->target);
}

static const char *convert_integer(struct exporter *exporter, struct expr expr,
                                   const struct type *to, unsigned bit_width)
{
    bool is_other_enum =
        to->kind == TYPE_ENUM && expr.type->kind == TYPE_ENUM && to->canon != expr.type->canon;
    if (expr.is_constant) {
        unsigned width = value_width(&(struct value){.type = to, .bit_width = (uint8_t)bit_width});
        uint64_t bits = wire_extend(expr.bits, width, to->is_signed);
        bool is_size = strncmp(expr.text, "sizeof ", strlen("sizeof ")) == 0;
        return is_size && bits == expr.bits && !(exporter->is_cxx && to->kind == TYPE_ENUM)
                   ? expr.text
                   : export_integer(exporter, to, bits);
    }
    // The interpreter cuts an integer down to a _Bool, where C would compare it with zero.
    if (to->kind == TYPE_BOOL && expr.type->kind != TYPE_BOOL)
        return TEXT(exporter, "%s%s & 1", exporter->is_cxx ? "(int)" : "",
                    enclose(exporter, expr.text));
    if (exporter->is_cxx && to->canon != expr.type->canon &&
        (to->kind == TYPE_ENUM || expr.type->kind == TYPE_ENUM))
        return export_cast(exporter, to, expr.text);
    return is_other_enum ? TEXT(exporter, "+%s", expr.text) : expr.text;
}

const char *export_convert(struct exporter *exporter, struct expr expr, const struct type *to,
                           unsigned bit_width)
{
    if (type_is_integer(to))
        return convert_integer(exporter, expr, to, bit_width);
    if (to->kind != TYPE_POINTER || expr.is_constant)
        return expr.text;
    if (expr.is_stub && !exporter->is_cxx && may_take_list(expr.type->target))
        return TEXT(exporter, "(void *)%s", expr.text);
    if (export_converts(exporter, to, expr.type))
        return expr.text;
    if (type_is_callback(to) && type_is_callback(expr.type) && !exporter->is_cxx)
        return TEXT(exporter, "(void *)%s", expr.text);
    return export_cast(exporter, to, expr.text);
}
