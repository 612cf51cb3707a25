// An object gets an initialiser where one can give exactly its bytes. Otherwise it is zeroed, and
// then filled in piece by piece.
#include "gen/export/parts.h"

#include "prog/value.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_ON_STACK = 4096,
    MALLOC_ALIGN = 16,
};

const char *export_name(struct exporter *exporter, const struct stmt *stmt)
{
    struct export_object *object = exporter_object(exporter, stmt);
    const char *wish = object->hint;
    if (!wish && stmt->kind == STMT_CALL && stmt->type->kind != TYPE_POINTER)
        wish = "result";
    if (!wish && stmt->kind == STMT_FILE && stmt->variant != FILE_STREAM)
        wish = wire_form_is_path(stmt->variant) ? "path" : "fd";
    object->name =
        exporter_local_name(exporter, wish ? wish : export_type_word(exporter, stmt->type));
    return object->name;
}

// What goes between a token and text that may start on a line of its own.
static const char *gap(const char *text)
{
    return *text == '\n' ? "" : " ";
}

static void copy_bytes(struct exporter *exporter, const char *function, const char *to,
                       const char *from, const char *size)
{
    exporter_include(exporter, "string.h");
    exporter_line(exporter, "%s(%s,%s%s, %s);", function, to, gap(from), from, size);
}

static void assign(struct exporter *exporter, struct cell cell, const char *text)
{
    const char *target = export_lvalue(exporter, cell);
    if (strcmp(target, text) == 0) {
        exporter_line(exporter, "(void)%s;", text);
    } else if (cell.is_const && !cell.bit_width) {
        const char *type = export_declare(exporter, cell.type, "");
        // A temporary of C++ has an address only through a reference.
        const char *from =
            exporter->is_cxx
                ? TEXT(exporter, "&static_cast<__typeof__(%s) const &>(%s)", type, text)
                : TEXT(exporter, "&(%s){%s}", type, text);
        copy_bytes(exporter, "memcpy", export_address(exporter, cell, NULL), from,
                   TEXT(exporter, "sizeof(%s)", type));
    } else {
        exporter_line(exporter, "%s = %s;", target, text);
    }
}

static bool is_aggregate(const struct type *type)
{
    return type_is_record(type) || type->kind == TYPE_ARRAY || type->kind == TYPE_RAW;
}

// C cannot assign an array, a struct with a const field, or a twin to its original.
static void copy_place(struct exporter *exporter, struct cell to, const struct place *from)
{
    exporter_object(exporter, from->stmt)->is_read = true;
    const char *source = export_address(exporter, export_place(exporter, from), NULL);
    copy_bytes(exporter, "memmove", export_address(exporter, to, NULL), source,
               TEXT(exporter, "%u", to.type->size));
}

// `room` is the size in bytes of an array that may be too short for the value, else NULL.
static void fill_bytes(struct exporter *exporter, struct cell cell, const struct value *value,
                       const char *room)
{
    const char *to = export_address(exporter, cell, NULL);
    bool is_free = export_is_free(exporter, value);
    uint32_t count = is_free && cell.type->kind != TYPE_ARRAY ? cell.type->size : value->count;
    const char *size = room ? TEXT(exporter, "%s < %u ? %s : %u", room, count, room, count)
                            : TEXT(exporter, "%u", count);
    if (is_free) {
        exporter->input_size += count;
        exporter_line(exporter, "%s(%s, %s);", export_helper(exporter, "take_bytes"), to, size);
    } else if (count) {
        copy_bytes(exporter, "memcpy", to, export_string(exporter, value->bytes, count), size);
    }
}

static bool needs_bytes(const struct exporter *exporter, const struct value *value)
{
    return (value->kind == VALUE_BYTES || value->kind == VALUE_STRING) &&
           (export_is_free(exporter, value) || !export_has_literal(value));
}

static void fill(struct exporter *exporter, struct cell cell, const struct value *value)
{
    if (value_is_blank(value))
        return;
    if (value->kind == VALUE_GROUP) {
        for (uint32_t i = 0; i < value->count; i++)
            if (!value_is_blank(&value->items[i]))
                fill(exporter, export_step(exporter, cell, i), &value->items[i]);
    } else if (value->kind == VALUE_READ && is_aggregate(value->type)) {
        copy_place(exporter, cell, &value->place);
    } else if (needs_bytes(exporter, value) || value->type->kind == TYPE_ARRAY) {
        fill_bytes(exporter, cell, value, NULL);
    } else {
        struct expr expr = export_value(exporter, value);
        assign(exporter, cell, export_convert(exporter, expr, cell.type, cell.bit_width));
    }
}

// An array that is sized by factors drops what does not fit.
static void fill_sized(struct exporter *exporter, const struct stmt *load)
{
    const struct value *value = &load->value;
    struct cell cell = export_cell(exporter, load);
    if (value->kind == VALUE_BYTES)
        fill_bytes(exporter, cell, value, export_size(exporter, load, true).text);
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++) {
        if (value_is_blank(&value->items[i]))
            continue;
        exporter_line(exporter, "if (%s > %u) {", exporter_object(exporter, load)->length, i);
        exporter->depth++;
        fill(exporter, export_step(exporter, cell, i), &value->items[i]);
        exporter->depth--;
        exporter_line(exporter, "}");
    }
}

// An initialiser need not zero the part of a union that lies beyond one member.
static bool has_union(const struct type *type)
{
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->members->count; i++)
        if (has_union(type->members->items[i].type))
            return true;
    return type->kind == TYPE_UNION || (type->kind == TYPE_ARRAY && has_union(type->target));
}

// In C++ it does not zero a struct either, whose fields may have defaults.
static bool needs_zeroing(const struct exporter *exporter, const struct type *type)
{
    return has_union(type) ||
           (exporter->is_cxx && type_is_record(type->kind == TYPE_ARRAY ? type->target : type));
}

static bool can_initialise(const struct exporter *exporter, const struct value *value,
                           bool is_whole)
{
    // C++ has no designators for elements, and no string literal without room for its terminator.
    if (exporter->is_cxx && !value_is_blank(value) &&
        (value->kind == VALUE_GROUP ||
         (value->kind == VALUE_BYTES &&
          type_is_byte(value->type->target ? value->type->target : value->type))))
        return false;
    if (value_is_blank(value))
        return true;
    if (value->kind == VALUE_READ && is_aggregate(value->type))
        return is_whole && value->type->kind != TYPE_ARRAY &&
               !export_is_nameless(exporter, value->type);
    // The order in which an initialiser's items take input would be up to the compiler.
    if (needs_bytes(exporter, value) || (!is_whole && export_is_free(exporter, value)) ||
        (!is_whole && value->type->kind == TYPE_ARRAY && !value->type->count))
        return false;
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (!can_initialise(exporter, &value->items[i], false))
            return false;
    return true;
}

static const char *initialiser(struct exporter *exporter, const struct value *value);

static void add_items(struct exporter *exporter, const struct value *group, struct words *items)
{
    for (uint32_t i = 0; i < group->count; i++) {
        const struct value *item = &group->items[i];
        const struct member *field = type_step_field(group->type, i);
        if (value_is_blank(item))
            continue;
        if (field && field->anonymous) {
            add_items(exporter, item, items);
            continue;
        }
        const char *text = initialiser(exporter, item);
        if (field)
            text = TEXT(exporter, ".%s =%s%s", field->name, gap(text), text);
        else if (i != items->count)
            text = TEXT(exporter, "[%u] =%s%s", i, gap(text), text);
        words_add(&exporter->arena, items, text);
    }
}

static const char *initialiser(struct exporter *exporter, const struct value *value)
{
    if (value_is_blank(value) && (is_aggregate(value->type) ||
                                  (value->type->kind == TYPE_FLOAT && !export_has_literal(value))))
        return exporter->is_cxx ? "{}" : "{0}";
    if (value->kind == VALUE_STRING)
        return export_literal(exporter, value);
    if (value->kind != VALUE_GROUP)
        return export_convert(exporter, export_value(exporter, value), value->type,
                              value->bit_width);
    struct words items = {0};
    add_items(exporter, value, &items);
    const char *line = words_join(&exporter->arena, &items, ", ");
    if (strlen(line) < EXPORT_COLUMNS / 2 || value->type->kind == TYPE_ARRAY)
        return TEXT(exporter, "{%s}", exporter_list(exporter, &items, EXPORT_COLUMNS / 3));
    return TEXT(exporter, "{\n    %s,\n}", words_join(&exporter->arena, &items, ",\n    "));
}

static void load_local(struct exporter *exporter, const struct stmt *load)
{
    const struct value *value = &load->value;
    const char *name = export_name(exporter, load);
    const char *declaration;
    if (stmt_is_array(load))
        declaration = export_declare(
            exporter, load->type->target,
            TEXT(exporter, "%s[%.0u]", name, value->kind == VALUE_STRING ? 0 : load->count));
    else
        declaration = export_declare(exporter, load->type, name);

    bool is_large = stmt_unit_size(load) * stmt_count(load) > LARGEST_ON_STACK;
    bool is_bytes = value->kind == VALUE_STRING || value->kind == VALUE_BYTES;
    bool is_copy = value->kind == VALUE_READ;
    if (can_initialise(exporter, value, true) &&
        (is_copy || !needs_zeroing(exporter, load->type)) && (!is_large || is_bytes)) {
        const char *text = initialiser(exporter, value);
        exporter_line(exporter, "%s%s =%s%s;", is_large ? "static " : "", declaration, gap(text),
                      text);
        return;
    }
    if (is_large && !exporter->is_cxx) {
        exporter_line(exporter, "static %s;", declaration);
    } else if (is_large || needs_zeroing(exporter, load->type)) {
        exporter_line(exporter, "%s%s;", is_large ? "static " : "", declaration);
        copy_bytes(exporter, "memset", export_address(exporter, export_cell(exporter, load), NULL),
                   "0", TEXT(exporter, "sizeof %s", name));
    } else {
        exporter_line(exporter, "%s = %s;", declaration,
                      exporter->is_cxx                 ? "{}"
                      : load->type->kind == TYPE_FLOAT ? "0"
                                                       : "{0}");
    }
    fill(exporter, export_cell(exporter, load), value);
}

// Declares the variable of an allocated object, with the `void *` that a call gives.
static void set_pointer(struct exporter *exporter, const struct stmt *stmt, const char *call)
{
    const struct type *unit = stmt_unit_type(stmt);
    exporter_line(
        exporter, "%s = %s;",
        export_declare(exporter, unit,
                       TEXT(exporter, "*%s", exporter_object(exporter, stmt)->name)),
        export_from_void(exporter, api_pointer_to(exporter->prog->api, unit, false), call));
}

static const char *count_text(struct exporter *exporter, const struct stmt *stmt)
{
    const char *length = exporter_object(exporter, stmt)->length;
    return length ? length : TEXT(exporter, "%u", stmt_count(stmt));
}

void export_allocate(struct exporter *exporter, const struct stmt *stmt)
{
    const struct export_object *object = exporter_object(exporter, stmt);
    uint32_t align = stmt->type->align;
    uint64_t unit = stmt_unit_size(stmt);
    const char *count = count_text(exporter, stmt);
    const char *each = TEXT(exporter, "sizeof *%s", object->name);
    bool is_guarded = export_is_overrun(exporter, stmt);
    if (!stmt_is_array(stmt) && unit != stmt->type->size) // It ends in a flexible array.
        each = TEXT(exporter, "%" PRIu64, is_guarded ? (unit + align - 1) / align * align : unit);
    const char *size = stmt_is_array(stmt) ? count : each;
    if (stmt_is_array(stmt) && unit > 1)
        size = TEXT(exporter, "%s * %s", count, each);

    exporter_include(exporter, "stdlib.h");
    const char *call = TEXT(exporter, "calloc(%s, %s)", count, each);
    if (is_guarded) {
        call = TEXT(exporter, "%s(%s)", export_helper(exporter, "guarded_alloc"), size);
    } else if (align > MALLOC_ALIGN) {
        exporter_include(exporter, "string.h");
        call = TEXT(exporter, "memset(aligned_alloc(%u, %s), 0, %s)", align, size, size);
    }
    if (strcmp(count, "0") == 0 && !is_guarded)
        exporter_allow_if(exporter, "alloc-size", "__GNUC__ >= 14 || __clang_major__ >= 22");
    if (exporter->is_driver)
        call = TEXT(exporter, "%s(%s, free)", export_helper(exporter, "own_input"), call);
    set_pointer(exporter, stmt, call);
}

static void set_length(struct exporter *exporter, const struct stmt *load, const char *text)
{
    struct export_object *object = exporter_object(exporter, load);
    object->length = exporter_local_name(exporter, TEXT(exporter, "%s_length", object->name));
    exporter_include(exporter, "stddef.h");
    exporter_line(exporter, "size_t %s = %s;", object->length, text);
}

static void multiply_factors(struct exporter *exporter, const struct stmt *load)
{
    struct words factors = {0};
    struct words failures = {0};
    for (uint32_t i = 0; i < load->operand_count; i++) {
        const char *factor = export_operand(exporter, load->operands[i]).text;
        const struct value *value = &load->operands[i]->value;
        words_add(&exporter->arena, &factors, factor);
        // gcc warns of the allocation, though the test before it ends the program.
        if (value->kind == VALUE_INT && (int64_t)value->bits < 0)
            exporter_allow_if(exporter, "alloc-size-larger-than=", "!defined(__clang__)");
        if (load->operands[i]->type->is_signed)
            words_add_once(&exporter->arena, &failures, TEXT(exporter, "%s < 0", factor));
    }
    if (load->count != 1)
        words_add(&exporter->arena, &factors, TEXT(exporter, "%u", load->count));
    const char *product = words_join(&exporter->arena, &factors, " * ");
    words_add(
        &exporter->arena, &failures,
        TEXT(exporter, "1.0 * %s > %" PRIu64, product, LIMIT_OBJECT_SIZE / stmt_unit_size(load)));
    exporter_stop_if(exporter, words_join(&exporter->arena, &failures, " || "));
    set_length(exporter, load, TEXT(exporter, "(size_t)%s", product));
}

static void load_input_string(struct exporter *exporter, const struct stmt *load)
{
    const struct export_object *object = exporter_object(exporter, load);
    if (load == exporter->rest) {
        set_pointer(
            exporter, load,
            TEXT(exporter, "%s(fuzz_data, fuzz_size)", export_helper(exporter, "copy_string")));
    } else {
        exporter->input_size += load->value.capacity;
        set_pointer(
            exporter, load,
            TEXT(exporter, "%s(%u)", export_helper(exporter, "take_string"), load->value.capacity));
    }
    if (object->is_measured)
        set_length(exporter, load, TEXT(exporter, "strlen((char *)%s)", object->name));
}

static void load_rows(struct exporter *exporter, const struct stmt *load)
{
    if (load->operand_count)
        multiply_factors(exporter, load);
    export_allocate(exporter, load);
    if (!load->count)
        return;
    const struct stmt *cells = load->value.place.stmt;
    exporter_object(exporter, cells)->is_read = true;
    const char *row = exporter_local_name(exporter, "row");
    const char *count = count_text(exporter, load);
    exporter_include(exporter, "stddef.h");
    exporter_line(exporter, "for (size_t %s = 0; %s < %s; %s++)\n    %s[%s] = %s + %s * (%s / %s);",
                  row, row, count, row, exporter_object(exporter, load)->name, row,
                  exporter_object(exporter, cells)->name, row, count_text(exporter, cells), count);
}

static void load_pointer(struct exporter *exporter, const struct stmt *load)
{
    const char *name = export_name(exporter, load);
    if (load->value.kind == VALUE_STRING && export_is_free(exporter, &load->value)) {
        load_input_string(exporter, load);
    } else if (load->value.kind == VALUE_ROWS) {
        load_rows(exporter, load);
    } else if (load == exporter->rest) {
        set_length(exporter, load, "fuzz_size");
        export_allocate(exporter, load);
        copy_bytes(exporter, "memcpy", name, "fuzz_data", "fuzz_size");
    } else if (load->operand_count) {
        multiply_factors(exporter, load);
        export_allocate(exporter, load);
        fill_sized(exporter, load);
    } else {
        export_allocate(exporter, load);
        fill(exporter, export_cell(exporter, load), &load->value);
    }
}

void export_load(struct exporter *exporter, const struct stmt *load)
{
    enum export_form form = exporter_object(exporter, load)->form;
    if (form == FORM_LOCAL)
        load_local(exporter, load);
    else if (form == FORM_POINTER)
        load_pointer(exporter, load);
}

void export_update(struct exporter *exporter, const struct stmt *update)
{
    struct stmt *source = update->operands[0];
    struct cell cell = export_place(exporter, &update->place);
    if (update->flags & STMT_ADDRESS) {
        assign(exporter, cell, export_object_address(exporter, source, cell.type));
    } else if (is_aggregate(cell.type)) {
        copy_place(exporter, cell, &(struct place){.stmt = source});
    } else {
        struct expr expr = export_operand(exporter, source);
        assign(exporter, cell, export_convert(exporter, expr, cell.type, cell.bit_width));
    }
}
